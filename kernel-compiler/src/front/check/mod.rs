//! Type checking: a body's syntax in, its typed tree out.
//!
//! This follows rustc's algorithm step for step, because the order in which types become known decides
//! which method is called and which integer a literal is. It does not look for mistakes: rustc checks
//! the same code, and borrows and exhaustiveness are taken on trust.

mod call;
mod capture;
mod choice;
mod claim;
mod closure;
mod coerce;
mod control;
mod desugar;
mod expr;
mod locals;
mod method;
mod operator;
mod path;
mod pattern;
mod recover;
mod usage;

use proc_macro2::Span;

use self::capture::Closure;
use self::control::Target;
use self::locals::Visible;
use super::claims::Site;
use super::error::{Error, Result};
use super::items::{Def, DefId, FnBody, Program, Syntax, TypeContext};
use super::solve::{Solver, VarKind};
use super::syntax::parse_own;
use super::tree::{Body, Expr, ExprId, ExprKind, Routine};
use super::ty::{FloatTy, Head, IntTy, Parts, Ty};

/// What the surroundings suggest of an expression's type. It guides and does not bind.
type Hint<'a> = Option<&'a Ty>;

struct Checker<'p> {
    program: &'p Program<'p>,
    solver: Solver<'p>,
    types: TypeContext<'p>,
    owner: DefId,
    in_library: bool,
    body: Body,
    visible: Visible,
    /// The result type of each routine being checked, innermost last.
    outputs: Vec<Ty>,
    targets: Vec<Target>,
    target_count: usize,
    /// Whether control cannot get past what has been checked of the current block.
    diverges: bool,
    /// Variables that only a `!` has flowed into, and where.
    diverging: Vec<(Ty, Span)>,
    /// Each bare `PI` and its kin, whose type inference must decide.
    float_constants: Vec<(ExprId, String)>,
    /// Each `as`, whose operand decides its type if nothing else does.
    casts: Vec<ExprId>,
    /// In the order that they end, so each comes after those that it can hold.
    closures: Vec<Closure>,
    /// The expression that has just been checked, unless rustc expects no type of it.
    latest: Option<(ExprId, Site)>,
    /// Those after which checking went on.
    errors: Vec<Error>,
}

pub fn body<'p>(program: &'p Program<'p>, owner: DefId) -> Result<Body> {
    let def = program.def(owner);
    let mut checker = Checker {
        program,
        solver: Solver::within(program, owner)?,
        types: TypeContext::new(program, owner)?,
        owner,
        in_library: def.is_library(),
        body: Body { routines: vec![Routine::default()], ..Body::default() },
        visible: Visible::default(),
        outputs: Vec::new(),
        targets: Vec::new(),
        target_count: 0,
        diverges: false,
        diverging: Vec::new(),
        float_constants: Vec::new(),
        casts: Vec::new(),
        closures: Vec::new(),
        latest: None,
        errors: Vec::new(),
    };
    let outcome = checker.whole(&def).or_else(|error| checker.recover_expr(error, checker.state()));
    match (outcome, Error::join(std::mem::take(&mut checker.errors))) {
        (_, Some(error)) | (Err(error), None) => Err(error),
        (Ok(value), None) => {
            checker.body.routines[0].value = Some(value);
            checker.finish()
        }
    }
}

impl Checker<'_> {
    fn whole(&mut self, def: &Def) -> Result<ExprId> {
        match &def.syntax {
            Syntax::Fn { signature, body: Some(body), .. } => match body {
                FnBody::Parsed(block) => self.function(signature, block),
                FnBody::Text(text) => self.function(signature, &parse_own(text)?),
            },
            Syntax::Const { value: Some(value), .. } | Syntax::Anonymous { value, .. } => {
                let ty = self.declared(&self.program.type_of(self.owner)?, def.span)?;
                self.outputs.push(ty.clone());
                self.coerced(value, &ty)
            }
            _ => Err(Error::internal(def.span, format!("`{}` has no body", def.name))),
        }
    }

    fn function(&mut self, syntax: &syn::Signature, block: &syn::Block) -> Result<ExprId> {
        let (signature, span) = (self.program.signature(self.owner)?, syntax.ident.span());
        let output = self.open_opaque_types(&signature.output, span)?;
        let output = self.declared(&output, span)?;
        self.outputs.push(output.clone());
        for (input, ty) in syntax.inputs.iter().zip(&signature.inputs) {
            let ty = self.declared(ty, span)?;
            let pat = match input {
                syn::FnArg::Typed(input) => self.bind_pattern(&input.pat, &ty, false)?,
                syn::FnArg::Receiver(receiver) => {
                    let (local, pat) = self.temporary(
                        ty,
                        receiver.reference.is_none() && receiver.mutability.is_some(),
                    );
                    self.visible.declare("self".into(), Some(local));
                    pat
                }
            };
            self.body.routines[0].params.push(pat);
        }
        let value = self.block(block, None, Some(&output))?;
        self.coerce(value, &output)
    }

    /// Puts a variable, which must meet its bounds, in place of each `impl Trait` that is returned.
    fn open_opaque_types(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        let mut opened = Vec::new();
        let ty = ty.map(Parts::ALIAS, &mut |ty| {
            let Head::Opaque(def) = ty.head else { return ty };
            if let Some((_, var)) = self.body.hidden.iter().find(|hidden| hidden.0 == def) {
                return var.clone();
            }
            let var = self.solver.var(VarKind::Any);
            self.body.hidden.push((def, var.clone()));
            opened.push(def);
            var
        });
        for def in opened {
            for bound in self.program.bounds(def)?.iter() {
                let bound = bound.try_map(|ty| self.open_opaque_types(ty, span))?;
                self.solver.require(&bound, span);
            }
        }
        Ok(ty)
    }

    fn push(&mut self, kind: ExprKind, ty: Ty, span: Span) -> ExprId {
        self.diverges |= ty.head == Head::Never;
        self.body.exprs.push(Expr { kind, ty, span })
    }

    fn ty(&self, expr: ExprId) -> Ty {
        self.body.exprs[expr].ty.clone()
    }

    fn span(&self, expr: ExprId) -> Span {
        self.body.exprs[expr].span
    }

    fn latest_span(&self) -> Span {
        self.body.exprs.values().next_back().map_or_else(Span::call_site, |last| last.span)
    }

    fn var(&mut self) -> Ty {
        self.solver.var(VarKind::Any)
    }

    /// A written type.
    fn written(&mut self, ty: &syn::Type, span: Span) -> Result<Ty> {
        let ty = self.types.ty(ty).or_else(|error| self.recover(error))?;
        self.declared(&ty, span)
    }

    /// Instantiates a type that may become a hint. Its projections are worked out at once, as rustc's are, since a
    /// variable would hint at nothing.
    fn declared(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        let instance = self.solver.instantiate(ty, span);
        if ty.has(Parts::ALIAS) {
            self.solver.solve()?;
        }
        Ok(instance)
    }

    /// The outside of a type, once all of it is known as far as it can be now.
    fn current(&mut self, ty: &Ty) -> Result<Ty> {
        if ty.has(Parts::VAR) {
            self.solver.solve()?;
        }
        Ok(self.solver.shallow(ty))
    }

    /// The outside of a type that has to be known by now.
    fn known(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        let ty = self.current(ty)?;
        match self.solver.unknown(&ty) {
            Some(VarKind::Any) => Err(unknown_type(span)),
            _ => Ok(ty),
        }
    }

    fn demand(&mut self, actual: &Ty, expected: &Ty, span: Span) -> Result<()> {
        if self.solver.unify(actual, expected) {
            Ok(())
        } else {
            Err(self.mismatch(actual, expected, span))
        }
    }

    fn mismatch(&self, actual: &Ty, expected: &Ty, span: Span) -> Error {
        let (actual, expected) = (self.solver.resolve(actual), self.solver.resolve(expected));
        Error::ill_typed(
            span,
            format!(
                "expected `{}`, found `{}`",
                self.program.show(&expected),
                self.program.show(&actual)
            ),
        )
    }

    /// Gives `()` to what only a `!` has flowed into. From edition 2024 on rustc gives it `!`, which an impl can tell.
    fn settle_diverging(&mut self) -> Result<()> {
        for (var, span) in std::mem::take(&mut self.diverging) {
            // Only in the result of a function can an impl name that type.
            let is_result = || {
                let mut closures = self.body.exprs.values().map(|expr| &expr.ty);
                closures.any(|ty| {
                    matches!(ty.head, Head::Closure(..))
                        && ty
                            .args()
                            .last()
                            .is_some_and(|it| self.solver.resolve(it) == self.solver.resolve(&var))
                })
            };
            if self.solver.is_up_to_users_impls(&var)
                && (self.solver.unknown(&var).is_some() || is_result())
            {
                let message = "which impl this takes depends on the type of an expression that never ends; write that type out";
                return Err(Error::unsupported(span, message));
            }
            self.solver.unify(&var, &Ty::UNIT);
        }
        Ok(())
    }

    /// Settles what inference left open, and writes the answers into the tree.
    fn finish(mut self) -> Result<Body> {
        self.solver.solve()?;
        self.drop_needless_claims();
        self.settle_float_constants()?;
        for (var, kind) in self.solver.unbound() {
            match kind {
                VarKind::Int => self.solver.unify(&var, &Ty::leaf(Head::Int(IntTy::I32))),
                VarKind::Float => self.solver.unify(&var, &Ty::leaf(Head::Float(FloatTy::F64))),
                VarKind::Any => false,
            };
        }
        self.solver.solve()?;
        self.settle_casts()?;
        self.settle_diverging()?;
        Error::join(std::mem::take(&mut self.errors)).map_or(Ok(()), Err)?;
        self.solver.solve()?;
        let Checker { solver, body, .. } = &mut self;
        for expr in body.exprs.values_mut() {
            expr.ty = solver.resolve(&expr.ty);
            let mut open = expr.ty.has(Parts::VAR);
            if let ExprKind::Const(item) = &mut expr.kind {
                *item = solver.resolve(item);
                open |= item.has(Parts::VAR);
            }
            if open {
                return Err(unknown_type(expr.span));
            }
        }
        let pats = body.pats.values_mut().map(|pat| &mut pat.ty);
        let locals = body.locals.values_mut().map(|local| &mut local.ty);
        for ty in pats.chain(locals).chain(body.hidden.iter_mut().map(|hidden| &mut hidden.1)) {
            *ty = solver.resolve(ty);
        }
        body.claims.types_mut().for_each(|ty| *ty = solver.resolve(ty));
        self.solver.verify_used(self.program.def(self.owner).span)?;
        self.claim_trusted_bounds();
        self.find_captures()?;
        Ok(self.body)
    }
}

fn unknown_type(span: Span) -> Error {
    Error::ill_typed(span, "the kernel compiler cannot infer a type here; write it out")
}
