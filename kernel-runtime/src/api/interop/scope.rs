//! Safe use of memory that another CUDA library owns.
//!
//! A launch borrows nothing, and a guard could be forgotten. So a loan lasts for a closure, at the end
//! of which the device waits, and refuses any launch or graph that still refers to the memory.

use std::cell::RefCell;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use kernel_ir::{Layout, Primitive};

use super::unsuited;
use crate::api::{Buffer, Device, Slice, SliceMut};
use crate::backends::cuda::Cuda;
use crate::base::{Deadline, Element, Error, Wire};
use crate::queue::BufferId;

/// Memory that a [`Scope`] can borrow: `cust`'s `DeviceBuffer`, or `cudarc`'s `CudaSlice` and its
/// views.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be borrowed as `[{T}]`",
    label = "expected a `DeviceBuffer<{T}>`, a `CudaSlice<{T}>` or a view of one",
    note = "cust's `DeviceSlice` can outlive its memory: borrow its whole buffer and take a part \
            with `.slice(a..b)`, or use `Buffer::from_cust`"
)]
pub trait ForeignSlice<T>: sealed::Readable {}

/// Memory that a [`Scope`] can borrow for writing.
pub trait ForeignSliceMut<T>: ForeignSlice<T> + sealed::Writable {}

pub(super) mod sealed {
    use super::c_void;

    /// Where memory is.
    pub struct Place {
        pub address: u64,
        pub len: usize,
        /// The owner's context, if it tells.
        pub context: Option<*mut c_void>,
        /// A stream that follows all the work which ours must follow.
        pub stream: *mut c_void,
    }

    pub trait Readable {
        fn place(&self) -> Place;
    }

    pub trait Writable {
        fn place_mut(&mut self) -> Place;
    }
}

/// Borrows other libraries' memory, until [`Device::scope`] returns.
pub struct Scope<'env> {
    device: &'env Device,
    loans: RefCell<Vec<Loan>>,
    /// Invariant, so that each borrow outlasts the whole scope.
    env: PhantomData<&'env mut &'env ()>,
}

struct Loan {
    id: BufferId,
    writes: bool,
    _buffer: Rc<dyn std::any::Any>,
}

impl Device {
    /// Runs `work`, which may pass other libraries' memory to kernels without a copy, and waits for all
    /// that is queued.
    ///
    /// It fails with the fault that poisons any memory borrowed for writing. A launch or a graph that
    /// outlives the scope can no longer be run. If memory was borrowed, the wait has no
    /// [time limit](Device::set_timeout), since its owner may free it afterwards.
    pub fn scope<'env, R>(
        &'env self,
        work: impl FnOnce(&Scope<'env>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.may_wait("`scope`")?;
        let scope = Scope { device: self, loans: RefCell::default(), env: PhantomData };
        let value = work(&scope);
        let ended = scope.end();
        let (value, loans) = (value?, ended?);
        let mut written = loans.iter().filter(|loan| loan.writes);
        written.try_for_each(|loan| self.queue().check_poison(loan.id)).map(|()| value)
    }
}

impl<'env> Scope<'env> {
    /// Borrows memory for reading. The device's later work follows what the owner has queued on it.
    pub fn slice<T: Element>(
        &self,
        memory: &'env impl ForeignSlice<T>,
    ) -> Result<Slice<'_, T>, Error> {
        self.borrow(memory.place(), false)
    }

    /// Borrows memory for writing. Its elements must not hold a `bool`, as the owner would trust
    /// whatever bytes it finds there.
    pub fn slice_mut<T: Element>(
        &self,
        memory: &'env mut impl ForeignSliceMut<T>,
    ) -> Result<SliceMut<'_, T>, Error> {
        refuse_invalid_bits::<T>()?;
        self.borrow(memory.place_mut(), true).map(SliceMut::of_exclusive)
    }

    fn borrow<T: Element>(
        &self,
        place: sealed::Place,
        writes: bool,
    ) -> Result<Slice<'_, T>, Error> {
        let mut queue = self.device.queue();
        let cuda = queue.driver_as::<Cuda>();
        let cuda = cuda.ok_or_else(|| unsuited("Scope::slice", "CUDA", self.device))?;
        if place.len > 0 && size_of::<T>() > 0 {
            if place.context.is_some_and(|context| context != cuda.context())
                || !cuda.holds(place.address)?
            {
                let reason = format!("the memory is of another context than {}", self.device);
                return Err(Error::invalid_argument(reason));
            }
            // SAFETY: the owner keeps its stream, which is of this context.
            unsafe { cuda.follow(place.stream)? };
        }
        drop(queue);
        // SAFETY: the memory is this context's, and is borrowed until `end` has waited and refused
        // all later work.
        let buffer = Rc::new(unsafe { Buffer::from_cuda(self.device, place.address, place.len)? });
        // SAFETY: only `end` drops a loan, and no borrow of the scope is left by then.
        let slice = unsafe { &*Rc::as_ptr(&buffer) }.slice(..);
        self.loans.borrow_mut().push(Loan { id: slice.storage().id(), writes, _buffer: buffer });
        Ok(slice)
    }

    /// Waits, and gives the loans, which can no longer be used.
    fn end(&self) -> Result<Vec<Loan>, Error> {
        let loans = self.loans.take();
        let mut queue = self.device.queue();
        loans.iter().for_each(|loan| queue.expire(loan.id));
        let deadline =
            if loans.is_empty() { self.device.timeouts().deadline() } else { Deadline::NEVER };
        drop(self.device.settle_by(queue, deadline)?);
        Ok(loans)
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        // Loans are left only if the closure panicked. Their faults remain for `sync`.
        if !self.loans.get_mut().is_empty() {
            drop(self.end());
        }
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").field("device", self.device).finish_non_exhaustive()
    }
}

/// A device's memory may hold any bytes as a `bool` or an enum's tag, and other libraries do not mend them as they read.
pub(super) fn refuse_invalid_bits<T: Element>() -> Result<(), Error> {
    let has_invalid_bits =
        |layout: &Layout| matches!(layout, Layout::Primitive(Primitive::Bool) | Layout::Enum(_));
    if T::__PLAIN || !T::layout().any(&has_invalid_bits) {
        return Ok(());
    }
    let name = std::any::type_name::<T>();
    let reason = format!(
        "`{name}` cannot be handed to another library: use an integer in place of a `bool` or an enum"
    );
    Err(Error::invalid_argument(reason))
}
