//! Finds out whether a device's own atomic addition of floats gives the host's bits.
//!
//! Vulkan does not say how it rounds, nor that it keeps infinities. So the first kernel that could use it waits
//! while it is tried.

use std::sync::Arc;

use kernel_ir::spirv::{MemoryAccess, MemorySemantics, Op, Scope, Word, least_float_addend};
use kernel_ir::{Type, abi};

use super::Vulkan;
use super::probe::{Probe, Threads};
use super::spirv::{self, Editor, Format, Operation};
use crate::base::Error;

impl Vulkan {
    /// Tries each format that a kernel adds, if the device offers it and that has not been done.
    pub(super) fn try_float_adds(&mut self, code: &Editor) -> Result<(), Error> {
        let offer = Arc::clone(&self.context.offer);
        for format in spirv::float_adds(code).into_values() {
            let known = &offer.adds_floats_exactly[format as usize];
            if offer.features.float_add[format as usize] && known.get().is_none() {
                let is_exact = self.adds_exactly(format)?;
                log::info!(target: "kernel_runtime", "atomic `f{}` sums are exact: {is_exact}", format.bits());
                known.get_or_init(|| is_exact);
            }
        }
        Ok(())
    }

    fn adds_exactly(&mut self, format: Format) -> Result<bool, Error> {
        let cases = cases(format);
        let mut memory =
            Vec::from_iter(cases.as_flattened().iter().flat_map(|it| it.to_le_bytes()));
        self.probe(probe(format, cases.len() as u32), &mut memory)?;
        let is_nan = |bits| bits & !format.sign() > format.infinity();
        Ok(cases.iter().zip(memory.chunks(16)).all(|(&[old, addend], row)| {
            let (sum, expected) =
                (abi::read(row, 0, 8), Operation::Add.evaluate(format, [old, addend, 0]));
            (sum == expected || is_nan(sum) && is_nan(expected)) && abi::read(row, 8, 8) == old
        }))
    }
}

/// What memory holds, and what is added to it.
fn cases(format: Format) -> Vec<[u64; 2]> {
    let (unit, one, infinity) = (format.unit(), format.power(0), format.infinity());
    let tie = format.power(-format.fraction() - 1);
    let least = least_float_addend(if format == Format::Single { Type::F32 } else { Type::F64 });
    let positive = [
        [one, tie],
        [one + 1, tie],
        [one, tie + 1],
        [one, one],
        [0, one],
        [unit - 1, least],
        [least - 1, least],
        [infinity - 1, infinity - 1],
        [infinity, infinity],
        [infinity | unit >> 1, one],
        [one, infinity | unit >> 1],
    ];
    let minus = format.sign();
    let signed =
        |[a, b]: [u64; 2]| [[a, b], [a, b | minus], [a | minus, b], [a | minus, b | minus]];
    positive.into_iter().flat_map(signed).collect()
}

/// Each thread adds the second of its pair to the first, and puts what it found in the second.
fn probe(format: Format, threads: u32) -> Probe {
    let mut probe = Probe::new(Threads::Any(threads), format.bits());
    let (stride, size) = (64 / format.bits(), format.bits() / 8);
    let [first, second] = [0, stride].map(|offset| probe.element(2 * stride, offset));
    let (e, access) = (&mut probe.editor, MemoryAccess::ALIGNED.bits());
    let int = e.int(format.bits());
    let [scope, order] =
        [Scope::Device as Word, MemorySemantics::RELAXED.bits()].map(|it| e.word(it));
    let addend = e.op(Op::Load, int, &[second, access, size]);
    let old = spirv::float_add(e, format, [first, scope, order, addend]);
    e.put(Op::Store, &[second, old, access, size]);
    probe
}
