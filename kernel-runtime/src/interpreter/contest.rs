//! Finds out which of a kernel's two engines is the quicker, by letting the other take a claim now and then.
//!
//! Native code takes one thread at a time, unless LLVM could vectorise it. The machine always takes many, but pays for each
//! step. Which wins depends on the kernel's data, by ten times either way. The two give the same results.

use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// So many times the time that a trial has lost must pass before the next.
const PATIENCE: f32 = 50.0;
/// A trial cannot be called off, so there must be this many times as much other work.
const CAUTION: f32 = 24.0;
/// The seconds below which a claim says too little about an engine.
const LEAST_TRIAL: f32 = 10e-6;
/// The trials that count towards the score. Until there are so many, they follow each other more closely.
const MEMORY: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Native,
    Machine,
}

impl Engine {
    pub fn other(self) -> Engine {
        if self == Engine::Native { Engine::Machine } else { Engine::Native }
    }
}

#[derive(Default)]
struct Float(AtomicU32);

impl Float {
    fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    fn set(&self, number: f32) {
        self.0.store(number.to_bits(), Relaxed);
    }
}

/// Keeps the score from launch to launch. Its updates may race, which loses only a measurement.
#[derive(Default)]
pub struct Contest {
    /// The recent mean of the logarithm of native code's time over the machine's.
    score: Float,
    trials: AtomicU32,
    /// The nanoseconds that the leader has yet to run before the next trial.
    debt: AtomicI64,
    /// The seconds that it has run in all.
    spent: Float,
    /// By engine, the seconds that a thread last took, or zero.
    paces: [Float; 2],
}

impl Contest {
    pub fn leader(&self) -> Engine {
        if self.score.get() > 0.0 { Engine::Machine } else { Engine::Native }
    }

    pub fn pace(&self, engine: Engine) -> Option<f32> {
        Some(self.paces[engine as usize].get()).filter(|&pace| pace > 0.0)
    }

    pub fn note_pace(&self, engine: Engine, seconds: f32) {
        self.paces[engine as usize].set(seconds);
    }

    /// Notes that the leader has run for a time.
    pub fn earn(&self, time: Duration) {
        self.spent.set(self.spent.get() + time.as_secs_f32());
        self.debt.fetch_sub(time.as_nanos() as i64, Relaxed);
    }

    /// Whether the other engine may now take a claim for which the leader would need so many seconds, with more `ahead`.
    pub fn grant_trial(&self, seconds: f32, ahead: f32) -> bool {
        let is_fair = (LEAST_TRIAL..(self.spent.get() + ahead) / CAUTION).contains(&seconds);
        let is_granted = is_fair && self.debt.load(Relaxed) <= 0;
        if is_granted {
            // So other cores wait for the outcome.
            self.debt.store((8e9 * seconds) as i64, Relaxed);
        }
        is_granted
    }

    /// Notes the seconds that an engine's trial took, and those that its rival would have.
    pub fn judge(&self, engine: Engine, time: f32, rival: f32) {
        let (ratio, trials) = ((time / rival).clamp(0.2, 5.0).ln(), self.trials.load(Relaxed));
        let (ratio, score) =
            (if engine == Engine::Native { ratio } else { -ratio }, self.score.get());
        self.score.set(score + (ratio - score) / (trials + 1) as f32);
        self.trials.store(MEMORY.min(trials + 1), Relaxed);
        // A thread that the system held up must not put the next trial off for long.
        let lost = (time - rival).clamp(0.0, 20.0 * rival);
        let wait = lost * PATIENCE * (trials + 1) as f32 / MEMORY as f32;
        self.debt.fetch_add((wait * 1e9) as i64, Relaxed);
    }
}
