//! Makes a panic end its whole group or subgroup, where it would otherwise miss a collective.
//!
//! The constructs that hold collectives are the *spine*, which the threads of a scope walk
//! together. Between its parts lie *stretches* of other code. One that can panic is enclosed:
//!
//! ```text
//! (way, values) = block {
//!     the stretch           // a panic is reported, and breaks with `way` saying so
//! }                         // any other exit breaks too, with a `way` of its own
//! if vote(way == panicked) { leave }
//! if way == 2 { the first other exit } ..
//! ```
//!
//! So a thread that has panicked runs nothing more but the vote, and no other thread gets past that
//! to see what it failed to write. The vote stands for the barrier that follows the stretch, if
//! one does. A group's stretch may hold subgroup collectives: it is first treated in the same way at
//! that scope, where to leave is to go to the group's vote.

use kernel_ir::{
    Builder, CompareOp, Def, Exit, Function, IdMap, Inst, Label, Region, Scope, SourceId, SyncOp,
    Type, Value,
};

use crate::passes::queries::{any_exit_in, assertion, may_fault, same_target};
use crate::passes::rewrite::{Renaming, exits_mut, guard, twins};
use crate::passes::uniformity::Uniformity;

/// The `way` of a thread that runs to the end of a stretch.
const FINISHED: u64 = 0;
/// The `way` of a thread that has panicked. Other exits are numbered after it.
const PANICKED: u64 = 1;

/// `uniformity` describes `f`, and finds no divergence in it.
pub(super) fn run(f: &mut Function, uniformity: &Uniformity) {
    let mut body = std::mem::take(&mut f.body);
    let mut holds = IdMap::default();
    let Some((_, source)) = survey(&body, &mut holds) else { return f.body = body };
    let mut lowering = Lowering { abandon: f.label(), f, uniformity, holds, source };
    lowering.region(&mut body, Scope::Group, false);
    let abandon = Exit::Break(lowering.abandon, Vec::new());
    exits_mut(&mut body, &mut |region| {
        if region.exit == abandon {
            region.exit = Exit::Return(Vec::new());
        }
    });
    f.body = body;
}

/// Notes the widest collective in each construct, and gives the region's.
fn survey(region: &Region, holds: &mut IdMap<Label, Scope>) -> Option<(Scope, SourceId)> {
    let mut widest = None;
    for inst in &region.insts {
        if let Inst::Sync { op, source, .. } = inst {
            widest = widest.max(op.scope().map(|scope| (scope, *source)));
        } else if let Some(label) = inst.label() {
            let mut inside = None;
            inst.regions(|inner| inside = inside.max(survey(inner, holds)));
            *holds.entry(label) = inside.map(|(scope, _)| scope);
            widest = widest.max(inside);
        }
    }
    widest
}

struct Lowering<'a> {
    f: &'a mut Function,
    uniformity: &'a Uniformity<'a>,
    holds: IdMap<Label, Scope>,
    /// Names no construct. A break to it is the exit of a thread whose panic has been reported.
    abandon: Label,
    /// A position for the votes. Nothing shows it.
    source: SourceId,
}

/// A stretch as a block.
struct Enclosed {
    way: Value,
    /// The stretch's other exits, in the order of their `way`s, with the block's results in them.
    exits: Vec<Exit>,
}

impl Lowering<'_> {
    fn widest(&self, inst: &Inst) -> Option<Scope> {
        match inst {
            Inst::Sync { op, .. } => op.scope(),
            _ => self.holds.get(inst.label()?).copied(),
        }
    }

    fn leaks(&self, inst: &Inst, scope: Scope) -> bool {
        inst.label().is_some_and(|label| self.uniformity.leaks(label, scope))
    }

    /// Lowers a region that the scope's threads enter together. `followed` says whether a collective
    /// can come after it.
    fn region(&mut self, region: &mut Region, scope: Scope, followed: bool) {
        let last = region.insts.iter().rposition(|inst| self.widest(inst).is_some());
        let (mut out, mut stretch, mut exported) = (Vec::new(), Vec::new(), Vec::new());
        for (at, mut inst) in std::mem::take(&mut region.insts).into_iter().enumerate() {
            if self.widest(&inst) < Some(scope) {
                // Until something can part the threads, there is nothing to enclose. A check that
                // all of them fail together ends them all.
                let is_unanimous = assertion(&inst)
                    .is_some_and(|(condition, _)| self.uniformity.agree(condition, scope));
                let starts = !stretch.is_empty()
                    || (!is_unanimous && (may_fault(&inst) || self.leaks(&inst, scope)));
                if starts {
                    stretch.push(inst)
                } else {
                    out.push(inst)
                }
                continue;
            }
            let voted = self.stretch(&mut out, std::mem::take(&mut stretch), scope, &mut exported);
            if voted && matches!(inst, Inst::Sync { op: SyncOp::Barrier, .. }) {
                continue;
            }
            let followed = followed || Some(at) < last;
            let inside = followed || matches!(inst, Inst::Loop { .. });
            inst.regions_mut(|inner| self.region(inner, scope, inside));
            if followed && self.leaks(&inst, scope) {
                // The next stretch must start with everyone, so the threads part inside it.
                let enclosed = self.enclose(&mut out, vec![inst], false, &mut exported);
                self.dispatch(&mut stretch, enclosed);
            } else {
                out.push(inst);
            }
        }

        if followed {
            if !stretch.is_empty() && matches!(region.exit, Exit::Fault(_)) {
                let body = Region::exit(std::mem::take(&mut region.exit));
                stretch.push(Inst::Block { label: self.f.label(), results: Vec::new(), body });
            }
            self.stretch(&mut out, stretch, scope, &mut exported);
        } else if scope == Scope::Group {
            let mut tail = Region { insts: stretch, exit: std::mem::take(&mut region.exit) };
            self.region(&mut tail, Scope::Subgroup, false);
            out.append(&mut tail.insts);
            region.exit = tail.exit;
        } else {
            out.append(&mut stretch);
        }
        region.insts = out;
        self.export(region, exported);
    }

    /// Makes what follows each enclosing block use its results for the values defined inside it.
    fn export(&mut self, region: &mut Region, exported: Vec<Export>) {
        let (mut renaming, mut exported) = (Renaming::default(), exported.into_iter().peekable());
        if exported.peek().is_none() {
            return;
        }
        let mut insts = Vec::with_capacity(region.insts.len());
        for mut inst in std::mem::take(&mut region.insts) {
            let label = inst.label();
            renaming.apply_to(self.f, &mut inst);
            insts.push(inst);
            if let Some(export) = exported.next_if(|export| Some(export.block) == label) {
                renaming.set_all(&export.inside, &export.outside);
            }
        }
        renaming.apply(self.f, region);
        region.insts = insts;
    }

    /// Appends a stretch that a collective follows. Gives whether it ends in a vote.
    fn stretch(
        &mut self,
        out: &mut Vec<Inst>,
        mut insts: Vec<Inst>,
        scope: Scope,
        exported: &mut Vec<Export>,
    ) -> bool {
        if !insts.iter().any(may_fault) {
            out.append(&mut insts);
            return false;
        }
        let enclosed = self.enclose(out, insts, true, exported);
        let mut b = Builder::new(self.f);
        let args = vec![b.compare_with(CompareOp::Eq, enclosed.way, PANICKED)];
        let (op, ty) = match scope {
            Scope::Group => (SyncOp::Vote, Type::Bool),
            Scope::Subgroup => (SyncOp::Ballot, Type::I64),
        };
        let any = b.function.bound(ty);
        b.insts.push(Inst::Sync { op, results: vec![any], args, source: self.source });
        let none = b.compare_with(CompareOp::Eq, any, 0);
        let leaving = Region::exit(Exit::Break(self.abandon, Vec::new()));
        b.insts.push(guard(b.function.label(), none, true, leaving));
        out.append(&mut b.insts);
        self.dispatch(out, enclosed);
        true
    }

    /// Appends a block that every thread which enters gets to the end of.
    fn enclose(
        &mut self,
        out: &mut Vec<Inst>,
        insts: Vec<Inst>,
        catches: bool,
        exported: &mut Vec<Export>,
    ) -> Enclosed {
        let (insts, inside) = self.hoist(out, insts);
        let (block, early) = (self.f.label(), self.f.label());
        let mut body = Region { insts, exit: Exit::Break(block, inside.clone()) };
        if catches {
            if body.insts.iter().any(|inst| self.widest(inst).is_some()) {
                self.region(&mut body, Scope::Subgroup, false);
            }
            self.report(&mut body);
        }
        let mut exits = self.outward_exits(&body, block, catches);
        let mut carried = vec![self.f.constant(Type::I32, FINISHED)];
        let mut starts = Vec::new();
        for exit in &mut exits {
            starts.push(carried.len());
            exit.operands_mut(|value| carried.push(self.f.undef(self.f.ty(*value))));
        }

        exits_mut(&mut body, &mut |region| {
            let mut values = carried.clone();
            if let Exit::Break(label, passed) = &mut region.exit
                && *label == block
            {
                passed.splice(..0, values);
            } else if let Some(at) = exits.iter().position(|exit| same_target(exit, &region.exit)) {
                values[0] = self.f.constant(Type::I32, PANICKED + 1 + at as u64);
                let mut places = values[starts[at]..].iter_mut();
                region.exit.operands_mut(|value| *places.next().expect("like exits") = *value);
                region.exit = Exit::Break(early, values);
            } else if region.exit == Exit::Break(self.abandon, Vec::new()) {
                values[0] = self.f.constant(Type::I32, PANICKED);
                region.exit = Exit::Break(early, values);
            }
        });

        // The early exits meet first, so that only one has to list the values that they lack.
        let mut passed = twins(self.f, &carried);
        let insts = vec![Inst::Block { label: early, results: passed.clone(), body }];
        passed.extend(inside.iter().map(|&value| self.f.undef(self.f.ty(value))));
        let results = twins(self.f, &passed);
        let mut received = results[1..].iter();
        for exit in &mut exits {
            exit.operands_mut(|value| *value = *received.next().expect("each has a result"));
        }
        exported.push(Export { block, inside, outside: received.copied().collect() });
        let (way, body) = (results[0], Region { insts, exit: Exit::Break(block, passed) });
        out.push(Inst::Block { label: block, results, body });
        Enclosed { way, exits }
    }

    /// Moves out the operations that need nothing else of a stretch, so that later code still sees
    /// what they are. Gives the rest, and the values that it defines.
    fn hoist(&self, out: &mut Vec<Inst>, insts: Vec<Inst>) -> (Vec<Inst>, Vec<Value>) {
        let (mut kept, mut values, mut is_inside) = (Vec::new(), Vec::new(), IdMap::default());
        for inst in insts {
            let mut is_free = false;
            if let Inst::Let(value) = inst
                && let Def::Op(op) = self.f.def(value)
            {
                is_free = true;
                op.operands(|operand| is_free &= is_inside.get(operand).is_none());
            }
            if is_free {
                out.push(inst);
                continue;
            }
            for &value in inst.results() {
                is_inside.insert(value, ());
                values.push(value);
            }
            kept.push(inst);
        }
        (kept, values)
    }

    /// One exit for each place outside `body` that it can go to, other than the end of `block`.
    fn outward_exits(&self, body: &Region, block: Label, catches: bool) -> Vec<Exit> {
        let mut handled = IdMap::default();
        handled.insert(block, ());
        *handled.entry(self.abandon) = catches.then_some(());
        body.walk(&mut |inst| {
            if let Some(label) = inst.label() {
                handled.insert(label, ());
            }
        });
        let mut exits: Vec<Exit> = Vec::new();
        for inst in &body.insts {
            any_exit_in(inst, &mut |exit| {
                let leaves = match exit {
                    Exit::Break(label, _) | Exit::Continue(label, _) => {
                        handled.get(*label).is_none()
                    }
                    Exit::Return(_) => true,
                    Exit::Fault(_) | Exit::Unreachable => false,
                };
                if leaves && !exits.iter().any(|known| same_target(known, exit)) {
                    exits.push(exit.clone());
                }
                false
            });
        }
        exits
    }

    /// Appends the guards that take the exits of an enclosed stretch.
    fn dispatch(&mut self, out: &mut Vec<Inst>, enclosed: Enclosed) {
        let mut b = Builder::new(self.f);
        for (way, exit) in (PANICKED + 1..).zip(enclosed.exits) {
            let stays = b.compare_with(CompareOp::Ne, enclosed.way, way);
            b.insts.push(guard(b.function.label(), stays, true, Region::exit(exit)));
        }
        out.append(&mut b.insts);
    }

    /// Turns each fault into a report and a break to `abandon`.
    fn report(&mut self, region: &mut Region) {
        for inst in &mut region.insts {
            if let Inst::Check { condition, fault } = inst {
                let failing = Region::exit(Exit::Fault(fault.clone()));
                *inst = guard(self.f.label(), *condition, true, failing);
            }
            inst.regions_mut(|inner| self.report(inner));
        }
        if let Exit::Fault(fault) = &region.exit {
            region.insts.push(Inst::Report(fault.clone()));
            region.exit = Exit::Break(self.abandon, Vec::new());
        }
    }
}

/// The results of a block that stand for values defined inside it.
struct Export {
    block: Label,
    inside: Vec<Value>,
    outside: Vec<Value>,
}
