//! Chooses how an axis is split into passes, and a pass into stages.
//!
//! Costs are in trips through memory: 1 is a pass that runs as quickly as a copy. Their weights were
//! fitted to timings on Hopper.

use std::collections::HashMap;

use kernel_runtime::Device;

use super::butterfly::radices;
use super::pass::MAX_STAGES;
use super::precision::Precision;

/// Kernels count points in 31 bits.
pub const MAX_POINTS: usize = (1 << 31) - 1;
/// The bytes that memory moves at least, and those with which it is at its quickest.
const SECTOR: usize = 32;
const CACHE_LINE: usize = 128;
/// What Vulkan takes of a group's memory for itself, with room to spare.
const RESERVED: usize = 64;

/// An instance of the kernel for passes: its threads, and the points that each can hold.
#[derive(Clone, Copy)]
pub struct Group {
    pub threads: usize,
    pub points: usize,
}

/// How a group transforms its lines.
#[derive(Clone)]
pub struct Tiling {
    pub group: Group,
    /// Of each stage. The head's is 1 if there is only one other.
    pub radices: Vec<usize>,
    /// The butterflies of each thread of the head.
    pub count: usize,
    /// The lines of a group.
    pub lines: usize,
    pub cost: f64,
}

impl Tiling {
    pub fn len(&self) -> usize {
        self.radices.iter().product()
    }

    /// The points of each thread in a stage.
    pub fn points(&self, stage: usize) -> usize {
        self.radices[stage] * if stage == 0 { self.count } else { 1 }
    }

    /// The threads of each line in a stage.
    pub fn threads(&self, stage: usize) -> usize {
        self.len() / self.points(stage)
    }

    /// Whether the last stage leaves each point in the register where the head takes it.
    fn is_cyclic(&self) -> bool {
        self.count == self.group.points / self.radices[0]
            && self.points(0) == self.points(self.radices.len() - 1)
    }
}

/// The lines of one pass.
#[derive(Clone, Copy)]
pub struct Work {
    pub len: usize,
    pub lines: usize,
    /// Whether the lines are interleaved in the source, and in the target.
    pub is_strided: [bool; 2],
}

/// What a device offers to transforms of one precision.
pub struct Limits {
    groups: Vec<Group>,
    /// The floats that fit in a group's memory.
    pub tile: usize,
    /// The bytes of a point.
    point: usize,
    multiprocessors: usize,
}

impl Limits {
    pub fn of<T: Precision>(device: &Device) -> Limits {
        let capabilities = device.capabilities();
        let fits = |group: &Group| group.threads <= capabilities.max_group_size as usize;
        Limits {
            groups: T::GROUPS.iter().copied().filter(fits).collect(),
            tile: (capabilities.group_memory as usize - RESERVED) / size_of::<T>(),
            point: 2 * size_of::<T>(),
            multiprocessors: capabilities.multiprocessors.map_or(1, |count| count as usize),
        }
    }

    /// The best way to do `work` in one pass, if there is any.
    pub fn tile(&self, work: Work) -> Option<Tiling> {
        self.tilings(work).into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    /// The same for Bluestein's algorithm, whose tiling is of a padded length.
    pub fn tile_convolution(&self, work: Work) -> Option<Tiling> {
        let cost = |tiling: &Tiling| tiling.cost * tiling.len() as f64;
        let least = 2 * work.len - 1;
        (least..=least.next_power_of_two().min(self.tile))
            .filter(|&len| smooth_divisors(len).last() == Some(&len))
            .flat_map(|len| self.tilings(Work { len, ..work }))
            .filter(|tiling| tiling.is_cyclic())
            .min_by(|a, b| cost(a).total_cmp(&cost(b)))
    }

    /// The best passes for `lines` of `len` points that are `stride` apart, unless `len` has a prime
    /// factor with no butterfly.
    pub fn split(&self, len: usize, stride: usize, lines: usize) -> Option<Vec<Tiling>> {
        let divisors = smooth_divisors(len);
        if divisors.last() != Some(&len) {
            return None;
        }
        let mut known = HashMap::new();
        let mut tile = |part: usize, is_strided| {
            let work = Work { len: part, lines: len * lines / part, is_strided };
            known.entry((part, is_strided)).or_insert_with(|| self.tile(work)).clone()
        };
        // The best passes for each part of the length that may be left, from the least up.
        let mut best: HashMap<usize, Vec<Tiling>> = HashMap::new();
        for &rest in &divisors {
            let parts = divisors.iter().take_while(|&&part| part <= self.tile);
            let ways = parts.filter(|&&part| rest % part == 0).filter_map(|&part| {
                let later = if part == rest { &[][..] } else { best.get(&(rest / part))? };
                let first = tile(part, [stride > 1 || part < len, stride > 1 || rest < len])?;
                Some((first, later))
            });
            let total = |(first, later): &(Tiling, &[Tiling])| first.cost + cost(later);
            if let Some((first, later)) = ways.min_by(|a, b| total(a).total_cmp(&total(b))) {
                best.insert(rest, [&[first], later].concat());
            }
        }
        best.remove(&len)
    }

    /// The same for Bluestein's algorithm, with the length to which it pads, unless that is too long.
    pub fn split_convolution(
        &self,
        len: usize,
        stride: usize,
        lines: usize,
    ) -> Option<(usize, Vec<Tiling>)> {
        let padded =
            [1, 3, 5, 7, 9, 15].map(|odd| odd * (2 * len - 1).div_ceil(odd).next_power_of_two());
        let countable = padded.into_iter().filter(|len| len * lines <= MAX_POINTS);
        let total = |(len, passes): &(usize, Vec<Tiling>)| *len as f64 * cost(passes);
        let ways = countable.filter_map(|len| Some((len, self.split(len, stride, lines)?)));
        ways.min_by(|a, b| total(a).total_cmp(&total(b)))
    }

    fn tilings(&self, work: Work) -> Vec<Tiling> {
        let mut tilings = Vec::new();
        for &group in self.groups.iter().filter(|it| work.len <= it.threads * it.points) {
            for radices in factorings(work.len, group.points) {
                let rest = work.len / radices[0];
                // After a head of radix 1 there is no exchange, so one thread has the whole line.
                let least = if radices[0] == 1 { rest } else { 1 };
                let counts = (least..=group.points / radices[0]).rev();
                for count in counts.filter(|&count| rest.is_multiple_of(count)) {
                    let empty =
                        Tiling { group, radices: radices.clone(), count, lines: 0, cost: 0.0 };
                    tilings.extend(self.fill(empty, work));
                }
            }
        }
        tilings
    }

    /// Decides the lines of a group, and the cost.
    fn fill(&self, tiling: Tiling, work: Work) -> Option<Tiling> {
        let (group, stages) = (tiling.group, tiling.radices.len());
        let threads = (0..stages).map(|stage| tiling.threads(stage)).max()?;
        // A line of reals has one more point.
        let most = (group.threads / threads).min(self.tile / (work.len + 1));
        if most == 0 {
            return None;
        }
        let least = if work.is_strided.contains(&true) { SECTOR / self.point } else { 1 };
        let full = if most > least { most - most % least } else { most };
        // Little work is spread over more groups than it would fill.
        let lines = full.min(work.lines.div_ceil(self.multiprocessors).next_multiple_of(least));

        let ends = [tiling.threads(0), tiling.threads(stages - 1)];
        let runs = (0..2).map(|side| if work.is_strided[side] { full } else { ends[side] });
        let scattering: f64 = runs.map(|run| scattering(run * self.point)).sum();
        let room = group.threads * group.points;
        let idleness = room as f64 / (most * work.len) as f64 - 1.0;
        // Few large groups fit in a multiprocessor, so their loads and arithmetic overlap less.
        let bulk = (room * self.point) as f64 / (512 << 10) as f64;
        let cost = 1.0 + scattering + 0.25 * idleness + 0.06 * stages as f64 + 3.0 * bulk;
        Some(Tiling { lines, cost, ..tiling })
    }
}

/// What it adds to a pass to read, or to write, in runs of so many `bytes`.
fn scattering(bytes: usize) -> f64 {
    let shortfall = |unit: usize| (unit as f64 / bytes as f64 - 1.0).max(0.0);
    0.5 * shortfall(SECTOR) + 0.08 * shortfall(CACHE_LINE)
}

fn cost(passes: &[Tiling]) -> f64 {
    passes.iter().map(|tiling| tiling.cost).sum()
}

/// The divisors of `len` whose prime factors all have butterflies, in order.
fn smooth_divisors(len: usize) -> Vec<usize> {
    let mut divisors = vec![1];
    for prime in [2, 3, 5, 7, 11, 13] {
        let mut index = 0;
        while let Some(&divisor) = divisors.get(index) {
            divisors.extend(Some(divisor * prime).filter(|next| len.is_multiple_of(*next)));
            index += 1;
        }
    }
    divisors.sort_unstable();
    divisors
}

/// The lists of radices that make `len`.
fn factorings(len: usize, points: usize) -> Vec<Vec<usize>> {
    let later = radices(points, false);
    if len == 1 {
        return vec![vec![1]];
    }
    let mut whole: Vec<_> = later.iter().filter(|&&it| it == len).map(|_| vec![1, len]).collect();
    let heads = radices(points, true).iter().filter(|&&head| len.is_multiple_of(head));
    let mut open: Vec<_> = heads.map(|&head| (vec![head], len / head)).collect();
    // Threads of more points have one stage fewer.
    let most = if points == 16 { MAX_STAGES } else { MAX_STAGES - 1 };
    while let Some((chosen, rest)) = open.pop() {
        for &radix in later.iter().filter(|&&radix| rest % radix == 0) {
            let longer = [&chosen[..], &[radix]].concat();
            if radix == rest {
                whole.push(longer);
            } else if rest / radix <= points.pow((most - longer.len()) as u32) {
                open.push((longer, rest / radix));
            }
        }
    }
    whole
}
