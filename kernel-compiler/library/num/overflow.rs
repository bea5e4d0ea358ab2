//! The wrapping, overflowing, checked, strict and saturating forms that all integers have.

impl<T: Int> T {
    pub fn wrapping_add(self, rhs: T) -> T {
        self + rhs
    }

    pub unsafe fn unchecked_add(self, rhs: T) -> T {
        self + rhs
    }

    pub fn wrapping_sub(self, rhs: T) -> T {
        self - rhs
    }

    pub unsafe fn unchecked_sub(self, rhs: T) -> T {
        self - rhs
    }

    pub fn wrapping_mul(self, rhs: T) -> T {
        self * rhs
    }

    pub unsafe fn unchecked_mul(self, rhs: T) -> T {
        self * rhs
    }

    pub fn wrapping_shl(self, rhs: u32) -> T {
        self << rhs
    }

    pub unsafe fn unchecked_shl(self, rhs: u32) -> T {
        self << rhs
    }

    pub fn wrapping_shr(self, rhs: u32) -> T {
        self >> rhs
    }

    pub unsafe fn unchecked_shr(self, rhs: u32) -> T {
        self >> rhs
    }

    pub fn wrapping_neg(self) -> T {
        0 - self
    }

    pub fn wrapping_pow(self, mut exp: u32) -> T {
        // Squares and cubes must cost no more than their products, whether or not the loop unrolls.
        if exp == 2 {
            return self * self;
        }
        if exp == 3 {
            return self * self * self;
        }
        let mut base = self;
        let mut result: T = 1;
        while exp != 0 {
            if exp & 1 == 1 {
                result *= base;
            }
            base *= base;
            exp >>= 1;
        }
        result
    }

    pub fn wrapping_div(self, rhs: T) -> T {
        if division_overflows(self, rhs) { self } else { self / rhs }
    }

    pub fn overflowing_div(self, rhs: T) -> (T, bool) {
        (self.wrapping_div(rhs), division_overflows(self, rhs))
    }

    pub fn checked_div(self, rhs: T) -> Option<T> {
        if rhs == 0 || division_overflows(self, rhs) {
            None
        } else {
            Some(intrinsics::unchecked_div(self, rhs))
        }
    }

    pub fn strict_div(self, rhs: T) -> T {
        self / rhs
    }

    pub fn wrapping_rem(self, rhs: T) -> T {
        if division_overflows(self, rhs) { 0 } else { self % rhs }
    }

    pub fn overflowing_rem(self, rhs: T) -> (T, bool) {
        (self.wrapping_rem(rhs), division_overflows(self, rhs))
    }

    pub fn checked_rem(self, rhs: T) -> Option<T> {
        if rhs == 0 || division_overflows(self, rhs) {
            None
        } else {
            Some(intrinsics::unchecked_rem(self, rhs))
        }
    }

    pub fn strict_rem(self, rhs: T) -> T {
        self % rhs
    }

    pub fn wrapping_div_euclid(self, rhs: T) -> T {
        if division_overflows(self, rhs) { self } else { self.div_euclid(rhs) }
    }

    pub fn overflowing_div_euclid(self, rhs: T) -> (T, bool) {
        (self.wrapping_div_euclid(rhs), division_overflows(self, rhs))
    }

    pub fn checked_div_euclid(self, rhs: T) -> Option<T> {
        if rhs == 0 || division_overflows(self, rhs) { None } else { Some(self.div_euclid(rhs)) }
    }

    pub fn strict_div_euclid(self, rhs: T) -> T {
        self.div_euclid(rhs)
    }

    pub fn wrapping_rem_euclid(self, rhs: T) -> T {
        if division_overflows(self, rhs) { 0 } else { self.rem_euclid(rhs) }
    }

    pub fn overflowing_rem_euclid(self, rhs: T) -> (T, bool) {
        (self.wrapping_rem_euclid(rhs), division_overflows(self, rhs))
    }

    pub fn checked_rem_euclid(self, rhs: T) -> Option<T> {
        if rhs == 0 || division_overflows(self, rhs) { None } else { Some(self.rem_euclid(rhs)) }
    }

    pub fn strict_rem_euclid(self, rhs: T) -> T {
        self.rem_euclid(rhs)
    }

    pub fn overflowing_add(self, rhs: T) -> (T, bool) {
        let sum = self + rhs;
        (sum, if T::__SIGNED { (self ^ sum) & (rhs ^ sum) < 0 } else { sum < self })
    }

    pub fn overflowing_sub(self, rhs: T) -> (T, bool) {
        let difference = self - rhs;
        (difference, if T::__SIGNED { (self ^ rhs) & (self ^ difference) < 0 } else { self < rhs })
    }

    pub fn overflowing_mul(self, rhs: T) -> (T, bool) {
        let low = self * rhs;
        let extension: T = if T::__SIGNED { low >> (T::__BITS - 1) } else { 0 };
        (low, intrinsics::mul_high(self, rhs) != extension)
    }

    pub fn overflowing_neg(self) -> (T, bool) {
        (0 - self, if T::__SIGNED { self == T::__MIN } else { self != 0 })
    }

    pub fn overflowing_shl(self, rhs: u32) -> (T, bool) {
        (self << rhs, rhs >= T::__BITS)
    }

    pub fn overflowing_shr(self, rhs: u32) -> (T, bool) {
        (self >> rhs, rhs >= T::__BITS)
    }

    pub fn overflowing_pow(self, mut exp: u32) -> (T, bool) {
        let mut base = self;
        let mut result: T = 1;
        let mut overflow = false;
        while exp != 0 {
            if exp & 1 == 1 {
                let (product, lost) = result.overflowing_mul(base);
                result = product;
                overflow |= lost;
            }
            exp >>= 1;
            let (square, lost) = base.overflowing_mul(base);
            base = square;
            overflow |= lost && exp != 0;
        }
        (result, overflow)
    }

    pub fn checked_add(self, rhs: T) -> Option<T> {
        let (result, overflow) = self.overflowing_add(rhs);
        if overflow { None } else { Some(result) }
    }

    pub fn strict_add(self, rhs: T) -> T {
        let (result, overflow) = self.overflowing_add(rhs);
        assert!(!overflow, "attempt to add with overflow");
        result
    }

    pub fn checked_sub(self, rhs: T) -> Option<T> {
        let (result, overflow) = self.overflowing_sub(rhs);
        if overflow { None } else { Some(result) }
    }

    pub fn strict_sub(self, rhs: T) -> T {
        let (result, overflow) = self.overflowing_sub(rhs);
        assert!(!overflow, "attempt to subtract with overflow");
        result
    }

    pub fn checked_mul(self, rhs: T) -> Option<T> {
        let (result, overflow) = self.overflowing_mul(rhs);
        if overflow { None } else { Some(result) }
    }

    pub fn strict_mul(self, rhs: T) -> T {
        let (result, overflow) = self.overflowing_mul(rhs);
        assert!(!overflow, "attempt to multiply with overflow");
        result
    }

    pub fn checked_neg(self) -> Option<T> {
        let (result, overflow) = self.overflowing_neg();
        if overflow { None } else { Some(result) }
    }

    pub fn strict_neg(self) -> T {
        let (result, overflow) = self.overflowing_neg();
        assert!(!overflow, "attempt to negate with overflow");
        result
    }

    pub fn checked_shl(self, rhs: u32) -> Option<T> {
        let (result, overflow) = self.overflowing_shl(rhs);
        if overflow { None } else { Some(result) }
    }

    pub fn strict_shl(self, rhs: u32) -> T {
        let (result, overflow) = self.overflowing_shl(rhs);
        assert!(!overflow, "attempt to shift left with overflow");
        result
    }

    pub fn checked_shr(self, rhs: u32) -> Option<T> {
        let (result, overflow) = self.overflowing_shr(rhs);
        if overflow { None } else { Some(result) }
    }

    pub fn strict_shr(self, rhs: u32) -> T {
        let (result, overflow) = self.overflowing_shr(rhs);
        assert!(!overflow, "attempt to shift right with overflow");
        result
    }

    pub fn checked_pow(self, exp: u32) -> Option<T> {
        let (result, overflow) = self.overflowing_pow(exp);
        if overflow { None } else { Some(result) }
    }

    pub fn strict_pow(self, exp: u32) -> T {
        let (result, overflow) = self.overflowing_pow(exp);
        assert!(!overflow, "attempt to multiply with overflow");
        result
    }

    pub fn saturating_add(self, rhs: T) -> T {
        if !T::__SIGNED {
            return self + intrinsics::min(rhs, !self);
        }
        let (sum, overflow) = self.overflowing_add(rhs);
        if overflow { limit(self < 0) } else { sum }
    }

    pub fn saturating_sub(self, rhs: T) -> T {
        if !T::__SIGNED {
            return self - intrinsics::min(self, rhs);
        }
        let (difference, overflow) = self.overflowing_sub(rhs);
        if overflow { limit(self < 0) } else { difference }
    }

    pub fn saturating_mul(self, rhs: T) -> T {
        let (product, overflow) = self.overflowing_mul(rhs);
        if overflow { limit(self ^ rhs < 0) } else { product }
    }

    pub fn saturating_div(self, rhs: T) -> T {
        if division_overflows(self, rhs) { T::__MAX } else { self / rhs }
    }

    pub fn saturating_pow(self, exp: u32) -> T {
        let (power, overflow) = self.overflowing_pow(exp);
        if overflow { limit(self < 0 && exp & 1 == 1) } else { power }
    }
}

fn division_overflows<T: Int>(a: T, b: T) -> bool {
    T::__SIGNED & (a == T::__MIN) & (!b == 0)
}

fn limit<T: Int>(negative: bool) -> T {
    if negative { T::__MIN } else { T::__MAX }
}

// The compiler checks 128-bit operators for overflow with these.

fn sum_fits<T: Int>(a: T, b: T) -> bool {
    !a.overflowing_add(b).1
}

fn difference_fits<T: Int>(a: T, b: T) -> bool {
    !a.overflowing_sub(b).1
}

fn product_fits<T: Int>(a: T, b: T) -> bool {
    !a.overflowing_mul(b).1
}

fn count_fits<T: Int>(count: T, width: T) -> bool {
    count < width
}
