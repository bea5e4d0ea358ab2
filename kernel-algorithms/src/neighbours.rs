//! A grid of cells that finds the points near a position, in your own kernels.
//!
//! ```
//! use kernel_algorithms::neighbours::{NeighbourGrid, Neighbours};
//! use kernel_runtime::prelude::*;
//!
//! #[kernel]
//! fn crowding(near: Neighbours<'_>, positions: &[[f32; 3]], counts: &mut [u32]) {
//!     let mut count = 0;
//!     near.for_each_within(positions[grid::index()], 1.0, |_| count += 1);
//!     counts[grid::index()] = count;
//! }
//!
//! let device = Device::best()?;
//! let positions = device.upload(&[[0.0, 0.0, 0.0], [9.0, 0.0, 0.0], [0.0, -0.5, 0.5]])?;
//! let mut cells = NeighbourGrid::new(&device, 3, 1.0, [8, 8, 8])?;
//! cells.build(&positions)?;
//! let mut counts = device.zeros(3)?;
//! crowding(cells.neighbours(), &positions, &mut counts).launch(&device, 3)?;
//! assert_eq!(counts.to_vec()?, [2, 1, 2]);
//! # Ok::<(), kernel_runtime::Error>(())
//! ```

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, Error};

pub use self::code::{Cells, Neighbour, Point};
use crate::arguments::{countable, refuse, same_device, sized};
use crate::search::first_where;
use crate::sort::sort_pairs;

/// Points, sorted by the cell that they are in. The cells repeat along each axis, so points may be anywhere.
#[derive(Debug)]
pub struct NeighbourGrid {
    cells: Cells,
    /// Where each cell's points start, and the end.
    starts: Buffer<u32>,
    points: Buffer<Point>,
}

impl NeighbourGrid {
    /// A grid for `len` points, which finds none until it is built. It has `shape` cubes with sides of
    /// `cell_size`. For a plane, give the last axis one cell.
    ///
    /// Any grid gives the same neighbours. It is quickest if a cell is about as large as a query's radius, and
    /// the cells cover most of the points.
    pub fn new(
        device: &Device,
        len: usize,
        cell_size: f32,
        shape: [usize; 3],
    ) -> Result<Self, Error> {
        let (function, scale) = ("NeighbourGrid::new", cell_size.recip());
        countable(function, len)?;
        if !(cell_size > 0.0 && cell_size.is_normal() && scale.is_normal()) {
            return refuse(function, format!("cannot make cells of size {cell_size:?}"));
        }
        let count = shape.into_iter().fold(1, usize::saturating_mul);
        if !(1..=i32::MAX as usize).contains(&count) {
            return refuse(function, format!("needs 1 to {} cells, not {shape:?}", i32::MAX));
        }
        let cells = Cells { scale, shape: shape.map(|len| len as u32) };
        let mut points = device.allocate(len)?;
        leave_unplaced(&mut points).launch(device, len)?;
        Ok(NeighbourGrid { cells, starts: device.zeros(count + 1)?, points })
    }

    /// Replaces the points. Kernels that were recorded with this grid see the new ones.
    pub fn build(&mut self, positions: &(impl AsSlice<[f32; 3]> + ?Sized)) -> Result<(), Error> {
        let (function, positions) = ("NeighbourGrid::build", positions.as_slice());
        let (device, len) = (positions.device(), self.points.len());
        same_device(function, ("self", self.points.slice(..)), ("positions", positions))?;
        sized(function, ("positions", positions), len, "as the grid was made for")?;
        // Earlier positions may have been poisoned.
        self.points.clear_fault();
        self.starts.clear_fault();
        let (mut keys, mut order) = (device.allocate(len)?, device.allocate(len)?);
        find_cells(self.cells, &positions, &mut keys, &mut order).launch(device, len)?;
        sort_pairs(&mut keys, &mut order)?;
        gather_points(&order, &positions, &mut self.points).launch(device, len)?;
        find_starts(&keys, &mut self.starts).launch(device, self.starts.len())
    }

    /// What to pass for a kernel's [`Neighbours`].
    pub fn neighbours(&self) -> NeighboursArgs<'_> {
        NeighboursArgs { cells: self.cells, starts: &self.starts, points: &self.points }
    }
}

#[kernel]
fn find_cells(cells: Cells, positions: &[[f32; 3]], keys: &mut [u32], order: &mut [u32]) {
    let at = grid::index();
    let place = |axis: usize| cells.wrap(axis, cells.along(positions[at][axis]));
    (keys[at], order[at]) = (cells.row(place(1), place(2)) + place(0), at as u32);
}

#[kernel]
fn leave_unplaced(points: &mut [Point]) {
    points[grid::index()] = Point { position: [f32::NAN; 3], index: grid::index() as u32 };
}

#[kernel]
fn gather_points(order: &[u32], positions: &[[f32; 3]], points: &mut [Point]) {
    let index = order[grid::index()];
    points[grid::index()] = Point { position: positions[index as usize], index };
}

#[kernel]
fn find_starts(keys: &[u32], starts: &mut [u32]) {
    let cell = grid::index() as u32;
    starts[grid::index()] = first_where(0, keys.len() as u32, |at| keys[at as usize] >= cell);
}

/// A [`NeighbourGrid`](super::NeighbourGrid) in a kernel.
#[device]
#[derive(Clone, Copy)]
pub struct Neighbours<'a> {
    cells: Cells,
    starts: &'a [u32],
    /// The points by cell. Threads that take them in this order make their queries quickest.
    pub points: &'a [Point],
}

#[device]
mod code {
    use super::Neighbours;
    /// The size and the number of a grid's cells.
    #[derive(Clone, Copy, Debug)]
    #[repr(C)]
    pub struct Cells {
        /// The cells in a unit of length.
        pub(super) scale: f32,
        pub(super) shape: [u32; 3],
    }

    impl Cells {
        /// Which of an endless line of cells has a coordinate. It never falls as that rises.
        pub(super) fn along(self, coordinate: f32) -> u32 {
            (coordinate * self.scale).floor() as i32 as u32 ^ 1 << 31
        }

        pub(super) fn wrap(self, axis: usize, cell: u32) -> u32 {
            cell % self.shape[axis]
        }

        /// The number of the first cell along x.
        pub(super) fn row(self, y: u32, z: u32) -> u32 {
            (z * self.shape[1] + y) * self.shape[0]
        }
    }

    /// One of a grid's points.
    #[derive(Clone, Copy, Debug)]
    #[repr(C)]
    pub struct Point {
        /// Where it was when the grid was built.
        pub position: [f32; 3],
        /// Its place among the positions.
        pub index: u32,
    }

    /// A point that a query has found.
    #[derive(Clone, Copy, Debug)]
    pub struct Neighbour {
        /// Its place among the positions.
        pub index: usize,
        /// Its position less the query's.
        pub offset: [f32; 3],
        /// The squares of the offset, added in their order.
        pub distance_squared: f32,
    }

    impl Neighbours<'_> {
        /// Calls `visit` once for each point that is no further than `radius` from `centre`, one at the centre
        /// too. The order is the same in every run and on every device.
        pub fn for_each_within(
            self,
            centre: [f32; 3],
            radius: f32,
            mut visit: impl FnMut(Neighbour),
        ) {
            // A square that overflows must not take in the points at infinity.
            let most =
                if radius.is_finite() { (radius * radius).min(f32::MAX) } else { radius * radius };
            // The rounding of a distance may let in a point that is just outside.
            let (cells, reach) = (self.cells, radius * (1.0 + 4.0 * f32::EPSILON));
            if radius.is_nan() | (radius < 0.0) {
                return;
            }
            // On each axis, the first cell and how many there are.
            let [x, y, z] = [0, 1, 2].map(|axis| {
                let [first, last] = [-reach, reach].map(|step| cells.along(centre[axis] + step));
                (cells.wrap(axis, first), last.saturating_sub(first).min(cells.shape[axis] - 1) + 1)
            });
            let wrapped = |axis: usize, cell: u32| cell.min(cell.wrapping_sub(cells.shape[axis]));
            let end = (x.0 + x.1).min(cells.shape[0]);
            for z in z.0..z.0 + z.1 {
                for y in y.0..y.0 + y.1 {
                    // A row's cells are neighbours in memory, apart from any that wrap around.
                    let row = cells.row(wrapped(1, y), wrapped(2, z));
                    let (mut first, mut last) = (x.0, end);
                    loop {
                        let [from, to] =
                            [first, last].map(|x| self.starts[(row + x) as usize] as usize);
                        for &Point { position, index } in &self.points[from..to] {
                            let offset = [0, 1, 2].map(|axis| position[axis] - centre[axis]);
                            let [a, b, c] = offset.map(|part| part * part);
                            let distance_squared = a + b + c;
                            if distance_squared <= most {
                                visit(Neighbour {
                                    index: index as usize,
                                    offset,
                                    distance_squared,
                                });
                            }
                        }
                        if (first == 0) | (x.0 + x.1 == end) {
                            break;
                        }
                        (first, last) = (0, x.0 + x.1 - end);
                    }
                }
            }
        }
    }
}
