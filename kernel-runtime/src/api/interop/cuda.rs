//! CUDA's own handles.

use std::alloc::Layout;
use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;

use super::unsuited;
use crate::api::{Buffer, Device, Storage};
use crate::backends::cuda::{self, Cuda};
use crate::base::{Backend, Element, Error};
use crate::driver::Span;

impl Device {
    /// Makes a device that queues its work on an application's `CUstream`, in order with whatever
    /// else is queued there. A null stream is the context's default one.
    ///
    /// # Safety
    ///
    /// `context` is a `CUcontext` and `stream` a `CUstream`. Both outlive the device and all that is
    /// made from it, and the stream is not being captured whenever those are used or dropped.
    pub unsafe fn from_cuda(context: *mut c_void, stream: *mut c_void) -> Result<Device, Error> {
        // SAFETY: the caller's promise.
        unsafe { Device::adopt_cuda(context, stream, Box::new(())) }
    }

    /// # Safety
    ///
    /// As for [`Device::from_cuda`], given that `owner` lives as long as the device.
    pub(super) unsafe fn adopt_cuda(
        context: *mut c_void,
        stream: *mut c_void,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Result<Device, Error> {
        // SAFETY: the caller's promise.
        Device::start_with(Backend::Cuda, unsafe { cuda::adopt(context, stream)? }, owner)
    }

    /// The `CUcontext` of a CUDA device. Unless it was adopted, it is the card's primary context.
    pub fn cuda_context(&self) -> Option<*mut c_void> {
        self.queue().driver_as::<Cuda>().map(|cuda| cuda.context())
    }

    /// The `CUstream` of a CUDA device, which lives as long as the device. Work that is queued on it
    /// runs in order with the device's own, and a buffer may be dropped while such work uses it.
    pub fn cuda_stream(&self) -> Option<*mut c_void> {
        self.queue().driver_as::<Cuda>().map(|cuda| cuda.stream())
    }
}

impl<T: Element> Buffer<T> {
    /// Makes a buffer of `len` elements that an application has allocated at a `CUdeviceptr`. Nothing
    /// is copied, and dropping the buffer frees nothing.
    ///
    /// # Safety
    ///
    /// The device can reach the memory, and it stays allocated until all the work that is ever queued
    /// on the buffer has finished. A [`Launch`](crate::Launch) or [`Graph`](crate::Graph) can queue
    /// such work after the buffer is dropped.
    ///
    /// While that work runs, nothing else writes the memory, or reads what the work writes. That
    /// includes another buffer of the same memory.
    pub unsafe fn from_cuda(device: &Device, address: u64, len: usize) -> Result<Buffer<T>, Error> {
        if device.backend() != Backend::Cuda {
            return Err(unsuited("Buffer::from_cuda", "CUDA", device));
        }
        let locate = |len| Ok((None, Span { allocation: 0, address, len }));
        // SAFETY: the caller's promise.
        let storage = unsafe { Storage::foreign(device, Layout::new::<T>(), len, &locate)? };
        Ok(Buffer::from_storage(Arc::new(storage), len))
    }
}
