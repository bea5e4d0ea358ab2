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
