//! Choosing a device.

use kernel_ir::MAX_SUBGROUP_SIZE;

use super::Device;
use crate::backends::{cpu, cuda, vulkan};
use crate::base::{Backend, Error};
use crate::interpreter::Options;

/// In order of preference.
const BACKENDS: [Backend; 3] = [Backend::Cuda, Backend::Vulkan, Backend::Cpu];

impl Backend {
    /// How many devices the driver lists, usable or not.
    fn count(self) -> Result<usize, Error> {
        match self {
            Backend::Cuda => cuda::count(),
            Backend::Vulkan => vulkan::count(),
            Backend::Cpu | Backend::Checker => Ok(1),
        }
    }
}

impl Device {
    /// Opens a CUDA device, else a Vulkan GPU, else the CPU.
    ///
    /// The environment variable `KERNEL_DEVICE` overrides the choice: `cuda`, `vulkan`, `cpu` or
    /// `checker`, with an optional index as in `cuda:1`. If that device cannot be opened, no other is
    /// tried.
    pub fn best() -> Result<Device, Error> {
        if let Some(choice) = std::env::var_os("KERNEL_DEVICE").filter(|value| !value.is_empty()) {
            log::info!("KERNEL_DEVICE chooses {}", choice.display());
            return match parse_choice(&choice.to_string_lossy())? {
                (backend, Some(index)) => Device::with_index(backend, index),
                (backend, None) => Device::new(backend),
            };
        }
        let passed_over = |error: &Error| log::info!("{error}");
        let vulkan_gpu = || {
            let count = vulkan::count().inspect_err(passed_over).ok()?;
            (0..count).find_map(|index| {
                if !vulkan::is_gpu(index) {
                    log::info!("Vulkan device {index} is passed over, because it runs on the CPU");
                    return None;
                }
                Device::with_index(Backend::Vulkan, index).inspect_err(passed_over).ok()
            })
        };
        let gpu = Device::new(Backend::Cuda).inspect_err(passed_over).ok().or_else(vulkan_gpu);
        gpu.map_or_else(|| Device::new(Backend::Cpu), Ok)
    }

    /// Opens the first usable device of a back end. Vulkan's discrete GPUs come first, and drivers
    /// that run on the CPU last.
    pub fn new(backend: Backend) -> Result<Device, Error> {
        Device::with_index(backend, 0).or_else(|error| {
            let mut others = 1..backend.count()?;
            others.find_map(|index| Device::with_index(backend, index).ok()).ok_or(error)
        })
    }

    /// Opens one of a back end's devices, counted from 0.
    pub fn with_index(backend: Backend, index: usize) -> Result<Device, Error> {
        let count = backend.count()?;
        if index >= count {
            let reason = match count {
                0 => "the driver lists no device".to_owned(),
                _ => format!("there is no device {index}; the last is {}", count - 1),
            };
            return Err(Error::unavailable(backend, reason));
        }
        let opened = match backend {
            Backend::Cuda => cuda::open(index)?,
            Backend::Vulkan => vulkan::open(index)?,
            Backend::Cpu | Backend::Checker => {
                return Device::with_subgroup_size(backend, cpu::SUBGROUP_SIZE);
            }
        };
        Device::start(backend, opened)
    }

    /// Opens a device that runs kernels slowly on the CPU, and reports what a GPU would let pass:
    ///
    /// - a race, as [`Error::Race`];
    /// - a read of unwritten group memory, as [`Error::UnwrittenRead`];
    /// - what a debug build panics at, as [`Error::Fault`]: integer overflow, a failed
    ///   `debug_assert!`, and a broken promise to `get_unchecked` or its kin.
    pub fn checker() -> Result<Device, Error> {
        Device::new(Backend::Checker)
    }

    /// Opens the CPU or the checker with subgroups of `size` threads instead of 32, to test that
    /// kernels hold for other GPUs. `size` is a power of two, up to 64.
    pub fn with_subgroup_size(backend: Backend, size: u32) -> Result<Device, Error> {
        if !matches!(backend, Backend::Cpu | Backend::Checker) {
            return Err(Error::unavailable(
                backend,
                "only the CPU and the checker offer a choice of subgroup size",
            ));
        }
        if !size.is_power_of_two() || size > MAX_SUBGROUP_SIZE {
            let reason = format!(
                "a subgroup's size is a power of two up to {MAX_SUBGROUP_SIZE}, not {size}"
            );
            return Err(Error::unavailable(backend, reason));
        }
        Device::start(backend, cpu::open(Options::new(backend == Backend::Checker, size)))
    }

    /// Opens every usable device: CUDA's, then Vulkan's, then the CPU. The checker is left out.
    pub fn all() -> Vec<Device> {
        let devices = BACKENDS.into_iter().flat_map(|backend| {
            (0..backend.count().unwrap_or(0)).map(move |index| Device::with_index(backend, index))
        });
        devices.flatten().collect()
    }
}

fn parse_choice(choice: &str) -> Result<(Backend, Option<usize>), Error> {
    let unknown = || Error::UnknownDevice(choice.to_owned());
    let (name, index) = match choice.split_once(':') {
        Some((name, index)) => (name, Some(index.parse().map_err(|_| unknown())?)),
        None => (choice, None),
    };
    let named = |backend: &Backend| backend.to_string().eq_ignore_ascii_case(name);
    Ok((BACKENDS.into_iter().chain([Backend::Checker]).find(named).ok_or_else(unknown)?, index))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_name_a_back_end_and_perhaps_an_index() {
        assert_eq!(parse_choice("cpu").unwrap(), (Backend::Cpu, None));
        assert_eq!(parse_choice("checker").unwrap(), (Backend::Checker, None));
        assert_eq!(parse_choice("CUDA:1").unwrap(), (Backend::Cuda, Some(1)));
        assert_eq!(parse_choice("vulkan:0").unwrap(), (Backend::Vulkan, Some(0)));
        for bad in ["metal", "cuda:", "cuda:-1", "cuda:x", ":0", "cpu:0:0"] {
            let message = parse_choice(bad).unwrap_err().to_string();
            assert!(message.starts_with(&format!("KERNEL_DEVICE is `{bad}`")), "{message}");
        }
    }
}
