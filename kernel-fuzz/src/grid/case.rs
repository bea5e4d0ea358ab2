//! The launches of a program: their sizes, their arguments, and where their slices lie.

use crate::random::Random;

/// The launches of each program.
const CASES: usize = 10;

/// What kind of kernel calls a program.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// It adds up what the threads return.
    Sum,
    Group,
}

/// What a program's launches follow from. Its first line lists the numbers.
pub struct Header {
    pub kind: Kind,
    pub axes: usize,
    /// The elements that a thread has of `a`, `b`, `y` and `z`.
    pub strides: [usize; 4],
    pub seed: usize,
}

/// One launch.
#[derive(Debug)]
pub struct Case {
    pub size: [usize; 3],
    /// The offset `p`, a number `q` that is about to wrap in 32 bits, the count `n` and the row's
    /// length `w`.
    pub numbers: [usize; 4],
    /// The specialization constant `r`.
    pub radius: u32,
    /// The elements in each slice.
    pub lens: [usize; 4],
    /// The elements before each slice in its buffer.
    pub starts: [usize; 4],
}

impl Header {
    pub fn line(&self) -> String {
        let Header { kind, axes, strides: [a, b, y, z], seed } = *self;
        format!("// {} {axes} {a} {b} {y} {z} {seed}\n", kind as usize)
    }

    pub fn of(program: &str) -> Option<Header> {
        let numbers = program.lines().next()?.split(' ').flat_map(str::parse);
        let [kind, axes, a, b, y, z, seed] = numbers.collect::<Vec<usize>>().try_into().ok()?;
        let kind = *[Kind::Plain, Kind::Sum, Kind::Group].get(kind)?;
        Some(Header { kind, axes, strides: [a, b, y, z], seed })
    }

    /// The shape of a group, if the program has groups.
    pub fn group(&self) -> [usize; 2] {
        // Only large ones are coarsened.
        let (threads, rows) = [(16, 2), (16, 2), (128, 2), (256, 4)][self.seed / 3 % 4];
        let rows = if self.axes > 1 && !self.seed.is_multiple_of(3) { rows } else { 1 };
        [threads / rows, rows]
    }

    pub fn cases(&self) -> Vec<Case> {
        let random = &mut Random(self.seed as u64);
        // A driver compiles afresh for each.
        let radii = [random.below(4), random.below(9)];
        (0..CASES).map(|at| self.case(random, at, radii[at % 2])).collect()
    }

    /// The first few are aligned and roomy, so that they take the fast paths.
    fn case(&self, random: &mut Random, at: usize, radius: usize) -> Case {
        let is_easy = at < 3;
        let mut width = match random.below(4) {
            _ if at == 2 && self.axes == 1 => random.between(1000, 1100),
            // These have room for a tile of coarsened threads.
            _ if at == 2 => random.between(128, 150),
            0 => 16 * random.between(1, 5),
            1 if !is_easy => random.between(1, 9),
            _ => random.between(10, 150),
        };
        let heights: &[usize] = if at == 2 { &[17, 35, 66] } else { &[1, 3, 4, 9] };
        let mut height = if self.axes > 1 { random.pick(heights) } else { 1 };
        if self.kind == Kind::Group {
            let [across, down] = self.group();
            (width, height) = (width.next_multiple_of(across), height.next_multiple_of(down));
        }
        let depth = if self.axes > 2 { random.between(1, 3) } else { 1 };
        let w = match self.axes {
            1 => random.pick(&[width, width, 16, 20, 37, 1]),
            _ => random.pick(&[width, width, width + 1, width.next_multiple_of(16)]),
        };
        let span = if self.axes > 1 { w * height * depth } else { width };
        let n = random.pick(&[0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 19, 37]);
        let edges = [usize::MAX, 1 << 31, (1 << 31) - 1, (1 << 32) - 1, 1 << 32, (1 << 63) - 1];
        let p = match random.below(6) {
            0 if !is_easy => random.pick(&edges) - random.pick(&[0, 0, 1, 5, 16, 40]),
            1 | 2 => 0,
            _ => random.pick(&[1, 2, 4, 16, 19, 48, 64]),
        };
        let q =
            random.pick(&[1 << 31, 1 << 32]) - random.pick(&[span / 2, span + n / 2, n / 2, 5000]);
        let skew = if is_easy || random.one_in(2) { 0 } else { random.below(16) };
        let mut lens = self.strides.map(|stride| span * stride.max(n) + 40 * w + 200);
        if !is_easy {
            // A slice that ends just where its accesses do, or nearly.
            let at = random.below(4);
            let needed = span * random.pick(&[self.strides[at], self.strides[at], 1, n]);
            let more = random.pick(&[0, 0, 1, 2, 3, n, radius, 2 * radius, p % 100, w]);
            let near = (needed + more).saturating_sub(random.below(2));
            lens[at] = random.pick(&[near, near, near, near, near, lens[at], near / 2, n, 1, 0]);
        }
        let starts = [(); 4].map(|()| match !is_easy && random.one_in(5) {
            true => random.below(16),
            false => skew,
        });
        Case {
            size: [width, height, depth],
            numbers: [p, q, n, w],
            radius: radius as u32,
            lens,
            starts,
        }
    }
}
