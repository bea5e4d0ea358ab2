//! Paths in expressions and patterns.

use proc_macro2::Span;
use syn::{PathArguments, QSelf};

use super::Checker;
use crate::front::claims::{Claim, Site};
use crate::front::error::{Error, Result};
use crate::front::items::{DefId, Omitted, Resolved, Syntax, kernel_as_function};
use crate::front::library::names::Position;
use crate::front::link::INSTANCE;
use crate::front::solve::VarKind;
use crate::front::syntax::name;
use crate::front::syntax::scope::Path;
use crate::front::tree::{ExprId, ExprKind};
use crate::front::ty::{Head, Ty};

/// What a path names, other than a local.
pub enum Named {
    /// A function or a constant, with its generic arguments.
    Item(DefId, Vec<Ty>),
    /// A struct, or a variant of an enum.
    Variant(Ty, usize),
    ConstParam(Ty, Ty),
    FloatConstant,
}

fn span_of(path: &syn::Path) -> Span {
    path.segments[0].ident.span()
}

impl Checker<'_> {
    pub(super) fn value_path(&mut self, qself: Option<&QSelf>, path: &syn::Path) -> Result<ExprId> {
        let span = span_of(path);
        if let Some(local) = path
            .get_ident()
            .filter(|_| qself.is_none())
            .and_then(|ident| self.visible.get(&name(ident)))
        {
            return Ok(self.local(local, span));
        }
        let named = self.named(qself, path, Position::Value)?;
        self.named_value(named, path)
    }

    pub(super) fn named_value(&mut self, named: Named, path: &syn::Path) -> Result<ExprId> {
        let span = span_of(path);
        match named {
            Named::Item(def, args) if matches!(self.program.def(def).syntax, Syntax::Fn { .. }) => {
                let (function, owner) = (self.program.def(def), self.program.def(self.owner));
                if function.names.is_kernel() && owner.name != INSTANCE {
                    return Err(kernel_as_function(&function.name, span));
                }
                self.function_value(def, args, span)
            }
            Named::Item(def, args) => {
                self.solver.require_bounds(def, &args, span)?;
                let ty = self.solver.instantiate(&self.program.type_of(def)?.subst(&args), span);
                Ok(self.push(ExprKind::Const(Ty::new(Head::Item(def), args)), ty, span))
            }
            Named::Variant(ty, variant) => Ok(match ty.head {
                Head::Adt(def) if self.program.adt(def)?.variants[variant].is_tuple => {
                    self.guide_by_bounds(&ty, span)?;
                    self.push(
                        ExprKind::Function,
                        ty.with_head(Head::Constructor(def, variant as u32)),
                        span,
                    )
                }
                _ => self.push(
                    ExprKind::Aggregate { variant, fields: Vec::new(), base: None },
                    ty,
                    span,
                ),
            }),
            Named::ConstParam(param, ty) => Ok(self.push(ExprKind::Const(param), ty, span)),
            Named::FloatConstant => {
                let ty = self.solver.var(VarKind::Float);
                let last = &path.segments[path.segments.len() - 1];
                self.body.claims.sites.push((Site::of(last), Claim::Literal(ty.clone())));
                let expr = self.push(ExprKind::Function, ty, span);
                self.float_constants.push((expr, name(&last.ident)));
                Ok(expr)
            }
        }
    }

    /// Whether a type is that of a bare `PI`, which rustc knows already.
    pub(super) fn is_of_float_constant(&self, ty: &Ty) -> bool {
        let ty = self.solver.shallow(ty);
        self.float_constants.iter().any(|it| self.solver.shallow(&self.ty(it.0)) == ty)
    }

    /// Makes each bare `PI` the constant of the type that was inferred for it.
    pub(super) fn settle_float_constants(&mut self) -> Result<()> {
        for (expr, name) in std::mem::take(&mut self.float_constants) {
            let Some(float) = self.solver.shallow(&self.ty(expr)).head.name() else {
                let message = format!(
                    "a kernel cannot see which `{name}` was imported; write `core::f32::consts::{name}` or its `f64` twin"
                );
                return Err(Error::unsupported(self.span(expr), message));
            };
            self.body.exprs[expr].kind = ExprKind::Const(Ty::leaf(Head::Item(
                self.program.library_item(&format!("{float}::consts"), &name)?,
            )));
        }
        Ok(())
    }

    /// The path of a struct literal, or of a pattern with fields.
    pub(super) fn variant_path(
        &mut self,
        qself: Option<&QSelf>,
        path: &syn::Path,
        position: Position,
    ) -> Result<(Ty, usize)> {
        match self.named(qself, path, position)? {
            Named::Variant(ty, variant) => Ok((ty, variant)),
            _ => Err(Error::ill_typed(span_of(path), "expected a struct or a variant")),
        }
    }

    pub(super) fn named(
        &mut self,
        qself: Option<&QSelf>,
        path: &syn::Path,
        position: Position,
    ) -> Result<Named> {
        let (len, span) = (path.segments.len(), span_of(path));
        let last = &path.segments[len - 1];
        let owner = match qself {
            Some(qself) if qself.position > 0 && qself.position + 1 == len => {
                let bound = self.types.trait_ref(
                    &self.types.ty(&qself.ty)?,
                    path,
                    qself.position,
                    Omitted::Default,
                )?;
                return self.trait_member(&bound, last);
            }
            Some(qself) => self.types.qualified(qself, path, len - 1)?,
            None => match self.lexical(&path.segments[0].ident, len)? {
                Some(ty) if len == 1 => return self.type_as_value(ty, span),
                Some(ty) => self.types.associated(ty, path, 1..len - 1)?,
                None => {
                    let resolution =
                        self.program.resolve(&self.types.names, Path::new(path, len), position)?;
                    let used = len - resolution.unresolved;
                    let segment = &path.segments[used - 1];
                    if used == len {
                        self.refuse_type_for_value(resolution.resolved, &last.ident, position)?;
                    }
                    match resolution.resolved {
                        Resolved::FloatConstant => return Ok(Named::FloatConstant),
                        Resolved::Variant(def, variant) => {
                            // The arguments may follow the enum's name or the variant's.
                            let written = path
                                .segments
                                .iter()
                                .rev()
                                .take(2)
                                .map(|segment| &segment.arguments)
                                .find(|args| !args.is_none());
                            let args = self.generic_args(
                                def,
                                Vec::new(),
                                written.unwrap_or(&PathArguments::None),
                                span,
                            )?;
                            return Ok(Named::Variant(Ty::new(Head::Adt(def), args), variant));
                        }
                        Resolved::Def(def)
                            if matches!(
                                self.program.def(def).syntax,
                                Syntax::Fn { .. } | Syntax::Const { .. }
                            ) =>
                        {
                            return Ok(Named::Item(
                                def,
                                self.generic_args(def, Vec::new(), &segment.arguments, span)?,
                            ));
                        }
                        Resolved::Def(def)
                            if matches!(self.program.def(def).syntax, Syntax::Trait { .. }) =>
                        {
                            let args = self.types.args(
                                def,
                                vec![self.program.placeholder()],
                                &segment.arguments,
                                Omitted::Inferred,
                            )?;
                            return self.trait_member(&Ty::new(Head::Item(def), args), last);
                        }
                        resolved => {
                            let ty = self.types.resolved(resolved, segment, Omitted::Inferred)?;
                            if used == len {
                                return self.type_as_value(ty, span);
                            }
                            self.types.associated(ty, path, used..len - 1)?
                        }
                    }
                }
            },
        };
        self.type_member(&owner, path, position)
    }

    /// An alias, what is written with braces, and a struct with a field out of reach hide no value from rustc.
    fn refuse_type_for_value(
        &self,
        found: Resolved,
        name: &syn::Ident,
        position: Position,
    ) -> Result<()> {
        let is_type = match found {
            _ if position != Position::Value || self.in_library => false,
            Resolved::Variant(def, variant) => self.program.adt(def)?.variants[variant].has_braces,
            Resolved::Def(def) => match &self.program.def(def).syntax {
                Syntax::Adt(adt) => match &adt.data {
                    syn::Data::Struct(it) if it.semi_token.is_some() => {
                        it.fields
                            .iter()
                            .any(|field| matches!(field.vis, syn::Visibility::Inherited))
                            && self.types.names.surely_misses(&self.program.def(def).names)
                    }
                    _ => true,
                },
                Syntax::Alias { .. } | Syntax::Trait { .. } => true,
                _ => false,
            },
            Resolved::Primitive(_) | Resolved::FloatConstant => false,
        };
        if !is_type {
            return Ok(());
        }
        let message = format!(
            "in a kernel the type `{name}` hides the value of that name; write the value's path, or rename one of them"
        );
        Err(Error::ill_typed(name.span(), message))
    }

    /// `reduce = max` means the built-in one, which its author may not expect beside a function of that name.
    pub(super) fn refuse_rival_reducer(&self, name: &syn::Ident) -> Result<()> {
        let path = Path::new(&name.clone().into(), 1);
        let found = self.program.resolve(&self.types.names, path, Position::Value);
        let Ok(Resolved::Def(def)) = found.map(|it| it.resolved) else { return Ok(()) };
        let def = self.program.def(def);
        if def.is_library() || def.names.is_kernel() || !matches!(def.syntax, Syntax::Fn { .. }) {
            return Ok(());
        }
        let message = format!(
            "this is the built-in `{name}`, and a `#[device] fn {name}` is in scope too; write `self::{name}` to mean that function, or rename it"
        );
        Err(Error::unsupported(name.span(), message))
    }

    /// The parameter or the `Self` that starts a path of `len` segments. Alone, a name is a value's.
    fn lexical(&self, first: &syn::Ident, len: usize) -> Result<Option<Ty>> {
        if len == 1 && first != "Self" {
            Ok(self.types.const_param(first))
        } else {
            self.types.lexical(first)
        }
    }

    /// A path that ends in a type's name: a constructor, or a constant parameter.
    fn type_as_value(&mut self, ty: Ty, span: Span) -> Result<Named> {
        if let Head::Param(index) = ty.head
            && let Some(param_ty) = self.types.const_param_type(index)
        {
            return Ok(Named::ConstParam(ty, param_ty));
        }
        let ty = self.solver.instantiate(&ty, span);
        let ty = self.known(&ty, span)?;
        match ty.head {
            Head::Adt(def) if !self.program.adt(def)?.is_enum => Ok(Named::Variant(ty, 0)),
            _ => Err(Error::ill_typed(span, "expected a value")),
        }
    }

    fn trait_member(&mut self, bound: &Ty, segment: &syn::PathSegment) -> Result<Named> {
        let (span, name) = (segment.ident.span(), name(&segment.ident));
        let member = bound.def().map(|def| self.program.member(def, &name)).transpose()?.flatten();
        let member = member.ok_or_else(|| {
            Error::unsupported(span, format!("kernels know no `{name}` in this trait"))
        })?;
        let inherited = self.solver.instantiate(bound, span).args().to_vec();
        Ok(Named::Item(member, self.generic_args(member, inherited, &segment.arguments, span)?))
    }

    fn type_member(&mut self, ty: &Ty, path: &syn::Path, position: Position) -> Result<Named> {
        let segment = &path.segments[path.segments.len() - 1];
        let (span, name) = (segment.ident.span(), name(&segment.ident));
        let ty = self.solver.instantiate(ty, span);
        let ty = self.current(&ty)?;
        if let Head::Adt(def) = ty.head
            && let Some(variant) = self.program.variant_named(def, &name)
        {
            return Ok(Named::Variant(ty, variant));
        }
        let (member, inherited, is_doubtful) = self.associated_item(&ty, &name, span)?;
        self.claim_member(path, &ty, member, is_doubtful)?;
        if matches!(self.program.def(member).syntax, Syntax::Alias { .. }) {
            self.refuse_type_for_value(Resolved::Def(member), &segment.ident, position)?;
            return self.type_as_value(Ty::new(Head::Projection(member), inherited), span);
        }
        Ok(Named::Item(member, self.generic_args(member, inherited, &segment.arguments, span)?))
    }
}
