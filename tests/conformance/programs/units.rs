//! Type-level programming: phantom units, a typestate builder, flags and fixed-point numbers.

use kernel_runtime::prelude::*;

#[device]
pub mod units {
    use core::marker::PhantomData;
    use core::ops::{Add, AddAssign, BitOr, Mul, Neg, Not, RangeInclusive};
    use std::iter::Sum;

    #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
    #[repr(transparent)]
    struct Fixed<const FRACTION: u32 = 8>(i64);

    impl<const F: u32> Fixed<F> {
        const ONE: Self = Self(1 << F);
        const HALF: Self = Self(Self::ONE.0 / 2);

        fn rescale<const G: u32>(self) -> Fixed<G> {
            const { assert!(G < 32, "too fine") };
            Fixed(if G >= F { self.0 << G.abs_diff(F) } else { self.0 >> F.abs_diff(G) })
        }
    }

    impl<const F: u32> Mul for Fixed<F> {
        type Output = Self;

        fn mul(self, Self(other): Self) -> Self::Output {
            Self(((i128::from(self.0) * i128::from(other)) >> F).try_into().unwrap_or(i64::MAX))
        }
    }

    impl<const F: u32, T: Into<Self>> Add<T> for Fixed<F> {
        type Output = Self;

        fn add(self, other: T) -> Self {
            Self(self.0.saturating_add(other.into().0))
        }
    }

    impl<const F: u32> From<i16> for Fixed<F> {
        fn from(whole: i16) -> Self {
            Self(i64::from(whole) << F)
        }
    }

    trait Unit: Copy + 'static {
        const PER_METRE: i16;
        const NAME: &'static str = "?";
    }

    #[derive(Clone, Copy)]
    enum Metres {}
    #[derive(Clone, Copy)]
    struct Millimetres;

    impl Unit for Metres {
        const PER_METRE: i16 = 1;
    }

    impl Unit for Millimetres {
        const PER_METRE: i16 = 1000;
        const NAME: &'static str = stringify!(mm);
    }

    #[derive(Clone, Copy)]
    struct Length<U: Unit, N = Fixed>(N, PhantomData<fn() -> U>);

    impl Length<Metres> {
        fn to<V: Unit>(self) -> Length<V> {
            Length(self.0 * V::PER_METRE.into(), PhantomData)
        }
    }

    impl<U: Unit, N: Add<Output = N> + Copy> AddAssign for Length<U, N> {
        fn add_assign(&mut self, Length(other, _): Self) {
            self.0 = self.0 + other;
        }
    }

    impl<U: Unit> Neg for &Length<U> {
        type Output = Length<U>;

        fn neg(self) -> Length<U> {
            Length { 0: Fixed(-self.0.0), ..*self }
        }
    }

    impl<'a, U: Unit> Sum<&'a Self> for Length<U> {
        fn sum<I>(lengths: I) -> Self
        where
            I: Iterator<Item = &'a Self>,
        {
            lengths.fold(Length(Default::default(), Default::default()), |mut total, &length| {
                total += length;
                total
            })
        }
    }

    #[derive(Clone, Copy, PartialEq, Eq, Default)]
    struct Flags {
        bits: u8,
    }

    impl Flags {
        const ROUND: Flags = Flags { bits: 0b01 };
        const CLAMP: Flags = Flags { bits: 1 << 1 };
        const ALL: Flags = Self::ROUND.union(Self::CLAMP);

        const fn union(self, other: Self) -> Self {
            Self { bits: self.bits | other.bits }
        }
    }

    impl BitOr for Flags {
        type Output = Self;

        fn bitor(self, other: Self) -> Self {
            self.union(other)
        }
    }

    impl Not for Flags {
        type Output = Self;

        fn not(self) -> Self {
            Self { bits: !self.bits & Self::ALL.bits }
        }
    }

    struct Missing;

    #[must_use]
    struct Gauge<Limits = Missing, const READY: bool = false> {
        limits: Limits,
        flags: Flags,
    }

    impl Gauge {
        fn new() -> Self {
            Gauge { limits: Missing, flags: <_>::default() }
        }

        fn limits<R>(self, limits: R) -> Gauge<R, true> {
            let Self { flags, .. } = self;
            Gauge { limits, flags }
        }
    }

    impl<L, const READY: bool> Gauge<L, READY> {
        fn with(mut self, flags: impl IntoIterator<Item = Flags>) -> Self {
            self.flags = flags.into_iter().fold(self.flags, BitOr::bitor);
            self
        }
    }

    impl Gauge<RangeInclusive<Fixed>, true> {
        fn read<U: Unit>(&self, Length(value, _): Length<U>) -> i64 {
            let clamped = value.clamp(*self.limits.start(), *self.limits.end());
            let Fixed::<0>(whole) = match self.flags {
                Flags::ALL => (clamped + Fixed::HALF).rescale(),
                Flags::ROUND => (value + Fixed::HALF).rescale(),
                _ if self.limits.contains(&value) => (value + 1i16).rescale(),
                _ => clamped.rescale(),
            };
            whole + U::NAME.len() as i64
        }
    }

    pub fn run(a: u64, b: u64) -> u64 {
        let lengths: [Length<Metres>; 4] =
            std::array::from_fn(|k| Length(Fixed((a >> (16 * k)) as i16 as _), PhantomData));
        let total: Length<_> = lengths.iter().sum();
        let flags = Flags { bits: b as u8 & 3 };
        let gauge = Gauge::new()
            .with((b & 4 != 0).then(|| !flags))
            .limits(Fixed::from(-900)..=9000.into())
            .with([flags | Flags::default()]);
        (gauge.read(total) ^ gauge.read(-&total.to::<Millimetres>()) << 20) as u64
    }
}
