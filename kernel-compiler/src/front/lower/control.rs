//! Control flow.
//!
//! Code that leaves its region returns [`Stop::Exit`], which unwinds to whoever opened the region. So
//! nothing is lowered after a jump.

use std::rc::Rc;

use kernel_ir::{Exit, Inst, Label, Note, Region, Type, Value};

use super::memory::{Memory, Place};
use super::types::Layout;
use super::{Flow, Lowerer, Stop};
use crate::front::error::Result;
use crate::front::tree::{Arm, ExprId, ExprKind, Stmt, TargetId};
use crate::front::ty::Ty;

/// The most arms that are lowered as a chain of `else if`. A longer `match` is flat.
const NESTED_ARMS: usize = 8;

/// A point where control flow meets, with a value.
pub struct Join {
    label: Label,
    layout: Rc<Layout>,
    /// Where a large value is left.
    slot: Option<Memory>,
    reached: bool,
    is_loop: bool,
}

/// A position in the stack of open joins.
#[derive(Clone, Copy)]
pub struct JoinId(usize);

impl Lowerer<'_> {
    fn open_join(&mut self, layout: &Rc<Layout>) -> JoinId {
        self.joins.push(Join {
            label: self.ir.function.label(),
            layout: layout.clone(),
            slot: None,
            reached: false,
            is_loop: false,
        });
        JoinId(self.joins.len() - 1)
    }

    /// Ends the innermost join with the construct that `inst` makes of its label and results.
    fn close_join(
        &mut self,
        id: JoinId,
        inst: impl FnOnce(Label, Vec<Value>) -> Inst,
    ) -> Flow<Place> {
        let join = self.joins.remove(id.0);
        if !join.reached {
            self.ir.insts.push(inst(join.label, Vec::new()));
            return Err(Exit::Unreachable.into());
        }
        let results: Vec<Value> = join
            .layout
            .scalars
            .iter()
            .flatten()
            .map(|scalar| self.ir.function.bound(scalar.0))
            .collect();
        self.ir.insts.push(inst(join.label, results.clone()));
        Ok(join.slot.map_or(Place::Scalars(results), Place::Memory))
    }

    /// The exit that takes a value to a join.
    pub(super) fn leave(&mut self, id: JoinId, value: Place) -> Result<Exit> {
        let layout = self.joins[id.0].layout.clone();
        if layout.scalars.is_none() {
            let slot = self.joins[id.0].slot.map_or_else(|| self.slot(&layout), Ok)?;
            self.joins[id.0].slot = Some(slot);
            self.write(&value, slot, &layout)?;
        }
        self.joins[id.0].reached = true;
        Ok(Exit::Break(self.joins[id.0].label, value.values().to_vec()))
    }

    /// Makes a region of what was lowered since `start`.
    fn region_since(&mut self, start: usize, end: Flow<Exit>) -> Result<Region> {
        let exit = match end {
            Ok(exit) => exit,
            Err(Stop::Exit(exit)) => *exit,
            Err(Stop::Error(error)) => return Err(error),
        };
        Ok(Region { insts: self.ir.insts.split_off(start), exit })
    }

    pub(super) fn region(&mut self, build: impl FnOnce(&mut Self) -> Flow<Exit>) -> Result<Region> {
        let (start, end) = (self.ir.insts.len(), build(self));
        self.region_since(start, end)
    }

    /// Lowers code that may leave early with a value. It gets a block only if it does.
    pub(super) fn join(
        &mut self,
        layout: &Rc<Layout>,
        build: &mut dyn FnMut(&mut Self, JoinId) -> Flow<Place>,
    ) -> Flow<Place> {
        let (start, id) = (self.ir.insts.len(), self.open_join(layout));
        let value = build(self, id);
        if !self.joins[id.0].reached {
            self.joins.truncate(id.0);
            return value;
        }
        let end = value.and_then(|value| Ok(self.leave(id, value)?));
        let body = self.region_since(start, end)?;
        self.close_join(id, |label, results| Inst::Block { label, results, body })
    }

    /// Lowers `arm(true)` and `arm(false)` under a condition, or only one if that is constant.
    pub(super) fn branch(
        &mut self,
        condition: Value,
        layout: &Rc<Layout>,
        arm: &mut dyn FnMut(&mut Self, bool) -> Flow<Place>,
    ) -> Flow<Place> {
        if let Some(bits) = self.ir.function.as_constant(condition) {
            return arm(self, bits != 0);
        }
        let id = self.open_join(layout);
        if self.module.group.is_some() {
            let note = Note { source: Some(self.sites.source()), ..Note::default() };
            self.ir.function.notes.insert(self.joins[id.0].label, note);
        }
        let mut region = |this: &mut Self, taken| {
            this.region(|this| arm(this, taken).and_then(|value| Ok(this.leave(id, value)?)))
        };
        let (then, otherwise) = (region(self, true)?, region(self, false)?);
        self.close_join(id, |label, results| Inst::If {
            label,
            results,
            condition,
            then,
            otherwise,
        })
    }

    /// Lowers code that runs only if a condition holds.
    pub(super) fn when(
        &mut self,
        condition: Value,
        then: &mut dyn FnMut(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let unit = self.layout(&Ty::UNIT)?;
        let arm = &mut |this: &mut Self, taken| {
            if taken { then(this) } else { Ok(()) }.map(|()| Place::UNIT)
        };
        self.branch(condition, &unit, arm).map(drop)
    }

    /// `left && right` if `decisive` is false, and `left || right` if it is true.
    pub(super) fn short_circuit(
        &mut self,
        left: Value,
        decisive: bool,
        right: &mut dyn FnMut(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let layout = self.layout(&Ty::BOOL)?;
        let result = self.branch(left, &layout, &mut |this, taken| {
            Ok(Place::scalar(if taken == decisive {
                this.ir.constant(Type::Bool, decisive.into())
            } else {
                right(this)?
            }))
        });
        Ok(result?.values()[0])
    }

    pub(super) fn logical(&mut self, left: ExprId, right: ExprId, decisive: bool) -> Flow<Place> {
        let left = self.scalar(left)?;
        self.short_circuit(left, decisive, &mut |this| this.scalar(right)).map(Place::scalar)
    }

    /// Goes on if a condition holds, and otherwise runs code that does not come back.
    pub(super) fn guard(
        &mut self,
        condition: Value,
        otherwise: &mut dyn FnMut(&mut Self) -> Flow<Exit>,
    ) -> Flow<()> {
        let unit = self.layout(&Ty::UNIT)?;
        self.branch(condition, &unit, &mut |this, taken| {
            if taken { Ok(Place::UNIT) } else { Err(otherwise(this)?.into()) }
        })
        .map(drop)
    }

    /// Goes on if a condition holds, with its `let`s bound, and otherwise leaves for a join.
    fn require(&mut self, condition: ExprId, failure: JoinId) -> Flow<()> {
        let fail = &mut |this: &mut Self| Ok(this.leave(failure, Place::UNIT)?);
        match self.frame.body.exprs[condition].kind {
            ExprKind::And(left, right) => {
                let _depth = self.program.descend(self.sites.span())?;
                self.require(left, failure)?;
                self.require(right, failure)
            }
            ExprKind::Let(pat, value) => {
                let place = self.scrutinee(value, &[pat])?;
                let matches = self.test(pat, &place, &[])?;
                self.guard(matches, fail)?;
                self.bind(pat, place, &[])
            }
            _ => {
                let holds = self.condition(condition)?;
                self.guard(holds, fail)
            }
        }
    }

    /// Lowers code that either leaves for `done` with a value, or fails and lets the next try.
    fn attempt(
        &mut self,
        done: JoinId,
        build: &mut dyn FnMut(&mut Self, JoinId) -> Flow<Place>,
    ) -> Flow<()> {
        let unit = self.layout(&Ty::UNIT)?;
        self.join(&unit, &mut |this, failure| {
            let value = build(this, failure)?;
            Err(this.leave(done, value)?.into())
        })
        .map(drop)
    }

    fn binds(&self, mut condition: ExprId) -> bool {
        while let ExprKind::And(left, right) = self.frame.body.exprs[condition].kind {
            if matches!(self.frame.body.exprs[right].kind, ExprKind::Let(..)) {
                return true;
            }
            condition = left;
        }
        matches!(self.frame.body.exprs[condition].kind, ExprKind::Let(..))
    }

    pub(super) fn if_expr(
        &mut self,
        expr: ExprId,
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    ) -> Flow<Place> {
        let layout = self.layout_of(expr)?;
        let otherwise =
            |this: &mut Self| otherwise.map_or(Ok(Place::UNIT), |otherwise| this.value(otherwise));
        if let ExprKind::Let(pat, value) = self.frame.body.exprs[condition].kind {
            let place = self.scrutinee(value, &[pat])?;
            let matches = self.test(pat, &place, &[])?;
            self.branch(matches, &layout, &mut |this, taken| match taken {
                true => this.bind(pat, place.clone(), &[]).and_then(|()| this.value(then)),
                false => otherwise(this),
            })
        } else if self.binds(condition) {
            self.join(&layout, &mut |this, done| {
                this.attempt(done, &mut |this, failure| {
                    this.require(condition, failure).and_then(|()| this.value(then))
                })?;
                otherwise(this)
            })
        } else {
            let condition = self.condition(condition)?;
            self.branch(condition, &layout, &mut |this, taken| {
                if taken { this.value(then) } else { otherwise(this) }
            })
        }
    }

    pub(super) fn match_expr(
        &mut self,
        expr: ExprId,
        scrutinee: ExprId,
        arms: &[Arm],
    ) -> Flow<Place> {
        let place =
            self.scrutinee(scrutinee, &arms.iter().map(|arm| arm.pat).collect::<Vec<_>>())?;
        let layout = self.layout_of(expr)?;
        if arms.len() <= NESTED_ARMS && arms.iter().all(|arm| arm.guard.is_none()) {
            return self.nested_arms(&place, arms, &layout);
        }
        self.join(&layout, &mut |this, done| {
            for (index, arm) in arms.iter().enumerate() {
                // A guard is tried with the bindings of each alternative that matches.
                let choices = match arm.guard {
                    Some(guard) => {
                        this.at(this.frame.body.exprs[guard].span);
                        this.choices(arm.pat, guard)?
                    }
                    None => vec![Vec::new()],
                };
                for choice in choices {
                    this.attempt(done, &mut |this, failure| {
                        if index + 1 < arms.len() || arm.guard.is_some() {
                            let matches = this.test(arm.pat, &place, &choice)?;
                            this.guard(matches, &mut |this| Ok(this.leave(failure, Place::UNIT)?))?;
                        }
                        this.bind(arm.pat, place.clone(), &choice)?;
                        if let Some(guard) = arm.guard {
                            // A guard sees the scrutinee itself, which is moved only if the guard passes.
                            let has_cell = this.layout_of(scrutinee)?.has_cell;
                            if has_cell {
                                this.alias_cells(arm.pat, place.clone(), &choice)?;
                            }
                            this.require(guard, failure)?;
                            if has_cell {
                                this.bind(arm.pat, place.clone(), &choice)?;
                            }
                        }
                        this.value(arm.body)
                    })?;
                }
            }
            Err(Exit::Unreachable.into())
        })
    }

    fn nested_arms(&mut self, place: &Place, arms: &[Arm], layout: &Rc<Layout>) -> Flow<Place> {
        let Some((arm, rest)) = arms.split_first() else { return Err(Exit::Unreachable.into()) };
        // rustc has checked that the arms are exhaustive.
        let matches = if rest.is_empty() {
            self.ir.constant(Type::Bool, 1)
        } else {
            self.test(arm.pat, place, &[])?
        };
        self.branch(matches, layout, &mut |this, taken| match taken {
            true => this.bind(arm.pat, place.clone(), &[]).and_then(|()| this.value(arm.body)),
            false => this.nested_arms(place, rest, layout),
        })
    }

    pub(super) fn loop_expr(
        &mut self,
        expr: ExprId,
        target: TargetId,
        condition: Option<ExprId>,
        body: ExprId,
    ) -> Flow<Place> {
        let layout = self.layout_of(expr)?;
        let id = self.open_join(&layout);
        self.joins[id.0].is_loop = true;
        self.frame.targets.insert(target, id);
        let body = self.region(|this| {
            condition.map_or(Ok(()), |condition| this.require(condition, id))?;
            this.value(body)?;
            Ok(Exit::Continue(this.joins[id.0].label, Vec::new()))
        })?;
        self.close_join(id, |label, results| Inst::Loop {
            label,
            results,
            params: Vec::new(),
            init: Vec::new(),
            body,
        })
    }

    /// Marks the innermost loop, if there is one.
    pub(super) fn ask_to_unroll(&mut self) {
        if let Some(join) = self.joins.iter().rfind(|join| join.is_loop) {
            self.ir.function.notes.entry(join.label).get_or_insert_default().unroll = true;
        }
    }

    /// The value of a condition, whose position is then the current one.
    fn condition(&mut self, condition: ExprId) -> Flow<Value> {
        let value = self.scalar(condition)?;
        self.at(self.frame.body.exprs[condition].span);
        Ok(value)
    }

    pub(super) fn continue_loop(&mut self, target: TargetId) -> Flow<Place> {
        Err(Exit::Continue(self.joins[self.frame.targets[target].0].label, Vec::new()).into())
    }

    /// `break` or `return`.
    pub(super) fn jump(&mut self, to: Option<JoinId>, value: ExprId) -> Flow<Place> {
        let value = self.value(value)?;
        Err(to.map_or(Ok(Exit::Return(Vec::new())), |to| self.leave(to, value))?.into())
    }

    pub(super) fn block(
        &mut self,
        expr: ExprId,
        target: Option<TargetId>,
        stmts: &[Stmt],
        tail: Option<ExprId>,
    ) -> Flow<Place> {
        if let Some(target) = target {
            let layout = self.layout_of(expr)?;
            return self.join(&layout, &mut |this, id| {
                this.frame.targets.insert(target, id);
                this.block(expr, None, stmts, tail)
            });
        }
        for stmt in stmts {
            match *stmt {
                Stmt::Expr(expr) => drop(self.value(expr)?),
                Stmt::Let { pat, init, otherwise } => self.let_statement(pat, init, otherwise)?,
            }
        }
        tail.map_or(Ok(Place::UNIT), |tail| self.value(tail))
    }
}
