//! Making images, and moving their texels.

use kernel_runtime::Error;
use kernel_runtime::image::*;
use kernel_runtime::prelude::*;

use crate::devices::{each_device, open};

/// The positions of a box's texels among those of the image.
fn positions([width, height, _]: [usize; 3], origin: [usize; 3], size: [usize; 3]) -> Vec<usize> {
    let [xs, ys, zs] = [0, 1, 2].map(|axis| origin[axis]..origin[axis] + size[axis]);
    let rows = zs.flat_map(|z| ys.clone().map(move |y| (z * height + y) * width));
    rows.flat_map(|row| xs.clone().map(move |x| row + x)).collect()
}

fn regions<const D: usize>(
    device: &Device,
    whole: [usize; D],
    origin: [usize; D],
    size: [usize; D],
) {
    let pad = |sides: [usize; D], rest| [0, 1, 2].map(|axis| *sides.get(axis).unwrap_or(&rest));
    let inside = positions(pad(whole, 1), pad(origin, 0), pad(size, 1));
    let mut model: Vec<u8> = (0..whole.iter().product()).map(|i: usize| (i * 7) as u8).collect();
    let part = |model: &[u8]| inside.iter().map(|&i| model[i]).collect::<Vec<_>>();
    let mut image = Image::<R<u8>, D>::from_texels(device, whole, &model).unwrap();
    assert_eq!(image.region(origin, size).unwrap().to_vec().unwrap(), part(&model));

    inside.iter().for_each(|&i| model[i] ^= 0x55);
    image.region_mut(origin, size).unwrap().upload(&part(&model)).unwrap();
    assert_eq!(image.to_vec().unwrap(), model);

    // Out to a part of a buffer that starts at an odd byte, and back in to an image of zeros.
    let mut buffer = device.upload(&vec![9; inside.len() + 2]).unwrap();
    let middle = 1..inside.len() + 1;
    image.region(origin, size).unwrap().copy_to(&mut buffer.slice_mut(middle.clone())).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [&[9], &part(&model)[..], &[9]].concat());
    let mut other = Image::<R<u8>, D>::zeros(device, whole).unwrap();
    other.region_mut(origin, size).unwrap().copy_from(&buffer.slice(middle)).unwrap();
    let mut found = vec![1; model.len()];
    other.read_into(&mut found).unwrap();
    let kept = |i| if inside.contains(&i) { model[i] } else { 0 };
    assert_eq!(found, (0..model.len()).map(kept).collect::<Vec<_>>());
}

#[test]
fn regions_move_their_own_texels_and_no_others() {
    each_device(|device| {
        regions(device, [13], [3], [7]);
        regions(device, [9, 6], [2, 1], [5, 4]);
        regions(device, [9, 6], [0, 0], [9, 6]);
        regions(device, [9, 6], [9, 2], [0, 3]);
        regions(device, [5, 4, 6], [1, 2, 3], [3, 2, 2]);
        regions(device, [1, 1, 1], [0, 0, 0], [1, 1, 1]);
    });
}

#[test]
fn an_image_of_several_slabs_arrives_whole() {
    let size = [1031, 1100];
    let texels: Vec<[u32; 4]> = (0..1031 * 1100).map(|i| [i, !i, i ^ 5, 7]).collect();
    each_device(|device| {
        let image = Image2d::<Rgba<u32>>::from_texels(device, size, &texels).unwrap();
        let mut buffer = device.zeros(texels.len()).unwrap();
        image.copy_to(&mut buffer).unwrap();
        drop(image);
        let mut image = Image2d::<Rgba<u32>>::zeros(device, size).unwrap();
        assert_eq!(image.read([1030, 1099]), [0; 4]);
        image.copy_from(&buffer).unwrap();
        assert!(image.to_vec().unwrap() == texels);
    });
}

fn message<T>(result: Result<T, Error>) -> String {
    result.map(drop).unwrap_err().to_string()
}

#[test]
fn bad_sizes_are_errors() {
    each_device(|device| {
        let [line, picture, volume] = device.capabilities().max_image_size;
        assert_eq!(
            message(Image2d::<Rgba8>::zeros(device, [4, 0])),
            format!(
                "cannot make an image of size [4, 0]: on this device each side must be from 1 to {picture}"
            )
        );
        let refused = [
            Image1d::<Rgba8>::from_texels(device, [0], &[]).map(drop),
            Image1d::<Rgba8>::zeros(device, [line + 1]).map(drop),
            Image2d::<Rgba8>::zeros(device, [usize::MAX, usize::MAX]).map(drop),
            Image3d::<Rgba8>::zeros(device, [1, 1, volume + 1]).map(drop),
        ];
        assert!(refused.iter().all(|result| matches!(result, Err(Error::ImageSize { .. }))));
        let largest = Image3d::<Rgba<f32>>::zeros(device, [volume; 3]);
        assert!(matches!(largest, Err(Error::OutOfMemory { .. })));
        assert_eq!(Image1d::<R<u8>>::zeros(device, [line]).unwrap().read([line - 1]), 0);
        assert_eq!(Image3d::<R<u8>>::zeros(device, [1, 1, volume]).unwrap().size(), [1, 1, volume]);
    });
}

#[test]
fn bad_transfers_are_errors_and_change_nothing() {
    each_device(|device| {
        let short = Image2d::<R<u16>>::from_texels(device, [3, 2], &[0; 5]);
        assert_eq!(message(short), "cannot copy 5 elements to a destination of length 6");
        let mut image = Image2d::<R<u16>>::from_texels(device, [3, 2], &[8; 6]).unwrap();
        let mut buffer = device.zeros(7).unwrap();
        let refused = [
            image.upload(&[0; 7]),
            image.read_into(&mut [0; 5]),
            image.copy_from(&buffer),
            image.copy_to(&mut buffer),
        ];
        assert!(refused.iter().all(|result| matches!(result, Err(Error::LengthMismatch { .. }))));
        assert_eq!(
            message(image.region([2, 0], [2, 2])),
            "a region of size [2, 2] at [2, 0] does not fit in an image of size [3, 2]"
        );
        assert!(image.region_mut([0, usize::MAX], [1, 2]).is_err());
        let foreign = open(Backend::Cpu).zeros(6).unwrap();
        assert!(matches!(image.copy_from(&foreign), Err(Error::WrongDevice { .. })));
        assert_eq!(image.to_vec().unwrap(), [8; 6]);
    });
}
