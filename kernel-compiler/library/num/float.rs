impl<T: Ieee> T {
    pub fn to_bits(self) -> T::__Bits {
        intrinsics::transmute(self)
    }

    pub fn from_bits(v: T::__Bits) -> T {
        intrinsics::transmute(v)
    }

    pub fn abs(self) -> T {
        intrinsics::abs(self)
    }

    pub fn sqrt(self) -> T {
        intrinsics::sqrt(self)
    }

    pub fn floor(self) -> T {
        intrinsics::floor(self)
    }

    pub fn ceil(self) -> T {
        intrinsics::ceil(self)
    }

    pub fn trunc(self) -> T {
        intrinsics::trunc(self)
    }

    pub fn round_ties_even(self) -> T {
        intrinsics::round_even(self)
    }

    pub fn round(self) -> T {
        let whole = intrinsics::trunc(self);
        let away = if self < 0.0 { whole - 1.0 } else { whole + 1.0 };
        if intrinsics::abs(self - whole) >= 0.5 { away } else { whole }
    }

    pub fn fract(self) -> T {
        self - intrinsics::trunc(self)
    }

    pub fn mul_add(self, a: T, b: T) -> T {
        intrinsics::fma(self, a, b)
    }

    pub fn recip(self) -> T {
        1.0 / self
    }

    pub fn to_degrees(self) -> T {
        self * T::__DEGREES_PER_RADIAN
    }

    pub fn to_radians(self) -> T {
        self * T::__RADIANS_PER_DEGREE
    }

    pub fn min(self, other: T) -> T {
        intrinsics::min(self, other)
    }

    pub fn max(self, other: T) -> T {
        intrinsics::max(self, other)
    }

    pub fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN. min = {:?}, max = {:?}", min, max);
        let raised = if self < min { min } else { self };
        if raised > max { max } else { raised }
    }

    pub fn midpoint(self, other: T) -> T {
        let safe = T::__MAX * 0.5;
        if intrinsics::abs(self) <= safe && intrinsics::abs(other) <= safe {
            (self + other) * 0.5
        } else {
            self * 0.5 + other * 0.5
        }
    }

    pub fn abs_sub(self, other: T) -> T {
        if self <= other { 0.0 } else { self - other }
    }

    pub fn copysign(self, sign: T) -> T {
        let mask = sign_bit::<T>();
        T::from_bits((self.to_bits() & !mask) | (sign.to_bits() & mask))
    }

    pub fn signum(self) -> T {
        if self != self {
            T::__NAN
        } else if self.is_sign_negative() {
            -1.0
        } else {
            1.0
        }
    }

    pub fn div_euclid(self, rhs: T) -> T {
        let quotient = intrinsics::trunc(self / rhs);
        if self % rhs < 0.0 {
            if rhs > 0.0 { quotient - 1.0 } else { quotient + 1.0 }
        } else {
            quotient
        }
    }

    pub fn rem_euclid(self, rhs: T) -> T {
        let rest = self % rhs;
        if rest < 0.0 { rest + intrinsics::abs(rhs) } else { rest }
    }

    /// The order of the products decides the last bits. This is the order of the host's runtime.
    pub fn powi(self, n: i32) -> T {
        // Squares and cubes must cost no more than their products, whether or not the loop unrolls.
        if n == 2 {
            return self * self;
        }
        if n == 3 {
            return self * (self * self);
        }
        let mut exp = n.unsigned_abs();
        let mut base = self;
        let mut result: T = 1.0;
        while exp != 0 {
            if exp & 1 == 1 {
                result *= base;
            }
            base *= base;
            exp >>= 1;
        }
        if n < 0 { 1.0 / result } else { result }
    }

    pub unsafe fn to_int_unchecked<I: Int>(self) -> I {
        self as I
    }

    pub fn is_nan(self) -> bool {
        self != self
    }

    pub fn is_infinite(self) -> bool {
        intrinsics::abs(self) == T::__INFINITY
    }

    pub fn is_finite(self) -> bool {
        intrinsics::abs(self) < T::__INFINITY
    }

    pub fn is_normal(self) -> bool {
        matches!(self.classify(), FpCategory::Normal)
    }

    pub fn is_subnormal(self) -> bool {
        matches!(self.classify(), FpCategory::Subnormal)
    }

    pub fn is_sign_positive(self) -> bool {
        self.to_bits() >> (T::__BITS - 1) == 0
    }

    pub fn is_sign_negative(self) -> bool {
        self.to_bits() >> (T::__BITS - 1) != 0
    }

    pub fn classify(self) -> FpCategory {
        category(self.to_bits() & !sign_bit::<T>(), T::__INFINITY.to_bits(), T::__FRACTION_BITS)
    }

    pub fn next_up(self) -> T {
        let bits = self.to_bits();
        if self != self || self == T::__INFINITY {
            self
        } else if bits << 1 == 0 {
            T::from_bits(1)
        } else if self.is_sign_negative() {
            T::from_bits(bits - 1)
        } else {
            T::from_bits(bits + 1)
        }
    }

    pub fn next_down(self) -> T {
        let mask = sign_bit::<T>();
        let mirrored = T::from_bits(self.to_bits() ^ mask).next_up();
        T::from_bits(mirrored.to_bits() ^ mask)
    }

    pub fn total_cmp(&self, other: &T) -> Ordering {
        Ord::cmp(&total_key((*self).to_bits()), &total_key((*other).to_bits()))
    }
}

fn sign_bit<T: Ieee>() -> T::__Bits {
    let one: T::__Bits = 1;
    one << (T::__BITS - 1)
}

/// Works on bits because a device may compare subnormals equal to zero.
fn category<B: Unsigned>(magnitude: B, infinity: B, fraction_bits: u32) -> FpCategory {
    if magnitude > infinity {
        FpCategory::Nan
    } else if magnitude == infinity {
        FpCategory::Infinite
    } else if magnitude == 0 {
        FpCategory::Zero
    } else if magnitude >> fraction_bits == 0 {
        FpCategory::Subnormal
    } else {
        FpCategory::Normal
    }
}

/// Maps a float's bits to an integer that sorts in IEEE 754's total order.
fn total_key<B: Unsigned>(bits: B) -> B {
    let sign = !(B::__MAX >> 1);
    if bits & sign == 0 { bits | sign } else { !bits }
}

/// `a % b`, which is always exact: the significands are divided as integers, a few bits at a time.
fn remainder<T: Ieee>(a: T, b: T) -> T {
    let sign = a.to_bits() & sign_bit::<T>();
    let x = a.to_bits() ^ sign;
    let y = b.to_bits() & !sign_bit::<T>();
    let infinity = T::__INFINITY.to_bits();
    if y == 0 || x >= infinity || y > infinity {
        return T::__NAN;
    }
    if x < y {
        return a;
    }
    // Exponents count from that of the subnormals, so taking one out leaves the implicit bit.
    let x_exponent = intrinsics::max(x >> T::__FRACTION_BITS, 1) - 1;
    let y_exponent = intrinsics::max(y >> T::__FRACTION_BITS, 1) - 1;
    let divisor = y - (y_exponent << T::__FRACTION_BITS);
    let spare = (T::__BITS - T::__FRACTION_BITS - 1) as T::__Bits;
    let mut rest = x - (x_exponent << T::__FRACTION_BITS);
    let mut gap = x_exponent - y_exponent;
    loop {
        let step = intrinsics::min(gap, spare);
        rest = intrinsics::unchecked_rem(rest << step, divisor);
        gap -= step;
        if gap == 0 {
            break;
        }
    }
    if rest == 0 {
        return T::from_bits(sign);
    }
    let shift = intrinsics::min(intrinsics::leading_zeros(rest) - spare, y_exponent);
    T::from_bits(sign | ((rest << shift) + ((y_exponent - shift) << T::__FRACTION_BITS)))
}
