//! What calling a kernel gives.

use std::fmt;
use std::marker::PhantomData;

use super::Arguments;
use crate::api::{Argument, AsSlice, Destination, Device, Returns, Slice};
use crate::base::{Element, Error};

/// The number of threads or groups in a launch: a `usize`, `[usize; 2]` or `[usize; 3]`, x first.
///
/// It must have each axis that the kernel depends on, and 1 on each that the kernel never asks for.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a grid",
    label = "expected `usize`, `[usize; 2]` or `[usize; 3]`"
)]
pub trait GridSize: Element + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        const AXES: usize;

        fn xyz(self) -> [usize; 3];
    }
}

impl GridSize for usize {}
impl GridSize for [usize; 2] {}
impl GridSize for [usize; 3] {}

impl sealed::Sealed for usize {
    const AXES: usize = 1;

    fn xyz(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl sealed::Sealed for [usize; 2] {
    const AXES: usize = 2;

    fn xyz(self) -> [usize; 3] {
        [self[0], self[1], 1]
    }
}

impl sealed::Sealed for [usize; 3] {
    const AXES: usize = 3;

    fn xyz(self) -> [usize; 3] {
        self
    }
}

impl Arguments {
    /// The threads of a launch, if its size in threads or in groups has the axes that the kernel takes.
    #[inline]
    pub(crate) fn grid<S: GridSize>(&self, size: S) -> Result<[usize; 3], Error> {
        self.checked_threads(S::AXES, size.xyz())
    }
}

/// A kernel and its arguments: what calling a `#[kernel]` function gives. `R` is the kernel's
/// return type.
///
/// It keeps its buffers alive and borrows nothing.
#[must_use = "a kernel does not run until `.launch(&device, n)` is called"]
pub struct Launch<R = ()> {
    pub(crate) arguments: Arguments,
    pub(super) returns: PhantomData<fn() -> R>,
}

impl<R: Returns> Launch<R> {
    /// Queues exactly `size` threads on `device`, and waits only if the kernel returns a value.
    ///
    /// That value is thread 0's, or all the threads' combined if the kernel has `reduce`. With no
    /// threads a sum is zero, and anything else is [`Error::NoValue`].
    ///
    /// A launch that waits reports a panic in the kernel. Otherwise [`Device::sync`] does, and so does
    /// reading a buffer that the kernel could write.
    ///
    /// ```
    /// use kernel_runtime::prelude::*;
    ///
    /// #[kernel(reduce = sum)]
    /// fn dot(x: &[f32], y: &[f32]) -> f32 {
    ///     x[grid::index()] * y[grid::index()]
    /// }
    ///
    /// let device = Device::best()?;
    /// let x = device.upload(&[1.0f32, 2.0, 3.0])?;
    /// assert_eq!(dot(&x, &x).launch(&device, x.len())?, 14.0);
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    pub fn launch(&self, device: &Device, size: impl GridSize) -> Result<R, Error> {
        if device.is_capturing() {
            return self.capture(device, size.into());
        }
        self.run(device, self.arguments.grid(size)?)
    }

    /// Like [`launch`](Self::launch), with the size that `count` holds when the launch runs. `count` has an element for
    /// each axis, x first, and the kernel may write it. The host does not wait for it, unless the kernel returns a value.
    ///
    /// ```
    /// use kernel_runtime::prelude::*;
    ///
    /// #[kernel]
    /// fn mark(x: &mut [usize]) {
    ///     x[grid::index()] = grid::size();
    /// }
    ///
    /// let device = Device::best()?;
    /// let (count, mut x) = (device.upload(&[2u32])?, device.zeros(3)?);
    /// mark(&mut x).launch_indirect(&device, &count)?;
    /// assert_eq!(x.to_vec()?, [2, 2, 0]);
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    pub fn launch_indirect(
        &self,
        device: &Device,
        count: &(impl AsSlice<u32> + ?Sized),
    ) -> Result<R, Error> {
        self.run_indirect(device, count.as_slice())
    }

    /// Like [`launch`](Self::launch), but leaves the value on the device and does not wait.
    pub fn launch_into(
        &self,
        device: &Device,
        size: impl GridSize,
        into: impl Destination<R>,
    ) -> Result<(), Error> {
        let mut buffers = Vec::new();
        into.append_to(&mut buffers);
        if device.is_capturing() {
            return device
                .capture(|graph| graph.launch(&self.arguments, size.into(), buffers).map(drop));
        }
        self.arguments.submit_into(device, self.arguments.grid(size)?, &buffers)
    }

    /// Has the driver compile the kernel now, with its specialization constants as they are set, so
    /// that no launch has to wait for that.
    pub fn prepare(&self, device: &Device) -> Result<(), Error> {
        self.arguments.prepare(device)
    }

    /// `size` is a [`GridSize`] or a count in a buffer, of groups if the kernel has them.
    #[cold]
    fn capture(&self, device: &Device, size: Argument) -> Result<R, Error> {
        if R::__COUNT > 0 {
            let advice = "leave the value in a buffer, with `launch_into` or `launch_groups_into`";
            return Err(Error::CannotCapture { call: "a launch that returns a value", advice });
        }
        device.capture(|graph| {
            graph.launch(&self.arguments, size, Vec::new()).map(|_| R::__read(&[]))
        })
    }

    fn run_indirect(&self, device: &Device, count: Slice<'_, u32>) -> Result<R, Error> {
        if device.is_capturing() {
            return self.capture(device, count.into());
        } else if R::__COUNT == 0 {
            return self
                .arguments
                .submit_indirect(device, &count.region())
                .map(|()| R::__read(&[]));
        }
        // The scratch memory of a reduction depends on its size, and the launch waits in any case.
        self.arguments.check_count(device, &count.region())?;
        let mut size = [1; 3];
        count.read_into(&mut size[..count.len()])?;
        self.run(device, self.arguments.checked_threads(count.len(), size.map(|it| it as usize))?)
    }

    fn run(&self, device: &Device, size: [usize; 3]) -> Result<R, Error> {
        if R::__COUNT == 0 {
            return self.arguments.submit(device, size).map(|()| R::__read(&[]));
        }
        self.arguments.evaluate(device, size).map(|bytes| R::__read(&bytes))
    }
}

impl<R> Launch<R> {
    #[doc(hidden)]
    pub fn __arguments(&mut self) -> &mut Arguments {
        &mut self.arguments
    }
}

impl<R> fmt::Debug for Launch<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.arguments.kernel.name();
        f.debug_struct("Launch").field("kernel", &kernel).finish_non_exhaustive()
    }
}

/// A group kernel and its arguments: what calling a `#[kernel(group = ..)]` function gives.
///
/// It keeps its buffers alive and borrows nothing.
#[must_use = "a kernel does not run until `.launch_groups(&device, n)` is called"]
pub struct GroupLaunch<R = ()>(pub(crate) Launch<R>);

impl<R: Returns> GroupLaunch<R> {
    /// Queues `count` whole groups on `device`. Values and panics are as for [`Launch::launch`].
    pub fn launch_groups(&self, device: &Device, count: impl GridSize) -> Result<R, Error> {
        self.0.launch(device, count)
    }

    /// Like [`Launch::launch_indirect`], where `count` holds the number of groups.
    pub fn launch_groups_indirect(
        &self,
        device: &Device,
        count: &(impl AsSlice<u32> + ?Sized),
    ) -> Result<R, Error> {
        self.0.run_indirect(device, count.as_slice())
    }

    /// Like [`launch_groups`](Self::launch_groups), but leaves the value on the device and does not wait.
    pub fn launch_groups_into(
        &self,
        device: &Device,
        count: impl GridSize,
        into: impl Destination<R>,
    ) -> Result<(), Error> {
        self.0.launch_into(device, count, into)
    }

    /// See [`Launch::prepare`].
    pub fn prepare(&self, device: &Device) -> Result<(), Error> {
        self.0.prepare(device)
    }
}

impl<R> GroupLaunch<R> {
    #[doc(hidden)]
    pub fn __arguments(&mut self) -> &mut Arguments {
        &mut self.0.arguments
    }
}

impl<R> fmt::Debug for GroupLaunch<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.0.arguments.kernel.name();
        f.debug_struct("GroupLaunch").field("kernel", &kernel).finish_non_exhaustive()
    }
}
