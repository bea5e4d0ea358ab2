//! A driver's compiled code, kept for as long as its kernel can be launched.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::Job;
use crate::base::{Error, Kernel, KernelRef};

/// Programs by kernel, [number](Job::program) and constants. They are shared, because a recorded graph holds those it runs.
pub(crate) struct Programs<P> {
    /// By [`Decoded::index`](crate::base::Decoded::index).
    embedded: Vec<Variants<P>>,
    /// By the kernel's address, which the weak pointer keeps from being used again.
    loaded: HashMap<usize, (Weak<Kernel>, Variants<P>)>,
}

type Variants<P> = Vec<Specializations<P>>;

/// By the bits of the specialization constants, the latest used first.
type Specializations<P> = Vec<(Key, Arc<P>)>;

/// [`Job::constants`] and [`Job::specialization`].
pub(crate) struct Key(Box<[u8]>, u32);

impl Key {
    pub fn new(constants: &[u8], specialization: u32) -> Key {
        Key(constants.into(), specialization)
    }

    #[inline]
    pub fn is(&self, constants: &[u8], specialization: u32) -> bool {
        // The C library can take as long to compare no bytes at a dangling address as a whole launch takes us.
        (constants.is_empty() || *self.0 == *constants) && self.1 == specialization
    }
}

/// The most specializations of one variant that are kept.
const CAPACITY: usize = 128;

impl<P> Programs<P> {
    pub fn new() -> Self {
        Programs { embedded: Vec::new(), loaded: HashMap::new() }
    }

    pub fn get(&mut self, job: &Job, program: usize) -> Option<&Arc<P>> {
        let programs = self.entry(job, program);
        let (constants, specialization) = (job.constants(), job.specialization());
        let position = programs.iter().position(|(key, _)| key.is(constants, specialization))?;
        if position > 0 {
            programs[..=position].rotate_right(1);
        }
        Some(&programs[0].1)
    }

    /// Whether [`insert`](Self::insert) would drop a program, so that the driver
    /// must first wait for its launches.
    pub fn would_evict(&mut self, job: &Job, program: usize) -> bool {
        !job.constants().is_empty()
            && self.entry(job, program).len() == CAPACITY
            && self.get(job, program).is_none()
    }

    /// If it has such a program already, that stays.
    pub fn insert(&mut self, job: &Job, program: usize, code: P) {
        if self.get(job, program).is_none() {
            let (key, programs) =
                (Key::new(job.constants(), job.specialization()), self.entry(job, program));
            programs.insert(0, (key, Arc::new(code)));
            programs.truncate(CAPACITY);
        }
    }

    /// Drops the programs of kernels that are gone. None of them is running, because the queue's
    /// log holds the kernel of each launch in flight.
    pub fn reclaim(&mut self) {
        self.loaded.retain(|_, (kernel, _)| kernel.strong_count() > 0);
    }

    fn entry(&mut self, job: &Job, program: usize) -> &mut Specializations<P> {
        let variants = match job.kernel {
            KernelRef::Embedded(_) => grow_to(&mut self.embedded, job.decoded.index),
            KernelRef::Loaded(kernel) => {
                let entry = self.loaded.entry(Arc::as_ptr(kernel).addr());
                &mut entry.or_insert_with(|| (Arc::downgrade(kernel), Vec::new())).1
            }
        };
        grow_to(variants, program)
    }
}

/// Compiles a job's code, and logs how long that took.
pub(crate) fn timed<P>(
    job: &Job,
    compile: impl FnOnce(&Job) -> Result<P, Error>,
) -> Result<P, Error> {
    let (start, program) = (Instant::now(), compile(job)?);
    let (name, variant, time) = (job.kernel.name(), job.variant, start.elapsed());
    log::info!("compiled kernel `{name}`, variant {variant}, in {time:.1?}");
    Ok(program)
}

fn grow_to<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if items.len() <= index {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loaded_kernel_takes_its_programs_with_it() {
        let ir = "kernel k rooted entry { return }";
        let kernel = KernelRef::Loaded(Arc::new(Kernel::from_ir(ir)));
        let decoded = kernel.decoded().unwrap();
        let job = Job {
            kernel: &kernel,
            decoded,
            variant: 0,
            size: [1; 3],
            groups: [1; 3],
            arguments: &[],
            group_memory: 0,
            count: None,
        };
        let mut programs = Programs::new();
        programs.insert(&job, 0, ());
        let program = Arc::downgrade(programs.get(&job, 0).unwrap());
        programs.reclaim();
        assert_eq!(program.strong_count(), 1);
        drop(kernel);
        programs.reclaim();
        assert_eq!(program.strong_count(), 0);
    }

    #[test]
    fn each_specialization_is_built_once_and_the_least_used_goes_first() {
        let ir = r#"kernel k rooted param n: spec u8 "00" entry { return }"#;
        let kernel = KernelRef::Loaded(Arc::new(Kernel::from_ir(ir)));
        let (mut programs, mut built) = (Programs::new(), Vec::new());
        let capacity = CAPACITY as u8;
        for n in (0..capacity).chain([0, capacity, 0, 2, 1]) {
            let (decoded, arguments) = (kernel.decoded().unwrap(), &[n; 48]);
            let (size, groups) = ([1; 3], [1; 3]);
            let job = Job {
                kernel: &kernel,
                decoded,
                variant: 0,
                size,
                groups,
                arguments,
                group_memory: 0,
                count: None,
            };
            if programs.get(&job, 0).is_none() {
                built.push(n);
                programs.insert(&job, 0, n);
            }
            assert_eq!(**programs.get(&job, 0).unwrap(), n);
        }
        assert_eq!(built, Vec::from_iter((0..=capacity).chain([1])));
    }
}
