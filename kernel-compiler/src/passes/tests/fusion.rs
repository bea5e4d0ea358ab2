//! Fused kernels: that they use vectors where they should, and agree with the unfused ones at every
//! alignment and length.

use kernel_ir::{Inst, ParamKind, Stage};

use super::writer::Kernel;
use super::{Argument, Rng, assert_agree, seeds};

/// Compares the stages on random buffers, and gives the numbers of 16-byte loads and stores.
fn exercise(kernel: &Kernel, rng: &mut Rng, rows: u64, runs: u32, case: &str) -> (usize, usize) {
    let stages = kernel.stages();
    let module = stages.last().unwrap();
    let Stage::Scheduled(schedule) = module.stage else { panic!("not scheduled") };
    for run in 0..runs {
        let long = u64::from(schedule.tile[0]).min(1024) * u64::from(run == 1 && rows == 1);
        let width = long + if rng.one_in(2) { 16 * (1 + rng.below(3)) } else { rng.below(70) };
        let k = if rows > 1 { width } else { rng.pick(&[0, 1, 16, width, width / 2, u64::MAX]) };
        // Parts that start at one index of their buffers are fused after a skew.
        let start = if rng.one_in(2) { rng.below(16) } else { 0 };
        let mut arguments = vec![Argument::Value(k.to_le_bytes().into())];
        for param in &module.signature.params()[1..] {
            let (size, align) = (u64::from(param.layout.size()), u64::from(param.layout.align()));
            let is_short = run > 1 && rng.one_in(8);
            let len =
                if is_short { rng.below(width + 1) } else { rows * width + rng.pick(&[2, 300]) };
            let is_stray = run > 1 && rng.one_in(4);
            let address = if is_stray { align * rng.below(16) } else { 64 + start * size };
            assert_ne!(param.kind, ParamKind::Value);
            arguments.push(Argument::Slice { address, bytes: rng.bytes(len * size) });
        }
        assert_agree(&stages, [width, rows, 1], &arguments, case);
    }
    let is_vector = |values: &[_]| values.len() as u32 * module.entry.ty(values[0]).size() == 16;
    let (mut loads, mut stores) = (0, 0);
    module.entry.body.walk(&mut |inst| match inst {
        Inst::Load { results, .. } => loads += usize::from(is_vector(results)),
        Inst::Store { values, .. } => stores += usize::from(is_vector(values)),
        _ => {}
    });
    (loads, stores)
}

#[track_caller]
fn assert_vectors(params: &[&str], expected: (usize, usize), write: impl FnOnce(&mut Kernel)) {
    let mut kernel = Kernel::new(params);
    write(&mut kernel);
    let rows = if kernel.body.contains("%row") { 3 } else { 1 };
    let vectors = exercise(&kernel, &mut Rng(1), rows, 10, "a written case");
    assert_eq!(vectors, expected, "{}", kernel.stages().last().unwrap());
}

const WORDS: &[&str] = &["x: slice u32", "y: slice_mut u32"];

#[test]
fn saxpy() {
    assert_vectors(&["x: slice f32", "y: slice_mut f32"], (2, 1), |k| {
        let (x, y) = (k.load("f32", "@x[%i * 4]"), k.load("f32", "@y[%i * 4]"));
        let scaled = k.value(&format!("= fmul 1.5_f32, {x}"));
        let sum = k.value(&format!("= fadd {y}, {scaled}"));
        k.store("@y[%i * 4]", &sum);
    });
}

#[test]
fn arithmetic_waits_for_the_checks_and_loads_after_it() {
    let mut k = Kernel::new(&["x: slice f32", "y: slice_mut f32"]);
    k.line("%j = and %i, 0xffff_i64");
    let x = k.load("f32", "@x[%j * 4]");
    let scaled = k.value(&format!("= fmul 1.5_f32, {x}"));
    let y = k.load("f32", "@y[%j * 4]");
    let sum = k.value(&format!("= fadd {y}, {scaled}"));
    k.store("@y[%j * 4]", &sum);
    for variant in &k.stages()[2..] {
        let text = variant.to_string();
        assert!(text.rfind("load") < text.find("fmul"), "{text}");
    }
}

#[test]
fn saturating_add() {
    assert_vectors(&["a: slice u8", "b: slice u8", "y: slice_mut u8"], (2, 1), |k| {
        let (a, b) = (k.load("i8", "@a[%i * 1]"), k.load("i8", "@b[%i * 1]"));
        k.line(&format!("%room = not {a}\n%step = umin {b}, %room\n%sum = add {a}, %step"));
        k.store("@y[%i * 1]", "%sum");
    });
}

#[test]
fn three_fields_updated_in_turn() {
    assert_vectors(&["p: slice_mut [u32; 3]"], (3, 3), |k| {
        for field in ["@p[%i * 12 + 0]", "@p[%i * 12 + 4]", "@p[%i * 12 + 8]"] {
            let old = k.load("i32", field);
            let new = k.value(&format!("= add {old}, 1_i32"));
            k.store(field, &new);
        }
    });
}

#[test]
fn a_32_bit_index_behind_a_guard() {
    assert_vectors(WORDS, (1, 1), |k| {
        k.line("%short: i32 = truncate %i\n%n: i32 = truncate %k\n%inside = slt %short, %n");
        k.when("%inside", |k| {
            k.line("%j: i64 = sext %short");
            let x = k.load("i32", "@x[%j * 4]");
            k.store("@y[%j * 4]", &x);
        });
    });
}

#[test]
fn a_stencil_on_rows() {
    assert_vectors(WORDS, (1, 1), |k| {
        k.line("%start = mul %row, %k\n%at = add %start, %i\n%is_inner = ne %i, 0_i64");
        k.return_unless("%is_inner");
        k.line("%left = sub %at, 1_i64\n%right = add %at, 1_i64");
        let (left, right) = (k.load("i32", "@x[%left * 4]"), k.load("i32", "@x[%right * 4]"));
        let sum = k.value(&format!("= add {left}, {right}"));
        k.store("@y[%at * 4]", &sum);
    });
}

#[test]
fn a_stencil_with_clamps_and_a_branch_for_each_side() {
    for ty in ["i64", "i32"] {
        assert_vectors(WORDS, (1, 1), |k| {
            let cast = |k: &mut Kernel, op: &str, to: &str, value: &str| match ty {
                "i64" => value.to_owned(),
                _ => k.value(&format!(": {to} = {op} {value}")),
            };
            let [x, y, width] = ["%i", "%row", "%k"].map(|value| cast(k, "truncate", ty, value));
            k.line(&format!(
                "%start = mul {y}, {width}\n%last = sub {width}, 1_{ty}\n%after = add {x}, 1_{ty}
                %right = smin %after, %last\n%before = sub {x}, 1_{ty}\n%is_inner = slt 0_{ty}, {x}"
            ));
            let [own, left, right] = [&*x, "%before", "%right"].map(|column| {
                let at = k.value(&format!("= add %start, {column}"));
                format!("[{} * 4]", cast(k, "sext", "i64", &at))
            });
            let [center, right] = [&own, &right].map(|at| k.load("i32", &format!("@x{at}")));
            k.line("%left: i32 = if 'side %is_inner {");
            let left = k.load("i32", &format!("@x{left}"));
            k.line(&format!("break 'side {left}\n}} else {{ break 'side {center} }}"));
            k.line(&format!("%sides = sub %left, {right}\n%sum = add %sides, {center}"));
            k.store(&format!("@y{own}"), "%sum");
        });
    }
}

#[test]
fn a_stencil_that_divides_its_index_by_the_width() {
    for (remainder, less) in [("urem", "ult"), ("srem", "slt")] {
        assert_vectors(WORDS, (1, 1), |k| {
            k.line("%is_wide = slt 0_i64, %k\ncheck %is_wide else !bounds(%k, %k)");
            k.line(&format!("%column = {remainder} %i, %k\n%is_inner = {less} 0_i64, %column"));
            k.return_unless("%is_inner");
            k.line("%before = sub %i, 1_i64\n%low: i32 = truncate %column");
            let [center, left] = ["@x[%i * 4]", "@x[%before * 4]"].map(|at| k.load("i32", at));
            k.line(&format!("%both = sub {center}, {left}\n%sum = add %both, %low"));
            k.store("@y[%i * 4]", "%sum");
        });
    }
}

#[test]
fn a_gather_stays_per_lane() {
    assert_vectors(WORDS, (1, 1), |k| {
        let x = k.load("i32", "@x[%i * 4]");
        k.line(&format!("%wide: i64 = zext {x}\n%j = and %wide, 15_i64"));
        let gathered = k.load("i32", "@x[%j * 4]");
        k.store("@y[%i * 4]", &gathered);
    });
}

#[test]
fn a_conditional_store_is_not_blended() {
    assert_vectors(WORDS, (1, 0), |k| {
        let x = k.load("i32", "@x[%i * 4]");
        let positive = k.value(&format!("= slt 0_i32, {x}"));
        k.when(&positive, |k| k.store("@y[%i * 4]", &x));
    });
}

#[test]
fn a_kernel_whose_traffic_is_mostly_conditional_is_not_fused() {
    let mut k = Kernel::new(&["mask: slice bool", "y: slice_mut u32"]);
    let chosen = k.load("bool", "@mask[%i * 1]");
    k.when(&chosen, |k| k.store("@y[%i * 4]", "0_i32"));
    assert!(matches!(k.stages()[2].stage, Stage::Scheduled(s) if s.tile == s.group));
}

#[test]
fn a_thread_sees_its_own_stores_through_another_index() {
    assert_vectors(WORDS, (3, 2), |k| {
        k.line("%same = and %i, 0xffff_i64");
        let (x, before) = (k.load("i32", "@x[%i * 4]"), k.load("i32", "@y[%i * 4]"));
        k.store("@y[%same * 4]", &x);
        let after = k.load("i32", "@y[%i * 4]");
        let sum = k.value(&format!("= add {before}, {after}"));
        k.store("@y[%i * 4]", &sum);
        let again = k.load("i32", "@y[%same * 4]");
        let doubled = k.value(&format!("= mul {again}, 2_i32"));
        k.store("@y[%i * 4]", &doubled);
    });
}

#[test]
fn an_early_return_cuts_a_vector_short() {
    assert_vectors(WORDS, (1, 1), |k| {
        k.line("%past = ule 21_i64, %i\nif 'past %past {\nreturn\n} else {\nbreak 'past\n}");
        let x = k.load("i32", "@x[%i * 4]");
        k.store("@y[%i * 4]", &x);
    });
}

/// An element's layout, size, and the type and offset of each field.
type Element = (&'static str, u32, &'static [(&'static str, u32)]);

const ELEMENTS: &[Element] = &[
    ("u8", 1, &[("i8", 0)]),
    ("u8", 1, &[("i8", 0)]),
    ("bool", 1, &[("bool", 0)]),
    ("u16", 2, &[("i16", 0)]),
    ("u32", 4, &[("i32", 0)]),
    ("f32", 4, &[("f32", 0)]),
    ("f64", 8, &[("f64", 0)]),
    ("[u8; 3]", 3, &[("i8", 0), ("i8", 1), ("i8", 2)]),
    ("[u8; 4]", 4, &[("i8", 0), ("i8", 1), ("i8", 2), ("i8", 3)]),
    ("[u32; 3]", 12, &[("i32", 0), ("i32", 4), ("i32", 8)]),
    ("[u32; 1]", 4, &[("i32", 0), ("i16", 2), ("i8", 1)]),
    ("[u64; 2]", 16, &[("i64", 0), ("i32", 8), ("i16", 12), ("i8", 14), ("bool", 15)]),
];

/// Writes a kernel in which each thread reads anywhere in `a` and `b`, and reads and writes its own
/// elements of `y` and `z`.
struct RandomKernel<'a> {
    rng: &'a mut Rng,
    elements: [Element; 4],
    /// Bytes that are in scope.
    bytes: Vec<String>,
    /// Names for the index of the thread's own element.
    own: Vec<String>,
}

impl RandomKernel<'_> {
    fn byte(&mut self) -> String {
        let recent = self.bytes.len().saturating_sub(3);
        let from = if self.rng.one_in(4) { 0 } else { recent };
        self.rng.pick(&self.bytes[from..])
    }

    fn place(&mut self, buffer: usize, index: &str, offset: u32) -> String {
        let (name, size) = (["a", "b", "y", "z"][buffer], self.elements[buffer].1);
        format!("@{name}[{index} * {size} + {offset}]")
    }

    fn load(&mut self, k: &mut Kernel) {
        let (buffer, own) = (self.rng.below(4) as usize, self.rng.pick(&self.own));
        let index = match self.rng.below(if buffer < 2 { 12 } else { 1 }) {
            1 => k.value(&format!("= add {own}, 1_i64")),
            2 => {
                let is_inner = k.value(&format!("= ult 1_i64, {own}"));
                k.return_unless(&is_inner);
                k.value(&format!("= sub {own}, 2_i64"))
            }
            3 => k.value(&format!(": i64 = zext {}", self.byte())),
            4 => k.value("= and %k, 1_i64"),
            5 => k.value(&format!("= add {own}, %k")),
            6 => {
                let limit = self.rng.pick(&["%k", "2_i64"]);
                k.value(&format!("= {} {own}, {limit}", self.rng.pick(&["umin", "umax", "smin"])))
            }
            7 => {
                let is_inside = k.value(&format!("= ult {own}, %k"));
                k.value(&format!("= select {is_inside}, {own}, 0_i64"))
            }
            _ => own,
        };
        for &(ty, offset) in self.elements[buffer].2 {
            let mut value = k.load(ty, &self.place(buffer, &index, offset));
            if let Some(bits) = ty.strip_prefix('f') {
                value = k.value(&format!(": i{bits} = bitcast {value}"));
            }
            if ty == "bool" {
                value = k.value(&format!(": i8 = zext {value}"));
            } else if ty != "i8" {
                let wide = format!("i{}", &ty[1..]);
                let mixed = k.value(&format!("= urem {value}, 251_{wide}"));
                value = k.value(&format!(": i8 = truncate {mixed}"));
            }
            self.bytes.push(value);
        }
    }

    fn store(&mut self, k: &mut Kernel) {
        let (buffer, index) = (2 + self.rng.below(2) as usize, self.rng.pick(&self.own));
        for &(ty, offset) in self.elements[buffer].2 {
            let byte = self.byte();
            let value = match ty {
                _ if self.rng.one_in(10) => continue,
                "i8" => byte,
                "bool" => k.value(&format!("= slt {byte}, 0_i8")),
                "f32" | "f64" => k.value(&format!(": {ty} = s_to_float {byte}")),
                _ => k.value(&format!(": {ty} = sext {byte}")),
            };
            k.store(&self.place(buffer, &index, offset), &value);
        }
    }

    fn condition(&mut self, k: &mut Kernel) -> String {
        let op = self.rng.pick(&["ult", "ule", "slt", "ne"]);
        let left = match self.rng.below(4) {
            0 => return k.value(&format!("= {op} {}, 100_i8", self.byte())),
            1 => k.value("= sub 40_i64, %i"),
            2 => k.value("= add %i, 0x7ffffffffffffff5_i64"),
            _ => self.rng.pick(&self.own),
        };
        let right = self.rng.pick(&["%k", "21_i64"]);
        let (left, right) = if self.rng.one_in(3) { (right, &*left) } else { (&*left, right) };
        k.value(&format!("= {op} {left}, {right}"))
    }

    fn statement(&mut self, k: &mut Kernel) {
        let (a, b) = (self.byte(), self.byte());
        let definition = match self.rng.below(14) {
            0..3 => return self.load(k),
            3..6 => return self.store(k),
            6 => {
                let condition = self.condition(k);
                let label = k.name();
                let mut arms = [format!("{{\nbreak '{label}\n}}"), "{\nreturn\n}".into()];
                arms.rotate_left(self.rng.below(2) as usize);
                let [then, otherwise] = arms;
                return k.line(&format!("if '{label} {condition} {then} else {otherwise}"));
            }
            7 => {
                let (condition, known) = (self.condition(k), self.bytes.len());
                k.when(&condition, |k| (0..2).for_each(|_| self.statement(k)));
                return self.bytes.truncate(known);
            }
            8 => format!("= {} {a}, {}_i8", self.rng.pick(&["shl", "ushr"]), self.rng.below(8)),
            9 => {
                let room = k.value(&format!("= not {a}"));
                format!("= add {a}, {}", k.value(&format!("= umin {b}, {room}")))
            }
            _ => format!(
                "= {} {a}, {b}",
                self.rng.pick(&["add", "sub", "xor", "umin", "umax", "mul"])
            ),
        };
        self.bytes.push(k.value(&definition));
    }
}

#[test]
fn random_streaming_kernels() {
    let (seeds, mut vectorised) = (seeds(120), 0);
    for seed in seeds.clone() {
        let rng = &mut Rng(seed);
        let choices = if rng.one_in(4) { &ELEMENTS[..1] } else { ELEMENTS };
        let elements = [(); 4].map(|()| rng.pick(choices));
        let names = ["a: slice", "b: slice", "y: slice_mut", "z: slice_mut"];
        let params = [0, 1, 2, 3].map(|at| format!("{} {}", names[at], elements[at].0));
        let k = &mut Kernel::new(&params.each_ref().map(String::as_str));
        let rows = if rng.one_in(4) { 3 } else { 1 };
        k.line("%start = mul %row, %k\n%at = add %start, %i\n%small: i8 = truncate %k");
        let index = if rows > 1 { "%at" } else { "%i" };
        k.line(&format!("%short: i32 = truncate {index}\n%again: i64 = zext %short"));
        k.line(&format!("%irregular = and {index}, 0xffff_i64"));
        let own = [index, index, index, "%again", "%irregular"].map(String::from);
        let own = own[..rng.pick(&[1, 1, 4, 5])].to_vec();
        let bytes = vec!["%small".into(), "200_i8".into()];
        let mut writer = RandomKernel { rng, elements, bytes, own };
        writer.load(k);
        (0..writer.rng.below(9)).for_each(|_| writer.statement(k));
        writer.store(k);
        vectorised += usize::from(exercise(k, rng, rows, 5, &format!("seed {seed}")) != (0, 0));
    }
    assert!(3 * vectorised > seeds.count(), "only {vectorised} kernels were vectorised");
}
