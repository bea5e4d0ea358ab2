//! Fits a kernel's SPIR-V to a device: finds what it needs, and adds the execution modes that the
//! device offers.

use std::collections::BTreeMap;

use super::adapter::{Features, FloatModes};

const HEADER_WORDS: usize = 5;
const VERSION_1_4: u32 = 0x0001_0400;

const OP_STRING: u32 = 7;
const OP_EXTENSION: u32 = 10;
pub(super) const OP_EXT_INST: u32 = 12;
const OP_ENTRY_POINT: u32 = 15;
const OP_EXECUTION_MODE: u32 = 16;
const OP_CAPABILITY: u32 = 17;
const OP_TYPE_INT: u32 = 21;
pub(super) const OP_TYPE_FLOAT: u32 = 22;
const OP_TYPE_VECTOR: u32 = 23;
const OP_TYPE_ARRAY: u32 = 28;
const OP_TYPE_POINTER: u32 = 32;
const OP_CONSTANT: u32 = 43;
const OP_VARIABLE: u32 = 59;

pub(super) const GLSL_FMA: u32 = 50;
const WORKGROUP_STORAGE: u32 = 4;
const MAXIMALLY_RECONVERGES: u32 = 6023;

/// A float control, as its capability and its execution mode.
type FloatControl = (u32, u32);
const DENORM_PRESERVE: FloatControl = (4464, 4459);
const SIGNED_ZERO_INF_NAN_PRESERVE: FloatControl = (4466, 4461);
const ROUNDING_MODE_RTE: FloatControl = (4467, 4462);

/// Each instruction's opcode, position and operands. It stops at a malformed one.
fn instructions(module: &[u32]) -> impl Iterator<Item = (u32, usize, &[u32])> {
    let mut next = HEADER_WORDS;
    std::iter::from_fn(move || {
        let (at, first) = (next, *module.get(next)?);
        next += (first >> 16) as usize;
        Some((first & 0xffff, at, module.get(at + 1..next)?))
    })
}

/// The bytes of each `OpString`.
pub(super) fn strings(module: &[u32]) -> impl Iterator<Item = Vec<u8>> {
    instructions(module).filter(|&(opcode, ..)| opcode == OP_STRING).map(|(_, _, operands)| {
        let bytes = operands.iter().skip(1).flat_map(|word| word.to_le_bytes());
        bytes.take_while(|&byte| byte != 0).collect()
    })
}

/// A string as operands.
pub(super) fn text(string: &str) -> Vec<u32> {
    let mut bytes = string.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

pub(super) fn push(module: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    module.push((operands.len() as u32 + 1) << 16 | opcode);
    module.extend(operands);
}

/// The operand of each `OpCapability`.
pub(crate) fn declared_capabilities(module: &[u32]) -> impl Iterator<Item = u32> {
    let declared = instructions(module).take_while(|&(opcode, ..)| opcode == OP_CAPABILITY);
    declared.filter_map(|(_, _, operands)| operands.first().copied())
}

/// Describes each capability that the module declares and the device lacks.
pub(super) fn missing_features(module: &[u32], features: &Features) -> Vec<String> {
    let missing = declared_capabilities(module).filter_map(|capability| {
        let (offered, what) = match capability {
            // Matrix, Shader, Int64 and PhysicalStorageBufferAddresses, which a usable device has.
            0 | 1 | 11 | 5347 => return None,
            // Sampled1D, Image1D and StorageImageExtendedFormats, which every device accepts.
            43 | 44 | 49 => return None,
            // Cooperative matrices and `bf16`, which are only in variants for targets that have them.
            5116 | 5118 | 6022 => return None,
            9 => (features.float16, "`f16` arithmetic (shaderFloat16)"),
            10 => (features.float64, "`f64` (shaderFloat64)"),
            12 => (
                features.int64_atomics,
                "64-bit atomics (shaderBufferInt64Atomics and shaderSharedInt64Atomics)",
            ),
            22 => (features.int16, "16-bit integers (shaderInt16)"),
            39 => (features.int8, "8-bit integers (shaderInt8)"),
            61 => {
                (features.subgroups, "subgroups (and subgroupSizeControl, if their size can vary)")
            }
            64 => (features.ballots, "subgroup ballots"),
            65 => (features.shuffles, "subgroup shuffles"),
            5345 => (features.memory_model, "barriers and orderings (vulkanMemoryModel)"),
            4433 => (features.storage16, "16-bit values in buffers (storageBuffer16BitAccess)"),
            4435 => (features.push_constant16, "16-bit arguments (storagePushConstant16)"),
            4448 => (features.storage8, "8-bit values in buffers (storageBuffer8BitAccess)"),
            4450 => (features.push_constant8, "8-bit arguments (storagePushConstant8)"),
            other => return Some(format!("SPIR-V capability {other}")),
        };
        (!offered).then(|| what.to_owned())
    });
    missing.collect()
}

pub(super) fn uses_subgroups(module: &[u32]) -> bool {
    declared_capabilities(module).any(|capability| matches!(capability, 61 | 64 | 65 | 6022))
}

pub(super) fn uses_matrices(module: &[u32]) -> bool {
    declared_capabilities(module).any(|capability| capability == 6022)
}

/// Bytes in the module's group memory, which is arrays of scalars or vectors, each aligned to its size.
pub(super) fn group_memory(module: &[u32]) -> u64 {
    // Each constant's value; each type's size, or its pointee's, and the size of its scalars.
    let (mut known, mut total) = (BTreeMap::<u32, (u64, u64)>::new(), 0u64);
    for (opcode, _, operands) in instructions(module) {
        let of = |id| known.get(&id).copied().unwrap_or((0, 1));
        let (id, entry) = match (opcode, operands) {
            (OP_TYPE_INT | OP_TYPE_FLOAT, &[id, bits, ..]) => {
                (id, (u64::from(bits / 8), u64::from(bits / 8)))
            }
            (OP_TYPE_VECTOR, &[id, lane, len]) => {
                let size = of(lane).0 * u64::from(len);
                (id, (size, size.max(1)))
            }
            (OP_CONSTANT, &[_, id, value]) => (id, (value.into(), 1)),
            (OP_TYPE_ARRAY, &[id, element, len]) => {
                (id, (of(element).0 * of(len).0, of(element).1))
            }
            (OP_TYPE_POINTER, &[id, WORKGROUP_STORAGE, pointee]) => (id, of(pointee)),
            (OP_VARIABLE, &[ty, _, WORKGROUP_STORAGE]) => {
                total = total.next_multiple_of(of(ty).1) + of(ty).0;
                continue;
            }
            _ => continue,
        };
        known.insert(id, entry);
    }
    total
}

/// The widths of the floats that the module gives to `Fma`.
pub(super) fn fma_widths(module: &[u32]) -> Vec<u32> {
    let has_fma = |float| {
        instructions(module).any(|(opcode, _, operands)| {
            opcode == OP_EXT_INST && matches!(operands, &[ty, _, _, GLSL_FMA, ..] if ty == float)
        })
    };
    let widths = instructions(module).filter_map(|(opcode, _, operands)| match *operands {
        [id, bits] if opcode == OP_TYPE_FLOAT && has_fma(id) => Some(bits),
        _ => None,
    });
    widths.collect()
}

/// The module with the execution modes that bring floats closest to Rust's, unless it has no entry
/// point. With `reconverge`, a subgroup's threads also meet again wherever the IR says that they do.
pub(super) fn with_modes(module: &[u32], modes: &FloatModes, reconverge: bool) -> Option<Vec<u32>> {
    let (_, after_capabilities, _) =
        instructions(module).find(|&(opcode, ..)| opcode != OP_CAPABILITY)?;
    let (_, at, operands) = instructions(module).find(|&(opcode, ..)| opcode == OP_ENTRY_POINT)?;
    let (entry, after_entry) = (*operands.get(1)?, at + 1 + operands.len());
    let controls = [
        (SIGNED_ZERO_INF_NAN_PRESERVE, &modes.preserve_special),
        (DENORM_PRESERVE, &modes.preserve_subnormal),
        (ROUNDING_MODE_RTE, &modes.round_to_even),
    ];

    let mut patched = module[..after_capabilities].to_vec();
    for ((capability, _), _) in controls.iter().filter(|(_, widths)| !widths.is_empty()) {
        push(&mut patched, OP_CAPABILITY, &[*capability]);
    }
    if module[1] < VERSION_1_4 {
        push(&mut patched, OP_EXTENSION, &text("SPV_KHR_float_controls"));
    }
    if reconverge {
        push(&mut patched, OP_EXTENSION, &text("SPV_KHR_maximal_reconvergence"));
    }
    patched.extend(&module[after_capabilities..after_entry]);
    for ((_, mode), widths) in controls {
        for &width in widths {
            push(&mut patched, OP_EXECUTION_MODE, &[entry, mode, width]);
        }
    }
    if reconverge {
        push(&mut patched, OP_EXECUTION_MODE, &[entry, MAXIMALLY_RECONVERGES]);
    }
    patched.extend(&module[after_entry..]);
    Some(patched)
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
    fn group_memory_and_fused_widths_are_found() {
        let mut module = MODULE.to_vec();
        let instructions: [(u32, &[u32]); 9] = [
            (OP_TYPE_FLOAT, &[1, 32]),
            (OP_TYPE_FLOAT, &[2, 64]),
            (OP_CONSTANT, &[9, 3, 5]),
            (OP_TYPE_ARRAY, &[4, 2, 3]),
            (OP_TYPE_POINTER, &[5, WORKGROUP_STORAGE, 1]),
            (OP_TYPE_POINTER, &[6, WORKGROUP_STORAGE, 4]),
            (OP_VARIABLE, &[5, 10, WORKGROUP_STORAGE]),
            (OP_VARIABLE, &[6, 11, WORKGROUP_STORAGE]),
            (OP_EXT_INST, &[2, 12, 8, GLSL_FMA, 13, 13, 13]),
        ];
        instructions.into_iter().for_each(|(opcode, operands)| push(&mut module, opcode, operands));
        assert_eq!(group_memory(&module), 8 + 5 * 8);
        assert_eq!(fma_widths(&module), [64]);
    }

    #[test]
    fn float_modes_go_in_their_sections() {
        let modes = FloatModes { preserve_special: vec![32, 64], ..FloatModes::default() };
        let capability = [0x2_0011, 4466];
        let added = [0x4_0010, 7, 4461, 32, 0x4_0010, 7, 4461, 64];
        let expected =
            [&MODULE[..11], &capability, &MODULE[11..18], &added, &MODULE[18..]].concat();
        assert_eq!(with_modes(MODULE, &modes, false), Some(expected));
        assert_eq!(with_modes(&MODULE[..16], &modes, false), None);
    }
}
