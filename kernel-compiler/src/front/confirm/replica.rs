//! Copies a body, with an assertion at each site that has a claim.
//!
//! rustc infers the copy's types as it does the original's, so no type need be written, and the same traits are in
//! scope. Each routine in it starts with an endless loop. So it is never borrow-checked, and a probe may use a
//! receiver in any way.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use rustc_hash::FxHashMap;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, Stmt};

use super::pattern::{self, Literals};
use super::sites::{Node, Sites};
use super::{Writer, assertion};
use crate::front::claims::{Claim, Claims, Site};
use crate::front::items::{DefId, FnBody, Syntax};
use crate::front::syntax::macros::{self, Expansion};
use crate::front::syntax::{
    block_items, item_attributes, item_ident, mentions, name, options, returns_opaque,
    unparenthesised,
};
use crate::front::ty::Ty;

/// The copy of a function's block, or of a constant as a statement. Gives nothing if some claim found no place in it.
pub fn body(writer: &mut Writer, id: DefId) -> Option<TokenStream> {
    let (def, body) = (writer.program.def(id), writer.program.body(id).ok()?);
    let mut copier = Copier::new(writer, &body.claims, Some(id));
    let code = match &def.syntax {
        Syntax::Fn { body: Some(FnBody::Parsed(block)), .. } => {
            copier.copy(&**block, Sites::visit_block, Copier::visit_block_mut).into_token_stream()
        }
        Syntax::Const { ty, value: Some(value), .. } => {
            let (ty, value) =
                (copier.copy(&**ty, Sites::visit_type, Copier::visit_type_mut), copier.expr(value));
            let beside = &copier.beside;
            quote!(#beside let _: #ty = #value;)
        }
        _ => return None,
    };
    (copier.open.is_empty() && copier.is_in_step).then_some(())?;
    writer.settle(id, &body.claims);
    Some(quote!({ loop {} #code }))
}

/// Some syntax with the standard macros expanded, which rustc cannot do once `kernel-macros` has prepared them.
pub fn expanded<T: Clone>(
    writer: &mut Writer,
    node: &T,
    visit: impl FnOnce(&mut dyn VisitMut, &mut T),
) -> T {
    let mut copy = node.clone();
    visit(&mut Copier::new(writer, &Claims::default(), None), &mut copy);
    copy
}

struct Copier<'a, 'p> {
    writer: &'a mut Writer<'p>,
    claims: &'a Claims,
    /// The body, unless rustc may have to evaluate the code, which then keeps its meaning.
    owner: Option<DefId>,
    /// The claims that have not been asserted yet.
    open: FxHashMap<Site, &'a Claim>,
    sites: std::vec::IntoIter<(Node, Site)>,
    /// Whether each site so far was of the kind that the original has there.
    is_in_step: bool,
    /// The items of the body's blocks around the current node.
    local_names: Vec<String>,
    /// What is asserted of the current statement's patterns, which can hold no assertion.
    beside: TokenStream,
    is_in_pattern: bool,
    /// Those of the current pattern, if that may fail to match. In any other, their types decide nothing.
    literals: Option<Literals>,
    /// What is claimed of the current literal or range in a pattern.
    matched: Option<(Span, &'a Ty)>,
    /// Whether the current item calls a macro that only the host has.
    has_lost_macro: bool,
}

impl<'a, 'p> Copier<'a, 'p> {
    fn new(writer: &'a mut Writer<'p>, claims: &'a Claims, owner: Option<DefId>) -> Self {
        Copier {
            writer,
            claims,
            owner,
            open: claims.sites.iter().map(|(site, claim)| (*site, claim)).collect(),
            sites: Vec::new().into_iter(),
            is_in_step: true,
            local_names: Vec::new(),
            beside: TokenStream::new(),
            is_in_pattern: false,
            literals: None,
            matched: None,
            has_lost_macro: false,
        }
    }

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
        self.is_in_step &= std::mem::replace(&mut self.sites, outer).len() == 0;
        copy
    }

    fn expr(&mut self, expr: &Expr) -> Expr {
        self.copy(expr, Sites::visit_expr, Self::visit_expr_mut)
    }

    fn next_site(&mut self, node: Node) -> Site {
        let site = self.sites.next().filter(|next| next.0 == node);
        self.is_in_step &= site.is_some();
        site.map_or(Site::NONE, |it| it.1)
    }

    /// Rewrites a node that rustc may have to evaluate.
    fn live(&mut self, rewrite: impl FnOnce(&mut Self)) {
        let (owner, sites) = (self.owner.take(), std::mem::take(&mut self.sites));
        let is_in_step = self.is_in_step;
        rewrite(self);
        (self.owner, self.sites, self.is_in_step) = (owner, sites, is_in_step);
    }

    /// The assertion for a path, if it needs one.
    fn path(&mut self, path: &mut syn::ExprPath) -> Option<TokenStream> {
        visit_mut::visit_expr_path_mut(self, path);
        let site = self.next_site(Node::Path);
        let assertion = match self.open.remove(&site)? {
            Claim::Member(doubts) => assertion::member(self.writer, path, doubts),
            Claim::Literal(ty) => assertion::literal(&path, path.span(), ty),
            _ => return None,
        };
        if self.is_in_pattern {
            self.beside.extend(quote!(let _ = #assertion;));
            return None;
        }
        Some(assertion)
    }

    /// Rewrites a pattern that may fail to match, and gives the arms that assert its claims.
    fn refutable(&mut self, pat: &mut syn::Pat) -> TokenStream {
        self.literals = self.owner.map(|_| Literals::default());
        self.visit_pat_mut(pat);
        self.literals.take().map(|it| it.into_arms(pat)).unwrap_or_default()
    }

    /// What takes an expression's place, once its parts have been rewritten.
    fn replacement(&mut self, expr: &mut Expr) -> Option<TokenStream> {
        let node = match expr {
            Expr::Path(path) => return self.path(path),
            Expr::MethodCall(_) => Some(Node::Method),
            Expr::Lit(_) if !self.is_in_pattern => Some(Node::Literal),
            _ => None,
        };
        let site = node.map_or(Site::NONE, |node| self.next_site(node));
        let repeats_member = matches!(expr, Expr::Repeat(it)
            if matches!(unparenthesised(&it.expr), Expr::Path(it) if it.qself.is_some() || it.path.segments.len() > 1));
        visit_mut::visit_expr_mut(self, expr);
        let code = match (expr, self.open.get(&site).copied()) {
            (Expr::Lit(it), Some(Claim::Literal(ty))) => assertion::literal(&it, it.lit.span(), ty),
            // What is not `Copy` can be repeated only as a constant.
            (Expr::Repeat(syn::ExprRepeat { expr, .. }), _) if repeats_member => {
                if self.owner.is_some() && matches!(unparenthesised(expr), Expr::Verbatim(_)) {
                    **expr = Expr::Verbatim(quote!(const { loop {} (#expr) }));
                }
                return None;
            }
            (Expr::MethodCall(call), Some(Claim::Method { passed, chosen, doubts })) => {
                assertion::method(self.writer, self.owner?, call, (passed, chosen), doubts)?
            }
            (Expr::Call(call), _) => return options::stand_in(call),
            (Expr::Closure(syn::ExprClosure { body, .. }), _) if self.owner.is_some() => {
                **body = Expr::Verbatim(quote!({ loop {} (#body) }));
                return None;
            }
            (Expr::Const(syn::ExprConst { block, .. }), _) => {
                return self.owner.map(|_| quote!((const { loop {} #block })));
            }
            _ => return None,
        };
        self.open.remove(&site);
        Some(code)
    }

    fn macro_call(&mut self, mac: &syn::Macro) -> Expr {
        let (site, claims) = (self.next_site(Node::Macro), self.claims);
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
            None => {
                self.has_lost_macro = true;
                quote!(::core::panic!())
            }
        };
        Expr::Verbatim(quote!((#code)))
    }

    /// A block's items stay as they are, each with its replicas beside it. An impl for no item of the function's
    /// would be a duplicate.
    fn items(&mut self, site: Site, stmts: &mut Vec<Stmt>) {
        let claims = self.claims;
        let mut ids = claims.items.get(&site).into_iter().flatten().copied();
        let own = block_items(stmts).filter_map(|item| {
            if let Item::Mod(it) = item { Some(&it.ident) } else { item_ident(item) }
        });
        self.local_names.extend(own.map(name));
        // The items of its modules come first.
        let mut inner = Vec::new();
        for item in block_items(stmts) {
            if let Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) = item {
                let count = items.iter().filter(|item| !matches!(item, Item::Use(_))).count();
                inner.push(self.writer.in_module(ids.by_ref().take(count)));
            }
        }
        let each = |id| {
            let beside = super::beside(self.writer.program, id);
            beside.into_iter().chain(self.writer.replicas(id).unwrap_or_default()).collect()
        };
        let (replicas, mut inner) = (Vec::from_iter(ids.map(each)), inner.into_iter());
        stmts.retain_mut(|stmt| {
            let Stmt::Item(item) = stmt else { return true };
            let is_kept = match &*item {
                Item::Impl(syn::ItemImpl { self_ty, trait_, .. }) => {
                    let trait_ = trait_.iter().map(|it| &it.1);
                    mentions(quote!(#self_ty #(#trait_)*), &self.local_names)
                }
                other => !matches!(other, Item::Macro(_)),
            };
            self.has_lost_macro = false;
            self.live(|this| visit_mut::visit_item_mut(this, item));
            if self.has_lost_macro && matches!(item, Item::Const(_) | Item::Static(_)) {
                return false;
            }
            if let Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) = item {
                items.extend(inner.next().map(Item::Verbatim));
            }
            is_kept && !item_attributes(item).iter().any(|attr| is_named(attr, "kernel"))
        });
        stmts.splice(..0, replicas.into_iter().map(|code| Stmt::Item(Item::Verbatim(code))));
    }
}

/// Drops an inner function's code, unless its callers depend on it. That may be the host's, whose macros are lost.
fn empty(signature: &syn::Signature, block: &mut Block) {
    if signature.constness.is_none() && !returns_opaque(signature) {
        *block = syn::parse_quote!({ loop {} });
    }
}

fn is_named(attribute: &syn::Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

impl VisitMut for Copier<'_, '_> {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<syn::Attribute>) {
        let dropped = ["device", "deny", "forbid", "warn"];
        attributes.retain(|attribute| !dropped.iter().any(|name| is_named(attribute, name)));
    }

    fn visit_item_fn_mut(&mut self, item: &mut syn::ItemFn) {
        empty(&item.sig, &mut item.block);
        visit_mut::visit_item_fn_mut(self, item);
    }

    fn visit_impl_item_fn_mut(&mut self, item: &mut syn::ImplItemFn) {
        empty(&item.sig, &mut item.block);
        visit_mut::visit_impl_item_fn_mut(self, item);
    }

    fn visit_trait_item_fn_mut(&mut self, item: &mut syn::TraitItemFn) {
        item.default.iter_mut().for_each(|block| empty(&item.sig, block));
        visit_mut::visit_trait_item_fn_mut(self, item);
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
        let (site, names) = (self.next_site(Node::Block), self.local_names.len());
        if block_items(&block.stmts).next().is_some() {
            self.items(site, &mut block.stmts);
        }
        let (outer, mut stmts) =
            (std::mem::take(&mut self.beside), std::mem::take(&mut block.stmts).into_iter());
        while let Some(mut stmt) = stmts.next() {
            match &mut stmt {
                Stmt::Macro(syn::StmtMacro { mac, semi_token, .. }) => {
                    stmt = Stmt::Expr(
                        self.macro_call(mac),
                        semi_token.or((stmts.len() > 0).then(Default::default)),
                    );
                }
                // It may no longer end in a brace.
                Stmt::Expr(expr @ Expr::Const(_), semi @ None) if stmts.len() > 0 => {
                    self.visit_expr_mut(expr);
                    *semi = Some(Default::default());
                }
                other => visit_mut::visit_stmt_mut(self, other),
            }
            let beside = Some(std::mem::take(&mut self.beside))
                .filter(|it| !it.is_empty() && self.owner.is_some());
            block.stmts.extend(
                beside.map(|it| Stmt::Expr(Expr::Verbatim(it), None)).into_iter().chain([stmt]),
            );
        }
        self.beside = outer;
        self.local_names.truncate(names);
    }

    fn visit_pat_mut(&mut self, pat: &mut syn::Pat) {
        let outer = std::mem::replace(&mut self.is_in_pattern, true);
        match pat {
            syn::Pat::Macro(call) if let Ok(literal) = macros::literal(&call.mac) => {
                *pat = syn::Pat::Verbatim(literal.into_token_stream());
            }
            _ => visit_mut::visit_pat_mut(self, pat),
        }
        self.is_in_pattern = outer;
        if let (Some((span, ty)), Some(literals)) = (self.matched.take(), &mut self.literals) {
            literals.bind(pat, span, ty);
        }
    }

    fn visit_expr_lit_mut(&mut self, literal: &mut syn::ExprLit) {
        if self.is_in_pattern
            && let site = self.next_site(Node::Literal)
            && let Some(Claim::Literal(ty)) = self.open.remove(&site)
        {
            self.matched = Some((literal.lit.span(), ty));
        }
    }

    fn visit_expr_match_mut(&mut self, choice: &mut syn::ExprMatch) {
        self.visit_attributes_mut(&mut choice.attrs);
        self.visit_expr_mut(&mut choice.expr);
        let mut arms = TokenStream::new();
        for arm in &mut choice.arms {
            self.visit_attributes_mut(&mut arm.attrs);
            arms.extend(self.refutable(&mut arm.pat));
            arm.guard.iter_mut().for_each(|(_, guard)| self.visit_expr_mut(guard));
            self.visit_expr_mut(&mut arm.body);
        }
        pattern::try_first(&mut choice.expr, arms);
    }

    fn visit_expr_let_mut(&mut self, test: &mut syn::ExprLet) {
        let arms = self.refutable(&mut test.pat);
        self.visit_expr_mut(&mut test.expr);
        pattern::try_first(&mut test.expr, arms);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let Some(init) = local.init.as_mut().filter(|init| init.diverge.is_some()) else {
            return visit_mut::visit_local_mut(self, local);
        };
        self.visit_attributes_mut(&mut local.attrs);
        let (pat, mut ty) = match &mut local.pat {
            syn::Pat::Type(typed) => (&mut *typed.pat, Some(&mut *typed.ty)),
            pat => (pat, None),
        };
        let arms = self.refutable(pat);
        ty.iter_mut().for_each(|ty| self.visit_type_mut(ty));
        self.visit_local_init_mut(init);
        if let (Some(ty), value, false) = (ty, &mut *init.expr, arms.is_empty()) {
            *value = Expr::Verbatim(quote!({ let __typed: #ty = #value; __typed }));
        }
        pattern::try_first(&mut init.expr, arms);
    }

    fn visit_expr_path_mut(&mut self, path: &mut syn::ExprPath) {
        self.path(path);
    }

    /// rustc evaluates the constants in a type.
    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        let outer = (self.owner.take(), std::mem::take(&mut self.is_in_pattern));
        visit_mut::visit_type_mut(self, ty);
        (self.owner, self.is_in_pattern) = outer;
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let site = self.next_site(Node::Coercion);
        let coercion = self.open.remove(&site).map(|claim| (claim, expr.span()));
        if let Expr::Macro(call) = expr {
            *expr = self.macro_call(&call.mac);
        } else if let Some(code) = self.replacement(expr) {
            *expr = Expr::Verbatim(code);
        }
        if let Some((Claim::Coercion(way), span)) = coercion {
            *expr = Expr::Verbatim(assertion::coercion(expr, span, way));
        }
    }
}
