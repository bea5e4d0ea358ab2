//! Each value of a batch, in the cheapest form that describes it.

use std::mem::MaybeUninit;
use std::ptr;

use super::affine::Affine;
use super::isa::Isa;
use super::mask::{CHUNK, CHUNKS, LANE_BITS, LANES, Mask, Ones};
use super::running::Running;

/// An index into a program's [`Declaration`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u32);

/// What a register holds for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A bit.
    Flag,
    /// 32 bits, or fewer that are zero-extended.
    Narrow,
    /// 64 bits.
    Wide,
}

impl Class {
    fn size(self) -> usize {
        match self {
            Class::Flag => 0,
            Class::Narrow => 4,
            Class::Wide => 8,
        }
    }
}

/// A register.
#[derive(Clone, Copy)]
pub struct Declaration {
    /// What it holds.
    pub class: Class,
    /// Whether it is set only before the first batch, to one value for all lanes.
    pub is_fixed: bool,
}

/// How a register holds its value. The bitwise or of two is the more general.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Form {
    Uniform = 0,
    Affine = 1,
    Lanes = 3,
}

/// What a lane of a register can be read as.
pub trait Word: Copy {
    const IS_WIDE: bool = size_of::<Self>() == 8;
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! words {
    ($($word:ty: $bits:ty),*) => {$(
        impl Word for $word {
            #[inline(always)]
            fn of(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $bits).to_ne_bytes())
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }
    )*};
}
words!(u32: u32, i32: u32, f32: u32, u64: u64, i64: u64, f64: u64);

/// Where each lane's word can be read, for all the chunks of a batch.
#[derive(Clone, Copy)]
pub struct Lanes {
    start: *const u8,
    /// Zero if one chunk serves for all, and else all ones.
    wrap: usize,
}

impl Lanes {
    const NOWHERE: Lanes = Lanes { start: ptr::null(), wrap: 0 };

    #[inline(always)]
    pub fn from(start: *const u8) -> Lanes {
        Lanes { start, wrap: usize::MAX }
    }

    #[inline(always)]
    pub fn chunk<W>(self, chunk: usize) -> *const [W; CHUNK] {
        self.start.wrapping_add((chunk * size_of::<[W; CHUNK]>()) & self.wrap).cast()
    }

    #[inline(always)]
    pub fn lane<W>(self, lane: usize) -> *const W {
        self.start.cast::<W>().wrapping_add(lane & self.wrap)
    }
}

/// A register. The parts of its value stand apart, since a load that spans two fresh stores would have to wait for them.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Cell {
    base: u64,
    /// Room for a word for each lane, or for one chunk if it is fixed. Registers of one class may trade theirs.
    home: *mut u8,
    step: u64,
    pub form: Form,
    pub class: Class,
    is_fixed: bool,
    jump: u64,
    /// Its words, at home or in memory that nothing writes. In other forms than `Lanes` this may be nowhere.
    lanes: Lanes,
}

impl Cell {
    /// Its value, unless the form is `Lanes`. A uniform flag is zero or one.
    #[inline(always)]
    pub fn affine(&self) -> Affine {
        Affine { base: self.base, step: self.step, jump: self.jump }
    }

    /// A flag's value, if that is known to be the same in all running lanes.
    #[inline(always)]
    pub fn truth(&self) -> Option<bool> {
        (self.form == Form::Uniform).then_some(self.base != 0)
    }

    /// Whether two have the same value without a look at their lanes.
    fn is_like(&self, other: &Cell) -> bool {
        self.form != Form::Lanes && other.form != Form::Lanes && self.affine() == other.affine()
    }

    #[inline(always)]
    fn is_at_home(&self) -> bool {
        self.form == Form::Lanes && self.lanes.start == self.home
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "it is read through pointers")] [u64; 8]);

/// The registers of a batch, and the lanes that are running.
///
/// Whatever sets a register may leave anything in the lanes that are not running, but for [`Registers::merge`].
/// Each [`Register`] that it is given must be one that it has declared, of the class that is expected:
/// [`Core::new`](super::Core::new) asks for that promise.
pub struct Registers {
    pub running: Running,
    pub isa: Isa,
    /// How many chunks the longest batch has.
    pub chunks: usize,
    cells: Vec<Cell>,
    /// By register, for the flags whose form is `Lanes`.
    flags: Vec<Mask>,
    /// The homes, which are reached through the cells alone.
    storage: Vec<Line>,
    /// Where a step's uniform operands are spread over a chunk.
    spread: [[Line; CHUNK / 8]; 3],
}

// SAFETY: its pointers lead into its own storage, or to memory that nothing writes.
unsafe impl Send for Registers {}

impl Registers {
    pub fn new(declarations: &[Declaration], lanes: usize, isa: Isa) -> Registers {
        let chunks = lanes.div_ceil(CHUNK);
        let lines = |it: &Declaration| {
            it.class.size() * CHUNK * if it.is_fixed { 1 } else { chunks } / size_of::<Line>()
        };
        let mut storage = vec![Line([0; 8]); declarations.iter().map(lines).sum()];
        let mut next = storage.as_mut_ptr();
        let cells = declarations.iter().map(|declaration @ &Declaration { class, is_fixed }| {
            let home = next.cast();
            next = next.wrapping_add(lines(declaration));
            let (lanes, form) = (Lanes::NOWHERE, Form::Uniform);
            Cell { base: 0, step: 0, jump: 0, lanes, home, form, class, is_fixed }
        });
        Registers {
            running: Running::all(lanes),
            isa,
            chunks,
            cells: cells.collect(),
            flags: vec![Mask::NONE; declarations.len()],
            storage,
            spread: [[Line([0; 8]); _]; _],
        }
    }

    #[inline(always)]
    pub fn cell(&self, register: Register) -> &Cell {
        // SAFETY: the register was declared.
        unsafe { self.cells.get_unchecked(register.0 as usize) }
    }

    #[inline(always)]
    fn cell_mut(&mut self, register: Register) -> &mut Cell {
        // SAFETY: the register was declared.
        unsafe { self.cells.get_unchecked_mut(register.0 as usize) }
    }

    #[inline(always)]
    pub fn flag(&self, register: Register) -> Mask {
        match self.cell(register).truth() {
            Some(truth) => Mask::all_if(truth),
            // SAFETY: the register was declared.
            None => unsafe { *self.flags.get_unchecked(register.0 as usize) },
        }
    }

    /// A flag's value, if it is the same in all running lanes.
    #[inline(always)]
    pub fn agreement(&self, register: Register) -> Option<bool> {
        self.cell(register).truth().or_else(|| {
            let (truths, running) = (self.flag(register), self.running.mask);
            if (running & !truths).is_empty() {
                Some(true)
            } else {
                (running & truths).is_empty().then_some(false)
            }
        })
    }

    #[inline(always)]
    pub fn set_flag(&mut self, register: Register, truths: Mask) {
        self.cell_mut(register).form = Form::Lanes;
        // SAFETY: the register was declared.
        unsafe { *self.flags.get_unchecked_mut(register.0 as usize) = truths };
    }

    #[inline(always)]
    pub fn set_uniform(&mut self, register: Register, bits: u64) {
        self.set_affine(register, Affine::uniform(bits));
    }

    #[inline(always)]
    pub fn set_affine(&mut self, register: Register, affine: Affine) {
        let cell = self.cell_mut(register);
        Affine { base: cell.base, step: cell.step, jump: cell.jump } = affine;
        cell.form = if affine.is_uniform() { Form::Uniform } else { Form::Affine };
        cell.lanes.start = ptr::null();
    }

    /// Gives the home of a register that is not fixed, in which the caller will put its lanes.
    #[inline(always)]
    pub fn set_lanes<W>(&mut self, register: Register) -> *mut W {
        let cell = self.cell_mut(register);
        (cell.form, cell.lanes) = (Form::Lanes, Lanes::from(cell.home));
        cell.home.cast()
    }

    /// # Safety
    ///
    /// Until the launch ends, there is a word for each lane of the longest batch at `start`, and nothing writes it.
    #[inline(always)]
    pub unsafe fn borrow(&mut self, register: Register, start: *const u8) {
        let cell = self.cell_mut(register);
        (cell.form, cell.lanes) = (Form::Lanes, Lanes::from(start));
    }

    /// A register's lanes as one of a step's three operands. They last until the step ends.
    #[inline(always)]
    pub fn lanes(&mut self, register: Register, operand: usize) -> Lanes {
        match self.cell(register).lanes {
            lanes if lanes.start.is_null() => self.write_out(register, operand),
            lanes => lanes,
        }
    }

    #[inline(never)]
    fn write_out(&mut self, register: Register, operand: usize) -> Lanes {
        let cell = *self.cell(register);
        if cell.form == Form::Affine {
            self.fill(register, cell.home, self.chunks);
            self.cell_mut(register).lanes = Lanes::from(cell.home);
            return Lanes::from(cell.home);
        }
        let start =
            if cell.is_fixed { cell.home } else { self.spread[operand].as_mut_ptr().cast() };
        self.fill(register, start, 1);
        let lanes = Lanes { start, wrap: 0 };
        if cell.is_fixed {
            self.cell_mut(register).lanes = lanes;
        }
        lanes
    }

    /// Writes the first chunks of a register that is not in the form `Lanes`, where there is room for them.
    #[inline(always)]
    fn fill(&self, register: Register, to: *mut u8, chunks: usize) {
        #[inline(always)]
        fn fill<W: Word>(registers: &Registers, affine: Affine, to: *mut u8, chunks: usize) {
            let rows = registers.running.rows;
            registers.isa.run(
                #[inline(always)]
                move || {
                    // SAFETY: there is room, and no other reference to it.
                    let to =
                        unsafe { std::slice::from_raw_parts_mut(to.cast::<W>(), chunks * CHUNK) };
                    if affine.is_uniform() {
                        let chunk = [W::of(affine.base); CHUNK];
                        to.as_chunks_mut().0.fill(chunk);
                    } else if affine.jump == 0 {
                        let mut next = affine.base;
                        for word in to {
                            (*word, next) = (W::of(next), next.wrapping_add(affine.step));
                        }
                    } else {
                        for (lane, word) in (0..).zip(to) {
                            *word = W::of(affine.at(lane, rows.of(lane)));
                        }
                    }
                },
            );
        }
        let cell = self.cell(register);
        match cell.class {
            Class::Wide => fill::<u64>(self, cell.affine(), to, chunks),
            _ => fill::<u32>(self, cell.affine(), to, chunks),
        }
    }

    /// One lane of a register of any class.
    #[inline]
    pub fn lane(&self, register: Register, lane: usize) -> u64 {
        let cell = self.cell(register);
        assert!(lane < self.chunks * CHUNK);
        let affine = || cell.affine().at(lane as u32, self.running.rows.of(lane as u32));
        match (cell.class, cell.form) {
            (Class::Flag, _) => self.flag(register).has(lane).into(),
            (Class::Narrow, Form::Lanes) => {
                // SAFETY: the batch has that lane.
                unsafe { cell.lanes.lane::<u32>(lane).read_unaligned() }.into()
            }
            // SAFETY: likewise.
            (Class::Wide, Form::Lanes) => unsafe { cell.lanes.lane::<u64>(lane).read_unaligned() },
            (Class::Narrow, _) => (affine() as u32).into(),
            (Class::Wide, _) => affine(),
        }
    }

    /// Sets each running lane of a register of words to what `bits` gives, which may read any register.
    #[inline(always)]
    pub fn set_each(&mut self, register: Register, mut bits: impl FnMut(&Registers, usize) -> u64) {
        let mut words = [MaybeUninit::uninit(); LANES];
        let mask = self.running.mask;
        mask.lanes().for_each(|lane| _ = words[lane % LANES].write(bits(self, lane)));
        let (home, class) = (self.set_lanes::<u8>(register), self.cell(register).class);
        // SAFETY: the same lanes were written above, and the home has room for them.
        mask.lanes().for_each(|lane| unsafe {
            match (class, words[lane % LANES].assume_init()) {
                (Class::Wide, word) => home.cast::<u64>().add(lane).write(word),
                (_, word) => home.cast::<u32>().add(lane).write(word as u32),
            }
        });
    }

    /// Gives `to` the value of `from`. If that `is_spent`, it may be left with any other.
    #[inline(always)]
    pub fn assign(&mut self, to: Register, from: Register, is_spent: bool) {
        let source = *self.cell(from);
        if source.form != Form::Lanes {
            self.set_affine(to, source.affine());
        } else if source.class == Class::Flag {
            self.set_flag(to, self.flag(from));
        } else if !source.is_at_home() {
            let cell = self.cell_mut(to);
            (cell.form, cell.lanes) = (Form::Lanes, source.lanes);
        } else if is_spent {
            self.cell_mut(from).home = std::mem::replace(&mut self.cell_mut(to).home, source.home);
            self.set_lanes::<u8>(from);
            self.set_lanes::<u8>(to);
        } else {
            let chunk = CHUNK * source.class.size();
            let start = self.running.chunks.trailing_zeros() as usize * chunk;
            let end = (self.running.chunks.ilog2() as usize + 1) * chunk;
            // SAFETY: both homes have room for every chunk of the class.
            unsafe {
                self.set_lanes::<u8>(to).add(start).copy_from(source.home.add(start), end - start)
            };
        }
    }

    /// Gives `to` the value of `from` in the running lanes, and keeps it in the others.
    #[inline(never)]
    pub fn merge(&mut self, to: Register, from: Register) {
        let (old, mask) = (self.cell(to), self.running.mask);
        if old.is_like(self.cell(from)) {
            return;
        }
        if old.class == Class::Flag {
            self.set_flag(to, self.flag(to) & !mask | self.flag(from) & mask);
        } else {
            let new = self.lanes(from, 0);
            let old = self.bring_home(to);
            self.blend(to, mask, new, old);
        }
    }

    /// Puts all the lanes of a register that is not fixed in its home.
    fn bring_home(&mut self, register: Register) -> Lanes {
        let cell = *self.cell(register);
        if cell.lanes.start.is_null() {
            self.fill(register, cell.home, self.chunks);
        } else if cell.lanes.start != cell.home {
            // SAFETY: both have every chunk.
            unsafe {
                cell.home.copy_from(cell.lanes.start, self.chunks * CHUNK * cell.class.size())
            };
        }
        Lanes::from(self.set_lanes::<u8>(register))
    }

    /// Sets the running chunks of a register of words from `then` in the lanes of `mask`, and from `otherwise` in the rest.
    pub fn blend(&mut self, to: Register, mask: Mask, then: Lanes, otherwise: Lanes) {
        #[inline(always)]
        fn blend<W: Word>(
            registers: &mut Registers,
            to: Register,
            mask: &Mask,
            [a, b]: [Lanes; 2],
        ) {
            let (to, chunks) = (registers.set_lanes::<[W; CHUNK]>(to), registers.running.chunks);
            registers.isa.run(
                #[inline(always)]
                move || {
                    for chunk in Ones(chunks) {
                        // SAFETY: all three have every chunk.
                        let [a, b] =
                            [a, b].map(|it| unsafe { it.chunk::<W>(chunk).read_unaligned() });
                        let (bits, mut words) = (mask.0[chunk % CHUNKS], b);
                        for lane in 0..CHUNK {
                            let ones = u64::from(bits & LANE_BITS[lane] != 0).wrapping_neg();
                            words[lane] = W::of(a[lane].bits() & ones | b[lane].bits() & !ones);
                        }
                        // SAFETY: as above.
                        unsafe { to.add(chunk).write(words) };
                    }
                },
            );
        }
        match self.cell(to).class {
            Class::Wide => blend::<u64>(self, to, &mask, [then, otherwise]),
            _ => blend::<u32>(self, to, &mask, [then, otherwise]),
        }
    }

    /// A copy, with homes of its own.
    pub fn save(&self) -> Registers {
        let (mut storage, mut cells) = (self.storage.clone(), self.cells.clone());
        for cell in &mut cells {
            let offset = cell.home.addr() - self.storage.as_ptr().addr();
            let home = storage.as_mut_ptr().cast::<u8>().wrapping_add(offset);
            if cell.lanes.start == cell.home {
                cell.lanes.start = home;
            }
            cell.home = home;
        }
        Registers { cells, flags: self.flags.clone(), storage, ..*self }
    }

    /// Gives the running lanes that are in `mask` all the values that they have in `saved`.
    pub fn restore(&mut self, mut saved: Registers, mask: Mask) {
        for register in (0..self.cells.len() as u32).map(Register) {
            let old = self.cell(register);
            if old.is_like(saved.cell(register)) {
                continue;
            }
            if old.class == Class::Flag {
                self.set_flag(register, self.flag(register) & !mask | saved.flag(register) & mask);
            } else {
                let (new, old) = (saved.lanes(register, 0), self.bring_home(register));
                self.blend(register, mask, new, old);
            }
        }
    }
}
