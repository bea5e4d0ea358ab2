#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Hash)]
pub struct Wrapping<T>(pub T);

impl<T: Int> Wrapping<T> {
    pub fn reverse_bits(self) -> Self {
        Wrapping(self.0.reverse_bits())
    }
}

#[repeat(["Sum", "sum", "0 as T", "+"], ["Product", "product", "1 as T", "*"])]
const _: () = {
    impl<T: Int> Sum<Wrapping<T>> for Wrapping<T> {
        fn sum<I: Iterator<Item = Wrapping<T>>>(iter: I) -> Self {
            Wrapping(iter.fold(0 as T, |total, item| total + item.0))
        }
    }

    impl<T: Int> Sum<&Wrapping<T>> for Wrapping<T> {
        fn sum<I: Iterator<Item = &Wrapping<T>>>(iter: I) -> Self {
            Wrapping(iter.fold(0 as T, |total, item| total + item.0))
        }
    }
};

#[repeat(
    ["Add", "add", "+", "AddAssign", "add_assign"],
    ["Sub", "sub", "-", "SubAssign", "sub_assign"],
    ["Mul", "mul", "*", "MulAssign", "mul_assign"],
    ["BitAnd", "bitand", "&", "BitAndAssign", "bitand_assign"],
    ["BitOr", "bitor", "|", "BitOrAssign", "bitor_assign"],
    ["BitXor", "bitxor", "^", "BitXorAssign", "bitxor_assign"],
)]
const _: () = {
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
};

#[repeat(
    ["Div", "div", "wrapping_div", "DivAssign", "div_assign"],
    ["Rem", "rem", "wrapping_rem", "RemAssign", "rem_assign"],
)]
const _: () = {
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
};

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

impl<T: Int> Not for Wrapping<T> {
    type Output = Wrapping<T>;

    fn not(self) -> Wrapping<T> {
        Wrapping(!self.0)
    }
}

impl<T: Int> Not for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn not(self) -> Wrapping<T> {
        Wrapping(!self.0)
    }
}

#[repeat(
    ["Shl", "shl", "<<", "ShlAssign", "shl_assign"],
    ["Shr", "shr", ">>", "ShrAssign", "shr_assign"],
)]
const _: () = {
    impl<T: Int> Shl<usize> for Wrapping<T> {
        type Output = Wrapping<T>;

        fn shl(self, rhs: usize) -> Wrapping<T> {
            Wrapping(self.0 << rhs)
        }
    }

    impl<T: Int> Shl<&usize> for Wrapping<T> {
        type Output = Wrapping<T>;

        fn shl(self, rhs: &usize) -> Wrapping<T> {
            Wrapping(self.0 << *rhs)
        }
    }

    impl<T: Int> Shl<usize> for &Wrapping<T> {
        type Output = Wrapping<T>;

        fn shl(self, rhs: usize) -> Wrapping<T> {
            Wrapping(self.0 << rhs)
        }
    }

    impl<T: Int> Shl<&usize> for &Wrapping<T> {
        type Output = Wrapping<T>;

        fn shl(self, rhs: &usize) -> Wrapping<T> {
            Wrapping(self.0 << *rhs)
        }
    }

    impl<T: Int> ShlAssign<usize> for Wrapping<T> {
        fn shl_assign(&mut self, rhs: usize) {
            *self = Wrapping(self.0 << rhs);
        }
    }

    impl<T: Int> ShlAssign<&usize> for Wrapping<T> {
        fn shl_assign(&mut self, rhs: &usize) {
            *self = Wrapping(self.0 << *rhs);
        }
    }
};
