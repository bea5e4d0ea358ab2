//! Inference variables and unification.

use super::Solver;
use crate::front::library::Lang;
use crate::front::ty::{Head, Parts, Predicate, Ty};

#[derive(Clone, Copy, PartialEq)]
pub enum VarKind {
    Any,
    /// The type of an integer literal.
    Int,
    /// The type of a float literal.
    Float,
}

pub(super) struct Var {
    value: Option<Ty>,
    kind: VarKind,
    pub waiting: Vec<usize>,
}

/// A variable that was bound because only one impl could apply.
pub(super) struct Chosen {
    var: u32,
    /// Whether the trait or one of its types is the user's.
    is_users: bool,
    /// Whether an associated type may hold a copy of its value, which no longer leads to it.
    is_copied: bool,
}

impl Solver<'_> {
    pub fn var(&mut self, kind: VarKind) -> Ty {
        self.vars.push(Var { value: None, kind, waiting: Vec::new() });
        Ty::leaf(Head::Var(self.vars.len() as u32 - 1))
    }

    pub fn vars(&mut self, count: usize) -> Vec<Ty> {
        (0..count).map(|_| self.var(VarKind::Any)).collect()
    }

    /// The variables that have no value yet.
    pub fn unbound(&self) -> Vec<(Ty, VarKind)> {
        let unbound = self.vars.iter().enumerate().filter(|(_, var)| var.value.is_none());
        unbound.map(|(index, var)| (Ty::leaf(Head::Var(index as u32)), var.kind)).collect()
    }

    /// Follows variables at the outside of a type.
    pub fn shallow<'a>(&'a self, mut ty: &'a Ty) -> Ty {
        while let Head::Var(var) = ty.head
            && let Some(value) = &self.vars[var as usize].value
        {
            ty = value;
        }
        ty.clone()
    }

    /// Follows variables throughout a type.
    pub fn resolve(&self, ty: &Ty) -> Ty {
        ty.map(Parts::VAR, &mut |ty| match ty.head {
            Head::Var(_) => match self.shallow(&ty) {
                unbound @ Ty { head: Head::Var(_), .. } => unbound,
                value => self.resolve(&value),
            },
            _ => ty,
        })
    }

    /// The kind of variable that a type is, if it is still unknown.
    pub fn unknown(&self, ty: &Ty) -> Option<VarKind> {
        match self.shallow(ty).head {
            Head::Var(var) => Some(self.vars[var as usize].kind),
            _ => None,
        }
    }

    /// Whether a type is an integer, a float, or neither as far as is known. The library's generic
    /// numbers count.
    pub fn number(&self, ty: &Ty) -> Option<VarKind> {
        let ty = self.shallow(ty);
        let is_bounded = |bounds: &[Predicate], item| {
            let is_it =
                |bound: &Ty| *bound.inner() == ty && self.program.lang_of(bound) == Some(item);
            bounds.iter().any(|bound| matches!(bound, Predicate::Holds(bound) if is_it(bound)))
        };
        match ty.head {
            Head::Int(_) => Some(VarKind::Int),
            Head::Float(_) => Some(VarKind::Float),
            Head::Var(_) => self.unknown(&ty).filter(|&kind| kind != VarKind::Any),
            Head::Param(_) | Head::Projection(_) => {
                let bounds = self.assumptions(&ty).ok()?;
                [(Lang::Int, VarKind::Int), (Lang::Ieee, VarKind::Float)]
                    .into_iter()
                    .find(|row| is_bounded(&bounds, row.0))
                    .map(|row| row.1)
            }
            _ => None,
        }
    }

    /// Runs what binds variables to suit an impl of `subject`, and notes them.
    pub(super) fn choose<T>(&mut self, subject: &Ty, bind: impl FnOnce(&mut Self) -> T) -> T {
        let is_users =
            subject.has(Parts::VAR) && self.program.mentions_user(&self.resolve(subject));
        let (vars, bound) = (self.vars.len(), self.bound.len());
        let result = bind(self);
        let is_old = |var: &&u32| {
            self.vars[..vars].get(**var as usize).is_some_and(|it| it.kind == VarKind::Any)
        };
        let chosen = self.bound[bound..].iter().filter(is_old);
        self.chosen.extend(chosen.map(|&var| Chosen { var, is_users, is_copied: false }));
        result
    }

    /// Whether a resolved type stands anywhere in what an impl has made of a variable.
    pub fn has_chosen(&self, part: &Ty) -> bool {
        self.chosen.iter().any(|it| self.holds_part(it.var, part))
    }

    /// The same, where the user could have written a second impl.
    pub(super) fn has_chosen_by_user(&self, part: &Ty) -> bool {
        self.chosen.iter().any(|it| it.is_users && self.holds_part(it.var, part))
    }

    fn holds_part(&self, var: u32, part: &Ty) -> bool {
        fn contains(ty: &Ty, part: &Ty) -> bool {
            ty == part || ty.args().iter().any(|arg| contains(arg, part))
        }
        contains(&self.resolve(&Ty::leaf(Head::Var(var))), part)
    }

    /// Whether a type is such a variable, or stands for one.
    pub(super) fn was_chosen_by_user(&self, ty: &Ty) -> bool {
        let Head::Var(var) = ty.head else { return false };
        self.chosen.iter().any(|it| it.is_users && it.var == var)
            || self.vars[var as usize].value.as_ref().is_some_and(|it| self.was_chosen_by_user(it))
    }

    /// Whether a type may be what it is because of such a variable.
    pub fn rests_on_choice(&self, ty: &Ty) -> bool {
        let mut copied = self.chosen.iter().filter(|it| it.is_users && it.is_copied);
        self.was_chosen_by_user(ty) || copied.any(|it| self.holds_part(it.var, &self.resolve(ty)))
    }

    /// Notes that an associated type of `ty` is about to be worked out.
    pub(super) fn note_copies(&mut self, ty: &Ty) {
        if !ty.has(Parts::VAR) || !self.chosen.iter().any(|it| it.is_users) {
            return;
        }
        let Head::Var(var) = ty.head else {
            return ty.args().iter().for_each(|arg| self.note_copies(arg));
        };
        self.chosen.iter_mut().for_each(|it| it.is_copied |= it.var == var);
        if let Some(value) = self.vars[var as usize].value.clone() {
            self.note_copies(&value);
        }
    }

    /// Runs `attempt`, then undoes all that it bound.
    pub fn probe<T>(&mut self, attempt: impl FnOnce(&mut Self) -> T) -> T {
        let (vars, bound, seen) = (self.vars.len(), self.bound.len(), self.seen_order.len());
        let (chosen, trusted, used) = (self.chosen.len(), self.trusted.len(), self.used.len());
        let result = attempt(self);
        self.trusted.truncate(trusted);
        self.used.truncate(used);
        self.chosen.truncate(chosen);
        self.unbind(bound);
        self.vars.truncate(vars);
        for ty in self.seen_order.drain(seen..) {
            self.seen.remove(&ty);
        }
        result
    }

    fn unbind(&mut self, keep: usize) {
        while self.bound.len() > keep
            && let Some(var) = self.bound.pop()
        {
            self.vars[var as usize].value = None;
        }
    }

    /// Makes two types one, or else binds nothing.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let bound = self.bound.len();
        let unified = self.unify_parts(a, b);
        if !unified {
            self.unbind(bound);
        }
        unified
    }

    fn unify_parts(&mut self, a: &Ty, b: &Ty) -> bool {
        if !a.has(Parts::VAR) && !b.has(Parts::VAR) {
            return a == b;
        }
        let (written_a, written_b) = (a, b);
        let (a, b) = (self.shallow(a), self.shallow(b));
        match (a.head, b.head) {
            (Head::Var(x), Head::Var(y)) if x == y => true,
            // Newer variables point at older ones, which keeps chains short.
            (Head::Var(x), Head::Var(y)) if x > y => self.bind(x, &b) || self.bind(y, &a),
            (Head::Var(x), Head::Var(y)) => self.bind(y, &a) || self.bind(x, &b),
            // The way to a chosen variable is kept, to tell which types rest on that choice.
            (Head::Var(var), _) if self.was_chosen_by_user(written_b) => self.bind(var, written_b),
            (_, Head::Var(var)) if self.was_chosen_by_user(written_a) => self.bind(var, written_a),
            (Head::Var(var), _) => self.bind(var, &b),
            (_, Head::Var(var)) => self.bind(var, &a),
            _ => {
                a.head == b.head
                    && a.args().len() == b.args().len()
                    && a.args().iter().zip(b.args()).all(|(a, b)| self.unify_parts(a, b))
            }
        }
    }

    fn bind(&mut self, var: u32, value: &Ty) -> bool {
        let fits = match self.vars[var as usize].kind {
            VarKind::Any => !self.occurs(var, value),
            kind => self.number(value) == Some(kind),
        };
        if fits {
            self.vars[var as usize].value = Some(value.clone());
            self.bound.push(var);
        }
        fits
    }

    fn occurs(&self, var: u32, ty: &Ty) -> bool {
        ty.has(Parts::VAR) && {
            let ty = self.shallow(ty);
            ty.head == Head::Var(var) || ty.args().iter().any(|arg| self.occurs(var, arg))
        }
    }
}
