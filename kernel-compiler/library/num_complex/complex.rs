// The type, and what it has for parts of any kind.

/// A real or imaginary part: one of the built-in numbers.
trait ComplexPart:
    Copy
    + PartialEq
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
{
    const __NOUGHT: Self;
    const __UNIT: Self;
}

trait SignedPart: ComplexPart + Neg<Output = Self> {
    fn __magnitude(self) -> Self;
}

#[repeat(["Int", "Signed"], ["Ieee", "Ieee"])]
const _: () = {
    impl<T: Int> ComplexPart for T {
        const __NOUGHT: T = 0 as T;
        const __UNIT: T = 1 as T;
    }

    impl<T: Signed> SignedPart for T {
        fn __magnitude(self) -> T {
            self.abs()
        }
    }
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

#[repeat(["Complex32", "c32", "f32"], ["Complex64", "c64", "f64"])]
const _: () = {
    pub type Complex32 = Complex<f32>;

    pub fn c32<T: Into<f32>>(re: T, im: T) -> Complex32 {
        Complex { re: re.into(), im: im.into() }
    }
};

impl<T> Complex<T> {
    pub const fn new(re: T, im: T) -> Self {
        Self { re, im }
    }
}

impl<T: ComplexPart> Complex<T> {
    pub const ZERO: Self = Self { re: T::__NOUGHT, im: T::__NOUGHT };
    pub const ONE: Self = Self { re: T::__UNIT, im: T::__NOUGHT };
    pub const I: Self = Self { re: T::__NOUGHT, im: T::__UNIT };

    pub fn i() -> Self {
        Self::I
    }

    pub fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }

    pub fn scale(&self, factor: T) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }

    pub fn unscale(&self, divisor: T) -> Self {
        Self { re: self.re / divisor, im: self.im / divisor }
    }

    /// By squaring, from the lowest bit. Nothing is multiplied by one, which would spoil an infinity.
    pub fn powu(&self, exponent: u32) -> Self {
        let (mut power, mut product, mut left) = (*self, None, exponent);
        while left != 0 {
            if left & 1 == 1 {
                product = Some(product.map_or(power, |product: Self| product.__times(power)));
            }
            left >>= 1;
            power = power.__times(power);
        }
        product.unwrap_or(Self::ONE)
    }
}

impl<T: SignedPart> Complex<T> {
    pub fn conj(&self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    pub fn inv(&self) -> Self {
        self.conj().unscale(self.norm_sqr())
    }

    pub fn powi(&self, exponent: i32) -> Self {
        let base = if exponent < 0 { self.inv() } else { *self };
        base.powu(exponent.unsigned_abs())
    }

    pub fn l1_norm(&self) -> T {
        self.re.__magnitude() + self.im.__magnitude()
    }
}

impl<T: ComplexPart> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        Self { re, im: T::__NOUGHT }
    }
}

impl<T: ComplexPart> From<&T> for Complex<T> {
    fn from(re: &T) -> Self {
        Self { re: *re, im: T::__NOUGHT }
    }
}
