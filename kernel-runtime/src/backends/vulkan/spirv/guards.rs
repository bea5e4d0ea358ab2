//! Float operations that keep subnormals, made of the driver's own, which take them for zero.
//!
//! Each runs the native operation, and a slow path if a subnormal may have mattered. That path works on
//! *raised* numbers, which are `2^RAISE` times as large and so normal. The least normal number becomes the
//! *threshold*. A raised result below that must lose the bits that a subnormal lacks, which it does when the
//! threshold is added to it: the sum's fraction is then the subnormal's.

use std::cell::RefCell;

use kernel_ir::spirv::{Op, Word};

use super::bits::{Bits, Test};
use super::editor::Editor;
use super::fused::multiply_add;
use super::operation::Format;
use super::operation::Operation::{self, *};

/// More than the digits of either format.
const RAISE: i64 = 54;

/// Writes an operation, and gives its result. Unless the driver's `Fma` `is_fused`, that is not used.
pub fn write(
    editor: &mut Editor,
    operation: Operation,
    format: Format,
    args: &[Word],
    is_fused: bool,
) -> Word {
    let cell = RefCell::new(std::mem::take(editor));
    let args = Vec::from_iter(args.iter().map(|&arg| Bits::of_float(&cell, format, arg)));
    let x = args[0];
    let result = match operation {
        Add => sum(x, args[1]).to_float(),
        Subtract => sum(x, args[1] ^ format.sign()).to_float(),
        Multiply => product(x, args[1], is_fused).to_float(),
        Fma if is_fused => fused(x, args[1], args[2]).to_float(),
        Fma => multiply_add(x, args[1], args[2]).to_float(),
        Negate => (x ^ format.sign()).to_float(),
        Floor | Ceil => normal(x).native(operation, &[]).to_float(),
        Equal => compare(Op::IEqual, x, args[1]).id,
        Unequal => (!compare(Op::IEqual, x, args[1])).id,
        Less => compare(Op::SLessThan, x, args[1]).id,
        LessOrEqual => compare(Op::SLessThanEqual, x, args[1]).id,
        Greater => compare(Op::SGreaterThan, x, args[1]).id,
        Widen => widen(x).to_float(),
        Narrow => narrow(x).to_float(),
    };
    *editor = cell.into_inner();
    result
}

fn threshold(format: Format) -> u64 {
    format.power(format.least() + RAISE)
}

/// What raising adds to a normal number's bits.
fn raising(format: Format) -> u64 {
    threshold(format) - format.unit()
}

fn is_subnormal(x: Bits) -> Test {
    x.size().is_within(1, x.format.unit())
}

/// `x`, or for a subnormal a tiny normal number of the same sign.
pub fn normal(x: Bits) -> Bits {
    is_subnormal(x).select(x | x.format.unit(), x)
}

/// Raises a positive number or zero that is far from overflow.
fn raise(size: Bits) -> Bits {
    let (format, threshold) = (size.format, size.constant(threshold(size.format)));
    let subnormal = (size | threshold).native(Subtract, &[threshold]);
    size.is_below(format.unit()).select(subnormal, size + raising(format))
}

/// Lowers a positive raised number, or takes `subnormal` if it is below the threshold.
fn lower<'e>(size: Bits<'e>, subnormal: Bits<'e>) -> Bits<'e> {
    let format = size.format;
    let normal = size.native(Multiply, &[size.constant(format.power(-RAISE))]);
    size.is_below(threshold(format)).select(subnormal, normal)
}

fn sum<'e>(x: Bits<'e>, y: Bits<'e>) -> Bits<'e> {
    let (format, threshold) = (x.format, x.constant(threshold(x.format)));
    let slow = || {
        let raised = (raise(x.size()) | x.sign()).native(Add, &[raise(y.size()) | y.sign()]);
        let subnormal = raised.size().native(Add, &[threshold]) - threshold;
        lower(raised.size(), subnormal) | raised.sign()
    };
    x.size().max(y.size()).is_within(1, format.coarse()).branch(slow, x.native(Add, &[y]))
}

fn product<'e>(x: Bits<'e>, y: Bits<'e>, is_fused: bool) -> Bits<'e> {
    let (format, threshold) = (x.format, x.constant(threshold(x.format)));
    let (low, high) = (x.size().min(y.size()), x.size().max(y.size()));
    let slow = || {
        if !is_fused {
            return multiply_add(x, y, x.constant(format.sign()));
        }
        let low = raise(low);
        let subnormal = low.native(Fma, &[high, threshold]) - threshold;
        lower(low.native(Multiply, &[high]), subnormal) | (x ^ y).sign()
    };
    // A flushed operand or result gives zero, or with an infinity NaN.
    let quick = x.native(Multiply, &[y]);
    let is_right = quick.size().is_within(2 * format.unit(), format.infinity() + 1) | low.is(0);
    (!is_right).branch(slow, quick)
}

fn fused<'e>(x: Bits<'e>, y: Bits<'e>, z: Bits<'e>) -> Bits<'e> {
    let format = x.format;
    let (low, high) = (x.size().min(y.size()), x.size().max(y.size()));
    let quick = x.native(Fma, &[y, z]);
    let is_small = low.min(quick.size()).is_below(2 * format.unit()) & !low.is(0);
    let slow = || slow_fused(low, normal(high) | (x ^ y).sign(), z);
    (is_small | is_subnormal(z)).branch(slow, quick)
}

/// `low * high + z`, where `low` is positive and the smaller factor, and `high` is not subnormal.
fn slow_fused<'e>(low: Bits<'e>, high: Bits<'e>, z: Bits<'e>) -> Bits<'e> {
    let (format, threshold) = (low.format, low.constant(threshold(low.format)));
    let (factor, term) = (raise(low), raise(z.size()) | z.sign());
    let raised = factor.native(Fma, &[high, term]);

    // To round only once, the threshold goes into the term. That is exact if it has the opposite sign, so a result
    // with the term's sign is measured down from twice the threshold.
    let is_inward = raised.sign().is(z.sign());
    let offset = is_inward.select(threshold + format.unit(), threshold);
    let moved = term.native(Subtract, &[offset | z.sign()]);
    let rounded = factor.native(Fma, &[high, moved]).size();
    let subnormal = is_inward.select(offset - rounded, rounded - offset);
    // A term too coarse to take the threshold leaves, when it cancels, a result that is exact.
    let is_fine = z.size().is_below(format.power(format.least() + format.fraction() + 1));
    let subnormal = is_fine.select(subnormal, raised.size().native(Add, &[threshold]) - threshold);

    // Beside a number too large to raise, a subnormal can only break a tie.
    let fits = low.max(z.size()).is_below(format.infinity() - raising(format))
        & raised.size().is_below(format.infinity());
    let large = normal(low).native(Fma, &[high, normal(z)]);
    fits.select(lower(raised.size(), subnormal) | raised.sign(), large)
}

/// Compares as signed integers. A driver could make a float comparison and a choice into a flushing minimum.
fn compare<'e>(op: Op, x: Bits<'e>, y: Bits<'e>) -> Test<'e> {
    let format = x.format;
    let rank = |x: Bits<'e>| x.sign().is(0).select(x, x.constant(format.sign()) - x);
    rank(x).compare(op, rank(y)) & x.size().max(y.size()).is_below(format.infinity() + 1)
}

fn widen(x: Bits) -> Bits {
    let raised = (raise(x.size()) | x.sign()).native(Widen, &[]);
    let subnormal = raised - raising(Format::Double);
    is_subnormal(x).select(subnormal, x.native(Widen, &[]))
}

fn narrow(x: Bits) -> Bits {
    let (double, single) = (Format::Double, Format::Single);
    // The last bit of this is worth the least `f32`.
    let offset = double.power(single.least() - single.fraction() + double.fraction());
    let size = x.size().native(Add, &[x.constant(offset)]).resize(single);
    let subnormal = x.sign().is(0).select(size, size | single.sign());
    x.size().is_below(double.power(single.least())).select(subnormal, x.native(Narrow, &[]))
}
