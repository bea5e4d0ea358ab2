impl<T: Unsigned> T {
    pub fn cast_signed(self) -> T::__Signed {
        self as T::__Signed
    }

    pub fn div_ceil(self, rhs: T) -> T {
        let quotient = self / rhs;
        if quotient * rhs != self { quotient + 1 } else { quotient }
    }

    pub fn is_multiple_of(self, rhs: T) -> bool {
        if rhs == 0 { self == 0 } else { intrinsics::unchecked_rem(self, rhs) == 0 }
    }

    pub fn next_multiple_of(self, rhs: T) -> T {
        let rest = self % rhs;
        if rest == 0 { self } else { self + (rhs - rest) }
    }

    pub fn checked_next_multiple_of(self, rhs: T) -> Option<T> {
        let rest = self.checked_rem(rhs)?;
        if rest == 0 { Some(self) } else { self.checked_add(rhs - rest) }
    }

    pub fn is_power_of_two(self) -> bool {
        intrinsics::count_ones(self) == 1
    }

    pub fn next_power_of_two(self) -> T {
        if self <= 1 { 1 } else { (T::__MAX >> intrinsics::leading_zeros(self - 1)) + 1 }
    }

    pub fn checked_next_power_of_two(self) -> Option<T> {
        let power = self.next_power_of_two();
        if power == 0 { None } else { Some(power) }
    }

    pub fn checked_signed_diff(self, rhs: T) -> Option<T::__Signed> {
        let difference = (self - rhs) as T::__Signed;
        if (self < rhs) == (difference < 0) { Some(difference) } else { None }
    }

    pub fn carrying_add(self, rhs: T, carry: bool) -> (T, bool) {
        let partial = self + rhs;
        let sum = partial + carry as u8 as T;
        (sum, (partial < self) | (sum < partial))
    }

    pub fn borrowing_sub(self, rhs: T, borrow: bool) -> (T, bool) {
        let partial = self - rhs;
        let difference = partial - borrow as u8 as T;
        (difference, (self < rhs) | (partial < difference))
    }

    pub fn carrying_mul(self, rhs: T, carry: T) -> (T, T) {
        let low = self * rhs + carry;
        (low, intrinsics::mul_high(self, rhs) + (low < carry) as u8 as T)
    }

    pub fn carrying_mul_add(self, rhs: T, carry: T, add: T) -> (T, T) {
        let (partial, high) = self.carrying_mul(rhs, carry);
        let low = partial + add;
        (low, high + (low < add) as u8 as T)
    }

    pub fn wrapping_add_signed(self, rhs: T::__Signed) -> T {
        self + rhs as T
    }

    pub fn overflowing_add_signed(self, rhs: T::__Signed) -> (T, bool) {
        let (result, carry) = self.overflowing_add(rhs as T);
        (result, carry != (rhs < 0))
    }

    pub fn saturating_add_signed(self, rhs: T::__Signed) -> T {
        let (result, overflow) = self.overflowing_add_signed(rhs);
        if overflow { limit(rhs < 0) } else { result }
    }

    pub fn wrapping_sub_signed(self, rhs: T::__Signed) -> T {
        self - rhs as T
    }

    pub fn overflowing_sub_signed(self, rhs: T::__Signed) -> (T, bool) {
        let (result, carry) = self.overflowing_sub(rhs as T);
        (result, carry != (rhs < 0))
    }

    pub fn saturating_sub_signed(self, rhs: T::__Signed) -> T {
        let (result, overflow) = self.overflowing_sub_signed(rhs);
        if overflow { limit(rhs > 0) } else { result }
    }

    pub fn checked_add_signed(self, rhs: T::__Signed) -> Option<T> {
        let (result, overflow) = self.overflowing_add_signed(rhs);
        if overflow { None } else { Some(result) }
    }

    pub fn strict_add_signed(self, rhs: T::__Signed) -> T {
        let (result, overflow) = self.overflowing_add_signed(rhs);
        assert!(!overflow, "attempt to add with overflow");
        result
    }

    pub fn checked_sub_signed(self, rhs: T::__Signed) -> Option<T> {
        let (result, overflow) = self.overflowing_sub_signed(rhs);
        if overflow { None } else { Some(result) }
    }

    pub fn strict_sub_signed(self, rhs: T::__Signed) -> T {
        let (result, overflow) = self.overflowing_sub_signed(rhs);
        assert!(!overflow, "attempt to subtract with overflow");
        result
    }
}
