//! How a closure's body uses the places outside it.

use kernel_ir::Id;

use super::Checker;
use crate::front::error::Result;
use crate::front::library::Lang;
use crate::front::tree::{ExprId, ExprKind, LocalId, PatId, PatKind, Stmt};
use crate::front::ty::{Head, Mutability, Ty};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// A copy, or a borrow that ends at once.
    Read,
    Borrow,
    Change,
    Move,
}

impl Need {
    fn borrowing(mutability: Mutability) -> Need {
        if mutability == Mutability::Shared { Need::Borrow } else { Need::Change }
    }

    /// The need of something that is behind a reference or an index. Only the library moves out of
    /// those, and there it means a copy.
    fn in_place(self) -> Need {
        if self == Need::Move { Need::Read } else { self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Field(usize),
    /// Of a reference.
    Deref(Mutability),
}

/// A place that can be captured: a variable, and steps into it, each with the type that it reaches.
#[derive(Clone)]
pub struct Path {
    pub local: LocalId,
    pub steps: Vec<(Step, Ty)>,
}

impl Path {
    /// Whether the other is this place or inside it.
    pub fn leads_to(&self, other: &Path) -> bool {
        self.local == other.local
            && self.steps.len() <= other.steps.len()
            && self.steps.iter().zip(&other.steps).all(|(own, other)| own.0 == other.0)
    }

    pub fn first_deref(&self) -> Option<usize> {
        self.steps.iter().position(|step| matches!(step.0, Step::Deref(_)))
    }

    pub fn then(&self, step: Option<Step>, ty: &Ty) -> Path {
        let mut path = self.clone();
        path.steps.extend(step.map(|step| (step, ty.clone())));
        path
    }
}

/// A path as it is written.
pub struct Mention {
    pub path: Path,
    /// The variable's expression, then each step's.
    pub exprs: Vec<ExprId>,
    /// The patterns that it is matched against.
    pub pats: Vec<PatId>,
}

#[derive(Default)]
pub struct Uses {
    pub needs: Vec<(Path, Need)>,
    pub mentions: Vec<Mention>,
}

struct Walker<'c, 'p> {
    checker: &'c mut Checker<'p>,
    first_local: usize,
    uses: Uses,
}

impl Checker<'_> {
    /// The uses in an expression of the locals before `first_local`.
    pub(super) fn uses(&mut self, value: ExprId, first_local: usize) -> Result<Uses> {
        let mut walker = Walker { checker: self, first_local, uses: Uses::default() };
        walker.value(value)?;
        Ok(walker.uses)
    }

    /// What it needs to take a value of a type.
    pub(super) fn taking(&mut self, ty: &Ty) -> Result<Need> {
        let is_copy = match ty.head {
            Head::Ref(mutability) => mutability == Mutability::Shared,
            head => head.is_scalar() || self.solver.may_implement(ty, Lang::Copy)?,
        };
        if !is_copy {
            self.claim_not_copy(ty)?;
        }
        Ok(if is_copy { Need::Read } else { Need::Move })
    }

    /// Whether a type's fields can be captured one by one.
    fn has_separate_fields(&self, ty: &Ty) -> bool {
        let Head::Adt(def) = ty.head else { return true };
        self.program.adt(def).is_ok_and(|adt| adt.variants.len() == 1 && adt.repr.packed == 0)
    }

    /// The patterns directly inside one, each with the step that leads to it.
    pub(super) fn steps_into(&self, pat: PatId) -> Vec<(PatId, Option<Step>)> {
        let pat = &self.body.pats[pat];
        match (&pat.kind, pat.ty.head) {
            (PatKind::Fields { fields, .. }, _) => {
                fields.iter().map(|&(index, part)| (part, Some(Step::Field(index)))).collect()
            }
            (PatKind::Deref(part), Head::Ref(mutability)) => {
                vec![(*part, Some(Step::Deref(mutability)))]
            }
            (kind, _) => kind.parts().into_iter().map(|part| (part, None)).collect(),
        }
    }
}

impl Walker<'_, '_> {
    fn kind(&self, expr: ExprId) -> ExprKind {
        self.checker.body.exprs[expr].kind.clone()
    }

    /// The path that an expression is, if it starts outside the closure.
    fn mention(&self, expr: ExprId) -> Option<Mention> {
        let exprs = &self.checker.body.exprs;
        let (base, step) = match exprs[expr].kind {
            ExprKind::Local(local) if local.index() < self.first_local => {
                let path = Path { local, steps: Vec::new() };
                return Some(Mention { path, exprs: vec![expr], pats: Vec::new() });
            }
            ExprKind::Field(base, index) if self.checker.has_separate_fields(&exprs[base].ty) => {
                (base, Step::Field(index))
            }
            ExprKind::Deref(base) if let Head::Ref(mutability) = exprs[base].ty.head => {
                (base, Step::Deref(mutability))
            }
            _ => return None,
        };
        let mut mention = self.mention(base)?;
        mention.path.steps.push((step, exprs[expr].ty.clone()));
        mention.exprs.push(expr);
        Some(mention)
    }

    fn need(&mut self, path: &Path, need: Need) {
        let need = if path.first_deref().is_some() { need.in_place() } else { need };
        self.uses.needs.push((path.clone(), need));
    }

    fn place(&mut self, expr: ExprId, need: Need) -> Result<()> {
        if let Some(mention) = self.mention(expr) {
            self.need(&mention.path, need);
            self.uses.mentions.push(mention);
            return Ok(());
        }
        let by_method = need.in_place().max(Need::Borrow);
        match self.kind(expr) {
            ExprKind::Local(_) => Ok(()),
            ExprKind::Field(base, _) => self.place(base, need),
            ExprKind::Deref(base) => match self.checker.ty(base).head {
                Head::Ref(_) => self.place(base, need.in_place()),
                _ => self.place(base, by_method),
            },
            ExprKind::Index(base, index) => {
                let is_built_in = self.checker.ty(base).head == Head::Array
                    && self.checker.ty(index) == Ty::USIZE;
                self.place(base, if is_built_in { need.in_place() } else { by_method })?;
                self.value(index)
            }
            _ => self.value(expr),
        }
    }

    /// Takes the value in a place. To copy a shared reference is to borrow what it leads to.
    fn take(&mut self, expr: ExprId) -> Result<()> {
        let (kind, ty, span) = (self.kind(expr), self.checker.ty(expr), self.checker.span(expr));
        if ty.head == Head::Ref(Mutability::Shared) && self.mention(expr).is_some() {
            let reference = self.checker.push(kind, ty.clone(), span);
            let referent = self.checker.apply_derefs(reference, ty.args());
            self.checker.body.exprs[expr].kind = ExprKind::Borrow(Mutability::Shared, referent);
            return self.value(expr);
        }
        let need = self.checker.taking(&ty)?;
        self.place(expr, need)
    }

    fn values(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> Result<()> {
        exprs.into_iter().try_for_each(|expr| self.value(expr))
    }

    fn value(&mut self, expr: ExprId) -> Result<()> {
        match self.kind(expr) {
            ExprKind::Local(local) if local.index() >= self.first_local => Ok(()),
            ExprKind::Local(_) | ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_) => {
                self.take(expr)
            }
            ExprKind::Literal(_)
            | ExprKind::Const(_)
            | ExprKind::ConstBlock(_)
            | ExprKind::Function
            | ExprKind::Continue(_) => Ok(()),
            ExprKind::Closure(places) => {
                let needs = self
                    .checker
                    .closure_of(&self.checker.ty(expr))
                    .map(|inner| inner.needs.clone());
                places
                    .into_iter()
                    .zip(needs.unwrap_or_default())
                    .try_for_each(|(place, need)| self.place(place, need))
            }
            ExprKind::Aggregate { fields, base, .. } => {
                self.values(fields.iter().map(|field| field.1))?;
                base.map_or(Ok(()), |base| self.update(expr, fields, base))
            }
            ExprKind::Borrow(mutability, place) => self.place(place, Need::borrowing(mutability)),
            ExprKind::Repeat(inner)
            | ExprKind::Unsize(inner)
            | ExprKind::Diverge(inner)
            | ExprKind::Cast(inner)
            | ExprKind::Unary(_, inner)
            | ExprKind::Break(_, inner)
            | ExprKind::Return(inner)
            | ExprKind::WhenChecking(inner) => self.value(inner),
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                self.place(left, Need::Read)?;
                self.place(right, Need::Read)
            }
            ExprKind::Binary(_, left, right)
            | ExprKind::And(left, right)
            | ExprKind::Or(left, right) => self.values([left, right]),
            ExprKind::Assign(place, value) | ExprKind::AssignOp(_, place, value) => {
                self.place(place, Need::Change)?;
                self.value(value)
            }
            ExprKind::Call(callee, args) => {
                self.callee(callee)?;
                self.values(args)
            }
            ExprKind::Let(pat, scrutinee) => self.matched(scrutinee, vec![pat]),
            ExprKind::If { condition, then, otherwise } => {
                self.values([condition, then].into_iter().chain(otherwise))
            }
            ExprKind::Match(scrutinee, arms) => {
                self.matched(scrutinee, arms.iter().map(|arm| arm.pat).collect())?;
                self.values(arms.iter().flat_map(|arm| arm.guard.into_iter().chain([arm.body])))
            }
            ExprKind::Loop { condition, body, .. } => {
                self.values(condition.into_iter().chain([body]))
            }
            ExprKind::Block { stmts, tail, .. } => {
                stmts.into_iter().try_for_each(|stmt| self.statement(stmt))?;
                self.values(tail)
            }
            ExprKind::Panic(message) | ExprKind::Print(_, message) => {
                message.args.into_iter().try_for_each(|arg| self.place(arg, Need::Read))
            }
        }
    }

    fn statement(&mut self, stmt: Stmt) -> Result<()> {
        match stmt {
            Stmt::Expr(expr) => self.value(expr),
            Stmt::Let { init: None, .. } => Ok(()),
            Stmt::Let { pat, init: Some(init), otherwise } => {
                match self.checker.body.pats[pat].kind {
                    PatKind::Bind { by_ref: None, sub: None, .. } => self.value(init)?,
                    _ => self.matched(init, vec![pat])?,
                }
                self.values(otherwise)
            }
        }
    }

    fn callee(&mut self, callee: ExprId) -> Result<()> {
        let ty = self.checker.ty(callee);
        let need = match self.checker.closure_of(&ty).and_then(|closure| closure.call) {
            Some(Need::Move) => self.checker.taking(&ty)?,
            Some(need) => need,
            // The library's calls are not told apart by trait, but only a `mut` variable can change.
            None if self.checker.in_library
                && self
                    .mention(callee)
                    .is_none_or(|it| self.checker.body.locals[it.path.local].mutable) =>
            {
                Need::Change
            }
            None => Need::Read,
        };
        self.place(callee, need)
    }

    /// `..base` takes only the fields that are not given, which are written out if it is a path.
    fn update(
        &mut self,
        expr: ExprId,
        mut fields: Vec<(usize, ExprId)>,
        base: ExprId,
    ) -> Result<()> {
        let (ty, span, mut most) = (self.checker.ty(base), self.checker.span(base), Need::Read);
        let is_path = self.mention(base).is_some();
        for (index, field) in self.checker.program.field_types(&ty, 0)?.iter().enumerate() {
            if fields.iter().any(|given| given.0 == index) {
                continue;
            }
            let ty = self.checker.solver.normal(field, span)?;
            let need = self.checker.taking(&ty)?;
            most = most.max(need);
            if is_path {
                let field = self.checker.push(ExprKind::Field(base, index), ty, span);
                fields.push((index, field));
                self.place(field, need)?;
            }
        }
        if !is_path {
            return self.place(base, most);
        }
        self.checker.body.exprs[expr].kind = ExprKind::Aggregate { variant: 0, fields, base: None };
        Ok(())
    }

    fn matched(&mut self, scrutinee: ExprId, pats: Vec<PatId>) -> Result<()> {
        let Some(mention) = self.mention(scrutinee) else {
            let need = self.most(&pats)?;
            return self.place(scrutinee, need.unwrap_or(Need::Read));
        };
        pats.iter().try_for_each(|&pat| self.pattern(pat, &mention.path))?;
        self.uses.mentions.push(Mention { pats, ..mention });
        Ok(())
    }

    fn pattern(&mut self, pat: PatId, path: &Path) -> Result<()> {
        let own = &self.checker.body.pats[pat];
        let is_separate = match own.kind {
            PatKind::Fields { .. } => self.checker.has_separate_fields(&own.ty),
            PatKind::Deref(_) | PatKind::Or(_) => true,
            _ => false,
        };
        if is_separate {
            for (part, step) in self.checker.steps_into(pat) {
                self.pattern(part, &path.then(step, &self.checker.body.pats[part].ty))?;
            }
        } else if let Some(need) = self.most(&[pat])? {
            self.need(path, need);
        }
        Ok(())
    }

    /// The most that some patterns need of a place as a whole.
    fn most(&mut self, pats: &[PatId]) -> Result<Option<Need>> {
        let mut most = None;
        for &pat in pats {
            let pat = &self.checker.body.pats[pat];
            let (kind, ty) = (pat.kind.clone(), pat.ty.clone());
            let inside = self.most(&kind.parts())?;
            most = most.max(match kind {
                PatKind::Wild | PatKind::Or(_) => inside,
                PatKind::Deref(_) => inside.map(Need::in_place),
                PatKind::Bind { by_ref: Some(mutability), .. } => {
                    inside.max(Some(Need::borrowing(mutability)))
                }
                PatKind::Bind { .. } => inside.max(Some(self.checker.taking(&ty)?)),
                _ => inside.max(Some(Need::Read)),
            });
        }
        Ok(most)
    }
}
