//! Compiles `src/machine` with optimisations in a profile that has few or none, where its loops would be a hundred times slower.
//!
//! Cargo gives a library no say in its own profile. If this fails, as it does where the target's `std` is not yet built,
//! the folder is an ordinary module.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/machine");
    println!("cargo::rustc-check-cfg=cfg(machine_is_built)");
    let variable = |name| env::var(name).unwrap_or_default();
    // A sanitizer comes with another `std` than the one that is installed.
    let is_sanitized = variable("CARGO_ENCODED_RUSTFLAGS").contains("sanitizer");
    if variable("OPT_LEVEL") == "3" || variable("CARGO_FEATURE_MACROS").is_empty() || is_sanitized {
        return;
    }
    let folder = variable("OUT_DIR");
    let built = Command::new(variable("RUSTC"))
        .args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'))
        .args([
            "src/machine/mod.rs",
            "--crate-name=kernel_machine",
            "--crate-type=rlib",
            "--edition=2024",
        ])
        .args([
            "--cap-lints=allow",
            "-Copt-level=3",
            "--target",
            &variable("TARGET"),
            "--out-dir",
            &folder,
        ])
        // A program may hold two releases of this crate.
        .arg(concat!("-Cmetadata=", env!("CARGO_PKG_VERSION")))
        .status();
    if built.is_ok_and(|status| status.success()) {
        println!("cargo::rustc-link-search=crate={folder}");
        println!("cargo::rustc-link-search=dependency={folder}");
        println!("cargo::rustc-cfg=machine_is_built");
    }
}
