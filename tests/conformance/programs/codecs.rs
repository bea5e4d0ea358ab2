use kernel_runtime::prelude::*;

/// Varints, run lengths, Base64 and UTF-8 through a byte writer.
#[device]
pub mod codecs {
    #[derive(Debug, PartialEq, Eq, Clone, Copy)]
    #[repr(u8)]
    enum Error {
        Full = 1,
        Truncated,
        Overlong = 7,
    }
    type Result<T = ()> = core::result::Result<T, Error>;
    struct Writer<'a> {
        buffer: &'a mut [u8],
        length: usize,
    }
    impl<'a> Writer<'a> {
        fn new(buffer: &'a mut [u8]) -> Self {
            Writer { buffer, length: 0 }
        }
        fn put(&mut self, byte: u8) -> Result {
            *self.buffer.get_mut(self.length).ok_or(Error::Full)? = byte;
            self.length += 1;
            Ok(())
        }
        fn varint(&mut self, mut n: u64) -> Result<&mut Self> {
            while n > 0x7f {
                self.put(n as u8 | 0x80)?;
                n >>= 7;
            }
            self.put(n as u8)?;
            Ok(self)
        }
        fn finish(self) -> &'a [u8] {
            &self.buffer[..self.length]
        }
    }
    fn read_varint(input: &mut &[u8]) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let (&byte, rest) = input.split_first().ok_or(Error::Truncated)?;
            *input = rest;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Error::Overlong)
    }
    const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    fn base64(data: &[u8], out: &mut Writer) -> Result {
        data.chunks(3).try_for_each(|chunk| {
            let bits = match *chunk {
                [a] => u32::from_be_bytes([0, a, 0, 0]),
                [a, b] => u32::from_be_bytes([0, a, b, 0]),
                [a, b, c] => u32::from_be_bytes([0, a, b, c]),
                _ => unreachable!("chunks of three"),
            };
            (0..4).try_for_each(|i| {
                out.put(if i <= chunk.len() {
                    ALPHABET[(bits >> (18 - 6 * i)) as usize & 63]
                } else {
                    b'='
                })
            })
        })
    }
    fn runs(data: &[u8]) -> impl Iterator<Item = (u8, usize)> {
        let mut bytes = data.iter().peekable();
        core::iter::from_fn(move || {
            let first = bytes.next()?;
            let mut count = 1;
            while bytes.next_if_eq(&first).is_some() {
                count += 1;
            }
            Some((*first, count))
        })
    }
    fn round_trip(a: i64, b: u64) -> Result<u64> {
        let (mut raw, mut text) = ([0; 18], [0; 24]);
        let mut writer = Writer::new(&mut raw);
        writer.varint((a << 1 ^ a >> 63) as u64)?.varint(b)?;
        if let Some(letter) = char::from_u32(b as u32 & 0x1ffff) {
            for byte in letter.encode_utf8(&mut [0; 4]).bytes() {
                writer.put(byte)?;
            }
        }
        let mut bytes = writer.finish();
        let mut encoded = Writer::new(&mut text);
        base64(bytes, &mut encoded)?;
        let zigzag = read_varint(&mut bytes)?;
        assert_eq!((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64), a);
        Ok(runs(encoded.finish())
            .fold(read_varint(&mut bytes)?, |h, (byte, n)| h.rotate_left(n as u32) ^ byte as u64))
    }
    pub fn run(a: i64, b: u64) -> u64 {
        round_trip(a, b).unwrap_or_else(|error| error as u64)
    }
}
