//! Partitions and run lengths.

use std::fmt::Debug;

use kernel_algorithms::*;
use kernel_runtime::Element;
use kernel_runtime::prelude::*;

use self::colours::{Colour, IsDark};
use super::{Framed, assert_same, lengths, random};
use crate::devices::each_device;

#[device]
mod colours {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[repr(C)]
    pub struct Colour(pub [u8; 3]);

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct IsDark;

    impl kernel_algorithms::Predicate<Colour> for IsDark {
        fn test(self, colour: Colour) -> bool {
            colour.0[1] < 100
        }
    }
}

kernel_algorithms::instantiate!(partition<Colour, IsDark>, run_length_encode<Colour>);

fn check_partition<T: Element + Copy + Debug + Default + PartialEq>(
    device: &Device,
    values: &[T],
    rule: impl Partition<T>,
    keeps: impl Fn(usize) -> bool,
) {
    let (kept, rest): (Vec<usize>, Vec<usize>) = (0..values.len()).partition(|&at| keeps(at));
    let input = Framed::new(device, values, T::default());
    let mut output = Framed::blank(device, values.len(), T::default());
    assert_eq!(partition(&input.part(), &mut output.part_mut(), rule).unwrap(), kept.len());
    assert_same(
        device,
        &output.values(),
        &Vec::from_iter(kept.iter().chain(&rest).map(|&at| values[at])),
    );
}

fn check_runs<T: Element + Copy + Debug + Default + PartialEq>(device: &Device, values: &[T])
where
    Distinct: Partition<T>,
{
    let (mut firsts, mut lens): (Vec<T>, Vec<u32>) =
        values.chunk_by(T::eq).map(|run| (run[0], run.len() as u32)).unzip();
    let (input, len) = (Framed::new(device, values, T::default()), values.len());
    let (mut found, mut found_lens) =
        (Framed::blank(device, len, T::default()), Framed::blank(device, len, 9));
    let count = run_length_encode(&input.part(), &mut found.part_mut(), &mut found_lens.part_mut());
    assert_eq!(count.unwrap(), firsts.len());
    firsts.resize(len, T::default());
    lens.resize(len, 9);
    assert_same(device, &found.values(), &firsts);
    assert_same(device, &found_lens.values(), &lens);
}

#[test]
fn both_parts_keep_their_order() {
    each_device(|device| {
        for len in lengths(device, &[0, 1, 64, 3001]) {
            let numbers = random(len, |bits| f64::from(bits as i8));
            check_partition(device, &numbers, Between(-9.0, 70.0), |at| {
                (-9.0..=70.0).contains(&numbers[at])
            });
            let colours = random(len, |bits| Colour([bits as u8, (bits >> 8) as u8, 7]));
            check_partition(device, &colours, IsDark, |at| IsDark.test(colours[at]));
            let flags = random(len, |bits| bits >> 62 == 0);
            let uploaded = device.upload(&flags).unwrap();
            check_partition(device, &colours, Flagged(uploaded.slice(..)), |at| flags[at]);
        }
    });
}

#[test]
fn runs_of_any_length() {
    each_device(|device| {
        for len in lengths(device, &[0, 1, 64, 3001]) {
            check_runs(device, &random(len, |bits| bits as i32 & 1));
            check_runs(device, &vec![5u32; len]);
            check_runs(device, &random(len, |bits| Colour([1, 2, u8::from(bits % 50 == 0)])));
        }
    });
}
