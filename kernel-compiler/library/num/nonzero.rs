#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NonZero<T>(T);

pub type NonZeroU8 = NonZero<u8>;
pub type NonZeroU16 = NonZero<u16>;
pub type NonZeroU32 = NonZero<u32>;
pub type NonZeroU64 = NonZero<u64>;
pub type NonZeroU128 = NonZero<u128>;
pub type NonZeroUsize = NonZero<usize>;
pub type NonZeroI8 = NonZero<i8>;
pub type NonZeroI16 = NonZero<i16>;
pub type NonZeroI32 = NonZero<i32>;
pub type NonZeroI64 = NonZero<i64>;
pub type NonZeroI128 = NonZero<i128>;
pub type NonZeroIsize = NonZero<isize>;

impl<T: Int> NonZero<T> {
    pub const BITS: u32 = T::__BITS;
    pub const MIN: Self = NonZero(if T::__SIGNED { T::__MIN } else { 1 });
    pub const MAX: Self = NonZero(T::__MAX);

    pub fn new(n: T) -> Option<Self> {
        if n == 0 { None } else { Some(NonZero(n)) }
    }

    pub unsafe fn new_unchecked(n: T) -> Self {
        NonZero(n)
    }

    pub fn get(self) -> T {
        self.0
    }

    pub fn leading_zeros(self) -> u32 {
        self.0.leading_zeros()
    }

    pub fn trailing_zeros(self) -> u32 {
        self.0.trailing_zeros()
    }

    pub fn count_ones(self) -> NonZero<u32> {
        NonZero(self.0.count_ones())
    }

    pub fn checked_pow(self, other: u32) -> Option<Self> {
        Some(NonZero(self.0.checked_pow(other)?))
    }

    pub fn saturating_pow(self, other: u32) -> Self {
        NonZero(self.0.saturating_pow(other))
    }

    pub fn checked_mul(self, other: Self) -> Option<Self> {
        Some(NonZero(self.0.checked_mul(other.0)?))
    }

    pub fn saturating_mul(self, other: Self) -> Self {
        NonZero(self.0.saturating_mul(other.0))
    }
}

impl<T: Unsigned> NonZero<T> {
    pub fn checked_add(self, other: T) -> Option<Self> {
        Some(NonZero(self.0.checked_add(other)?))
    }

    pub fn saturating_add(self, other: T) -> Self {
        NonZero(self.0.saturating_add(other))
    }

    pub fn ilog2(self) -> u32 {
        self.0.ilog2()
    }

    pub fn ilog10(self) -> u32 {
        self.0.ilog10()
    }

    pub fn isqrt(self) -> Self {
        NonZero(self.0.isqrt())
    }

    pub fn midpoint(self, rhs: Self) -> Self {
        NonZero(self.0.midpoint(rhs.0))
    }

    pub fn div_ceil(self, rhs: Self) -> Self {
        NonZero(self.0.div_ceil(rhs.0))
    }

    pub fn checked_next_power_of_two(self) -> Option<Self> {
        Some(NonZero(self.0.checked_next_power_of_two()?))
    }

    pub fn is_power_of_two(self) -> bool {
        self.0.is_power_of_two()
    }
}

impl<T: Int> From<NonZero<T>> for T {
    fn from(value: NonZero<T>) -> T {
        value.0
    }
}

impl<T: Int> TryFrom<T> for NonZero<T> {
    type Error = TryFromIntError;

    fn try_from(value: T) -> Result<Self, TryFromIntError> {
        if value == 0 { Err(TryFromIntError(())) } else { Ok(NonZero(value)) }
    }
}

impl<T: Unsigned> Div<NonZero<T>> for T {
    type Output = T;

    fn div(self, rhs: NonZero<T>) -> T {
        intrinsics::unchecked_div(self, rhs.0)
    }
}

impl<T: Unsigned> Rem<NonZero<T>> for T {
    type Output = T;

    fn rem(self, rhs: NonZero<T>) -> T {
        intrinsics::unchecked_rem(self, rhs.0)
    }
}
