//! The inexact functions, each with the error that it is allowed and a reference in `f64`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2};

use kernel_runtime::prelude::*;
use kernel_runtime::{Kernel, Launch};

pub struct Function {
    pub name: &'static str,
    /// What [`evaluate`] knows it by.
    pub id: u32,
    /// The most ULP of error, in `f32` and in `f64`. None is above CUDA's.
    pub bounds: [f64; 2],
    /// It is computed by std and the `libm` crate. Windows' own sine and cosine are wrong for large arguments.
    pub reference: fn(f64, f64) -> f64,
    /// A kernel that has it alone, in `f64`. One with them all is too long for a driver that needs `mul_add` in integers.
    pub kernel: &'static Kernel,
    pub launch: fn(&Buffer<[f64; 2]>, &mut Buffer<f64>) -> Launch,
}

macro_rules! catalog {
    ($($id:literal $name:ident($($argument:expr),*) $bounds:expr, $reference:expr;)* with $x:ident, $y:ident) => {
        #[allow(unused_variables)]
        pub const FUNCTIONS: &[Function] = &[$(
            Function {
                name: stringify!($name),
                id: $id,
                bounds: $bounds,
                reference: |$x, $y| $reference,
                kernel: doubles::$name::KERNEL,
                launch: |arguments, results| doubles::$name(arguments, results),
            }
        ),*];

        #[allow(unused_variables)]
        mod doubles {
            use kernel_runtime::prelude::*;

            $(
                #[kernel]
                pub fn $name(arguments: &[[f64; 2]], results: &mut [f64]) {
                    let [$x, $y] = arguments[grid::index()];
                    results[grid::index()] = math::$name($($argument),*);
                }
            )*
        }

        #[device]
        pub fn evaluate<T: Float>(id: u32, $x: T, $y: T) -> T {
            match id {
                $($id => math::$name($($argument),*),)*
                _ => T::NAN,
            }
        }
    };
}

catalog! {
    0 exp(x) [2.0, 1.0], x.exp();
    1 exp2(x) [2.0, 1.0], x.exp2();
    2 exp10(x) [2.0, 1.0], 10f64.powf(x);
    3 exp_m1(x) [1.0, 1.0], x.exp_m1();
    4 ln(x) [1.0, 1.0], x.ln();
    5 log2(x) [1.0, 1.0], x.log2();
    6 log10(x) [2.0, 1.0], x.log10();
    7 ln_1p(x) [1.0, 1.0], x.ln_1p();
    8 log(x, y) [4.0, 4.0], x.log(y);
    9 powf(x, y) [2.0, 2.0], x.powf(y);
    10 sin(x) [2.0, 2.0], libm::sin(x);
    11 cos(x) [2.0, 2.0], libm::cos(x);
    12 tan(x) [2.0, 2.0], libm::tan(x);
    13 sinpi(x) [1.0, 2.0], sinpi(x);
    14 cospi(x) [1.0, 2.0], cospi(x);
    15 asin(x) [2.0, 2.0], x.asin();
    16 acos(x) [2.0, 2.0], x.acos();
    17 atan(x) [2.0, 2.0], x.atan();
    18 atan2(x, y) [2.0, 2.0], x.atan2(y);
    19 sinh(x) [2.0, 2.0], x.sinh();
    20 cosh(x) [2.0, 1.0], x.cosh();
    21 tanh(x) [2.0, 1.0], x.tanh();
    22 asinh(x) [2.0, 3.0], libm::asinh(x);
    23 acosh(x) [3.0, 3.0], if x < 1.0 { f64::NAN } else { libm::acosh(x) };
    24 atanh(x) [2.0, 2.0], libm::atanh(x);
    25 cbrt(x) [1.0, 1.0], x.cbrt();
    26 rcbrt(x) [1.0, 1.0], x.cbrt().recip();
    27 rsqrt(x) [2.0, 1.0], x.sqrt().recip();
    28 hypot(x, y) [2.0, 2.0], x.hypot(y);
    29 erf(x) [2.0, 2.0], libm::erf(x);
    30 erfc(x) [4.0, 5.0], libm::erfc(x);
    31 erfcx(x) [4.0, 4.0], erfcx(x);
    32 erfinv(x) [2.0, 5.0], inverse_erf(x.abs(), 1.0 - x.abs()).copysign(x);
    33 erfcinv(x) [4.0, 6.0], erfcinv(x);
    34 normcdf(x) [5.0, 5.0], 0.5 * libm::erfc(-x * FRAC_1_SQRT_2);
    35 normcdfinv(x) [5.0, 8.0], 0.0 - SQRT_2 * erfcinv(2.0 * x);
    36 tgamma(x) [5.0, 10.0], libm::tgamma(x);
    37 lgamma(x) [6.0, 4.0], libm::lgamma(x);
    38 j0(x) [9.0, 7.0], libm::j0(x);
    39 j1(x) [9.0, 7.0], if x.is_infinite() { 1.0 / x } else { libm::j1(x) };
    40 y0(x) [9.0, 7.0], libm::y0(x);
    41 y1(x) [9.0, 7.0], libm::y1(x);
    42 jn(y.to_i32(), x) [9.0, 7.0], libm::jn(y as i32, x);
    43 yn(y.to_i32(), x) [9.0, 7.0], libm::yn(y as i32, x);
    with x, y
}

fn sinpi(x: f64) -> f64 {
    let a = x.abs() % 2.0;
    let nearest = a.round();
    let sine = (PI * if nearest == 1.0 { 1.0 - a } else { a - nearest }).sin();
    sine * x.signum()
}

fn cospi(x: f64) -> f64 {
    let a = x.abs() % 2.0;
    (PI * if a > 1.0 { a - 1.5 } else { 0.5 - a }).sin()
}

fn erfcx(x: f64) -> f64 {
    if x < 25.0 {
        return (x * x).exp() * libm::erfc(x);
    }
    let series = (1..8).rfold(1.0, |sum, k| 1.0 - sum * (f64::from(k) - 0.5) / (x * x));
    series * 0.5 * FRAC_2_SQRT_PI / x
}

fn erfcinv(y: f64) -> f64 {
    inverse_erf((1.0 - y).abs(), y.min(2.0 - y)).copysign(1.0 - y)
}

/// By Newton's method, given `a` and `1 - a`.
fn inverse_erf(a: f64, complement: f64) -> f64 {
    let slope = |x: f64| FRAC_2_SQRT_PI * (-x * x).exp();
    if a < 0.5 {
        (0..6).fold(a, |x, _| x - (libm::erf(x) - a) / slope(x))
    } else if complement == 0.0 {
        f64::INFINITY
    } else {
        let step =
            |x: f64, _| x + (erfcx(x).ln() - x * x - complement.ln()) * erfcx(x) / FRAC_2_SQRT_PI;
        (0..6).fold((-complement.ln()).sqrt(), step)
    }
}
