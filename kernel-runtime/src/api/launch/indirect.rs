//! Launches whose size is in a buffer.

use std::alloc::Layout;
use std::sync::Arc;

use kernel_ir::Target;

use super::{Arguments, Purpose};
use crate::api::{Device, Region, Storage};
use crate::base::Error;
use crate::driver::Job;
use crate::queue::{Queue, Use};

/// The threads that are started on each multiprocessor, and the same if a slice is [long](LONG). More hide the latency
/// of memory better, but each takes time to find that a small launch has no work for it.
const THREADS: [u32; 2] = [1024, 2048];
const LONG: usize = 1 << 20;
/// The groups that a multiprocessor can hold.
const MAX_GROUPS: u32 = 32;
/// For a GPU whose driver does not say.
const USUAL_MULTIPROCESSORS: u32 = 128;

impl Arguments {
    /// Checks a count of `u32`.
    pub(crate) fn check_count(&self, device: &Device, count: &Region) -> Result<(), Error> {
        if count.storage.device() != device {
            return Err(Error::WrongDevice {
                buffer: format!("the count of kernel `{}`", self.kernel.name()),
            });
        }
        if !(1..=3).contains(&count.len) {
            return Err(Error::invalid_argument(format!(
                "the count of kernel `{}` has {} elements, but needs one for each of 1 to 3 axes; pass a part of the \
                 buffer, as in `&count.slice(..1)`",
                self.kernel.name(),
                count.len
            )));
        }
        self.checked_threads(count.len, [1; 3]).map(drop)
    }

    /// Room for a copy of the count, if the launch could change that while its groups still read it.
    pub(crate) fn spare_for(&self, count: &Region) -> Result<Option<Region>, Error> {
        if !self.uses().any(|used| used.writes && used.buffer == count.storage.id()) {
            return Ok(None);
        }
        let storage = Storage::new(count.storage.device(), Layout::new::<u32>(), count.len)?;
        Ok(Some(Region { storage: Arc::new(storage), offset: 0, ..*count }))
    }

    /// Checks the arguments, and says what they run with a count that has been found right, unless the host must read the count.
    pub(crate) fn indirect_job(
        &self,
        device: &Device,
        count: &Region,
    ) -> Result<Option<Job<'_>>, Error> {
        let job =
            self.job_for(Purpose::Describe, device, self.threads([1; 3]))?.expect("it has threads");
        let (artifact, variant) =
            (&job.decoded.artifact, self.variants(device, job.decoded).0.start);
        // Clusters and their barriers tie such code to the hardware's own groups.
        let is_tied = matches!(artifact.target_of(variant), Some(Target::Sm90 | Target::Sm90a));
        // Only the host can refuse a count that would do the same work several times.
        if is_tied || artifact.grid.ignores[..count.len - 1].contains(&true) {
            return Ok(None);
        }
        let offer = device.capabilities();
        let multiprocessors =
            offer.multiprocessors.unwrap_or(if offer.gpu { USUAL_MULTIPROCESSORS } else { 4 });
        let threads: u32 = artifact.variants[variant].schedule.group.iter().product();
        let room = THREADS[usize::from(self.longest_slice > LONG)];
        let groups = multiprocessors * (room / threads).clamp(1, MAX_GROUPS);
        Ok(Some(Job { variant, groups: [groups, 1, 1], count: Some(count.part().span), ..job }))
    }

    /// The buffers of a launch, with its count if it has one.
    pub(crate) fn uses_with(&self, count: Option<&Region>) -> impl Iterator<Item = Use> + Clone {
        let read =
            |count: &Region| Use { buffer: count.storage.id(), writes: false, overwrites: false };
        self.uses().chain(count.map(read))
    }

    pub(super) fn submit_indirect(&self, device: &Device, count: &Region) -> Result<(), Error> {
        self.check_count(device, count)?;
        let spare = self.spare_for(count)?;
        let job = self.indirect_job(device, spare.as_ref().unwrap_or(count))?;
        let mut queue = job.map_or_else(|| Ok(device.queue()), |job| device.queue_for(&job))?;
        if let Some(spare) = &spare {
            queue.copy(count.part(), spare.part())?;
        }
        self.queue_indirect(device, &mut queue, spare.as_ref().unwrap_or(count))
    }

    /// `count` has been found right, and the launch does not write it.
    pub(crate) fn queue_indirect(
        &self,
        device: &Device,
        queue: &mut Queue,
        count: &Region,
    ) -> Result<(), Error> {
        let job = match self.indirect_job(device, count)? {
            None => {
                let size = queue.peek(count.part())?.map(|it| it as usize);
                self.job(device, self.checked_threads(count.len, size)?)?
            }
            job => job,
        };
        let Some(job) = job else { return queue.skip(&self.kernel, self.uses_with(Some(count))) };
        // SAFETY: the job has checked the arguments, which keep their slices alive, and the count is this device's.
        unsafe { queue.launch(&job, self.block(&job), self.uses_with(Some(count))) }
    }
}
