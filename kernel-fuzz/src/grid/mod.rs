//! Kernels over whole slices, which the compiler fuses, batches and widens.

mod case;
mod generate;
mod grammar;
mod run;

use std::hash::{DefaultHasher, Hash, Hasher};

use kernel_compiler::execute::launch::admits;
use kernel_runtime::{Backend, Device};

use self::case::{Case, Header, Kind};
use self::run::{Launch, Outcome};
use crate::compile::{compile, compile_without_native_code};
use crate::family::{Failure, Family};
use crate::random::Random;

/// Prints a launch's sum, or a digest for each thread that panics, and then a digest of what it leaves.
const RUN: &str = r#"
use std::convert::{identity as wait, identity as exchange, identity as scan, identity as agree};
fn in_group(at: [usize; 3], [width, height]: [usize; 2]) -> [usize; 2] { [at[0] % width, at[1] % height] }
fn relay<T>(values: T, _: usize) -> T { values }
fn digest(value: impl std::hash::Hash) -> u32 {
    let mut hasher = std::hash::DefaultHasher::new();
    value.hash(&mut hasher);
    std::hash::Hasher::finish(&hasher) as u32
}
fn bytes<T>(items: &mut [T]) -> &mut [u8] {
    unsafe { std::slice::from_raw_parts_mut(items.as_mut_ptr().cast(), size_of_val(items)) }
}
fn fill<T: Default + Clone>(slice: usize, len: usize) -> Vec<T> {
    let mut items = vec![T::default(); len];
    for chunk in bytes(&mut items).chunks_mut(POOLS[slice].len()) {
        chunk.copy_from_slice(&POOLS[slice][..chunk.len()]);
    }
    items
}
type Case = ([usize; 3], [usize; 4], u32, [usize; 4]);
fn threads(size: [usize; 3], cell: &mut dyn FnMut([usize; 3]) -> u32) -> String {
    let (mut sum, mut panics) = (0u32, String::new());
    for i in 0..size[0] * size[1] * size[2] {
        let at = [i % size[0], i / size[0] % size[1], i / size[0] / size[1]];
        match catch(|| cell(at)) {
            Ok(value) => sum += value,
            Err(message) => panics += &format!("!{:x}", digest((at, message))),
        }
    }
    if panics.is_empty() { sum.to_string() } else { panics }
}
macro_rules! run {
    ($cases:expr) => {
        pub fn run() {
            const CASES: &[Case] = &$cases;
            for &(size, numbers, r, lens) in CASES {
                let (a, b) = (fill(0, lens[0]), fill(1, lens[1]));
                let (mut y, mut z) = (fill(2, lens[2]), fill(3, lens[3]));
                let end = threads(size, &mut |at| cell(at, size, numbers, r, &a, &b, &mut y, &mut z));
                println!("{end} {:x}", digest([bytes(&mut y), bytes(&mut z)]));
            }
            println!();
        }
    };
}
"#;

/// Each gives a thread its own values back, so that the oracle can run threads one at a time.
const COLLECTIVES: &str = "
fn wait(value: W) -> W {
    group::barrier();
    value
}
fn exchange(value: W) -> W {
    subgroup::shuffle_xor(subgroup::shuffle_xor(value, 1), 1)
}
fn scan(value: W) -> W {
    group::inclusive_scan(value, |_, own| own)
}
fn agree(value: I) -> I {
    group::reduce(value, |first, _| first)
}
fn in_group(_: [usize; 3], _: [usize; 2]) -> [usize; 2] {
    group::thread_xy()
}
fn relay<const N: usize>(values: [W; N], turn: usize) -> [W; N] {
    let (there, back) = (group::shared::<[[W; N]; GROUP]>(), group::shared::<[[W; N]; GROUP]>());
    let thread = group::rank();
    there[(thread + turn) % GROUP] = values;
    group::barrier();
    back[(thread - turn) % GROUP] = there[thread];
    group::barrier();
    back[thread]
}
";

/// The bytes that a slice holds, over and over. As floats they are ordinary numbers.
fn pool(slice: usize) -> Vec<u8> {
    let mut random = Random(slice as u64);
    let byte = |at| match (at % 4, random.bits() as u8) {
        (3, byte) => byte & 0x80 | (0x3e + byte % 4),
        (_, byte) => byte,
    };
    (0..8 * 127).map(byte).collect()
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish() as u32)
}

fn kernel(header: &Header) -> String {
    let group: usize = header.group().iter().product();
    let (returns, declaration, end) = match header.kind {
        Kind::Plain => ("", String::new(), ";"),
        Kind::Sum => ("-> u32", "::core::hint::__reduce_by(\"sum\");".into(), ""),
        Kind::Group => ("", format!("group::__declare_group({:?});", header.group()), ";"),
    };
    format!(
        "fn fuzz(p: usize, q: usize, n: usize, w: usize, a: &[A], b: &[B], y: &mut [Y], z: &mut [Z]) {returns} {{
            {declaration}
            let r = ::core::hint::__spec::<u32>(\"r\", const {{ 1 }});
            cell(grid::xyz(), grid::size_xyz(), [p, q, n, w], r, a, b, y, z){end}
        }}
        const GROUP: usize = {group};{COLLECTIVES}"
    )
}

pub struct Grid {
    has_only_groups: bool,
}

impl Grid {
    pub const VARIED: Grid = Grid { has_only_groups: false };
    pub const GROUPS: Grid = Grid { has_only_groups: true };
}

impl Family for Grid {
    fn program(&self, seed: u64) -> String {
        generate::program(seed, self.has_only_groups)
    }

    fn oracle(&self, programs: &[String]) -> String {
        let pools = [0, 1, 2, 3].map(|slice| format!("&{:?}", pool(slice))).join(", ");
        let (mut source, mut calls) =
            (format!("static POOLS: [&[u8]; 4] = [{pools}];{RUN}"), String::new());
        for (index, program) in programs.iter().enumerate() {
            let cases = Header::of(program).map_or(Vec::new(), |header| header.cases());
            let cases =
                Vec::from_iter(cases.iter().map(|it| (it.size, it.numbers, it.radius, it.lens)));
            source += &format!("mod m{index} {{ use super::*; run!({cases:?});\n{program}}}\n");
            calls += &format!("m{index}::run();");
        }
        format!("{source}fn main() {{ {calls} }}")
    }

    fn compare(&self, program: &str, lines: &[String], devices: &[Device]) -> Result<(), Failure> {
        let header = Header::of(program).ok_or(Failure::Compiler("it has no header".into()))?;
        let source = kernel(&header) + program;
        let (kernel, rooted) = compile(&source)?;
        let is_rivalled = header.kind == Kind::Group && kernel.has_native_code();
        let interpreted = is_rivalled.then(|| compile_without_native_code(&source)).transpose()?;
        // The executor has no barriers.
        let variants = match header.kind {
            Kind::Plain => kernel_compiler::passes::schedule(&rooted),
            Kind::Sum | Kind::Group => Vec::new(),
        };
        for (case, expected) in header.cases().iter().zip(lines) {
            let launch = Launch::new(&rooted, case);
            let judge = |place: String, outcome| {
                judge(case, outcome, expected).map_err(|message| Failure::Run(place, message))
            };
            for (at, variant) in variants.iter().enumerate() {
                if admits(variant, case.size.map(|it| it as u64), &launch.arguments) {
                    judge(format!("variant {at}"), launch.execute(variant))?;
                }
            }
            for device in devices {
                let mut outcome = launch.run(kernel, &header, device);
                // The oracle does not know which of a group's panics is the first.
                if let (Some(rival), Backend::Cpu, Ok(own)) =
                    (interpreted, device.backend(), &outcome)
                    && let Ok(Outcome { panics, .. }) = launch.run(rival, &header, device)
                    && panics != own.panics
                {
                    outcome =
                        Err(format!("it reports {:?}, and the machine {panics:?}", own.panics));
                }
                judge(device.backend().to_string(), outcome)?;
            }
        }
        Ok(())
    }
}

fn judge(case: &Case, outcome: Result<Outcome, String>, line: &str) -> Result<(), String> {
    let (end, left) = line.split_once(' ').expect("the oracle prints both");
    let is_expected = |panic: &_| end.split('!').skip(1).any(|it| it == digest(panic));
    let mistake = match &outcome {
        Err(reason) => reason.clone(),
        Ok(Outcome { panics, .. })
            if let Some(stray) = panics.iter().find(|&it| !is_expected(it)) =>
        {
            format!("it should not panic with {stray:?}")
        }
        Ok(Outcome { panics, .. }) if panics.is_empty() && end.starts_with('!') => {
            "it should panic".into()
        }
        Ok(Outcome { outputs: Some(outputs), .. }) if digest(outputs) != left => {
            "it leaves the wrong elements".into()
        }
        Ok(Outcome { sum: Some(sum), .. }) if sum.to_string() != end => {
            format!("its sum is {sum}, not {end}")
        }
        Ok(_) => return Ok(()),
    };
    Err(format!("{mistake}, in {case:?}"))
}
