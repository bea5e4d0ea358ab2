//! The functions whose results are exact or correctly rounded, on the host.

use std::cmp::Ordering;

use half::{bf16, f16};
use kernel_runtime::math::Rounding;
use kernel_runtime::prelude::*;

use super::sample::{Real, edges};
use crate::oracle::Random;

const ROUNDINGS: [Rounding; 4] =
    [Rounding::Nearest, Rounding::TowardZero, Rounding::Up, Rounding::Down];

fn pairs<T: Real>() -> impl Iterator<Item = (T, T)> {
    let mut random = Random(1);
    edges().chain((0..4000).map(move |_| (random.real(), random.real())))
}

fn parts_match_libm<T: Real>() {
    for (x, y) in pairs::<T>() {
        let (a, b, n) = (x.to_f64(), y.to_f64(), y.to_i32());
        let same = |name: &str, got: T, exact: f64| {
            assert_eq!(got.word(), T::from_f64(exact).word(), "{name}({x:?}, {y:?}) is {got:?}");
        };
        same("ldexp", math::ldexp(x, n), libm::ldexp(a, n));
        same("fdim", math::fdim(x, y), libm::fdim(a, b));
        same("saturate", math::saturate(x), if a > 0.0 { a.min(1.0) } else { 0.0 });
        same("remainder", math::remainder(x, y), libm::remainder(a, b));
        let (mut integer, mut whole) = (0, T::ZERO);
        same("frexp", math::frexp(x, &mut integer), libm::frexp(a).0);
        assert_eq!(integer, libm::frexp(a).1);
        same("modf", math::modf(x, &mut whole), libm::modf(a).0);
        same("modf", whole, libm::modf(a).1);
        if !math::remquo(x, y, &mut integer).is_nan() {
            assert_eq!(integer, libm::remquo(a, b).1 % 8, "remquo({x:?}, {y:?})");
        }
        assert_eq!(math::ilogb(x), libm::ilogb(a));
        let is_ordinary = a.is_finite() && a != 0.0;
        same("logb", math::logb(x), if is_ordinary { libm::ilogb(a).into() } else { a.abs().ln() });
        let next = match T::INDEX {
            0 => libm::nextafterf(a as f32, b as f32).into(),
            _ => libm::nextafter(a, b),
        };
        same("nextafter", math::nextafter(x, y), next);
    }
}

#[test]
fn taking_floats_apart_matches_libm() {
    parts_match_libm::<f32>();
    parts_match_libm::<f64>();
}

/// The sign of a sum of products, found in integers. An infinity counts as a huge number.
fn sign_of_sum(terms: &[(f64, f64)]) -> Ordering {
    let parts = |x: f64| {
        let (fraction, exponent) = if x.is_finite() { libm::frexp(x) } else { (x.signum(), 3500) };
        ((fraction * 2f64.powi(53)) as i128, (exponent + 1100) as usize)
    };
    // Digits in base 2^16, which carry only at the end.
    let mut digits = [0i128; 600];
    for &(a, b) in terms {
        let ((a, a_shift), (b, b_shift)) = (parts(a), parts(b));
        digits[(a_shift + b_shift) / 16] += (a * b) << ((a_shift + b_shift) % 16);
    }
    let (mut carry, mut rest) = (0, 0);
    for digit in digits {
        rest |= (carry + digit) & 0xffff;
        carry = (carry + digit) >> 16;
    }
    carry.cmp(&0).then(rest.cmp(&0))
}

/// `side` says how the true result compares with a float.
fn check_directions<T: Real>(
    case: impl std::fmt::Debug,
    operation: impl Fn(Rounding) -> T,
    side: impl Fn(f64) -> Ordering,
) {
    let [nearest, toward_zero, up, down] = ROUNDINGS.map(operation);
    let expected = match side(nearest.to_f64()) {
        Ordering::Equal => (nearest, nearest),
        Ordering::Less => (math::nextafter(nearest, T::NEG_INFINITY), nearest),
        Ordering::Greater => (nearest, math::nextafter(nearest, T::INFINITY)),
    };
    assert_eq!((down, up), expected, "{case:?}");
    assert_eq!(toward_zero, if up > T::ZERO { down } else { up }, "{case:?}");
    assert!(side(down.to_f64()).is_ge() && side(up.to_f64()).is_le(), "{case:?}");
}

fn directions_bracket_the_result<T: Real>() {
    let mut random = Random(2);
    for (x, y) in pairs::<T>().filter(|(x, y)| x.is_finite() && y.is_finite()) {
        let z = [random.real(), -(x * y), x, T::ZERO][random.bits() as usize % 4];
        let (a, b, c) = (x.to_f64(), y.to_f64(), z.to_f64());
        let less =
            |terms: [(f64, f64); 2]| move |r: f64| sign_of_sum(&[terms[0], terms[1], (-r, 1.0)]);
        check_directions(("add", a, b), |r| math::add_rounded(x, y, r), less([(a, 1.0), (b, 1.0)]));
        check_directions(
            ("sub", a, b),
            |r| math::sub_rounded(x, y, r),
            less([(a, 1.0), (b, -1.0)]),
        );
        check_directions(("mul", a, b), |r| math::mul_rounded(x, y, r), less([(a, b), (0.0, 0.0)]));
        if c.is_finite() {
            let side = less([(a, b), (c, 1.0)]);
            check_directions(("fma", a, b, c), |r| math::fma_rounded(x, y, z, r), side);
        }
        if b != 0.0 {
            let side = |r: f64| sign_of_sum(&[(a, b.signum()), (-r, b.abs())]);
            check_directions(("div", a, b), |r| math::div_rounded(x, y, r), side);
        }
        let side = |r: f64| sign_of_sum(&[(a.abs(), 1.0), (-r, r)]);
        check_directions(("sqrt", a), |r| math::sqrt_rounded(x.abs(), r), side);
        check_directions(a, |r| math::to_f32_rounded(a, r), less([(a, 1.0), (0.0, 0.0)]));

        let n = random.bits() as i64 >> (random.bits() % 64);
        check_directions(
            n,
            |r| math::from_i64_rounded::<T>(n, r),
            |r| i128::from(n).cmp(&(r as i128)),
        );
        let n = n as u64;
        check_directions(
            n,
            |r| math::from_u64_rounded::<T>(n, r),
            |r| u128::from(n).cmp(&(r as u128)),
        );
    }
    let (one, zero) = (T::ONE, T::ZERO);
    for rounding in ROUNDINGS {
        let cancelled = if rounding == Rounding::Down { -zero } else { zero };
        assert_eq!(math::sub_rounded(one, one, rounding).word(), cancelled.word());
        assert_eq!(math::fma_rounded(one, one, -one, rounding).word(), cancelled.word());
        assert_eq!(math::add_rounded(zero, zero, rounding).word(), 0);
        assert_eq!(math::add_rounded(T::INFINITY, one, rounding), T::INFINITY);
        assert_eq!(math::mul_rounded(T::INFINITY, one, rounding), T::INFINITY);
        assert_eq!(math::div_rounded(one, zero, rounding), T::INFINITY);
        assert_eq!(math::div_rounded(one, T::INFINITY, rounding).word(), 0);
    }
    let whole = ROUNDINGS.map(|r| math::to_whole_rounded(T::from_f64(-1.5), r).to_i32());
    assert_eq!(whole, [-2, -1, -1, -2]);
}

#[test]
fn directed_rounding_matches_integer_arithmetic() {
    directions_bracket_the_result::<f32>();
    directions_bracket_the_result::<f64>();
}

#[test]
fn integer_intrinsics_match_wider_arithmetic() {
    let mut random = Random(3);
    for _ in 0..1000 {
        let (a, b, c) = (random.bits(), random.bits(), random.bits());
        macro_rules! check {
            ($($int:ty, $unsigned:ty, $wide:ty);*) => {$(
                let (x, y) = (a as $int, b as $int);
                let (p, q) = (<$wide>::from(x), <$wide>::from(y));
                assert_eq!(<$wide>::from(math::mul_hi(x, y)), (p * q) >> <$int>::BITS);
                assert_eq!(<$wide>::from(math::hadd(x, y)), (p + q) >> 1);
                assert_eq!(<$wide>::from(math::rhadd(x, y)), (p + q + 1) >> 1);
                let total = p.abs_diff(q) + u128::from(c);
                assert_eq!(math::sad(x, y, c as $unsigned), total as $unsigned);
            )*};
        }
        check!(i32, u32, i128; u32, u32, u128; i64, u64, i128; u64, u64, u128);
        let picked = [0, 4, 8, 12].map(|shift| a.to_le_bytes()[(c >> shift) as usize & 7]);
        assert_eq!(math::byte_perm(a as u32, (a >> 32) as u32, c as u32).to_le_bytes(), picked);
    }
}

#[test]
fn results_that_can_be_exact_are() {
    let mut factorial = 1.0;
    for n in 1..23 {
        let x = f64::from(n);
        factorial *= x;
        assert_eq!(math::tgamma(x + 1.0), factorial);
        assert_eq!(math::powf(10.0, x), 10f64.powi(n));
        assert_eq!(math::exp10(x), 10f64.powi(n));
        assert_eq!(math::log10(10f64.powi(n)), x);
        assert_eq!(math::log2(math::exp2(-x as f32)), -x as f32);
        assert_eq!(math::cbrt((n * n * n) as f32), x as f32);
        assert_eq!(math::powf(-x as f32, 3.0), -(n * n * n) as f32);
        assert_eq!(math::hypot(3.0 * x, 4.0 * x), 5.0 * x);
    }
}

#[test]
fn halves_go_through_f32() {
    assert_eq!(math::exp(f16::ONE), f16::E);
    assert_eq!(math::acos(-bf16::ONE), bf16::PI);
    assert_eq!(math::frexp_pair(f16::MIN_POSITIVE_SUBNORMAL), (f16::from_f32(0.5), -23));
}
