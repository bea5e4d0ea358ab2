//! A kernel with its arguments, ready to be launched.

mod borrowed;
mod builder;
mod constants;
mod grid;
mod indirect;
mod inspect;
mod results;
mod specializations;
#[cfg(test)]
mod tests;
mod untyped;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use kernel_ir::{Alternative, Layout, ParamKind, abi};

pub use self::builder::{GridSize, GroupLaunch, Launch};
pub use self::inspect::{Inspection, RemainingCheck};
pub(crate) use self::specializations::{Purpose, Specializations};
pub(crate) use self::untyped::grid_of;
use crate::api::{AsSlice, AsSliceMut, Device, Region, Returns, Slice, Storage};
use crate::backends::vulkan::is_worth_staging;
use crate::base::{Decoded, Element, Error, Kernel, KernelRef, Value, Wire};
use crate::driver::{Capabilities, Job};
use crate::queue::Use;

/// Packs a kernel's arguments, in the order of its parameters.
#[derive(Clone)]
pub struct Arguments {
    kernel: KernelRef,
    /// The first argument that disagrees with the signature.
    refusal: Option<Box<Error>>,
    given: usize,
    block: Block,
    bindings: Bindings,
    /// The buffers of the tables, each with the position of its table's entries in the signature.
    tables: Vec<(usize, Region)>,
    longest_slice: usize,
    /// The baseline's bytes, which may depend on the specialization constants.
    pub(crate) group_memory: u64,
    /// How many of the fields of the return value have a place.
    results: usize,
    /// Whether slices may overlap, because borrowing has not kept them apart.
    may_alias: bool,
}

/// A buffer that an argument refers to.
#[derive(Clone)]
struct Binding {
    storage: Arc<Storage>,
    /// A position in the signature.
    param: usize,
    writes: bool,
    /// See [`Use::overwrites`].
    overwrites: bool,
}

/// The usual few need no allocation.
#[derive(Clone, Default)]
struct Bindings {
    first: [Option<Binding>; 4],
    more: Vec<Binding>,
}

impl Bindings {
    #[inline]
    fn push(&mut self, binding: Binding) {
        match self.first.iter_mut().find(|place| place.is_none()) {
            Some(place) => *place = Some(binding),
            None => self.more.push(binding),
        }
    }

    fn last_mut(&mut self) -> &mut Binding {
        self.first.iter_mut().flatten().chain(&mut self.more).last().expect("one was pushed")
    }

    fn iter(&self) -> impl Iterator<Item = &Binding> + Clone {
        self.first.iter().flatten().chain(&self.more)
    }
}

/// The argument block, with its header blank.
#[derive(Clone)]
enum Block {
    Inline([u8; Block::INLINE_SIZE]),
    Boxed(Box<[u8]>),
}

impl Block {
    const INLINE_SIZE: usize = abi::PUSH_SIZE as usize;

    #[inline]
    fn new(size: usize) -> Block {
        match size {
            ..=Block::INLINE_SIZE => Block::Inline([0; Block::INLINE_SIZE]),
            _ => Block::Boxed(vec![0; size].into()),
        }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Block::Inline(bytes) => bytes,
            Block::Boxed(bytes) => bytes,
        }
    }

    #[inline]
    fn at(&mut self, offset: usize) -> &mut [u8] {
        match self {
            Block::Inline(bytes) => &mut bytes[offset..],
            Block::Boxed(bytes) => &mut bytes[offset..],
        }
    }
}

/// The type that a launcher passes, or its elements'.
#[derive(Clone, Copy)]
struct HostType {
    size: usize,
    align: usize,
    layout: fn() -> Layout,
}

impl HostType {
    #[inline]
    fn of<T: Value>() -> HostType {
        HostType { size: T::__FOOTPRINT.size, align: T::__FOOTPRINT.align, layout: T::layout }
    }
}

impl Arguments {
    /// Starts with no arguments.
    #[inline]
    pub fn new(kernel: &'static Kernel) -> Arguments {
        Arguments::of(KernelRef::Embedded(kernel))
    }

    #[inline]
    pub(crate) fn of(kernel: KernelRef) -> Arguments {
        let decoded = kernel.decoded().ok();
        let mut block = Block::new(decoded.map_or(0, |decoded| decoded.block_size));
        if let Some(decoded) = decoded.filter(|decoded| decoded.has_defaults) {
            decoded.artifact.signature.write_defaults(block.at(0));
        }
        let group_memory = decoded.map_or(0, |decoded| decoded.group_memory);
        Arguments {
            kernel,
            refusal: None,
            given: 0,
            block,
            bindings: Bindings::default(),
            tables: Vec::new(),
            longest_slice: 0,
            group_memory,
            results: 0,
            may_alias: false,
        }
    }

    /// Passes a value.
    #[inline]
    pub fn value<T: Value>(self, value: T) -> Arguments {
        self.value_at(&value)
    }

    #[inline]
    pub(crate) fn value_at<T: Value>(mut self, value: &T) -> Arguments {
        if let Some((_, offset)) = self.place(ParamKind::Value, HostType::of::<T>()) {
            value.encode(self.block.at(offset));
        }
        self
    }

    /// Passes a `&[T]`.
    #[inline]
    pub fn slice<T: Element>(mut self, slice: &(impl AsSlice<T> + ?Sized)) -> Arguments {
        self.bind(slice.as_slice(), false);
        self
    }

    /// Passes a `&mut [T]`, or a slice of atomics that hold `T`s.
    #[inline]
    pub fn slice_mut<T: Element>(mut self, slice: &mut (impl AsSliceMut<T> + ?Sized)) -> Arguments {
        self.bind(slice.as_slice(), true);
        self
    }

    /// Ends the list of a group kernel.
    #[inline]
    pub fn finish_groups<R: Returns>(self) -> GroupLaunch<R> {
        GroupLaunch(self.finish())
    }

    /// Ends the list. A mistake in it is reported by the launch.
    #[inline]
    pub fn finish<R: Returns>(self) -> Launch<R> {
        Launch { arguments: self, returns: PhantomData }
    }

    #[inline]
    fn bind<T: Element>(&mut self, slice: Slice<'_, T>, is_exclusive: bool) {
        let kind =
            if is_exclusive || T::__HAS_ATOMICS { ParamKind::SliceMut } else { ParamKind::Slice };
        self.may_alias |= T::__HAS_ATOMICS;
        let Some((index, offset)) = self.place(kind, HostType::of::<T>()) else { return };
        let (storage, address) = (Arc::clone(slice.storage()), slice.part().span.address);
        self.put_slice(index, kind, offset, storage, address, slice.len());
    }

    #[inline]
    fn put_slice(
        &mut self,
        param: usize,
        kind: ParamKind,
        offset: usize,
        storage: Arc<Storage>,
        address: u64,
        len: usize,
    ) {
        address.encode(self.block.at(offset));
        len.encode(self.block.at(offset + abi::SLICE_LEN as usize));
        self.longest_slice = self.longest_slice.max(len);
        self.may_alias |= storage.has_aliases();
        self.bindings.push(Binding {
            storage,
            param,
            writes: kind.is_writable(),
            overwrites: false,
        });
    }

    /// The next parameter's position and offset, if it has this kind and element layout. The kernel's
    /// bounds checks count in its own element size, so they protect memory only if the host agrees.
    #[inline]
    fn place(&mut self, kind: ParamKind, host: HostType) -> Option<(usize, usize)> {
        let param = self.kernel.decoded().ok()?.params.get(self.given);
        self.given += 1;
        let param = param?;
        let place = (param.index, param.offset);
        let is_usual = (param.kind, param.size, param.align) == (kind, host.size, host.align)
            && !param.unconfirmed.load(Ordering::Relaxed);
        (is_usual || self.confirm(kind, host)).then_some(place)
    }

    /// Compares the last argument with its parameter in full, and refuses it if they differ.
    #[cold]
    fn confirm(&mut self, kind: ParamKind, host: HostType) -> bool {
        let Ok(decoded) = self.kernel.decoded() else { return false };
        let place = &decoded.params[self.given - 1];
        let (param, layout) = (&decoded.artifact.signature.params()[place.index], (host.layout)());
        if (place.kind, place.size) == (kind, host.size) && param.layout.agrees_with(&layout) {
            place.unconfirmed.store(false, Ordering::Relaxed);
            return true;
        }
        self.refuse(format!(
            "parameter `{}` was compiled as a {} of `{:#}`, but the host passed a {} of `{layout:#}`",
            param.name,
            param.kind.name(),
            param.layout,
            kind.name(),
        ));
        false
    }

    fn refuse(&mut self, reason: String) {
        self.refusal.get_or_insert_with(|| Box::new(self.kernel.invalid(reason)));
    }

    /// Checks the arguments, and that the device suits the kernel.
    #[inline]
    fn check(&self, device: &Device, decoded: &Decoded) -> Result<(), Error> {
        let kernel = &self.kernel;
        // A wrong count explains a wrong type better than the other way round.
        if self.given != decoded.params.len() {
            return Err(self.wrong_count(decoded));
        }
        if let Some(refusal) = &self.refusal {
            return Err(Error::clone(refusal));
        }
        if let Some(stray) = self.bindings.iter().find(|bound| bound.storage.device() != device) {
            let param = &decoded.artifact.signature.params()[stray.param].name;
            let buffer = format!("argument `{param}` of kernel `{}`", kernel.name());
            return Err(Error::WrongDevice { buffer });
        }
        decoded.views.iter().try_for_each(|view| self.check_view(view))?;
        if self.may_alias {
            self.check_overlap(decoded)?;
        }
        self.check_device(device.capabilities(), decoded)
    }

    #[cold]
    fn wrong_count(&self, decoded: &Decoded) -> Error {
        let (params, given) = (decoded.artifact.signature.passed(), self.given);
        let mut reason = format!("it takes {} arguments, but was given {given}", params.len());
        if params.iter().any(|param| param.name.contains('.')) {
            let names =
                Vec::from_iter(params.iter().map(|param| format!("`{}`", param.name))).join(", ");
            reason += &format!(
                "; a view, a table or an `Option` counts as its parts, and the kernel's are {names}"
            );
        }
        self.kernel.invalid(reason)
    }

    /// Checks that a device has what the kernel needs.
    #[inline]
    pub(super) fn check_device(
        &self,
        offer: &Capabilities,
        decoded: &Decoded,
    ) -> Result<(), Error> {
        let kernel = &self.kernel;
        if let Some(target) = decoded.artifact.target
            && !offer.targets.contains(&target)
        {
            return Err(kernel.unsupported(format!("the target `{}`", target.name())));
        }
        if let Some(group) = decoded.artifact.group
            && let Some(missing) = offer.lack_for(group, self.group_memory)
        {
            return Err(kernel.unsupported(missing));
        }
        Ok(())
    }

    /// The variants for the best target that suits a device, and their bytes of group memory.
    #[inline]
    pub(super) fn for_target(
        &self,
        offer: &Capabilities,
        decoded: &Decoded,
    ) -> (Range<usize>, u64) {
        let artifact = &decoded.artifact;
        let sized = self.group_memory.saturating_sub(artifact.lengths.sized_start);
        let suits = |it: &&Alternative| {
            offer.targets.contains(&it.target)
                && it.group_memory + sized <= offer.group_memory
                && (!offer.stages_tiles
                    || is_worth_staging(&self.kernel, artifact, it, sized, offer))
        };
        match artifact.alternatives.iter().rfind(suits) {
            Some(best) => (best.variants.clone(), best.group_memory + sized),
            None => (artifact.baseline(), self.group_memory),
        }
    }

    /// Those of them that are for the views' strides.
    #[inline]
    fn variants(&self, device: &Device, decoded: &Decoded) -> (Range<usize>, u64) {
        let (mut variants, group_memory) = self.for_target(device.capabilities(), decoded);
        if !decoded.views.is_empty() {
            let are_unit = decoded.views.iter().all(|view| self.has_unit_stride(view));
            variants = decoded.artifact.for_strides(variants, are_unit);
        }
        (variants, group_memory)
    }

    /// A job that serves only to have a variant compiled.
    pub(super) fn any_job(&self, variant: usize, group_memory: u64) -> Result<Job<'_>, Error> {
        let (kernel, decoded, arguments) =
            (&self.kernel, self.kernel.decoded()?, self.block.bytes());
        let (size, groups) = ([1; 3], [1; 3]);
        Ok(Job { kernel, decoded, variant, size, groups, arguments, group_memory, count: None })
    }

    /// Checks a launch of `size` threads, and says what it runs, unless it has no threads.
    #[inline]
    pub(crate) fn job(&self, device: &Device, size: [usize; 3]) -> Result<Option<Job<'_>>, Error> {
        self.job_for(Purpose::Launch, device, size)
    }

    /// The same for any purpose.
    #[inline]
    pub(crate) fn job_for(
        &self,
        purpose: Purpose,
        device: &Device,
        size: [usize; 3],
    ) -> Result<Option<Job<'_>>, Error> {
        let (kernel, decoded) = (&self.kernel, self.kernel.decoded()?);
        self.check(device, decoded)?;
        if self.results != decoded.results {
            return Err(kernel.invalid("it returns a value, which this launch has no place for"));
        }
        if size.contains(&0) {
            return Ok(None);
        }

        let largest = self.longest_slice.max(size[0]).max(size[1]).max(size[2]);
        let (variants, group_memory) = self.variants(device, decoded);
        let variant = decoded.best_of(variants, |variant| {
            largest as u64 <= abi::NARROW_LIMIT
                && variant.admits(size.map(|it| it as u64), self.block.bytes())
                && device.specializations().admit(decoded, variant, self.block.bytes(), purpose)
        });
        let tile = decoded.artifact.variants[variant].schedule.tile;
        let Some(groups) = count_groups(size, tile) else {
            return Err(Error::GridTooLarge { kernel: kernel.name().to_owned(), size });
        };
        if let Some(group) = decoded.artifact.group.filter(|group| group.lanes.is_none())
            && (0..3).any(|axis| !size[axis].is_multiple_of(group.size[axis] as usize))
        {
            return Err(kernel.invalid("its grid must be a whole number of groups"));
        }
        let arguments = self.block.bytes();
        Ok(Some(Job {
            kernel,
            decoded,
            variant,
            size,
            groups,
            arguments,
            group_memory,
            count: None,
        }))
    }

    /// The argument block of a job of these arguments, with its header blank.
    pub(crate) fn block(&self, job: &Job) -> &[u8] {
        &self.block.bytes()[..job.decoded.block_size]
    }

    pub(crate) fn uses(&self) -> impl Iterator<Item = Use> + Clone {
        let tables = self.tables.iter().map(|(_, it)| Use {
            buffer: it.storage.id(),
            writes: false,
            overwrites: false,
        });
        self.bindings
            .iter()
            .map(|bound| Use {
                buffer: bound.storage.id(),
                writes: bound.writes,
                overwrites: bound.overwrites,
            })
            .chain(tables)
    }

    pub(crate) fn submit(&self, device: &Device, size: [usize; 3]) -> Result<(), Error> {
        let Some(job) = self.job(device, size)? else { return Ok(()) };
        // SAFETY: each argument was checked against the signature, and the bindings keep the slices
        // alive and are this device's.
        unsafe { device.queue_for(&job)?.launch(&job, self.block(&job), self.uses()) }
    }
}

/// The groups on each axis, unless they or the threads are too many to count.
pub(crate) fn count_groups(size: [usize; 3], tile: [u32; 3]) -> Option<[u32; 3]> {
    size[0].checked_mul(size[1])?.checked_mul(size[2])?;
    let along = |axis: usize| u32::try_from(size[axis].div_ceil(tile[axis] as usize)).ok();
    Some([along(0)?, along(1)?, along(2)?])
}
