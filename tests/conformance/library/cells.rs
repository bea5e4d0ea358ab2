//! `Cell` and `OnceCell`.

use kernel_runtime::prelude::*;

use crate::oracle::cases;

cases!(shared:
    overlapping_windows array_of_cells own_operators set_once
);

#[device]
mod shared {
    use core::cell::{Cell, OnceCell};

    pub fn overlapping_windows(a: u32, b: u32) -> u32 {
        let mut values = [a, b, 2, 3];
        for pair in Cell::from_mut(&mut values[a as usize % 2..]).as_slice_of_cells().windows(2) {
            pair[1].set(pair[0].get() ^ pair[1].get() << 1);
        }
        values[3]
    }

    pub fn array_of_cells(a: u32, b: u32) -> u32 {
        let whole = Cell::from([a, b, 5]);
        let [first, second, _] = whole.as_array_of_cells();
        first.swap(&whole.as_array_of_cells()[b as usize % 3]);
        whole.get()[2] ^ first.get() << 1 ^ u32::from(first < second) ^ first.max(second).get()
    }

    #[derive(Clone, Copy, PartialEq)]
    struct Unordered(u32);

    /// Its operators do not follow from `partial_cmp`, so it shows which of them are called.
    impl PartialOrd for Unordered {
        fn partial_cmp(&self, _: &Self) -> Option<core::cmp::Ordering> {
            None
        }

        fn lt(&self, other: &Self) -> bool {
            self.0 < other.0
        }

        fn ge(&self, other: &Self) -> bool {
            self.0 >= other.0
        }
    }

    pub fn own_operators(a: u32, b: u32) -> u32 {
        let (a, b) = (Cell::new(Unordered(a)), Cell::new(Unordered(b)));
        [a < b, a <= b, a > b, a >= b].iter().fold(0, |all, &bit| all << 1 | u32::from(bit))
    }

    pub fn set_once(a: u32, b: u32) -> u32 {
        let mut cell = OnceCell::default();
        if a < b {
            cell.set(a).unwrap();
        }
        let before = cell.clone();
        let value =
            *cell.get_or_init(|| b) ^ cell.set(1).unwrap_err() ^ u32::from(before == cell) << 1;
        value ^ cell.take().unwrap_or(0) << 2 ^ before.into_inner().unwrap_or(3) << 3
    }
}
