//! The arguments of a kernel that is known only by its name.

use std::fmt;
use std::marker::PhantomData;

use kernel_ir::Layout;

use crate::api::{Argument, Arguments, Device, GridSize, GroupLaunch, Launch, Returns};
use crate::base::{Error, KernelRef};

/// A module's kernel and its arguments so far. `R` is the return type that the caller expects.
///
/// Everything is checked against the signature, and a mistake is reported by the launch. It keeps
/// its buffers and its kernel alive, and borrows nothing.
#[must_use = "a kernel does not run until it is launched"]
pub struct Call<R = ()> {
    arguments: Arguments,
    returns: PhantomData<fn() -> R>,
}

impl Call {
    pub(super) fn new(kernel: KernelRef) -> Call {
        Call { arguments: Arguments::of(kernel), returns: PhantomData }
    }
}

impl<R: Returns> Call<R> {
    /// Passes the next argument: a value, `&buffer`, a view, or any other [`Argument`]. Of a struct that holds slices, pass each
    /// field in turn. A number needs its suffix,
    /// as in `2.0f32`, because nothing is converted.
    pub fn arg(mut self, argument: impl Into<Argument>) -> Self {
        self.arguments.pass(&argument.into());
        self
    }

    /// Sets a specialization constant.
    pub fn with(mut self, constant: &str, value: impl Into<Argument>) -> Self {
        self.arguments.set_constant(constant, &value.into());
        self
    }

    /// States the kernel's return type, which it must have exactly.
    pub fn returning<S: Returns>(self) -> Call<S> {
        Call { arguments: self.arguments, returns: PhantomData }
    }

    /// Launches a plain kernel, as [`Launch::launch`] does.
    pub fn launch(&self, device: &Device, size: impl GridSize) -> Result<R, Error> {
        self.to_launch()?.launch(device, size)
    }

    /// Launches a group kernel, as [`GroupLaunch::launch_groups`] does.
    pub fn launch_groups(&self, device: &Device, count: impl GridSize) -> Result<R, Error> {
        self.to_group_launch()?.launch_groups(device, count)
    }

    /// What calling the plain kernel in its own program would give, which can also be recorded,
    /// prepared, or launched into a buffer.
    pub fn to_launch(&self) -> Result<Launch<R>, Error> {
        match self.arguments.kernel().group_size() {
            None => self.checked().map(Arguments::finish),
            Some(_) => Err(self.invalid("it is a group kernel, which `launch_groups` launches")),
        }
    }

    /// The same for a group kernel.
    pub fn to_group_launch(&self) -> Result<GroupLaunch<R>, Error> {
        match self.arguments.kernel().group_size() {
            Some(_) => self.checked().map(Arguments::finish_groups),
            None => Err(self.invalid("it is a plain kernel, which `launch` launches")),
        }
    }

    fn checked(&self) -> Result<Arguments, Error> {
        if self.arguments.kernel().is_unsafe {
            return Err(self.invalid("it is `unsafe`; call its function, or load the saved module"));
        }
        let returned = self.arguments.kernel().signature().returns().cloned();
        let (returned, expected) = (returned.collect::<Vec<_>>(), R::__layouts());
        if returned.len() == expected.len()
            && returned.iter().zip(&expected).all(|(a, b)| a.agrees_with(b))
        {
            return Ok(self.arguments.clone());
        }
        let [returned, expected] = [returned, expected].map(|layouts| {
            match &layouts.iter().map(Layout::to_string).collect::<Vec<_>>()[..] {
                [one] => one.clone(),
                names => format!("({})", names.join(", ")),
            }
        });
        Err(self.invalid(&format!(
            "it returns `{returned}`, but the call expects `{expected}`; state the type with \
             `.returning::<{returned}>()`"
        )))
    }

    fn invalid(&self, reason: &str) -> Error {
        self.arguments.kernel().invalid(reason)
    }
}

impl<R> fmt::Debug for Call<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.arguments.kernel().name();
        f.debug_struct("Call").field("kernel", &kernel).finish_non_exhaustive()
    }
}
