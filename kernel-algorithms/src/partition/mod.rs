//! Puts the elements that a rule keeps before the others.
//!
//! One launch marks the elements, a scan counts the marks, and a last launch moves each element to its place.

mod marks;
mod runs;

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, Slice, SliceMut};

use self::marks::Marks;
pub use self::marks::{Marking, mark_distinct, mark_passing};
pub use self::runs::{run_length_encode, run_length_encode_into};
use crate::arguments::{alike, holds_count};
use crate::bits::{view, view_mut};
use crate::select::wait_for_count;

/// A rule that [`partition`] has been compiled for, on elements of type `T`: any that
/// [`select`](crate::select()) takes.
#[diagnostic::on_unimplemented(
    message = "`partition` has not been compiled for `{T}` and `{Self}`",
    note = "write `kernel_algorithms::instantiate!(partition<{T}, YourPredicate>);`, or \
            `run_length_encode<{T}>` in its place"
)]
pub trait Partition<T: Element> {
    #[doc(hidden)]
    fn mark(self, input: Slice<'_, T>) -> Result<Marking, Error>;
}

/// Copies the elements that `rule` keeps to `output`, and then the others, both in their order. It waits to
/// tell how many were kept. The two buffers must have one length.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::{Between, partition};
///
/// let device = Device::best()?;
/// let (values, mut parts) = (device.upload(&[5, -2, 9, 0, 3])?, device.zeros(5)?);
/// assert_eq!(partition(&values, &mut parts, Between(1, 5))?, 2);
/// assert_eq!(parts.to_vec()?, [5, 3, -2, 9, 0]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn partition<T: Element>(
    input: &(impl AsSlice<T> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    rule: impl Partition<T>,
) -> Result<usize, Error> {
    wait_for_count("`partition`", input.as_slice().device(), "use `partition_into`", |count| {
        partition_into(input, output, count, rule)
    })
}

/// As [`partition`], but leaves the number in the one element of `count` and does not wait.
pub fn partition_into<T: Element>(
    input: &(impl AsSlice<T> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    count: &mut (impl AsSliceMut<u32> + ?Sized),
    rule: impl Partition<T>,
) -> Result<(), Error> {
    let input = input.as_slice();
    alike("partition", ("input", input), ("output", output.as_slice()))?;
    holds_count("partition", input, count.as_slice())?;
    let marking = rule.mark(input)?;
    move_marked(&marking, true, input, output.as_slice_mut())?;
    marking.write_total(count.as_slice_mut())
}

/// Copies the marked elements, and `with_rest` the others after them.
fn move_marked<T: Element>(
    marking: &Marking,
    with_rest: bool,
    input: Slice<'_, T>,
    mut output: SliceMut<'_, T>,
) -> Result<(), Error> {
    let (device, marks, size) = (input.device(), marking.marks(), size_of::<T>());
    if size == 0 {
        Ok(())
    } else if let (0, Some(from), Some(mut to)) = (size % 4, input.cast(), output.cast_mut()) {
        move_parts::<u32>(marks, with_rest, size / 4, &from, &mut to).launch(device, from.len())
    } else {
        move_parts::<u8>(marks, with_rest, size, &view(input), &mut view_mut(&mut output))
            .launch(device, input.len() * size)
    }
}

/// Each thread moves one of an element's `parts`.
#[kernel(instances(T = [u8, u32]))]
fn move_parts<T: Copy>(marks: Marks<'_>, with_rest: bool, parts: usize, from: &[T], to: &mut [T]) {
    let (at, part) = (grid::index() / parts, grid::index() % parts);
    let (is_marked, before) = marks.get(at);
    if is_marked | with_rest {
        let place = if is_marked { before } else { marks.total() + at - before };
        to[place * parts + part] = from[grid::index()];
    }
}
