#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Saturating<T>(pub T);

impl<T: Int> Saturating<T> {
    pub const MIN: Self = Saturating(T::__MIN);
    pub const MAX: Self = Saturating(T::__MAX);
    pub const BITS: u32 = T::__BITS;

    pub fn count_ones(self) -> u32 {
        self.0.count_ones()
    }

    pub fn count_zeros(self) -> u32 {
        self.0.count_zeros()
    }

    pub fn leading_zeros(self) -> u32 {
        self.0.leading_zeros()
    }

    pub fn trailing_zeros(self) -> u32 {
        self.0.trailing_zeros()
    }

    pub fn swap_bytes(self) -> Self {
        Saturating(self.0.swap_bytes())
    }

    pub fn reverse_bits(self) -> Self {
        Saturating(self.0.reverse_bits())
    }

    pub fn to_be(self) -> Self {
        Saturating(self.0.to_be())
    }

    pub fn to_le(self) -> Self {
        Saturating(self.0.to_le())
    }

    pub fn from_be(x: Self) -> Self {
        x.to_be()
    }

    pub fn from_le(x: Self) -> Self {
        x.to_le()
    }

    pub fn rotate_left(self, n: u32) -> Self {
        Saturating(self.0.rotate_left(n))
    }

    pub fn rotate_right(self, n: u32) -> Self {
        Saturating(self.0.rotate_right(n))
    }

    pub fn pow(self, n: u32) -> Self {
        Saturating(self.0.saturating_pow(n))
    }
}

impl<T: Signed> Saturating<T> {
    pub fn abs(self) -> Self {
        Saturating(self.0.saturating_abs())
    }

    pub fn signum(self) -> Self {
        Saturating(self.0.signum())
    }

    pub fn is_positive(self) -> bool {
        self.0 > 0
    }

    pub fn is_negative(self) -> bool {
        self.0 < 0
    }
}

impl<T: Unsigned> Saturating<T> {
    pub fn is_power_of_two(self) -> bool {
        self.0.is_power_of_two()
    }
}

impl<T: Int> Add<Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn add(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_add(rhs.0))
    }
}

impl<T: Int> Add<&Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn add(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_add(rhs.0))
    }
}

impl<T: Int> Add<Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn add(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_add(rhs.0))
    }
}

impl<T: Int> Add<&Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn add(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_add(rhs.0))
    }
}

impl<T: Int> AddAssign<Saturating<T>> for Saturating<T> {
    fn add_assign(&mut self, rhs: Saturating<T>) {
        *self = Saturating(self.0.saturating_add(rhs.0));
    }
}

impl<T: Int> AddAssign<&Saturating<T>> for Saturating<T> {
    fn add_assign(&mut self, rhs: &Saturating<T>) {
        *self = Saturating(self.0.saturating_add(rhs.0));
    }
}

impl<T: Int> AddAssign<T> for Saturating<T> {
    fn add_assign(&mut self, rhs: T) {
        *self = Saturating(self.0.saturating_add(rhs));
    }
}

impl<T: Int> AddAssign<&T> for Saturating<T> {
    fn add_assign(&mut self, rhs: &T) {
        *self = Saturating(self.0.saturating_add(*rhs));
    }
}

impl<T: Int> Sub<Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn sub(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_sub(rhs.0))
    }
}

impl<T: Int> Sub<&Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn sub(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_sub(rhs.0))
    }
}

impl<T: Int> Sub<Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn sub(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_sub(rhs.0))
    }
}

impl<T: Int> Sub<&Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn sub(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_sub(rhs.0))
    }
}

impl<T: Int> SubAssign<Saturating<T>> for Saturating<T> {
    fn sub_assign(&mut self, rhs: Saturating<T>) {
        *self = Saturating(self.0.saturating_sub(rhs.0));
    }
}

impl<T: Int> SubAssign<&Saturating<T>> for Saturating<T> {
    fn sub_assign(&mut self, rhs: &Saturating<T>) {
        *self = Saturating(self.0.saturating_sub(rhs.0));
    }
}

impl<T: Int> SubAssign<T> for Saturating<T> {
    fn sub_assign(&mut self, rhs: T) {
        *self = Saturating(self.0.saturating_sub(rhs));
    }
}

impl<T: Int> SubAssign<&T> for Saturating<T> {
    fn sub_assign(&mut self, rhs: &T) {
        *self = Saturating(self.0.saturating_sub(*rhs));
    }
}

impl<T: Int> Mul<Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn mul(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_mul(rhs.0))
    }
}

impl<T: Int> Mul<&Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn mul(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_mul(rhs.0))
    }
}

impl<T: Int> Mul<Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn mul(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_mul(rhs.0))
    }
}

impl<T: Int> Mul<&Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn mul(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_mul(rhs.0))
    }
}

impl<T: Int> MulAssign<Saturating<T>> for Saturating<T> {
    fn mul_assign(&mut self, rhs: Saturating<T>) {
        *self = Saturating(self.0.saturating_mul(rhs.0));
    }
}

impl<T: Int> MulAssign<&Saturating<T>> for Saturating<T> {
    fn mul_assign(&mut self, rhs: &Saturating<T>) {
        *self = Saturating(self.0.saturating_mul(rhs.0));
    }
}

impl<T: Int> MulAssign<T> for Saturating<T> {
    fn mul_assign(&mut self, rhs: T) {
        *self = Saturating(self.0.saturating_mul(rhs));
    }
}

impl<T: Int> MulAssign<&T> for Saturating<T> {
    fn mul_assign(&mut self, rhs: &T) {
        *self = Saturating(self.0.saturating_mul(*rhs));
    }
}

impl<T: Int> Div<Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn div(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_div(rhs.0))
    }
}

impl<T: Int> Div<&Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn div(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_div(rhs.0))
    }
}

impl<T: Int> Div<Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn div(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_div(rhs.0))
    }
}

impl<T: Int> Div<&Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn div(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0.saturating_div(rhs.0))
    }
}

impl<T: Int> DivAssign<Saturating<T>> for Saturating<T> {
    fn div_assign(&mut self, rhs: Saturating<T>) {
        *self = Saturating(self.0.saturating_div(rhs.0));
    }
}

impl<T: Int> DivAssign<&Saturating<T>> for Saturating<T> {
    fn div_assign(&mut self, rhs: &Saturating<T>) {
        *self = Saturating(self.0.saturating_div(rhs.0));
    }
}

impl<T: Int> DivAssign<T> for Saturating<T> {
    fn div_assign(&mut self, rhs: T) {
        *self = Saturating(self.0.saturating_div(rhs));
    }
}

impl<T: Int> DivAssign<&T> for Saturating<T> {
    fn div_assign(&mut self, rhs: &T) {
        *self = Saturating(self.0.saturating_div(*rhs));
    }
}

impl<T: Int> Rem<Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn rem(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0 % rhs.0)
    }
}

impl<T: Int> Rem<&Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn rem(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0 % rhs.0)
    }
}

impl<T: Int> Rem<Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn rem(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0 % rhs.0)
    }
}

impl<T: Int> Rem<&Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn rem(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0 % rhs.0)
    }
}

impl<T: Int> RemAssign<Saturating<T>> for Saturating<T> {
    fn rem_assign(&mut self, rhs: Saturating<T>) {
        *self = Saturating(self.0 % rhs.0);
    }
}

impl<T: Int> RemAssign<&Saturating<T>> for Saturating<T> {
    fn rem_assign(&mut self, rhs: &Saturating<T>) {
        *self = Saturating(self.0 % rhs.0);
    }
}

impl<T: Int> RemAssign<T> for Saturating<T> {
    fn rem_assign(&mut self, rhs: T) {
        *self = Saturating(self.0 % rhs);
    }
}

impl<T: Int> RemAssign<&T> for Saturating<T> {
    fn rem_assign(&mut self, rhs: &T) {
        *self = Saturating(self.0 % *rhs);
    }
}

impl<T: Signed> Neg for Saturating<T> {
    type Output = Saturating<T>;

    fn neg(self) -> Saturating<T> {
        Saturating(self.0.saturating_neg())
    }
}

impl<T: Signed> Neg for &Saturating<T> {
    type Output = Saturating<T>;

    fn neg(self) -> Saturating<T> {
        Saturating(self.0.saturating_neg())
    }
}
