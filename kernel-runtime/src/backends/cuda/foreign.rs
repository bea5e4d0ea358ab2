//! An application's context, stream and memory.

use std::ptr;

use super::api::{Api, call};
use super::context::Context;
use super::sys::{CU_STREAM_PER_THREAD, CUcontext, CUstream};
use super::{Cuda, describe};
use crate::base::{Backend, Error};
use crate::driver::{Driver, Opened, Span};

/// Opens a device on an application's stream.
///
/// # Safety
///
/// Both handles are live for as long as the driver and its objects are.
pub(crate) unsafe fn adopt(context: CUcontext, stream: CUstream) -> Result<Opened, Error> {
    let refused = |reason| Err(Error::unavailable(Backend::Cuda, reason));
    if context.is_null() {
        return refused("the context is null");
    }
    if stream.addr() == CU_STREAM_PER_THREAD {
        return refused("the per-thread stream is not one ordered stream; make a stream instead");
    }
    // SAFETY: the caller's promise.
    let context = unsafe { Context::adopt(Api::get()?, context)? };
    let (_current, mut owner) = (context.enter()?, ptr::null_mut());
    // SAFETY: the stream is live, and the pointer is to a local.
    unsafe { call!(context.api, cuStreamGetCtx(stream, &mut owner))? };
    if owner != context.handle {
        return refused("the stream is of another context");
    }
    describe(context, Some(stream))
}

impl Cuda {
    pub fn context(&self) -> CUcontext {
        self.context.handle
    }

    pub fn stream(&self) -> CUstream {
        self.stream
    }

    pub fn max_groups(&self) -> [u32; 3] {
        self.max_groups
    }

    /// Queues a copy from the memory of any context.
    ///
    /// # Safety
    ///
    /// As for [`Driver::copy`], but `from` is of `peer`. Both outlive the copy.
    pub unsafe fn copy_from_peer(
        &mut self,
        peer: CUcontext,
        from: Span,
        to: Span,
    ) -> Result<(), Error> {
        let Cuda { context, stream, .. } = *self;
        if peer == context.handle {
            // SAFETY: the caller's promise.
            return unsafe { self.copy(from, to) };
        }
        let (_current, len) = (context.enter()?, to.len as usize);
        // SAFETY: the caller's promise.
        unsafe {
            call!(
                context.api,
                cuMemcpyPeerAsync(to.address, context.handle, from.address, peer, len, stream)
            )
        }
    }
}

#[cfg(any(feature = "cust", feature = "cudarc"))]
impl Cuda {
    /// Whether kernels of this context can reach an allocation.
    pub fn holds(&self, address: u64) -> Result<bool, Error> {
        use super::sys::CUpointer_attribute::*;

        let (api, _current) = (self.context.api, self.context.enter()?);
        let (mut context, mut ordinal): (CUcontext, i32) = (ptr::null_mut(), -1);
        let mut names = [CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL];
        let mut values = [(&raw mut context).cast(), (&raw mut ordinal).cast()];
        let (names, values) = (names.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: each attribute has a local of its type.
        unsafe { call!(api, cuPointerGetAttributes(2, names, values, address))? };
        // Memory from a pool belongs to the card, and to no context.
        Ok(ordinal == self.context.device && (context.is_null() || context == self.context.handle))
    }

    /// Makes later commands wait for the work that another stream has now.
    ///
    /// # Safety
    ///
    /// `other` is a live stream of this context.
    pub unsafe fn follow(&self, other: CUstream) -> Result<(), Error> {
        if other == self.stream {
            return Ok(());
        }
        let (api, _current) = (self.context.api, self.context.enter()?);
        let flags = super::sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        let event = super::context::Event::new(self.context, flags)?;
        // SAFETY: the event and both streams are live, and the flags must be 0.
        unsafe {
            call!(api, cuEventRecord(event.handle, other))?;
            call!(api, cuStreamWaitEvent(self.stream, event.handle, 0))
        }
    }
}
