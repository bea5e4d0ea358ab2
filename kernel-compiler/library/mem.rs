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

/// What `offset_of!` expands to.
pub fn __offset_of<F>(_field: F) -> usize {
    intrinsics::offset_of::<F>()
}

pub unsafe fn transmute<Src, Dst>(src: Src) -> Dst {
    intrinsics::reinterpret(src)
}

pub unsafe fn transmute_copy<Src, Dst>(src: &Src) -> Dst {
    let fits = intrinsics::held_alike::<Src, Dst>() || size_of::<Src>() >= size_of::<Dst>();
    assert!(fits, "cannot transmute_copy if Dst is larger than Src");
    intrinsics::reinterpret(*src)
}

pub unsafe fn zeroed<T>() -> T {
    intrinsics::reinterpret(())
}

#[repeat(["__size", "size_of_val"], ["__align", "align_of_val"])]
pub fn size_of_val<T: Measured + ?Sized>(val: &T) -> usize {
    T::__size(val)
}

trait Measured {
    fn __size(&self) -> usize;
    fn __align(&self) -> usize;
}

impl<T> Measured for [T] {
    fn __size(&self) -> usize {
        self.len() * size_of::<T>()
    }

    fn __align(&self) -> usize {
        align_of::<T>()
    }
}

impl Measured for str {
    fn __size(&self) -> usize {
        self.len()
    }

    fn __align(&self) -> usize {
        1
    }
}

/// Last, since the library's parameters may be unsized, and the first impl that applies is taken.
impl<T> Measured for T {
    fn __size(&self) -> usize {
        size_of::<T>()
    }

    fn __align(&self) -> usize {
        align_of::<T>()
    }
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

pub struct MaybeUninit<T>(T);

impl<T: Copy> Copy for MaybeUninit<T> {}

impl<T: Copy> Clone for MaybeUninit<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> MaybeUninit<T> {
    pub fn new(val: T) -> Self {
        MaybeUninit(val)
    }

    pub fn uninit() -> Self {
        MaybeUninit(intrinsics::undefined())
    }

    pub fn zeroed() -> Self {
        MaybeUninit(intrinsics::reinterpret(()))
    }

    pub fn write(&mut self, val: T) -> &mut T {
        self.0 = val;
        &mut self.0
    }

    pub unsafe fn assume_init(self) -> T {
        self.0
    }

    pub unsafe fn assume_init_read(&self) -> T {
        self.0
    }

    pub unsafe fn assume_init_ref(&self) -> &T {
        &self.0
    }

    pub unsafe fn assume_init_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ManuallyDrop<T> {
    value: T,
}

impl<T> ManuallyDrop<T> {
    pub fn new(value: T) -> Self {
        ManuallyDrop { value }
    }

    pub fn into_inner(slot: Self) -> T {
        slot.value
    }

    pub unsafe fn take(slot: &mut Self) -> T {
        slot.value
    }

    pub unsafe fn drop(_slot: &mut Self) {}
}

impl<T> Deref for ManuallyDrop<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for ManuallyDrop<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
