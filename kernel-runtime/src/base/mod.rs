//! What every layer speaks of: errors, elements, time limits and the compiled kernel.

pub(crate) mod element;
pub(crate) mod error;
pub(crate) mod kernel;
pub(crate) mod race;
pub(crate) mod timeout;
