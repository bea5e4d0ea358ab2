//! Copies between two devices.

use super::Device;
use super::buffer::host_vec;
use crate::backends::cuda::Cuda;
use crate::base::{Backend, Deadline, Error};
use crate::queue::Part;

/// The most bytes that pass through the host at a time.
const CHUNK: u64 = 128 << 20;

/// Waits for the work that `source` has queued, and copies a part of its memory to one of the same
/// length on another device.
pub(crate) fn transfer(
    (source, from): (&Device, Part<'_>),
    (target, to): (&Device, Part<'_>),
) -> Result<(), Error> {
    [source, target].iter().try_for_each(|device| device.may_wait("a transfer between devices"))?;
    source.settle(source.queue())?.check_poison(from.buffer)?;
    if from.span.len == 0 {
        return target.queue().note_overwrite(to);
    }
    // Only one queue is locked at a time, or two opposite transfers would wait for each other.
    let peer = source.queue().driver_as::<Cuda>().map(|cuda| cuda.context());
    let mut queue = target.queue();
    if peer.is_some() && target.backend() == Backend::Cuda {
        // The wait for the copy cannot give up, since the source might then be freed. This one can.
        queue = target.settle(queue)?;
    }
    if let (Some(peer), Some(cuda)) = (peer, queue.driver_as::<Cuda>()) {
        // SAFETY: both parts are live until the wait below, and are of these two contexts.
        unsafe { cuda.copy_from_peer(peer, from.span, to.span)? };
        let noted = queue.note_overwrite(to);
        return target.settle_by(queue, Deadline::NEVER).and(noted);
    }
    drop(queue);

    let mut bytes = host_vec::<u8>(from.span.len.min(CHUNK) as usize)?;
    for offset in (0..from.span.len).step_by(CHUNK as usize) {
        let len = CHUNK.min(from.span.len - offset);
        bytes.clear();
        source.read(from.within(offset, len), &mut bytes.spare_capacity_mut()[..len as usize])?;
        // SAFETY: the read has written them.
        unsafe { bytes.set_len(len as usize) };
        target.queue().write(to.within(offset, len), &bytes)?;
    }
    target.queue().note_overwrite(to)
}
