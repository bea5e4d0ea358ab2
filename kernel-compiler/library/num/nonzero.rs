#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Hash)]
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

impl<T: Ord> Ord for NonZero<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(&self.0, &other.0)
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        NonZero(T::clamp(self.0, min.0, max.0))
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

    pub fn cast_signed(self) -> NonZero<T::__Signed> {
        NonZero(self.0.cast_signed())
    }
}

impl<T: Signed> NonZero<T> {
    pub fn is_positive(self) -> bool {
        self.0 > 0
    }

    pub fn is_negative(self) -> bool {
        self.0 < 0
    }

    pub fn unsigned_abs(self) -> NonZero<T::__Unsigned> {
        NonZero(self.0.unsigned_abs())
    }

    pub fn cast_unsigned(self) -> NonZero<T::__Unsigned> {
        NonZero(self.0.cast_unsigned())
    }

    pub fn abs(self) -> Self {
        NonZero(self.0.abs())
    }
}

#[repeat(
    ["checked_abs", "overflowing_abs", "saturating_abs", "wrapping_abs"],
    ["checked_neg", "overflowing_neg", "saturating_neg", "wrapping_neg"],
)]
impl<T: Signed> NonZero<T> {
    pub fn checked_abs(self) -> Option<Self> {
        Some(NonZero(self.0.checked_abs()?))
    }

    pub fn overflowing_abs(self) -> (Self, bool) {
        let (value, overflowed) = self.0.overflowing_abs();
        (NonZero(value), overflowed)
    }

    pub fn saturating_abs(self) -> Self {
        NonZero(self.0.saturating_abs())
    }

    pub fn wrapping_abs(self) -> Self {
        NonZero(self.0.wrapping_abs())
    }
}

#[repeat(["for NonZero"], ["for &NonZero"])]
impl<T: Signed> Neg for NonZero<T> {
    type Output = NonZero<T>;

    fn neg(self) -> NonZero<T> {
        NonZero(-self.0)
    }
}

#[repeat(
    ["BitOr<NonZero<T>> for NonZero<T>", "rhs: NonZero<T>"],
    ["BitOr<T> for NonZero<T>", "rhs: T"],
    ["BitOr<NonZero<T>> for T", "rhs: NonZero<T>"],
)]
impl<T: Int> BitOr<NonZero<T>> for NonZero<T> {
    type Output = NonZero<T>;

    fn bitor(self, rhs: NonZero<T>) -> NonZero<T> {
        NonZero(intrinsics::transmute::<_, T>(self) | intrinsics::transmute::<_, T>(rhs))
    }
}

#[repeat(["BitOrAssign<NonZero<T>>", "rhs: NonZero<T>"], ["BitOrAssign<T>", "rhs: T"])]
impl<T: Int> BitOrAssign<NonZero<T>> for NonZero<T> {
    fn bitor_assign(&mut self, rhs: NonZero<T>) {
        self.0 |= intrinsics::transmute::<_, T>(rhs);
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

#[repeat(
    ["DivAssign", "div_assign", "unchecked_div"],
    ["RemAssign", "rem_assign", "unchecked_rem"],
)]
impl<T: Unsigned> DivAssign<NonZero<T>> for T {
    fn div_assign(&mut self, rhs: NonZero<T>) {
        *self = intrinsics::unchecked_div(*self, rhs.0);
    }
}

impl<T: Int, U: Int + Widens<T>> From<NonZero<T>> for NonZero<U> {
    fn from(value: NonZero<T>) -> Self {
        NonZero(value.0 as U)
    }
}

impl<T: Int, U: Int + Narrows<T>> TryFrom<NonZero<T>> for NonZero<U> {
    type Error = TryFromIntError;

    fn try_from(value: NonZero<T>) -> Result<Self, TryFromIntError> {
        Ok(NonZero(U::try_from(value.0)?))
    }
}

impl<T: Int> FromStr for NonZero<T> {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        Self::new(parse_integer(text, 10)?).ok_or(ParseIntError { kind: IntErrorKind::Zero })
    }
}
