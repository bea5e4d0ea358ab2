//! The faults that have yet to reach the user.
//!
//! `sync` gives each fault once, and a read gives that which poisons its buffer. A fault that has been
//! given in neither way is *untold*, and is printed as the device closes.

use std::collections::VecDeque;
use std::mem::discriminant;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::Error;

/// The most faults that wait for `sync` one by one. Later ones are only counted.
pub(super) const MAX_WAITING: usize = 1024;

/// What poisons some buffers.
pub(super) struct Cause {
    error: Error,
    reads: AtomicU64,
}

impl Cause {
    pub fn new(error: Error) -> Arc<Cause> {
        Arc::new(Cause { error, reads: AtomicU64::new(0) })
    }

    /// The error for a read, which the user must be given.
    pub fn tell(&self) -> Error {
        self.reads.fetch_add(1, Relaxed);
        self.error.clone()
    }
}

struct Report {
    fault: Error,
    /// The user has been told once this has had more than `reads` reads.
    cause: Arc<Cause>,
    reads: u64,
}

impl Report {
    fn is_told(&self) -> bool {
        self.cause.reads.load(Relaxed) > self.reads
    }
}

#[derive(Default)]
pub(super) struct Reports {
    /// For `sync`, oldest first.
    waiting: VecDeque<Report>,
    /// Enough of those past the limit to keep an untold one from each place in the source.
    omitted: Vec<Report>,
}

impl Reports {
    /// Adds the fault of a launch that may have been `fed` poison, and gives it as a cause.
    pub fn add(&mut self, fault: Error, fed: Option<&Arc<Cause>>) -> Arc<Cause> {
        // Poison gives only the earlier fault, which stands for one that merely repeats it.
        let repeated = fed.filter(|fed| is_repeat(&fault, &fed.error));
        let cause = repeated.map_or_else(|| Cause::new(fault.clone()), Arc::clone);
        let report = Report { fault, reads: cause.reads.load(Relaxed), cause: Arc::clone(&cause) };
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(report);
        } else {
            self.omit(report);
        }
        cause
    }

    fn omit(&mut self, report: Report) {
        if let Some(Report { fault: Error::Fault(last), .. }) = self.waiting.back_mut() {
            last.omitted += 1;
        }
        self.omitted.retain(|other| !other.is_told());
        let stands_for_it = |other: &Report| {
            // Such a report cannot be told by a read that leaves the new one untold.
            (Arc::strong_count(&other.cause) == 1 || Arc::ptr_eq(&other.cause, &report.cause))
                && is_from_one_place(&other.fault, &report.fault)
        };
        if !self.omitted.iter().any(stands_for_it) {
            self.omitted.push(report);
        }
    }

    /// The oldest fault that this has not given before.
    pub fn next(&mut self) -> Option<Error> {
        let Report { fault, .. } = self.waiting.pop_front()?;
        self.omitted.retain(|other| !is_from_one_place(&other.fault, &fault));
        Some(fault)
    }

    /// Each untold fault without its count of later ones, and how many of those are not listed.
    pub fn untold(&self) -> (Vec<Error>, u64) {
        let (mut faults, mut unlisted) = (Vec::new(), 0);
        for report in self.waiting.iter().filter(|report| !report.is_told()) {
            let mut fault = report.fault.clone();
            if let Error::Fault(fault) = &mut fault {
                unlisted += std::mem::take(&mut fault.omitted);
            }
            faults.push(fault);
        }
        for report in self.omitted.iter().filter(|report| !report.is_told()) {
            if !faults.iter().any(|fault| is_repeat(fault, &report.fault)) {
                faults.push(report.fault.clone());
                unlisted = unlisted.saturating_sub(1);
            }
        }
        (faults, unlisted)
    }
}

fn is_repeat(a: &Error, b: &Error) -> bool {
    match (a, b) {
        (Error::Fault(a), Error::Fault(b)) if a.message != b.message => false,
        _ => is_from_one_place(a, b),
    }
}

fn is_from_one_place(a: &Error, b: &Error) -> bool {
    fn place(fault: &Error) -> Option<(&str, &str, u32, u32)> {
        let (kernel, access) = match fault {
            Error::Fault(it) => return Some((&it.kernel, &it.file, it.line, it.column)),
            Error::Race(race) => (&race.kernel, &race.second),
            Error::UnwrittenRead(read) => (&read.kernel, &read.access),
            _ => return None,
        };
        Some((kernel, &access.file, access.line, access.column))
    }
    discriminant(a) == discriminant(b) && place(a) == place(b)
}
