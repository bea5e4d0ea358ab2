//! Decides whether to offer `ptxas` more registers than it would take.
//!
//! Left alone, it keeps a short kernel to 32, so that a multiprocessor can be full of threads. A
//! loop then has few loads in flight. With half the threads and twice the registers it has more.

use kernel_ir::{Base, Inst, Module, Region, Root, Stage};

/// The threads that a multiprocessor should hold, which gives each 64 registers.
const THREADS: u32 = 1024;
/// The same for a variant that counts on few threads with many loads each, which gives them 128.
const SPARSE_THREADS: u32 = 512;
/// Only such a variant has groups as small as this.
const SMALL_GROUP: u32 = 64;
/// The most groups that a multiprocessor of every architecture can hold. `ptxas` objects to more.
const MAX_GROUPS: u32 = 16;
/// The most values that one loop carries in a kernel that is sure to fit in those registers. It may load
/// twice as many outside loops, where a first step stands.
const MAX_HELD: usize = 8;
/// The most instructions in such a kernel, outside loops and in any one of them.
const MAX_SIZE: usize = 280;
/// The most instructions for each loaded value in a loop whose speed is that of its loads.
const MAX_WORK: usize = 6;

/// The groups that a multiprocessor should hold, if a plain kernel is little more than loops of loads.
pub(super) fn least_groups(module: &Module, group: [u32; 3]) -> Option<u32> {
    if module.group.is_some() || module.target.is_some() {
        return None;
    }
    let threads: u32 = group.iter().product();
    let is_sparse =
        matches!(module.stage, Stage::Scheduled(it) if it.tile != group || threads <= SMALL_GROUP);
    let mut is_unrolled = false;
    module.entry.body.walk(&mut |inst| {
        is_unrolled |= inst.label().is_some_and(|label| module.entry.is_unrolled(label));
    });
    if is_unrolled && is_sparse {
        return Some(SPARSE_THREADS / threads);
    }
    let mut outside = Part::default();
    outside.add(&module.entry.body);
    let (mut is_small, mut loads) = (outside.is_small() && outside.loaded <= 2 * MAX_HELD, false);
    module.entry.body.walk(&mut |inst| {
        if let Inst::Loop { params, body, .. } = inst {
            let mut inside = Part::default();
            inside.add(body);
            is_small &= inside.is_small() && params.len() <= MAX_HELD;
            loads |= inside.size <= MAX_WORK * inside.loaded;
        }
    });
    let groups = THREADS / threads;
    (is_small && loads && (1..=MAX_GROUPS).contains(&groups)).then_some(groups)
}

/// Code without the loops in it.
#[derive(Default)]
struct Part {
    size: usize,
    /// The values that it loads from buffers.
    loaded: usize,
    calls: bool,
}

impl Part {
    fn add(&mut self, region: &Region) {
        for inst in &region.insts {
            self.size += 1;
            match inst {
                Inst::Loop { .. } => {}
                Inst::Call { .. } => self.calls = true,
                Inst::Load { results, from, .. } if let Base::Root(Root::Buffer(_)) = from.base => {
                    self.loaded += results.len()
                }
                _ => inst.regions(|inner| self.add(inner)),
            }
        }
    }

    fn is_small(&self) -> bool {
        self.size <= MAX_SIZE && !self.calls
    }
}
