//! Commands in order. One runs inside the call that queues it if nothing is ahead of it, and otherwise
//! on a thread of the device.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use crate::base::{Deadline, Error};
use crate::driver::Fence;

/// It must not panic.
type Command = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(super) struct Stream {
    /// The first command that is deferred starts it.
    worker: Option<(Sender<Command>, JoinHandle<()>)>,
    deferred: u64,
    progress: Arc<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The deferred commands that have finished. It changes under the lock.
    finished: AtomicU64,
    lock: Mutex<()>,
    advanced: Condvar,
}

impl Stream {
    /// Whether all commands have finished, and this thread sees what they wrote.
    pub fn is_idle(&self) -> bool {
        self.progress.finished.load(Acquire) == self.deferred
    }

    /// Queues a command that is sure to end.
    pub fn run(&mut self, command: impl FnOnce() + Send + 'static) {
        if self.is_idle() { command() } else { self.defer(Box::new(command)) }
    }

    /// Leaves a command to the worker, or runs it here if the system refuses a thread.
    pub fn defer(&mut self, command: Command) {
        if self.worker.is_none() {
            let ((sender, commands), progress) = (mpsc::channel(), Arc::clone(&self.progress));
            let work = move || commands.into_iter().for_each(|command| progress.run(command));
            let thread = thread::Builder::new().name("kernel worker".to_owned()).spawn(work);
            self.worker = thread.ok().map(|thread| (sender, thread));
        }
        let Some((sender, _)) = &self.worker else { return command() };
        sender.send(command).expect("the thread runs until its sender is dropped");
        self.deferred += 1;
    }

    pub fn fence(&self) -> Box<dyn Fence> {
        match self.is_idle() {
            true => Box::new(Passed),
            false => Box::new(Deferred(Arc::clone(&self.progress), self.deferred)),
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

impl Progress {
    fn run(&self, command: Command) {
        command();
        let _lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.finished.fetch_add(1, Release);
        self.advanced.notify_all();
    }
}

struct Passed;

impl Fence for Passed {
    fn wait(&self, _: Deadline) -> Result<bool, Error> {
        Ok(true)
    }
}

/// The end of this many deferred commands.
struct Deferred(Arc<Progress>, u64);

impl Fence for Deferred {
    fn wait(&self, deadline: Deadline) -> Result<bool, Error> {
        let Progress { finished, lock, advanced } = &*self.0;
        let is_ahead = |_: &mut ()| finished.load(Acquire) < self.1;
        let lock = lock.lock().unwrap_or_else(PoisonError::into_inner);
        match deadline.left() {
            Some(left) => drop(advanced.wait_timeout_while(lock, left, is_ahead)),
            None => drop(advanced.wait_while(lock, is_ahead)),
        }
        Ok(!is_ahead(&mut ()))
    }
}
