//! Sorts and sums of rows and segments, against CUB.

use kernel_algorithms::random::{Random, fill_uniform};
use kernel_algorithms::{
    Rows, Segments, Sum, segmented_reduce, segmented_sort, segmented_sort_pairs,
};
use kernel_runtime::prelude::*;

use super::baselines::Cub;
use super::checks::{agree, fingerprint};
use super::{buffers, random};
use crate::contest::{Clock, Contest};
use crate::{Card, Result};

const LEN: usize = 1 << 26;

/// Segments, and their width if they are rows.
pub struct Lengths {
    pub name: String,
    pub offsets: Vec<u32>,
    width: Option<usize>,
}

impl Lengths {
    pub fn rows(count: usize, width: usize) -> Lengths {
        let offsets = (0..=count).map(|row| (row * width) as u32).collect();
        Lengths { name: format!("{count} rows of {width}"), offsets, width: Some(width) }
    }

    /// A Pareto distribution of shape 1.2, from 3 up to a million.
    pub fn power_law(count: usize) -> Lengths {
        let (mut random, mut offsets) = (Random::new(1, 0), vec![0]);
        for segment in 0..count {
            let len = (3.6 * (1.0 - random.next_f64()).powf(-1.0 / 1.2)).min(1e6);
            offsets.push(offsets[segment] + len as u32);
        }
        Lengths { name: format!("{count} power-law segments"), offsets, width: None }
    }

    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn total(&self) -> usize {
        self.offsets[self.count()] as usize
    }

    fn segments<'a>(&self, offsets: &'a Buffer<u32>) -> Segments<'a> {
        self.width.map_or(offsets.into(), Rows)
    }
}

fn load(card: &Card) -> Result<Cub<'_>> {
    Cub::load_file(&card.cuda, &card.devices[0], "segments.cu", include_str!("segments.cu"))
}

pub fn segmented_sort_suite(card: &Card) -> Result {
    let (cub, rows) = (load(card)?, |width| Lengths::rows(LEN / width, width));
    let keys = [32, 100, 256, 1000, 4096, 5000, 1 << 15, 1 << 20].map(|width| (rows(width), false));
    let pairs = [32, 100, 256, 4096, 1 << 15].map(|width| (rows(width), true));
    for (lengths, has_values) in
        keys.into_iter().chain(pairs).chain([(Lengths::power_law(1 << 22), false)])
    {
        sort(card, &cub, &lengths, has_values)?;
    }
    Ok(())
}

/// CUB sorts into other buffers. We sort in place, and making fresh keys is not timed.
fn sort(card: &Card, cub: &Cub<'_>, lengths: &Lengths, has_values: bool) -> Result {
    let (own, len) = (&card.devices[0], lengths.total());
    let (kind, value_count) = if has_values { ("pairs", len) } else { ("keys", 0) };
    let (offsets, (keys, sorted)) = (own.upload(&lengths.offsets)?, buffers::<u32>(own, len)?);
    let (values, moved) = (random::<u32>(own, value_count, 3)?, own.zeros(value_count)?);
    let all = [&offsets, &keys, &sorted, &values, &moved].map(Buffer::device_address);
    let mut contest =
        Contest::new(format!("sort of u32 {kind}, {}", lengths.name), Clock::Device(1))
            .rate(len as f64 / 1e9, "Gkeys/s");
    // SAFETY: the buffers are as long as the entry needs, and outlive the contest.
    let mut run =
        unsafe { cub.segmented_entry(&format!("sort_{kind}"), &all, len, lengths.count())? };
    card.finish(&mut run)?;
    let expected = fingerprint(&sorted)? ^ fingerprint(&moved)?;
    contest.peer(&card.cuda, "CUB", String::new(), run);
    for device in &card.devices {
        let offsets = device.upload(&lengths.offsets)?;
        let mut pairs = (random::<u32>(device, len, 1)?, random::<u32>(device, value_count, 3)?);
        let run = move |(keys, values): &mut (Buffer<u32>, Buffer<u32>)| match has_values {
            true => segmented_sort_pairs(keys, values, lengths.segments(&offsets)),
            false => segmented_sort(keys, lengths.segments(&offsets)),
        };
        run(&mut pairs)?;
        agree(device, fingerprint(&pairs.0)? ^ fingerprint(&pairs.1)?, expected)?;
        contest.ours_after(device, pairs, |(keys, _)| fill_uniform(keys, 1), run);
    }
    contest.run()
}

pub fn segmented_reduce_suite(card: &Card) -> Result {
    let (cub, own) = (load(card)?, &card.devices[0]);
    let rows = [32, 4096, 1 << 20].map(|width| Lengths::rows(LEN / width, width));
    for lengths in rows.iter().chain([&Lengths::power_law(1 << 22)]) {
        let (len, count) = (lengths.total(), lengths.count());
        let (offsets, x, totals) =
            (own.upload(&lengths.offsets)?, random(own, len, 1)?, own.zeros(count)?);
        let all = [&offsets, &x, &totals].map(Buffer::device_address);
        let mut contest = Contest::new(format!("sums of u32, {}", lengths.name), Clock::Device(5))
            .rate((4 * len) as f64 / 1e9, "GB/s");
        // SAFETY: the buffers are as long as the entry needs, and outlive the contest.
        let mut run = unsafe { cub.segmented_entry("sum", &all, len, count)? };
        card.finish(&mut run)?;
        let expected = fingerprint(&totals)?;
        contest.peer(&card.cuda, "CUB", String::new(), run);
        for device in &card.devices {
            let (offsets, x) = (device.upload(&lengths.offsets)?, random::<u32>(device, len, 1)?);
            let run = move |totals: &mut Buffer<u32>| {
                segmented_reduce(&x, totals, lengths.segments(&offsets), Sum)
            };
            let mut totals = device.zeros(count)?;
            run(&mut totals)?;
            agree(device, fingerprint(&totals)?, expected)?;
            contest.ours(device, move || run(&mut totals));
        }
        contest.run()?;
    }
    Ok(())
}
