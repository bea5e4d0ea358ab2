#[repeat(
    ["BitAnd", "bitand", "self &", "BitAndAssign", "bitand_assign"],
    ["BitOr", "bitor", "self |", "BitOrAssign", "bitor_assign"],
    ["BitXor", "bitxor", "self ^", "BitXorAssign", "bitxor_assign"],
)]
const _: () = {
    impl<T: Int> BitAnd<T> for T {
        type Output = T;

        fn bitand(self, rhs: T) -> T {
            self & rhs
        }
    }

    impl<T: Int> BitAnd<&T> for T {
        type Output = T;

        fn bitand(self, rhs: &T) -> T {
            self & *rhs
        }
    }

    impl<T: Int> BitAnd<T> for &T {
        type Output = T;

        fn bitand(self, rhs: T) -> T {
            *self & rhs
        }
    }

    impl<T: Int> BitAnd<&T> for &T {
        type Output = T;

        fn bitand(self, rhs: &T) -> T {
            *self & *rhs
        }
    }

    impl<T: Int> BitAndAssign<T> for T {
        fn bitand_assign(&mut self, rhs: T) {
            *self &= rhs;
        }
    }

    impl<T: Int> BitAndAssign<&T> for T {
        fn bitand_assign(&mut self, rhs: &T) {
            *self &= *rhs;
        }
    }
};

#[repeat(
    ["BitAnd", "bitand", "self &", "BitAndAssign", "bitand_assign"],
    ["BitOr", "bitor", "self |", "BitOrAssign", "bitor_assign"],
    ["BitXor", "bitxor", "self ^", "BitXorAssign", "bitxor_assign"],
)]
const _: () = {
    impl BitAnd<bool> for bool {
        type Output = bool;

        fn bitand(self, rhs: bool) -> bool {
            self & rhs
        }
    }

    impl BitAnd<&bool> for bool {
        type Output = bool;

        fn bitand(self, rhs: &bool) -> bool {
            self & *rhs
        }
    }

    impl BitAnd<bool> for &bool {
        type Output = bool;

        fn bitand(self, rhs: bool) -> bool {
            *self & rhs
        }
    }

    impl BitAnd<&bool> for &bool {
        type Output = bool;

        fn bitand(self, rhs: &bool) -> bool {
            *self & *rhs
        }
    }

    impl BitAndAssign<bool> for bool {
        fn bitand_assign(&mut self, rhs: bool) {
            *self &= rhs;
        }
    }

    impl BitAndAssign<&bool> for bool {
        fn bitand_assign(&mut self, rhs: &bool) {
            *self &= *rhs;
        }
    }
};

#[repeat(
    ["Shl", "shl", "<<", "ShlAssign", "shl_assign"],
    ["Shr", "shr", ">>", "ShrAssign", "shr_assign"],
)]
const _: () = {
    impl<T: Int, U: Int> Shl<U> for T {
        type Output = T;

        fn shl(self, rhs: U) -> T {
            self << rhs
        }
    }

    impl<T: Int, U: Int> Shl<&U> for T {
        type Output = T;

        fn shl(self, rhs: &U) -> T {
            self << *rhs
        }
    }

    impl<T: Int, U: Int> Shl<U> for &T {
        type Output = T;

        fn shl(self, rhs: U) -> T {
            *self << rhs
        }
    }

    impl<T: Int, U: Int> Shl<&U> for &T {
        type Output = T;

        fn shl(self, rhs: &U) -> T {
            *self << *rhs
        }
    }

    impl<T: Int, U: Int> ShlAssign<U> for T {
        fn shl_assign(&mut self, rhs: U) {
            *self <<= rhs;
        }
    }

    impl<T: Int, U: Int> ShlAssign<&U> for T {
        fn shl_assign(&mut self, rhs: &U) {
            *self <<= *rhs;
        }
    }
};

impl<T: Int> Not for T {
    type Output = T;

    fn not(self) -> T {
        !self
    }
}

impl<T: Int> Not for &T {
    type Output = T;

    fn not(self) -> T {
        !*self
    }
}

impl Not for bool {
    type Output = bool;

    fn not(self) -> bool {
        !self
    }
}

impl Not for &bool {
    type Output = bool;

    fn not(self) -> bool {
        !*self
    }
}
