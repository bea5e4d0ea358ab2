//! A debug build's overflow checks. Only the checker runs them: the optimiser folds them away.

use kernel_ir::{Op, Overflow, Type};

use super::memory::Place;
use super::{Flow, Lowerer};
use crate::front::items::{DefId, Origin};
use crate::front::library::Lang;
use crate::front::tree::BinaryOp;
use crate::front::ty::{Head, IntTy, Ty};

/// By module, the library's functions whose operators are checked if their caller's are, as
/// `core`'s are. The rest of the library wraps on purpose.
const INHERITING: [(&str, &[&str]); 3] = [
    (
        "ops",
        &[
            "add",
            "sub",
            "mul",
            "neg",
            "shl",
            "shr",
            "add_assign",
            "sub_assign",
            "mul_assign",
            "shl_assign",
            "shr_assign",
        ],
    ),
    // `sum` and `product` do their arithmetic in a closure that the folds call.
    ("iter", &["sum", "product", "fold", "rfold"]),
    (
        "num",
        &[
            "abs",
            "next_multiple_of",
            "next_power_of_two",
            "unchecked_add",
            "unchecked_sub",
            "unchecked_mul",
            "unchecked_neg",
            "unchecked_shl",
            "unchecked_shr",
        ],
    ),
];

impl Lowerer<'_> {
    /// Whether the operators of a function that is called here are checked.
    pub(super) fn checks_overflow_in(&self, callee: DefId) -> bool {
        let def = self.program.def(callee);
        let Origin::Library(module) = def.names.origin else { return !self.is_constant };
        self.frame.checks_overflow
            && INHERITING
                .iter()
                .any(|entry| entry.0 == module && entry.1.contains(&def.name.as_str()))
    }

    /// Lowers code that only the checker runs.
    pub(super) fn when_checking(
        &mut self,
        then: &mut dyn FnMut(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        if self.is_constant {
            return Ok(());
        }
        let checking = self.ir.op(Type::Bool, Op::Checking);
        self.when(checking, then)
    }

    /// Checks an operator whose left operand has type `ty`.
    pub(super) fn check_overflow(
        &mut self,
        op: BinaryOp,
        (a, ty): (&Place, &Ty),
        (b, b_ty): (&Place, &Ty),
    ) -> Flow<()> {
        let ([unsigned, signed], message) = match op {
            _ if !self.frame.checks_overflow || !matches!(ty.head, Head::Int(_)) => return Ok(()),
            BinaryOp::Add => ([Overflow::UAdd, Overflow::SAdd], "attempt to add with overflow"),
            BinaryOp::Sub => {
                ([Overflow::USub, Overflow::SSub], "attempt to subtract with overflow")
            }
            BinaryOp::Mul => {
                ([Overflow::UMul, Overflow::SMul], "attempt to multiply with overflow")
            }
            BinaryOp::Shl | BinaryOp::Shr => {
                let (bits, layout) = (self.layout(ty)?.size * 8, self.layout(b_ty)?);
                let width = self.integer(&layout, bits.into());
                let message = if op == BinaryOp::Shl {
                    "attempt to shift left with overflow"
                } else {
                    "attempt to shift right with overflow"
                };
                return self.check_fits(Overflow::Shift, b, &width, message);
            }
            _ => return Ok(()),
        };
        self.check_fits(if ty.head.is_signed() { signed } else { unsigned }, a, b, message)
    }

    pub(super) fn check_negation(&mut self, a: &Place, ty: &Ty) -> Flow<()> {
        if !self.frame.checks_overflow {
            return Ok(());
        }
        let layout = self.layout(ty)?;
        let zero = self.integer(&layout, 0);
        self.check_fits(Overflow::SSub, &zero, a, "attempt to negate with overflow")
    }

    fn check_fits(&mut self, op: Overflow, a: &Place, b: &Place, message: &str) -> Flow<()> {
        if let ([a], [b]) = (a.values(), b.values()) {
            let fits = self.ir.op(Type::Bool, Op::Fits(op, *a, *b));
            return self.check(fits, message, &[]);
        }
        let (function, int) = match op {
            Overflow::UAdd => (Lang::SumFits, IntTy::U128),
            Overflow::SAdd => (Lang::SumFits, IntTy::I128),
            Overflow::USub => (Lang::DifferenceFits, IntTy::U128),
            Overflow::SSub => (Lang::DifferenceFits, IntTy::I128),
            Overflow::UMul => (Lang::ProductFits, IntTy::U128),
            Overflow::SMul => (Lang::ProductFits, IntTy::I128),
            Overflow::Shift => (Lang::CountFits, IntTy::U128),
        };
        self.when_checking(&mut |this| {
            let types = vec![Ty::leaf(Head::Int(int))];
            let fits = this.call_library(function, types, vec![a.clone(), b.clone()])?;
            this.check(fits.values()[0], message, &[])
        })
    }
}
