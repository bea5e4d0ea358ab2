//! Sets of lanes.

use std::ops::{BitAnd, BitOr, BitXor, Not, Range};

/// Lanes in a chunk, the unit in which registers are computed and skipped.
pub const CHUNK: usize = u32::BITS as usize;
/// The most chunks in a batch. With this many, a loop's registers fit the first-level cache.
pub const CHUNKS: usize = 8;
/// The most lanes in a batch.
pub const LANES: usize = CHUNK * CHUNKS;

/// Each lane's bit in a chunk's mask. Loops that test or gather these bits vectorise only with a table.
pub const LANE_BITS: [u32; CHUNK] = {
    let (mut bits, mut lane) = ([0; CHUNK], 0);
    while lane < CHUNK {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

static BELOW: [Mask; LANES + 1] = {
    let (mut masks, mut lane) = ([Mask::NONE; LANES + 1], 0);
    while lane < LANES {
        masks[lane + 1] = masks[lane];
        masks[lane + 1].0[lane / CHUNK] |= 1 << (lane % CHUNK);
        lane += 1;
    }
    masks
};

/// A set of a batch's lanes, by chunks.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Mask(pub [u32; CHUNKS]);

impl Mask {
    pub const NONE: Mask = Mask([0; CHUNKS]);
    pub const ALL: Mask = Mask([u32::MAX; CHUNKS]);

    #[inline(always)]
    pub fn below(end: usize) -> Mask {
        BELOW[end.min(LANES)]
    }

    #[inline(always)]
    pub fn of(lanes: Range<usize>) -> Mask {
        Mask::below(lanes.end) & !Mask::below(lanes.start)
    }

    #[inline(always)]
    pub fn all_if(truth: bool) -> Mask {
        Mask([u32::from(truth).wrapping_neg(); CHUNKS])
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, lanes| any | lanes) == 0
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.iter().map(|lanes| lanes.count_ones() as usize).sum()
    }

    pub fn has(&self, lane: usize) -> bool {
        self.0[lane / CHUNK] >> (lane % CHUNK) & 1 != 0
    }

    /// A bit for each chunk that is not empty.
    #[inline(always)]
    pub fn occupied(&self) -> u32 {
        self.0
            .iter()
            .zip(LANE_BITS)
            .fold(0, |all, (&lanes, bit)| all | if lanes == 0 { 0 } else { bit })
    }

    /// The lanes, lowest first.
    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = usize> {
        let of_chunk =
            move |chunk| Ones(self.0[chunk % CHUNKS]).map(move |lane| chunk * CHUNK + lane);
        Ones(self.occupied()).flat_map(of_chunk)
    }

    /// A bit for each lane in the set, of the aligned run of `size <= 64` lanes that holds `lane`.
    pub fn around(&self, lane: usize, size: usize) -> u64 {
        let (pair, first) = (lane / 64 * 2, lane & !(size - 1));
        let bits = u64::from(self.0[pair]) | u64::from(self.0[pair + 1]) << CHUNK;
        bits >> (first % 64) & u64::MAX >> (64 - size)
    }

    /// Each aligned run of `size` lanes that has one in this set.
    pub fn widened(self, size: usize) -> Mask {
        let runs = (0..LANES).step_by(size).map(|first| Mask::of(first..first + size));
        runs.filter(|&run| !(run & self).is_empty()).fold(Mask::NONE, BitOr::bitor)
    }
}

macro_rules! bitwise {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Mask {
            type Output = Mask;

            #[inline(always)]
            fn $method(self, other: Mask) -> Mask {
                Mask(std::array::from_fn(|chunk| self.0[chunk].$method(other.0[chunk])))
            }
        }
    )*};
}
bitwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Mask {
    type Output = Mask;

    #[inline(always)]
    fn not(self) -> Mask {
        self ^ Mask::ALL
    }
}

/// The positions of a word's ones, lowest first.
pub struct Ones(pub u32);

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let position = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        position
    }
}
