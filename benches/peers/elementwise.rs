//! Kernels that are written one element a thread, and whose speed is that of memory.

use std::fmt::Debug;
use std::ops::Range;

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Launch, Slice, SliceMut};

use crate::contest::{Clock, Contest};
use crate::cuda::argument;
use crate::data::{check, random, random_floats};
use crate::{Card, Result};

pub const SOURCE: &str = include_str!("elementwise.cu");

/// The block sizes that each baseline is tried at.
const BLOCKS: [usize; 4] = [128, 256, 512, 1024];

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = grid::index();
    y[i] += a * x[i];
}

#[kernel]
fn saturating_add(a: u8, x: &[u8], y: &mut [u8]) {
    let i = grid::index();
    y[i] = x[i].saturating_add(a);
}

pub fn saxpy_suite(card: &Card) -> Result {
    let map = Map {
        name: "saxpy",
        passes: 3,
        // A power of two makes the product exact, so `nvcc`'s fused multiply-add gives Rust's bits.
        a: 0.25,
        x: random_floats(1, 1 << 28),
        y: random_floats(2, 1 << 28),
        kernel: |a, x, y| saxpy(a, x, y),
    };
    map.measure(card, |a, x, y| y + a * x)
}

pub fn saturating_add_suite(card: &Card) -> Result {
    let map = Map {
        name: "saturating_add",
        passes: 2,
        a: 100,
        x: random(3, 1 << 30, |bits| bits as u8),
        y: random(4, 1 << 30, |bits| bits as u8),
        kernel: |a, x, y| saturating_add(a, x, y),
    };
    map.measure(card, |a, x, _| x.saturating_add(a))
}

/// A kernel that sets each `y[i]` from `a`, `x[i]` and `y[i]`.
struct Map<T> {
    /// The stem of the baselines' names.
    name: &'static str,
    /// How many times a buffer's worth of bytes moves to or from memory.
    passes: usize,
    a: T,
    x: Vec<T>,
    y: Vec<T>,
    kernel: fn(T, &Slice<T>, &mut SliceMut<T>) -> Launch,
}

impl<T: Element + Copy + Debug + PartialEq> Map<T> {
    fn measure(&self, card: &Card, on_host: impl Fn(T, T, T) -> T) -> Result {
        let (Card { cuda, devices }, len) = (card, self.x.len());
        let module = cuda.compile(SOURCE)?;
        let (peer_x, original) = (cuda.upload(&self.x)?, &self.y);
        let mut peer_y = cuda.upload(original)?;
        let (mut actual, mut expected) = (original.clone(), original.clone());

        for (xs, ys) in [(0..len, 0..len), (1..len - 2, 1..len - 2), (3..len, 1..len - 2)] {
            let n = ys.len();
            expected.copy_from_slice(original);
            for (y, &x) in expected[ys.clone()].iter_mut().zip(&self.x[xs.clone()]) {
                *y = on_host(self.a, x, *y);
            }
            let mut contest = Contest::new(self.title(&xs, &ys), Clock::Device(10))
                .rate((self.passes * n * size_of::<T>()) as f64 / 1e9, "GB/s");

            // The vectorised baseline cannot serve parts that are aligned differently.
            let vector_counts: &[_] = if xs == ys { &[1, 2, 4] } else { &[] };
            for vectors in vector_counts.iter().map(Some).chain([None]) {
                let (name, suffix, per_thread) = match vectors {
                    Some(count) => ("vectorised", count.to_string(), count * 16 / size_of::<T>()),
                    None => ("plain", "plain".to_owned(), 1),
                };
                let function = module.function(&format!("{}_{suffix}", self.name))?;
                let (a, x, y) = (self.a, peer_x.pointer(xs.start), peer_y.pointer(ys.start));
                let run = move |block: usize| {
                    let (blocks, n) = (n.div_ceil(block * per_thread), n as u32);
                    let arguments = &mut [argument(&a), argument(&x), argument(&y), argument(&n)];
                    // SAFETY: these are the kernel's parameters, and both parts have `n` elements.
                    unsafe { function.launch([blocks, 1], [block, 1], arguments) }
                };
                peer_y.write(original)?;
                run(BLOCKS[0])?;
                peer_y.read_into(&mut actual)?;
                check(name, &actual, &expected, |a, b| a == b)?;
                for block in BLOCKS {
                    let setting = format!("{per_thread} a thread, blocks of {block}");
                    contest.baseline(cuda, name, setting, move || run(block));
                }
            }

            for device in devices {
                let (x, mut y) = (device.upload(&self.x)?, device.upload(original)?);
                let launch =
                    (self.kernel)(self.a, &x.slice(xs.clone()), &mut y.slice_mut(ys.clone()));
                launch.launch(device, n)?;
                y.read_into(&mut actual)?;
                check(&device.to_string(), &actual, &expected, |a, b| a == b)?;
                contest.ours(device, move || launch.launch(device, n));
            }
            contest.run()?;
        }
        Ok(())
    }

    fn title(&self, xs: &Range<usize>, ys: &Range<usize>) -> String {
        let (name, power, element) = (self.name, self.x.len().ilog2(), std::any::type_name::<T>());
        match (xs.start, ys.start) {
            (0, 0) => format!("{name}, 2^{power} {element}"),
            (x, y) => format!("{name}, 2^{power} - 3 {element}, x from {x} and y from {y}"),
        }
    }
}
