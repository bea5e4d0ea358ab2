//! The `cust` crate's contexts, streams and memory.

use std::ptr;
use std::sync::Arc;

use cust::context::Context;
use cust::memory::{DeviceBuffer, DeviceCopy, DeviceSlice};
use cust::stream::Stream;

use super::scope::sealed::{Place, Readable, Writable};
use super::scope::{ForeignSlice, ForeignSliceMut};
use crate::api::{Buffer, Device};
use crate::base::{Element, Error};

impl Device {
    /// Makes a device that queues its work on a stream of `context`, in order with whatever else is
    /// queued there. It keeps both alive.
    pub fn from_cust(context: &Context, stream: Arc<Stream>) -> Result<Device, Error> {
        let (context, handle) = (context.as_raw().cast(), stream.as_inner().cast());
        // SAFETY: the context is a primary one, which is retained, and the device keeps the stream.
        // `cust` has no safe way to capture a stream.
        unsafe { Device::adopt_cuda(context, handle, Box::new(stream)) }
    }
}

impl<T: Element + DeviceCopy> Buffer<T> {
    /// Makes a buffer of a `DeviceSlice` or `DeviceBuffer`, without a copy. Unlike
    /// [`Device::scope`], it leaves the waiting to the caller.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::from_cuda`].
    pub unsafe fn from_cust(device: &Device, slice: &DeviceSlice<T>) -> Result<Buffer<T>, Error> {
        // SAFETY: the caller's promise.
        unsafe { Buffer::from_cuda(device, slice.as_device_ptr().as_raw(), slice.len()) }
    }
}

impl<T: DeviceCopy> ForeignSlice<T> for DeviceBuffer<T> {}
impl<T: DeviceCopy> ForeignSliceMut<T> for DeviceBuffer<T> {}

impl<T: DeviceCopy> Readable for DeviceBuffer<T> {
    fn place(&self) -> Place {
        // `cust` copies on the default stream, and makes only streams which that one follows.
        let (address, stream) = (self.as_device_ptr().as_raw(), ptr::null_mut());
        Place { address, len: self.len(), context: None, stream }
    }
}

impl<T: DeviceCopy> Writable for DeviceBuffer<T> {
    fn place_mut(&mut self) -> Place {
        self.place()
    }
}
