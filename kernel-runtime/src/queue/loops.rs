//! Loops that the host drives, with a wait after each iteration.

use std::mem::MaybeUninit;
use std::sync::Arc;

use super::poison::{Ending, Operation};
use super::{Part, Queue};
use crate::base::{Error, Wire};

impl Queue {
    /// Starts a loop, which [`Queue::end_iteration`] or [`Queue::abandon_loop`] must end.
    pub fn begin_loop(&mut self) {
        self.log.push(Operation::Begin);
    }

    /// Waits for the innermost loop's iteration number `done`, from 1, and says whether another is due. If not, the
    /// loop has ended.
    pub fn end_iteration(
        &mut self,
        flag: Part<'_>,
        done: usize,
        limit: usize,
    ) -> Result<bool, Error> {
        let is_due = self.peek(flag)?[0] != 0 && !self.log.has_loop_faulted();
        if is_due && done < limit {
            return Ok(true);
        }
        let ending = if is_due { Ending::Exceeded { limit } } else { Ending::Finished };
        self.log.push(Operation::End { flag: Some(flag.buffer), ending });
        // Only a lost device fails here, and the next call reports that.
        _ = self.collect(self.log.end());
        Ok(false)
    }

    /// Ends the innermost loop, and poisons what it wrote with an error that the user is being given.
    pub fn abandon_loop(&mut self, error: &Error) {
        let ending = Ending::Abandoned(Arc::new(error.clone()));
        self.log.push(Operation::End { flag: None, ending });
    }

    /// Waits for every operation, and gives one to three words, poisoned or not, with 1 for each that is missing.
    pub fn peek(&mut self, words: Part<'_>) -> Result<[u32; 3], Error> {
        self.check_live([words.buffer])?;
        let mut bytes = [1u32; 3].map(|word| word.to_le_bytes().map(MaybeUninit::new));
        let wanted = &mut bytes.as_flattened_mut()[..words.span.len as usize];
        assert!(!wanted.is_empty());
        // SAFETY: a part's memory is live, and is handed only to its own device's queue.
        unsafe { self.staging.read(&mut *self.driver, words.span, wanted)? };
        self.collect(self.log.end()).and_then(|()| self.print())?;
        // SAFETY: the bytes began initialised, and a read leaves them so.
        Ok(bytes.map(|word| u32::decode(&word.map(|byte| unsafe { byte.assume_init() }))))
    }
}
