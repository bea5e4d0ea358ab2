//! Makes a program from a seed.
//!
//! It has one to four scenarios. The items of each are spread over the modules, and reach each other by random
//! imports, so modules come to depend on each other in cycles. The kernel adds up the scenarios' calls.

mod hide;
mod import;
mod macros;
mod place;
mod print;
mod scenario;
mod site;
mod template;
mod tree;

use self::tree::{Marking, ScopeId, Tree};
use super::program::Program;
use super::scenarios::{Action, Competitor, SCENARIOS, Scenario};
use crate::random::Random;

struct Generator {
    random: Random,
    tree: Tree,
    program: Program,
    /// How many names have been made.
    names: usize,
    /// The last of the numbers, which grow.
    number: usize,
    /// How many narrow types have been asked for.
    integers: usize,
}

/// A name in a scope, which is an item's own or is imported.
#[derive(Clone)]
struct Binding {
    scope: ScopeId,
    name: String,
    /// The module to which it is private.
    audience: Option<ScopeId>,
}

/// The program that a seed stands for.
pub fn program(seed: u64) -> Program {
    let mut generator = Generator {
        random: Random(Random(seed).bits()),
        tree: Tree::new(seed),
        program: Program { seed, ..Program::default() },
        names: 0,
        number: 10,
        integers: 0,
    };
    let random = &mut generator.random;
    let competitors = random.pick(&[0, 1, 1, 1, 1, 1, 1, 2]);
    let marking = if random.one_in(6) { Marking::Device } else { Marking::Plain };
    let count = random.between(competitors.max(1), 4);
    let mut scenarios = Vec::from_iter((0..count).map(|index| match index < competitors {
        true => contested(random, marking),
        false => (&SCENARIOS[random.below(SCENARIOS.len())], None),
    }));
    scenarios.rotate_left(random.below(count));
    generator.sites(&scenarios, marking);
    Program { files: print::files(&generator.tree), ..generator.program }
}

/// A scenario and a competitor. Each competitor is as likely as any other.
fn contested(random: &mut Random, marking: Marking) -> (&'static Scenario, Option<Competitor>) {
    if marking == Marking::Plain && random.one_in(12) {
        let scenarios = Vec::from_iter(SCENARIOS.iter().filter(|it| !it.items.is_empty()));
        let competitor = Competitor { kind: "forgotten attribute".into(), action: Action::Forget };
        return (random.pick(&scenarios), Some(competitor));
    }
    let all = SCENARIOS.iter().flat_map(|it| it.competitors.iter().map(move |each| (it, each)));
    let fit = all.filter(|(_, it)| marking == Marking::Plain || it.may_be_marked());
    let (scenario, competitor) = random.pick(&Vec::from_iter(fit));
    (scenario, Some(competitor.clone()))
}

impl Generator {
    /// A name that no other program has, since the macros take hints from the whole crate. It has the stem's case.
    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        let is_camel = stem.starts_with(char::is_uppercase) && stem.contains(char::is_lowercase);
        format!("{stem}{}{}{}", self.program.seed, if is_camel { 'x' } else { '_' }, self.names)
    }
}
