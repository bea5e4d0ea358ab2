//! The compiled forms of the sort, and the choice among them.
//!
//! A larger tile has longer runs of each digit, which memory takes more quickly. So each form comes
//! in several shapes, and a sort takes the largest that its device has room for.

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, GroupLaunch, Slice, SliceMut};

use super::chunked::{Counter, Mover, count_chunks, move_chunks};
use super::count::{self, DIGITS, Digit, Positions, Row};
use super::scatter::{scatter_keys, scatter_pairs};
use crate::bits::Bits;

/// With fewer tiles than this, a smaller shape keeps more of a GPU busy.
const ENOUGH_TILES: usize = 128;

/// A buffer to read, and the one to write.
pub type Move<'a, 'b, T> = (&'a SliceMut<'b, T>, &'a mut SliceMut<'b, T>);

pub struct Shape<K, V> {
    /// The keys that a group takes.
    pub tile: usize,
    threads: usize,
    group_memory: usize,
    pub kernel: fn(Digit, &Positions, Move<'_, '_, K>, Move<'_, '_, V>) -> GroupLaunch,
}

impl<K, V> Shape<K, V> {
    /// The first of `shapes` that suits, or else the last.
    pub fn choose(shapes: &'static [Self], device: &Device, len: usize) -> &'static Self {
        let limits = device.capabilities();
        let suits = |shape: &&Self| {
            shape.threads <= limits.max_group_size as usize
                && shape.group_memory as u64 <= limits.group_memory
                && (len >= ENOUGH_TILES * shape.tile || !limits.gpu && len > shape.tile)
        };
        shapes.iter().find(suits).unwrap_or(&shapes[shapes.len() - 1])
    }
}

/// The bits of a key: `u32` or `u64`.
pub trait Width: Bits + Element {
    const ALONE: &[Shape<Self, u32>];
    const WITH_U32: &[Shape<Self, u32>];
    const WITH_U64: &[Shape<Self, u64>];
    const COUNTER: Counter<Self>;
    const MOVERS: (Mover<Self, u32>, Mover<Self, u64>);

    fn count_digits(
        digit: Digit,
        sizes: [u32; 2],
        keys: Slice<'_, Self>,
        tiles: &mut Buffer<Row>,
        counts: &mut Buffer<[Row; 2]>,
    ) -> GroupLaunch;
}

/// What moves with each key: [`Alone`], or the bits of a value.
pub trait Carried {
    type Bits: Element;

    fn shapes<K: Width>() -> &'static [Shape<K, Self::Bits>];

    fn mover<K: Width>() -> Mover<K, Self::Bits>;
}

/// No values.
pub enum Alone {}

impl Carried for Alone {
    type Bits = u32;

    fn shapes<K: Width>() -> &'static [Shape<K, u32>] {
        K::ALONE
    }

    fn mover<K: Width>() -> Mover<K, u32> {
        K::MOVERS.0
    }
}

impl Carried for u32 {
    type Bits = u32;

    fn shapes<K: Width>() -> &'static [Shape<K, u32>] {
        K::WITH_U32
    }

    fn mover<K: Width>() -> Mover<K, u32> {
        K::MOVERS.0
    }
}

impl Carried for u64 {
    type Bits = u64;

    fn shapes<K: Width>() -> &'static [Shape<K, u64>] {
        K::WITH_U64
    }

    fn mover<K: Width>() -> Mover<K, u64> {
        K::MOVERS.1
    }
}

/// The bytes of a tile, its rows of counters, and a row and a word a thread for the rest.
const fn group_memory(threads: usize, tile_bytes: usize, rows: usize) -> usize {
    tile_bytes + (rows + 1) * DIGITS * 4 + threads * 4 + 64
}

/// A shape is the threads, the keys of each, and the rows of counters.
macro_rules! width {
    ($key:ident alone $(($t:literal, $n:literal, $r:literal))* in pairs $($pair:tt)*) => {
        kernel_runtime::instantiate!($(scatter_keys<$key, $t, $n, $r>),*);
        kernel_runtime::instantiate!(count_chunks<$key>, move_chunks<$key, u32>, move_chunks<$key, u64>);
        width!(@instantiate $key $($pair)*);

        impl Width for $key {
            const ALONE: &[Shape<Self, u32>] = &[$(Shape {
                tile: $t * $n,
                threads: $t,
                group_memory: group_memory($t, $t * $n * size_of::<$key>(), $r),
                kernel: |digit, Positions { span, spans, tiles, .. }, (from, to), _| {
                    scatter_keys::<$key, $t, $n, $r>(digit, *span, spans, tiles, from, to)
                },
            }),*];
            const WITH_U32: &[Shape<Self, u32>] = width!(@pairs $key u32 $($pair)*);
            const WITH_U64: &[Shape<Self, u64>] = width!(@pairs $key u64 $($pair)*);
            const COUNTER: Counter<Self> = |digit, len, keys, counts| count_chunks::<$key>(digit, len, keys, counts);
            const MOVERS: (Mover<Self, u32>, Mover<Self, u64>) = (width!(@mover $key u32), width!(@mover $key u64));

            fn count_digits(
                digit: Digit,
                sizes: [u32; 2],
                keys: Slice<'_, Self>,
                tiles: &mut Buffer<Row>,
                counts: &mut Buffer<[Row; 2]>,
            ) -> GroupLaunch {
                count::count_digits::<$key>(digit, sizes, &keys, tiles, counts)
            }
        }
    };
    (@instantiate $key:ident $(($t:literal, $n:literal, $r:literal))*) => {
        kernel_runtime::instantiate!(
            $(scatter_pairs<$key, u32, $t, $n, $r>, scatter_pairs<$key, u64, $t, $n, $r>),*
        );
    };
    (@mover $key:ident $value:ident) => {
        |digit, len, counts, keys, values| {
            move_chunks::<$key, $value>(digit, len, counts, keys.0, keys.1, values.0, values.1)
        }
    };
    (@pairs $key:ident $value:ident $(($t:literal, $n:literal, $r:literal))*) => {
        &[$(Shape {
            tile: $t * $n,
            threads: $t,
            group_memory: group_memory($t, $t * $n * 4, $r),
            kernel: |digit, Positions { span, spans, tiles, .. }, (from, to), values| {
                let kernel = scatter_pairs::<$key, $value, $t, $n, $r>;
                kernel(digit, *span, spans, tiles, from, to, values.0, values.1)
            },
        }),*]
    };
}

width!(u32 alone (512, 24, 16) (256, 32, 8) (256, 8, 4) in pairs (512, 16, 8) (256, 8, 4));
width!(u64 alone (512, 12, 16) (256, 16, 8) (256, 4, 4) in pairs (512, 12, 8) (256, 8, 4));
