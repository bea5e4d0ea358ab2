//! Compiles the kernels in a program for a GPU that is not there. `scripts/check-platforms` calls it for each.

mod compilers;

use std::collections::{BTreeMap, HashSet};
use std::process::ExitCode;
use std::{env, fs};

use kernel_ir::Artifact;
use kernel_runtime::__private::audit;
use kernel_runtime::{Capabilities, Error, Kernel};

use crate::compilers::{Compiler, Failure};

const USAGE: &str = "usage: kernel-platforms (vulkan | vulkan-split | metal | sm_NN) SPILLS (all | algorithms | NAME) PROGRAM";

/// How many times the algorithms' spills any other kernel may have. Some tests hold more than any GPU's registers.
const SLACK: u64 = 2000;

struct Found {
    kernel: &'static Kernel,
    is_algorithm: bool,
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let [compiler, spills, choice, program] =
        <[String; 4]>::try_from(Vec::from_iter(env::args().skip(1))).map_err(|_| USAGE)?;
    let (compiler, limit) = (Compiler::named(&compiler).ok_or(USAGE)??, spills.parse::<u64>()?);
    let is_chosen = |found: &Found| match choice.as_str() {
        "all" => true,
        "algorithms" => {
            found.is_algorithm && !is_unused(found.kernel.name(), &compiler.capabilities())
        }
        name => found.kernel.name().contains(name),
    };
    let (mut compiled, mut failures, mut worst) = (0, 0, [0; 2]);
    let mut lacking = BTreeMap::<String, usize>::new();
    for Found { kernel, is_algorithm } in kernels_in(fs::read(program)?.leak()).filter(is_chosen) {
        let is_algorithm = is_algorithm && !is_unused(kernel.name(), &compiler.capabilities());
        let outcomes = match audit::subjects(kernel, &compiler.capabilities()) {
            Ok(subjects) => subjects.iter().map(|subject| compiler.spills(subject)).collect(),
            Err(error) => vec![Err(error.into())],
        };
        for (number, outcome) in outcomes.into_iter().enumerate() {
            let complaint = match outcome {
                Ok(spills) => {
                    compiled += 1;
                    worst[usize::from(is_algorithm)] = worst[usize::from(is_algorithm)].max(spills);
                    let most = if is_algorithm { limit } else { limit + SLACK };
                    (spills > most).then(|| format!("{spills} spills"))
                }
                // The device says that it lacks something, and so does the error.
                Err(Failure::Runtime(Error::Unsupported { missing, .. }))
                    if !missing.contains("exact") =>
                {
                    *lacking
                        .entry(
                            missing.replace(
                                |c: char| c.is_ascii_digit() && missing.contains("limit"),
                                "",
                            ),
                        )
                        .or_default() += 1;
                    None
                }
                Err(failure) => Some(failure.to_string()),
            };
            if let Some(complaint) = complaint {
                failures += 1;
                println!("  FAILED {}, variant {number}: {complaint}", kernel.name());
            }
        }
    }
    lacking.iter().for_each(|(missing, count)| println!("  {count} need {missing}"));
    let [others, algorithms] = worst;
    println!(
        "  {compiled} compiled, {failures} failed; the most spills are {algorithms} in an algorithm, {others} elsewhere"
    );
    Ok(if failures == 0 && compiled > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Whether the algorithms never launch one of their kernels on a GPU: those for the CPU device, and the large blocks of a product
/// where subgroups are narrow.
fn is_unused(name: &str, gpu: &Capabilities) -> bool {
    let is_large = name.starts_with("multiply<") && !name.ends_with("1, 1>");
    name.contains("_chunks") || name == "multiply_blocks" || is_large && gpu.subgroup_size < 32
}

/// Each kernel once.
fn kernels_in(program: &'static [u8]) -> impl Iterator<Item = Found> {
    let mut seen = HashSet::new();
    memchr::memmem::find_iter(program, Artifact::MAGIC).filter_map(move |start| {
        let (kernel, artifact) =
            (audit::embedded(&program[start..])?, Artifact::decode(&program[start..])?);
        let is_from = |folder| artifact.sources.values().any(|it| it.file.contains(folder));
        let is_algorithm = is_from("kernel-algorithms") && !is_from("tests");
        seen.insert((kernel.ptx(), kernel.spirv())).then_some(Found { kernel, is_algorithm })
    })
}
