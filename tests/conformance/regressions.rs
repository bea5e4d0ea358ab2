//! Small cases of what `kernel-fuzz` has found.

use kernel_runtime::prelude::*;

use crate::oracle::{compare, inputs};
use crate::tools::validate;

/// A guard runs once for each alternative that matches, even if none binds a variable.
#[device]
mod guard_runs {
    pub fn run(a: u8, b: u8) -> u32 {
        let mut runs = 0;
        let mut count = || {
            runs += 1;
            runs > 2
        };
        let arm = match (a, b) {
            (0..=100, _) | (_, 0..=100) if count() => 1,
            (1 | 2 | 255, 0..=40 | 30..) if count() => 2,
            _ => 3,
        };
        runs * 10 + arm
    }
}

/// Declares a test for each module, as `programs!` does for those in files.
macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn run(inputs: &[[u64; 2]], outputs: &mut [u64]) {
                let i = grid::index();
                outputs[i] = $name::run(inputs[i][0] as _, inputs[i][1] as _) as _;
            }
            validate(run::KERNEL);
            let expected = |&[a, b]: &[u64; 2]| $name::run(a as _, b as _) as _;
            compare(&inputs(), |inputs, outputs| run(inputs, outputs), expected);
        }
    )*};
}

cases!(guard_runs);
