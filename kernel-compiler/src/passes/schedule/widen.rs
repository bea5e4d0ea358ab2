//! Makes wide accesses of [neighbouring](super::neighbours) ones, as when a thread copies a small
//! array or takes several elements in a row.
//!
//! A vector must lie at a multiple of its size. Where the index shows that and only the slice's
//! start is in doubt, the narrow variant demands an aligned slice. Otherwise a test chooses between
//! the two forms, unless it would divide neighbouring threads.

use std::ops::Range;

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CompareOp, Def, Exit, Function, IdMap, Inst, Module, Op,
    Precondition, Region, Root, Stage, Type, Value,
};

use super::alignment::{Alignments, LowBits};
use super::neighbours::{self, Member, Neighbours};
use super::pack::Packer;
use super::plan::{VECTOR_SIZE, WORD_SIZE};
use crate::passes::rewrite::{Renaming, twins};

/// Gives whether it widened anything. It may add to the module's preconditions.
pub(super) fn run(module: &mut Module, f: &mut Function) -> bool {
    if !has_neighbours(module, f, &f.body) {
        return false;
    }
    let mut body = std::mem::take(&mut f.body);
    let bits = Alignments::of(f, &body);
    let (packer, loaded) = Default::default();
    let mut widener = Widener { module, bits, packer, loaded, may_test: true, changed: false };
    widener.region(f, &mut body);
    widener.loaded.apply(f, &mut body);
    f.body = body;
    widener.changed
}

fn has_neighbours(module: &Module, f: &Function, region: &Region) -> bool {
    let mut has = !neighbours::find(module, f, &region.insts).is_empty();
    for inst in &region.insts {
        inst.regions(|inner| has = has || has_neighbours(module, f, inner));
    }
    has
}

struct Widener<'m> {
    module: &'m mut Module,
    bits: IdMap<Value, LowBits>,
    packer: Packer,
    /// What stands for the results of the loads that are gone.
    loaded: Renaming,
    /// False in a loop that has tested its alignments once for all.
    may_test: bool,
    changed: bool,
}

/// Aligned bytes, and the accesses inside them in the order of their offsets.
struct Vector {
    bytes: Range<u32>,
    members: Vec<Member>,
}

impl Widener<'_> {
    fn region(&mut self, f: &mut Function, region: &mut Region) {
        let sets = neighbours::find(self.module, f, &region.insts);
        for inst in &mut region.insts {
            let is_unrolled = inst.label().is_some_and(|label| f.is_unrolled(label));
            let tested = self.may_test;
            self.may_test &= !is_unrolled;
            inst.regions_mut(|inner| self.region(f, inner));
            self.may_test = tested;
        }
        if sets.is_empty() {
            return;
        }
        let mut places: Vec<Vec<Inst>> = region.insts.drain(..).map(|inst| vec![inst]).collect();
        for set in sets {
            self.widen(f, &set, &mut places);
        }
        region.insts = places.into_iter().flatten().collect();
    }

    fn widen(&mut self, f: &mut Function, set: &Neighbours, places: &mut [Vec<Inst>]) {
        let Address { base: Base::Root(root), index, scale, .. } = set.at else { return };
        let low = match index {
            Some(index) => self.bits.get(index).copied().unwrap_or(LowBits { zeros: 0, steady: 0 }),
            None => LowBits { zeros: 4, steady: 4 },
        };
        let size = |bits: u32| 1 << (bits + scale.trailing_zeros()).min(VECTOR_SIZE.ilog2());
        let (mut sure, likely) = (size(low.zeros), size(low.steady));
        let mut precondition = None;
        if let Root::Buffer(param) = root {
            let param = self.module.signature.param(param);
            let start = param.layout.align();
            match self.module.stage {
                Stage::Scheduled(schedule) if schedule.narrow && sure > start => {
                    precondition = Some((start, Precondition::Aligned(param.offset)))
                }
                _ => sure = sure.min(start),
            }
        } else if let Root::Shared(id) = root {
            sure = sure.min(self.module.shared[id].align);
        }

        // Only the widest access is worth a test.
        let tested = match root {
            Root::Buffer(_) if sure < likely && self.may_test => {
                self.vectors(f, set, VECTOR_SIZE..=likely)
            }
            _ => Vec::new(),
        };
        if !tested.is_empty() {
            return self.emit_tested(f, set, &tested, places);
        }
        for vector in self.vectors(f, set, WORD_SIZE..=sure) {
            let size = vector.bytes.len() as u32;
            if let Some((_, precondition)) = precondition.take_if(|(start, _)| size > *start)
                && !self.module.preconditions.contains(&precondition)
            {
                self.module.preconditions.push(precondition);
            }
            let (place, _) = self.remove(set, &vector.members, places);
            let mut b = Builder::new(f);
            let values = self.access(&mut b, set, &vector);
            vector
                .members
                .iter()
                .zip(values)
                .for_each(|(old, new)| self.loaded.set(old.value, new));
            places[place] = b.insts;
        }
    }

    /// The vectors with these sizes that take the place of two or more accesses, widest first.
    fn vectors(
        &self,
        f: &Function,
        set: &Neighbours,
        sizes: std::ops::RangeInclusive<u32>,
    ) -> Vec<Vector> {
        let mut members = set.members.clone();
        members.sort_by_key(|member| member.bytes.start);
        // All that lies between two loads is in bounds, and so is the whole of an element.
        let granule = match set.at.base {
            Base::Root(Root::Buffer(param)) => self.module.signature.param(param).layout.size(),
            _ => 1,
        };
        let is_whole = set.at.index.is_none() || set.at.scale.is_multiple_of(granule);
        let granule = if is_whole { granule.max(1) } else { 1 };
        let start = members[0].bytes.start / granule * granule;
        let end = members[members.len() - 1].bytes.end.next_multiple_of(granule);

        let mut vectors = Vec::new();
        for size in [16, 8, 4].into_iter().filter(|size| sizes.contains(size)) {
            let mut rest = Vec::new();
            for inside in members.chunk_by(|a, b| a.bytes.start / size == b.bytes.start / size) {
                let first = inside[0].bytes.start / size * size;
                let bytes = first..first + size;
                let used: u32 = inside.iter().map(|member| member.bytes.len() as u32).sum();
                let is_natural = |member: &Member| {
                    let size = f.ty(member.value).size();
                    member.bytes.start.is_multiple_of(size) && member.bytes.end <= bytes.end
                };
                let is_filled = match set.stores {
                    true => used == size,
                    false => 2 * used > size && start <= bytes.start && bytes.end <= end,
                };
                if inside.len() > 1 && is_filled && inside.iter().all(is_natural) {
                    vectors.push(Vector { bytes, members: inside.to_vec() });
                } else {
                    rest.extend_from_slice(inside);
                }
            }
            members = rest;
        }
        vectors
    }

    /// Takes accesses out of the code. Gives the place where all can be made, and them.
    fn remove(
        &mut self,
        set: &Neighbours,
        members: &[Member],
        places: &mut [Vec<Inst>],
    ) -> (usize, Vec<Inst>) {
        self.changed = true;
        let positions = || members.iter().map(|member| member.position);
        let place = if set.stores { positions().max() } else { positions().min() };
        let insts = positions().flat_map(|position| std::mem::take(&mut places[position]));
        (place.expect("a vector has members"), insts.collect())
    }

    fn emit_tested(
        &mut self,
        f: &mut Function,
        set: &Neighbours,
        vectors: &[Vector],
        places: &mut [Vec<Inst>],
    ) {
        let Base::Root(Root::Buffer(param)) = set.at.base else { return };
        let members: Vec<_> = vectors.iter().flat_map(|vector| vector.members.clone()).collect();
        let (place, insts) = self.remove(set, &members, places);
        let mut b = Builder::new(f);
        let mut address = b.op(Type::I32, Op::Argument(self.module.signature.param(param).offset));
        if let Some(index) = self.unaligned_part(b.function, set.at) {
            let index = b.resize(index, Type::I32, false);
            let bytes = b.binary_with(BinaryOp::Mul, index, set.at.scale.into());
            address = b.binary(BinaryOp::Add, address, bytes);
        }
        let excess = b.binary_with(BinaryOp::And, address, (VECTOR_SIZE - 1).into());
        let (condition, label) = (b.compare_with(CompareOp::Eq, excess, 0), b.function.label());

        let loaded: Vec<_> = members.iter().filter(|_| !set.stores).map(|it| it.value).collect();
        let results = twins(b.function, &loaded);
        self.loaded.set_all(&loaded, &results);
        let apart = Region { insts, exit: Exit::Break(label, loaded) };
        let otherwise = Renaming::default().copy_region(b.function, &apart);
        let then = b.region(|b| {
            Exit::Break(label, vectors.iter().flat_map(|it| self.access(b, set, it)).collect())
        });
        // Its words are not in scope after the arm.
        self.packer = Packer::default();
        b.insts.push(Inst::If { label, results, condition, then, otherwise });
        places[place] = b.insts;
    }

    /// An index without the terms that are sure to be whole vectors. In a loop, the rest is often fixed.
    fn unaligned_part(&self, f: &Function, at: Address) -> Option<Value> {
        let is_aligned = |value| {
            let zeros = self.bits.get(value).map_or(0, |bits| bits.zeros);
            zeros + at.scale.trailing_zeros() >= VECTOR_SIZE.ilog2()
        };
        let mut index = at.index.filter(|&index| !is_aligned(index))?;
        while let Def::Op(Op::Binary(BinaryOp::Add, a, b)) = f.def(index)
            && (is_aligned(a) || is_aligned(b))
        {
            index = if is_aligned(a) { b } else { a };
        }
        Some(index)
    }

    /// Appends one wide access. Gives what a load gives each member.
    fn access(&mut self, b: &mut Builder, set: &Neighbours, vector: &Vector) -> Vec<Value> {
        let (at, source) = (Address { offset: vector.bytes.start, ..set.at }, set.source);
        let mut values: Vec<_> = vector.members.iter().map(|member| member.value).collect();
        let first = b.function.ty(values[0]);
        let is_plain =
            first.size() >= WORD_SIZE && values.iter().all(|&v| b.function.ty(v) == first);
        let word = if is_plain { first } else { Type::I32 };
        if set.stores {
            if !is_plain {
                values = self.packer.words(b, &values, word);
                self.packer = Packer::default();
            }
            b.insts.push(Inst::Store { values, to: at, source });
            return Vec::new();
        }
        let count = vector.bytes.len() as u32 / word.size();
        let words: Vec<_> = (0..count).map(|_| b.function.bound(word)).collect();
        b.insts.push(Inst::Load { results: words.clone(), from: at, source });
        let extract = |member: &Member| {
            let (offset, ty) =
                (member.bytes.start - vector.bytes.start, b.function.ty(member.value));
            let words = &words[(offset / word.size()) as usize..];
            if is_plain {
                return words[0];
            }
            let words = &words[..ty.size().div_ceil(WORD_SIZE) as usize];
            self.packer.extract(b, words, offset % WORD_SIZE, ty)
        };
        vector.members.iter().map(extract).collect()
    }
}
