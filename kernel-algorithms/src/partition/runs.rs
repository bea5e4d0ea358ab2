//! The runs of equal neighbours.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error};

use super::marks::Marks;
use super::{Partition, move_marked};
use crate::arguments::{holds_count, refuse, same_device};
use crate::select::{Distinct, wait_for_count};

/// Writes the first element of each run of equal neighbours to `values`, and its length to `lengths`, and
/// waits to tell how many there are. Both must be at least as long as `input`, and the rest of them stays as it is.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// let device = Device::best()?;
/// let (input, mut values) = (device.upload(&[7, 7, 7, 2, 7])?, device.zeros(5)?);
/// let mut lengths = device.zeros(5)?;
/// let runs = kernel_algorithms::run_length_encode(&input, &mut values, &mut lengths)?;
/// assert_eq!(values.slice(..runs).to_vec()?, [7, 2, 7]);
/// assert_eq!(lengths.slice(..runs).to_vec()?, [3, 1, 1]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn run_length_encode<T: Element>(
    input: &(impl AsSlice<T> + ?Sized),
    values: &mut (impl AsSliceMut<T> + ?Sized),
    lengths: &mut (impl AsSliceMut<u32> + ?Sized),
) -> Result<usize, Error>
where
    Distinct: Partition<T>,
{
    wait_for_count(
        "`run_length_encode`",
        input.as_slice().device(),
        "use `run_length_encode_into`",
        |count| run_length_encode_into(input, values, lengths, count),
    )
}

/// As [`run_length_encode`], but leaves the number in the one element of `count` and does not wait.
pub fn run_length_encode_into<T: Element>(
    input: &(impl AsSlice<T> + ?Sized),
    values: &mut (impl AsSliceMut<T> + ?Sized),
    lengths: &mut (impl AsSliceMut<u32> + ?Sized),
    count: &mut (impl AsSliceMut<u32> + ?Sized),
) -> Result<(), Error>
where
    Distinct: Partition<T>,
{
    let (function, input) = ("run_length_encode", input.as_slice());
    let (values, mut lengths) = (values.as_slice_mut(), lengths.as_slice_mut());
    holds_count(function, input, count.as_slice())?;
    same_device(function, ("input", input), ("values", values.slice(..)))?;
    same_device(function, ("input", input), ("lengths", lengths.slice(..)))?;
    let (device, len) = (input.device(), input.len());
    for (name, room) in [("values", values.len()), ("lengths", lengths.len())] {
        if room < len {
            return refuse(function, format!("may find {len} runs, but `{name}` holds {room}"));
        }
    }
    let (marking, mut starts) = (Distinct.mark(input)?, device.allocate(len)?);
    move_marked(&marking, false, input, values)?;
    find_starts(marking.marks(), &mut starts).launch(device, len)?;
    measure_runs(marking.marks(), &starts, &mut lengths).launch(device, len)?;
    marking.write_total(count.as_slice_mut())
}

#[kernel]
fn find_starts(marks: Marks<'_>, starts: &mut [u32]) {
    if let (true, run) = marks.get(grid::index()) {
        starts[run] = grid::index() as u32;
    }
}

#[kernel]
fn measure_runs(marks: Marks<'_>, starts: &[u32], lengths: &mut [u32]) {
    let run = grid::index();
    if run < marks.total() {
        let end = if run + 1 < marks.total() { starts[run + 1] } else { starts.len() as u32 };
        lengths[run] = end - starts[run];
    }
}
