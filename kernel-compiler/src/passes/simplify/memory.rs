//! Puts addresses in canonical form, and reuses what memory is known to hold.

use kernel_ir::{
    Address, AtomicOp, Base, BinaryOp, CastOp, Exit, Inst, Op, Root, SourceId, Stage, Type, Value,
};

use super::{Key, Simplifier, Span};

/// The largest scale or offset that is pulled out of an index. Sums of them still fit any target's
/// immediates.
const MAX_CONSTANT: u64 = 1 << 24;

/// How deep in an index a constant is looked for.
const PEEL_DEPTH: u32 = 5;

/// A number of bytes: a constant and multiples of `I64` values.
#[derive(Default)]
struct Bytes {
    constant: u64,
    terms: Vec<(Value, u64)>,
}

impl Simplifier<'_> {
    pub(super) fn load(
        &mut self,
        results: Vec<Value>,
        from: Address,
        source: SourceId,
    ) -> Option<Exit> {
        let ty = self.f.ty(results[0]);
        let Some(from) = self.address(from, ty) else { return Some(Exit::Unreachable) };
        if let ([result], Base::Root(root)) = (results.as_slice(), from.base) {
            if let Some(value) = self.contents(root, ty, from) {
                self.alias.insert(*result, value);
                return None;
            }
            self.available.insert(Key::Memory(ty, from), *result, self.time);
        }
        self.note_reach(from, ty, false);
        self.bear(&results);
        self.out.push(Inst::Load { results, from, source });
        None
    }

    pub(super) fn store(
        &mut self,
        values: Vec<Value>,
        to: Address,
        source: SourceId,
    ) -> Option<Exit> {
        let ty = self.f.ty(values[0]);
        let Some(to) = self.address(to, ty) else { return Some(Exit::Unreachable) };
        self.note_reach(to, ty, true);
        let now = self.tick();
        match to.base {
            Base::Pointer(_) => self.clobbered = now,
            Base::Root(Root::Slot(slot)) => drop(self.slot_stored.insert(slot, now)),
            Base::Root(Root::Shared(shared)) => drop(self.shared_stored.insert(shared, now)),
            Base::Root(root @ Root::Buffer(param)) if self.is_writable(root) => {
                self.buffer_stored.insert(param, now);
            }
            Base::Root(_) => return Some(Exit::Unreachable),
        }
        if let [value] = values[..] {
            self.available.insert(Key::Memory(ty, to), value, now);
        }
        self.out.push(Inst::Store { values, to, source });
        None
    }

    pub(super) fn atomic(&mut self, mut inst: Inst) -> Option<Exit> {
        if let Inst::Atomic { op: AtomicOp::Address | AtomicOp::Locate, at, .. } = &mut inst {
            // It may be one past the end, as that of an empty slice is.
            *at = self.address(*at, Type::I8).unwrap_or(*at);
            self.bear(inst.results());
            self.out.push(inst);
            return None;
        } else if let Inst::Atomic { results, at, args, .. } = &mut inst {
            let ty = self.f.ty(*results.first().unwrap_or_else(|| &args[0]));
            let Some(address) = self.address(*at, ty) else { return Some(Exit::Unreachable) };
            *at = address;
        }
        self.clobbered = self.tick();
        self.bear(inst.results());
        self.out.push(inst);
        None
    }

    fn is_writable(&self, root: Root) -> bool {
        match root {
            Root::Buffer(param) => self.module.signature.param(param).kind.is_writable(),
            Root::Slot(_) | Root::Shared(_) => true,
            Root::Table(_) => false,
        }
    }

    /// What a load would give, if that is known without loading.
    fn contents(&mut self, root: Root, ty: Type, at: Address) -> Option<Value> {
        let stored = match root {
            Root::Table(table) if at.index.is_none() && ty != Type::Ptr => {
                let bytes = &self.module.tables[table].bytes[at.offset as usize..];
                let bytes = bytes[..ty.size() as usize].iter().rev();
                let bits = bytes.fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                return Some(
                    self.f.constant(ty, if ty == Type::Bool { bits.min(1) } else { bits }),
                );
            }
            Root::Table(_) => None,
            Root::Slot(slot) => self.slot_stored.get(slot),
            Root::Shared(shared) => self.shared_stored.get(shared),
            Root::Buffer(param) => self.buffer_stored.get(param),
        };
        let (value, time) = self.available.get(&Key::Memory(ty, at))?;
        let changed = self.clobbered.max(stored.map_or(0, |time| *time));
        (time >= changed || !self.is_writable(root)).then_some(value)
    }

    /// The canonical form of an address, or `None` if no access to it can run.
    fn address(&mut self, given: Address, ty: Type) -> Option<Address> {
        let mut address = match (given.base, given.index) {
            (Base::Root(_), None) => Address::at(given.base, given.offset),
            (Base::Root(Root::Buffer(_) | Root::Shared(_)), Some(index))
                if self.f.ty(index) == Type::I32 =>
            {
                let room = MAX_CONSTANT.saturating_sub(given.offset.into());
                match self.peel(index, room / u64::from(given.scale.max(1)), PEEL_DEPTH) {
                    Some((index, c)) => {
                        let offset = given.offset + c as u32 * given.scale;
                        Address { index: Some(index), offset, ..given }
                    }
                    None => given,
                }
            }
            (_, Some(index)) if self.f.ty(index) == Type::I32 => given,
            _ => self.canonical(given),
        };
        if !address.offset.is_multiple_of(ty.size())
            && (address.index.is_none() || address.scale.is_multiple_of(ty.size()))
            && let Base::Root(_) = address.base
        {
            // Fused threads read words from slices of bytes, which may start anywhere.
            return matches!(self.module.stage, Stage::Scheduled(_)).then_some(given);
        }
        let size = match address.base {
            Base::Root(Root::Slot(slot)) => self.f.slots[slot].size,
            Base::Root(Root::Table(table)) => self.module.tables[table].bytes.len() as u32,
            _ => return Some(address),
        };
        if size == ty.size() {
            address = Address::at(address.base, 0);
        }
        let least = if address.index.is_some() { 0 } else { address.offset };
        (least.saturating_add(ty.size()) <= size).then_some(address)
    }

    fn note_reach(&mut self, address: Address, ty: Type, written: bool) {
        let (Base::Root(Root::Slot(slot)), Some(index)) = (address.base, address.index) else {
            return;
        };
        let (range, size) = (self.facts.current_range(self.f, index), self.f.slots[slot].size);
        let byte = |index: u64| u128::from(index) * address.scale as u128 + address.offset as u128;
        let clamped = |byte: u128| byte.min(size.into()) as u32;
        let start = if byte(range.hi) > u64::MAX.into() { 0 } else { clamped(byte(range.lo)) };
        let span = Span { bytes: start..clamped(byte(range.hi) + u128::from(ty.size())), written };
        let spans = self.knowledge.reach.entry(slot).get_or_insert_default();
        if spans.last() != Some(&span) {
            spans.push(span);
        }
    }

    fn canonical(&mut self, address: Address) -> Address {
        let mut base = address.base;
        let mut parts = Vec::from_iter(address.index.map(|index| (index, address.scale.into())));
        while let Base::Pointer(pointer) = base {
            match self.op_of(pointer) {
                Some(Op::AddressOf(root)) => base = Base::Root(root),
                Some(Op::Offset(inner, bytes)) => {
                    parts.push((self.operand(bytes), 1));
                    base = Base::Pointer(self.operand(inner));
                }
                _ => break,
            }
        }
        let mut bytes = Bytes { constant: address.offset.into(), terms: Vec::new() };
        // A slot's index stays whole, since its range says which bytes the access may reach.
        let peels = matches!(base, Base::Root(Root::Buffer(_) | Root::Shared(_)));
        for (value, scale) in parts {
            self.accumulate(&mut bytes, value, scale, peels);
        }

        let offset = u32::try_from(bytes.constant).unwrap_or(0);
        let excess = bytes.constant.wrapping_sub(offset.into()) as i64;
        if bytes.terms.is_empty() {
            let index = (excess != 0).then(|| self.f.constant(Type::I64, excess as u64));
            return Address { base, index, scale: 1, offset };
        }
        let scale = bytes.terms.iter().fold(excess.unsigned_abs(), |all, term| gcd(all, term.1));
        let mut index = self.f.constant(Type::I64, (excess / scale as i64) as u64);
        for (value, multiple) in bytes.terms {
            let term = match self.f.constant(Type::I64, multiple / scale) {
                _ if multiple == scale => value,
                factor => self.emit(Type::I64, Op::Binary(BinaryOp::Mul, value, factor)),
            };
            index = match self.f.as_constant(index) {
                Some(0) => term,
                _ => self.emit(Type::I64, Op::Binary(BinaryOp::Add, term, index)),
            };
        }
        if self.narrows() && self.is_small(index) {
            index = self.low_half(index);
        }
        Address { base, index: Some(index), scale: scale as u32, offset }
    }

    /// Adds `value * scale` to `bytes`. If `peels`, constants are taken out of sums.
    fn accumulate(&mut self, bytes: &mut Bytes, value: Value, scale: u64, peels: bool) {
        if let Some(bits) = self.f.as_constant(value) {
            bytes.constant = bytes.constant.wrapping_add(bits.wrapping_mul(scale));
            return;
        }
        let small = |c: u64| c.saturating_mul(scale) <= MAX_CONSTANT;
        match (self.with_constant(value), self.op_of(value)) {
            _ if scale == 0 => {}
            (Some((BinaryOp::Mul, x, c)), _) if small(c) => {
                self.accumulate(bytes, x, scale * c, peels)
            }
            (Some((BinaryOp::Shl, x, c @ ..32)), _) if small(1 << c) => {
                self.accumulate(bytes, x, scale << c, peels)
            }
            _ if peels && let Some((x, c)) = self.peel(value, MAX_CONSTANT / scale, PEEL_DEPTH) => {
                bytes.constant = bytes.constant.wrapping_add(c * scale);
                self.accumulate(bytes, x, scale, peels);
            }
            (_, Some(Op::Binary(BinaryOp::Add, x, y)))
                if scale == 1 && self.is_scaled(x, 3) && self.is_scaled(y, 3) =>
            {
                self.accumulate(bytes, x, 1, peels);
                self.accumulate(bytes, y, 1, peels);
            }
            _ => bytes.terms.push((value, scale)),
        }
    }

    /// A value as a sum that does not wrap, of another and a constant of at most `limit`. The other
    /// is what the same code gives without the constant, so neighbouring accesses share it.
    fn peel(&mut self, value: Value, limit: u64, depth: u32) -> Option<(Value, u64)> {
        let (ty, op, depth) = (self.f.ty(value), self.op_of(value)?, depth.checked_sub(1)?);
        let (rest, constant) = match op {
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Or), x, c)
                if let Some(c) = self.f.as_constant(c) =>
            {
                let is_sum = match op {
                    BinaryOp::Add => c <= ty.mask() - self.facts.range(self.f, x).hi,
                    _ => c.unbounded_shr(self.facts.zeros(self.f, x)) == 0,
                };
                return (is_sum && c <= limit).then_some((x, c));
            }
            Op::Binary(BinaryOp::Add, x, y) if self.never_wraps(ty, BinaryOp::Add, x, y) => {
                match self.peel(x, limit, depth) {
                    Some((x, c)) => (Op::Binary(BinaryOp::Add, x, y), c),
                    None => {
                        let (y, c) = self.peel(y, limit, depth)?;
                        (Op::Binary(BinaryOp::Add, x, y), c)
                    }
                }
            }
            Op::Binary(BinaryOp::Mul, x, y)
                if let Some(factor @ 1..) = self.f.as_constant(y)
                    && self.never_wraps(ty, BinaryOp::Mul, x, y) =>
            {
                let (x, c) = self.peel(x, limit / factor, depth)?;
                (Op::Binary(BinaryOp::Mul, x, y), c * factor)
            }
            Op::Cast(CastOp::ZeroExtend, x) => {
                let (x, c) = self.peel(x, limit, depth)?;
                (Op::Cast(CastOp::ZeroExtend, x), c)
            }
            _ => return None,
        };
        Some((self.emit(ty, rest), constant))
    }

    fn never_wraps(&self, ty: Type, op: BinaryOp, x: Value, y: Value) -> bool {
        let (x, y) = (self.facts.range(self.f, x).hi, self.facts.range(self.f, y).hi);
        let most = if op == BinaryOp::Add { x.checked_add(y) } else { x.checked_mul(y) };
        most.is_some_and(|most| most <= ty.mask())
    }

    /// Whether a value looks like a byte offset: a short sum of constants and multiples.
    fn is_scaled(&self, value: Value, depth: u32) -> bool {
        match self.op_of(value) {
            Some(Op::Binary(BinaryOp::Mul, _, factor)) => self.f.as_constant(factor).is_some(),
            Some(Op::Binary(BinaryOp::Add, x, y)) if depth > 0 => {
                self.is_scaled(x, depth - 1) && self.is_scaled(y, depth - 1)
            }
            _ => self.f.as_constant(value).is_some_and(|bits| bits <= MAX_CONSTANT),
        }
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
