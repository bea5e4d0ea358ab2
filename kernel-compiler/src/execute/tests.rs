use kernel_ir::{BinaryOp, Builder, CompareOp, Slot, SourceId};

use super::*;

/// A function that stores `i * i` through a pointer at byte `stride * i` of a 16-byte slot, for each
/// `i` below `count`.
fn squares(count: u64, stride: u64, fuel: u64) -> Result<Vec<u8>, Stop> {
    let mut function = Function::new("squares");
    let slot = function.slots.push(Slot { size: 16, align: 4 });
    let (outer, inner) = (function.label(), function.label());
    let (i, pointer) = (function.bound(Type::I32), function.bound(Type::Ptr));
    function.body = Builder::new(&mut function).region(|b| {
        let init = vec![b.constant(Type::I32, 0), b.op(Type::Ptr, Op::AddressOf(Root::Slot(slot)))];
        let body = b.region(|b| {
            let condition = b.compare_with(CompareOp::ULt, i, count);
            let then = Region::exit(Exit::Break(inner, vec![]));
            let otherwise = Region::exit(Exit::Break(outer, vec![]));
            b.insts.push(Inst::If { label: inner, results: vec![], condition, then, otherwise });
            let values = vec![b.binary(BinaryOp::Mul, i, i)];
            let to = Address::at(Base::Pointer(pointer), 0);
            b.insts.push(Inst::Store { values, to, source: SourceId::new(0) });
            let stride = b.constant(Type::I64, stride);
            let next = b.op(Type::Ptr, Op::Offset(pointer, stride));
            Exit::Continue(outer, vec![b.binary_with(BinaryOp::Add, i, 1), next])
        });
        let params = vec![i, pointer];
        b.insts.push(Inst::Loop { label: outer, results: vec![], params, init, body });
        Exit::Return(vec![])
    });
    slot_after(&Module::default(), &function, slot, fuel).map(|table| table.bytes)
}

#[test]
fn gives_a_slots_final_bytes() {
    assert_eq!(squares(3, 4, 100), Ok([0u32, 1, 4, 0].map(u32::to_le_bytes).concat()));
}

#[test]
fn stops_instead_of_panicking() {
    assert_eq!(squares(5, 4, 100), Err(Stop::OutOfBounds));
    assert_eq!(squares(2, 4u64.wrapping_neg(), 100), Err(Stop::OutOfBounds));
    assert_eq!(squares(2, 2, 100), Err(Stop::Misaligned));
    assert_eq!(squares(1000, 0, 100), Err(Stop::OutOfFuel));
}
