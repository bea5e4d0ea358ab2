//! The runtime's traits that a generic kernel may name as bounds. They are taken on trust, as `Debug` is.

pub trait Element: Value {}
pub trait Returns {}
pub trait Scalar {}
pub trait Value {}
