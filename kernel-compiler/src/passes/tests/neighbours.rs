//! Runs of accesses at neighbouring indices: that they become one test and wide accesses, and that
//! the stores before a fault still happen.

use kernel_ir::{Inst, Module, Precondition, Upkeep};

use super::writer::Kernel;
use super::{Argument, Rng, assert_agree, seeds};

/// Compares the stages on one thread, whose run often crosses the end of a slice. Gives the last
/// that keeps its checks.
fn exercise(kernel: &Kernel, rng: &mut Rng, case: &str) -> Module {
    let stages = kernel.stages();
    for _ in 0..10 {
        let k = if rng.one_in(8) {
            rng.pick(&[u64::MAX, (1 << 62) - 1, (1 << 30) - 1])
        } else {
            rng.below(4)
        };
        let mut arguments = vec![Argument::Value(k.to_le_bytes().into())];
        for param in &stages[0].signature.params()[1..] {
            let (size, len) =
                (u64::from(param.layout.size()), if rng.one_in(3) { rng.below(24) } else { 80 });
            let address = if rng.one_in(4) { size * rng.below(4) } else { 0 };
            arguments.push(Argument::Slice { address, bytes: rng.bytes(size * len) });
        }
        assert_agree(&stages, [1; 3], &arguments, case);
    }
    stages.into_iter().rfind(|stage| stage.proof.is_none()).unwrap()
}

/// The loads and the stores of more than one word.
fn wide_accesses(module: &Module) -> [usize; 2] {
    let mut counts = [0; 2];
    module.entry.body.walk(&mut |inst| match inst {
        Inst::Load { results, .. } => counts[0] += usize::from(results.len() > 1),
        Inst::Store { values, .. } => counts[1] += usize::from(values.len() > 1),
        _ => {}
    });
    counts
}

/// Copies 16 bytes an element at a time, each perhaps only if it is inside `x`.
fn copy(ty: &str, size: u32, is_guarded: bool) -> Module {
    let element = ty.replace('i', "u");
    let mut k = Kernel::new(&[&format!("x: slice {element}"), &format!("y: slice_mut {element}")]);
    k.line(&format!("%base = mul %k, {}_i64\n%len = len @x", 16 / size));
    for at in 0..16 / size {
        let index = k.value(&format!("= add %base, {at}_i64"));
        let inside =
            if is_guarded { k.value(&format!("= ult {index}, %len")) } else { "true".into() };
        k.when(&inside, |k| {
            let value = k.load(ty, &format!("@x[{index} * {size}]"));
            k.store(&format!("@y[{index} * {size}]"), &value);
        });
    }
    exercise(&k, &mut Rng(1), "a written case")
}

#[test]
fn a_run_of_any_element_becomes_one_test_and_two_vectors() {
    for (ty, size) in [("i8", 1), ("i16", 2), ("i32", 4), ("f64", 8)] {
        for is_guarded in [false, true] {
            let module = copy(ty, size, is_guarded);
            assert_eq!(wide_accesses(&module), [1, 1], "{module}");
            assert_eq!(
                module.preconditions,
                [Precondition::Aligned(56), Precondition::Aligned(72)],
                "{module}"
            );
            assert!(matches!(module.checks[..], [(_, Upkeep::Shared)]), "{module}");
        }
    }
}

#[test]
fn a_load_does_not_pass_a_store_to_its_own_bytes() {
    let mut k = Kernel::new(&["y: slice_mut u32"]);
    k.line("%base = mul %k, 4_i64\n%last = add %base, 3_i64");
    k.check("@y[%base * 4]");
    k.check("@y[%last * 4]");
    k.line(
        "store @y[%base * 4 + 4] = 0x01020304_i32
        %a: i8 = load @y[%base * 4 + 2]\n%b: i8 = load @y[%base * 4 + 3]
        store @y[%base * 4 + 8] = 2_i32\nstore @y[%base * 4 + 12] = 3_i32
        %c: i8 = load @y[%base * 4 + 4]\n%d: i8 = load @y[%base * 4 + 5]\n%e: i8 = load @y[%base * 4 + 6]
        %ab = add %a, %b\n%cd = xor %c, %d\n%cde = add %cd, %e\n%all = sub %ab, %cde
        %wide: i32 = zext %all\nstore @y[%base * 4] = %wide",
    );
    exercise(&k, &mut Rng(1), "a written case");
}

#[test]
fn random_runs_keep_their_results_and_faults() {
    let (seeds, mut widened) = (seeds(100), 0);
    for seed in seeds.clone() {
        let rng = &mut Rng(seed);
        let (ty, size) = rng.pick(&[("i8", 1), ("i16", 2), ("i32", 4), ("i32", 4), ("i64", 8)]);
        let params =
            ["x: slice", "y: slice_mut"].map(|name| format!("{name} {}", ty.replace('i', "u")));
        let k = &mut Kernel::new(&params.each_ref().map(String::as_str));
        let (int, cast) = rng.pick(&[("i64", ""), ("i64", ""), ("i32", "zext"), ("i32", "sext")]);
        k.line(&format!(
            "%a: {int} = argument 48\n%base = mul %a, {}_{int}",
            rng.pick(&[1, 2, 4, 4, 16])
        ));
        k.line(&format!("%other = add %base, %a\n%len = len @{}", rng.pick(&["x", "y"])));
        let (mut values, mut at) = (vec![format!("7_{ty}")], rng.pick(&[0, 0, 0, -1, 3i64]));
        let (style, is_guarded) = (rng.below(4), rng.one_in(3));
        for _ in 0..2 + rng.below(12) {
            let base = if rng.one_in(12) { "%other" } else { "%base" };
            let mut index = k.value(&format!("= add {base}, {at}_{int}"));
            if !cast.is_empty() {
                index = k.value(&format!(": i64 = {cast} {index}"));
            }
            let (inside, value) = (k.value(&format!("= ult {index}, %len")), rng.pick(&values));
            let (x, y) = (format!("@x[{index} * {size}]"), format!("@y[{index} * {size}]"));
            match if rng.one_in(5) { rng.below(6) } else { style } {
                0 if is_guarded => k.when(&inside, |k| k.store(&y, &value)),
                0 => k.store(&y, &value),
                kind @ 1..=3 => {
                    if is_guarded {
                        k.return_unless(&inside);
                    }
                    let loaded = k.load(ty, if kind == 1 { &y } else { &x });
                    values.push(k.value(&format!("= add {loaded}, {value}")));
                    k.store(&y, values.last().unwrap());
                }
                4 => values.push(k.load(ty, &y)),
                _ => {
                    let passes = k.value(&format!("= ult {value}, -30_{ty}"));
                    k.line(&format!("check {passes} else !bounds({index}, 0_i64)"));
                }
            }
            at += if rng.one_in(10) { rng.pick(&[-2, 0, 2]) } else { 1 };
        }
        widened += usize::from(wide_accesses(&exercise(k, rng, &format!("seed {seed}"))) != [0, 0]);
    }
    assert!(5 * widened > seeds.count(), "only {widened} kernels gained a wide access");
}
