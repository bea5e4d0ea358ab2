pub fn swap<T>(x: &mut T, y: &mut T) {
    let old = *x;
    *x = *y;
    *y = old;
}

pub fn replace<T>(dest: &mut T, src: T) -> T {
    let old = *dest;
    *dest = src;
    old
}

pub fn take<T: Default>(dest: &mut T) -> T {
    replace(dest, T::default())
}

pub fn drop<T>(_x: T) {}
pub fn forget<T>(_t: T) {}

pub fn size_of<T>() -> usize {
    intrinsics::size_of::<T>()
}

pub fn align_of<T>() -> usize {
    intrinsics::align_of::<T>()
}

pub struct Discriminant<T>(i128, PhantomData<T>);

pub fn discriminant<T>(v: &T) -> Discriminant<T> {
    Discriminant(intrinsics::discriminant(v), PhantomData)
}

impl<T> Copy for Discriminant<T> {}
impl<T> Eq for Discriminant<T> {}

impl<T> Clone for Discriminant<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Discriminant<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
