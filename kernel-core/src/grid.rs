//! The running thread's place in its launch.
//!
//! These functions have a meaning only on a device: on the host they panic.

use crate::intrinsics;

/// The thread's position along x.
#[track_caller]
pub fn index() -> usize {
    intrinsics::grid_index(0)
}

/// The number of threads along x.
#[track_caller]
pub fn size() -> usize {
    intrinsics::grid_size(0)
}

/// The thread's position along x and y.
#[track_caller]
pub fn xy() -> [usize; 2] {
    [intrinsics::grid_index(0), intrinsics::grid_index(1)]
}

/// The thread's position along x, y and z.
#[track_caller]
pub fn xyz() -> [usize; 3] {
    [intrinsics::grid_index(0), intrinsics::grid_index(1), intrinsics::grid_index(2)]
}

/// The number of threads along x and y.
#[track_caller]
pub fn size_xy() -> [usize; 2] {
    [intrinsics::grid_size(0), intrinsics::grid_size(1)]
}

/// The number of threads along x, y and z.
#[track_caller]
pub fn size_xyz() -> [usize; 3] {
    [intrinsics::grid_size(0), intrinsics::grid_size(1), intrinsics::grid_size(2)]
}
