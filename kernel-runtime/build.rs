//! Compiles `src/machine` with optimisations whatever the profile, since without them its loops are a hundred times slower. As one
//! unit of code, it also takes less time to optimise.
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
    // So may a compiler with unstable features, which is spared this where nothing would be gained but time.
    let version = Command::new(variable("RUSTC")).arg("--version").output();
    let is_stable = version
        .is_ok_and(|it| !String::from_utf8_lossy(&it.stdout).contains("nightly"))
        && variable("RUSTC_BOOTSTRAP").is_empty();
    let is_optional = variable("OPT_LEVEL") == "3" && !is_stable;
    if is_optional || variable("CARGO_FEATURE_MACROS").is_empty() || is_sanitized {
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
            "-Ccodegen-units=1",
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
