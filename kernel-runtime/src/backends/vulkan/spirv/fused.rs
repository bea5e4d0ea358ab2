//! A fused multiply-add in integers, for a driver whose own rounds twice. It keeps subnormals too.
//!
//! The exact product and the term are each a number of two words, with a *scale* that counts like an exponent. Whatever is
//! shifted out to the right leaves a one in the lowest bit, far below where the result is rounded.

use kernel_ir::spirv::Op;

use super::bits::{Bits, Test};
use super::guards::normal;
use super::operation::Operation::{Add, Multiply};

/// `x * y + z`, rounded once.
pub fn multiply_add<'e>(x: Bits<'e>, y: Bits<'e>, z: Bits<'e>) -> Bits<'e> {
    let infinity = x.format.infinity();
    let has_product = x.size().is_within(1, infinity) & y.size().is_within(1, infinity);
    let sum = z.size().is_below(infinity).select(finite(x, y, z), z);
    // Any other product is a zero, an infinity or a NaN, which no driver rounds.
    let special = normal(x).native(Multiply, &[normal(y)]);
    let leaves_term = special.size().is(0) & !z.size().is(0);
    has_product.select(sum, leaves_term.select(z, special.native(Add, &[z])))
}

/// The same for finite operands, whose factors are not zero.
fn finite<'e>(x: Bits<'e>, y: Bits<'e>, z: Bits<'e>) -> Bits<'e> {
    let (format, width, zero) = (x.format, u64::from(x.format.bits()), x.constant(0));
    let [(a, a_scale), (b, b_scale), (c, c_scale)] = [x, y, z].map(unpack);
    // Two spare bits hold the carry and the sign.
    let ((high, low), term) = (a.widening_product(b >> 2), Wide { high: c >> 2, low: zero });
    let (product, product_sign) = (Wide { high, low }, (x ^ y).sign());
    let product_scale = a_scale + b_scale - (1 - format.least() + format.fraction()) as u64;
    let term_scale = z.size().is(0).select(product_scale, c_scale - width);

    let is_term_first = product_scale.compare(Op::SLessThan, term_scale);
    let scale = is_term_first.select(term_scale, product_scale);
    let distance = scale - is_term_first.select(product_scale, term_scale);
    let first = Wide::select(is_term_first, term, product);
    let second = Wide::select(is_term_first, product, term).shifted_right(distance);
    let sum = first.plus(second.negated_if(!product_sign.is(z.sign())));
    let sign = is_term_first.select(z.sign(), product_sign) ^ sum.high.sign();
    let size = sum.negated_if(!sum.high.sign().is(0));

    let (digits, zeros) = size.leading_word();
    let exponent = scale + (2 * width + 1 - format.fraction() as u64) - zeros;
    (size.high | size.low).is(0).select(zero, round(digits, exponent) | sign)
}

/// A number's digits, from the top bit down, and its exponent field less the shift that took them there.
fn unpack(x: Bits) -> (Bits, Bits) {
    let (unit, field) = (x.format.unit(), x.size() >> x.format.fraction() as u64);
    let digits = field.is(0).select(x.size(), x & (unit - 1) | unit);
    let zeros = (digits | 1).leading_zeros();
    (digits << zeros, field.max(1) - zeros)
}

/// The nearest float to `digits`, which start below the top bit, under an exponent field that may be out of range.
fn round<'e>(digits: Bits<'e>, exponent: Bits<'e>) -> Bits<'e> {
    let (format, one) = (digits.format, digits.constant(1));
    let (width, fraction) = (u64::from(format.bits()), format.fraction() as u64);
    let field = exponent.compare(Op::SLessThan, one).select(one, exponent);
    let shift = (field - exponent).min(width - 1);
    let digits = digits >> shift | (digits - (digits >> shift << shift)).min(1);
    let spare = width - 2 - fraction;
    let rounded = (digits + ((1 << (spare - 1)) - 1) + (digits >> spare & 1)) >> spare;
    // The leading digit adds one to the field, and so does a carry.
    let field = field.min(format.infinity() >> fraction) - 1;
    ((field << fraction) + rounded).min(format.infinity())
}

/// An integer of two words.
#[derive(Clone, Copy)]
struct Wide<'e> {
    high: Bits<'e>,
    low: Bits<'e>,
}

impl<'e> Wide<'e> {
    fn select(test: Test<'e>, then: Self, otherwise: Self) -> Self {
        Wide {
            high: test.select(then.high, otherwise.high),
            low: test.select(then.low, otherwise.low),
        }
    }

    fn width(self) -> u64 {
        self.low.format.bits().into()
    }

    fn plus(self, other: Self) -> Self {
        let (high, low) = (self.high + other.high, self.low + other.low);
        Wide { high: low.is_below(other.low).select(high + 1, high), low }
    }

    fn negated_if(self, test: Test<'e>) -> Self {
        let zero = self.low.constant(0);
        Wide::select(
            test,
            Wide { high: zero - self.high - self.low.min(1), low: zero - self.low },
            self,
        )
    }

    fn shifted_right(self, distance: Bits<'e>) -> Self {
        let (last, zero) = (self.width() - 1, self.low.constant(0));
        let far = Wide { high: zero, low: self.high | self.low.min(1) };
        let Wide { high, low } = Wide::select(distance.is_below(self.width()), self, far);
        let shift = distance.min(2 * last + 1) & last;
        // In two steps, since a shift by the whole width is undefined.
        let lost = |word: Bits<'e>| word << (shift ^ last) << 1;
        Wide { high: high >> shift, low: low >> shift | lost(high) | lost(low).min(1) }
    }

    /// Its first digits, from below the top bit down, and its leading zeros.
    fn leading_word(self) -> (Bits<'e>, Bits<'e>) {
        let (last, is_short) = (self.width() - 1, self.high.is(0));
        let Wide { high, low } =
            Wide::select(is_short, Wide { high: self.low, low: self.high }, self);
        let zeros = (high | 1).leading_zeros();
        let word = high << zeros | low >> (zeros ^ last) >> 1;
        let rest = (word & 1 | low << zeros).min(1);
        (word >> 1 | rest, is_short.select(zeros + self.width(), zeros))
    }
}
