//! The values that have been computed on every path to the current point.

use kernel_ir::{Address, Base, Id, Op, Root, Type, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key {
    Op(Type, Op),
    Memory(Type, Address),
}

struct Entry {
    key: Key,
    value: Value,
    /// When it was recorded.
    time: u32,
    bucket: usize,
    /// The entry that came before it in its bucket, counted from 1.
    previous: usize,
}

/// A hash table whose entries form a stack, so that leaving a scope only pops.
pub(super) struct Available {
    buckets: Vec<usize>,
    entries: Vec<Entry>,
}

impl Available {
    pub fn with_capacity(entries: usize) -> Self {
        Available { buckets: vec![0; entries.max(64).next_power_of_two()], entries: Vec::new() }
    }

    pub fn mark(&self) -> usize {
        self.entries.len()
    }

    pub fn roll_back(&mut self, mark: usize) {
        while self.entries.len() > mark
            && let Some(entry) = self.entries.pop()
        {
            self.buckets[entry.bucket] = entry.previous;
        }
    }

    /// The latest value for a key, and when it was recorded.
    pub fn get(&self, key: &Key) -> Option<(Value, u32)> {
        let mut at = self.buckets[self.bucket(key)];
        while at != 0 {
            let entry = &self.entries[at - 1];
            if entry.key == *key {
                return Some((entry.value, entry.time));
            }
            at = entry.previous;
        }
        None
    }

    pub fn insert(&mut self, key: Key, value: Value, time: u32) {
        let bucket = self.bucket(&key);
        self.entries.push(Entry { key, value, time, bucket, previous: self.buckets[bucket] });
        self.buckets[bucket] = self.entries.len();
    }

    /// Hashes only the ids. Few keys share those, and a derived `Hash` is slow unoptimised.
    fn bucket(&self, key: &Key) -> usize {
        let root = |root| match root {
            Root::Buffer(param) => param.index(),
            Root::Slot(slot) => slot.index(),
            Root::Shared(shared) => shared.index(),
            Root::Table(table) => table.index(),
        };
        let (a, b) = match *key {
            Key::Op(_, op) => match op {
                Op::Unary(_, a) | Op::Cast(_, a) => (a.index(), 0),
                Op::Binary(_, a, b) | Op::Compare(_, a, b) | Op::Offset(a, b) => {
                    (a.index(), b.index())
                }
                Op::Select(a, b, c)
                | Op::Fma(a, b, c)
                | Op::FlushingFma(a, b, c)
                | Op::MulAdd(a, b, c) => (a.index() + c.index(), b.index()),
                Op::Query(_, axis) => (axis as usize, 1),
                Op::Argument(offset) => (offset as usize, 2),
                Op::Len(param) => (param.index(), 3),
                Op::AddressOf(of) => (root(of), 4),
                Op::Checking | Op::Fits(..) => unreachable!("these become constants"),
            },
            Key::Memory(_, Address { base, index, offset, .. }) => {
                let base = match base {
                    Base::Root(of) => root(of),
                    Base::Pointer(pointer) => pointer.index(),
                };
                (base + index.map_or(0, Id::index), offset as usize)
            }
        };
        let mixed = ((a as u64) << 20 ^ b as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> 40) as usize & (self.buckets.len() - 1)
    }
}
