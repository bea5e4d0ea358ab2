//! Expands the `macro_rules!` that device code defines for itself, in our copy of it.
//!
//! A call that cannot be expanded is left as it is, and is an error if a kernel reaches it. The definitions
//! are removed: they could not travel inside another macro, which would read their `$`.

mod arguments;
mod hygiene;
mod message;
mod rules;

use std::collections::HashSet;
use std::rc::Rc;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ImplItem, Item, Macro, Stmt, Token, TraitItem};

use self::hygiene::Unmark;
use self::rules::Rules;
use crate::nested;
use crate::source::Mend;

/// How deep calls may nest, and how many tokens they may make in all.
const MAX_DEPTH: usize = 64;
const MAX_TOKENS: usize = 1 << 19;

#[derive(Default)]
struct Expander {
    /// In textual scope, each with the length of `bindings` where it was defined.
    macros: Vec<(String, Rc<Rules>, usize)>,
    /// The variables in scope, with their marks.
    bindings: Vec<String>,
    /// Every marked variable.
    bound: HashSet<String>,
    /// For each expansion, the variables between its macro's definition and its call.
    hidden: Vec<Vec<String>>,
    depth: usize,
    tokens: usize,
    /// Whether an expansion holds a `cfg`.
    is_conditional: bool,
    error: Option<syn::Error>,
}

/// Tells whether the expansions hold a `cfg`, which rustc has yet to evaluate.
pub fn expand(items: &mut Vec<Item>) -> syn::Result<bool> {
    let mut expander = Expander::default();
    expander.list(items);
    if expander.hidden.is_empty() {
        return Ok(false);
    }
    let mut unmark = Unmark { bound: &expander.bound, free: Vec::new() };
    for item in items {
        unmark.visit_item_mut(item);
        Mend.visit_item_mut(item);
    }
    match unmark
        .free
        .iter()
        .find(|(ident, expansion)| expander.hidden[*expansion].iter().any(|name| ident == name))
    {
        Some((ident, _)) => Err(syn::Error::new(
            ident.span(),
            format!(
                "where this macro is called, another `{ident}` hides this one; rename one of them"
            ),
        )),
        None => expander.error.map_or(Ok(expander.is_conditional), Err),
    }
}

/// Something of which a macro can make a list.
trait Listed: Sized + ToTokens {
    fn call(&self) -> Option<(&Macro, Option<&syn::Ident>)>;
    fn parse_list(input: ParseStream) -> syn::Result<Vec<Self>>;
    fn visit(&mut self, expander: &mut Expander);
}

fn until_end<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}

impl Listed for Item {
    fn call(&self) -> Option<(&Macro, Option<&syn::Ident>)> {
        if let Item::Macro(item) = self { Some((&item.mac, item.ident.as_ref())) } else { None }
    }
    fn parse_list(input: ParseStream) -> syn::Result<Vec<Self>> {
        until_end(input)
    }
    fn visit(&mut self, expander: &mut Expander) {
        match self {
            Item::Mod(module) if nested::shares_macros(module) => {
                expander.visit_item_mod_mut(module)
            }
            _ => expander.scoped(|expander| expander.visit_item_mut(self)),
        }
    }
}

impl Listed for ImplItem {
    fn call(&self) -> Option<(&Macro, Option<&syn::Ident>)> {
        if let ImplItem::Macro(item) = self { Some((&item.mac, None)) } else { None }
    }
    fn parse_list(input: ParseStream) -> syn::Result<Vec<Self>> {
        until_end(input)
    }
    fn visit(&mut self, expander: &mut Expander) {
        expander.scoped(|expander| expander.visit_impl_item_mut(self));
    }
}

impl Listed for TraitItem {
    fn call(&self) -> Option<(&Macro, Option<&syn::Ident>)> {
        if let TraitItem::Macro(item) = self { Some((&item.mac, None)) } else { None }
    }
    fn parse_list(input: ParseStream) -> syn::Result<Vec<Self>> {
        until_end(input)
    }
    fn visit(&mut self, expander: &mut Expander) {
        expander.scoped(|expander| expander.visit_trait_item_mut(self));
    }
}

impl Listed for Stmt {
    fn call(&self) -> Option<(&Macro, Option<&syn::Ident>)> {
        match self {
            Stmt::Item(item) => item.call(),
            Stmt::Macro(stmt) => Some((&stmt.mac, None)),
            _ => None,
        }
    }
    fn parse_list(input: ParseStream) -> syn::Result<Vec<Self>> {
        syn::Block::parse_within(input)
    }
    fn visit(&mut self, expander: &mut Expander) {
        expander.visit_stmt_mut(self);
    }
}

fn size(tokens: TokenStream) -> usize {
    tokens
        .into_iter()
        .map(|token| if let TokenTree::Group(group) = token { 1 + size(group.stream()) } else { 1 })
        .sum()
}

/// The attributes that something starts with.
fn attributes(code: &impl ToTokens) -> TokenStream {
    let tokens = code.to_token_stream().into_iter();
    tokens.take_while(|token| !matches!(token, TokenTree::Ident(_))).collect()
}

/// Whether there is a `cfg(..)`, a `cfg_attr(..)` or a `cfg!`.
fn is_conditional(tokens: TokenStream) -> bool {
    let mut after_cfg = false;
    tokens.into_iter().any(|token| {
        let is_cfg = matches!(&token, TokenTree::Ident(word) if matches!(&*hygiene::unmarked(word).0, "cfg" | "cfg_attr"));
        let follows = std::mem::replace(&mut after_cfg, is_cfg);
        match token {
            TokenTree::Group(group) => follows || is_conditional(group.stream()),
            TokenTree::Punct(punct) => follows && punct.as_char() == '!',
            _ => false,
        }
    })
}

impl Expander {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let (macros, bindings) = (self.macros.len(), self.bindings.len());
        visit(self);
        self.macros.truncate(macros);
        self.bindings.truncate(bindings);
    }

    /// One step of a call's expansion.
    fn step<T>(&mut self, call: &Macro, parse: impl Parser<Output = T>) -> Option<T> {
        let name = hygiene::unmarked(call.path.get_ident().filter(|_| !self.macros.is_empty())?).0;
        let (_, rules, bindings) =
            self.macros.iter().rfind(|definition| definition.0 == name)?.clone();
        if self.depth >= MAX_DEPTH || self.tokens >= MAX_TOKENS {
            return None;
        }
        let expansion = self.hidden.len();
        let tokens = rules.expand(&call.tokens, &|ident| hygiene::mark(ident, expansion))?;
        self.hidden.push(self.bindings[bindings..].to_vec());
        self.tokens += size(tokens.clone());
        self.is_conditional |= is_conditional(tokens.clone());
        parse.parse2(tokens).ok()
    }

    fn nested(&mut self, visit: impl FnOnce(&mut Self)) {
        self.depth += 1;
        visit(self);
        self.depth -= 1;
    }

    fn list<T: Listed>(&mut self, list: &mut Vec<T>) {
        for mut entry in std::mem::take(list) {
            if self.is_conditional
                && let Some((call, _)) = entry.call()
                && is_conditional(attributes(&entry))
            {
                let message = "in device code a macro cannot put a `cfg` on a macro; put it on the outermost call";
                self.error.get_or_insert(syn::Error::new_spanned(&call.path, message));
            }
            let expanded = match entry.call() {
                Some((definition, Some(name))) => {
                    self.macros.push((
                        hygiene::unmarked(name).0,
                        Rc::new(Rules::parse(definition.tokens.clone())),
                        self.bindings.len(),
                    ));
                    continue;
                }
                Some((call, None)) => self.step(call, T::parse_list),
                None => None,
            };
            match expanded {
                Some(mut expanded) => {
                    self.nested(|this| this.list(&mut expanded));
                    list.append(&mut expanded);
                }
                None => {
                    entry.visit(self);
                    list.push(entry);
                }
            }
        }
    }
}

impl VisitMut for Expander {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        // What `name!(..);` ends with is a statement too, and not the block's value.
        let ends_in_call =
            matches!(block.stmts.last(), Some(Stmt::Macro(call)) if call.semi_token.is_some());
        self.scoped(|this| this.list(&mut block.stmts));
        let last = block.stmts.len().saturating_sub(usize::from(!ends_in_call));
        for stmt in &mut block.stmts[..last] {
            if let Stmt::Expr(_, semicolon) = stmt
                && !self.hidden.is_empty()
            {
                semicolon.get_or_insert_default();
            }
        }
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        self.visit_generics_mut(&mut item.generics);
        item.trait_.iter_mut().for_each(|(_, path, _)| self.visit_path_mut(path));
        self.visit_type_mut(&mut item.self_ty);
        self.list(&mut item.items);
    }

    fn visit_item_trait_mut(&mut self, item: &mut syn::ItemTrait) {
        self.list(&mut item.items);
    }

    fn visit_item_mod_mut(&mut self, item: &mut syn::ItemMod) {
        item.content.iter_mut().for_each(|(_, items)| self.list(items));
    }

    /// One of the standard macros, whose arguments may call the user's.
    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if !self.macros.is_empty() {
            message::keep_condition(call);
            message::name_captures(call, &self.bindings);
            self.scoped(|this| arguments::visit(this, call));
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let body = |input: ParseStream| {
            Ok((input.parse::<Expr>()?, input.parse::<Option<Token![;]>>()?).0)
        };
        match expr {
            Expr::Macro(call) if let Some(mut inner) = self.step(&call.mac, body) => {
                self.nested(|this| this.visit_expr_mut(&mut inner));
                *expr = syn::parse_quote!((#inner));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        match ty {
            syn::Type::Macro(call)
                if let Some(expanded) = self.step(&call.mac, syn::Type::parse) =>
            {
                *ty = expanded;
                self.nested(|this| this.visit_type_mut(ty));
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_pat_mut(&mut self, pat: &mut syn::Pat) {
        match pat {
            syn::Pat::Macro(call)
                if let Some(expanded) = self.step(&call.mac, syn::Pat::parse_multi) =>
            {
                *pat = syn::parse_quote!((#expanded));
                self.nested(|this| this.visit_pat_mut(pat));
            }
            _ => visit_mut::visit_pat_mut(self, pat),
        }
    }

    /// A variable comes into scope after its value.
    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_ident_mut(&mut self, pat: &mut syn::PatIdent) {
        if !self.hidden.is_empty() {
            self.bound.insert(pat.ident.to_string());
        }
        self.bindings.push(pat.ident.to_string());
        visit_mut::visit_pat_ident_mut(self, pat);
    }
}
