#[derive(Debug)]
pub struct Cell<T> {
    value: T,
}

impl<T> Cell<T> {
    pub fn new(value: T) -> Cell<T> {
        Cell { value }
    }

    pub fn set(&self, val: T) {
        let place: &mut T = intrinsics::transmute(&self.value);
        *place = val;
    }

    pub fn replace(&self, val: T) -> T {
        let old = self.value;
        self.set(val);
        old
    }

    pub fn swap(&self, other: &Self) {
        self.set(other.replace(self.value));
    }

    pub fn get_mut(&mut self) -> &mut T {
        &mut self.value
    }

    pub fn into_inner(self) -> T {
        self.value
    }

    pub fn from_mut(t: &mut T) -> &Cell<T> {
        intrinsics::transmute(t)
    }
}

impl<T: Copy> Cell<T> {
    pub fn get(&self) -> T {
        self.value
    }

    pub fn update(&self, f: impl FnOnce(T) -> T) {
        self.set(f(self.value));
    }
}

impl<T: Default> Cell<T> {
    pub fn take(&self) -> T {
        self.replace(T::default())
    }
}

impl<T> Cell<[T]> {
    pub fn as_slice_of_cells(&self) -> &[Cell<T>] {
        intrinsics::transmute(self)
    }
}

impl<T, const N: usize> Cell<[T; N]> {
    pub fn as_array_of_cells(&self) -> &[Cell<T>; N] {
        intrinsics::transmute(self)
    }
}

impl<T> From<T> for Cell<T> {
    fn from(value: T) -> Self {
        Cell { value }
    }
}

impl<T: Copy> Clone for Cell<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Default> Default for Cell<T> {
    fn default() -> Self {
        Cell { value: T::default() }
    }
}

impl<T: PartialEq + Copy> PartialEq for Cell<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq + Copy> Eq for Cell<T> {}

impl<T: PartialOrd + Copy> PartialOrd for Cell<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.value.partial_cmp(&other.value)
    }

    fn lt(&self, other: &Self) -> bool {
        self.value < other.value
    }

    fn le(&self, other: &Self) -> bool {
        self.value <= other.value
    }

    fn gt(&self, other: &Self) -> bool {
        self.value > other.value
    }

    fn ge(&self, other: &Self) -> bool {
        self.value >= other.value
    }
}

impl<T: Ord + Copy> Ord for Cell<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&self.value, &other.value)
    }
}

#[derive(PartialEq, Eq)]
pub struct OnceCell<T> {
    inner: Cell<Option<T>>,
}

impl<T> OnceCell<T> {
    pub fn new() -> Self {
        OnceCell { inner: Cell::new(None) }
    }

    pub fn get(&self) -> Option<&T> {
        self.inner.value.as_ref()
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.inner.value.as_mut()
    }

    pub fn set(&self, value: T) -> Result<(), T> {
        if self.get().is_some() {
            return Err(value);
        }
        self.inner.set(Some(value));
        Ok(())
    }

    pub fn get_or_init<F: FnOnce() -> T>(&self, f: F) -> &T {
        if self.get().is_none() {
            assert!(self.set(f()).is_ok(), "reentrant init");
        }
        self.get().unwrap()
    }

    pub fn take(&mut self) -> Option<T> {
        self.inner.value.take()
    }

    pub fn into_inner(self) -> Option<T> {
        self.inner.value
    }
}

impl<T> Default for OnceCell<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone> Clone for OnceCell<T> {
    fn clone(&self) -> Self {
        OnceCell { inner: Cell::new(self.inner.value.clone()) }
    }
}
