//! One host thread's part in a launch: it claims cohorts, and runs each claim on the engine that has been the quicker.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::contest::Engine;
use super::launch::{Ending, Launch};
use super::native;
use crate::machine::{Core, Observer, Progress, Stop};

/// The steps that the machine takes at a time, in about ten microseconds.
const SLICE: usize = 1 << 10;
/// The seconds that a claim should take. Shorter ones make the cores contend, and longer ones hold up rayon's other work.
const CLAIM: f32 = 150e-6;

#[derive(Default)]
pub struct Share {
    /// The first claim that needs it makes it.
    core: Option<Core>,
    claim: Option<Claim>,
    /// The cohorts in its last claim that was no trial.
    appetite: u64,
    /// The seconds that each of those took.
    pub pace: f32,
    /// The engine that ran them, if nothing has run since.
    engine: Option<Engine>,
}

struct Claim {
    cohorts: Range<u64>,
    engine: Engine,
    is_trial: bool,
    /// So far.
    time: Duration,
}

#[derive(PartialEq)]
pub enum Turn {
    InClaim,
    BetweenClaims,
    Over,
}

impl Share {
    /// Works for a slice, or to the end of a claim. Unless it `may_block`, that is sure to be soon.
    pub fn advance(
        &mut self,
        launch: &Launch,
        may_block: bool,
        observer: Option<&mut dyn Observer>,
    ) -> Turn {
        let Some(mut claim) = self.claim.take().or_else(|| self.claim(launch, may_block)) else {
            return Turn::Over;
        };
        let start = Instant::now();
        let turn = catch_unwind(AssertUnwindSafe(|| match claim.engine {
            Engine::Native => run_natively(launch, claim.cohorts.clone()),
            Engine::Machine => {
                run_slice(launch, self.core.as_mut().expect("the claim made it"), observer)
            }
        }));
        let turn =
            turn.unwrap_or_else(|panic| launch.finish(claim.cohorts.start, Ending::Panic(panic)));
        claim.time += start.elapsed();
        match turn {
            Turn::InClaim => self.claim = Some(claim),
            Turn::BetweenClaims => self.learn(launch, &claim),
            Turn::Over => {}
        }
        turn
    }

    /// The cohorts that it asks for next.
    fn claim_size(&self, launch: &Launch) -> u64 {
        if self.appetite > 0 {
            return ((CLAIM / self.pace) as u64).min(8 * self.appetite);
        }
        // Only threads that cannot take long are sure to be about as quick as in the last launch.
        let is_steady = launch.native.is_some() && !launch.may_block();
        let pace = launch.expected_pace(launch.leader()).filter(|_| is_steady);
        pace.map_or(1, |pace| (CLAIM / 16.0 / pace) as u64)
    }

    /// The engine for so many cohorts, and whether that is a trial.
    fn choose_engine(&mut self, launch: &Launch, cohorts: u64, may_block: bool) -> (Engine, bool) {
        if launch.native.is_none() || launch.may_block() && !may_block {
            return (Engine::Machine, false);
        }
        let [seconds, ahead] = [cohorts, launch.left()].map(|count| self.pace * count as f32);
        match self.engine.take() {
            Some(last) if launch.contest().grant_trial(seconds, ahead) => (last.other(), true),
            _ => (launch.leader(), false),
        }
    }

    fn claim(&mut self, launch: &Launch, may_block: bool) -> Option<Claim> {
        let cohorts = launch.claim(self.claim_size(launch))?;
        let (engine, is_trial) = self.choose_engine(launch, cohorts.end - cohorts.start, may_block);
        if engine == Engine::Machine {
            let Launch { program, grid, block, buffers, isa, .. } = launch;
            // SAFETY: the code was lowered from a verified module, and `Program::start` was promised the rest. A core
            // advances only while its run does, or while the run would wait for it.
            let new =
                || unsafe { Core::new(Arc::clone(&program.code), *grid, block, buffers, *isa) };
            self.core.get_or_insert_with(new).assign(cohorts.clone());
        }
        Some(Claim { cohorts, engine, is_trial, time: Duration::ZERO })
    }

    fn learn(&mut self, launch: &Launch, &Claim { ref cohorts, engine, is_trial, time }: &Claim) {
        let (count, contest) = (cohorts.end - cohorts.start, launch.contest());
        let pace = time.as_secs_f32() / count as f32;
        launch.note_pace(engine, pace);
        if is_trial {
            return contest.judge(engine, time.as_secs_f32(), self.pace * count as f32);
        }
        (self.appetite, self.pace, self.engine) = (count, pace, Some(engine));
        contest.earn(time);
    }

    /// The seconds that each cohort of the claim under way has taken so far.
    pub fn least_pace(&self) -> f32 {
        self.claim.as_ref().map_or(0.0, |claim| {
            claim.time.as_secs_f32() / (claim.cohorts.end - claim.cohorts.start) as f32
        })
    }
}

fn run_natively(launch: &Launch, cohorts: Range<u64>) -> Turn {
    let (first, halt) = (cohorts.start, launch.halt(cohorts.start));
    let native = launch.native.expect("the engine was chosen").run;
    // SAFETY: `Program::start` was promised that the slices are live, and has checked the rest.
    match if halt.is_due() { Err(None) } else { unsafe { native::run(native, launch, cohorts) } } {
        Ok(()) => Turn::BetweenClaims,
        Err(Some(fault)) => launch.finish(first, Ending::Stop(Stop::Fault(fault))),
        Err(None) if halt.has_timed_out() => launch.finish(first, Ending::Halted),
        // An earlier thread has faulted.
        Err(None) => Turn::Over,
    }
}

fn run_slice(launch: &Launch, core: &mut Core, observer: Option<&mut dyn Observer>) -> Turn {
    if launch.halt(core.cohorts().start).has_timed_out() {
        let ending =
            core.take_fault().map_or(Ending::Halted, |fault| Ending::Stop(Stop::Fault(fault)));
        return launch.finish(core.cohorts().start, ending);
    }
    let (progress, left) = (core.advance(SLICE, observer), core.cohorts());
    match progress {
        Err(stop) => return launch.finish(left.start, Ending::Stop(stop)),
        Ok(Progress::Idle) => return Turn::BetweenClaims,
        Ok(_) if !launch.needs(left.start) => return Turn::Over,
        // The thread that would end the wait may be gone.
        Ok(Progress::Waiting) if launch.has_failed() => core.assign(left.start + 1..left.end),
        Ok(Progress::Waiting) => thread::yield_now(),
        Ok(Progress::Busy) => {}
    }
    Turn::InClaim
}
