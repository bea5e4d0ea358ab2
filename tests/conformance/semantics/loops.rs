//! Some drivers end a long loop early, and say nothing.

use kernel_runtime::prelude::*;

use crate::oracle::compare;
use crate::tools::validate;

#[device]
fn scramble(passes: u32) -> u32 {
    let mut state = 1u32;
    for pass in 0..passes {
        state = state.wrapping_mul(1_664_525) ^ pass;
    }
    state
}

#[kernel]
fn scramble_each(passes: &[u32], states: &mut [u32]) {
    let i = grid::index();
    states[i] = scramble(passes[i]);
}

#[test]
fn a_loop_of_a_million_passes_runs_to_its_end() {
    validate(scramble_each::KERNEL);
    let passes = [0, 1, 65_535, 65_536, 65_537, 1_000_000];
    compare(&passes, scramble_each, |&passes| scramble(passes));
}
