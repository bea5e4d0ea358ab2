//! Each format, in each number of dimensions: written by one launch, then downloaded, and sampled in
//! every mode by the next.

use kernel_runtime::image::*;
use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Launch, f16};

use super::opencl::{Encoding, Plane};
use super::sampling::{Judge, coordinates};
use crate::devices::each_device;
use crate::oracle::Random;

/// The line, the picture and the volume have this many texels each.
const TEXELS: usize = 3 * 5 * 7;
const SIZES: ([usize; 1], [usize; 2], [usize; 3]) = ([TEXELS], [15, 7], [5, 3, 7]);

#[kernel]
fn write<F: Format>(
    values: &[F::Value],
    line: &mut Image1d<F>,
    picture: &mut Image2d<F>,
    volume: &mut Image3d<F>,
) {
    let i = grid::index();
    line.write([i], values[i]);
    picture.write([i % 15, i / 15], values[i]);
    volume.write([i % 5, i / 5 % 3, i / 15], values[i]);
}

#[kernel]
fn sample<F: Filterable>(
    line: &Image1d<F>,
    picture: &Image2d<F>,
    volume: &Image3d<F>,
    sampler: Sampler,
    points: &[[f32; 6]],
    samples: &mut [[F::Value; 3]],
) {
    let [a, b, c, d, e, f] = points[grid::index()];
    samples[grid::index()] = [
        line.sample(sampler, [a]),
        picture.sample(sampler, [b, c]),
        volume.sample(sampler, [d, e, f]),
    ];
}

#[kernel]
fn sample_nearest<F: Format>(
    line: &Image1d<F>,
    picture: &Image2d<F>,
    volume: &Image3d<F>,
    sampler: Sampler,
    points: &[[f32; 6]],
    samples: &mut [[F::Value; 3]],
) {
    let [a, b, c, d, e, f] = points[grid::index()];
    samples[grid::index()] = [
        line.sample_nearest(sampler, [a]),
        picture.sample_nearest(sampler, [b, c]),
        volume.sample_nearest(sampler, [d, e, f]),
    ];
}

/// A scalar, or an array of them.
trait Numbers: Element + Copy {
    const COUNT: usize = 1;

    fn from_numbers(numbers: &[f64]) -> Self;
    fn push_to(self, numbers: &mut Vec<f64>);
}

macro_rules! scalars {
    ($($scalar:ty: $convert:expr),*) => {$(
        impl Numbers for $scalar {
            fn from_numbers(numbers: &[f64]) -> Self {
                $convert(numbers[0])
            }

            fn push_to(self, numbers: &mut Vec<f64>) {
                numbers.push(self.into());
            }
        }
    )*};
}

scalars!(
    u8: |x| x as u8, i8: |x| x as i8, u16: |x| x as u16, i16: |x| x as i16, u32: |x| x as u32,
    i32: |x| x as i32, f32: |x| x as f32, f16: f16::from_f64
);

impl<T: Numbers, const N: usize> Numbers for [T; N] {
    const COUNT: usize = N * T::COUNT;

    fn from_numbers(numbers: &[f64]) -> Self {
        std::array::from_fn(|i| T::from_numbers(&numbers[i * T::COUNT..]))
    }

    fn push_to(self, numbers: &mut Vec<f64>) {
        self.into_iter().for_each(|part| part.push_to(numbers));
    }
}

fn numbers<T: Numbers>(items: Vec<T>) -> Vec<f64> {
    let mut numbers = Vec::new();
    items.into_iter().for_each(|item| item.push_to(&mut numbers));
    numbers
}

/// What is written, in the order of a kernel's channels, and what must come of it.
struct Expected {
    written: Vec<f64>,
    /// In the order of memory.
    stored: Vec<f64>,
    /// By image, then by channel.
    planes: [Vec<Plane>; 3],
}

/// The numbers that a sampler finds, and whether each image had hardware for it.
type Sampled = (Vec<f64>, [bool; 3]);

impl Expected {
    /// `order` gives the kernel's channel for each of memory's.
    fn new(encoding: Encoding, order: &[usize]) -> Expected {
        let mut random = Random(order.len() as u64);
        let mut draw =
            |low: f64, high: f64| low + (high - low) * (random.bits() >> 11) as f64 / 2f64.powi(53);
        let (low, high, special) = match encoding {
            Encoding::Unorm(one) => (-0.1, 1.1, [f64::NAN, f64::INFINITY, -1e30, 2.5 / one]),
            Encoding::Snorm(one) => (-1.1, 1.1, [f64::NAN, f64::NEG_INFINITY, 1e30, -1.5 / one]),
            Encoding::Integer(low, high) => (low, high, [low, high, 0.0, 1.0]),
            Encoding::Half | Encoding::Single => (-3.0, 5.0, [0.0, 1.0, 1e-3, -3.0]),
        };
        let values = special.into_iter().chain((4..TEXELS * order.len()).map(|_| draw(low, high)));
        let written: Vec<f64> = match encoding {
            Encoding::Integer(..) => values.map(f64::round).collect(),
            _ => values.map(|value| (value as f32).into()).collect(),
        };
        let texels = written.chunks(order.len());
        let stored = texels
            .clone()
            .flat_map(|texel| order.iter().map(|&c| encoding.store(texel[c])))
            .collect();
        let plane = |size: &[usize], channel: usize| {
            let values = texels.clone().map(|texel| encoding.load(encoding.store(texel[channel])));
            Plane::new(size, values.collect(), encoding)
        };
        let planes = [&SIZES.0[..], &SIZES.1, &SIZES.2]
            .map(|size| (0..order.len()).map(|c| plane(size, c)).collect());
        Expected { written, stored, planes }
    }

    fn judge(&self, sample: &mut dyn FnMut(Sampler, &[[f32; 6]]) -> Sampled) {
        let mut judge = Judge::default();
        let is_integer = matches!(self.planes[0][0].encoding, Encoding::Integer(..));
        for sampler in super::opencl::samplers() {
            if is_integer && sampler.filter() == Filter::Linear {
                continue;
            }
            let points = coordinates(sampler, [TEXELS, 15, 7, 5, 3, 7], 48);
            let (found, in_hardware) = sample(sampler, &points);
            let mut found = found.into_iter();
            for point in &points {
                for (image, at) in [&point[..1], &point[1..3], &point[3..]].into_iter().enumerate()
                {
                    for plane in &self.planes[image] {
                        judge.compare(
                            plane,
                            (sampler, in_hardware[image]),
                            at,
                            found.next().unwrap(),
                        );
                    }
                }
            }
        }
        judge.finish();
    }
}

type Write<F> =
    fn(&Buffer<<F as Format>::Value>, &mut Image1d<F>, &mut Image2d<F>, &mut Image3d<F>) -> Launch;
type Sample<F> = fn(
    &Image1d<F>,
    &Image2d<F>,
    &Image3d<F>,
    Sampler,
    &Buffer<[f32; 6]>,
    &mut Buffer<[<F as Format>::Value; 3]>,
) -> Launch;

fn check<F: Format<Texel: Numbers, Value: Numbers>>(
    expected: Expected,
    write: Write<F>,
    sample: Sample<F>,
) {
    let values: Vec<_> =
        expected.written.chunks(F::Value::COUNT).map(F::Value::from_numbers).collect();
    each_device(|device| {
        let mut line = Image::zeros(device, SIZES.0).unwrap();
        let mut picture = Image::zeros(device, SIZES.1).unwrap();
        let mut volume = Image::zeros(device, SIZES.2).unwrap();
        let values = device.upload(&values).unwrap();
        write(&values, &mut line, &mut picture, &mut volume).launch(device, TEXELS).unwrap();
        expected.judge(&mut |sampler, points| {
            let (points, mut samples) =
                (device.upload(points).unwrap(), device.zeros(points.len()).unwrap());
            let launch = sample(&line, &picture, &volume, sampler, &points, &mut samples);
            launch.launch(device, points.len()).unwrap();
            let in_hardware = [
                line.has_hardware_for(sampler),
                picture.has_hardware_for(sampler),
                volume.has_hardware_for(sampler),
            ];
            (numbers(samples.to_vec().unwrap()), in_hardware)
        });
        for texels in [line.to_vec(), picture.to_vec(), volume.to_vec()] {
            assert_eq!(numbers(texels.unwrap()), expected.stored);
        }
    });
}

macro_rules! formats {
    ($($name:ident: $channel:ty, $encoding:expr, $sample:ident;)*) => {$(
        mod $name {
            use super::*;

            formats!(one r: R<$channel>, [0], $encoding, $sample);
            formats!(one rg: Rg<$channel>, [0, 1], $encoding, $sample);
            formats!(one rgba: Rgba<$channel>, [0, 1, 2, 3], $encoding, $sample);
        }
    )*};
    (one $name:ident: $format:ty, $order:expr, $encoding:expr, $sample:ident) => {
        kernel_runtime::instantiate!(write<$format>);
        kernel_runtime::instantiate!($sample<$format>);

        #[test]
        fn $name() {
            check::<$format>(Expected::new($encoding, &$order), write, $sample);
        }
    };
}

formats! {
    unorm8: Unorm8, Encoding::Unorm(255.0), sample;
    snorm8: Snorm8, Encoding::Snorm(127.0), sample;
    unorm16: Unorm16, Encoding::Unorm(65535.0), sample;
    snorm16: Snorm16, Encoding::Snorm(32767.0), sample;
    float16: kernel_runtime::f16, Encoding::Half, sample;
    float32: f32, Encoding::Single, sample;
    uint8: u8, Encoding::Integer(0.0, 255.0), sample_nearest;
    sint8: i8, Encoding::Integer(-128.0, 127.0), sample_nearest;
    uint16: u16, Encoding::Integer(0.0, 65535.0), sample_nearest;
    sint16: i16, Encoding::Integer(-32768.0, 32767.0), sample_nearest;
    uint32: u32, Encoding::Integer(0.0, u32::MAX.into()), sample_nearest;
    sint32: i32, Encoding::Integer(i32::MIN.into(), i32::MAX.into()), sample_nearest;
}

formats!(one bgra8: Bgra8, [2, 1, 0, 3], Encoding::Unorm(255.0), sample);

#[test]
fn the_validators_accept_each_size_of_texel() {
    let kernels = [
        write::<R<u8>>::KERNEL,
        write::<R<f16>>::KERNEL,
        write::<Rgba<f32>>::KERNEL,
        sample::<R<Unorm8>>::KERNEL,
        sample::<Rg<Snorm8>>::KERNEL,
        sample::<Rg<f32>>::KERNEL,
    ];
    kernels.into_iter().for_each(crate::tools::validate);
}
