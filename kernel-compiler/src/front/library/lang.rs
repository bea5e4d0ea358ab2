//! Language items: the parts of the library that the compiler itself relies on.
//!
//! The build script reads this file too. It marks each item's entry, and fails if the library lacks one.

/// A variant has its item's name unless another is given.
macro_rules! items {
    ($($module:literal: $($item:ident $(= $name:literal)?),+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Lang {
            $($($item,)+)*
        }

        /// Each item with its module and its name, in the enum's order.
        pub const ITEMS: &[(Lang, &str, &str)] =
            &[$($((Lang::$item, $module, [$($name,)? stringify!($item)][0]),)+)*];
    };
}

items! {
    "array": TryFromSliceError;
    "atomic_float": AtomicFloat;
    "cell": Cell;
    "char": CharTryFromError, ToLowercase, ToUppercase, TryFromCharError;
    "clone": Clone, TrivialClone;
    "cmp": Eq, Ord, Ordering, PartialEq, PartialOrd, Reverse;
    "default": Default;
    "glam": BVec3A, BVec4A, Vec3A;
    "half": Bf16 = "bf16", F16 = "f16";
    "hash": BuildHasherDefault, Hash;
    "image": Image, Sampler;
    "iter": Empty, IntoIterator, Iterator;
    "marker": Copy, PhantomData;
    "matrix": Share;
    "mem": Discriminant, ManuallyDrop, MaybeUninit;
    "num": Ieee, Int, IntErrorKind, NonZero, ParseIntError, Saturating, TryFromIntError, Wrapping;
    "num": CountFits = "count_fits", DifferenceFits = "difference_fits";
    "num": ProductFits = "product_fits", SumFits = "sum_fits", Remainder = "remainder";
    "num_complex": Complex;
    "ops": Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub;
    "ops": AddAssign, BitAndAssign, BitOrAssign, BitXorAssign, DivAssign;
    "ops": MulAssign, RemAssign, ShlAssign, ShrAssign, SubAssign;
    "ops": Deref, DerefMut, Drop, Fn, FnMut, FnOnce, FromResidual, Index, IndexMut, Try;
    "ops": Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive;
    "option": Option;
    "packed": Bf16x2, F16x2;
    "reduction": ReduceFinish = "finish", ReduceMax = "max", ReduceMin = "min", ReduceSum = "sum";
    "slice": GetDisjointMutError;
    "str": CharAt = "char_at", Excerpt, ParseBoolError, Utf8Error;
    "sync::atomic": Atomic;
    "view": View, ViewMut;
}

/// A method that the compiler calls: its trait, and its name.
#[derive(Clone, Copy)]
pub struct Method(pub Lang, pub &'static str);

impl Method {
    pub const BRANCH: Method = Method(Lang::Try, "branch");
    pub const CLONE: Method = Method(Lang::Clone, "clone");
    pub const DEREF: Method = Method(Lang::Deref, "deref");
    pub const DEREF_MUT: Method = Method(Lang::DerefMut, "deref_mut");
    pub const EQ: Method = Method(Lang::PartialEq, "eq");
    pub const FROM_RESIDUAL: Method = Method(Lang::FromResidual, "from_residual");
    pub const INDEX: Method = Method(Lang::Index, "index");
    pub const INDEX_MUT: Method = Method(Lang::IndexMut, "index_mut");
    pub const INTO_ITER: Method = Method(Lang::IntoIterator, "into_iter");
    pub const NEXT: Method = Method(Lang::Iterator, "next");
}

impl Lang {
    pub fn module(self) -> &'static str {
        ITEMS[self as usize].1
    }

    pub fn name(self) -> &'static str {
        ITEMS[self as usize].2
    }
}
