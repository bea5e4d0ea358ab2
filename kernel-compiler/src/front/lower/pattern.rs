//! Matching. A pattern is first tested, which binds nothing, and then bound, which tests nothing.

use std::rc::Rc;

use kernel_ir::{BinaryOp, CompareOp, Exit, Type, Value};
use rustc_hash::FxHashSet;

use super::memory::{Memory, Place};
use super::types::Layout;
use super::{Flow, Lowerer};
use crate::front::error::Result;
use crate::front::limits;
use crate::front::tree::{self, Body, ExprId, ExprKind, Literal, PatId, PatKind};
use crate::front::ty::{Head, Mutability, Ty};

/// The alternative to take in some or-patterns. The others are left to whichever matches.
type Choice = [(PatId, PatId)];

fn chosen(choice: &Choice, pat: PatId) -> PatId {
    choice.iter().find(|entry| entry.0 == pat).map_or(pat, |entry| chosen(choice, entry.1))
}

/// Whether running an expression twice is plainly the same as running it once.
fn is_inert(body: &Body, expr: ExprId) -> bool {
    let is_builtin =
        |operand: ExprId| body.exprs[operand].ty.head.is_scalar() && is_inert(body, operand);
    match body.exprs[expr].kind {
        ExprKind::Literal(_) | ExprKind::Local(_) | ExprKind::Const(_) => true,
        ExprKind::Field(inner, _) | ExprKind::Cast(inner) => is_inert(body, inner),
        ExprKind::Unary(_, inner) => is_builtin(inner),
        ExprKind::Binary(_, a, b) | ExprKind::And(a, b) | ExprKind::Or(a, b) => {
            is_builtin(a) && is_builtin(b)
        }
        _ => false,
    }
}

/// Whether a pattern is like `1 | 2 | 3`, where at most one alternative matches.
fn are_distinct_literals(body: &Body, kind: &PatKind) -> bool {
    let PatKind::Or(alternatives) = kind else { return false };
    let mut seen = FxHashSet::default();
    alternatives.iter().all(|&pat| {
        matches!(body.pats[pat].kind, PatKind::Equals(value)
            if matches!(body.exprs[value].kind, ExprKind::Literal(Literal::Int(n)) if seen.insert(n)))
    })
}

/// Whether plainly no value matches both of two patterns.
fn are_disjoint(body: &Body, a: PatId, b: PatId) -> bool {
    match (&body.pats[a].kind, &body.pats[b].kind) {
        (PatKind::Or(all), _) => all.iter().all(|&a| are_disjoint(body, a, b)),
        (&PatKind::Bind { sub: Some(a), .. }, _) => are_disjoint(body, a, b),
        (_, PatKind::Or(_) | PatKind::Bind { sub: Some(_), .. }) => are_disjoint(body, b, a),
        (&PatKind::Deref(a), &PatKind::Deref(b)) => are_disjoint(body, a, b),
        (
            PatKind::Fields { variant, fields },
            PatKind::Fields { variant: other, fields: others },
        ) => {
            variant != other
                || fields
                    .iter()
                    .any(|a| others.iter().any(|b| a.0 == b.0 && are_disjoint(body, a.1, b.1)))
        }
        (PatKind::Slice { before: a, .. }, PatKind::Slice { before: b, .. }) => {
            a.iter().zip(b).any(|(&a, &b)| are_disjoint(body, a, b))
        }
        (&PatKind::Equals(a), &PatKind::Equals(b)) => matches!(
            (&body.exprs[a].kind, &body.exprs[b].kind),
            (ExprKind::Literal(Literal::Int(a)), ExprKind::Literal(Literal::Int(b))) if a != b
        ),
        _ => false,
    }
}

/// Whether a value may match a pattern by more than one choice of alternatives.
fn may_match_twice(body: &Body, pat: PatId) -> bool {
    let (kind, parts) = (&body.pats[pat].kind, body.pats[pat].kind.parts());
    let overlaps = |at: usize| parts[..at].iter().any(|&a| !are_disjoint(body, a, parts[at]));
    (matches!(kind, PatKind::Or(_)) && (0..parts.len()).any(overlaps))
        || parts.iter().any(|&part| may_match_twice(body, part))
}

impl Lowerer<'_> {
    /// The place that patterns are matched against.
    pub(super) fn scrutinee(&mut self, expr: ExprId, pats: &[PatId]) -> Flow<Place> {
        let mut need = Mutability::Shared;
        for &pat in pats {
            self.frame.body.walk_pat(pat, &mut |kind| {
                if let PatKind::Bind { by_ref: Some(Mutability::Mutable), .. } = kind {
                    need = Mutability::Mutable;
                }
            });
        }
        self.place(expr, need)
    }

    pub(super) fn let_statement(
        &mut self,
        pat: PatId,
        init: Option<ExprId>,
        otherwise: Option<ExprId>,
    ) -> Flow<()> {
        let body = self.frame.body.clone();
        let Some(init) = init else {
            for local in body.bindings(pat) {
                let ty = self.concrete(&body.locals[local].ty)?;
                let layout = self.layout(&ty)?;
                let slot = self.slot(&layout)?;
                self.frame.locals.insert(local, Place::Memory(slot));
            }
            return Ok(());
        };
        if let (PatKind::Bind { by_ref: None, sub: None, .. }, None) =
            (&body.pats[pat].kind, otherwise)
        {
            let value = self.value(init)?;
            return self.bind_value(pat, value);
        }
        let place = self.scrutinee(init, &[pat])?;
        if let Some(otherwise) = otherwise {
            let matches = self.test(pat, &place, &[])?;
            self.guard(matches, &mut |this| this.value(otherwise).map(|_| Exit::Unreachable))?;
        }
        self.bind(pat, place, &[])
    }

    /// Binds an irrefutable pattern to a value, which it may take over without a copy.
    pub(super) fn bind_value(&mut self, pat: PatId, value: Place) -> Flow<()> {
        let body = self.frame.body.clone();
        let ty = self.concrete(&body.pats[pat].ty)?;
        let layout = self.layout(&ty)?;
        if let PatKind::Bind { local, by_ref: None, sub: None } = body.pats[pat].kind {
            return Ok(self.define(local, value, &layout)?);
        }
        let mut borrows = layout.has_cell;
        body.walk_pat(pat, &mut |kind| {
            borrows |= matches!(kind, PatKind::Bind { by_ref: Some(Mutability::Mutable), .. })
        });
        let place = if borrows { Place::Memory(self.own(value, &layout)?) } else { value };
        self.bind(pat, place, &[])
    }

    /// Each way to choose among the alternatives of a pattern, in Rust's order, as far as its guard
    /// can tell them apart: by what they bind, or by counting its own runs.
    pub(super) fn choices(&self, pat: PatId, guard: ExprId) -> Result<Vec<Vec<(PatId, PatId)>>> {
        let body = &self.frame.body;
        let mut all = Vec::new();
        match &body.pats[pat].kind {
            kind if body.bindings(pat).is_empty()
                && (is_inert(body, guard) || are_distinct_literals(body, kind)) =>
            {
                all.push(Vec::new())
            }
            PatKind::Or(alternatives) => {
                for &alternative in alternatives {
                    all.extend(
                        self.choices(alternative, guard)?
                            .into_iter()
                            .map(|choice| [choice, vec![(pat, alternative)]].concat()),
                    );
                }
            }
            kind => {
                all.push(Vec::new());
                let mut repeating = Vec::new();
                for part in kind.parts() {
                    let choices = self.choices(part, guard)?;
                    if choices.len() > 1 && may_match_twice(body, part) {
                        repeating.push(part);
                    }
                    all = all
                        .iter()
                        .flat_map(|before| {
                            choices.iter().map(move |choice| [before.as_slice(), choice].concat())
                        })
                        .collect();
                    if all.len() > limits::ALTERNATIVES {
                        return Err(self.unsupported("this pattern has too many alternatives for its guard; split it into several arms"));
                    }
                }
                // rustc comes to the alternatives behind a test, or after `..`, in an order of its own.
                for &part in repeating.iter().rev().skip(1) {
                    if matches!(kind, PatKind::Slice { after, .. } if after.contains(&part))
                        || self.repeats_behind_test(part)?
                    {
                        return Err(self.unsupported("Rust leaves open in which order this guard sees the alternatives of its pattern; split it into several arms"));
                    }
                }
            }
        }
        Ok(all)
    }

    /// Whether a pattern tests something on the way to alternatives of which several may match.
    fn repeats_behind_test(&self, pat: PatId) -> Result<bool> {
        let body = &self.frame.body;
        let kind = &body.pats[pat].kind;
        if matches!(kind, PatKind::Or(_)) || !may_match_twice(body, pat) {
            return Ok(false);
        }
        let mut parts = kind.parts().into_iter();
        parts.try_fold(self.is_test(pat)?, |found, part| {
            Ok(found || self.repeats_behind_test(part)?)
        })
    }

    /// Whether a pattern may fail, apart from those inside it.
    fn is_test(&self, pat: PatId) -> Result<bool> {
        let tree::Pat { kind, ty } = &self.frame.body.pats[pat];
        Ok(match (kind, ty.head) {
            (PatKind::Equals(_) | PatKind::Range { .. }, _)
            | (PatKind::Slice { .. }, Head::Slice) => true,
            (PatKind::Fields { .. }, Head::Adt(def)) => self.program.adt(def)?.variants.len() > 1,
            _ => false,
        })
    }

    fn may_fail(&self, pat: PatId) -> Result<bool> {
        let mut parts = self.frame.body.pats[pat].kind.parts().into_iter();
        parts.try_fold(self.is_test(pat)?, |found, part| Ok(found || self.may_fail(part)?))
    }

    /// The patterns directly inside one, with the places that they match.
    fn parts(&mut self, kind: &PatKind, ty: &Ty, place: &Place) -> Result<Vec<(PatId, Place)>> {
        let layout = self.layout(ty)?;
        Ok(match kind {
            PatKind::Fields { variant, fields } => fields
                .iter()
                .map(|&(index, pat)| (pat, place.field(&layout.variants[*variant][index])))
                .collect(),
            PatKind::Deref(pat) => vec![(*pat, self.follow(place.clone(), ty)?)],
            PatKind::Captured(local, pat) => vec![(*pat, self.local(*local)?)],
            PatKind::Slice { before, rest, after } => {
                self.slice_parts(before, *rest, after, place, &layout)?
            }
            _ => kind.parts().into_iter().map(|pat| (pat, place.clone())).collect(),
        })
    }

    fn slice_parts(
        &mut self,
        before: &[PatId],
        rest: Option<PatId>,
        after: &[PatId],
        place: &Place,
        layout: &Layout,
    ) -> Result<Vec<(PatId, Place)>> {
        let (len, mut parts) = (self.len(place, layout), Vec::new());
        for (index, &pat) in before.iter().enumerate() {
            let index = self.usize(index as u64);
            parts.push((pat, self.nth(place.clone(), layout, index)?));
        }
        if let (Some(pat), Some(element)) = (rest, &layout.element) {
            let (named, count) = (before.len() + after.len(), element.scalar_count());
            let middle = place.part(
                before.len() as u32 * element.size,
                before.len() * count,
                (layout.len as usize).saturating_sub(named) * count,
            );
            parts.push(match (place, middle) {
                (Place::Memory(Memory { len: Some(len), .. }), Place::Memory(middle)) => (
                    pat,
                    Place::Memory(Memory {
                        len: Some(self.ir.binary_with(BinaryOp::Sub, *len, named as u64)),
                        ..middle
                    }),
                ),
                (_, middle) => (pat, middle),
            });
        }
        for (index, &pat) in after.iter().enumerate() {
            let index = self.ir.binary_with(BinaryOp::Sub, len, (after.len() - index) as u64);
            parts.push((pat, self.nth(place.clone(), layout, index)?));
        }
        Ok(parts)
    }

    /// Whether a pattern matches.
    pub(super) fn test(&mut self, pat: PatId, place: &Place, choice: &Choice) -> Flow<Value> {
        let (pat, body, yes) =
            (chosen(choice, pat), self.frame.body.clone(), self.ir.constant(Type::Bool, 1));
        if !self.may_fail(pat)? {
            return Ok(yes);
        }
        let (kind, ty) = (&body.pats[pat].kind, self.concrete(&body.pats[pat].ty)?);
        let layout = self.layout(&ty)?;
        let outside = match kind {
            PatKind::Equals(value) => {
                self.compare_to(tree::BinaryOp::Eq, place, &ty, Some(*value))?
            }
            PatKind::Range { start, end, inclusive } => {
                let above = self.compare_to(tree::BinaryOp::Ge, place, &ty, *start)?;
                let below = self.compare_to(
                    if *inclusive { tree::BinaryOp::Le } else { tree::BinaryOp::Lt },
                    place,
                    &ty,
                    *end,
                )?;
                self.ir.binary(BinaryOp::And, above, below)
            }
            PatKind::Or(alternatives) => {
                let none = self.ir.constant(Type::Bool, 0);
                return alternatives.iter().try_fold(none, |found, &pat| {
                    self.short_circuit(found, true, &mut |this| this.test(pat, place, choice))
                });
            }
            PatKind::Fields { variant, .. } => self.is_variant(place, &layout, *variant),
            PatKind::Slice { before, rest, after } => {
                let (named, len) =
                    (self.usize((before.len() + after.len()) as u64), self.len(place, &layout));
                self.ir.compare(
                    if rest.is_some() { CompareOp::ULe } else { CompareOp::Eq },
                    named,
                    len,
                )
            }
            _ => yes,
        };
        if !kind
            .parts()
            .into_iter()
            .try_fold(false, |found, part| self.may_fail(part).map(|fails| found || fails))?
        {
            return Ok(outside);
        }
        self.short_circuit(outside, false, &mut |this| {
            let parts = this.parts(kind, &ty, place)?;
            parts.iter().try_fold(yes, |all, (pat, place)| match this.may_fail(*pat)? {
                true => this.short_circuit(all, false, &mut |this| this.test(*pat, place, choice)),
                false => Ok(all),
            })
        })
    }

    /// Compares a place with a constant. With none it is true.
    fn compare_to(
        &mut self,
        op: tree::BinaryOp,
        place: &Place,
        ty: &Ty,
        constant: Option<ExprId>,
    ) -> Flow<Value> {
        let Some(constant) = constant else { return Ok(self.ir.constant(Type::Bool, 1)) };
        let constant = self.place(constant, Mutability::Shared)?;
        self.compare_places(op, (place.clone(), ty), (constant, ty))
    }

    /// Binds the variables of a pattern that matches.
    pub(super) fn bind(&mut self, pat: PatId, place: Place, choice: &Choice) -> Flow<()> {
        let (pat, body) = (chosen(choice, pat), self.frame.body.clone());
        let locals = body.bindings(pat);
        if locals.is_empty() {
            return Ok(());
        }
        let (kind, ty) = (&body.pats[pat].kind, self.concrete(&body.pats[pat].ty)?);
        match kind {
            PatKind::Bind { local, by_ref, .. } => {
                let layout = self.layout(&by_ref.map_or_else(
                    || ty.clone(),
                    |mutability| Ty::reference(mutability, ty.clone()),
                ))?;
                let value = match by_ref {
                    Some(mutability) => self.borrow(place.clone(), &ty, *mutability)?,
                    None => self.read(place.clone(), &layout)?,
                };
                self.define(*local, value, &layout)?;
            }
            PatKind::Or(alternatives) => {
                let types = locals
                    .iter()
                    .map(|&local| self.concrete(&body.locals[local].ty))
                    .collect::<Result<_>>()?;
                let layout = self.layout(&Ty::new(Head::Tuple, types))?;
                let values = self.bind_first(alternatives, &place, &locals, &layout)?;
                for (&local, field) in locals.iter().zip(&layout.variants[0]) {
                    let value = self.read(values.field(field), &field.layout)?;
                    self.define(local, value, &field.layout)?;
                }
                return Ok(());
            }
            _ => {}
        }
        self.parts(kind, &ty, &place)?
            .into_iter()
            .try_for_each(|(pat, place)| self.bind(pat, place, choice))
    }

    /// Makes each variable that holds a cell by value another name for what it has matched.
    pub(super) fn alias_cells(&mut self, pat: PatId, place: Place, choice: &Choice) -> Flow<()> {
        let (pat, body) = (chosen(choice, pat), self.frame.body.clone());
        let (kind, ty) = (&body.pats[pat].kind, self.concrete(&body.pats[pat].ty)?);
        match *kind {
            // An alternative is left unchosen only for a guard that changes nothing.
            PatKind::Or(_) => return Ok(()),
            PatKind::Bind { local, by_ref: None, .. } if self.layout(&ty)?.has_cell => {
                self.frame.locals.insert(local, place.clone());
            }
            _ => {}
        }
        self.parts(kind, &ty, &place)?
            .into_iter()
            .try_for_each(|(pat, place)| self.alias_cells(pat, place, choice))
    }

    /// The tuple of the values that the first matching alternative gives its variables.
    fn bind_first(
        &mut self,
        alternatives: &[PatId],
        place: &Place,
        locals: &[tree::LocalId],
        tuple: &Rc<Layout>,
    ) -> Flow<Place> {
        let (_depth, pat, rest) =
            (self.program.descend(self.sites.span())?, alternatives[0], &alternatives[1..]);
        let matches = if rest.is_empty() {
            self.ir.constant(Type::Bool, 1)
        } else {
            self.test(pat, place, &[])?
        };
        self.branch(matches, tuple, &mut |this, taken| {
            if !taken {
                return this.bind_first(rest, place, locals, tuple);
            }
            this.bind(pat, place.clone(), &[])?;
            let values = locals
                .iter()
                .zip(&tuple.variants[0])
                .map(|(&local, field)| this.read(this.local(local)?, &field.layout));
            let values = values.collect::<Result<Vec<_>>>()?;
            Ok(this.assemble(tuple, 0, values.into_iter().enumerate().collect())?)
        })
    }
}
