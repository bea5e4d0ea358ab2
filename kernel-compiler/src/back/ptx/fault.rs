//! The code that records a fault, which stands after all the rest.
//!
//! A fault passes through three pieces, each shared more widely than the one before:
//!
//! 1. `$fault` puts the site and the message's values in fixed registers.
//! 2. `$thread` does so for the thread's position. It computes that afresh where it can, so that no
//!    register has to hold it all through the kernel.
//! 3. `$record` claims the launch's record and fills it in. There is one for each number of values.
//!
//! Only the faults of one *scope*, a block, an arm or a loop's body, share pieces. If an arm can reach code that
//! others reach too, `ptxas` does not gather the warp where the arms join, and it stays split.

use kernel_ir::{Def, Exit, Fault, Function, Id, Region, Type, Value, abi};
use rustc_hash::FxHashMap;

use super::function::Writer;

/// The most operations that are repeated to find a thread's position along one axis.
const RECOMPUTE_LIMIT: usize = 24;

/// The faults that a function's code branches to, by number.
#[derive(Default)]
pub(super) struct Faults {
    /// Each with its scope.
    ending: Vec<(Fault, usize)>,
    /// The scope of the code being written, and how many there have been.
    scope: usize,
    scopes: usize,
    /// How many faults are recorded in place.
    reports: usize,
}

impl Faults {
    /// Gives the number of the fault's label.
    pub fn add(&mut self, fault: &Fault) -> usize {
        self.ending.push((fault.clone(), self.scope));
        self.ending.len() - 1
    }
}

impl Writer<'_> {
    /// Has `write` write a region in a scope of its own, unless every thread that enters it faults.
    pub(super) fn scoped(&mut self, region: &Region, write: impl FnOnce(&mut Self)) {
        let outer = self.faults.scope;
        let is_doomed = matches!(region.exit, Exit::Fault(_))
            && region.insts.iter().all(|inst| inst.label().is_none());
        if !is_doomed {
            self.faults.scopes += 1;
            self.faults.scope = self.faults.scopes;
        }
        write(self);
        self.faults.scope = outer;
    }

    /// Records a fault in place, and goes on.
    pub(super) fn report(&mut self, fault: &Fault) {
        let number = self.faults.reports;
        self.faults.reports += 1;
        emit!(self.code, "mov.b32 %site, {}", fault.site.index() + 1);
        for (position, &value) in fault.values.iter().enumerate() {
            self.widen(position, value);
        }
        self.locate(fault.thread.expect("scheduling names the thread"));
        self.record(fault.values.len(), &format!("bra $reported{number}"));
        self.place("reported", number);
    }

    pub(super) fn write_faults(&mut self) {
        let Faults { ending: faults, reports, .. } = std::mem::take(&mut self.faults);
        if faults.is_empty() && reports == 0 {
            return;
        }
        emit!(self.prologue, ".reg .pred %claimed");
        emit!(self.prologue, ".reg .b32 %site");
        emit!(self.prologue, ".reg .b64 %position<3>, %value<{}>", abi::FAULT_VALUES);

        let (mut threads, mut numbers) = (Vec::new(), FxHashMap::default());
        for (number, (fault, scope)) in faults.iter().enumerate() {
            let position = fault.thread.expect("scheduling names the thread");
            let key = (position, (fault.values.len(), *scope));
            let thread = *numbers.entry(key).or_insert_with(|| {
                threads.push(key);
                threads.len() - 1
            });
            self.place("fault", number);
            emit!(self.code, "mov.b32 %site, {}", fault.site.index() + 1);
            for (position, &value) in fault.values.iter().enumerate() {
                self.widen(position, value);
            }
            emit!(self.code, "bra $thread{thread}");
        }

        let (mut counts, mut numbers) = (Vec::new(), FxHashMap::default());
        for (number, (thread, (count, scope))) in threads.into_iter().enumerate() {
            self.place("thread", number);
            self.locate(thread);
            let record = *numbers.entry((count, scope)).or_insert_with(|| {
                counts.push(count);
                counts.len() - 1
            });
            emit!(self.code, "bra $record{record}");
        }
        for (number, count) in counts.into_iter().enumerate() {
            self.place("record", number);
            self.record(count, "ret");
            emit!(self.code, "ret");
        }
    }

    fn locate(&mut self, thread: [Value; 3]) {
        for (axis, value) in thread.into_iter().enumerate() {
            for step in recipe(self.function, value).unwrap_or_default() {
                self.compute(step);
            }
            let value = self.operand(value);
            emit!(self.code, "mov.b64 %position{axis}, {value}");
        }
    }

    fn widen(&mut self, position: usize, value: Value) {
        let value = self.operand(value);
        match value.ty {
            Type::Bool => emit!(self.code, "selp.b64 %value{position}, 1, 0, {value}"),
            ty if ty.bits() == 64 => emit!(self.code, "mov.b64 %value{position}, {value}"),
            _ => {
                emit!(self.code, "mov.b32 %word, {value}");
                emit!(self.code, "cvt.u64.u32 %value{position}, %word");
            }
        }
    }

    /// Fills in the record, or runs `too_late` if another thread has claimed it.
    fn record(&mut self, count: usize, too_late: &str) {
        emit!(self.code, "ld.param.b64 %address, [arguments+{}]", abi::FAULT_CLAIM);
        emit!(self.code, "atom.global.exch.b32 %word, [%address+{}], 1", abi::CLAIM_FLAG);
        emit!(self.code, "setp.ne.b32 %claimed, %word, 0");
        emit!(self.code, "@%claimed {too_late}");
        emit!(self.code, "ld.global.b64 %address, [%address+{}]", abi::CLAIM_RECORD);
        let lists = [("position", abi::RECORD_THREAD, 3), ("value", abi::RECORD_VALUES, count)];
        for (register, start, len) in lists {
            for index in 0..len {
                let offset = start as usize + 8 * index;
                emit!(self.code, "st.global.b64 [%address+{offset}], %{register}{index}");
            }
        }
        emit!(self.code, "st.global.b32 [%address+{}], %site", abi::RECORD_SITE);
    }
}

/// The operations that compute `value` from queries, arguments and constants alone, in order, if
/// they are few.
fn recipe(function: &Function, value: Value) -> Option<Vec<Value>> {
    let (mut steps, mut pending) = (Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        match function.def(value) {
            Def::Const(_) | Def::Undef => {}
            Def::Op(op) if steps.len() < RECOMPUTE_LIMIT => {
                steps.push(value);
                op.operands(|operand| pending.push(operand));
            }
            Def::Op(_) | Def::Bound => return None,
        }
    }
    steps.reverse();
    Some(steps)
}
