//! Passes a kernel's code to Khronos's validator and NVIDIA's assembler.

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use kernel_runtime::Kernel;

use crate::devices::skip;

pub fn validate(kernel: &Kernel) {
    for variant in kernel.variants() {
        let spirv: Vec<u8> = variant.spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
        // A variant for a named target has code in one language alone.
        if !spirv.is_empty() {
            run(kernel, "spirv-val", &["--target-env", "vulkan1.2", "-"], &spirv);
        }
        if !variant.ptx.is_empty() {
            let arguments = ["-arch=sm_90a", "-O0", "-o", "/dev/null", "-"];
            run(kernel, "ptxas", &arguments, variant.ptx.as_bytes());
        }
    }
}

fn run(kernel: &Kernel, tool: &str, args: &[&str], input: &[u8]) {
    let mut child =
        match Command::new(tool).args(args).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return skip(tool, "it is not installed");
            }
            child => child.unwrap(),
        };
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "{tool} refuses `{}`: {}",
        kernel.name(),
        String::from_utf8_lossy(&output.stderr)
    );
}
