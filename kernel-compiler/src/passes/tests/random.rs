//! Compares the stages of random kernels.

use super::generate::{self, ROW_SIZE};
use super::{Argument, Rng, assert_agree, seeds, stages};

#[test]
fn random_kernels_keep_their_results_and_faults() {
    for seed in seeds(150) {
        let rng = &mut Rng(seed);
        let stages = stages(generate::kernel(rng));
        for _ in 0..2 {
            let threads = 3 + rng.below(6);
            let (inputs, rows) = (rng.below(12), threads - u64::from(rng.one_in(4)));
            let mut small = rng.bytes(4 * inputs);
            small.chunks_mut(8).for_each(|pair| pair[1..4].fill(0));
            let arguments = [
                Argument::Value(rng.below(7).to_le_bytes().into()),
                Argument::Slice { address: 4 * rng.below(8), bytes: small },
                Argument::Slice { address: 4 * rng.below(8), bytes: rng.bytes(ROW_SIZE * rows) },
            ];
            assert_agree(&stages, [threads, 1, 1], &arguments, &format!("seed {seed}"));
        }
    }
}
