//! Fits a kernel's SPIR-V to a device: checks its capabilities, and adds the float modes.

use super::adapter::{Features, FloatModes};

const HEADER_WORDS: usize = 5;
const VERSION_1_4: u32 = 0x0001_0400;

const OP_EXTENSION: u32 = 10;
const OP_ENTRY_POINT: u32 = 15;
const OP_EXECUTION_MODE: u32 = 16;
const OP_CAPABILITY: u32 = 17;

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

fn push(module: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    module.push((operands.len() as u32 + 1) << 16 | opcode);
    module.extend(operands);
}

/// Describes each capability that the module declares and the device lacks.
pub(super) fn missing_features(module: &[u32], features: &Features) -> Vec<String> {
    let declared = instructions(module).take_while(|&(opcode, ..)| opcode == OP_CAPABILITY);
    let missing = declared.filter_map(|(_, _, operands)| {
        let (offered, what) = match *operands.first()? {
            // Matrix, Shader, Int64 and PhysicalStorageBufferAddresses, which a usable device has.
            0 | 1 | 11 | 5347 => return None,
            9 => (features.float16, "`f16` arithmetic (shaderFloat16)"),
            10 => (features.float64, "`f64` (shaderFloat64)"),
            12 => (features.int64_atomics, "64-bit atomics (shaderBufferInt64Atomics)"),
            22 => (features.int16, "16-bit integers (shaderInt16)"),
            39 => (features.int8, "8-bit integers (shaderInt8)"),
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

/// The module with the execution modes that bring floats closest to Rust's, unless it has no entry
/// point.
pub(super) fn with_float_modes(module: &[u32], modes: &FloatModes) -> Option<Vec<u32>> {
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
        let (name, _) = b"SPV_KHR_float_controls\0\0".as_chunks();
        let name: Vec<u32> = name.iter().copied().map(u32::from_le_bytes).collect();
        push(&mut patched, OP_EXTENSION, &name);
    }
    patched.extend(&module[after_capabilities..after_entry]);
    for ((_, mode), widths) in controls {
        for &width in widths {
            push(&mut patched, OP_EXECUTION_MODE, &[entry, mode, width]);
        }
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
    fn float_modes_go_in_their_sections() {
        let modes = FloatModes { preserve_special: vec![32, 64], ..FloatModes::default() };
        let capability = [0x2_0011, 4466];
        let added = [0x4_0010, 7, 4461, 32, 0x4_0010, 7, 4461, 64];
        let expected =
            [&MODULE[..11], &capability, &MODULE[11..18], &added, &MODULE[18..]].concat();
        assert_eq!(with_float_modes(MODULE, &modes), Some(expected));
        assert_eq!(with_float_modes(&MODULE[..16], &modes), None);
    }
}
