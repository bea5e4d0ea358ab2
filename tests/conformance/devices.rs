//! The devices that the tests run on.
//!
//! A back end that is missing is skipped with a notice, unless `KERNEL_TEST_REQUIRE` names it.
//! The checker is one of them, so no test may race or overflow unless it picks its own devices.
//! Vulkan runs under the validation layer where that is installed, and any message is a failure.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::Write;
use std::sync::{Mutex, OnceLock};

use kernel_runtime::__private::validate_vulkan;
use kernel_runtime::{Backend, Device, Error};

const BACKENDS: [Backend; 4] = [Backend::Cpu, Backend::Checker, Backend::Vulkan, Backend::Cuda];

thread_local! {
    /// The validation messages of the test on this thread, while it is inside [`check`].
    static MESSAGES: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Runs `test` on a device of each back end.
///
/// Tests that run at the same time share these devices, and `sync` reports any test's fault. So a
/// test that causes a fault uses [`each_fresh_device`].
pub fn each_device(mut test: impl FnMut(&Device)) {
    for device in BACKENDS.into_iter().filter_map(shared) {
        check(device.backend(), || test(device));
    }
}

/// Runs `test` on a newly opened device of each back end.
pub fn each_fresh_device(mut test: impl FnMut(&Device)) {
    each_backend(|backend| test(&open(backend)));
}

/// Runs `test` for each back end that [`open`] can open.
pub fn each_backend(mut test: impl FnMut(Backend)) {
    each_device(|device| test(device.backend()));
}

/// Opens a device that no other test uses.
pub fn open(backend: Backend) -> Device {
    Device::new(backend).unwrap_or_else(|error| panic!("cannot open {backend} again: {error}"))
}

/// Says once that the tests of a back end or tool are skipped, or panics if they are required.
pub fn skip(what: &str, reason: impl Display) {
    static ANNOUNCED: Mutex<Vec<String>> = Mutex::new(Vec::new());

    let required = std::env::var("KERNEL_TEST_REQUIRE").unwrap_or_default();
    let required = required.split(',').any(|name| name.trim() == what);
    assert!(!required, "KERNEL_TEST_REQUIRE names {what}, but {reason}");
    let mut announced = ANNOUNCED.lock().unwrap();
    if !announced.iter().any(|name| name == what) {
        announced.push(what.to_owned());
        announce(format_args!("SKIPPED {what}: {reason}"));
    }
}

/// Prints past the test runner's capture of `eprintln!`.
fn announce(text: impl Display) {
    std::io::stderr().write_all(format!("{text}\n").as_bytes()).unwrap();
}

fn shared(backend: Backend) -> Option<&'static Device> {
    static DEVICES: [OnceLock<Result<Device, Error>>; BACKENDS.len()] =
        [const { OnceLock::new() }; _];

    let validation = (backend == Backend::Vulkan).then(|| validate_vulkan(on_validation_message));
    let index = BACKENDS.iter().position(|&listed| listed == backend).unwrap();
    let device = DEVICES[index].get_or_init(|| {
        Device::new(backend).inspect(|device| announce(format_args!("testing on {device}")))
    });
    if let Err(error) = device {
        skip(&backend.to_string().to_lowercase(), error);
    }
    match validation {
        Some(Err(Error::Unavailable { reason, .. })) => {
            skip("validation", format_args!("Vulkan cannot be validated: {reason}"));
        }
        Some(result) => result.unwrap(),
        None => {}
    }
    device.as_ref().ok()
}

fn check(backend: Backend, test: impl FnOnce()) {
    /// Names the back end under a failed test's output, and fails a test that drew messages.
    struct Verdict {
        backend: Backend,
        outer: Option<Vec<String>>,
    }

    impl Drop for Verdict {
        fn drop(&mut self) {
            let messages = MESSAGES.replace(self.outer.take()).unwrap_or_default().join("\n");
            if std::thread::panicking() {
                eprintln!("the failure was on {}\n{messages}", self.backend);
            } else {
                assert!(messages.is_empty(), "the validation layer objects:\n{messages}");
            }
        }
    }

    let _verdict = Verdict { backend, outer: MESSAGES.replace(Some(Vec::new())) };
    test();
}

/// A message that no test can be blamed for, such as one on another thread, ends the whole run.
fn on_validation_message(message: &str) {
    let blame = |messages: &RefCell<Option<Vec<String>>>| {
        messages.borrow_mut().as_mut().map(|messages| messages.push(message.to_owned()))
    };
    if MESSAGES.try_with(blame).ok().flatten().is_none() {
        announce(format_args!("the validation layer objects:\n{message}"));
        std::process::abort();
    }
}
