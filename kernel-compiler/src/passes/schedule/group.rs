//! Lays out a group kernel, whose author has chosen the schedule.
//!
//! The hardware's group is one row of threads. That numbers them as the IR does whatever a driver's
//! habits, and keeps clear of its limits on the other axes.

use kernel_ir::{
    Axis, BinaryOp, Builder, Def, Function, Group, Inst, Op, Query, Region, Schedule, Type,
    UnaryOp, Value,
};

use super::position::{Hardware, Place};
use crate::passes::rewrite::Renaming;

/// Turns the code of the thread at `place` into that of a hardware thread.
pub(super) fn lay_out(entry: &mut Function, group: Group, schedule: Schedule, place: &Place) {
    let mut body = std::mem::take(&mut entry.body);
    let questions = Questions::take(entry, &mut body, &[Query::GroupIndex, Query::GroupThread]);
    entry.body = Builder::new(entry).region(|b| {
        let hardware = Hardware::ask(b, schedule);
        let thread = coordinates(b, group);
        questions.answer(b, &hardware, place, thread, 0).apply(b.function, &mut body);
        b.insts.append(&mut body.insts);
        body.exit
    });
}

/// The `I32` position in its group of the thread that has the hardware thread's number.
pub(super) fn coordinates(b: &mut Builder, group: Group) -> [Value; 3] {
    let mut rest = b.op(Type::I32, Op::Query(Query::GroupThread, Axis::X));
    group.size.map(|size| {
        let along = b.binary_with(BinaryOp::URem, rest, size.into());
        rest = b.binary_with(BinaryOp::UDiv, rest, size.into());
        along
    })
}

/// The queries that have been taken out of some code, which still uses their values.
pub(super) struct Questions(pub Vec<Question>);

pub(super) struct Question {
    pub value: Value,
    pub query: Query,
    pub axis: Axis,
}

impl Questions {
    /// Removes those of some kinds from a region.
    pub fn take(f: &Function, region: &mut Region, kinds: &[Query]) -> Questions {
        let mut found = Vec::new();
        region.insts.retain_mut(|inst| {
            inst.regions_mut(|inner| found.append(&mut Questions::take(f, inner, kinds).0));
            let Inst::Let(value) = *inst else { return true };
            let Def::Op(Op::Query(query, axis)) = f.def(value) else { return true };
            found.extend(kinds.contains(&query).then_some(Question { value, query, axis }));
            !kinds.contains(&query)
        });
        Questions(found)
    }

    /// The renaming that makes the code run as the thread at a position in its group, whose number there
    /// is so much `later` than the hardware thread's.
    pub fn answer(
        &self,
        b: &mut Builder,
        hardware: &Hardware,
        place: &Place,
        thread: [Value; 3],
        later: u32,
    ) -> Renaming {
        let position = [0, 1, 2].map(|axis| {
            let thread = b.resize(thread[axis], Type::I64, false);
            b.binary(BinaryOp::Add, hardware.origin[axis], thread)
        });
        let mut answers = place.at(hardware, position);
        for &Question { value, query, axis } in &self.0 {
            match query {
                Query::GroupIndex => answers.set(value, hardware.group[axis as usize]),
                Query::GroupThread => answers.set(value, thread[axis as usize]),
                Query::SubgroupIndex => answers.set(value, subgroup_after(b, later)),
                _ => unreachable!("no other is taken"),
            }
        }
        answers
    }
}

/// The number of the subgroup that is so many threads after the hardware's.
fn subgroup_after(b: &mut Builder, threads: u32) -> Value {
    let [own, size] = [Query::SubgroupIndex, Query::SubgroupSize]
        .map(|query| b.op(Type::I32, Op::Query(query, Axis::X)));
    let (threads, shift) =
        (b.constant(Type::I32, threads.into()), b.unary(UnaryOp::TrailingZeros, size));
    let distance = b.binary(BinaryOp::UShr, threads, shift);
    b.binary(BinaryOp::Add, own, distance)
}
