//! `kernel-algorithms` against CUB, cuSPARSE, tiled CUDA C++, PyTorch and Triton.
//!
//! Each entrant has buffers of its own, with the same random contents. Integer results must equal
//! the baseline's, and floats are compared with sums in `f64`. Our times include allocating scratch
//! memory, and the baselines' do not.

mod baselines;
mod checks;
pub mod segments;
pub mod sparse;
pub mod top_k;

use kernel_algorithms::random::{Uniform, fill_normal, fill_uniform};
use kernel_algorithms::{Between, Identity, Key, Scan, Sum};
use kernel_runtime::prelude::*;

use self::baselines::{Cub, triton_softmax};
use self::checks::{agree, fingerprint, within};
use crate::contest::{Clock, Contest};
use crate::cuda::argument;
use crate::{Card, Result};

/// The sizes of each row, as powers of two.
const SIZES: [u32; 4] = [16, 24, 26, 28];
const LARGEST: u32 = 28;
const SOFTMAX_WIDTH: usize = 4096;

fn random<T: Uniform>(device: &Device, len: usize, seed: u64) -> Result<Buffer<T>> {
    let mut buffer = device.allocate(len)?;
    fill_uniform(&mut buffer, seed)?;
    Ok(buffer)
}

/// An input, and an output that is full of other random numbers.
fn buffers<T: Uniform>(device: &Device, len: usize) -> Result<(Buffer<T>, Buffer<T>)> {
    Ok((random(device, len, 1)?, random(device, len, 2)?))
}

/// A contest whose rate counts the bytes that any method must read and write.
fn contest<'a>(work: &str, power: u32, element: &str, bytes: usize) -> Contest<'a> {
    Contest::new(format!("{work}, 2^{power} {element}"), Clock::Device(10))
        .rate(bytes as f64 / 1e9, "GB/s")
}

impl Card {
    fn cub(&self) -> Result<Cub<'_>> {
        Cub::load(&self.cuda, &self.devices[0])
    }

    /// Runs a baseline to its end, so that our device can read what it wrote.
    fn finish(&self, run: &mut impl FnMut() -> Result) -> Result {
        run()?;
        self.cuda.sync()
    }
}

/// The sum as a user would first write it.
#[kernel(reduce = sum)]
fn plain_sum(x: &[f32]) -> f32 {
    x[grid::index()]
}

pub fn sum_suite(card: &Card) -> Result {
    let (cub, own) = (card.cub()?, &card.devices[0]);
    for power in SIZES {
        let len = 1 << power;
        let (x, total) = (random::<f32>(own, len, 1)?, own.zeros::<f32>(1)?);
        let exact = checks::exact_sum(&x).launch(own, len)?;
        let mut contest = contest("sum", power, "f32", 4 * len);
        // SAFETY: the buffers are as long as the entry needs, and outlive the contest.
        let mut run =
            unsafe { cub.entry("sum", &[x.device_address(), total.device_address()], len)? };
        card.finish(&mut run)?;
        within("CUB", checks::error(total.to_vec()?[0], exact), 1e-5)?;
        contest.peer(&card.cuda, "CUB", String::new(), run);
        for device in &card.devices {
            let (x, mut total) = (random::<f32>(device, len, 1)?, device.zeros(1)?);
            kernel_algorithms::reduce_into(&x, &mut total, Sum)?;
            within(device, checks::error(total.to_vec()?[0], exact), 1e-5)?;
            let (plain, mut plain_total) = (plain_sum(&x), device.zeros(1)?);
            within(device, checks::error(plain.launch(device, len)?, exact), 1e-5)?;
            contest.ours(device, move || kernel_algorithms::reduce_into(&x, &mut total, Sum));
            contest.ours_as(device, ", reduce = sum", move || {
                plain.launch_into(device, len, &mut plain_total)
            });
        }
        contest.run()?;
    }
    Ok(())
}

pub fn scan_suite(card: &Card) -> Result {
    for power in SIZES {
        let mut expected = None;
        scan::<u32>(card, power, |_, sums| {
            let found = fingerprint(sums)?;
            agree(sums.device(), found, *expected.get_or_insert(found))
        })?;
    }
    scan::<f32>(card, LARGEST, |x, sums| {
        within(x.device(), checks::scan_error(x, sums).launch(x.device(), x.len())?, 1e-5)
    })
}

/// `check` is given each entrant's input and output, the baseline's first.
fn scan<T: Uniform>(
    card: &Card,
    power: u32,
    mut check: impl FnMut(&Buffer<T>, &Buffer<T>) -> Result,
) -> Result
where
    Sum: Scan<T>,
{
    let (cub, len, element) = (card.cub()?, 1 << power, std::any::type_name::<T>());
    let (x, y) = buffers(&card.devices[0], len)?;
    let mut contest = contest("inclusive scan", power, element, 2 * size_of::<T>() * len);
    // SAFETY: the buffers are as long as the entry needs, and outlive the contest.
    let mut run = unsafe {
        cub.entry(&format!("scan_{element}"), &[x.device_address(), y.device_address()], len)?
    };
    card.finish(&mut run)?;
    check(&x, &y)?;
    contest.peer(&card.cuda, "CUB", String::new(), run);
    for device in &card.devices {
        let (x, mut y) = buffers(device, len)?;
        kernel_algorithms::inclusive_scan(&x, &mut y, Sum)?;
        check(&x, &y)?;
        contest.ours(device, move || kernel_algorithms::inclusive_scan(&x, &mut y, Sum));
    }
    contest.run()
}

pub fn select_suite(card: &Card) -> Result {
    let (cub, own, low) = (card.cub()?, &card.devices[0], Between(0, u32::MAX / 2));
    for power in SIZES {
        let len = 1 << power;
        let ((x, y), count) = (buffers::<u32>(own, len)?, own.zeros::<u32>(1)?);
        let mut contest = contest("select half", power, "u32", 6 * len);
        // SAFETY: the buffers are as long as the entry needs, and outlive the contest.
        let mut run =
            unsafe { cub.entry("select_low", &[&x, &y, &count].map(Buffer::device_address), len)? };
        card.finish(&mut run)?;
        let expected = fingerprint(&y.slice(..count.to_vec()?[0] as usize))?;
        contest.peer(&card.cuda, "CUB", String::new(), run);
        for device in &card.devices {
            let ((x, mut y), mut count) = (buffers::<u32>(device, len)?, device.zeros(1)?);
            let kept = kernel_algorithms::select(&x, &mut y, low)?;
            agree(device, fingerprint(&y.slice(..kept))?, expected)?;
            contest
                .ours(device, move || kernel_algorithms::select_into(&x, &mut y, &mut count, low));
        }
        contest.run()?;
    }
    Ok(())
}

pub fn histogram_suite(card: &Card) -> Result {
    let (cub, own) = (card.cub()?, &card.devices[0]);
    for power in SIZES.into_iter().chain([30]) {
        let len = 1 << power;
        let (words, counts) = (random::<u32>(own, len / 4, 1)?, random::<u32>(own, 256, 2)?);
        let mut contest = contest("256-bin histogram", power, "u8", len);
        // SAFETY: the buffers are as long as the entry needs, and outlive the contest.
        let mut run =
            unsafe { cub.entry("histogram", &[&words, &counts].map(Buffer::device_address), len)? };
        card.finish(&mut run)?;
        let expected = fingerprint(&counts)?;
        contest.peer(&card.cuda, "CUB", String::new(), run);
        for device in &card.devices {
            let (words, mut counts) = (random::<u32>(device, len / 4, 1)?, random(device, 256, 2)?);
            let count = move |counts: &mut Buffer<u32>| {
                kernel_algorithms::histogram(&words.align_to::<u8>().1, counts, Identity)
            };
            count(&mut counts)?;
            agree(device, fingerprint(&counts)?, expected)?;
            contest.ours(device, move || count(&mut counts));
        }
        contest.run()?;
    }
    Ok(())
}

pub fn sort_suite(card: &Card) -> Result {
    SIZES.into_iter().try_for_each(|power| sort::<u32>(card, power, false))?;
    sort::<u64>(card, LARGEST, false)?;
    sort::<u32>(card, LARGEST, true)
}

/// Each sort is of fresh random keys, and making those is not timed.
fn sort<K: Key + Uniform>(card: &Card, power: u32, has_values: bool) -> Result {
    let (cub, own, len) = (card.cub()?, &card.devices[0], 1 << power);
    let (element, value_count) = (std::any::type_name::<K>(), if has_values { len } else { 0 });
    let (title, entry) = match has_values {
        true => (format!("radix sort of pairs, 2^{power} {element}"), "sort_pairs".to_owned()),
        false => (format!("radix sort, 2^{power} {element}"), format!("sort_{element}")),
    };
    let (fresh, (keys, spare)) = (random::<K>(own, len, 1)?, buffers::<K>(own, len)?);
    let (values, spare_values) =
        (random::<u32>(own, value_count, 3)?, own.allocate::<u32>(value_count)?);
    let all = [
        keys.device_address(),
        spare.device_address(),
        values.device_address(),
        spare_values.device_address(),
    ];
    let mut contest = Contest::new(title, Clock::Device(1)).rate(len as f64 / 1e9, "Gkeys/s");
    // SAFETY: the buffers are as long as the entries need, and outlive the contest.
    let (refresh, mut run) = unsafe {
        let words = len * size_of::<K>() / 4;
        (
            cub.entry("copy", &[fresh.device_address(), all[0]], words)?,
            cub.entry(&entry, &all, len)?,
        )
    };
    card.finish(&mut run)?;
    let expected = fingerprint(&keys)? ^ fingerprint(&values)?;
    contest.peer_after(&card.cuda, "CUB", refresh, run);
    for device in &card.devices {
        let mut pairs = (random::<K>(device, len, 1)?, random::<u32>(device, value_count, 3)?);
        let run = move |(keys, values): &mut (Buffer<K>, Buffer<u32>)| match has_values {
            true => kernel_algorithms::sort_pairs(keys, values),
            false => kernel_algorithms::sort(keys),
        };
        run(&mut pairs)?;
        agree(device, fingerprint(&pairs.0)? ^ fingerprint(&pairs.1)?, expected)?;
        contest.ours_after(device, pairs, |(keys, _)| fill_uniform(keys, 1), run);
    }
    contest.run()
}

pub fn transpose_suite(card: &Card) -> Result {
    let (cub, own) = (card.cub()?, &card.devices[0]);
    for power in SIZES {
        let (len, side) = (1 << power, 1 << (power / 2));
        let (x, mut y) = buffers::<f32>(own, len)?;
        let (mut contest, mut expected) = (contest("transpose", power, "f32", 8 * len), None);
        for (tile, rows) in
            [32, 64].into_iter().flat_map(|tile| [4, 8, 16].map(|rows| (tile, rows)))
        {
            y.fill(f32::NAN)?;
            let name = format!("transpose_{tile}_{rows}");
            // SAFETY: the buffers are as long as the entry needs, and outlive the contest.
            let mut run = unsafe { cub.entry(&name, &[&x, &y].map(Buffer::device_address), side)? };
            card.finish(&mut run)?;
            let found = fingerprint(&y)?;
            agree(own, found, *expected.get_or_insert(found))?;
            contest.baseline(
                &card.cuda,
                &format!("tiles of {tile}"),
                format!("32 by {rows} threads"),
                run,
            );
        }
        for device in &card.devices {
            let (x, mut y) = buffers::<f32>(device, len)?;
            kernel_algorithms::transpose(&x, &mut y, side)?;
            agree(device, fingerprint(&y)?, expected.unwrap_or_default())?;
            contest.ours(device, move || kernel_algorithms::transpose(&x, &mut y, side));
        }
        contest.run()?;
    }
    Ok(())
}

pub fn softmax_suite(card: &Card) -> Result {
    let kernels = match triton_softmax(&card.cuda, SOFTMAX_WIDTH) {
        Ok(kernels) => kernels,
        Err(error) => {
            println!("\nSoftmax is left out, as its baseline needs Python with Triton: {error}");
            return Ok(());
        }
    };
    for power in SIZES {
        let (len, rows) = (1 << power, (1 << power) / SOFTMAX_WIDTH);
        let scores = |device: &Device| -> Result<_> {
            let (mut x, y) = buffers::<f32>(device, len)?;
            fill_normal(&mut x, 1)?;
            Ok((x, y))
        };
        let error = |x: &Buffer<f32>, y: &Buffer<f32>| {
            checks::softmax_error(SOFTMAX_WIDTH, x, y).launch(x.device(), rows)
        };
        let (x, mut y) = scores(&card.devices[0])?;
        let mut contest = contest("softmax", power, "f32", 8 * len);
        for &(function, threads) in &kernels {
            // Triton adds two pointers to scratch memory, which this kernel does not use.
            let pointers = [x.device_address(), y.device_address(), 0, 0];
            // SAFETY: these are the kernel's parameters, and the buffers outlive the contest.
            let mut run = move || unsafe {
                function.launch([rows, 1], [threads, 1], &mut pointers.each_ref().map(argument))
            };
            y.fill(f32::NAN)?;
            y.device().sync()?;
            card.finish(&mut run)?;
            within("Triton", error(&x, &y)?, 1e-5)?;
            contest.peer(&card.cuda, "Triton", format!("blocks of {threads}"), run);
        }
        for device in &card.devices {
            let (x, mut y) = scores(device)?;
            kernel_algorithms::softmax(&x, &mut y, SOFTMAX_WIDTH)?;
            within(device, error(&x, &y)?, 1e-5)?;
            contest.ours(device, move || kernel_algorithms::softmax(&x, &mut y, SOFTMAX_WIDTH));
        }
        contest.run()?;
    }
    Ok(())
}
