pub trait Default: Sized {
    fn default() -> Self;
}

impl<T: Int> Default for T {
    fn default() -> Self {
        0
    }
}

impl<T: Ieee> Default for T {
    fn default() -> Self {
        0.0
    }
}

impl Default for bool {
    fn default() -> Self {
        false
    }
}

impl Default for char {
    fn default() -> Self {
        '\0'
    }
}
