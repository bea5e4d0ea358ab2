//! A pass for the CPU device, where each thread counts and then moves a long chunk of keys by itself.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Launch, SliceMut};

use super::count::{DIGITS, Digit, Row};
use super::shape::{Carried, Move, Width};
use crate::bits::Bits;
use crate::tile::chunk_len;

/// [`count_chunks`] for one kind of key.
pub type Counter<K> = fn(Digit, usize, &SliceMut<'_, K>, &mut Buffer<Row>) -> Launch;
/// [`move_chunks`] for one kind of key and of value.
pub type Mover<K, V> = fn(Digit, usize, &Buffer<Row>, Move<'_, '_, K>, Move<'_, '_, V>) -> Launch;

pub struct Chunks {
    /// Of each but the last.
    len: usize,
    /// A row for each, and one for all.
    counts: Buffer<Row>,
}

impl Chunks {
    pub fn new(device: &Device, keys: usize) -> Result<Chunks, Error> {
        let len = chunk_len(keys);
        Ok(Chunks { len, counts: device.allocate(keys.div_ceil(len) + 1)? })
    }

    pub fn pass<K: Width, V: Carried>(
        &mut self,
        digit: Digit,
        keys: Move<'_, '_, K>,
        values: Move<'_, '_, V::Bits>,
    ) -> Result<(), Error> {
        let (device, chunks) = (keys.0.device(), self.counts.len() - 1);
        K::COUNTER(digit, self.len, keys.0, &mut self.counts).launch(device, chunks)?;
        add_chunks(&mut self.counts).launch(device, DIGITS)?;
        V::mover::<K>()(digit, self.len, &self.counts, keys, values).launch(device, chunks)
    }
}

#[kernel]
pub fn count_chunks<K: Bits>(digit: Digit, len: usize, keys: &[K], counts: &mut [Row]) {
    let (rest, mut row) = (&keys[grid::index() * len..], [0; DIGITS]);
    for &key in &rest[..len.min(rest.len())] {
        row[digit.of(key)] += 1;
    }
    counts[grid::index()] = row;
}

/// Each thread gives every chunk the keys of one digit that come before it.
#[kernel]
fn add_chunks(counts: &mut [Row]) {
    let (digit, mut before) = (grid::index(), 0u32);
    for row in counts {
        before = before.wrapping_add(core::mem::replace(&mut row[digit], before));
    }
}

/// There may be no values.
#[kernel]
pub fn move_chunks<K: Bits, V: Copy>(
    digit: Digit,
    len: usize,
    counts: &[Row],
    keys: &[K],
    sorted_keys: &mut [K],
    values: &[V],
    sorted_values: &mut [V],
) {
    let (mut places, mut lesser) = (counts[grid::index()], 0);
    for (place, total) in places.iter_mut().zip(&counts[counts.len() - 1]) {
        *place += lesser;
        lesser += total;
    }
    let first = grid::index() * len;
    for index in first..keys.len().min(first + len) {
        let place = &mut places[digit.of(keys[index])];
        sorted_keys[*place as usize] = keys[index];
        if !values.is_empty() {
            sorted_values[*place as usize] = values[index];
        }
        *place += 1;
    }
}
