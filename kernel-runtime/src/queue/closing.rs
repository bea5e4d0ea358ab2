//! Tells the user of faults that no call has returned, as a device closes or the process exits.

use std::ffi::c_int;
use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{mem, process, thread};

use super::{Finished, Queue};
use crate::base::{Backend, Deadline, Error, GRACE, lock};

/// How long the launches in flight may delay the end of the process.
const EXIT_LIMIT: Duration = Duration::from_secs(5);

static OPEN: Mutex<Open> = Mutex::new(Open { devices: Vec::new(), hooked: Vec::new() });

/// Whether a device has been given up with work in flight.
static IS_ABANDONED: AtomicBool = AtomicBool::new(false);

struct Open {
    devices: Vec<OpenDevice>,
    /// The back ends for which the hook has been registered.
    hooked: Vec<Backend>,
}

struct OpenDevice {
    name: String,
    queue: Weak<Mutex<Queue>>,
    /// A forked child has a copy of this list, but none of the work.
    process: u32,
}

unsafe extern "C" {
    safe fn atexit(hook: extern "C" fn()) -> c_int;
}

/// Waits for a device whose last handle has gone, and says whether its queue can be dropped.
pub(crate) fn close(name: &str, queue: &Mutex<Queue>) -> bool {
    let mut queue = lock(queue);
    let deadline = queue.timeouts.deadline_to_drop(GRACE);
    let is_idle = finish(name, &mut queue, Some(deadline)) && !queue.driver.is_held_up();
    IS_ABANDONED.fetch_or(!is_idle, Relaxed);
    is_idle
}

/// Sees to a device that is still open when the process exits.
pub(crate) fn close_at_exit(backend: Backend, name: String, queue: &Arc<Mutex<Queue>>) {
    let mut open = lock(&OPEN);
    open.devices.retain(|device| device.queue.strong_count() > 0);
    open.devices.push(OpenDevice { name, queue: Arc::downgrade(queue), process: process::id() });
    // Hooks run last to first, and ours must run before those with which a driver shuts down.
    if !open.hooked.contains(&backend) && atexit(on_exit) == 0 {
        open.hooked.push(backend);
    }
}

/// Gives each device a thread. The exiting one may hold any lock, has lost the thread-local state that
/// a driver may need, and must go on if a driver never returns.
extern "C" fn on_exit() {
    let Some(mut open) = Deadline::after(GRACE).poll(|| OPEN.try_lock().ok()) else { return };
    let devices = mem::take(&mut open.devices);
    drop(open);
    let start = |OpenDevice { name, queue, process }| {
        let queue = queue.upgrade().filter(|_| process == process::id())?;
        let finished = Arc::new(AtomicBool::new(false));
        let (own_name, has_finished) = (name.clone(), Arc::clone(&finished));
        let work = move || {
            let mut locked = lock(&queue);
            finish_at_exit(&own_name, &mut locked);
            has_finished.store(true, Release);
            // A thread that went on using the device could crash in a driver that is shutting down, so it is held
            // back. But not for ever, since a later hook may be waiting for the device.
            thread::sleep(GRACE);
            drop(locked);
            // Were this the last handle, dropping it would race with the driver's own shutdown.
            mem::forget(queue);
        };
        drop(thread::Builder::new().name("kernel exit".to_owned()).spawn(work));
        Some((name, finished))
    };
    let threads: Vec<_> = devices.into_iter().filter_map(start).collect();
    let deadline = Deadline::after(EXIT_LIMIT + GRACE);
    for (name, finished) in threads {
        if deadline.poll(|| finished.load(Acquire).then_some(())).is_none() {
            tell(&format!("{name} was still busy at exit, so it may have unreported faults\n"));
            IS_ABANDONED.store(true, Relaxed);
        }
    }
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if IS_ABANDONED.swap(false, Relaxed) {
        watchdog::start();
    }
}

/// Ends a process whose later hooks do not return. That of NVIDIA's Vulkan driver waits for every kernel.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod watchdog {
    use std::ffi::{c_int, c_void};
    use std::{ptr, thread};

    unsafe extern "C" {
        safe fn on_exit(hook: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        safe fn _exit(status: c_int) -> !;
        fn fflush(stream: *mut c_void) -> c_int;
    }

    /// Only such a hook is told the exit status. One that a hook registers runs next.
    pub fn start() {
        on_exit(watch, ptr::null_mut());
    }

    extern "C" fn watch(status: c_int, _: *mut c_void) {
        drop(thread::Builder::new().name("kernel exit".to_owned()).spawn(move || {
            thread::sleep(super::EXIT_LIMIT);
            _exit(status)
        }));
        // SAFETY: a null stream stands for all of them.
        unsafe { fflush(ptr::null_mut()) };
    }
}

fn finish_at_exit(name: &str, queue: &mut Queue) {
    let deadline = queue.has_launches_in_flight().then(|| {
        let usual = queue.timeouts.deadline_to_drop(GRACE);
        if usual.left().is_some_and(|left| left < EXIT_LIMIT) {
            usual
        } else {
            Deadline::after(EXIT_LIMIT)
        }
    });
    IS_ABANDONED.fetch_or(!finish(name, queue, deadline), Relaxed);
}

/// Prints all that is left to print, and says whether the work has ended.
fn finish(name: &str, queue: &mut Queue, deadline: Option<Deadline>) -> bool {
    // First, because the kernels' output goes to the user's code, which may block or panic.
    let has_ended = queue.close(name, deadline);
    // This fails only on a lost device, whose output is lost with it, or when time runs out.
    has_ended && !matches!(queue.print(), Err(Error::Timeout { .. }))
}

impl Queue {
    fn has_launches_in_flight(&self) -> bool {
        self.log.launches().next().is_some()
    }

    /// Waits until the deadline, if there is one, tells of the faults that nobody has been given, and says
    /// whether the work has ended. A second call does nothing, and says no.
    fn close(&mut self, device: &str, deadline: Option<Deadline>) -> bool {
        if mem::replace(&mut self.is_closed, true) {
            return false;
        }
        let had_launches = self.has_launches_in_flight();
        let (mut trouble, mut is_running) = (None, false);
        if let Some(deadline) = deadline {
            match self.last_wait(deadline, &mut trouble) {
                Ok(has_finished) => is_running = !has_finished,
                // Nothing runs on a device that is lost.
                Err(error) => trouble = Some(error),
            }
        }
        let mut notice = String::new();
        let (retired, unlisted) = self.log.untold();
        for (fault, count) in self.tally(&retired) {
            let times = if count > 1 { format!(" ({count} times)") } else { String::new() };
            notice += &format!("error on {device} that was never returned{times}: {fault}\n");
        }
        if unlisted > 0 {
            notice += &format!("besides those, {unlisted} more launches panicked on {device}\n");
        }
        if let Some(error) = trouble.filter(|_| had_launches) {
            notice += &format!(
                "{device} closed with unfinished launches, whose faults are unknown: {error}\n"
            );
        }
        tell(&notice);
        !is_running
    }

    /// Whether the work has ended. If it did not in time, `timeout` says so.
    fn last_wait(
        &mut self,
        deadline: Deadline,
        timeout: &mut Option<Error>,
    ) -> Result<bool, Error> {
        let checkpoint = self.checkpoint()?;
        let mut finished = checkpoint.wait(deadline)?;
        if finished.is_none() {
            // The CPU needs a moment to stop its launches.
            *timeout = Some(self.timeouts.expire(deadline));
            finished = checkpoint.wait(Deadline::after(GRACE / 2))?;
        }
        let Some(Finished { end, .. }) = finished else { return Ok(false) };
        self.timeouts.outlive(self.timeouts.count());
        self.collect(end).map(|()| true)
    }

    /// The text of each fault that is `retired` or has yet to be, and how often it came.
    fn tally(&self, retired: &[Error]) -> Vec<(String, usize)> {
        let in_flight = self
            .log
            .launches()
            .filter_map(|(number, kernel)| Some((self.ring.peek(number)?, kernel)));
        let unretired = in_flight.chain(self.watches.unchecked());
        let unretired = unretired.filter_map(|(record, kernel)| kernel.fault(&record).ok());
        let texts = retired.iter().map(Error::to_string);
        let mut counted: Vec<(String, usize)> = Vec::new();
        for text in texts.chain(unretired.map(|fault| fault.to_string())) {
            match counted.iter_mut().find(|(other, _)| *other == text) {
                Some((_, count)) => *count += 1,
                None => counted.push((text, 1)),
            }
        }
        counted
    }
}

/// Writes to standard error, past a test runner's capture, and if possible past the stream's lock.
fn tell(text: &str) {
    if text.is_empty() {
        return;
    }
    #[cfg(unix)]
    if let Ok(stream) = std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned() {
        return drop(std::fs::File::from(stream).write_all(text.as_bytes()));
    }
    drop(io::stderr().write_all(text.as_bytes()));
}
