//! Chooses how many threads to fuse.

use kernel_ir::{Address, Function, Inst};

use super::{BYTES_PER_THREAD, Fusion, MAX_STREAM_BYTES, Role, VECTOR_SIZE, WORD_SIZE};
use crate::passes::queries::{accessed_type, buffer_address};

/// What a hardware thread of a reduction should read, of all its streams.
const REDUCED_BYTES: u32 = 4 * BYTES_PER_THREAD;
/// The most lanes that a reduction is given for that.
const MAX_REDUCED_LANES: u32 = 32;
/// The most lanes if some stores stay scalar, since no cache joins those up again.
const MAX_SCATTERED_LANES: u32 = 4;
/// The most such stores in a lane.
const MAX_SCATTERED_STORES: u32 = 2;
/// The most instructions in all lanes together.
const MAX_FUSED_SIZE: usize = 1280;

impl Fusion {
    /// The fewest lanes that fill whole vectors, unless fusing would do more harm than good.
    pub(super) fn choose_lanes(&self, f: &Function) -> Option<u32> {
        // An access that stays scalar was coalesced, and each further lane spreads it out more.
        let (mut size, mut widest, mut bytes, mut stores) = (0, 0, 0, 0);
        self.body.walk(&mut |inst| {
            size += 1;
            if let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } = inst
                && let Some(step) = at.index.and_then(|index| self.shapes.step(f, index))
                && let Ok(stride @ 1..=MAX_STREAM_BYTES) =
                    u32::try_from(step.unsigned_abs() * u64::from(at.scale))
            {
                widest = widest.max(stride);
                bytes += accessed_type(f, inst).size();
                stores += u32::from(matches!(inst, Inst::Store { .. }));
            }
        });
        let windows = self.sweeps.iter().flat_map(|sweep| &sweep.windows);
        let (mut streamed_bytes, mut streamed_stores) = (windows.map(|it| it.size).sum::<u32>(), 0);
        for (role, inst) in self.roles.iter().zip(&self.body.insts) {
            if let Role::Streamed { .. } = role {
                streamed_bytes += accessed_type(f, inst).size();
                streamed_stores += u32::from(matches!(inst, Inst::Store { .. }));
            }
        }
        if self.streams.is_empty()
            || 2 * streamed_bytes < bytes
            || (self.sweeps.is_empty() && 2 * streamed_bytes <= self.sampled_bytes(f))
            || stores > streamed_stores + MAX_SCATTERED_STORES
        {
            return None;
        }
        let is_enough = |&lanes: &u32| {
            let width = lanes * widest;
            let fills = width.is_multiple_of(VECTOR_SIZE) && width >= BYTES_PER_THREAD;
            (fills
                || 2 * lanes as usize * size > MAX_FUSED_SIZE
                || (streamed_stores < stores && lanes >= MAX_SCATTERED_LANES))
                && self.streams.iter().all(|stream| stream.alignment(lanes) >= WORD_SIZE)
        };
        let lanes = (0..=BYTES_PER_THREAD.ilog2()).map(|log| 1 << log).find(is_enough)?;
        (lanes * widest <= MAX_STREAM_BYTES && lanes as usize * size <= MAX_FUSED_SIZE)
            .then_some(lanes)
    }

    /// The bytes that a thread takes from buffers which it samples in several places, as to interpolate.
    /// Neighbours sample near each other, and lanes would spread each load over more of the cache.
    fn sampled_bytes(&self, f: &Function) -> u32 {
        let mut loads = Vec::new();
        self.body.walk(&mut |inst| {
            if let Some(Address { base, index: Some(index), .. }) = buffer_address(inst)
                && let Inst::Load { .. } = inst
                && let size @ WORD_SIZE.. = accessed_type(f, inst).size()
                && self.shapes.step(f, index).is_none()
            {
                loads.push((base, index, size));
            }
        });
        let has_fellow =
            |it: &&(_, _, _)| loads.iter().any(|other| other.0 == it.0 && other.1 != it.1);
        loads.iter().filter(has_fellow).map(|it| it.2).sum()
    }

    /// Spreads the cost of a group's reduction over more positions, if the kernel only reads. Wider
    /// runs of stores would each fill just a part of the memory's sectors.
    pub fn add_lanes_to_reduce(&mut self, f: &Function) {
        let (mut size, mut writes) = (f.results.len(), false);
        self.body.walk(&mut |inst| {
            size += 1;
            writes |= matches!(inst, Inst::Store { .. } | Inst::Atomic { .. });
        });
        let bytes: u32 = self.streams.iter().map(|stream| stream.stride).sum();
        while !writes
            && self.lanes * bytes < REDUCED_BYTES
            && self.lanes < MAX_REDUCED_LANES
            && 2 * self.lanes as usize * size <= MAX_FUSED_SIZE
        {
            self.lanes *= 2;
        }
    }
}
