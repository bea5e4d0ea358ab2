//! The math library in `f32`. The files of `real/` are compiled once for each precision.

#[path = "../real/bessel.rs"]
mod bessel;
#[path = "../real/bits.rs"]
mod bits;
#[allow(dead_code, clippy::approx_constant, reason = "generated")]
mod coefficients;
#[path = "../real/directed.rs"]
mod directed;
#[path = "../real/erf.rs"]
mod erf;
#[path = "../real/exact.rs"]
mod exact;
#[path = "../real/exp.rs"]
mod exp;
mod format;
#[path = "../real/gamma.rs"]
mod gamma;
#[path = "../real/log.rs"]
mod log;
#[path = "../real/roots.rs"]
mod roots;
#[path = "../real/trig.rs"]
mod trig;
mod tuned;
#[path = "../real/wide.rs"]
mod wide;

pub use self::bessel::*;
pub use self::bits::*;
pub use self::coefficients::*;
pub use self::directed::*;
pub use self::erf::*;
pub use self::exact::*;
pub use self::exp::*;
pub use self::format::*;
pub use self::gamma::*;
pub use self::log::*;
pub use self::roots::*;
pub use self::trig::*;
pub use self::tuned::*;
pub use self::wide::*;
use crate::intrinsics::*;
use crate::math::Rounding;
