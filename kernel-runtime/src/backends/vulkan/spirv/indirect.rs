//! Makes a kernel take its size from memory, for an [indirect launch](crate::driver::Job::count).
//!
//! Its entry becomes a function that reads the grid's size and its group's position from private variables. A new
//! entry loads the count, and calls that function for each of the grid's groups that falls to the hardware's group.
//! So a launch is one plain dispatch, whatever its size and the device's limits.

use std::collections::HashMap;

use kernel_ir::abi;
use kernel_ir::spirv::{
    BuiltIn, Capability, FunctionControl, GlslStd450Op as Glsl, LoopControl, MemoryAccess,
    MemorySemantics, Op, Scope, SelectionControl, StorageClass, Word, split,
};

use super::editor::{Editor, Section};
use super::opaque::Pushed;

const PRIVATE: Word = StorageClass::Private as Word;

/// The variables that the old entry reads.
struct Place {
    /// The low and the high word of the grid's size on each axis.
    size: [Word; 6],
    /// A vector.
    group: Word,
}

/// One of the count is `unit` threads on each axis, and a group covers `tile`. If the kernel `has_groups`, their
/// threads finish one together before they start the next. `control` is for the old entry.
pub fn make_indirect(
    e: &mut Editor,
    unit: [u32; 3],
    tile: [u32; 3],
    has_groups: bool,
    control: FunctionControl,
) {
    let Some(pushed) = Pushed::of(e) else { return };
    let word = e.int(32);
    let vector = e.ty(Op::TypeVector, &[word, 3]);
    let [own, stride] =
        [BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups].map(|name| e.built_in(name, vector));
    let mut private = |ty| e.variable(PRIVATE, ty);
    let place = Place { size: [word; 6].map(&mut private), group: private(vector) };

    let Some((_, &[_, entry, ..])) = e.section(Section::EntryPoints).next() else { return };
    let body = e.id();
    redirect(e, [entry, body], control, pushed, own, &place);

    let void = e.ty(Op::TypeVoid, &[]);
    let (signature, start) = (e.ty(Op::TypeFunction, &[void]), e.id());
    e.put(Op::Function, &[void, entry, FunctionControl::NONE.bits(), signature]);
    e.put(Op::Label, &[start]);
    let groups = measure(e, pushed, unit, tile, &place);
    let [first, stride] = [own, stride].map(|variable| {
        let all = e.op(Op::Load, vector, &[variable]);
        let x = e.op(Op::CompositeExtract, word, &[all, 0]);
        widen(e, x)
    });
    each_group(e, start, groups, first, stride, &mut |e, position| {
        let position = position.map(|along| e.op(Op::UConvert, word, &[along]));
        let position = e.op(Op::CompositeConstruct, vector, &position);
        e.put(Op::Store, &[place.group, position]);
        e.op(Op::FunctionCall, void, &[body]);
        if has_groups {
            barrier(e);
        }
    });
    e.put(Op::Return, &[]);
    e.put(Op::FunctionEnd, &[]);
}

/// Renames the entry's function, and has all code read `place` instead of the header and the variable `own`.
fn redirect(
    e: &mut Editor,
    [entry, body]: [Word; 2],
    control: FunctionControl,
    pushed: Pushed,
    own: Word,
    place: &Place,
) {
    let indices = (abi::GRID_SIZE / 4..).zip(place.size);
    let sizes: HashMap<_, _> = indices.map(|(index, variable)| (e.word(index), variable)).collect();
    let mut replaced = HashMap::from([(own, place.group)]);
    for (op, operands) in split(&e.take(Section::Code)) {
        let mut operands = operands.to_vec();
        match (op, &mut operands[..]) {
            (Op::Function, [_, id, hints, ..]) if *id == entry => {
                (*id, *hints) = (body, control.bits())
            }
            (Op::AccessChain, &mut [_, id, base, _, index])
                if base == pushed.0
                    && let Some(&variable) = sizes.get(&index) =>
            {
                replaced.insert(id, variable);
                continue;
            }
            (Op::Load, [_, _, pointer, ..]) => *pointer = *replaced.get(pointer).unwrap_or(pointer),
            _ => {}
        }
        e.put_in(Section::Code, op, &operands);
    }
}

/// Loads the count, stores the grid's size, and gives its groups on each axis in 64 bits.
fn measure(
    e: &mut Editor,
    pushed: Pushed,
    unit: [u32; 3],
    tile: [u32; 3],
    place: &Place,
) -> [Word; 3] {
    e.require(Capability::PhysicalStorageBufferAddresses);
    let (word, long, truth) = (e.int(32), e.int(64), e.ty(Op::TypeBool, &[]));
    let pair = e.ty(Op::TypeVector, &[word, 2]);
    let pointer = e.ty(Op::TypePointer, &[StorageClass::PhysicalStorageBuffer as Word, word]);
    let [low, high, axes] = [0, 4, 8].map(|at| pushed.word(e, abi::GRID_SIZE + at));
    let halves = e.op(Op::CompositeConstruct, pair, &[low, high]);
    let address = e.op(Op::Bitcast, long, &[halves]);
    [0, 1, 2].map(|axis: usize| {
        let (number, one) = (e.word(axis as u32), e.word(1));
        let (unit, tile) = (u64::from(unit[axis]), u64::from(tile[axis]));
        let [zero, offset, unit, rest, tile] =
            [0, 4 * axis as u64, unit, tile - 1, tile].map(|it| e.constant(long, 64, it));
        // An axis that the count lacks loads its first word, and ignores that.
        let is_there = e.op(Op::ULessThan, truth, &[number, axes]);
        let offset = e.op(Op::Select, long, &[is_there, offset, zero]);
        let at = e.op(Op::IAdd, long, &[address, offset]);
        let at = e.op(Op::ConvertUToPtr, pointer, &[at]);
        let count = e.op(Op::Load, word, &[at, MemoryAccess::ALIGNED.bits(), 4]);
        let count = e.op(Op::Select, word, &[is_there, count, one]);
        let count = widen(e, count);
        let size = e.op(Op::IMul, long, &[count, unit]);
        let halves = e.op(Op::Bitcast, pair, &[size]);
        for half in 0..2 {
            let bits = e.op(Op::CompositeExtract, word, &[halves, half as Word]);
            e.put(Op::Store, &[place.size[2 * axis + half], bits]);
        }
        let rounded = e.op(Op::IAdd, long, &[size, rest]);
        e.op(Op::UDiv, long, &[rounded, tile])
    })
}

/// Goes on from the block `start` with a loop that visits every `stride`th of the `groups` from number `first`, with x
/// fastest. All these have 64 bits.
fn each_group(
    e: &mut Editor,
    start: Word,
    [width, height, depth]: [Word; 3],
    first: Word,
    stride: Word,
    visit: &mut dyn FnMut(&mut Editor, [Word; 3]),
) {
    let (long, truth) = (e.int(64), e.ty(Op::TypeBool, &[]));
    let [zero, one] = [0, 1].map(|it| e.constant(long, 64, it));
    let least = e.glsl(Glsl::UMin, long, &[width, height]);
    let is_flat = e.op(Op::IEqual, truth, &[least, zero]);
    let depth = e.op(Op::Select, long, &[is_flat, zero, depth]);
    let [width, height] = [width, height].map(|it| e.glsl(Glsl::UMax, long, &[it, one]));

    let [header, test, carry, carried, inside, latch, end] = [(); 7].map(|()| e.id());
    let ([x, y, z], [next_x, next_y, next_z]) =
        ([(); 3].map(|()| e.id()), [(); 3].map(|()| e.id()));
    e.put(Op::Branch, &[header]);
    e.put(Op::Label, &[header]);
    for (id, initial, next) in [(x, first, next_x), (y, zero, next_y), (z, zero, next_z)] {
        e.put(Op::Phi, &[long, id, initial, start, next, latch]);
    }
    e.put(Op::LoopMerge, &[end, latch, LoopControl::DONT_UNROLL.bits()]);
    e.put(Op::Branch, &[test]);

    // Dividing is slow, so it is done only at the end of a row.
    e.put(Op::Label, &[test]);
    let is_in_row = e.op(Op::ULessThan, truth, &[x, width]);
    e.put(Op::SelectionMerge, &[carried, SelectionControl::DONT_FLATTEN.bits()]);
    e.put(Op::BranchConditional, &[is_in_row, carried, carry]);
    e.put(Op::Label, &[carry]);
    let mut wrapped = [x, y, z];
    for (axis, len) in [width, height].into_iter().enumerate() {
        let over = e.op(Op::UDiv, long, &[wrapped[axis], len]);
        wrapped[axis] = e.op(Op::UMod, long, &[wrapped[axis], len]);
        wrapped[axis + 1] = e.op(Op::IAdd, long, &[wrapped[axis + 1], over]);
    }
    e.put(Op::Branch, &[carried]);
    e.put(Op::Label, &[carried]);
    let position = [e.id(), next_y, next_z];
    for (axis, before) in [x, y, z].into_iter().enumerate() {
        e.put(Op::Phi, &[long, position[axis], before, test, wrapped[axis], carry]);
    }
    let is_inside = e.op(Op::ULessThan, truth, &[next_z, depth]);
    e.put(Op::BranchConditional, &[is_inside, inside, end]);

    e.put(Op::Label, &[inside]);
    visit(e, position);
    e.put(Op::Branch, &[latch]);
    e.put(Op::Label, &[latch]);
    e.put(Op::IAdd, &[long, next_x, position[0], stride]);
    e.put(Op::Branch, &[header]);
    e.put(Op::Label, &[end]);
}

fn widen(e: &mut Editor, word: Word) -> Word {
    let long = e.int(64);
    e.op(Op::UConvert, long, &[word])
}

/// Keeps one group's use of group memory apart from the next one's.
fn barrier(e: &mut Editor) {
    let mut semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
    if e.section(Section::Capabilities).any(|(_, it)| it == [Capability::VulkanMemoryModel as Word])
    {
        semantics |= MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
    }
    let [group, semantics] = [Scope::Workgroup as Word, semantics.bits()].map(|it| e.word(it));
    e.put(Op::ControlBarrier, &[group, group, semantics]);
}
