//! Fits a kernel's SPIR-V to a device: finds what it needs, adds the execution modes that the device
//! offers, and works around its driver.

mod bits;
mod detours;
mod editor;
mod float_add;
mod fragment;
mod fused;
mod guards;
mod indirect;
mod metal;
mod opaque;
mod operation;
mod rewrite;
mod staging;
mod survey;

use std::collections::{HashMap, HashSet};

use kernel_ir::spirv::{
    Capability, ExecutionMode, LoopControl, Op, Scope, StorageClass, Word, instructions, split,
    text,
};

pub(super) use self::detours::clear_detours;
pub(super) use self::editor::Editor;
use self::editor::Section;
pub(super) use self::float_add::{float_add, float_adds, replace_float_adds};
pub(super) use self::fragment::Fragment;
pub(super) use self::indirect::make_indirect;
pub(super) use self::opaque::{Pushed, hide_tested_integers};
pub(super) use self::operation::{Arithmetic, Form, Format, Operation};
pub(super) use self::rewrite::rewrite_floats;
pub(super) use self::staging::{Products, stage_matrices};
pub(super) use self::survey::Floats;
use super::adapter::{Features, FloatModes, Offer};

const WORKGROUP_STORAGE: Word = StorageClass::Workgroup as Word;

/// The bytes of each `OpString`.
pub(super) fn strings(module: &[Word]) -> impl Iterator<Item = Vec<u8>> {
    instructions(module).filter(|&(op, _)| op == Op::String).map(|(_, operands)| {
        let bytes = operands.iter().skip(1).flat_map(|word| word.to_le_bytes());
        bytes.take_while(|&byte| byte != 0).collect()
    })
}

/// Each `OpCapability`, or its number if that is unknown.
pub(crate) fn declared_capabilities(
    module: &[Word],
) -> impl Iterator<Item = Result<Capability, Word>> {
    let declared = instructions(module).take_while(|&(op, _)| op == Op::Capability);
    let numbers = declared.filter_map(|(_, operands)| operands.first().copied());
    numbers.map(|number| Capability::from_u32(number).ok_or(number))
}

/// Describes each capability that the module declares and the device lacks.
pub(super) fn missing_features(module: &[Word], features: &Features) -> Vec<String> {
    use Capability::*;
    let missing = declared_capabilities(module).filter_map(|capability| {
        let (offered, what) = match capability {
            // A usable device has these.
            Ok(Matrix | Shader | Int64 | PhysicalStorageBufferAddresses) => return None,
            Ok(Sampled1D | Image1D | StorageImageExtendedFormats) => return None,
            // These are only in variants for targets that have them.
            Ok(CooperativeMatrixKHR | BFloat16TypeKHR | BFloat16CooperativeMatrixKHR) => {
                return None;
            }
            Ok(Float16) => (features.float16, "`f16` arithmetic (shaderFloat16)"),
            Ok(Float64) => (features.float64, "`f64` (shaderFloat64)"),
            Ok(Int64Atomics) if features.buffer_atomics64 && has_wide_group_atomics(module) => (
                features.group_atomics64,
                "64-bit atomics in group memory (shaderSharedInt64Atomics)",
            ),
            Ok(Int64Atomics) => {
                (features.buffer_atomics64, "64-bit atomics (shaderBufferInt64Atomics)")
            }
            Ok(Int16) => (features.int16, "16-bit integers (shaderInt16)"),
            Ok(Int8) => (features.int8, "8-bit integers (shaderInt8)"),
            Ok(GroupNonUniform) => {
                (features.subgroups, "subgroups (and subgroupSizeControl, if their size can vary)")
            }
            Ok(GroupNonUniformBallot) => (features.ballots, "subgroup ballots"),
            Ok(GroupNonUniformShuffle) => (features.shuffles, "subgroup shuffles"),
            Ok(VulkanMemoryModel) => {
                (features.memory_model, "barriers and orderings (vulkanMemoryModel)")
            }
            Ok(StorageBuffer16BitAccess) => {
                (features.storage16, "16-bit values in buffers (storageBuffer16BitAccess)")
            }
            Ok(StoragePushConstant16) => {
                (features.push_constant16, "16-bit arguments (storagePushConstant16)")
            }
            Ok(StorageBuffer8BitAccess) => {
                (features.storage8, "8-bit values in buffers (storageBuffer8BitAccess)")
            }
            Ok(StoragePushConstant8) => {
                (features.push_constant8, "8-bit arguments (storagePushConstant8)")
            }
            Ok(other) => return Some(format!("SPIR-V capability {other:?}")),
            Err(number) => return Some(format!("SPIR-V capability {number}")),
        };
        (!offered).then(|| what.to_owned())
    });
    missing.collect()
}

fn has_wide_group_atomics(module: &[Word]) -> bool {
    // The 64-bit integer, the pointer to it in group memory, and values of that type.
    let (mut long, mut pointer, mut places) = (None, None, HashSet::new());
    instructions(module).any(|(op, operands)| {
        match (op, operands) {
            (Op::TypeInt, &[id, 64, _]) => long = Some(id),
            (Op::TypePointer, &[id, WORKGROUP_STORAGE, to]) if Some(to) == long => {
                pointer = Some(id)
            }
            (Op::AccessChain, &[ty, id, ..]) if Some(ty) == pointer => _ = places.insert(id),
            _ => {}
        }
        Atomic::of(op, operands).is_some_and(|atomic| places.contains(&atomic.pointer))
    })
}

/// The operands that all atomic instructions have.
struct Atomic {
    pointer: Word,
    scope: Word,
    semantics: Word,
}

impl Atomic {
    fn of(op: Op, operands: &[Word]) -> Option<Atomic> {
        let is_atomic = (Op::AtomicLoad as Word..=Op::AtomicXor as Word).contains(&(op as Word))
            || op == Op::AtomicFAddEXT;
        let first = if op == Op::AtomicStore { 0 } else { 2 };
        let &[pointer, scope, semantics] = operands.get(first..)?.first_chunk()?;
        is_atomic.then_some(Atomic { pointer, scope, semantics })
    }
}

pub(super) fn uses_subgroups(module: &[Word]) -> bool {
    use Capability::*;
    declared_capabilities(module).flatten().any(|capability| {
        matches!(
            capability,
            GroupNonUniform | GroupNonUniformBallot | GroupNonUniformShuffle | CooperativeMatrixKHR
        )
    })
}

pub(super) fn uses_matrices(module: &[Word]) -> bool {
    declared_capabilities(module).any(|it| it == Ok(Capability::CooperativeMatrixKHR))
}

/// Bytes in the module's group memory, which is arrays of scalars or vectors, each aligned to its size.
pub(super) fn group_memory(module: &[Word]) -> u64 {
    // Each constant's value; each type's size, or its pointee's, and the size of its scalars.
    let (mut known, mut total) = (HashMap::<u32, (u64, u64)>::new(), 0u64);
    for (op, operands) in instructions(module) {
        let of = |id| known.get(&id).copied().unwrap_or((0, 1));
        let (id, entry) = match (op, operands) {
            (Op::TypeInt | Op::TypeFloat, &[id, bits, ..]) => {
                (id, (u64::from(bits / 8), u64::from(bits / 8)))
            }
            (Op::TypeVector, &[id, lane, len]) => {
                let size = of(lane).0 * u64::from(len);
                (id, (size, size.max(1)))
            }
            (Op::Constant, &[_, id, value]) => (id, (value.into(), 1)),
            (Op::TypeArray, &[id, element, len]) => {
                (id, (of(element).0 * of(len).0, of(element).1))
            }
            (Op::TypePointer, &[id, WORKGROUP_STORAGE, pointee]) => (id, of(pointee)),
            (Op::Variable, &[ty, _, WORKGROUP_STORAGE]) => {
                total = total.next_multiple_of(of(ty).1) + of(ty).0;
                continue;
            }
            _ => continue,
        };
        known.insert(id, entry);
    }
    total
}

/// The last step for a kernel and a probe alike, so that what a probe finds holds for kernels.
pub(super) fn finish(mut editor: Editor, offer: &Offer, reconverge: bool) -> Vec<Word> {
    add_modes(&mut editor, &offer.float_modes, reconverge);
    rewrite::demand_fusion(&mut editor, offer.features.fma);
    if offer.is_metal {
        metal::free_floats(&mut editor);
        metal::fence_atomics(&mut editor);
    }
    editor.finish()
}

/// Adds the execution modes that bring floats closest to Rust's. With `reconverge`, a subgroup's threads
/// also meet again wherever the IR says that they do.
fn add_modes(editor: &mut Editor, modes: &FloatModes, reconverge: bool) {
    let entry = editor.section(Section::EntryPoints).find_map(|(_, it)| it.get(1).copied());
    let Some(entry) = entry else { return };
    let controls = [
        (
            Capability::SignedZeroInfNanPreserve,
            ExecutionMode::SignedZeroInfNanPreserve,
            &modes.preserve_special,
        ),
        (Capability::DenormPreserve, ExecutionMode::DenormPreserve, &modes.preserve_subnormal),
        (Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE, &modes.round_to_even),
    ];
    for (capability, mode, widths) in controls {
        for &width in widths {
            editor.require(capability);
            editor.put(Op::ExecutionMode, &[entry, mode as Word, width]);
        }
    }
    if reconverge {
        editor.put(Op::Extension, &text("SPV_KHR_maximal_reconvergence"));
        editor.put(Op::ExecutionMode, &[entry, ExecutionMode::MaximallyReconvergesKHR as Word]);
    }
}

/// Keeps the driver from writing out loops, whose passes it would [nest](kernel_ir::spirv::nests_safely).
pub(super) fn forbid_unrolling(editor: &mut Editor) {
    for (op, operands) in split(&editor.take(Section::Code)) {
        match (op, operands) {
            (Op::LoopMerge, &[merge, latch, _]) => {
                editor.put(op, &[merge, latch, LoopControl::DONT_UNROLL.bits()])
            }
            _ => editor.put_in(Section::Code, op, operands),
        }
    }
}

/// Lavapipe takes a subgroup's barrier for the group's. Its lanes run in step, so a fence is enough.
pub(super) fn weaken_subgroup_barriers(editor: &mut Editor) {
    let subgroup = editor.word(Scope::Subgroup as Word);
    for (op, operands) in split(&editor.take(Section::Code)) {
        match (op, operands) {
            (Op::ControlBarrier, [scope, fence @ ..]) if *scope == subgroup => {
                editor.put(Op::MemoryBarrier, fence)
            }
            _ => editor.put_in(Section::Code, op, operands),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Declares Shader, Float64 and Int8, and has entry point 7.
    const MODULE: &[u32] = &[
        0x0723_0203,
        0x0001_0500,
        0,
        8,
        0, //
        0x2_0011,
        1,
        0x2_0011,
        10,
        0x2_0011,
        39, //
        0x3_000e,
        0,
        1, //
        0x4_000f,
        5,
        7,
        0x6b, //
        0x6_0010,
        7,
        17,
        1,
        1,
        1,
    ];

    #[test]
    fn missing_features_are_named() {
        let features = Features { int8: true, ..Features::default() };
        assert_eq!(missing_features(MODULE, &features), ["`f64` (shaderFloat64)"]);
        assert!(missing_features(MODULE, &Features { float64: true, ..features }).is_empty());
    }

    #[test]
    fn group_memory_is_found() {
        let mut editor = Editor::read(MODULE).unwrap();
        let ([single, double], len) = ([32, 64].map(|bits| editor.float(bits)), editor.word(5));
        let array = editor.ty(Op::TypeArray, &[double, len]);
        for ty in [single, array] {
            let pointer = editor.ty(Op::TypePointer, &[WORKGROUP_STORAGE, ty]);
            editor.op(Op::Variable, pointer, &[WORKGROUP_STORAGE]);
        }
        assert_eq!(group_memory(&editor.finish()), 8 + 5 * 8);
    }

    #[test]
    fn float_modes_go_in_their_sections() {
        let modes = FloatModes { preserve_special: vec![32, 64], ..FloatModes::default() };
        let capability = [0x2_0011, 4466];
        let added = [0x4_0010, 7, 4461, 32, 0x4_0010, 7, 4461, 64];
        let mut editor = Editor::read(MODULE).unwrap();
        add_modes(&mut editor, &modes, false);
        assert_eq!(editor.finish(), [&MODULE[..11], &capability, &MODULE[11..], &added].concat());
        assert!(Editor::read(&MODULE[..16]).is_none());
    }
}
