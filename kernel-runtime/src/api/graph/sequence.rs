//! A graph's steps, cut into runs that the driver has recorded and runs that are queued one by one.
//!
//! A loop is one run if the driver can record all of it. Otherwise each of its ends is a run, and the host repeats
//! those between them.
//!
//! Dropping a step may free a buffer, which locks the queue. So none is dropped under that lock.

use std::alloc::Layout;
use std::ops::Range;

use kernel_ir::abi;

use super::Step;
use crate::api::{Device, Storage};
use crate::base::{Error, Kernel};
use crate::driver::{Loops, MAX_COMMANDS};
use crate::queue::{Queue, Replay};

/// A run that changes at every replay is recorded once in this many, in case the driver can amend
/// the changes that come after.
const RETRY_PERIOD: u32 = 64;

pub(super) struct Sequence {
    device: Device,
    steps: Vec<Step>,
    /// Where each node's steps start, and then where the last one's end.
    bounds: Vec<usize>,
    runs: Vec<Run>,
}

/// A new value for a parameter of a node's kernel, which changes nothing else about the node.
pub(super) struct Revision<'a> {
    pub node: usize,
    pub kernel: &'a Kernel,
    pub param: usize,
    pub bytes: &'a [u8],
}

struct Run {
    steps: Range<usize>,
    state: State,
    /// The changes that were not amendments, modulo [`RETRY_PERIOD`].
    misses: u32,
}

enum State {
    /// It is always queued one step at a time.
    Direct,
    /// It has changed since the last replay, and the driver could not amend. Recording costs more
    /// than queueing the steps, so that waits for a replay that finds it unchanged.
    Changing,
    /// It is to be recorded before it runs.
    Due,
    Recorded {
        replay: Replay,
        _claims: Storage,
    },
}

impl Sequence {
    /// Takes the steps of each node, expanded for `device`, and compiles their kernels.
    pub fn new(device: &Device, nodes: Vec<Vec<Step>>) -> Result<Sequence, Error> {
        let (mut steps, mut bounds) = (Vec::new(), vec![0]);
        for node in nodes {
            steps.extend(node);
            bounds.push(steps.len());
        }
        steps.iter().try_for_each(|step| step.compile(device))?;
        let (records, loops) = {
            let mut queue = device.queue();
            (queue.records(), queue.recorded_loops())
        };
        let (mut runs, mut start) = (Vec::new(), 0);
        while start < steps.len() {
            let recordable = steps[start..]
                .iter()
                .take(MAX_COMMANDS)
                .take_while(|step| step.is_recordable(device));
            let len = match steps[start] {
                Step::Begin => loop_len(recordable)
                    .filter(|&len| takes(loops, &steps[start + 1..start + len - 1]))
                    .unwrap_or(1),
                _ => recordable
                    .take_while(|step| !matches!(step, Step::Begin | Step::Repeat { .. }))
                    .count()
                    .max(1),
            };
            // A replay costs more than one command does.
            let state = if records && len > 1 { State::Due } else { State::Direct };
            runs.push(Run { steps: start..start + len, state, misses: 0 });
            start += len;
        }
        Ok(Sequence { device: device.clone(), steps, bounds, runs })
    }

    /// Replaces the steps of some nodes, and some values.
    pub fn update(
        mut self,
        changes: Vec<(usize, Vec<Step>)>,
        revisions: &[Revision],
    ) -> Result<Sequence, Error> {
        let mut changed = Vec::with_capacity(revisions.len());
        for &Revision { node, kernel, param, bytes } in revisions {
            let own = self.bounds[node]..self.bounds[node + 1];
            changed
                .extend(own.filter(|&index| self.steps[index].replace_value(kernel, param, bytes)));
        }
        let shape = |step: &Step| (step.is_recordable(&self.device), step.is_simple());
        let keeps_shape = |(node, steps): &(usize, Vec<Step>)| {
            let old = &self.steps[self.bounds[*node]..self.bounds[node + 1]];
            old.iter().map(shape).eq(steps.iter().map(shape))
        };
        if !changes.iter().all(keeps_shape) {
            return self.rebuild(changes);
        }

        for (node, steps) in changes {
            for (index, step) in (self.bounds[node]..).zip(steps) {
                self.steps[index] = step;
                changed.push(index);
            }
        }
        changed.sort_unstable();
        changed.dedup();
        let mut changed = changed.as_slice();
        for run in &mut self.runs {
            let own;
            (own, changed) = changed.split_at(changed.partition_point(|&i| i < run.steps.end));
            if !own.is_empty() {
                run.update(&self.device, &self.steps, own)?;
            }
        }
        Ok(self)
    }

    /// Has the driver record all that it can.
    pub fn record(&mut self) -> Result<(), Error> {
        self.settle();
        self.record_due()
    }

    /// Queues every step, with no other thread's work between them.
    pub fn run(&mut self) -> Result<(), Error> {
        self.record_due()?;
        self.settle();
        let (mut queue, mut loops) = (self.device.queue(), Vec::new());
        self.queue(&mut queue, &mut loops)
            .inspect_err(|error| loops.iter().for_each(|_| queue.abandon_loop(error)))
    }

    /// `loops` has the first run of the body, and the iterations so far, of each loop that the host is in.
    fn queue(&self, queue: &mut Queue, loops: &mut Vec<(usize, usize)>) -> Result<(), Error> {
        let mut next = 0;
        while let Some(run) = self.runs.get(next) {
            next += 1;
            match (&run.state, &self.steps[run.steps.clone()]) {
                // SAFETY: this queue made it, and the run and its steps keep its memory alive.
                (State::Recorded { replay, .. }, _) => unsafe { queue.replay(replay)? },
                (_, [Step::Begin]) => {
                    queue.begin_loop();
                    loops.push((next, 0));
                }
                (_, [Step::Repeat { flag, limit }]) => {
                    let (first, done) = loops.last_mut().expect("loops are whole");
                    *done += 1;
                    if queue.end_iteration(flag.part(), *done, *limit)? {
                        next = *first;
                    } else {
                        loops.pop();
                    }
                }
                (_, steps) => steps.iter().try_for_each(|step| step.run(&self.device, queue))?,
            }
        }
        Ok(())
    }

    fn settle(&mut self) {
        let changing = self.runs.iter_mut().filter(|run| matches!(run.state, State::Changing));
        changing.for_each(|run| run.state = State::Due);
    }

    fn record_due(&mut self) -> Result<(), Error> {
        let device = &self.device;
        for run in self.runs.iter_mut().filter(|run| matches!(run.state, State::Due)) {
            let actions = self.steps[run.steps.clone()].iter().map(|step| step.action(device));
            let actions = actions.collect::<Result<Vec<_>, _>>()?;
            let claim = Layout::new::<[u8; abi::CLAIM_SIZE as usize]>();
            let claims = Storage::new(device, claim, actions.len())?;
            let span = claims.part(0, claims.size()).span;
            // SAFETY: the steps were checked for this device, and the claims are new.
            let replay = unsafe { device.queue().record(&actions, span) };
            run.state = State::Recorded { replay: replay?, _claims: claims };
        }
        Ok(())
    }

    fn rebuild(self, changes: Vec<(usize, Vec<Step>)>) -> Result<Sequence, Error> {
        let mut steps = self.steps.into_iter();
        let nodes =
            self.bounds.windows(2).map(|ends| steps.by_ref().take(ends[1] - ends[0]).collect());
        let mut nodes: Vec<Vec<Step>> = nodes.collect();
        changes.into_iter().for_each(|(node, steps)| nodes[node] = steps);
        Sequence::new(&self.device, nodes)
    }
}

impl Run {
    /// Follows a change to the steps at these of its positions in `steps`.
    fn update(&mut self, device: &Device, steps: &[Step], changed: &[usize]) -> Result<(), Error> {
        let mut is_amended = true;
        for &index in changed {
            if let (true, State::Recorded { replay, .. }) = (is_amended, &mut self.state) {
                let (action, position) = (steps[index].action(device)?, index - self.steps.start);
                // SAFETY: the step was checked for this device, whose queue made the replay.
                is_amended = unsafe { device.queue().amend(replay, position, &action)? };
            } else {
                is_amended = false;
            }
            if !is_amended {
                steps[index].compile(device)?;
            }
        }
        if !is_amended && !matches!(self.state, State::Direct) {
            self.misses = (self.misses + 1) % RETRY_PERIOD;
            let is_loop = matches!(steps[self.steps.start], Step::Begin);
            self.state = if self.misses == 0 || is_loop { State::Due } else { State::Changing };
        }
        Ok(())
    }
}

/// Whether a driver records a loop with a body of recordable steps.
fn takes(loops: Loops, body: &[Step]) -> bool {
    loops == Loops::All || (loops == Loops::Simple && body.iter().all(Step::is_simple))
}

/// The steps of the loop that these start with, if they reach its end.
fn loop_len<'a>(mut steps: impl Iterator<Item = &'a Step>) -> Option<usize> {
    let mut depth = 0;
    let last = steps.position(|step| {
        depth +=
            i32::from(matches!(step, Step::Begin)) - i32::from(matches!(step, Step::Repeat { .. }));
        depth == 0
    });
    last.map(|last| last + 1)
}
