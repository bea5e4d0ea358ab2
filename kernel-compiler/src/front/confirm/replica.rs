//! Copies a body, with an assertion at each site that has a claim.
//!
//! rustc infers the copy's types as it does the original's, so no type need be written, and the same traits are in
//! scope. Each routine in it starts with an endless loop. So it is never borrow-checked, and a probe may use a
//! receiver in any way.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use rustc_hash::FxHashMap;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, Stmt};

use super::{Writer, at, decoy, in_scope};
use crate::front::claims::{Attempt, Claim, Claims, Doubt, Site};
use crate::front::items::{DefId, FnBody, Syntax};
use crate::front::syntax::macros::{self, Expansion};
use crate::front::syntax::{block_items, item_attributes, item_ident, name};

/// The copy of a function's block, or of a constant as a statement. Gives nothing if some claim found no place in it.
pub fn body(writer: &mut Writer, id: DefId) -> Option<TokenStream> {
    let (def, body) = (writer.program.def(id), writer.program.body(id).ok()?);
    let open = body.claims.sites.iter().map(|(site, claim)| (*site, claim)).collect();
    let mut copier = Copier {
        writer,
        claims: &body.claims,
        open,
        sites: Vec::new().into_iter(),
        is_live: false,
    };
    let code = match &def.syntax {
        Syntax::Fn { body: Some(FnBody::Parsed(block)), .. } => {
            copier.copy(&**block, Sites::visit_block, Copier::visit_block_mut).into_token_stream()
        }
        Syntax::Const { ty, value: Some(value), .. } => {
            let (ty, value) =
                (copier.copy(&**ty, Sites::visit_type, Copier::visit_type_mut), copier.expr(value));
            quote!(let _: #ty = #value;)
        }
        _ => return None,
    };
    copier.open.is_empty().then_some(())?;
    writer.settle(id, &body.claims);
    Some(quote!({ loop {} #code }))
}

/// Some syntax with the standard macros expanded, which rustc cannot do once `kernel-macros` has prepared them.
pub fn expanded<T: Clone>(
    writer: &mut Writer,
    node: &T,
    visit: impl FnOnce(&mut dyn VisitMut, &mut T),
) -> T {
    let (claims, mut copy) = (&Claims::default(), node.clone());
    let open = FxHashMap::default();
    visit(
        &mut Copier { writer, claims, open, sites: Vec::new().into_iter(), is_live: true },
        &mut copy,
    );
    copy
}

/// Lists an original's sites, in the order in which its copy's are visited.
#[derive(Default)]
struct Sites(Vec<Site>);

impl Visit<'_> for Sites {
    fn visit_item(&mut self, _: &Item) {}

    fn visit_block(&mut self, block: &Block) {
        self.0.push(Site::of(block));
        visit::visit_block(self, block);
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Macro(call) => self.0.push(Site::of(&call.mac)),
            _ => visit::visit_stmt(self, stmt),
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.0.push(match expr {
            Expr::MethodCall(call) => Site::of(call),
            Expr::Lit(literal) => Site::of(&literal.lit),
            Expr::Macro(call) => Site::of(&call.mac),
            Expr::Path(path) => Site::of(&path.path.segments[path.path.segments.len() - 1]),
            _ => Site::NONE,
        });
        visit::visit_expr(self, expr);
    }
}

struct Copier<'a, 'p> {
    writer: &'a mut Writer<'p>,
    claims: &'a Claims,
    /// The claims that have not been asserted yet.
    open: FxHashMap<Site, &'a Claim>,
    sites: std::vec::IntoIter<Site>,
    /// Whether rustc may have to evaluate the code, which then keeps its meaning.
    is_live: bool,
}

impl Copier<'_, '_> {
    fn copy<'n, T: Clone>(
        &mut self,
        node: &'n T,
        list: fn(&mut Sites, &'n T),
        rewrite: fn(&mut Self, &mut T),
    ) -> T {
        let (mut sites, mut copy) = (Sites::default(), node.clone());
        list(&mut sites, node);
        let outer = std::mem::replace(&mut self.sites, sites.0.into_iter());
        rewrite(self, &mut copy);
        self.sites = outer;
        copy
    }

    fn expr(&mut self, expr: &Expr) -> Expr {
        self.copy(expr, Sites::visit_expr, Self::visit_expr_mut)
    }

    fn next_site(&mut self) -> Site {
        self.sites.next().unwrap_or(Site::NONE)
    }

    fn macro_call(&mut self, mac: &syn::Macro) -> Expr {
        let (site, claims) = (self.next_site(), self.claims);
        if macros::standard_name(mac).as_deref() == Some("offset_of") {
            return Expr::Verbatim(mac.to_token_stream());
        }
        let checked = claims.expansions.get(&site).cloned();
        let code = match checked.or_else(|| macros::expand(mac).ok().map(Into::into)).as_deref() {
            // It may be the end of a range in a pattern.
            Some(Expansion::Expr(expr)) if matches!(**expr, Expr::Lit(_)) => {
                return self.expr(expr);
            }
            Some(Expansion::Expr(expr)) => self.expr(expr).into_token_stream(),
            Some(Expansion::Debug(assertion)) => {
                let assertion = self.expr(assertion);
                quote!(if false { #assertion })
            }
            Some(expansion @ (Expansion::Panic(message) | Expansion::Print(_, message))) => {
                let args = Vec::from_iter(message.args.iter().map(|arg| self.expr(arg)));
                let end =
                    matches!(expansion, Expansion::Panic(_)).then(|| quote!(::core::panic!()));
                quote!({ #(let _ = &(#args);)* #end })
            }
            None => quote!(::core::panic!()),
        };
        Expr::Verbatim(quote!((#code)))
    }

    fn method_call(
        &mut self,
        call: &syn::ExprMethodCall,
        passed: &[Attempt],
        chosen: &Attempt,
        doubts: &[Doubt],
    ) -> TokenStream {
        let (method, receiver) = (&call.method, &call.receiver);
        let mut probes = quote!(let __receiver = &(#receiver););
        for attempt in passed {
            probes.extend(self.writer.decoys.probe(place(attempt), method, &attempt.references));
        }
        let (mut imports, mut owner) = (TokenStream::new(), None);
        for doubt in doubts {
            match doubt {
                Doubt::Scope(id) => {
                    probes.extend(in_scope(self.writer.program, *id, method.span()))
                }
                Doubt::Inherent => {
                    imports.extend(self.writer.decoys.import(method, &chosen.references))
                }
                Doubt::Module => {}
                Doubt::Trait(path) => owner = Some(path),
            }
        }
        let (turbofish, args) = (&call.turbofish, &call.args);
        let code = match owner {
            None if imports.is_empty() => {
                return quote!((*{ #probes __receiver }).#method #turbofish(#args));
            }
            None => quote!((*__receiver).#method #turbofish(#args)),
            Some(owner) => {
                let (borrow, place) = (chosen.borrow.map(decoy::reference), place(chosen));
                quote!(#owner::#method #turbofish(#borrow #place, #args))
            }
        };
        value_of(quote!(#probes { #imports #code }))
    }

    fn member(&mut self, path: &syn::ExprPath, doubts: &[Doubt]) -> TokenStream {
        let member = &path.path.segments[path.path.segments.len() - 1].ident;
        let (mut code, mut items) = (path.to_token_stream(), TokenStream::new());
        for doubt in doubts {
            match doubt {
                Doubt::Scope(id) => items.extend(in_scope(self.writer.program, *id, member.span())),
                Doubt::Inherent => items.extend(self.writer.decoys.import(member, &[])),
                Doubt::Module => {
                    let (ty, member) = (&path.path.segments[0], &path.path.segments[1]);
                    code = quote!(::kernel_runtime::__private::same(#code, <#ty>::#member));
                }
                Doubt::Trait(owner) => {
                    code = quote!(::kernel_runtime::__private::same(#code, #owner::#member))
                }
            }
        }
        value_of(quote!(#items #code))
    }

    /// A block's items stay as they are, each with its replicas beside it. An impl for no item of the function's
    /// would be a duplicate.
    fn items(&mut self, site: Site, stmts: &mut Vec<Stmt>) {
        let mut ids = self.claims.items.get(&site).into_iter().flatten().copied();
        let own = block_items(stmts).filter_map(|item| {
            if let Item::Mod(it) = item { Some(&it.ident) } else { item_ident(item) }
        });
        self.writer.local_names.extend(own.map(name));
        // The items of its modules come first.
        let mut inner = Vec::new();
        for item in block_items(stmts) {
            if let Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) = item {
                let count = items.iter().filter(|item| !matches!(item, Item::Use(_))).count();
                inner.push(self.writer.in_module(ids.by_ref().take(count)));
            }
        }
        let (replicas, mut inner) =
            (Vec::from_iter(ids.filter_map(|id| self.writer.replicas(id))), inner.into_iter());
        stmts.retain_mut(|stmt| {
            let Stmt::Item(item) = stmt else { return true };
            let is_kept = match &*item {
                Item::Impl(syn::ItemImpl { self_ty, trait_, .. }) => {
                    let trait_ = trait_.iter().map(|it| &it.1);
                    mentions(quote!(#self_ty #(#trait_)*), &self.writer.local_names)
                }
                other => !matches!(other, Item::Macro(_)),
            };
            *item =
                expanded(self.writer, item, |copier, item| visit_mut::visit_item_mut(copier, item));
            if let Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) = item {
                items.extend(inner.next().map(Item::Verbatim));
            }
            is_kept && !item_attributes(item).iter().any(|attr| is_named(attr, "kernel"))
        });
        stmts.splice(..0, replicas.into_iter().map(|code| Stmt::Item(Item::Verbatim(code))));
    }
}

/// The value of some statements. A bare block would be coerced to the type that its surroundings only suggest.
fn value_of(statements: TokenStream) -> TokenStream {
    quote!((({ #statements },).0))
}

/// The receiver, as an attempt has it before any borrow.
fn place(attempt: &Attempt) -> TokenStream {
    let stars = (0..=attempt.derefs).map(|_| quote!(*));
    let unsize = attempt.unsizes.then(|| quote!([..]));
    quote!((#(#stars)* __receiver) #unsize)
}

fn mentions(tokens: TokenStream, names: &[String]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => names.contains(&name(&ident)),
        TokenTree::Group(group) => mentions(group.stream(), names),
        _ => false,
    })
}

fn is_named(attribute: &syn::Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

/// The calls by which `#[kernel]` tells our compiler its options are not Rust's. One has a value, of its type argument.
fn option_stand_in(call: &syn::ExprCall) -> Option<TokenStream> {
    let Expr::Path(syn::ExprPath { path, .. }) = &*call.func else { return None };
    let last = path.segments.last().filter(|_| path.leading_colon.is_some())?;
    let ty = match &last.arguments {
        syn::PathArguments::AngleBracketed(list) => list.args[0].to_token_stream(),
        _ => quote!(()),
    };
    let args = call.args.iter().filter(|arg| !matches!(arg, Expr::Path(_)));
    name(&last.ident).starts_with("__").then(|| match last.ident == "__spec" {
        true => quote!(::core::convert::identity::<#ty>(({ #(#args);* }))),
        false => quote!((#(#args,)*)),
    })
}

impl VisitMut for Copier<'_, '_> {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<syn::Attribute>) {
        attributes.retain(|attribute| !is_named(attribute, "device"));
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        module
            .content
            .iter_mut()
            .flat_map(|it| &mut it.1)
            .for_each(|item| visit_mut::visit_item_mut(self, item));
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let (site, outer) = (self.next_site(), self.writer.local_names.len());
        if block_items(&block.stmts).next().is_some() {
            self.items(site, &mut block.stmts);
        }
        let count = block.stmts.len();
        for (position, stmt) in block.stmts.iter_mut().enumerate() {
            match stmt {
                Stmt::Macro(syn::StmtMacro { mac, semi_token, .. }) => {
                    let is_last = position + 1 == count;
                    *stmt = Stmt::Expr(
                        self.macro_call(mac),
                        semi_token.or((!is_last).then(Default::default)),
                    );
                }
                _ => visit_mut::visit_stmt_mut(self, stmt),
            }
        }
        self.writer.local_names.truncate(outer);
    }

    fn visit_pat_mut(&mut self, pat: &mut syn::Pat) {
        match pat {
            syn::Pat::Macro(call) if let Ok(literal) = macros::literal(&call.mac) => {
                *pat = syn::Pat::Verbatim(literal.into_token_stream());
            }
            _ => visit_mut::visit_pat_mut(self, pat),
        }
    }

    /// rustc evaluates the constants in a type.
    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        let outer = std::mem::replace(&mut self.is_live, true);
        visit_mut::visit_type_mut(self, ty);
        self.is_live = outer;
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Macro(call) = expr {
            return *expr = self.macro_call(&call.mac);
        }
        let site = self.next_site();
        visit_mut::visit_expr_mut(self, expr);
        *expr = Expr::Verbatim(match (&mut *expr, self.open.remove(&site)) {
            (Expr::Lit(literal), Some(Claim::Literal(ty))) => {
                let span = at(literal.lit.span());
                let ty = format_ident!("{}", ty.head.name().unwrap_or_default());
                quote_spanned!(span=> ::kernel_runtime::__private::literal::<::core::primitive::#ty, _>(#literal))
            }
            (Expr::MethodCall(call), Some(Claim::Method { passed, chosen, doubts })) => {
                self.method_call(call, passed, chosen, doubts)
            }
            (Expr::Path(path), Some(Claim::Member(doubts))) => self.member(path, doubts),
            (Expr::Call(call), _) if let Some(code) = option_stand_in(call) => code,
            (Expr::Closure(syn::ExprClosure { body, .. }), _) if !self.is_live => {
                return **body = Expr::Verbatim(quote!({ loop {} #body }));
            }
            (Expr::Const(syn::ExprConst { block, .. }), _) if !self.is_live => {
                quote!((const { loop {} #block }))
            }
            _ => return,
        });
    }
}
