//! The CUDA back end: a stream and a memory pool of its own, on the card's primary context.

mod api;
mod context;
mod foreign;
mod graph;
mod image;
mod indirect;
mod legacy;
mod loops;
mod module;
mod overdue;
mod short_read;
mod sys;
#[cfg(feature = "macros")]
pub(crate) mod tensor_map;

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::time::Duration;

use self::sys::CUdevice_attribute::*;
use self::sys::CUevent_flags::*;
use self::sys::{
    CUmemAllocationType, CUmemLocationType, CUmemPool_attribute, CUmemoryPool, CUstream,
    CUstream_flags,
};
use kernel_ir::{Target, abi};

use self::api::{Api, Status, call};
use self::context::{Context, Event, Events};
pub(crate) use self::foreign::adopt;
use self::module::Module;
pub(crate) use self::module::{dynamic_memory, ptx_for};
use crate::base::{Backend, Error, Timeouts};
use crate::driver::{
    Capabilities, Compilation, Driver, Fence, Job, Mapped, Opened, Programs, Recorder, Resources,
    Span, Stamp,
};

/// The pool keeps freed memory up to one part in this many of the card's. The driver's default is
/// to keep none, which makes the first allocation after each wait a slow one.
const KEPT_FRACTION: u64 = 8;

/// The [`Span::allocation`] of the host's memory. The device's has 0.
const MAPPED: usize = 1;

pub(crate) fn count() -> Result<usize, Error> {
    let api = Api::get()?;
    let mut count = 0;
    // SAFETY: the pointer is to a local.
    unsafe { call!(api, cuDeviceGetCount(&mut count))? };
    Ok(count as usize)
}

pub(crate) fn open(index: usize) -> Result<Opened, Error> {
    describe(Context::primary(Api::get()?, index)?, None)
}

/// Starts a driver on an application's stream, or on a new one.
fn describe(context: Context, stream: Option<CUstream>) -> Result<Opened, Error> {
    let (memory, capability, mut driver) = (context.total_memory()?, context.capability()?, 0);
    if capability < legacy::MAXWELL {
        let reason = format!("{} is older than Maxwell (compute capability 5.0)", context.name()?);
        return Err(Error::unavailable(Backend::Cuda, reason));
    }
    // SAFETY: the pointer is to a local.
    unsafe { call!(context.api, cuDriverGetVersion(&mut driver))? };
    // Cards before Volta have nothing to opt in to.
    let group_memory = context.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
    let group_memory = u64::from(group_memory).max(abi::MAX_STATIC_SHARED);
    let warp = context.attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?;
    Ok(Opened {
        name: context.name()?,
        capabilities: Capabilities {
            max_image_size: image::max_size(&context)?,
            multiprocessors: Some(context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?),
            targets: targets(capability, driver),
            driver: format!("CUDA {}.{} for sm_{capability}", driver / 1000, driver % 1000 / 10),
            ..Capabilities::complete(true, memory, group_memory, warp)
        },
        driver: Box::new(Cuda::new(context, stream, memory)?),
    })
}

/// Those that the card has, and whose version of PTX the driver reads.
pub(crate) fn targets(capability: u32, driver: i32) -> Vec<Target> {
    let major = capability / 10;
    let offered = [
        (Target::Sm80, major >= 8),
        (Target::Sm90, major >= 9 && driver >= 12_000),
        (Target::Sm90a, major == 9 && driver >= 12_000),
    ];
    offered.into_iter().filter_map(|(target, has)| has.then_some(target)).collect()
}

pub(crate) struct Cuda {
    context: Context,
    stream: CUstream,
    owns_stream: bool,
    /// Some virtual GPUs have no pools.
    pool: Option<CUmemoryPool>,
    mapped: Vec<*mut c_void>,
    max_groups: [u32; 3],
    /// See [`Context::capability`].
    pub capability: u32,
    modules: Programs<Module>,
    /// The kernel that ends each iteration of a recorded loop, once one has needed it.
    loop_control: Option<Arc<Module>>,
    /// The kernel for short reads, which is loaded with the first of the others.
    word_copier: Option<Module>,
    /// Whether a kernel has been queued since the last fence.
    has_just_launched: Cell<bool>,
    images: image::Images,
    fences: Arc<Events>,
    stamps: Vec<Event>,
    free_stamps: Vec<Stamp>,
    timeouts: Arc<Timeouts>,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current.
unsafe impl Send for Cuda {}

impl Cuda {
    fn new(context: Context, adopted: Option<CUstream>, memory: u64) -> Result<Cuda, Error> {
        let _current = context.enter()?;
        let max_groups = [
            context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ];
        let mut stream = adopted.unwrap_or_default();
        if adopted.is_none() {
            let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
            // SAFETY: the pointer is to a local.
            unsafe { call!(context.api, cuStreamCreate(&mut stream, flags))? };
        }
        let mut cuda = Cuda {
            context,
            stream,
            owns_stream: adopted.is_none(),
            pool: None,
            mapped: Vec::new(),
            max_groups,
            capability: context.capability()?,
            modules: Programs::new(),
            loop_control: None,
            word_copier: None,
            has_just_launched: Cell::new(false),
            images: image::Images::default(),
            fences: Arc::new(Events::new(context)),
            stamps: Vec::new(),
            free_stamps: Vec::new(),
            timeouts: Arc::new(Timeouts::new(false)),
        };
        if cuda.owns_stream {
            cuda.list_stream();
        }
        if context.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0 {
            cuda.create_pool(memory / KEPT_FRACTION)?;
        }
        Ok(cuda)
    }

    /// Makes a pool, so as to leave the settings of the card's default one to the application.
    fn create_pool(&mut self, mut kept: u64) -> Result<(), Error> {
        let api = self.context.api;
        let properties = sys::CUmemPoolProps {
            allocation: CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            exported_handles: 0,
            location: CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
            device: self.context.device,
            defaults: [0; _],
        };
        let mut pool = ptr::null_mut();
        // SAFETY: the properties have the driver's layout.
        unsafe { call!(api, cuMemPoolCreate(&mut pool, &properties))? };
        self.pool = Some(pool);
        let threshold = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: this attribute is a `u64`.
        unsafe { call!(api, cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast())) }
    }

    /// The context must be current.
    fn try_allocate(&self, len: u64) -> Result<Option<Span>, Error> {
        let (api, size, mut address) = (self.context.api, len as usize, 0);
        // SAFETY: the pointer is to a local, and the pool and the stream are live.
        let (name, status) = unsafe {
            match self.pool {
                Some(pool) => (
                    "cuMemAllocFromPoolAsync",
                    (api.cuMemAllocFromPoolAsync)(&mut address, size, pool, self.stream),
                ),
                None => ("cuMemAlloc", (api.cuMemAlloc_v2)(&mut address, size)),
            }
        };
        if status == Status::OUT_OF_MEMORY {
            return Ok(None);
        }
        api.check(name, status).map(|()| Some(Span { allocation: 0, address, len }))
    }

    /// A job's code, which is compiled if need be.
    fn module(&mut self, job: &Job) -> Result<&Arc<Module>, Error> {
        self.prepare(job)?;
        Ok(self.modules.get(job, job.program()).expect("it has been compiled"))
    }

    /// Makes what room it can, of frees that are still queued and of what the pool keeps.
    fn release_kept_memory(&self) -> Result<(), Error> {
        self.synchronize()?;
        // SAFETY: the pool is live.
        self.pool
            .map_or(Ok(()), |pool| unsafe { call!(self.context.api, cuMemPoolTrimTo(pool, 0)) })
    }

    /// Waits for the commands so far, within the time limit.
    fn synchronize(&self) -> Result<(), Error> {
        self.spinning_fence()?.wait_within(&self.timeouts)
    }

    /// The same before a free, which is left out unless this gives `true`.
    fn becomes_idle(&self) -> bool {
        let deadline = self.timeouts.deadline_to_drop(Duration::ZERO);
        let fence = self.spinning_fence();
        fence.and_then(|fence| fence.wait(deadline)).unwrap_or(false)
    }

    fn spinning_fence(&self) -> Result<Box<dyn Fence>, Error> {
        let _current = self.context.enter()?;
        let fence = self.fences.lend()?;
        self.signal(&fence)?;
        Ok(Box::new(fence))
    }

    fn signal(&self, event: &Event) -> Result<(), Error> {
        self.has_just_launched.set(false);
        // SAFETY: both are live, and of one context.
        unsafe { call!(self.context.api, cuEventRecord(event.handle, self.stream)) }
    }
}

impl Driver for Cuda {
    fn timeouts(&self) -> &Arc<Timeouts> {
        &self.timeouts
    }

    fn is_held_up(&self) -> bool {
        self.has_overdue_neighbour()
    }

    fn allocate(&mut self, len: u64) -> Result<Span, Error> {
        let _current = self.context.enter()?;
        if let Some(span) = self.try_allocate(len)? {
            return Ok(span);
        }
        self.release_kept_memory()?;
        self.try_allocate(len)?.ok_or_else(|| Error::out_of_memory(len, "the device is full"))
    }

    fn allocate_mapped(&mut self, len: u64) -> Result<Mapped, Error> {
        let _current = self.context.enter()?;
        let (api, mut host, mut address) = (self.context.api, ptr::null_mut(), 0);
        let flags = sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the pointer is to a local.
        unsafe { call!(api, cuMemHostAlloc(&mut host, len as usize, flags))? };
        self.mapped.push(host);
        // SAFETY: the memory was allocated as mapped, and the flags must be 0.
        unsafe { call!(api, cuMemHostGetDevicePointer_v2(&mut address, host, 0))? };
        let host = NonNull::new(host.cast()).expect("an allocation is not null");
        Ok(Mapped { span: Span { allocation: MAPPED, address, len }, host })
    }

    unsafe fn free(&mut self, span: Span) {
        let (api, _current) = (self.context.api, self.context.enter());
        // These fail only in a context that is lost, which the next command will report.
        if self.pool.is_some() {
            // SAFETY: the caller gives up the allocation, and the stream orders the free.
            let _ = unsafe { (api.cuMemFreeAsync)(span.address, self.stream) };
        } else if self.becomes_idle() {
            // SAFETY: the caller gives up the allocation, and the stream is idle.
            let _ = unsafe { (api.cuMemFree_v2)(span.address) };
        }
    }

    unsafe fn copy(&mut self, from: Span, to: Span) -> Result<(), Error> {
        let (api, _current) = (self.context.api, self.context.enter()?);
        // SAFETY: the caller's promise.
        if let Some(queued) = unsafe { self.short_read(from, to) } {
            return queued;
        }
        // SAFETY: the caller vouches for the spans. The driver tells host from device by address.
        unsafe { call!(api, cuMemcpyAsync(to.address, from.address, to.len as usize, self.stream)) }
    }

    unsafe fn fill(&mut self, to: Span, word: u32) -> Result<(), Error> {
        let (api, _current) = (self.context.api, self.context.enter()?);
        // SAFETY: the caller promises live, aligned words.
        unsafe { call!(api, cuMemsetD32Async(to.address, word, to.len as usize / 4, self.stream)) }
    }

    fn has_code(&mut self, job: &Job) -> bool {
        self.modules.get(job, job.program()).is_some()
    }

    fn compilation(&mut self, _: &Job) -> Result<Compilation, Error> {
        let context = self.context;
        if self.word_copier.is_none() {
            self.word_copier = Some(short_read::load(context)?);
        }
        Ok(Box::new(move |job| Ok(Box::new(Module::load(context, job)?))))
    }

    fn install(&mut self, job: &Job, code: Box<dyn Any>) -> Result<(), Error> {
        if self.modules.would_evict(job, job.program()) {
            self.synchronize()?;
        }
        let module = code.downcast().expect("a driver is given only its own code");
        self.modules.insert(job, job.program(), *module);
        Ok(())
    }

    fn resources(&mut self, job: &Job) -> Result<Resources, Error> {
        let _current = self.context.enter()?;
        self.module(job)?.resources()
    }

    unsafe fn launch(&mut self, job: &Job, block: &mut [u8]) -> Result<(), Error> {
        let Cuda { context, stream, .. } = *self;
        let _current = context.enter()?;
        let Module { entry, shared, .. } = **self.module(job)?;
        self.images.bind(context.api, job, block)?;
        self.has_just_launched.set(true);
        let [width, height, depth] = job.schedule().group;
        job.split(self.max_groups, block, |block, [x, y, z]| {
            let mut block = block.as_mut_ptr().cast::<c_void>();
            let (params, extra) = (&raw mut block, ptr::null_mut());
            // SAFETY: the block is the entry's one parameter, which the driver copies before it
            // returns, and the caller vouches for its contents.
            unsafe {
                call!(
                    context.api,
                    cuLaunchKernel(
                        entry, x, y, z, width, height, depth, shared, stream, params, extra
                    )
                )
            }
        })
    }

    fn recorder(&mut self) -> Option<&mut dyn Recorder> {
        Some(self)
    }

    fn fence(&mut self) -> Result<Box<dyn Fence>, Error> {
        self.spinning_fence()
    }

    fn sleeping_fence(&mut self) -> Result<Box<dyn Fence>, Error> {
        let _current = self.context.enter()?;
        let flags = CU_EVENT_BLOCKING_SYNC as u32 | CU_EVENT_DISABLE_TIMING as u32;
        let event = Event::new(self.context, flags)?;
        self.signal(&event)?;
        Ok(Box::new(event))
    }

    fn reclaim(&mut self) {
        self.modules.reclaim();
    }

    fn stamp(&mut self) -> Result<Stamp, Error> {
        let _current = self.context.enter()?;
        let stamp = match self.free_stamps.pop() {
            Some(stamp) => stamp,
            None => {
                self.stamps.push(Event::new(self.context, CU_EVENT_DEFAULT as u32)?);
                Stamp(self.stamps.len() - 1)
            }
        };
        self.signal(&self.stamps[stamp.0])?;
        Ok(stamp)
    }

    fn elapsed(&mut self, start: Stamp, end: Stamp) -> Result<Duration, Error> {
        let _current = self.context.enter()?;
        let (start, end) = (self.stamps[start.0].handle, self.stamps[end.0].handle);
        let mut milliseconds = 0.0;
        // SAFETY: both events are live, and the pointer is to a local.
        unsafe { call!(self.context.api, cuEventElapsedTime(&mut milliseconds, start, end))? };
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    fn release(&mut self, stamp: Stamp) {
        self.free_stamps.push(stamp);
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let (api, _current) = (self.context.api, self.context.enter());
        // If the wait fails the context is lost, and nothing runs in it any more.
        // SAFETY: the stream is live.
        let _ = unsafe { (api.cuStreamSynchronize)(self.stream) };
        // SAFETY: the stream is idle, and nothing uses these again.
        unsafe {
            for &host in &self.mapped {
                let _ = (api.cuMemFreeHost)(host);
            }
            if let Some(pool) = self.pool {
                let _ = (api.cuMemPoolDestroy)(pool);
            }
            if self.owns_stream {
                self.unlist_stream();
                let _ = (api.cuStreamDestroy_v2)(self.stream);
            }
        }
    }
}
