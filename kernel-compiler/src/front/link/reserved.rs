//! The names that an item's macro cannot have, since it would hide one of rustc's own macros or attributes.

use crate::front::library::names::is_prelude_name;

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

/// Whether an import may take a glob's item by this bare name. It is ambiguous beside the prelude's.
pub fn is_importable(name: &str) -> bool {
    !is_prelude_name(name) && !matches!(name, "cfg" | "panic")
}
