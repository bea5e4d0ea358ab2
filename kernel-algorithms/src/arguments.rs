//! The checks of what a caller passes. All of them come before any work is queued.

use kernel_runtime::{Device, Element, Error, Slice};

/// A buffer or a part, and what the function's documentation calls it.
pub(crate) type Named<'a, T> = (&'a str, Slice<'a, T>);

pub(crate) fn refuse<T>(function: &str, reason: String) -> Result<T, Error> {
    Err(Error::invalid_argument(format!("`{function}` {reason}")))
}

pub(crate) fn same_device<A: Element, B: Element>(
    function: &str,
    (first, a): Named<'_, A>,
    (second, b): Named<'_, B>,
) -> Result<(), Error> {
    if a.device() == b.device() {
        return Ok(());
    }
    refuse(function, format!("needs `{first}` and `{second}` on one device, but they are on two"))
}

/// The same device and the same length.
pub(crate) fn alike<A: Element, B: Element>(
    function: &str,
    (first, a): Named<'_, A>,
    (second, b): Named<'_, B>,
) -> Result<(), Error> {
    same_device(function, (first, a), (second, b))?;
    if a.len() == b.len() {
        return Ok(());
    }
    let (a, b) = (a.len(), b.len());
    refuse(function, format!("needs `{first}` and `{second}` of one length, not {a} and {b}"))
}

/// No graph is capturing a function that waits for its result. `instead` is the advice if one is.
pub(crate) fn may_wait(
    function: &'static str,
    device: &Device,
    instead: &'static str,
) -> Result<(), Error> {
    if device.is_capturing() { Err(Error::cannot_capture(function, instead)) } else { Ok(()) }
}

/// A place for one result.
pub(crate) fn single<T: Element>(function: &str, (name, slice): Named<'_, T>) -> Result<(), Error> {
    match slice.len() {
        1 => Ok(()),
        len => refuse(function, format!("needs `{name}` to have 1 element, not {len}")),
    }
}

/// Exactly `len` elements, for the reason `why`.
#[cfg(any(feature = "neighbours", feature = "segments", feature = "sparse"))]
pub(crate) fn sized<T: Element>(
    function: &str,
    (name, slice): Named<'_, T>,
    len: usize,
    why: &str,
) -> Result<(), Error> {
    if slice.len() == len {
        return Ok(());
    }
    refuse(function, format!("needs `{name}` to have {len} elements, {why}, not {}", slice.len()))
}

/// Few enough elements to count in a `u32`.
pub(crate) fn countable(function: &str, len: usize) -> Result<(), Error> {
    match u32::try_from(len) {
        Ok(_) => Ok(()),
        Err(_) => refuse(function, format!("takes at most {} elements, not {len}", u32::MAX)),
    }
}

/// A place for a number of `input`'s elements.
pub(crate) fn holds_count<T: Element>(
    function: &str,
    input: Slice<'_, T>,
    count: Slice<'_, u32>,
) -> Result<(), Error> {
    same_device(function, ("input", input), ("count", count))?;
    single(function, ("count", count))?;
    countable(function, input.len())
}

/// The rows of a matrix with `len` elements.
pub(crate) fn rows(function: &str, len: usize, width: usize) -> Result<usize, Error> {
    if len.is_multiple_of(width) {
        return Ok(len.checked_div(width).unwrap_or(0));
    }
    refuse(function, format!("cannot make whole rows of {width} from {len} elements"))
}
