//! Atomics. Neighbouring lanes that update one address do so together, as if no other thread came between them.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::mask::LANES;
use super::memory::{Access, Region, Scalar, Sharing, Size, sized};
use super::registers::{Lanes, Register, Registers, Word};

/// An indivisible access.
pub struct Atomic {
    /// Where.
    pub access: Access,
    /// What it does.
    pub update: Update,
    /// Those that it lacks may be any registers of its class.
    pub operands: [Register; 2],
    /// Takes what memory held before.
    pub to: Option<Register>,
    /// Whether it orders no other accesses, so that an update which changes nothing need not be written.
    pub is_relaxed: bool,
}

/// What an atomic makes of memory's bits.
pub enum Update {
    /// Nothing.
    Load,
    /// The first operand.
    Store,
    /// The second operand, if they are the first.
    CompareExchange,
    /// Their sum with the first operand, as integers.
    Add,
    /// The same as floats.
    AddFloats,
    /// This function of them and the first operand.
    With(Box<dyn Fn(u64, u64) -> u64 + Send + Sync>),
}

impl Update {
    /// The bits to write, if any.
    #[inline(always)]
    pub(super) fn apply(&self, size: Size, old: u64, [a, b]: [u64; 2]) -> Option<u64> {
        match self {
            Update::Load => None,
            Update::Store => Some(a),
            Update::CompareExchange => (old == a).then_some(b),
            Update::Add => Some(old.wrapping_add(a) & u64::MAX >> (64 - 8 * size as u32)),
            Update::AddFloats if size == Size::Four => Some((f32::of(old) + f32::of(a)).bits()),
            Update::AddFloats => Some((f64::of(old) + f64::of(a)).bits()),
            Update::With(function) => Some(function(old, a)),
        }
    }
}

/// A scalar that cores can update.
pub trait Shared: Scalar {
    const SIZE: Size;

    /// Replaces the bits with what `new` makes of them, if anything, and gives the old ones.
    ///
    /// # Safety
    ///
    /// `at` is in the region.
    unsafe fn update(region: &Region, at: *mut Self, new: impl FnMut(u64) -> Option<u64>) -> u64;

    /// Adds, and gives the old bits.
    ///
    /// # Safety
    ///
    /// `at` is in a region that is global.
    unsafe fn add(at: *mut Self, bits: u64) -> u64;
}

macro_rules! shared {
    ($($int:ty: $atomic:ty, $size:ident;)*) => {$(
        impl Shared for $int {
            const SIZE: Size = Size::$size;

            #[inline(always)]
            unsafe fn update(region: &Region, at: *mut Self, mut new: impl FnMut(u64) -> Option<u64>) -> u64 {
                assert!(at.is_aligned(), "internal error: a misaligned access");
                // SAFETY: the caller's promise.
                let atomic = unsafe { <$atomic>::from_ptr(at) };
                if region.sharing == Sharing::Global {
                    let (Ok(old) | Err(old)) =
                        atomic.fetch_update(SeqCst, SeqCst, |old| Some(new(old.into())? as Self));
                    return old.into();
                }
                // A relaxed load is allowed of read-only memory too.
                let old = atomic.load(Relaxed).into();
                if let Some(bits) = new(old) {
                    region.assert_writable();
                    atomic.store(bits as Self, Relaxed);
                }
                old
            }

            #[inline(always)]
            unsafe fn add(at: *mut Self, bits: u64) -> u64 {
                assert!(at.is_aligned(), "internal error: a misaligned access");
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(at) }.fetch_add(bits as Self, SeqCst).into()
            }
        }
    )*};
}
shared! {
    u8: AtomicU8, One;
    u16: AtomicU16, Two;
    u32: AtomicU32, Four;
    u64: AtomicU64, Eight;
}

/// Runs an atomic on an area, and says whether memory changed.
pub fn run(atomic: &Atomic, region: &Region, registers: &mut Registers) -> bool {
    sized!(atomic.access.size, run_as(atomic, region, registers))
}

#[inline(never)]
fn run_as<S: Shared>(atomic: &Atomic, region: &Region, registers: &mut Registers) -> bool {
    let Atomic { access, ref update, operands: [a, b], to, is_relaxed } = *atomic;
    let [indices, a, b]: [Lanes; 3] =
        [registers.lanes(access.index, 0), registers.lanes(a, 1), registers.lanes(b, 2)];
    let (mut lanes, mut count) = ([0u16; LANES], 0);
    registers
        .running
        .mask
        .lanes()
        .for_each(|lane| (lanes[count % LANES], count) = (lane as u16, count + 1));
    // SAFETY: each register has every lane.
    let index = |lane: u16| unsafe { indices.lane::<u64>(lane.into()).read() };
    // SAFETY: likewise.
    let operands =
        |lane: u16| [a, b].map(|it| unsafe { it.lane::<S::Word>(lane.into()).read() }.bits());

    let (mut olds, mut has_changed) = ([S::Word::of(0); LANES], false);
    let is_local = matches!(region.sharing, Sharing::Local(_));
    for run in lanes[..count].chunk_by(|&one, &next| !is_local && index(one) == index(next)) {
        let at =
            region.locate(access.byte(index(run[0])), size_of::<S>(), run[0].into()).cast::<S>();
        // What all the run's lanes make of the bits, if any of them writes.
        let mut outcome = |old: u64| {
            let (mut now, mut is_written) = (old, false);
            for &lane in run {
                olds[usize::from(lane) % LANES] = S::Word::of(now);
                if let Some(new) = update.apply(S::SIZE, now, operands(lane)) {
                    has_changed |= new != now;
                    (now, is_written) = (new, true);
                }
            }
            (is_written && (now != old || !is_relaxed)).then_some(now)
        };
        if matches!(update, Update::Add) && region.sharing == Sharing::Global {
            let sum = run.iter().fold(0, |sum: u64, &lane| sum.wrapping_add(operands(lane)[0]));
            // SAFETY: the address was checked.
            outcome(unsafe { S::add(at, sum) });
        } else {
            // SAFETY: likewise.
            unsafe { S::update(region, at, outcome) };
        }
    }
    if let Some(to) = to {
        let span = registers.running.span();
        // SAFETY: the home has every lane.
        unsafe {
            registers
                .set_lanes::<S::Word>(to)
                .add(span.start)
                .copy_from(olds[span.clone()].as_ptr(), span.len())
        };
    }
    has_changed
}
