//! Numbers a launch's threads, cuts them into cohorts, and says where each lane is.
//!
//! A *cohort* is the threads that one core runs together: a whole group, or one batch of a plain kernel.

use super::affine::Affine;
use super::mask::{CHUNK, LANES};
use super::registers::{Class, Register, Registers};
use super::running::Running;

/// Something about a thread's place, along an axis if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// In the grid.
    Grid(usize),
    /// In its group.
    InGroup(usize),
    /// That of its group.
    Group(usize),
    /// That of its subgroup.
    Subgroup,
    /// In its subgroup.
    InSubgroup,
}

/// A box of points, numbered with x fastest. No launch gets to the last if there are more than `u64::MAX`.
#[derive(Clone, Copy)]
struct Extent([u64; 3]);

/// Threads are numbered group by group.
#[derive(Clone, Copy)]
pub struct Grid {
    /// Each thread of a plain kernel counts as a group here.
    groups: Extent,
    group: Option<Extent>,
    subgroup_size: usize,
    /// No cohort crosses a multiple of so many threads.
    segment: u64,
    cohort: usize,
    /// In each segment.
    cohorts: u64,
}

impl Grid {
    /// At least `size` threads, in whole groups.
    pub fn of_groups(size: [u64; 3], group: [u32; 3], subgroup_size: usize) -> Grid {
        let group = Extent(group.map(u64::from));
        let groups = Extent([0, 1, 2].map(|axis| size[axis].div_ceil(group.0[axis])));
        let (segment, cohort) = (group.points(), group.points() as usize);
        Grid { groups, group: Some(group), subgroup_size, segment, cohort, cohorts: 1 }
    }

    /// `size` threads, in batches of up to `lanes`. These keep to rows and planes that are long enough to fill them.
    pub fn plain(size: [u64; 3], lanes: usize) -> Grid {
        let (groups, lanes) = (Extent(size), lanes.clamp(1, LANES) as u64);
        let sizes =
            [1, size[0], size[0].saturating_mul(size[1]), groups.points()].map(|it| it.max(1));
        let fills = (1..3).find(|&level| 2 * sizes[level] > lanes).unwrap_or(3);
        let (segment, unit) =
            (sizes[fills], if sizes[fills - 1] == 1 { CHUNK as u64 } else { sizes[fills - 1] });
        let most = if unit <= lanes { lanes / unit * unit } else { lanes };
        let cohort =
            segment.div_ceil(segment.div_ceil(most)).next_multiple_of(unit).min(most).min(segment);
        let cohorts = segment.div_ceil(cohort);
        Grid { groups, group: None, subgroup_size: 1, segment, cohort: cohort as usize, cohorts }
    }

    /// The size of a whole subgroup.
    pub fn subgroup_size(&self) -> usize {
        self.subgroup_size
    }

    /// The most threads in a cohort.
    pub fn cohort(&self) -> usize {
        self.cohort
    }

    /// How many cohorts there are.
    pub fn cohorts(&self) -> u64 {
        match self.group {
            Some(_) => self.groups.points(),
            None => (self.groups.points() / self.segment).saturating_mul(self.cohorts),
        }
    }

    /// The number of a cohort's first thread, and how many it has.
    pub fn threads_of(&self, cohort: u64) -> (u64, usize) {
        let start = cohort % self.cohorts * self.cohort as u64;
        (
            cohort / self.cohorts * self.segment + start,
            (self.segment - start).min(self.cohort as u64) as usize,
        )
    }

    /// A numbered thread's place in the grid.
    pub fn position(&self, thread: u64) -> [u64; 3] {
        let Some(group) = self.group else { return self.groups.position(thread) };
        let (origin, inner) =
            (self.groups.position(thread / self.segment), group.position(thread % self.segment));
        [0, 1, 2].map(|axis| origin[axis] * group.0[axis] + inner[axis])
    }

    /// Sets the registers of a batch that starts at a member of the cohort which starts at `first_thread`.
    pub(super) fn place(
        &self,
        positions: &[(Register, Position)],
        registers: &mut Registers,
        first_thread: u64,
        member: u64,
    ) {
        let (extent, point, group) = match self.group {
            Some(extent) => (extent, member, self.groups.position(first_thread / self.segment)),
            None => (self.groups, first_thread, [0; 3]),
        };
        let (at, axes) = extent.walk(point, &mut registers.running);
        let size = self.subgroup_size as u64;
        for &(register, position) in positions {
            let origin = |axis: usize| group[axis] * extent.0[axis];
            let affine = match position {
                Position::Grid(axis) => axes.map(|it| it.form(axis, origin(axis) + at[axis])),
                Position::InGroup(axis) => axes.map(|it| it.form(axis, at[axis])),
                Position::Group(axis) => Some(Affine::uniform(group[axis])),
                Position::Subgroup | Position::InSubgroup => {
                    let (at, axes) =
                        Extent([size, u64::MAX, 1]).walk(member, &mut registers.running);
                    let axis = usize::from(position == Position::Subgroup);
                    axes.map(|it| it.form(axis, at[axis]))
                }
            };
            match (affine, registers.cell(register).class) {
                (Some(affine), Class::Wide) => registers.set_affine(register, affine),
                (Some(affine), _) => registers.set_affine(register, affine.narrowed()),
                (None, _) => registers.set_each(register, |_, lane| {
                    let point = point + lane as u64;
                    match position {
                        Position::Grid(axis) => origin(axis) + extent.position(point)[axis],
                        Position::InGroup(axis) => extent.position(point)[axis],
                        Position::Group(axis) => group[axis],
                        Position::Subgroup => point >> size.trailing_zeros(),
                        Position::InSubgroup => point & (size - 1),
                    }
                }),
            }
        }
    }
}

impl Extent {
    fn points(self) -> u64 {
        self.0.iter().fold(1, |points, &size| points.saturating_mul(size))
    }

    fn position(self, point: u64) -> [u64; 3] {
        let [width, height, _] = self.0;
        if point < width {
            return [point, 0, 0];
        }
        let row = point / width;
        if row < height {
            [point % width, row, 0]
        } else {
            [point % width, row % height, row / height]
        }
    }

    /// The position of a batch's lane 0, which is at `point`, and how the others follow from it if they are affine.
    #[inline(always)]
    fn walk(self, point: u64, running: &mut Running) -> ([u64; 3], Option<Walk>) {
        let at = self.position(point);
        let mut axes = (0..3).filter(|&axis| self.0[axis] > 1);
        let along = axes.next().unwrap_or(0);
        let (width, end) = (self.0[along], at[along] + u64::from(running.last));
        if end < width {
            return (at, Some(Walk { along, down: None, width }));
        }
        let down = axes.next().filter(|&down| at[down] + end / width < self.0[down]);
        (
            at,
            (down.is_some() && running.adopt(width, at[along])).then_some(Walk {
                along,
                down,
                width,
            }),
        )
    }
}

/// Lanes go `along` one axis, and at each new row of `width`, `down` another.
#[derive(Clone, Copy)]
struct Walk {
    along: usize,
    down: Option<usize>,
    width: u64,
}

impl Walk {
    #[inline(always)]
    fn form(self, axis: usize, base: u64) -> Affine {
        match self.down {
            Some(_) if axis == self.along => {
                Affine { base, step: 1, jump: self.width.wrapping_neg() }
            }
            _ => Affine {
                base,
                step: (axis == self.along).into(),
                jump: (self.down == Some(axis)).into(),
            },
        }
    }
}
