//! Waiting for a device without blocking a thread of the application.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::thread::{self, JoinHandle};

use super::Device;
use crate::base::{Deadline, Error, lock};
use crate::queue::{Checkpoint, Finished};

/// The CPU device sends the same type, and each type of channel takes a second to compile.
type Task = Box<dyn FnOnce() + Send>;

/// What [`Device::sync_async`] gives. Dropping it loses no fault, and does not stop the work.
#[must_use = "a future does nothing unless it is awaited"]
pub struct SyncFuture {
    state: Arc<Mutex<State>>,
    device: Device,
    deadline: Deadline,
}

#[derive(Default)]
struct State {
    /// It holds `None` if the wait ran out of time.
    outcome: Option<Result<Option<Finished>, Error>>,
    waker: Option<Waker>,
}

/// A thread that waits for a device's checkpoints in turn. The first future starts it.
#[derive(Default)]
pub(crate) struct Waiter(Mutex<Threads>);

#[derive(Default)]
struct Threads {
    /// The way to the newest thread, and the deadline of its last wait.
    newest: Option<(Sender<Task>, Deadline)>,
    /// The older ones end after the waits that they have.
    all: Vec<JoinHandle<()>>,
}

struct Wait {
    checkpoint: Checkpoint,
    deadline: Deadline,
    state: Arc<Mutex<State>>,
}

impl Device {
    /// [`sync`](Device::sync) as a future, for any executor. It covers the work queued before this
    /// call, from which the [time limit](Device::set_timeout) counts.
    ///
    /// ```
    /// # use kernel_runtime::prelude::*;
    /// async fn result(buffer: &Buffer<f32>) -> Result<Vec<f32>, kernel_runtime::Error> {
    ///     buffer.device().sync_async().await?;
    ///     buffer.to_vec()
    /// }
    /// ```
    pub fn sync_async(&self) -> SyncFuture {
        let state = Arc::<Mutex<State>>::default();
        let deadline = self.timeouts().deadline();
        let checkpoint =
            self.may_wait("`sync_async`").and_then(|()| self.queue().sleeping_checkpoint());
        let wait =
            checkpoint.map(|checkpoint| Wait { checkpoint, deadline, state: Arc::clone(&state) });
        if let Err(error) = wait.and_then(|wait| self.waiter().add(wait)) {
            lock(&state).outcome = Some(Err(error));
        }
        SyncFuture { state, device: self.clone(), deadline }
    }
}

impl Future for SyncFuture {
    type Output = Result<(), Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut state = lock(&self.state);
        let Some(outcome) = state.outcome.take() else {
            state.waker = Some(context.waker().clone());
            return Poll::Pending;
        };
        drop(state);
        // The wait expires only here, so that a future which was dropped stops nothing.
        let finished = outcome?.ok_or_else(|| self.device.timeouts().expire(self.deadline))?;
        let mut queue = self.device.queue();
        Poll::Ready(queue.retire(finished).and_then(|()| queue.report()))
    }
}

impl Drop for SyncFuture {
    fn drop(&mut self) {
        // The waker may keep a whole task alive.
        let _waker = lock(&self.state).waker.take();
    }
}

impl fmt::Debug for SyncFuture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SyncFuture").field("device", &self.device).finish_non_exhaustive()
    }
}

impl Waiter {
    fn add(&self, wait: Wait) -> Result<(), Error> {
        let (mut threads, deadline) = (lock(&self.0), wait.deadline);
        let wait: Task = Box::new(|| wait.finish());
        // Behind a wait that may last longer, this one could miss its deadline.
        if let Some((sender, last)) = &mut threads.newest
            && !deadline.is_before(*last)
        {
            *last = deadline;
            sender.send(wait).expect("the thread runs until its sender is dropped");
            return Ok(());
        }
        let (sender, receiver) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("kernel waiter".to_owned())
            .spawn(move || [wait].into_iter().chain(receiver).for_each(|wait| wait()))
            .map_err(|error| Error::Driver { call: "thread::spawn", message: error.to_string() })?;
        threads.newest = Some((sender, deadline));
        threads.all.retain(|thread| !thread.is_finished());
        threads.all.push(thread);
        Ok(())
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        let Threads { newest, all } = std::mem::take(&mut *lock(&self.0));
        drop(newest);
        // The fences must go before an application's context can. But a waker may run its task on
        // the spot, and so close the device from that thread.
        for thread in all {
            if thread.thread().id() != thread::current().id() {
                let _ = thread.join();
            }
        }
    }
}

impl Wait {
    fn finish(self) {
        let outcome = self.checkpoint.wait(self.deadline);
        drop(self.checkpoint);
        let mut state = lock(&self.state);
        state.outcome = Some(outcome);
        let waker = state.waker.take();
        drop(state);
        // One task's waker must not keep the other futures waiting for ever.
        let _ = catch_unwind(AssertUnwindSafe(|| waker.map(Waker::wake)));
    }
}
