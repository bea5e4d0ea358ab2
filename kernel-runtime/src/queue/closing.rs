//! Tells the user of faults that no call has returned, as a device closes or the process exits.

use std::ffi::c_int;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak, mpsc};
use std::time::Duration;
use std::{mem, process, thread};

use crate::Backend;
use crate::base::timeout::{Deadline, GRACE};
use crate::queue::Queue;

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
    let deadline = queue.timeouts().deadline_to_drop(GRACE);
    let is_idle = finish(name, &mut queue, Some(deadline)) && !queue.is_held_up();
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
        let (own_name, (sender, finished)) = (name.clone(), mpsc::channel());
        let work = move || {
            let mut locked = lock(&queue);
            finish_at_exit(&own_name, &mut locked);
            _ = sender.send(());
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
        if deadline.poll(|| finished.try_recv().ok()).is_none() {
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
        let usual = queue.timeouts().deadline_to_drop(GRACE);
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
    let closed = queue.close(name, deadline);
    // First, because the kernels' output goes to the user's code, which may block or panic.
    tell(&closed.notice);
    // This fails only on a lost device, whose output is lost with it, or when time runs out.
    !closed.is_running && !matches!(queue.print(), Err(crate::Error::Timeout { .. }))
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

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
