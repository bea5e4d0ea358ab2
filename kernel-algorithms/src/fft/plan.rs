//! The plans that callers hold, and the checks of what they pass.

use std::fmt;

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, Slice, SliceMut};

use super::complex::{Complex, Scaling};
use super::planner::Planner;
use super::precision::{Point, Precision};
use super::step::{Scratch, Step};
use super::tiling::MAX_POINTS;
use crate::arguments::may_wait;
use crate::arguments::{Named, refuse};

/// A plan whose tables were only recorded would have none until a replay.
const PLAN_FIRST: &str = "make the plan before the capture";

const FLOATS: &str = "a point is two floats";

/// What results are divided by, where `n` is the product of the shape. The names are numpy's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Normalization {
    /// Nothing, as in cuFFT, FFTW and rustfft. A transform and its inverse multiply by `n`.
    #[default]
    None,
    /// The inverse is divided by `n`, as numpy does by default.
    Backward,
    /// Both directions are divided by `sqrt(n)`, which keeps the norm.
    Ortho,
    /// The forward transform is divided by `n`.
    Forward,
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Inverse,
}

/// What the two kinds of plan share.
#[derive(Debug)]
struct Problem {
    shape: Vec<usize>,
    batch: usize,
    normalization: Normalization,
}

impl Problem {
    fn new(function: &str, shape: &[usize], batch: usize) -> Result<Problem, Error> {
        if !(1..=3).contains(&shape.len()) {
            return refuse(function, format!("takes a shape of 1 to 3 axes, not {}", shape.len()));
        }
        if shape.contains(&0) {
            return refuse(
                function,
                format!("needs a point on each axis, but the shape is {shape:?}"),
            );
        }
        let points = shape.iter().try_fold(batch.max(1), |points, &len| points.checked_mul(len));
        if points.is_none_or(|points| points > MAX_POINTS) {
            let reason = format!("takes at most {MAX_POINTS} points, not {batch} of {shape:?}");
            return refuse(function, reason);
        }
        Ok(Problem { shape: shape.to_vec(), batch, normalization: Normalization::None })
    }

    /// The axes before the last, the last, and the number of rows along that.
    fn rows(&self) -> (&[usize], usize, usize) {
        let (&width, outer) = self.shape.split_last().expect("a shape has an axis");
        (outer, width, self.batch * outer.iter().product::<usize>())
    }

    /// `gain` is what the steps themselves multiply by.
    fn scaling<T: Float>(&self, direction: Direction, gain: f64) -> Scaling<T> {
        let n = self.shape.iter().product::<usize>() as f64;
        let divisor = match (self.normalization, direction) {
            (Normalization::Ortho, _) => n.sqrt(),
            (Normalization::Forward, Direction::Forward) => n,
            (Normalization::Backward, Direction::Inverse) => n,
            _ => 1.0,
        };
        let sign = if let Direction::Forward = direction { T::ONE } else { -T::ONE };
        Scaling { sign, factor: T::from_f64(1.0 / (divisor * gain)) }
    }

    /// Checks that a buffer is on `device`, and has rows of `width`.
    fn admit<E: Element>(
        &self,
        function: &str,
        device: &Device,
        (name, slice): Named<'_, E>,
        width: usize,
    ) -> Result<(), Error> {
        let ((outer, _, rows), batch, len) = (self.rows(), self.batch, slice.len());
        if slice.device() != device {
            refuse(
                function,
                format!("needs `{name}` on the device of its plan, but it is on another"),
            )
        } else if len != rows * width {
            let (needed, shape) = (rows * width, [outer, &[width]].concat());
            refuse(
                function,
                format!(
                    "needs `{name}` to have {needed} elements, {batch} of {shape:?}, not {len}"
                ),
            )
        } else {
            Ok(())
        }
    }
}

/// A plan for complex transforms of one shape on one device. It holds their twiddles and scratch memory.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::fft::{Fft, Normalization};
///
/// let device = Device::best()?;
/// let mut plan = Fft::<f32>::new(&device, &[2, 2], 1)?.with_normalization(Normalization::Ortho);
/// let (image, mut spectrum) = (device.upload(&[[1.0, 0.0]; 4])?, device.zeros(4)?);
/// plan.forward(&image, &mut spectrum)?;
/// assert_eq!(spectrum.to_vec()?, [[2.0, 0.0], [0.0; 2], [0.0; 2], [0.0; 2]]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub struct Fft<T> {
    problem: Problem,
    steps: Vec<Step<T>>,
    scratch: Scratch<T>,
}

impl<T: Precision> Fft<T> {
    /// Plans `batch` transforms of `shape`, which has 1 to 3 axes with the slowest first.
    pub fn new(device: &Device, shape: &[usize], batch: usize) -> Result<Self, Error> {
        may_wait("`Fft::new`", device, PLAN_FIRST)?;
        let problem = Problem::new("Fft::new", shape, batch)?;
        let (mut planner, (outer, width, rows)) =
            (Planner::new("Fft::new", device), problem.rows());
        if batch > 0 {
            // Rows of one point need no pass, unless that would leave none to copy and scale them.
            if width > 1 || rows == batch {
                planner.complex_rows(width, rows)?;
            }
            planner.columns(outer, width, rows * width)?;
        }
        Ok(Fft { problem, steps: planner.steps, scratch: Scratch::new(device)? })
    }

    /// The same plan with its results scaled, which takes no more time.
    pub fn with_normalization(mut self, normalization: Normalization) -> Self {
        self.problem.normalization = normalization;
        self
    }

    /// The points of the whole batch, which is the length of each buffer.
    pub fn points(&self) -> usize {
        let (_, width, rows) = self.problem.rows();
        rows * width
    }

    /// Writes the transforms of `input` to `output`.
    pub fn forward<C: Point<T>>(
        &mut self,
        input: &(impl AsSlice<C> + ?Sized),
        output: &mut (impl AsSliceMut<C> + ?Sized),
    ) -> Result<(), Error> {
        self.run("Fft::forward", Direction::Forward, Some(input.as_slice()), output.as_slice_mut())
    }

    /// Writes the inverse transforms of `input` to `output`.
    pub fn inverse<C: Point<T>>(
        &mut self,
        input: &(impl AsSlice<C> + ?Sized),
        output: &mut (impl AsSliceMut<C> + ?Sized),
    ) -> Result<(), Error> {
        self.run("Fft::inverse", Direction::Inverse, Some(input.as_slice()), output.as_slice_mut())
    }

    /// Replaces `data` with its transforms.
    pub fn forward_in_place<C: Point<T>>(
        &mut self,
        data: &mut (impl AsSliceMut<C> + ?Sized),
    ) -> Result<(), Error> {
        self.run("Fft::forward_in_place", Direction::Forward, None, data.as_slice_mut())
    }

    /// Replaces `data` with its inverse transforms.
    pub fn inverse_in_place<C: Point<T>>(
        &mut self,
        data: &mut (impl AsSliceMut<C> + ?Sized),
    ) -> Result<(), Error> {
        self.run("Fft::inverse_in_place", Direction::Inverse, None, data.as_slice_mut())
    }

    fn run<C: Point<T>>(
        &mut self,
        function: &str,
        direction: Direction,
        input: Option<Slice<'_, C>>,
        mut output: SliceMut<'_, C>,
    ) -> Result<(), Error> {
        let (problem, device) = (&self.problem, self.scratch.device());
        let admit = |named| problem.admit(function, device, named, problem.rows().1);
        input.map_or(Ok(()), |input| admit(("input", input)))?;
        admit((if input.is_some() { "output" } else { "data" }, output.slice(..)))?;
        let (input, output) =
            (input.map(|it| it.cast().expect(FLOATS)), output.cast_mut().expect(FLOATS));
        self.scratch.run(&self.steps, problem.scaling(direction, 1.0), input, output)
    }
}

/// A plan for transforms of real numbers. Their spectra are symmetric, so of the `n` points along the
/// last axis only the first `n / 2 + 1` are stored.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::fft::RealFft;
///
/// let device = Device::best()?;
/// let mut plan = RealFft::<f32>::new(&device, &[4], 1)?;
/// let mut spectrum = device.zeros::<[f32; 2]>(plan.spectrum_len())?;
/// plan.forward(&device.upload(&[3.0, 0.0, 1.0, 0.0])?, &mut spectrum)?;
/// assert_eq!(spectrum.to_vec()?, [[4.0, 0.0], [2.0, 0.0], [4.0, 0.0]]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub struct RealFft<T> {
    problem: Problem,
    forward: Vec<Step<T>>,
    inverse: Vec<Step<T>>,
    scratch: Scratch<T>,
}

impl<T: Precision> RealFft<T> {
    /// Plans `batch` transforms of reals in `shape`, which has 1 to 3 axes with the slowest first.
    pub fn new(device: &Device, shape: &[usize], batch: usize) -> Result<Self, Error> {
        may_wait("`RealFft::new`", device, PLAN_FIRST)?;
        let problem = Problem::new("RealFft::new", shape, batch)?;
        let [mut forward, mut inverse] = [(); 2].map(|()| Planner::new("RealFft::new", device));
        let (outer, width, rows) = problem.rows();
        if batch > 0 {
            let kept = width / 2 + 1;
            forward.real_rows_forward(width, rows)?;
            forward.columns(outer, kept, rows * kept)?;
            inverse.columns(outer, kept, rows * kept)?;
            inverse.real_rows_inverse(width, rows)?;
        }
        let (forward, inverse) = (forward.steps, inverse.steps);
        Ok(RealFft { problem, forward, inverse, scratch: Scratch::new(device)? })
    }

    /// The same plan with its results scaled, which takes no more time.
    pub fn with_normalization(mut self, normalization: Normalization) -> Self {
        self.problem.normalization = normalization;
        self
    }

    /// The reals of the whole batch.
    pub fn signal_len(&self) -> usize {
        let (_, width, rows) = self.problem.rows();
        rows * width
    }

    /// The complex points of all its spectra.
    pub fn spectrum_len(&self) -> usize {
        let (_, width, rows) = self.problem.rows();
        rows * (width / 2 + 1)
    }

    /// Writes the transforms of `signal` to `spectrum`.
    pub fn forward<C: Point<T>>(
        &mut self,
        signal: &(impl AsSlice<T> + ?Sized),
        spectrum: &mut (impl AsSliceMut<C> + ?Sized),
    ) -> Result<(), Error> {
        let (signal, mut spectrum) = (signal.as_slice(), spectrum.as_slice_mut());
        self.admit("RealFft::forward", signal, spectrum.slice(..))?;
        let mut copy = self.aligned_stand_in(signal)?;
        copy.as_mut().map_or(Ok(()), |copy| copy.copy_from(&signal))?;
        let signal = copy.as_ref().map_or(signal, |copy| copy.slice(..));
        let scaling =
            self.problem.scaling(Direction::Forward, if self.is_paired() { 2.0 } else { 1.0 });
        self.scratch.run(&self.forward, scaling, Some(signal), spectrum.cast_mut().expect(FLOATS))
    }

    /// Writes the inverse transforms of `spectrum` to `signal`. It leaves `spectrum` as it is, and
    /// ignores the imaginary parts that symmetry makes zero.
    pub fn inverse<C: Point<T>>(
        &mut self,
        spectrum: &(impl AsSlice<C> + ?Sized),
        signal: &mut (impl AsSliceMut<T> + ?Sized),
    ) -> Result<(), Error> {
        let (spectrum, mut signal) = (spectrum.as_slice(), signal.as_slice_mut());
        self.admit("RealFft::inverse", signal.slice(..), spectrum)?;
        let mut copy = self.aligned_stand_in(signal.slice(..))?;
        let target = copy.as_mut().map_or(signal.slice_mut(..), |copy| copy.slice_mut(..));
        let scaling = self.problem.scaling(Direction::Inverse, 1.0);
        self.scratch.run(&self.inverse, scaling, Some(spectrum.cast().expect(FLOATS)), target)?;
        copy.map_or(Ok(()), |copy| signal.copy_from(&copy))
    }

    fn admit<C: Element>(
        &self,
        function: &str,
        signal: Slice<'_, T>,
        spectrum: Slice<'_, C>,
    ) -> Result<(), Error> {
        let (device, width) = (self.scratch.device(), self.problem.rows().1);
        self.problem.admit(function, device, ("signal", signal), width)?;
        self.problem.admit(function, device, ("spectrum", spectrum), width / 2 + 1)
    }

    /// Whether the steps take each two reals as one point.
    fn is_paired(&self) -> bool {
        self.problem.rows().1.is_multiple_of(2)
    }

    /// A buffer to use in place of `signal`, if that starts in the middle of a point.
    fn aligned_stand_in(&self, signal: Slice<'_, T>) -> Result<Option<Buffer<T>>, Error> {
        let is_needed = self.is_paired() && signal.cast::<Complex<T>>().is_none();
        is_needed.then(|| signal.device().allocate(signal.len())).transpose()
    }
}

impl<T> fmt::Debug for Fft<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Fft").field(&self.problem).finish()
    }
}

impl<T> fmt::Debug for RealFft<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RealFft").field(&self.problem).finish()
    }
}
