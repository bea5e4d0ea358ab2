//! Which of our streams are still running work that a wait gave up on.
//!
//! Freeing mapped memory or unloading a module may wait for every stream of the context. So one
//! device's endless kernel could keep another device from closing.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Cuda;
use super::api::Status;
use super::sys::{CUcontext, CUstream};
use crate::base::Timeouts;

static STREAMS: Mutex<Vec<Stream>> = Mutex::new(Vec::new());

/// One that a driver owns. It is live while it is listed.
struct Stream {
    context: CUcontext,
    handle: CUstream,
    timeouts: Arc<Timeouts>,
}

// SAFETY: a stream may be used from any thread on which its context is current.
unsafe impl Send for Stream {}

fn streams() -> MutexGuard<'static, Vec<Stream>> {
    STREAMS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cuda {
    pub(super) fn list_stream(&self) {
        let timeouts = Arc::clone(&self.timeouts);
        streams().push(Stream { context: self.context.handle, handle: self.stream, timeouts });
    }

    pub(super) fn unlist_stream(&self) {
        streams().retain(|stream| stream.handle != self.stream);
    }

    pub(super) fn has_overdue_neighbour(&self) -> bool {
        let Ok(_current) = self.context.enter() else { return false };
        streams().iter().any(|stream| {
            stream.context == self.context.handle
                && stream.handle != self.stream
                && stream.timeouts.is_overdue()
                // SAFETY: the stream is live while the list is locked, and its context is current.
                && unsafe { (self.context.api.cuStreamQuery)(stream.handle) } == Status::NOT_READY
        })
    }
}
