//! Keeps each submission short. A system's watchdog times a whole one, and resets the GPU after as little as two seconds.
//!
//! Commands are recorded long before they run. So each kind has a [`Pace`], from the last timed submission that held it,
//! and a kind that has none yet goes alone.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The nanoseconds that a submission is planned to take at most.
const BUDGET: u64 = 100_000_000;

/// The most commands in a submission, since a kernel may become slow at any time. NVIDIA's GPUs can be interrupted inside
/// one, and idle for some 20 microseconds between two.
pub(super) fn max_commands(is_nvidia: bool) -> usize {
    if is_nvidia { 1024 } else { 128 }
}

/// A bound on how long commands of one kind take.
#[derive(Default)]
pub(super) struct Pace {
    nanoseconds: AtomicU64,
    /// The work that is done in that time, or 0 if nothing is known.
    work: AtomicU64,
    /// Whether it keeps the longest time, as a loop's must, since the iterations after the last do nothing.
    is_peak: bool,
}

impl Pace {
    pub fn new(is_peak: bool) -> Pace {
        Pace { is_peak, ..Pace::default() }
    }
}

/// What is about to be recorded.
#[derive(Clone, Copy)]
pub(super) enum Load<'a> {
    /// A transfer of so many bytes, which every device moves in a nanosecond each.
    Bytes(u64),
    /// A dispatch of so many groups.
    Groups(&'a Arc<Pace>, u64),
    /// A recording of so many commands.
    Recorded(&'a Arc<Pace>, usize),
}

impl<'a> Load<'a> {
    fn commands(self) -> usize {
        if let Load::Recorded(_, commands) = self { commands } else { 1 }
    }

    fn work(self) -> (Option<&'a Arc<Pace>>, u64) {
        match self {
            Load::Bytes(bytes) => (None, bytes),
            Load::Groups(pace, groups) => (Some(pace), groups),
            Load::Recorded(pace, _) => (Some(pace), 1),
        }
    }

    fn nanoseconds(self) -> u64 {
        let (pace, work) = match self.work() {
            (Some(pace), work) => (pace, work),
            (None, bytes) => return bytes,
        };
        match (pace.nanoseconds.load(Relaxed), pace.work.load(Relaxed)) {
            (_, 0) => BUDGET,
            // Fewer groups may take as long, since they run side by side.
            (time, timed) if work <= timed => time,
            (time, timed) => time.saturating_mul(work.div_ceil(timed)),
        }
    }

    /// Whether it takes a submission to itself.
    pub fn is_long(self) -> bool {
        self.nanoseconds() >= BUDGET
    }
}

/// What a submission holds.
#[derive(Default)]
pub(super) struct Plan {
    nanoseconds: u64,
    commands: usize,
    shares: Vec<Share>,
}

/// Its loads of one kind.
struct Share {
    pace: Arc<Pace>,
    count: u64,
    work: u64,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.commands == 0
    }

    pub fn has_room_for(&self, load: Load, max_commands: usize) -> bool {
        self.is_empty()
            || self.commands + load.commands() <= max_commands
                && self.nanoseconds.saturating_add(load.nanoseconds()) <= BUDGET
    }

    pub fn add(&mut self, load: Load) {
        self.commands += load.commands();
        self.nanoseconds = self.nanoseconds.saturating_add(load.nanoseconds());
        let (Some(pace), work) = load.work() else { return };
        match self.shares.iter_mut().rfind(|share| Arc::ptr_eq(&share.pace, pace)) {
            Some(share) => (share.count, share.work) = (share.count + 1, share.work + work),
            None => self.shares.push(Share { pace: Arc::clone(pace), count: 1, work }),
        }
    }

    /// Empties it once the submission has finished. Any one kind may have taken all of its `nanoseconds`.
    pub fn finish(&mut self, nanoseconds: Option<u64>) {
        (self.nanoseconds, self.commands) = (0, 0);
        for Share { pace, count, work } in self.shares.drain(..) {
            if let Some(nanoseconds) = nanoseconds {
                let least = if pace.is_peak { pace.nanoseconds.load(Relaxed) } else { 0 };
                pace.nanoseconds.store(least.max(nanoseconds / count), Relaxed);
                pace.work.store(work.div_ceil(count), Relaxed);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fills a submission with launches of so many groups that take `each`, and gives their number.
    fn submit(pace: &Arc<Pace>, groups: u64, each: u64) -> u64 {
        let (mut plan, load, mut count) = (Plan::default(), Load::Groups(pace, groups), 0);
        while plan.has_room_for(load, 128) {
            plan.add(load);
            count += 1;
        }
        plan.finish(Some(count * each));
        count
    }

    #[test]
    fn submissions_follow_the_measured_time() {
        let (pace, micro, milli) = (Arc::default(), 1000, 1_000_000);
        let launches = [
            ((10, 5 * milli), 1),
            ((10, 5 * milli), 20),
            ((50, 25 * milli), 4),
            ((1, micro), 4),
            ((1, 5 * milli), 128),
            ((1, 500 * milli), 20),
            ((1, 500 * milli), 1),
        ];
        for ((groups, each), count) in launches {
            assert_eq!(submit(&pace, groups, each), count, "{groups} groups in {each} ns");
        }
    }
}
