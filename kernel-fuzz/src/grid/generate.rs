//! Writes kernels that stream through slices: maps, stencils, filters and loops over rows.
//!
//! A thread reads anywhere in `a` and `b`, and reads and writes only its own elements of `y` and `z`.
//! In the templates, `$name` is a choice among that rule's forms, `@` is a slice, `#` picks a number
//! out of one of its elements, and `~` is how many elements each thread has of it.

use super::case::{Header, Kind};
use crate::lines::indent;
use crate::random::Random;

/// The numbers that elements are made of.
const NUMBERS: [&str; 9] = ["u8", "u8", "u16", "u32", "u32", "f32", "f32", "u64", "f64"];
/// The elements that are arrays.
const ARRAYS: [(&str, Option<usize>); 6] = [
    ("u8", Some(3)),
    ("u8", Some(4)),
    ("u16", Some(2)),
    ("f32", Some(3)),
    ("u32", Some(4)),
    ("f64", Some(2)),
];

/// The forms of each rule. `I` is the type of indices, and `W` that of the values `u` and `v`.
fn forms(rule: &str) -> &'static [&'static str] {
    match rule {
        "small" => &["1", "1", "2", "3", "r", "r", "n"],
        "border" => &[
            "x < $small || x + $small >= width",
            "x == 0 || x == width - 1",
            "x < 3 || row < 1",
            "x < r || x >= width - r",
            "x < n",
            "i >= p",
            "i >= a.len() as I",
            "i + $small >= b.len() as I",
            "i + p < p",
            "i - p > 70",
            "$wrapping < 50",
            "$wrapping > i + 3",
        ],
        "condition" => &[
            "!($border)",
            "!($border)",
            "$border",
            "x > 0",
            "x + 1 < width",
            "i % 3 == 0",
            "n > 3",
            "u < v",
            "u as u8 % 4 != 0",
        ],
        "column" => &[
            "x",
            "x + $small",
            "(x + $small).min(width - 1)",
            "x.saturating_sub($small)",
            "x.max($small) - 1",
            "(x - $small).max(0)",
            "(if x == 0 { width - 1 } else { x - 1 })",
            "(if x + 1 < width { x + 1 } else { x })",
            "(x + 1) % width",
        ],
        "index" => &[
            "i * ~ + $part",
            "i * ~ + $part",
            "i * ~ + $part",
            "i",
            "i",
            "i + $small",
            "i + p",
            "i + p - $small",
            "i + 8 - $small",
            "i + w",
            "line + $column",
            "line + $column",
            "$odd",
            "$wrapping",
        ],
        "wrapping" => &[
            "((i as u32 + p as u32 + $small as u32) as I)",
            "((i as i32 + p as i32 - $small as i32) as I)",
            "((p as i32 - i as i32) as I)",
            "((i + p) as u32 as I - (p as u32 + 1) as I)",
            "((i + p) as u8 as I)",
            "((i + p) % w)",
            "((i + p) / w)",
        ],
        "near" => &[
            "i + j",
            "i + j",
            "i + 40 - j",
            "i + 40 + j - r",
            "i + j + p",
            "line + ($tap)",
            "line + ($tap).clamp(0, width - 1)",
            "line + ($tap).max(0).min(width - 1)",
            "line + (x + j).saturating_sub(r).min(width - 1)",
            "(i as i32 + j as i32 + p as i32) as I",
            "(i as u32 + 40 - j as u32 + p as u32) as I",
        ],
        "odd" => &["i - 1", "p - i", "i / 2", "n", "u as u8 as I", "i * p", "x * n", "i ^ 1"],
        "tap" => &["x + j", "x + j", "x + j - r", "x + r - j", "x - j", "x + j + p"],
        "moving" => &[
            "$near",
            "$near",
            "$near",
            "$near",
            "$near",
            "j",
            "j",
            "i * n + j",
            "i * n + j",
            "j * w + x",
            "i * ~ + j",
            "$jump",
        ],
        "jump" => &[
            "j * p",
            "p - j",
            "2 * j + i",
            "(i + j) % w",
            "j / n",
            "b[j as usize]$first as u8 as I",
        ],
        "read" => &[
            "(@[(?) as usize]# as W)",
            "(@[(?) as usize]# as W)",
            "(@[(?) as usize]# as W)",
            "(@[(?) as usize]# as W)",
            "(@[(?) as usize]# as W)",
            "(@[(?) as usize]# as W)",
            "@.get((?) as usize).map_or(7 as W, |&it| it# as W)",
            "(@[((?) as usize).min(@.len() - 1)]# as W)",
            "(if $condition { @[(?) as usize]# as W } else { v })",
        ],
        "range" => &[
            "0..n",
            "0..n",
            "0..=n",
            "0..2 * r + 1",
            "0..=2 * r",
            "0..4",
            "1..n",
            "r..n",
            "(0..n).rev()",
            "(0..n).step_by(2)",
            "(0..n).step_by(r as usize + 1)",
            "0..x % 7",
            "0 - r..=r",
        ],
        "window" => &[
            "i..i + n",
            "i..=i + r",
            "i - r..=i + r",
            "i + p..i + p + n",
            "i + p..=i + p + r",
            "i.saturating_sub(r)..(i + r + 1).min(a.len() as I)",
            "i * n..(i + 1) * n",
            "p..p + n",
        ],
        "skip" => &[
            "if x + j < r || x + j - r >= width { continue; }",
            "if i + j >= a.len() as I { break; }",
            "if $tap >= width { continue; }",
        ],
        "leave" => &[
            "$skip",
            "$skip",
            "if u as u8 % 16 == 3 { break; }",
            "if j == p { break; }",
            "assert!(j + i != p + 90, \"at {j}\");",
        ],
        "pass" => &["u = $fold;", "u = $fold;", "u = $fold;", "u = $fold;", "$leave", "$rare"],
        "rare" => &["v = v + $slide;", "$store", "if $tap < width { u = $fold; }", "$update"],
        "loop" => &[
            "for j in $range {\nlet j: I = j;\nu = $fold;\n}",
            "for j in $range {\nlet j: I = j;\n$pass\nu = $fold;\n}",
            "for j in $range {\nlet j: I = j;\n$pass\n$pass\n$pass\n}",
            "for k in $window {\nu = $own - u;\n}",
            "for k in $window {\nlet j = k - i;\nv = v + $own;\n$pass\n}",
            "let mut j: I = 0;\nwhile j < n {\nu = $fold;\nj += $step;\n}",
            "for k in 0..r.min(3) {\nlet (i, line) = (i + k * w, line + k * w);\nfor j in $range {\nlet j: I = j;\nu = $fold;\n}\n}",
            "for k in $far {\nlet j = k - p;\n$pass\nu = $fold;\n}",
            "let mut j = $start;\nfor _ in 0..n {\nu = $fold;\nj += $stride;\n}\nv = v + j as u8 as W;",
            "$iterate",
        ],
        "far" => {
            &["p..p + n", "p..=p + r", "p - r..=p", "(p..=p + n).rev()", "(p..p + n).step_by(3)"]
        }
        "start" => &["n", "p", "x", "r + 40"],
        "stride" => &["p", "w", "r", "!0", "!1", "!r"],
        "filter" => &[
            "for j in $count {\nlet j: I = j;\n$weigh\n}",
            "for j in $count {\nlet j: I = j;\n$skip\n$weigh\n}",
            "for j in $count {\nlet j: I = j;\nif $tap < width {\n$weigh\n}\nv = v + j as u8 as W;\n}",
            "for k in $window {\nu = $own - u;\n}",
            "for k in $window {\nlet j = k - i;\n$weigh\n}",
            "for k in $far {\nlet j = k - p;\n$weigh\n}",
        ],
        "count" => &["0..n", "0..=n", "0..2 * r + 1", "0..=2 * r", "r..n", "0 - r..=r"],
        "weigh" => &[
            "u = $sample - u;",
            "u = u + $sample * (b[(j + r) as usize]$first as u8 as W);",
            "(u, v) = ($sample - u, v + $sample);",
        ],
        "step" => &["1", "2", "r + 1"],
        "statement" => &[
            "u = $value;",
            "u = $value;",
            "v = $value;",
            "$store",
            "$update",
            "$each",
            "if $condition {\nu = $value;\n$store\n}",
            "if $condition {\nu = $value;\n} else {\nv = $load;\n}",
            "$exit",
        ],
        _ => unreachable!("no rule is called `{rule}`"),
    }
}

/// Arithmetic. That on floats stays far from overflow and from the subnormals.
fn arithmetic(rule: &str, is_float: bool) -> &'static [&'static str] {
    match (rule, is_float) {
        ("value", false) => &[
            "$load",
            "u + $load",
            "$load - $load + v",
            "u.saturating_add($load)",
            "$load.saturating_sub(v)",
            "$load.min($load) ^ u",
            "u.max($load) >> 1",
            "!$load & (v << 3)",
            "u * $load + i as W",
            "u + ($wrapping as u64 % 251) as W",
            "u + $load / (v | (n != 5) as W)",
        ],
        ("value", true) => &[
            "$load",
            "u + $load",
            "$load - $load + v",
            "u * 0.75 + $load",
            "$load + $load + $load - u",
            "u + 1.0 / ($load.abs() + 0.5).sqrt()",
            "v + i as u8 as W",
        ],
        ("fold", false) => &[
            "u.rotate_left(1) ^ $slide",
            "u * 3 + $slide * $slide",
            "u * 3 + $slide * (j as W)",
            "(u + $slide) % (w as W | 1) + u / 2",
        ],
        _ => &["$slide - u", "u + $slide * 0.75", "u + $slide * ($slide as u8 as W)"],
    }
}

struct Slice {
    name: &'static str,
    /// The numbers in an element that is an array.
    fields: Option<usize>,
    number: &'static str,
    stride: usize,
    /// The index of the thread's first element, if it writes to the slice.
    own: &'static str,
}

struct Generator {
    random: Random,
    kind: Kind,
    is_float: bool,
    slices: [Slice; 4],
}

/// The items of one program. Its entry is `cell`, which does the work of one thread.
pub fn program(seed: u64) -> String {
    let mut random = Random(Random(!seed).bits());
    let kind = match random.below(8) {
        0 => Kind::Sum,
        1 => Kind::Group,
        _ => Kind::Plain,
    };
    // Threads are fused through a loop only if it is this plain.
    let is_filter = random.one_in(4);
    let work = random.pick(&NUMBERS[if is_filter { 3 } else { 0 }..]);
    let axes = random.pick(&[1, 1, 1, 1, 2, 2, 3]);
    let slices = ["a", "b", "y", "z"].map(|name| {
        let (number, fields) = match random.below(if is_filter { 24 } else { 8 }) {
            0 => random.pick(&ARRAYS),
            1 => (random.pick(&NUMBERS), None),
            _ => (work, None),
        };
        let stride = if is_filter { 1 } else { random.pick(&[1, 1, 1, 1, 1, 1, 2, 3, 4, 8]) };
        let own =
            random.pick(&["i * ~", "i * ~", "i * ~", "i * ~ + 1", "i * ~ + p", "(i + p) * ~"]);
        Slice { name, fields, number, stride, own }
    });
    let strides = slices.each_ref().map(|slice| slice.stride);
    let mut text = Header { kind, axes, strides, seed: random.below(1 << 30) }.line();
    for (alias, Slice { number, fields, .. }) in ["A", "B", "Y", "Z"].iter().zip(&slices) {
        let element = fields.map_or(number.to_string(), |len| format!("[{number}; {len}]"));
        text += &format!("type {alias} = {element};\n");
    }
    let index = random.pick(&["usize", "usize", "usize", "u32", "i32", "i32", "isize"]);
    let place = match axes {
        1 if random.one_in(6) => {
            "let (x, row, width) = (at[0] as I % w, at[0] as I / w, w);\nlet line = row * w;\nlet i = line + x;"
        }
        1 if random.one_in(6) => {
            "let (i, width) = (at[0] as I, w);\nlet (x, row) = (i % w, i / w);\nlet line = row * w;"
        }
        1 => "let (x, row, line): (I, I, I) = (at[0] as I, 1, 0);\nlet i = x;",
        2 => "let (x, row) = (at[0] as I, at[1] as I);\nlet line = row * w;\nlet i = line + x;",
        _ => {
            "let (x, row) = (at[0] as I, at[1] as I);\nlet line = (at[2] as I * size[1] as I + row) * w;\nlet i = line + x;"
        }
    };
    text += &format!(
        "type I = {index};\ntype W = {work};\n\
         fn cell(at: [usize; 3], size: [usize; 3], [p, n, w]: [usize; 3], r: u32, \
         a: &[A], b: &[B], y: &mut [Y], z: &mut [Z]) -> u32 {{\n\
         let (p, n, w, r, width) = (p as I, n as I, w as I, r as I, size[0] as I);\n{place}\n\
         let (mut u, mut v) = (3 as W, n as W);\n"
    );
    let mut generator = Generator { random, kind, is_float: work.starts_with('f'), slices };
    indent(&(text + &generator.body(is_filter) + "(u + v) as u32\n}\n"))
}

impl Generator {
    fn body(&mut self, is_filter: bool) -> String {
        let random = &mut self.random;
        let mut lines = vec!["$statement"; random.below(if is_filter { 2 } else { 4 })];
        for _ in 0..random.pick(&[0, 0, 0, 1, 1, 1, 2]).max(is_filter.into()) {
            lines
                .insert(random.below(lines.len() + 1), if is_filter { "$filter" } else { "$loop" });
        }
        lines.insert(0, random.pick(&["$exit", "v = $load;", "u = $value;"]));
        lines.push(match self.kind {
            Kind::Sum if !random.one_in(4) => "u = $value;",
            _ => random.pick(&["$store", "$store", "$each"]),
        });
        self.expand(&(lines.join("\n") + "\n"), 0)
    }

    /// Replaces each rule in a template. `slice` is the one that `@` stands for.
    fn expand(&mut self, mut template: &str, slice: usize) -> String {
        let mut text = String::new();
        while let Some(at) = template.find(['$', '@', '#', '~']) {
            let (sign, rest) = template[at..].split_at(1);
            let is_name = |letter: char| sign == "$" && letter.is_ascii_lowercase();
            let (rule, rest) = rest.split_at(rest.find(|it| !is_name(it)).unwrap_or(rest.len()));
            let Slice { name, fields, stride, .. } = self.slices[slice];
            text += &template[..at];
            text += &match sign {
                "@" => name.to_owned(),
                "#" => fields.map_or(String::new(), |len| format!("[{}]", self.random.below(len))),
                "~" => stride.to_string(),
                _ => self.rule(rule, slice),
            };
            template = rest;
        }
        text + template
    }

    fn rule(&mut self, rule: &str, slice: usize) -> String {
        let random = &mut self.random;
        let (input, output) = (random.pick(&[0, 0, 1]), random.pick(&[2, 2, 3]));
        let (template, slice) = match rule {
            "value" | "fold" => (random.pick(arithmetic(rule, self.is_float)).into(), slice),
            "load" => (random.pick(forms("read")).replace('?', "$index"), input),
            "slide" => (random.pick(forms("read")).replace('?', "$moving"), input),
            "sample" => ("(@[($near) as usize]# as W)".into(), input),
            "own" => ("(@[k as usize]# as W)".into(), input),
            "first" => ("#".into(), 1),
            "part" => return random.below(self.slices[slice].stride).to_string(),
            "store" => (self.store(output, "$part", "#", "(u + v)"), output),
            "update" => {
                let own = self.slices[output].own;
                (format!("v = v + @[({own} + $part) as usize]# as W;"), output)
            }
            "each" => (self.each(output), output),
            "iterate" => {
                let run = random.pick(&["i as usize..(i + n) as usize", "(i * n) as usize.."]);
                let items = format!("@[{run}].iter().take(n as usize)");
                (
                    format!(
                        "for (&s, &t) in {items}.zip(b) {{\nu = s# as W - u + t$first as W;\n}}"
                    ),
                    input,
                )
            }
            "exit" if self.kind == Kind::Group => ("meet();".into(), slice),
            "exit" if random.one_in(5) => ("if $condition { return 1; }".into(), slice),
            "exit" => ("if $border { return 2; }".into(), slice),
            _ => (random.pick(forms(rule)).to_owned(), slice),
        };
        self.expand(&template, slice)
    }

    fn store(&self, slice: usize, part: &str, field: &str, value: &str) -> String {
        let Slice { own, number, .. } = self.slices[slice];
        format!("@[({own} + {part}) as usize]{field} = {value} as {number};")
    }

    /// Writes all of a thread's numbers in a slice, perhaps each from its own place in `a`.
    fn each(&mut self, slice: usize) -> String {
        let Slice { fields, stride, .. } = self.slices[slice];
        let a = &self.slices[0];
        let field = a.fields.map_or(String::new(), |len| format!("[c % {len}]"));
        let read = format!("(a[(i * {} + k) as usize]{field} as W + u)", a.stride);
        let value = self.random.pick(&[&*read, &read, "(u + k as W)"]);
        let store = self.store(slice, "k", fields.map_or("", |_| "[c]"), value);
        let store = match self.random.below(4) {
            0 => format!("if i * ~ + k < @.len() as I {{\n{store}\n}}"),
            _ => store,
        };
        let count = fields.unwrap_or(1);
        format!("for k in 0..{stride} as I {{\nfor c in 0..{count}usize {{\n{store}\n}}\n}}")
    }
}
