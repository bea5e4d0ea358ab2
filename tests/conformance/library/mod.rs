//! The kernel library against the standard one.

#![allow(clippy::module_inception, reason = "`#[device]` needs an inline module")]
#![allow(
    clippy::filter_next,
    clippy::double_ended_iterator_last,
    clippy::identity_op,
    clippy::manual_repeat_n,
    clippy::map_flatten,
    clippy::unnecessary_cast,
    clippy::unnecessary_fallible_conversions,
    clippy::unnecessary_lazy_evaluations,
    reason = "each method is called for its own sake, in the same way at every width"
)]

mod adapters;
mod bits;
mod cells;
mod consumers;
mod effects;
mod floats;
mod halves;
mod hashing;
mod jumps;
mod layouts;
mod nonzero;
mod options;
mod overflow;
mod ranges;
mod slice_borrows;
mod slice_changes;
mod slice_parts;
mod text;

use self::bits::*;
use self::floats::*;
use self::halves::*;
use self::overflow::*;

crate::oracle::programs!(adapters bits_i64 bits_i8 bits_u128 bits_u32 consumers effects float_f32 float_f64 half_bf16 half_f16 hashing options overflow_i64 overflow_i8 overflow_u128 overflow_u32 ranges slice_borrows slice_changes slice_parts text);
