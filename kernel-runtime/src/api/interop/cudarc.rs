//! The `cudarc` crate's streams and memory, and with them cuBLAS, NCCL and the other libraries.

use std::sync::Arc;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop,
};

use super::scope::sealed::{Place, Readable, Writable};
use super::scope::{ForeignSlice, ForeignSliceMut, refuse_invalid_bits};
use super::unsuited;
use crate::api::{Buffer, Device, Slice, SliceMut};
use crate::base::{Element, Error};

impl Device {
    /// Makes a device that queues its work on `stream`, in order with whatever else is queued there.
    /// It keeps the stream and its context alive.
    ///
    /// As with `cudarc`'s own memory, a graph that is captured from the stream does not keep the
    /// buffers alive. Use [`Graph`](crate::Graph) instead.
    pub fn from_cudarc(stream: Arc<CudaStream>) -> Result<Device, Error> {
        let (context, handle) = (stream.context().cu_ctx().cast(), stream.cu_stream().cast());
        // SAFETY: the device keeps the stream, which keeps its context.
        unsafe { Device::adopt_cuda(context, handle, Box::new(stream)) }
    }
}

/// Elements of a [`Buffer`], for any call that takes `cudarc`'s `DevicePtr`.
///
/// A call on the device's stream is queued in order. One on another stream first follows the device's
/// work, and then blocks until it has finished. Neither sees or passes on a buffer's poison.
#[derive(Debug)]
pub struct CudarcSlice<'a, T> {
    slice: Slice<'a, T>,
    stream: &'a Arc<CudaStream>,
}

/// As [`CudarcSlice`], for calls that take a `DevicePtrMut` too.
#[derive(Debug)]
pub struct CudarcSliceMut<'a, T>(CudarcSlice<'a, T>);

impl<'a, T: Element> CudarcSlice<'a, T> {
    fn new(slice: Slice<'a, T>) -> Result<Self, Error> {
        refuse_invalid_bits::<T>()?;
        let device = slice.storage().device();
        let unsuited = || unsuited("as_cudarc", "a device from `Device::from_cudarc`", device);
        Ok(CudarcSlice { slice, stream: device.owner().downcast_ref().ok_or_else(unsuited)? })
    }

    fn pointer<'s>(&self, stream: &'s CudaStream) -> (CUdeviceptr, SyncOnDrop<'s>) {
        let is_another = *stream != **self.stream;
        if is_another {
            stream.context().record_err(stream.join(self.stream));
        }
        (self.slice.device_address(), SyncOnDrop::Sync(is_another.then_some(stream)))
    }
}

macro_rules! lending {
    (mut $($buffer:ty),*) => {$(
        impl<T: Element> $buffer {
            /// As [`as_cudarc`](Self::as_cudarc), for writing.
            pub fn as_cudarc_mut(&mut self) -> Result<CudarcSliceMut<'_, T>, Error> {
                self.as_cudarc().map(CudarcSliceMut)
            }
        }
    )*};
    ($($buffer:ty),*) => {$(
        impl<T: Element> $buffer {
            /// The elements as `cudarc` takes them. The device must be from [`Device::from_cudarc`].
            pub fn as_cudarc(&self) -> Result<CudarcSlice<'_, T>, Error> {
                CudarcSlice::new(self.whole())
            }
        }
    )*};
}

lending!(Buffer<T>, Slice<'_, T>, SliceMut<'_, T>);
lending!(mut Buffer<T>, SliceMut<'_, T>);

impl<T: Element> DeviceSlice<T> for CudarcSlice<'_, T> {
    fn len(&self) -> usize {
        self.slice.len()
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.stream
    }
}

impl<T: Element> DeviceSlice<T> for CudarcSliceMut<'_, T> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.0.stream
    }
}

impl<T: Element> DevicePtr<T> for CudarcSlice<'_, T> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.pointer(stream)
    }
}

impl<T: Element> DevicePtr<T> for CudarcSliceMut<'_, T> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.pointer(stream)
    }
}

impl<T: Element> DevicePtrMut<T> for CudarcSliceMut<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.pointer(stream)
    }
}

/// Taking the address has made `stream` follow the uses of the memory on `cudarc`'s other streams.
fn place(address: CUdeviceptr, len: usize, stream: &CudaStream) -> Place {
    let context = Some(stream.context().cu_ctx().cast());
    Place { address, len, context, stream: stream.cu_stream().cast() }
}

macro_rules! borrowing {
    (mut $($memory:ty),*) => {$(
        impl<T> ForeignSliceMut<T> for $memory {}

        impl<T> Writable for $memory {
            fn place_mut(&mut self) -> Place {
                let (len, stream) = (DeviceSlice::len(self), Arc::clone(self.stream()));
                place(self.device_ptr_mut(&stream).0, len, &stream)
            }
        }
    )*};
    ($($memory:ty),*) => {$(
        impl<T> ForeignSlice<T> for $memory {}

        impl<T> Readable for $memory {
            fn place(&self) -> Place {
                place(self.device_ptr(self.stream()).0, self.len(), self.stream())
            }
        }
    )*};
}

borrowing!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);
borrowing!(mut CudaSlice<T>, CudaViewMut<'_, T>);
