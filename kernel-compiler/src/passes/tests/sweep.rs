//! Filters: that threads are fused through their loops, and agree with unfused ones at every radius,
//! length and alignment.

use kernel_ir::{Inst, Module, Stage};

use super::writer::Kernel;
use super::{Argument, Rng, assert_agree, seeds};

/// The values that the counter takes, for a radius `r` in the thread at `i`.
#[derive(Clone, Copy, Debug)]
enum Range {
    /// `0..2 * r + 1`
    Odd,
    /// `0..r`
    Short,
    /// `0..=2 * r`
    Inclusive,
    /// `-r..=r`
    Signed,
    /// `i - r..=i + r`
    Around,
    /// `i.saturating_sub(r)..(i + r + 1).min(len)`
    Cut,
}

/// What an iteration does about the ends of the slice.
#[derive(Clone, Copy, Debug)]
enum Edge {
    Panic,
    Return,
    Clamp,
    Test,
    Skip,
    Stop,
}

#[derive(Clone, Copy, Debug)]
struct Filter {
    /// The type of the counter and the index.
    ty: &'static str,
    /// The size of an element.
    size: u64,
    range: Range,
    edge: Edge,
    is_reversed: bool,
    /// Whether the radius is taken off the index.
    is_centred: bool,
    /// The index into `w`, if it is read.
    weight: Option<&'static str>,
}

const PLAIN: Filter = Filter {
    ty: "i64",
    size: 4,
    range: Range::Odd,
    edge: Edge::Panic,
    is_reversed: false,
    is_centred: false,
    weight: None,
};

impl Filter {
    fn stages(self) -> Vec<Module> {
        let Filter { ty, size, .. } = self;
        let (bits, zero, one) = (8 * size, format!("0_{ty}"), format!("1_{ty}"));
        let params = ["x: slice", "w: slice", "y: slice_mut"].map(|it| format!("{it} u{bits}"));
        let k = &mut Kernel::new(&params.each_ref().map(String::as_str));
        let [narrow, widen] = ["truncate", "sext"].map(|cast| {
            move |to: &str, value: &str| match ty {
                "i64" => format!("= add {value}, 0_i64"),
                _ => format!(": {to} = {cast} {value}"),
            }
        });
        k.line("%count = len @x");
        for (name, value) in [("%own", "%i"), ("%r", "%k"), ("%len", "%count")] {
            k.line(&format!("{name} {}", narrow(ty, value)));
        }
        k.line(&format!(
            "%twice = add %r, %r\n%odd = add %twice, {one}\n%minus = neg %r\n%left = sub %own, %r
            %right = add %own, %r\n%near = umin %own, %r\n%from = sub %own, %near
            %past = add %right, {one}\n%to = umin %past, %len\n%last = sub %len, {one}"
        ));
        if let Edge::Return = self.edge {
            k.line("%after = ule %r, %own\n%before = ult %right, %len\n%is = and %after, %before");
            k.return_unless("%is");
        }

        let (start, end, sign, is_inclusive) = match self.range {
            Range::Odd => (&*zero, "%odd", 'u', false),
            Range::Short => (&*zero, "%r", 's', false),
            Range::Inclusive => (&*zero, "%twice", 'u', true),
            Range::Signed => ("%minus", "%r", 's', true),
            Range::Around => ("%left", "%right", 's', true),
            Range::Cut => ("%from", "%to", 'u', false),
        };
        k.line(&format!(
            "%sum: i{bits} = loop 'l (%j = {start}, %done = false, %acc = 1_i{bits}) {{
            if 'done %done {{ break 'l %acc }} else {{ break 'done }}
            %more = {sign}{} %j, {end}\nif 'more %more {{ break 'more }} else {{ break 'l %acc }}
            %up = add %j, {one}\n%below = {sign}lt %j, {end}
            %held = select %below, %up, %j\n%ends = not %below",
            if is_inclusive { "le" } else { "lt" }
        ));
        let next = if is_inclusive { "%held, %ends" } else { "%up, false" };
        let mut index = match self.range {
            Range::Around | Range::Cut => "%j".to_owned(),
            _ if self.is_reversed => k.value("= sub %right, %j"),
            _ => k.value(if self.is_centred { "= add %left, %j" } else { "= add %own, %j" }),
        };
        k.line(&format!(
            "%low = sle {zero}, {index}\n%high = slt {index}, %len\n%inside = and %low, %high"
        ));
        match self.edge {
            Edge::Panic | Edge::Return => {}
            Edge::Clamp => {
                k.line(&format!("%raised = smax {index}, {zero}"));
                index = k.value("= smin %raised, %last");
            }
            Edge::Test => k.line(&format!("%term: i{bits} = if 'in %inside {{")),
            Edge::Skip => k.line(&format!(
                "if 'in %inside {{ break 'in }} else {{ continue 'l {next}, %acc }}"
            )),
            Edge::Stop => k.line("if 'in %inside { break 'in } else { break 'l %acc }"),
        }
        k.line(&format!("%at {}", widen("i64", &index)));
        let mut term = k.load(&format!("i{bits}"), &format!("@x[%at * {size}]"));
        if let Some(index) = self.weight {
            k.line(&format!("%gone = sub %j, {start}\n%tap {}", widen("i64", "%gone")));
            k.line("%mirrored = sub %i, %tap\n%back = add %mirrored, 19_i64");
            let weight = k.load(&format!("i{bits}"), &format!("@w[{index} * {size}]"));
            term = k.value(&format!("= xor {term}, {weight}"));
        }
        if let Edge::Test = self.edge {
            k.line(&format!("break 'in {term}\n}} else {{ break 'in 7_i{bits} }}"));
            term = "%term".into();
        }
        // The result depends on the order of the iterations.
        k.line(&format!(
            "%old = mul %acc, 31_i{bits}\n%new = add %old, {term}\ncontinue 'l {next}, %new\n}}"
        ));
        k.store(&format!("@y[%i * {size}]"), "%sum");
        k.stages()
    }

    /// Compares the stages at some radii, and gives whether a loop loads vectors for fused threads.
    fn exercise(self, rng: &mut Rng, radii: impl Iterator<Item = u64>) -> bool {
        let (stages, size) = (self.stages(), self.size);
        for radius in radii {
            let (width, shared) = (1 + rng.below(40), rng.below(4));
            let mut arguments = vec![Argument::Value(radius.to_le_bytes().into())];
            for reach in [2 * radius, 2 * radius + 20, 0] {
                let spare = if rng.one_in(2) { 0 } else { rng.below(9) };
                let len = (width + reach + spare).saturating_sub(u64::from(rng.one_in(12)));
                let address = size * if rng.one_in(5) { rng.below(4) } else { shared };
                arguments.push(Argument::Slice { address, bytes: rng.bytes(size * len) });
            }
            assert_agree(&stages, [width, 1, 1], &arguments, &format!("{self:?}, radius {radius}"));
        }
        let (module, mut has_vectors) = (stages.last().unwrap(), false);
        module.entry.body.walk(&mut |inst| {
            if let Inst::Loop { body, .. } = inst {
                has_vectors |= body.insts.iter().any(|inst| {
                    matches!(inst, Inst::Load { results, .. } if results.len() as u64 * size == 16)
                });
            }
        });
        has_vectors && matches!(module.stage, Stage::Scheduled(it) if it.tile != it.group)
    }
}

#[test]
fn the_usual_filters_are_fused() {
    let signed = Filter { ty: "i32", range: Range::Signed, ..PLAIN };
    for filter in [
        PLAIN,
        Filter { size: 8, range: Range::Short, ..PLAIN },
        Filter { range: Range::Inclusive, is_reversed: true, edge: Edge::Return, ..PLAIN },
        Filter { is_centred: true, edge: Edge::Return, weight: Some("%tap"), ..PLAIN },
        Filter { range: Range::Around, edge: Edge::Return, ..PLAIN },
        Filter { range: Range::Cut, ..PLAIN },
        Filter { weight: Some("%at"), ..PLAIN },
        Filter { edge: Edge::Clamp, ..signed },
        Filter { edge: Edge::Test, ..signed },
        Filter { edge: Edge::Skip, ..signed },
    ] {
        let is_fused = filter.exercise(&mut Rng(1), 0..10);
        assert!(is_fused, "{filter:?}\n{}", filter.stages().last().unwrap());
    }
}

#[test]
fn an_index_that_wraps_between_the_first_iteration_and_the_last_is_still_checked() {
    let mut k = Kernel::new(&["x: slice u32", "y: slice_mut u32"]);
    k.line(
        "%own: i32 = truncate %i\n%start = add %own, -12_i32\n%n: i32 = truncate %k
        %sum: i32 = loop 'l (%j = 0_i32, %acc = 0_i32) {
        %more = ult %j, %n\nif 'more %more { break 'more } else { break 'l %acc }
        %moving = add %start, %j\n%is = ule %moving, -3_i32\n%wide: i64 = zext %j
        check %is else !bounds(%k, %wide)\n%at = add %i, %wide",
    );
    let term = k.load("i32", "@x[%at * 4]");
    k.line(&format!("%new = add %acc, {term}\n%up = add %j, 1_i32\ncontinue 'l %up, %new\n}}"));
    k.store("@y[%i * 4]", "%sum");
    let (stages, rng) = (k.stages(), &mut Rng(1));
    for iterations in [0u64, 3, 13, 20] {
        let [x, y] = [(); 2].map(|()| Argument::Slice { address: 0, bytes: rng.bytes(160) });
        let arguments = [Argument::Value(iterations.to_le_bytes().into()), x, y];
        assert_agree(&stages, [8, 1, 1], &arguments, "a wrapping index");
    }
}

#[test]
fn random_filters() {
    use {Edge::*, Range::*};
    let (seeds, mut fused) = (seeds(30), 0);
    for seed in seeds.clone() {
        let rng = &mut Rng(seed);
        let filter = Filter {
            ty: rng.pick(&["i32", "i64"]),
            size: rng.pick(&[4, 4, 8]),
            range: rng.pick(&[Odd, Short, Inclusive, Signed, Around, Cut]),
            edge: rng.pick(&[Panic, Return, Clamp, Test, Skip, Stop]),
            is_reversed: rng.one_in(3),
            is_centred: rng.one_in(2),
            weight: rng.pick(&[None, None, Some("%tap"), Some("%at"), Some("%back"), Some("%i")]),
        };
        fused += usize::from(filter.exercise(rng, 0..10));
    }
    assert!(2 * fused > seeds.count(), "only {fused} filters were fused");
}
