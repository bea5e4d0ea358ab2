impl<T: Signed> T {
    pub fn cast_unsigned(self) -> T::__Unsigned {
        self as T::__Unsigned
    }

    pub fn is_positive(self) -> bool {
        self > 0
    }

    pub fn is_negative(self) -> bool {
        self < 0
    }

    pub fn signum(self) -> T {
        intrinsics::max(intrinsics::min(self, 1), -1)
    }

    pub fn abs(self) -> T {
        intrinsics::max(self, -self)
    }

    pub fn wrapping_abs(self) -> T {
        intrinsics::max(self, -self)
    }

    pub fn unsigned_abs(self) -> T::__Unsigned {
        intrinsics::max(self, -self) as T::__Unsigned
    }

    pub fn overflowing_abs(self) -> (T, bool) {
        (self.abs(), self == T::__MIN)
    }

    pub fn saturating_abs(self) -> T {
        if self == T::__MIN { T::__MAX } else { self.abs() }
    }

    pub fn saturating_neg(self) -> T {
        if self == T::__MIN { T::__MAX } else { -self }
    }

    pub unsafe fn unchecked_neg(self) -> T {
        -self
    }

    pub fn checked_isqrt(self) -> Option<T> {
        if self < 0 { None } else { Some(self.isqrt()) }
    }

    pub fn wrapping_add_unsigned(self, rhs: T::__Unsigned) -> T {
        self + rhs as T
    }

    pub fn overflowing_add_unsigned(self, rhs: T::__Unsigned) -> (T, bool) {
        let result = self + rhs as T;
        (result, result < self)
    }

    pub fn saturating_add_unsigned(self, rhs: T::__Unsigned) -> T {
        let result = self + rhs as T;
        if result < self { T::__MAX } else { result }
    }

    pub fn wrapping_sub_unsigned(self, rhs: T::__Unsigned) -> T {
        self - rhs as T
    }

    pub fn overflowing_sub_unsigned(self, rhs: T::__Unsigned) -> (T, bool) {
        let result = self - rhs as T;
        (result, result > self)
    }

    pub fn saturating_sub_unsigned(self, rhs: T::__Unsigned) -> T {
        let result = self - rhs as T;
        if result > self { T::__MIN } else { result }
    }

    pub fn checked_abs(self) -> Option<T> {
        let (result, overflow) = self.overflowing_abs();
        if overflow { None } else { Some(result) }
    }

    pub fn strict_abs(self) -> T {
        let (result, overflow) = self.overflowing_abs();
        assert!(!overflow, "attempt to negate with overflow");
        result
    }

    pub fn checked_add_unsigned(self, rhs: T::__Unsigned) -> Option<T> {
        let (result, overflow) = self.overflowing_add_unsigned(rhs);
        if overflow { None } else { Some(result) }
    }

    pub fn strict_add_unsigned(self, rhs: T::__Unsigned) -> T {
        let (result, overflow) = self.overflowing_add_unsigned(rhs);
        assert!(!overflow, "attempt to add with overflow");
        result
    }

    pub fn checked_sub_unsigned(self, rhs: T::__Unsigned) -> Option<T> {
        let (result, overflow) = self.overflowing_sub_unsigned(rhs);
        if overflow { None } else { Some(result) }
    }

    pub fn strict_sub_unsigned(self, rhs: T::__Unsigned) -> T {
        let (result, overflow) = self.overflowing_sub_unsigned(rhs);
        assert!(!overflow, "attempt to subtract with overflow");
        result
    }
}
