//! Finds out how to get the host's bits from a driver's float operations.
//!
//! Vulkan lets a driver take subnormals for zero, and make `Fma` a product and then a sum. So the first kernel
//! with floats of some width waits while each operation is tried on hard operands, in each of its forms.

use std::collections::HashMap;
use std::sync::Arc;

use kernel_ir::abi;
use kernel_ir::spirv::{MemoryAccess, Op};

use super::Vulkan;
use super::probe::{Probe, Threads};
use super::spirv::{Arithmetic, Floats, Form, Format, Operation};
use crate::base::Error;

impl Vulkan {
    /// Describes what a kernel's floats need and the driver lacks.
    pub(super) fn missing_arithmetic(&mut self, floats: &Floats) -> Result<Vec<String>, Error> {
        let (offer, mut missing) = (Arc::clone(&self.context.offer), Vec::new());
        for format in Format::ALL {
            let mut uses =
                floats.uses().filter(|it| it.format == format && it.needs_trial()).peekable();
            let (known, bits) = (&offer.arithmetic[format as usize], format.bits());
            if uses.peek().is_none() {
                continue;
            }
            let arithmetic = match known.get() {
                Some(known) => known,
                None => {
                    let found = self.try_arithmetic(format)?;
                    known.get_or_init(|| found)
                }
            };
            let keeps_special = offer.float_modes.preserve_special.contains(&bits);
            missing.extend(uses.find_map(|it| match arithmetic.forms.get(&it.operation) {
                None if matches!(it.operation, Operation::Fma | Operation::Multiply) => Some(format!(
                    "a fused `f{bits}` multiply-add, for `mul_add` and for exact `*`, `/` and `sqrt`"
                )),
                None => Some(format!("exact `f{bits}` arithmetic ({:?})", it.operation)),
                Some(_) if it.is_exact && !keeps_special => Some(format!(
                    "`f{bits}` NaNs, infinities and negative zeros (shaderSignedZeroInfNanPreserveFloat{bits})"
                )),
                Some(_) => None,
            }));
        }
        Ok(missing)
    }

    fn try_arithmetic(&mut self, format: Format) -> Result<Arithmetic, Error> {
        let has_double = self.context.offer.features.float64;
        let operations = Operation::on(format).into_iter();
        let operations = operations.filter(|&it| has_double || it != Operation::Widen);
        let trials = operations.flat_map(|operation| {
            let is_dot = (operation, format) == (Operation::Fma, Format::Single);
            let forms = [Some(Form::Native), is_dot.then_some(Form::Dot), Some(Form::Guarded)];
            forms.into_iter().flatten().map(move |form| Trial { operation, form, constants: None })
        });
        let (one, form) = (format.power(0), Form::Native);
        let folding =
            Trial { operation: Operation::Fma, form, constants: Some([one + 1, one - 2]) };
        let trials = Vec::from_iter(trials.chain([folding]));
        // A thread's row has its operands, and then the result of each trial.
        let (cases, row) = (cases(format), 3 + trials.len());
        let mut memory = vec![0; 8 * row * cases.len()];
        for (case, row) in cases.iter().zip(memory.chunks_mut(8 * row)) {
            row[..24].copy_from_slice(case.map(u64::to_le_bytes).as_flattened());
        }
        self.probe(probe(format, &trials, cases.len() as u32), &mut memory)?;

        let mut arithmetic = Arithmetic { forms: HashMap::new(), folds_factors: false };
        for (column, &Trial { operation, form, constants }) in (3..).zip(&trials) {
            let result = operation.result(format);
            let is_nan = |bits| result.is_some_and(|it| bits & !it.sign() > it.infinity());
            let mut rows = cases.iter().zip(memory.chunks(8 * row));
            let is_right = |(&case, row)| {
                let (found, expected) =
                    (abi::read(row, 8 * column, 8), operation.evaluate(format, case));
                found == expected || is_nan(found) && is_nan(expected)
            };
            match constants {
                Some(factors) => {
                    arithmetic.folds_factors =
                        !rows.filter(|(case, _)| case[..2] == factors).all(is_right)
                }
                None if rows.all(is_right) => _ = arithmetic.forms.entry(operation).or_insert(form),
                None => {}
            }
        }
        let others =
            Vec::from_iter(arithmetic.forms.iter().filter(|(_, form)| **form != Form::Native));
        log::info!(target: "kernel_runtime", "to keep `f{}` subnormals: {others:?}", format.bits());
        Ok(arithmetic)
    }
}

/// One way to do one operation.
struct Trial {
    operation: Operation,
    form: Form,
    /// The first two operands, if the driver is to know them while it compiles.
    constants: Option<[u64; 2]>,
}

/// Operands for which flushing, rounding twice or rounding otherwise shows in some operation.
fn cases(format: Format) -> Vec<[u64; 3]> {
    let (unit, one, minus) = (format.unit(), format.power(0), format.sign());
    let (half, epsilon) = (format.power(-1), format.power(-format.fraction()));
    let positive = [
        // Subnormal operands.
        [5, 3, 0],
        [0, 1, 7],
        [unit - 1, one + 1, 1],
        [6, format.power(60), unit],
        [1, format.infinity(), 0],
        // Subnormal results.
        [unit + 3, unit, 0],
        [unit + 1, half, 0],
        [unit + 3, half + 1, unit],
        [format.power(format.least().max(-130)) + 1, one, 0],
        // Ties, and what breaks them.
        [one + 1, epsilon - unit, 0],
        [one + 2, epsilon - unit, 0],
        [one + 3, one + unit / 2, 1],
        // `(1 + ε)(1 - ε) - 1` is `-ε²`, unless the product is rounded first.
        [one + 1, one - 2, one],
        [0, 0, 0],
    ];
    let signed = |[a, b, c]: [u64; 3]| {
        [[a, b, c], [a, b, c | minus], [a, b | minus, c], [a | minus, b, c | minus]]
    };
    positive.into_iter().flat_map(signed).collect()
}

/// Each thread runs all the trials on its own row.
fn probe(format: Format, trials: &[Trial], threads: u32) -> Probe {
    let (mut probe, row) = (Probe::new(Threads::Any(threads), 64), 3 + trials.len() as u32);
    let (long, access) =
        (probe.editor.int(64), (MemoryAccess::ALIGNED | MemoryAccess::VOLATILE).bits());
    // Each trial loads its own operands, so that the driver can share nothing between them.
    let load = |probe: &mut Probe, column: usize| {
        let (from, e) = (probe.element(row, column as u32), &mut probe.editor);
        let mut bits = e.op(Op::Load, long, &[from, access, 8]);
        if format == Format::Single {
            let word = e.int(32);
            bits = e.op(Op::UConvert, word, &[bits]);
        }
        let float = e.float(format.bits());
        e.op(Op::Bitcast, float, &[bits])
    };
    for (column, &Trial { operation, form, constants }) in (3..).zip(trials) {
        let mut operands = Vec::from_iter((0..operation.arity()).map(|at| load(&mut probe, at)));
        let (to, e) = (probe.element(row, column), &mut probe.editor);
        let float = e.float(format.bits());
        for (operand, &bits) in operands.iter_mut().zip(constants.iter().flatten()) {
            *operand = e.constant(float, format.bits(), bits);
        }
        let result = form.write(e, operation, format, &operands);
        let bits = match operation.result(format) {
            Some(Format::Double) => e.op(Op::Bitcast, long, &[result]),
            Some(Format::Single) => {
                let word = e.int(32);
                let bits = e.op(Op::Bitcast, word, &[result]);
                e.op(Op::UConvert, long, &[bits])
            }
            None => {
                let [yes, no] = [1, 0].map(|it| e.constant(long, 64, it));
                e.op(Op::Select, long, &[result, yes, no])
            }
        };
        e.put(Op::Store, &[to, bits, access, 8]);
    }
    probe
}
