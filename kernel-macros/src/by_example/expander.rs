//! Walks code in order, and replaces each call by its expansion.

use std::collections::HashMap;

use proc_macro2::{Ident, Span};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, ItemMacro, Macro};

use super::conditions::{Conditions, List};
use super::edition::Editions;
use super::hygiene::{Context, Contexts, MacroId, Mark};
use super::position::{Listed, Node, Single};
use super::refusal::{RECURSION_LIMIT, Refusal, TOKEN_LIMIT};
use super::rules::Rules;
use super::stash::Stash;
use super::token::{self, Tokens};
use super::{rename, template};
use crate::link::macros::name_for_path;
use crate::{nested, source};

/// How deep expanded code may nest, so that syn does not exhaust rustc's stack. A block counts besides its
/// expression, and so any bracket may count twice.
const NESTING_LIMIT: usize = 560;

#[derive(Default)]
pub struct Expander {
    pub conditions: Conditions,
    pub contexts: Contexts,
    pub editions: Editions,
    pub stash: Stash,
    /// In textual scope, innermost last.
    macros: Vec<Definition>,
    /// How many have been met.
    definitions: usize,
    /// How many expansions are around the current node, and how many nodes.
    recursion: usize,
    nesting: usize,
    /// How many tokens the current call in the source has made.
    tokens: usize,
}

struct Definition {
    id: MacroId,
    name: Ident,
    is_exported: bool,
    tokens: Tokens,
    rules: Option<Rules>,
}

/// A call, apart from how it travelled through syn.
pub struct Call {
    pub name: Ident,
    pub arguments: Tokens,
    /// Whether no expansion has touched it.
    pub is_as_written: bool,
    /// The call in the source that led to it, or its own start.
    pub origin: Span,
}

impl Expander {
    pub fn new(conditions: Conditions) -> Self {
        Expander { conditions, ..Expander::default() }
    }

    pub fn has_macros(&self) -> bool {
        !self.macros.is_empty()
    }

    /// Expands a list whose `cfg`s have been applied.
    pub fn list<T: Listed>(&mut self, list: &mut Vec<T>) {
        let mut ends = Vec::new();
        for mut entry in std::mem::take(list) {
            if let Some(Item::Macro(definition @ ItemMacro { ident: Some(name), .. })) =
                entry.item()
            {
                let id = self.define(name, definition);
                list.extend(T::marker(rename::definition_marker(id)));
            } else if let Some((mut expansion, depth)) = self.step(&mut entry, T::parse_all) {
                expansion.filter(&mut self.conditions, |conditions, node| node.visit(conditions));
                self.nested(depth, |this| this.list(&mut expansion));
                entry.fit(&mut expansion);
                ends.extend(expansion.len().checked_sub(1).map(|last| list.len() + last));
                list.append(&mut expansion);
            } else {
                entry.visit(self);
                list.push(entry);
            }
        }
        // Only now is it known which is last, since a call may give nothing.
        for end in ends {
            if let [node, _, ..] = &mut list[end..] {
                node.terminate();
            }
        }
    }

    /// Expands a node if it is a call, and otherwise has `descend` visit its parts.
    fn single<T: Single>(&mut self, node: &mut T, descend: fn(&mut Self, &mut T)) {
        if let Some((expansion, depth)) = self.step(node, T::parse) {
            *node = expansion;
            node.visit(&mut self.conditions);
            self.nested(depth, |this| node.visit(this));
        } else {
            self.nesting += 1;
            descend(self, node);
            self.nesting -= 1;
        }
    }

    fn nested(&mut self, depth: usize, visit: impl FnOnce(&mut Self)) {
        self.recursion += depth;
        visit(self);
        self.recursion -= depth;
    }

    fn define(&mut self, name: &Ident, definition: &ItemMacro) -> MacroId {
        let id = MacroId(self.definitions);
        self.definitions += 1;
        let tokens = self.open(&definition.mac).arguments;
        self.macros.push(Definition {
            id,
            name: self.stash.word(name).0.unraw(),
            is_exported: definition.attrs.iter().any(|attr| attr.path().is_ident("macro_export")),
            rules: Rules::parse(&tokens, source::edition()),
            tokens,
        });
        id
    }

    /// Expands a node once, if it calls one of the user's macros or stands for a fragment. Also gives how much
    /// that counts towards the recursion limit. A call that fails is left as a [`Refusal`].
    fn step<T>(
        &mut self,
        node: &mut impl Node,
        parse: impl Parser<Output = T>,
    ) -> Option<(T, usize)> {
        let mac = node.call()?;
        for segment in &mut mac.path.segments {
            segment.ident = self.stash.word(&segment.ident).0;
        }
        let (name, tokens, depth) = match self.stash.fragment(mac) {
            Some(fragment) => {
                (Ident::new("macro_rules", mac.bang_token.span), Ok(fragment.tokens.clone()), 0)
            }
            None => {
                let (definition, call) = (self.resolve(&mac.path)?, self.open(mac));
                (call.name.clone(), self.transcribe(definition, &call), 1)
            }
        };
        let expansion = tokens.and_then(|tokens| Ok(parse.parse2(self.stash.stream(&tokens))?));
        expansion.map(|it| (it, depth)).map_err(|refusal| refusal.replace(mac, &name)).ok()
    }

    /// The position of the macro that a path names, among those in scope.
    fn resolve(&self, path: &syn::Path) -> Option<usize> {
        let (name, is_by_path) = match &*Vec::from_iter(path.segments.iter().map(|it| &it.ident)) {
            _ if path.leading_colon.is_some() => return None,
            [name] => (Some(name.unraw()), false),
            [root, name] if *root == "crate" || *root == "$crate" => (Some(name.unraw()), true),
            _ => (None, true),
        };
        let fetched = is_by_path
            .then(|| name_for_path(path.segments.iter().map(|it| it.ident.to_string())).unraw());
        self.macros.iter().rposition(|it| {
            fetched.as_ref() == Some(&it.name)
                || (name.as_ref() == Some(&it.name) && (it.is_exported || !is_by_path))
        })
    }

    pub fn open(&self, mac: &Macro) -> Call {
        let stashed = self.stash.behind(mac).and_then(|it| Some((it.inner()?.clone(), it.context)));
        let is_as_written = stashed.is_none();
        let (arguments, context) = stashed.unwrap_or_else(|| {
            (token::read(mac.tokens.clone(), mac.delimiter.span().close()), Context::SOURCE)
        });
        let segments = &mac.path.segments;
        let start = mac.path.leading_colon.map_or(segments[0].ident.span(), |it| it.spans[0]);
        // Whoever wrote the brackets made the call, even if the macro's name was passed in.
        let own = start.resolved_at(mac.delimiter.span().join());
        let origin = self.contexts.mark(context).map_or(own, |mark| mark.origin);
        Call { name: segments[segments.len() - 1].ident.clone(), arguments, is_as_written, origin }
    }

    fn transcribe(&mut self, definition: usize, call: &Call) -> Result<Tokens, Refusal> {
        match self.recursion {
            0 => self.tokens = 0,
            RECURSION_LIMIT.. => return Err(Refusal::Recursion),
            _ if self.tokens > TOKEN_LIMIT => return Err(Refusal::Size),
            _ => {}
        }
        let Definition { id, rules, tokens: written, .. } = &self.macros[definition];
        let (template, captures) =
            rules.as_ref().ok_or(Refusal::Definition)?.select(&call.arguments)?;
        let mut marked = HashMap::new();
        let tokens = template::transcribe(template, &captures, &mut |parent| {
            let mark = Mark { definition: *id, parent, origin: call.origin };
            *marked.entry(parent).or_insert_with(|| self.contexts.add(mark))
        })?;
        self.tokens = self.tokens.saturating_add(tokens.size);
        match self.tokens {
            _ if self.nesting + 2 * tokens.depth > NESTING_LIMIT => Err(Refusal::Nesting),
            ..=TOKEN_LIMIT => {
                self.editions.assume_for_call(written, &call.arguments, &tokens);
                Ok(tokens)
            }
            _ => Err(Refusal::Size),
        }
    }
}

impl VisitMut for Expander {
    /// The compiler reads no attribute that can hold a call.
    fn visit_attributes_mut(&mut self, _: &mut Vec<syn::Attribute>) {}

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let outer = self.macros.len();
        self.nesting += 1;
        self.list(&mut block.stmts);
        self.nesting -= 1;
        self.macros.truncate(outer);
    }

    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        let outer = if nested::shares_macros(module) { usize::MAX } else { self.macros.len() };
        module.content.iter_mut().for_each(|(_, items)| self.list(items));
        self.macros.truncate(outer);
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        let mut members = std::mem::take(&mut item.items);
        visit_mut::visit_item_impl_mut(self, item);
        self.list(&mut members);
        item.items = members;
    }

    fn visit_item_trait_mut(&mut self, item: &mut syn::ItemTrait) {
        let mut members = std::mem::take(&mut item.items);
        visit_mut::visit_item_trait_mut(self, item);
        self.list(&mut members);
        item.items = members;
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.single(expr, visit_mut::visit_expr_mut);
    }

    fn visit_pat_mut(&mut self, pat: &mut syn::Pat) {
        self.single(pat, visit_mut::visit_pat_mut);
    }

    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        self.single(ty, visit_mut::visit_type_mut);
    }

    /// syn takes any call among generic arguments for a type, but an `expr` fragment there is a constant.
    fn visit_generic_argument_mut(&mut self, argument: &mut syn::GenericArgument) {
        if let syn::GenericArgument::Type(syn::Type::Macro(syn::TypeMacro { mac })) = argument
            && self.stash.fragment(mac).is_some_and(|it| it.is_expression())
        {
            *argument = syn::GenericArgument::Const(syn::parse_quote!({ (#mac) }));
        }
        visit_mut::visit_generic_argument_mut(self, argument);
    }

    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        self.standard(mac);
    }
}
