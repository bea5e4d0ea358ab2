mod accesses;
mod control;
mod operations;

use std::sync::Arc;
use std::task::Poll;

use kernel_ir::{Module, abi, verify};

use super::{Failure, Options, Program};
use crate::base::Timeouts;
use crate::machine::Isa;

/// What a fault record says: the site's index, the thread and the first value.
type Fault = (u64, [u64; 3], u64);

/// Runs a kernel whose parameters are `x: &[u64]` and `y: &mut [u64]`, with the best instructions.
fn run(code: &str, grid: [usize; 3], x: &[u64], y: &mut [u64]) -> Option<Fault> {
    run_with(Isa::available().pop().unwrap(), code, grid, x, y)
}

fn run_with(isa: Isa, code: &str, grid: [usize; 3], x: &[u64], y: &mut [u64]) -> Option<Fault> {
    let module = parse(code);
    let program = Program::new(verify(&module).unwrap(), None);
    let slices = [x.as_ptr().expose_provenance(), x.len(), y.as_mut_ptr() as usize, y.len()];
    let words = [&[0][..], &grid, &[0, 0], &slices].concat();
    let block: Vec<u8> = words.iter().flat_map(|&word| (word as u64).to_le_bytes()).collect();
    assert_eq!(block.len(), module.signature.block_size() as usize);
    let options = Options { checks: false, subgroup_size: 32, isa };
    // SAFETY: both slices are borrowed for the whole call.
    let mut run =
        unsafe { Arc::new(program).start(block, options, (Arc::new(Timeouts::new(true)), 0)) };
    let failure = loop {
        if let Poll::Ready(failure) = run.advance(true) {
            break failure?;
        }
    };
    let Failure::Fault(record) = failure else { panic!("nothing was checking") };
    let word = |offset: u32| u64::from_le_bytes(*record[offset as usize..].first_chunk().unwrap());
    let thread = [0, 8, 16].map(|axis| word(abi::RECORD_THREAD + axis));
    Some((word(abi::RECORD_SITE) - 1, thread, word(abi::RECORD_VALUES)))
}

fn parse(code: &str) -> Module {
    format!("kernel k rooted param x: slice u64 param y: slice_mut u64 {code}").parse().unwrap()
}

/// Checks a kernel whose `body` computes `%out` from the thread's index `%i`.
#[track_caller]
fn check(declarations: &str, body: &str, threads: usize, expected: impl Fn(u64) -> u64) {
    let (slots, body) = body.split_once(';').unwrap_or(("", body));
    let code = format!(
        "{declarations} entry {{ {slots} %i = grid_index x {body} store @y[%i * 8] = %out return }}"
    );
    for isa in Isa::available() {
        let mut y = vec![0; threads];
        assert_eq!(run_with(isa, &code, [threads, 1, 1], &[], &mut y), None);
        assert_eq!(y, (0..threads as u64).map(&expected).collect::<Vec<_>>());
    }
}

struct Random(u64);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.0 >> 33) as usize % end
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

/// Grids whose batches are parts of rows, many rows, and many planes.
const GRIDS: [[usize; 3]; 8] = [
    [700, 1, 1],
    [300, 3, 1],
    [37, 21, 1],
    [16, 20, 2],
    [3, 100, 1],
    [1, 300, 1],
    [5, 3, 20],
    [100, 5, 1],
];

/// A grid's positions, in order.
fn positions([width, height, depth]: [usize; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..width * height * depth)
        .map(move |i| [i % width, i / width % height, i / width / height].map(|at| at as u64))
}

/// Defines `%x`, `%y`, `%z`, and the thread's number `%i`.
const PLACE: &str = "%x = grid_index x  %y = grid_index y  %z = grid_index z
    %w = grid_size x  %h = grid_size y
    %plane = mul %z, %h  %row = add %plane, %y  %start = mul %row, %w  %i = add %start, %x";

#[test]
fn each_position_of_any_grid_runs_once() {
    let code = &format!(
        "entry {{ {PLACE}
        %old: i64 = load @y[%i * 8]
        %tag = add %i, 1_i64  %new = add %old, %tag
        store @y[%i * 8] = %new
        return }}"
    );
    let small =
        [[0, 5, 5], [5, 5, 0], [1, 1, 1], [257, 1, 1], [1, 300, 1], [1, 1, 300], [3, 5, 41]];
    for grid in small.into_iter().chain([[301, 77, 5]]).chain(GRIDS) {
        let mut y = vec![0; grid.iter().product()];
        assert_eq!(run(code, grid, &[], &mut y), None);
        assert!(y.iter().copied().eq(1..=y.len() as u64), "{grid:?}");
    }
}

#[test]
fn lanes_leave_a_loop_at_different_times() {
    let body = "%start = add %i, 1_i64
        %out: i64 = loop 'l (%n = %start, %steps = 0_i64) {
            %done = eq %n, 1_i64
            if 'done %done { break 'l %steps } else { break 'done }
            %more = add %steps, 1_i64
            %low = and %n, 1_i64  %even = eq %low, 0_i64
            if 'even %even { %half = ushr %n, 1_i64  continue 'l %half, %more } else { break 'even }
            %triple = mul %n, 3_i64  %next = add %triple, 1_i64
            continue 'l %next, %more
        }";
    check("", body, 3000, |i| {
        let next = |&n: &u64| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        std::iter::successors(Some(i + 1), next).count() as u64 - 1
    });
}

#[test]
fn exits_cross_loops_and_parameters_swap() {
    let body = "%limit = mul %i, 7_i64
        %out: i64 = loop 'outer (%a = 1_i64, %b = %i, %round = 0_i64) {
            %next_round = add %round, 1_i64
            loop 'inner (%k = %round) {
                %sum = add %a, %k  %over = ult %limit, %sum
                if 'over %over { %r = mul %b, 1000_i64  %s = add %r, %sum  break 'outer %s }
                else { break 'over }
                %rest = urem %sum, 5_i64  %again = eq %rest, 0_i64
                if 'again %again { continue 'outer %b, %a, %next_round } else { break 'again }
                %k1 = add %k, 1_i64
                continue 'inner %k1
            }
            unreachable
        }";
    check("", body, 300, |i| {
        let (mut a, mut b, mut round) = (1, i, 0);
        loop {
            for sum in a + round.. {
                if sum > i * 7 {
                    return b * 1000 + sum;
                } else if sum % 5 == 0 {
                    break;
                }
            }
            (a, b, round) = (b, a, round + 1);
        }
    });
}

#[test]
fn calls_nest_and_keep_each_callers_results() {
    let functions = "fn order(%a: i64, %b: i64) -> i64, i64 {
            %less = ult %a, %b
            if 'l %less { return %a, %b } else { return %b, %a }
            unreachable
        }
        fn distance(%a: i64, %b: i64) -> i64 {
            %low: i64, %high: i64 = call order(%a, %b)
            %d = sub %high, %low
            return %d
        }";
    let body = "%first: i64 = call distance(%i, 100_i64)
        %near = ult %first, 40_i64
        %second: i64 = if 'l %near { %d: i64 = call distance(9_i64, %first)  break 'l %d }
            else { break 'l 1_i64 }
        %out = mul %first, %second";
    check(functions, body, 300, |i| {
        let first = i.abs_diff(100);
        first * if first < 40 { first.abs_diff(9) } else { 1 }
    });
}

#[test]
fn each_lane_has_its_own_slots_however_large() {
    for size in [24, 40_000, 3_000_000] {
        let body = format!(
            "slot $a size {size} align 8  slot $flag size 1 align 1;
            %k = urem %i, 3_i64  %short: i16 = truncate %i
            %weight: i8 = load #t[%k]
            store $a[%k * 2 + {last}] = %short
            store $flag[0] = %weight
            %back: i16 = load $a[%k * 2 + {last}]  %flag: bool = load $flag[0]
            %wide: i64 = zext %back  %one: i64 = zext %flag
            %out = add %wide, %one",
            last = size - 6
        );
        check(r#"table #t align 1 "0002ff""#, &body, 300, |i| i + u64::from(i % 3 != 0));
    }
}

#[test]
fn the_first_thread_to_fault_in_grid_order_is_reported() {
    // Late threads reach their fault first.
    let code = "site !early {u64}  site !late {u8}  entry {
        %x = grid_index x  %y = grid_index y  %row = mul %y, 1000_i64  %i = add %row, %x
        %fine = ult %i, 70010_i64
        check %fine else !early(%i)
        %len = len @y  %inside = ult %i, %len
        if 'l %inside { store @y[%i * 8] = 1_i64  return } else { fault !late(-1_i8) }
        unreachable }";
    let mut y = vec![0; 70_003];
    assert_eq!(run(code, [1000, 200, 1], &[], &mut y), Some((1, [3, 70, 0], 0xff)));
    assert!(y.iter().all(|&written| written == 1));
    let mut y = vec![0; 80_000];
    let endless = [1000, usize::MAX, usize::MAX];
    assert_eq!(run(code, endless, &[], &mut y), Some((0, [10, 70, 0], 70_010)));
}

#[test]
#[should_panic(expected = "an unchecked access to byte 24")]
fn an_unchecked_access_out_of_bounds_panics() {
    let code = "entry { %i = grid_index x  store @y[%i * 8] = %i  return }";
    run(code, [4, 1, 1], &[], &mut [0; 4][..3]);
}
