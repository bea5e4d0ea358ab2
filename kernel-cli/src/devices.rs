//! A report of this machine's devices.

use std::env::consts::{ARCH, OS};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use kernel_runtime::{Candidate, Capabilities, Device};

use crate::self_test::CHECKS;

/// How long a check may wait for its device.
const PATIENCE: Duration = Duration::from_secs(20);

/// Writes each line as soon as it is known, so that a crash in a driver shows where it was. Says whether all checks passed.
pub fn report(out: &mut impl Write) -> io::Result<bool> {
    writeln!(out, "kernel-runtime {} on {ARCH} {OS}", env!("CARGO_PKG_VERSION"))?;
    if let Some(choice) = std::env::var_os("KERNEL_DEVICE").filter(|it| !it.is_empty()) {
        writeln!(out, "KERNEL_DEVICE is `{}`, which overrides the choice below", choice.display())?;
    }
    let (mut best, mut all_pass) = (None, true);
    for Candidate { backend, index, device, objection, .. } in Device::candidates() {
        let mut name = backend.to_string().to_lowercase();
        name.extend(index.map(|index| format!(":{index}")));
        let device = match device {
            Ok(device) => device,
            Err(error) => {
                writeln!(out, "\n{name}\n  passed over: {error}")?;
                continue;
            }
        };
        writeln!(out, "\n{name}  {}", device.name())?;
        match (objection, &best) {
            (Some(reason), _) => writeln!(out, "  passed over: {reason}")?,
            (None, Some(best)) => writeln!(out, "  passed over: {best} comes first")?,
            (None, None) => {
                writeln!(out, "  chosen by `Device::best()`")?;
                best = Some(name);
            }
        }
        describe(out, device.capabilities())?;
        device.set_timeout(Some(PATIENCE));
        for (name, check) in CHECKS {
            write!(out, "  test of {name}: ").and_then(|()| out.flush())?;
            let start = Instant::now();
            match check(&device) {
                Ok(()) => writeln!(out, "ok, in {:.0?}", start.elapsed())?,
                Err(error) => {
                    all_pass = false;
                    writeln!(out, "FAILED: {error}")?
                }
            }
        }
    }
    Ok(all_pass)
}

fn describe(out: &mut impl Write, it: &Capabilities) -> io::Result<()> {
    let Capabilities { driver, max_group_size, subgroup_size, subgroup_sizes, .. } = it;
    writeln!(out, "  driver: {driver}")?;
    writeln!(
        out,
        "  memory: {} MiB, at most {} MiB in a buffer",
        it.memory >> 20,
        it.max_buffer_size >> 20
    )?;
    writeln!(
        out,
        "  groups: up to {max_group_size} threads and {} KiB; subgroups of {subgroup_size}, from {subgroup_sizes:?}",
        it.group_memory >> 10
    )?;
    writeln!(out, "  targets: {}", list(it.targets.iter().map(|target| target.name())))?;
    let features = [
        (it.f64, "f64"),
        (it.int8, "8-bit integers"),
        (it.int16, "16-bit integers and floats"),
        (it.special_floats, "NaNs and infinities"),
        (it.buffer_atomics64, "64-bit atomics in buffers"),
        (it.atomics64, "64-bit atomics in group memory"),
    ];
    writeln!(
        out,
        "  lacks: {}",
        list(features.into_iter().filter_map(|(has, name)| (!has).then_some(name)))
    )
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names = Vec::from_iter(names);
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
