//! Draws part of the Mandelbrot set into `mandelbrot.png`, on the best device.

use std::fs::File;
use std::io::BufWriter;

use kernel_runtime::prelude::*;

const SIZE: [usize; 2] = [1280, 720];
const PATH: &str = "mandelbrot.png";

/// Ordinary Rust, which the host could call too.
#[device]
mod fractal {
    use std::ops::{Add, Mul};

    const MAX_STEPS: u32 = 600;
    const PALETTE: [[f32; 3]; 6] = [
        [4.0, 10.0, 48.0],
        [24.0, 92.0, 180.0],
        [226.0, 246.0, 250.0],
        [255.0, 176.0, 32.0],
        [176.0, 44.0, 24.0],
        [36.0, 8.0, 48.0],
    ];

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Complex {
        pub re: f32,
        pub im: f32,
    }

    impl Add for Complex {
        type Output = Complex;

        fn add(self, other: Complex) -> Complex {
            Complex { re: self.re + other.re, im: self.im + other.im }
        }
    }

    impl Mul for Complex {
        type Output = Complex;

        fn mul(self, other: Complex) -> Complex {
            Complex {
                re: self.re * other.re - self.im * other.im,
                im: self.re * other.im + self.im * other.re,
            }
        }
    }

    /// How many steps the orbit of `c` takes to escape, with a fraction that smooths the bands.
    fn escape_time(c: Complex) -> Option<f32> {
        let mut z = c;
        for step in 0..MAX_STEPS {
            z = z * z + c;
            let norm = z.re * z.re + z.im * z.im;
            if norm > 256.0 {
                return Some(step as f32 + 4.0 - rough_log2(rough_log2(norm)));
            }
        }
        None
    }

    /// A float's bits are nearly its logarithm.
    fn rough_log2(x: f32) -> f32 {
        x.to_bits() as f32 / (1 << 23) as f32 - 127.0
    }

    pub fn colour(c: Complex) -> [f32; 3] {
        let Some(time) = escape_time(c) else { return [0.0; 3] };
        let place = (time.sqrt() - 4.0).max(0.0) * 0.45;
        let [from, to] = [0, 1].map(|next| PALETTE[(place as usize + next) % PALETTE.len()]);
        std::array::from_fn(|k| from[k] + (to[k] - from[k]) * place.fract())
    }
}

use fractal::Complex;

/// One thread for each pixel, which is the mean of four samples.
#[kernel]
fn mandelbrot(centre: Complex, span: f32, pixels: &mut [[u8; 3]]) {
    let ([x, y], [width, height]) = (grid::xy(), grid::size_xy());
    let scale = span / width as f32;
    let mut sum = [0.0; 3];
    for (dx, dy) in [(0.125, 0.625), (0.375, 0.125), (0.625, 0.875), (0.875, 0.375)] {
        let re = (x as f32 + dx - width as f32 / 2.0) * scale;
        let im = (height as f32 / 2.0 - y as f32 - dy) * scale;
        for (sum, part) in sum.iter_mut().zip(fractal::colour(centre + Complex { re, im })) {
            *sum += part;
        }
    }
    pixels[y * width + x] = sum.map(|sum| (sum / 4.0) as u8);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::best()?;
    let mut pixels = device.zeros(SIZE[0] * SIZE[1])?;
    let draw = mandelbrot(Complex { re: -0.7453, im: 0.1127 }, 0.0105, &mut pixels);
    // The driver compiles a kernel at its first launch, which is kept out of the time.
    draw.launch(&device, [1, 1])?;
    let time = device.time(|| draw.launch(&device, SIZE))?;

    let file = BufWriter::new(File::create(PATH)?);
    let mut encoder = png::Encoder::new(file, SIZE[0] as u32, SIZE[1] as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.to_vec()?.as_flattened())?;
    writer.finish()?;
    println!("drew {PATH}, {} x {}, on {device} in {time:.2?}", SIZE[0], SIZE[1]);
    Ok(())
}
