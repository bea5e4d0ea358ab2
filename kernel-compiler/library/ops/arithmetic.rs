impl<T: Int> Add<T> for T {
    type Output = T;

    fn add(self, rhs: T) -> T {
        self + rhs
    }
}

impl<T: Int> Add<&T> for T {
    type Output = T;

    fn add(self, rhs: &T) -> T {
        self + *rhs
    }
}

impl<T: Int> Add<T> for &T {
    type Output = T;

    fn add(self, rhs: T) -> T {
        *self + rhs
    }
}

impl<T: Int> Add<&T> for &T {
    type Output = T;

    fn add(self, rhs: &T) -> T {
        *self + *rhs
    }
}

impl<T: Int> AddAssign<T> for T {
    fn add_assign(&mut self, rhs: T) {
        *self += rhs;
    }
}

impl<T: Int> AddAssign<&T> for T {
    fn add_assign(&mut self, rhs: &T) {
        *self += *rhs;
    }
}

impl<T: Int> Sub<T> for T {
    type Output = T;

    fn sub(self, rhs: T) -> T {
        self - rhs
    }
}

impl<T: Int> Sub<&T> for T {
    type Output = T;

    fn sub(self, rhs: &T) -> T {
        self - *rhs
    }
}

impl<T: Int> Sub<T> for &T {
    type Output = T;

    fn sub(self, rhs: T) -> T {
        *self - rhs
    }
}

impl<T: Int> Sub<&T> for &T {
    type Output = T;

    fn sub(self, rhs: &T) -> T {
        *self - *rhs
    }
}

impl<T: Int> SubAssign<T> for T {
    fn sub_assign(&mut self, rhs: T) {
        *self -= rhs;
    }
}

impl<T: Int> SubAssign<&T> for T {
    fn sub_assign(&mut self, rhs: &T) {
        *self -= *rhs;
    }
}

impl<T: Int> Mul<T> for T {
    type Output = T;

    fn mul(self, rhs: T) -> T {
        self * rhs
    }
}

impl<T: Int> Mul<&T> for T {
    type Output = T;

    fn mul(self, rhs: &T) -> T {
        self * *rhs
    }
}

impl<T: Int> Mul<T> for &T {
    type Output = T;

    fn mul(self, rhs: T) -> T {
        *self * rhs
    }
}

impl<T: Int> Mul<&T> for &T {
    type Output = T;

    fn mul(self, rhs: &T) -> T {
        *self * *rhs
    }
}

impl<T: Int> MulAssign<T> for T {
    fn mul_assign(&mut self, rhs: T) {
        *self *= rhs;
    }
}

impl<T: Int> MulAssign<&T> for T {
    fn mul_assign(&mut self, rhs: &T) {
        *self *= *rhs;
    }
}

impl<T: Int> Div<T> for T {
    type Output = T;

    fn div(self, rhs: T) -> T {
        self / rhs
    }
}

impl<T: Int> Div<&T> for T {
    type Output = T;

    fn div(self, rhs: &T) -> T {
        self / *rhs
    }
}

impl<T: Int> Div<T> for &T {
    type Output = T;

    fn div(self, rhs: T) -> T {
        *self / rhs
    }
}

impl<T: Int> Div<&T> for &T {
    type Output = T;

    fn div(self, rhs: &T) -> T {
        *self / *rhs
    }
}

impl<T: Int> DivAssign<T> for T {
    fn div_assign(&mut self, rhs: T) {
        *self /= rhs;
    }
}

impl<T: Int> DivAssign<&T> for T {
    fn div_assign(&mut self, rhs: &T) {
        *self /= *rhs;
    }
}

impl<T: Int> Rem<T> for T {
    type Output = T;

    fn rem(self, rhs: T) -> T {
        self % rhs
    }
}

impl<T: Int> Rem<&T> for T {
    type Output = T;

    fn rem(self, rhs: &T) -> T {
        self % *rhs
    }
}

impl<T: Int> Rem<T> for &T {
    type Output = T;

    fn rem(self, rhs: T) -> T {
        *self % rhs
    }
}

impl<T: Int> Rem<&T> for &T {
    type Output = T;

    fn rem(self, rhs: &T) -> T {
        *self % *rhs
    }
}

impl<T: Int> RemAssign<T> for T {
    fn rem_assign(&mut self, rhs: T) {
        *self %= rhs;
    }
}

impl<T: Int> RemAssign<&T> for T {
    fn rem_assign(&mut self, rhs: &T) {
        *self %= *rhs;
    }
}

impl<T: Ieee> Add<T> for T {
    type Output = T;

    fn add(self, rhs: T) -> T {
        self + rhs
    }
}

impl<T: Ieee> Add<&T> for T {
    type Output = T;

    fn add(self, rhs: &T) -> T {
        self + *rhs
    }
}

impl<T: Ieee> Add<T> for &T {
    type Output = T;

    fn add(self, rhs: T) -> T {
        *self + rhs
    }
}

impl<T: Ieee> Add<&T> for &T {
    type Output = T;

    fn add(self, rhs: &T) -> T {
        *self + *rhs
    }
}

impl<T: Ieee> AddAssign<T> for T {
    fn add_assign(&mut self, rhs: T) {
        *self += rhs;
    }
}

impl<T: Ieee> AddAssign<&T> for T {
    fn add_assign(&mut self, rhs: &T) {
        *self += *rhs;
    }
}

impl<T: Ieee> Sub<T> for T {
    type Output = T;

    fn sub(self, rhs: T) -> T {
        self - rhs
    }
}

impl<T: Ieee> Sub<&T> for T {
    type Output = T;

    fn sub(self, rhs: &T) -> T {
        self - *rhs
    }
}

impl<T: Ieee> Sub<T> for &T {
    type Output = T;

    fn sub(self, rhs: T) -> T {
        *self - rhs
    }
}

impl<T: Ieee> Sub<&T> for &T {
    type Output = T;

    fn sub(self, rhs: &T) -> T {
        *self - *rhs
    }
}

impl<T: Ieee> SubAssign<T> for T {
    fn sub_assign(&mut self, rhs: T) {
        *self -= rhs;
    }
}

impl<T: Ieee> SubAssign<&T> for T {
    fn sub_assign(&mut self, rhs: &T) {
        *self -= *rhs;
    }
}

impl<T: Ieee> Mul<T> for T {
    type Output = T;

    fn mul(self, rhs: T) -> T {
        self * rhs
    }
}

impl<T: Ieee> Mul<&T> for T {
    type Output = T;

    fn mul(self, rhs: &T) -> T {
        self * *rhs
    }
}

impl<T: Ieee> Mul<T> for &T {
    type Output = T;

    fn mul(self, rhs: T) -> T {
        *self * rhs
    }
}

impl<T: Ieee> Mul<&T> for &T {
    type Output = T;

    fn mul(self, rhs: &T) -> T {
        *self * *rhs
    }
}

impl<T: Ieee> MulAssign<T> for T {
    fn mul_assign(&mut self, rhs: T) {
        *self *= rhs;
    }
}

impl<T: Ieee> MulAssign<&T> for T {
    fn mul_assign(&mut self, rhs: &T) {
        *self *= *rhs;
    }
}

impl<T: Ieee> Div<T> for T {
    type Output = T;

    fn div(self, rhs: T) -> T {
        self / rhs
    }
}

impl<T: Ieee> Div<&T> for T {
    type Output = T;

    fn div(self, rhs: &T) -> T {
        self / *rhs
    }
}

impl<T: Ieee> Div<T> for &T {
    type Output = T;

    fn div(self, rhs: T) -> T {
        *self / rhs
    }
}

impl<T: Ieee> Div<&T> for &T {
    type Output = T;

    fn div(self, rhs: &T) -> T {
        *self / *rhs
    }
}

impl<T: Ieee> DivAssign<T> for T {
    fn div_assign(&mut self, rhs: T) {
        *self /= rhs;
    }
}

impl<T: Ieee> DivAssign<&T> for T {
    fn div_assign(&mut self, rhs: &T) {
        *self /= *rhs;
    }
}

impl<T: Ieee> Rem<T> for T {
    type Output = T;

    fn rem(self, rhs: T) -> T {
        self % rhs
    }
}

impl<T: Ieee> Rem<&T> for T {
    type Output = T;

    fn rem(self, rhs: &T) -> T {
        self % *rhs
    }
}

impl<T: Ieee> Rem<T> for &T {
    type Output = T;

    fn rem(self, rhs: T) -> T {
        *self % rhs
    }
}

impl<T: Ieee> Rem<&T> for &T {
    type Output = T;

    fn rem(self, rhs: &T) -> T {
        *self % *rhs
    }
}

impl<T: Ieee> RemAssign<T> for T {
    fn rem_assign(&mut self, rhs: T) {
        *self %= rhs;
    }
}

impl<T: Ieee> RemAssign<&T> for T {
    fn rem_assign(&mut self, rhs: &T) {
        *self %= *rhs;
    }
}

impl<T: Signed> Neg for T {
    type Output = T;

    fn neg(self) -> T {
        -self
    }
}

impl<T: Signed> Neg for &T {
    type Output = T;

    fn neg(self) -> T {
        -*self
    }
}

impl<T: Ieee> Neg for T {
    type Output = T;

    fn neg(self) -> T {
        -self
    }
}

impl<T: Ieee> Neg for &T {
    type Output = T;

    fn neg(self) -> T {
        -*self
    }
}
