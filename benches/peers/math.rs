//! The math library's throughput against libdevice's: in loops that touch no memory, and in the
//! Black-Scholes example.

#[path = "../../examples/black_scholes/pricing.rs"]
mod pricing;

use std::ops::Range;

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Launch};

use crate::contest::{Clock, Contest};
use crate::cuda::argument;
use crate::data::{check, random_floats};
use crate::{Card, Result};

const SOURCE: &str = include_str!("math.cu");
const BLOCKS: [usize; 3] = [128, 256, 512];
const THREADS: usize = 1 << 21;
/// Each is four calls.
const ROUNDS: u32 = 64;

type LoopKernel<T> = fn(&Buffer<[T; 2]>, &mut Buffer<T>, T, u32) -> Launch;

/// A function in one precision. Each thread starts somewhere in `domain`, and creeps upwards.
struct Loop<T> {
    name: &'static str,
    domain: Range<f32>,
    kernel: LoopKernel<T>,
    on_host: fn([T; 2], T, u32) -> T,
}

macro_rules! loops {
    ($T:ident, $x:ident, $y:ident: $($name:ident($($argument:ident),*) $domain:expr,)*) => {
        [$({
            #[device]
            #[allow(unused_variables, unused_assignments)]
            fn sum([mut $x, mut $y]: [$T; 2], step: $T, rounds: u32) -> $T {
                let mut sum = 0.0;
                let mut call = || {
                    sum += math::$name($($argument),*);
                    $x += step;
                    $y += step;
                };
                for _ in 0..rounds {
                    call();
                    call();
                    call();
                    call();
                }
                sum
            }

            #[kernel]
            fn $name(starts: &[[$T; 2]], sums: &mut [$T], step: $T, rounds: u32) {
                sums[grid::index()] = sum(starts[grid::index()], step, rounds);
            }

            Loop::<$T> {
                name: stringify!($name),
                domain: $domain,
                kernel: |starts, sums, step, rounds| $name(starts, sums, step, rounds),
                on_host: sum,
            }
        }),*]
    };
    ($T:ident) => {
        loops! {
            $T, x, y:
            exp(x) -20.0..20.0,
            ln(x) 0.01..100.0,
            sin(x) -100.0..100.0,
            cos(x) -100.0..100.0,
            tan(x) -100.0..100.0,
            powf(x, y) 0.1..10.0,
            tanh(x) -3.0..3.0,
            atan2(x, y) -10.0..10.0,
            erf(x) -3.0..3.0,
            cbrt(x) -100.0..100.0,
        }
    };
}

pub fn throughput_suite(card: &Card) -> Result {
    measure(card, &loops!(f32))?;
    measure(card, &loops!(f64))
}

fn random_in(seed: u64, len: usize, range: &Range<f32>) -> Vec<f32> {
    let place = |x: f32| range.start + (range.end - range.start) * (0.5 * x + 0.5);
    random_floats(seed, len).into_iter().map(place).collect()
}

fn measure<T: Float + Element>(Card { cuda, devices }: &Card, loops: &[Loop<T>]) -> Result {
    let (module, precision) = (cuda.compile(SOURCE)?, std::any::type_name::<T>());
    let (step, mut products) = (T::from_f32(1.0 / 1024.0), vec![1.0; devices.len()]);
    for Loop { name, domain, kernel, on_host } in loops {
        let starts = random_in(5, 2 * THREADS, domain);
        let starts: Vec<_> =
            starts.as_chunks().0.iter().map(|pair: &[f32; 2]| pair.map(T::from_f32)).collect();
        let expected: Vec<T> = starts[..1024].iter().map(|&s| on_host(s, step, ROUNDS)).collect();
        let mut actual = vec![T::ZERO; THREADS];
        let mut contest = Contest::new(format!("{name}, {precision}"), Clock::Device(2))
            .rate(4.0 * f64::from(ROUNDS) * THREADS as f64 / 1e9, "G calls/s");

        let function = module.function(&format!("{name}_{precision}"))?;
        let (peer_starts, peer_sums) = (cuda.upload(&starts)?, cuda.upload(&actual)?);
        let (from, to) = (peer_starts.pointer(0), peer_sums.pointer(0));
        let run = move |block: usize| {
            let arguments =
                &mut [argument(&from), argument(&to), argument(&step), argument(&ROUNDS)];
            // SAFETY: these are the kernel's parameters, and the buffers hold a part for each thread.
            unsafe { function.launch([THREADS / block, 1], [block, 1], arguments) }
        };
        run(BLOCKS[0])?;
        peer_sums.read_into(&mut actual)?;
        let close = |a: T, b: T| (a - b).abs() < T::EPSILON.sqrt() * (b.abs() + T::from_i32(256));
        check("libdevice", &actual[..expected.len()], &expected, close)?;
        for block in BLOCKS {
            contest.baseline(cuda, "libdevice", format!("blocks of {block}"), move || run(block));
        }

        for device in devices {
            let (starts, mut sums) = (device.upload(&starts)?, device.zeros(THREADS)?);
            let launch = kernel(&starts, &mut sums, step, ROUNDS);
            launch.launch(device, THREADS)?;
            check(&device.to_string(), &sums.slice(..1024).to_vec()?, &expected, |a, b| a == b)?;
            contest.ours(device, move || launch.launch(device, THREADS));
        }
        products.iter_mut().zip(contest.speeds()?).for_each(|(product, speed)| *product *= speed);
    }
    println!("\ngeometric mean, {precision}");
    for (device, product) in devices.iter().zip(products) {
        let mean = product.powf(1.0 / loops.len() as f64);
        println!("  Rust on {}: {mean:.3}x libdevice", device.backend());
    }
    Ok(())
}

pub fn black_scholes_suite(Card { cuda, devices }: &Card) -> Result {
    const COUNT: usize = 1 << 26;
    let (rate, volatility) = (0.02f32, 0.3f32);
    let inputs = [(6, 5.0..30.0), (7, 1.0..100.0), (8, 0.25..10.0)];
    let [spots, strikes, years] = inputs.map(|(seed, range)| random_in(seed, COUNT, &range));
    let price = |i: usize| pricing::prices(rate, volatility, spots[i], strikes[i], years[i]);
    let (calls, puts): (Vec<f32>, Vec<f32>) = (COUNT - (1 << 16)..COUNT).map(price).unzip();
    let (tail, mut actual) = (COUNT - calls.len(), vec![0.0; COUNT]);
    let mut contest = Contest::new("black_scholes, 2^26 f32", Clock::Device(10))
        .rate(COUNT as f64 / 1e9, "G options/s");

    let module = cuda.compile(SOURCE)?;
    let memory = [&spots, &strikes, &years, &actual, &actual].map(|values| cuda.upload(values));
    let mut memory = memory.into_iter().collect::<Result<Vec<_>>>()?;
    let pointers: [_; 5] = std::array::from_fn(|i| memory[i].pointer(0));
    for (name, per_thread) in [("plain", 1), ("vectorised", 4)] {
        let function = module.function(&format!("black_scholes_{per_thread}"))?;
        let run = move |block: usize| {
            let mut arguments = vec![argument(&rate), argument(&volatility)];
            arguments.extend(pointers.iter().map(argument));
            // SAFETY: these are the kernel's parameters, and the blocks cover the buffers exactly.
            unsafe { function.launch([COUNT / per_thread / block, 1], [block, 1], &mut arguments) }
        };
        for (output, expected) in memory[3..].iter_mut().zip([&calls, &puts]) {
            output.write(&spots)?;
            run(BLOCKS[0])?;
            output.read_into(&mut actual)?;
            check(name, &actual[tail..], expected, |a, b| (a - b).abs() < 1e-4)?;
        }
        for block in BLOCKS {
            contest.baseline(cuda, name, format!("blocks of {block}"), move || run(block));
        }
    }

    for device in devices {
        let (s, k, t) = (device.upload(&spots)?, device.upload(&strikes)?, device.upload(&years)?);
        let (mut c, mut p) = (device.zeros(COUNT)?, device.zeros(COUNT)?);
        let launch = pricing::black_scholes(rate, volatility, &s, &k, &t, &mut c, &mut p);
        launch.launch(device, COUNT)?;
        for (output, expected) in [(c, &calls), (p, &puts)] {
            check(&device.to_string(), &output.slice(tail..).to_vec()?, expected, |a, b| a == b)?;
        }
        contest.ours(device, move || launch.launch(device, COUNT));
    }
    contest.run()
}
