//! The machine's routines and rules against the IR's evaluator.

use std::cmp::Ordering;

use kernel_ir::{BinaryOp, CastOp, CompareOp, Type, UnaryOp, eval, verify};

use super::{GRIDS, PLACE, Random, check, parse, positions, run_with};
use crate::machine::Isa;

const TYPES: [Type; 7] =
    [Type::Bool, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];

fn edge_values(ty: Type) -> Vec<u64> {
    let floats =
        [0.0, -0.0, 1.5, -2.5, 0.1, 3e9, -1e19, 1e-40, 3e-6, 65520.0, f64::INFINITY, f64::NAN];
    let top = ty.mask() >> 1;
    match ty {
        Type::F32 => floats.map(|float| (float as f32).to_bits().into()).into(),
        Type::F64 => floats.map(f64::to_bits).into(),
        _ => [0, 1, 3, 7, !6, (1 << 52) - 1, top, top + 1, !0, 0x1234_5678_9abc_def5]
            .map(|v| v & ty.mask())
            .into(),
    }
}

/// Checks `operation` of `%a`, `%b` and `%c` at all the types that it has. Others may come before a `;`. `expected` takes the
/// operands' type, the result's type and the operands.
fn check_operation(operation: &str, expected: impl Fn(Type, Type, [u64; 3]) -> u64) {
    let ((before, operation), mut checked) =
        (operation.split_once(';').unwrap_or(("", operation)), 0);
    for (from, to) in TYPES.into_iter().flat_map(|from| TYPES.map(|to| (from, to))) {
        let (operand, result) = (from.name(), to.name());
        let code = format!(
            "entry {{ %i = grid_index x  %odd: bool = load @x[%i * 32 + 24]
            %a: {operand} = load @x[%i * 32]  %b: {operand} = load @x[%i * 32 + 8]
            %c: {operand} = load @x[%i * 32 + 16]
            {before} %r: {result} = {operation}  store @y[%i * 8] = %r  return }}"
        );
        if verify(&parse(&code)).is_err() {
            continue;
        }
        let values = edge_values(from);
        let pick = |i: usize| values[i % values.len()];
        let mixed = (0..values.len().pow(2))
            .map(|i| [pick(i), pick(i / values.len()), pick(i / 3), i as u64 % 2]);
        // A chunk whose lanes are alike can take a quicker way.
        let x = Vec::from_iter(mixed.clone().flat_map(|case| [case; 32]).chain(mixed));
        for isa in Isa::available() {
            let mut y = vec![0; x.len()];
            assert_eq!(run_with(isa, &code, [x.len(), 1, 1], x.as_flattened(), &mut y), None);
            for (&[a, b, c, odd], &found) in x.iter().zip(&y) {
                let c = if operation.contains("%odd") { odd } else { c };
                let wanted = expected(from, to, [a, b, c]);
                // NaNs' payloads and the sign of the lesser of two zeros are unspecified.
                let is_nan = |bits| eval::compare(CompareOp::FNe, to, bits, bits);
                let picks = operation.starts_with("fmin") || operation.starts_with("fmax");
                let is_like = to.is_float()
                    && (is_nan(found) && is_nan(wanted)
                        || picks && eval::compare(CompareOp::FEq, to, found, wanted));
                let is_unspecified = BinaryOp::from_name(operation.split(' ').next().unwrap())
                    .is_some_and(|op| !is_specified(op, from, a, b));
                assert!(
                    found == wanted || is_like || is_unspecified,
                    "{result} {operation}: {operand} {a:#x}, {b:#x}"
                );
            }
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

#[test]
fn fused_operations_keep_their_meanings() {
    let integers = ["mul add", "add add", "xor xor", "mul sub", "sub add"];
    for pair in integers.into_iter().chain([
        "fmul fadd",
        "fmul fsub",
        "fmul fmul",
        "fadd fadd",
        "fadd fmul",
        "fsub fmul",
    ]) {
        let (first, second) = pair.split_once(' ').unwrap();
        let [one, two] = [first, second].map(|name| BinaryOp::from_name(name).unwrap());
        let inner = |ty, a, b| eval::binary(one, ty, a, b);
        check_operation(&format!("%t = {first} %a, %b; {second} %t, %c"), |ty, _, [a, b, c]| {
            eval::binary(two, ty, inner(ty, a, b), c)
        });
        check_operation(&format!("%t = {first} %a, %b; {second} %c, %t"), |ty, _, [a, b, c]| {
            eval::binary(two, ty, c, inner(ty, a, b))
        });
    }
}

#[test]
fn every_half_converts_and_back() {
    let body = "%half: i16 = truncate %i  %float: f32 = half_to_float %half  %bits: i32 = bitcast %float
        %nudge: i64 = ushr %i, 16_i64  %step: i32 = truncate %nudge  %far = shl %step, 11_i32
        %near = add %bits, %far  %other: f32 = bitcast %near  %back: i16 = float_to_half %other
        %low: i64 = zext %back  %high: i64 = zext %bits  %raised = shl %high, 16_i64  %out = or %raised, %low";
    check("", body, 4 << 16, |i| {
        let float = half::f16::from_bits(i as u16).to_f32();
        let bits = eval::cast(CastOp::HalfToFloat, Type::I16, Type::F32, i & 0xffff);
        assert!(float.is_nan() || bits == u64::from(float.to_bits()));
        bits << 16
            | eval::cast(
                CastOp::FloatToHalf,
                Type::F32,
                Type::I16,
                (bits + (i >> 16 << 11)) & 0xffff_ffff,
            )
    });
}

fn is_specified(op: BinaryOp, ty: Type, a: u64, b: u64) -> bool {
    match op {
        BinaryOp::UDiv | BinaryOp::URem => b != 0,
        BinaryOp::SDiv | BinaryOp::SRem => b != 0 && (a != ty.mask() / 2 + 1 || b != ty.mask()),
        BinaryOp::Shl | BinaryOp::UShr | BinaryOp::SShr => b < ty.bits().into(),
        _ => true,
    }
}

/// A value's name, its type, and its bits in each thread.
type Column = (String, Type, Vec<u64>);

/// Adds an operation on earlier values, which mostly stay linear in the thread's position.
fn extend(random: &mut Random, values: &mut Vec<Column>, code: &mut String) {
    let constants = [
        0,
        1,
        2,
        3,
        5,
        16,
        31,
        32,
        37,
        100,
        255,
        256,
        300,
        !0,
        !15,
        !99,
        1 << 31,
        (1 << 31) - 100,
        (1 << 32) - 100,
        1 << 40,
        (1 << 63) - 100,
    ];
    let (name, (a, ty, left)) =
        (format!("%v{}", values.len()), values[random.below(values.len())].clone());
    let alike = Vec::from_iter(values.iter().filter(|it| it.1 == ty));
    let (b, _, right) = match (random.below(3), random.pick(&constants) & ty.mask()) {
        (0, _) => random.pick(&alike).clone(),
        (_, bits) => (format!("{}_{}", ty.signed(bits), ty.name()), ty, vec![bits; left.len()]),
    };
    let pairs = left.iter().copied().zip(right.iter().copied());
    let names = "add add sub sub mul mul udiv urem sdiv srem and shl ushr sshr umin umax smin smax eq ne ult ule slt sle cast cast cast";
    let word = random.pick(&Vec::from_iter(names.split(' ')));
    let (to, column) = if let Some(op) = BinaryOp::from_name(word) {
        if pairs.clone().any(|(a, b)| !is_specified(op, ty, a, b)) {
            return;
        }
        *code += &format!("{name} = {word} {a}, {b} ");
        (ty, pairs.map(|(a, b)| eval::binary(op, ty, a, b)).collect())
    } else if let Some(op) = CompareOp::from_name(word) {
        *code += &format!("{name}c = {word} {a}, {b} {name}: {} = zext {name}c ", ty.name());
        (ty, pairs.map(|(a, b)| eval::compare(op, ty, a, b).into()).collect())
    } else {
        let to = random.pick(&[Type::I8, Type::I32, Type::I32, Type::I64, Type::I64]);
        let op = match to.size().cmp(&ty.size()) {
            Ordering::Less => CastOp::Truncate,
            Ordering::Equal => return,
            Ordering::Greater => random.pick(&[CastOp::ZeroExtend, CastOp::SignExtend]),
        };
        *code += &format!("{name}: {} = {} {a} ", to.name(), op.name());
        (to, pairs.map(|(a, _)| eval::cast(op, ty, to, a)).collect())
    };
    values.push((name, to, column));
}

#[test]
fn arithmetic_on_positions_means_what_eval_says() {
    const VALUES: usize = 16;
    let mut random = Random(2);
    for _ in 0..1000 {
        let grid = random.pick(&GRIDS);
        let along = |axis: usize| Vec::from_iter(positions(grid).map(|at| at[axis]));
        let mut values = vec![
            ("%x".to_owned(), Type::I64, along(0)),
            ("%y".to_owned(), Type::I64, along(1)),
            ("%i".to_owned(), Type::I64, (0..along(0).len() as u64).collect()),
        ];
        let (mut code, [first, period]) =
            (String::new(), [random.pick(&[0, 0, 1, 2, 40]), random.pick(&[1, 1, 3])]);
        while values.len() < VALUES {
            extend(&mut random, &mut values, &mut code);
        }
        for (index, (name, ..)) in values.iter().enumerate() {
            code += &format!("store @y[%i * {} + {}] = {name} ", 8 * VALUES, 8 * index);
        }
        let code = format!(
            "entry {{ {PLACE} %far = ule {first}_i64, %x  %mixed = xor %i, %y  %rest = urem %mixed, {period}_i64
            %chosen = eq %rest, 0_i64  %runs = and %far, %chosen
            if 'l %runs {{ {code} break 'l }} else {{ break 'l }} return }}"
        );
        let mut y = vec![0; values[0].2.len() * VALUES];
        assert_eq!(run_with(random.pick(&Isa::available()), &code, grid, &[], &mut y), None);
        for (i, ([x, row, _], found)) in positions(grid).zip(y.chunks(VALUES)).enumerate() {
            let runs = x >= first && (i as u64 ^ row).is_multiple_of(period);
            let wanted = Vec::from_iter(values.iter().map(|it| if runs { it.2[i] } else { 0 }));
            assert_eq!(found, wanted, "thread {i} of {grid:?}: {code}");
        }
    }
}
