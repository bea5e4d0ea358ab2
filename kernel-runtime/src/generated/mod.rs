//! What only the macros' output uses, to have rustc confirm what the compiler assumed.

pub(crate) mod claims;
pub(crate) mod linkage;
