//! The last wait of a queue, and what the user must then be told.

use std::fmt::Write;

use super::{Finished, Queue};
use crate::Error;
use crate::base::timeout::{Deadline, GRACE};

/// What is left when the last wait is over.
pub(crate) struct Closed {
    /// Lines for standard error.
    pub notice: String,
    /// Whether work may still be running, so that nothing which it uses can be freed.
    pub is_running: bool,
}

impl Queue {
    pub fn has_launches_in_flight(&self) -> bool {
        self.log.launches().next().is_some()
    }

    pub fn is_held_up(&self) -> bool {
        self.driver.is_held_up()
    }

    /// Waits until the deadline, if there is one, and gathers the faults that nobody has been given.
    /// A second call does nothing. What kernels printed is left for [`Queue::print`].
    pub fn close(&mut self, device: &str, deadline: Option<Deadline>) -> Closed {
        if std::mem::replace(&mut self.is_closed, true) {
            return Closed { notice: String::new(), is_running: true };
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
            _ = writeln!(notice, "error on {device} that was never returned{times}: {fault}");
        }
        if unlisted > 0 {
            _ = writeln!(notice, "besides those, {unlisted} more launches panicked on {device}");
        }
        if let Some(error) = trouble.filter(|_| had_launches) {
            _ = writeln!(
                notice,
                "{device} closed with unfinished launches, whose faults are unknown: {error}"
            );
        }
        Closed { notice, is_running }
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
            *timeout = Some(self.timeouts().expire(deadline));
            finished = checkpoint.wait(Deadline::after(GRACE / 2))?;
        }
        let Some(Finished { end, .. }) = finished else { return Ok(false) };
        self.timeouts().outlive(self.timeouts().count());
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
