//! What a view refers to in a kernel. The rest is in `kernel-core`, whose `Axes` keep each index in bounds.

struct ViewData<T>(&[T]);

struct ViewDataMut<T>(&mut [T]);

impl<T> ViewData<T> {
    fn of(elements: &[T]) -> Self {
        ViewData(elements)
    }

    fn element(self, index: usize) -> &T {
        intrinsics::element(self.0, index)
    }
}

impl<T> ViewDataMut<T> {
    fn of(elements: &mut [T]) -> Self {
        ViewDataMut(elements)
    }

    fn shared(&self) -> ViewData<T> {
        ViewData(self.0)
    }

    fn reborrow(&mut self) -> ViewDataMut<T> {
        ViewDataMut(self.0)
    }

    fn element(&mut self, index: usize) -> &mut T {
        intrinsics::transmute::<&T, &mut T>(intrinsics::element(self.0, index))
    }
}
