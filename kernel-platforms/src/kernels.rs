//! Finds the kernels in a program.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use kernel_ir::Artifact;
use kernel_runtime::__private::audit;
use kernel_runtime::Kernel;

pub struct Found {
    pub kernel: &'static Kernel,
    pub is_algorithm: bool,
}

pub enum Choice<'a> {
    All,
    Algorithms,
    /// One kernel in so many, apart from the algorithms. As many seeds in a row take each kernel once.
    Sample {
        one_in: u64,
        seed: u64,
    },
    /// Those with this in their names.
    Named(&'a str),
}

impl Choice<'_> {
    pub fn parse(text: &str) -> Option<Choice<'_>> {
        Some(match (text, text.strip_prefix("sample:")) {
            ("all", _) => Choice::All,
            ("algorithms", _) => Choice::Algorithms,
            (_, Some(numbers)) => {
                let (one_in, seed) = numbers.split_once(':')?;
                let one_in = one_in.parse().ok().filter(|&n| n > 0)?;
                Choice::Sample { one_in, seed: seed.parse().ok()? }
            }
            (name, None) => Choice::Named(name),
        })
    }
}

/// Each kernel once.
pub fn chosen(program: &'static [u8], choice: &Choice) -> impl Iterator<Item = Found> {
    let mut seen = HashSet::new();
    memchr::memmem::find_iter(program, Artifact::MAGIC).filter_map(move |start| {
        let (kernel, artifact) = audit::embedded(&program[start..])?;
        let is_from = |folder| artifact.sources.values().any(|it| it.file.contains(folder));
        let is_algorithm = is_from("kernel-algorithms") && !is_from("tests");
        let code = || (kernel.ptx(), kernel.spirv());
        let is_chosen = match *choice {
            Choice::All => true,
            Choice::Algorithms => is_algorithm,
            Choice::Sample { one_in, seed } => {
                let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(code());
                !is_algorithm && hash % one_in == seed % one_in
            }
            Choice::Named(name) => kernel.name().contains(name),
        };
        (is_chosen && seen.insert(code())).then_some(Found { kernel, is_algorithm })
    })
}
