//! Turns what the machine reports into the watcher's terms.

use std::ops::Range;
use std::sync::Arc;

use kernel_ir::{Id, ParamId};

use super::{Finding, Touch, Watcher};
use crate::base::{AccessKind, Error};
use crate::interpreter::{Event, Program};
use crate::machine::{Buffer, Objection, Observer, Tag};

/// Observes one launch.
pub(crate) struct Checker {
    program: Arc<Program>,
    watcher: Watcher,
    subgroup_size: usize,
    /// The numbers of the running cohort's threads.
    cohort: Range<u64>,
    finding: Option<Finding>,
}

impl Checker {
    /// There is a buffer for each parameter.
    pub fn new(program: Arc<Program>, buffers: &[Buffer], subgroup_size: usize) -> Checker {
        let mut slices = Vec::from_iter(buffers.iter().map(|it| it.address..it.address + it.size));
        // A table's elements span other buffers, but nothing writes those that it leads to.
        for pointee in (0..slices.len())
            .filter_map(|table| program.module.signature.pointee(ParamId::new(table)))
        {
            slices[pointee.index()] = 0..0;
        }
        let synchronises = program.events.iter().any(|event| match event {
            Event::Atomic { ordering, .. } | Event::Fence(ordering) => ordering.acquires(),
            Event::SubgroupBarrier => true,
            Event::Access(_) | Event::Copy(_) | Event::Barrier(_) => false,
        });
        let watcher = Watcher::new(&program.module, &slices, synchronises);
        Checker { program, watcher, subgroup_size, cohort: 0..0, finding: None }
    }

    /// The error for the user, once it has objected. `position` gives a numbered thread's place in the grid.
    pub fn report(self, block: &[u8], position: impl Fn(u64) -> [usize; 3]) -> Error {
        self.finding.expect("an objection leaves a finding").report(
            &self.program.module,
            block,
            position,
        )
    }

    fn keep(&mut self, outcome: Result<(), Finding>) -> Result<(), Objection> {
        outcome.map_err(|finding| {
            self.finding = Some(finding);
            Objection
        })
    }
}

impl Observer for Checker {
    fn begin(&mut self, first_thread: u64, threads: usize) {
        self.cohort = first_thread..first_thread + threads as u64;
        self.watcher.begin(first_thread, threads);
    }

    fn access(
        &mut self,
        tag: Tag,
        member: usize,
        area: usize,
        bytes: Range<usize>,
        has_written: bool,
    ) -> Result<(), Objection> {
        let touch = |source| Touch { member, root: self.program.roots[area], bytes, source };
        let outcome = match self.program.events[tag.0 as usize] {
            Event::Atomic { source, ordering, reads } => {
                self.watcher.atomic(&touch(source), ordering, reads, has_written)
            }
            Event::Access(source) if has_written => {
                self.watcher.plain(&touch(source), AccessKind::Write)
            }
            Event::Access(source) => self.watcher.plain(&touch(source), AccessKind::Read),
            _ => unreachable!("the tag is an access's"),
        };
        self.keep(outcome)
    }

    fn mark(&mut self, tag: Tag, members: &[(usize, u64)]) -> Result<(), Objection> {
        let (watcher, mut each) = (&mut self.watcher, members.iter());
        match self.program.events[tag.0 as usize] {
            Event::Fence(ordering) => each.for_each(|&(member, _)| watcher.fence(member, ordering)),
            Event::SubgroupBarrier => {
                watcher.subgroup_barrier(&Vec::from_iter(each.map(|it| it.0)), self.subgroup_size)
            }
            Event::Copy(step) => {
                let outcome = each.try_for_each(|&(member, operand)| {
                    watcher.copy_step(member, step, operand as usize)
                });
                return self.keep(outcome);
            }
            _ => unreachable!("the tag is a mark's"),
        }
        Ok(())
    }

    fn barrier(&mut self, tag: Tag, member: usize, arrived: usize) -> Result<(), Objection> {
        let Event::Barrier(source) = self.program.events[tag.0 as usize] else {
            unreachable!("the tag is a barrier's")
        };
        if self.cohort.start + (arrived as u64) < self.cohort.end {
            return self.keep(Err(Finding::MissedBarrier {
                source,
                thread: self.cohort.start + member as u64,
                arrived,
            }));
        }
        self.watcher.barrier();
        Ok(())
    }
}
