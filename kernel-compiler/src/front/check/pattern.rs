//! Patterns, with their default binding modes.

use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

use super::Checker;
use super::path::Named;
use crate::front::error::{Error, Result};
use crate::front::library::names::Position;
use crate::front::syntax::{is_path_pattern, macros, name};
use crate::front::tree::{ExprId, ExprKind, Local, LocalId, Pat, PatId, PatKind};
use crate::front::ty::{Head, Mutability, Ty};

pub type Bindings = Vec<(String, LocalId)>;

type Patterns = Punctuated<syn::Pat, syn::Token![,]>;

/// How a plain name binds: by value, or by a reference that was looked through on the way here.
type Mode = Option<Mutability>;

/// Checks one whole pattern.
struct PatternChecker<'c, 'p> {
    checker: &'c mut Checker<'p>,
    /// Of the expression before it.
    span: Span,
    refutable: bool,
    bindings: Bindings,
}

impl Checker<'_> {
    /// Checks a pattern without bringing its variables into scope.
    pub(super) fn pattern(
        &mut self,
        pat: &syn::Pat,
        ty: &Ty,
        refutable: bool,
    ) -> Result<(PatId, Bindings)> {
        let claims = self.body.claims.sites.len();
        let span = self.latest_span();
        let mut checker = PatternChecker { checker: self, span, refutable, bindings: Vec::new() };
        match checker.pat(pat, ty, None).map(|id| (id, checker.bindings)) {
            Ok(checked) => {
                self.drop_claims_of_pattern(claims);
                Ok(checked)
            }
            Err(error) => self.recover_pattern(error, pat),
        }
    }

    pub(super) fn declare(&mut self, bindings: Bindings) {
        bindings.into_iter().for_each(|(name, local)| self.visible.declare(name, Some(local)));
    }

    pub(super) fn bind_pattern(
        &mut self,
        pat: &syn::Pat,
        ty: &Ty,
        refutable: bool,
    ) -> Result<PatId> {
        let (pat, bindings) = self.pattern(pat, ty, refutable)?;
        self.declare(bindings);
        Ok(pat)
    }
}

impl PatternChecker<'_, '_> {
    fn push(&mut self, kind: PatKind, ty: &Ty) -> PatId {
        self.checker.body.pats.push(Pat { kind, ty: ty.clone() })
    }

    fn pat(&mut self, pat: &syn::Pat, ty: &Ty, mode: Mode) -> Result<PatId> {
        let kind = match pat {
            syn::Pat::Wild(_) | syn::Pat::Rest(_) => PatKind::Wild,
            syn::Pat::Ident(ident) if is_path_pattern(ident, self.refutable) => {
                return self.path(None, &ident.ident.clone().into(), ty, mode);
            }
            syn::Pat::Ident(ident) => self.binding(ident, ty, mode)?,
            syn::Pat::Paren(inner) => return self.pat(&inner.pat, ty, mode),
            syn::Pat::Path(path) => return self.path(path.qself.as_ref(), &path.path, ty, mode),
            syn::Pat::Type(typed) => {
                let written = self.checker.written(&typed.ty, typed.colon_token.span)?;
                self.checker.demand(ty, &written, typed.colon_token.span)?;
                return self.pat(&typed.pat, ty, mode);
            }
            syn::Pat::Or(or) => {
                // An alternative may fail, though the whole may not.
                let outer = std::mem::replace(&mut self.refutable, true);
                let cases = or.cases.iter().map(|case| self.pat(case, ty, mode));
                let cases = cases.collect::<Result<_>>()?;
                self.refutable = outer;
                PatKind::Or(cases)
            }
            syn::Pat::Reference(reference) => {
                let referent = self.checker.var();
                self.checker.demand(
                    ty,
                    &Ty::reference(Mutability::of(&reference.mutability), referent.clone()),
                    reference.and_token.span,
                )?;
                PatKind::Deref(self.pat(&reference.pat, &referent, None)?)
            }
            syn::Pat::Lit(literal) => {
                let value = self.checker.literal(&literal.lit, None)?;
                self.checker.claim_literal(&literal.lit, value);
                return self.equals(value, ty);
            }
            syn::Pat::Macro(call) => {
                let value = self.checker.literal(&macros::literal(&call.mac)?, None)?;
                return self.equals(value, ty);
            }
            _ => {
                return self.through_references(ty, mode, &mut |this, ty, mode| {
                    this.structure(pat, ty, mode)
                });
            }
        };
        Ok(self.push(kind, ty))
    }

    /// Checks a pattern against what a type refers to, through any number of references.
    fn through_references(
        &mut self,
        ty: &Ty,
        mode: Mode,
        check: &mut dyn FnMut(&mut Self, &Ty, Mode) -> Result<PatKind>,
    ) -> Result<PatId> {
        let (written, ty) = (ty, self.checker.current(ty)?);
        let kind = match ty.head {
            Head::Ref(mutability) => {
                self.checker.refuse_if_chosen(written, self.span);
                let mode = if mode == Some(Mutability::Shared) { mode } else { Some(mutability) };
                PatKind::Deref(self.through_references(ty.inner(), mode, check)?)
            }
            _ => check(self, &ty, mode)?,
        };
        Ok(self.push(kind, &ty))
    }

    fn binding(&mut self, ident: &syn::PatIdent, ty: &Ty, mode: Mode) -> Result<PatKind> {
        let by_ref = match (ident.by_ref, ident.mutability) {
            (Some(_), mutability) => Some(Mutability::of(&mutability)),
            (None, Some(_)) => None,
            (None, None) => mode,
        };
        let local_ty =
            by_ref.map_or_else(|| ty.clone(), |mutability| Ty::reference(mutability, ty.clone()));
        let name = name(&ident.ident);
        let local = match self.bindings.iter().find(|binding| binding.0 == name) {
            // The same variable in another alternative.
            Some(&(_, local)) => {
                let earlier = self.checker.body.locals[local].ty.clone();
                self.checker.demand(&local_ty, &earlier, ident.ident.span())?;
                local
            }
            None => {
                let local = self.checker.body.locals.push(Local {
                    ty: local_ty,
                    mutable: by_ref.is_none() && ident.mutability.is_some(),
                });
                self.bindings.push((name, local));
                local
            }
        };
        let sub = ident.subpat.as_ref().map(|(_, sub)| self.pat(sub, ty, mode)).transpose()?;
        Ok(PatKind::Bind { local, by_ref, sub })
    }

    fn path(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        ty: &Ty,
        mode: Mode,
    ) -> Result<PatId> {
        match self.checker.named(qself, path, Position::Value)? {
            Named::Variant(adt, variant) => {
                self.through_references(ty, mode, &mut |this, ty, _| {
                    this.checker.demand(ty, &adt, path.segments[0].ident.span())?;
                    Ok(PatKind::Fields { variant, fields: Vec::new() })
                })
            }
            constant => {
                let value = self.checker.named_value(constant, path)?;
                self.equals(value, ty)
            }
        }
    }

    /// A literal or a constant. One that is a reference is compared by what it refers to.
    fn equals(&mut self, mut value: ExprId, ty: &Ty) -> Result<PatId> {
        while let value_ty @ Ty { head: Head::Ref(_), .. } =
            self.checker.current(&self.checker.ty(value))?
        {
            value = self.checker.apply_derefs(value, value_ty.args());
        }
        self.through_references(ty, None, &mut |this, ty, _| {
            let (value_ty, span) =
                (this.checker.current(&this.checker.ty(value))?, this.checker.span(value));
            if (value_ty.head, ty.head) != (Head::Array, Head::Slice) {
                this.checker.demand(&value_ty, ty, span)?;
                return Ok(PatKind::Equals(value));
            }
            // A byte string matches a slice.
            let array = this.checker.borrow(Mutability::Shared, value);
            let slice =
                this.checker.coerce(array, &Ty::reference(Mutability::Shared, ty.clone()))?;
            Ok(PatKind::Equals(this.checker.push(ExprKind::Deref(slice), ty.clone(), span)))
        })
    }

    /// A pattern that looks inside a value that is not a reference.
    fn structure(&mut self, pat: &syn::Pat, ty: &Ty, mode: Mode) -> Result<PatKind> {
        match pat {
            syn::Pat::Tuple(tuple) => {
                let span = tuple.paren_token.span.open();
                if !tuple.elems.iter().any(is_rest) {
                    let fields = Ty::new(Head::Tuple, self.checker.solver.vars(tuple.elems.len()));
                    self.checker.demand(ty, &fields, span)?;
                }
                let ty = self.checker.known(ty, span)?;
                self.positional(&tuple.elems, &ty, 0, mode, span)
            }
            syn::Pat::TupleStruct(tuple) => {
                let span = tuple.paren_token.span.open();
                let (adt, variant) = self.checker.variant_path(
                    tuple.qself.as_ref(),
                    &tuple.path,
                    Position::Value,
                )?;
                self.checker.demand(ty, &adt, span)?;
                self.positional(&tuple.elems, &adt, variant, mode, span)
            }
            syn::Pat::Struct(named) => {
                let (adt, variant) = self.checker.variant_path(
                    named.qself.as_ref(),
                    &named.path,
                    Position::Struct,
                )?;
                self.checker.demand(ty, &adt, named.brace_token.span.open())?;
                let mut fields = Vec::new();
                for field in &named.fields {
                    let (index, ty) = self.checker.named_field(&adt, variant, &field.member)?;
                    fields.push((index, self.pat(&field.pat, &ty, mode)?));
                }
                Ok(PatKind::Fields { variant, fields })
            }
            syn::Pat::Range(range) => {
                let mut end = |end: &Option<Box<syn::Expr>>| {
                    end.as_ref().map(|end| self.checker.coerced(end, ty)).transpose()
                };
                Ok(PatKind::Range {
                    start: end(&range.start)?,
                    end: end(&range.end)?,
                    inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
                })
            }
            syn::Pat::Slice(slice) => {
                self.slice(&slice.elems, ty, mode, slice.bracket_token.span.open())
            }
            _ => Err(Error::unsupported(pat.span(), "kernels cannot use this kind of pattern")),
        }
    }

    fn positional(
        &mut self,
        pats: &Patterns,
        ty: &Ty,
        variant: usize,
        mode: Mode,
        span: Span,
    ) -> Result<PatKind> {
        let types = self.checker.program.field_types(ty, variant)?;
        let rest = pats.iter().position(is_rest);
        if types.len() + usize::from(rest.is_some()) < pats.len() {
            return Err(Error::ill_typed(span, "this pattern has too many fields"));
        }
        let mut fields = Vec::new();
        for (position, pat) in
            pats.iter().enumerate().filter(|(position, _)| Some(*position) != rest)
        {
            let index = if rest.is_some_and(|rest| position > rest) {
                types.len() + position - pats.len()
            } else {
                position
            };
            let ty = self.checker.declared(&types[index], span)?;
            fields.push((index, self.pat(pat, &ty, mode)?));
        }
        Ok(PatKind::Fields { variant, fields })
    }

    fn slice(&mut self, pats: &Patterns, ty: &Ty, mode: Mode, span: Span) -> Result<PatKind> {
        let rest_at = pats.iter().position(is_rest);
        if rest_at.is_none() && ty.head != Head::Slice {
            let array = Ty::array(self.checker.var(), pats.len());
            self.checker.demand(ty, &array, span)?;
        }
        let ty = self.checker.solver.shallow(ty);
        let rest_ty = match (ty.head, self.checker.solver.resolve(&ty).array_len()) {
            (Head::Slice, _) => ty.clone(),
            (_, Some(len)) if len as usize + 1 >= pats.len() => {
                Ty::array(ty.inner().clone(), len as usize + 1 - pats.len())
            }
            _ => return Err(Error::ill_typed(span, "expected an array or a slice")),
        };
        let (mut before, mut rest, mut after) = (Vec::new(), None, Vec::new());
        for (position, pat) in pats.iter().enumerate() {
            match (Some(position) == rest_at, rest) {
                (true, _) => rest = Some(self.pat(pat, &rest_ty, mode)?),
                (false, None) => before.push(self.pat(pat, ty.inner(), mode)?),
                (false, Some(_)) => after.push(self.pat(pat, ty.inner(), mode)?),
            }
        }
        Ok(PatKind::Slice { before, rest, after })
    }
}

/// `..` or `name @ ..`.
fn is_rest(pat: &syn::Pat) -> bool {
    match pat {
        syn::Pat::Ident(ident) => {
            ident.subpat.as_ref().is_some_and(|(_, sub)| matches!(**sub, syn::Pat::Rest(_)))
        }
        _ => matches!(pat, syn::Pat::Rest(_)),
    }
}
