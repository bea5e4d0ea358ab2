//! Turns parsed items into definitions.

use std::cell::RefCell;
use std::rc::Rc;

use kernel_ir::Id;
use proc_macro2::{Span, TokenStream};
use rustc_hash::FxHashMap;
use syn::spanned::Spanned;
use syn::{
    ImplItem, ImplItemConst, ImplItemFn, Item, Signature, TraitItem, TraitItemConst, TraitItemFn,
};

use super::{
    Def, DefId, FnBody, Home, Known, Member, MemberSource, Names, Origin, Program, Syntax,
};
use crate::front::error::{Error, Result};
use crate::front::library::{EntryId, Kind, Lang, Method, Text, library, names};
use crate::front::link::{Unit, UnitId};
use crate::front::syntax::attributes::{
    UNSEEN_MACRO, allowed_lints, has_macro, never_inline, tracks_caller,
};
use crate::front::syntax::scope::{Declared, Imports, Scope};
use crate::front::syntax::{Visibility, item_attributes, item_ident, macros, name, parse_own};

impl Names {
    pub(super) fn library(module: &'static str) -> Self {
        let scope = Scope::of_package(Vec::new(), Imports::default());
        Names { scope: Rc::new(scope), origin: Origin::Library(module), home: None }
    }
}

impl Member {
    pub(super) fn derived(name: &'static str, code: TokenStream) -> Self {
        Member {
            name: name.into(),
            is_type: false,
            visibility: Visibility::Everywhere,
            source: RefCell::new(MemberSource::Derived(code)),
        }
    }

    /// One that a macro may make or change, so that asking for it gives this error. With no name, it may be any.
    fn unexpanded(name: String, error: Error) -> Self {
        Member {
            name: name.into(),
            is_type: false,
            visibility: Visibility::Everywhere,
            source: RefCell::new(MemberSource::Unexpanded(error)),
        }
    }

    /// One under an attribute macro.
    fn unseen(name: String, span: Span) -> Self {
        Member::unexpanded(name, Error::unsupported(span, UNSEEN_MACRO))
    }

    fn parsed(ident: &syn::Ident, syntax: Syntax) -> Self {
        let is_type = matches!(syntax, Syntax::Alias { .. });
        Member {
            name: name(ident).into(),
            is_type,
            visibility: Visibility::Everywhere,
            source: RefCell::new(MemberSource::Parsed(ident.span(), syntax)),
        }
    }
}

impl Def {
    /// Why it cannot be told whether a trait or an impl has a member of this name, if it cannot.
    pub fn doubt_about(&self, name: &str) -> Option<Error> {
        // The library has no macros, and many members.
        if self.is_library() || self.members().iter().any(|member| member.name == name) {
            return None;
        }
        self.members().iter().find_map(|member| match &*member.source.borrow() {
            MemberSource::Unexpanded(error) => Some(error.clone()),
            _ => None,
        })
    }
}

impl Program<'_> {
    fn next_id(&self, skip: usize) -> DefId {
        DefId::new(self.defs.borrow().len() + skip)
    }

    pub(super) fn declare(
        &self,
        name: String,
        span: Span,
        parent: Option<DefId>,
        names: Names,
        syntax: Syntax,
    ) -> DefId {
        self.defs.borrow_mut().push(Rc::new(Def {
            name,
            span,
            parent,
            names,
            syntax,
            entry: None,
            known: Known::default(),
        }))
    }

    /// Declares a kernel's units, and gives their definitions in order.
    pub fn declare_units(&self, units: &[Unit]) -> Result<Vec<DefId>> {
        let positions: FxHashMap<UnitId, usize> =
            units.iter().enumerate().map(|(index, unit)| (unit.id, index)).collect();
        let (mut imports, mut items) = (Vec::new(), Vec::new());
        for unit in units {
            let mut file = syn::parse2::<syn::File>(unit.source.stream())?;
            items.push(
                file.items
                    .pop()
                    .ok_or_else(|| Error::internal(Span::call_site(), "a linked unit is empty"))?,
            );
            imports.push(Imports::of(&file.items));
        }
        // First, because declaring these moves the ids of the units.
        let exported = items.iter().map(|item| self.exported(item)).collect::<Result<Vec<_>>>()?;
        let def_of = |index: usize| exported[index].unwrap_or(self.next_id(index));
        let names = units.iter().zip(imports).zip(&items).map(|((unit, imports), item)| {
            let (mut declared, mut paths) = (Vec::new(), Vec::new());
            for (path, index) in unit
                .links
                .iter()
                .filter_map(|link| Some((link.key.clone(), *positions.get(&link.unit)?)))
            {
                match path.contains(':') {
                    true => paths.push((path, def_of(index))),
                    false => {
                        let mut item = Declared::new(path, &items[index], def_of(index));
                        item.is_linked = units[index].id.package() != unit.id.package();
                        declared.push(item);
                    }
                }
            }
            Names {
                scope: Rc::new(Scope::of_package(declared, imports)),
                origin: Origin::User(Rc::new(paths)),
                home: Some(Rc::new(Home {
                    unit: unit.id,
                    modules: unit.modules.clone(),
                    krate: unit.krate,
                    is_kernel: unit.is_kernel,
                    is_before_2021: unit.is_before_2021,
                    notes: unit.notes.clone(),
                    allowed: allowed_lints(item),
                })),
            }
        });
        let names: Vec<Names> = names.collect();
        Ok(items
            .into_iter()
            .zip(names)
            .map(|(item, names)| self.declare_item(item, names))
            .collect())
    }

    /// The library's item that a unit stands for, if that is a `use`: of a standard item, or of `module::Name`.
    fn exported(&self, item: &Item) -> Result<Option<DefId>> {
        let Some((_, path)) = Imports::of([item]).named.pop() else { return Ok(None) };
        match names::standard_item(&path) {
            Some(entry) => self.library_def(entry).map(Some),
            None => self.library_item(path.name(0), path.name(1)).map(Some),
        }
    }

    /// Declares the items of a block, and gives the names in force inside it and their definitions.
    pub fn declare_block<'i>(
        &self,
        items: impl Iterator<Item = &'i Item> + Clone,
        outer: &Names,
    ) -> Result<(Names, Vec<DefId>)> {
        for item in items.clone() {
            let Item::Mod(module) = item else { continue };
            let is_deeper = |item: &Item| match item {
                Item::Use(item) => !matches!(item.vis, syn::Visibility::Inherited),
                _ => matches!(item, Item::Mod(_) | Item::Macro(_)),
            };
            if module.content.as_ref().is_none_or(|it| it.1.iter().any(is_deeper)) {
                let message = "a module inside a function can hold only items and private imports in device code; move it \
                               out and mark it `#[device]`";
                return Err(Error::unsupported(module.ident.span(), message));
            }
        }
        let (scope, placed) =
            Scope::of_block(items, &outer.scope, &mut |position| self.next_id(position));
        let names = |scope| Names { scope, ..outer.clone() };
        let defs = placed
            .into_iter()
            .map(|(item, scope)| self.declare_item(item.clone(), names(scope)))
            .collect();
        Ok((names(scope), defs))
    }

    /// Adds exactly one definition.
    fn declare_item(&self, item: Item, names: Names) -> DefId {
        let (name, span) = match (&item, item_ident(&item)) {
            (_, Some(ident)) => (name(ident), ident.span()),
            (Item::Impl(item), _) => (String::new(), item.impl_token.span()),
            _ => (String::new(), Span::call_site()),
        };
        let has_macro = has_macro(item_attributes(&item));
        let mut syntax = item_syntax(item);
        match &mut syntax {
            _ if !has_macro => {}
            Syntax::Impl { members, .. } => *members = vec![Member::unseen(String::new(), span)],
            other => *other = Syntax::Unsupported(UNSEEN_MACRO),
        }
        let list = match syntax {
            Syntax::Impl { .. } => Some(&self.user_impls),
            Syntax::Trait { .. } => Some(&self.user_traits),
            _ => None,
        };
        let id = self.declare(name, span, None, names, syntax);
        list.inspect(|list| list.borrow_mut().push(id));
        id
    }

    pub fn library_def(&self, id: EntryId) -> Result<DefId> {
        if let Some(&def) = self.library_defs.borrow().get(id) {
            return Ok(def);
        }
        let entry = library().entry(id);
        self.uses_optional.update(|uses| uses || names::optional_crate(entry.module).is_some());
        let mut syntax = match entry.text {
            Text::Function { signature, body, never_inline } => {
                library_function(signature, body, never_inline, false)?
            }
            Text::Whole(text) => item_syntax(match entry.kind {
                Kind::Impl => Item::Impl(parse_own(text)?),
                Kind::Trait => Item::Trait(parse_own(text)?),
                Kind::Value | Kind::Type => parse_own(text)?,
            }),
        };
        if let Syntax::Trait { members, .. } | Syntax::Impl { members, .. } = &mut syntax {
            members.extend(entry.members.iter().map(|member| Member {
                name: member.name.into(),
                is_type: member.is_type,
                visibility: Visibility::Everywhere,
                source: RefCell::new(MemberSource::Library(member.text)),
            }));
        }
        let def = self.defs.borrow_mut().push(Rc::new(Def {
            name: entry.name.into(),
            span: Span::call_site(),
            parent: None,
            names: Names::library(entry.module),
            syntax,
            entry: Some(entry),
            known: Known::default(),
        }));
        self.library_defs.borrow_mut().insert(id, def);
        Ok(def)
    }

    /// An item of the library whose name is not known until a kernel is compiled.
    pub fn library_item(&self, module: &str, name: &str) -> Result<DefId> {
        self.library_def(library().item(module, name).ok_or_else(|| lacking(name))?)
    }

    pub fn lang(&self, item: Lang) -> Result<DefId> {
        self.library_item(item.module(), item.name())
    }

    pub fn method(&self, Method(owner, name): Method) -> Result<DefId> {
        self.member(self.lang(owner)?, name)?.ok_or_else(|| lacking(name))
    }

    /// The one associated type of an operator's trait: `Output`, or `Deref`'s `Target`.
    pub fn output_of(&self, operator: Lang) -> Result<DefId> {
        let name = if operator == Lang::Deref { "Target" } else { "Output" };
        self.member(self.lang(operator)?, name)?.ok_or_else(|| lacking(name))
    }

    /// The member of a trait or an impl that has this name.
    pub fn member(&self, owner: DefId, name: &str) -> Result<Option<DefId>> {
        let def = self.def(owner);
        let mut namesakes = def.members().iter().filter(|member| member.name == name);
        let Some(member) = namesakes.next() else {
            return def.doubt_about(name).map_or(Ok(None), Err);
        };
        if !def.is_library() && namesakes.any(|other| other.is_type != member.is_type) {
            let message = format!(
                "in a kernel an associated type cannot share the name `{name}` with a value; rename one of them"
            );
            return Err(Error::unsupported(def.span, message));
        }
        let id = self.next_id(0);
        let source_of = |member: Option<Member>| member.map(|member| member.source.into_inner());
        let source = member.source.borrow();
        // The real traits have `#[track_caller]`, which then holds for a user's impls.
        let is_index = [Lang::Index, Lang::IndexMut].iter().any(|it| it.name() == def.name);
        let parsed = match *source {
            MemberSource::Declared(id) => return Ok(Some(id)),
            MemberSource::Unexpanded(ref error) => return Err(error.clone()),
            MemberSource::Parsed(..) => None,
            MemberSource::Library(Text::Function { signature, body, never_inline }) => {
                Some(MemberSource::Parsed(
                    def.span,
                    library_function(signature, body, never_inline, is_index)?,
                ))
            }
            MemberSource::Library(Text::Whole(text)) => source_of(match def.syntax {
                Syntax::Trait { .. } => trait_member(parse_own(text)?),
                _ => impl_member(parse_own(text)?),
            }),
            MemberSource::Derived(ref code) => source_of(impl_member(syn::parse2(code.clone())?)),
        };
        drop(source);
        let own = member.source.replace(MemberSource::Declared(id));
        let MemberSource::Parsed(span, syntax) = parsed.unwrap_or(own) else {
            return Err(Error::internal(def.span, format!("`{name}` is no kind of member")));
        };
        Ok(Some(self.declare(name.into(), span, Some(owner), def.names.clone(), syntax)))
    }
}

fn lacking(name: &str) -> Error {
    Error::internal(Span::call_site(), format!("the library lacks `{name}`"))
}

fn library_function(
    signature: &str,
    body: &'static str,
    never_inline: bool,
    tracks_caller: bool,
) -> Result<Syntax> {
    let body = (!body.is_empty()).then_some(FnBody::Text(body));
    let signature = Box::new(parse_own(signature)?);
    Ok(Syntax::Fn { signature, body, never_inline, tracks_caller })
}

fn item_syntax(item: Item) -> Syntax {
    match item {
        Item::Fn(item) => Syntax::Fn {
            never_inline: never_inline(&item.attrs),
            tracks_caller: tracks_caller(&item.attrs),
            signature: Box::new(item.sig),
            body: Some(FnBody::Parsed(item.block)),
        },
        Item::Const(item) => {
            Syntax::Const { ty: item.ty, value: Some(item.expr), is_static: false }
        }
        Item::Struct(item) => Syntax::Adt(Box::new(item.into())),
        Item::Enum(item) => Syntax::Adt(Box::new(item.into())),
        Item::Type(item) => Syntax::Alias {
            generics: Box::new(item.generics),
            bounds: Vec::new(),
            ty: Some(item.ty),
        },
        Item::Trait(item) => Syntax::Trait {
            generics: Box::new(item.generics),
            supertraits: item.supertraits.into_iter().collect(),
            members: (item.items.into_iter().filter_map(trait_member))
                .map(|member| Member { visibility: Visibility::of(&item.vis), ..member })
                .collect(),
        },
        Item::Impl(mut item) => {
            let members =
                std::mem::take(&mut item.items).into_iter().filter_map(impl_member).collect();
            Syntax::Impl { header: Box::new(item), members }
        }
        Item::Static(syn::ItemStatic {
            mutability: syn::StaticMutability::None, ty, expr, ..
        }) => Syntax::Const { ty, value: Some(expr), is_static: true },
        Item::Static(_) => {
            Syntax::Unsupported("kernels cannot use a `static mut`; pass a buffer as an argument")
        }
        Item::Union(_) => Syntax::Unsupported(
            "kernels cannot use a `union`; use an enum, or `to_bits` and `from_bits`",
        ),
        _ => Syntax::Unsupported(
            "internal error in the kernel compiler: a path leads to an item with no name",
        ),
    }
}

fn trait_member(item: TraitItem) -> Option<Member> {
    Some(match item {
        TraitItem::Fn(TraitItemFn { attrs, sig: Signature { ident, .. }, .. })
        | TraitItem::Const(TraitItemConst { attrs, ident, .. })
            if has_macro(&attrs) =>
        {
            Member::unseen(name(&ident), ident.span())
        }
        TraitItem::Fn(item) => Member::parsed(
            &item.sig.ident.clone(),
            Syntax::Fn {
                never_inline: never_inline(&item.attrs),
                tracks_caller: tracks_caller(&item.attrs),
                signature: Box::new(item.sig),
                body: item.default.map(|block| FnBody::Parsed(Box::new(block))),
            },
        ),
        TraitItem::Const(item) => Member::parsed(
            &item.ident,
            Syntax::Const {
                ty: Box::new(item.ty),
                value: item.default.map(|(_, value)| Box::new(value)),
                is_static: false,
            },
        ),
        TraitItem::Type(item) => {
            let bounds = item.bounds.into_iter().collect();
            Member::parsed(
                &item.ident,
                Syntax::Alias { generics: Box::new(item.generics), bounds, ty: None },
            )
        }
        TraitItem::Macro(call) => Member::unexpanded(String::new(), macros::unexpanded(&call.mac)),
        _ => return None,
    })
}

fn impl_member(item: ImplItem) -> Option<Member> {
    let visibility = match &item {
        ImplItem::Fn(ImplItemFn { vis, .. }) | ImplItem::Const(ImplItemConst { vis, .. }) => {
            Visibility::of(vis)
        }
        _ => Visibility::Everywhere,
    };
    let member = match item {
        ImplItem::Fn(ImplItemFn { attrs, sig: Signature { ident, .. }, .. })
        | ImplItem::Const(ImplItemConst { attrs, ident, .. })
            if has_macro(&attrs) =>
        {
            Member::unseen(name(&ident), ident.span())
        }
        ImplItem::Fn(item) => Member::parsed(
            &item.sig.ident.clone(),
            Syntax::Fn {
                never_inline: never_inline(&item.attrs),
                tracks_caller: tracks_caller(&item.attrs),
                signature: Box::new(item.sig),
                body: Some(FnBody::Parsed(Box::new(item.block))),
            },
        ),
        ImplItem::Const(item) => Member::parsed(
            &item.ident,
            Syntax::Const {
                ty: Box::new(item.ty),
                value: Some(Box::new(item.expr)),
                is_static: false,
            },
        ),
        ImplItem::Type(item) => {
            let ty = Some(Box::new(item.ty));
            Member::parsed(
                &item.ident,
                Syntax::Alias { generics: Box::new(item.generics), bounds: Vec::new(), ty },
            )
        }
        ImplItem::Macro(call) => Member::unexpanded(String::new(), macros::unexpanded(&call.mac)),
        _ => return None,
    };
    Some(Member { visibility, ..member })
}
