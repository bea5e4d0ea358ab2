//! The tool, run on the fixture of format version 1.

use std::process::Command;

const MODULE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/conformance/modules/version-1.kmod");

/// The exit code, and what was printed to both streams.
fn run(arguments: &[&str]) -> (i32, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_kernel-module")).args(arguments).output().unwrap();
    let printed = [output.stdout, output.stderr].concat();
    (output.status.code().unwrap(), String::from_utf8_lossy(&printed).into_owned())
}

#[test]
fn each_command_prints_its_part() {
    let cases: [(&[&str], _, _); 11] = [
        (
            &["list", MODULE],
            0,
            "kernel total(x: &[f32]) -> (f32, u32)\n  constant scale: f32 = 1.0",
        ),
        (&["list", MODULE], 0, "graph step(x: &[f32; 30], a: f32, sum: &mut [f32; 1], "),
        (&["list", MODULE], 0, "field heat: f64, shape [5, 3, 2], stride 24, at 8 in cells"),
        (&["ptx", MODULE, "axpy<f32>"], 0, ".entry kernel_axpy_f32_"),
        (&["spirv", MODULE, "locate"], 0, "OpEntryPoint GLCompute"),
        (&["spv", MODULE, "locate"], 0, "\x03\x02\x23\x07"),
        (&["ir", MODULE, "rotate"], 0, "kernel rotate rooted"),
        (&["ptx", MODULE, "axpy"], 1, "error: there is no kernel named `axpy`"),
        (&["list", "Cargo.toml"], 1, "not a module"),
        (&["ptx", MODULE], 2, "usage:"),
        (&["--help"], 0, "usage:"),
    ];
    for (arguments, code, expected) in cases {
        let (actual, printed) = run(arguments);
        assert!(actual == code && printed.contains(expected), "{arguments:?}: {actual}\n{printed}");
    }
}

#[test]
fn every_device_is_listed_and_passes_its_tests() {
    let (code, printed) = run(&["devices"]);
    assert_eq!(code, 0, "{printed}");
    for backend in ["\ncuda", "\nvulkan", "\ncpu:0"] {
        assert!(printed.contains(backend), "{printed}");
    }
    assert_eq!(printed.matches("chosen by `Device::best()`").count(), 1, "{printed}");
    assert_eq!(printed.matches(": ok, in ").count(), 5 * printed.matches("driver: ").count());
}
