//! How long waits may take, and what follows when one runs out of time.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread;
use std::time::{Duration, Instant};

use super::Error;

/// How long a wait that cannot fail, such as a drop's, gives work that may never end.
pub(crate) const GRACE: Duration = Duration::from_secs(1);

const UNLIMITED: u64 = u64::MAX;

/// A device's time limit, and its waits that have run out. It is used without the queue's lock, which
/// a thread that waits may hold.
pub(crate) struct Timeouts {
    /// In nanoseconds.
    limit: AtomicU64,
    /// The limit of the last wait that ran out.
    last_limit: AtomicU64,
    /// The waits that have run out.
    count: AtomicU64,
    /// How many of them were for work that is known to have ended since.
    outlived: AtomicU64,
    /// Whether the driver stops each launch that was queued before `count` last rose.
    stops_launches: bool,
}

/// When a wait gives up.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    limit: Duration,
    end: Option<Instant>,
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(UNLIMITED)
}

impl Timeouts {
    pub fn new(stops_launches: bool) -> Timeouts {
        let [limit, last_limit, count, outlived] = [UNLIMITED, 0, 0, 0].map(AtomicU64::new);
        Timeouts { limit, last_limit, count, outlived, stops_launches }
    }

    pub fn set_limit(&self, limit: Option<Duration>) {
        self.limit.store(limit.map_or(UNLIMITED, nanoseconds), Relaxed);
    }

    pub fn has_limit(&self) -> bool {
        self.limit.load(Relaxed) != UNLIMITED
    }

    /// That of a wait which starts now.
    pub fn deadline(&self) -> Deadline {
        match self.limit.load(Relaxed) {
            UNLIMITED => Deadline::NEVER,
            limit => Deadline::after(Duration::from_nanos(limit)),
        }
    }

    /// The same for a drop, which leaks rather than spend more than `most` on overdue work.
    pub fn deadline_to_drop(&self, most: Duration) -> Deadline {
        let usual = self.deadline();
        if self.is_overdue() { Deadline::after(most.min(usual.limit)) } else { usual }
    }

    /// Notes that a wait has run out. The user must be told, since this may stop launches.
    pub fn expire(&self, Deadline { limit, .. }: Deadline) -> Error {
        self.last_limit.store(nanoseconds(limit), Relaxed);
        self.count.fetch_add(1, Release);
        Error::Timeout { limit, stopped: self.stops_launches, kernel: None }
    }

    /// What poisons the outputs of a launch that was stopped.
    pub fn stopped(&self, kernel: &str) -> Error {
        let limit = Duration::from_nanos(self.last_limit.load(Relaxed));
        Error::Timeout { limit, stopped: true, kernel: Some(kernel.to_owned()) }
    }

    /// The waits that have run out so far.
    pub fn count(&self) -> u64 {
        self.count.load(Acquire)
    }

    /// What [`Timeouts::count`] reads, for a loop to watch.
    pub fn counter(&self) -> &AtomicU64 {
        &self.count
    }

    /// Notes the end of all the work that was queued when [`Timeouts::count`] gave `count`.
    pub fn outlive(&self, count: u64) {
        if count > 0 {
            self.outlived.fetch_max(count, Relaxed);
        }
    }

    /// Whether work that a wait gave up on may still be running.
    pub fn is_overdue(&self) -> bool {
        self.outlived.load(Relaxed) < self.count()
    }
}

impl Deadline {
    pub const NEVER: Deadline = Deadline { limit: Duration::MAX, end: None };

    pub fn after(limit: Duration) -> Deadline {
        Deadline { limit, end: Instant::now().checked_add(limit) }
    }

    pub fn is_before(self, other: Deadline) -> bool {
        self.end.is_some_and(|end| other.end.is_none_or(|other| end < other))
    }

    /// The time until then, unless it never comes.
    pub fn left(self) -> Option<Duration> {
        self.end.map(|end| end.saturating_duration_since(Instant::now()))
    }

    /// The same in nanoseconds, with `u64::MAX` for never.
    pub fn nanoseconds_left(self) -> u64 {
        self.left().map_or(UNLIMITED, nanoseconds)
    }

    /// Tries until there is an answer, for what has no wait with a limit. It tries at least once.
    pub fn poll<T>(self, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        const SPIN: Duration = Duration::from_millis(1);
        let start = Instant::now();
        loop {
            let is_last = self.left() == Some(Duration::ZERO);
            match (attempt(), start.elapsed()) {
                (None, waited) if !is_last && waited < SPIN => thread::yield_now(),
                // Sleeping then adds only a small part to the time that has passed.
                (None, waited) if !is_last => thread::sleep((waited / 32).min(SPIN)),
                (answer, _) => return answer,
            }
        }
    }
}
