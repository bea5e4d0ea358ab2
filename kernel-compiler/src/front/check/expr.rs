//! Expressions: the dispatch, and those that build values.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr, Lit};

use super::{Checker, Hint};
use crate::front::claims::Site;
use crate::front::error::{Error, Result};
use crate::front::items::Syntax;
use crate::front::library::Lang;
use crate::front::library::names::Position;
use crate::front::solve::VarKind;
use crate::front::syntax::Visibility;
use crate::front::syntax::member_name;
use crate::front::tree::{ExprId, ExprKind, Literal};
use crate::front::ty::{Head, Mutability, Predicate, Ty};

impl Checker<'_> {
    pub(super) fn expr(&mut self, expr: &Expr, hint: Hint) -> Result<ExprId> {
        let _depth = self.program.descend(self.latest_span())?;
        let state = self.state();
        let id = self.dispatch(expr, hint).or_else(|error| self.recover_expr(error, state))?;
        self.latest = Some((id, Site::around(expr)));
        Ok(id)
    }

    /// Each arm is one call, which keeps this function's share of the stack small.
    fn dispatch(&mut self, expr: &Expr, hint: Hint) -> Result<ExprId> {
        match expr {
            Expr::Path(path) => self.value_path(path.qself.as_ref(), &path.path),
            Expr::Lit(literal) => {
                self.literal(&literal.lit, hint).inspect(|&id| self.claim_literal(&literal.lit, id))
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::MethodCall(call) => self.method_call(call, hint),
            Expr::Call(call) => self.call(call, hint),
            Expr::Field(field) => self.field(field),
            Expr::Index(index) => self.index(index),
            Expr::Paren(inner) => self.expr(&inner.expr, hint),
            Expr::Group(inner) => self.expr(&inner.expr, hint),
            Expr::Unary(unary) => self.unary(unary, hint),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Assign(assign) => self.assign(assign),
            Expr::Reference(reference) => self.reference(reference, hint),
            Expr::Tuple(tuple) => self.tuple(tuple, hint),
            Expr::Array(array) => self.array(array, hint),
            Expr::Repeat(repeat) => self.repeat(repeat, hint),
            Expr::Struct(literal) => self.struct_literal(literal, hint),
            Expr::Range(range) => self.range(range, hint),
            Expr::Closure(closure) => self.closure(closure, hint),
            Expr::Block(block) => self.block(&block.block, block.label.as_ref(), hint),
            Expr::Unsafe(block) => self.block(&block.block, None, hint),
            Expr::Const(block) => {
                self.block(&block.block, None, hint).map(|block| self.const_block(block))
            }
            Expr::If(branch) => self.branch(branch, hint),
            Expr::Let(test) => self.let_condition(test),
            Expr::Match(choice) => self.choice(choice, hint),
            Expr::Loop(repeat) => self.endless_loop(repeat, hint),
            Expr::While(repeat) => self.while_loop(repeat),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(jump) => self.break_out(jump),
            Expr::Continue(jump) => self.continue_loop(jump),
            Expr::Return(jump) => self.return_value(jump),
            Expr::Try(attempt) => self.question_mark(attempt),
            Expr::Macro(call) => self.macro_call(&call.mac, hint),
            other => Err(unsupported(other)),
        }
    }

    pub(super) fn literal(&mut self, lit: &Lit, hint: Hint) -> Result<ExprId> {
        let shared = |ty| Ty::reference(Mutability::Shared, ty);
        let (literal, ty) = match lit {
            Lit::Int(int) if int.suffix().starts_with('f') => (
                Literal::Float(int.base10_digits().into()),
                self.number_type(int.suffix(), VarKind::Float, hint),
            ),
            Lit::Int(int) => {
                // Only in a pattern is the sign part of the literal.
                let value = int
                    .base10_parse::<u128>()
                    .or_else(|_| int.base10_parse::<i128>().map(i128::cast_unsigned))?;
                (Literal::Int(value), self.number_type(int.suffix(), VarKind::Int, hint))
            }
            Lit::Float(float) => (
                Literal::Float(float.base10_digits().into()),
                self.number_type(float.suffix(), VarKind::Float, hint),
            ),
            Lit::Bool(value) => (Literal::Int(value.value.into()), Ty::BOOL),
            Lit::Byte(byte) => (Literal::Int(byte.value().into()), Ty::U8),
            Lit::Char(char) => (Literal::Int(char.value().into()), Ty::leaf(Head::Char)),
            Lit::Str(text) => {
                (Literal::Bytes(text.value().into_bytes()), shared(Ty::leaf(Head::Str)))
            }
            Lit::ByteStr(bytes) => {
                (Literal::Bytes(bytes.value()), shared(Ty::array(Ty::U8, bytes.value().len())))
            }
            _ => {
                return Err(Error::unsupported(
                    lit.span(),
                    "kernels cannot use C strings; write a byte string",
                ));
            }
        };
        Ok(self.push(ExprKind::Literal(literal), ty, lit.span()))
    }

    fn number_type(&mut self, suffix: &str, kind: VarKind, hint: Hint) -> Ty {
        let suffixed = if suffix.is_empty() { None } else { Head::named(suffix).map(Ty::leaf) };
        let hinted = || {
            hint.map(|hint| self.solver.shallow(hint))
                .filter(|hint| hint.head.is_scalar() && self.solver.number(hint) == Some(kind))
        };
        suffixed.or_else(hinted).unwrap_or_else(|| self.solver.var(kind))
    }

    /// The arguments of the hinted type, if `accept` takes its head.
    fn hinted_args(&self, hint: Hint, accept: fn(Head) -> bool) -> Vec<Ty> {
        hint.map(|hint| self.solver.shallow(hint))
            .filter(|hint| accept(hint.head))
            .map_or_else(Vec::new, |hint| hint.args().to_vec())
    }

    fn reference(&mut self, reference: &syn::ExprReference, hint: Hint) -> Result<ExprId> {
        let hint = self.hinted_args(hint, |head| matches!(head, Head::Ref(_)));
        let is_constant = self.body.locals.is_empty()
            && self.outputs.len() == 1
            && self.targets.is_empty()
            && matches!(self.program.def(self.owner).syntax, Syntax::Const { .. });
        let mut place = self.hinted_operand(&reference.expr, hint.first())?;
        // A constant that holds a reference is lowered where it is used, but its table need not be.
        if is_constant
            && matches!(self.body.exprs[place].kind, ExprKind::Call(..) | ExprKind::Block { .. })
        {
            place = self.const_block(place);
        }
        Ok(self.borrow(Mutability::of(&reference.mutability), place))
    }

    fn const_block(&mut self, value: ExprId) -> ExprId {
        self.push(ExprKind::ConstBlock(value), self.ty(value), self.span(value))
    }

    pub(super) fn aggregate(&mut self, fields: Vec<ExprId>, ty: Ty, span: Span) -> ExprId {
        self.push(
            ExprKind::Aggregate {
                variant: 0,
                fields: fields.into_iter().enumerate().collect(),
                base: None,
            },
            ty,
            span,
        )
    }

    fn tuple(&mut self, tuple: &syn::ExprTuple, hint: Hint) -> Result<ExprId> {
        let hints = self.hinted_args(hint, |head| head == Head::Tuple);
        let mut fields = Vec::new();
        for (index, field) in tuple.elems.iter().enumerate() {
            let field = self.expr(field, hints.get(index))?;
            fields.push(match hints.get(index) {
                Some(hint) => self.try_coerce(field, hint)?.unwrap_or(field),
                None => field,
            });
        }
        let ty = Ty::new(Head::Tuple, fields.iter().map(|&field| self.ty(field)).collect());
        Ok(self.aggregate(fields, ty, tuple.paren_token.span.open()))
    }

    fn array(&mut self, array: &syn::ExprArray, hint: Hint) -> Result<ExprId> {
        let hint = self.hinted_args(hint, |head| matches!(head, Head::Array | Head::Slice));
        let (mut merge, mut elements) = (self.start_merge(hint.first()), Vec::new());
        for element in &array.elems {
            let element = self.expr(element, Some(&merge.hint()))?;
            elements.push(self.merge(&mut merge, element)?);
        }
        let ty = Ty::array(merge.ty(), elements.len());
        Ok(self.aggregate(elements, ty, array.bracket_token.span.open()))
    }

    fn repeat(&mut self, repeat: &syn::ExprRepeat, hint: Hint) -> Result<ExprId> {
        let span = repeat.bracket_token.span.open();
        // Unlike a list of elements, this takes no hint from a slice.
        let hint = self.hinted_args(hint, |head| head == Head::Array);
        let mut merge = self.start_merge_into(hint.first());
        let element = self.expr(&repeat.expr, Some(&merge.hint()))?;
        let element = self.merge(&mut merge, element)?;
        let len = self.types.constant(&repeat.len, &Ty::USIZE)?;
        let ty = Ty::new(Head::Array, vec![merge.ty(), self.solver.instantiate(&len, span)]);
        Ok(self.push(ExprKind::Repeat(element), ty, span))
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct, hint: Hint) -> Result<ExprId> {
        let span = literal.path.segments[0].ident.span();
        let (ty, variant) =
            self.variant_path(literal.qself.as_ref(), &literal.path, Position::Struct)?;
        if let Some(hint) = hint.filter(|hint| self.solver.unknown(hint).is_none()) {
            self.solver.unify(&ty, hint);
        }
        self.guide_by_bounds(&ty, span)?;
        let mut fields = Vec::new();
        for field in &literal.fields {
            self.solver.solve()?;
            let (index, field_ty) = self.named_field(&ty, variant, &field.member)?;
            fields.push((index, self.coerced(&field.expr, &field_ty)?));
        }
        let base = literal.rest.as_ref().map(|base| self.coerced(base, &ty)).transpose()?;
        Ok(self.push(ExprKind::Aggregate { variant, fields, base }, ty, span))
    }

    /// Asks for those of a type's bounds that decide its fields' types: closures' signatures, associated types and
    /// the user's traits, whose only impl may type a literal. Any other may be the host's alone.
    pub(super) fn guide_by_bounds(&mut self, ty: &Ty, span: Span) -> Result<()> {
        let program = self.program;
        let Head::Adt(def) = ty.head else { return Ok(()) };
        let Some(bounds) =
            (!program.def(def).is_library()).then(|| program.predicates(def).ok()).flatten()
        else {
            return Ok(());
        };
        for bound in program.elaborate(bounds.to_vec()).unwrap_or_default() {
            let def = bound.subject().def().map(|id| program.def(id));
            let item = def.as_ref().and_then(|def| def.lang());
            if matches!(&bound, Predicate::Equals(projection, value) if value != projection.inner())
                || matches!(item, Some(Lang::Fn | Lang::FnMut | Lang::FnOnce))
                || (matches!(bound, Predicate::Holds(_)) && def.is_some_and(|it| !it.is_library()))
            {
                self.solver.require(&bound.subst(ty.args()), span);
            }
        }
        self.solver.solve()
    }

    /// The position and type of a field of a struct or a variant.
    pub(super) fn named_field(
        &mut self,
        ty: &Ty,
        variant: usize,
        member: &syn::Member,
    ) -> Result<(usize, Ty)> {
        self.find_field(ty, variant, member)?.ok_or_else(|| self.no_field(ty, member))
    }

    fn find_field(
        &mut self,
        ty: &Ty,
        variant: usize,
        member: &syn::Member,
    ) -> Result<Option<(usize, Ty)>> {
        Ok(match (ty.head, member) {
            (Head::Tuple, syn::Member::Unnamed(index)) => ty
                .args()
                .get(index.index as usize)
                .map(|field| (index.index as usize, field.clone())),
            (Head::Adt(def), _) => {
                let adt = self.program.adt(def)?;
                let Some(variant) = adt.variants.get(variant) else { return Ok(None) };
                let visible = self.in_library || adt.is_enum || !self.program.def(def).is_library();
                let index = variant.field(&member_name(member)).filter(|&index| {
                    visible || variant.fields[index].visibility == Visibility::Everywhere
                });
                let Some(index) = index else { return Ok(None) };
                let field = variant.fields[index].ty.subst(ty.args());
                Some((index, self.declared(&field, member_span(member))?))
            }
            _ => None,
        })
    }

    fn no_field(&self, ty: &Ty, member: &syn::Member) -> Error {
        let message = format!(
            "`{}` has no field `{}`; if that comes through `Deref`, mark the impl `#[device]`",
            self.program.show(&self.solver.resolve(ty)),
            member_name(member)
        );
        Error::ill_typed(member_span(member), message)
    }

    fn field(&mut self, access: &syn::ExprField) -> Result<ExprId> {
        let base = self.expr(&access.base, None)?;
        let found = self.deref_until(base, |this, ty| match ty.head {
            Head::Adt(def) if this.program.adt(def)?.is_enum => Ok(None),
            _ => this.find_field(ty, 0, &access.member),
        })?;
        let (place, (index, ty)) =
            found.ok_or_else(|| self.no_field(&self.ty(base), &access.member))?;
        let owner = self.solver.shallow(&self.ty(place));
        if let Head::Adt(def) = owner.head
            && let visibility = self.program.adt(def)?.variants[0].fields[index].visibility
            && !self.types.names.surely_sees(&self.program.def(def).names, visibility)
        {
            let span = member_span(&access.member);
            let steps = self.deref_steps(&owner, span)?;
            self.claim_no_impl(&steps[steps.len() - 1], Lang::Deref, None, span);
            for target in &steps[1..] {
                if self.find_field(target, 0, &access.member)?.is_some() {
                    return Err(privacy_decides(&member_name(&access.member), span));
                }
            }
        }
        Ok(self.push(ExprKind::Field(place, index), ty, self.span(base)))
    }
}

/// rustc passes over a field that is out of sight.
fn privacy_decides(name: &str, span: Span) -> Error {
    let message = format!(
        "a kernel cannot tell whether this `{name}` is the private one of another module; rename that one, or make it `pub`"
    );
    Error::unsupported(span, message)
}

fn member_span(member: &syn::Member) -> Span {
    match member {
        syn::Member::Named(ident) => ident.span(),
        syn::Member::Unnamed(index) => index.span,
    }
}

fn unsupported(expr: &Expr) -> Error {
    match expr {
        Expr::Async(_) | Expr::Await(_) => Error::unsupported(
            expr.span(),
            "kernels cannot be asynchronous; compute the value directly",
        ),
        Expr::RawAddr(_) => Error::unsupported(
            expr.span(),
            "kernels cannot use raw pointers; use a reference or a slice",
        ),
        _ => Error::ill_typed(expr.span(), "this expression is not stable Rust"),
    }
}
