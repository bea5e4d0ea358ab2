//! A launch, which starts inside the call that queues it and may go on in the stream's thread.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::{Duration, Instant};

use kernel_ir::abi;

use super::pointer;
use crate::base::{Error, KernelRef, Record, Timeouts, lock};
use crate::interpreter::{Failure, Run};

/// How long a launch may keep its caller. Beside this, waking another thread costs little.
const IN_CALL: Duration = Duration::from_millis(2);

/// Why launches ended early, if not for a panic, by their claims. The queue has yet to collect these.
pub(super) type Findings = Arc<Mutex<HashMap<u64, Error>>>;

pub(super) struct Launch {
    pub run: Run,
    pub kernel: KernelRef,
    /// The address of a claim that is live until the launch ends, as is the record that it points to.
    pub claim: u64,
    pub findings: Findings,
    pub timeouts: Arc<Timeouts>,
}

impl Launch {
    /// Runs for a short time, and says whether that was enough.
    pub fn try_to_finish(&mut self) -> bool {
        let mut start = None;
        while !self.run.wants_to_block() {
            if self.advance(false) {
                return true;
            } else if start.get_or_insert_with(Instant::now).elapsed() > IN_CALL {
                break;
            }
        }
        false
    }

    pub fn finish(mut self) {
        while !self.advance(true) {}
    }

    /// Does some of the work, and says whether that was the last.
    fn advance(&mut self, may_block: bool) -> bool {
        let failure = match catch_unwind(AssertUnwindSafe(|| self.run.advance(may_block))) {
            Ok(Poll::Pending) => return false,
            Ok(Poll::Ready(None)) => return true,
            Ok(Poll::Ready(Some(failure))) => failure,
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
                Failure::Finding(self.kernel.invalid(text.unwrap_or("the interpreter panicked")))
            }
        };
        let record = match failure {
            Failure::Fault(record) => record,
            Failure::Finding(report) => self.leave(report),
            Failure::Halted => self.leave(self.timeouts.stopped(self.kernel.name())),
        };
        // SAFETY: the claim is live, and holds the address of a live record.
        unsafe {
            let address = pointer::<u64>(self.claim + u64::from(abi::CLAIM_RECORD)).read();
            pointer::<Record>(address).write(record);
        }
        true
    }

    /// Keeps an error for the queue, and gives a record that makes it ask.
    fn leave(&self, error: Error) -> Record {
        lock(&self.findings).insert(self.claim, error);
        [u8::MAX; _]
    }
}
