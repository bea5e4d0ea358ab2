//! Finds out whether a driver's `Fma` rounds once.
//!
//! Vulkan lets it be a product and then a sum. `mul_add`, and the exact division and square root
//! that are built on it, would then be wrong in silence. So the first kernel that uses it at some
//! width waits for one such operation to be tried.

use std::sync::Arc;

use super::Vulkan;
use super::probe::ENTRY;
use super::spirv::{GLSL_FMA, OP_EXT_INST, OP_TYPE_FLOAT, push, text};
use crate::{Element, Error};

impl Vulkan {
    /// Whether `Fma` is fused for floats of 32 or 64 bits.
    pub(super) fn fuses(&mut self, bits: u32) -> Result<bool, Error> {
        let offer = Arc::clone(&self.context.offer);
        let known = &offer.fuses[usize::from(bits == 64)];
        if let Some(&fuses) = known.get() {
            return Ok(fuses);
        }
        let fuses = self.try_fma(bits)?;
        Ok(*known.get_or_init(|| fuses))
    }

    /// Computes `(1 + ε)(1 - ε) - 1`, which is `-ε²` unless the product is rounded to 1 first.
    fn try_fma(&mut self, bits: u32) -> Result<bool, Error> {
        let (mut pushed, mut expected) = ([0; 24], [0; 8]);
        if bits == 32 {
            [1.0 + f32::EPSILON, 0.0, 1.0 - f32::EPSILON, 0.0, -1.0].encode(&mut pushed);
            (-f32::EPSILON * f32::EPSILON).encode(&mut expected);
        } else {
            [1.0 + f64::EPSILON, 1.0 - f64::EPSILON, -1.0].encode(&mut pushed);
            (-f64::EPSILON * f64::EPSILON).encode(&mut expected);
        }
        let mut found = [0; 8];
        self.probe(&probe(bits), None, &mut found, &pushed)?;
        Ok(found == expected)
    }
}

/// SPIR-V that stores `Fma(a, b, c)` through a pointer. The four are pushed 8 bytes apart.
fn probe(bits: u32) -> Vec<u32> {
    let mut last_id = 0;
    let mut id = || {
        last_id += 1;
        last_id
    };
    let [glsl, main, void, signature, float, pointer, block, block_pointer, pushed] =
        [(); _].map(|()| id());
    let [start, all, to, a, b, c, result] = [(); _].map(|()| id());
    let (physical_storage, push_constant) = (5349, 9);

    let mut words = vec![0x0723_0203, 0x0001_0500, 0, id(), 0];
    let mut put = |opcode, operands: &[u32]| push(&mut words, opcode, operands);
    put(17, &[1]); // Capability Shader
    put(17, &[5347]); // Capability PhysicalStorageBufferAddresses
    if bits == 64 {
        put(17, &[10]); // Capability Float64
    }
    put(11, &[vec![glsl], text("GLSL.std.450")].concat()); // ExtInstImport
    put(14, &[5348, 1]); // MemoryModel PhysicalStorageBuffer64 GLSL450
    put(15, &[vec![5, main], text(ENTRY), vec![pushed]].concat()); // EntryPoint GLCompute
    put(16, &[main, 17, 1, 1, 1]); // ExecutionMode LocalSize
    put(71, &[result, 42]); // Decorate NoContraction, as the emitter does
    put(71, &[block, 2]); // Decorate Block
    for member in 0..4 {
        put(72, &[block, member, 35, 8 * member]); // MemberDecorate Offset
    }
    put(19, &[void]); // TypeVoid
    put(33, &[signature, void]); // TypeFunction
    put(OP_TYPE_FLOAT, &[float, bits]);
    put(32, &[pointer, physical_storage, float]); // TypePointer
    put(30, &[block, pointer, float, float, float]); // TypeStruct
    put(32, &[block_pointer, push_constant, block]); // TypePointer
    put(59, &[block_pointer, pushed, push_constant]); // Variable
    put(54, &[void, main, 0, signature]); // Function
    put(248, &[start]); // Label
    put(61, &[block, all, pushed]); // Load
    for (member, (ty, value)) in (0..).zip([(pointer, to), (float, a), (float, b), (float, c)]) {
        put(81, &[ty, value, all, member]); // CompositeExtract
    }
    put(OP_EXT_INST, &[float, result, glsl, GLSL_FMA, a, b, c]);
    put(62, &[to, result, 2, bits / 8]); // Store Aligned
    put(253, &[]); // Return
    put(56, &[]); // FunctionEnd
    words
}
