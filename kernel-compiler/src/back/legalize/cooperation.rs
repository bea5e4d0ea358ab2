//! Expands the votes and matches that a target lacks, and drops promises of uniformity.

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CompareOp, Exit, Function, Inst, Module, Region, Root,
    Shared, Slot, SourceId, SyncOp, Type, UnaryOp, Value,
};

use super::atomics::Cell;
use super::{Target, rewrite};

pub(super) fn legalize(module: &mut Module, entry: &mut Function, target: Target) {
    let mut urn = None;
    rewrite::insts(entry, |b, inst| match *inst {
        Inst::Sync { op: SyncOp::Uniform(_), ref args, .. } => Some(args.clone()),
        Inst::Sync { op: SyncOp::Vote, ref args, source, .. } if !target.votes => {
            let urn = urn.get_or_insert_with(|| Urn::new(module, b.function, source));
            Some(vec![urn.vote(b, args[0])])
        }
        Inst::Sync { op: SyncOp::Match, ref mut args, source, .. } => {
            match b.function.ty(args[0]) {
                // The hardware takes a round for each distinct value. Eight ballots beat it from about 14.
                ty if ty == Type::I8 || !target.matches => {
                    Some(vec![match_by_bits(b, args[0], source)])
                }
                Type::I16 => {
                    args[0] = b.resize(args[0], Type::I32, false);
                    None
                }
                _ => None,
            }
        }
        _ => None,
    });
    if let Some(urn) = urn {
        let mut b = Builder::new(entry);
        urn.clear(&mut b);
        let start = b.insts;
        entry.body.insts.splice(..0, start);
    }
}

/// The lanes that have the same value, by a ballot on each of its bits.
fn match_by_bits(b: &mut Builder, value: Value, source: SourceId) -> Value {
    let ballot = |b: &mut Builder, condition| {
        let lanes = b.function.bound(Type::I64);
        let (results, args) = (vec![lanes], vec![condition]);
        b.insts.push(Inst::Sync { op: SyncOp::Ballot, results, args, source });
        lanes
    };
    let always = b.constant(Type::Bool, 1);
    let mut same = ballot(b, always);
    for position in 0..b.function.ty(value).bits() {
        let bit = b.binary_with(BinaryOp::And, value, 1 << position);
        let is_set = b.compare_with(CompareOp::Ne, bit, 0);
        let set = ballot(b, is_set);
        let clear = b.unary(UnaryOp::Not, set);
        let agreeing = b.select(is_set, set, clear);
        same = b.binary(BinaryOp::And, same, agreeing);
    }
    same
}

/// Two flags in group memory that votes use in turn, so that a thread which is already at the next
/// vote cannot change this one's result. A flag is never cleared: the group ends once one is set.
struct Urn {
    flags: Root,
    /// Holds the number of the flag whose turn it is.
    turn: Address,
    source: SourceId,
}

impl Urn {
    fn new(module: &mut Module, entry: &mut Function, source: SourceId) -> Self {
        let flags =
            Root::Shared(module.shared.push(Shared { size: 8, sizing: None, align: 4, source }));
        let turn = Root::Slot(entry.slots.push(Slot { size: 4, align: 4 }));
        Urn { flags, turn: Address::at(Base::Root(turn), 0), source }
    }

    fn flag(&self, number: Value) -> Cell {
        let at = Address { base: Base::Root(self.flags), index: Some(number), scale: 4, offset: 0 };
        Cell { at, source: self.source }
    }

    fn barrier(&self, b: &mut Builder) {
        let (results, args) = (Vec::new(), Vec::new());
        b.insts.push(Inst::Sync { op: SyncOp::Barrier, results, args, source: self.source });
    }

    fn clear(&self, b: &mut Builder) {
        let [zero, one] = [0, 1].map(|bits| b.constant(Type::I32, bits));
        self.flag(zero).store(b, zero);
        self.flag(one).store(b, zero);
        b.insts.push(Inst::Store { values: vec![zero], to: self.turn, source: self.source });
        self.barrier(b);
    }

    fn vote(&self, b: &mut Builder, condition: Value) -> Value {
        let (turn, source) = (b.function.bound(Type::I32), self.source);
        b.insts.push(Inst::Load { results: vec![turn], from: self.turn, source });
        let next = b.binary_with(BinaryOp::Xor, turn, 1);
        b.insts.push(Inst::Store { values: vec![next], to: self.turn, source });

        let (label, flag) = (b.function.label(), self.flag(turn));
        let then = b.region(|b| {
            let one = b.constant(Type::I32, 1);
            flag.store(b, one);
            Exit::Break(label, Vec::new())
        });
        let otherwise = Region::exit(Exit::Break(label, Vec::new()));
        b.insts.push(Inst::If { label, results: Vec::new(), condition, then, otherwise });
        self.barrier(b);
        let found = flag.load(b, Type::I32);
        b.compare_with(CompareOp::Ne, found, 0)
    }
}
