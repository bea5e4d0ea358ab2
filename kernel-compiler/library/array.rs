pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut f: F) -> [T; N] {
    let mut array: [T; N] = intrinsics::undefined();
    for index in 0..N {
        array[index] = f(index);
    }
    array
}

pub fn repeat<T: Clone, const N: usize>(val: T) -> [T; N] {
    from_fn(|index| if index + 1 < N { T::clone(&val) } else { val })
}

pub fn from_ref<T>(s: &T) -> &[T; 1] {
    slice::array_at(slice::from_ref(s), 0)
}

pub fn from_mut<T>(s: &mut T) -> &mut [T; 1] {
    intrinsics::transmute(from_ref(&*s))
}

impl<T, const N: usize> [T; N] {
    pub fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        let mut mapped: [U; N] = intrinsics::undefined();
        for index in 0..N {
            mapped[index] = f(self[index]);
        }
        mapped
    }

    pub fn as_slice(&self) -> &[T] {
        self
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }

    pub fn each_ref(&self) -> [&T; N] {
        from_fn(|index| &self[index])
    }

    pub fn each_mut(&mut self) -> [&mut T; N] {
        from_fn(|index| &mut self[index])
    }
}

impl<T: Copy, const N: usize> Copy for [T; N] {}

impl<T: Clone, const N: usize> Clone for [T; N] {
    fn clone(&self) -> Self {
        from_fn(|index| T::clone(&self[index]))
    }

    fn clone_from(&mut self, source: &Self) {
        self.clone_from_slice(source)
    }
}

/// The lengths of the arrays that have a default.
trait Short {}

#[repeat(
    ["0"], ["1"], ["2"], ["3"], ["4"], ["5"], ["6"], ["7"], ["8"], ["9"], ["10"],
    ["11"], ["12"], ["13"], ["14"], ["15"], ["16"], ["17"], ["18"], ["19"], ["20"], ["21"],
    ["22"], ["23"], ["24"], ["25"], ["26"], ["27"], ["28"], ["29"], ["30"], ["31"], ["32"],
)]
impl Short for [(); 0] {}

impl<T: Default, const N: usize> Default for [T; N]
where
    [(); N]: Short,
{
    fn default() -> Self {
        from_fn(|_| T::default())
    }
}

impl<T, const N: usize> AsRef<[T]> for [T; N] {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T, const N: usize> AsMut<[T]> for [T; N] {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T, I, const N: usize> Index<I> for [T; N]
where
    [T]: Index<I>,
{
    type Output = <[T] as Index<I>>::Output;

    fn index(&self, index: I) -> &Self::Output {
        <[T] as Index<I>>::index(self, index)
    }
}

impl<T, I, const N: usize> IndexMut<I> for [T; N]
where
    [T]: IndexMut<I>,
{
    fn index_mut(&mut self, index: I) -> &mut Self::Output {
        <[T] as IndexMut<I>>::index_mut(self, index)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for [T; N] {
    fn eq(&self, other: &[U; N]) -> bool {
        slice::equal::<T, U>(self, other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U]> for [T; N] {
    fn eq(&self, other: &[U]) -> bool {
        slice::equal::<T, U>(self, other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<&[U]> for [T; N] {
    fn eq(&self, other: &&[U]) -> bool {
        slice::equal::<T, U>(self, *other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<&mut [U]> for [T; N] {
    fn eq(&self, other: &&mut [U]) -> bool {
        slice::equal::<T, U>(self, &**other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for [T] {
    fn eq(&self, other: &[U; N]) -> bool {
        slice::equal::<T, U>(self, other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for &[T] {
    fn eq(&self, other: &[U; N]) -> bool {
        slice::equal::<T, U>(*self, other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for &mut [T] {
    fn eq(&self, other: &[U; N]) -> bool {
        slice::equal::<T, U>(&**self, other)
    }
}

impl<T: Eq, const N: usize> Eq for [T; N] {}

impl<T: PartialOrd, const N: usize> PartialOrd for [T; N] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(self.as_slice(), other.as_slice())
    }
}

impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(self.as_slice(), other.as_slice())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TryFromSliceError(());

impl<T: Copy, const N: usize> TryFrom<&[T]> for [T; N] {
    type Error = TryFromSliceError;

    fn try_from(items: &[T]) -> Result<Self, TryFromSliceError> {
        match items.as_array::<N>() {
            Some(array) => Ok(*array),
            None => Err(TryFromSliceError(())),
        }
    }
}

impl<T: Copy, const N: usize> TryFrom<&mut [T]> for [T; N] {
    type Error = TryFromSliceError;

    fn try_from(items: &mut [T]) -> Result<Self, TryFromSliceError> {
        match items.as_array::<N>() {
            Some(array) => Ok(*array),
            None => Err(TryFromSliceError(())),
        }
    }
}

impl<T, const N: usize> TryFrom<&[T]> for &[T; N] {
    type Error = TryFromSliceError;

    fn try_from(items: &[T]) -> Result<Self, TryFromSliceError> {
        match items.as_array::<N>() {
            Some(array) => Ok(array),
            None => Err(TryFromSliceError(())),
        }
    }
}

impl<T, const N: usize> TryFrom<&mut [T]> for &mut [T; N] {
    type Error = TryFromSliceError;

    fn try_from(items: &mut [T]) -> Result<Self, TryFromSliceError> {
        match items.as_mut_array::<N>() {
            Some(array) => Ok(array),
            None => Err(TryFromSliceError(())),
        }
    }
}

impl<T, const N: usize> IntoIterator for &[T; N] {
    type Item = &T;
    type IntoIter = slice::Iter<T>;
    const __LEN: Option<usize> = Some(N);

    fn into_iter(self) -> slice::Iter<T> {
        slice::Iter { slice: self, start: 0, end: N }
    }
}

impl<T, const N: usize> IntoIterator for &mut [T; N] {
    type Item = &mut T;
    type IntoIter = slice::IterMut<T>;
    const __LEN: Option<usize> = Some(N);

    fn into_iter(self) -> slice::IterMut<T> {
        slice::IterMut { slice: self, start: 0, end: N }
    }
}

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = IntoIter<T, N>;
    const __LEN: Option<usize> = Some(N);

    fn into_iter(self) -> IntoIter<T, N> {
        IntoIter { array: self, start: 0, end: N }
    }
}

pub struct IntoIter<T, const N: usize> {
    array: [T; N],
    start: usize,
    end: usize,
}

impl<T, const N: usize> IntoIter<T, N> {
    fn __item(&self, index: usize) -> T {
        *intrinsics::element::<T>(&self.array, index)
    }

    pub fn as_slice(&self) -> &[T] {
        intrinsics::subslice(self.array.as_slice(), self.start, self.end - self.start)
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        intrinsics::transmute(self.as_slice())
    }
}

impl<T: Clone, const N: usize> Clone for IntoIter<T, N> {
    fn clone(&self) -> Self {
        let array = from_fn(|index| {
            let item = &self.array[index];
            if self.start <= index && index < self.end { T::clone(item) } else { *item }
        });
        IntoIter { array, start: self.start, end: self.end }
    }
}
