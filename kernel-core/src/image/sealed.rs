//! Keeps other crates from implementing this module's traits.

pub trait Listed {}
