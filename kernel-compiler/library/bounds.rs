//! The runtime's traits that a generic kernel may name as bounds. rustc has checked them.

pub trait Element {}
pub trait Returns {}
pub trait Scalar {}

impl<T> Element for T {}
impl<T> Returns for T {}
impl<T> Scalar for T {}
