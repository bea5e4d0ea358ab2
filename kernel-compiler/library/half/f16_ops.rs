impl Add<f16> for f16 {
    type Output = f16;

    fn add(self, rhs: f16) -> f16 {
        f16::from_f32(self.to_f32() + rhs.to_f32())
    }
}

impl Add<&f16> for f16 {
    type Output = f16;

    fn add(self, rhs: &f16) -> f16 {
        f16::from_f32(self.to_f32() + rhs.to_f32())
    }
}

impl Add<f16> for &f16 {
    type Output = f16;

    fn add(self, rhs: f16) -> f16 {
        f16::from_f32(self.to_f32() + rhs.to_f32())
    }
}

impl Add<&f16> for &f16 {
    type Output = f16;

    fn add(self, rhs: &f16) -> f16 {
        f16::from_f32(self.to_f32() + rhs.to_f32())
    }
}

impl AddAssign<f16> for f16 {
    fn add_assign(&mut self, rhs: f16) {
        *self = f16::from_f32(self.to_f32() + rhs.to_f32());
    }
}

impl AddAssign<&f16> for f16 {
    fn add_assign(&mut self, rhs: &f16) {
        *self = f16::from_f32(self.to_f32() + rhs.to_f32());
    }
}

impl Sub<f16> for f16 {
    type Output = f16;

    fn sub(self, rhs: f16) -> f16 {
        f16::from_f32(self.to_f32() - rhs.to_f32())
    }
}

impl Sub<&f16> for f16 {
    type Output = f16;

    fn sub(self, rhs: &f16) -> f16 {
        f16::from_f32(self.to_f32() - rhs.to_f32())
    }
}

impl Sub<f16> for &f16 {
    type Output = f16;

    fn sub(self, rhs: f16) -> f16 {
        f16::from_f32(self.to_f32() - rhs.to_f32())
    }
}

impl Sub<&f16> for &f16 {
    type Output = f16;

    fn sub(self, rhs: &f16) -> f16 {
        f16::from_f32(self.to_f32() - rhs.to_f32())
    }
}

impl SubAssign<f16> for f16 {
    fn sub_assign(&mut self, rhs: f16) {
        *self = f16::from_f32(self.to_f32() - rhs.to_f32());
    }
}

impl SubAssign<&f16> for f16 {
    fn sub_assign(&mut self, rhs: &f16) {
        *self = f16::from_f32(self.to_f32() - rhs.to_f32());
    }
}

impl Mul<f16> for f16 {
    type Output = f16;

    fn mul(self, rhs: f16) -> f16 {
        f16::from_f32(self.to_f32() * rhs.to_f32())
    }
}

impl Mul<&f16> for f16 {
    type Output = f16;

    fn mul(self, rhs: &f16) -> f16 {
        f16::from_f32(self.to_f32() * rhs.to_f32())
    }
}

impl Mul<f16> for &f16 {
    type Output = f16;

    fn mul(self, rhs: f16) -> f16 {
        f16::from_f32(self.to_f32() * rhs.to_f32())
    }
}

impl Mul<&f16> for &f16 {
    type Output = f16;

    fn mul(self, rhs: &f16) -> f16 {
        f16::from_f32(self.to_f32() * rhs.to_f32())
    }
}

impl MulAssign<f16> for f16 {
    fn mul_assign(&mut self, rhs: f16) {
        *self = f16::from_f32(self.to_f32() * rhs.to_f32());
    }
}

impl MulAssign<&f16> for f16 {
    fn mul_assign(&mut self, rhs: &f16) {
        *self = f16::from_f32(self.to_f32() * rhs.to_f32());
    }
}

impl Div<f16> for f16 {
    type Output = f16;

    fn div(self, rhs: f16) -> f16 {
        f16::from_f32(self.to_f32() / rhs.to_f32())
    }
}

impl Div<&f16> for f16 {
    type Output = f16;

    fn div(self, rhs: &f16) -> f16 {
        f16::from_f32(self.to_f32() / rhs.to_f32())
    }
}

impl Div<f16> for &f16 {
    type Output = f16;

    fn div(self, rhs: f16) -> f16 {
        f16::from_f32(self.to_f32() / rhs.to_f32())
    }
}

impl Div<&f16> for &f16 {
    type Output = f16;

    fn div(self, rhs: &f16) -> f16 {
        f16::from_f32(self.to_f32() / rhs.to_f32())
    }
}

impl DivAssign<f16> for f16 {
    fn div_assign(&mut self, rhs: f16) {
        *self = f16::from_f32(self.to_f32() / rhs.to_f32());
    }
}

impl DivAssign<&f16> for f16 {
    fn div_assign(&mut self, rhs: &f16) {
        *self = f16::from_f32(self.to_f32() / rhs.to_f32());
    }
}

impl Rem<f16> for f16 {
    type Output = f16;

    fn rem(self, rhs: f16) -> f16 {
        f16::from_f32(self.to_f32() % rhs.to_f32())
    }
}

impl Rem<&f16> for f16 {
    type Output = f16;

    fn rem(self, rhs: &f16) -> f16 {
        f16::from_f32(self.to_f32() % rhs.to_f32())
    }
}

impl Rem<f16> for &f16 {
    type Output = f16;

    fn rem(self, rhs: f16) -> f16 {
        f16::from_f32(self.to_f32() % rhs.to_f32())
    }
}

impl Rem<&f16> for &f16 {
    type Output = f16;

    fn rem(self, rhs: &f16) -> f16 {
        f16::from_f32(self.to_f32() % rhs.to_f32())
    }
}

impl RemAssign<f16> for f16 {
    fn rem_assign(&mut self, rhs: f16) {
        *self = f16::from_f32(self.to_f32() % rhs.to_f32());
    }
}

impl RemAssign<&f16> for f16 {
    fn rem_assign(&mut self, rhs: &f16) {
        *self = f16::from_f32(self.to_f32() % rhs.to_f32());
    }
}

impl Neg for f16 {
    type Output = f16;

    fn neg(self) -> f16 {
        f16(self.0 ^ 0x8000)
    }
}

impl Neg for &f16 {
    type Output = f16;

    fn neg(self) -> f16 {
        f16(self.0 ^ 0x8000)
    }
}

impl Sum<f16> for f16 {
    fn sum<I: Iterator<Item = f16>>(iter: I) -> f16 {
        let mut total: f32 = -0.0;
        for item in iter {
            total += item.to_f32();
        }
        f16::from_f32(total)
    }
}

impl Sum<&f16> for f16 {
    fn sum<I: Iterator<Item = &f16>>(iter: I) -> f16 {
        let mut total: f32 = -0.0;
        for item in iter {
            total += item.to_f32();
        }
        f16::from_f32(total)
    }
}

impl Product<f16> for f16 {
    fn product<I: Iterator<Item = f16>>(iter: I) -> f16 {
        let mut total: f32 = 1.0;
        for item in iter {
            total *= item.to_f32();
        }
        f16::from_f32(total)
    }
}

impl Product<&f16> for f16 {
    fn product<I: Iterator<Item = &f16>>(iter: I) -> f16 {
        let mut total: f32 = 1.0;
        for item in iter {
            total *= item.to_f32();
        }
        f16::from_f32(total)
    }
}
