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

/// Operands from random ranges, at the edges of which a wrong range or narrowing would show.
#[test]
fn operations_on_bounded_operands_keep_their_results() {
    const OPS: [&str; 18] = [
        "add",
        "sub",
        "mul",
        "umul_high",
        "udiv",
        "urem",
        "sdiv",
        "srem",
        "and",
        "or",
        "xor",
        "shl",
        "ushr",
        "sshr",
        "umin",
        "umax",
        "smin",
        "smax",
    ];
    const EDGES: [u64; 8] = [0, 0, 1, 3, (1 << 31) - 2, (1 << 32) - 2, 1 << 40, u64::MAX - 1];
    for seed in seeds(600) {
        let rng = &mut Rng(seed);
        let op = rng.pick(&OPS);
        let (low_a, mask_a) =
            (rng.pick(&EDGES), rng.pick(&[1, 3, 0xffff, u64::MAX >> 30, u64::MAX]));
        let (low_b, mask_b) = match op {
            "shl" | "ushr" | "sshr" => (rng.below(61), 3),
            "udiv" | "urem" | "sdiv" | "srem" => (rng.pick(&EDGES[2..7]), 3),
            _ => (rng.pick(&EDGES), rng.pick(&[1, 3, 0xffff])),
        };
        let (test, limit) = (rng.pick(&["ult", "ule", "slt", "sle", "eq"]), rng.pick(&EDGES));
        let text = format!(
            "kernel bounded lowered
            param y: slice_mut [u64; 2]
            entry {{
              %i = grid_index x
              %any_a: i64 = load @y[%i * 16 + 0]
              %any_b: i64 = load @y[%i * 16 + 8]
              %span_a = and %any_a, {mask_a}_i64
              %span_b = and %any_b, {mask_b}_i64
              %a = add %span_a, {low_a}_i64
              %b = add %span_b, {low_b}_i64
              %result = {op} %a, %b
              %to_operand = {test} %result, %a
              %to_limit = {test} %result, {limit}_i64
              store @y[%i * 16 + 0] = %result
              store @y[%i * 16 + 8] = %to_operand
              store @y[%i * 16 + 9] = %to_limit
              return
            }}"
        );
        let words =
            (0..48).map(|at| if at % 5 == 0 { rng.next() } else { rng.below(4).wrapping_sub(2) });
        let y = Argument::Slice { address: 0, bytes: words.flat_map(u64::to_le_bytes).collect() };
        assert_agree(&stages(text.parse().unwrap()), [24, 1, 1], &[y], &format!("seed {seed}"));
    }
}
