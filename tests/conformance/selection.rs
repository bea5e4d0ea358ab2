//! What `Device::best` makes of the environment, each case in a process of its own.

use std::process::Command;

use kernel_runtime::Device;

use crate::devices::each_backend;

/// Set in the processes that [`best_with`] starts.
const CHILD: &str = "KERNEL_TEST_CHILD";

/// In the place of a choice, has such a process count the devices of Vulkan's loader.
const COUNT: &str = "count";

/// These hide every GPU from its driver or loader.
const NO_DRIVERS: [(&str, &str); 3] = [
    ("CUDA_VISIBLE_DEVICES", ""),
    ("VK_DRIVER_FILES", "no-such-driver.json"),
    ("VK_ICD_FILENAMES", "no-such-driver.json"),
];

/// The back end that a new process opens, or its error.
fn best_with(choice: &str, environment: &[(&str, &str)]) -> String {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "--nocapture", "selection::the_environment_chooses_the_device"])
        .envs([(CHILD, "1"), ("KERNEL_DEVICE", choice)])
        .envs(environment.iter().copied())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    printed.lines().find_map(|line| line.strip_prefix("best: ")).unwrap().to_owned()
}

#[test]
fn the_environment_chooses_the_device() {
    if std::env::var_os(CHILD).is_some() {
        if std::env::var("KERNEL_DEVICE").is_ok_and(|choice| choice == COUNT) {
            return println!("\nbest: {}", crate::loader::devices_with(&[]).len());
        }
        return match Device::best() {
            Ok(device) => println!("\nbest: {}", device.backend()),
            Err(error) => println!("\nbest: {error}"),
        };
    }
    each_backend(|backend| {
        assert_eq!(best_with(&backend.to_string().to_lowercase(), &[]), backend.to_string());
    });
}

#[test]
fn a_bad_choice_is_an_error() {
    assert!(best_with("metal", &[]).starts_with("KERNEL_DEVICE is `metal`; expected `cuda`"));
    assert!(best_with("cpu:1", &[]).starts_with("CPU is not available: there is no device 1"));
}

#[test]
fn without_drivers_only_an_explicit_choice_fails() {
    if best_with(COUNT, &NO_DRIVERS) != "0" {
        return crate::devices::skip("hiding drivers", "Vulkan's loader ignores the environment");
    }
    assert_eq!(best_with("", &NO_DRIVERS), "CPU");
    for backend in ["CUDA", "Vulkan"] {
        let message = best_with(backend, &NO_DRIVERS);
        assert!(message.starts_with(&format!("{backend} is not available: ")), "{message}");
    }
}
