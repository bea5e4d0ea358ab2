use kernel_runtime::prelude::*;

/// Fixed-width big integers and a prime field.
#[device]
pub mod bignum {
    use core::cmp::Ordering::{self, *};
    use core::iter::{Product, Sum};
    use core::ops;
    #[derive(Copy, Clone, PartialEq, Eq, Debug)]
    struct Uint<const L: usize> {
        limbs: [u64; L],
    }
    impl<const L: usize> Uint<L> {
        const ZERO: Self = Self { limbs: [0; L] };
        const BITS: usize = 64 * L;
        fn bit(&self, i: usize) -> bool {
            self.limbs[i / 64] >> (i % 64) & 1 != 0
        }
        fn div_rem(mut self, d: u64) -> (Self, u64) {
            let mut rem = 0;
            for limb in self.limbs.iter_mut().rev() {
                let wide = (rem as u128) << 64 | *limb as u128;
                (*limb, rem) = ((wide / d as u128) as u64, (wide % d as u128) as u64);
            }
            (self, rem)
        }
    }
    impl<const L: usize> From<u64> for Uint<L> {
        fn from(x: u64) -> Self {
            let mut n = Self::ZERO;
            n.limbs[0] = x;
            n
        }
    }
    impl<const L: usize> ops::AddAssign<&Self> for Uint<L> {
        fn add_assign(&mut self, rhs: &Self) {
            let mut carry = false;
            for (a, b) in core::iter::zip(&mut self.limbs, &rhs.limbs) {
                let (s, c1) = a.overflowing_add(*b);
                let (s, c2) = s.overflowing_add(carry.into());
                *a = s;
                carry = c1 || c2;
            }
        }
    }
    impl<const L: usize> ops::Mul for &Uint<L> {
        type Output = Uint<L>;
        fn mul(self, rhs: Self) -> Uint<L> {
            let mut out = Uint::ZERO;
            for i in 0..L {
                let mut carry = 0;
                for j in 0..L - i {
                    let t = self.limbs[i] as u128 * rhs.limbs[j] as u128
                        + out.limbs[i + j] as u128
                        + carry;
                    out.limbs[i + j] = t as u64;
                    carry = t >> 64;
                }
            }
            out
        }
    }
    impl<const L: usize> Ord for Uint<L> {
        fn cmp(&self, other: &Self) -> Ordering {
            self.limbs.iter().rev().cmp(other.limbs.iter().rev())
        }
    }
    impl<const L: usize> PartialOrd for Uint<L> {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }
    #[derive(Copy, Clone, PartialEq, Default)]
    struct Mod<const P: u32>(u32);
    type F = Mod<998_244_353>;
    impl<const P: u32> ops::Mul for Mod<P> {
        type Output = Self;
        fn mul(self, Mod(r): Self) -> Self {
            Mod((self.0 as u64 * r as u64 % P as u64) as u32)
        }
    }
    impl<const P: u32> Sum for Mod<P> {
        fn sum<I: Iterator<Item = Self>>(iter: I) -> Self {
            iter.fold(Default::default(), |a, b| Mod((a.0 + b.0) % P))
        }
    }
    impl<const P: u32> Product for Mod<P> {
        fn product<I: Iterator<Item = Self>>(iter: I) -> Self {
            iter.reduce(ops::Mul::mul).unwrap_or(Mod(1))
        }
    }
    impl<const P: u32> Mod<P> {
        fn pow(self, e: u32) -> Self {
            (0..32 - e.leading_zeros())
                .scan(self, |s, _| Some(core::mem::replace(s, *s * *s)))
                .enumerate()
                .filter_map(|(i, s)| (e >> i & 1 == 1).then_some(s))
                .product()
        }
    }
    pub fn run(a: u64, b: u64) -> u64 {
        let (x, y): (Uint<3>, _) = (a.into(), Uint::from(b));
        let mut z = &(&x * &y) * &x;
        z += &y;
        let (q, r) = z.div_rem(b | 1);
        let top = (0..Uint::<3>::BITS).rfind(|&i| q.bit(i)).map_or(0, |i| i + 1);
        let sign = match q.max(y).cmp(&x) {
            Less => 1,
            Equal => 2,
            Greater => 3,
        };
        let f: F = (1..=3).map(|k| Mod(a as u32 % 1000 + k).pow(b as u32)).sum();
        r ^ (top as u64) << 40 ^ sign << 50 ^ f.0 as u64
    }
}
