mod fusion;
mod generate;
mod loops;
mod neighbours;
mod random;
mod sweep;
mod text;
mod uniformity;
mod writer;

use kernel_ir::{Function, Module, Stage};

use crate::execute::Stop;
use crate::execute::launch::{Argument, admits, launch};

/// Verifies a function that a pass has just worked on, away from its module.
pub(super) fn audit(module: &Module, function: &Function, pass: &str) {
    let mut module = module.clone();
    if function.params.is_empty() && function.results.is_empty() {
        module.entry = function.clone();
    } else {
        module.functions.push(function.clone());
    }
    if let Err(error) = kernel_ir::verify(&module) {
        panic!("after {pass}: {error}\n{module}");
    }
}

/// SplitMix64.
struct Rng(u64);

impl Rng {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    fn below(&mut self, end: u64) -> u64 {
        self.next() % end
    }

    fn one_in(&mut self, odds: u64) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize].clone()
    }

    fn bytes(&mut self, len: u64) -> Vec<u8> {
        (0..len).map(|_| self.next() as u8).collect()
    }
}

/// The seeds of a random test. `KERNEL_TEST_SEEDS=a..b` chooses others.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(chosen) = std::env::var("KERNEL_TEST_SEEDS") else { return 0..count };
    let (start, end) = chosen.split_once("..").expect("a range");
    start.parse().expect("a number")..end.parse().expect("a number")
}

/// A module, then what each later stage makes of it.
fn stages(lowered: Module) -> Vec<Module> {
    let mut rooted = lowered.clone();
    super::optimize(&mut rooted, None);
    super::release_unused_shared(&mut rooted);
    let variants = super::schedule(&rooted);
    let stages = Vec::from_iter([lowered, rooted].into_iter().chain(variants));
    for module in &stages {
        kernel_ir::verify(module).unwrap_or_else(|error| panic!("{error}\n{module}"));
    }
    stages
}

/// Checks that every stage leaves the same buffers and faults as the first.
#[track_caller]
fn assert_agree(stages: &[Module], size: [u64; 3], arguments: &[Argument], case: &str) {
    let run = |module| {
        let mut arguments = arguments.to_vec();
        (launch(module, size, &mut arguments), arguments)
    };
    let (stops, buffers) = run(&stages[0]);
    let is_sound = stops.iter().all(|(_, stop)| matches!(stop, Stop::Fault { .. }));
    assert!(is_sound, "{case}: the test itself is wrong: {stops:?}\n{}", stages[0]);
    for module in stages[1..].iter().filter(|module| admits(module, size, arguments)) {
        let (actual_stops, actual_buffers) = run(module);
        let is_fused = matches!(module.stage, Stage::Scheduled(s) if s.tile != s.group);
        // A fault ends the threads that are fused with its own, so there may be fewer.
        let agrees = match is_fused && !stops.is_empty() {
            true => !actual_stops.is_empty() && actual_stops.iter().all(|s| stops.contains(s)),
            false => actual_stops == stops && actual_buffers == buffers,
        };
        let (first, actual_first) = (stops.first(), actual_stops.first());
        assert!(agrees, "{case}: {first:?}, then {actual_first:?}\n{}\n{module}", stages[0]);
    }
}
