//! Fills in the placeholders of a scenario's templates.

use std::collections::BTreeMap;

use super::tree::ScopeId;
use super::{Binding, Generator};

/// No two in a row cut a number down to the same value.
const INTEGERS: [&str; 3] = ["u8", "u16", "i32"];

/// What the placeholders of one scenario stand for.
#[derive(Default)]
pub struct Names {
    pub items: BTreeMap<String, Binding>,
    members: BTreeMap<String, String>,
}

/// Splits a template at its first placeholder, into the text before, the sigil, the word and the rest.
fn split(template: &str) -> Option<(&str, &str, &str, &str)> {
    template.match_indices(['@', '~', '^', '%', '#']).find_map(|(at, sigil)| {
        let after = &template[at + 1..];
        let length = after.find(|it: char| !it.is_alphabetic()).unwrap_or(after.len());
        (length > 0).then(|| (&template[..at], sigil, &after[..length], &after[length..]))
    })
}

fn placeholders(mut template: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (_, sigil, word, rest) = split(template)?;
        template = rest;
        Some((sigil, word))
    })
}

/// The word of the item that a template defines.
pub fn defined(template: &str) -> Option<&str> {
    placeholders(template).find(|&(sigil, _)| sigil == "@").map(|(_, word)| word)
}

/// Whether a template uses the item of a word.
pub fn uses(template: &str, item: &str) -> bool {
    placeholders(template).any(|(sigil, word)| matches!(sigil, "~" | "^") && word == item)
}

impl Generator {
    /// The text of a template in a scope, which gets the imports that this needs.
    pub(super) fn fill(&mut self, scope: ScopeId, mut template: &str, names: &mut Names) -> String {
        let (mut text, mut paths) = (String::new(), BTreeMap::new());
        while let Some((before, sigil, word, rest)) = split(template) {
            (template, text) = (rest, text + before);
            match (sigil, word) {
                ("@", _) => text += &names.items[word].name,
                ("~", _) => {
                    let path = paths.entry(word);
                    text += path.or_insert_with(|| self.refer(scope, &names.items[word]));
                }
                ("^", _) => {
                    template = rest.trim_start();
                    if let Some(binding) = names.items.get(word) {
                        self.bring_into_scope(scope, binding);
                    }
                }
                ("%", _) => {
                    text += names.members.entry(word.into()).or_insert_with(|| self.fresh(word));
                }
                (_, "int") => {
                    self.integers += 1;
                    text += INTEGERS[self.integers % INTEGERS.len()];
                }
                _ => {
                    // Further apart than the small terms that templates add to them.
                    self.number += self.random.between(13, 29);
                    text += &self.number.to_string();
                }
            }
        }
        text + template
    }
}
