//! The Vulkan back end: one compute queue, buffers by device address, and push constants.

mod adapter;
mod arithmetic;
#[cfg(feature = "audit")]
pub(crate) mod audit;
mod barriers;
mod blocks;
#[cfg(feature = "macros")]
mod bulk;
mod cache;
mod context;
mod descriptors;
#[cfg(feature = "ash")]
mod enabled;
mod extensions;
mod float_add;
#[cfg(feature = "ash")]
mod foreign;
mod graph;
mod image;
mod instance;
mod lane_order;
#[cfg_attr(not(feature = "wgpu"), expect(dead_code, reason = "only wgpu takes a lease"))]
mod lease;
mod logical;
#[cfg(feature = "macros")]
mod loops;
mod matrices;
mod memory;
mod names;
#[cfg(any(feature = "ash", feature = "audit", feature = "wgpu"))]
mod opening;
mod pace;
mod pipelines;
mod probe;
mod request;
mod spirv;
mod stamps;
mod stream;
mod subgroups;
mod tables;
#[cfg(test)]
mod tests;
mod trust;
#[cfg(feature = "wgpu")]
pub(crate) mod wgpu;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use kernel_ir::abi;
use kernel_ir::spirv::{SAFE_NESTING, nests_safely};

use self::context::{Context, Submitted};
#[cfg(feature = "ash")]
pub(crate) use self::foreign::adopt;
use self::image::Images;
use self::instance::Instance;
pub use self::instance::validate_vulkan;
pub(crate) use self::matrices::is_worth_staging;
use self::memory::Memory;
use self::pace::Load;
use self::pipelines::{Admitted, Pipeline, Pipelines};
#[cfg(feature = "modules")]
pub(crate) use self::spirv::declared_capabilities;
use self::spirv::{Editor, Floats, Format, Operation};
use self::stamps::Stamps;
use self::stream::{Partner, Stream};
use self::tables::Tables;
use crate::base::{Backend, Error, Timeouts, Wire};
use crate::driver::{Compilation, Driver, Fence, Job, Mapped, Opened, Recorder, Span, Stamp};

/// The most bytes in one transfer command. Some drivers count them in a signed 32-bit integer.
const MAX_TRANSFER: u64 = 1 << 30;

pub(crate) fn count() -> Result<usize, Error> {
    Ok(Instance::get()?.adapters.len())
}

pub(crate) fn is_gpu(index: usize) -> bool {
    Instance::get().is_ok_and(|instance| instance.adapters[index].is_gpu())
}

pub(crate) fn open(index: usize) -> Result<Opened, Error> {
    let instance = Instance::get()?;
    let adapter = &instance.adapters[index];
    let offer = adapter.offer.as_ref().map_err(|why| Error::unavailable(Backend::Vulkan, why))?;
    let (logical, queue) = adapter.logicals.take_queue(&instance.handle, adapter.handle, offer)?;
    let (instance, device) = (&instance.handle, logical.device.clone());
    let context = Context::new(instance, device, Arc::clone(offer), queue, Some(logical))?;
    start(instance, adapter.handle, adapter.name.clone(), context, None)
}

fn start(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    name: String,
    mut context: Context,
    partner: Option<Arc<dyn Partner>>,
) -> Result<Opened, Error> {
    context.has_partner = partner.is_some();
    let (capabilities, context) = (context.offer.capabilities.clone(), Arc::new(context));
    let stream = Stream::new(Arc::clone(&context), partner)?;
    let mut memory = Memory::new(instance, physical, Arc::clone(&context));
    let driver = Vulkan {
        spill: memory.allocate(&stream, abi::MAX_BLOCK_SIZE.into())?,
        pipelines: Pipelines::new(Arc::clone(&context))?,
        tables: Tables::default(),
        images: Images::new(Arc::clone(&context), instance.clone(), physical),
        stamps: Stamps::new(Arc::clone(&context)),
        recordings: Arc::new(graph::Pool::new(Arc::clone(&context))?),
        #[cfg(feature = "macros")]
        bulk_threshold: if capabilities.gpu { bulk::THRESHOLD } else { u64::MAX },
        #[cfg(feature = "macros")]
        gate: None,
        stream,
        memory,
        context,
    };
    Ok(Opened { name, capabilities, driver: Box::new(driver) })
}

pub(crate) struct Vulkan {
    // First, because dropping it waits for the commands that use the rest.
    stream: Stream,
    memory: Memory,
    pipelines: Pipelines,
    tables: Tables,
    images: Images,
    stamps: Stamps,
    recordings: Arc<graph::Pool>,
    /// Holds an argument block that is too large to push. The stream's order lets all share it.
    spill: Span,
    #[cfg(feature = "macros")]
    bulk_threshold: u64,
    /// The first loop that is recorded makes it.
    #[cfg(feature = "macros")]
    gate: Option<loops::Gate>,
    context: Arc<Context>,
}

/// The offset and length of each command of a transfer.
fn pieces(len: u64) -> impl Iterator<Item = (u64, u64)> {
    (0..len).step_by(MAX_TRANSFER as usize).map(move |at| (at, MAX_TRANSFER.min(len - at)))
}

impl Vulkan {
    /// Names a range of an application's buffer, until [`Driver::free`] is given it.
    ///
    /// # Safety
    ///
    /// The buffer is this device's, and has memory and an address.
    #[cfg(any(feature = "ash", feature = "wgpu"))]
    pub unsafe fn adopt_buffer(&mut self, buffer: vk::Buffer, offset: u64, len: u64) -> Span {
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
        // SAFETY: the caller's promise.
        let address = unsafe { self.context.device.get_buffer_device_address(&info) };
        Span { allocation: self.memory.adopt(buffer, address), address: address + offset, len }
    }

    /// A job's code, which is compiled if need be.
    fn pipeline(&mut self, job: &Job) -> Result<&Arc<Pipeline>, Error> {
        if !self.has_code(job) {
            // These commands are no part of a graph that is being recorded.
            let diverted = self.stream.diverted.take();
            let prepared = self.prepare(job);
            self.stream.diverted = diverted;
            prepared?;
        }
        Ok(self.pipelines.compiled.get(job, job.program()).expect("it has been compiled"))
    }

    /// Reads a kernel's code, unless it needs what the device lacks.
    fn admit(&mut self, job: &Job) -> Result<Admitted, Error> {
        let (words, offer) = (job.spirv(), &*Arc::clone(&self.context.offer));
        let malformed = || job.kernel.invalid("its SPIR-V is malformed");
        let (mut editor, mut stage) = (Editor::read(words).ok_or_else(malformed)?, 0);
        if spirv::uses_matrices(words) && !self.has_known_lane_order()? {
            let lanes = job.demanded_lanes().ok_or_else(malformed)?;
            let subgroups = job.schedule().group.iter().product::<u32>() / lanes;
            stage = spirv::stage_matrices(&mut editor, &offer.products, lanes, subgroups)
                .ok_or_else(malformed)?;
        }
        let mut missing = spirv::missing_features(words, &offer.features);
        missing.extend(descriptors::missing(offer, job));
        let (group, limits) = (job.schedule().group, &offer.limits);
        if group.iter().product::<u32>() > limits.max_compute_work_group_invocations
            || group.iter().zip(limits.max_compute_work_group_size).any(|(&size, max)| size > max)
        {
            missing.push(format!("groups of {group:?} threads"));
        }
        let sized = job.decoded.artifact.lengths.placements();
        let sized = sized.map(|at| abi::read(job.arguments, at + kernel_ir::Placement::SIZE, 4));
        let memory = spirv::group_memory(words) + sized.sum::<u64>() + stage;
        let limit = offer.capabilities.group_memory;
        if memory > limit {
            missing.push(format!(
                "{memory} bytes of group memory, counting what reports its panics (the limit is {limit})"
            ));
        }
        if offer.is_lavapipe && !nests_safely(words) {
            missing.push(format!("branches and loops that nest more than {SAFE_NESTING} deep"));
        }
        let floats = Floats::of(&editor);
        if missing.is_empty() {
            missing = self.missing_arithmetic(&floats)?;
        }
        match missing.is_empty() {
            true => Ok(Admitted { editor, floats }),
            false => Err(job.kernel.unsupported(missing.join(" and "))),
        }
    }
}

impl Driver for Vulkan {
    fn timeouts(&self) -> &Arc<Timeouts> {
        &self.stream.timeouts
    }

    fn allocate(&mut self, len: u64) -> Result<Span, Error> {
        self.memory.allocate(&self.stream, len)
    }

    fn allocate_mapped(&mut self, len: u64) -> Result<Mapped, Error> {
        self.memory.allocate_mapped(len)
    }

    unsafe fn free(&mut self, span: Span) {
        if let Some(partner) = self.stream.partner() {
            partner.forget_buffer(self.memory.locate(span).0);
        }
        self.memory.free(&self.stream, span);
    }

    unsafe fn copy(&mut self, from: Span, to: Span) -> Result<(), Error> {
        #[cfg(feature = "macros")]
        if self.is_bulk(from) && self.is_bulk(to) {
            // SAFETY: the caller's promise, and the test above.
            return unsafe { self.bulk_copy(from, to) };
        }
        let (source, src_offset) = self.memory.locate(from);
        let (target, dst_offset) = self.memory.locate(to);
        self.stream.run(Load::Bytes(to.len), |device, buffer| {
            for (at, size) in pieces(to.len) {
                let region = vk::BufferCopy {
                    src_offset: src_offset + at,
                    dst_offset: dst_offset + at,
                    size,
                };
                // SAFETY: the buffer is recording, and the caller vouches for the spans.
                unsafe { device.cmd_copy_buffer(buffer, source, target, &[region]) };
            }
        })
    }

    unsafe fn fill(&mut self, to: Span, word: u32) -> Result<(), Error> {
        let (target, offset) = self.memory.locate(to);
        self.stream.run(Load::Bytes(to.len), |device, buffer| {
            for (at, size) in pieces(to.len) {
                // SAFETY: the buffer is recording, and the caller promises live, aligned words.
                unsafe { device.cmd_fill_buffer(buffer, target, offset + at, size, word) };
            }
        })
    }

    fn has_code(&mut self, job: &Job) -> bool {
        self.pipelines.compiled.get(job, job.program()).is_some()
    }

    fn compilation(&mut self, job: &Job) -> Result<Compilation, Error> {
        let code = self.admit(job)?;
        self.try_float_adds(&code.editor)?;
        self.stream.wait_to_create()?;
        let tables = self.tables.upload(job, &mut self.memory, &self.stream)?;
        let (context, layout) = (Arc::clone(&self.context), self.pipelines.layout);
        Ok(Box::new(move |job| Ok(Box::new(Pipeline::new(context, layout, job, &code, tables)?))))
    }

    fn install(&mut self, job: &Job, code: Box<dyn Any>) -> Result<(), Error> {
        if self.pipelines.compiled.would_evict(job, job.program()) {
            self.stream.wait_idle()?;
        }
        let pipeline = code.downcast().expect("a driver is given only its own code");
        self.pipelines.compiled.insert(job, job.program(), *pipeline);
        Ok(())
    }

    fn shortcomings(&mut self) -> Result<Vec<&'static str>, Error> {
        let offer = Arc::clone(&self.context.offer);
        let (features, forms) = (&offer.features, &self.arithmetic(&offer, Format::Single)?.forms);
        let is_exact = |it: &Operation| *it == Operation::Widen || forms.contains_key(it);
        let needs = [
            (Operation::on(Format::Single).iter().all(is_exact), "exact `f32` arithmetic"),
            (offer.float_modes.preserve_special.contains(&32), "NaNs and infinities"),
            (features.storage8 && features.storage16, "8-bit and 16-bit values in buffers"),
            (features.memory_model, "barriers and orderings"),
            (features.subgroups && features.ballots && features.shuffles, "subgroups"),
            (offer.capabilities.max_group_size >= 256, "groups of 256 threads"),
        ];
        Ok(needs.into_iter().filter_map(|(has, what)| (!has).then_some(what)).collect())
    }

    unsafe fn launch(&mut self, job: &Job, block: &mut [u8]) -> Result<(), Error> {
        let pipeline = Arc::clone(self.pipeline(job)?);
        let images = match &pipeline.bindings {
            Some(bindings) => {
                Some((bindings, descriptors::describe(&mut self.images, &self.stream, job, block)?))
            }
            None => None,
        };
        let layout = images.as_ref().map_or(self.pipelines.layout, |(bindings, _)| bindings.layout);
        let limit = self.context.offer.limits.max_compute_work_group_count;
        job.split(limit, block, |block, [x, y, z]| {
            let mut pushed = [0; abi::PUSH_SIZE as usize];
            let len = block.len().min(pushed.len());
            pushed[..len].copy_from_slice(&block[..len]);
            if block.len() > pushed.len() {
                self.spill.address.encode(&mut pushed[abi::SPILL_ADDRESS as usize..]);
                let (spill, offset) = self.memory.locate(self.spill);
                // SAFETY: the buffer is recording, and a block is whole words and fits the spill.
                self.stream.defer(|device, buffer| unsafe {
                    device.cmd_update_buffer(buffer, spill, offset, block);
                })?;
            }
            #[cfg(feature = "macros")]
            let gated = self.gate.as_mut().and_then(|gate| gate.admit([x, y, z]));
            #[cfg(not(feature = "macros"))]
            let gated = None;
            let load = Load::Groups(&pipeline.pace, u64::from(x) * u64::from(y) * u64::from(z));
            // SAFETY: the buffer is recording, the counts are within the device's limits, and the
            // caller vouches for the block.
            self.stream.run(load, |device, buffer| unsafe {
                device.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, pipeline.handle);
                device.cmd_push_constants(
                    buffer,
                    layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    &pushed,
                );
                if let Some((bindings, images)) = &images {
                    bindings.push(buffer, job, images);
                }
                let dispatch = || match gated {
                    None => device.cmd_dispatch(buffer, x, y, z),
                    Some(counts) => {
                        let (counts, offset) = self.memory.locate(counts);
                        device.cmd_dispatch_indirect(buffer, counts, offset)
                    }
                };
                self.context.names.label(buffer, &pipeline.name, dispatch);
            })
        })
    }

    fn recorder(&mut self) -> Option<&mut dyn Recorder> {
        Some(self)
    }

    fn fence(&mut self) -> Result<Box<dyn Fence>, Error> {
        Ok(Box::new(Submitted(Arc::clone(&self.context), self.stream.flush()?)))
    }

    fn reclaim(&mut self) {
        self.pipelines.compiled.reclaim();
        self.tables.reclaim(&mut self.memory, &self.stream);
        self.memory.reclaim();
    }

    fn stamp(&mut self) -> Result<Stamp, Error> {
        self.stamps.take(&self.stream)
    }

    fn elapsed(&mut self, start: Stamp, end: Stamp) -> Result<Duration, Error> {
        self.stamps.elapsed(start, end)
    }

    fn release(&mut self, stamp: Stamp) {
        self.stamps.release(stamp);
    }
}

/// Names the function in a Vulkan result's error.
trait Call<T> {
    fn during(self, call: &'static str) -> Result<T, Error>;
}

impl<T> Call<T> for Result<T, vk::Result> {
    fn during(self, call: &'static str) -> Result<T, Error> {
        self.map_err(|error| failure(call, error))
    }
}

#[cold]
fn failure(call: &'static str, error: vk::Result) -> Error {
    match error {
        vk::Result::ERROR_DEVICE_LOST => {
            Error::device_lost(call, "ERROR_DEVICE_LOST", "open a new `Device`")
        }
        _ => Error::Driver { call, message: format!("{error} ({error:?})") },
    }
}
