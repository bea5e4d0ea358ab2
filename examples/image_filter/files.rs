//! Reads and writes pictures.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};

use crate::Result;
use crate::filter::Picture;

/// Decodes a file by what it holds, whatever its name, and turns it the right way up.
pub fn read(path: &Path) -> Result<DynamicImage> {
    let bytes = std::fs::read(path)?;
    let format = match image::guess_format(&bytes) {
        Ok(ImageFormat::Jpeg) if is_cut_short(&bytes) => return Err("the JPEG is cut short".into()),
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => format,
        _ => return Err("it is neither a PNG nor a JPEG".into()),
    };
    let mut decoder = ImageReader::with_format(Cursor::new(&bytes), format).into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// Whether a JPEG lacks an end after its first full scan. The decoder would paint what is missing grey.
fn is_cut_short(mut rest: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END: [u8; 2] = [0xff, 0xd9];

    // Headers are skipped by their lengths, since one may hold a thumbnail with an end of its own.
    rest = &rest[2..];
    while let &[0xff, marker, high, low, ..] = rest
        && marker != START_OF_SCAN
    {
        let len = if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
        rest = rest.get(len..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == END)
}

/// Encodes by the path's extension. A PNG has 16 bits a channel if `is_deep`.
pub fn write(path: &Path, mut picture: Picture, is_deep: bool) -> Result {
    let (picture, format): (DynamicImage, _) = match ImageFormat::from_path(path) {
        Ok(format @ ImageFormat::Png) if is_deep => (picture.into(), format),
        Ok(format @ ImageFormat::Png) => (DynamicImage::from(picture).into_rgba8().into(), format),
        Ok(format @ ImageFormat::Jpeg) => {
            // A JPEG has no transparency, so the picture lies on black.
            for image::Rgba([colours @ .., alpha]) in picture.pixels_mut() {
                *colours = colours.map(|it| (u32::from(it) * u32::from(*alpha) / 65535) as u16);
            }
            (DynamicImage::from(picture).into_rgb8().into(), format)
        }
        _ => return Err("its name must end in .png, .jpg or .jpeg".into()),
    };
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format)?;
    Ok(std::fs::write(path, bytes.into_inner())?)
}
