//! Turns a matrix's rows into columns, through square tiles in group memory.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, Slice, SliceMut};

use crate::arguments::{alike, rows};
use crate::tile::{tail, tail_mut};

/// The threads along a row of a tile.
#[device]
const ACROSS: usize = 32;
/// A device with this much memory for one group has room for many groups with large tiles.
const AMPLE_MEMORY: u64 = 96 << 10;

/// Writes the transpose of `input`, whose rows have `width` elements, to `output`. It takes any
/// element type.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// let device = Device::best()?;
/// let mut columns = device.zeros(6)?;
/// kernel_algorithms::transpose(&device.upload(&[1, 2, 3, 4, 5, 6])?, &mut columns, 3)?;
/// assert_eq!(columns.to_vec()?, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn transpose<T: Element>(
    input: &(impl AsSlice<T> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    width: usize,
) -> Result<(), Error> {
    let (input, output) = (input.as_slice(), output.as_slice_mut());
    alike("transpose", ("input", input), ("output", output.slice(..)))?;
    let height = rows("transpose", input.len(), width)?;
    run(input, output, width, height)
}

fn run<T: Element>(
    input: Slice<'_, T>,
    mut output: SliceMut<'_, T>,
    width: usize,
    height: usize,
) -> Result<(), Error> {
    let device = input.device();
    macro_rules! try_as {
        ($unit:ty, |$from:ident, $to:ident| $launch:expr) => {
            if let (Some($from), Some(mut $to)) =
                (input.cast::<$unit>(), output.cast_mut::<$unit>())
            {
                return $launch;
            }
        };
    }
    macro_rules! try_tiles {
        ($unit:ty, $side:literal, $down:literal) => {
            try_as!($unit, |from, to| {
                let groups = [height.div_ceil($side), width.div_ceil($side)];
                transpose_tiles::<$unit, $side, $down>(width, height, &from, &mut to)
                    .launch_groups(device, groups)
            })
        };
    }
    let has_room = device.capabilities().group_memory >= AMPLE_MEMORY;
    match size_of::<T>() {
        // Most of each tile of a narrow matrix would be empty.
        _ if width.min(height) < 8 => {}
        4 if has_room && width.min(height) >= 64 && input.len() >= 1 << 20 => {
            try_tiles!(u32, 64, 8)
        }
        4 => try_tiles!(u32, 32, 4),
        8 => try_tiles!(u64, 32, 8),
        2 => try_tiles!(u16, 64, 8),
        1 => try_tiles!(u8, 64, 8),
        _ => {}
    }
    // Neighbouring threads go along the longer side.
    let (size, grid) = (size_of::<T>(), [width.max(height), width.min(height)]);
    let steps = if width > height { [[1, width], [height, 1]] } else { [[width, 1], [1, height]] };
    if size.is_multiple_of(4) {
        try_as!(u32, |from, to| transpose_parts::<u32>(steps, size / 4, &from, &mut to)
            .launch(device, grid));
    }
    try_as!(u8, |from, to| transpose_parts::<u8>(steps, size, &from, &mut to).launch(device, grid));
    // Only elements of no size cannot be seen as bytes.
    Ok(())
}

/// Neighbouring groups take tiles that are neighbours in the output.
#[kernel(group = [ACROSS, DOWN])]
fn transpose_tiles<T: Copy + Default + 'static, const SIDE: usize, const DOWN: usize>(
    width: usize,
    height: usize,
    input: &[T],
    output: &mut [T],
) {
    // One spare word in each row puts the elements of a column in different banks.
    let pitch = SIDE + 4usize.div_ceil(size_of::<T>());
    let tile = group::shared_slice::<T>(SIDE * pitch);
    let ([x, y], [top, left]) = (group::thread_xy(), group::index_xy().map(|at| at * SIDE));
    let (source, target) = (tail(input, top * width + left), tail_mut(output, left * height + top));
    let (across, count) = (SIDE / ACROSS, SIDE / ACROSS * SIDE / DOWN);
    let cell = |index: usize| (index / across * DOWN + y, index % across * ACROSS + x);

    // What is read past the end of a row is never written out.
    let mut held = [T::default(); 16];
    for (index, value) in held[..count].iter_mut().enumerate() {
        loops::unroll();
        let (row, column) = cell(index);
        *value = source.get(row * width + column).copied().unwrap_or_default();
    }
    for (index, &value) in held[..count].iter().enumerate() {
        loops::unroll();
        let (row, column) = cell(index);
        tile[row * pitch + column] = value;
    }
    group::barrier();
    for index in 0..count {
        loops::unroll();
        let (column, row) = cell(index);
        let (value, at) = (tile[row * pitch + column], column * height + row);
        // The columns past the last would go past the end of the output.
        if let Some(place) = target.get_mut(at).filter(|_| top + row < height) {
            *place = value;
        }
    }
}

/// Each thread moves an element that has so many `parts`. `steps` are how far x and y go in the
/// input, and in the output.
#[kernel(instances(T = [u8, u32]))]
fn transpose_parts<T: Copy>(steps: [[usize; 2]; 2], parts: usize, input: &[T], output: &mut [T]) {
    let [x, y] = grid::xy();
    let [from, to] = steps.map(|[across, down]| (x * across + y * down) * parts);
    output[to..][..parts].copy_from_slice(&input[from..][..parts]);
}

kernel_runtime::instantiate!(
    transpose_tiles<u8, 64, 8>,
    transpose_tiles<u16, 64, 8>,
    transpose_tiles<u32, 64, 8>,
    transpose_tiles<u32, 32, 4>,
    transpose_tiles<u64, 32, 8>,
);
