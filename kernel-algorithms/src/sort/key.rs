//! Shows keys to the kernels as their bits. A half becomes the top of a word, which then has the order of an `f32`.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Slice, SliceMut};

use super::Key;
use crate::bits::{view, view_mut};

/// Has `work` read the bits of `keys`.
#[cfg(feature = "top-k")]
pub(crate) fn read_bits<K: Key>(
    keys: Slice<'_, K>,
    work: impl FnOnce(Slice<'_, K::Bits>) -> Result<(), Error>,
) -> Result<(), Error> {
    if is_half::<K>() { work(widened(keys)?.slice(..)) } else { work(view(keys)) }
}

/// Has `work` change the bits of `keys`.
pub(crate) fn change_bits<K: Key>(
    mut keys: SliceMut<'_, K>,
    work: impl FnOnce(SliceMut<'_, K::Bits>) -> Result<(), Error>,
) -> Result<(), Error> {
    if !is_half::<K>() {
        return work(view_mut(&mut keys));
    }
    let mut words = widened(keys.slice(..))?;
    work(words.slice_mut(..))?;
    shorten(&words, keys)
}

/// Has `work` set the bits of `keys`, without reading them.
#[cfg(feature = "top-k")]
pub(crate) fn write_bits<K: Key>(
    mut keys: SliceMut<'_, K>,
    work: impl FnOnce(SliceMut<'_, K::Bits>) -> Result<(), Error>,
) -> Result<(), Error> {
    if !is_half::<K>() {
        return work(view_mut(&mut keys));
    }
    let mut words = keys.device().allocate(keys.len())?;
    work(words.slice_mut(..))?;
    shorten(&words, keys)
}

fn is_half<K: Key>() -> bool {
    size_of::<K>() < size_of::<K::Bits>()
}

fn widened<K: Key>(halves: Slice<'_, K>) -> Result<Buffer<K::Bits>, Error> {
    let mut words = halves.device().allocate(halves.len())?;
    let launch = raise(&view(halves), &mut view_mut(&mut words.slice_mut(..)));
    launch.launch(halves.device(), halves.len())?;
    Ok(words)
}

fn shorten<K: Key>(words: &Buffer<K::Bits>, mut halves: SliceMut<'_, K>) -> Result<(), Error> {
    lower(&view(words.slice(..)), &mut view_mut(&mut halves)).launch(words.device(), words.len())
}

#[kernel]
fn raise(halves: &[u16], words: &mut [u32]) {
    words[grid::index()] = (halves[grid::index()] as u32) << 16;
}

#[kernel]
fn lower(words: &[u32], halves: &mut [u16]) {
    halves[grid::index()] = (words[grid::index()] >> 16) as u16;
}
