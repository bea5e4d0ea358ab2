//! Timestamps from the device's clock.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::Call;
use super::context::Context;
use super::stream::Stream;
use crate::base::Error;
use crate::driver::Stamp;

pub(super) struct Stamps {
    context: Arc<Context>,
    /// A pool of one query for each stamp.
    pools: Vec<vk::QueryPool>,
    free: Vec<Stamp>,
}

impl Stamps {
    pub fn new(context: Arc<Context>) -> Stamps {
        Stamps { context, pools: Vec::new(), free: Vec::new() }
    }

    pub fn take(&mut self, stream: &Stream) -> Result<Stamp, Error> {
        let stamp = self.free.pop().map_or_else(|| self.create(), Ok)?;
        let pool = self.pools[stamp.0];
        // Deferred, so that the time to submit the first timed command is not counted.
        // SAFETY: the buffer is recording, the queue has timestamps, and the pool has one query.
        stream.defer(|device, buffer| unsafe { write(device, buffer, pool, 0) })?;
        Ok(stamp)
    }

    pub fn elapsed(&self, start: Stamp, end: Stamp) -> Result<Duration, Error> {
        Ok(Duration::from_nanos(nanoseconds(&self.context, [self.ticks(start)?, self.ticks(end)?])))
    }

    pub fn release(&mut self, stamp: Stamp) {
        self.free.push(stamp);
    }

    fn create(&mut self) -> Result<Stamp, Error> {
        if self.context.offer.timestamp_bits == 0 {
            let (needed_by, missing) = ("`Device::time`".to_owned(), "timestamps".to_owned());
            return Err(Error::Unsupported { needed_by, missing });
        }
        self.pools.push(create(&self.context, 1)?);
        Ok(Stamp(self.pools.len() - 1))
    }

    fn ticks(&self, stamp: Stamp) -> Result<u64, Error> {
        let mut ticks = [0u64];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the query has been submitted, and its result is one `u64`.
        unsafe {
            self.context.device.get_query_pool_results(self.pools[stamp.0], 0, &mut ticks, flags)
        }
        .during("vkGetQueryPoolResults")?;
        Ok(ticks[0])
    }
}

impl Drop for Stamps {
    fn drop(&mut self) {
        for &pool in &self.pools {
            // SAFETY: the stream is dropped first, so no command uses the pool.
            unsafe { self.context.device.destroy_query_pool(pool, None) };
        }
    }
}

/// A pool of timestamps, for the caller to destroy.
pub(super) fn create(context: &Context, count: u32) -> Result<vk::QueryPool, Error> {
    let info =
        vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(count);
    // SAFETY: `info` is complete.
    unsafe { context.device.create_query_pool(&info, None) }.during("vkCreateQueryPool")
}

/// Notes when the commands so far finish.
///
/// # Safety
///
/// The buffer is recording, for a queue that has timestamps, and the pool has this query.
pub(super) unsafe fn write(
    device: &ash::Device,
    buffer: vk::CommandBuffer,
    pool: vk::QueryPool,
    query: u32,
) {
    // SAFETY: the caller's promise.
    unsafe {
        device.cmd_reset_query_pool(buffer, pool, query, 1);
        device.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query);
    }
}

/// The nanoseconds between the two timestamps of a pool, whose submission has finished.
pub(super) fn interval(context: &Context, pool: vk::QueryPool) -> Option<u64> {
    let (mut ticks, flags) = ([0u64; 2], vk::QueryResultFlags::TYPE_64);
    // SAFETY: each result is one `u64`.
    unsafe { context.device.get_query_pool_results(pool, 0, &mut ticks, flags) }.ok()?;
    Some(nanoseconds(context, ticks))
}

fn nanoseconds(context: &Context, [start, end]: [u64; 2]) -> u64 {
    let ticks = end.wrapping_sub(start) & u64::MAX >> (64 - context.offer.timestamp_bits);
    (ticks as f64 * f64::from(context.offer.limits.timestamp_period)) as u64
}
