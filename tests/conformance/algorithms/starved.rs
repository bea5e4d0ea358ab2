//! Scans and selections in which the groups that take the first tiles get no time until all others
//! have ended. The others must then give up, and leave their tiles to the later launches.
//!
//! These rules use what `instantiate!` uses, and make the first launch in two halves.

use kernel_algorithms::__private::{
    Author, Chain, Fenced, Packed, Pass, Scanning, Selecting, scan_tiles, select_passing,
};
use kernel_algorithms::{Between, Reduce, Scan, Select, Sum};
use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Error, GroupLaunch, Slice, SliceMut};

use super::own_types::{Then, Triangle};

/// The tiles that a group takes on the CPU.
const QUOTA: usize = 3;
/// Among a chain's words: the next tile of the first launch, and whether a tile has been left.
const COUNTER: usize = 0;
const ANY_LEFT: usize = 31;

/// An operator or a rule, and how many groups are starved. There must be more tiles than they take.
#[derive(Clone, Copy)]
pub struct Starved<R>(pub R, pub usize);

#[kernel(group = 1)]
fn nothing() {}

/// The first pass on the CPU, with which each group takes its quota on any device.
fn rationed() -> Pass {
    let (cpu, mut first) = (Device::new(Backend::Cpu).unwrap(), None);
    let keep = |pass, _: &mut Chain<u32>| {
        first.get_or_insert(pass);
        nothing()
    };
    Chain::new::<Packed>(&cpu, 1).unwrap().run(Author::User, keep).unwrap();
    first.unwrap()
}

/// Does the work of the first launch, if that is still to come.
fn starve(
    groups: usize,
    words: &mut Buffer<u32>,
    mut kernel: impl FnMut(Pass, &mut Buffer<u32>) -> GroupLaunch,
) {
    let word = |words: &Buffer<u32>, at: usize| words.slice(at..=at).to_vec().unwrap()[0];
    if word(words, COUNTER) != 0 {
        return;
    }
    // A chain has at least two words for each tile.
    let (device, pass, most_tiles) = (words.device().clone(), rationed(), words.len() / 2);
    for (start, groups) in [(groups * QUOTA, most_tiles / QUOTA), (0, groups), (most_tiles, 0)] {
        words.slice_mut(COUNTER..=COUNTER).fill(start as u32).unwrap();
        kernel(pass, words).launch_groups(&device, groups).unwrap();
        assert_eq!(word(words, ANY_LEFT), 1, "no group gave up on {device}");
    }
}

macro_rules! scans {
    ($($element:ty, $op:ty, $post:ty;)*) => {$(
        impl Scan<$element> for Starved<$op> {
            fn run(self, scanning: Scanning<'_, $element>) -> Result<(), Error> {
                scanning.queue::<$post>(Author::User, |inclusive, pass, input, output, chain| {
                    let Chain { words, values, .. } = chain;
                    let mut kernel = |pass, words: &mut Buffer<u32>| {
                        scan_tiles::<$element, $op, $post>(self.0, inclusive, pass, input, output, words, values)
                    };
                    starve(self.1, words, &mut kernel);
                    kernel(pass, words)
                })
            }
        }
    )*};
}

scans! {
    u64, Sum, Packed;
    f32, Sum, Packed;
    Triangle, Then, Fenced;
}

/// A reduction never waits.
impl<T: Element, R: Reduce<T>> Reduce<T> for Starved<R> {
    fn run(self, input: Slice<'_, T>, result: SliceMut<'_, T>) -> Result<(), Error> {
        self.0.run(input, result)
    }
}

impl Select<u32> for Starved<Between<u32>> {
    fn run(self, selecting: Selecting<'_, u32>) -> Result<(), Error> {
        selecting.queue(Author::User, |pass, input, output, count, words| {
            let mut kernel = |pass, words: &mut Buffer<u32>| {
                select_passing::<u32, _>(self.0, pass, input, output, count, words)
            };
            starve(self.1, words, &mut kernel);
            kernel(pass, words)
        })
    }
}
