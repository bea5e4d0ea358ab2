//! Queues commands that a driver has recorded, as if they had been queued one by one.
//!
//! A recorded launch has a fixed claim, but each replay needs fault records of its own. So a replay
//! takes a slot of the ring for each command, and starts by copying those slots' claims, which point
//! to their records, over the recording's.

use std::sync::Arc;

use kernel_ir::abi;

use super::poison::{Ending, Operation, Script};
use super::{BATCH, BufferId, Part, Queue, Use};
use crate::base::Error;
use crate::driver::{Command, Job, Loops, MAX_COMMANDS, Recorder, Recording, Span};

const _: () = assert!(MAX_COMMANDS as u64 <= BATCH, "several replays must fit in the ring");

/// What a recording does at one position.
pub(crate) enum Action<'a> {
    /// A job that does not print, and its block with the header blank.
    Launch { job: Job<'a>, block: &'a [u8], uses: Vec<Use> },
    /// Of one length that is not 0. They do not overlap.
    Copy { from: Part<'a>, to: Part<'a> },
    /// The part is not empty, and its ends are multiples of 4.
    Fill { to: Part<'a>, word: u32 },
    /// As [`Queue::clear_fault`].
    Clear(BufferId),
    /// Starts a loop's body, for a driver that [records loops](Queue::recorded_loops).
    Begin,
    /// Ends the innermost one. The flag is a word.
    Repeat { flag: Part<'a>, limit: usize },
}

/// Actions that a driver has recorded.
pub(crate) struct Replay {
    script: Arc<Script>,
    /// Where each action's uses start in the script.
    first_uses: Vec<usize>,
    /// One for each action.
    claims: Span,
    can_fault: bool,
}

impl Queue {
    /// Whether the driver records commands. If not, the methods below must not be called.
    pub fn records(&mut self) -> bool {
        self.driver.recorder().is_some()
    }

    /// The loops that a recording can be.
    pub fn recorded_loops(&mut self) -> Loops {
        self.driver.recorder().map_or(Loops::None, |recorder| recorder.loops())
    }

    /// Records at most [`MAX_COMMANDS`] actions.
    ///
    /// # Safety
    ///
    /// Each block follows its kernel's signature, and loops are whole. The actions' memory is this queue's, as is
    /// `claims`, which has [`abi::CLAIM_SIZE`] bytes for each action and no other use.
    pub unsafe fn record(&mut self, actions: &[Action], claims: Span) -> Result<Replay, Error> {
        let commands = actions.iter().enumerate().map(|(i, action)| action.command(claims, i));
        // SAFETY: the caller's promise.
        let recording = unsafe { self.recorder().record(&mut commands.collect::<Vec<_>>())? };
        Ok(Replay::new(actions, recording, claims))
    }

    /// Replaces an action in later replays by one of the same kind and kernel. Unless this gives
    /// `true`, the recording must not be replayed again.
    ///
    /// # Safety
    ///
    /// As for [`Queue::record`], and this queue made `replay`.
    pub unsafe fn amend(
        &mut self,
        replay: &mut Replay,
        position: usize,
        action: &Action,
    ) -> Result<bool, Error> {
        let command = &mut action.command(replay.claims, position);
        // SAFETY: the caller's promise.
        if !unsafe { self.recorder().amend(&replay.script.recording, position, command)? } {
            return Ok(false);
        }
        let start = replay.first_uses[position];
        let uses = start..start + action.uses().len();
        let is_launch = matches!(action, Action::Launch { .. });
        if !is_launch || replay.script.uses[uses.clone()] != *action.uses() {
            // The replays in flight keep the script that they were queued with.
            let script = Arc::make_mut(&mut replay.script);
            script.operations[position] = action.operation();
            script.uses[uses].copy_from_slice(action.uses());
        }
        Ok(true)
    }

    /// Queues the recorded actions.
    ///
    /// # Safety
    ///
    /// This queue made `replay`, and its claims and its actions' memory are still live.
    pub unsafe fn replay(&mut self, replay: &Replay) -> Result<(), Error> {
        self.check_live(replay.script.buffers().map(|(buffer, _)| buffer))?;
        let count = replay.script.len();
        self.make_room_for(count)?;
        if replay.can_fault {
            let mut offset = 0;
            for claims in self.ring.claims_from(self.log.end(), count) {
                // SAFETY: both are live, and the pieces add up to the recording's claims.
                unsafe { self.driver.copy(claims, replay.claims.part(offset, claims.len))? };
                offset += claims.len;
            }
        }
        // SAFETY: the caller's promise. The log keeps the recording until it has finished.
        let queued = unsafe { self.recorder().replay(&replay.script.recording) };
        if let Ok(()) | Err(Error::Timeout { .. }) = queued {
            self.log.push(Operation::Replay(Arc::clone(&replay.script)));
        }
        if let Err(timeout @ Error::Timeout { .. }) = &queued {
            // The driver has left a loop unfinished, so that is what its results stand for.
            self.begin_loop();
            let written = replay.script.buffers().filter(|&(_, writes)| writes);
            written.for_each(|(buffer, _)| self.log.push(Operation::Patch(buffer)));
            self.abandon_loop(timeout);
        }
        queued
    }

    fn recorder(&mut self) -> &mut dyn Recorder {
        self.driver.recorder().expect("the caller has asked whether the driver records")
    }
}

impl Replay {
    fn new(actions: &[Action], recording: Recording, claims: Span) -> Replay {
        let (mut uses, mut first_uses) = (Vec::new(), Vec::new());
        for action in actions {
            first_uses.push(uses.len());
            uses.extend_from_slice(action.uses());
        }
        let operations = actions.iter().map(Action::operation).collect();
        let can_fault = actions.iter().any(|action| match action {
            Action::Launch { job, .. } => !job.decoded.artifact.sites.is_empty(),
            _ => matches!(action, Action::Repeat { .. }),
        });
        let script = Arc::new(Script { operations, uses, recording });
        Replay { script, first_uses, claims, can_fault }
    }
}

impl Action<'_> {
    fn uses(&self) -> &[Use] {
        if let Action::Launch { uses, .. } = self { uses } else { &[] }
    }

    fn operation(&self) -> Operation {
        match self {
            Action::Launch { job, uses, .. } => {
                Operation::Launch { kernel: job.kernel.clone(), uses: uses.len() }
            }
            Action::Copy { from, to } => Operation::copy(*from, *to),
            Action::Fill { to, .. } => Operation::overwrite(*to),
            Action::Clear(buffer) => Operation::Reset(*buffer),
            Action::Begin => Operation::Begin,
            &Action::Repeat { flag, limit } => {
                Operation::End { flag: Some(flag.buffer), ending: Ending::Recorded { limit } }
            }
        }
    }

    fn command(&self, claims: Span, position: usize) -> Command<'_> {
        let size = u64::from(abi::CLAIM_SIZE);
        let claim = claims.part(position as u64 * size, size);
        match self {
            Action::Launch { job, block, .. } => {
                let mut block = block.to_vec();
                job.write_header(claim, &mut block);
                Command::Launch { job, block }
            }
            Action::Copy { from, to } => Command::Copy { from: from.span, to: to.span },
            Action::Fill { to, word } => Command::Fill { to: to.span, word: *word },
            Action::Clear(_) => Command::Nothing,
            Action::Begin => Command::Begin { claim },
            &Action::Repeat { flag, limit } => Command::Repeat { claim, flag: flag.span, limit },
        }
    }
}
