//! The kernels. Colours are multiplied by their alpha while they are blended, so that those of
//! transparent pixels do not show.

use image::ImageBuffer;
use kernel_runtime::Error;
use kernel_runtime::image::*;
use kernel_runtime::prelude::*;

pub type Picture = ImageBuffer<image::Rgba<u16>, Vec<u16>>;

#[device]
type Stored = Image2d<Rgba<Unorm16>>;

#[device]
type Blended = Image2d<Rgba<f32>>;

#[derive(Clone, Copy)]
pub struct Settings {
    /// Degrees, clockwise.
    pub angle: f32,
    pub scale: f32,
    /// Of the blur, in pixels of the result.
    pub radius: u32,
}

#[device]
fn add_scaled(sum: [f32; 4], weight: f32, colour: [f32; 4]) -> [f32; 4] {
    [0, 1, 2, 3].map(|channel| sum[channel] + weight * colour[channel])
}

#[kernel]
fn multiply_by_alpha(from: &Stored, to: &mut Blended) {
    let [r, g, b, a] = from.read(grid::xy());
    to.write(grid::xy(), [r * a, g * a, b * a, a]);
}

#[kernel]
fn divide_by_alpha(from: &Blended, to: &mut Stored) {
    // Where alpha is 0 the quotient is NaN, which is stored as 0.
    let [r, g, b, a] = from.read(grid::xy());
    to.write(grid::xy(), [r / a, g / a, b / a, a]);
}

/// Rotates and resizes. One pixel to the right in `to` is `[cos, -sin]` away in `from`, and each pixel
/// is the mean of `taps` by `taps` samples.
#[kernel]
fn transform(from: &Blended, sampler: Sampler, to: &mut Blended, [cos, sin]: [f32; 2], taps: u32) {
    let [x, y] = grid::xy();
    let [width, height] = from.size().map(|side| side as f32);
    let (left, top) = (x as f32 - 0.5 * to.width() as f32, y as f32 - 0.5 * to.height() as f32);
    let (step, mut sum) = (1.0 / taps as f32, [0.0; 4]);
    for tap in 0..taps * taps {
        let dx = left + ((tap % taps) as f32 + 0.5) * step;
        let dy = top + ((tap / taps) as f32 + 0.5) * step;
        let (u, v) = (0.5 * width + dx * cos + dy * sin, 0.5 * height - dx * sin + dy * cos);
        if (0.0..=width).contains(&u) && (0.0..=height).contains(&v) {
            sum = add_scaled(sum, step * step, from.sample(sampler, [u, v]));
        }
    }
    to.write([x, y], sum);
}

/// Blurs along one direction, with weights that fall evenly from the centre. The driver compiles it
/// for each radius, and so can unroll the loop.
#[kernel]
fn blur(
    from: &Blended,
    sampler: Sampler,
    to: &mut Blended,
    [dx, dy]: [f32; 2],
    #[spec(default = 2)] radius: u32,
) {
    let [x, y] = grid::xy().map(|at| at as f32 + 0.5);
    let (peak, mut sum) = (radius as f32 + 1.0, [0.0; 4]);
    for tap in 0..2 * radius + 1 {
        let offset = tap as f32 - radius as f32;
        let weight = (peak - offset.abs()) / (peak * peak);
        sum = add_scaled(sum, weight, from.sample(sampler, [x + offset * dx, y + offset * dy]));
    }
    to.write(grid::xy(), sum);
}

/// The result is just large enough for the whole picture, and transparent around it.
pub fn apply(device: &Device, picture: &Picture, settings: Settings) -> Result<Picture, Error> {
    let Settings { angle, scale, radius } = settings;
    let stored = Stored::from_image_buffer(device, picture)?;
    let mut source = Blended::zeros(device, stored.size())?;
    multiply_by_alpha(&stored, &mut source).launch(device, stored.size())?;

    let (sin, cos) = f64::from(angle).to_radians().sin_cos();
    let [width, height] = source.size().map(|side| side as f64 * f64::from(scale));
    let size = [width * cos.abs() + height * sin.abs(), width * sin.abs() + height * cos.abs()];
    let size = size.map(|side| (side.round() as usize).max(1));
    let (mut first, mut second) = (Blended::zeros(device, size)?, Blended::zeros(device, size)?);

    let linear = Sampler::new(Filter::Linear, Addressing::ClampToEdge);
    let (step, taps) = ([cos as f32 / scale, sin as f32 / scale], scale.recip().ceil() as u32);
    transform(&source, linear, &mut first, step, taps).launch(device, size)?;

    let nearest = Sampler::new(Filter::Nearest, Addressing::ClampToEdge);
    blur(&first, nearest, &mut second, [1.0, 0.0]).with_radius(radius).launch(device, size)?;
    blur(&second, nearest, &mut first, [0.0, 1.0]).with_radius(radius).launch(device, size)?;

    let mut result = Stored::zeros(device, size)?;
    divide_by_alpha(&first, &mut result).launch(device, size)?;
    result.to_image_buffer()
}
