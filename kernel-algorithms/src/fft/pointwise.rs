//! The kernels that go before and after the passes of a real transform which has several. Each thread
//! writes one point, and each line of `from` points becomes one of `to`.

use kernel_runtime::prelude::*;

use super::complex::{Complex, Scaling, untangle};
use super::roots::Roots;

/// Goes between the transform of pairs of reals, and half the spectrum of the reals, which has one
/// more point. That spectrum comes out doubled.
#[kernel(instances(T = [f32, f64]), fast_math)]
pub fn untangle_points<T: Float>(
    [from, to]: [u32; 2],
    roots: Roots,
    scaling: Scaling<T>,
    table: &[Complex<T>],
    input: &[Complex<T>],
    output: &mut [Complex<T>],
) {
    let index = grid::index() as u32;
    let (line, position, pairs) = (index / to, index % to, from.min(to));
    let at = |k: u32| scaling.enter(input[(line * from + if k < from { k } else { 0 }) as usize]);
    let (mut point, mut mirror) = (at(position), at(pairs - position));
    if position == 0 && to == pairs {
        (point.im, mirror.im) = (T::ZERO, T::ZERO);
    }
    output[grid::index()] = scaling.leave(untangle(point, mirror, roots.power(table, position)));
}

/// Copies lines whose points have so many `parts`: 1 if they are real, and 2 if they are complex. It
/// cuts them, or extends them as the spectrum of reals goes on.
#[kernel(instances(T = [f32, f64]), fast_math)]
pub fn convert<T: Float>(
    [from, to]: [u32; 2],
    parts: [usize; 2],
    factor: T,
    input: &[T],
    output: &mut [T],
) {
    let index = grid::index() as u32;
    let (line, position) = (index / to, index % to);
    let (source, sign) =
        if position < from { (position, T::ONE) } else { (to - position, -T::ONE) };
    let (read, written) = ((line * from + source) as usize * parts[0], grid::index() * parts[1]);
    output[written] = input[read] * factor;
    if parts[1] == 2 {
        let has_part = parts[0] == 2 && position > 0;
        output[written + 1] = if has_part { input[read + 1] * sign * factor } else { T::ZERO };
    }
}
