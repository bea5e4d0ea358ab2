#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Hash)]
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

#[repeat(["Sum", "sum", "0 as T", "+"], ["Product", "product", "1 as T", "*"])]
#[repeat(["<Saturating", "= Saturating"], ["<&Saturating", "= &Saturating"])]
impl<T: Unsigned> Sum<Saturating<T>> for Saturating<T> {
    fn sum<I: Iterator<Item = Saturating<T>>>(iter: I) -> Self {
        iter.fold(Saturating(0 as T), |total, item| total + item)
    }
}

#[repeat(
    ["Add", "add", "saturating_add", "AddAssign", "add_assign"],
    ["Sub", "sub", "saturating_sub", "SubAssign", "sub_assign"],
    ["Mul", "mul", "saturating_mul", "MulAssign", "mul_assign"],
    ["Div", "div", "saturating_div", "DivAssign", "div_assign"],
)]
const _: () = {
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
};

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

#[repeat(
    ["BitAnd", "bitand", "self.0 &", "BitAndAssign", "bitand_assign"],
    ["BitOr", "bitor", "self.0 |", "BitOrAssign", "bitor_assign"],
    ["BitXor", "bitxor", "self.0 ^", "BitXorAssign", "bitxor_assign"],
    ["Rem", "rem", "self.0 %", "RemAssign", "rem_assign"],
)]
const _: () = {
    impl<T: Int> BitAnd<Saturating<T>> for Saturating<T> {
        type Output = Saturating<T>;

        fn bitand(self, rhs: Saturating<T>) -> Saturating<T> {
            Saturating(self.0 & rhs.0)
        }
    }

    impl<T: Int> BitAnd<&Saturating<T>> for Saturating<T> {
        type Output = Saturating<T>;

        fn bitand(self, rhs: &Saturating<T>) -> Saturating<T> {
            Saturating(self.0 & rhs.0)
        }
    }

    impl<T: Int> BitAnd<Saturating<T>> for &Saturating<T> {
        type Output = Saturating<T>;

        fn bitand(self, rhs: Saturating<T>) -> Saturating<T> {
            Saturating(self.0 & rhs.0)
        }
    }

    impl<T: Int> BitAnd<&Saturating<T>> for &Saturating<T> {
        type Output = Saturating<T>;

        fn bitand(self, rhs: &Saturating<T>) -> Saturating<T> {
            Saturating(self.0 & rhs.0)
        }
    }

    impl<T: Int> BitAndAssign<Saturating<T>> for Saturating<T> {
        fn bitand_assign(&mut self, rhs: Saturating<T>) {
            *self = Saturating(self.0 & rhs.0);
        }
    }

    impl<T: Int> BitAndAssign<&Saturating<T>> for Saturating<T> {
        fn bitand_assign(&mut self, rhs: &Saturating<T>) {
            *self = Saturating(self.0 & rhs.0);
        }
    }

    impl<T: Int> BitAndAssign<T> for Saturating<T> {
        fn bitand_assign(&mut self, rhs: T) {
            *self = Saturating(self.0 & rhs);
        }
    }

    impl<T: Int> BitAndAssign<&T> for Saturating<T> {
        fn bitand_assign(&mut self, rhs: &T) {
            *self = Saturating(self.0 & *rhs);
        }
    }
};

impl<T: Int> Not for Saturating<T> {
    type Output = Saturating<T>;

    fn not(self) -> Saturating<T> {
        Saturating(!self.0)
    }
}

impl<T: Int> Not for &Saturating<T> {
    type Output = Saturating<T>;

    fn not(self) -> Saturating<T> {
        Saturating(!self.0)
    }
}
