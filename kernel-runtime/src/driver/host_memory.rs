//! How much of the host's memory can be taken.
//!
//! Linux grants allocations that it cannot back, and kills the process when they are touched. So
//! devices that live in the host's memory ask here first.

use std::fs;

use crate::base::Error;

/// Bytes that may be allocated between two looks at the system's figures, which are slow to read.
const CHECK_INTERVAL: u64 = 32 << 20;
/// Bytes left for the rest of the program and the system.
const MAX_RESERVE: u64 = 1 << 30;

/// Refuses allocations that the host could not back. It relies on earlier ones having been touched.
#[derive(Default)]
pub(crate) struct HostMemory {
    unchecked: u64,
}

impl HostMemory {
    /// Bytes of memory, if the system tells.
    pub fn total() -> Option<u64> {
        figures().map(|figures| figures.total)
    }

    pub fn admit(&mut self, len: u64) -> Result<(), Error> {
        let unchecked = self.unchecked.saturating_add(len);
        if unchecked < CHECK_INTERVAL {
            self.unchecked = unchecked;
            return Ok(());
        }
        if let Some(Figures { total, available }) = figures() {
            let spare = available.saturating_sub(MAX_RESERVE.min(total / 16));
            if len > spare {
                return Err(Error::out_of_memory(len, format!("the host can spare {spare} bytes")));
            }
        }
        self.unchecked = 0;
        Ok(())
    }
}

struct Figures {
    total: u64,
    available: u64,
}

/// The machine's figures, or the container's if they are less.
fn figures() -> Option<Figures> {
    let machine = fs::read_to_string("/proc/meminfo").ok()?;
    let total = field(&machine, "MemTotal:")? * 1024;
    let available = field(&machine, "MemAvailable:")? * 1024;
    Some(match container() {
        Some(own) => {
            Figures { total: total.min(own.total), available: available.min(own.available) }
        }
        None => Figures { total, available },
    })
}

fn container() -> Option<Figures> {
    let read = |name: &str| fs::read_to_string(format!("/sys/fs/cgroup/memory.{name}")).ok();
    let total: u64 = read("max")?.trim().parse().ok()?;
    let used: u64 = read("current")?.trim().parse().ok()?;
    let stat = read("stat")?;
    let cache = field(&stat, "inactive_file")? + field(&stat, "active_file")?;
    Some(Figures { total, available: total.saturating_sub(used.saturating_sub(cache)) })
}

/// The number that follows `name` at the start of a line.
fn field(text: &str, name: &str) -> Option<u64> {
    let mut lines = text.lines().map(str::split_whitespace);
    lines.find_map(|mut words| (words.next()? == name).then(|| words.next()?.parse().ok())?)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn all_of_the_hosts_memory_is_too_much() {
        let mut memory = HostMemory::default();
        let refused = memory.admit(HostMemory::total().unwrap());
        assert!(matches!(refused, Err(Error::OutOfMemory { .. })));
        memory.admit(CHECK_INTERVAL).unwrap();
    }
}
