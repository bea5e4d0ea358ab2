//! Loads and stores in each pattern, against a loop over bytes.

use super::{GRIDS, PLACE, Random, positions, run_with};
use crate::machine::Isa;

fn bytes(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Each chosen thread copies `count` scalars that it finds by its position, in a loop, to where it alone writes.
#[test]
fn every_pattern_moves_what_a_loop_does() {
    let mut random = Random(3);
    for _ in 0..600 {
        let (grid, size) = (random.pick(&GRIDS), random.pick(&[1, 2, 4, 4, 4, 8]));
        let [along, down] =
            [(); 2].map(|()| random.pick(&[0, 1, 1, 1, 2, 3, 4, 9, 40, -1, -20, grid[0] as i64]));
        let (count, walk) = (random.pick(&[1, 3, 21, 40]), random.pick(&[1, 1, 1, 2, -1, 50]));
        let (first, period, scramble) =
            (random.pick(&[0, 0, 1, 40]), random.pick(&[1, 1, 2, 9]), random.pick(&[0, 0, 0, 5]));
        let threads = positions(grid).count() as i64;
        let (apart, each) = random.pick(&[(1, threads), (count, 1), (count + 3, 1)]);
        let chosen = || {
            positions(grid).zip(0i64..).filter(|&([x, ..], i)| x >= first && (i ^ 1) % period == 0)
        };
        let source = |[x, y, _]: [u64; 3], k: i64| {
            (x as i64 ^ scramble) * along + y as i64 * down + k * walk
        };
        // The buffers are no larger than they must be.
        let sources = || chosen().flat_map(|(at, _)| [source(at, 0), source(at, count - 1)]);
        let (origin, end) = (-sources().min().unwrap_or(0), sources().max().unwrap_or(0) + 1);
        let x = Vec::from_iter(
            (0..((origin + end) as usize * size).div_ceil(8))
                .map(|i| (i as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)),
        );
        let mut y = vec![
            !0;
            (((threads - 1) * apart + (count - 1) * each + 1) as usize * size)
                .div_ceil(8)
        ];

        let (from, mut wanted) = (bytes(&x), bytes(&y));
        for ((at, i), k) in chosen().flat_map(|thread| (0..count).map(move |k| (thread, k))) {
            let [source, target] =
                [origin + source(at, k), i * apart + k * each].map(|it| it as usize * size);
            wanted[target..][..size].copy_from_slice(&from[source..][..size]);
        }
        let column = if scramble == 0 { "add %x, 0_i64" } else { "xor %x, 5_i64" };
        let code = format!(
            "entry {{ {PLACE} %far = ule {first}_i64, %x  %mixed = xor %i, 1_i64  %rest = urem %mixed, {period}_i64
            %chosen = eq %rest, 0_i64  %runs = and %far, %chosen
            if 'runs %runs {{ break 'runs }} else {{ return }}
            %column = {column}  %a = mul %column, {along}_i64  %b = mul %y, {down}_i64  %ab = add %a, %b
            %first = add %ab, {origin}_i64  %own = mul %i, {apart}_i64
            loop 'l (%k = 0_i64) {{
                %c = mul %k, {walk}_i64  %source = add %first, %c  %d = mul %k, {each}_i64  %target = add %own, %d
                %value: i{bits} = load @x[%source * {size}]  store @y[%target * {size}] = %value
                %back: i{bits} = load @y[%target * {size}]  store @y[%target * {size}] = %back
                %next = add %k, 1_i64  %more = ult %next, {count}_i64
                if 'more %more {{ continue 'l %next }} else {{ return }}
                unreachable }}
            unreachable }}",
            bits = 8 * size
        );
        assert_eq!(run_with(random.pick(&Isa::available()), &code, grid, &x, &mut y), None);
        assert!(bytes(&y) == wanted, "{grid:?}: {code}");
    }
}
