use kernel_runtime::prelude::*;

/// Nested dual numbers drive Halley's method.
#[device]
pub mod autodiff {
    use core::ops::{Add, Div, Mul, Sub};
    trait Field:
        Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
    {
        const ZERO: Self;
        const ONE: Self;
        fn lift(x: f64) -> Self;
        fn sqrt(self) -> Self;
        fn square(self) -> Self {
            self * self
        }
    }
    impl Field for f64 {
        const ZERO: f64 = 0.0;
        const ONE: f64 = 1.0;
        fn lift(x: f64) -> f64 {
            x
        }
        fn sqrt(self) -> f64 {
            f64::sqrt(self)
        }
    }
    #[derive(Clone, Copy)]
    struct Dual<T> {
        v: T,
        d: T,
    }
    impl<T: Field> Add for Dual<T> {
        type Output = Self;
        fn add(self, o: Self) -> Self {
            Dual { v: self.v + o.v, d: self.d + o.d }
        }
    }
    impl<T: Field> Sub for Dual<T> {
        type Output = Self;
        fn sub(self, o: Self) -> Self {
            Dual { v: self.v - o.v, d: self.d - o.d }
        }
    }
    impl<T: Field> Mul for Dual<T> {
        type Output = Self;
        fn mul(self, o: Self) -> Self {
            Dual { v: self.v * o.v, d: self.d * o.v + self.v * o.d }
        }
    }
    impl<T: Field> Div for Dual<T> {
        type Output = Self;
        fn div(self, o: Self) -> Self {
            let v = self.v / o.v;
            Dual { v, d: (self.d - v * o.d) / o.v }
        }
    }
    impl<T: Field> Field for Dual<T> {
        const ZERO: Self = Dual { v: T::ZERO, d: T::ZERO };
        const ONE: Self = Self { v: T::ONE, ..Self::ZERO };
        fn lift(x: f64) -> Self {
            Dual { v: Field::lift(x), d: <T>::ZERO }
        }
        fn sqrt(self) -> Self {
            let v = self.v.sqrt();
            Dual { v, d: self.d / (v + v) }
        }
    }
    trait Function {
        fn at<T: Field>(&self, x: T) -> T;
        fn derivative(self) -> Derivative<Self>
        where
            Self: Sized,
        {
            Derivative(self)
        }
    }
    impl<F: Function> Function for &F {
        fn at<T: Field>(&self, x: T) -> T {
            F::at(self, x)
        }
    }
    struct Derivative<F>(F);
    impl<F: Function> Function for Derivative<F> {
        fn at<T: Field>(&self, v: T) -> T {
            self.0.at(Dual { v, d: T::ONE }).d
        }
    }
    struct Curve<'c> {
        coefficients: &'c [f64],
    }
    impl Function for Curve<'_> {
        fn at<T: Field>(&self, x: T) -> T {
            self.coefficients.iter().rfold(T::ZERO, |sum, &c| sum * x + T::lift(c))
                + (x.square() + T::ONE).sqrt()
        }
    }
    fn halley(f: &impl Function, mut x: f64) -> Result<f64, f64> {
        for _ in 0..8 {
            let (y, d1, d2) = (f.at(x), f.derivative().at(x), f.derivative().derivative().at(x));
            if y.abs() < 1e3 * f64::EPSILON {
                return Ok(x);
            }
            x -= 2. * y * d1 / (2. * d1.square() - y * d2);
        }
        Err(x)
    }
    pub fn run(a: u8, b: u8) -> u64 {
        let coefficients = [-3.0 - a as f64, 2.0, 0.0, 0.5 + b as f64];
        halley(&Curve { coefficients: &coefficients }, 1.5)
            .map_or_else(|x| !x.to_bits(), f64::to_bits)
    }
}
