use kernel_runtime::prelude::*;

/// ChaCha's rounds and a vector type, written with macros of their own.
#[device]
pub mod macros {
    use core::ops::{BitXor, Shl};

    #[derive(Clone, Copy)]
    struct Pair {
        low: u32,
        high: u32,
    }

    macro_rules! lanewise {
        ($($trait:ident $method:ident $op:tt),+ $(,)?) => {$(
            impl $trait for Pair {
                type Output = Self;
                fn $method(self, other: Self) -> Self {
                    let (low, high) = (self.low $op (other.low % 32), self.high $op (other.high % 32));
                    Pair { low, high }
                }
            }
        )+};
    }
    lanewise!(BitXor bitxor ^, Shl shl <<,);

    #[macro_use]
    mod shorthand {
        macro_rules! constant {
            ($name:ident = $value:expr) => {
                macro_rules! $name {
                    ($ty:ty) => {
                        $value as $ty
                    };
                }
            };
        }
        macro_rules! bytes {
            () => {
                fn bytes() -> u32 {
                    Self::WIDTH / 8
                }
            };
        }
    }
    constant!(rounds = 4u8);

    trait Width {
        const WIDTH: u32;
        bytes!();
    }

    macro_rules! widths {
        ($($ty:ty)*) => { $(impl Width for $ty { const WIDTH: u32 = <$ty>::BITS; })* };
    }
    widths!(u8 i64);

    macro_rules! largest {
        ($only:expr) => { $only };
        ($first:expr, $($rest:expr),+) => {{
            let t = $first;
            let rest = largest!($($rest),+);
            if t > rest { t } else { rest }
        }};
    }

    pub fn run(a: u32, b: u32) -> u32 {
        let mut state = [a, b, a ^ b, 0x6170_7865];
        macro_rules! mix {
            ($($x:literal += $y:literal, $z:literal <<< $by:expr;)*) => {$(
                state[$x] = state[$x].wrapping_add(state[$y]);
                state[$z] = (state[$z] ^ state[$x]).rotate_left($by * 2 / 2);
            )*};
        }
        macro_rules! first_odd {
            ($values:expr) => {
                'search: {
                    for t in $values {
                        if cfg!(test) && t % 2 == 1 {
                            break 'search t;
                        }
                    }
                    0
                }
            };
        }
        assert!(largest!(a, b) >= a);
        for _ in 0..rounds!(usize) {
            mix! { 0 += 1, 3 <<< 15 + 1; 2 += 3, 1 <<< 12; }
        }
        let (t, rest) = (state[0] >> 3, state[1] >> 4);
        let pair =
            (Pair { low: t, high: rest } ^ Pair { low: b, high: a }) << Pair { low: 3, high: b };
        largest!(rest, t / 2, t)
            ^ pair.low
            ^ pair.high
            ^ first_odd!([rest, t, a])
            ^ u8::WIDTH
            ^ i64::bytes()
            ^ u32::from(matches!(largest!(a % 8, b % 8), 0..4))
    }

    // With a `cfg` in it, the module goes through rustc once more before we read it.
    #[cfg(test)]
    mod tests {
        #[test]
        fn runs_on_the_host() {
            assert_ne!(super::run(1, 2), super::run(2, 1));
        }
    }
}
