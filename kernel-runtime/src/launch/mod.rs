//! A kernel with its arguments, ready to be launched.

mod constants;
mod inspect;
mod results;
mod untyped;

pub use inspect::{Inspection, RemainingCheck};

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use kernel_ir::{Alternative, Layout, ParamKind, abi};

pub(crate) use self::untyped::grid_of;
use crate::driver::Job;
use crate::kernel::{KernelRef, Parsed};
use crate::queue::Use;
use crate::storage::Storage;
use crate::{AsSlice, AsSliceMut, Destination, Device, Element, Error, Kernel, Returns, Slice};

/// The number of threads or groups in a launch: a `usize`, `[usize; 2]` or `[usize; 3]`, x first.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a grid",
    label = "expected `usize`, `[usize; 2]` or `[usize; 3]`"
)]
pub trait GridSize: Element + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        fn xyz(self) -> [usize; 3];
    }
}

impl GridSize for usize {}
impl GridSize for [usize; 2] {}
impl GridSize for [usize; 3] {}

impl sealed::Sealed for usize {
    fn xyz(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl sealed::Sealed for [usize; 2] {
    fn xyz(self) -> [usize; 3] {
        [self[0], self[1], 1]
    }
}

impl sealed::Sealed for [usize; 3] {
    fn xyz(self) -> [usize; 3] {
        self
    }
}

/// A kernel and its arguments: what calling a `#[kernel]` function gives. `R` is the kernel's
/// return type.
///
/// It keeps its buffers alive and borrows nothing.
#[must_use = "a kernel does not run until `.launch(&device, n)` is called"]
pub struct Launch<R = ()> {
    pub(crate) arguments: Arguments,
    returns: PhantomData<fn() -> R>,
}

impl<R: Returns> Launch<R> {
    /// Queues exactly `size` threads on `device`, and waits only if the kernel returns a value.
    ///
    /// That value is thread 0's, or all the threads' combined if the kernel has `reduce`. With no
    /// threads a sum is zero, and anything else is [`Error::NoValue`].
    ///
    /// A launch that waits reports a panic in the kernel. Otherwise [`Device::sync`] does, and so does
    /// reading a buffer that the kernel could write.
    ///
    /// ```
    /// use kernel_runtime::prelude::*;
    ///
    /// #[kernel(reduce = sum)]
    /// fn dot(x: &[f32], y: &[f32]) -> f32 {
    ///     x[grid::index()] * y[grid::index()]
    /// }
    ///
    /// let device = Device::best()?;
    /// let x = device.upload(&[1.0f32, 2.0, 3.0])?;
    /// assert_eq!(dot(&x, &x).launch(&device, x.len())?, 14.0);
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    pub fn launch(&self, device: &Device, size: impl GridSize) -> Result<R, Error> {
        self.run(device, size.xyz())
    }

    /// Like [`launch`](Self::launch), but leaves the value on the device and does not wait.
    pub fn launch_into(
        &self,
        device: &Device,
        size: impl GridSize,
        into: impl Destination<R>,
    ) -> Result<(), Error> {
        let mut buffers = Vec::new();
        into.append_to(&mut buffers);
        self.arguments.submit_into(device, size.xyz(), &buffers)
    }

    /// Has the driver compile the kernel now, with its specialization constants as they are set, so
    /// that no launch has to wait for that.
    pub fn prepare(&self, device: &Device) -> Result<(), Error> {
        self.arguments.prepare(device)
    }

    fn run(&self, device: &Device, size: [usize; 3]) -> Result<R, Error> {
        if R::COUNT == 0 {
            return self.arguments.submit(device, size).map(|()| R::read(&[]));
        }
        self.arguments.evaluate(device, size).map(|bytes| R::read(&bytes))
    }
}

impl<R> Launch<R> {
    #[doc(hidden)]
    pub fn __arguments(&mut self) -> &mut Arguments {
        &mut self.arguments
    }
}

impl<R> fmt::Debug for Launch<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.arguments.kernel.name();
        f.debug_struct("Launch").field("kernel", &kernel).finish_non_exhaustive()
    }
}

/// A group kernel and its arguments: what calling a `#[kernel(group = ..)]` function gives.
///
/// It keeps its buffers alive and borrows nothing.
#[must_use = "a kernel does not run until `.launch_groups(&device, n)` is called"]
pub struct GroupLaunch<R = ()>(pub(crate) Launch<R>);

impl<R: Returns> GroupLaunch<R> {
    /// Queues `count` whole groups on `device`. Values and panics are as for [`Launch::launch`].
    pub fn launch_groups(&self, device: &Device, count: impl GridSize) -> Result<R, Error> {
        self.0.run(device, self.0.arguments.threads(count.xyz()))
    }

    /// Like [`launch_groups`](Self::launch_groups), but leaves the value on the device and does not wait.
    pub fn launch_groups_into(
        &self,
        device: &Device,
        count: impl GridSize,
        into: impl Destination<R>,
    ) -> Result<(), Error> {
        self.0.launch_into(device, self.0.arguments.threads(count.xyz()), into)
    }

    /// See [`Launch::prepare`].
    pub fn prepare(&self, device: &Device) -> Result<(), Error> {
        self.0.prepare(device)
    }
}

impl<R> GroupLaunch<R> {
    #[doc(hidden)]
    pub fn __arguments(&mut self) -> &mut Arguments {
        &mut self.0.arguments
    }
}

impl<R> fmt::Debug for GroupLaunch<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.0.arguments.kernel.name();
        f.debug_struct("GroupLaunch").field("kernel", &kernel).finish_non_exhaustive()
    }
}

/// Packs a kernel's arguments, in the order of its parameters.
#[derive(Clone)]
pub struct Arguments {
    kernel: KernelRef,
    /// The first argument that disagrees with the signature.
    refusal: Option<Box<Error>>,
    given: usize,
    block: Block,
    bindings: Bindings,
    longest_slice: usize,
    /// Bytes, which may depend on the specialization constants.
    group_memory: u64,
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

/// The element type that a launcher passes.
#[derive(Clone, Copy)]
struct HostType {
    size: usize,
    align: usize,
    layout: fn() -> Layout,
}

impl HostType {
    #[inline]
    fn of<T: Element>() -> HostType {
        HostType { size: size_of::<T>(), align: align_of::<T>(), layout: T::layout }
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
        let parsed = kernel.parsed().ok();
        let mut block = Block::new(parsed.map_or(0, |parsed| parsed.block_size));
        if let Some(parsed) = parsed.filter(|parsed| parsed.has_defaults) {
            parsed.module.signature.write_defaults(block.at(0));
        }
        let group_memory = parsed.map_or(0, |parsed| parsed.group_memory);
        Arguments {
            kernel,
            refusal: None,
            given: 0,
            block,
            bindings: Bindings::default(),
            longest_slice: 0,
            group_memory,
            results: 0,
            may_alias: false,
        }
    }

    /// Passes an element.
    #[inline]
    pub fn value<T: Element>(mut self, value: T) -> Arguments {
        if let Some((_, offset)) = self.place(ParamKind::Value, HostType::of::<T>()) {
            value.encode(self.block.at(offset));
        }
        self
    }

    /// Passes a `&[T]`.
    #[inline]
    pub fn slice<T: Element>(mut self, slice: &(impl AsSlice<T> + ?Sized)) -> Arguments {
        self.bind(ParamKind::Slice, slice.as_slice());
        self
    }

    /// Passes a `&mut [T]`.
    #[inline]
    pub fn slice_mut<T: Element>(mut self, slice: &mut (impl AsSliceMut<T> + ?Sized)) -> Arguments {
        self.bind(ParamKind::SliceMut, slice.as_slice());
        self
    }

    /// Passes a slice of atomics, which hold `T`s.
    #[inline]
    pub fn atomics<T: Element>(mut self, slice: &mut (impl AsSliceMut<T> + ?Sized)) -> Arguments {
        self.bind(ParamKind::Atomic, slice.as_slice());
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
    fn bind<T: Element>(&mut self, kind: ParamKind, slice: Slice<'_, T>) {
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
        let param = self.kernel.parsed().ok()?.params.get(self.given);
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
        let Ok(parsed) = self.kernel.parsed() else { return false };
        let place = &parsed.params[self.given - 1];
        let (param, layout) = (&parsed.module.signature.params()[place.index], (host.layout)());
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

    /// The threads in a launch whose size counts threads, or the groups of a group kernel.
    pub(crate) fn threads(&self, count: [usize; 3]) -> [usize; 3] {
        let group = self.kernel.parsed().ok().and_then(|parsed| parsed.module.group);
        let size = group.filter(|group| group.lanes.is_none()).map_or([1; 3], |group| group.size);
        // A product that saturates is far too many groups, and is refused as such.
        [0, 1, 2].map(|i| count[i].saturating_mul(size[i] as usize))
    }

    /// Checks the arguments, and that the device suits the kernel.
    #[inline]
    fn check(&self, device: &Device, parsed: &Parsed) -> Result<(), Error> {
        let kernel = &self.kernel;
        // A wrong count explains a wrong type better than the other way round.
        if self.given != parsed.params.len() {
            let (takes, given) = (parsed.params.len(), self.given);
            let reason = format!("it takes {takes} arguments, but was given {given}");
            return Err(kernel.invalid(reason));
        }
        if let Some(refusal) = &self.refusal {
            return Err(Error::clone(refusal));
        }
        if let Some(stray) = self.bindings.iter().find(|bound| bound.storage.device() != device) {
            let param = &parsed.module.signature.params()[stray.param].name;
            let buffer = format!("argument `{param}` of kernel `{}`", kernel.name());
            return Err(Error::WrongDevice { buffer });
        }
        if self.may_alias {
            self.check_overlap(parsed)?;
        }
        self.check_device(device, parsed)
    }

    /// Checks that a device has what the kernel needs.
    #[inline]
    fn check_device(&self, device: &Device, parsed: &Parsed) -> Result<(), Error> {
        let kernel = &self.kernel;
        if let Some(target) = parsed.module.target
            && !device.capabilities().targets.contains(&target)
        {
            return Err(kernel.unsupported(format!("the target `{}`", target.name())));
        }
        if let Some(group) = parsed.module.group
            && let Some(missing) = device.capabilities().lack_for(group, self.group_memory)
        {
            return Err(kernel.unsupported(missing));
        }
        Ok(())
    }

    /// The variants for the best target that suits a device, and their bytes of group memory.
    #[inline]
    fn variants(&self, device: &Device, parsed: &Parsed) -> (Range<usize>, u64) {
        let (module, offer) = (&parsed.module, device.capabilities());
        for Alternative { target, variants, group_memory } in module.alternatives.iter().rev() {
            let group_memory = group_memory + self.group_memory.saturating_sub(parsed.sized_start);
            if offer.targets.contains(target) && group_memory <= offer.group_memory {
                return (variants.clone(), group_memory);
            }
        }
        let end = module.alternatives.first().map(|first| first.variants.start);
        (0..end.unwrap_or(self.kernel.variant_count()), self.group_memory)
    }

    /// Checks a launch of `size` threads, and says what it runs, unless it has no threads.
    #[inline]
    pub(crate) fn job(&self, device: &Device, size: [usize; 3]) -> Result<Option<Job<'_>>, Error> {
        let (kernel, parsed) = (&self.kernel, self.kernel.parsed()?);
        self.check(device, parsed)?;
        if self.results != parsed.results {
            return Err(kernel.invalid("it returns a value, which this launch has no place for"));
        }
        if size.contains(&0) {
            return Ok(None);
        }

        let largest = self.longest_slice.max(size[0]).max(size[1]).max(size[2]);
        let narrow = largest as u64 <= abi::NARROW_LIMIT
            && parsed.module.demands.iter().all(|demand| demand.is_met(self.block.bytes()));
        let (variants, group_memory) = self.variants(device, parsed);
        let variant = kernel.variant_for(variants, narrow);
        let Some(groups) = count_groups(size, kernel.code(variant).schedule.tile) else {
            return Err(Error::GridTooLarge { kernel: kernel.name().to_owned(), size });
        };
        let arguments = self.block.bytes();
        Ok(Some(Job { kernel, parsed, variant, size, groups, arguments, group_memory }))
    }

    /// The argument block of a job of these arguments, with its header blank.
    pub(crate) fn block(&self, job: &Job) -> &[u8] {
        &self.block.bytes()[..job.parsed.block_size]
    }

    pub(crate) fn uses(&self) -> impl Iterator<Item = Use> + Clone {
        self.bindings.iter().map(|bound| Use {
            buffer: bound.storage.id(),
            writes: bound.writes,
            overwrites: bound.overwrites,
        })
    }

    pub(crate) fn submit(&self, device: &Device, size: [usize; 3]) -> Result<(), Error> {
        let Some(job) = self.job(device, size)? else { return Ok(()) };
        // SAFETY: each argument was checked against the signature, and the bindings keep the slices
        // alive and are this device's.
        unsafe { device.queue().launch(&job, self.block(&job), self.uses()) }
    }
}

/// The groups on each axis, unless they or the threads are too many to count.
pub(crate) fn count_groups(size: [usize; 3], tile: [u32; 3]) -> Option<[u32; 3]> {
    size[0].checked_mul(size[1])?.checked_mul(size[2])?;
    let along = |axis: usize| u32::try_from(size[axis].div_ceil(tile[axis] as usize)).ok();
    Some([along(0)?, along(1)?, along(2)?])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::__private::{Schedule, Variant, Words, kernel};
    use crate::Backend;

    const fn variant(narrow: bool) -> Variant {
        const NO_CODE: &Words<[u8]> = &Words(*b"");
        let schedule = Schedule { group: [4, 1, 1], tile: [8, 1, 1], narrow };
        Variant { schedule, ptx: "", spirv: NO_CODE }
    }

    const IR: &str = "kernel k rooted param a: value u8 param y: slice_mut u32 entry { return }";
    const VARIANTS: &[Variant] = &[variant(false), variant(true)];
    static KERNEL: Kernel = kernel("k", IR, VARIANTS);

    #[test]
    fn arguments_that_disagree_with_the_signature_are_an_error() {
        let device = Device::new(Backend::Cpu).unwrap();
        let mut words = device.zeros::<u32>(1).unwrap();
        let mut bytes = device.zeros::<u8>(1).unwrap();
        let mut unaligned = device.zeros::<[u8; 4]>(1).unwrap();
        let first = || Arguments::new(&KERNEL).value(0u8);
        let cases = [
            (Arguments::new(&KERNEL).value([0u8; 999]).slice_mut(&mut words), "parameter `a`"),
            (first().slice_mut(&mut bytes), "passed a slice_mut of `u8`"),
            (first().slice_mut(&mut unaligned), "passed a slice_mut of `[u8; 4]`"),
            (first().slice(&words), "passed a slice of"),
            (first(), "was given 1"),
            (first().slice_mut(&mut words).value(0u8), "was given 3"),
        ];
        for (arguments, expected) in cases {
            let message = arguments.finish::<()>().launch(&device, 1).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn a_launch_checks_its_device_and_its_size() {
        let [device, other] = [(); 2].map(|()| Device::new(Backend::Cpu).unwrap());
        let mut y = device.zeros::<u32>(1).unwrap();
        let launch = Arguments::new(&KERNEL).value(0u8).slice_mut(&mut y).finish::<()>();
        assert!(matches!(launch.launch(&other, 0), Err(Error::WrongDevice { .. })));
        assert!(launch.launch(&device, [0, usize::MAX]).is_ok());
        for size in [[8 << 32, 1, 1], [1 << 31; 3]] {
            assert!(matches!(launch.launch(&device, size), Err(Error::GridTooLarge { .. })));
        }
    }

    #[test]
    fn a_fault_is_reported_once_and_its_slot_serves_again() {
        const IR: &str = r#"
            kernel count rooted
            param y: slice_mut u32
            source ^here "count.rs" 7 5
            site !bounds "no element " {usize} at ^here
            entry {
              %i = grid_index x
              %len = len @y
              %inside = ult %i, %len
              check %inside else !bounds(%i)
              %old: i32 = load @y[%i * 4]
              %new = add %old, 1_i32
              store @y[%i * 4] = %new
              return
            }"#;
        static COUNT: Kernel = kernel("count", IR, VARIANTS);

        let device = Device::new(Backend::Cpu).unwrap();
        let mut y = device.zeros::<u32>(2).unwrap();
        let launch = Arguments::new(&COUNT).slice_mut(&mut y).finish::<()>();
        launch.launch(&device, 3).unwrap();
        y.slice_mut(1..).fill(0).unwrap();
        let expected = "kernel `count` panicked at count.rs:7:5 in thread 2: no element 2";
        assert_eq!(y.to_vec().unwrap_err().to_string(), expected);

        y.fill(0).unwrap();
        (0..5000).for_each(|_| launch.launch(&device, 2).unwrap());
        assert_eq!(y.to_vec().unwrap(), [5000; 2]);
        assert_eq!(device.sync().unwrap_err().to_string(), expected);
        device.sync().unwrap();
    }

    #[test]
    fn the_narrow_variant_serves_only_narrow_launches() {
        assert_eq!([false, true].map(|narrow| KERNEL.variant_for(0..2, narrow)), [0, 1]);
    }

    #[test]
    fn dispatches_cover_each_group_once() {
        let (parsed, groups, limit) = (KERNEL.parsed().unwrap(), [7, 4, 3], [3, 4, 2]);
        let kernel = &KernelRef::Embedded(&KERNEL);
        let job = Job {
            kernel,
            parsed,
            variant: 0,
            size: [56, 4, 3],
            groups,
            arguments: &[],
            group_memory: 0,
        };
        let mut visits = [[[0; 7]; 4]; 3];
        let dispatch = |block: &mut [u8], count: [u32; 3]| {
            assert!((0..3).all(|axis| (1..=limit[axis]).contains(&count[axis])));
            let first = <[u32; 3]>::decode(&block[abi::FIRST_GROUP as usize..]);
            let [x, y, z] = [0, 1, 2].map(|i| first[i] as usize..(first[i] + count[i]) as usize);
            let rows = visits[z].iter_mut().flat_map(|plane| &mut plane[y.clone()]);
            rows.flat_map(|row| &mut row[x.clone()]).for_each(|visits| *visits += 1);
            Ok(())
        };
        job.split(limit, &mut [0; 64], dispatch).unwrap();
        assert_eq!(visits, [[[1; 7]; 4]; 3]);
    }
}
