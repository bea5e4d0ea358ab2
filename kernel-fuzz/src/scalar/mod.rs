//! Programs of the whole language, in which each thread computes a function of two numbers.

mod generate;

use kernel_compiler::execute::launch::Argument;
use kernel_compiler::execute::{self, Stop};
use kernel_ir::{Module, abi};
use kernel_runtime::__private::Arguments;
use kernel_runtime::{Device, Error, Kernel};

use crate::compile::compile;
use crate::family::{Failure, Family};
use crate::random::Random;

const KERNEL: &str = "
fn fuzz(inputs: &[[u64; 2]], data: &[u32], outs: &mut [[u32; 4]], results: &mut [[u64; 2]]) {
    let (i, mut h) = (grid::index(), 0);
    let value = run(inputs[i][0], inputs[i][1], data, &mut outs[i], &mut h);
    results[i] = [value, h];
}
";

const MAIN: &str = r#"
mod loops {
    pub fn unroll() {}
}

fn main() {
    let mut text = String::new();
    for run in PROGRAMS {
        for [a, b] in INPUTS {
            let (mut out, mut h) = ([0; 4], 0);
            text += &match catch(|| run(a, b, &DATA, &mut out, &mut h)) {
                Ok(value) => format!("{:?} {out:?}\n", [value, h]),
                Err(message) => format!("!{message:?}\n"),
            };
        }
        text += "\n";
    }
    print!("{text}");
}
"#;

/// The `data` of every run.
const DATA: [u32; 30] = {
    let (mut data, edges, mut at) = ([0; 30], [3, 0x8000_0001, 0, 0xffff_fffe, 0x1234_5678], 0);
    while at < data.len() {
        data[at] =
            if at < edges.len() { edges[at] } else { (at as u32).wrapping_mul(0x9e37_79b9) >> at };
        at += 1;
    }
    data
};

/// The `a` and `b` of each run: pairs of edge values, then random pairs of every magnitude.
fn inputs() -> Vec<[u64; 2]> {
    let edges = [0, 1, 0x8000_0000, 1 << 63, u64::MAX];
    let mut random = Random(1);
    let random = (0..42).map(|n| {
        [0, 1].map(|k| {
            random.bits() >> [0, random.below(64), 60][if k == 0 { n % 3 } else { n / 3 % 3 }]
        })
    });
    edges.iter().flat_map(|&a| edges.map(|b| [a, b])).chain(random).collect()
}

/// The function that writes a seed's program.
pub struct Scalar(fn(u64) -> String);

impl Scalar {
    /// Short programs of every construct.
    pub const VARIED: Scalar = Scalar(generate::program);
    /// Long runs of checks and exits, wide matches and deep nests.
    pub const LONG: Scalar = Scalar(generate::long::program);
}

impl Family for Scalar {
    fn program(&self, seed: u64) -> String {
        self.0(seed)
    }

    fn oracle(&self, programs: &[String]) -> String {
        let (mut source, mut entries, inputs) = (generate::support(), String::new(), inputs());
        for (index, program) in programs.iter().enumerate() {
            source +=
                &format!("mod m{index} {{ use super::*; pub const RUN: Run = run;\n{program}}}\n");
            entries += &format!("m{index}::RUN, ");
        }
        format!(
            "{source}type Run = fn(u64, u64, &[u32], &mut [u32; 4], &mut u64) -> u64;\n\
             const PROGRAMS: &[Run] = &[{entries}];\n\
             const DATA: [u32; 30] = {DATA:?};\n\
             const INPUTS: [[u64; 2]; {}] = {inputs:?};{MAIN}",
            inputs.len()
        )
    }

    fn compare(&self, program: &str, lines: &[String], devices: &[Device]) -> Result<(), Failure> {
        let (kernel, rooted) = compile(&format!("{KERNEL}{}{program}", generate::support()))?;
        for (at, variant) in kernel_compiler::passes::schedule(&rooted).iter().enumerate() {
            if !execute::launch::admits(variant, [1; 3], &arguments([0; 2])) {
                continue;
            }
            let actual = inputs().into_iter().map(|input| execute(variant, input));
            agree(inputs().into_iter().zip(lines), actual)
                .map_err(|message| Failure::Run(format!("variant {at}"), message))?;
        }
        let (mut panicking, returning): (Vec<_>, Vec<_>) =
            inputs().into_iter().zip(lines).partition(|(_, line)| line.starts_with('!'));
        // A launch reports one panic, so each needs its own.
        panicking.dedup_by_key(|run| run.1);
        let launches = [&returning[..]].into_iter().chain(panicking.chunks(1).take(4));
        for device in devices {
            let fail = |message| Failure::Run(device.backend().to_string(), message);
            for runs in launches.clone().filter(|runs| !runs.is_empty()) {
                let inputs: Vec<_> = runs.iter().map(|run| run.0).collect();
                let actual =
                    launch(kernel, &inputs, device).map_err(|error| fail(error.to_string()))?;
                agree(runs.iter().copied(), actual).map_err(fail)?;
            }
        }
        Ok(())
    }
}

fn agree<'a>(
    runs: impl Iterator<Item = ([u64; 2], &'a String)>,
    actual: impl IntoIterator<Item = String>,
) -> Result<(), String> {
    match runs.zip(actual).find(|(run, actual)| run.1 != actual) {
        Some(((input, expected), actual)) => {
            Err(format!("{input:?} gives {actual}, not {expected}"))
        }
        None => Ok(()),
    }
}

/// Gives the line for one input, as the oracle prints it.
fn arguments(input: [u64; 2]) -> [Argument; 4] {
    let (input, data) = (input.map(u64::to_le_bytes).concat(), DATA.map(u32::to_le_bytes).concat());
    [input, data, vec![0; 16], vec![0; 16]].map(|bytes| Argument::Slice { address: 0, bytes })
}

fn execute(variant: &Module, input: [u64; 2]) -> String {
    let mut arguments = arguments(input);
    match (&execute::launch::launch(variant, [1; 3], &mut arguments)[..], &arguments) {
        ([], [.., Argument::Slice { bytes: out, .. }, Argument::Slice { bytes: result, .. }]) => {
            let result = [0, 8].map(|at| abi::read(result, at, 8));
            format!("{result:?} {:?}", [0, 4, 8, 12].map(|at| abi::read(out, at, 4)))
        }
        ([(_, Stop::Fault { site, values })], _) => {
            format!("!{:?}", variant.sites[*site].render(values))
        }
        (stops, _) => format!("{stops:?}"),
    }
}

/// Gives a line for each input, as the oracle prints it.
fn launch(
    kernel: &'static Kernel,
    inputs: &[[u64; 2]],
    device: &Device,
) -> Result<Vec<String>, Error> {
    let mut outs = device.zeros::<[u32; 4]>(inputs.len())?;
    let mut results = device.zeros::<[u64; 2]>(inputs.len())?;
    let arguments =
        Arguments::new(kernel).slice(&device.upload(inputs)?).slice(&device.upload(&DATA)?);
    arguments
        .slice_mut(&mut outs)
        .slice_mut(&mut results)
        .finish::<()>()
        .launch(device, inputs.len())?;
    match device.sync() {
        Err(Error::Fault(fault)) if inputs.len() == 1 => {
            return Ok(vec![format!("!{:?}", fault.message)]);
        }
        other => other?,
    }
    let line = |(result, out)| format!("{result:?} {out:?}");
    Ok(results.to_vec()?.into_iter().zip(outs.to_vec()?).map(line).collect())
}
