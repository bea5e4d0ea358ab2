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

impl<T: Int> BitOr<Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn bitor(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0 | rhs.0)
    }
}

impl<T: Int> BitOr<&Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn bitor(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0 | rhs.0)
    }
}

impl<T: Int> BitOr<Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn bitor(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0 | rhs.0)
    }
}

impl<T: Int> BitOr<&Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn bitor(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0 | rhs.0)
    }
}

impl<T: Int> BitOrAssign<Saturating<T>> for Saturating<T> {
    fn bitor_assign(&mut self, rhs: Saturating<T>) {
        *self = Saturating(self.0 | rhs.0);
    }
}

impl<T: Int> BitOrAssign<&Saturating<T>> for Saturating<T> {
    fn bitor_assign(&mut self, rhs: &Saturating<T>) {
        *self = Saturating(self.0 | rhs.0);
    }
}

impl<T: Int> BitOrAssign<T> for Saturating<T> {
    fn bitor_assign(&mut self, rhs: T) {
        *self = Saturating(self.0 | rhs);
    }
}

impl<T: Int> BitOrAssign<&T> for Saturating<T> {
    fn bitor_assign(&mut self, rhs: &T) {
        *self = Saturating(self.0 | *rhs);
    }
}

impl<T: Int> BitXor<Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn bitxor(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0 ^ rhs.0)
    }
}

impl<T: Int> BitXor<&Saturating<T>> for Saturating<T> {
    type Output = Saturating<T>;

    fn bitxor(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0 ^ rhs.0)
    }
}

impl<T: Int> BitXor<Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn bitxor(self, rhs: Saturating<T>) -> Saturating<T> {
        Saturating(self.0 ^ rhs.0)
    }
}

impl<T: Int> BitXor<&Saturating<T>> for &Saturating<T> {
    type Output = Saturating<T>;

    fn bitxor(self, rhs: &Saturating<T>) -> Saturating<T> {
        Saturating(self.0 ^ rhs.0)
    }
}

impl<T: Int> BitXorAssign<Saturating<T>> for Saturating<T> {
    fn bitxor_assign(&mut self, rhs: Saturating<T>) {
        *self = Saturating(self.0 ^ rhs.0);
    }
}

impl<T: Int> BitXorAssign<&Saturating<T>> for Saturating<T> {
    fn bitxor_assign(&mut self, rhs: &Saturating<T>) {
        *self = Saturating(self.0 ^ rhs.0);
    }
}

impl<T: Int> BitXorAssign<T> for Saturating<T> {
    fn bitxor_assign(&mut self, rhs: T) {
        *self = Saturating(self.0 ^ rhs);
    }
}

impl<T: Int> BitXorAssign<&T> for Saturating<T> {
    fn bitxor_assign(&mut self, rhs: &T) {
        *self = Saturating(self.0 ^ *rhs);
    }
}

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
