//! Finds out how to get the host's bits from a driver's float operations.
//!
//! Vulkan lets a driver take subnormals for zero, and make `Fma` a product and then a sum. So the first kernel
//! with floats of some width waits while each operation is tried on hard operands, in each of its forms.

use std::collections::HashMap;
use std::sync::Arc;

use kernel_ir::abi;
use kernel_ir::spirv::{MemoryAccess, Op};

use super::Vulkan;
use super::adapter::Offer;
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
            let bits = format.bits();
            if uses.peek().is_none() {
                continue;
            }
            let arithmetic = self.arithmetic(&offer, format)?;
            let keeps_special = offer.float_modes.preserve_special.contains(&bits);
            missing.extend(uses.find_map(|it| match arithmetic.forms.get(&it.operation) {
                None => Some(format!("exact `f{bits}` arithmetic ({:?})", it.operation)),
                Some(_) if it.is_exact && !keeps_special => Some(format!(
                    "`f{bits}` NaNs, infinities and negative zeros (shaderSignedZeroInfNanPreserveFloat{bits})"
                )),
                Some(_) => None,
            }));
        }
        Ok(missing)
    }

    /// What the driver does with a format, which is tried the first time.
    pub(super) fn arithmetic<'a>(
        &mut self,
        offer: &'a Offer,
        format: Format,
    ) -> Result<&'a Arithmetic, Error> {
        let known = &offer.arithmetic[format as usize];
        if let Some(known) = known.get() {
            return Ok(known);
        }
        let found = self.try_arithmetic(format)?;
        Ok(known.get_or_init(|| found))
    }

    fn try_arithmetic(&mut self, format: Format) -> Result<Arithmetic, Error> {
        use Operation::{Add, Fma, Multiply, Subtract, Widen};
        let has_double = self.context.offer.features.float64;
        let operations = Operation::on(format).into_iter();
        let operations = operations.filter(|&it| has_double || it != Widen);
        let trials = operations.flat_map(|operation| {
            let is_dot = (operation, format) == (Fma, Format::Single);
            let forms = [Some(Form::Native), is_dot.then_some(Form::Dot), Some(Form::Guarded)];
            forms.into_iter().flatten().map(move |form| Trial {
                operation,
                form,
                known: Known::Nothing,
            })
        });
        let (one, form) = (format.power(0), Form::Native);
        let folding = [
            Trial { operation: Fma, form, known: Known::Factors([one + 1, one - 2]) },
            Trial { operation: Add, form, known: Known::Zero },
            Trial { operation: Subtract, form, known: Known::Zero },
            Trial { operation: Multiply, form, known: Known::Zero },
        ];
        let mut trials = Vec::from_iter(folding.into_iter().chain(trials));
        let mut passed = self.run_trials(format, &trials, &cases(format))?;
        let (folds_factors, folds_zeros) = (!passed[0], passed[1..folding.len()].contains(&false));
        passed[..folding.len()].fill(false);

        let is_fused =
            trials.iter().zip(&passed).any(|(it, &passed)| passed && it.operation == Fma);
        if !is_fused {
            // A guarded product rests on the driver's `Fma`, and may have passed by luck.
            let product = Trial { operation: Multiply, form: Form::Guarded, known: Known::Nothing };
            trials.iter().zip(&mut passed).for_each(|(trial, passed)| *passed &= *trial != product);
            let others =
                [Multiply, Fma].map(|it| Trial { operation: it, form: Form::Integer, ..product });
            passed.extend(self.run_trials(format, &others, &cases(format))?);
            trials.extend(others);
        }
        let mut arithmetic = Arithmetic { forms: HashMap::new(), folds_factors, folds_zeros };
        for (trial, _) in trials.iter().zip(passed).filter(|&(_, passed)| passed) {
            arithmetic.forms.entry(trial.operation).or_insert(trial.form);
        }
        // A sum that may be split needs both of its halves.
        if !is_fused && ![Multiply, Add].iter().all(|it| arithmetic.forms.contains_key(it)) {
            arithmetic.forms.remove(&Fma);
        }
        let forms = Operation::on(format).map(|it| (it, arithmetic.forms.get(&it)));
        let others = Vec::from_iter(forms.iter().filter(|(_, form)| *form != Some(&Form::Native)));
        log::info!(target: "kernel_runtime", "for exact `f{}`: {others:?}", format.bits());
        Ok(arithmetic)
    }

    /// Whether each trial gives the host's bits in all the cases.
    fn run_trials(
        &mut self,
        format: Format,
        trials: &[Trial],
        cases: &[[u64; 3]],
    ) -> Result<Vec<bool>, Error> {
        // A thread's row has its operands, and then the result of each trial.
        let row = 8 * (3 + trials.len());
        let mut memory = vec![0; row * cases.len()];
        for (case, row) in cases.iter().zip(memory.chunks_mut(row)) {
            row[..24].copy_from_slice(case.map(u64::to_le_bytes).as_flattened());
        }
        self.probe(probe(format, trials, cases.len() as u32), &mut memory)?;
        let passes = |(column, &Trial { operation, known, .. }): (u32, &Trial)| {
            let result = operation.result(format);
            let is_nan = |bits| result.is_some_and(|it| bits & !it.sign() > it.infinity());
            cases.iter().zip(memory.chunks(row)).all(|(&case, row)| {
                let (found, expected) =
                    (abi::read(row, 8 * column, 8), operation.evaluate(format, case));
                let is_beside = match known {
                    Known::Nothing => false,
                    Known::Factors(factors) => case[..2] != factors,
                    Known::Zero => case[0] != 0 || case[1] & !format.sign() != 0,
                };
                is_beside || found == expected || is_nan(found) && is_nan(expected)
            })
        };
        Ok((3..).zip(trials).map(passes).collect())
    }
}

/// One way to do one operation.
#[derive(Clone, Copy, PartialEq)]
struct Trial {
    operation: Operation,
    form: Form,
    known: Known,
}

/// The first operands, which the driver is to know while it compiles.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Nothing,
    Factors([u64; 2]),
    /// It is positive, and is tried only beside another zero.
    Zero,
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
    for (column, &Trial { operation, form, known }) in (3..).zip(trials) {
        let mut operands = Vec::from_iter((0..operation.arity()).map(|at| load(&mut probe, at)));
        let (to, e) = (probe.element(row, column), &mut probe.editor);
        let float = e.float(format.bits());
        let constants: &[u64] = match &known {
            Known::Nothing => &[],
            Known::Factors(factors) => factors,
            Known::Zero => &[0],
        };
        for (operand, &bits) in operands.iter_mut().zip(constants) {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Device;

    /// Operands with few digits or many, near each other or anywhere, so that sums tie, cancel, underflow and overflow.
    fn random_case(format: Format, seed: &mut u64) -> [u64; 3] {
        let mut next = || {
            *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            *seed ^ *seed >> 29
        };
        let top = format.infinity() >> format.fraction();
        let mut number = || {
            let field = [
                next() % (top + 1),
                top / 2 - 8 + next() % 16,
                next() % 3,
                top / 4,
                top - next() % 2,
            ];
            let digits = [next(), next() & next() & next(), !0 << (next() % 56), 0, next() % 4];
            let [field, digits] = [field, digits].map(|it| it[next() as usize % 5]);
            next() & format.sign() | field << format.fraction() | digits & (format.unit() - 1)
        };
        let [a, b, c] = [(); 3].map(|()| number());
        let near = Operation::Multiply.evaluate(format, [a, b, 0]) ^ format.sign() ^ (next() % 4);
        let below = (near & !format.sign()).saturating_sub(next() % 64 * format.unit());
        [a, b, [c, near, below | c & format.sign()][next() as usize % 3]]
    }

    #[test]
    fn integers_give_the_hosts_fused_multiply_add() {
        let trials = [Operation::Multiply, Operation::Fma].map(|operation| Trial {
            operation,
            form: Form::Integer,
            known: Known::Nothing,
        });
        for device in Device::all() {
            let mut queue = device.queue();
            let Some(vulkan) = queue.driver_as::<Vulkan>() else { continue };
            for format in Format::ALL.into_iter().take(1 + usize::from(device.capabilities().f64)) {
                let mut seed = 1;
                for _ in 0..40 {
                    let cases = [(); 1024].map(|()| random_case(format, &mut seed));
                    assert_eq!(
                        vulkan.run_trials(format, &trials, &cases).unwrap(),
                        [true; 2],
                        "{format:?}"
                    );
                }
            }
        }
    }
}
