#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Wrapping<T>(pub T);

impl<T: Int> Wrapping<T> {
    pub fn reverse_bits(self) -> Self {
        Wrapping(self.0.reverse_bits())
    }
}

impl<T: Int> Sum<Wrapping<T>> for Wrapping<T> {
    fn sum<I: Iterator<Item = Wrapping<T>>>(iter: I) -> Self {
        let mut total: T = 0;
        for item in iter {
            total += item.0;
        }
        Wrapping(total)
    }
}

impl<T: Int> Sum<&Wrapping<T>> for Wrapping<T> {
    fn sum<I: Iterator<Item = &Wrapping<T>>>(iter: I) -> Self {
        let mut total: T = 0;
        for item in iter {
            total += item.0;
        }
        Wrapping(total)
    }
}

impl<T: Int> Product<Wrapping<T>> for Wrapping<T> {
    fn product<I: Iterator<Item = Wrapping<T>>>(iter: I) -> Self {
        let mut total: T = 1;
        for item in iter {
            total *= item.0;
        }
        Wrapping(total)
    }
}

impl<T: Int> Product<&Wrapping<T>> for Wrapping<T> {
    fn product<I: Iterator<Item = &Wrapping<T>>>(iter: I) -> Self {
        let mut total: T = 1;
        for item in iter {
            total *= item.0;
        }
        Wrapping(total)
    }
}

impl<T: Int> Add<Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn add(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 + rhs.0)
    }
}

impl<T: Int> Add<&Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn add(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 + rhs.0)
    }
}

impl<T: Int> Add<Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn add(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 + rhs.0)
    }
}

impl<T: Int> Add<&Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn add(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 + rhs.0)
    }
}

impl<T: Int> AddAssign<Wrapping<T>> for Wrapping<T> {
    fn add_assign(&mut self, rhs: Wrapping<T>) {
        *self = Wrapping(self.0 + rhs.0);
    }
}

impl<T: Int> AddAssign<&Wrapping<T>> for Wrapping<T> {
    fn add_assign(&mut self, rhs: &Wrapping<T>) {
        *self = Wrapping(self.0 + rhs.0);
    }
}

impl<T: Int> AddAssign<T> for Wrapping<T> {
    fn add_assign(&mut self, rhs: T) {
        *self = Wrapping(self.0 + rhs);
    }
}

impl<T: Int> AddAssign<&T> for Wrapping<T> {
    fn add_assign(&mut self, rhs: &T) {
        *self = Wrapping(self.0 + *rhs);
    }
}

impl<T: Int> Sub<Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn sub(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 - rhs.0)
    }
}

impl<T: Int> Sub<&Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn sub(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 - rhs.0)
    }
}

impl<T: Int> Sub<Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn sub(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 - rhs.0)
    }
}

impl<T: Int> Sub<&Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn sub(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 - rhs.0)
    }
}

impl<T: Int> SubAssign<Wrapping<T>> for Wrapping<T> {
    fn sub_assign(&mut self, rhs: Wrapping<T>) {
        *self = Wrapping(self.0 - rhs.0);
    }
}

impl<T: Int> SubAssign<&Wrapping<T>> for Wrapping<T> {
    fn sub_assign(&mut self, rhs: &Wrapping<T>) {
        *self = Wrapping(self.0 - rhs.0);
    }
}

impl<T: Int> SubAssign<T> for Wrapping<T> {
    fn sub_assign(&mut self, rhs: T) {
        *self = Wrapping(self.0 - rhs);
    }
}

impl<T: Int> SubAssign<&T> for Wrapping<T> {
    fn sub_assign(&mut self, rhs: &T) {
        *self = Wrapping(self.0 - *rhs);
    }
}

impl<T: Int> Mul<Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn mul(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 * rhs.0)
    }
}

impl<T: Int> Mul<&Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn mul(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 * rhs.0)
    }
}

impl<T: Int> Mul<Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn mul(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 * rhs.0)
    }
}

impl<T: Int> Mul<&Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn mul(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 * rhs.0)
    }
}

impl<T: Int> MulAssign<Wrapping<T>> for Wrapping<T> {
    fn mul_assign(&mut self, rhs: Wrapping<T>) {
        *self = Wrapping(self.0 * rhs.0);
    }
}

impl<T: Int> MulAssign<&Wrapping<T>> for Wrapping<T> {
    fn mul_assign(&mut self, rhs: &Wrapping<T>) {
        *self = Wrapping(self.0 * rhs.0);
    }
}

impl<T: Int> MulAssign<T> for Wrapping<T> {
    fn mul_assign(&mut self, rhs: T) {
        *self = Wrapping(self.0 * rhs);
    }
}

impl<T: Int> MulAssign<&T> for Wrapping<T> {
    fn mul_assign(&mut self, rhs: &T) {
        *self = Wrapping(self.0 * *rhs);
    }
}

impl<T: Int> Div<Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn div(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0.wrapping_div(rhs.0))
    }
}

impl<T: Int> Div<&Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn div(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0.wrapping_div(rhs.0))
    }
}

impl<T: Int> Div<Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn div(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0.wrapping_div(rhs.0))
    }
}

impl<T: Int> Div<&Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn div(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0.wrapping_div(rhs.0))
    }
}

impl<T: Int> DivAssign<Wrapping<T>> for Wrapping<T> {
    fn div_assign(&mut self, rhs: Wrapping<T>) {
        *self = Wrapping(self.0.wrapping_div(rhs.0));
    }
}

impl<T: Int> DivAssign<&Wrapping<T>> for Wrapping<T> {
    fn div_assign(&mut self, rhs: &Wrapping<T>) {
        *self = Wrapping(self.0.wrapping_div(rhs.0));
    }
}

impl<T: Int> DivAssign<T> for Wrapping<T> {
    fn div_assign(&mut self, rhs: T) {
        *self = Wrapping(self.0.wrapping_div(rhs));
    }
}

impl<T: Int> DivAssign<&T> for Wrapping<T> {
    fn div_assign(&mut self, rhs: &T) {
        *self = Wrapping(self.0.wrapping_div(*rhs));
    }
}

impl<T: Int> Rem<Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn rem(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0.wrapping_rem(rhs.0))
    }
}

impl<T: Int> Rem<&Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn rem(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0.wrapping_rem(rhs.0))
    }
}

impl<T: Int> Rem<Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn rem(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0.wrapping_rem(rhs.0))
    }
}

impl<T: Int> Rem<&Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn rem(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0.wrapping_rem(rhs.0))
    }
}

impl<T: Int> RemAssign<Wrapping<T>> for Wrapping<T> {
    fn rem_assign(&mut self, rhs: Wrapping<T>) {
        *self = Wrapping(self.0.wrapping_rem(rhs.0));
    }
}

impl<T: Int> RemAssign<&Wrapping<T>> for Wrapping<T> {
    fn rem_assign(&mut self, rhs: &Wrapping<T>) {
        *self = Wrapping(self.0.wrapping_rem(rhs.0));
    }
}

impl<T: Int> RemAssign<T> for Wrapping<T> {
    fn rem_assign(&mut self, rhs: T) {
        *self = Wrapping(self.0.wrapping_rem(rhs));
    }
}

impl<T: Int> RemAssign<&T> for Wrapping<T> {
    fn rem_assign(&mut self, rhs: &T) {
        *self = Wrapping(self.0.wrapping_rem(*rhs));
    }
}

impl<T: Int> Neg for Wrapping<T> {
    type Output = Wrapping<T>;

    fn neg(self) -> Wrapping<T> {
        Wrapping(self.0.wrapping_neg())
    }
}

impl<T: Int> Neg for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn neg(self) -> Wrapping<T> {
        Wrapping(self.0.wrapping_neg())
    }
}
