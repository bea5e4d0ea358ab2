//! A thread's points in a buffer or in group memory.
//!
//! They lie at constant offsets in a window of constant length. So the driver's compiler leaves one
//! bounds check for them all, and drops the work on any slot whose offset is outside the window.

use kernel_runtime::prelude::*;

use super::complex::Complex;

/// An offset that is in no window.
#[device]
pub const NOWHERE: u32 = u32::MAX;

#[device]
#[derive(Clone, Copy)]
pub struct Window {
    pub start: u32,
    /// The offset of its last element.
    pub last: u32,
    /// Whether this thread has any points.
    pub is_open: bool,
}

#[device]
impl Window {
    pub fn new(start: u32, last: u32) -> Window {
        Window { start, last, is_open: true }
    }

    fn len(self) -> usize {
        (self.last + 1) as usize
    }

    /// Hands `take` each of `P` slots whose `offset` is in the window, and the element there.
    pub fn read<T: Copy, const P: usize>(
        self,
        values: &[T],
        offset: impl Fn(u32) -> u32,
        mut take: impl FnMut(usize, T),
    ) {
        if self.is_open
            && let Some(rest) = values.get(self.start as usize..)
            && let Some(cells) = rest.get(..self.len())
        {
            for slot in 0..P {
                loops::unroll();
                if let Some(&value) = cells.get(offset(slot as u32) as usize) {
                    take(slot, value);
                }
            }
        }
    }

    /// The point of each slot, or zero.
    pub fn points<T: Float, const P: usize>(
        self,
        values: &[Complex<T>],
        offset: impl Fn(u32) -> u32,
    ) -> [Complex<T>; P] {
        let mut points = [Complex::zero(); P];
        self.read::<_, P>(values, offset, |slot, point| points[slot] = point);
        points
    }

    /// Writes the `value` of each of `P` slots whose `offset` is in the window.
    pub fn write<T, const P: usize>(
        self,
        values: &mut [T],
        offset: impl Fn(u32) -> u32,
        value: impl Fn(usize) -> T,
    ) {
        if self.is_open
            && let Some(rest) = values.get_mut(self.start as usize..)
            && let Some(cells) = rest.get_mut(..self.len())
        {
            for slot in 0..P {
                loops::unroll();
                if let Some(cell) = cells.get_mut(offset(slot as u32) as usize) {
                    *cell = value(slot);
                }
            }
        }
    }
}

/// Moves points between the threads of a group. Each side is a window and the offset of each slot in it.
/// The real parts go first and then the imaginary ones, which halves the group memory.
#[device]
pub fn exchange<T: Float, const P: usize>(
    tile: &mut [T],
    points: &mut [Complex<T>; P],
    (from, written): (Window, impl Fn(u32) -> u32),
    (to, read): (Window, impl Fn(u32) -> u32),
) {
    group::barrier();
    from.write::<T, P>(tile, &written, |slot| points[slot].re);
    group::barrier();
    to.read::<T, P>(tile, &read, |slot, part| points[slot].re = part);
    group::barrier();
    from.write::<T, P>(tile, &written, |slot| points[slot].im);
    group::barrier();
    to.read::<T, P>(tile, &read, |slot, part| points[slot].im = part);
}
