use kernel_runtime::prelude::*;

/// Interval arithmetic with outward rounding, and exact fractions.
#[device]
pub mod intervals {
    use std::cmp::Ordering;
    use std::ops::{Add, Bound, Mul, RangeBounds};
    #[derive(Clone, Copy, PartialEq, Debug)]
    struct Interval {
        lo: f64,
        hi: f64,
    }
    impl Interval {
        fn widen(lo: f64, hi: f64) -> Self {
            Self { lo: (lo - 1e-30).next_down(), hi: (hi + 1e-30).next_up() }
        }
        fn of(range: impl RangeBounds<f64>) -> Self {
            let end = |bound: Bound<&f64>, or| match bound {
                Bound::Included(&x) | Bound::Excluded(&x) => x,
                Bound::Unbounded => or,
            };
            Self { lo: end(range.start_bound(), -1e9), hi: end(range.end_bound(), 1e9) }
        }
    }
    impl Add for Interval {
        type Output = Self;
        fn add(self, o: Self) -> Self {
            Self::widen(self.lo + o.lo, self.hi + o.hi)
        }
    }
    impl Add<f64> for Interval {
        type Output = Self;
        fn add(self, x: f64) -> Self {
            self + Self::of(x..=x)
        }
    }
    impl Mul for Interval {
        type Output = Self;
        fn mul(self, o: Self) -> Self {
            let p = [self.lo * o.lo, self.lo * o.hi, self.hi * o.lo, self.hi * o.hi];
            Self::widen(
                p.into_iter().reduce(f64::min).unwrap(),
                *p.iter().max_by(|a, b| a.partial_cmp(b).unwrap()).unwrap(),
            )
        }
    }
    impl PartialOrd for Interval {
        fn partial_cmp(&self, o: &Self) -> Option<Ordering> {
            if self == o {
                Some(Ordering::Equal)
            } else if self.hi < o.lo {
                Some(Ordering::Less)
            } else {
                (self.lo > o.hi).then_some(Ordering::Greater)
            }
        }
    }
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Ratio(i128, i128);
    fn gcd(mut a: u128, mut b: u128) -> u128 {
        while b != 0 {
            (a, b) = (b, a % b)
        }
        a
    }
    impl Ratio {
        fn new(n: i128, d: i128) -> Option<Self> {
            let g = gcd(n.unsigned_abs(), d.unsigned_abs()) as i128 * d.signum();
            Some(Self(n.checked_div(g)?, d / g))
        }
        fn checked_add(self, Self(n, d): Self) -> Option<Self> {
            Self::new(
                self.0.checked_mul(d)?.checked_add(n.checked_mul(self.1)?)?,
                self.1.checked_mul(d)?,
            )
        }
    }
    pub fn run(a: i16, b: i8) -> u64 {
        let x = Interval::of(a as f64 / 7.0..a as f64 / 7.0 + 0.5);
        let y = x * x + x + -2.0;
        let limit = Interval::of(..f64::from(b));
        let flags = [y < limit, y >= limit, y > x, (y, 1) <= (x, 2)]
            .iter()
            .fold(0, |bits, &flag| bits << 1 | flag as u64);
        let sum = (0..2)
            .map(|k| Ratio::new(a as i128, b as i128 + k))
            .try_fold(Ratio(0, 1), |sum, term| sum.checked_add(term?));
        y.lo.to_bits() ^ flags ^ sum.map_or(7, |Ratio(n, d)| (n as f64 / d as f64).to_bits() >> 3)
    }
}
