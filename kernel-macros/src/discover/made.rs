//! Finds the device items that the crate's own `macro_rules!` write.
//!
//! An attribute inside a macro cannot tell which call it comes from. So it finds its place by its item's tokens.

use std::collections::{BTreeSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};

use super::lex::Tokens;
use super::scan::{self, Context};
use super::scope::ScopeKind;
use super::{File, Index, Macro, Place};
use crate::by_example;

/// The most bytes that are expanded.
const MAX_BYTES: usize = 1 << 22;

/// A call that may make items.
pub struct Call {
    pub name: String,
    pub place: Place,
    /// Bytes of its file.
    pub arguments: Range<usize>,
    pub words: BTreeSet<String>,
    pub context: Context,
}

/// Reads the expansion of each call that may write a module or an attribute of ours. Of the others, only the words are noted.
pub fn expand_all(index: &mut Index, calls: Vec<Call>) {
    let (mut calls, mut bytes) = (VecDeque::from(calls), 0);
    while let Some(call) = calls.pop_front() {
        let (words, is_known) = index.words_behind(&call);
        let is_wanted =
            bytes < MAX_BYTES && ["device", "kernel", "mod"].iter().any(|&it| words.contains(it));
        let Some(text) = is_wanted.then(|| index.expansion(&call)).flatten() else {
            let scope = &mut index.scopes[call.context.scope.0];
            // A call among statements is seldom there to make items.
            if scope.kind == ScopeKind::Module || is_known {
                scope.macro_words.extend(words);
            }
            scope.is_open |= scope.kind == ScopeKind::Module && !is_known;
            continue;
        };
        bytes += text.len();
        let (path, (line_starts, scopes)) =
            (index.files[call.place.file].path.clone(), Default::default());
        let mut inner = Vec::new();
        scan::read(
            index,
            &mut inner,
            File {
                path,
                text,
                line_starts,
                scopes,
                parent: Some(call.place),
                call_end: Some(call.arguments.end),
            },
            call.context,
        );
        calls.extend(inner);
    }
    // Items with the same tokens can be told apart only by the calls that those came from, and an impl must be.
    for places in index.made.values().filter(|places| places.len() > 1) {
        let calls =
            BTreeSet::from_iter(places.iter().map(|&place| index.call_of(place).map(|it| it.0)));
        let is_impl =
            |place: &Place| index.files[place.file].text[place.offset..].starts_with("impl");
        let is_found = |place: &Place| {
            calls.len() == places.len() && is_impl(place) && index.may_hold_argument(*place)
        };
        for place in Vec::from_iter(places.iter().filter(|place| !is_found(place))) {
            index.packages.remove(place);
        }
    }
}

impl Index {
    /// Where an item that a macro has written stands.
    pub(super) fn place_of_made(&self, item: &TokenStream) -> Option<Place> {
        match &self.made.get(&digest_of(item)?)?[..] {
            [place] => Some(*place),
            places => self.place_among(places, item.clone()),
        }
    }

    /// The place whose call's arguments hold one of some tokens, if that is just one.
    fn place_among(&self, places: &[Place], tokens: TokenStream) -> Option<Place> {
        tokens.into_iter().find_map(|token| match token {
            TokenTree::Group(group) => self.place_among(places, group.stream()),
            TokenTree::Ident(word) => {
                let word = self.written_at(&word)?;
                let holds = |(call, end): (Place, usize)| {
                    call.file == word.file && (call.offset..end).contains(&word.offset)
                };
                let mut found =
                    places.iter().copied().filter(|&place| self.call_of(place).is_some_and(holds));
                found.next().filter(|_| found.next().is_none())
            }
            _ => None,
        })
    }

    /// Whether what a macro has written from a place on has a word of its call's arguments.
    fn may_hold_argument(&self, place: Place) -> bool {
        let Some((call, end)) = self.call_of(place) else { return false };
        let (call, made) = (
            &self.files[call.file].text[call.offset..end],
            &self.files[place.file].text[place.offset..],
        );
        let mut words = call.split(|it: char| !it.is_alphanumeric() && it != '_').skip(1);
        words.any(|word| !word.is_empty() && made.contains(word))
    }

    /// The call in a file that has led to a place in an expansion, and the end of its arguments.
    fn call_of(&self, place: Place) -> Option<(Place, usize)> {
        let File { parent, call_end, .. } = &self.files[place.file];
        let call = parent.zip(*call_end)?;
        self.call_of(call.0).or(Some(call))
    }

    /// The words of a call, and of the macros that they may call. Also tells whether its own macro is one of those.
    fn words_behind(&self, call: &Call) -> (BTreeSet<String>, bool) {
        let (mut words, mut open) = (call.words.clone(), Vec::from_iter(&call.words));
        open.push(&call.name);
        while let Some(name) = open.pop() {
            let inside = self.macros.get(name).into_iter().flatten().flat_map(|it| &it.words);
            open.extend(inside.filter(|word| words.insert(word.to_string())));
        }
        (words, self.macros.contains_key(&call.name))
    }

    fn expansion(&self, call: &Call) -> Option<String> {
        let Macro { scope, rules, is_conditional, .. } = match &self.macros.get(&call.name)?[..] {
            [only] => only,
            _ => self.macro_in_scope(&call.name, call.place)?,
        };
        if *is_conditional && self.macros[&call.name].len() > 1 {
            return None;
        }
        let rules = self.files[scope.start.file].text[rules.clone()].parse().ok()?;
        let arguments = self.files[call.place.file].text[call.arguments.clone()].parse().ok()?;
        Some(by_example::expand_once(rules, arguments)?.to_string())
    }
}

/// Tells the item that starts with a keyword from others, by the tokens that are the same before and after expansion.
pub fn digest(tokens: &Tokens, keyword: usize) -> u64 {
    let end = tokens.find(keyword..tokens.len(), &["{", ";"]).map_or(keyword, |at| tokens[at].last);
    let (mut at, mut hasher) = (keyword, DefaultHasher::new());
    while at < end {
        match [tokens.text(at), tokens.text(at + 1), tokens.text(at + 2)] {
            ["#", "[", _] => at = tokens[at + 1].last,
            ["#", "!", "["] => at = tokens[at + 2].last,
            ["(" | ")" | "$" | ";" | "crate", ..] => {}
            [text, ..] => text.hash(&mut hasher),
        }
        at += 1;
    }
    hasher.finish()
}

/// The same for an attribute's input.
fn digest_of(item: &TokenStream) -> Option<u64> {
    let text = item.to_string();
    let tokens = Tokens::new(&text);
    let keyword = tokens
        .outermost(0..tokens.len())
        .find(|&at| tokens.anchor(at).is_some() || tokens.text(at) == "mod");
    Some(digest(&tokens, keyword?))
}
