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

/// One of the devices that the drivers list, or a back end that has none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// How it is driven.
    pub backend: Backend,
    /// Its number for [`Device::with_index`], unless the back end has no devices.
    pub index: Option<usize>,
    /// The device, or why it cannot be opened.
    pub device: Result<Device, Error>,
    /// Why [`Device::best`] would not take it, though it opens.
    pub objection: Option<String>,
}

impl Candidate {
    fn open(backend: Backend, index: usize) -> Candidate {
        let device = Device::with_index(backend, index);
        let objection = device.as_ref().ok().and_then(|device| match device.backend() {
            Backend::Vulkan if !device.capabilities().gpu => Some(ON_THE_CPU.to_owned()),
            _ => match device.queue().shortcomings() {
                Ok(none) if none.is_empty() => None,
                Ok(missing) => Some(format!("ordinary kernels need {}", missing.join(", and "))),
                Err(error) => Some(error.to_string()),
            },
        });
        Candidate { backend, index: Some(index), device, objection }
    }

    /// The device, if [`Device::best`] may take it.
    fn accepted(self) -> Option<Device> {
        let device = self.device.inspect_err(|error| log::info!("{error}")).ok()?;
        let Some(objection) = self.objection else { return Some(device) };
        log::info!("{device} is passed over, because {objection}");
        None
    }
}

const ON_THE_CPU: &str = "it runs on the CPU";

impl Device {
    /// Opens a CUDA device, else a Vulkan GPU that can run ordinary kernels, else the CPU.
    /// [`Device::candidates`] tells why any other was passed over.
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
        for backend in [Backend::Cuda, Backend::Vulkan] {
            for index in 0..backend.count().inspect_err(|error| log::info!("{error}")).unwrap_or(0)
            {
                // It would take a while to open.
                if backend == Backend::Vulkan && !vulkan::is_gpu(index) {
                    log::info!("Vulkan device {index} is passed over, because {ON_THE_CPU}");
                } else if let Some(device) = Candidate::open(backend, index).accepted() {
                    return Ok(device);
                }
            }
        }
        Device::new(Backend::Cpu)
    }

    /// Tries to open every device, in the order in which [`Device::best`] does. That takes the first with no error and no objection.
    ///
    /// ```
    /// for candidate in kernel_runtime::Device::candidates() {
    ///     match (candidate.device, candidate.objection) {
    ///         (Err(error), _) => println!("{error}"),
    ///         (Ok(device), Some(reason)) => println!("{device} is passed over, because {reason}"),
    ///         (Ok(device), None) => println!("{device} will do"),
    ///     }
    /// }
    /// ```
    pub fn candidates() -> Vec<Candidate> {
        let mut all = Vec::new();
        for backend in BACKENDS {
            match backend.count() {
                Ok(count @ 1..) => {
                    all.extend((0..count).map(|index| Candidate::open(backend, index)))
                }
                _ => all.push(Candidate { index: None, ..Candidate::open(backend, 0) }),
            }
        }
        all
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
