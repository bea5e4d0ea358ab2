//! Lists an ahead-of-time module and prints its kernels' code, or lists and tests the machine's devices.

mod devices;
mod listing;
mod self_test;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use kernel_runtime::module::Module;
use rspirv::binary::Disassemble;

use crate::listing::Listing;

const USAGE: &str = "\
usage: kernel-module list  MODULE           the kernels, graphs and fields
       kernel-module ptx   MODULE KERNEL    a kernel's PTX
       kernel-module spirv MODULE KERNEL    its SPIR-V, disassembled
       kernel-module spv   MODULE KERNEL    its SPIR-V, as binary
       kernel-module ir    MODULE KERNEL    the IR that the CPU device runs
       kernel-module devices                each device, what it lacks, and a short test of it
";

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    if arguments == ["devices"] {
        return match devices::report(&mut io::stdout()) {
            Ok(all_pass) => ExitCode::from(u8::from(!all_pass)),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
            Err(error) => fail(&error),
        };
    }
    let output = match run(&arguments) {
        Ok(Some(output)) => output,
        Ok(None) => {
            eprint!("{USAGE}");
            return ExitCode::from(2);
        }
        Err(error) => return fail(&*error),
    };
    match io::stdout().write_all(&output).and_then(|()| io::stdout().flush()) {
        // A closed pipe means that a reader such as `head` has had enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => fail(&error),
        _ => ExitCode::SUCCESS,
    }
}

/// What to print, or `None` if the arguments are not a command.
fn run(arguments: &[OsString]) -> Result<Option<Vec<u8>>, Box<dyn Error>> {
    let Some((command, operands)) = arguments.split_first() else { return Ok(None) };
    // SAFETY: no kernel is launched.
    let load = |path| unsafe { Module::load(path) };
    Ok(Some(match (command.to_str().unwrap_or_default(), operands) {
        ("help" | "--help" | "-h", _) => USAGE.into(),
        ("list", [path]) => Listing(&load(path)?).to_string().into(),
        (form @ ("ptx" | "spirv" | "spv" | "ir"), [path, name]) => {
            let module = load(path)?;
            let kernel = module.kernel(&name.to_string_lossy())?;
            match form {
                "ptx" if kernel.ptx().is_empty() => {
                    return Err("the kernel has code for Vulkan alone".into());
                }
                "spirv" | "spv" if kernel.spirv().is_empty() => {
                    return Err("the kernel has code for CUDA alone".into());
                }
                "ptx" => kernel.ptx().into(),
                "spirv" => (rspirv::dr::load_words(kernel.spirv())?.disassemble() + "\n").into(),
                "spv" => kernel.spirv().iter().flat_map(|word| word.to_le_bytes()).collect(),
                _ => kernel.ir().into(),
            }
        }
        _ => return Ok(None),
    }))
}

fn fail(error: &dyn Error) -> ExitCode {
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
