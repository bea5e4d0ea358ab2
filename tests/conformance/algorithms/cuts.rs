//! The ways that the tests cut a buffer into segments.

use std::ops::Range;

use kernel_algorithms::{Rows, Segments};
use kernel_runtime::prelude::*;

use super::random;

pub struct Cut {
    pub ranges: Vec<Range<usize>>,
    /// None for rows.
    pub offsets: Option<Buffer<u32>>,
}

impl Cut {
    pub fn rows(count: usize, width: usize) -> Cut {
        Cut {
            ranges: (0..count).map(|row| row * width..(row + 1) * width).collect(),
            offsets: None,
        }
    }

    pub fn of_lengths(device: &Device, lengths: &[usize]) -> Cut {
        let mut offsets = vec![0];
        lengths.iter().for_each(|&len| offsets.push(offsets[offsets.len() - 1] + len as u32));
        let ranges = offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize).collect();
        Cut { ranges, offsets: Some(device.upload(&offsets).unwrap()) }
    }

    /// Short segments around more empty ones than a tile holds, and one of several tiles.
    pub fn uneven(device: &Device) -> Cut {
        let scale = if device.capabilities().gpu { 300 } else { 1 };
        let short = random(150 * scale, |bits| (bits >> 8) as usize % (1 << (bits % 8)));
        let lengths =
            [&[0, 0][..], &short, &[0; 3000], &[9000 * scale, 1, 2100, 0], &short[..20], &[0]];
        Cut::of_lengths(device, &lengths.concat())
    }

    /// All kinds that have offsets.
    pub fn irregular(device: &Device) -> Vec<Cut> {
        // These end at the edges of tiles, with the marks of ends and without.
        let lengths = [&[][..], &[0; 3], &[4096, 4096, 1], &[2815, 2816, 2814, 5]];
        lengths.iter().map(|it| Cut::of_lengths(device, it)).chain([Cut::uneven(device)]).collect()
    }

    pub fn all(device: &Device) -> Vec<Cut> {
        let mut shapes = vec![
            (0, 5),
            (700, 1),
            (1500, 3),
            (45, 100),
            (300, 16),
            (9, 512),
            (5, 1000),
            (3, 4100),
            (1, 8192),
        ];
        if device.capabilities().gpu {
            shapes.extend([(300_000, 17), (1000, 4096), (7, 700_001)]);
        }
        let rows = shapes.into_iter().map(|(count, width)| Cut::rows(count, width));
        rows.chain(Cut::irregular(device)).collect()
    }

    pub fn len(&self) -> usize {
        self.ranges.last().map_or(0, |last| last.end)
    }

    pub fn segments(&self) -> Segments<'_> {
        match &self.offsets {
            Some(offsets) => offsets.into(),
            None => Rows(self.ranges.first().map_or(5, Range::len)),
        }
    }
}
