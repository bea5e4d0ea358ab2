//! The running thread's place in its launch.
//!
//! These functions have a meaning only on a device: on the host they panic.

#[track_caller]
fn on_host() -> ! {
    panic!("the `grid` functions can only be called by a kernel that was launched on a device")
}

/// The thread's position along x.
#[track_caller]
pub fn index() -> usize {
    on_host()
}

/// The number of threads along x.
#[track_caller]
pub fn size() -> usize {
    on_host()
}

/// The thread's position along x and y.
#[track_caller]
pub fn xy() -> [usize; 2] {
    on_host()
}

/// The thread's position along x, y and z.
#[track_caller]
pub fn xyz() -> [usize; 3] {
    on_host()
}

/// The number of threads along x and y.
#[track_caller]
pub fn size_xy() -> [usize; 2] {
    on_host()
}

/// The number of threads along x, y and z.
#[track_caller]
pub fn size_xyz() -> [usize; 3] {
    on_host()
}
