//! Queues commands that a driver has recorded, as if they had been queued one by one.
//!
//! A recorded launch has a fixed claim, but each replay needs fault records of its own. So a replay
//! takes a slot of the ring for each command, and starts by copying those slots' claims, which point
//! to their records, over the recording's.

use std::sync::Arc;

use kernel_ir::abi;

use super::poison::{Operation, Script};
use super::{BATCH, Part, Queue, Use};
use crate::base::{Error, Wire};
use crate::driver::{Command, Job, Recorder, Recording, Span};

/// The most commands in one recording, so that several replays fit in the ring.
pub(crate) const MAX_RECORDED: usize = BATCH as usize;

/// What a recording does at one position.
pub(crate) enum Action<'a> {
    /// A job that does not print, and its block with the header blank.
    Launch { job: Job<'a>, block: &'a [u8], uses: Vec<Use> },
    /// Of one length that is not 0, in two buffers.
    Copy { from: Part<'a>, to: Part<'a> },
    /// The part is not empty, and its ends are multiples of 4.
    Fill { to: Part<'a>, word: u32 },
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

    /// Records at most [`MAX_RECORDED`] actions.
    ///
    /// # Safety
    ///
    /// Each block follows its kernel's signature. The actions' memory is this queue's, as is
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
        self.check_live(replay.script.buffers())?;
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
        unsafe { self.recorder().replay(&replay.script.recording)? };
        self.log.push(Operation::Replay(Arc::clone(&replay.script)));
        Ok(())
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
        let can_fault = actions.iter().any(|action| {
            matches!(action, Action::Launch { job, .. } if !job.decoded.artifact.sites.is_empty())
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
        }
    }

    fn command(&self, claims: Span, position: usize) -> Command<'_> {
        match self {
            Action::Launch { job, block, .. } => {
                let size = u64::from(abi::CLAIM_SIZE);
                let mut block = block.to_vec();
                let claim = claims.part(position as u64 * size, size);
                claim.address.encode(&mut block[abi::FAULT_CLAIM as usize..]);
                job.size.encode(&mut block[abi::GRID_SIZE as usize..]);
                Command::Launch { job, block }
            }
            Action::Copy { from, to } => Command::Copy { from: from.span, to: to.span },
            Action::Fill { to, word } => Command::Fill { to: to.span, word: *word },
        }
    }
}
