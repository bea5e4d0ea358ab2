//! Scalar types and the pure operations on them.

use serde::{Deserialize, Serialize};

use crate::{ParamId, Root, Value};

/// Declares an enum with each variant's name in the text form.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`.")] $(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// The name in the text form.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The variant with this name in the text form.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use named;

named! {
    /// The type of a value.
    #[derive(Serialize, Deserialize)]
    Type {
        /// In memory it is a byte, and any but zero loads as true.
        Bool = "bool",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        F32 = "f32",
        F64 = "f64",
        /// A place in some root. It exists in [`Stage::Lowered`](crate::Stage) alone.
        Ptr = "ptr",
    }
}

impl Type {
    /// Bytes in memory, which is also the alignment.
    #[inline]
    pub fn size(self) -> u32 {
        match self {
            Type::Bool | Type::I8 => 1,
            Type::I16 => 2,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::F64 | Type::Ptr => 8,
        }
    }

    /// Significant bits.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            _ => self.size() * 8,
        }
    }

    /// Ones in all the significant bits.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Reads a value's bits as a signed number.
    #[inline]
    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }

    /// Whether this is `I8` to `I64`.
    pub fn is_int(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// Whether this is `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }
}

named! {
    /// An operation whose result has its operand's type.
    #[derive(Serialize, Deserialize)]
    UnaryOp {
        /// Integers and `Bool`.
        Not = "not",
        Neg = "neg",
        CountOnes = "count_ones",
        /// Zero gives the width.
        LeadingZeros = "leading_zeros",
        /// Zero gives the width.
        TrailingZeros = "trailing_zeros",
        ReverseBits = "reverse_bits",
        /// Flips the sign bit.
        FNeg = "fneg",
        /// Clears the sign bit.
        FAbs = "fabs",
        /// Correctly rounded.
        Sqrt = "sqrt",
        /// `1 / x`, correctly rounded. Unspecified unless `x` is NaN or its size is in
        /// `[2^-100, 2^100]`, which spares it a division's checks.
        Reciprocal = "reciprocal",
        /// `F32` only: `Sqrt`, likewise unspecified unless `x` is in `[2^-64, 2^100]`.
        OrdinarySqrt = "ordinary_sqrt",
        /// `1 / sqrt(x)` to a few ULP: devices differ, and may flush subnormals.
        ApproxRsqrt = "approx_rsqrt",
        /// `1 / x` to a few ULP for `x` in `[2^-126, 2^126]`: devices differ.
        ApproxRecip = "approx_recip",
        /// `F32` only, as roughly as the hardware likes.
        ApproxSqrt = "approx_sqrt",
        /// `F32` only, as roughly as the hardware likes.
        ApproxExp2 = "approx_exp2",
        /// `F32` only, as roughly as the hardware likes.
        ApproxLog2 = "approx_log2",
        /// `F32` only, as roughly as the hardware likes.
        ApproxSin = "approx_sin",
        /// `F32` only, as roughly as the hardware likes.
        ApproxCos = "approx_cos",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        RoundEven = "round_even",
    }
}

named! {
    /// An operation whose operands and result have one type. Integer arithmetic wraps. Float
    /// arithmetic is IEEE 754's, rounded to nearest, and never fused.
    #[derive(Serialize, Deserialize)]
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// The high half of the full product.
        UMulHigh = "umul_high",
        /// The high half of the full product.
        SMulHigh = "smul_high",
        /// Unspecified for a zero divisor.
        UDiv = "udiv",
        /// Unspecified for a zero divisor and for `MIN / -1`.
        SDiv = "sdiv",
        /// Unspecified for a zero divisor.
        URem = "urem",
        /// Has the dividend's sign. Unspecified where `SDiv` is.
        SRem = "srem",
        /// Integers and `Bool`.
        And = "and",
        /// Integers and `Bool`.
        Or = "or",
        /// Integers and `Bool`.
        Xor = "xor",
        /// Unspecified unless the count is below the width.
        Shl = "shl",
        /// Unspecified unless the count is below the width.
        UShr = "ushr",
        /// Unspecified unless the count is below the width.
        SShr = "sshr",
        UMin = "umin",
        UMax = "umax",
        SMin = "smin",
        SMax = "smax",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        /// Ignores one NaN. Of two zeros it gives either, as `f32::min` does.
        FMin = "fmin",
        /// Ignores one NaN. Of two zeros it gives either, as `f32::max` does.
        FMax = "fmax",
    }
}

named! {
    /// A comparison of two values of one type, giving a `Bool`.
    #[derive(Serialize, Deserialize)]
    CompareOp {
        /// Integers and `Bool`.
        Eq = "eq",
        /// Integers and `Bool`.
        Ne = "ne",
        ULt = "ult",
        ULe = "ule",
        SLt = "slt",
        SLe = "sle",
        FEq = "feq",
        /// The only comparison that is true of a NaN.
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
    }
}

named! {
    /// Integer arithmetic whose overflow a debug build reports.
    Overflow {
        UAdd = "uadd_fits",
        SAdd = "sadd_fits",
        USub = "usub_fits",
        SSub = "ssub_fits",
        UMul = "umul_fits",
        SMul = "smul_fits",
        /// The operands are a shift's count and the width, both read as unsigned.
        Shift = "shift_fits",
    }
}

named! {
    /// A conversion to the type of the value that it defines.
    #[derive(Serialize, Deserialize)]
    CastOp {
        /// To a narrower integer.
        Truncate = "truncate",
        /// From an integer or `Bool` to a wider integer.
        ZeroExtend = "zext",
        /// To a wider integer.
        SignExtend = "sext",
        /// Between an integer and a float of one size.
        Bitcast = "bitcast",
        UToFloat = "u_to_float",
        SToFloat = "s_to_float",
        /// Rust's `as`: saturates, and NaN gives zero.
        FloatToU = "float_to_u",
        /// Rust's `as`: saturates, and NaN gives zero.
        FloatToS = "float_to_s",
        /// Between `F32` and `F64`.
        FloatToFloat = "float_to_float",
        /// From an `I16` that holds an IEEE half's bits to `F32`. Subnormal halves are kept.
        HalfToFloat = "half_to_float",
        /// From `F32` to an `I16` that holds the nearest IEEE half's bits.
        FloatToHalf = "float_to_half",
    }
}

named! {
    /// An axis of the grid. `X` is the fastest.
    #[derive(Serialize, Deserialize)]
    Axis {
        X = "x",
        Y = "y",
        Z = "z",
    }
}

impl Axis {
    /// The axes, fastest first.
    pub const ALL: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];
}

named! {
    /// A question about the running thread, along one axis.
    Query {
        /// The thread's `I64` position in the grid. Scheduling replaces it.
        GridIndex = "grid_index",
        /// The grid's `I64` size. Scheduling replaces it.
        GridSize = "grid_size",
        /// The group's `I32` position in this dispatch: `%ctaid`, or `WorkgroupId`.
        DispatchGroup = "dispatch_group",
        /// The thread's `I32` position in its group: `%tid`, or `LocalInvocationId`. Before
        /// scheduling only a group kernel may ask, and the answer is within [`Group::size`](crate::Group).
        GroupThread = "group_thread",
        /// In a group kernel, the group's `I64` position in the launch. Scheduling replaces it.
        GroupIndex = "group_index",
        /// In a group kernel, the `I32` size of a whole subgroup. Its axis is `X`.
        SubgroupSize = "subgroup_size",
        /// In a group kernel, the `I32` position of the thread's subgroup. Its axis is `X`.
        SubgroupIndex = "subgroup_index",
        /// In a group kernel, the thread's `I32` position in its subgroup. Its axis is `X`.
        SubgroupLane = "subgroup_lane",
    }
}

impl Query {
    /// The answer's type.
    pub fn ty(self) -> Type {
        match self {
            Query::GridIndex | Query::GridSize | Query::GroupIndex => Type::I64,
            _ => Type::I32,
        }
    }
}

/// A pure computation of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// See [`UnaryOp`].
    Unary(UnaryOp, Value),
    /// See [`BinaryOp`].
    Binary(BinaryOp, Value, Value),
    /// See [`CompareOp`].
    Compare(CompareOp, Value, Value),
    /// See [`CastOp`].
    Cast(CastOp, Value),
    /// `if a { b } else { c }`.
    Select(Value, Value, Value),
    /// `a * b + c`, rounded once.
    Fma(Value, Value, Value),
    /// `Fma`, but a device may take a subnormal operand or result for zero.
    FlushingFma(Value, Value, Value),
    /// `a * b + c`, rounded once or twice, as suits the device.
    MulAdd(Value, Value, Value),
    /// See [`Query`]. In the entry function only.
    Query(Query, Axis),
    /// The scalar at this byte offset of the [argument block](crate::abi). In the entry function
    /// only.
    Argument(u32),
    /// A slice parameter's `I64` length in elements. In the entry function only.
    Len(ParamId),
    /// A `Ptr` to a root's first byte.
    AddressOf(Root),
    /// A `Ptr` moved by an `I64` number of bytes. It may point anywhere until it is accessed.
    Offset(Value, Value),
    /// True on the checker, which runs [`Stage::Lowered`](crate::Stage), and false everywhere else.
    /// The optimiser removes it, and with it the code that it guards.
    Checking,
    /// False if this is the checker and the arithmetic overflows, else true. The optimiser removes
    /// it, and with it the check that it feeds.
    Fits(Overflow, Value, Value),
}

impl Op {
    /// Visits each operand, which the visitor may replace.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Op::Query(..) | Op::Argument(_) | Op::Len(_) | Op::AddressOf(_) | Op::Checking => {}
            Op::Unary(_, a) | Op::Cast(_, a) => visit(a),
            Op::Binary(_, a, b) | Op::Compare(_, a, b) | Op::Offset(a, b) | Op::Fits(_, a, b) => {
                visit(a);
                visit(b);
            }
            Op::Select(a, b, c)
            | Op::Fma(a, b, c)
            | Op::FlushingFma(a, b, c)
            | Op::MulAdd(a, b, c) => {
                visit(a);
                visit(b);
                visit(c);
            }
        }
    }

    /// Visits each operand.
    pub fn operands(mut self, mut visit: impl FnMut(Value)) {
        self.operands_mut(|value| visit(*value));
    }
}
