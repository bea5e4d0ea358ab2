//! Runs a program on devices, and compares them with rustc.

use std::{fmt, panic};

use kernel_runtime::__private::Arguments;
use kernel_runtime::{Backend, Device, Error, Kernel};

use crate::compile::compile;
use crate::oracle::{self, DATA, Outcome};

/// How a program went wrong.
#[derive(Debug)]
pub enum Failure {
    /// The compiler refused it, or panicked.
    Compiler(String),
    Device(Backend, String),
}

impl Failure {
    /// Whether the two may have one cause.
    pub fn resembles(&self, other: &Failure) -> bool {
        match (self, other) {
            (Failure::Compiler(a), Failure::Compiler(b)) => {
                a.chars().take(20).eq(b.chars().take(20))
            }
            (Failure::Device(a, _), Failure::Device(b, _)) => a == b,
            _ => false,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Compiler(message) => write!(f, "in the compiler: {message}"),
            Failure::Device(backend, message) => write!(f, "on {backend}: {message}"),
        }
    }
}

pub fn compare(program: &str, expected: &[Outcome], devices: &[Device]) -> Result<(), Failure> {
    let kernel = panic::catch_unwind(|| compile(program))
        .unwrap_or_else(|_| Err("it panicked".into()))
        .map_err(Failure::Compiler)?;
    let (returning, mut panicking): (Vec<_>, Vec<_>) = oracle::inputs()
        .into_iter()
        .zip(expected)
        .partition(|(_, outcome)| matches!(outcome, Outcome::Returned(_)));
    // A launch reports one panic, so each needs its own.
    panicking.dedup_by_key(|run| run.1);
    let launches = [&returning[..]].into_iter().chain(panicking.chunks(1).take(4));
    for device in devices {
        let fail = |message| Failure::Device(device.backend(), message);
        for runs in launches.clone().filter(|runs| !runs.is_empty()) {
            let inputs: Vec<_> = runs.iter().map(|run| run.0).collect();
            let actual =
                launch(kernel, &inputs, device).map_err(|error| fail(error.to_string()))?;
            if let Some(((input, expected), actual)) =
                runs.iter().zip(actual).find(|(run, actual)| run.1 != actual)
            {
                return Err(fail(format!("{input:?} gives {actual:?}, not {expected:?}")));
            }
        }
    }
    Ok(())
}

fn launch(
    kernel: &'static Kernel,
    inputs: &[[u64; 2]],
    device: &Device,
) -> Result<Vec<Outcome>, Error> {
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
            return Ok(vec![Outcome::Panicked(fault.message)]);
        }
        other => other?,
    }
    let outcome = |(result, out): ([u64; 2], [u32; 4])| {
        Outcome::Returned(result.into_iter().chain(out.map(u64::from)).collect())
    };
    Ok(results.to_vec()?.into_iter().zip(outs.to_vec()?).map(outcome).collect())
}
