//! A graph's steps, cut into runs that the driver has recorded and runs that are queued one by one.
//!
//! Dropping a step may free a buffer, which locks the queue. So none is dropped under that lock.

use std::alloc::Layout;
use std::ops::Range;

use kernel_ir::abi;

use super::Step;
use crate::api::{Device, Storage};
use crate::base::Error;
use crate::queue::{MAX_RECORDED, Replay};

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
        let recordable: Vec<_> = steps.iter().map(Step::is_recordable).collect();
        let records = device.queue().records();
        let (mut runs, mut start) = (Vec::new(), 0);
        for run in recordable.chunk_by(PartialEq::eq).flat_map(|run| run.chunks(MAX_RECORDED)) {
            // A replay costs more than one command does.
            let state = if records && run[0] && run.len() > 1 { State::Due } else { State::Direct };
            runs.push(Run { steps: start..start + run.len(), state, misses: 0 });
            start += run.len();
        }
        Ok(Sequence { device: device.clone(), steps, bounds, runs })
    }

    /// Replaces the steps of some nodes, which are in order.
    pub fn update(mut self, changes: Vec<(usize, Vec<Step>)>) -> Result<Sequence, Error> {
        let keeps_shape = |(node, steps): &(usize, Vec<Step>)| {
            let old = &self.steps[self.bounds[*node]..self.bounds[node + 1]];
            old.iter().map(Step::is_recordable).eq(steps.iter().map(Step::is_recordable))
        };
        if !changes.iter().all(keeps_shape) {
            return self.rebuild(changes);
        }

        let mut changed = Vec::new();
        for (node, steps) in changes {
            for (index, step) in (self.bounds[node]..).zip(steps) {
                self.steps[index] = step;
                changed.push(index);
            }
        }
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
        let mut queue = self.device.queue();
        for run in &self.runs {
            if let State::Recorded { replay, .. } = &run.state {
                // SAFETY: this queue made it, and the run and its steps keep its memory alive.
                unsafe { queue.replay(replay)? };
            } else {
                let steps = &self.steps[run.steps.clone()];
                steps.iter().try_for_each(|step| step.run(&self.device, &mut queue))?;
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
            self.state = if self.misses == 0 { State::Due } else { State::Changing };
        }
        Ok(())
    }
}
