//! Lays out a group kernel, whose author has chosen the schedule.
//!
//! The hardware's group is one row of threads. That numbers them as the IR does whatever a driver's
//! habits, and keeps clear of its limits on the other axes.

use kernel_ir::{
    Axis, BinaryOp, Builder, Def, Function, Group, Inst, Op, Query, Region, Schedule, Type, Value,
};

use super::position::{Hardware, Place};
use crate::passes::rewrite::Renaming;

/// Turns the code of the thread at `place` into that of a hardware thread.
pub(super) fn lay_out(entry: &mut Function, group: Group, schedule: Schedule, place: &Place) {
    let mut body = std::mem::take(&mut entry.body);
    entry.body = Builder::new(entry).region(|b| {
        let hardware = Hardware::ask(b, schedule);
        let mut rest = b.op(Type::I32, Op::Query(Query::GroupThread, Axis::X));
        let thread = group.size.map(|size| {
            let along = b.binary_with(BinaryOp::URem, rest, size.into());
            rest = b.binary_with(BinaryOp::UDiv, rest, size.into());
            along
        });
        let position = [0, 1, 2].map(|axis| {
            let thread = b.resize(thread[axis], Type::I64, false);
            b.binary(BinaryOp::Add, hardware.origin[axis], thread)
        });
        let mut answers = place.at(&hardware, position);
        answer(b.function, &mut body, [hardware.group, thread], &mut answers);
        answers.apply(b.function, &mut body);
        b.insts.append(&mut body.insts);
        body.exit
    });
}

/// Removes the questions about the group's position and the thread's in it.
fn answer(f: &Function, region: &mut Region, known: [[Value; 3]; 2], answers: &mut Renaming) {
    region.insts.retain_mut(|inst| {
        inst.regions_mut(|inner| answer(f, inner, known, answers));
        let Inst::Let(value) = *inst else { return true };
        let [group, thread] = known;
        match f.def(value) {
            Def::Op(Op::Query(Query::GroupIndex, axis)) => answers.set(value, group[axis as usize]),
            Def::Op(Op::Query(Query::GroupThread, axis)) => {
                answers.set(value, thread[axis as usize])
            }
            _ => return true,
        }
        false
    });
}
