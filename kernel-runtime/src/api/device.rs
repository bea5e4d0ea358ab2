//! An open device.

use std::any::Any;
use std::fmt;
use std::mem::{self, MaybeUninit};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

use super::Buffer;
use super::compile::Turns;
use super::future::Waiter;
use crate::api::launch::Specializations;
use crate::base::{Backend, Deadline, Element, Error, GRACE, Timeouts};
use crate::driver::{Capabilities, Opened, Stamp};
use crate::queue::{Checkpoint, OutputStream, Part, Queue, closing};

/// A GPU or the CPU, with one ordered queue of work.
///
/// Clones share the queue and the buffers, and compare equal. Opening the same hardware again gives
/// another device. A device closes, after its work has finished, when its last clone and its last
/// buffer are dropped. A fault that no call has returned is then printed on standard error, as it is
/// if the process exits first.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Backend,
    name: String,
    capabilities: Capabilities,
    waiter: Waiter,
    timeouts: Arc<Timeouts>,
    specializations: Specializations,
    turns: Turns,
    /// Shared only with the hook that runs as the process exits.
    queue: Arc<Mutex<Queue>>,
    /// Keeps an adopted stream alive. Last, so that it outlives the driver.
    owner: Box<dyn Any + Send + Sync>,
}

impl Device {
    pub(crate) fn start(backend: Backend, opened: Opened) -> Result<Device, Error> {
        Device::start_with(backend, opened, Box::new(()))
    }

    pub(crate) fn start_with(
        backend: Backend,
        Opened { name, capabilities, driver }: Opened,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Result<Device, Error> {
        let (timeouts, waiter) = (Arc::clone(driver.timeouts()), Waiter::default());
        let queue = Arc::new(Mutex::new(Queue::new(driver)?));
        let (specializations, turns) = Default::default();
        let shared = Shared {
            backend,
            name,
            capabilities,
            waiter,
            timeouts,
            specializations,
            turns,
            queue,
            owner,
        };
        closing::close_at_exit(backend, shared.to_string(), &shared.queue);
        let device = Device(Arc::new(shared));
        log::info!("opened {device}");
        Ok(device)
    }

    /// The name that the driver gives the hardware.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// How the device is driven.
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// What the device can do.
    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }

    /// Makes a buffer that holds a copy of `values`.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        Buffer::upload(self, values)
    }

    /// Makes a buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Buffer::zeros(self, len)
    }

    /// Makes a buffer of `len` elements with unspecified values, for work that overwrites them.
    /// On a GPU that saves the pass over memory that [`Device::zeros`] makes.
    pub fn allocate<T: Element>(&self, len: usize) -> Result<Buffer<T>, Error> {
        // The host's own memory may not be read before it is written.
        if self.capabilities().gpu { Buffer::allocate(self, len) } else { self.zeros(len) }
    }

    /// Waits for all the work queued so far.
    ///
    /// If launches have panicked, it returns the oldest fault that it has not returned before.
    pub fn sync(&self) -> Result<(), Error> {
        self.may_wait("`sync`")?;
        self.settle(self.queue())?.report()
    }

    /// [`sync`](Device::sync), but it gives up with [`Error::Timeout`] after `limit`, whatever
    /// [`set_timeout`](Device::set_timeout) says.
    ///
    /// CUDA and Vulkan then go on with the work, and a later wait may succeed. The CPU device and the checker
    /// stop their unfinished launches, and poison what those could write.
    ///
    /// ```
    /// # use kernel_runtime::prelude::*;
    /// # use std::time::Duration;
    /// #[kernel]
    /// fn collatz(x: &mut [u32]) {
    ///     let x = &mut x[grid::index()];
    ///     while *x != 1 {
    ///         *x = if *x % 2 == 0 { *x / 2 } else { 3 * *x + 1 };
    ///     }
    /// }
    ///
    /// let device = Device::new(Backend::Cpu)?;
    /// collatz(&mut device.upload(&[6, 0])?).launch(&device, 2)?;
    /// let waited = device.sync_timeout(Duration::from_millis(50));
    /// assert!(matches!(waited, Err(kernel_runtime::Error::Timeout { .. })));
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    pub fn sync_timeout(&self, limit: Duration) -> Result<(), Error> {
        self.may_wait("`sync_timeout`")?;
        let deadline = Deadline::after(limit);
        self.settle_by(self.queue_by(deadline)?, deadline)?.report()
    }

    /// Gives each wait that starts from now on, on any thread, a limit like that of
    /// [`sync_timeout`](Device::sync_timeout). There is none at first.
    ///
    /// It holds for reads, launches that return a value, and calls that wait for room in the queue.
    pub fn set_timeout(&self, limit: Option<Duration>) {
        self.0.timeouts.set_limit(limit);
    }

    /// Measures, by the device's own clock, the work that is queued while `work` runs, and waits
    /// for it.
    ///
    /// A kernel is compiled at its first launch, so launch it once before timing it. A fault is
    /// returned as by [`Device::sync`].
    ///
    /// ```
    /// # use kernel_runtime::prelude::*;
    /// let device = Device::best()?;
    /// let mut buffer = device.zeros::<f32>(1 << 20)?;
    /// let time = device.time(|| buffer.fill(1.0))?;
    /// println!("filled in {time:?}");
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    pub fn time<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<Duration, Error> {
        self.may_wait("`time`")?;
        let start = HeldStamp::new(self)?;
        work()?;
        let end = HeldStamp::new(self)?;
        let mut queue = self.settle(self.queue())?;
        queue.report()?;
        queue.elapsed(start.stamp, end.stamp)
    }

    /// Hands what this device's kernels print to `sink`, instead of the process's own streams.
    /// `sink` runs while the device is locked, so it must not use the device.
    pub fn redirect_output(&self, sink: impl FnMut(OutputStream, &str) + Send + 'static) {
        self.queue().redirect_output(Box::new(sink));
    }

    #[cfg(feature = "cudarc")]
    pub(crate) fn owner(&self) -> &dyn Any {
        &*self.0.owner
    }

    pub(crate) fn waiter(&self) -> &Waiter {
        &self.0.waiter
    }

    #[inline]
    pub(crate) fn specializations(&self) -> &Specializations {
        &self.0.specializations
    }

    pub(super) fn turns(&self) -> &Turns {
        &self.0.turns
    }

    pub(crate) fn timeouts(&self) -> &Timeouts {
        &self.0.timeouts
    }

    pub(crate) fn queue(&self) -> MutexGuard<'_, Queue> {
        #[cfg(feature = "wgpu")]
        crate::backends::vulkan::wgpu::release_caller();
        // Buffers lock the queue as they drop, so a panic here during unwinding would abort.
        self.0.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The same within a deadline, since another thread may hold the lock as it waits.
    fn queue_by(&self, deadline: Deadline) -> Result<MutexGuard<'_, Queue>, Error> {
        if deadline.left().is_none() {
            return Ok(self.queue());
        }
        deadline.poll(|| self.try_queue()).ok_or_else(|| self.timeouts().expire(deadline))
    }

    fn try_queue(&self) -> Option<MutexGuard<'_, Queue>> {
        match self.0.queue.try_lock() {
            Ok(queue) => Some(queue),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    pub(crate) fn read(&self, from: Part<'_>, bytes: &mut [MaybeUninit<u8>]) -> Result<(), Error> {
        self.may_wait("a read")?;
        let mut queue = self.queue();
        if queue.is_idle() {
            return queue.read(from, bytes);
        }
        let mailbox = queue.mailbox();
        let posted = queue.post(&mailbox, from)?;
        let mut queue = self.settle(queue)?;
        match posted.filter(|posted| queue.is_last(posted)) {
            Some(posted) => queue.deliver(posted, bytes),
            None => queue.read(from, bytes),
        }
    }

    /// Waits for the work so far, and lets other threads queue more in the meantime.
    pub(crate) fn settle(
        &self,
        queue: MutexGuard<'_, Queue>,
    ) -> Result<MutexGuard<'_, Queue>, Error> {
        self.settle_by(queue, self.timeouts().deadline())
    }

    /// The same, with a deadline in place of the device's limit.
    pub(crate) fn settle_by(
        &self,
        mut queue: MutexGuard<'_, Queue>,
        deadline: Deadline,
    ) -> Result<MutexGuard<'_, Queue>, Error> {
        let checkpoint = queue.checkpoint()?;
        drop(queue);
        let waited = checkpoint.wait_or_expire(self.timeouts(), deadline);
        if let Err(Error::Timeout { stopped: true, .. }) = waited {
            self.retire_stopped(&checkpoint);
        }
        let finished = waited?;
        let mut queue = self.queue_by(deadline)?;
        queue.retire(finished)?;
        Ok(queue)
    }

    /// Gives launches a moment to stop, so that what they printed comes before the timeout does.
    fn retire_stopped(&self, checkpoint: &Checkpoint) {
        let deadline = Deadline::after(GRACE / 2);
        if let Ok(Some(finished)) = checkpoint.wait(deadline)
            && let Some(mut queue) = deadline.poll(|| self.try_queue())
        {
            // What this leaves undone is left to the next wait.
            _ = queue.retire(finished);
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if !closing::close(&self.to_string(), &self.queue) {
            // The work that runs on needs all of these, and dropping them would wait for it.
            let owner = mem::replace(&mut self.owner, Box::new(()));
            mem::forget((mem::take(&mut self.waiter), Arc::clone(&self.queue), owner));
        }
    }
}

impl fmt::Display for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.backend)
    }
}

// The owner is only kept, and a panic under the queue's lock leaves the queue usable.
impl std::panic::RefUnwindSafe for Shared {}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

/// The name and the back end.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}

/// A stamp that goes back to the driver however the timed work ends.
struct HeldStamp<'a> {
    device: &'a Device,
    stamp: Stamp,
}

impl HeldStamp<'_> {
    fn new(device: &Device) -> Result<HeldStamp<'_>, Error> {
        let stamp = device.queue().stamp()?;
        Ok(HeldStamp { device, stamp })
    }
}

impl Drop for HeldStamp<'_> {
    fn drop(&mut self) {
        self.device.queue().release(self.stamp);
    }
}
