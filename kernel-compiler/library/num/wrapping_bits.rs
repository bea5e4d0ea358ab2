impl<T: Int> BitAnd<Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitand(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 & rhs.0)
    }
}

impl<T: Int> BitAnd<&Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitand(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 & rhs.0)
    }
}

impl<T: Int> BitAnd<Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitand(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 & rhs.0)
    }
}

impl<T: Int> BitAnd<&Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitand(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 & rhs.0)
    }
}

impl<T: Int> BitAndAssign<Wrapping<T>> for Wrapping<T> {
    fn bitand_assign(&mut self, rhs: Wrapping<T>) {
        *self = Wrapping(self.0 & rhs.0);
    }
}

impl<T: Int> BitAndAssign<&Wrapping<T>> for Wrapping<T> {
    fn bitand_assign(&mut self, rhs: &Wrapping<T>) {
        *self = Wrapping(self.0 & rhs.0);
    }
}

impl<T: Int> BitAndAssign<T> for Wrapping<T> {
    fn bitand_assign(&mut self, rhs: T) {
        *self = Wrapping(self.0 & rhs);
    }
}

impl<T: Int> BitAndAssign<&T> for Wrapping<T> {
    fn bitand_assign(&mut self, rhs: &T) {
        *self = Wrapping(self.0 & *rhs);
    }
}

impl<T: Int> BitOr<Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitor(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 | rhs.0)
    }
}

impl<T: Int> BitOr<&Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitor(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 | rhs.0)
    }
}

impl<T: Int> BitOr<Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitor(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 | rhs.0)
    }
}

impl<T: Int> BitOr<&Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitor(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 | rhs.0)
    }
}

impl<T: Int> BitOrAssign<Wrapping<T>> for Wrapping<T> {
    fn bitor_assign(&mut self, rhs: Wrapping<T>) {
        *self = Wrapping(self.0 | rhs.0);
    }
}

impl<T: Int> BitOrAssign<&Wrapping<T>> for Wrapping<T> {
    fn bitor_assign(&mut self, rhs: &Wrapping<T>) {
        *self = Wrapping(self.0 | rhs.0);
    }
}

impl<T: Int> BitOrAssign<T> for Wrapping<T> {
    fn bitor_assign(&mut self, rhs: T) {
        *self = Wrapping(self.0 | rhs);
    }
}

impl<T: Int> BitOrAssign<&T> for Wrapping<T> {
    fn bitor_assign(&mut self, rhs: &T) {
        *self = Wrapping(self.0 | *rhs);
    }
}

impl<T: Int> BitXor<Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitxor(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 ^ rhs.0)
    }
}

impl<T: Int> BitXor<&Wrapping<T>> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitxor(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 ^ rhs.0)
    }
}

impl<T: Int> BitXor<Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitxor(self, rhs: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 ^ rhs.0)
    }
}

impl<T: Int> BitXor<&Wrapping<T>> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitxor(self, rhs: &Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 ^ rhs.0)
    }
}

impl<T: Int> BitXorAssign<Wrapping<T>> for Wrapping<T> {
    fn bitxor_assign(&mut self, rhs: Wrapping<T>) {
        *self = Wrapping(self.0 ^ rhs.0);
    }
}

impl<T: Int> BitXorAssign<&Wrapping<T>> for Wrapping<T> {
    fn bitxor_assign(&mut self, rhs: &Wrapping<T>) {
        *self = Wrapping(self.0 ^ rhs.0);
    }
}

impl<T: Int> BitXorAssign<T> for Wrapping<T> {
    fn bitxor_assign(&mut self, rhs: T) {
        *self = Wrapping(self.0 ^ rhs);
    }
}

impl<T: Int> BitXorAssign<&T> for Wrapping<T> {
    fn bitxor_assign(&mut self, rhs: &T) {
        *self = Wrapping(self.0 ^ *rhs);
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

impl<T: Int> Shr<usize> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn shr(self, rhs: usize) -> Wrapping<T> {
        Wrapping(self.0 >> rhs)
    }
}

impl<T: Int> Shr<&usize> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn shr(self, rhs: &usize) -> Wrapping<T> {
        Wrapping(self.0 >> *rhs)
    }
}

impl<T: Int> Shr<usize> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn shr(self, rhs: usize) -> Wrapping<T> {
        Wrapping(self.0 >> rhs)
    }
}

impl<T: Int> Shr<&usize> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn shr(self, rhs: &usize) -> Wrapping<T> {
        Wrapping(self.0 >> *rhs)
    }
}

impl<T: Int> ShrAssign<usize> for Wrapping<T> {
    fn shr_assign(&mut self, rhs: usize) {
        *self = Wrapping(self.0 >> rhs);
    }
}

impl<T: Int> ShrAssign<&usize> for Wrapping<T> {
    fn shr_assign(&mut self, rhs: &usize) {
        *self = Wrapping(self.0 >> *rhs);
    }
}
