//! The names that an item's macro cannot have, since it would hide one of rustc's own macros or attributes.
//!
//! Such an item's macro has another name, which `use` does not bring along. So its id follows from its name, and can be
//! told from the crate's files.

use super::UnitId;

const RESERVED: &[&str] = &[
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Eq",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "allow",
    "assert",
    "assert_eq",
    "assert_ne",
    "bench",
    "cfg",
    "cfg_attr",
    "cold",
    "column",
    "concat",
    "coverage",
    "dbg",
    "debug_assert",
    "deny",
    "deprecated",
    "derive",
    "device",
    "doc",
    "env",
    "eprint",
    "eprintln",
    "expect",
    "feature",
    "file",
    "forbid",
    "format",
    "format_args",
    "ignore",
    "include",
    "inline",
    "kernel",
    "lang",
    "line",
    "link",
    "linkage",
    "marker",
    "matches",
    "naked",
    "optimize",
    "panic",
    "path",
    "print",
    "println",
    "repr",
    "sanitize",
    "stable",
    "stringify",
    "test",
    "todo",
    "try",
    "unimplemented",
    "unreachable",
    "unstable",
    "used",
    "vec",
    "warn",
    "write",
    "writeln",
];

/// Whether a name is one of those.
pub fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name)
}

/// The id of a package's item that has such a name.
pub fn unit(package: UnitId, name: &str) -> Option<UnitId> {
    RESERVED.iter().position(|it| *it == name).map(|position| UnitId(package.0 + 0xff00 + position as u64))
}
