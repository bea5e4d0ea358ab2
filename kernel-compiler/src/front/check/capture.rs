//! What each closure captures.
//!
//! `|| row.values[i]` captures `*row.values`, and not `row`. Each captured place becomes a new variable,
//! which takes that place's part throughout the closure's body. Before edition 2021 it captures `row`, which shows only
//! if that is moved.

use proc_macro2::Span;

use super::Checker;
use super::usage::{Need, Path, Step, Uses};
use crate::front::error::Result;
use crate::front::tree::{
    Capture, CaptureMode, ExprId, ExprKind, Local, LocalId, Pat, PatId, PatKind,
};
use crate::front::ty::{Head, Mutability, Ty};

pub struct Closure {
    routine: usize,
    /// Locals from this index on are its own.
    first_local: usize,
    is_move: bool,
    /// What making it needs of each place that it captures.
    pub needs: Vec<Need>,
    /// What a call needs of it, which says whether it is `Fn`, `FnMut` or `FnOnce`. A bound on the
    /// closure decides that, and otherwise its body.
    pub call: Option<Need>,
    /// Whether its inputs and its output had a variable in common before its body was checked.
    pub passes_hints: bool,
}

impl Closure {
    pub fn new(
        routine: usize,
        first_local: usize,
        is_move: bool,
        call: Option<Need>,
        passes_hints: bool,
    ) -> Self {
        Closure { routine, first_local, is_move, needs: Vec::new(), call, passes_hints }
    }
}

impl Checker<'_> {
    /// The closure of this body that a type stands for.
    pub(super) fn closure_of(&self, ty: &Ty) -> Option<&Closure> {
        self.closures
            .iter()
            .find(|closure| ty.head == Head::Closure(self.owner, closure.routine as u32))
    }

    pub(super) fn find_captures(&mut self) -> Result<()> {
        for index in 0..self.closures.len() {
            let Closure { routine, first_local, is_move, .. } = self.closures[index];
            let Some(value) = self.body.routines[routine].value else { continue };
            let uses = self.uses(value, first_local)?;
            let (mut captured, mut places) = (Vec::new(), Vec::new());
            let needs = match self.types.names.is_before_2021() {
                true => with_whole_variables(&uses, is_move),
                false => uses.needs.clone(),
            };
            for (path, mut need) in fewest_places(needs, is_move) {
                let ty = path
                    .steps
                    .last()
                    .map_or(&self.body.locals[path.local].ty, |step| &step.1)
                    .clone();
                let mode = match need {
                    _ if is_move => CaptureMode::Moved,
                    Need::Move => CaptureMode::Moved,
                    // What a reference leads to may be a buffer, which must not be read early.
                    Need::Read if path.first_deref().is_none() => CaptureMode::Read,
                    _ => CaptureMode::Borrowed,
                };
                if is_move {
                    need = self.taking(&ty)?;
                }
                let mutable = self.body.locals[path.local].mutable;
                let local = self.body.locals.push(Local { ty, mutable });
                self.body.routines[routine].captures.push(Capture { local, mode });
                self.closures[index].needs.push(need);
                places.push(self.place_of(&path, self.span(value)));
                captured.push((path, local));
            }
            if self.closures[index].needs.iter().any(|&need| need > Need::Borrow) {
                self.solver.unique.push(Head::Closure(self.owner, routine as u32));
            }
            let needs = uses.needs.iter().map(|entry| entry.1);
            let call = *self.closures[index].call.get_or_insert(needs.max().unwrap_or(Need::Read));
            self.body.routines[routine].is_fn_mut = call == Need::Change;
            self.redirect(uses, &captured);
            for expr in self.body.exprs.values_mut() {
                if let ExprKind::Closure(own) = &mut expr.kind
                    && expr.ty.head == Head::Closure(self.owner, routine as u32)
                {
                    own.clone_from(&places);
                }
            }
        }
        Ok(())
    }

    fn place_of(&mut self, path: &Path, span: Span) -> ExprId {
        path.steps.iter().fold(self.local(path.local, span), |base, (step, ty)| {
            let kind = match *step {
                Step::Field(index) => ExprKind::Field(base, index),
                Step::Deref(_) => ExprKind::Deref(base),
            };
            self.push(kind, ty.clone(), span)
        })
    }

    /// Puts the new variables in place of what they stand for.
    fn redirect(&mut self, uses: Uses, captured: &[(Path, LocalId)]) {
        for mention in uses.mentions {
            match captured.iter().find(|capture| capture.0.leads_to(&mention.path)) {
                Some((path, local)) => {
                    self.body.exprs[mention.exprs[path.steps.len()]].kind = ExprKind::Local(*local)
                }
                // Patterns look at parts of it, or at nothing.
                None => {
                    let whole = &mut self.body.exprs[mention.exprs[mention.path.steps.len()]];
                    whole.kind = ExprKind::Aggregate { variant: 0, fields: Vec::new(), base: None };
                    whole.ty = Ty::UNIT;
                    for pat in mention.pats {
                        self.redirect_pattern(pat, &mention.path, captured);
                    }
                }
            }
        }
    }

    fn redirect_pattern(&mut self, pat: PatId, path: &Path, captured: &[(Path, LocalId)]) {
        let (kind, ty) = (self.body.pats[pat].kind.clone(), self.body.pats[pat].ty.clone());
        let kind =
            if let Some((_, local)) = captured.iter().find(|capture| capture.0.leads_to(path)) {
                PatKind::Captured(*local, self.body.pats.push(Pat { kind, ty }))
            } else if captured.iter().any(|capture| path.leads_to(&capture.0)) {
                for (part, step) in self.steps_into(pat) {
                    let path = path.then(step, &self.body.pats[part].ty);
                    self.redirect_pattern(part, &path, captured);
                }
                if let PatKind::Or(_) = kind { kind } else { PatKind::All(kind.parts()) }
            } else {
                PatKind::Wild
            };
        self.body.pats[pat] = Pat { kind, ty: Ty::UNIT };
    }
}

/// The needs of a closure before edition 2021, which moves all of a variable or none. To mention one is to capture it.
fn with_whole_variables(uses: &Uses, is_move: bool) -> Vec<(Path, Need)> {
    let is_moved = |local: &LocalId| {
        is_move || uses.needs.iter().any(|(path, need)| path.local == *local && *need == Need::Move)
    };
    let moved = uses.mentions.iter().map(|mention| mention.path.local).filter(is_moved);
    let wholes = moved.map(|local| (Path { local, steps: Vec::new() }, Need::Move));
    wholes.chain(uses.needs.iter().cloned()).collect()
}

/// The places to capture, of which none is inside another, each with the most that is needed of it.
fn fewest_places(needs: Vec<(Path, Need)>, is_move: bool) -> Vec<(Path, Need)> {
    let mut places: Vec<(Path, Need)> = Vec::new();
    for (mut path, mut need) in needs {
        let last_deref = path.steps.iter().rposition(|step| matches!(step.0, Step::Deref(_)));
        if is_move {
            path.steps.truncate(path.first_deref().unwrap_or(path.steps.len()));
        } else if let Some(last) = last_deref
            && path.steps[last].0 == Step::Deref(Mutability::Shared)
        {
            path.steps.truncate(last + 1);
        }
        if let Some(outer) = places.iter_mut().find(|outer| outer.0.leads_to(&path)) {
            outer.1 = outer.1.max(need);
            continue;
        }
        let first = places.iter().position(|inner| path.leads_to(&inner.0)).unwrap_or(places.len());
        for inner in places.extract_if(.., |inner| path.leads_to(&inner.0)) {
            need = need.max(inner.1);
        }
        places.insert(first, (path, need));
    }
    places
}
