//! `#[device] macro_rules!`, whose rules must be fetched before its user can be read.
//!
//! Such a macro gains a rule, by which it adds its own definition to a chain.

use std::collections::BTreeSet;

use proc_macro2::{Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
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
    let Fetch { subject, items, paths, rules } = match fetch.ask() {
        Ok(calls) => return Some(calls),
        Err(fetch) => *fetch,
    };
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
    /// Calls the device macros that the code so far calls and lacks, unless there are none.
    fn ask(mut self) -> Result<TokenStream, Box<Fetch>> {
        let mut names = Names::default();
        self.rules.iter().chain([&self.items]).for_each(|code| names.add(code.clone()));
        let is_device = |path: &String| match self.subject.place.map(Around::new) {
            Some(around) => around.callee(path) == Callee::Device,
            None => discover::index().are_all_device_macros(path.trim_start_matches("crate::")),
        };
        let new = names
            .called
            .into_iter()
            .filter(|path| !self.paths.contains(path) && !names.defined.contains(path));
        let new = Vec::from_iter(new.filter(is_device));
        if new.is_empty() {
            return Err(Box::new(self));
        }
        let macros = new.iter().flat_map(|path| path.parse()).collect();
        self.paths.extend(new);
        Ok(chain::call(macros, KEY, source::fresh_id(KEY), (Step::Expand, self.write())))
    }
}

/// The paths of the macros that some code calls, and the names of those that it defines.
#[derive(Default)]
struct Names {
    called: BTreeSet<String>,
    defined: BTreeSet<String>,
}

impl Names {
    fn add(&mut self, tokens: TokenStream) {
        let (tokens, mut path) = (Vec::from_iter(tokens), String::new());
        for (at, token) in tokens.iter().enumerate() {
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
                    self.add(group.stream());
                    path.clear();
                }
                _ => path.clear(),
            }
        }
    }
}

fn replace(tokens: TokenStream, leaf: &impl Fn(TokenTree) -> TokenTree) -> TokenStream {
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
