use kernel_runtime::image::*;
use kernel_runtime::prelude::*;

#[kernel]
fn filters_integers(image: &Image1d<R<u32>>, sampler: Sampler, out: &mut [u32]) {
    out[0] = image.sample(sampler, [0.5]);
}

#[kernel]
fn writes_a_shared_image(image: &Image1d<R<f32>>) {
    image.write([0], 1.0);
}

#[kernel]
fn by_value(_image: Image2d<Rgba8>) {}

#[kernel]
fn downloads(image: &Image1d<R<f32>>) {
    image.clear_fault();
}

#[kernel]
fn copy(from: &Image1d<R<f32>>, to: &mut Image1d<R<f32>>) {
    to.write([0], from.read([0]));
}

fn both_ways(image: &mut Image1d<R<f32>>) {
    let _ = copy(&*image, image);
}

fn main() {}
