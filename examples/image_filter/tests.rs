//! The program, from file to file.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma, Rgb, RgbImage};

fn encode(picture: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn filter(input: &[u8], output: &str, flags: &str) -> Result<DynamicImage, String> {
    let directory = tempfile::tempdir().unwrap();
    let paths = ["input", output].map(|name| directory.path().join(name));
    std::fs::write(&paths[0], input).unwrap();
    let args = paths.iter().cloned().chain(flags.split_whitespace().map(Into::into));
    let outcome = crate::run(args).map_err(|error| error.to_string());
    assert_eq!(Path::exists(&paths[1]), outcome.is_ok());
    outcome.map(|()| image::open(&paths[1]).unwrap())
}

fn colours(width: u32, height: u32) -> DynamicImage {
    RgbImage::from_fn(width, height, |x, y| Rgb([x * 37, y * 59, x * y * 11].map(|it| it as u8)))
        .into()
}

fn palette() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 3, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(&[255, 0, 0, 0, 90, 200][..]);
    encoder.write_header().unwrap().write_image_data(&[0, 1, 1]).unwrap();
    bytes
}

#[test]
fn a_quarter_turn_moves_the_pixels_of_each_kind_of_file() {
    let deep = ImageBuffer::from_fn(5, 3, |x, y| Luma([(x * 13001 + y * 7) as u16]));
    let grey = GrayImage::from_fn(7, 9, |x, y| Luma([(x * 31 + y) as u8]));
    let pngs = [deep.into(), grey.into(), colours(1, 1), colours(33, 17)];
    let pngs = pngs.iter().map(|picture| encode(picture, ImageFormat::Png));
    for file in pngs.chain([palette(), encode(&colours(9, 5), ImageFormat::Jpeg)]) {
        let expected = image::load_from_memory(&file).unwrap().rotate90();
        let found = filter(&file, "out.png", "--angle 90 --scale 1 --radius 0").unwrap();
        assert_eq!(found.to_rgba16(), expected.to_rgba16());
        assert!(filter(&file, "out.jpg", "").is_ok());
    }
}

#[test]
fn shrinking_takes_means_and_blurring_spreads_a_point() {
    let point = GrayImage::from_fn(10, 10, |x, y| Luma([if (x, y) == (4, 5) { 192 } else { 0 }]));
    let file = encode(&point.into(), ImageFormat::Png);
    let found = filter(&file, "out.png", "--angle 0 --scale 0.5 --radius 1").unwrap().into_luma8();
    let weights = [0, 1, 2, 1, 0];
    assert_eq!(
        found,
        GrayImage::from_fn(5, 5, |x, y| Luma([3 * weights[x as usize] * weights[y as usize]]))
    );
}

#[test]
fn bad_input_is_explained() {
    let [png, jpeg] = [ImageFormat::Png, ImageFormat::Jpeg].map(|it| encode(&colours(64, 64), it));
    let cases = [
        (&b""[..], "out.png", "", "neither a PNG nor a JPEG"),
        (&png[..png.len() / 2], "out.png", "", "cannot read"),
        (&jpeg[..jpeg.len() - 200], "out.png", "", "the JPEG is cut short"),
        (&png, "out.gif", "", "must end in .png"),
        (&png, "out.png", "--scale NaN", "--scale takes a number from 0.01 to 100"),
    ];
    for (input, output, flags, expected) in cases {
        let message = filter(input, output, flags).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}
