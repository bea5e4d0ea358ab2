//! Collectives, fences and atomics. All of them need Volta's memory model or its `.sync` forms.

use kernel_ir::{Address, AtomicOp, Ordering, Root, SyncOp, Type, Value};

use super::function::Writer;
use super::operand::Operand;
use crate::back::root_of;

/// Threads in a warp.
pub(super) const WARP_SIZE: u32 = 32;
/// A warp's every lane. The ones that a partial warp lacks count as exited, and are not waited for.
const ALL_LANES: &str = "0xffffffff";

impl Writer<'_> {
    pub(super) fn sync(&mut self, op: SyncOp, results: &[Value], args: &[Value]) {
        if let SyncOp::Ptx(ptx) = op {
            return self.inline(ptx, results, args);
        }
        self.needs.volta = true;
        let values: Vec<_> = results.iter().chain(args).map(|&value| self.operand(value)).collect();
        match (op, &values[..]) {
            (SyncOp::Barrier, []) => emit!(self.code, "bar.sync 0"),
            (SyncOp::SubgroupBarrier, []) => emit!(self.code, "bar.warp.sync {ALL_LANES}"),
            (SyncOp::Match, [to, a]) => {
                emit!(self.code, "match.any.sync.b{} %word, {a}, {ALL_LANES}", a.ty.bits());
                emit!(self.code, "cvt.u64.u32 {to}, %word");
            }
            (SyncOp::Vote, [to, a]) => {
                self.disguise(*a);
                emit!(self.code, "bar.red.or.pred {to}, 0, %ballot");
            }
            (SyncOp::Shuffle, [to, a, lane]) => {
                emit!(self.code, "shfl.sync.idx.b32 {to}, {a}, {lane}, 31, {ALL_LANES}")
            }
            (SyncOp::Ballot, [to, a]) => {
                self.disguise(*a);
                emit!(self.code, "vote.sync.ballot.b32 %word, %ballot, {ALL_LANES}");
                emit!(self.code, "cvt.u64.u32 {to}, %word");
            }
            (SyncOp::Fence(Ordering::SeqCst), []) => emit!(self.code, "fence.sc.gpu"),
            (SyncOp::Fence(_), []) => emit!(self.code, "fence.acq_rel.gpu"),
            _ => unreachable!("legalisation leaves no such {op:?}"),
        }
    }

    /// Copies a predicate to `%ballot` in a way that `ptxas` cannot see through. For `sm_90`,
    /// version 13.0 inverts a vote's predicate that compares a choice between constants.
    fn disguise(&mut self, predicate: Operand) {
        emit!(self.code, "mov.u32 %word, %lanemask_eq");
        emit!(self.code, "selp.b32 %word, %word, 0, {predicate}");
        emit!(self.code, "setp.ne.b32 %ballot, %word, 0");
    }

    pub(super) fn atomic(
        &mut self,
        (op, ordering): (AtomicOp, Ordering),
        results: &[Value],
        at: &Address,
        args: &[Value],
    ) {
        if op == AtomicOp::Address {
            let (to, (base, offset)) = (self.operand(results[0]), self.address_parts(at));
            return emit!(self.code, "add.u64 {to}, {base}, {offset}");
        }
        self.needs.volta = true;
        let (scope, space) = match root_of(at) {
            Root::Shared(_) => ("cta", "shared"),
            _ => ("gpu", "global"),
        };
        if ordering == Ordering::SeqCst {
            emit!(self.code, "fence.sc.{scope}");
        }
        let acquires = ordering.acquires() && op != AtomicOp::Store;
        let order = match (acquires, ordering.releases() && op != AtomicOp::Load) {
            (false, false) => "relaxed",
            (true, false) => "acquire",
            (false, true) => "release",
            (true, true) => "acq_rel",
        };
        let (name, class, kind) = match op {
            AtomicOp::Load => ("ld", "", "b"),
            AtomicOp::Store => ("st", "", "b"),
            AtomicOp::Swap => ("atom", ".exch", "b"),
            AtomicOp::CompareExchange => ("atom", ".cas", "b"),
            AtomicOp::Add => ("atom", ".add", "u"),
            AtomicOp::And => ("atom", ".and", "b"),
            AtomicOp::Or => ("atom", ".or", "b"),
            AtomicOp::Xor => ("atom", ".xor", "b"),
            AtomicOp::UMin => ("atom", ".min", "u"),
            AtomicOp::UMax => ("atom", ".max", "u"),
            AtomicOp::SMin => ("atom", ".min", "s"),
            AtomicOp::SMax => ("atom", ".max", "s"),
            AtomicOp::FAdd => ("atom", ".add", "f"),
            AtomicOp::F16Add => ("atom", ".add.noftz", "f"),
            AtomicOp::Bf16Add => ("atom", ".add.noftz", "bf"),
            AtomicOp::FMin | AtomicOp::FMax | AtomicOp::Address | AtomicOp::Locate => {
                unreachable!("legalisation leaves no {op:?}")
            }
        };
        let ty = self.function.ty(*results.first().unwrap_or_else(|| &args[0]));
        let instruction = format!("{name}.{order}.{scope}.{space}{class}.{kind}{}", ty.bits());
        let place = format!("[{}]", self.address(at));
        if ty == Type::I16 {
            return self.half_atomic(&instruction, results, place, args);
        }
        let mut operands: Vec<_> = results.iter().map(|&to| self.operand(to).to_string()).collect();
        operands.push(place);
        operands.extend(args.iter().map(|&arg| self.operand(arg).to_string()));
        emit!(self.code, "{instruction} {}", operands.join(", "));
    }

    /// These take 16-bit registers.
    fn half_atomic(&mut self, instruction: &str, results: &[Value], place: String, args: &[Value]) {
        self.needs.half_atomics = true;
        self.code += "\t{\n";
        emit!(self.code, ".reg .b16 %operand<2>");
        let mut operands = Vec::from_iter(results.iter().map(|_| "%half".to_owned()));
        operands.push(place);
        for (index, &arg) in args.iter().enumerate() {
            let arg = self.operand(arg);
            emit!(self.code, "cvt.u16.u32 %operand{index}, {arg}");
            operands.push(format!("%operand{index}"));
        }
        emit!(self.code, "{instruction} {}", operands.join(", "));
        for &to in results {
            let to = self.operand(to);
            emit!(self.code, "cvt.u32.u16 {to}, %half");
        }
        self.code += "\t}\n";
    }
}
