//! Finds the values that a group holds once, and the constructs that it goes through as one.
//!
//! It is more hopeful than [`Uniformity`], since a load that is made once for all threads gives them one value, even in a
//! race. Each walk can only lower what is hoped, and they go on until nothing changes.

use kernel_ir::{
    Base, BinaryOp, Def, Exit, Function, Group, IdMap, Inst, Label, Op, Query, Region, Root, Scope,
    SyncOp, Value,
};

use crate::passes::queries::{any_exit_in, leaves, same_target, visit_all};
use crate::passes::uniformity::Uniformity;

/// The operations from which a value is better kept than computed again.
const MAX_COST: u32 = 64;
const DIVISION_COST: u32 = 16;

/// How a group holds a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Once.
    #[default]
    Uniform,
    /// Not at all: it is an integer or a `Bool`, and cheap to compute from uniform values and the thread's position.
    Positional,
    /// For each thread.
    Varying,
}

/// A construct is *lifted* if the group goes through it as one. Those around it are lifted too.
///
/// Threads may leave a lifted region by different exits, from within constructs that are not. The code from the first such
/// construct on is the region's *tail*. It has no barrier, and all its exits lead to one place.
#[derive(Default)]
pub struct Classes {
    values: IdMap<Value, Class>,
    /// The constructs that are not lifted, though those around them are.
    lowered: IdMap<Label, ()>,
    /// Some exit of each tail, by its first construct. It has the operands that are uniform.
    tails: IdMap<Label, Exit>,
}

impl Classes {
    /// There are none if threads with different destinations pass the end of a construct that has a barrier.
    pub(super) fn of(uniformity: &Uniformity, group: Group) -> Option<Classes> {
        let (classes, costs, open) = Default::default();
        let mut search = Search { uniformity, group, classes, costs, open, learnt: true };
        while std::mem::take(&mut search.learnt) {
            search.lifted(&uniformity.f.body)?;
        }
        Some(search.classes)
    }

    /// See [`Class`].
    pub fn class(&self, value: Value) -> Class {
        self.values.get(value).copied().unwrap_or_default()
    }

    /// For an instruction of a lifted region that is not in its tail.
    pub fn is_lifted(&self, inst: &Inst) -> bool {
        inst.label().is_some_and(|label| self.lowered.get(label).is_none())
    }

    /// Where the tail that starts at an instruction leads, if one does.
    pub fn tail(&self, inst: &Inst) -> Option<&Exit> {
        self.tails.get(inst.label()?)
    }
}

struct Search<'a> {
    uniformity: &'a Uniformity<'a>,
    group: Group,
    classes: Classes,
    costs: IdMap<Value, u32>,
    /// The lifted constructs around the walk.
    open: Vec<&'a Inst>,
    learnt: bool,
}

impl<'a> Search<'a> {
    fn raise(&mut self, values: &[Value], class: Class) {
        for &value in values {
            if class > self.classes.class(value) {
                self.classes.values.insert(value, class);
                self.learnt = true;
            }
        }
    }

    fn lower(&mut self, construct: &Inst) {
        let label = construct.label().expect("it is a construct");
        self.learnt |= self.classes.lowered.insert(label, ()).is_none();
    }

    fn are_uniform(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.classes.class(value) == Class::Uniform)
    }

    fn lifted(&mut self, region: &'a Region) -> Option<()> {
        for (index, inst) in region.insts.iter().enumerate() {
            if self.classes.is_lifted(inst) && !self.suits_lifting(inst) {
                self.lower(inst);
            }
            if self.classes.is_lifted(inst) {
                if let Inst::Loop { params, init, .. } = inst {
                    self.pass(params, init);
                }
                self.open.push(inst);
                let mut outcome = Some(());
                inst.regions(|inner| outcome = outcome.and_then(|()| self.lifted(inner)));
                self.open.pop();
                outcome?;
            } else if leaves(inst) {
                return self.tail(&region.insts[index..], &region.exit);
            } else if !self.is_done_once(inst) {
                self.in_each_thread(inst)?;
            }
        }
        self.exit(&region.exit, &region.exit);
        Some(())
    }

    fn suits_lifting(&self, construct: &Inst) -> bool {
        match *construct {
            Inst::If { condition, .. } => {
                self.are_uniform(&[condition]) || self.uniformity.agree(condition, Scope::Group)
            }
            Inst::Block { .. } => {
                let mut gains = leaves(construct);
                visit_all(construct, |it| {
                    gains |= is_barrier(it) || matches!(it, Inst::Loop { .. })
                });
                gains
            }
            _ => true,
        }
    }

    fn is_done_once(&self, inst: &Inst) -> bool {
        match inst {
            Inst::Load { from, .. } => {
                !matches!(from.base, Base::Root(Root::Slot(_)))
                    && self.are_uniform(from.index.as_slice())
            }
            Inst::Call { args, .. } => self.are_uniform(args),
            Inst::Sync { op, .. } => *op != SyncOp::Uniform(Scope::Subgroup),
            _ => false,
        }
    }

    fn in_each_thread(&mut self, inst: &Inst) -> Option<()> {
        let mut has_barrier = false;
        visit_all(inst, |inst| {
            has_barrier |= is_barrier(inst);
            match inst {
                &Inst::Let(value) => {
                    let class = self.computed(self.uniformity.f, value);
                    return self.raise(&[value], class);
                }
                Inst::Loop { params, .. } => self.raise(params, Class::Varying),
                _ => {}
            }
            self.raise(inst.results(), Class::Varying);
        });
        (!has_barrier).then_some(())
    }

    fn computed(&mut self, f: &Function, value: Value) -> Class {
        let Def::Op(op) = f.def(value) else { unreachable!("the module is verified") };
        let (mut class, mut cost) = match op {
            Op::Query(Query::GridIndex | Query::GroupThread, axis)
                if self.group.size[axis as usize] > 1 =>
            {
                (Class::Positional, 1)
            }
            Op::Binary(BinaryOp::UDiv | BinaryOp::URem | BinaryOp::SDiv | BinaryOp::SRem, ..) => {
                (Class::Uniform, DIVISION_COST)
            }
            _ => (Class::Uniform, 1),
        };
        op.operands(|operand| {
            class = class.max(self.classes.class(operand));
            cost += self.costs.get(operand).unwrap_or(&0);
        });
        match class {
            Class::Positional if cost > MAX_COST || f.ty(value).is_float() => Class::Varying,
            Class::Positional => {
                self.costs.insert(value, cost);
                class
            }
            _ => class,
        }
    }

    fn tail(&mut self, insts: &[Inst], last: &Exit) -> Option<()> {
        insts.iter().try_for_each(|inst| self.in_each_thread(inst))?;
        let mut exits = Vec::new();
        let mut note = |exit: &Exit| {
            if matches!(exit, Exit::Return(_)) || self.receivers(exit).is_some() {
                exits.push(exit.clone());
            }
            false
        };
        insts.iter().for_each(|inst| _ = any_exit_in(inst, &mut note));
        note(last);
        if exits.iter().all(|exit| same_target(exit, &exits[0])) {
            exits.iter().for_each(|exit| self.exit(exit, &exits[0]));
            self.classes.tails.insert(insts[0].label()?, exits.swap_remove(0));
        } else {
            self.lower(self.open.last()?);
        }
        Some(())
    }

    /// Those of an exit to a lifted construct.
    fn receivers(&self, exit: &Exit) -> Option<&'a [Value]> {
        let (Exit::Break(label, _) | Exit::Continue(label, _)) = exit else { return None };
        match (exit, self.open.iter().find(|it| it.label() == Some(*label))?) {
            (Exit::Continue(..), Inst::Loop { params, .. }) => Some(params),
            (_, construct) => Some(construct.results()),
        }
    }

    /// Some threads may take `other`, which leads to the same place.
    fn exit(&mut self, exit: &Exit, other: &Exit) {
        let (
            Some(receivers),
            Exit::Break(_, values) | Exit::Continue(_, values),
            Exit::Break(_, others) | Exit::Continue(_, others),
        ) = (self.receivers(exit), exit, other)
        else {
            return;
        };
        self.pass(receivers, values);
        for index in (0..values.len()).filter(|&index| values[index] != others[index]) {
            self.raise(&[receivers[index]], Class::Varying);
        }
    }

    fn pass(&mut self, receivers: &[Value], values: &[Value]) {
        for (&receiver, &value) in receivers.iter().zip(values) {
            if !self.are_uniform(&[value]) {
                self.raise(&[receiver], Class::Varying);
            }
        }
    }
}

fn is_barrier(inst: &Inst) -> bool {
    matches!(inst, Inst::Sync { op: SyncOp::Barrier, .. })
}
