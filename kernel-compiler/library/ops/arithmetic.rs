#[repeat(["Int"], ["Ieee"])]
#[repeat(
    ["Add", "add", "+", "AddAssign", "add_assign"],
    ["Sub", "sub", "-", "SubAssign", "sub_assign"],
    ["Mul", "mul", "*", "MulAssign", "mul_assign"],
    ["Div", "div", "/", "DivAssign", "div_assign"],
    ["Rem", "rem", "%", "RemAssign", "rem_assign"],
)]
const _: () = {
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
};

#[repeat(["Signed"], ["Ieee"])]
const _: () = {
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
};
