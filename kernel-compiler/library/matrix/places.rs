//! Which lane holds each entry of a tile, and where among its own.
//!
//! With 32 lanes the places are those of NVIDIA's tensor cores. Otherwise the tile's left half and then its
//! right half are dealt out row by row, which with 8 lanes makes lavapipe's blocks of 8 by 8. The Vulkan
//! back end stages tiles where the driver does not agree.

pub trait Role {
    const __IS_FACTOR: bool;
    const __IS_RIGHT: bool;
}

pub struct AsLeft;
pub struct AsRight;
pub struct AsSum;

#[repeat(
    ["AsLeft", "__IS_FACTOR: bool = true", "__IS_RIGHT: bool = false"],
    ["AsRight", "__IS_FACTOR: bool = true", "__IS_RIGHT: bool = true"],
    ["AsSum", "__IS_FACTOR: bool = false", "__IS_RIGHT: bool = false"],
)]
impl Role for AsLeft {
    const __IS_FACTOR: bool = true;
    const __IS_RIGHT: bool = false;
}

/// The entries that a lane holds.
fn held() -> u32 {
    256 >> intrinsics::trailing_zeros(intrinsics::subgroup_size())
}

/// Whether the hardware holds the transpose of what it would for a left factor.
fn is_turned<T: Entry, R: Role>() -> bool {
    R::__IS_RIGHT & (is_quartered() | (T::__cooperative().len() != 0))
}

/// Whether each word of a lane's is from another quarter of the tile.
fn is_quartered() -> bool {
    intrinsics::least_lanes() == 32
}

/// Whether the quarters are numbered row by row, as NVIDIA's Vulkan driver does, and not column by column.
fn goes_across<R: Role>() -> bool {
    cooperates_on_f16() & !R::__IS_RIGHT
}

/// The row and column of a lane's entry.
fn position<T: Entry, R: Role>(index: u32, lane: u32) -> (u32, u32) {
    if is_quartered() {
        let (line, along) = (lane >> 2, (lane & 3) * 2 + (index & 1));
        let (first, second) = ((index & 2) * 4, (index & 4) * 2);
        let (top, left) = if goes_across::<R>() { (second, first) } else { (first, second) };
        if R::__IS_RIGHT { (top + along, left + line) } else { (top + line, left + along) }
    } else if is_turned::<T, R>() {
        ((index & 8) + lane, (index >> 4) * 8 + (index & 7))
    } else {
        let number = index * intrinsics::subgroup_size() + lane;
        (number >> 3 & 15, (number >> 7) * 8 + (number & 7))
    }
}

/// The inverse of `position`, for a type that no cooperative matrix takes.
fn holder<R: Role>(row: u32, column: u32) -> (u32, u32) {
    if is_quartered() {
        let (line, along) = if R::__IS_RIGHT { (column, row) } else { (row, column) };
        let (first, second) = if goes_across::<R>() { (column, row) } else { (row, column) };
        ((second >> 3) * 4 + (first >> 3) * 2 + (along & 1), (line & 7) * 4 + (along >> 1 & 3))
    } else {
        let (number, size) =
            ((column >> 3) * 128 + row * 8 + (column & 7), intrinsics::subgroup_size());
        (number >> intrinsics::trailing_zeros(size), number & (size - 1))
    }
}
