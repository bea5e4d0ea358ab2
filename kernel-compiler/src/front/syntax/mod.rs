//! What can be said of source code before anything has a type.

pub mod attributes;
pub mod format;
pub mod macros;
pub mod options;
pub mod scope;
pub mod unseen;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};

/// Parses text of the compiler's own. `syn::parse_str` would lex it twice in a macro, once unoptimised,
/// to spare rustc bad input.
pub fn parse_own<T: syn::parse::Parse>(text: &str) -> syn::Result<T> {
    if proc_macro::is_available()
        && let Ok(tokens) = text.parse::<proc_macro::TokenStream>()
    {
        return syn::parse(tokens);
    }
    syn::parse_str(text)
}

/// An identifier as text, without `r#`.
pub fn name(ident: &syn::Ident) -> String {
    let text = ident.to_string();
    if let [b'r', b'#', ..] = text.as_bytes() { text[2..].to_owned() } else { text }
}

/// Whether some tokens have one of these names.
pub fn mentions(tokens: TokenStream, names: &[String]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => names.contains(&name(&ident)),
        TokenTree::Group(group) => mentions(group.stream(), names),
        _ => false,
    })
}

/// A field's name, or its position as text.
pub fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(ident) => name(ident),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

/// Whether a name is, by convention, a type, trait, variant or constant, as `Dim` and `_2D` are.
pub fn is_capitalised(name: &str) -> bool {
    name.trim_start_matches(|c: char| c == '_' || c.is_ascii_digit())
        .starts_with(char::is_uppercase)
}

const RENAMED: &str = "__hygiene_";

/// The name for a binding that would otherwise hide a namesake from another macro.
pub fn renamed(written: &syn::Ident, binding: usize) -> syn::Ident {
    quote::format_ident!("{}{RENAMED}{binding}", written, span = written.span())
}

/// What the source has for a name that is [`renamed`]. Items have no hygiene, so they meet it under that spelling.
pub fn before_renaming(ident: &syn::Ident) -> Option<syn::Ident> {
    let name = name(ident);
    let (written, _) = name.rsplit_once(RENAMED).filter(|it| !it.0.is_empty())?;
    Some(scope::Path::parse(written, ident.span()).last().ident.clone())
}

/// Whether a pattern has no `ref`, `mut` or `@`, and so may name a constant or a variant.
pub fn is_lone_name(pat: &syn::PatIdent) -> bool {
    pat.by_ref.is_none() && pat.mutability.is_none() && pat.subpat.is_none()
}

/// Whether a pattern that is one identifier names a constant or variant, as opposed to binding.
/// Only rustc can know, so convention decides and the expansion asserts it.
pub fn is_path_pattern(pat: &syn::PatIdent, refutable: bool) -> bool {
    is_lone_name(pat) && refutable && is_capitalised(&name(&pat.ident))
}

/// Whether a pattern has a `ref` anywhere.
pub fn has_ref_binding(pat: &syn::Pat) -> bool {
    struct Search(bool);

    impl Visit<'_> for Search {
        fn visit_pat_ident(&mut self, pat: &syn::PatIdent) {
            self.0 |= pat.by_ref.is_some();
            visit::visit_pat_ident(self, pat);
        }
    }

    let mut search = Search(false);
    search.visit_pat(pat);
    search.0
}

/// The name that an item declares.
pub fn item_ident(item: &syn::Item) -> Option<&syn::Ident> {
    match item {
        syn::Item::Fn(item) => Some(&item.sig.ident),
        syn::Item::Const(item) => Some(&item.ident),
        syn::Item::Static(item) => Some(&item.ident),
        syn::Item::Struct(item) => Some(&item.ident),
        syn::Item::Enum(item) => Some(&item.ident),
        syn::Item::Union(item) => Some(&item.ident),
        syn::Item::Trait(item) => Some(&item.ident),
        syn::Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

/// Who may name an item, or what it imports.
pub fn item_visibility(item: &syn::Item) -> &syn::Visibility {
    match item {
        syn::Item::Fn(item) => &item.vis,
        syn::Item::Const(item) => &item.vis,
        syn::Item::Static(item) => &item.vis,
        syn::Item::Struct(item) => &item.vis,
        syn::Item::Enum(item) => &item.vis,
        syn::Item::Trait(item) => &item.vis,
        syn::Item::Type(item) => &item.vis,
        syn::Item::Use(item) => &item.vis,
        _ => &syn::Visibility::Inherited,
    }
}

/// Whether an item's name is that of a value, and of no type.
pub fn is_value(item: &syn::Item) -> bool {
    matches!(item, syn::Item::Fn(_) | syn::Item::Const(_) | syn::Item::Static(_))
}

/// The names of an item and of its variants that a lone name in a pattern may mean.
pub fn pattern_names(item: &syn::Item) -> Vec<String> {
    let is_unit = |fields: &syn::Fields| matches!(fields, syn::Fields::Unit);
    match item {
        syn::Item::Const(item) => vec![name(&item.ident)],
        syn::Item::Struct(item) if is_unit(&item.fields) => vec![name(&item.ident)],
        syn::Item::Enum(item) => item
            .variants
            .iter()
            .filter(|it| is_unit(&it.fields))
            .map(|it| name(&it.ident))
            .collect(),
        _ => Vec::new(),
    }
}

/// The items among a block's statements.
pub fn block_items(stmts: &[syn::Stmt]) -> impl Iterator<Item = &syn::Item> + Clone {
    stmts.iter().filter_map(|stmt| match stmt {
        syn::Stmt::Item(item) => Some(item),
        _ => None,
    })
}

/// An expression without the parentheses around it.
pub fn unparenthesised(mut expr: &syn::Expr) -> &syn::Expr {
    loop {
        expr = match expr {
            syn::Expr::Paren(inner) => &inner.expr,
            syn::Expr::Group(inner) => &inner.expr,
            _ => return expr,
        }
    }
}

/// Finds each `impl Trait`.
struct Finder<'a>(Vec<&'a syn::TypeImplTrait>);

impl<'a> Visit<'a> for Finder<'a> {
    fn visit_type_impl_trait(&mut self, ty: &'a syn::TypeImplTrait) {
        self.0.push(ty);
        visit::visit_type_impl_trait(self, ty);
    }
}

/// Each `impl Trait` among a function's parameters.
pub fn anonymous_params(signature: &syn::Signature) -> Vec<&syn::TypeImplTrait> {
    let mut finder = Finder(Vec::new());
    signature.inputs.iter().for_each(|input| finder.visit_fn_arg(input));
    finder.0
}

/// Whether a function's result has an `impl Trait`.
pub fn returns_opaque(signature: &syn::Signature) -> bool {
    let mut finder = Finder(Vec::new());
    finder.visit_return_type(&signature.output);
    !finder.0.is_empty()
}

/// The attributes of an item.
pub fn item_attributes(item: &syn::Item) -> &[syn::Attribute] {
    match item {
        syn::Item::Fn(item) => &item.attrs,
        syn::Item::Const(item) => &item.attrs,
        syn::Item::Static(item) => &item.attrs,
        syn::Item::Struct(item) => &item.attrs,
        syn::Item::Enum(item) => &item.attrs,
        syn::Item::Trait(item) => &item.attrs,
        syn::Item::Type(item) => &item.attrs,
        syn::Item::Impl(item) => &item.attrs,
        syn::Item::Union(item) => &item.attrs,
        syn::Item::Mod(item) => &item.attrs,
        syn::Item::Use(item) => &item.attrs,
        syn::Item::ExternCrate(item) => &item.attrs,
        syn::Item::ForeignMod(item) => &item.attrs,
        syn::Item::Macro(item) => &item.attrs,
        _ => &[],
    }
}

/// How far a field or a member can be seen, at the least.
#[derive(Clone, Copy, PartialEq)]
pub enum Visibility {
    /// No `pub`, and `pub(in ..)`.
    Module,
    Parent,
    Crate,
    Everywhere,
}

impl Visibility {
    pub fn of(written: &syn::Visibility) -> Self {
        match written {
            syn::Visibility::Public(_) => Visibility::Everywhere,
            syn::Visibility::Restricted(to) if to.path.is_ident("crate") => Visibility::Crate,
            syn::Visibility::Restricted(to) if to.path.is_ident("super") => Visibility::Parent,
            _ => Visibility::Module,
        }
    }
}
