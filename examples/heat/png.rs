//! Just enough of PNG to save a picture, without compression.

/// A file of RGB `pixels`, in rows of `width`.
pub fn encode(width: usize, pixels: &[[u8; 3]]) -> Vec<u8> {
    let mut header = [width, pixels.len() / width].map(|size| (size as u32).to_be_bytes()).concat();
    header.extend([8, 2, 0, 0, 0]);
    // Each row starts with the number of its filter, which is none.
    let rows = pixels.chunks(width).flat_map(|row| [&[0], row.as_flattened()].concat());
    let data = zlib(&rows.collect::<Vec<u8>>());

    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (kind, contents) in [(b"IHDR", header), (b"IDAT", data), (b"IEND", Vec::new())] {
        file.extend((contents.len() as u32).to_be_bytes());
        let checked = [&kind[..], &contents].concat();
        file.extend(&checked);
        file.extend(crc32(&checked).to_be_bytes());
    }
    file
}

/// A stream of stored blocks, then an empty one that ends it, then Adler's checksum.
fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut stream = vec![0x78, 0x01];
    for block in bytes.chunks(u16::MAX.into()).chain([&[][..]]) {
        let len = block.len() as u16;
        stream.push(block.is_empty().into());
        stream.extend([len.to_le_bytes(), (!len).to_le_bytes()].concat());
        stream.extend(block);
    }
    let (mut low, mut high) = (1u32, 0);
    for &byte in bytes {
        low = (low + u32::from(byte)) % 65521;
        high = (high + low) % 65521;
    }
    stream.extend((high << 16 | low).to_be_bytes());
    stream
}

fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| if crc & 1 == 1 { crc >> 1 ^ 0xedb8_8320 } else { crc >> 1 };
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))
}
