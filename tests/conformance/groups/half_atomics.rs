//! Atomic halves, which share their words with their neighbours.

use std::sync::atomic::Ordering::{self, Relaxed};

use kernel_runtime::prelude::*;
use kernel_runtime::{bf16, f16};

use super::{everywhere, words};
use crate::tools::validate;

macro_rules! halves {
    ($($module:ident: $atomic:ident $half:ident,)*) => {$(
        mod $module {
            use super::*;

            /// Small whole numbers have exact sums, so the host's order of threads gives the answer.
            #[device]
            fn apply(cells: &[$atomic], word: u32) {
                let value = $half::from((word % 5) as i8 - 2);
                cells[0].fetch_add(value, Relaxed);
                cells[1].fetch_sub(value, Ordering::AcqRel);
                cells[2].fetch_min(value, Relaxed);
                cells[3].fetch_max(if word.is_multiple_of(2) { $half::NAN } else { value }, Relaxed);
                let _ = cells[4].fetch_update(Ordering::SeqCst, Relaxed, |old| Some(old + $half::ONE));
                if cells[5].compare_exchange($half::ONE, $half::PI, Ordering::Acquire, Relaxed).is_ok() {
                    cells[6].store(-cells[6].load(Ordering::Acquire), Ordering::Release);
                }
                cells[8].fetch_add(cells[7].swap($half::NEG_ONE, Relaxed), Relaxed);
            }

            #[kernel]
            fn in_buffer(x: &[u32], cells: &[$atomic]) {
                apply(cells, x[grid::index()]);
            }

            #[kernel(group = 101)]
            fn in_group(x: &[u32], out: &mut [$half]) {
                let (cells, thread) = (group::shared::<[$atomic; 9]>(), group::thread());
                if let Some(cell) = cells.get(thread) {
                    cell.store(out[thread], Relaxed);
                }
                group::barrier();
                apply(cells, x[thread]);
                group::barrier();
                if let Some(cell) = cells.get(thread) {
                    out[thread] = cell.load(Relaxed);
                }
            }

            #[test]
            fn each_method_at_each_offset() {
                validate(in_buffer::KERNEL);
                validate(in_group::KERNEL);
                let (x, cells) = (words(101), [$half::ONE; 9].map($atomic::new));
                x.iter().for_each(|&word| apply(&cells, word));
                let expected = cells.map(|cell| cell.load(Relaxed));
                // A NaN with a payload shows any arithmetic on a neighbour.
                let edge = $half::from_bits(0xffc1);
                let bits = |values: &[$half]| Vec::from_iter(values.iter().map(|it| it.to_bits()));
                everywhere(|device| {
                    let x = device.upload(&x).unwrap();
                    for (before, after) in [(0, 0), (0, 1), (1, 0), (3, 2)] {
                        let framed = |middle: &[$half]| [&[edge; 3][..before], middle, &[edge; 3][..after]].concat();
                        let mut cells = device.upload(&framed(&[$half::ONE; 9])).unwrap();
                        in_buffer(&x, &mut cells.slice_mut(before..before + 9)).launch(device, 101).unwrap();
                        assert_eq!(bits(&cells.to_vec().unwrap()), bits(&framed(&expected)), "on {device}");
                    }
                    let mut out = device.upload(&[$half::ONE; 9]).unwrap();
                    in_group(&x, &mut out).launch_groups(device, 1).unwrap();
                    assert_eq!(out.to_vec().unwrap(), expected, "on {device}");
                });
            }

            #[kernel(group = 64)]
            fn add(x: &[$half], cells: &[$atomic], out: &mut [[$half; 2]]) {
                let (i, own) = (grid::index(), &group::shared::<[$atomic; 64]>()[group::thread()]);
                let old = cells[i].fetch_add(x[i], Relaxed);
                own.store(old, Relaxed);
                own.fetch_add(x[i], Relaxed);
                out[i] = [old, own.load(Relaxed)];
            }

            #[test]
            fn sums_round_as_on_the_host() {
                // Every value meets one of any size, or one of nearly its own: subnormals, ties and cancellations.
                let start = Vec::from_iter((0..=u16::MAX).map($half::from_bits));
                let mask = |word: u32| if word >> 31 == 0 { word as u16 } else { word as u16 & 0x87ff };
                let x = Vec::from_iter(words(1 << 16).into_iter().zip(&start).map(|(word, it)| $half::from_bits(it.to_bits() ^ mask(word))));
                let bits = |it: $half| (!it.is_nan()).then_some(it.to_bits());
                crate::devices::each_device(|device| {
                    let (mut cells, mut out) = (device.upload(&start).unwrap(), device.zeros(1 << 16).unwrap());
                    add(&device.upload(&x).unwrap(), &mut cells, &mut out).launch_groups(device, 1 << 10).unwrap();
                    for (i, (sum, [old, shared])) in cells.to_vec().unwrap().into_iter().zip(out.to_vec().unwrap()).enumerate() {
                        let expected = [start[i], start[i] + x[i], start[i] + x[i]];
                        assert_eq!([old, sum, shared].map(bits), expected.map(bits), "{} + {} on {device}", start[i], x[i]);
                    }
                });
            }
        }
    )*};
}

halves! {
    ieee: AtomicF16 f16,
    brain: AtomicBf16 bf16,
}
