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

impl<T: Int> BitOr<T> for T {
    type Output = T;

    fn bitor(self, rhs: T) -> T {
        self | rhs
    }
}

impl<T: Int> BitOr<&T> for T {
    type Output = T;

    fn bitor(self, rhs: &T) -> T {
        self | *rhs
    }
}

impl<T: Int> BitOr<T> for &T {
    type Output = T;

    fn bitor(self, rhs: T) -> T {
        *self | rhs
    }
}

impl<T: Int> BitOr<&T> for &T {
    type Output = T;

    fn bitor(self, rhs: &T) -> T {
        *self | *rhs
    }
}

impl<T: Int> BitOrAssign<T> for T {
    fn bitor_assign(&mut self, rhs: T) {
        *self |= rhs;
    }
}

impl<T: Int> BitOrAssign<&T> for T {
    fn bitor_assign(&mut self, rhs: &T) {
        *self |= *rhs;
    }
}

impl<T: Int> BitXor<T> for T {
    type Output = T;

    fn bitxor(self, rhs: T) -> T {
        self ^ rhs
    }
}

impl<T: Int> BitXor<&T> for T {
    type Output = T;

    fn bitxor(self, rhs: &T) -> T {
        self ^ *rhs
    }
}

impl<T: Int> BitXor<T> for &T {
    type Output = T;

    fn bitxor(self, rhs: T) -> T {
        *self ^ rhs
    }
}

impl<T: Int> BitXor<&T> for &T {
    type Output = T;

    fn bitxor(self, rhs: &T) -> T {
        *self ^ *rhs
    }
}

impl<T: Int> BitXorAssign<T> for T {
    fn bitxor_assign(&mut self, rhs: T) {
        *self ^= rhs;
    }
}

impl<T: Int> BitXorAssign<&T> for T {
    fn bitxor_assign(&mut self, rhs: &T) {
        *self ^= *rhs;
    }
}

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

impl BitOr<bool> for bool {
    type Output = bool;

    fn bitor(self, rhs: bool) -> bool {
        self | rhs
    }
}

impl BitOr<&bool> for bool {
    type Output = bool;

    fn bitor(self, rhs: &bool) -> bool {
        self | *rhs
    }
}

impl BitOr<bool> for &bool {
    type Output = bool;

    fn bitor(self, rhs: bool) -> bool {
        *self | rhs
    }
}

impl BitOr<&bool> for &bool {
    type Output = bool;

    fn bitor(self, rhs: &bool) -> bool {
        *self | *rhs
    }
}

impl BitOrAssign<bool> for bool {
    fn bitor_assign(&mut self, rhs: bool) {
        *self |= rhs;
    }
}

impl BitOrAssign<&bool> for bool {
    fn bitor_assign(&mut self, rhs: &bool) {
        *self |= *rhs;
    }
}

impl BitXor<bool> for bool {
    type Output = bool;

    fn bitxor(self, rhs: bool) -> bool {
        self ^ rhs
    }
}

impl BitXor<&bool> for bool {
    type Output = bool;

    fn bitxor(self, rhs: &bool) -> bool {
        self ^ *rhs
    }
}

impl BitXor<bool> for &bool {
    type Output = bool;

    fn bitxor(self, rhs: bool) -> bool {
        *self ^ rhs
    }
}

impl BitXor<&bool> for &bool {
    type Output = bool;

    fn bitxor(self, rhs: &bool) -> bool {
        *self ^ *rhs
    }
}

impl BitXorAssign<bool> for bool {
    fn bitxor_assign(&mut self, rhs: bool) {
        *self ^= rhs;
    }
}

impl BitXorAssign<&bool> for bool {
    fn bitxor_assign(&mut self, rhs: &bool) {
        *self ^= *rhs;
    }
}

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

impl<T: Int, U: Int> Shr<U> for T {
    type Output = T;

    fn shr(self, rhs: U) -> T {
        self >> rhs
    }
}

impl<T: Int, U: Int> Shr<&U> for T {
    type Output = T;

    fn shr(self, rhs: &U) -> T {
        self >> *rhs
    }
}

impl<T: Int, U: Int> Shr<U> for &T {
    type Output = T;

    fn shr(self, rhs: U) -> T {
        *self >> rhs
    }
}

impl<T: Int, U: Int> Shr<&U> for &T {
    type Output = T;

    fn shr(self, rhs: &U) -> T {
        *self >> *rhs
    }
}

impl<T: Int, U: Int> ShrAssign<U> for T {
    fn shr_assign(&mut self, rhs: U) {
        *self >>= rhs;
    }
}

impl<T: Int, U: Int> ShrAssign<&U> for T {
    fn shr_assign(&mut self, rhs: &U) {
        *self >>= *rhs;
    }
}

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
