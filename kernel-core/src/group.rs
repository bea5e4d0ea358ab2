//! The threads that share memory and barriers, in a `#[kernel(group = ..)]`.
//!
//! [`barrier`] and the functions that combine values are *collectives*: all the group's threads must
//! make the same call. A kernel in which some might not is refused when it is compiled.
//!
//! These functions have a meaning only on a device: on the host they panic.

#[track_caller]
fn on_host() -> ! {
    panic!(
        "the `group` functions can only be called by a group kernel that was launched on a device"
    )
}

/// The group's position in the launch along x.
#[track_caller]
pub fn index() -> usize {
    on_host()
}

/// The group's position in the launch along x and y.
#[track_caller]
pub fn index_xy() -> [usize; 2] {
    on_host()
}

/// The group's position in the launch along x, y and z.
#[track_caller]
pub fn index_xyz() -> [usize; 3] {
    on_host()
}

/// The number of groups along x.
#[track_caller]
pub fn count() -> usize {
    on_host()
}

/// The number of groups along x and y.
#[track_caller]
pub fn count_xy() -> [usize; 2] {
    on_host()
}

/// The number of groups along x, y and z.
#[track_caller]
pub fn count_xyz() -> [usize; 3] {
    on_host()
}

/// The thread's position in its group along x.
#[track_caller]
pub fn thread() -> usize {
    on_host()
}

/// The thread's position in its group along x and y.
#[track_caller]
pub fn thread_xy() -> [usize; 2] {
    on_host()
}

/// The thread's position in its group along x, y and z.
#[track_caller]
pub fn thread_xyz() -> [usize; 3] {
    on_host()
}

/// The number of threads in a group along x.
#[track_caller]
pub fn size() -> usize {
    on_host()
}

/// The number of threads in a group along x and y.
#[track_caller]
pub fn size_xy() -> [usize; 2] {
    on_host()
}

/// The number of threads in a group along x, y and z.
#[track_caller]
pub fn size_xyz() -> [usize; 3] {
    on_host()
}

/// The thread's number among all of its group's, counted with x fastest. Scans run in this order.
#[track_caller]
pub fn rank() -> usize {
    on_host()
}

/// Memory that all the group's threads share, unspecified until written.
///
/// `T` is an element, an atomic, or an array of atomics. Each call in the code has its own memory,
/// and so has each use of a function that makes the call. Every pass of a loop gets the same.
#[track_caller]
pub fn shared<'group, T>() -> &'group mut T {
    on_host()
}

/// Like [`shared`], for `len` values. `len` must be made of constants and `#[spec]` parameters.
#[track_caller]
pub fn shared_slice<'group, T>(len: usize) -> &'group mut [T] {
    let _ = len;
    on_host()
}

/// Waits for all the group's threads. What any of them has written to group memory or to a buffer,
/// all can then read.
#[track_caller]
pub fn barrier() {
    on_host()
}

/// Combines all the threads' values, and gives the result to each.
///
/// `op` should be associative, and need not be commutative. The order of combination is the same on
/// every device.
#[track_caller]
pub fn reduce<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (value, op);
    on_host()
}

/// Combines the values of the threads up to this one's [`rank`], under [`reduce`]'s rules.
#[track_caller]
pub fn inclusive_scan<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (value, op);
    on_host()
}

/// Like [`inclusive_scan`], without this thread's value. The first thread gets `identity`.
#[track_caller]
pub fn exclusive_scan<T: Copy>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (value, identity, op);
    on_host()
}

/// The value of the thread whose [`rank`] is `thread`, which all must agree on. The result may decide
/// whether a collective runs.
///
/// # Panics
///
/// If there is no such thread.
#[track_caller]
pub fn broadcast<T: Copy>(value: T, thread: usize) -> T {
    let _ = (value, thread);
    on_host()
}

/// Whether any thread's `predicate` is true.
#[track_caller]
pub fn any(predicate: bool) -> bool {
    let _ = predicate;
    on_host()
}

/// Whether every thread's `predicate` is true.
#[track_caller]
pub fn all(predicate: bool) -> bool {
    let _ = predicate;
    on_host()
}

/// Starts to copy a value into group memory, and goes on without waiting for it.
///
/// Until this thread has waited for the copy, `to` holds an unspecified value and must not be written.
/// Other threads can use it after that and a [`barrier`]. The checker reports any earlier access as a race.
///
/// It takes no registers on CUDA from compute capability 8.0, if `from` is in a `&[T]` argument and the
/// value is whole words that are aligned to its size, up to 16 bytes. Otherwise it is a plain copy.
#[track_caller]
pub fn copy_async<T: Copy>(to: &mut T, from: &T) {
    let _ = (to, from);
    on_host()
}

/// Makes one batch of the copies that this thread has started since the last call, even if there are none.
#[track_caller]
pub fn commit_copies() {
    on_host()
}

/// Waits for all the copies that this thread has started.
#[track_caller]
pub fn wait_for_copies() {
    on_host()
}

/// Waits for this thread's [batches](commit_copies) of copies, but for the `spared` latest.
#[track_caller]
pub fn wait_for_older_copies(spared: usize) {
    let _ = spared;
    on_host()
}

/// Gives `value`, and lets it decide whether a collective runs. It costs nothing.
///
/// # Safety
///
/// All the group's threads must have the same value. If not, the device may hang.
#[track_caller]
#[expect(unsafe_code, reason = "the promise is the caller's")]
pub unsafe fn assume_uniform<T: Copy>(value: T) -> T {
    let _ = value;
    on_host()
}
