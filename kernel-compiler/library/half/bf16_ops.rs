impl Add<bf16> for bf16 {
    type Output = bf16;

    fn add(self, rhs: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() + rhs.to_f32())
    }
}

impl Add<&bf16> for bf16 {
    type Output = bf16;

    fn add(self, rhs: &bf16) -> bf16 {
        bf16::from_f32(self.to_f32() + rhs.to_f32())
    }
}

impl Add<bf16> for &bf16 {
    type Output = bf16;

    fn add(self, rhs: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() + rhs.to_f32())
    }
}

impl Add<&bf16> for &bf16 {
    type Output = bf16;

    fn add(self, rhs: &bf16) -> bf16 {
        bf16::from_f32(self.to_f32() + rhs.to_f32())
    }
}

impl AddAssign<bf16> for bf16 {
    fn add_assign(&mut self, rhs: bf16) {
        *self = bf16::from_f32(self.to_f32() + rhs.to_f32());
    }
}

impl AddAssign<&bf16> for bf16 {
    fn add_assign(&mut self, rhs: &bf16) {
        *self = bf16::from_f32(self.to_f32() + rhs.to_f32());
    }
}

impl Sub<bf16> for bf16 {
    type Output = bf16;

    fn sub(self, rhs: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() - rhs.to_f32())
    }
}

impl Sub<&bf16> for bf16 {
    type Output = bf16;

    fn sub(self, rhs: &bf16) -> bf16 {
        bf16::from_f32(self.to_f32() - rhs.to_f32())
    }
}

impl Sub<bf16> for &bf16 {
    type Output = bf16;

    fn sub(self, rhs: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() - rhs.to_f32())
    }
}

impl Sub<&bf16> for &bf16 {
    type Output = bf16;

    fn sub(self, rhs: &bf16) -> bf16 {
        bf16::from_f32(self.to_f32() - rhs.to_f32())
    }
}

impl SubAssign<bf16> for bf16 {
    fn sub_assign(&mut self, rhs: bf16) {
        *self = bf16::from_f32(self.to_f32() - rhs.to_f32());
    }
}

impl SubAssign<&bf16> for bf16 {
    fn sub_assign(&mut self, rhs: &bf16) {
        *self = bf16::from_f32(self.to_f32() - rhs.to_f32());
    }
}

impl Mul<bf16> for bf16 {
    type Output = bf16;

    fn mul(self, rhs: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() * rhs.to_f32())
    }
}

impl Mul<&bf16> for bf16 {
    type Output = bf16;

    fn mul(self, rhs: &bf16) -> bf16 {
        bf16::from_f32(self.to_f32() * rhs.to_f32())
    }
}

impl Mul<bf16> for &bf16 {
    type Output = bf16;

    fn mul(self, rhs: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() * rhs.to_f32())
    }
}

impl Mul<&bf16> for &bf16 {
    type Output = bf16;

    fn mul(self, rhs: &bf16) -> bf16 {
        bf16::from_f32(self.to_f32() * rhs.to_f32())
    }
}

impl MulAssign<bf16> for bf16 {
    fn mul_assign(&mut self, rhs: bf16) {
        *self = bf16::from_f32(self.to_f32() * rhs.to_f32());
    }
}

impl MulAssign<&bf16> for bf16 {
    fn mul_assign(&mut self, rhs: &bf16) {
        *self = bf16::from_f32(self.to_f32() * rhs.to_f32());
    }
}

impl Div<bf16> for bf16 {
    type Output = bf16;

    fn div(self, rhs: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() / rhs.to_f32())
    }
}

impl Div<&bf16> for bf16 {
    type Output = bf16;

    fn div(self, rhs: &bf16) -> bf16 {
        bf16::from_f32(self.to_f32() / rhs.to_f32())
    }
}

impl Div<bf16> for &bf16 {
    type Output = bf16;

    fn div(self, rhs: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() / rhs.to_f32())
    }
}

impl Div<&bf16> for &bf16 {
    type Output = bf16;

    fn div(self, rhs: &bf16) -> bf16 {
        bf16::from_f32(self.to_f32() / rhs.to_f32())
    }
}

impl DivAssign<bf16> for bf16 {
    fn div_assign(&mut self, rhs: bf16) {
        *self = bf16::from_f32(self.to_f32() / rhs.to_f32());
    }
}

impl DivAssign<&bf16> for bf16 {
    fn div_assign(&mut self, rhs: &bf16) {
        *self = bf16::from_f32(self.to_f32() / rhs.to_f32());
    }
}

impl Rem<bf16> for bf16 {
    type Output = bf16;

    fn rem(self, rhs: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() % rhs.to_f32())
    }
}

impl Rem<&bf16> for bf16 {
    type Output = bf16;

    fn rem(self, rhs: &bf16) -> bf16 {
        bf16::from_f32(self.to_f32() % rhs.to_f32())
    }
}

impl Rem<bf16> for &bf16 {
    type Output = bf16;

    fn rem(self, rhs: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() % rhs.to_f32())
    }
}

impl Rem<&bf16> for &bf16 {
    type Output = bf16;

    fn rem(self, rhs: &bf16) -> bf16 {
        bf16::from_f32(self.to_f32() % rhs.to_f32())
    }
}

impl RemAssign<bf16> for bf16 {
    fn rem_assign(&mut self, rhs: bf16) {
        *self = bf16::from_f32(self.to_f32() % rhs.to_f32());
    }
}

impl RemAssign<&bf16> for bf16 {
    fn rem_assign(&mut self, rhs: &bf16) {
        *self = bf16::from_f32(self.to_f32() % rhs.to_f32());
    }
}

impl Neg for bf16 {
    type Output = bf16;

    fn neg(self) -> bf16 {
        bf16(self.0 ^ 0x8000)
    }
}

impl Neg for &bf16 {
    type Output = bf16;

    fn neg(self) -> bf16 {
        bf16(self.0 ^ 0x8000)
    }
}

impl Sum<bf16> for bf16 {
    fn sum<I: Iterator<Item = bf16>>(iter: I) -> bf16 {
        let mut total: f32 = -0.0;
        for item in iter {
            total += item.to_f32();
        }
        bf16::from_f32(total)
    }
}

impl Sum<&bf16> for bf16 {
    fn sum<I: Iterator<Item = &bf16>>(iter: I) -> bf16 {
        let mut total: f32 = -0.0;
        for item in iter {
            total += item.to_f32();
        }
        bf16::from_f32(total)
    }
}

impl Product<bf16> for bf16 {
    fn product<I: Iterator<Item = bf16>>(iter: I) -> bf16 {
        let mut total: f32 = 1.0;
        for item in iter {
            total *= item.to_f32();
        }
        bf16::from_f32(total)
    }
}

impl Product<&bf16> for bf16 {
    fn product<I: Iterator<Item = &bf16>>(iter: I) -> bf16 {
        let mut total: f32 = 1.0;
        for item in iter {
            total *= item.to_f32();
        }
        bf16::from_f32(total)
    }
}
