//! Runs a loop in batches of iterations, with one wait for each batch.
//!
//! Each command of the body is an indirect dispatch, whose counts of groups are in one table, the *gate*. The kernel
//! that ends an iteration closes the gate after the last by zeroing those, so the rest of the batch does nothing.

use kernel_ir::abi;

use super::Vulkan;
use super::barriers::barrier_to_dispatch;
use super::bulk::slice_of;
use super::graph::Pieces;
use crate::base::Error;
use crate::driver::{Command, Driver, MAX_COMMANDS, Mapped, Span};
use crate::prelude::kernel;

/// Bytes in the counts of one dispatch.
const ENTRY: u64 = 12;
/// Dispatches with the same counts share an entry, and the pieces of one launch have at most eight shapes.
const GATE_SIZE: u64 = 8 * MAX_COMMANDS as u64 * ENTRY;
/// The most bytes that one command writes to a buffer.
const MAX_UPDATE: usize = 1 << 16;
/// The fewest and the most iterations in a batch.
const BATCH: [usize; 2] = [3, 32];

/// Memory that all of a driver's loops share, since one runs at a time.
pub(super) struct Gate {
    counts: Span,
    /// A word that says whether the gate has closed.
    is_closed: Mapped,
    /// What it will hold for the loop that is being recorded.
    entries: Option<Vec<[u32; 3]>>,
}

/// What a replay needs beside one recorded iteration.
pub(super) struct Loop {
    /// The open gate.
    entries: Vec<u8>,
    /// A `u64` that counts the iterations.
    done: Span,
    limit: usize,
}

/// The first of the claims is the loop's own start, whose second half counts the iterations. The panic fills in the
/// record of its end. With any more arguments, they would no longer all be pushed.
#[kernel]
fn end_iteration(
    flag: &[u32],
    claims: &mut [[u64; 2]],
    limit: u64,
    gate: &mut [[u32; 3]],
    is_closed: &mut [u32],
) {
    let faults = claims.iter().fold(0, |faults, claim| faults | claim[0] as u32);
    let is_due = flag[0] != 0 && faults == 0;
    claims[0][1] += 1;
    if !is_due || claims[0][1] == limit {
        gate.fill([0; 3]);
        is_closed[0] = 1;
        assert!(!is_due);
    }
}

const _: () = assert!(abi::CLAIM_SIZE == 16 && abi::CLAIM_FLAG == 0, "the kernel spells these out");

impl Gate {
    /// Where a dispatch finds its counts, if it is part of a loop.
    pub fn admit(&mut self, groups: [u32; 3]) -> Option<Span> {
        let entries = self.entries.as_mut()?;
        let index = entries.iter().position(|&entry| entry == groups).unwrap_or_else(|| {
            entries.push(groups);
            entries.len() - 1
        });
        Some(self.counts.part(index as u64 * ENTRY, ENTRY))
    }
}

impl Vulkan {
    /// Queues one iteration of a loop, into the pieces of its recording.
    ///
    /// # Safety
    ///
    /// The commands are a [simple](crate::driver::Loops::Simple) loop, as `Recorder::record` takes them.
    pub(super) unsafe fn record_loop(
        &mut self,
        pieces: &mut Pieces,
        commands: &mut [Command],
    ) -> Result<Loop, Error> {
        let [
            Command::Begin { claim: begin },
            ref mut body @ ..,
            Command::Repeat { claim, flag, limit },
        ] = *commands
        else {
            unreachable!("a recording is one whole loop");
        };
        let gate = match self.gate.take() {
            Some(gate) => gate,
            None => Gate {
                is_closed: self.allocate_mapped(4)?,
                counts: self.allocate(GATE_SIZE)?,
                entries: None,
            },
        };
        let (counts, is_closed, done) = (gate.counts, gate.is_closed.span, begin.part(8, 8));
        self.gate = Some(Gate { entries: Some(Vec::new()), ..gate });
        // SAFETY: the caller vouches for the commands, and the gate lives as long as the driver.
        let recorded = unsafe { self.record_body(pieces, body) }.and_then(|()| unsafe {
            // The kernel's own dispatch may add one more.
            let entries = self.gate().entries.as_ref().map_or(0, Vec::len) as u64 + 1;
            let claims = Span { len: claim.address - begin.address, ..begin };
            let arguments: [&[u8]; _] = [
                &slice_of(flag, 4),
                &slice_of(claims, abi::CLAIM_SIZE.into()),
                &limit.to_le_bytes(),
                &slice_of(counts.part(0, entries * ENTRY), ENTRY),
                &slice_of(is_closed, 4),
            ];
            self.run_own(end_iteration::KERNEL, 1, claim.address, &arguments)
        });
        let entries = self.gate().entries.take().into_iter().flatten().flatten();
        recorded.map(|()| Loop {
            entries: entries.flat_map(u32::to_le_bytes).collect(),
            done,
            limit,
        })
    }

    /// # Safety
    ///
    /// As for [`Vulkan::record_loop`].
    unsafe fn record_body(
        &mut self,
        pieces: &mut Pieces,
        body: &mut [Command],
    ) -> Result<(), Error> {
        pieces.count_command(self)?;
        // SAFETY: the buffer is recording.
        self.stream.defer(|device, buffer| unsafe { barrier_to_dispatch(device, buffer) })?;
        for command in body {
            // SAFETY: the caller vouches for the commands.
            unsafe {
                match command {
                    Command::Copy { from, to } => self.bulk_copy(*from, *to),
                    Command::Fill { to, word } => self.bulk_fill(*to, *word),
                    _ => self.run_command(command),
                }?;
            }
            pieces.count_command(self)?;
        }
        Ok(())
    }

    /// Opens the gate, and has `iterate` queue iterations until that has closed.
    ///
    /// # Safety
    ///
    /// This driver recorded the loop, whose memory is live.
    pub(super) unsafe fn run_loop(
        &mut self,
        recorded: &Loop,
        iterate: &dyn Fn(&Vulkan) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Gate { counts, is_closed: Mapped { span: is_closed, host }, .. } = *self.gate();
        let ((gate, start), zeroed) = (
            self.memory.locate(counts),
            [recorded.done, is_closed].map(|it| (self.memory.locate(it), it.len)),
        );
        // SAFETY: the buffer is recording, and all are live, aligned words.
        self.stream.defer(|device, buffer| unsafe {
            for (offset, bytes) in
                (start..).step_by(MAX_UPDATE).zip(recorded.entries.chunks(MAX_UPDATE))
            {
                device.cmd_update_buffer(buffer, gate, offset, bytes);
            }
            for ((target, offset), len) in zeroed {
                device.cmd_fill_buffer(buffer, target, offset, len, 0);
            }
        })?;
        let mut queued = 0;
        // SAFETY: the word is mapped, and is read only after a wait.
        while queued == 0 || unsafe { host.cast::<u32>().read_volatile() } == 0 {
            // A batch saves waits, and wastes the iterations after the last.
            let batch = (queued / 4).clamp(BATCH[0], BATCH[1]).min(recorded.limit - queued);
            assert!(batch > 0, "the gate closes at the limit");
            (0..batch).try_for_each(|_| iterate(self))?;
            queued += batch;
            self.stream.wait_idle()?;
        }
        Ok(())
    }

    fn gate(&mut self) -> &mut Gate {
        self.gate.as_mut().expect("recording a loop has made it")
    }
}
