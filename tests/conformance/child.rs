//! Runs part of a test in a process of its own, to see how that ends.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use kernel_runtime::{Backend, Device};

/// Names the case that a child runs.
const CASE: &str = "KERNEL_TEST_CASE";

/// On Windows, `process::exit` ends a process without running the hooks of `atexit`.
pub const EXIT_RUNS_HOOKS: bool = !cfg!(windows);

/// In a child, its case and a new device of its back end.
pub fn case() -> Option<(String, Device)> {
    std::env::var(CASE).ok().map(|case| (case, Device::best().unwrap()))
}

/// Runs the calling test again as a child, which must succeed, and gives its standard error.
pub fn run(backend: Backend, case: &str) -> String {
    let mut errors = tempfile::tempfile().unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "--nocapture", std::thread::current().name().unwrap()])
        .envs([(CASE, case), ("KERNEL_DEVICE", &backend.to_string().to_lowercase())])
        .stdout(Stdio::null())
        .stderr(errors.try_clone().unwrap())
        .spawn()
        .unwrap();
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(120) {
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    let (status, mut text) = (child.wait().unwrap(), String::new());
    errors.rewind().and_then(|()| errors.read_to_string(&mut text)).unwrap();
    assert!(status.success(), "`{case}` ended with {status}:\n{text}");
    text
}
