// The functions of complex floats, on their principal branches.

impl<T: Ieee + Argument> Complex<T> {
    pub fn is_nan(self) -> bool {
        self.re.is_nan() | self.im.is_nan()
    }

    pub fn is_finite(self) -> bool {
        self.re.is_finite() & self.im.is_finite()
    }

    pub fn is_infinite(self) -> bool {
        !self.is_nan() & !self.is_finite()
    }

    pub fn is_normal(self) -> bool {
        self.re.is_normal() & self.im.is_normal()
    }

    pub fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    pub fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    pub fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    pub fn cis(angle: T) -> Self {
        let (im, re) = angle.sin_cos();
        Self { re, im }
    }

    pub fn from_polar(radius: T, angle: T) -> Self {
        Self::cis(angle).scale(radius)
    }

    pub fn finv(self) -> Self {
        let norm = self.norm();
        self.conj().unscale(norm).unscale(norm)
    }

    pub fn fdiv(self, rhs: Self) -> Self {
        self * rhs.finv()
    }

    /// The special values are those of C's `cexp`.
    pub fn exp(self) -> Self {
        let Self { re, im } = self;
        if re.is_infinite() && !im.is_finite() {
            if re < 0.0 { Self::ZERO } else { Self { re, im: T::__NAN } }
        } else if im == 0.0 && !(re < T::__INFINITY) {
            self
        } else {
            Self::from_polar(re.exp(), im)
        }
    }

    pub fn exp2(self) -> Self {
        Self::from_polar(self.re.exp2(), self.im * f64::consts::LN_2 as T)
    }

    pub fn expf(self, base: T) -> Self {
        Self::from_polar(base.powf(self.re), self.im * base.ln())
    }

    pub fn ln(self) -> Self {
        Self { re: self.norm().ln(), im: self.arg() }
    }

    pub fn log(self, base: T) -> Self {
        self.ln().unscale(base.ln())
    }

    pub fn log2(self) -> Self {
        self.ln().unscale(f64::consts::LN_2 as T)
    }

    pub fn log10(self) -> Self {
        self.ln().unscale(f64::consts::LN_10 as T)
    }

    pub fn powf(self, exponent: T) -> Self {
        if exponent == 0.0 {
            return Self::ONE;
        }
        Self::from_polar(self.norm().powf(exponent), self.arg() * exponent)
    }

    pub fn powc(self, exponent: Self) -> Self {
        if exponent == Self::ZERO { Self::ONE } else { (exponent * self.ln()).exp() }
    }

    /// On an axis it needs no angle.
    pub fn sqrt(self) -> Self {
        let Self { re, im } = self;
        if im == 0.0 {
            let root = re.abs().sqrt();
            if re.is_sign_positive() {
                Self::new(root, im)
            } else {
                Self::new(0.0, root.copysign(im))
            }
        } else if re == 0.0 {
            let root = (im.abs() / 2.0).sqrt();
            Self::new(root, root.copysign(im))
        } else {
            Self::from_polar(self.norm().sqrt(), self.arg() / 2.0)
        }
    }

    pub fn cbrt(self) -> Self {
        let Self { re, im } = self;
        if im != 0.0 && re != 0.0 {
            return Self::from_polar(self.norm().cbrt(), self.arg() / 3.0);
        }
        // The sides of half an equilateral triangle.
        let root = self.l1_norm().cbrt();
        let (short, long) = (root / 2.0, T::sqrt(3.0) * (root / 2.0));
        match (im == 0.0, re.is_sign_positive()) {
            (true, true) => Self::new(root, im),
            (true, false) => Self::new(short, long.copysign(im)),
            (false, _) => Self::new(long, short.copysign(im)),
        }
    }

    pub fn sin(self) -> Self {
        let (sine, cosine) = self.re.sin_cos();
        Self::new(sine * self.im.cosh(), cosine * self.im.sinh())
    }

    pub fn cos(self) -> Self {
        let (sine, cosine) = self.re.sin_cos();
        Self::new(cosine * self.im.cosh(), -sine * self.im.sinh())
    }

    pub fn tan(self) -> Self {
        let Self { re, im } = self + self;
        let (sine, cosine) = re.sin_cos();
        Self::new(sine, im.sinh()).unscale(cosine + im.cosh())
    }

    pub fn sinh(self) -> Self {
        self.__swapped().sin().__swapped()
    }

    pub fn cosh(self) -> Self {
        self.__swapped().cos().conj()
    }

    pub fn tanh(self) -> Self {
        self.__swapped().tan().__swapped()
    }

    pub fn asin(self) -> Self {
        -Self::I * ((Self::ONE - self * self).sqrt() + Self::I * self).ln()
    }

    pub fn acos(self) -> Self {
        -Self::I * (Self::I * (Self::ONE - self * self).sqrt() + self).ln()
    }

    pub fn atan(self) -> Self {
        if self.re == 0.0 && self.im.abs() == 1.0 {
            return Self::new(0.0, T::__INFINITY * self.im);
        }
        (Self::I * self).__log_ratio() / Self::new(0.0, 2.0)
    }

    pub fn asinh(self) -> Self {
        (self + (Self::ONE + self * self).sqrt()).ln()
    }

    pub fn acosh(self) -> Self {
        let two = Self::new(2.0, 0.0);
        two * (((self + Self::ONE) / two).sqrt() + ((self - Self::ONE) / two).sqrt()).ln()
    }

    pub fn atanh(self) -> Self {
        if self.re.abs() == 1.0 && self.im == 0.0 {
            return Self::new(T::__INFINITY * self.re, 0.0);
        }
        self.__log_ratio() / Self::new(2.0, 0.0)
    }

    /// The logarithm of `(1 + z) / (1 - z)`.
    fn __log_ratio(self) -> Self {
        (Self::ONE + self).ln() - (Self::ONE - self).ln()
    }

    fn __swapped(self) -> Self {
        Self { re: self.im, im: self.re }
    }
}
