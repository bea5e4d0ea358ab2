//! The rules for cooperative matrices.

use super::function::Checker;
use super::{Outcome, require};
use crate::{MATRIX_SUMS, MatrixOp, MatrixType, Type, Value};

impl Checker<'_> {
    pub(super) fn matrix(
        &self,
        op: MatrixOp,
        ty: MatrixType,
        [args, results]: [&[Value]; 2],
    ) -> Outcome {
        let words = self.module.target.and_then(|target| target.matrix_words(ty));
        require!(words.is_some(), "the target has no such matrices");
        let factor = vec![Type::I32; words.unwrap_or(0)];
        let (takes, gives) = if op == MatrixOp::Product {
            let sum = vec![ty.sum(); MATRIX_SUMS];
            ([&sum[..], &factor, &factor].concat(), sum)
        } else {
            let piece = args.first().and_then(|&piece| self.function.as_constant(piece));
            let pieces = 1..=self.module.shared.len() as u64;
            require!(
                piece.is_some_and(|piece| pieces.contains(&piece)),
                "a load must name group memory"
            );
            (vec![Type::I32; 3], factor)
        };
        require!(args.len() == takes.len(), "takes {}", takes.len());
        require!(
            results.iter().map(|&it| self.function.ty(it)).eq(gives),
            "the results have the wrong types"
        );
        args.iter().zip(takes).try_for_each(|(&arg, ty)| self.expect(arg, ty))
    }
}
