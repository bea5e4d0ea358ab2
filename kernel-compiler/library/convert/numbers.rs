/// `Self: From<T>`. Which pairs exist decides what inference finds, so these are exactly std's.
trait Widens<T> {}

/// The pairs of different integers that [`Widens`] leaves.
trait Narrows<T> {}

impl<T: Int, U: Int + Widens<T>> From<T> for U {
    fn from(value: T) -> U {
        value as U
    }
}

impl<T: Int, U: Ieee + Widens<T>> From<T> for U {
    fn from(value: T) -> U {
        value as U
    }
}

impl From<f32> for f64 {
    fn from(value: f32) -> f64 {
        value as f64
    }
}

impl<T: Int> From<bool> for T {
    fn from(value: bool) -> T {
        value as u8 as T
    }
}

impl<T: Ieee> From<bool> for T {
    fn from(value: bool) -> T {
        if value { 1.0 } else { 0.0 }
    }
}

impl<T: Int, U: Int + Narrows<T>> TryFrom<T> for U {
    type Error = TryFromIntError;

    fn try_from(value: T) -> Result<U, TryFromIntError> {
        let result = value as U;
        if result as T == value && (result < 0) == (value < 0) {
            Ok(result)
        } else {
            Err(TryFromIntError(()))
        }
    }
}

/// An integer whose width is the same on each host.
trait FixedWidth: Int {}

#[repeat(
    ["u8"], ["u16"], ["u32"], ["u64"], ["u128"], ["i8"], ["i16"], ["i32"], ["i64"], ["i128"],
)]
impl FixedWidth for u8 {}

impl<T: FixedWidth> TryFrom<T> for bool {
    type Error = TryFromIntError;

    fn try_from(value: T) -> Result<bool, TryFromIntError> {
        if value == 0 || value == 1 { Ok(value == 1) } else { Err(TryFromIntError(())) }
    }
}

impl Widens<u8> for u16 {}
impl Widens<u8> for u32 {}
impl Widens<u16> for u32 {}
impl Widens<u8> for u64 {}
impl Widens<u16> for u64 {}
impl Widens<u32> for u64 {}
impl Widens<u8> for u128 {}
impl Widens<u16> for u128 {}
impl Widens<u32> for u128 {}
impl Widens<u64> for u128 {}
impl Widens<u8> for usize {}
impl Widens<u16> for usize {}
impl Widens<u8> for i16 {}
impl Widens<i8> for i16 {}
impl Widens<u8> for i32 {}
impl Widens<u16> for i32 {}
impl Widens<i8> for i32 {}
impl Widens<i16> for i32 {}
impl Widens<u8> for i64 {}
impl Widens<u16> for i64 {}
impl Widens<u32> for i64 {}
impl Widens<i8> for i64 {}
impl Widens<i16> for i64 {}
impl Widens<i32> for i64 {}
impl Widens<u8> for i128 {}
impl Widens<u16> for i128 {}
impl Widens<u32> for i128 {}
impl Widens<u64> for i128 {}
impl Widens<i8> for i128 {}
impl Widens<i16> for i128 {}
impl Widens<i32> for i128 {}
impl Widens<i64> for i128 {}
impl Widens<u8> for isize {}
impl Widens<i8> for isize {}
impl Widens<i16> for isize {}
impl Widens<u8> for f32 {}
impl Widens<u16> for f32 {}
impl Widens<i8> for f32 {}
impl Widens<i16> for f32 {}
impl Widens<u8> for f64 {}
impl Widens<u16> for f64 {}
impl Widens<u32> for f64 {}
impl Widens<i8> for f64 {}
impl Widens<i16> for f64 {}
impl Widens<i32> for f64 {}

impl Narrows<u16> for u8 {}
impl Narrows<u32> for u8 {}
impl Narrows<u64> for u8 {}
impl Narrows<u128> for u8 {}
impl Narrows<usize> for u8 {}
impl Narrows<i8> for u8 {}
impl Narrows<i16> for u8 {}
impl Narrows<i32> for u8 {}
impl Narrows<i64> for u8 {}
impl Narrows<i128> for u8 {}
impl Narrows<isize> for u8 {}
impl Narrows<u32> for u16 {}
impl Narrows<u64> for u16 {}
impl Narrows<u128> for u16 {}
impl Narrows<usize> for u16 {}
impl Narrows<i8> for u16 {}
impl Narrows<i16> for u16 {}
impl Narrows<i32> for u16 {}
impl Narrows<i64> for u16 {}
impl Narrows<i128> for u16 {}
impl Narrows<isize> for u16 {}
impl Narrows<u64> for u32 {}
impl Narrows<u128> for u32 {}
impl Narrows<usize> for u32 {}
impl Narrows<i8> for u32 {}
impl Narrows<i16> for u32 {}
impl Narrows<i32> for u32 {}
impl Narrows<i64> for u32 {}
impl Narrows<i128> for u32 {}
impl Narrows<isize> for u32 {}
impl Narrows<u128> for u64 {}
impl Narrows<usize> for u64 {}
impl Narrows<i8> for u64 {}
impl Narrows<i16> for u64 {}
impl Narrows<i32> for u64 {}
impl Narrows<i64> for u64 {}
impl Narrows<i128> for u64 {}
impl Narrows<isize> for u64 {}
impl Narrows<usize> for u128 {}
impl Narrows<i8> for u128 {}
impl Narrows<i16> for u128 {}
impl Narrows<i32> for u128 {}
impl Narrows<i64> for u128 {}
impl Narrows<i128> for u128 {}
impl Narrows<isize> for u128 {}
impl Narrows<u32> for usize {}
impl Narrows<u64> for usize {}
impl Narrows<u128> for usize {}
impl Narrows<i8> for usize {}
impl Narrows<i16> for usize {}
impl Narrows<i32> for usize {}
impl Narrows<i64> for usize {}
impl Narrows<i128> for usize {}
impl Narrows<isize> for usize {}
impl Narrows<u8> for i8 {}
impl Narrows<u16> for i8 {}
impl Narrows<u32> for i8 {}
impl Narrows<u64> for i8 {}
impl Narrows<u128> for i8 {}
impl Narrows<usize> for i8 {}
impl Narrows<i16> for i8 {}
impl Narrows<i32> for i8 {}
impl Narrows<i64> for i8 {}
impl Narrows<i128> for i8 {}
impl Narrows<isize> for i8 {}
impl Narrows<u16> for i16 {}
impl Narrows<u32> for i16 {}
impl Narrows<u64> for i16 {}
impl Narrows<u128> for i16 {}
impl Narrows<usize> for i16 {}
impl Narrows<i32> for i16 {}
impl Narrows<i64> for i16 {}
impl Narrows<i128> for i16 {}
impl Narrows<isize> for i16 {}
impl Narrows<u32> for i32 {}
impl Narrows<u64> for i32 {}
impl Narrows<u128> for i32 {}
impl Narrows<usize> for i32 {}
impl Narrows<i64> for i32 {}
impl Narrows<i128> for i32 {}
impl Narrows<isize> for i32 {}
impl Narrows<u64> for i64 {}
impl Narrows<u128> for i64 {}
impl Narrows<usize> for i64 {}
impl Narrows<i128> for i64 {}
impl Narrows<isize> for i64 {}
impl Narrows<u128> for i128 {}
impl Narrows<usize> for i128 {}
impl Narrows<isize> for i128 {}
impl Narrows<u16> for isize {}
impl Narrows<u32> for isize {}
impl Narrows<u64> for isize {}
impl Narrows<u128> for isize {}
impl Narrows<usize> for isize {}
impl Narrows<i32> for isize {}
impl Narrows<i64> for isize {}
impl Narrows<i128> for isize {}
