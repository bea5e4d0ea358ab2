//! Has the driver compile a kernel while other threads go on with the device.

use std::sync::{Arc, Mutex, MutexGuard, Weak};

use super::Device;
use crate::base::{Error, lock};
use crate::driver::{Job, timed};
use crate::queue::Queue;

/// A lock for each program that is being compiled, by its kernel and its number, so that it is compiled once.
#[derive(Default)]
pub(crate) struct Turns(Mutex<Vec<(Program, Weak<Mutex<()>>)>>);

type Program = [usize; 2];

impl Turns {
    fn of(&self, program: Program) -> Arc<Mutex<()>> {
        let mut all = lock(&self.0);
        all.retain(|(_, turn)| turn.strong_count() > 0);
        let known =
            all.iter().filter(|(it, _)| *it == program).find_map(|(_, turn)| turn.upgrade());
        known.unwrap_or_else(|| {
            let turn = Arc::default();
            all.push((program, Arc::downgrade(&turn)));
            turn
        })
    }
}

impl Device {
    /// The queue, once it has a job's code.
    #[inline]
    pub(crate) fn queue_for(&self, job: &Job) -> Result<MutexGuard<'_, Queue>, Error> {
        let mut queue = self.queue();
        if queue.has_code(job) {
            return Ok(queue);
        }
        drop(queue);
        self.compile(job)
    }

    #[cold]
    fn compile(&self, job: &Job) -> Result<MutexGuard<'_, Queue>, Error> {
        let turn = self.turns().of([job.decoded.index, job.program()]);
        let (_turn, mut queue) = (lock(&turn), self.queue());
        if queue.has_code(job) {
            return Ok(queue);
        }
        let compilation = queue.compilation(job)?;
        drop(queue);
        let (code, mut queue) = (timed(job, compilation)?, self.queue());
        queue.install(job, code).map(|()| queue)
    }
}
