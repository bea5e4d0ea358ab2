pub trait Clone: Sized {
    fn clone(&self) -> Self;

    fn clone_from(&mut self, source: &Self) {
        *self = Self::clone(source);
    }
}

impl<T: Int> Clone for T {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Ieee> Clone for T {
    fn clone(&self) -> Self {
        *self
    }
}

impl Clone for bool {
    fn clone(&self) -> Self {
        *self
    }
}

impl Clone for char {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Clone for &T {
    fn clone(&self) -> Self {
        *self
    }
}

/// Types whose `clone` is sure to be a copy, as std's trait of this name marks them. The compiler adds functions,
/// tuples and closures that hold only those, and what derives `Clone` and `Copy` and has no type parameter.
trait TrivialClone {}

impl<T: Int> TrivialClone for T {}
impl<T: Ieee> TrivialClone for T {}
impl TrivialClone for bool {}
impl TrivialClone for char {}
impl<T: ?Sized> TrivialClone for &T {}
impl<T: TrivialClone> TrivialClone for Option<T> {}
impl<T: TrivialClone, const N: usize> TrivialClone for [T; N] {}

#[repeat(["NonZero"], ["PhantomData"], ["Discriminant"])]
impl<T> TrivialClone for NonZero<T> {}
