//! Finds what is known of the lowest bits of indices.

use kernel_ir::{
    BinaryOp, CastOp, Def, Exit, Function, IdMap, Inst, Label, Op, Query, Region, Value,
};

use crate::passes::facts::low_zeros;

/// Stands for all of a value's bits.
const ALL: u32 = 64;

/// Counts of a value's lowest bits.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct LowBits {
    /// Those that are sure to be zero.
    pub zeros: u32,
    /// Those that are likely to be the same in neighbouring threads. This is only a guess at whether
    /// a test of them would divide a subgroup.
    pub steady: u32,
}

impl LowBits {
    const ZERO: LowBits = LowBits { zeros: ALL, steady: ALL };
    const UNKNOWN: LowBits = LowBits { zeros: 0, steady: 0 };
}

pub(super) struct Alignments<'f> {
    f: &'f Function,
    bits: IdMap<Value, LowBits>,
    constructs: IdMap<Label, &'f Inst>,
    /// Whether a loop's parameter has turned out worse than its body was told.
    is_stale: bool,
}

impl<'f> Alignments<'f> {
    /// Starts from the best for each parameter, and walks `body` until that holds.
    pub fn of(f: &'f Function, body: &'f Region) -> IdMap<Value, LowBits> {
        let (bits, constructs) = Default::default();
        let mut this = Alignments { f, bits, constructs, is_stale: true };
        while std::mem::take(&mut this.is_stale) {
            this.region(body);
        }
        this.bits
    }

    fn get(&self, value: Value) -> LowBits {
        match self.f.def(value) {
            Def::Const(bits) => LowBits { zeros: bits.trailing_zeros(), steady: ALL },
            // No access that runs depends on it.
            Def::Undef => LowBits::ZERO,
            _ => self.bits.get(value).copied().unwrap_or(LowBits::UNKNOWN),
        }
    }

    /// Gives whether that told anything new.
    fn pass(&mut self, receivers: &[Value], values: &[Value]) -> bool {
        let mut changed = false;
        for (&receiver, &value) in receivers.iter().zip(values) {
            let given = self.get(value);
            let known = self.bits.entry(receiver).get_or_insert(given);
            let (zeros, steady) = (known.zeros.min(given.zeros), known.steady.min(given.steady));
            changed |= std::mem::replace(known, LowBits { zeros, steady }) != *known;
        }
        changed
    }

    fn region(&mut self, region: &'f Region) {
        for inst in &region.insts {
            match inst {
                Inst::Let(value) if let Def::Op(op) = self.f.def(*value) => {
                    let zeros = low_zeros(self.f, op, |operand| self.get(operand).zeros);
                    self.bits.insert(*value, LowBits { zeros, steady: self.steady(op).max(zeros) });
                }
                Inst::Loop { params, init, .. } => {
                    self.pass(params, init);
                }
                _ => {}
            }
            if let Some(label) = inst.label() {
                self.constructs.insert(label, inst);
                inst.regions(|inner| self.region(inner));
            }
        }
        match &region.exit {
            Exit::Break(label, values) => {
                self.pass(self.constructs[*label].results(), values);
            }
            Exit::Continue(label, values)
                if let Inst::Loop { params, .. } = self.constructs[*label] =>
            {
                self.is_stale |= self.pass(params, values)
            }
            _ => {}
        }
    }

    fn steady(&self, op: Op) -> u32 {
        let mut least = ALL;
        op.operands(|operand| least = least.min(self.get(operand).steady));
        match op {
            Op::Query(Query::GroupThread | Query::SubgroupLane, _) => 0,
            Op::Binary(BinaryOp::Mul, a, b) => {
                let (of_a, of_b) = (self.get(a), self.get(b));
                // A row's length is often a multiple of the vectors'.
                let is_length = |value, bits: LowBits| {
                    bits.steady == ALL && self.f.as_constant(value).is_none()
                };
                if is_length(a, of_a) || is_length(b, of_b) {
                    return ALL.min(least.max(4));
                }
                ALL.min((of_a.steady + of_b.zeros).min(of_b.steady + of_a.zeros))
            }
            Op::Binary(BinaryOp::Shl, a, b) if let Some(count @ ..64) = self.f.as_constant(b) => {
                ALL.min(self.get(a).steady + count as u32)
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or, ..)
            | Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend | CastOp::Truncate, _) => least,
            _ if least == ALL => ALL,
            _ => 0,
        }
    }
}
