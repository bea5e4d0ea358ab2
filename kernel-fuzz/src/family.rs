//! What the kinds of random program have in common.

use std::fmt;

use kernel_runtime::Device;

/// A kind of program, and the way to run one.
pub trait Family {
    /// The program that a seed stands for.
    fn program(&self, seed: u64) -> String;

    /// A crate that runs the programs. For each it prints a line for each run, which starts with `!`
    /// if that panics, and then an empty line.
    fn oracle(&self, programs: &[String]) -> String;

    /// Runs a program, and compares it with the lines that the oracle has printed for it.
    ///
    /// Beside the devices, the compiler's own executor runs each scheduled variant. Unlike a GPU, it
    /// notices a load that is unaligned or out of bounds.
    fn compare(&self, program: &str, lines: &[String], devices: &[Device]) -> Result<(), Failure>;
}

/// How a program went wrong.
#[derive(Debug)]
pub enum Failure {
    /// The compiler refused it, or panicked.
    Compiler(String),
    /// Where it ran, and what it did.
    Run(String, String),
}

impl Failure {
    /// Whether the two may have one cause.
    pub fn resembles(&self, other: &Failure) -> bool {
        match (self, other) {
            (Failure::Compiler(a), Failure::Compiler(b)) => {
                a.chars().take(20).eq(b.chars().take(20))
            }
            (Failure::Run(a, _), Failure::Run(b, _)) => a == b,
            _ => false,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Compiler(message) => write!(f, "in the compiler: {message}"),
            Failure::Run(place, message) => write!(f, "on {place}: {message}"),
        }
    }
}
