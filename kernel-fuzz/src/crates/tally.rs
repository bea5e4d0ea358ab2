//! Counts what became of programs.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::program::Program;

#[derive(Clone, Copy)]
pub enum Class {
    Agreed,
    /// It has a competitor, and does not compile.
    Refused,
    /// It has none, and does not compile.
    WronglyRefused,
    /// It compiles, and its launch fails.
    Late,
    Differs,
    /// It is not valid without the attributes either.
    NotRust,
}

const NAMES: [&str; 6] = ["agreed", "refused", "wrongly refused", "late", "differs", "not Rust"];

/// By class.
type Counts = [usize; NAMES.len()];

#[derive(Default)]
pub struct Tally {
    all: Counts,
    /// The programs with at most one competitor, by its kind. Where there are two, either may be the cause.
    kinds: BTreeMap<String, Counts>,
}

impl Tally {
    pub fn add(&mut self, program: &Program, class: Class) {
        self.all[class as usize] += 1;
        if let [kind] = &program.kinds()[..] {
            let without_place = kind.split(',').next().unwrap_or(kind);
            self.kinds.entry(without_place.into()).or_default()[class as usize] += 1;
        }
    }

    pub fn count(&self, class: Class) -> usize {
        self.all[class as usize]
    }

    pub fn failures(&self) -> usize {
        self.count(Class::WronglyRefused) + self.count(Class::Late) + self.count(Class::Differs)
    }

    /// A row for each kind of competitor, and one for all programs.
    pub fn table(&self) -> String {
        let mut table = NAMES.join("  ") + "\n";
        let kinds = self.kinds.iter().map(|(kind, counts)| (kind.as_str(), counts));
        for (kind, counts) in kinds.chain([("all", &self.all)]) {
            for (count, width) in counts.iter().zip(NAMES.map(str::len)) {
                _ = write!(table, "{count:width$}  ");
            }
            table.extend([kind, "\n"]);
        }
        table
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize])
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.all.iter().zip(NAMES).map(|(count, name)| format!("{count} {name}"));
        f.write_str(&Vec::from_iter(counts).join(", "))
    }
}
