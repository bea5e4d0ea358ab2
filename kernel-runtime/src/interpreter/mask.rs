//! Sets of lanes.

/// Lanes in a chunk, the unit in which registers are stored and steps are skipped.
pub const CHUNK: usize = u32::BITS as usize;
/// The most chunks in a batch. With this many, a loop's registers fit the first-level cache.
pub const CHUNKS: usize = 8;
/// The most lanes in a batch.
pub const LANES: usize = CHUNK * CHUNKS;

/// A set of a batch's lanes.
#[derive(Clone, Copy, Default)]
pub struct Mask {
    chunks: [u32; CHUNKS],
    /// Has a bit for each chunk that is not empty.
    occupied: u32,
}

impl Mask {
    /// The lanes before `end`.
    pub fn below(end: usize) -> Mask {
        let mut mask = Mask::default();
        for chunk in 0..end.div_ceil(CHUNK) {
            mask.set(chunk, u32::MAX >> ((chunk + 1) * CHUNK).saturating_sub(end));
        }
        mask
    }

    pub fn is_empty(&self) -> bool {
        self.occupied == 0
    }

    pub fn len(&self) -> usize {
        self.chunks.iter().map(|lanes| lanes.count_ones() as usize).sum()
    }

    /// The lanes, lowest first.
    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        self.chunks().flat_map(|(chunk, lanes)| Ones(lanes).map(move |lane| chunk * CHUNK + lane))
    }

    /// A bit for each lane in the set, of the aligned run of `size <= 64` lanes that holds `lane`.
    pub fn around(&self, lane: usize, size: usize) -> u64 {
        let (pair, first) = (lane / 64 * 2, lane & !(size - 1));
        let bits = u64::from(self.chunks[pair]) | u64::from(self.chunks[pair + 1]) << CHUNK;
        bits >> (first % 64) & u64::MAX >> (64 - size)
    }

    /// Each aligned run of `size` lanes that has one in this set.
    pub fn widened(&self, size: usize) -> Mask {
        let (mut runs, mut end) = (Mask::default(), 0);
        for lane in self.lanes() {
            if lane >= end {
                end = (lane / size + 1) * size;
                runs.add(&Mask::below(end).without(&Mask::below(end - size)));
            }
        }
        runs
    }

    /// Takes out the lanes that are in `other` too, and returns them.
    pub fn remove(&mut self, other: &Mask) -> Mask {
        self.retain(|chunk| !other.chunks[chunk])
    }

    fn without(mut self, other: &Mask) -> Mask {
        self.remove(other);
        self
    }

    /// The lowest lane.
    pub fn first(&self) -> Option<usize> {
        self.chunks().next().map(|(chunk, lanes)| chunk * CHUNK + lanes.trailing_zeros() as usize)
    }

    /// Each chunk that is not empty, with a bit for each of its lanes that is in the set.
    #[inline(always)]
    pub fn chunks(&self) -> impl Iterator<Item = (usize, u32)> {
        Ones(self.occupied).map(|chunk| (chunk, self.chunks[chunk % CHUNKS]))
    }

    pub fn add(&mut self, other: &Mask) {
        self.chunks.iter_mut().zip(other.chunks).for_each(|(lanes, more)| *lanes |= more);
        self.occupied |= other.occupied;
    }

    /// Keeps the lanes that `kept` gives for each chunk, and returns the others.
    #[inline]
    pub fn retain(&mut self, kept: impl Fn(usize) -> u32) -> Mask {
        let mut others = Mask::default();
        for chunk in Ones(self.occupied) {
            let (lanes, kept) = (self.chunks[chunk], kept(chunk));
            self.set(chunk, lanes & kept);
            others.set(chunk, lanes & !kept);
        }
        others
    }

    /// Drops the lanes from `end` on.
    pub fn truncate(&mut self, end: usize) {
        let kept = Mask::below(end);
        self.retain(|chunk| kept.chunks[chunk]);
    }

    #[inline]
    fn set(&mut self, chunk: usize, lanes: u32) {
        self.chunks[chunk] = lanes;
        self.occupied = self.occupied & !(1 << chunk) | u32::from(lanes != 0) << chunk;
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
