//! Writes kernels that stream through slices: maps, stencils, filters and loops over rows.
//!
//! A thread reads anywhere in `a` and `b`, and reads and writes only its own elements of `y` and `z`.

use super::case::{Header, Kind};
use super::grammar::{arithmetic, forms};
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
pub fn program(seed: u64, has_groups: bool) -> String {
    let mut random = Random(Random(!seed).bits());
    let kind = match random.below(8) {
        _ if has_groups => Kind::Group,
        0 => Kind::Sum,
        1 => Kind::Group,
        _ => Kind::Plain,
    };
    // Threads are fused through a loop only if it is this plain.
    let is_filter = random.one_in(4);
    // They are coarsened only if the host can prove all their checks.
    let is_dense = kind == Kind::Plain && !is_filter && random.one_in(3);
    let work = random.pick(&NUMBERS[if is_filter { 3 } else { 0 }..]);
    let axes = random.pick(if is_dense { &[1, 2, 2, 2, 3] } else { &[1, 1, 1, 1, 2, 2, 3] });
    let slices = ["a", "b", "y", "z"].map(|name| {
        let (number, fields) = match random.below(if is_filter { 24 } else { 8 }) {
            0 => random.pick(&ARRAYS),
            1 => (random.pick(&NUMBERS), None),
            _ => (work, None),
        };
        let stride =
            if is_filter { 1 } else { random.pick(&[1, 1, 1, 1, 1, 1, 2, 3, 4, 4, 8, 18]) };
        let own =
            random.pick(&["i * ~", "i * ~", "i * ~", "i * ~ + 1", "i * ~ + p", "(i + p) * ~"]);
        Slice { name, fields, number, stride, own }
    });
    let strides = slices.each_ref().map(|slice| slice.stride);
    let header = Header { kind, axes, strides, seed: random.below(1 << 30) };
    let mut text = header.line();
    for (alias, Slice { number, fields, .. }) in ["A", "B", "Y", "Z"].iter().zip(&slices) {
        let element = fields.map_or(number.to_string(), |len| format!("[{number}; {len}]"));
        text += &format!("type {alias} = {element};\n");
    }
    let index = random.pick(&["usize", "usize", "usize", "u32", "i32", "i32", "isize"]);
    let place = place(&mut random, axes);
    text += &format!(
        "type I = {index};\ntype W = {work};\n\
         fn cell(at: [usize; 3], size: [usize; 3], [p, q, n, w]: [usize; 4], r: u32, \
         a: &[A], b: &[B], y: &mut [Y], z: &mut [Z]) -> u32 {{\n\
         let (p, n, w, r, width) = (p as I, n as I, w as I, r as I, size[0] as I);\n{place}\n\
         let (mut u, mut v) = (3 as W, n as W);\n"
    );
    if kind == Kind::Group {
        let shape @ [across, _] = header.group();
        text += &format!(
            "let [tx, ty] = in_group(at, {shape:?}).map(|it| it as I);\nlet rank = ty * {across} + tx;\n"
        );
    }
    let mut generator = Generator { random, kind, is_float: work.starts_with('f'), slices };
    let body = match is_dense {
        true => generator.expand("$limit\n$dense\n$store\n", 0),
        false => generator.body(is_filter),
    };
    indent(&(text + &body + "(u + v) as u32\n}\n"))
}

/// Defines the thread's `x`, `row`, `line` and `i`. One axis may be divided into rows.
fn place(random: &mut Random, axes: usize) -> &'static str {
    match axes {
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
    }
}

impl Generator {
    fn body(&mut self, is_filter: bool) -> String {
        let random = &mut self.random;
        let mut lines = vec!["$statement"; random.below(if is_filter { 2 } else { 4 })];
        for _ in 0..random.pick(&[0, 0, 0, 1, 1, 1, 2]).max(is_filter.into()) {
            let rule = if is_filter { "$filter" } else { "$loop" };
            lines.insert(random.below(lines.len() + 1), rule);
        }
        if self.kind == Kind::Group {
            for _ in 0..random.below(4) {
                lines.insert(random.below(lines.len() + 1), random.pick(&["$together", "$apart"]));
            }
        }
        lines.insert(0, random.pick(&["$exit", "v = $load;", "u = $value;"]));
        lines.push(match self.kind {
            Kind::Sum if !random.one_in(4) => "u = $value;",
            Kind::Group if random.one_in(3) => "$finale",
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
            "neighbours" => {
                let first = random.pick(&["i * ~", "i * ~", "i * 4", "i + p"]);
                (random.pick(forms("run")).replace('?', first), input)
            }
            "own" => ("(@[k as usize]# as W)".into(), input),
            "left" => ("#".into(), 0),
            "first" => ("#".into(), 1),
            "part" => return random.below(self.slices[slice].stride).to_string(),
            "store" => (self.store(output, "$part", "$cast", "#", "(u + v)"), output),
            "update" => {
                let own = self.slices[output].own;
                (format!("v = v + @[({own} + $part) $cast]# as W;"), output)
            }
            "scan" => {
                let Slice { own, number, .. } = self.slices[output];
                let step = format!(
                    "@[({own} + j) $cast]# = (@[({own} + j - 1) $cast]# as W + $slide) as {number};"
                );
                let end = random.pick(&["~", "n.min(~)"]);
                (format!("for j in 1..{end} {{\nlet j: I = j;\n{step}\n}}"), output)
            }
            "each" => (self.each(output), output),
            "iterate" => ("$walk".into(), input),
            "rearrange" => {
                let own = self.slices[output].own;
                (format!("let own = &mut @[({own}) as usize..][..~];\n$shuffle"), output)
            }
            "exit" if self.kind == Kind::Group => ("$together".into(), slice),
            "exit" if random.one_in(3) => {
                ("if v < u {\n$store\nreturn 0;\n}\nv = $load;\n$store".into(), slice)
            }
            "exit" if random.one_in(5) => ("if $condition { return 1; }".into(), slice),
            "exit" => ("if $border { return 2; }".into(), slice),
            _ => (random.pick(forms(rule)).to_owned(), slice),
        };
        self.expand(&template, slice)
    }

    fn store(&self, slice: usize, part: &str, cast: &str, field: &str, value: &str) -> String {
        let Slice { own, number, .. } = self.slices[slice];
        format!("@[({own} + {part}) {cast}]{field} = {value} as {number};")
    }

    /// Writes all of a thread's numbers in a slice, perhaps each from its own place in `a`.
    fn each(&mut self, slice: usize) -> String {
        let Slice { fields, stride, .. } = self.slices[slice];
        let a = &self.slices[0];
        let field = a.fields.map_or(String::new(), |len| format!("[c % {len}]"));
        let read = format!("(a[(i * {} + k) as usize]{field} as W + u)", a.stride);
        let value = self.random.pick(&[&*read, &read, "(u + k as W)"]);
        let store = self.store(slice, "k", "as usize", fields.map_or("", |_| "[c]"), value);
        let store = match self.random.below(4) {
            0 => format!("if i * ~ + k < @.len() as I {{\n{store}\n}}"),
            _ => store,
        };
        let count = fields.unwrap_or(1);
        format!("for k in 0..{stride} as I {{\nfor c in 0..{count}usize {{\n{store}\n}}\n}}")
    }
}
