//! Expands `macro_rules!` and applies `#[cfg]`, in our copy of device code.
//!
//! The `expander` walks the code. For each call the `matcher` picks one of the `rules`, and its `template` is
//! transcribed. Those work on `token`s like rustc's, which the `stash` carries through syn. At the end `rename` makes
//! `hygiene` hold by names alone. The definitions are removed: they could not travel inside another macro, which
//! would read their `$`.
//!
//! A call that cannot be expanded stays a call, and is an error if a kernel reaches it.

mod arguments;
mod assertion;
mod conditions;
mod edition;
mod expander;
mod fragment;
mod hygiene;
mod layout;
mod matcher;
mod message;
mod position;
mod refusal;
mod rename;
mod rules;
mod standard;
mod stash;
mod stringify;
mod survey;
mod template;
mod token;

use proc_macro2::{Span, TokenStream};
use syn::Item;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;

use self::conditions::{Conditions, List};
use self::expander::Expander;
pub use self::hygiene::is_from_outer_macro;
use self::rules::Rules;
use crate::source;

/// Expands some items, unless rustc has yet to say whether a `cfg` in them holds. Gives the guards of their [`edition`].
pub fn expand(items: &mut Vec<Item>) -> Result<TokenStream, Unconfigured> {
    let mut guards = TokenStream::new();
    if items.iter().any(survey::needs_expansion) {
        (*items, guards) = expanded(items.clone()).map_err(|_| Unconfigured)?;
    }
    Ok(guards)
}

/// What a call gives, with the calls in that left as they are.
pub fn expand_once(rules: TokenStream, arguments: TokenStream) -> Option<TokenStream> {
    let [rules, arguments] =
        [rules, arguments].map(|tokens| token::read(tokens, Span::call_site()));
    let rules = Rules::parse(&rules, source::edition())?;
    let (template, captures) = rules.select(&arguments).ok()?;
    Some(token::plain(&template::transcribe(template, &captures, &mut |context| context).ok()?))
}

/// The items are as they were, and must go through [`configure::defer`](crate::configure::defer).
pub struct Unconfigured;

/// Code of which rustc, by applying `cfg`, leaves the answers that these items still need. Those go before them.
pub fn questions(items: &[Item]) -> TokenStream {
    expanded(items.to_vec()).err().unwrap_or_default()
}

fn expanded(mut items: Vec<Item>) -> Result<(Vec<Item>, TokenStream), TokenStream> {
    let mut expander = Expander::new(Conditions::take(&mut items));
    items.filter(&mut expander.conditions, Conditions::visit_item_mut);
    let mut all = Vec::new();
    for item in items {
        if survey::needs_expansion(&item) || expander.has_macros() {
            let mut made = vec![item];
            expander.list(&mut made);
            made.iter_mut().for_each(|it| rename::rename(it, &expander.stash, &expander.contexts));
            made.iter().for_each(|it| expander.editions.visit_item(it));
            all.append(&mut made);
        } else {
            all.push(item);
        }
    }
    let questions = expander.conditions.questions;
    if questions.is_empty() { Ok((all, expander.editions.guards())) } else { Err(questions) }
}
