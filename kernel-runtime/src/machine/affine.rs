//! Integers that are linear in the lane and its row, and the operations that keep them so.
//!
//! A rule gives nothing where it does not apply. One that looks at a value's range holds for the running lanes alone.

use std::ops::Not;

use super::mask::{LANES, Mask};
use super::running::Running;

/// `base + step * lane + jump * row`, in wrapping arithmetic.
///
/// In a narrow one, `base` is zero-extended and the others are sign-extended.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Affine {
    pub base: u64,
    pub step: u64,
    pub jump: u64,
}

/// An [`Affine`] that does not wrap between the first running lane and the last.
#[derive(Clone, Copy)]
pub struct Exact {
    /// The same as numbers of 64 bits.
    pub extended: Affine,
    pub least: i64,
    pub greatest: i64,
}

/// Bounds what is [`Exact`], so that nothing overflows on the way.
const LARGEST_STEP: u64 = 1 << 40;
const LARGEST_VALUE: u64 = 1 << 61;

impl Affine {
    #[inline(always)]
    pub fn uniform(base: u64) -> Affine {
        Affine { base, step: 0, jump: 0 }
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.step | self.jump == 0
    }

    #[inline(always)]
    fn constant(self) -> Option<u64> {
        self.is_uniform().then_some(self.base)
    }

    /// The value in a lane, with any bits above a narrow one's.
    #[inline(always)]
    pub fn at(self, lane: u32, row: u32) -> u64 {
        let along = self.step.wrapping_mul(lane.into());
        self.base.wrapping_add(along).wrapping_add(self.jump.wrapping_mul(row.into()))
    }

    #[inline(always)]
    pub fn narrowed(self) -> Affine {
        let signed = |part: u64| part as i32 as u64;
        Affine { base: (self.base as u32).into(), step: signed(self.step), jump: signed(self.jump) }
    }

    #[inline(always)]
    fn zip(self, other: Affine, join: impl Fn(u64, u64) -> u64) -> Affine {
        let Affine { base, step, jump } = self;
        Affine {
            base: join(base, other.base),
            step: join(step, other.step),
            jump: join(jump, other.jump),
        }
    }

    #[inline(always)]
    pub fn plus(self, other: Affine) -> Affine {
        self.zip(other, u64::wrapping_add)
    }

    #[inline(always)]
    pub fn minus(self, other: Affine) -> Affine {
        self.zip(other, u64::wrapping_sub)
    }

    #[inline(always)]
    pub fn times(self, factor: u64) -> Affine {
        self.zip(self, |part, _| part.wrapping_mul(factor))
    }

    #[inline(always)]
    pub fn product(self, other: Affine) -> Option<Affine> {
        match other.constant() {
            Some(factor) => Some(self.times(factor)),
            None => self.constant().map(|factor| other.times(factor)),
        }
    }

    #[inline(always)]
    pub fn shifted_left(self, count: Affine) -> Option<Affine> {
        count.constant().map(|count| self.times(1u64.wrapping_shl(count as u32)))
    }

    /// Its range as a number of this kind.
    #[inline(always)]
    pub fn exact(self, kind: Kind, running: &Running) -> Option<Exact> {
        let is_small = |part: u64| part.wrapping_add(LARGEST_STEP) < 2 * LARGEST_STEP;
        let start =
            self.at(running.first, if self.jump == 0 { 0 } else { running.rows.of(running.first) });
        let (value, fits) = match kind {
            Kind { is_wide: true, .. } => {
                let is_modest = start.wrapping_add(LARGEST_VALUE) < 2 * LARGEST_VALUE;
                if !(is_modest && is_small(self.step) && is_small(self.jump)) {
                    return None;
                }
                (start as i64, if kind.is_signed { i64::MIN..=i64::MAX } else { 0..=i64::MAX })
            }
            Kind { is_signed: true, .. } => {
                ((start as i32).into(), i32::MIN.into()..=i32::MAX.into())
            }
            Kind { is_signed: false, .. } => ((start as u32).into(), 0..=u32::MAX.into()),
        };
        let (down, up) = self.reach(running);
        let (least, greatest) = (value + down, value + up);
        let base = self.base.wrapping_add((value as u64).wrapping_sub(start));
        (least >= *fits.start() && greatest <= *fits.end()).then_some(Exact {
            extended: Affine { base, ..self },
            least,
            greatest,
        })
    }

    /// How far it goes below and above its value in the first running lane.
    #[inline(always)]
    fn reach(self, running: &Running) -> (i64, i64) {
        let along = self.step as i64 * i64::from(running.last - running.first);
        if self.jump == 0 {
            (along.min(0), along.max(0))
        } else {
            Affine::reach_over_rows(self.step as i64, self.jump as i64, running)
        }
    }

    #[inline(never)]
    fn reach_over_rows(
        step: i64,
        jump: i64,
        &Running { first, last, rows, .. }: &Running,
    ) -> (i64, i64) {
        let (top, bottom) = (rows.of(first), rows.of(last));
        let at = |lane: u32, row: u32| step * i64::from(lane - first) + jump * i64::from(row - top);
        let end = at(last, bottom);
        if top == bottom {
            return (end.min(0), end.max(0));
        }
        // The extremes are at the ends of the outer rows, or of those next to them.
        let (second, last_row) = (rows.start(top + 1), rows.start(bottom));
        let (mut down, mut up) = (end.min(0), end.max(0));
        let mut include = |at: i64| (down, up) = (down.min(at), up.max(at));
        include(at(second - 1, top));
        include(at(last_row, bottom));
        if bottom - top > 1 {
            for (start, row) in [(second, top + 1), (last_row - rows.length, bottom - 1)] {
                include(at(start, row));
                include(at(start + rows.length - 1, row));
            }
        }
        (down, up)
    }
}

/// How an integer's bits are read.
#[derive(Clone, Copy)]
pub struct Kind {
    pub is_wide: bool,
    pub is_signed: bool,
}

impl Kind {
    pub const SIZE: Kind = Kind { is_wide: true, is_signed: false };
}

/// The running lanes in which something holds.
pub enum Truths {
    All(bool),
    Some(Mask),
}

impl Not for Truths {
    type Output = Truths;

    #[inline(always)]
    fn not(self) -> Truths {
        match self {
            Truths::All(truth) => Truths::All(!truth),
            Truths::Some(truths) => Truths::Some(!truths),
        }
    }
}

/// The lanes in which `a - b < bound`, as numbers that do not wrap.
#[inline(always)]
pub fn below(kind: Kind, [a, b]: [Affine; 2], bound: i64, running: &Running) -> Option<Truths> {
    let (a, b) = (a.exact(kind, running)?, b.exact(kind, running)?);
    if a.greatest - b.least < bound || a.least - b.greatest >= bound {
        return Some(Truths::All(a.least - b.greatest < bound));
    }
    negative(a.extended.minus(b.extended).minus(Affine::uniform(bound as u64)), running)
        .map(Truths::Some)
}

/// The lanes in which a number that does not wrap is below zero.
#[inline(never)]
fn negative(value: Affine, running: &Running) -> Option<Mask> {
    let (top, step) = (running.rows.of(running.first), value.step as i64);
    let in_row = |row| {
        let base = value.at(0, row) as i64;
        let below = |end: i64| Mask::below(end.clamp(0, LANES as i64) as usize);
        match step {
            0 => Mask::all_if(base < 0),
            1 => below(-base),
            2.. => below((step - 1 - base).div_euclid(step)),
            _ => !below(base.div_euclid(-step) + 1),
        }
    };
    if value.jump == 0 {
        return Some(in_row(top));
    }
    (running.rows.length >= 16).then(|| {
        let mut lanes = Mask::NONE;
        running.each_run(false, |row, span| lanes = lanes | in_row(row) & Mask::of(span));
        lanes
    })
}

/// The lanes in which two integers are equal.
#[inline(always)]
pub fn equal(is_wide: bool, [a, b]: [Affine; 2], running: &Running) -> Option<Truths> {
    let difference = if is_wide { a.minus(b) } else { a.minus(b).narrowed() };
    let Exact { extended, least, greatest } =
        difference.exact(Kind { is_wide, is_signed: true }, running)?;
    if least > 0 || greatest < 0 {
        return Some(Truths::All(false));
    }
    Some(Truths::Some(
        negative(extended.minus(Affine::uniform(1)), running)? & !negative(extended, running)?,
    ))
}

/// Two integers with the lesser first, if that is the same one in all lanes.
#[inline(always)]
pub fn sorted(kind: Kind, [a, b]: [Affine; 2], running: &Running) -> Option<[Affine; 2]> {
    let difference = a.exact(kind, running)?.extended.minus(b.exact(kind, running)?.extended);
    let Exact { least, greatest, .. } =
        difference.exact(Kind { is_wide: true, is_signed: true }, running)?;
    if greatest <= 0 { Some([a, b]) } else { (least >= 0).then_some([b, a]) }
}

/// The quotient and the remainder. Consecutive numbers that pass a multiple of the divisor give the batch its rows.
#[inline(never)]
pub fn divided(kind: Kind, [a, b]: [Affine; 2], running: &mut Running) -> Option<[Affine; 2]> {
    let divisor =
        b.constant().and(b.exact(kind, running)).map(|it| it.least).filter(|&it| it > 0)?;
    let Exact { extended, least, greatest } = a.exact(kind, running).filter(|it| it.least >= 0)?;
    let over = |number: i64| match divisor.count_ones() {
        1 => number >> divisor.trailing_zeros(),
        _ => number.div_euclid(divisor),
    };
    let [base, step, jump] = [extended.base, a.step, a.jump].map(|part| part as i64);
    let quotient = if greatest - over(least) * divisor < divisor {
        Affine::uniform(over(least) as u64)
    } else if over(step) * divisor == step && over(jump) * divisor == jump {
        Affine { base: over(base) as u64, step: over(step) as u64, jump: over(jump) as u64 }
    } else if (step, jump) == (1, 0)
        && running.adopt(divisor as u64, (base - over(base) * divisor) as u64)
    {
        Affine { base: over(base) as u64, step: 0, jump: 1 }
    } else {
        return None;
    };
    Some([quotient, extended.minus(quotient.times(divisor as u64))])
}

#[inline(always)]
pub fn shifted_right(kind: Kind, [a, count]: [Affine; 2], running: &mut Running) -> Option<Affine> {
    let divisor = Affine::uniform(1).shifted_left(count)?;
    Some(divided(kind, [a, divisor], running)?[0])
}

/// `a & b`, if `b` has only its low bits set, or only its high ones.
#[inline(never)]
pub fn masked(is_wide: bool, [a, b]: [Affine; 2], running: &mut Running) -> Option<Affine> {
    let (bits, all) = (b.constant()?, if is_wide { u64::MAX } else { u32::MAX.into() });
    let low = if bits & 1 == 1 { bits } else { !bits & all };
    let divisor = Affine::uniform(low.checked_add(1).filter(|it| it.is_power_of_two())?);
    let [_, rest] = divided(Kind { is_wide, is_signed: false }, [a, divisor], running)?;
    Some(if bits == low { rest } else { a.minus(rest) })
}
