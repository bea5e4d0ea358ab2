//! What signed and unsigned integers share, apart from the treatments of overflow.

impl<T: Int> T {
    pub const MIN: T = T::__MIN;
    pub const MAX: T = T::__MAX;
    pub const BITS: u32 = T::__BITS;

    pub fn min_value() -> T {
        T::__MIN
    }

    pub fn max_value() -> T {
        T::__MAX
    }

    pub fn count_ones(self) -> u32 {
        intrinsics::count_ones(self) as u32
    }

    pub fn count_zeros(self) -> u32 {
        intrinsics::count_ones(!self) as u32
    }

    pub fn leading_zeros(self) -> u32 {
        intrinsics::leading_zeros(self) as u32
    }

    pub fn leading_ones(self) -> u32 {
        intrinsics::leading_zeros(!self) as u32
    }

    pub fn trailing_zeros(self) -> u32 {
        intrinsics::trailing_zeros(self) as u32
    }

    pub fn trailing_ones(self) -> u32 {
        intrinsics::trailing_zeros(!self) as u32
    }

    pub fn reverse_bits(self) -> T {
        intrinsics::reverse_bits(self)
    }

    pub fn rotate_left(self, n: u32) -> T {
        let bits = self as T::__Unsigned;
        ((bits << n) | (bits >> (T::__BITS - n))) as T
    }

    pub fn rotate_right(self, n: u32) -> T {
        let bits = self as T::__Unsigned;
        ((bits >> n) | (bits << (T::__BITS - n))) as T
    }

    pub fn unbounded_shl(self, rhs: u32) -> T {
        if rhs < T::__BITS { self << rhs } else { 0 }
    }

    pub fn unbounded_shr(self, rhs: u32) -> T {
        if rhs < T::__BITS {
            self >> rhs
        } else if self < 0 {
            !0
        } else {
            0
        }
    }

    pub fn abs_diff(self, other: T) -> T::__Unsigned {
        (intrinsics::max(self, other) - intrinsics::min(self, other)) as T::__Unsigned
    }

    pub fn midpoint(self, rhs: T) -> T {
        let odd = self ^ rhs;
        let floor = (self & rhs) + (odd >> 1);
        if floor < 0 { floor + (odd & 1) } else { floor }
    }

    pub fn div_euclid(self, rhs: T) -> T {
        let quotient = self / rhs;
        if !T::__SIGNED || self - quotient * rhs >= 0 {
            quotient
        } else if rhs > 0 {
            quotient - 1
        } else {
            quotient + 1
        }
    }

    pub fn rem_euclid(self, rhs: T) -> T {
        let rest = self % rhs;
        if !T::__SIGNED || rest >= 0 {
            rest
        } else if rhs > 0 {
            rest + rhs
        } else {
            rest - rhs
        }
    }

    pub fn pow(self, exp: u32) -> T {
        debug_assert!(!self.overflowing_pow(exp).1, "attempt to multiply with overflow");
        self.wrapping_pow(exp)
    }

    pub fn isqrt(self) -> T {
        assert!(self >= 0, "argument of integer square root cannot be negative");
        let mut rest = self as T::__Unsigned;
        let mut root: T::__Unsigned = 0;
        let mut bit: T::__Unsigned = 1;
        bit <<= T::__BITS - 2;
        while bit != 0 {
            let trial = root + bit;
            root >>= 1;
            if rest >= trial {
                rest -= trial;
                root += bit;
            }
            bit >>= 2;
        }
        root as T
    }

    pub fn ilog(self, base: T) -> u32 {
        assert!(base >= 2, "base of integer logarithm must be at least 2");
        assert!(self > 0, "argument of integer logarithm must be positive");
        floor_log(self, base)
    }

    pub fn ilog2(self) -> u32 {
        assert!(self > 0, "argument of integer logarithm must be positive");
        T::__BITS - 1 - intrinsics::leading_zeros(self) as u32
    }

    pub fn ilog10(self) -> u32 {
        assert!(self > 0, "argument of integer logarithm must be positive");
        floor_log(self, 10)
    }

    pub fn checked_ilog(self, base: T) -> Option<u32> {
        if self > 0 && base >= 2 { Some(floor_log(self, base)) } else { None }
    }

    pub fn checked_ilog2(self) -> Option<u32> {
        if self > 0 { Some(T::__BITS - 1 - intrinsics::leading_zeros(self) as u32) } else { None }
    }

    pub fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(10)
    }
}

fn floor_log<T: Int>(mut value: T, base: T) -> u32 {
    let mut log: u32 = 0;
    while value >= base {
        value = intrinsics::unchecked_div(value, base);
        log += 1;
    }
    log
}
