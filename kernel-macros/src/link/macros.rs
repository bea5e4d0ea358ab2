//! `#[device] macro_rules!`, whose rules must be fetched before its user can be read.
//!
//! Such a macro gains a rule, by which it adds its own definition to a chain.

use std::collections::{BTreeMap, BTreeSet};

use kernel_compiler::front::link::{IMPORTED_MACRO, imported_names};
use proc_macro2::{Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Item, ItemMacro};

use super::chain::{self, Step};
use super::wire::Wire;
use super::{Subject, name, wire};
use crate::discover::{self, Around, Callee};
use crate::source;

const KEY: &str = "__device_rules";

/// Stands for `$` on the way, since a macro would read that.
const DOLLAR: &str = "__device_dollar";

/// Adds the rule that answers.
pub fn export(definition: &mut ItemMacro) {
    if source::is_for_editor() {
        return;
    }
    let rules = &definition.mac.tokens;
    let escaped = replace(rules.clone(), &|token| match token {
        TokenTree::Punct(it) if it.as_char() == '$' => Ident::new(DOLLAR, it.span()).into(),
        other => other,
    });
    let [key, name_key] = [KEY, name::KEY].map(|key| format_ident!("{key}").into_token_stream());
    let rule = chain::rule(key.clone(), key, quote!({ #escaped }));
    // It may be asked in place of a function of its name.
    let no_item = chain::rule(name_key.clone(), name_key, quote!([]));
    definition.mac.tokens = quote!(#rule #no_item #rules);
}

/// The name under which the macro at a path is defined in our copy.
pub fn name_for_path(segments: impl Iterator<Item = String>) -> Ident {
    let segments = Vec::from_iter(segments.map(|it| it.replace("r#", "").replace('$', "")));
    Ident::new_raw(&segments.join("__by__"), Span::call_site())
}

/// Some items that wait for the rules of the macros that they call.
pub struct Fetch {
    subject: Subject,
    items: TokenStream,
    /// The path of each macro so far.
    paths: Vec<String>,
    /// The rules of the first of those, as they travel.
    rules: Vec<TokenStream>,
}

wire::by_fields!(Fetch { subject, items, paths, rules });

/// The code that fetches the device macros that some items call, if there are any. It ends in [`Subject::link`].
pub fn fetch(subject: &Subject, items: &[Item]) -> Option<TokenStream> {
    (!source::is_for_editor() && discover::index().has_device_macros()).then_some(())?;
    Fetch {
        subject: subject.clone(),
        items: quote!(#(#items)*),
        paths: Vec::new(),
        rules: Vec::new(),
    }
    .ask()
    .ok()
}

pub fn finish(mut fetch: Fetch, answers: Vec<TokenTree>) -> Option<TokenStream> {
    fetch.rules.extend(answers.into_iter().map(TokenStream::read).collect::<Option<Vec<_>>>()?);
    let fetch = match fetch.ask() {
        Ok(calls) => return Some(calls),
        Err(fetch) => *fetch,
    };
    let imported = fetch.names().imported;
    let Fetch { subject, items, paths, mut rules } = fetch;
    // They were asked for outside the blocks, where their paths may mean something else.
    for (path, rules) in paths.iter().zip(&mut rules) {
        if let Some(&span) = path.split("::").next().and_then(|first| imported.get(first))
            && !subject.place.is_some_and(|place| Around::new(place).is_textual(path))
        {
            *rules =
                quote_spanned!(span=> ($($any:tt)*) => { ::core::compile_error!(#IMPORTED_MACRO) });
        }
    }
    let names = paths.iter().map(|path| name_for_path(path.split("::").map(String::from)));
    let definitions = replace(quote!(#(macro_rules! #names { #rules })*), &|token| match token {
        TokenTree::Ident(word) if word == DOLLAR => {
            let mut dollar = Punct::new('$', Spacing::Alone);
            dollar.set_span(word.span());
            dollar.into()
        }
        other => other,
    });
    Some(subject.link(syn::parse2::<syn::File>(quote!(#definitions #items)).ok()?.items))
}

impl Fetch {
    fn names(&self) -> Names {
        let mut names = Names::default();
        self.rules.iter().for_each(|rules| names.add(rules.clone(), true));
        names.add(self.items.clone(), false);
        names
    }

    /// Whether no macro of the items can be in scope after them, where the others are asked for.
    fn defines_only_in_bodies(&self) -> bool {
        syn::parse2::<syn::File>(self.items.clone()).is_ok_and(|file| {
            !file.items.iter().any(|item| matches!(item, Item::Macro(_) | Item::Mod(_)))
        })
    }

    /// Calls the device macros that the code so far calls and lacks, unless there are none.
    fn ask(mut self) -> Result<TokenStream, Box<Fetch>> {
        let names = self.names();
        let is_device = |path: &String| match self.subject.place.map(Around::new) {
            Some(around) => around.callee(path) == Callee::Device,
            None => discover::index().are_all_device_macros(path.trim_start_matches("crate::")),
        };
        // A body's own macro of a name may hide the one around it for only some of the calls.
        let is_outer = |path: &String| {
            !names.defined.contains(path)
                || (self.subject.place.is_some_and(|place| Around::new(place).is_textual(path))
                    && self.defines_only_in_bodies())
        };
        let new =
            names.called.iter().filter(|it| !self.paths.contains(it) && is_outer(it)).cloned();
        let new = Vec::from_iter(new.filter(is_device));
        if new.is_empty() {
            return Err(Box::new(self));
        }
        let macros = new.iter().flat_map(|path| path.parse()).collect();
        self.paths.extend(new);
        Ok(chain::call(macros, KEY, source::fresh_id(KEY), (Step::Expand, self.write())))
    }
}

/// The paths of the macros that some code calls, the names of those that it defines, and the names that its blocks import.
#[derive(Default)]
struct Names {
    called: BTreeSet<String>,
    defined: BTreeSet<String>,
    /// Each with its `use`.
    imported: BTreeMap<String, Span>,
}

impl Names {
    fn add(&mut self, tokens: TokenStream, is_in_block: bool) {
        let (tokens, mut path) = (Vec::from_iter(tokens), String::new());
        for (at, token) in tokens.iter().enumerate() {
            if is_in_block && matches!(token, TokenTree::Ident(it) if it == "use") {
                let len = tokens[at..]
                    .iter()
                    .position(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ';'));
                let import =
                    syn::parse2(tokens[at..=at + len.unwrap_or(0)].iter().cloned().collect());
                let names = import.iter().flat_map(imported_names);
                self.imported.extend(names.map(|name| (name, token.span())));
            }
            match (token, tokens.get(at + 1)) {
                (TokenTree::Ident(word), _) if path.ends_with("::") => path += &word.to_string(),
                (TokenTree::Ident(word), _) => path = word.to_string().replace('$', ""),
                (TokenTree::Punct(it), _) if it.as_char() == ':' => path.push(':'),
                (TokenTree::Punct(it), Some(TokenTree::Ident(name)))
                    if it.as_char() == '!' && path == "macro_rules" =>
                {
                    self.defined.insert(name.to_string());
                }
                (TokenTree::Punct(it), Some(TokenTree::Group(_)))
                    if it.as_char() == '!' && !path.is_empty() =>
                {
                    self.called.insert(std::mem::take(&mut path));
                }
                (TokenTree::Group(group), _) => {
                    self.add(group.stream(), true);
                    path.clear();
                }
                _ => path.clear(),
            }
        }
    }
}

pub(super) fn replace(tokens: TokenStream, leaf: &impl Fn(TokenTree) -> TokenTree) -> TokenStream {
    let each = |token| match token {
        TokenTree::Group(group) => {
            let mut replaced = Group::new(group.delimiter(), replace(group.stream(), leaf));
            replaced.set_span(group.span());
            replaced.into()
        }
        other => leaf(other),
    };
    tokens.into_iter().map::<TokenTree, _>(each).collect()
}
