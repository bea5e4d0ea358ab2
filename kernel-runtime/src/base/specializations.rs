//! Chooses the values of [specialized](Variant::specialized) arguments that drivers compile a kernel for.
//!
//! The first launch has to wait for the driver in any case. But a count that changes from launch to launch must not
//! make each of them wait, so later values run the code that serves them all.

use std::sync::{Mutex, MutexGuard, PoisonError};

use kernel_ir::Variant;

/// The most values of one kernel's.
const CAPACITY: usize = 3;

#[derive(Default)]
pub(crate) struct Specializations(Mutex<Chosen>);

#[derive(Default)]
struct Chosen {
    keys: Vec<u32>,
    /// Whether the user has been promised that no launch will wait.
    is_closed: bool,
}

impl Specializations {
    /// Whether a variant, which admits a launch, is to be compiled for its arguments.
    #[inline]
    pub fn admit(&self, variant: &Variant, block: &[u8]) -> bool {
        if variant.specialized.is_empty() {
            return true;
        }
        let (Some(key), mut chosen) = (variant.specialization(block), self.lock()) else {
            return false;
        };
        if !chosen.is_closed && chosen.keys.len() < CAPACITY && !chosen.keys.contains(&key) {
            chosen.keys.push(key);
        }
        chosen.keys.contains(&key)
    }

    /// Admits no other values from now on. Gives whether the variant can run with these.
    pub fn keep_only(&self, variant: &Variant, block: &[u8]) -> bool {
        let key = variant.specialization(block);
        if !variant.specialized.is_empty() {
            *self.lock() = Chosen { keys: Vec::from_iter(key), is_closed: true };
        }
        key.is_some()
    }

    fn lock(&self) -> MutexGuard<'_, Chosen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
