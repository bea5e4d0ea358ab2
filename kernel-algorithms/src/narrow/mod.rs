//! Elements of under 32 bits, and the other inputs that are narrower than their totals.

mod even;
mod totals;

#[cfg(feature = "segments")]
pub(crate) use self::totals::through_f32;

/// Calls `$each!(operator, half)` for each built-in operator and each half.
macro_rules! for_each_half {
    ($each:ident) => {
        crate::narrow::for_each_half!(@ $each: Sum Min Max);
    };
    (@ $each:ident: $($op:ident)*) => {$(
        $each!($op, kernel_runtime::f16);
        $each!($op, kernel_runtime::bf16);
    )*};
}

pub(crate) use for_each_half;
