//! Which expansions wrote a token.

use proc_macro2::{Ident, Span};

/// The chain of expansions whose templates a token has been through.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Context(Option<usize>);

impl Context {
    /// Of a token that we did not transcribe.
    pub const SOURCE: Context = Context(None);
}

/// Tells one `macro_rules!` of an item from the others.
#[derive(Clone, Copy, PartialEq)]
pub struct MacroId(pub usize);

/// The last link of a [`Context`].
#[derive(Clone, Copy)]
pub struct Mark {
    /// The macro that was expanded.
    pub definition: MacroId,
    /// The token's context in that macro's definition.
    pub parent: Context,
    /// The call in the source that led to the expansion.
    pub origin: Span,
}

#[derive(Default)]
pub struct Contexts(Vec<Mark>);

impl Contexts {
    pub fn add(&mut self, mark: Mark) -> Context {
        self.0.push(mark);
        Context(Some(self.0.len() - 1))
    }

    pub fn mark(&self, context: Context) -> Option<Mark> {
        context.0.map(|index| self.0[index])
    }
}

/// The number of rustc's own context for a span, which only its debug form shows: `#4 bytes(10..12)`.
pub fn outer_context(span: Span) -> Option<u32> {
    format!("{span:?}").strip_prefix('#')?.split(' ').next()?.parse().ok()
}

/// Whether a token may come from a macro that rustc has expanded, around the item.
pub fn is_from_outer_macro(span: Span) -> bool {
    outer_context(span) != Some(0)
}

/// Whether macros around the item keep two words of one spelling apart.
///
/// A word that a procedural macro makes up has a context of its own, and yet may mean its caller's variable. So
/// only words that stand in the source are told apart. For the others the linker's guard speaks.
pub fn are_kept_apart(a: &Ident, b: &Ident) -> bool {
    let is_written = |word: &Ident| {
        let is_format_string = |text: &str| text.ends_with(['"', '#']);
        let text = word.span().source_text();
        text.is_some_and(|text| word == text.trim_start_matches('\'') || is_format_string(&text))
    };
    outer_context(a.span()) != outer_context(b.span()) && is_written(a) && is_written(b)
}
