//! Runs `spirv-val` and `ptxas`, where they are installed.

use std::io::ErrorKind;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, fs, process};

/// Checks a module against Vulkan 1.2's rules.
pub fn validate(words: &[u32]) {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    run("spirv-val", &["--target-env", "vulkan1.2", "input"], &bytes);
}

/// Assembles a module for Hopper.
pub fn assemble(ptx: &str) {
    run("ptxas", &["-arch=sm_90", "--warning-as-error", "-o", "output", "input"], ptx.as_bytes());
}

/// Runs a tool in a new folder that holds the file `input`, and which is kept if the tool fails.
fn run(tool: &str, args: &[&str], input: &[u8]) {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let name = format!("kernel-back-{}-{}", process::id(), RUNS.fetch_add(1, Ordering::Relaxed));
    let folder = env::temp_dir().join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("input"), input).unwrap();

    match Command::new(tool).args(args).current_dir(&folder).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let required = env::var("KERNEL_TEST_REQUIRE").unwrap_or_default();
            assert!(!required.split(',').any(|name| name.trim() == tool), "{tool} is missing");
            eprintln!("skipped: {tool} is not installed");
        }
        output => {
            let output = output.unwrap();
            let complaint = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{tool} in {}: {complaint}", folder.display());
        }
    }
    fs::remove_dir_all(folder).unwrap();
}
