//! Makes one test of a run of checks, so that the accesses between them can move and be widened.
//!
//! ```text
//! check i < len; a = x[i]            if !(i + 3 < len) { the run as it was }
//! ..                          =>     a = x[i]; ..; d = x[i + 3]
//! check i + 3 < len; d = x[i + 3]
//! ```
//!
//! The copy behind the test makes the same stores and then the same fault as the original. Branches
//! that keep a tile's last elements inside a buffer join a run too. Its copy may then get to the
//! end, and the two forms are the arms of an `If`.

use kernel_ir::{Builder, Def, Exit, Function, IdMap, Inst, Label, Module, Region, Type, Value};

use super::conditions::{Atom, Conditions};
use crate::passes::facts::Facts;
use crate::passes::queries::{Guard, assertion, buffer_accesses, leaves, visit_all};
use crate::passes::rewrite::{Renaming, and_is, fallback_label, guard};

/// The most instructions in a run.
const MAX_SIZE: usize = 1200;
/// The most instructions between two tests of a run.
const MAX_GAP: usize = 48;
/// The most instructions after a run's last test.
const MAX_TRAILING: usize = 16;
/// This many checks are worth one branch, even if each needs its own comparison.
const MIN_UNRELATED: usize = 4;

/// Gives whether it changed anything.
pub(super) fn run(module: &Module, f: &mut Function) -> bool {
    let mut body = std::mem::take(&mut f.body);
    let (settled, refused) = Default::default();
    let mut batcher = Batcher { f, facts: Facts::new(module), settled, refused, changed: false };
    batcher.region(&mut body, false);
    batcher.f.body = body;
    batcher.changed
}

struct Batcher<'a> {
    f: &'a mut Function,
    facts: Facts<'a>,
    /// The conditions that have been considered for a run, so that none starts another.
    settled: IdMap<Value, ()>,
    /// The branches that have turned out to be unlike their neighbours.
    refused: IdMap<Label, ()>,
    changed: bool,
}

/// Instructions, and the conditions in them that can be known before the first.
#[derive(Default)]
struct Run {
    len: usize,
    conditions: Conditions,
    /// Each condition, and the truth that it is expected to have.
    tests: Vec<(Value, bool)>,
    /// The number of the conditions' parts.
    atoms: usize,
    /// The branches among the tests, and the families of each one's parts.
    branches: Vec<(Label, Vec<usize>)>,
    /// The values defined in the run, and whether each follows from earlier ones alone.
    is_early: IdMap<Value, bool>,
    size: usize,
    gap: usize,
}

impl Run {
    fn knows(&self, value: Value) -> bool {
        self.is_early.get(value) != Some(&false)
    }

    fn expect(&mut self, f: &Function, condition: Value, truth: bool) -> Vec<usize> {
        let mut families = Vec::new();
        Atom::split(f, condition, truth, &mut |atom| {
            self.atoms += 1;
            families.extend(self.conditions.add(f, atom));
        });
        self.tests.push((condition, truth));
        self.gap = 0;
        families
    }
}

impl Batcher<'_> {
    fn region(&mut self, region: &mut Region, repeats: bool) {
        let mut rest = std::mem::take(&mut region.insts).into_iter();
        while let Some(first) = rest.as_slice().first() {
            let starts = self.test(first).is_some_and(|(it, _)| self.settled.get(it).is_none())
                // A loop's own test fails sooner or later.
                && !(repeats && leaves(first));
            if starts && let Some((run, atoms, is_exact)) = self.find_run(rest.as_slice()) {
                let insts = rest.by_ref().take(run.len).collect();
                let fast = self.batch(&mut region.insts, insts, &run, &atoms, is_exact);
                rest = Vec::from_iter(fast.into_iter().chain(rest)).into_iter();
                continue;
            }
            let mut inst = rest.next().expect("it has been seen");
            if assertion(&inst).is_none() {
                let (condition, mut truth) = (condition_of(&inst), true);
                let repeats = matches!(inst, Inst::Loop { .. });
                inst.regions_mut(|inner| {
                    let mark = self.facts.mark();
                    condition.inspect(|&it| self.facts.assume(self.f, it, truth));
                    self.region(inner, repeats);
                    self.facts.roll_back(mark);
                    truth = false;
                });
            }
            self.facts.pass(self.f, &inst);
            region.insts.push(inst);
        }
    }

    /// The condition of a check, or of a branch that may be keeping accesses in bounds, and its
    /// usual truth.
    fn test(&self, inst: &Inst) -> Option<(Value, bool)> {
        let (condition, truth) = assertion(inst).or_else(|| {
            let Inst::If { label, condition, then, otherwise, .. } = inst else { return None };
            let truth = match Guard::of(inst) {
                Some(guard) => guard.stays,
                None => match (buffer_accesses(then), buffer_accesses(otherwise)) {
                    (1.., 0) => true,
                    (0, 1..) => false,
                    _ => return None,
                },
            };
            self.refused.get(*label).is_none().then_some((*condition, truth))
        })?;
        self.f.as_constant(condition).is_none().then_some((condition, truth))
    }

    /// The run that starts here and the essence of its conditions, if one test is a gain.
    fn find_run(&mut self, insts: &[Inst]) -> Option<(Run, Vec<Atom>, bool)> {
        let run = loop {
            let mut run = Run::default();
            for (at, inst) in insts.iter().enumerate() {
                let before = run.tests.len();
                let goes_on = self.scan(&mut run, inst);
                // The last test's accesses belong with those of the others.
                let is_access = matches!(inst, Inst::Load { .. } | Inst::Store { .. });
                if run.tests.len() > before || (is_access && run.gap <= MAX_TRAILING) {
                    run.len = at + 1;
                }
                if !goes_on || run.len == 0 || run.size > MAX_SIZE || run.gap > MAX_GAP {
                    break;
                }
            }
            let mut is_settled = true;
            for (label, families) in &run.branches {
                if !families.iter().any(|&family| run.conditions.is_plural(family)) {
                    self.refused.insert(*label, ());
                    is_settled = false;
                }
            }
            if is_settled {
                break run;
            }
        };
        for &(condition, _) in &run.tests {
            self.settled.insert(condition, ());
        }
        if run.tests.len() < 2 {
            return None;
        }
        let (atoms, is_exact) = run.conditions.essence(self.f, &self.facts);
        let is_exact = is_exact && run.branches.is_empty();
        (atoms.len() < run.atoms || run.tests.len() >= MIN_UNRELATED)
            .then_some((run, atoms, is_exact))
    }

    /// Takes an instruction into a run. Gives whether more may follow.
    fn scan(&mut self, run: &mut Run, inst: &Inst) -> bool {
        if let Inst::Let(value) = *inst {
            let mut is_early = true;
            if let Def::Op(op) = self.f.def(value) {
                op.operands(|operand| is_early &= run.knows(operand));
            }
            run.is_early.insert(value, is_early);
            self.facts.pass(self.f, inst);
            (run.size, run.gap) = (run.size + 1, run.gap + 1);
            return true;
        }
        let mut can_copy = true;
        visit_all(inst, |inst| {
            (run.size, run.gap) = (run.size + 1, run.gap + 1);
            can_copy &= !matches!(inst, Inst::Sync { .. } | Inst::Loop { .. });
        });
        for &result in inst.results() {
            run.is_early.insert(result, false);
        }
        let test = self.test(inst).filter(|&(condition, _)| can_copy && run.knows(condition));
        let Some((condition, truth)) = test else { return can_copy && !leaves(inst) };
        let families = run.expect(self.f, condition, truth);
        match inst {
            Inst::If { label, then, otherwise, .. } if assertion(inst).is_none() => {
                run.branches.push((*label, families));
                let taken = if truth { then } else { otherwise };
                taken.insts.iter().all(|inst| self.scan(run, inst))
                    && matches!(taken.exit, Exit::Break(target, _) if target == *label)
            }
            _ => true,
        }
    }

    /// Appends the test and what it leads to. Gives the instructions that follow those.
    fn batch(
        &mut self,
        out: &mut Vec<Inst>,
        insts: Vec<Inst>,
        run: &Run,
        atoms: &[Atom],
        is_exact: bool,
    ) -> Vec<Inst> {
        self.changed = true;
        let (mut b, mut copies) = (Builder::new(self.f), Renaming::default());
        let mut all = b.constant(Type::Bool, 1);
        let inside = |value| run.is_early.get(value).is_some();
        for &atom in atoms {
            let (condition, truth) = match atom {
                Atom::Order(op, left, right) => {
                    let [left, right] =
                        [left, right].map(|it| copies.recompute(&mut b, it, &inside));
                    (b.compare(op, left, right), true)
                }
                Atom::Is(value, truth) => (copies.recompute(&mut b, value, &inside), truth),
            };
            all = and_is(&mut b, all, condition, truth);
        }
        out.append(&mut b.insts);
        let (label, mut code) = (fallback_label(self.f), Region { insts, exit: Exit::Unreachable });
        if is_exact {
            let last = code.insts.iter().rposition(|inst| assertion(inst).is_some());
            let insts = code.insts[..=last.expect("a run has tests")].to_vec();
            let slow = Region { insts, exit: Exit::Unreachable };
            let slow = Renaming::default().copy_region(self.f, &slow);
            out.push(guard(label, all, true, slow));
            assume(&mut code, &run.tests);
            return code.insts;
        }

        // Early values are computed again after the `If`, so that later code sees what they are.
        let defined = code.insts.iter().flat_map(Inst::results).copied();
        let (early, results): (Vec<_>, Vec<_>) = defined.partition(|&value| run.knows(value));
        code.exit = Exit::Break(label, results.clone());
        let otherwise = Renaming::default().copy_region(self.f, &code);
        assume(&mut code, &run.tests);
        let then = Renaming::default().copy_region(self.f, &code);
        results.iter().for_each(|&result| self.f.values[result].def = Def::Bound);
        out.push(Inst::If { label, results, condition: all, then, otherwise });
        early.into_iter().map(Inst::Let).collect()
    }
}

fn condition_of(inst: &Inst) -> Option<Value> {
    if let Inst::If { condition, .. } = inst { Some(*condition) } else { None }
}

/// Drops the checks, and decides the branches, whose conditions are known to have these truths.
pub(super) fn assume(region: &mut Region, known: &[(Value, bool)]) {
    region.insts.retain_mut(|inst| {
        if assertion(inst).is_some_and(|test| known.contains(&test)) {
            return false;
        }
        if let Inst::If { label, results, condition, then, otherwise } = inst
            && let Some(&(_, truth)) = known.iter().find(|test| test.0 == *condition)
        {
            let body = std::mem::take(if truth { then } else { otherwise });
            *inst = Inst::Block { label: *label, results: std::mem::take(results), body };
        }
        inst.regions_mut(|inner| assume(inner, known));
        true
    });
}
