//! A graph's steps, cut into runs that the driver has recorded and runs that are queued one by one.
//!
//! Dropping a step may free a buffer, which locks the queue. So none is dropped under that lock.

use std::alloc::Layout;
use std::ops::Range;

use kernel_ir::abi;

use super::Step;
use crate::queue::{Action, MAX_RECORDED, Replay};
use crate::storage::Storage;
use crate::{Device, Error};

pub(super) struct Sequence {
    device: Device,
    steps: Vec<Step>,
    /// Where each node's steps start, and then where the last one's end.
    bounds: Vec<usize>,
    runs: Vec<Run>,
}

struct Run {
    steps: Range<usize>,
    /// With the memory of its claims.
    recorded: Option<(Replay, Storage)>,
}

impl Sequence {
    /// Takes the steps of each node, expanded for `device`.
    pub fn new(device: &Device, nodes: Vec<Vec<Step>>) -> Result<Sequence, Error> {
        let (mut steps, mut bounds) = (Vec::new(), vec![0]);
        for node in nodes {
            steps.extend(node);
            bounds.push(steps.len());
        }
        let records = device.queue().records();
        let mut actions = steps.iter().map(|step| step.action(device)).peekable();
        let (mut runs, mut start) = (Vec::new(), 0);
        while start < steps.len() {
            let mut run = Vec::new();
            while run.len() < MAX_RECORDED
                && let Some(action) = actions.next_if(Option::is_some)
            {
                run.extend(action);
            }
            if run.is_empty() {
                actions.next();
            }
            // A replay costs more than one command does.
            let recorded = (records && run.len() > 1).then(|| record(device, &run)).transpose()?;
            let end = start + run.len().max(1);
            runs.push(Run { steps: start..end, recorded });
            start = end;
        }
        drop(actions);
        Ok(Sequence { device: device.clone(), steps, bounds, runs })
    }

    /// Replaces the steps of some nodes, which are in order.
    pub fn update(mut self, changes: Vec<(usize, Vec<Step>)>) -> Result<Sequence, Error> {
        let device = &self.device;
        let keeps_shape = |(node, new): &(usize, Vec<Step>)| {
            let old = &self.steps[self.bounds[*node]..self.bounds[node + 1]];
            let is_recordable = |step: &Step| step.action(device).is_some();
            old.iter().map(is_recordable).eq(new.iter().map(is_recordable))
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
        for Run { steps, recorded } in &mut self.runs {
            let own;
            (own, changed) = changed.split_at(changed.partition_point(|&i| i < steps.end));
            let Some((replay, _)) = recorded.as_mut().filter(|_| !own.is_empty()) else { continue };
            let positions: Vec<_> = own.iter().map(|i| i - steps.start).collect();
            let actions = self.steps[steps.clone()].iter().map(|step| step.action(device));
            let actions: Vec<_> = actions.map(|it| it.expect("it is still recordable")).collect();
            // SAFETY: the steps were checked for this device, whose queue made the replay.
            unsafe { device.queue().amend(replay, &actions, &positions)? };
        }
        Ok(self)
    }

    /// Queues every step, with no other thread's work between them.
    pub fn run(&self) -> Result<(), Error> {
        let mut queue = self.device.queue();
        for run in &self.runs {
            match &run.recorded {
                // SAFETY: this queue made it, and the run and its steps keep its memory alive.
                Some((replay, _)) => unsafe { queue.replay(replay)? },
                None => {
                    let steps = &self.steps[run.steps.clone()];
                    steps.iter().try_for_each(|step| step.run(&self.device, &mut queue))?;
                }
            }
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

fn record(device: &Device, actions: &[Action]) -> Result<(Replay, Storage), Error> {
    let claim = Layout::new::<[u8; abi::CLAIM_SIZE as usize]>();
    let claims = Storage::new(device, claim, actions.len())?;
    let span = claims.part(0, claims.size()).span;
    // SAFETY: the steps were checked for this device, and the claims are new.
    let replay = unsafe { device.queue().record(actions, span) };
    Ok((replay?, claims))
}
