//! Mathematical functions that give the same bits on every device and on the host.
//!
//! In a kernel, std's float methods such as `x.sin()` are these functions. On the host std's methods
//! are the platform's, so call these to reproduce a kernel's results. Special cases follow Annex F of
//! C99. `docs/math.md` lists each function's error.
//!
//! ```
//! use kernel_core::math;
//!
//! assert_eq!(math::tgamma(5.0f32), 24.0);
//! assert_eq!(math::frexp_pair(12.0f64), (0.75, 4));
//! ```

mod argument;
mod elementary;
mod float;
#[cfg(feature = "half")]
mod halves;
mod integer;
mod rounding;
mod sealed;
mod special;

pub use self::argument::Argument;
pub(crate) use self::argument::{binary, ternary, unary};
pub use self::elementary::*;
pub use self::float::Float;
pub use self::integer::*;
use self::rounding::narrow_rounded;
pub use self::rounding::*;
use self::sealed::Sealed;
pub use self::special::*;
use crate::intrinsics::*;
use crate::{double, fast, single};
