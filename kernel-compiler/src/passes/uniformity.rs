//! Finds where a group's threads may disagree, and refuses a collective that some might miss.
//!
//! One forward walk follows both values and control, and is repeated until nothing more is learnt.
//! A thread that panics is not missed: [`schedule`](super::schedule) sees that it attends.

use kernel_ir::{
    Address, Axis, Base, BinaryOp, CastOp, CompareOp, Def, Exit, Function, Group, IdMap, Inst,
    Label, MAX_SUBGROUP_SIZE, Module, Op, ParamKind, Query, Region, Root, Scope, SlotId, SourceId,
    SyncOp, Value,
};

use super::queries::{any_exit, breaks_to};

/// A collective that some of its threads might not reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// The threads that it needs.
    pub scope: Scope,
    /// Where it is.
    pub collective: SourceId,
    /// The condition that the threads may disagree on, if the front end said where it is.
    pub condition: Option<SourceId>,
    /// How that keeps some of them away.
    pub absence: Absence,
}

/// Why some threads are not at a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    /// They took the other arm of a branch.
    Branch,
    /// They returned from the kernel.
    Return,
    /// They jumped past it, or out of its loop.
    Jump,
}

/// The first collective of an optimised module that some threads might miss.
pub fn divergence(module: &Module) -> Option<Divergence> {
    Uniformity::of(module, &module.entry, module.group?).divergence
}

/// Which threads may disagree.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
enum Spread {
    #[default]
    None,
    /// Those of different subgroups.
    Subgroups,
    /// Any two.
    Threads,
}

impl Spread {
    /// The most that leaves the threads of a scope in agreement.
    fn within(scope: Scope) -> Spread {
        match scope {
            Scope::Group => Spread::None,
            Scope::Subgroup => Spread::Subgroups,
        }
    }
}

/// A disagreement about where to go.
#[derive(Clone, Copy)]
struct Parting {
    spread: Spread,
    /// How many constructs were open. Of the threads that entered any of them, some are absent.
    depth: usize,
    branch: Label,
    absence: Absence,
}

/// The latest parting that divides subgroups from each other, and the latest that divides one.
#[derive(Clone, Copy, Default)]
struct Control([Option<Parting>; 2]);

impl Control {
    fn part(&mut self, parting: Parting) {
        self.0[..parting.spread as usize].fill(Some(parting));
    }

    /// The worst parting among the threads that entered the construct at `depth`.
    fn since(self, depth: usize) -> Option<Parting> {
        self.0.into_iter().rev().flatten().find(|parting| parting.depth >= depth)
    }

    fn spread_since(self, depth: usize) -> Spread {
        self.since(depth).map_or(Spread::None, |parting| parting.spread)
    }
}

/// What is known of a group kernel's entry.
pub(super) struct Uniformity<'m> {
    module: &'m Module,
    pub f: &'m Function,
    group: Group,
    values: IdMap<Value, Spread>,
    slots: IdMap<SlotId, Spread>,
    /// What the exits of parted threads give each result and parameter, if they all give the same.
    incoming: IdMap<Value, Option<Value>>,
    /// The depth of the innermost loop in whose iterations each value is defined anew.
    renewed: IdMap<Value, usize>,
    /// The worst parting after which some threads jump past the end of each construct.
    escapes: IdMap<Label, Parting>,
    /// The worst parting after which some threads leave each loop, by any way.
    departures: IdMap<Label, Parting>,
    open: Vec<&'m Inst>,
    /// The open regions that can be left for one place only, each with its depth and its control at
    /// the start. However their threads part inside, they all get there.
    funnels: Vec<(usize, Control)>,
    learnt: bool,
    pub divergence: Option<Divergence>,
}

impl<'m> Uniformity<'m> {
    pub fn of(module: &'m Module, f: &'m Function, group: Group) -> Self {
        let (values, slots, incoming, renewed, escapes, departures, open, divergence) =
            Default::default();
        let learnt = true;
        let mut this = Uniformity {
            module,
            f,
            group,
            values,
            slots,
            incoming,
            renewed,
            escapes,
            departures,
            open,
            funnels: Vec::new(),
            learnt,
            divergence,
        };
        while std::mem::take(&mut this.learnt) {
            this.divergence = None;
            this.region(&f.body, Control::default());
        }
        this
    }

    /// Whether only some of a scope's threads may jump past the end of a construct.
    pub fn leaks(&self, label: Label, scope: Scope) -> bool {
        self.escapes.get(label).is_some_and(|parting| parting.spread > Spread::within(scope))
    }

    /// Whether the threads of a scope all have the same value.
    pub fn agree(&self, value: Value, scope: Scope) -> bool {
        self.spread(value) <= Spread::within(scope)
    }

    fn spread(&self, value: Value) -> Spread {
        self.values.get(value).copied().unwrap_or_default()
    }

    fn widest(&self, values: &[Value]) -> Spread {
        values.iter().fold(Spread::None, |all, &value| all.max(self.spread(value)))
    }

    fn raise(&mut self, values: &[Value], spread: Spread) {
        for &value in values {
            if spread > self.spread(value) {
                self.values.insert(value, spread);
                self.learnt = true;
            }
        }
    }

    /// Hands values over at an exit that threads with this `control` take. Threads that have parted
    /// still agree on one that all their exits give, unless it is defined anew in a loop at the depth
    /// `left` or deeper.
    fn pass(&mut self, receivers: &[Value], values: &[Value], control: Spread, left: usize) {
        for (&receiver, &value) in receivers.iter().zip(values) {
            self.raise(&[receiver], self.spread(value));
            if control == Spread::None {
                continue;
            }
            let only = self.incoming.entry(receiver).get_or_insert(Some(value));
            self.learnt |= only.take_if(|only| *only != value).is_some();
            if only.is_none() || self.renewed.get(value).is_some_and(|&at| at >= left) {
                self.raise(&[receiver], control);
            }
        }
    }

    fn define(&mut self, values: &[Value]) {
        if let Some(at) = self.open.iter().rposition(|inst| matches!(inst, Inst::Loop { .. })) {
            for &value in values {
                self.renewed.insert(value, at + 1);
            }
        }
    }

    fn region(&mut self, region: &'m Region, mut control: Control) {
        for inst in &region.insts {
            self.define(inst.results());
            let Some(label) = inst.label() else {
                self.step(inst, control);
                continue;
            };
            self.open.push(inst);
            let (depth, mut inside) = (self.open.len(), control);
            match inst {
                Inst::If { condition, .. } => {
                    let spread = self.spread(*condition);
                    inside.part(Parting { spread, depth, branch: label, absence: Absence::Branch });
                }
                Inst::Loop { params, init, .. } => {
                    self.define(params);
                    for (&param, &init) in params.iter().zip(init) {
                        self.raise(&[param], self.spread(init));
                    }
                    if let Some(&parting) = self.departures.get(label) {
                        inside.part(Parting { depth, ..parting });
                    }
                }
                _ => {}
            }
            inst.regions(|inner| {
                let is_funnel = matches!(inst, Inst::If { .. }) && is_funnel(inner, label);
                self.funnels.extend(is_funnel.then_some((depth, inside)));
                self.region(inner, inside);
                self.funnels.truncate(self.funnels.len() - usize::from(is_funnel));
            });
            self.open.pop();
            if let Some(&parting) = self.escapes.get(label) {
                control.part(Parting { depth: depth - 1, ..parting });
            }
        }
        self.exit(&region.exit, control);
    }

    fn exit(&mut self, exit: &Exit, control: Control) {
        let (target, values, absence) = match exit {
            Exit::Break(label, values) | Exit::Continue(label, values) => {
                (Some(*label), values, Absence::Jump)
            }
            Exit::Return(values) => (None, values, Absence::Return),
            Exit::Fault(_) | Exit::Unreachable => return,
        };
        for depth in (1..=self.open.len()).rev() {
            let construct = self.open[depth - 1];
            let label = construct.label().expect("only constructs are opened");
            if let (Exit::Continue(..), Inst::Loop { params, .. }) = (exit, construct)
                && target == Some(label)
            {
                return self.pass(params, values, control.spread_since(depth), depth + 1);
            }
            let funnel = self.funnels.iter().find(|funnel| funnel.0 >= depth);
            if let Some(parting) = funnel.map_or(control, |funnel| funnel.1).since(depth) {
                let parting = Parting { absence, ..parting };
                if let Inst::Loop { .. } = construct {
                    self.learnt |= worsen(self.departures.entry(label), parting);
                }
                if target != Some(label) {
                    self.learnt |= worsen(self.escapes.entry(label), parting);
                }
            }
            if target == Some(label) {
                return self.pass(construct.results(), values, control.spread_since(depth), depth);
            }
        }
    }

    fn step(&mut self, inst: &Inst, control: Control) {
        let spread = match inst {
            Inst::Let(value) => self.computed(*value),
            Inst::Load { from, .. } => self.loaded(from),
            Inst::Store {
                values,
                to: Address { base: Base::Root(Root::Slot(slot)), index, .. },
                ..
            } => {
                let stored = self.widest(values).max(self.widest(index.as_slice()));
                let stored = stored.max(control.spread_since(0));
                let contents = self.slots.entry(*slot).get_or_insert_default();
                self.learnt |= stored > *contents;
                *contents = stored.max(*contents);
                return;
            }
            Inst::Call { args, .. } => self.widest(args),
            Inst::Image { image, args, .. }
                if self.module.signature.param(*image).kind == ParamKind::Image =>
            {
                self.widest(args)
            }
            Inst::Sync { op, args, source, .. } => {
                if let Some(scope) = op.scope() {
                    self.attend(scope, *source, control);
                }
                match *op {
                    SyncOp::Uniform(scope) => self.widest(args).min(Spread::within(scope)),
                    SyncOp::Ballot => Spread::Subgroups,
                    _ => Spread::Threads,
                }
            }
            _ => Spread::Threads,
        };
        self.raise(inst.results(), spread);
    }

    fn attend(&mut self, scope: Scope, collective: SourceId, control: Control) {
        if let Some(Parting { branch, absence, .. }) = control.0[Spread::within(scope) as usize] {
            let condition = self.f.notes.get(branch).and_then(|note| note.source);
            // A group's collective starts with its subgroups', which would give the wrong advice.
            self.divergence.take_if(|first| first.collective == collective && first.scope < scope);
            self.divergence.get_or_insert(Divergence { scope, collective, condition, absence });
        }
    }

    fn loaded(&self, from: &Address) -> Spread {
        let contents = match from.base {
            Base::Root(Root::Table(_)) => Spread::None,
            Base::Root(Root::Slot(slot)) => self.slots.get(slot).copied().unwrap_or_default(),
            Base::Root(Root::Buffer(id))
                if self.module.signature.param(id).kind == ParamKind::Slice =>
            {
                Spread::None
            }
            _ => Spread::Threads,
        };
        contents.max(self.widest(from.index.as_slice()))
    }

    fn computed(&self, value: Value) -> Spread {
        let Def::Op(op) = self.f.def(value) else { return Spread::None };
        match op {
            Op::Query(Query::GridIndex | Query::GroupThread, axis) => {
                let faster: u32 = self.group.size[..axis as usize].iter().product();
                match self.group.size[axis as usize] {
                    1 => Spread::None,
                    _ if self.is_whole_subgroups(faster.into()) => Spread::Subgroups,
                    _ => Spread::Threads,
                }
            }
            Op::Query(Query::SubgroupLane, _) => Spread::Threads,
            Op::Query(Query::SubgroupIndex, _) => Spread::Subgroups,
            _ if self.discards_lane(op) => Spread::Subgroups,
            _ => {
                let mut spread = Spread::None;
                op.operands(|operand| spread = spread.max(self.spread(operand)));
                spread
            }
        }
    }

    /// Whether this many threads are sure to be a whole number of subgroups.
    fn is_whole_subgroups(&self, threads: u64) -> bool {
        threads.is_multiple_of(self.group.subgroup.unwrap_or(MAX_SUBGROUP_SIZE).into())
    }

    /// Recognises `thread / 32`, `thread < 32` and their like.
    fn discards_lane(&self, op: Op) -> bool {
        let whole = |bits: Option<u64>| bits.is_some_and(|bits| self.is_whole_subgroups(bits));
        let constant = |value| self.f.as_constant(value);
        let is_bound = |value| {
            whole(constant(value)) || self.query(value) == Some((Query::SubgroupSize, Axis::X))
        };
        match op {
            Op::Binary(BinaryOp::UDiv, a, b) | Op::Compare(CompareOp::ULt, a, b)
                if self.counts_lanes(a) =>
            {
                is_bound(b)
            }
            Op::Binary(BinaryOp::UShr, a, b) if self.counts_lanes(a) => {
                whole(constant(b).and_then(|count| 1u64.checked_shl(count as u32)))
            }
            Op::Compare(CompareOp::ULe, a, b) if self.counts_lanes(b) => is_bound(a),
            Op::Compare(CompareOp::ULe, last, bound) | Op::Compare(CompareOp::ULt, bound, last) => {
                self.counts_lanes(last) && whole(constant(bound).map(|bits| bits.wrapping_add(1)))
            }
            _ => false,
        }
    }

    /// Whether a value is the lane plus a multiple of the subgroup size that the subgroup agrees on.
    fn counts_lanes(&self, value: Value) -> bool {
        let [width, ..] = self.group.size;
        let is_aligned = self.is_whole_subgroups(width.into());
        match self.query(value) {
            Some((Query::GroupThread, Axis::X)) => is_aligned || width == self.group.threads(),
            Some((Query::GridIndex, Axis::X)) => is_aligned,
            _ => false,
        }
    }

    /// The query that a value answers, perhaps at another width.
    fn query(&self, value: Value) -> Option<(Query, Axis)> {
        match self.f.def(value) {
            Def::Op(Op::Cast(CastOp::ZeroExtend | CastOp::Truncate, inner)) => self.query(inner),
            Def::Op(Op::Query(query, axis)) => Some((query, axis)),
            _ => None,
        }
    }
}

/// Whether an arm of the `If` with this label always goes on to one place, which lies outside it.
fn is_funnel(arm: &Region, label: Label) -> bool {
    if breaks_to(&arm.exit, label) {
        return false;
    }
    let (mut inner, mut only) = (Vec::new(), None);
    arm.walk(&mut |inst| inner.extend(inst.label()));
    !any_exit(arm, &mut |exit| {
        let place = match exit {
            Exit::Break(target, _) | Exit::Continue(target, _) if inner.contains(target) => {
                return false;
            }
            Exit::Fault(_) | Exit::Unreachable => return false,
            Exit::Break(target, _) | Exit::Continue(target, _) => Some(*target),
            Exit::Return(_) => None,
        };
        let place = (place, std::mem::discriminant(exit));
        *only.get_or_insert(place) != place
    })
}

/// Gives whether `parting` is worse than the one known, which it then replaces.
fn worsen(known: &mut Option<Parting>, parting: Parting) -> bool {
    let is_worse = known.is_none_or(|known| parting.spread > known.spread);
    if is_worse {
        *known = Some(parting);
    }
    is_worse
}
