use std::sync::Arc;
use std::task::Poll;

use kernel_ir::{BinaryOp, CastOp, CompareOp, Module, Type, UnaryOp, abi, eval, verify};

use super::{Failure, Options, Program};

/// What a fault record says: the site's index, the thread and the first value.
type Fault = (u64, [u64; 3], u64);

/// Runs a kernel whose parameters are `x: &[u64]` and `y: &mut [u64]`.
fn run(code: &str, grid: [usize; 3], x: &[u64], y: &mut [u64]) -> Option<Fault> {
    let module = parse(code);
    let program = Program::new(verify(&module).unwrap());
    let slices = [x.as_ptr().expose_provenance(), x.len(), y.as_mut_ptr() as usize, y.len()];
    let words = [&[0][..], &grid, &[0, 0], &slices].concat();
    let block: Vec<u8> = words.iter().flat_map(|&word| (word as u64).to_le_bytes()).collect();
    assert_eq!(block.len(), module.signature.block_size() as usize);
    let options = Options { checks: false, subgroup_size: 32 };
    // SAFETY: both slices are borrowed for the whole call.
    let mut run = unsafe { Arc::new(program).start(block, options, || false) };
    let failure = loop {
        if let Poll::Ready(failure) = run.advance() {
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
    let mut y = vec![0; threads];
    assert_eq!(run(&code, [threads, 1, 1], &[], &mut y), None);
    assert_eq!(y, (0..threads as u64).map(expected).collect::<Vec<_>>());
}

#[test]
fn each_position_of_any_grid_runs_once() {
    let code = "entry {
        %x = grid_index x  %y = grid_index y  %z = grid_index z
        %w = grid_size x  %h = grid_size y
        %plane = mul %z, %h  %row = add %plane, %y  %start = mul %row, %w  %i = add %start, %x
        %old: i64 = load @y[%i * 8]
        %tag = add %i, 1_i64  %new = add %old, %tag
        store @y[%i * 8] = %new
        return }";
    let small =
        [[0, 5, 5], [5, 5, 0], [1, 1, 1], [257, 1, 1], [1, 300, 1], [1, 1, 300], [3, 5, 41]];
    for grid in small.into_iter().chain([[301, 77, 5]]) {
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

const TYPES: [Type; 7] =
    [Type::Bool, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];

fn edge_values(ty: Type) -> Vec<u64> {
    let floats = [0.0, -0.0, 1.5, -2.5, 0.1, 3e9, -1e19, 1e-40, f64::INFINITY, f64::NAN];
    let top = ty.mask() >> 1;
    match ty {
        Type::F32 => floats.map(|float| (float as f32).to_bits().into()).into(),
        Type::F64 => floats.map(f64::to_bits).into(),
        _ => [0, 1, 3, 7, top, top + 1, !0, 0x1234_5678_9abc_def5].map(|v| v & ty.mask()).into(),
    }
}

/// Checks `operation` of `%a`, `%b` and `%c` at all the types that it has. `expected` takes the
/// operands' type, the result's type and the operands.
fn check_operation(operation: &str, expected: impl Fn(Type, Type, [u64; 3]) -> u64) {
    let mut checked = 0;
    for (from, to) in TYPES.into_iter().flat_map(|from| TYPES.map(|to| (from, to))) {
        let (operand, result) = (from.name(), to.name());
        let code = format!(
            "entry {{ %i = grid_index x  %odd: bool = load @x[%i * 32 + 24]
            %a: {operand} = load @x[%i * 32]  %b: {operand} = load @x[%i * 32 + 8]
            %c: {operand} = load @x[%i * 32 + 16]
            %r: {result} = {operation}  store @y[%i * 8] = %r  return }}"
        );
        if verify(&parse(&code)).is_err() {
            continue;
        }
        let values = edge_values(from);
        let pick = |i: usize| values[i % values.len()];
        let threads = values.len().pow(2);
        let x: Vec<_> = (0..threads)
            .map(|i| [pick(i), pick(i / values.len()), pick(i / 3), i as u64 % 2])
            .collect();
        let mut y = vec![0; threads];
        assert_eq!(run(&code, [threads, 1, 1], x.as_flattened(), &mut y), None);
        for (&[a, b, c, odd], &found) in x.iter().zip(&y) {
            let c = if operation.contains("%odd") { odd } else { c };
            let wanted = expected(from, to, [a, b, c]);
            // NaNs' payloads and the sign of the lesser of two zeros are unspecified.
            let is_nan = |bits| eval::compare(CompareOp::FNe, to, bits, bits);
            let picks = operation.starts_with("fmin") || operation.starts_with("fmax");
            let is_like = to.is_float()
                && (is_nan(found) && is_nan(wanted)
                    || picks && eval::compare(CompareOp::FEq, to, found, wanted));
            assert!(found == wanted || is_like, "{result} {operation}: {operand} {a:#x}, {b:#x}");
        }
        checked += 1;
    }
    assert!(checked > 0, "`{operation}` has no types");
}

#[test]
fn every_operation_at_every_type_means_what_eval_says() {
    let unary = "not neg count_ones leading_zeros trailing_zeros reverse_bits fneg fabs sqrt \
        approx_rsqrt approx_recip floor ceil trunc round_even";
    for name in unary.split(' ') {
        let op = UnaryOp::from_name(name).unwrap();
        check_operation(&format!("{name} %a"), |ty, _, [a, ..]| eval::unary(op, ty, a));
    }
    let binary = "add sub mul umul_high smul_high udiv sdiv urem srem and or xor shl ushr sshr \
        umin umax smin smax fadd fsub fmul fdiv fmin fmax";
    for name in binary.split(' ') {
        let op = BinaryOp::from_name(name).unwrap();
        check_operation(&format!("{name} %a, %b"), |ty, _, [a, b, _]| eval::binary(op, ty, a, b));
    }
    for name in "eq ne ult ule slt sle feq fne flt fle".split(' ') {
        let op = CompareOp::from_name(name).unwrap();
        let expected = |ty, _, [a, b, _]: [u64; 3]| eval::compare(op, ty, a, b).into();
        check_operation(&format!("{name} %a, %b"), expected);
    }
    let casts = "truncate zext sext bitcast u_to_float s_to_float float_to_u float_to_s \
        float_to_float half_to_float float_to_half";
    for name in casts.split(' ') {
        let op = CastOp::from_name(name).unwrap();
        check_operation(&format!("{name} %a"), |from, to, [a, ..]| eval::cast(op, from, to, a));
    }
    for fma in ["fma %a, %b, %c", "flushing_fma %a, %b, %c"] {
        check_operation(fma, |ty, _, [a, b, c]| eval::fma(ty, a, b, c));
    }
    check_operation("select %odd, %a, %b", |_, _, [a, b, odd]| if odd == 1 { a } else { b });
}

/// Writes random nests of constructs over `i64` values, which press on the register allocator.
struct Generator {
    random: u64,
    names: usize,
}

/// A statement of the generated language, which has mutable variables and no scopes.
enum Statement {
    /// `variables[to] = variables[a] * 3 + variables[b]`.
    Mix { to: usize, a: usize, b: usize },
    /// Runs one of two lists, by a bit of a variable.
    If(usize, [Vec<Statement>; 2]),
    /// Makes from none to three iterations, by a variable's low bits.
    Repeat(usize, Vec<Statement>),
}

const VARIABLES: usize = 4;

impl Generator {
    fn below(&mut self, end: usize) -> usize {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.random >> 33) as usize % end
    }

    fn statements(&mut self, depth: usize) -> Vec<Statement> {
        let statement = |this: &mut Self| {
            let [to, a, b] = [(); 3].map(|()| this.below(VARIABLES));
            match this.below(if depth == 0 { 1 } else { 4 }) {
                2 => Statement::If(a, [(); 2].map(|()| this.statements(depth - 1))),
                3 => Statement::Repeat(a, this.statements(depth - 1)),
                _ => Statement::Mix { to, a, b },
            }
        };
        (0..1 + self.below(4)).map(|_| statement(self)).collect()
    }

    /// Returns the statements' IR, and leaves the variables' last values in `now`.
    fn emit(&mut self, statements: &[Statement], now: &mut [String; VARIABLES]) -> String {
        let mut code = String::new();
        for statement in statements {
            self.names += 1;
            let n = self.names;
            let fresh = |kind| std::array::from_fn(|index| format!("%{kind}{n}_{index}"));
            let results: [String; VARIABLES] = fresh('r');
            let bound = results.join(": i64, ") + ": i64";
            code += &match statement {
                &Statement::Mix { to, a, b } => {
                    let mix =
                        format!("%t{n} = mul {}, 3_i64 %v{n} = add %t{n}, {} ", now[a], now[b]);
                    now[to] = format!("%v{n}");
                    code += &mix;
                    continue;
                }
                Statement::If(by, arms) => {
                    let [then, otherwise] = arms.each_ref().map(|arm| {
                        let mut inner = now.clone();
                        format!("{} break '{n} {}", self.emit(arm, &mut inner), inner.join(", "))
                    });
                    format!(
                        "%t{n} = and {}, 4_i64  %c{n} = eq %t{n}, 0_i64
                        {bound} = if '{n} %c{n} {{ {then} }} else {{ {otherwise} }} ",
                        now[*by]
                    )
                }
                Statement::Repeat(by, body) => {
                    let mut inner = fresh('p');
                    let params = inner.join(", ");
                    let init: String =
                        inner.iter().zip(&*now).map(|(p, v)| format!(", {p} = {v}")).collect();
                    format!(
                        "%t{n} = and {}, 3_i64
                        {bound} = loop '{n} (%k{n} = 0_i64{init}) {{
                            %c{n} = ult %k{n}, %t{n}
                            if 'go{n} %c{n} {{ {} %j{n} = add %k{n}, 1_i64 continue '{n} %j{n}, {} }}
                            else {{ break '{n} {params} }}
                            unreachable }} ",
                        now[*by],
                        self.emit(body, &mut inner),
                        inner.join(", ")
                    )
                }
            };
            *now = results;
        }
        code
    }
}

fn execute(statements: &[Statement], variables: &mut [u64; VARIABLES]) {
    for statement in statements {
        match statement {
            &Statement::Mix { to, a, b } => {
                variables[to] = variables[a].wrapping_mul(3).wrapping_add(variables[b])
            }
            Statement::If(by, arms) => {
                execute(&arms[(variables[*by] >> 2 & 1) as usize], variables)
            }
            Statement::Repeat(by, body) => {
                (0..variables[*by] & 3).for_each(|_| execute(body, variables))
            }
        }
    }
}

#[test]
fn random_control_flow_matches_a_plain_walk() {
    let mut generator = Generator { random: 1, names: 0 };
    for _ in 0..100 {
        let statements = generator.statements(3);
        let mut now = ["%i", "5_i64", "%eighth", "%i"].map(String::from);
        let code = generator.emit(&statements, &mut now);
        let [a, b, c, d] = now;
        let body = format!(
            "%eighth = ushr %i, 3_i64 {code} %ab = xor {a}, {b} %cd = sub {c}, {d} %out = add %ab, %cd"
        );
        check("", &body, 70, |i| {
            let mut variables = [i, 5, i >> 3, i];
            execute(&statements, &mut variables);
            let [a, b, c, d] = variables;
            (a ^ b).wrapping_add(c.wrapping_sub(d))
        });
    }
}
