//! How each closure holds the variables that it uses.
//!
//! Rust captures single fields, and what a reference leads to in place of the reference. We capture whole
//! variables: by address if the closure needs that, and otherwise by copy. A copy is right whichever way
//! Rust captures, since what is borrowed cannot change and what is not was read when the closure was made.

use kernel_ir::IdMap;

use super::Checker;
use crate::front::error::{Error, Result};
use crate::front::tree::{Capture, ExprId, ExprKind, LocalId, PatId, PatKind, Stmt};
use crate::front::ty::{Head, Mutability, Ty};

/// A closure's mention of a local from outside it. Nested closures list theirs from the inside out.
pub struct CapturedUse {
    pub routine: usize,
    pub local: LocalId,
    pub expr: ExprId,
}

/// What is done with a place, where that is not to take its value.
#[derive(Clone)]
enum Context {
    PartIn(ExprId),
    Matched(Vec<PatId>),
    Called,
    Needs(Need),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Read,
    Address,
    MovePart,
    MoveAll,
}

impl Checker<'_> {
    pub(super) fn classify_captures(&mut self) -> Result<()> {
        let uses = std::mem::take(&mut self.captured_uses);
        let contexts = if uses.is_empty() { IdMap::default() } else { self.contexts() };
        let (mut moves, mut moved_inside) = (Vec::new(), None);
        for each in &uses {
            let need = self.need(each.expr, &contexts, moved_inside == Some(each.expr))?;
            let capture = self.capture(each);
            capture.borrowed |= need == Need::Address;
            if capture.moved {
                moved_inside = Some(each.expr);
            } else if need > Need::Address {
                moves.push((need, each));
            }
        }
        moves.sort_by_key(|entry| std::cmp::Reverse(entry.0));
        for (need, each) in moves {
            let capture = self.capture(each);
            capture.moved |= need == Need::MoveAll || !capture.borrowed;
            if !capture.moved && self.body.locals[each.local].mutable {
                let message = "in a kernel a closure cannot move one field of a `mut` variable and use another; move the field out first";
                return Err(Error::unsupported(self.span(each.expr), message));
            }
        }
        uses.iter().try_for_each(|each| self.refuse_repointing(each, &uses, &contexts))
    }

    /// A closure that points at a variable would see a later change to a reference inside it, where Rust has
    /// captured what that reference led to.
    fn refuse_repointing(
        &mut self,
        mention: &CapturedUse,
        uses: &[CapturedUse],
        contexts: &IdMap<ExprId, Context>,
    ) -> Result<()> {
        let capture = *self.capture(mention);
        let mut place = mention.expr;
        while let Some(&Context::PartIn(part)) = contexts.get(place) {
            place = part;
        }
        let holds_reference = matches!(self.body.exprs[place].ty.head, Head::Ref(_));
        if !capture.borrowed
            || capture.moved
            || !holds_reference
            || !matches!(contexts.get(place), Some(Context::Needs(Need::Read)))
        {
            return Ok(());
        }
        let Some((_, field)) = self.outermost_field(place) else { return Ok(()) };
        for (_, expr) in self.body.exprs.iter().filter(|(id, _)| *id > place) {
            if let ExprKind::Assign(changed, _) | ExprKind::Borrow(Mutability::Mutable, changed) =
                expr.kind
                && let Some((variable, changed)) = self.outermost_field(changed)
                && changed == field
                && matches!(self.body.exprs[variable].kind, ExprKind::Local(local) if local == mention.local)
                && !uses.iter().any(|each| (each.routine, each.expr) == (mention.routine, variable))
            {
                let message = "in a kernel a closure cannot read through a field that is changed later; copy the field to a variable first";
                return Err(Error::unsupported(self.span(place), message));
            }
        }
        Ok(())
    }

    /// What a chain of fields starts from, and the first of them.
    fn outermost_field(&self, place: ExprId) -> Option<(ExprId, usize)> {
        let ExprKind::Field(base, index) = self.body.exprs[place].kind else { return None };
        self.outermost_field(base).or(Some((base, index)))
    }

    fn capture(&mut self, of: &CapturedUse) -> &mut Capture {
        let captures = &mut self.body.routines[of.routine].captures;
        captures
            .iter_mut()
            .find(|capture| capture.local == of.local)
            .expect("a use adds its capture")
    }

    /// What a mention needs of its variable. An inner `move` closure takes a value, whatever it then does.
    fn need(
        &mut self,
        mention: ExprId,
        contexts: &IdMap<ExprId, Context>,
        taken: bool,
    ) -> Result<Need> {
        let mut place = mention;
        while let Some(&Context::PartIn(part)) = contexts.get(place) {
            place = part;
        }
        match contexts.get(place).filter(|_| !taken) {
            Some(Context::Needs(need)) => Ok(*need),
            // Only a `mut` variable can be changed by a call. Any other may be an `FnOnce` that moves.
            Some(Context::Called) => Ok(match self.body.exprs[mention].kind {
                ExprKind::Local(local) if !self.body.locals[local].mutable => Need::Read,
                _ => Need::Address,
            }),
            Some(Context::Matched(pats)) => {
                let need = self.pattern_need(pats)?;
                let is_whole = place == mention
                    && matches!(self.body.pats[pats[0]].kind, PatKind::Bind { .. });
                Ok(if need == Need::MovePart && is_whole { Need::MoveAll } else { need })
            }
            _ if !self.moves(&self.ty(place))? => Ok(Need::Read),
            _ => Ok(if place == mention { Need::MoveAll } else { Need::MovePart }),
        }
    }

    fn moves(&mut self, ty: &Ty) -> Result<bool> {
        Ok(!matches!(ty.head, Head::Ref(_))
            && !ty.head.is_scalar()
            && !self.solver.may_implement(ty, "Copy")?)
    }

    fn pattern_need(&mut self, pats: &[PatId]) -> Result<Need> {
        let mut need = Need::Read;
        for &pat in pats {
            let (kind, ty) = (self.body.pats[pat].kind.clone(), self.body.pats[pat].ty.clone());
            need = need.max(match kind {
                PatKind::Deref(_) => Need::Read,
                PatKind::Bind { by_ref: Some(_), .. } => Need::Address,
                PatKind::Bind { .. } if self.moves(&ty)? => Need::MovePart,
                _ => self.pattern_need(&kind.parts())?,
            });
        }
        Ok(need)
    }

    fn contexts(&self) -> IdMap<ExprId, Context> {
        let (mut contexts, exprs) = (IdMap::default(), &self.body.exprs);
        let (read, address) = (Context::Needs(Need::Read), Context::Needs(Need::Address));
        for (id, expr) in exprs.iter() {
            let mut note = |place, context: &Context| {
                contexts.insert(place, context.clone());
            };
            match expr.kind {
                ExprKind::Field(base, _) => note(base, &Context::PartIn(id)),
                ExprKind::Index(base, index)
                    if exprs[base].ty.head == Head::Array && exprs[index].ty == Ty::USIZE =>
                {
                    note(base, &Context::PartIn(id))
                }
                ExprKind::Deref(place) if matches!(exprs[place].ty.head, Head::Ref(_)) => {
                    note(place, &read)
                }
                ExprKind::Aggregate { base: Some(place), .. } => note(place, &read),
                ExprKind::Binary(op, left, right) if op.is_comparison() => {
                    [left, right].into_iter().for_each(|place| note(place, &read))
                }
                ExprKind::Panic(ref message) | ExprKind::Print(_, ref message) => {
                    message.args.iter().for_each(|&arg| note(arg, &read))
                }
                ExprKind::Borrow(_, place)
                | ExprKind::Deref(place)
                | ExprKind::Index(place, _)
                | ExprKind::Assign(place, _)
                | ExprKind::AssignOp(_, place, _) => note(place, &address),
                ExprKind::Call(place, _) => note(place, &Context::Called),
                ExprKind::Let(pat, place) => note(place, &Context::Matched(vec![pat])),
                ExprKind::Match(place, ref arms) if !arms.is_empty() => {
                    note(place, &Context::Matched(arms.iter().map(|arm| arm.pat).collect()))
                }
                ExprKind::Block { ref stmts, .. } => {
                    for stmt in stmts {
                        if let Stmt::Let { pat, init: Some(place), .. } = *stmt {
                            note(place, &Context::Matched(vec![pat]));
                        }
                    }
                }
                _ => {}
            }
        }
        contexts
    }
}
