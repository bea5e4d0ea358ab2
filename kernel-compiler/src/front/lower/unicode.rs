//! Unicode's tables, made from the standard library that the compiler is built with. That is the host's too.

use std::sync::OnceLock;

use super::Lowerer;
use super::memory::{Memory, Place};
use crate::front::error::Result;

/// The planes from here on have no letters or numbers.
const END: char = '\u{40000}';

type Table = (&'static str, fn() -> Vec<u32>);

/// What `intrinsics::unicode_table` can name.
const TABLES: [Table; 6] = [
    ("alphabetic", || edges(char::is_alphabetic)),
    ("numeric", || edges(char::is_numeric)),
    ("lowercase", || edges(char::is_lowercase)),
    ("uppercase", || edges(char::is_uppercase)),
    ("to_lowercase", || changes(char::to_lowercase)),
    ("to_uppercase", || changes(char::to_uppercase)),
];

/// Each character at which a property starts or stops holding.
fn edges(holds: fn(char) -> bool) -> Vec<u32> {
    let mut inside = false;
    let is_edge = |&c: &char| {
        let now = holds(c);
        now != std::mem::replace(&mut inside, now)
    };
    ('\0'..END).filter(is_edge).map(u32::from).collect()
}

/// Four words for each character that a mapping changes: itself, and then what it becomes, padded with zeros.
fn changes<I: Iterator<Item = char>>(map: fn(char) -> I) -> Vec<u32> {
    // Only a character of one of Unicode's three cases can change, and title case lies in these blocks.
    let is_cased = |c: &char| {
        c.is_lowercase()
            || c.is_uppercase()
            || matches!(c, '\u{1c4}'..='\u{1f3}' | '\u{1f00}'..='\u{1fff}')
    };
    let changed = ('\0'..END).filter(is_cased).filter(|&c| map(c).ne([c]));
    changed
        .flat_map(|c| [c].into_iter().chain(map(c)).chain(['\0'; 2]).take(4))
        .map(u32::from)
        .collect()
}

impl Lowerer<'_> {
    /// A `&[u32]` of the table that a literal names.
    pub(super) fn unicode_table(&mut self, name: &Place) -> Result<Place> {
        static MADE: [OnceLock<Vec<u32>>; TABLES.len()] = [const { OnceLock::new() }; _];

        let index = self.named(name, |name| TABLES.iter().position(|table| table.0 == name))?;
        let words = MADE[index].get_or_init(TABLES[index].1);
        let table = self.table(words.iter().flat_map(|word| word.to_le_bytes()).collect(), 4);
        let len = self.usize(words.len() as u64);
        Ok(self.reference(Memory { len: Some(len), ..table }))
    }
}
