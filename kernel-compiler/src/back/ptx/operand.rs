//! How values and types are spelled.

use std::fmt;

use kernel_ir::{Def, Function, Id, Type, Value};

/// A register or an immediate.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub ty: Type,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Register(Value),
    /// Holds a loop parameter's next value while the others still need its present one.
    Next(Value),
    Immediate(u64),
}

impl Operand {
    pub fn new(function: &Function, value: Value) -> Self {
        let kind = match function.def(value) {
            Def::Const(bits) => Kind::Immediate(bits),
            Def::Undef => Kind::Immediate(0),
            Def::Op(_) | Def::Bound => Kind::Register(value),
        };
        Operand { ty: function.ty(value), kind }
    }

    /// A value's register, even if it is a constant.
    pub fn register(function: &Function, value: Value) -> Self {
        Operand { ty: function.ty(value), kind: Kind::Register(value) }
    }

    /// A second register for a loop's parameter.
    pub fn next(function: &Function, param: Value) -> Self {
        Operand { ty: function.ty(param), kind: Kind::Next(param) }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, self.ty) {
            (Kind::Register(value), ty) => write!(f, "%{}{}", prefix(ty), value.index()),
            (Kind::Next(value), ty) => write!(f, "%next_{}{}", prefix(ty), value.index()),
            (Kind::Immediate(bits), Type::Bool) => write!(f, "%{}", bits != 0),
            (Kind::Immediate(bits), Type::F32) => write!(f, "0f{bits:08X}"),
            (Kind::Immediate(bits), Type::F64) => write!(f, "0d{bits:016X}"),
            (Kind::Immediate(bits), _) => write!(f, "{bits:#x}"),
        }
    }
}

/// One type for each kind of register.
pub(super) const REGISTER_TYPES: [Type; 5] =
    [Type::Bool, Type::I32, Type::I64, Type::F32, Type::F64];

/// How the names of a type's registers begin.
pub(super) fn prefix(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "p",
        Type::I8 | Type::I16 | Type::I32 => "r",
        Type::I64 | Type::Ptr => "rd",
        Type::F32 => "f",
        Type::F64 => "fd",
    }
}

/// The type of the register that holds a value.
pub(super) fn register_type(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "pred",
        Type::I8 | Type::I16 | Type::I32 => "b32",
        Type::I64 | Type::Ptr => "b64",
        Type::F32 => "f32",
        Type::F64 => "f64",
    }
}

/// The type of a value in memory. A narrow load fills its register with zeros.
pub(super) fn memory_type(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "u8",
        Type::I16 => "u16",
        _ => register_type(ty),
    }
}
