//! What a kernel can take and return, beyond numbers and slices of them.

mod atomics;
mod borrowing;
mod enums;
mod parts;
mod results;
mod sizes;
mod stored;
mod values;
mod views;

use kernel_runtime::Error;

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, expected: &str) {
    let message = result.err().unwrap_or_else(|| panic!("no error like `{expected}`")).to_string();
    assert!(message.contains(expected), "{message}");
}
