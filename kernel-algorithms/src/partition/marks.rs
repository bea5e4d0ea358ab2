//! A bit for each element that a rule keeps, and how many it keeps before each.

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Error, Launch, Slice, SliceMut};
#[cfg(feature = "narrow")]
use kernel_runtime::{bf16, f16};

use self::code::{IsSet, WORD, mark};
use super::Partition;
use crate::arguments::alike;
use crate::bits::view;
use crate::operator::Sum;
use crate::scan::inclusive_scan_in_place;
use crate::select::{Between, Distinct, Flagged, Predicate};

/// The memory of some [`Marks`].
#[derive(Debug)]
pub struct Marking {
    bits: Buffer<u32>,
    counts: Buffer<u32>,
}

impl Marking {
    /// `kernel` passes its arguments on to one of this file's kernels.
    pub fn new<T: Element>(
        input: Slice<'_, T>,
        kernel: impl FnOnce(&Slice<'_, T>, &mut Buffer<u32>, &mut Buffer<u32>) -> Launch,
    ) -> Result<Marking, Error> {
        let (device, words) = (input.device(), input.len().div_ceil(WORD));
        let (mut bits, mut counts) = (device.allocate(words)?, device.allocate(words)?);
        kernel(&input, &mut bits, &mut counts).launch(device, words)?;
        inclusive_scan_in_place(&mut counts, Sum)?;
        Ok(Marking { bits, counts })
    }

    pub(super) fn marks(&self) -> MarksArgs<'_> {
        MarksArgs { bits: &self.bits, counts: &self.counts }
    }

    pub(super) fn write_total(&self, mut total: SliceMut<'_, u32>) -> Result<(), Error> {
        match self.counts.len().checked_sub(1) {
            Some(last) => total.copy_from(&self.counts.slice(last..)),
            None => total.fill(0),
        }
    }
}

/// Marks the elements that pass a test.
#[kernel]
pub fn mark_passing<T: Copy, P: Predicate<T>>(
    predicate: P,
    input: &[T],
    bits: &mut [u32],
    counts: &mut [u32],
) {
    mark(input, bits, counts, |_, item| predicate.test(item));
}

/// Marks the elements that differ from the one before.
#[kernel]
pub fn mark_distinct<T: Copy + PartialEq>(input: &[T], bits: &mut [u32], counts: &mut [u32]) {
    let mut before = input[(grid::index() * WORD).max(1) - 1];
    mark(input, bits, counts, |at, item| {
        (core::mem::replace(&mut before, item) != item) | (at == 0)
    });
}

#[device]
#[derive(Clone, Copy)]
pub struct Marks<'a> {
    pub bits: &'a [u32],
    /// The marks up to the end of each word.
    pub counts: &'a [u32],
}

#[device]
mod code {
    use super::Marks;
    use kernel_runtime::prelude::*;

    use crate::select::Predicate;
    use crate::tile::tail;

    /// The marks in a word.
    pub const WORD: usize = 32;

    /// Each thread makes a word. `keeps` is given the position and the value of each of its elements in turn.
    pub fn mark<T: Copy>(
        input: &[T],
        bits: &mut [u32],
        counts: &mut [u32],
        mut keeps: impl FnMut(usize, T) -> bool,
    ) {
        let (start, mut word) = (grid::index() * WORD, 0u32);
        if let Some(whole) = input.as_chunks::<WORD>().0.get(grid::index())
            && size_of::<T>() <= 8
        {
            for (index, &item) in whole.iter().enumerate() {
                loops::unroll();
                word |= (keeps(start + index, item) as u32) << index;
            }
        } else {
            for (index, &item) in tail(input, start).iter().take(WORD).enumerate() {
                word |= (keeps(start + index, item) as u32) << index;
            }
        }
        (bits[grid::index()], counts[grid::index()]) = (word, word.count_ones());
    }

    impl Marks<'_> {
        /// Whether an element is marked, and how many before it are.
        pub fn get(self, at: usize) -> (bool, usize) {
            let from_here = self.bits[at / WORD] >> (at % WORD);
            (from_here & 1 == 1, (self.counts[at / WORD] - from_here.count_ones()) as usize)
        }

        pub fn total(self) -> usize {
            self.counts[self.counts.len() - 1] as usize
        }
    }

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct IsSet;

    impl Predicate<bool> for IsSet {
        fn test(self, flag: bool) -> bool {
            flag
        }
    }
}

impl<T: Element> Partition<T> for Flagged<'_> {
    fn mark(self, input: Slice<'_, T>) -> Result<Marking, Error> {
        alike("partition", ("input", input), ("flags", self.0))?;
        Marking::new(self.0, |flags, bits, counts| {
            mark_passing::<bool, _>(IsSet, flags, bits, counts)
        })
    }
}

kernel_runtime::instantiate!(
    mark_passing<bool, IsSet>,
    mark_passing<u32, Between<u32>>,
    mark_passing<i32, Between<i32>>,
    mark_passing<f32, Between<f32>>,
    mark_passing<u64, Between<u64>>,
    mark_passing<i64, Between<i64>>,
    mark_passing<f64, Between<f64>>,
    mark_distinct<u32>,
    mark_distinct<u64>,
    mark_distinct<f32>,
    mark_distinct<f64>,
);

macro_rules! built_in {
    ($($number:ident: ordered as $ordered:ident, equal as $equal:ident;)*) => {$(
        impl Partition<$number> for Between<$number> {
            fn mark(self, input: Slice<'_, $number>) -> Result<Marking, Error> {
                let rule = Between(self.0 as $ordered, self.1 as $ordered);
                Marking::new(view(input), |input, bits, counts| {
                    mark_passing::<$ordered, _>(rule, input, bits, counts)
                })
            }
        }

        impl Partition<$number> for Distinct {
            fn mark(self, input: Slice<'_, $number>) -> Result<Marking, Error> {
                Marking::new(view(input), |input, bits, counts| mark_distinct::<$equal>(input, bits, counts))
            }
        }
    )*};
}

built_in! {
    u32: ordered as u32, equal as u32;
    i32: ordered as i32, equal as u32;
    f32: ordered as f32, equal as f32;
    u64: ordered as u64, equal as u64;
    i64: ordered as i64, equal as u64;
    f64: ordered as f64, equal as f64;
    usize: ordered as u64, equal as u64;
    isize: ordered as i64, equal as u64;
}

#[cfg(feature = "narrow")]
kernel_runtime::instantiate!(
    mark_passing<u8, Between<u8>>,
    mark_passing<u16, Between<u16>>,
    mark_passing<f16, Between<f16>>,
    mark_passing<bf16, Between<bf16>>,
    mark_distinct<u8>,
    mark_distinct<u16>,
    mark_distinct<f16>,
    mark_distinct<bf16>,
);

#[cfg(feature = "narrow")]
built_in! {
    u8: ordered as u8, equal as u8;
    u16: ordered as u16, equal as u16;
    f16: ordered as f16, equal as f16;
    bf16: ordered as bf16, equal as bf16;
}
