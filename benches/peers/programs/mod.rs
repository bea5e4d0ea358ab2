//! Whole programs as users write them, against the same source in CUDA C++ with the same float rules.

mod kernels;
mod race;

use kernel_runtime::Device;

use crate::cuda::{Module, argument};
use crate::data::{random, random_floats};
use crate::{Card, Result};
use kernels::code;
use race::{Race, Speed};

type Program = fn(&Card, &Module) -> Result<Vec<Speed>>;

const PROGRAMS: [Program; 6] =
    [|card, module| stencil(card, module, 1 << 14), nbody, mandelbrot, sha256, matmul, spmv];

pub fn suite(card: &Card) -> Result {
    let module = compile(card)?;
    let rows = PROGRAMS.iter().map(|program| program(card, &module)).collect::<Result<Vec<_>>>()?;
    println!("\ngeometric means of the {} programs", rows.len());
    let mean = |ratio: &dyn Fn(&[Speed]) -> f64| {
        rows.iter().map(|row| ratio(row)).product::<f64>().powf(1.0 / rows.len() as f64)
    };
    for (at, device) in card.devices.iter().enumerate() {
        println!(
            "  Rust on {}: {:.3}x CUDA C++, {:.3}x Rust on CUDA; checks cost {:.1}%",
            device.backend(),
            mean(&|row| row[at].checked),
            mean(&|row| row[at].checked / row[0].checked),
            100.0 * (mean(&|row| row[at].unchecked / row[at].checked) - 1.0),
        );
    }
    Ok(())
}

/// The stencil at 2^16, 2^24 and 2^26 cells, and with rows that start at any alignment.
pub fn stencil_sizes_suite(card: &Card) -> Result {
    let module = compile(card)?;
    [1 << 8, 1 << 12, 1 << 13, (1 << 13) + 1]
        .into_iter()
        .try_for_each(|side| stencil(card, &module, side).map(drop))
}

fn compile(card: &Card) -> Result<Module> {
    let list = |words: &[u32]| format!("{words:?}").replace('[', "{").replace(']', "}");
    let source = format!(
        "#define ROUND_CONSTANTS {}\n#define INITIAL_STATE {}\n{}",
        list(&code::ROUND_CONSTANTS),
        list(&code::INITIAL_STATE),
        include_str!("kernels.cu")
    );
    card.cuda.compile_with(&source, &["-fmad=false"])
}

fn stencil(card: &Card, module: &Module, side: usize) -> Result<Vec<Speed>> {
    let (u, size) = (random_floats(1, side * side), [side; 2]);
    let (theirs, mut next) = (card.cuda.upload(&u)?, vec![0.0; u.len()]);
    let race =
        Race { card, module, name: "stencil", size: format!("{side}^2 f32"), grid: size, runs: 10 };
    let (their_side, their_u) = (side as i32, theirs.pointer(0));
    let launches = |device: &Device, next: &mut _| {
        let u = device.upload(&u)?;
        Ok([kernels::stencil(size, &u, next), kernels::stencil_unchecked(size, &u, next)])
    };
    let on_host = |i: usize| {
        code::stencil([i % side, i / side], size, &u, &mut next);
        next[i]
    };
    // SAFETY: `u` has a cell for each thread.
    unsafe {
        race.run(
            &[argument(&their_side), argument(&their_side), argument(&their_u)],
            launches,
            on_host,
        )
    }
}

fn nbody(card: &Card, module: &Module) -> Result<Vec<Speed>> {
    const COUNT: usize = 1 << 17;
    let numbers = random_floats(2, 4 * COUNT);
    let bodies: &[[f32; 4]] = numbers.as_chunks().0;
    let theirs = card.cuda.upload(bodies)?;
    let race =
        Race { card, module, name: "nbody", size: "2^17 bodies".into(), grid: [COUNT, 1], runs: 1 };
    let (count, their_bodies) = (COUNT as i32, theirs.pointer(0));
    let launches = |device: &Device, pulls: &mut _| {
        let bodies = device.upload(bodies)?;
        Ok([kernels::nbody(COUNT, &bodies, pulls), kernels::nbody_unchecked(COUNT, &bodies, pulls)])
    };
    let on_host = |i| code::nbody(i, COUNT, bodies);
    // SAFETY: there is a body for each thread.
    unsafe { race.run(&[argument(&count), argument(&their_bodies)], launches, on_host) }
}

fn mandelbrot(card: &Card, module: &Module) -> Result<Vec<Speed>> {
    const SIDE: usize = 4096;
    const LIMIT: u32 = 1000;
    let size = format!("{SIDE}^2, at most {LIMIT} steps");
    let race = Race { card, module, name: "mandelbrot", size, grid: [SIDE; 2], runs: 4 };
    let launches = |_: &_, counts: &mut _| {
        Ok([
            kernels::mandelbrot(SIDE, LIMIT, counts),
            kernels::mandelbrot_unchecked(SIDE, LIMIT, counts),
        ])
    };
    let on_host = |i| code::mandelbrot([i % SIDE, i / SIDE], SIDE, LIMIT);
    // SAFETY: it reads no memory.
    unsafe { race.run(&[argument(&(SIDE as i32)), argument(&LIMIT)], launches, on_host) }
}

fn sha256(card: &Card, module: &Module) -> Result<Vec<Speed>> {
    const COUNT: usize = 1 << 20;
    const BLOCKS: usize = 4;
    let words = random(3, COUNT * BLOCKS * 16, |bits| bits as u32);
    let theirs = card.cuda.upload(&words)?;
    let size = format!("2^20 messages of {} bytes", 64 * BLOCKS);
    let race = Race { card, module, name: "sha256", size, grid: [COUNT, 1], runs: 10 };
    let (count, blocks, their_words) = (COUNT as i32, BLOCKS as i32, theirs.pointer(0));
    let launches = |device: &Device, digests: &mut _| {
        let words = device.upload(&words)?;
        Ok([
            kernels::sha256(BLOCKS, &words, digests),
            kernels::sha256_unchecked(BLOCKS, &words, digests),
        ])
    };
    let on_host = |i| code::sha256(i, BLOCKS, &words);
    // SAFETY: there is a message for each thread.
    unsafe {
        race.run(&[argument(&count), argument(&blocks), argument(&their_words)], launches, on_host)
    }
}

fn matmul(card: &Card, module: &Module) -> Result<Vec<Speed>> {
    const N: usize = 2048;
    let (a, b) = (random_floats(4, N * N), random_floats(5, N * N));
    let theirs = [card.cuda.upload(&a)?, card.cuda.upload(&b)?];
    let race =
        Race { card, module, name: "matmul", size: format!("{N}^3 f32"), grid: [N; 2], runs: 4 };
    let (n, [their_a, their_b]) = (N as i32, theirs.each_ref().map(|memory| memory.pointer(0)));
    let launches = |device: &Device, c: &mut _| {
        let (a, b) = (device.upload(&a)?, device.upload(&b)?);
        Ok([kernels::matmul(N, &a, &b, c), kernels::matmul_unchecked(N, &a, &b, c)])
    };
    let on_host = |i| code::matmul([i % N, i / N], N, &a, &b);
    // SAFETY: both matrices have the grid's size.
    unsafe { race.run(&[argument(&n), argument(&their_a), argument(&their_b)], launches, on_host) }
}

fn spmv(card: &Card, module: &Module) -> Result<Vec<Speed>> {
    const ROWS: usize = 1 << 21;
    /// How far a row's columns are from the diagonal.
    const BAND: usize = 1 << 12;
    let mut starts = vec![0];
    for len in random(6, ROWS, |bits| 8 + (bits % 49) as u32) {
        starts.push(starts[starts.len() - 1] + len);
    }
    let mut columns = random(7, starts[ROWS] as usize, |bits| (bits % (2 * BAND) as u64) as u32);
    for (row, ends) in starts.windows(2).enumerate() {
        let columns = &mut columns[ends[0] as usize..ends[1] as usize];
        columns
            .iter_mut()
            .for_each(|column| *column = (*column + (ROWS + row - BAND) as u32) % ROWS as u32);
        columns.sort_unstable();
    }
    let (values, x) = (random_floats(8, columns.len()), random_floats(9, ROWS));
    let indices = [card.cuda.upload(&starts)?, card.cuda.upload(&columns)?];
    let numbers = [card.cuda.upload(&values)?, card.cuda.upload(&x)?];
    let pointers = [
        indices[0].pointer(0),
        indices[1].pointer(0),
        numbers[0].pointer(0),
        numbers[1].pointer(0),
    ];
    let size = "2^21 rows of 8 to 56 f32".into();
    let (race, rows) =
        (Race { card, module, name: "spmv", size, grid: [ROWS, 1], runs: 10 }, ROWS as i32);
    let inputs = Vec::from_iter([argument(&rows)].into_iter().chain(pointers.iter().map(argument)));
    let launches = |device: &Device, y: &mut _| {
        let (starts, columns) = (device.upload(&starts)?, device.upload(&columns)?);
        let (values, x) = (device.upload(&values)?, device.upload(&x)?);
        Ok([
            kernels::spmv(&starts, &columns, &values, &x, y),
            kernels::spmv_unchecked(&starts, &columns, &values, &x, y),
        ])
    };
    let on_host = |row| code::spmv(row, &starts, &columns, &values, &x);
    // SAFETY: the rows lie within the entries, and the columns within `x`.
    unsafe { race.run(&inputs, launches, on_host) }
}
