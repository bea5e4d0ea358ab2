//! The register files, which hold each value's zero-extended bits for each lane.

use kernel_ir::Type;

use super::mask::{CHUNK, CHUNKS, Mask};

/// One of the two files. Keeping small types out of 64-bit lanes doubles what a vector holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Narrow,
    Wide,
}

impl Width {
    pub fn of(ty: Type) -> Width {
        if ty.size() == 8 { Width::Wide } else { Width::Narrow }
    }
}

/// A run of chunks in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub width: Width,
    first: u32,
    /// Zero for a uniform register, whose one chunk serves the whole batch. Else one.
    stride: u8,
}

impl Register {
    /// Whether it holds a value that is the same for the whole launch.
    pub fn is_uniform(self) -> bool {
        self.stride == 0
    }

    #[inline(always)]
    fn position(self, chunk: usize) -> usize {
        self.first as usize + chunk * self.stride as usize
    }
}

/// The registers that have been handed out.
#[derive(Default)]
pub struct FileSizes {
    /// How many chunks each file needs.
    chunks: [u32; 2],
    varying: Vec<Register>,
}

impl FileSizes {
    /// A new register with a value for each lane.
    pub fn varying(&mut self, width: Width) -> Register {
        let register = self.reserve(width, 1, CHUNKS as u32);
        self.varying.push(register);
        register
    }

    /// A new register with one value for all lanes.
    pub fn uniform(&mut self, width: Width) -> Register {
        self.reserve(width, 0, 1)
    }

    fn reserve(&mut self, width: Width, stride: u8, chunks: u32) -> Register {
        let first = self.chunks[width as usize];
        self.chunks[width as usize] += chunks;
        Register { width, first, stride }
    }
}

/// What a file holds for one lane.
pub trait Word: Copy + Default + Into<u64> {
    fn from_low_bits(bits: u64) -> Self;
    fn file(registers: &Registers) -> &[[Self; CHUNK]];
    fn file_mut(registers: &mut Registers) -> &mut [[Self; CHUNK]];
}

macro_rules! word {
    ($word:ty, $file:ident) => {
        impl Word for $word {
            #[inline(always)]
            fn from_low_bits(bits: u64) -> Self {
                bits as $word
            }
            #[inline(always)]
            fn file(registers: &Registers) -> &[[Self; CHUNK]] {
                &registers.$file
            }
            #[inline(always)]
            fn file_mut(registers: &mut Registers) -> &mut [[Self; CHUNK]] {
                &mut registers.$file
            }
        }
    };
}
word!(u32, narrow);
word!(u64, wide);

/// Each lane's bit in a chunk's mask. Baseline x86-64 cannot shift a vector's lanes by different
/// counts, so loops that test or gather these bits vectorise only with a table.
const LANE_BITS: [u32; CHUNK] = {
    let mut bits = [0; CHUNK];
    let mut lane = 0;
    while lane < CHUNK {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

#[derive(Clone)]
pub struct Registers {
    narrow: Vec<[u32; CHUNK]>,
    wide: Vec<[u64; CHUNK]>,
}

impl Registers {
    pub fn new(&FileSizes { chunks: [narrow, wide], .. }: &FileSizes) -> Registers {
        Registers {
            narrow: vec![[0; CHUNK]; narrow as usize],
            wide: vec![[0; CHUNK]; wide as usize],
        }
    }

    #[inline(always)]
    pub fn chunk<W: Word>(&self, register: Register, chunk: usize) -> &[W; CHUNK] {
        &W::file(self)[register.position(chunk)]
    }

    #[inline(always)]
    pub fn chunk_mut<W: Word>(&mut self, register: Register, chunk: usize) -> &mut [W; CHUNK] {
        &mut W::file_mut(self)[register.position(chunk)]
    }

    /// Sets the first lanes of a varying register to what `fill` writes.
    pub fn set_lanes(&mut self, register: Register, lanes: usize, fill: impl FnOnce(&mut [u64])) {
        let chunks = register.position(0)..register.position(CHUNKS);
        if register.width == Width::Wide {
            return fill(&mut self.wide[chunks].as_flattened_mut()[..lanes]);
        }
        let mut bits = [[0; CHUNK]; CHUNKS];
        fill(&mut bits.as_flattened_mut()[..lanes]);
        self.narrow[chunks].copy_from_slice(&bits.map(|chunk| chunk.map(u32::from_low_bits)));
    }

    /// One lane of either width.
    pub fn lane(&self, register: Register, lane: usize) -> u64 {
        match register.width {
            Width::Narrow => self.chunk::<u32>(register, lane / CHUNK)[lane % CHUNK].into(),
            Width::Wide => self.chunk::<u64>(register, lane / CHUNK)[lane % CHUNK],
        }
    }

    /// Sets one lane of either width.
    pub fn set_lane(&mut self, register: Register, lane: usize, bits: u64) {
        match register.width {
            Width::Narrow => self.chunk_mut(register, lane / CHUNK)[lane % CHUNK] = bits as u32,
            Width::Wide => self.chunk_mut(register, lane / CHUNK)[lane % CHUNK] = bits,
        }
    }

    /// Gives the lanes in `mask` all the values that they have in `saved`.
    pub fn restore(&mut self, saved: &Registers, files: &FileSizes, mask: &Mask) {
        for &register in &files.varying {
            match register.width {
                Width::Narrow => {
                    self.blend::<u32>(register, mask, |_, chunk| *saved.chunk(register, chunk))
                }
                Width::Wide => {
                    self.blend::<u64>(register, mask, |_, chunk| *saved.chunk(register, chunk))
                }
            }
        }
    }

    /// A chunk of either width.
    pub fn read(&self, register: Register, chunk: usize) -> [u64; CHUNK] {
        match register.width {
            Width::Narrow => self.chunk::<u32>(register, chunk).map(u64::from),
            Width::Wide => *self.chunk(register, chunk),
        }
    }

    /// Sets a chunk of either width.
    pub fn write(&mut self, register: Register, chunk: usize, bits: &[u64; CHUNK]) {
        match register.width {
            Width::Narrow => *self.chunk_mut(register, chunk) = bits.map(u32::from_low_bits),
            Width::Wide => *self.chunk_mut(register, chunk) = *bits,
        }
    }

    /// A bit for each lane of a chunk in which a `Bool` is true.
    pub fn truths(&self, register: Register, chunk: usize) -> u32 {
        let lanes = self.chunk::<u32>(register, chunk).iter().zip(&LANE_BITS);
        lanes.fold(0, |truths, (truth, bit)| truths | truth.wrapping_neg() & bit)
    }

    /// Copies the lanes in `mask`, and no others.
    pub fn copy(&mut self, from: Register, to: Register, mask: &Mask) {
        match to.width {
            Width::Narrow => self.blend::<u32>(to, mask, |own, chunk| *own.chunk(from, chunk)),
            Width::Wide => self.blend::<u64>(to, mask, |own, chunk| *own.chunk(from, chunk)),
        }
    }

    fn blend<W: Word>(
        &mut self,
        to: Register,
        mask: &Mask,
        new: impl Fn(&Self, usize) -> [W; CHUNK],
    ) {
        for (chunk, lanes) in mask.chunks() {
            let new = new(self, chunk);
            let old = self.chunk_mut::<W>(to, chunk);
            if lanes == u32::MAX {
                *old = new;
                continue;
            }
            for lane in 0..CHUNK {
                old[lane] = choose(lanes & LANE_BITS[lane] != 0, new[lane], old[lane]);
            }
        }
    }
}

/// `if condition { a } else { b }`, in a form that never compiles to a branch.
#[inline(always)]
pub fn choose<W: Word>(condition: bool, a: W, b: W) -> W {
    let ones = u64::from(condition).wrapping_neg();
    W::from_low_bits(a.into() & ones | b.into() & !ones)
}
