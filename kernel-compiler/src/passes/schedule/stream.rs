//! Serves the lanes' scalar accesses with vector ones.
//!
//! A load fetches the widest aligned vector around it that is known to be in bounds, and later loads
//! share that. Stores wait until something could tell, and then go out as the widest vectors that
//! they fill completely, so no byte is written that the lanes did not write.

use std::collections::BTreeMap;
use std::ops::Range;

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CompareOp, Exit, Id, Inst, Op, ParamId, Root, SourceId, Type,
    Value,
};

use super::pack::Packer;
use super::plan::{Fusion, Stream};
use crate::passes::rewrite::Renaming;

pub(super) struct Streams<'a> {
    states: Vec<State<'a>>,
    packer: Packer,
}

struct State<'a> {
    stream: &'a Stream,
    lanes: u32,
    /// The stream's index in the first lane.
    index: Value,
    in_bounds: Option<Range<i64>>,
    /// The words that have been loaded, by offset.
    words: BTreeMap<i64, Value>,
    /// The scalars that wait to be stored, by offset. They do not overlap.
    pending: BTreeMap<i64, Value>,
    /// Where the latest access stands in the user's code.
    source: SourceId,
}

impl<'a> Streams<'a> {
    pub fn new(plan: &'a Fusion, first_lane: &Renaming) -> Self {
        let state = |stream: &'a Stream| State {
            stream,
            lanes: plan.lanes,
            index: first_lane.get(stream.index),
            in_bounds: None,
            words: BTreeMap::new(),
            pending: BTreeMap::new(),
            source: SourceId::new(0),
        };
        Streams { states: plan.streams.iter().map(state).collect(), packer: Packer::default() }
    }

    /// Notes that every lane is sure to make an access. All bytes between two such are in bounds.
    pub fn expect(&mut self, stream: usize, offset: i64, ty: Type) {
        let state = &mut self.states[stream];
        let granule = i64::from(state.stream.granule);
        let last = offset + i64::from((state.lanes - 1) * state.stream.stride + ty.size() - 1);
        let (start, end) = (round_down(offset, granule), round_down(last, granule) + granule);
        let known = state.in_bounds.get_or_insert(start..end);
        *known = known.start.min(start)..known.end.max(end);
    }

    /// Runs a load or store for all lanes.
    pub fn access(
        &mut self,
        b: &mut Builder,
        stream: usize,
        offset: i64,
        inst: &Inst,
        lanes: &mut [Renaming],
    ) {
        // Two streams of one buffer may be any distance apart.
        let own = self.states[stream].stream;
        self.flush(b, |other| other.buffer == own.buffer && !std::ptr::eq(other, own));
        let state = &mut self.states[stream];
        let lanes = lanes.iter_mut().zip((offset..).step_by(own.stride as usize));
        match inst {
            Inst::Load { results, source, .. } => {
                state.source = *source;
                for (lane, offset) in lanes {
                    let ty = b.function.ty(results[0]);
                    lane.set(results[0], state.load(b, &mut self.packer, offset, ty));
                }
            }
            Inst::Store { values, source, .. } => {
                state.source = *source;
                for (lane, offset) in lanes {
                    state.settle(b, &mut self.packer, offset, b.function.ty(values[0]));
                    state.pending.insert(offset, lane.get(values[0]));
                }
                let words = std::mem::take(&mut state.words);
                self.forget(own.buffer);
                self.states[stream].words = words;
            }
            _ => unreachable!("only loads and stores join a stream"),
        }
    }

    /// Writes out the stores that wait in some streams.
    pub fn flush(&mut self, b: &mut Builder, which: impl Fn(&Stream) -> bool) {
        for state in self.states.iter_mut().filter(|state| which(state.stream)) {
            state.flush(b, &mut self.packer);
        }
    }

    /// Forgets what was loaded from a buffer.
    pub fn forget(&mut self, buffer: ParamId) {
        for state in self.states.iter_mut().filter(|state| state.stream.buffer == buffer) {
            state.words.clear();
        }
    }
}

impl State<'_> {
    fn address(&self, b: &mut Builder, offset: i64) -> Address {
        let (base, scale) = (Base::Root(Root::Buffer(self.stream.buffer)), self.stream.scale);
        let bytes = offset - self.stream.shift;
        if let Ok(offset) = u32::try_from(bytes) {
            return Address { base, index: Some(self.index), scale, offset };
        }
        let scaled = b.binary_with(BinaryOp::Mul, self.index, scale.into());
        let index = Some(b.binary_with(BinaryOp::Add, scaled, bytes as u64));
        Address { base, index, scale: 1, offset: 0 }
    }

    fn word_size(&self) -> i64 {
        self.stream.word.size().into()
    }

    /// The aligned vectors that hold the byte at `offset`, widest first.
    fn vectors(&self, offset: i64) -> impl Iterator<Item = Range<i64>> + use<> {
        let (widest, word) = (i64::from(self.stream.alignment(self.lanes)), self.word_size());
        std::iter::successors(Some(widest), |size| Some(size / 2))
            .take_while(move |&size| size >= word)
            .map(move |size| round_down(offset, size)..round_down(offset, size) + size)
    }

    /// Flushes if a waiting store overlaps a scalar without being that very scalar.
    fn settle(&mut self, b: &mut Builder, packer: &mut Packer, offset: i64, ty: Type) {
        if let Some((&at, &value)) = self.pending.range(..offset + i64::from(ty.size())).next_back()
            && at + i64::from(b.function.ty(value).size()) > offset
            && (at, b.function.ty(value)) != (offset, ty)
        {
            self.flush(b, packer);
        }
    }

    fn load(&mut self, b: &mut Builder, packer: &mut Packer, offset: i64, ty: Type) -> Value {
        self.settle(b, packer, offset, ty);
        if let Some(&stored) = self.pending.get(&offset) {
            return stored;
        }
        let start = round_down(offset, self.word_size());
        let starts = (start..offset + i64::from(ty.size())).step_by(self.word_size() as usize);
        match starts.map(|start| self.word(b, packer, start)).collect::<Option<Vec<_>>>() {
            Some(words) => packer.extract(b, &words, (offset - start) as u32, ty),
            None => self.emit_load(b, offset, ty, 1)[0],
        }
    }

    /// The word at an aligned offset, unless it may reach out of bounds.
    fn word(&mut self, b: &mut Builder, packer: &mut Packer, offset: i64) -> Option<Value> {
        if !self.words.contains_key(&offset) {
            let known = self.in_bounds.clone()?;
            let vector =
                self.vectors(offset).find(|v| known.start <= v.start && v.end <= known.end)?;
            let words = self.load_vector(b, packer, vector.clone());
            self.words.extend(vector.step_by(self.word_size() as usize).zip(words));
        }
        self.words.get(&offset).copied()
    }

    fn emit_load(&self, b: &mut Builder, offset: i64, ty: Type, count: i64) -> Vec<Value> {
        let results: Vec<_> = (0..count).map(|_| b.function.bound(ty)).collect();
        let from = self.address(b, offset);
        b.insts.push(Inst::Load { results: results.clone(), from, source: self.source });
        results
    }

    /// Loads the words of a vector: at once if it is aligned, and else a scalar at a time.
    fn load_vector(&self, b: &mut Builder, packer: &mut Packer, vector: Range<i64>) -> Vec<Value> {
        let (word, unit, size) = (self.stream.word, self.stream.unit, vector.end - vector.start);
        let whole =
            |b: &mut Builder| self.emit_load(b, vector.start, word, size / self.word_size());
        if self.stream.is_aligned || size == i64::from(unit) {
            return whole(b);
        }
        let condition = is_aligned(b, self.stream, self.index, self.lanes);
        let label = b.function.label();
        let then = b.region(|b| Exit::Break(label, whole(b)));
        let otherwise = b.region(|b| {
            let ty = [Type::I8, Type::I16, Type::I32, Type::I64][unit.ilog2() as usize];
            let offsets = vector.clone().step_by(unit as usize);
            let scalars: Vec<_> = offsets.map(|at| self.emit_load(b, at, ty, 1)[0]).collect();
            Exit::Break(label, packer.words(b, &scalars, word))
        });
        let results: Vec<_> =
            (0..size / self.word_size()).map(|_| b.function.bound(word)).collect();
        b.insts.push(Inst::If { label, results: results.clone(), condition, then, otherwise });
        results
    }

    fn flush(&mut self, b: &mut Builder, packer: &mut Packer) {
        while let Some((&offset, &scalar)) = self.pending.first_key_value() {
            let is_filled = |vector: &Range<i64>| {
                let sizes =
                    self.pending.range(vector.clone()).map(|(_, &v)| b.function.ty(v).size());
                vector.start == offset && i64::from(sizes.sum::<u32>()) == vector.end - vector.start
            };
            let (end, values) = match self.vectors(offset).find(is_filled) {
                Some(vector) => {
                    let scalars: Vec<_> =
                        self.pending.range(vector.clone()).map(|(_, &v)| v).collect();
                    (vector.end, packer.words(b, &scalars, self.stream.word))
                }
                None => (offset + 1, vec![scalar]),
            };
            self.pending = self.pending.split_off(&end);
            self.words.clear();
            let to = self.address(b, offset);
            b.insts.push(Inst::Store { values, to, source: self.source });
        }
    }
}

/// The low half of the address of a stream's anchor, where its index is this.
pub(super) fn anchor(b: &mut Builder, stream: &Stream, index: Value) -> Value {
    let (address, index) =
        (b.op(Type::I32, Op::Argument(stream.argument)), b.resize(index, Type::I32, false));
    let bytes = b.binary_with(BinaryOp::Mul, index, stream.scale.into());
    let bytes = b.binary_with(BinaryOp::Sub, bytes, stream.shift as u64);
    b.binary(BinaryOp::Add, address, bytes)
}

pub(super) fn is_aligned(b: &mut Builder, stream: &Stream, index: Value, lanes: u32) -> Value {
    let anchor = anchor(b, stream, index);
    let excess = b.binary_with(BinaryOp::And, anchor, (stream.alignment(lanes) - 1).into());
    b.compare_with(CompareOp::Eq, excess, 0)
}

fn round_down(offset: i64, size: i64) -> i64 {
    offset - offset.rem_euclid(size)
}
