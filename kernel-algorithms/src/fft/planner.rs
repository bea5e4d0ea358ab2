//! Turns the axes of a transform into steps.

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use super::complex::Scaling;
use super::divisor::Divisor;
use super::draft::{Draft, SOURCE, TARGET};
use super::pass::{Lines, Pass, Role, Weights};
use super::precision::Precision;
use super::roots::{Table, chirp, filter, root};
use super::step::{Kernel, Scratch, Step};
use super::tiling::{Limits, MAX_POINTS, Tiling, Work};
use crate::arguments::refuse;

/// The lines along one axis: `count` of them, whose `len` points are `stride` apart.
#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    stride: usize,
    count: usize,
}

impl Axis {
    fn rows(len: usize, count: usize) -> Axis {
        Axis { len, stride: 1, count }
    }

    fn work(self) -> Work {
        Work { len: self.len, lines: self.count, is_strided: [self.stride > 1; 2] }
    }
}

/// Gathers the steps of a transform, in order.
pub struct Planner<'a, T> {
    /// The function that its errors name.
    function: &'static str,
    device: &'a Device,
    limits: Limits,
    pub steps: Vec<Step<T>>,
}

impl<'a, T: Precision> Planner<'a, T> {
    pub fn new(function: &'static str, device: &'a Device) -> Self {
        Planner { function, device, limits: Limits::of::<T>(device), steps: Vec::new() }
    }

    /// Transforms along each of `outer`, which are the axes that come before one of `width` points.
    pub fn columns(&mut self, outer: &[usize], width: usize, points: usize) -> Result<(), Error> {
        let mut stride = width;
        for &len in outer.iter().rev().filter(|&&len| len > 1) {
            self.complex(Axis { len, stride, count: points / len })?;
            stride *= len;
        }
        Ok(())
    }

    pub fn complex_rows(&mut self, len: usize, count: usize) -> Result<(), Error> {
        self.complex(Axis::rows(len, count))
    }

    /// Takes rows of `len` reals to half their spectrum, which is doubled if `len` is even.
    pub fn real_rows_forward(&mut self, len: usize, count: usize) -> Result<(), Error> {
        let half = len / 2;
        if len % 2 == 1 {
            self.convert([len, len], [1, 2], count)?;
            self.complex_rows(len, count)?;
            self.convert([len, half + 1], [2, 2], count)
        } else if let Some(tiling) = self.single_pass(half, count) {
            self.real_pass(Role::FromReal, &tiling, [half, half + 1], count)
        } else {
            self.complex_rows(half, count)?;
            self.untangle([half, half + 1], count)
        }
    }

    /// Takes halves of spectra to rows of `len` reals.
    pub fn real_rows_inverse(&mut self, len: usize, count: usize) -> Result<(), Error> {
        let half = len / 2;
        if len % 2 == 1 {
            self.convert([half + 1, len], [2, 2], count)?;
            self.complex_rows(len, count)?;
            self.convert([len, len], [2, 1], count)
        } else if let Some(tiling) = self.single_pass(half, count) {
            self.real_pass(Role::ToReal, &tiling, [half + 1, half], count)
        } else {
            self.untangle([half + 1, half], count)?;
            self.complex_rows(half, count)
        }
    }

    fn single_pass(&self, len: usize, count: usize) -> Option<Tiling> {
        self.limits.tile(Axis::rows(len, count).work())
    }

    fn complex(&mut self, axis: Axis) -> Result<(), Error> {
        if let Some(tilings) = self.limits.split(axis.len, axis.stride, axis.count) {
            self.passes(axis, &tilings).into_iter().try_for_each(|draft| self.push_pass(draft))
        } else if let Some(tiling) = self.limits.tile_convolution(axis.work()) {
            self.short_convolution(axis, &tiling)
        } else {
            self.long_convolution(axis)
        }
    }

    /// Stockham's algorithm again, with a pass for each radix.
    fn passes(&self, axis: Axis, tilings: &[Tiling]) -> Vec<Draft<T>> {
        let mut rest = axis.len;
        let pass = |tiling: &Tiling| {
            let len = tiling.len();
            let lines = |apart: usize| lines(len, axis.stride * apart);
            let sides = [lines(axis.len / len), lines(axis.len / rest)];
            let mut draft = Draft::new(&self.limits, tiling, sides, axis.count * axis.len / len);
            if len < rest {
                (draft.pass.role, draft.pass.roots) =
                    (Role::Twiddled, draft.table.append_roots(rest));
            }
            rest /= len;
            draft
        };
        tilings.iter().map(pass).collect()
    }

    fn real_pass(
        &mut self,
        role: Role,
        tiling: &Tiling,
        lens: [usize; 2],
        count: usize,
    ) -> Result<(), Error> {
        let mut draft = Draft::new(&self.limits, tiling, lens.map(|len| lines(len, 1)), count);
        let pairs = tiling.len() as u64;
        let factors = draft.weights(SOURCE, 1, (0..pairs).map(|k| root(k, 2 * pairs)));
        let tile = draft.pass.tile.max(draft.pass.lines * draft.pass.target.run);
        draft.pass = Pass { role, factors, tile, ..draft.pass };
        self.push_pass(draft)
    }

    /// Bluestein's algorithm in one pass.
    fn short_convolution(&mut self, axis: Axis, tiling: &Tiling) -> Result<(), Error> {
        let cut = Lines { is_cut: true, ..lines(axis.len, axis.stride) };
        let mut draft = Draft::new(&self.limits, tiling, [cut; 2], axis.count);
        let chirp = draft.weights(SOURCE, axis.stride, chirp(axis.len, tiling.len()));
        let factors = draft.weights(SOURCE, axis.stride, filter(axis.len, tiling.len()));
        draft.pass = Pass { role: Role::Convolution, weights: [chirp; 2], factors, ..draft.pass };
        self.push_pass(draft)?;
        self.transform_filter(factors)
    }

    /// Bluestein's algorithm as two transforms, whose first and last passes apply the weights.
    fn long_convolution(&mut self, axis: Axis) -> Result<(), Error> {
        let Axis { len, stride, count } = axis;
        let Some((padded, tilings)) = self.limits.split_convolution(len, stride, count) else {
            let reason =
                format!("would have to pad the length {len} to over {MAX_POINTS} points in all");
            return refuse(self.function, reason);
        };
        let run = (len * stride) as u32;
        for (index, mut draft) in
            self.passes(Axis { len: padded, ..axis }, &tilings).into_iter().enumerate()
        {
            if index == 0 {
                draft.pass.source = Lines { run, is_cut: true, ..draft.pass.source };
                draft.pass.weights[SOURCE] = draft.weights(SOURCE, stride, chirp(len, padded));
            }
            self.push_pass(draft)?;
        }
        for (index, mut draft) in
            self.passes(Axis { len: padded, ..axis }, &tilings).into_iter().enumerate()
        {
            // These passes work on conjugates.
            draft.is_reversed = true;
            if index + 1 == tilings.len() {
                let chirp = chirp(len, padded).map(|[re, im]| [re, -im]);
                draft.pass.target = Lines { run, is_cut: true, ..draft.pass.target };
                draft.pass.weights[TARGET] = draft.weights(TARGET, stride, chirp);
            }
            if index == 0 {
                let filter = draft.weights(SOURCE, stride, filter(len, padded));
                draft.pass.weights[SOURCE] = filter;
                self.push_pass(draft)?;
                self.transform_filter(filter)?;
            } else {
                self.push_pass(draft)?;
            }
        }
        Ok(())
    }

    /// Transforms the weights at the end of the last step's table.
    fn transform_filter(&mut self, filter: Weights) -> Result<(), Error> {
        let mut planner = Planner::<T>::new(self.function, self.device);
        let table = &mut self.steps.last_mut().expect("a step has the filter").table;
        let mut filter = table.slice_mut(filter.start as usize..);
        planner.complex_rows(filter.len(), 1)?;
        let floats = filter.cast_mut::<T>().expect("a point is two floats");
        let scaling = Scaling { sign: T::ONE, factor: T::ONE };
        Scratch::new(self.device)?.run(&planner.steps, scaling, None, floats)
    }

    fn untangle(&mut self, [from, to]: [usize; 2], count: usize) -> Result<(), Error> {
        let mut table = Table(Vec::new());
        let roots = table.append_roots(2 * from.min(to));
        self.push(
            Kernel::Untangle { lens: [from as u32, to as u32], roots },
            &table,
            2 * to * count,
        )
    }

    fn convert(&mut self, lens: [usize; 2], parts: [usize; 2], count: usize) -> Result<(), Error> {
        let kernel = Kernel::Convert { lens: lens.map(|len| len as u32), parts };
        self.push(kernel, &Table(Vec::new()), parts[1] * lens[1] * count)
    }

    fn push_pass(&mut self, draft: Draft<T>) -> Result<(), Error> {
        self.steps.push(draft.finish(self.device)?);
        Ok(())
    }

    fn push(&mut self, kernel: Kernel, table: &Table<T>, len: usize) -> Result<(), Error> {
        let table = self.device.upload(&table.0)?;
        self.steps.push(Step { kernel, table, len, is_reversed: false });
        Ok(())
    }
}

/// Whole lines of `len` points that are `stride` apart.
fn lines(len: usize, stride: usize) -> Lines {
    Lines { run: (len * stride) as u32, stride: Divisor::new(stride), is_cut: false }
}
