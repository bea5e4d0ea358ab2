//! The asynchronous copies that have not yet been waited for.
//!
//! The interpreter makes each at once. Until its thread waits, any access to its bytes races with it, and
//! the wait then counts as another write, which other threads must come after.

use std::collections::{BTreeMap, VecDeque};

use kernel_ir::Root;

use super::Touch;

/// Those of one group.
#[derive(Default)]
pub(super) struct Copies {
    threads: Vec<Thread>,
    /// By root and first byte.
    pending: BTreeMap<(Root, usize), Touch>,
}

#[derive(Default)]
struct Thread {
    is_copying: bool,
    open: Vec<(Root, usize)>,
    /// The oldest first.
    batches: VecDeque<Vec<(Root, usize)>>,
}

impl Copies {
    fn thread(&mut self, member: usize) -> &mut Thread {
        if self.threads.len() <= member {
            self.threads.resize_with(member + 1, Thread::default);
        }
        &mut self.threads[member]
    }

    pub fn set_copying(&mut self, member: usize, is_copying: bool) {
        self.thread(member).is_copying = is_copying;
    }

    pub fn commit(&mut self, member: usize) {
        let thread = self.thread(member);
        thread.batches.push_back(std::mem::take(&mut thread.open));
    }

    /// Gives the stores of all but the thread's `spared` latest batches, which have now arrived.
    pub fn wait(&mut self, member: usize, spared: usize) -> Vec<Touch> {
        let batches = &mut self.thread(member).batches;
        let arrived: Vec<_> =
            batches.drain(..batches.len().saturating_sub(spared)).flatten().collect();
        arrived.iter().filter_map(|place| self.pending.remove(place)).collect()
    }

    /// Gives the copy that an access races with, if any. Otherwise notes the access if it is a copy's.
    pub fn access(&mut self, touch: &Touch) -> Option<&Touch> {
        let Touch { member, root, ref bytes, .. } = *touch;
        if self.threads.is_empty() || !matches!(root, Root::Shared(_)) {
            return None;
        }
        let last = self.pending.range((root, 0)..(root, bytes.end)).next_back();
        if let Some((&place, _)) = last.filter(|(_, copy)| copy.bytes.end > bytes.start) {
            return self.pending.get(&place);
        }
        if self.thread(member).is_copying {
            self.thread(member).open.push((root, bytes.start));
            self.pending.insert((root, bytes.start), touch.clone());
        }
        None
    }
}
