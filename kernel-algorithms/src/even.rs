//! Bins of one width, with exact edges.
//!
//! An estimate in floats leaves one candidate for a value's bin, unless the value is close to an edge.
//! Integers then decide, so neither rounding nor a device that flushes subnormals can move a value.

use kernel_runtime::prelude::*;

pub use self::code::Even;

impl<T: Float> Even<T> {
    /// Whether the range is finite and holds anything.
    pub(crate) fn is_sound(self) -> bool {
        self.0 < self.1 && self.0.is_finite() && self.1.is_finite()
    }
}

#[device]
mod code {
    use crate::histogram::Bins;

    /// Bins of one width, from `low` up to but not including `high`, which are finite. Of `n < 2^32` bins,
    /// number `k` starts at `low + k * (high - low) / n`, worked out with no rounding.
    ///
    /// So a value on an edge is in the bin that starts there. But `0.7` is a little less than seven
    /// tenths, and so in bin 6 of ten from 0 to 1.
    ///
    /// The ends have the elements' type. They may also be `f32` for halves, and `i32` for 8- and 16-bit
    /// integers, as in `Even(0, 256)`. `histogram` refuses a range that is empty,
    /// reversed or not finite.
    #[derive(Clone, Copy, Debug)]
    #[repr(C)]
    pub struct Even<T>(pub T, pub T);

    /// `$signed` has the float's width, and `$wide` holds the sum of two mantissas times a `u32`.
    macro_rules! even {
        ($float:ident, $signed:ident, $wide:ident, $rank:ident, $search:ident) => {
            impl Bins<$float> for Even<$float> {
                fn bin(self, value: $float, count: usize) -> Option<usize> {
                    /// More than the relative error of the estimate, which is rounded six times.
                    const SLACK: $float = 8.0 * $float::EPSILON;
                    /// Up to this, a subnormal that is flushed adds less than one more rounding.
                    const MAX_SCALE: $float = $float::EPSILON / 8.0 / $float::MIN_POSITIVE;

                    let Even(low, high) = self;
                    let is_inside = ($rank(low) <= $rank(value)) & ($rank(value) < $rank(high));
                    if !is_inside | (count == 0) | (count > u32::MAX as usize) {
                        return None;
                    }
                    let count = count as u32;
                    let scale = count as $float / (high - low);
                    let estimate = (value - low) * scale;
                    let (mut first, mut last) = (0, count - 1);
                    if ($float::MIN_POSITIVE..=MAX_SCALE).contains(&scale) {
                        first = (estimate * (1.0 - SLACK)) as u32;
                        last = last.min((estimate * (1.0 + SLACK)) as u32);
                    }
                    if first < last {
                        first = $search(low, value, high, count, first, last);
                    }
                    Some(first as usize)
                }
            }

            /// An integer that orders as the float does. A NaN is beyond the infinities.
            fn $rank(x: $float) -> $signed {
                let bits = x.to_bits() as $signed;
                if bits < 0 { $signed::MIN - bits } else { bits }
            }

            /// The last bin of `first..=last` that starts no later than `value`.
            #[inline(never)]
            fn $search(
                low: $float,
                value: $float,
                high: $float,
                count: u32,
                mut first: u32,
                mut last: u32,
            ) -> u32 {
                const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;

                // `x * times`, as an integer and a biased power of two.
                let term = |x: $float, times: u32| {
                    let bits = x.to_bits() as $signed;
                    let power = ((bits & $signed::MAX) >> FRACTION) as u32;
                    let whole = bits & !(-1 << FRACTION) | ((power != 0) as $signed) << FRACTION;
                    let whole = if bits < 0 { whole.wrapping_neg() } else { whole };
                    ((whole as $wide).wrapping_mul(times as $wide), power.max(1))
                };
                let ordered =
                    |a: ($wide, u32), b: ($wide, u32)| if a.1 <= b.1 { (a, b) } else { (b, a) };
                // Rounding the finer term down to the other's unit keeps the sign of the whole sum.
                let add = |fine: ($wide, u32), coarse: ($wide, u32)| {
                    let shift = coarse.1.wrapping_sub(fine.1).min($wide::BITS - 1);
                    (fine.0.wrapping_shr(shift).wrapping_add(coarse.0), coarse.1)
                };
                let negated = |(whole, power): ($wide, u32)| (whole.wrapping_neg(), power);
                while first < last {
                    let bin = last.wrapping_sub(last.wrapping_sub(first) >> 1);
                    // It starts no later if `count * value - (count - bin) * low - bin * high >= 0`.
                    let (a, b) =
                        ordered(term(value, count), negated(term(low, count.wrapping_sub(bin))));
                    let (b, c) = ordered(b, negated(term(high, bin)));
                    let (a, b) = ordered(a, b);
                    if add(add(a, b), c).0 >= 0 {
                        first = bin;
                    } else {
                        last = bin.wrapping_sub(1);
                    }
                }
                first
            }
        };
    }

    even!(f32, i32, i64, rank_f32, search_f32);
    even!(f64, i64, i128, rank_f64, search_f64);
}
