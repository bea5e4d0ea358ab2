//! Numbers a launch's threads, and says where each is.

use kernel_ir::{Axis, Group, Query};

/// A box of points, numbered with x fastest. There may be more than `u64::MAX`.
#[derive(Clone, Copy)]
struct Extent([u64; 3]);

/// Threads are numbered group by group. Each thread of a plain kernel counts as a group.
#[derive(Clone, Copy)]
pub struct Grid {
    groups: Extent,
    group: Extent,
    pub subgroup_size: usize,
}

impl Grid {
    /// A grid of `size` threads, rounded up to whole groups.
    pub fn new(size: [u64; 3], group: Option<Group>, subgroup_size: u32) -> Grid {
        let subgroup_size = group.and_then(|group| group.subgroup).unwrap_or(subgroup_size);
        let group = group.map_or([1; 3], |group| group.size.map(u64::from));
        let groups = Extent([0, 1, 2].map(|axis| size[axis].div_ceil(group[axis])));
        Grid { groups, group: Extent(group), subgroup_size: subgroup_size as usize }
    }

    pub fn threads(&self) -> u128 {
        self.groups.points().saturating_mul(self.group.points())
    }

    pub fn position(&self, thread: u128) -> [u64; 3] {
        let (group, member) = (thread / self.group.points(), thread % self.group.points());
        Axis::ALL.map(|axis| {
            self.groups.position(axis, group) * self.group.0[axis as usize]
                + self.group.position(axis, member)
        })
    }

    /// Answers a query for consecutive threads, which are of one group in a group kernel.
    pub fn answer(&self, query: Query, axis: Axis, first_thread: u128, answers: &mut [u64]) {
        let (group, member) =
            (first_thread / self.group.points(), first_thread % self.group.points());
        let mut by_member = |answer: fn(u64, u64) -> u64| {
            let members = answers.iter_mut().zip(member as u64..);
            members.for_each(|(slot, member)| *slot = answer(member, self.subgroup_size as u64));
        };
        match query {
            Query::SubgroupSize => by_member(|_, size| size),
            Query::SubgroupIndex => by_member(|member, size| member >> size.ilog2()),
            Query::SubgroupLane => by_member(|member, size| member & (size - 1)),
            Query::GridIndex if self.group.points() == 1 => self.groups.fill(axis, group, answers),
            Query::GridIndex => {
                let origin = self.groups.position(axis, group) * self.group.0[axis as usize];
                self.group.fill(axis, member, answers);
                answers.iter_mut().for_each(|position| *position += origin);
            }
            Query::GroupThread => self.group.fill(axis, member, answers),
            Query::GroupIndex => answers.fill(self.groups.position(axis, group)),
            Query::GridSize | Query::DispatchGroup => unreachable!("{query:?} is no position"),
        }
    }
}

impl Extent {
    fn points(self) -> u128 {
        self.0.iter().fold(1, |points, &size| points.saturating_mul(size.into()))
    }

    /// How many consecutive points have the same position on an axis.
    fn stride(self, axis: Axis) -> u128 {
        self.0[..axis as usize].iter().map(|&size| u128::from(size)).product()
    }

    fn position(self, axis: Axis, point: u128) -> u64 {
        (point / self.stride(axis) % u128::from(self.0[axis as usize])) as u64
    }

    /// Writes the positions along an axis of consecutive points.
    fn fill(self, axis: Axis, first: u128, mut positions: &mut [u64]) {
        let (size, stride) = (self.0[axis as usize], self.stride(axis));
        let mut next = self.position(axis, first);
        let mut repeats = stride - first % stride;
        while !positions.is_empty() {
            let run = if stride == 1 { u128::from(size - next) } else { repeats };
            let (run, rest) = positions.split_at_mut(run.min(positions.len() as u128) as usize);
            if stride == 1 {
                run.iter_mut().zip(next..size).for_each(|(position, at)| *position = at);
                next = 0;
            } else {
                run.fill(next);
                (next, repeats) = (if next + 1 == size { 0 } else { next + 1 }, stride);
            }
            positions = rest;
        }
    }
}
