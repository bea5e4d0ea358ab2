//! Makes our submissions to wgpu's queue on another thread.
//!
//! wgpu ends each submission by running the callbacks that are due, and our caller holds its device's lock. A callback that
//! used the device on that thread would wait for itself. On this one it only waits for the caller, who stops waiting for it.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use ash::vk;

use super::catching;
use super::hooks::{self, Passenger};
use crate::base::{Error, lock};

/// How long a caller waits for callbacks. One may be waiting for a lock of the application's that the caller holds.
const PATIENCE: Duration = Duration::from_millis(250);

thread_local! {
    /// On a courier's thread, the way to its caller.
    static CALLER: RefCell<Option<Sender<News>>> = const { RefCell::new(None) };
}

enum News {
    /// The commands have gone to the driver.
    Submitted(vk::Result),
    /// A callback is about to take a device's lock.
    Wanted,
    /// The callbacks have returned. This is wgpu's first error.
    Done(Option<wgpu::Error>),
}

struct Errand {
    device: wgpu::Device,
    queue: wgpu::Queue,
    commands: Vec<wgpu::CommandBuffer>,
    passenger: Option<Passenger>,
}

type Thread = Sender<(Errand, Sender<News>)>;

/// Keeps a thread between errands, and lets it end if it has been left in a callback.
#[derive(Default)]
pub struct Courier(Mutex<Option<Thread>>);

impl Courier {
    /// Gives the driver's result, or else wgpu's error. wgpu has none once it has lost or destroyed its device.
    pub fn submit(
        &self,
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        commands: Vec<wgpu::CommandBuffer>,
        passenger: Option<Passenger>,
    ) -> Result<Result<vk::Result, Option<wgpu::Error>>, Error> {
        let thread = lock(&self.0).take().map_or_else(start, Ok)?;
        let (caller, news) = mpsc::channel();
        let errand = Errand { device: device.clone(), queue: queue.clone(), commands, passenger };
        drop(thread.send((errand, caller)));
        let mut result = None;
        loop {
            match if result.is_some() { news.recv_timeout(PATIENCE).ok() } else { news.recv().ok() }
            {
                Some(News::Submitted(first)) => result = result.or(Some(first)),
                Some(News::Wanted) | None => return Ok(result.ok_or(None)),
                Some(News::Done(error)) => {
                    *lock(&self.0) = Some(thread);
                    error.as_ref().filter(|_| result.is_some()).inspect(|it| log_stray(it));
                    return Ok(result.ok_or(error));
                }
            }
        }
    }
}

fn start() -> Result<Thread, Error> {
    let (sender, errands) = mpsc::channel::<(Errand, _)>();
    let work = move || {
        for (errand, caller) in errands {
            CALLER.set(Some(caller));
            // A callback's panic has been printed, and is no failure of the caller's.
            let error = panic::catch_unwind(AssertUnwindSafe(|| errand.run())).unwrap_or(None);
            if let Some(News::Done(Some(error))) = tell(News::Done(error)) {
                log_stray(&error);
            }
        }
    };
    match thread::Builder::new().name("wgpu courier".to_owned()).spawn(work) {
        Ok(_) => Ok(sender),
        Err(error) => Err(Error::Driver { call: "thread::spawn", message: error.to_string() }),
    }
}

impl Errand {
    fn run(self) -> Option<wgpu::Error> {
        hooks::expect(self.passenger);
        catching(&self.device, || self.queue.submit(self.commands)).1
    }
}

fn log_stray(error: &wgpu::Error) {
    log::error!(target: "kernel_runtime", "in a callback of wgpu's: {error}");
}

/// Gives the news back if a caller has stopped waiting for it.
fn tell(news: News) -> Option<News> {
    let unheard = CALLER.try_with(|caller| caller.borrow().as_ref()?.send(news).err());
    unheard.ok().flatten().map(|error| error.0)
}

pub fn tell_submitted(result: vk::Result) {
    tell(News::Submitted(result));
}

/// To be called before waiting for a device's lock. It does nothing outside a courier's callback.
pub fn release_caller() {
    tell(News::Wanted);
}
