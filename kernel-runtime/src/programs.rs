//! A driver's compiled code, kept for as long as its kernel can be launched.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use crate::driver::Job;
use crate::kernel::KernelRef;
use crate::{Error, Kernel};

/// Programs by kernel and variant. They are shared, because a recorded graph holds those it runs.
pub(crate) struct Programs<P> {
    /// By [`Parsed::index`](crate::kernel::Parsed::index).
    embedded: Vec<Variants<P>>,
    /// By the kernel's address, which the weak pointer keeps from being used again.
    loaded: HashMap<usize, (Weak<Kernel>, Variants<P>)>,
}

type Variants<P> = Vec<Option<Arc<P>>>;

impl<P> Programs<P> {
    pub fn new() -> Self {
        Programs { embedded: Vec::new(), loaded: HashMap::new() }
    }

    pub fn contains(&mut self, job: &Job, variant: usize) -> bool {
        self.entry(job, variant).is_some()
    }

    pub fn get_or_compile(
        &mut self,
        job: &Job,
        variant: usize,
        compile: impl FnOnce() -> Result<P, Error>,
    ) -> Result<&Arc<P>, Error> {
        match self.entry(job, variant) {
            Some(program) => Ok(program),
            vacant => Ok(vacant.insert(Arc::new(compile()?))),
        }
    }

    /// Drops the programs of kernels that are gone. None of them is running, because the queue's
    /// log holds the kernel of each launch in flight.
    pub fn reclaim(&mut self) {
        self.loaded.retain(|_, (kernel, _)| kernel.strong_count() > 0);
    }

    fn entry(&mut self, job: &Job, variant: usize) -> &mut Option<Arc<P>> {
        let variants = match job.kernel {
            KernelRef::Embedded(_) => grow_to(&mut self.embedded, job.parsed.index),
            KernelRef::Loaded(kernel) => {
                let entry = self.loaded.entry(Arc::as_ptr(kernel).addr());
                &mut entry.or_insert_with(|| (Arc::downgrade(kernel), Vec::new())).1
            }
        };
        grow_to(variants, variant)
    }
}

fn grow_to<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if items.len() <= index {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}

#[cfg(test)]
mod tests {
    use kernel_ir::Schedule;

    use super::*;
    use crate::kernel::OwnedCode;

    #[test]
    fn a_loaded_kernel_takes_its_programs_with_it() {
        let schedule = Schedule { group: [1; 3], tile: [1; 3], narrow: false };
        let code = vec![OwnedCode { schedule, ptx: String::new(), spirv: Vec::new() }];
        let ir = "kernel k rooted entry { return }".to_owned();
        let kernel = KernelRef::Loaded(Arc::new(Kernel::load("k".to_owned(), ir, code).unwrap()));
        let parsed = kernel.parsed().unwrap();
        let job = Job { kernel: &kernel, parsed, variant: 0, size: [1; 3], groups: [1; 3] };
        let mut programs = Programs::new();
        let program = Arc::downgrade(programs.get_or_compile(&job, 0, || Ok(())).unwrap());
        programs.reclaim();
        assert_eq!(program.strong_count(), 1);
        drop(kernel);
        programs.reclaim();
        assert_eq!(program.strong_count(), 0);
    }
}
