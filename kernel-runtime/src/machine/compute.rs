//! How an operation runs: once if its operands are uniform, by a rule if they are affine, and else a chunk at a time.

use std::ops::{BitAnd, BitOr, BitXor};

use super::affine::{Affine, Truths};
use super::mask::{CHUNK, LANE_BITS, Mask, Ones};
use super::operations::Operation;
use super::registers::{Class, Form, Lanes, Register, Registers, Word};
use super::running::Running;

/// An operation on certain classes of register.
#[derive(Clone, Copy)]
pub struct Routine(pub(super) fn(&Compute, &mut Registers));

/// A routine, bound to its registers.
#[derive(Clone, Copy)]
pub struct Compute {
    /// The operation.
    pub routine: Routine,
    /// It may be one of the operands.
    pub to: Register,
    /// Those that the operation lacks may be any registers.
    pub operands: [Register; 3],
}

// No routine is a constant or is inlined, or it would be compiled with the crate that asks for it.
impl Routine {
    /// `if a { b } else { c }`, for a flag and two registers of any class.
    #[inline(never)]
    pub fn selecting() -> Routine {
        Routine(select)
    }

    /// `And`, `Or` or `Xor` of two flags.
    #[inline(never)]
    pub fn of_flags(operation: Operation) -> Routine {
        Routine(match operation {
            Operation::And => |step, registers| logic(step, registers, u32::bitand),
            Operation::Or => |step, registers| logic(step, registers, u32::bitor),
            _ => |step, registers| logic(step, registers, u32::bitxor),
        })
    }
}

#[inline(always)]
fn logic(
    &Compute { to, operands: [a, b, _], .. }: &Compute,
    registers: &mut Registers,
    join: impl Fn(u32, u32) -> u32,
) {
    if let [Some(a), Some(b)] = [a, b].map(|it| registers.cell(it).truth()) {
        return registers.set_uniform(to, join(a.into(), b.into()).into());
    }
    let [a, b] = [a, b].map(|it| registers.flag(it).0);
    registers.set_flag(to, Mask(std::array::from_fn(|chunk| join(a[chunk], b[chunk]))));
}

fn select(&Compute { to, operands: [condition, a, b], .. }: &Compute, registers: &mut Registers) {
    match registers.agreement(condition) {
        Some(truth) => registers.assign(to, if truth { a } else { b }, false),
        None if registers.cell(to).class == Class::Flag => {
            let truths = registers.flag(condition);
            registers.set_flag(to, registers.flag(a) & truths | registers.flag(b) & !truths);
        }
        None => {
            let (a, b) = (registers.lanes(a, 0), registers.lanes(b, 1));
            registers.blend(to, registers.flag(condition), a, b);
        }
    }
}

impl Compute {
    #[inline(always)]
    fn form<const N: usize>(&self, registers: &Registers) -> u8 {
        self.operands[..N]
            .iter()
            .fold(0, |forms, &operand| forms | registers.cell(operand).form as u8)
    }

    #[inline(always)]
    fn affine<const N: usize>(&self, registers: &Registers) -> [Affine; N] {
        std::array::from_fn(|index| registers.cell(self.operands[index]).affine())
    }

    #[inline(always)]
    fn lanes<const N: usize>(&self, registers: &mut Registers) -> [Lanes; N] {
        let mut lanes = [registers.lanes(self.operands[0], 0); N];
        for (index, lanes) in lanes.iter_mut().enumerate().skip(1) {
            *lanes = registers.lanes(self.operands[index], index);
        }
        lanes
    }

    /// Does the step if that takes no loop, and says whether it did.
    #[inline(always)]
    pub(super) fn shortcut<A: Word, R: Word, const N: usize>(
        &self,
        registers: &mut Registers,
        rule: impl FnOnce([Affine; N], &mut Running) -> Option<Affine>,
        meaning: impl Fn([A; N]) -> R,
    ) -> bool {
        let (form, operands) = (self.form::<N>(registers), self.affine(registers));
        if form == Form::Uniform as u8 {
            registers.set_uniform(self.to, meaning(bases(operands)).bits());
        } else if form == Form::Affine as u8
            && let Some(result) = rule(operands, &mut registers.running)
        {
            registers.set_affine(self.to, if R::IS_WIDE { result } else { result.narrowed() });
        } else {
            return false;
        }
        true
    }

    /// Computes every lane of each running chunk, which is safe because operations are total.
    #[inline(always)]
    pub(super) fn by_chunks<A: Word, R: Word, const N: usize>(
        &self,
        registers: &mut Registers,
        compute: impl Fn([&[A; CHUNK]; N]) -> [R; CHUNK],
    ) {
        registers.isa.run(
            #[inline(always)]
            move || {
                let operands = self.lanes::<N>(registers);
                let to = registers.set_lanes::<[R; CHUNK]>(self.to);
                for chunk in Ones(registers.running.chunks) {
                    // SAFETY: each has every chunk, and the operands are not used once the result is written.
                    unsafe { to.add(chunk).write(compute(chunks_at(&operands, chunk))) };
                }
            },
        );
    }

    #[inline(always)]
    pub(super) fn compare<A: Word>(
        &self,
        registers: &mut Registers,
        rule: impl FnOnce([Affine; 2], &Running) -> Option<Truths>,
        meaning: impl Fn([A; 2]) -> bool + Copy,
    ) {
        let (form, operands) = (self.form::<2>(registers), self.affine(registers));
        if form == Form::Uniform as u8 {
            registers.set_uniform(self.to, meaning(bases(operands)).into());
        } else if form == Form::Affine as u8
            && let Some(truths) = rule(operands, &registers.running)
        {
            match truths {
                Truths::All(truth) => registers.set_uniform(self.to, truth.into()),
                Truths::Some(truths) => registers.set_flag(self.to, truths),
            }
        } else {
            registers.isa.run(
                #[inline(always)]
                move || {
                    let (operands, mut truths) = (self.lanes::<2>(registers), Mask::NONE);
                    for chunk in Ones(registers.running.chunks) {
                        // SAFETY: each has every chunk.
                        let [a, b] = unsafe { chunks_at::<A, 2>(&operands, chunk) };
                        let bit = |lane: usize| {
                            u32::from(meaning([a[lane], b[lane]])).wrapping_neg() & LANE_BITS[lane]
                        };
                        let bits = (0..CHUNK).fold(0, |bits, lane| bits | bit(lane));
                        truths = truths | in_chunk(chunk, bits);
                    }
                    registers.set_flag(self.to, truths);
                },
            );
        }
    }
}

// These three take no closure of a routine's, so rustc compiles each once for a type, and not for every routine.

#[inline(always)]
fn bases<A: Word, const N: usize>(operands: [Affine; N]) -> [A; N] {
    operands.map(|it| A::of(it.base))
}

#[inline(always)]
fn in_lane<A: Word, const N: usize>(operands: [&[A; CHUNK]; N], lane: usize) -> [A; N] {
    std::array::from_fn(|index| operands[index][lane])
}

/// It has no store at a variable index, so the mask stays in a register.
#[inline(always)]
fn in_chunk(chunk: usize, bits: u32) -> Mask {
    Mask(std::array::from_fn(|other| if other as u32 == chunk as u32 { bits } else { 0 }))
}

/// # Safety
///
/// The batch has this chunk, and nothing writes it while the references last.
#[inline(always)]
unsafe fn chunks_at<'a, A, const N: usize>(
    lanes: &[Lanes; N],
    chunk: usize,
) -> [&'a [A; CHUNK]; N] {
    // SAFETY: the caller's promise. Lanes are aligned to their words.
    std::array::from_fn(|index| unsafe { &*lanes[index].chunk(chunk) })
}

#[inline(always)]
pub fn each_lane<A: Word, R: Word, const N: usize>(
    operands: [&[A; CHUNK]; N],
    meaning: impl Fn([A; N]) -> R,
) -> [R; CHUNK] {
    let mut results = [R::of(0); CHUNK];
    for (lane, result) in results.iter_mut().enumerate() {
        *result = meaning(in_lane(operands, lane));
    }
    results
}
