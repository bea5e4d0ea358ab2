//! Staged products that are larger than the device's, as a kernel's are on AMD and Intel. No kernel's are on lavapipe.

use half::f16;
use kernel_ir::spirv::{
    Capability, CooperativeMatrixLayout as Layout, CooperativeMatrixUse as Role, MemoryAccess, Op,
    Scope, StorageClass, Word, text,
};

use super::open;
use crate::backends::vulkan::Vulkan;
use crate::backends::vulkan::logical::Logicals;
use crate::backends::vulkan::probe::{Probe, Threads};
use crate::backends::vulkan::spirv::{Fragment, stage_matrices};

/// Words of the probe's memory for each matrix.
const ROOM: u32 = 256;
const ALIGNED: [Word; 2] = [MemoryAccess::ALIGNED.bits(), 4];

fn entry(role: Role, (row, column): (u32, u32)) -> i32 {
    (((role as u32 * 32 + row) * 32 + column).pow(2).wrapping_mul(0x9e37_79b9) >> 28) as i32 - 8
}

fn encode(value: i32, bytes: u32, is_float: bool) -> Vec<u8> {
    match (is_float, bytes) {
        (true, 2) => f16::from_f32(value as f32).to_le_bytes().into(),
        (true, _) => (value as f32).to_le_bytes().into(),
        _ => value.to_le_bytes()[..bytes as usize].into(),
    }
}

/// The places of a matrix's entries in memory: as a layout has them, or else lane after lane.
fn places(it: Fragment, layout: Option<Layout>) -> impl Iterator<Item = (u32, u32)> {
    (0..it.rows * it.columns).map(move |at| match layout {
        Some(Layout::RowMajorKHR) => (at / it.columns, at % it.columns),
        Some(_) => (at % it.rows, at / it.rows),
        None => it.position(at / it.entries(), at % it.entries()),
    })
}

/// Makes a matrix as the compiler does, and gives its type, its entries' and itself.
fn matrix(probe: &mut Probe, it: Fragment, is_float: bool, layout: Option<Layout>) -> [Word; 3] {
    let (e, count) = (&mut probe.editor, it.entries() / it.per_word());
    let (word, entry) =
        (e.int(32), if is_float { e.float(8 * it.bytes) } else { e.int(8 * it.bytes) });
    let shape = [Scope::Subgroup as Word, it.rows, it.columns, it.role as Word].map(|n| e.word(n));
    let ty = e.ty(Op::TypeCooperativeMatrixKHR, &[&[entry], &shape[..]].concat());
    let words = Vec::from_iter((0..count).map(|number| {
        let from = probe.element(count, it.role as u32 * ROOM + number);
        probe.editor.op(Op::Load, word, &[from, ALIGNED[0], ALIGNED[1]])
    }));
    let e = &mut probe.editor;
    let Some(layout) = layout else {
        let entries = Vec::from_iter((0..it.entries()).map(|index| {
            let bits = words[(index / it.per_word()) as usize];
            if it.bytes == 4 {
                return e.op(if is_float { Op::Bitcast } else { Op::CopyObject }, entry, &[bits]);
            }
            let packed = e.ty(Op::TypeVector, &[entry, it.per_word()]);
            let parts = e.op(Op::Bitcast, packed, &[bits]);
            e.op(Op::CompositeExtract, entry, &[parts, index % it.per_word()])
        }));
        let first = e.op(Op::CompositeConstruct, ty, &entries[..1]);
        let insert = |old, (index, new)| e.op(Op::CompositeInsert, ty, &[new, old, index]);
        return [ty, entry, (0..).zip(entries).skip(1).fold(first, insert)];
    };
    let (class, shared) =
        (StorageClass::Workgroup as Word, MemoryAccess::NON_PRIVATE_POINTER.bits());
    let quad = e.ty(Op::TypeVector, &[word, 4]);
    let [zero, stride, len, each, layout] =
        [0, 2, 32, count / 4, layout as Word].map(|n| e.word(n));
    let (array, pointer) =
        (e.ty(Op::TypeArray, &[quad, len]), e.ty(Op::TypePointer, &[class, quad]));
    let (array, first) = (e.variable(class, array), e.op(Op::IMul, word, &[probe.thread, each]));
    for (number, words) in (0..).zip(words.chunks(4)) {
        let (number, value) = (e.word(number), e.op(Op::CompositeConstruct, quad, words));
        let index = e.op(Op::IAdd, word, &[first, number]);
        let at = e.op(Op::AccessChain, pointer, &[array, index]);
        e.put(Op::Store, &[at, value, shared]);
    }
    // Acquires and releases group memory, and makes it available and visible.
    let [scope, semantics] = [Scope::Workgroup as Word, 0x6108].map(|n| e.word(n));
    e.put(Op::ControlBarrier, &[scope, scope, semantics]);
    let at = e.op(Op::AccessChain, pointer, &[array, zero]);
    [ty, entry, e.op(Op::CooperativeMatrixLoadKHR, ty, &[at, layout, stride, shared])]
}

/// Adds a product to a sum twice.
fn check(vulkan: &mut Vulkan, lanes: u32, bytes: u32, layouts: [Option<Layout>; 2]) {
    let (is_float, terms) = (bytes == 2, 32 / bytes);
    let fragments = [
        Fragment { role: Role::MatrixAKHR, rows: 16, columns: terms, bytes, lanes },
        Fragment { role: Role::MatrixBKHR, rows: terms, columns: 16, bytes, lanes },
        Fragment { role: Role::MatrixAccumulatorKHR, rows: 16, columns: 16, bytes: 4, lanes },
    ];
    let (mut probe, mut memory) = (Probe::new(Threads::Subgroup(lanes), 32), Vec::new());
    for capability in [Capability::Float16, Capability::Int8, Capability::CooperativeMatrixKHR] {
        probe.editor.require(capability);
    }
    probe.editor.put(Op::Extension, &text("SPV_KHR_cooperative_matrix"));
    let [[.., a], [.., b], [ty, scalar, mut sum]] = fragments.map(|it| {
        let layout = layouts.get(it.role as usize).copied().flatten();
        memory.resize((4 * ROOM * it.role as u32) as usize, 0);
        memory.extend(
            places(it, layout).flat_map(|at| encode(entry(it.role, at), it.bytes, is_float)),
        );
        matrix(&mut probe, it, is_float, layout)
    });
    for _ in 0..2 {
        let all_signed: &[Word] = if is_float { &[] } else { &[0xf] };
        sum = probe.editor.op(
            Op::CooperativeMatrixMulAddKHR,
            ty,
            &[&[a, b, sum], all_signed].concat(),
        );
    }
    for index in 0..fragments[2].entries() {
        let (to, e) = (probe.element(fragments[2].entries(), 2 * ROOM + index), &mut probe.editor);
        let (word, value) = (e.int(32), e.op(Op::CompositeExtract, scalar, &[sum, index]));
        let bits = if is_float { e.op(Op::Bitcast, word, &[value]) } else { value };
        e.put(Op::Store, &[to, bits, ALIGNED[0], ALIGNED[1]]);
    }
    stage_matrices(&mut probe.editor, &vulkan.context.offer.products, lanes, 1).unwrap();
    vulkan.probe(probe, &mut memory).unwrap();

    let expected = places(fragments[2], None).flat_map(|(row, column)| {
        let term = |k| entry(Role::MatrixAKHR, (row, k)) * entry(Role::MatrixBKHR, (k, column));
        let before = entry(Role::MatrixAccumulatorKHR, (row, column));
        encode(before + 2 * (0..terms).map(term).sum::<i32>(), 4, is_float)
    });
    assert_eq!(memory[8 * ROOM as usize..], Vec::from_iter(expected), "{bytes}, {layouts:?}");
}

#[test]
fn a_product_of_several_blocks_is_the_hosts() {
    let device = open(&Logicals::default());
    let target = device.as_ref().and_then(|it| it.capabilities().targets.last().copied());
    let Some((device, target)) = device.zip(target) else { return eprintln!("SKIPPED matrices") };
    let mut queue = device.queue();
    let vulkan = queue.driver_as::<Vulkan>().unwrap();
    let (rows, columns) = (Some(Layout::RowMajorKHR), Some(Layout::ColumnMajorKHR));
    for layouts in [[None, None], [rows, columns], [columns, None], [None, rows]] {
        check(vulkan, target.lanes(), 2, layouts);
    }
    check(vulkan, target.lanes(), 1, [None, None]);
}
