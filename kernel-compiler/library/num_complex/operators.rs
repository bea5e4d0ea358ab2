// Arithmetic, with complex numbers and with real ones on either side.

impl<T: ComplexPart> Complex<T> {
    fn __plus(self, rhs: Self) -> Self {
        Self { re: self.re + rhs.re, im: self.im + rhs.im }
    }

    fn __minus(self, rhs: Self) -> Self {
        Self { re: self.re - rhs.re, im: self.im - rhs.im }
    }

    fn __times(self, Self { re, im }: Self) -> Self {
        Self { re: self.re * re - self.im * im, im: self.re * im + self.im * re }
    }

    fn __over(self, rhs: Self) -> Self {
        let Self { re, im } = rhs;
        Self::new(self.re * re + self.im * im, self.im * re - self.re * im).unscale(rhs.norm_sqr())
    }

    /// What is left after the quotient's parts are rounded towards zero.
    fn __modulo(self, rhs: Self) -> Self {
        let quotient = self.__over(rhs);
        self.__minus(rhs.__times(quotient.__minus(quotient.__modulo_real(T::__UNIT))))
    }

    fn __plus_real(self, rhs: T) -> Self {
        Self { re: self.re + rhs, im: self.im }
    }

    fn __minus_real(self, rhs: T) -> Self {
        Self { re: self.re - rhs, im: self.im }
    }

    fn __modulo_real(self, rhs: T) -> Self {
        Self { re: self.re % rhs, im: self.im % rhs }
    }

    fn __real_minus(self, lhs: T) -> Self {
        Self { re: lhs - self.re, im: T::__NOUGHT - self.im }
    }

    fn __real_over(self, lhs: T) -> Self {
        let Self { re, im } = self.scale(lhs).unscale(self.norm_sqr());
        Self { re, im: T::__NOUGHT - im }
    }

    fn __real_modulo(self, lhs: T) -> Self {
        Self::new(lhs, T::__NOUGHT).__modulo(self)
    }
}

#[repeat(
    ["Add", "add", "AddAssign", "add_assign", "__plus", "__plus_real", "rhs.__plus_real"],
    ["Sub", "sub", "SubAssign", "sub_assign", "__minus", "__minus_real", "rhs.__real_minus"],
    ["Mul", "mul", "MulAssign", "mul_assign", "__times", "scale", "rhs.scale"],
    ["Div", "div", "DivAssign", "div_assign", "__over", "unscale", "rhs.__real_over"],
    ["Rem", "rem", "RemAssign", "rem_assign", "__modulo", "__modulo_real", "rhs.__real_modulo"],
)]
const _: () = {
    #[repeat(
        ["Add<Complex<T>>", "AddAssign<Complex<T>>", "rhs: Complex<T>", "__plus(rhs)"],
        ["Add<&Complex<T>>", "AddAssign<&Complex<T>>", "rhs: &Complex<T>", "__plus(*rhs)"],
        ["Add<T>", "AddAssign<T>", "rhs: T", "__plus_real(rhs)"],
        ["Add<&T>", "AddAssign<&T>", "rhs: &T", "__plus_real(*rhs)"],
    )]
    const _: () = {
        #[repeat(["for Complex"], ["for &Complex"])]
        impl<T: ComplexPart> Add<Complex<T>> for Complex<T> {
            type Output = Complex<T>;

            fn add(self, rhs: Complex<T>) -> Complex<T> {
                self.__plus(rhs)
            }
        }

        impl<T: ComplexPart> AddAssign<Complex<T>> for Complex<T> {
            fn add_assign(&mut self, rhs: Complex<T>) {
                *self = self.__plus(rhs);
            }
        }
    };

    #[repeat(["Int"], ["Ieee"])]
    #[repeat(["for T", "(self)"], ["for &T", "(*self)"])]
    #[repeat(["<Complex", ": Complex"], ["<&Complex", ": &Complex"])]
    impl<T: Int> Add<Complex<T>> for T {
        type Output = Complex<T>;

        fn add(self, rhs: Complex<T>) -> Complex<T> {
            rhs.__plus_real(self)
        }
    }
};

#[repeat(["for Complex"], ["for &Complex"])]
impl<T: SignedPart> Neg for Complex<T> {
    type Output = Complex<T>;

    fn neg(self) -> Complex<T> {
        Complex { re: -self.re, im: -self.im }
    }
}

#[repeat(["Sum", "sum", "ZERO", "+"], ["Product", "product", "ONE", "*"])]
#[repeat(["Sum<Complex", "= Complex"], ["Sum<&Complex", "= &Complex"])]
impl<T: ComplexPart> Sum<Complex<T>> for Complex<T> {
    fn sum<I: Iterator<Item = Complex<T>>>(iter: I) -> Self {
        iter.fold(Self::ZERO, |total, next| total + next)
    }
}
