impl<T: Ieee + Argument> T {
    pub fn exp(self) -> T {
        math::exp(self)
    }

    pub fn exp2(self) -> T {
        math::exp2(self)
    }

    pub fn exp_m1(self) -> T {
        math::exp_m1(self)
    }

    pub fn ln(self) -> T {
        math::ln(self)
    }

    pub fn log2(self) -> T {
        math::log2(self)
    }

    pub fn log10(self) -> T {
        math::log10(self)
    }

    pub fn ln_1p(self) -> T {
        math::ln_1p(self)
    }

    pub fn sin(self) -> T {
        math::sin(self)
    }

    pub fn cos(self) -> T {
        math::cos(self)
    }

    pub fn tan(self) -> T {
        math::tan(self)
    }

    pub fn asin(self) -> T {
        math::asin(self)
    }

    pub fn acos(self) -> T {
        math::acos(self)
    }

    pub fn atan(self) -> T {
        math::atan(self)
    }

    pub fn sinh(self) -> T {
        math::sinh(self)
    }

    pub fn cosh(self) -> T {
        math::cosh(self)
    }

    pub fn tanh(self) -> T {
        math::tanh(self)
    }

    pub fn asinh(self) -> T {
        math::asinh(self)
    }

    pub fn acosh(self) -> T {
        math::acosh(self)
    }

    pub fn atanh(self) -> T {
        math::atanh(self)
    }

    pub fn cbrt(self) -> T {
        math::cbrt(self)
    }

    pub fn powf(self, y: T) -> T {
        math::powf(self, y)
    }

    pub fn log(self, base: T) -> T {
        math::log(self, base)
    }

    pub fn atan2(self, x: T) -> T {
        math::atan2(self, x)
    }

    pub fn hypot(self, y: T) -> T {
        math::hypot(self, y)
    }

    pub fn sin_cos(self) -> (T, T) {
        math::sin_cos(self)
    }
}
