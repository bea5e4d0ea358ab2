//! Jump threading. Where a construct's results decide the branch that follows it, as the `Option`
//! from `next()` decides a `match`, each break goes straight to its arm.
//!
//! ```text
//! r = construct           (out, r) = block branch {
//! lets                        r2 = block second {
//! out = if c {                    r1 = construct     // its breaks for `false` go to `second`
//!     then                        lets; then
//! } else {                    }
//!     otherwise               lets; otherwise
//! }                       }
//!                         lets
//! ```
//!
//! Only the `Let`s are copied. Simplification then removes the blocks that are not needed.

use kernel_ir::{Exit, Function, Inst, Label, Region, Value};

use super::partial::Partial;
use super::queries::{Guard, any_exit_in, breaks_to};
use super::rewrite::{Renaming, copy_note, exits_mut, guard, results_mut, twins};

/// The most `Let`s between a construct and the branch.
const MAX_LETS: usize = 16;
/// The most breaks that decide the branch. Each arm of a `match` costs a walk over all of them.
const MAX_DECIDED: usize = 32;
/// The most breaks that need a copy of the branch because they do not decide it.
const MAX_UNDECIDED: usize = 2;

/// Gives whether it threaded anything.
pub(super) fn run(f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let (partial, renaming) = Default::default();
    let mut threader = Threader { f, partial, renaming, changed: false };
    threader.region(&mut body);
    threader.f.body = body;
    threader.changed
}

struct Threader<'f> {
    f: &'f mut Function,
    partial: Partial,
    renaming: Renaming,
    changed: bool,
}

/// What stands between a construct's breaks and the arms of the branch.
struct Junction {
    label: Label,
    results: Vec<Value>,
    lets: Vec<Inst>,
    condition: Value,
}

impl Threader<'_> {
    fn region(&mut self, region: &mut Region) {
        let insts = std::mem::take(&mut region.insts);
        self.extend(&mut region.insts, insts);
    }

    fn extend(&mut self, out: &mut Vec<Inst>, insts: Vec<Inst>) {
        out.reserve(insts.len());
        for mut inst in insts {
            if let Inst::If { condition, .. } | Inst::Check { condition, .. } = inst
                && let Some(junction) = self.junction(out, condition)
            {
                self.thread(out, junction, inst);
                self.changed = true;
            } else {
                inst.regions_mut(|inner| self.region(inner));
                out.push(inst);
            }
        }
    }

    /// Finds the construct near the end of `before` whose breaks decide `condition`.
    fn junction(&mut self, before: &[Inst], condition: Value) -> Option<Junction> {
        let mut latest = before.iter().rev().take(MAX_LETS + 1);
        let count = latest.position(|inst| !matches!(inst, Inst::Let(_)))?;
        let (construct, lets) = before[before.len() - count - 1..].split_first()?;
        let (label, results) = (construct.label()?, construct.results());
        if results.is_empty() {
            return None;
        }
        let junction =
            Junction { label, results: results.to_vec(), lets: lets.to_vec(), condition };
        let (mut decided, mut undecided) = (0, 0);
        let hopeless = any_exit_in(construct, &mut |exit| {
            if let Exit::Break(_, values) = exit
                && breaks_to(exit, label)
            {
                match self.decide(&junction, values) {
                    Some(_) => decided += 1,
                    None => undecided += 1,
                }
            }
            undecided > MAX_UNDECIDED || decided > MAX_DECIDED
        });
        (decided > 0 && !hopeless).then_some(junction)
    }

    /// The branch's condition after a break with these values.
    fn decide(&mut self, junction: &Junction, values: &[Value]) -> Option<bool> {
        self.partial.clear();
        for (&result, &value) in junction.results.iter().zip(values) {
            self.partial.set(result, self.f.as_constant(value));
        }
        for inst in &junction.lets {
            self.partial.compute(self.f, inst.results()[0]);
        }
        self.partial.get(self.f, junction.condition).map(|bits| bits != 0)
    }

    /// Appends the `Let`s as they are when the construct gives `values`, and keeps their new names.
    fn copy_lets(&mut self, out: &mut Vec<Inst>, junction: &Junction, values: &[Value]) {
        self.renaming.clear();
        self.renaming.set_all(&junction.results, values);
        out.extend(junction.lets.iter().map(|inst| self.renaming.copy(self.f, inst)));
    }

    fn thread(&mut self, out: &mut Vec<Inst>, junction: Junction, branch: Inst) {
        let branch = match branch {
            Inst::Check { condition, fault } => {
                guard(self.f.label(), condition, true, Region::exit(Exit::Fault(fault)))
            }
            branch => branch,
        };
        let stays = Guard::of(&branch).map(|guard| guard.stays);
        out.truncate(out.len() - junction.lets.len());
        let (Some(mut construct), Inst::If { label, mut results, then, otherwise, .. }) =
            (out.pop(), branch)
        else {
            unreachable!("a junction joins a construct and a branch")
        };

        // A guard's staying arm needs no block, which leaves the constants in sight of the next guard.
        let (first, second) = match stays {
            Some(stays) => (!stays, label),
            None => (true, self.f.label()),
        };
        copy_note(self.f, label, second);
        construct.regions_mut(|region| {
            exits_mut(region, &mut |region| self.redirect(region, &junction, first, second))
        });
        if let Some(results) = results_mut(&mut construct) {
            *results = twins(self.f, results);
        }
        let (first_arm, second_arm) = if first { (then, otherwise) } else { (otherwise, then) };
        let mut body = self.arm(construct, &junction, label, first_arm);
        if stays.is_none() {
            let results = twins(self.f, &junction.results);
            body = self.arm(
                Inst::Block { label: second, results, body },
                &junction,
                label,
                second_arm,
            );
        }
        results.extend(&junction.results);
        out.push(Inst::Block { label, results, body });
        out.extend(junction.lets);
    }

    /// If a region breaks out of the construct, sends it to `second` unless the condition is `first`.
    fn redirect(&mut self, region: &mut Region, junction: &Junction, first: bool, second: Label) {
        let Exit::Break(target, values) = &mut region.exit else { return };
        if *target != junction.label {
            return;
        }
        match self.decide(junction, values) {
            Some(truth) if truth == first => {}
            Some(_) => *target = second,
            None => {
                self.copy_lets(&mut region.insts, junction, values);
                let leaving = Region::exit(Exit::Break(second, values.clone()));
                let condition = self.renaming.get(junction.condition);
                let label = self.f.label();
                copy_note(self.f, second, label);
                region.insts.push(guard(label, condition, first, leaving));
            }
        }
    }

    /// A region that runs `entry`, then an arm of the branch `label` with `entry`'s results.
    fn arm(&mut self, entry: Inst, junction: &Junction, label: Label, mut arm: Region) -> Region {
        let values = entry.results().to_vec();
        let mut insts = vec![entry];
        let mut needs_lets = !arm.insts.is_empty();
        arm.exit.operands_mut(|value| needs_lets |= junction.lets.contains(&Inst::Let(*value)));
        self.copy_lets(&mut insts, junction, &values);
        if !needs_lets {
            insts.truncate(1);
        }
        self.renaming.apply(self.f, &mut arm);
        exits_mut(&mut arm, &mut |region| match &mut region.exit {
            Exit::Break(target, passed) if *target == label => passed.extend(&values),
            _ => {}
        });
        // The arm may test the same results again, as the next arm of a `match` does.
        self.extend(&mut insts, arm.insts);
        Region { insts, exit: arm.exit }
    }
}
