//! Reads written types and bounds.

use std::ops::Range;
use std::rc::Rc;

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{GenericArgument, PathArguments, PathSegment, Type, TypeParamBound};

use super::generics::{Bounded, ParamKind};
use super::{DefId, Generics, Names, Program, Resolved, Syntax};
use crate::front::error::{Error, Result};
use crate::front::library::names::Position;
use crate::front::syntax::scope::Path;
use crate::front::syntax::{macros, name, unparenthesised};
use crate::front::ty::{Head, Mutability, Predicate, Ty};

/// Traits that every type is taken to have, since nothing in a kernel depends on them.
const UNIVERSAL: &[&str] = &[
    "Sized", "Send", "Sync", "Unpin", "Debug", "Display", "LowerHex", "UpperHex", "Binary",
    "LowerExp", "UpperExp", "Octal", "Element", "Returns", "Scalar",
];

/// A bound on a type by one of those.
#[derive(Clone, PartialEq)]
pub struct Trusted {
    pub ty: Ty,
    /// The trait's.
    pub name: &'static str,
}

/// What it means to write no generic arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Omitted {
    /// In a type: the parameters' defaults.
    Default,
    /// In an expression or a pattern: whatever is inferred.
    Inferred,
}

/// The place in the source where types are written.
pub struct TypeContext<'p> {
    program: &'p Program<'p>,
    owner: DefId,
    pub names: Names,
    pub generics: Rc<Generics>,
}

impl<'p> TypeContext<'p> {
    pub fn new(program: &'p Program<'p>, owner: DefId) -> Result<Self> {
        Ok(TypeContext {
            program,
            owner,
            names: program.def(owner).names.clone(),
            generics: program.generics(owner)?,
        })
    }

    pub(super) fn without_generics(program: &'p Program<'p>, owner: DefId, names: &Names) -> Self {
        TypeContext { program, owner, names: names.clone(), generics: Rc::default() }
    }

    pub fn ty(&self, ty: &Type) -> Result<Ty> {
        let _depth = self.program.descend(Span::call_site())?;
        let refuse = |message| Err(Error::unsupported(ty.span(), message));
        Ok(match ty {
            Type::Path(syn::TypePath { qself: None, path }) => {
                self.path(path, path.segments.len(), Omitted::Default)?
            }
            Type::Path(syn::TypePath { qself: Some(qself), path }) => {
                self.qualified(qself, path, path.segments.len())?
            }
            Type::Reference(ty) => {
                Ty::reference(Mutability::of(&ty.mutability), self.ty(&ty.elem)?)
            }
            Type::Slice(ty) => Ty::slice(self.ty(&ty.elem)?),
            Type::Array(ty) => {
                Ty::new(Head::Array, vec![self.ty(&ty.elem)?, self.constant(&ty.len, &Ty::USIZE)?])
            }
            Type::Tuple(ty) => Ty::new(
                Head::Tuple,
                ty.elems.iter().map(|field| self.ty(field)).collect::<Result<_>>()?,
            ),
            Type::Paren(ty) => self.ty(&ty.elem)?,
            Type::Group(ty) => self.ty(&ty.elem)?,
            Type::Never(_) => Ty::NEVER,
            Type::Infer(_) => self.program.placeholder(),
            Type::ImplTrait(ty) => self.impl_trait(ty)?,
            Type::TraitObject(_) => {
                return refuse("kernels cannot use `dyn`; use a generic parameter or an enum");
            }
            Type::BareFn(ty) if ty.unsafety.is_some() || ty.abi.is_some() => {
                return refuse(
                    "kernels cannot use pointers to `unsafe` or `extern` functions; use a closure",
                );
            }
            Type::BareFn(ty) => {
                let inputs =
                    ty.inputs.iter().map(|input| self.ty(&input.ty)).collect::<Result<_>>()?;
                Ty::new(
                    Head::FnPointer,
                    vec![Ty::new(Head::Tuple, inputs), self.output(&ty.output)?],
                )
            }
            Type::Ptr(_) => {
                return refuse("kernels cannot use raw pointers; use a reference or a slice");
            }
            Type::Macro(call) => return Err(macros::unexpanded(&call.mac)),
            _ => return refuse("kernels cannot use this kind of type"),
        })
    }

    pub fn output(&self, output: &syn::ReturnType) -> Result<Ty> {
        match output {
            syn::ReturnType::Default => Ok(Ty::UNIT),
            syn::ReturnType::Type(_, ty) => self.ty(ty),
        }
    }

    /// An anonymous parameter, or else a new opaque type.
    pub(super) fn impl_trait(&self, ty: &syn::TypeImplTrait) -> Result<Ty> {
        let is_it = |kind: &ParamKind| matches!(kind, ParamKind::Anonymous(syntax) if std::ptr::eq(*syntax, ty));
        if let Some(index) = self.generics.params.iter().position(|param| is_it(&param.kind)) {
            return Ok(Ty::leaf(Head::Param(index as u32)));
        }
        let syntax = Syntax::Opaque(ty.bounds.iter().cloned().collect());
        let def = self.program.declare(
            String::new(),
            ty.impl_token.span,
            Some(self.owner),
            self.names.clone(),
            syntax,
        );
        Ok(Ty::new(Head::Opaque(def), self.generics.identity()))
    }

    /// A constant argument of type `ty`.
    pub fn constant(&self, value: &syn::Expr, ty: &Ty) -> Result<Ty> {
        match unparenthesised(value) {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(int), .. })
                if !int.base10_digits().starts_with('-') =>
            {
                return Ok(Ty::leaf(Head::Const(int.base10_parse()?)));
            }
            syn::Expr::Infer(_) => return Ok(self.program.placeholder()),
            syn::Expr::Block(block) => {
                if let [syn::Stmt::Expr(inner, None)] = &block.block.stmts[..] {
                    return self.constant(inner, ty);
                }
            }
            syn::Expr::Path(path) => {
                if let Some(param) = path.path.get_ident().and_then(|ident| self.const_param(ident))
                {
                    return Ok(param);
                }
            }
            _ => {}
        }
        let syntax = Syntax::Anonymous { ty: ty.clone(), value: Box::new(value.clone()) };
        let def = self.program.declare(
            String::new(),
            value.span(),
            Some(self.owner),
            self.names.clone(),
            syntax,
        );
        let constant = Ty::new(Head::Item(def), self.generics.identity());
        let bytes = &(self.program.evaluate)(self.program, &constant)?.bytes;
        if bytes.iter().skip(8).any(|&byte| byte != 0) {
            let message =
                "in kernels a 128-bit constant argument or discriminant must fit in a `u64`";
            return Err(Error::unsupported(value.span(), message));
        }
        Ok(Ty::leaf(Head::Const(
            bytes.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        )))
    }

    pub fn param(&self, name: &str) -> Option<Ty> {
        self.generics.position(name).map(|index| Ty::leaf(Head::Param(index as u32)))
    }

    /// The parameter that a name means as a value.
    pub fn const_param(&self, ident: &syn::Ident) -> Option<Ty> {
        self.param(&name(ident)).filter(|param| self.is_const(param))
    }

    fn is_const(&self, param: &Ty) -> bool {
        matches!(param.head, Head::Param(index) if self.const_param_type(index).is_some())
    }

    /// The type of a constant parameter.
    pub fn const_param_type(&self, index: u32) -> Option<Ty> {
        match &self.generics.params[index as usize].kind {
            ParamKind::Const { ty, .. } => Some(ty.clone()),
            _ => None,
        }
    }

    /// The owner, then the items that it is part of.
    fn owners(&self) -> impl Iterator<Item = DefId> {
        std::iter::successors(Some(self.owner), |&id| self.program.def(id).parent)
    }

    /// A generic parameter or `Self`.
    pub fn lexical(&self, ident: &syn::Ident) -> Result<Option<Ty>> {
        let name = name(ident);
        match self.param(&name).filter(|param| !self.is_const(param)) {
            None if name == "Self" => {
                self.program.type_of(self.owners().last().unwrap_or(self.owner)).map(Some)
            }
            param => Ok(param),
        }
    }

    /// The type that a path's first `len` segments name.
    pub fn path(&self, path: &syn::Path, len: usize, omitted: Omitted) -> Result<Ty> {
        let (ty, used) = match self.lexical(&path.segments[0].ident)? {
            Some(ty) => (ty, 1),
            None => {
                let resolution =
                    self.program.resolve(&self.names, Path::new(path, len), Position::Type)?;
                let used = len - resolution.unresolved;
                (self.resolved(resolution.resolved, &path.segments[used - 1], omitted)?, used)
            }
        };
        self.associated(ty, path, used..len)
    }

    /// The type that a resolved segment names.
    pub fn resolved(
        &self,
        resolved: Resolved,
        segment: &PathSegment,
        omitted: Omitted,
    ) -> Result<Ty> {
        match resolved {
            Resolved::Primitive(head) => Ok(Ty::leaf(head)),
            Resolved::Def(def)
                if matches!(
                    self.program.def(def).syntax,
                    Syntax::Adt(_) | Syntax::Alias { .. }
                ) =>
            {
                Ok(self.program.type_of(def)?.subst(&self.args(
                    def,
                    Vec::new(),
                    &segment.arguments,
                    omitted,
                )?))
            }
            _ => Err(Error::ill_typed(
                segment.ident.span(),
                format!("`{}` is not a type", segment.ident),
            )),
        }
    }

    /// `<T as Trait>::Name` or `<T>::Name`, as far as the path's first `len` segments.
    pub fn qualified(&self, qself: &syn::QSelf, path: &syn::Path, len: usize) -> Result<Ty> {
        let ty = self.ty(&qself.ty)?;
        if qself.position == 0 {
            let is_self = qself.ty.to_token_stream().to_string() == "Self";
            return self.follow(ty, is_self, path, 0..len);
        }
        let bound = self.trait_ref(&ty, path, qself.position, Omitted::Default)?;
        let ident = &path.segments[qself.position].ident;
        let projection = self.project(&bound, &name(ident))?.ok_or_else(|| no_such_type(ident))?;
        let projection =
            self.with_own_args(projection, &path.segments[qself.position].arguments)?;
        self.associated(projection, path, qself.position + 1..len)
    }

    /// Follows segments that name associated types.
    pub fn associated(&self, ty: Ty, path: &syn::Path, segments: Range<usize>) -> Result<Ty> {
        self.follow(ty, path.segments[0].ident == "Self", path, segments)
    }

    /// `is_self` tells that the type is written as `Self`.
    fn follow(
        &self,
        mut ty: Ty,
        is_self: bool,
        path: &syn::Path,
        segments: Range<usize>,
    ) -> Result<Ty> {
        for index in segments {
            let ident = &path.segments[index].ident;
            let found = self.find_projection(&ty, is_self, &name(ident))?;
            ty = found.ok_or_else(|| no_such_type(ident))?;
            ty = self.with_own_args(ty, &path.segments[index].arguments)?;
        }
        Ok(ty)
    }

    /// A generic associated type takes its own arguments after its trait's.
    fn with_own_args(&self, projection: Ty, written: &PathArguments) -> Result<Ty> {
        let Some(def) = projection.def().filter(|_| !written.is_none()) else {
            return Ok(projection);
        };
        Ok(Ty::new(
            projection.head,
            self.args(def, projection.args().to_vec(), written, Omitted::Default)?,
        ))
    }

    /// `ty::wanted`, by way of the bounds in scope. They are read one at a time, because some of them
    /// may themselves mention the answer.
    ///
    /// In `impl<T> Trait for T`, `Self` has only that trait's types, and `T` only those of its own bounds.
    fn find_projection(&self, ty: &Ty, is_self: bool, wanted: &str) -> Result<Option<Ty>> {
        let outermost = self.program.def(self.owners().last().unwrap_or(self.owner));
        let is_strict = matches!(outermost.syntax, Syntax::Impl { .. }) && !outermost.is_library();
        if let Head::Projection(def) = ty.head {
            let bounds = self.program.bounds(def)?;
            for bound in bounds.iter().filter(|bound| matches!(bound, Predicate::Holds(_))) {
                if let Some(found) = self.project(&bound.subject().subst(ty.args()), wanted)? {
                    return Ok(Some(found));
                }
            }
        }
        for id in self.owners() {
            let def = self.program.def(id);
            let own = match def.syntax {
                Syntax::Trait { .. } => {
                    Some(Ty::new(Head::Item(id), self.program.generics(id)?.identity()))
                }
                Syntax::Impl { .. } | Syntax::Derived { .. }
                    if id != self.owner
                        && (is_self || !is_strict)
                        && self.program.type_of(id)? == *ty =>
                {
                    self.program.implemented(id)?
                }
                _ => None,
            };
            if let Some(found) = own
                .filter(|own| own.inner() == ty)
                .map(|own| self.project(&own, wanted))
                .transpose()?
                .flatten()
            {
                return Ok(Some(found));
            }
            let context =
                TypeContext { names: def.names.clone(), generics: self.generics.clone(), ..*self };
            for (bounded, bound) in def.written_bounds() {
                if let Bounded::Param(ident) = bounded
                    && !(is_strict && (is_self || ident == "Self"))
                    && context.lexical(ident)?.as_ref() == Some(ty)
                    && let Some(found) = context.project_through(ty, bound, wanted)?
                {
                    return Ok(Some(found));
                }
            }
        }
        // In an impl's own `where` clause.
        match self.program.def(self.owner).syntax {
            Syntax::Impl { .. } if self.program.type_of(self.owner)? == *ty => Ok(self
                .program
                .implemented(self.owner)?
                .map(|own| self.project(&own, wanted))
                .transpose()?
                .flatten()),
            _ => Ok(None),
        }
    }

    /// `ty::wanted` by way of one written bound, whose arguments are read only if it leads there.
    fn project_through(&self, ty: &Ty, bound: &TypeParamBound, wanted: &str) -> Result<Option<Ty>> {
        match bound {
            TypeParamBound::Trait(bound) if self.declares(&bound.path, wanted)? => self.project(
                &self.trait_ref(ty, &bound.path, bound.path.segments.len(), Omitted::Default)?,
                wanted,
            ),
            _ => Ok(None),
        }
    }

    /// Whether a trait or one of its supertraits has this associated type.
    fn declares(&self, path: &syn::Path, wanted: &str) -> Result<bool> {
        let _depth = self.program.descend(Span::call_site())?;
        let Ok(id) = self.trait_def(path, path.segments.len()) else { return Ok(false) };
        let def = self.program.def(id);
        let context = TypeContext::without_generics(self.program, id, &def.names);
        let mut found = def.members().iter().any(|member| member.is_type && member.name == wanted);
        for bound in def.supertraits() {
            found = found
                || matches!(bound, TypeParamBound::Trait(bound) if context.declares(&bound.path, wanted)?);
        }
        Ok(found)
    }

    /// An associated type of a trait or of one of its supertraits.
    fn project(&self, bound: &Ty, wanted: &str) -> Result<Option<Ty>> {
        let Head::Item(id) = bound.head else { return Ok(None) };
        let def = self.program.def(id);
        if def.members().iter().any(|member| member.is_type && member.name == wanted) {
            return Ok(self
                .program
                .member(id, wanted)?
                .map(|member| bound.with_head(Head::Projection(member))));
        }
        let context = TypeContext::new(self.program, id)?;
        for supertrait in def.supertraits() {
            if let Some(found) =
                context.project_through(&Ty::leaf(Head::Param(0)), supertrait, wanted)?
            {
                return Ok(Some(found.subst(bound.args())));
            }
        }
        Ok(None)
    }

    fn trait_def(&self, path: &syn::Path, len: usize) -> Result<DefId> {
        match self.program.resolve(&self.names, Path::new(path, len), Position::Trait)?.resolved {
            Resolved::Def(id) if matches!(self.program.def(id).syntax, Syntax::Trait { .. }) => {
                Ok(id)
            }
            _ => Err(Error::ill_typed(path.span(), "expected a trait")),
        }
    }

    /// The trait that a path's first `len` segments name, for a `Self`.
    pub fn trait_ref(&self, ty: &Ty, path: &syn::Path, len: usize, omitted: Omitted) -> Result<Ty> {
        let id = self.trait_def(path, len)?;
        Ok(Ty::new(
            Head::Item(id),
            self.args(id, vec![ty.clone()], &path.segments[len - 1].arguments, omitted)?,
        ))
    }

    /// Adds what a bound says of a type.
    pub(super) fn bound(
        &self,
        ty: &Ty,
        bound: &TypeParamBound,
        out: &mut Vec<Predicate>,
    ) -> Result<()> {
        self.split_bound(ty, bound, out, &mut Vec::new())
    }

    /// The same, with the traits that are taken on trust in a list of their own.
    pub(super) fn split_bound(
        &self,
        ty: &Ty,
        bound: &TypeParamBound,
        out: &mut Vec<Predicate>,
        trusted: &mut Vec<Trusted>,
    ) -> Result<()> {
        let TypeParamBound::Trait(syn::TraitBound {
            path,
            modifier: syn::TraitBoundModifier::None,
            ..
        }) = bound
        else {
            return Ok(());
        };
        let holds = self.trait_ref(ty, path, path.segments.len(), Omitted::Default)?;
        if let Some(def) = holds.def().map(|id| self.program.def(id))
            && let Some(&name) = UNIVERSAL.iter().find(|name| def.is_named(name))
        {
            trusted.extend((name != "Sized").then(|| Trusted { ty: ty.clone(), name }));
            return Ok(());
        }
        out.push(Predicate::Holds(holds.clone()));
        let project = |wanted: &str| {
            self.project(&holds, wanted)?
                .ok_or_else(|| Error::ill_typed(path.span(), format!("no type `{wanted}`")))
        };
        let named = |ident, written: &Option<_>| {
            let written =
                written.clone().map_or(PathArguments::None, PathArguments::AngleBracketed);
            self.with_own_args(project(&name(ident))?, &written)
        };
        match &path.segments[path.segments.len() - 1].arguments {
            PathArguments::None => {}
            PathArguments::Parenthesized(sugar) => {
                out.push(Predicate::Equals(project("Output")?, self.output(&sugar.output)?))
            }
            PathArguments::AngleBracketed(list) => {
                for arg in &list.args {
                    match arg {
                        GenericArgument::AssocType(arg) => out.push(Predicate::Equals(
                            named(&arg.ident, &arg.generics)?,
                            self.ty(&arg.ty)?,
                        )),
                        GenericArgument::Constraint(arg) => {
                            let projection = named(&arg.ident, &arg.generics)?;
                            arg.bounds.iter().try_for_each(|bound| {
                                self.split_bound(&projection, bound, out, trusted)
                            })?;
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }

    /// An item's generic arguments: those that it inherits, then those written, then the rest.
    pub fn args(
        &self,
        id: DefId,
        mut args: Vec<Ty>,
        written: &PathArguments,
        omitted: Omitted,
    ) -> Result<Vec<Ty>> {
        let generics = self.program.generics(id)?;
        let inherited = args.len();
        match written {
            PathArguments::None => {}
            PathArguments::Parenthesized(sugar) => {
                args.push(Ty::new(
                    Head::Tuple,
                    sugar.inputs.iter().map(|input| self.ty(input)).collect::<Result<_>>()?,
                ));
            }
            PathArguments::AngleBracketed(list) => {
                for arg in list.args.iter().filter(|arg| {
                    matches!(arg, GenericArgument::Type(_) | GenericArgument::Const(_))
                }) {
                    args.push(
                        match (generics.params.get(args.len()).map(|param| &param.kind), arg) {
                            (Some(ParamKind::Const { ty, .. }), GenericArgument::Const(value)) => {
                                self.constant(value, ty)?
                            }
                            // A lone name parses as a type.
                            (Some(ParamKind::Const { ty, .. }), _) => {
                                self.constant(&syn::parse_quote!(#arg), ty)?
                            }
                            (Some(_), GenericArgument::Type(ty)) => self.ty(ty)?,
                            _ => {
                                return Err(Error::ill_typed(
                                    arg.span(),
                                    "unexpected generic argument",
                                ));
                            }
                        },
                    );
                }
            }
        }
        let use_defaults = omitted == Omitted::Default || args.len() > inherited;
        for param in generics.params.iter().skip(args.len()) {
            let default = match &param.kind {
                ParamKind::Type { default: Some(default) } if use_defaults => {
                    TypeContext::new(self.program, id)?.ty(default)?
                }
                ParamKind::Const { default: Some(default), ty } if use_defaults => {
                    TypeContext::new(self.program, id)?.constant(default, ty)?
                }
                _ => self.program.placeholder(),
            };
            args.push(default.subst(&args));
        }
        Ok(args)
    }
}

fn no_such_type(ident: &syn::Ident) -> Error {
    Error::ill_typed(ident.span(), format!("cannot find the associated type `{ident}`"))
}
