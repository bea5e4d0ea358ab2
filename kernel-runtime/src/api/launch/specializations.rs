//! Chooses the values of [specialized](Variant::specialized) arguments that a device compiles kernels for.
//!
//! The first launch has to wait for the driver in any case. But a count that changes from launch to launch must not
//! make each of them wait, so later values run the code that serves them all.

use std::sync::{Mutex, MutexGuard, PoisonError};

use kernel_ir::Variant;

use crate::base::Decoded;
use crate::driver::Key;

/// The most values of one kernel's that launches compile for.
const MAX_LAUNCHED: usize = 3;
/// The same for `prepare`. It is far below the number of programs that a driver keeps.
const MAX_PREPARED: usize = 16;

/// By [`Decoded::index`].
#[derive(Default)]
pub(crate) struct Specializations(Mutex<Vec<Chosen>>);

#[derive(Default)]
struct Chosen {
    keys: Vec<Key>,
    /// Whether the user has been promised that no launch will wait.
    is_prepared: bool,
}

/// Who asks whether a variant may run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// The answer changes nothing.
    Describe,
    Launch,
    Prepare,
}

impl Specializations {
    /// Whether a variant is to be compiled for an argument block.
    #[inline]
    pub fn admit(
        &self,
        decoded: &Decoded,
        variant: &Variant,
        block: &[u8],
        purpose: Purpose,
    ) -> bool {
        variant.specialized.is_empty() || self.choose(decoded, variant, block, purpose)
    }

    fn choose(&self, decoded: &Decoded, variant: &Variant, block: &[u8], purpose: Purpose) -> bool {
        let mut all = self.lock();
        if all.len() <= decoded.index {
            all.resize_with(decoded.index + 1, Chosen::default);
        }
        let Chosen { keys, is_prepared } = &mut all[decoded.index];
        *is_prepared |= purpose == Purpose::Prepare;
        let Some(values) = variant.specialization(block) else { return false };
        let constants = &block[decoded.constants.clone()];
        if keys.iter().any(|key| key.is(constants, values)) {
            return true;
        }
        let has_room = match purpose {
            Purpose::Prepare => keys.len() < MAX_PREPARED,
            _ => keys.len() < MAX_LAUNCHED && !*is_prepared,
        };
        if has_room && purpose != Purpose::Describe {
            keys.push(Key::new(constants, values));
        }
        has_room
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Chosen>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
