//! Writes arithmetic on floats' bits, with Rust's operators.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr, Sub};

use kernel_ir::spirv::{GlslStd450Op as Glsl, Op, SelectionControl, Word};

use super::editor::{Editor, Section};
use super::operation::{Format, Operation};

/// An unsigned integer as wide as a float, in the function that an editor is writing.
#[derive(Clone, Copy)]
pub struct Bits<'e> {
    editor: &'e RefCell<Editor>,
    pub format: Format,
    id: Word,
}

/// A `bool` there.
#[derive(Clone, Copy)]
pub struct Test<'e> {
    editor: &'e RefCell<Editor>,
    pub id: Word,
}

/// Bits, or a constant that takes the other operand's width.
pub trait Operand: Copy {
    fn beside(self, other: Bits) -> Word;
}

impl Operand for Bits<'_> {
    fn beside(self, _: Bits) -> Word {
        self.id
    }
}

impl Operand for u64 {
    fn beside(self, other: Bits) -> Word {
        let ty = other.ty();
        other.editor.borrow_mut().constant(ty, other.format.bits(), self)
    }
}

impl<'e> Bits<'e> {
    pub fn of_float(editor: &'e RefCell<Editor>, format: Format, float: Word) -> Self {
        Bits { editor, format, id: float }.op(Op::Bitcast, &[float])
    }

    pub fn to_float(self) -> Word {
        let mut editor = self.editor.borrow_mut();
        let ty = editor.float(self.format.bits());
        editor.op(Op::Bitcast, ty, &[self.id])
    }

    /// The driver's own `operation`, on the floats that have these bits and the `others`.
    pub fn native(self, operation: Operation, others: &[Bits]) -> Self {
        let args = Vec::from_iter([self].iter().chain(others).map(|bits| bits.to_float()));
        let result = operation.native(&mut self.editor.borrow_mut(), self.format, &args);
        Bits::of_float(self.editor, operation.result(self.format).unwrap_or(self.format), result)
    }

    /// A constant of the same width.
    pub fn constant(self, value: u64) -> Self {
        Bits { id: value.beside(self), ..self }
    }

    pub fn resize(self, format: Format) -> Self {
        Bits { format, ..self }.op(Op::UConvert, &[self.id])
    }

    pub fn sign(self) -> Self {
        self & self.format.sign()
    }

    /// Without the sign.
    pub fn size(self) -> Self {
        self & (self.format.sign() - 1)
    }

    pub fn min(self, other: impl Operand) -> Self {
        self.glsl(Glsl::UMin, other)
    }

    pub fn max(self, other: impl Operand) -> Self {
        self.glsl(Glsl::UMax, other)
    }

    /// It must not be zero.
    pub fn leading_zeros(self) -> Self {
        if self.format == Format::Single {
            let (ty, mut editor) = (self.ty(), self.editor.borrow_mut());
            let highest = editor.glsl(Glsl::FindUMsb, ty, &[self.id]);
            drop(editor);
            return Bits { id: highest, ..self } ^ 31;
        }
        let [high, low] = [self >> 32, self].map(|it| it.resize(Format::Single));
        let zeros = high.is(0).select(low, high).leading_zeros();
        high.is(0).select(zeros + 32, zeros).resize(self.format)
    }

    /// The high and low halves.
    pub fn widening_product(self, other: Self) -> (Self, Self) {
        let (ty, mut editor) = (self.ty(), self.editor.borrow_mut());
        let pair = editor.ty(Op::TypeStruct, &[ty, ty]);
        let both = editor.op(Op::UMulExtended, pair, &[self.id, other.id]);
        drop(editor);
        (self.op(Op::CompositeExtract, &[both, 1]), self.op(Op::CompositeExtract, &[both, 0]))
    }

    pub fn is(self, other: impl Operand) -> Test<'e> {
        self.compare(Op::IEqual, other)
    }

    pub fn is_below(self, other: impl Operand) -> Test<'e> {
        self.compare(Op::ULessThan, other)
    }

    /// Whether it is at least `start`, and below `end`.
    pub fn is_within(self, start: u64, end: u64) -> Test<'e> {
        (self - start).is_below(end - start)
    }

    pub fn compare(self, op: Op, other: impl Operand) -> Test<'e> {
        Test::op(self.editor, op, &[self.id, other.beside(self)])
    }

    fn ty(self) -> Word {
        self.editor.borrow_mut().int(self.format.bits())
    }

    fn op(self, op: Op, operands: &[Word]) -> Self {
        let ty = self.ty();
        Bits { id: self.editor.borrow_mut().op(op, ty, operands), ..self }
    }

    fn glsl(self, op: Glsl, other: impl Operand) -> Self {
        let (ty, other) = (self.ty(), other.beside(self));
        Bits { id: self.editor.borrow_mut().glsl(op, ty, &[self.id, other]), ..self }
    }
}

impl<'e> Test<'e> {
    pub fn select(self, then: Bits<'e>, otherwise: impl Operand) -> Bits<'e> {
        then.op(Op::Select, &[self.id, then.id, otherwise.beside(then)])
    }

    /// The same with a branch, so that `then` costs nothing unless it is needed. It must not branch itself.
    pub fn branch(self, then: impl FnOnce() -> Bits<'e>, otherwise: Bits<'e>) -> Bits<'e> {
        let [taken, skipped, merge] = [(); 3].map(|()| self.editor.borrow_mut().id());
        let put =
            |op, operands: &[Word]| self.editor.borrow_mut().put_in(Section::Code, op, operands);
        put(Op::SelectionMerge, &[merge, SelectionControl::DONT_FLATTEN.bits()]);
        put(Op::BranchConditional, &[self.id, taken, skipped]);
        put(Op::Label, &[taken]);
        let then = then();
        put(Op::Branch, &[merge]);
        put(Op::Label, &[skipped]);
        put(Op::Branch, &[merge]);
        put(Op::Label, &[merge]);
        then.op(Op::Phi, &[then.id, taken, otherwise.id, skipped])
    }

    fn op(editor: &'e RefCell<Editor>, op: Op, operands: &[Word]) -> Self {
        let ty = editor.borrow_mut().ty(Op::TypeBool, &[]);
        Test { editor, id: editor.borrow_mut().op(op, ty, operands) }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident $($logical:ident)?,)*) => {$(
        impl<T: Operand> $name<T> for Bits<'_> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.op(Op::$op, &[self.id, other.beside(self)])
            }
        }

        $(impl $name for Test<'_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                Test::op(self.editor, Op::$logical, &[self.id, other.id])
            }
        })?
    )*};
}

operators! {
    Add add IAdd,
    Sub sub ISub,
    Shl shl ShiftLeftLogical,
    Shr shr ShiftRightLogical,
    BitAnd bitand BitwiseAnd LogicalAnd,
    BitOr bitor BitwiseOr LogicalOr,
    BitXor bitxor BitwiseXor LogicalNotEqual,
}

impl Not for Test<'_> {
    type Output = Self;
    fn not(self) -> Self {
        Test::op(self.editor, Op::LogicalNot, &[self.id])
    }
}
