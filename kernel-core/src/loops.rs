//! Requests about how a loop is compiled. They never change what it computes.

use crate::intrinsics;

/// Asks for the innermost loop around this call to be written out iteration by iteration.
///
/// Constants must decide how many iterations there are, and the result must stay under 20,000
/// instructions. Otherwise, and on the host, the call does nothing.
#[inline(always)]
pub fn unroll() {
    intrinsics::unroll()
}
