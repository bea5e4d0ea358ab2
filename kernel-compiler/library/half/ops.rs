#[repeat(["f16"], ["bf16"])]
const _: () = {
    #[repeat(
        ["Add", "add", "+", "AddAssign", "add_assign"],
        ["Sub", "sub", "-", "SubAssign", "sub_assign"],
        ["Mul", "mul", "*", "MulAssign", "mul_assign"],
        ["Div", "div", "/", "DivAssign", "div_assign"],
        ["Rem", "rem", "%", "RemAssign", "rem_assign"],
    )]
    const _: () = {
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
    };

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

    #[repeat(["Sum", "sum", "-0.0", "+"], ["Product", "product", "1.0", "*"])]
    const _: () = {
        impl Sum<f16> for f16 {
            fn sum<I: Iterator<Item = f16>>(iter: I) -> f16 {
                f16::from_f32(iter.fold(-0.0, |total: f32, item| total + item.to_f32()))
            }
        }

        impl Sum<&f16> for f16 {
            fn sum<I: Iterator<Item = &f16>>(iter: I) -> f16 {
                f16::from_f32(iter.fold(-0.0, |total: f32, item| total + item.to_f32()))
            }
        }
    };
};
