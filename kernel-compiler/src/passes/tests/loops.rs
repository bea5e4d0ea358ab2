//! Counted loops: that a fast one stands ahead of them, and that it changes no result or fault.

use kernel_ir::{BinaryOp, Def, Inst, Module, Op, Region};

use super::writer::Kernel;
use super::{Argument, Rng, assert_agree, seeds};

const PARAMS: &[&str] = &["n: value usize", "x: slice u32", "y: slice_mut u32"];

/// Compares the stages on one thread, with slices that are mostly long enough.
fn exercise(kernel: &Kernel, rng: &mut Rng, case: &str) -> Module {
    let mut stages = kernel.stages();
    for _ in 0..8 {
        let k = match rng.below(8) {
            0 => rng.pick(&[u64::MAX, u64::MAX - 5, (1 << 32) - 6, (1 << 31) - 6, 1 << 62]),
            _ => rng.below(7),
        };
        let mut arguments =
            Vec::from([k, rng.below(40)].map(|n| Argument::Value(n.to_le_bytes().into())));
        for _ in 0..2 {
            let len = if rng.one_in(4) { rng.below(30) } else { 200 };
            let mut bytes = rng.bytes(4 * len);
            bytes.chunks_mut(4).for_each(|word| word[1..].fill(0));
            arguments.push(Argument::Slice { address: if rng.one_in(6) { 4 } else { 0 }, bytes });
        }
        assert_agree(&stages, [1; 3], &arguments, case);
    }
    stages.pop().unwrap()
}

fn loops(module: &Module) -> Vec<&Region> {
    let mut bodies = Vec::new();
    module.entry.body.walk(&mut |inst| {
        if let Inst::Loop { body, .. } = inst {
            bodies.push(body);
        }
    });
    bodies
}

/// The loads, the 16-byte ones among them and the checks of each loop.
#[track_caller]
fn assert_loops(expected: &[[usize; 3]], iteration: impl FnOnce(&mut Kernel) -> String) {
    let mut k = Kernel::new(PARAMS);
    k.line("%n: i64 = argument 56\n%sum: i32 = loop 'l (%j = 0_i64, %acc = 0_i32) {");
    k.line("%more = ult %j, %n\nif 'more %more { break 'more } else { break 'l %acc }");
    let term = iteration(&mut k);
    k.line(&format!(
        "%next = add %j, 1_i64\n%total = add %acc, {term}\ncontinue 'l %next, %total\n}}"
    ));
    k.store("@y[0_i64 * 4]", "%sum");
    let module = exercise(&k, &mut Rng(1), "a written case");
    let count = |body: &Region| {
        let mut counts = [0; 3];
        body.walk(&mut |inst| match inst {
            Inst::Load { results, .. } => {
                counts[0] += 1;
                counts[1] += usize::from(results.len() == 4);
            }
            Inst::Check { .. } => counts[2] += 1,
            _ => {}
        });
        counts
    };
    assert_eq!(Vec::from_iter(loops(&module).into_iter().map(count)), expected, "{module}");
}

#[test]
fn a_column_is_summed_four_rows_at_a_time_with_no_check() {
    assert_loops(&[[4, 0, 0], [1, 0, 1]], |k| {
        k.line("%start = mul %j, %n\n%at = add %start, %k");
        k.load("i32", "@x[%at * 4]")
    });
}

#[test]
fn a_row_is_taken_singly_up_to_a_boundary_and_then_in_vectors() {
    assert_loops(&[[1, 0, 0], [1, 1, 0], [1, 0, 1]], |k| {
        k.line("%at = add %j, %k");
        k.load("i32", "@x[%at * 4]")
    });
}

#[test]
fn a_gather_hands_its_faults_over() {
    // The host makes the check of `x`.
    assert_loops(&[[5, 1, 0], [2, 0, 1]], |k| {
        let column = k.load("i32", "@x[%j * 4]");
        k.line(&format!("%at: i64 = zext {column}"));
        k.load("i32", "@y[%at * 4]")
    });
}

#[test]
fn a_gather_along_a_row_takes_longer_steps_first() {
    assert_loops(&[[2, 0, 0], [20, 4, 0], [10, 2, 0], [5, 1, 0], [2, 0, 2]], |k| {
        k.line("%entry = add %j, %k");
        let column = k.load("i32", "@x[%entry * 4]");
        k.line(&format!("%half = ushr {column}, 1_i32\n%at: i64 = zext %half"));
        k.load("i32", "@y[%at * 4]")
    });
}

#[test]
fn a_fixed_divisor_becomes_a_reciprocal() {
    for (op, ty) in [("udiv", "i64"), ("urem", "i64"), ("udiv", "i32"), ("urem", "i32")] {
        let mut k = Kernel::new(&["y: slice_mut u64"]);
        k.line(&format!(
            "%d: {ty} = argument 48\n%len = len @y\nloop 'l (%j = 0_i64) {{
            %more = ult %j, %len\nif 'more %more {{ break 'more }} else {{ break 'l }}
            %old: {ty} = load @y[%j * 8]\n%new = {op} %old, %d\nstore @y[%j * 8] = %new
            %next = add %j, 1_i64\ncontinue 'l %next\n}}"
        ));
        let (stages, rng) = (k.stages(), &mut Rng(2));
        for d in [1, 2, 3, 7, 1 << 31, (1 << 31) + 1, u64::MAX, (1 << 63) + 1, rng.next() | 1] {
            let edges =
                [0, d - 1, d, d.wrapping_mul(2), d.wrapping_mul(3).wrapping_sub(1), u64::MAX];
            let bytes = [edges.map(u64::to_le_bytes).concat(), rng.bytes(160)].concat();
            let arguments =
                [Argument::Value(d.to_le_bytes().into()), Argument::Slice { address: 0, bytes }];
            assert_agree(&stages, [1; 3], &arguments, op);
        }
        let module = stages.last().unwrap();
        let divides = |inst: &Inst| {
            matches!(inst, Inst::Let(value) if matches!(module.entry.def(*value),
                Def::Op(Op::Binary(BinaryOp::UDiv | BinaryOp::URem, ..))))
        };
        assert!(!loops(module).iter().any(|body| body.insts.iter().any(divides)), "{module}");
    }
}

#[test]
fn neighbouring_roots_keep_their_bits_at_any_operand() {
    let mut k = Kernel::new(&["y: slice_mut f32"]);
    let x = k.load("f32", "@y[%i * 4]");
    k.line(&format!("%root = sqrt {x}\n%inverse = fdiv 1.0_f32, %root"));
    k.store("@y[%i * 4]", "%inverse");
    let stages = k.stages();
    let text = stages.last().unwrap().to_string();
    assert_eq!([text.matches("ordinary_sqrt").count(), text.matches("reciprocal").count()], [5, 5]);
    let numbers = [1.0, 2.0, 3.0, 1e-19, 0.0, 4.0, 5.0, 6.0, 1e-40, f32::INFINITY, 1e38, 7.0, 8.0];
    let y = Argument::Slice { address: 0, bytes: numbers.map(f32::to_le_bytes).concat() };
    assert_agree(&stages, [13, 1, 1], &[Argument::Value(vec![0; 8]), y], "roots");
}

/// Writes a loop with a counter `%j` of type `ty`, and a sum.
struct RandomLoop<'a> {
    rng: &'a mut Rng,
    ty: &'static str,
    sum: String,
}

impl RandomLoop<'_> {
    /// An `i64` that mostly moves steadily.
    fn index(&mut self, k: &mut Kernel) -> String {
        let (ty, mut value) = (self.ty, "%j".to_owned());
        for _ in 0..self.rng.below(3) {
            let other = match self.rng.below(5) {
                0 => "%a".to_owned(),
                1 => "%b".to_owned(),
                2 => format!("-1_{ty}"),
                _ => format!("{}_{ty}", self.rng.below(5)),
            };
            value = k.value(&match self.rng.below(8) {
                0 | 1 => format!("= mul {value}, {other}"),
                2 => format!("= sub 40_{ty}, {value}"),
                3 => format!("= sub {value}, {other}"),
                _ => format!("= add {value}, {other}"),
            });
        }
        if ty == "i64" && self.rng.one_in(5) {
            value = k.value(&format!(": i32 = truncate {value}"));
        } else if ty == "i64" {
            return value;
        }
        k.value(&format!(": i64 = {} {value}", self.rng.pick(&["zext", "sext"])))
    }

    fn statement(&mut self, k: &mut Kernel) {
        let (index, buffer) = (self.index(k), self.rng.pick(&["x", "x", "y"]));
        let term = match self.rng.below(10) {
            0 | 1 => return k.store(&format!("@y[{index} * 4]"), &self.sum),
            2 => {
                let (label, limit) = (k.name(), self.rng.pick(&[25, 900]));
                let stays = match self.rng.one_in(2) {
                    true => k.value(&format!("= ult {}, {limit}_i32", self.sum)),
                    false => k.value(&format!("= sle {index}, {limit}_i64")),
                };
                let sum = &self.sum;
                return k.line(&format!(
                    "if '{label} {stays} {{ break '{label} }} else {{ break 'l {sum} }}"
                ));
            }
            3 => {
                let is_small = k.value(&format!("= ult {index}, 9_i64"));
                return k.when(&is_small, |k| k.store(&format!("@y[{index} * 4]"), &self.sum));
            }
            4 | 5 => {
                let column = k.load("i32", &format!("@{buffer}[{index} * 4]"));
                let column =
                    k.value(&format!("= ushr {column}, {}_i32", self.rng.pick(&[0, 1, 1, 3])));
                let column = k.value(&format!(": i64 = zext {column}"));
                k.load("i32", &format!("@x[{column} * 4]"))
            }
            6 => k.value(&format!(": i32 = truncate {index}")),
            _ => k.load("i32", &format!("@{buffer}[{index} * 4]")),
        };
        let mixed = k.value(&format!("= xor {}, 1_i32", self.sum));
        self.sum = k.value(&format!("= add {mixed}, {term}"));
    }

    fn write(&mut self, k: &mut Kernel) {
        let (ty, less) = (self.ty, self.rng.pick(&["ult", "ult", "slt"]));
        k.line(&format!("%a: {ty} = argument 48\n%b: {ty} = argument 56\n%end = add %a, %b"));
        let form = self.rng.below(6);
        let first = if form == 0 { "%end" } else { "%a" };
        k.line(&format!("%sum: i32 = loop 'l (%j = {first}, %acc = 0_i32, %ended = false) {{"));
        k.line("if 'ended %ended { break 'l %acc } else { break 'ended }");
        k.line(&match form {
            0 => format!("%more = {less} %a, %j"),
            1 => format!("%more = {} %j, %end", less.replace('t', "e")),
            _ => format!("%more = {less} %j, %end"),
        });
        k.line(&format!(
            "if 'more %more {{ break 'more }} else {{ break 'l %acc }}\n%up = add %j, 1_{ty}"
        ));
        (0..=self.rng.below(4)).for_each(|_| self.statement(k));
        let mut ended = "false";
        k.line(&match form {
            0 => format!("%next = add %j, -1_{ty}"),
            1 => {
                ended = "%is_last";
                format!("%goes = {less} %j, %end\n%is_last = not %goes\n%next = select %goes, %up, %j")
            }
            2 => {
                let gap = self.rng.pick(&["%gap".to_owned(), format!("2_{ty}")]);
                format!("%gap = and %a, 3_{ty}\n%room = sub %end, %up\n%leap = umin {gap}, %room\n%next = add %up, %leap")
            }
            _ => format!("%next = add %j, 1_{ty}"),
        });
        k.line(&format!("continue 'l %next, {}, {ended}\n}}", self.sum));
        k.store("@y[0_i64 * 4]", "%sum");
    }
}

#[test]
fn random_loops_keep_their_results_and_faults() {
    let (seeds, mut hastened) = (seeds(80), 0);
    for seed in seeds.clone() {
        let (rng, k) = (&mut Rng(seed), &mut Kernel::new(PARAMS));
        let ty = rng.pick(&["i64", "i64", "i32"]);
        RandomLoop { rng, ty, sum: "%acc".into() }.write(k);
        hastened += usize::from(loops(&exercise(k, rng, &format!("seed {seed}"))).len() > 1);
    }
    assert!(2 * hastened > seeds.count(), "only {hastened} loops gained a fast one");
}
