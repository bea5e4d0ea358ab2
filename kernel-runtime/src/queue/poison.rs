//! Which buffers hold the results of a fault.
//!
//! Whether a launch faulted is known only after it has run, and by then later operations are
//! queued. So each operation is logged, and the log is replayed in order as operations finish.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::reports::{Cause, Reports};
use super::{BufferId, Part};
use crate::base::{Error, Kernel, KernelRef};
use crate::driver::Recording;

/// A buffer that a launch reads, and perhaps writes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Use {
    pub buffer: BufferId,
    pub writes: bool,
    /// Whether it replaces all that the buffer held, as with a return value.
    pub overwrites: bool,
}

/// What a queued operation means for poison.
#[derive(Clone)]
pub(super) enum Operation {
    /// A launch, with this many of the log's uses.
    Launch { kernel: KernelRef, uses: usize },
    /// A copy to all or part of a buffer.
    Copy { from: BufferId, to: BufferId, whole: bool },
    /// A buffer is overwritten whole, cleared or freed.
    Reset(BufferId),
    /// Part of a buffer is overwritten from the host, which neither adds poison nor removes it.
    Patch(BufferId),
    /// Takes a number, and does nothing.
    Pass,
    /// A recording's operations, each of which has a number.
    Replay(Arc<Script>),
    /// A loop starts. Its body is logged once if the device repeats it, and else once for each iteration.
    Begin,
    /// The innermost loop ends.
    End { flag: Option<BufferId>, ending: Ending },
}

/// How a loop ended.
#[derive(Clone)]
pub(super) enum Ending {
    /// Its flag was clear, or its body faulted.
    Finished,
    Exceeded {
        limit: usize,
    },
    /// One of those two, as its record tells.
    Recorded {
        limit: usize,
    },
    /// The host could not go on with it.
    Abandoned(Arc<Error>),
}

/// What may have filled in a record.
pub(super) enum Reporter<'a> {
    Kernel(&'a Kernel),
    Loop { limit: usize },
}

/// What a recording does, shared by its replays.
#[derive(Clone)]
pub(super) struct Script {
    /// None of them is a replay.
    pub operations: Vec<Operation>,
    pub uses: Vec<Use>,
    /// Must outlive its replays.
    pub recording: Recording,
}

impl Operation {
    pub fn copy(from: Part<'_>, to: Part<'_>) -> Operation {
        Operation::Copy { from: from.buffer, to: to.buffer, whole: to.whole }
    }

    pub fn overwrite(to: Part<'_>) -> Operation {
        if to.whole { Operation::Reset(to.buffer) } else { Operation::Patch(to.buffer) }
    }

    /// The buffers that it names itself, and whether it writes each.
    fn buffers(&self) -> impl Iterator<Item = (BufferId, bool)> + use<> {
        let buffers = match *self {
            Operation::Copy { from, to, .. } => [Some((from, false)), Some((to, true))],
            Operation::Reset(to) | Operation::Patch(to) => [Some((to, true)), None],
            Operation::End { flag, .. } => [flag.map(|flag| (flag, false)), None],
            Operation::Launch { .. }
            | Operation::Pass
            | Operation::Replay(_)
            | Operation::Begin => [None; 2],
        };
        buffers.into_iter().flatten()
    }

    fn use_count(&self) -> usize {
        if let Operation::Launch { uses, .. } = self { *uses } else { 0 }
    }
}

impl Script {
    /// Each buffer that it touches, perhaps more than once, and whether it then writes it.
    pub fn buffers(&self) -> impl Iterator<Item = (BufferId, bool)> {
        let named = self.operations.iter().flat_map(Operation::buffers);
        named.chain(self.uses.iter().map(|used| (used.buffer, used.writes)))
    }

    pub fn len(&self) -> u64 {
        self.operations.len() as u64
    }
}

/// The operations in flight, and the faults of those before them.
#[derive(Default)]
pub(super) struct Log {
    operations: VecDeque<Operation>,
    uses: VecDeque<Use>,
    end: u64,
    retired: u64,
    outcome: Outcome,
}

/// What the retired operations have left.
#[derive(Default)]
struct Outcome {
    poisoned: HashMap<BufferId, Arc<Cause>>,
    reports: Reports,
    /// Those that have begun and not ended, the outermost first.
    loops: Vec<Loop>,
}

/// A loop's body so far. Any of its buffers may decide how often it runs, and so what it leaves in all the others.
#[derive(Default)]
struct Loop {
    /// In order, with whether each is written.
    buffers: Vec<(BufferId, bool)>,
    /// What came of its first fault, which ends it early.
    cause: Option<Arc<Cause>>,
}

impl Loop {
    fn note(&mut self, buffers: impl Iterator<Item = (BufferId, bool)>) {
        for (buffer, writes) in buffers {
            match self.buffers.binary_search_by_key(&buffer, |&(known, _)| known) {
                Ok(place) => self.buffers[place].1 |= writes,
                Err(place) => self.buffers.insert(place, (buffer, writes)),
            }
        }
    }
}

impl Log {
    /// The number of operations so far, and so the number that the next one gets.
    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn in_flight(&self) -> u64 {
        self.end - self.retired
    }

    pub fn push(&mut self, operation: Operation) {
        self.end += if let Operation::Replay(script) = &operation { script.len() } else { 1 };
        self.operations.push_back(operation);
    }

    pub fn push_launch(&mut self, kernel: KernelRef, uses: impl Iterator<Item = Use>) {
        let before = self.uses.len();
        self.uses.extend(uses);
        self.push(Operation::Launch { kernel, uses: self.uses.len() - before });
    }

    /// The launches in flight, with their numbers.
    pub fn launches(&self) -> impl Iterator<Item = (u64, &Kernel)> {
        let operations = self.operations.iter().flat_map(|operation| match operation {
            Operation::Replay(script) => script.operations.as_slice(),
            other => std::slice::from_ref(other),
        });
        (self.retired..).zip(operations).filter_map(|(number, operation)| match operation {
            Operation::Launch { kernel, .. } => Some((number, &**kernel)),
            _ => None,
        })
    }

    /// Replays the operations before `end`. `fault_of` tells how the launch or loop of a number ended.
    pub fn retire(&mut self, end: u64, mut fault_of: impl FnMut(u64, Reporter) -> Option<Error>) {
        while self.retired < end
            && let Some(operation) = self.operations.pop_front()
        {
            if let Operation::Replay(script) = operation {
                let mut uses = script.uses.as_slice();
                for operation in &script.operations {
                    let own;
                    (own, uses) = uses.split_at(operation.use_count());
                    self.outcome.apply(operation, own.iter(), |it| fault_of(self.retired, it));
                    self.retired += 1;
                }
            } else {
                let own = self.uses.range(..operation.use_count());
                self.outcome.apply(&operation, own, |it| fault_of(self.retired, it));
                self.uses.drain(..operation.use_count());
                self.retired += 1;
            }
        }
    }

    /// Fails with the fault that poisons `buffer`, as of the last operation retired. The user must
    /// be given it.
    pub fn check(&self, buffer: BufferId) -> Result<(), Error> {
        self.outcome.poisoned.get(&buffer).map_or(Ok(()), |cause| Err(cause.tell()))
    }

    /// Whether a retired operation of the innermost loop has faulted.
    pub fn has_loop_faulted(&self) -> bool {
        self.outcome.loops.last().is_some_and(|body| body.cause.is_some())
    }

    /// Adds the fault of a launch that was not in the log.
    pub fn report_later(&mut self, fault: Error) {
        self.outcome.reports.add(fault, None);
    }

    /// Fails with the oldest fault that this has not yet reported.
    pub fn report(&mut self) -> Result<(), Error> {
        self.outcome.reports.next().map_or(Ok(()), Err)
    }

    /// The retired faults that the user has not been given in any way, and how many more were only counted.
    pub fn untold(&self) -> (Vec<Error>, u64) {
        self.outcome.reports.untold()
    }
}

impl Outcome {
    fn apply<'a>(
        &mut self,
        operation: &Operation,
        uses: impl Iterator<Item = &'a Use> + Clone,
        fault_of: impl FnOnce(Reporter) -> Option<Error>,
    ) {
        if let Some(body) = self.loops.last_mut() {
            body.note(
                uses.clone().map(|used| (used.buffer, used.writes)).chain(operation.buffers()),
            );
        }
        match *operation {
            Operation::Launch { ref kernel, .. } => {
                let fault = fault_of(Reporter::Kernel(kernel));
                if fault.is_some() || !self.poisoned.is_empty() {
                    self.spread(uses.copied(), fault, None);
                }
            }
            Operation::Begin => self.loops.push(Loop::default()),
            Operation::End { ref ending, .. } => self.end_loop(ending, fault_of),
            _ if self.poisoned.is_empty() => {}
            Operation::Copy { from, to, whole } => {
                if whole {
                    self.poisoned.remove(&to);
                }
                if let Some(cause) = self.poisoned.get(&from).cloned() {
                    self.poisoned.entry(to).or_insert(cause);
                }
            }
            Operation::Reset(buffer) => drop(self.poisoned.remove(&buffer)),
            Operation::Patch(_) | Operation::Pass | Operation::Replay(_) => {}
        }
    }

    fn end_loop(&mut self, ending: &Ending, fault_of: impl FnOnce(Reporter) -> Option<Error>) {
        let Loop { buffers, cause } = self.loops.pop().expect("a loop begins before it ends");
        if let Some(outer) = self.loops.last_mut() {
            outer.note(buffers.iter().copied());
        }
        let (fault, cause) = match *ending {
            Ending::Finished => (None, cause),
            Ending::Exceeded { limit } => (Some(Error::LoopLimit { limit }), cause),
            Ending::Recorded { limit } => (fault_of(Reporter::Loop { limit }), cause),
            Ending::Abandoned(ref error) => {
                (None, cause.or_else(|| Some(Cause::new(Error::clone(error)))))
            }
        };
        let uses =
            buffers.iter().map(|&(buffer, writes)| Use { buffer, writes, overwrites: false });
        self.spread(uses, fault, cause);
    }

    /// Poisons the outputs of a launch, or of a loop whose body may have been `cut` short.
    fn spread(
        &mut self,
        uses: impl Iterator<Item = Use> + Clone,
        fault: Option<Error>,
        cut: Option<Arc<Cause>>,
    ) {
        uses.clone()
            .filter(|used| used.overwrites)
            .for_each(|used| drop(self.poisoned.remove(&used.buffer)));
        let has_faulted = fault.is_some() || cut.is_some();
        // A launch that was fed poison may fault because of it, so the earlier fault is the cause.
        let fed =
            cut.as_ref().or_else(|| uses.clone().find_map(|used| self.poisoned.get(&used.buffer)));
        let own = fault.map(|fault| match fault {
            // The wait that stopped the launch has reported that.
            Error::Timeout { .. } => Cause::new(fault),
            _ => self.reports.add(fault, fed),
        });
        let Some(cause) = fed.cloned().or(own) else { return };
        for used in uses.filter(|used| used.writes) {
            self.poisoned.entry(used.buffer).or_insert_with(|| Arc::clone(&cause));
        }
        if let Some(body) = self.loops.last_mut().filter(|_| has_faulted) {
            body.cause.get_or_insert(cause);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Fault, kernel};
    use crate::queue::reports::MAX_WAITING;

    static KERNEL: Kernel = kernel("k", &[]);

    fn launch(log: &mut Log, reads: u64, writes: u64) {
        let uses = [(reads, false), (writes, true)];
        let uses = uses.map(|(buffer, writes)| Use {
            buffer: BufferId(buffer),
            writes,
            overwrites: false,
        });
        log.push_launch(KernelRef::Embedded(&KERNEL), uses.into_iter());
    }

    /// Retires operations. A fault's line is the number of its launch.
    fn retire(log: &mut Log, end: u64, faults: impl Fn(u64) -> bool) {
        log.retire(end, |number, _| {
            faults(number).then_some(Error::Fault(Fault {
                message: String::new(),
                file: String::new(),
                line: number as u32,
                column: 0,
                kernel: String::new(),
                thread: [0; 3],
                omitted: 0,
            }))
        });
    }

    fn fault(result: Result<(), Error>) -> Option<Fault> {
        result.err().map(|error| match error {
            Error::Fault(fault) => fault,
            other => panic!("{other}"),
        })
    }

    fn causes<const N: usize>(log: &Log) -> [Option<u32>; N] {
        std::array::from_fn(|i| fault(log.check(BufferId(i as u64))).map(|fault| fault.line))
    }

    #[test]
    fn poison_flows_from_inputs_to_outputs_in_queue_order() {
        let mut log = Log::default();
        launch(&mut log, 1, 2);
        launch(&mut log, 0, 1);
        launch(&mut log, 1, 3);
        launch(&mut log, 0, 4);
        retire(&mut log, 1, |_| false);
        assert_eq!(causes(&log), [None; 5]);
        retire(&mut log, 4, |number| number == 1 || number == 2);
        assert_eq!(causes(&log), [None, Some(1), None, Some(1), None]);
        let reports = [(); 3].map(|()| fault(log.report()).map(|fault| fault.line));
        assert_eq!(reports, [Some(1), Some(2), None]);
    }

    #[test]
    fn only_overwriting_a_whole_buffer_removes_poison() {
        let copy =
            |from, to, whole| Operation::Copy { from: BufferId(from), to: BufferId(to), whole };
        let mut log = Log::default();
        (1..4).for_each(|buffer| launch(&mut log, 0, buffer));
        log.push(copy(3, 4, false));
        log.push(copy(0, 1, false));
        log.push(copy(0, 2, true));
        log.push(Operation::Reset(BufferId(3)));
        launch(&mut log, 0, 4);
        retire(&mut log, 8, |number| number < 3);
        assert_eq!(causes(&log), [None, Some(0), None, None, Some(2)]);
    }

    #[test]
    fn faults_past_the_limit_are_counted() {
        let mut log = Log::default();
        (0..MAX_WAITING + 5).for_each(|_| launch(&mut log, 0, 1));
        retire(&mut log, u64::MAX, |_| true);
        let reports: Vec<_> = std::iter::from_fn(|| fault(log.report())).collect();
        assert_eq!(reports.len(), MAX_WAITING);
        assert_eq!(reports.iter().map(|fault| fault.omitted).sum::<u64>(), 5);
    }
}
