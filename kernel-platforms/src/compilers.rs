//! The compilers that stand for each GPU.

use std::io::Write;
use std::process::Command;
use std::{fmt, io};

use kernel_runtime::__private::audit::{self, Assumed, Subject};
use kernel_runtime::{Capabilities, Device, Error};

pub enum Compiler {
    /// The Vulkan driver that the environment chooses.
    Driver(Device),
    /// `spirv-cross`, on what MoltenVK would be given if it had that driver's features.
    Metal(Device),
    /// `ptxas`, for a compute capability.
    Ptxas(u32),
}

/// What a compiler tells of a variant.
#[derive(Default)]
pub struct Figures {
    pub spills: u64,
    /// By a driver's names for them.
    pub all: Vec<(String, u64)>,
}

pub enum Failure {
    Runtime(Error),
    Tool(String),
}

/// What each of Mesa's drivers calls the registers that it keeps in memory, or its stores of them.
const SPILLS: [&str; 3] = ["Spilled VGPRs", "Spills", "STP Count"];

impl Compiler {
    pub fn named(name: &str) -> Option<Result<Compiler, Error>> {
        let assumed = Assumed { splits: name == "vulkan-split", is_metal: name == "metal" };
        Some(match name {
            "vulkan" | "vulkan-split" => audit::open(assumed).map(Compiler::Driver),
            "metal" => audit::open(assumed).map(Compiler::Metal),
            _ => Ok(Compiler::Ptxas(name.strip_prefix("sm_")?.parse().ok()?)),
        })
    }

    pub fn capabilities(&self) -> Capabilities {
        match self {
            Compiler::Driver(device) | Compiler::Metal(device) => device.capabilities().clone(),
            Compiler::Ptxas(capability) => audit::cuda_capabilities(*capability),
        }
    }

    pub fn compile(&self, subject: &Subject) -> Result<Figures, Failure> {
        match self {
            Compiler::Driver(device) => {
                let all = subject.statistics(device)?;
                let spills = all.iter().find(|(name, _)| SPILLS.contains(&name.as_str()));
                Ok(Figures { spills: spills.map_or(0, |&(_, count)| count), all })
            }
            Compiler::Metal(device) => {
                let bytes =
                    Vec::from_iter(subject.spirv(device)?.into_iter().flat_map(u32::to_le_bytes));
                let text = run("spirv-cross", &["--msl", "--msl-version", "30200"], &bytes)?;
                match text.contains("optnone") {
                    true => Err(Failure::Tool("Metal would not optimise its floats".to_owned())),
                    false => Ok(Figures::default()),
                }
            }
            Compiler::Ptxas(capability) => {
                let ptx = subject.ptx(*capability)?;
                let suffix = if ptx.contains(".target sm_90a") { "a" } else { "" };
                let architecture = format!("-arch=sm_{capability}{suffix}");
                let log = run("ptxas", &[&architecture, "-v", "-o", "/dev/null"], ptx.as_bytes())?;
                let bytes = log.split(", ").filter_map(|it| it.strip_suffix(" bytes spill stores"));
                Ok(Figures {
                    spills: bytes.flat_map(str::parse::<u64>).sum::<u64>() / 4,
                    all: Vec::new(),
                })
            }
        }
    }
}

/// What a tool prints for a file.
fn run(tool: &str, arguments: &[&str], input: &[u8]) -> Result<String, Failure> {
    let run = || -> io::Result<_> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(input)?;
        Command::new(tool).args(arguments).arg(file.path()).output()
    };
    let output = run().map_err(|error| Failure::Tool(format!("cannot run {tool}: {error}")))?;
    let [printed, log] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    if output.status.success() { Ok(printed + &log) } else { Err(Failure::Tool(log)) }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Runtime(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Runtime(error) => error.fmt(f),
            Failure::Tool(log) => f.write_str(log.trim_end()),
        }
    }
}
