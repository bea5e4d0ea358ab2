//! A context, and the events in it.

use std::ops::Deref;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

use super::sys::{CUcontext, CUdevice, CUdevice_attribute, CUevent, CUevent_flags};

use super::api::{Api, Status, call};
use crate::base::{Deadline, Error};
use crate::driver::Fence;

/// Usually the primary context, which the CUDA runtime and other libraries share. As they do, this keeps
/// it until the process ends, because making it again takes a large part of a second.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub api: &'static Api,
    pub device: CUdevice,
    pub handle: CUcontext,
    /// Any other is the application's, which may destroy it after the device has closed.
    is_primary: bool,
}

// SAFETY: a context may be current on any number of threads.
unsafe impl Send for Context {}

/// Keeps a context current, and then gives the thread back the one that it had.
pub(super) struct Current {
    api: &'static Api,
    displaced: Option<CUcontext>,
}

impl Context {
    pub fn primary(api: &'static Api, ordinal: usize) -> Result<Context, Error> {
        let mut device = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(api, cuDeviceGet(&mut device, ordinal as i32))? };
        Context::retain(api, device)
    }

    /// # Safety
    ///
    /// The context is live for as long as the result and its copies are used.
    pub unsafe fn adopt(api: &'static Api, handle: CUcontext) -> Result<Context, Error> {
        let mut context = Context { api, device: 0, handle, is_primary: false };
        let (_current, mut flags, mut is_active) = (context.enter()?, 0, 0);
        // SAFETY: the pointers are to locals.
        unsafe {
            call!(api, cuCtxGetDevice(&mut context.device))?;
            call!(api, cuDevicePrimaryCtxGetState(context.device, &mut flags, &mut is_active))?;
        }
        let primary = (is_active != 0).then(|| Context::retain(api, context.device)).transpose()?;
        Ok(primary.filter(|primary| primary.handle == handle).unwrap_or(context))
    }

    fn retain(api: &'static Api, device: CUdevice) -> Result<Context, Error> {
        static RETAINED: Mutex<Vec<Context>> = Mutex::new(Vec::new());

        let mut retained = RETAINED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(context) = retained.iter().find(|context| context.device == device) {
            return Ok(*context);
        }
        let mut handle = ptr::null_mut();
        // SAFETY: the pointer is to a local, and the driver gave the device.
        unsafe { call!(api, cuDevicePrimaryCtxRetain(&mut handle, device))? };
        let context = Context { api, device, handle, is_primary: true };
        retained.push(context);
        Ok(context)
    }

    /// A thread that had no context keeps a primary one, so the usual cost is one thread-local read.
    #[inline]
    pub fn enter(&self) -> Result<Current, Error> {
        let mut current = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.api, cuCtxGetCurrent(&mut current))? };
        if current == self.handle {
            return Ok(Current { api: self.api, displaced: None });
        }
        // SAFETY: the context is live.
        unsafe { call!(self.api, cuCtxSetCurrent(self.handle))? };
        let stays = current.is_null() && self.is_primary;
        Ok(Current { api: self.api, displaced: (!stays).then_some(current) })
    }

    pub fn attribute(&self, attribute: CUdevice_attribute) -> Result<u32, Error> {
        let mut value = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.api, cuDeviceGetAttribute(&mut value, attribute, self.device))? };
        Ok(value as u32)
    }

    /// Ten times its major number, plus its minor. `KERNEL_CUDA_CAPABILITY` can lower it, to try an older card's code.
    pub fn capability(&self) -> Result<u32, Error> {
        use CUdevice_attribute::*;
        let own = 10 * self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let limit = std::env::var("KERNEL_CUDA_CAPABILITY").ok().and_then(|it| it.parse().ok());
        Ok(own.min(limit.unwrap_or(own)))
    }

    pub fn name(&self) -> Result<String, Error> {
        let mut name = [0u8; 256];
        let (text, len) = (name.as_mut_ptr().cast(), name.len() as i32);
        // SAFETY: the driver writes at most `len` bytes.
        unsafe { call!(self.api, cuDeviceGetName(text, len, self.device))? };
        Ok(text_before_nul(&name))
    }

    pub fn total_memory(&self) -> Result<u64, Error> {
        let mut bytes = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.api, cuDeviceTotalMem_v2(&mut bytes, self.device))? };
        Ok(bytes as u64)
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        if let Some(displaced) = self.displaced {
            // SAFETY: it was this thread's context a moment ago, or is null.
            let _ = unsafe { (self.api.cuCtxSetCurrent)(displaced) };
        }
    }
}

pub(super) struct Event {
    context: Context,
    pub handle: CUevent,
}

// SAFETY: an event may be used from any thread.
unsafe impl Send for Event {}

impl Event {
    pub fn new(context: Context, flags: u32) -> Result<Event, Error> {
        let _current = context.enter()?;
        let mut handle = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(context.api, cuEventCreate(&mut handle, flags))? };
        Ok(Event { context, handle })
    }
}

impl Fence for Event {
    fn wait(&self, deadline: Deadline) -> Result<bool, Error> {
        let (api, _current) = (self.context.api, self.context.enter()?);
        if deadline.left().is_none() {
            // SAFETY: the event is live.
            return unsafe { call!(api, cuEventSynchronize(self.handle)) }.map(|()| true);
        }
        // The driver has no wait with a limit.
        // SAFETY: the event is live.
        let query = || unsafe { (api.cuEventQuery)(self.handle) };
        let status = deadline.poll(|| Some(query()).filter(|&status| status != Status::NOT_READY));
        status.map_or(Ok(false), |status| api.check("cuEventQuery", status).map(|()| true))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let _current = self.context.enter();
        // SAFETY: the event is live, and the driver lets one be destroyed before it has passed.
        let _ = unsafe { (self.context.api.cuEventDestroy_v2)(self.handle) };
    }
}

/// Events for fences, which are used again: making and destroying one is a good part of a short wait.
pub(super) struct Events(Mutex<(Context, Vec<Event>)>);

/// An event that goes back to its [`Events`].
pub(super) struct Lent(Option<Event>, Arc<Events>);

impl Events {
    pub fn new(context: Context) -> Events {
        Events(Mutex::new((context, Vec::new())))
    }

    pub fn lend(self: &Arc<Self>) -> Result<Lent, Error> {
        let (context, idle) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let flags = CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        let event = idle.pop().map_or_else(|| Event::new(*context, flags), Ok)?;
        Ok(Lent(Some(event), Arc::clone(self)))
    }
}

impl Deref for Lent {
    type Target = Event;

    fn deref(&self) -> &Event {
        self.0.as_ref().expect("only its drop takes it")
    }
}

impl Fence for Lent {
    fn wait(&self, deadline: Deadline) -> Result<bool, Error> {
        Event::wait(self, deadline)
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        // An event may be recorded again before it has passed.
        self.1.0.lock().unwrap_or_else(PoisonError::into_inner).1.extend(self.0.take());
    }
}

pub(super) fn text_before_nul(bytes: &[u8]) -> String {
    let len = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    String::from_utf8_lossy(&bytes[..len]).into_owned()
}
