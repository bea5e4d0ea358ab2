//! What the functions for devices do on the host.

use std::panic;
use std::sync::Mutex;

use kernel_core::{grid, group, loops, subgroup, target};

/// The message and the file of the latest panic.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

macro_rules! assert_panics {
    ($module:ident, $message:literal: $($function:ident($($arg:expr),*))*) => {$(
        #[allow(unused_unsafe)]
        // SAFETY: nothing runs.
        let _ = panic::catch_unwind(|| unsafe { _ = $module::$function($($arg),*) });
        let (message, file) = PANIC.lock().unwrap().take().unwrap_or_default();
        assert!(message.contains($message) && file == file!(), "`{}`", stringify!($function));
    )*};
}

#[test]
fn each_call_panics_where_it_stands_with_its_modules_message() {
    panic::set_hook(Box::new(|info| {
        let (message, file) = (info.payload_as_str().unwrap(), info.location().unwrap().file());
        eprintln!("{info}");
        *PANIC.lock().unwrap() = Some((message.into(), file.into()));
    }));
    let max = u32::max;
    assert_panics!(grid, "`grid`": index() size() xy() xyz() size_xy() size_xyz());
    assert_panics!(group, "`group`":
        index() index_xy() index_xyz() count() count_xy() count_xyz() thread() thread_xy()
        thread_xyz() size() size_xy() size_xyz() rank() barrier() reduce(1, max)
        inclusive_scan(1, max) exclusive_scan(1, 0, max) broadcast(1, 0) any(true) all(true)
        copy_async(&mut 0, &1) commit_copies() wait_for_copies() wait_for_older_copies(1)
        assume_uniform(1)
    );
    assert_panics!(subgroup, "`subgroup`":
        size() lane() index() count() reduce(1, max) sum(1) min(1) max(1) inclusive_sum(1)
        exclusive_sum(1) shuffle(1, 0) shuffle_xor(1, 0) shuffle_up(1, 0) shuffle_down(1, 0)
        broadcast(1, 0) ballot(true) any(true) all(true) assume_uniform(1) barrier() match_any(1)
        cluster_reduce(1, 2, max) cluster_sum(1, 2) cluster_min(1, 2) cluster_max(1, 2)
    );
    assert_panics!(target, "CUDA": ptx("", (), ()) ptx_directive("", ()) address(&0) contain(|| ()));
    loops::unroll();
    assert!(!target::sm_80());
}
