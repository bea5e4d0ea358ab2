//! Small reads that take one wait.
//!
//! An ordinary read waits for the work before it, and then for its copy. A small one queues its copy behind that work at
//! once, and finds out afterwards whether the buffer was poisoned.

use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard};

use super::{BufferId, Part, Queue};
use crate::base::Error;
use crate::driver::{Driver, Mapped};

/// Past this many bytes, the copy takes longer than a wait does.
const CAPACITY: u64 = 256 << 10;

/// Mapped memory that one reader at a time keeps while it waits, and has left the queue to others.
pub(crate) struct Mailbox(Mutex<Mapped>);

/// A copy to the mailbox that has been queued.
pub(crate) struct Posted<'a> {
    memory: MutexGuard<'a, Mapped>,
    buffer: BufferId,
    len: usize,
    /// The number of operations before it.
    end: u64,
}

impl Mailbox {
    pub(super) fn new(driver: &mut dyn Driver) -> Result<Mailbox, Error> {
        driver.allocate_mapped(CAPACITY).map(Mutex::new).map(Mailbox)
    }
}

impl Queue {
    pub fn mailbox(&self) -> Arc<Mailbox> {
        Arc::clone(&self.mailbox)
    }

    /// Queues a copy to this queue's mailbox, if that is free and large enough. If the reader gives up its wait, the
    /// next one's copy still comes after this.
    pub fn post<'a>(
        &mut self,
        mailbox: &'a Mailbox,
        from: Part<'_>,
    ) -> Result<Option<Posted<'a>>, Error> {
        self.check_live([from.buffer])?;
        let len = from.span.len;
        let Some(memory) = mailbox.0.try_lock().ok().filter(|_| (1..=CAPACITY).contains(&len))
        else {
            return Ok(None);
        };
        // SAFETY: a part's memory is live, and is handed only to its own device's queue, as the mailbox is.
        unsafe { self.driver.copy(from.span, memory.span.part(0, len))? };
        Ok(Some(Posted { memory, buffer: from.buffer, len: len as usize, end: self.log.end() }))
    }

    /// Whether all before a copy has finished and nothing has followed, so that a buffer's poison is as it was then.
    pub fn is_last(&self, posted: &Posted) -> bool {
        self.is_idle() && self.log.end() == posted.end
    }

    /// Fills `bytes` after a wait, unless the buffer is poisoned.
    pub fn deliver(&mut self, posted: Posted, bytes: &mut [MaybeUninit<u8>]) -> Result<(), Error> {
        assert!(bytes.len() == posted.len);
        self.log.check(posted.buffer)?;
        // SAFETY: the mailbox has that many bytes, and no command in flight writes them.
        unsafe {
            ptr::copy_nonoverlapping(
                posted.memory.host.as_ptr(),
                bytes.as_mut_ptr().cast(),
                posted.len,
            )
        };
        Ok(())
    }
}
