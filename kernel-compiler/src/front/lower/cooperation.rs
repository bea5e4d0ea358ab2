//! The intrinsics by which threads work together: groups, subgroups and atomics.

use kernel_ir::{
    Address, AtomicOp, Axis, Base, BinaryOp, CastOp, CompareOp, Group, Inst, MAX_GROUP_SIZE,
    MAX_SUBGROUP_SIZE, Ordering, Query, Root, Scope, Shared, Sizing, SyncOp, Type, Value,
};

use super::memory::{Memory, Place};
use super::{Flow, Lowerer};
use crate::front::error::{Error, Result};
use crate::front::limits;
use crate::front::ty::{Head, Ty};

/// The variants of the library's `Ordering`, by tag.
const ORDERINGS: [Ordering; 5] =
    [Ordering::Relaxed, Ordering::Release, Ordering::Acquire, Ordering::AcqRel, Ordering::SeqCst];

/// The alignment that lets group memory take the widest accesses.
const WIDE: u32 = 16;

impl Lowerer<'_> {
    /// Group memory for the library's collectives. Calls with one type and length get the same.
    pub(super) fn scratch(&mut self, ty: &Ty, len: Value) -> Result<Place> {
        let key = (ty.clone(), len);
        let memory = match self.variant.scratch.get(&key) {
            Some(&memory) => memory,
            None => self.allocate(ty, len)?,
        };
        self.variant.scratch.insert(key, memory);
        Ok(self.reference(memory))
    }

    /// A barrier or a fence.
    pub(super) fn synchronize(&mut self, op: SyncOp) {
        let source = self.sites.source();
        self.ir.insts.push(Inst::Sync { op, results: Vec::new(), args: Vec::new(), source });
    }

    /// Passes each scalar of a value through a collective.
    pub(super) fn exchange(
        &mut self,
        ty: &Ty,
        value: &Place,
        collective: impl Fn(&mut Self, Value) -> Result<Value>,
    ) -> Result<Place> {
        match value {
            Place::Scalars(values) if !self.layout(ty)?.has_pointer => {
                let results = values.iter().map(|&value| collective(self, value));
                results.collect::<Result<_>>().map(Place::Scalars)
            }
            _ => Err(self.not_exchangeable(ty)),
        }
    }

    pub(super) fn uniform(&mut self, scope: Scope, ty: &Ty, value: &Place) -> Result<Place> {
        self.exchange(ty, value, |this, value| {
            this.sync(SyncOp::Uniform(scope), this.ir.function.ty(value), vec![value])
        })
    }

    pub(super) fn ask_subgroup(&mut self, query: Query) -> Result<Value> {
        if let (Query::SubgroupSize, Some(size)) = (query, self.group()?.subgroup) {
            return Ok(self.word(size));
        }
        let x = self.usize(0);
        self.ask(query, x)
    }

    pub(super) fn word(&mut self, bits: u32) -> Value {
        self.ir.constant(Type::I32, bits.into())
    }

    pub(super) fn group(&self) -> Result<Group> {
        self.module.group.ok_or_else(|| {
            self.unsupported(
                "only a group kernel has groups and subgroups; write `#[kernel(group = 256)]`, and launch it with `launch_groups`",
            )
        })
    }

    /// An integer that is known now, and is small enough to be a size.
    fn small_constant(&self, value: Value) -> Option<u32> {
        let bits = self.ir.function.as_constant(value)?;
        u32::try_from(bits).ok().filter(|_| self.ir.function.ty(value).is_int())
    }

    pub(super) fn declare_group(&mut self, values: &[Value]) -> Result<()> {
        let sizes: Option<Vec<u32>> = values.iter().map(|&it| self.small_constant(it)).collect();
        let Some(sizes) = sizes.filter(|sizes| (1..=3).contains(&sizes.len())) else {
            return Err(self.unsupported(
                "a group's size is a number or an array of up to three, made of literals and `#[device]` constants",
            ));
        };
        let mut group = Group { size: [1; 3], subgroup: None, lanes: None };
        group.size[..sizes.len()].copy_from_slice(&sizes);
        if !(1..=MAX_GROUP_SIZE).contains(&group.threads()) {
            let threads = group.threads();
            let message = format!("a group has 1 to {MAX_GROUP_SIZE} threads, not {threads}");
            return Err(self.unsupported(message));
        }
        self.module.group = Some(group);
        self.fix_lanes();
        Ok(())
    }

    pub(super) fn demand_subgroup(&mut self, values: &[Value]) -> Result<()> {
        let subgroup = if let [size] = *values { self.small_constant(size) } else { None };
        if !subgroup.is_some_and(|size| size.is_power_of_two() && size <= MAX_SUBGROUP_SIZE) {
            let message = format!("a subgroup's size is a power of two up to {MAX_SUBGROUP_SIZE}");
            return Err(self.unsupported(message));
        }
        self.module.group = Some(Group { subgroup, ..self.group()? });
        self.fix_lanes();
        Ok(())
    }

    pub(super) fn axis(&self, axis: Value) -> Result<Axis> {
        let axis = self.small_constant(axis).and_then(|axis| Axis::ALL.get(axis as usize));
        axis.copied().ok_or_else(|| self.ill_typed("the axis must be a constant"))
    }

    pub(super) fn ask(&mut self, query: Query, axis: Value) -> Result<Value> {
        self.group()?;
        self.ask_grid(query, axis)
    }

    /// A reference to a slice of new group memory.
    pub(super) fn shared(&mut self, ty: &Ty, len: Value) -> Flow<Place> {
        if self.types().element_layout(ty)?.is_none() {
            return Err(self.unsupported(format!(
                "group memory cannot hold `{}`; use numbers, `bool` and atomics, and arrays, `#[repr(C)]` structs and enums with a `repr` of those",
                self.program.show(ty)
            )).into());
        }
        let memory = if self.ir.function.as_constant(len).is_some() {
            self.allocate(ty, len)?
        } else {
            let layout = self.group().and_then(|_| self.layout(ty))?;
            let (sizing, len) = self.sizing(len, layout.size)?;
            self.add_shared(limits::GROUP_MEMORY, layout.align, Some(sizing), len)
        };
        Ok(self.reference(memory))
    }

    /// A slice of new group memory, whose length is a constant.
    fn allocate(&mut self, ty: &Ty, len: Value) -> Result<Memory> {
        let layout = self.group().and_then(|_| self.layout(ty))?;
        if layout.has_pointer {
            return Err(self.not_exchangeable(ty));
        }
        let count = self.ir.function.as_constant(len).unwrap_or(u64::MAX);
        let size = count.saturating_mul(layout.size.into());
        if size > limits::GROUP_MEMORY.into() {
            return Err(self.unsupported(format!(
                "no device has {size} bytes of group memory; keep this in a buffer"
            )));
        }
        Ok(self.add_shared(size as u32, layout.align, None, len))
    }

    fn add_shared(&mut self, size: u32, align: u32, sizing: Option<Sizing>, len: Value) -> Memory {
        let align = if size >= WIDE { align.max(WIDE) } else { align };
        let source = self.sites.source();
        let root = Root::Shared(self.module.shared.push(Shared { size, sizing, align, source }));
        Memory { address: Address::at(Base::Root(root), 0), len: Some(len), frozen: false }
    }

    fn not_exchangeable(&self, ty: &Ty) -> Error {
        self.unsupported(format!(
            "threads cannot exchange `{}`; pass a value with no references and no long arrays",
            self.program.show(ty)
        ))
    }

    pub(super) fn sync(&mut self, op: SyncOp, ty: Type, args: Vec<Value>) -> Result<Value> {
        self.group()?;
        let (result, source) = (self.ir.function.bound(ty), self.sites.source());
        self.ir.insts.push(Inst::Sync { op, results: vec![result], args, source });
        Ok(result)
    }

    /// Shuffles a scalar of any type as one or two words.
    pub(super) fn shuffle(&mut self, value: Value, lane: Value) -> Result<Value> {
        let ty = self.ir.function.ty(value);
        Ok(match ty {
            Type::I32 => self.sync(SyncOp::Shuffle, ty, vec![value, lane])?,
            Type::F32 | Type::F64 => {
                let int = if ty == Type::F32 { Type::I32 } else { Type::I64 };
                let bits = self.ir.cast(CastOp::Bitcast, value, int);
                let bits = self.shuffle(bits, lane)?;
                self.ir.cast(CastOp::Bitcast, bits, ty)
            }
            Type::I64 => {
                let mut halves = [value, self.ir.binary_with(BinaryOp::UShr, value, 32)];
                for half in &mut halves {
                    let word = self.ir.resize(*half, Type::I32, false);
                    let word = self.shuffle(word, lane)?;
                    *half = self.ir.resize(word, ty, false);
                }
                let high = self.ir.binary_with(BinaryOp::Shl, halves[1], 32);
                self.ir.binary(BinaryOp::Or, halves[0], high)
            }
            _ => {
                let word = self.ir.resize(value, Type::I32, false);
                let word = self.shuffle(word, lane)?;
                match ty {
                    Type::Bool => self.ir.compare_with(CompareOp::Ne, word, 0),
                    _ => self.ir.resize(word, ty, false),
                }
            }
        })
    }

    /// The lanes that have the same scalar.
    pub(super) fn match_word(&mut self, value: Value) -> Result<Value> {
        if self.ir.function.ty(value) != Type::Bool {
            return self.sync(SyncOp::Match, Type::I64, vec![value]);
        }
        let opposite = self.ir.compare_with(CompareOp::Eq, value, 0);
        let set = self.sync(SyncOp::Ballot, Type::I64, vec![value])?;
        let clear = self.sync(SyncOp::Ballot, Type::I64, vec![opposite])?;
        Ok(self.ir.select(value, set, clear))
    }

    /// The strongest ordering stands in for one that is not known yet.
    pub(super) fn ordering(&self, tag: Value) -> Ordering {
        let known = self.small_constant(tag).and_then(|tag| ORDERINGS.get(tag as usize));
        known.copied().unwrap_or(Ordering::SeqCst)
    }

    /// `args` are the place, the ordering and the operands.
    pub(super) fn atomic(&mut self, op: AtomicOp, head: Head, args: &[Place]) -> Result<Place> {
        let primitive =
            head.primitive().ok_or_else(|| self.ill_typed("an atomic holds a number"))?;
        let result = (op != AtomicOp::Store).then(|| self.ir.function.bound(primitive.ty()));
        let inst = Inst::Atomic {
            op,
            ordering: self.ordering(args[1].values()[0]),
            results: Vec::from_iter(result),
            at: self.referent(&args[0]).address,
            args: args[2..].iter().map(|arg| arg.values()[0]).collect(),
            source: self.sites.source(),
        };
        self.ir.insts.push(inst);
        Ok(Place::Scalars(Vec::from_iter(result)))
    }
}
