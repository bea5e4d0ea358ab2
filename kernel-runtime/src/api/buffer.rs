//! Typed device memory, and parts of it.

use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use super::transfer::transfer;
use super::{AsSlice, Device, Region, Storage};
use crate::base::{Element, Error, Wire, encode_all};
use crate::queue::Part;

/// Elements in a device's memory, made by [`Device::upload`] or [`Device::zeros`].
///
/// Writes are queued, and reads wait for the queue. A buffer may be dropped while work that uses it
/// is in flight.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// let device = Device::best()?;
/// let mut buffer = device.upload(&[1u8, 2, 3, 4])?;
/// buffer.slice_mut(1..3).fill(9)?;
/// assert_eq!(buffer.to_vec()?, [1, 9, 9, 4]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub struct Buffer<T> {
    storage: Arc<Storage>,
    len: usize,
    element: PhantomData<T>,
}

/// Part of a [`Buffer`], for reading.
pub struct Slice<'a, T> {
    storage: &'a Arc<Storage>,
    start: usize,
    len: usize,
    element: PhantomData<&'a T>,
}

/// Part of a [`Buffer`], for reading and writing.
pub struct SliceMut<'a, T> {
    /// Made from an exclusive borrow of the buffer.
    slice: Slice<'a, T>,
}

impl<T: Element> Buffer<T> {
    pub(crate) fn zeros(device: &Device, len: usize) -> Result<Self, Error> {
        let buffer = Buffer::allocate(device, len)?;
        device.initialize(&mut || buffer.whole().region().fill(&[0]))?;
        Ok(buffer)
    }

    pub(crate) fn upload(device: &Device, values: &[T]) -> Result<Self, Error> {
        let mut buffer = Buffer::allocate(device, values.len())?;
        device.initialize(&mut || buffer.write(values))?;
        Ok(buffer)
    }

    pub(crate) fn allocate(device: &Device, len: usize) -> Result<Self, Error> {
        let storage = Storage::for_call(device, Layout::new::<T>(), len)?;
        Ok(Buffer { storage, len, element: PhantomData })
    }

    /// `storage` holds exactly `len` elements of this type.
    pub(crate) fn from_storage(storage: Arc<Storage>, len: usize) -> Self {
        Buffer { storage, len, element: PhantomData }
    }

    /// Lets the buffer be read again after a fault, as the launch left it. It also covers launches
    /// that are queued and have not yet run. [`Device::sync`] still reports the fault.
    pub fn clear_fault(&self) {
        self.storage.clear_fault();
    }

    pub(crate) fn whole(&self) -> Slice<'_, T> {
        Slice { storage: &self.storage, start: 0, len: self.len, element: PhantomData }
    }
}

impl<'a, T: Element> Slice<'a, T> {
    pub(crate) fn whole(&self) -> Slice<'a, T> {
        *self
    }

    pub(crate) fn storage(&self) -> &'a Arc<Storage> {
        self.storage
    }

    /// `len` elements, from the `start`th of a buffer that is seen as holding this type.
    pub(crate) fn of(storage: &'a Arc<Storage>, start: usize, len: usize) -> Self {
        Slice { storage, start, len, element: PhantomData }
    }

    pub(crate) fn start(&self) -> usize {
        self.start
    }

    /// As [`align_to`](Self::align_to), for any type.
    fn split_for<U: Element>(self) -> (Self, Slice<'a, U>, Self) {
        let middle = self.aligned(Layout::new::<U>());
        let count = |elements: usize| (elements * size_of::<T>()) / size_of::<U>().max(1);
        let aligned =
            Slice::of(self.storage, count(self.start + middle.start), count(middle.len()));
        (self.slice(..middle.start), aligned, self.slice(middle.end..))
    }

    pub(crate) fn region(&self) -> Region {
        let (storage, stride) = (Arc::clone(self.storage()), size_of::<T>());
        Region { storage, offset: self.start * stride, stride, len: self.len }
    }

    pub(crate) fn part(&self) -> Part<'a> {
        self.storage().part(self.start * size_of::<T>(), self.len * size_of::<T>())
    }

    /// The longest run of the elements that starts and ends where elements of `other` would.
    fn aligned(&self, other: Layout) -> Range<usize> {
        let (size, none) = (size_of::<T>(), 0..0);
        let origin = self.storage.part(0, 0).span.address;
        if size == 0 || other.size() == 0 || !origin.is_multiple_of(other.align() as u64) {
            return none;
        }
        let step = (1..=other.size()).find(|count| (count * size).is_multiple_of(other.size()));
        let step = step.unwrap_or(other.size());
        let (start, end) = (self.start.next_multiple_of(step), self.start + self.len);
        if start <= end { start - self.start..end - end % step - self.start } else { none }
    }

    /// Reads into uninitialised memory of the same length.
    fn read_plain(&self, values: &mut [MaybeUninit<T>]) -> Result<(), Error> {
        let len = size_of_val(values);
        // SAFETY: the same memory, and neither type asks anything of its bytes.
        let bytes = unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), len) };
        self.device().read(self.part(), bytes)
    }

    /// Reads elements whose bytes cannot be taken as they are.
    fn read_decoded(&self) -> Result<impl Iterator<Item = T>, Error> {
        let len = self.len * size_of::<T>();
        let mut bytes = host_vec::<u8>(len)?;
        self.device().read(self.part(), &mut bytes.spare_capacity_mut()[..len])?;
        // SAFETY: the read has written them.
        unsafe { bytes.set_len(len) };
        Ok((0..self.len).map(move |i| T::decode(&bytes[i * size_of::<T>()..])))
    }
}

impl<'a, T: Element> SliceMut<'a, T> {
    /// `slice` was made from an exclusive borrow.
    pub(crate) fn of_exclusive(slice: Slice<'a, T>) -> Self {
        SliceMut { slice }
    }

    pub(crate) fn whole(&self) -> Slice<'a, T> {
        self.slice
    }
}

/// The methods of all three types. A part of a `Slice` may outlive that `Slice`.
macro_rules! reading_methods {
    ($part:lifetime) => {
        /// The number of elements.
        pub fn len(&self) -> usize {
            self.whole().len
        }

        /// Whether there are no elements.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The device that holds the elements.
        pub fn device(&self) -> &Device {
            self.whole().storage().device()
        }

        /// Where the first element is: a `CUdeviceptr` on CUDA, and a `VkDeviceAddress` on Vulkan.
        /// See [`interop`](crate::interop).
        pub fn device_address(&self) -> u64 {
            self.whole().part().span.address
        }

        /// A copy on any device, as [`Buffer::transfer_from`] makes it.
        pub fn to_device(&self, device: &Device) -> Result<Buffer<T>, Error> {
            let mut copy = Buffer::allocate(device, self.len())?;
            copy.transfer_from(self).map(|()| copy)
        }

        /// The elements in `range`.
        ///
        /// # Panics
        ///
        /// If indexing a slice of this length by `range` would.
        #[track_caller]
        pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<$part, T> {
            let whole = self.whole();
            let range = resolve(range, whole.len);
            Slice::of(whole.storage, whole.start + range.start, range.len())
        }

        /// The elements before `mid`, and the rest.
        ///
        /// # Panics
        ///
        /// If `mid` is past the end.
        #[track_caller]
        pub fn split_at(&self, mid: usize) -> (Slice<$part, T>, Slice<$part, T>) {
            assert!(mid <= self.len(), "mid > len");
            (self.slice(..mid), self.slice(mid..))
        }

        /// Parts of `size` elements. The last may be shorter.
        ///
        /// # Panics
        ///
        /// If `size` is zero.
        #[track_caller]
        pub fn chunks(
            &self,
            size: usize,
        ) -> impl DoubleEndedIterator<Item = Slice<$part, T>> + ExactSizeIterator {
            assert!(size != 0, "chunk size must be non-zero");
            let whole = self.whole();
            (0..whole.len)
                .step_by(size)
                .map(move |start| whole.slice(start..start + size.min(whole.len - start)))
        }

        /// The same bytes as elements of another type, if [`align_to`](Self::align_to) would leave
        /// none over. Any bytes in a device's memory are a valid element.
        ///
        /// ```
        /// # use kernel_runtime::prelude::*;
        /// let floats = Device::best()?.upload(&[1.0f32, 2.0, 3.0])?;
        /// assert_eq!(floats.cast::<u32>().unwrap().to_vec()?[0], 1f32.to_bits());
        /// assert!(floats.cast::<[f32; 2]>().is_none());
        /// # Ok::<(), kernel_runtime::Error>(())
        /// ```
        pub fn cast<U: Element>(&self) -> Option<Slice<$part, U>> {
            let (head, middle, tail) = self.align_to();
            (head.is_empty() && tail.is_empty()).then_some(middle)
        }

        /// Splits off the elements at each end that keep the rest from being seen as `U`s. A `U`
        /// lies at a multiple of its size from the start of the buffer.
        pub fn align_to<U: Element>(&self) -> (Slice<$part, T>, Slice<$part, U>, Slice<$part, T>) {
            const {
                assert!(
                    T::__HAS_ATOMICS || !U::__HAS_ATOMICS,
                    "atomics can be written; use `cast_mut`"
                );
            }
            self.whole().split_for()
        }

        /// Waits for the device and returns the elements, or the fault that poisons the buffer.
        pub fn to_vec(&self) -> Result<Vec<T>, Error> {
            let slice = self.whole();
            let mut values = host_vec(slice.len)?;
            if T::__PLAIN {
                slice.read_plain(&mut values.spare_capacity_mut()[..slice.len])?;
                // SAFETY: the read has written every byte, and any bytes are a plain element.
                unsafe { values.set_len(slice.len) };
            } else {
                values.extend(slice.read_decoded()?);
            }
            Ok(values)
        }

        /// As [`to_vec`](Self::to_vec), into `values`, which must have the same length.
        pub fn read_into(&self, values: &mut [T]) -> Result<(), Error> {
            let slice = self.whole();
            same_length(slice.len, values.len())?;
            if T::__PLAIN {
                // SAFETY: only initialised bytes are written, and any bytes are a plain element.
                slice.read_plain(unsafe { &mut *(&raw mut *values as *mut [MaybeUninit<T>]) })
            } else {
                values.iter_mut().zip(slice.read_decoded()?).for_each(|(to, value)| *to = value);
                Ok(())
            }
        }
    };
}

macro_rules! writing_methods {
    () => {
        /// The elements in `range`, for writing.
        ///
        /// # Panics
        ///
        /// If indexing a slice of this length by `range` would.
        #[track_caller]
        pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
            SliceMut { slice: self.slice(range) }
        }

        /// As [`cast`](Self::cast), for writing.
        pub fn cast_mut<U: Element>(&mut self) -> Option<SliceMut<'_, U>> {
            let (head, slice, tail) = self.whole().split_for();
            (head.is_empty() && tail.is_empty()).then_some(SliceMut { slice })
        }

        /// As [`split_at`](Self::split_at), for writing. One launch can take both parts.
        ///
        /// ```
        /// # use kernel_runtime::prelude::*;
        /// let mut buffer = Device::best()?.upload(&[1u8, 2, 0, 0])?;
        /// let (first, mut second) = buffer.split_at_mut(2);
        /// second.copy_from(&first)?;
        /// assert_eq!(buffer.to_vec()?, [1, 2, 1, 2]);
        /// # Ok::<(), kernel_runtime::Error>(())
        /// ```
        #[track_caller]
        pub fn split_at_mut(&mut self, mid: usize) -> (SliceMut<'_, T>, SliceMut<'_, T>) {
            let (first, second) = self.split_at(mid);
            (SliceMut { slice: first }, SliceMut { slice: second })
        }

        /// As [`chunks`](Self::chunks), for writing.
        #[track_caller]
        pub fn chunks_mut(
            &mut self,
            size: usize,
        ) -> impl DoubleEndedIterator<Item = SliceMut<'_, T>> + ExactSizeIterator {
            self.chunks(size).map(|slice| SliceMut { slice })
        }

        /// Overwrites the elements with `values`, which must have the same length.
        pub fn write(&mut self, values: &[T]) -> Result<(), Error> {
            same_length(values.len(), self.len())?;
            let len = size_of_val(values);
            if T::__PLAIN {
                // SAFETY: a plain element has no padding, so every byte is initialised.
                let bytes = unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), len) };
                return self.whole().region().write(bytes);
            }
            let mut bytes = host_vec(len)?;
            bytes.resize(len, 0);
            encode_all(values, &mut bytes);
            self.whole().region().write(&bytes)
        }

        /// Sets every element to `value`.
        pub fn fill(&mut self, value: T) -> Result<(), Error> {
            let mut pattern = vec![0; size_of::<T>()];
            value.encode(&mut pattern);
            self.whole().region().fill(&pattern)
        }

        /// Overwrites the elements with those of `source`, which must have the same length and
        /// device. If `source` is poisoned by a fault, this buffer becomes so too.
        pub fn copy_from(&mut self, source: &(impl AsSlice<T> + ?Sized)) -> Result<(), Error> {
            let source = source.as_slice();
            if source.device() != self.device() {
                return Err(Error::WrongDevice { buffer: "the source of the copy".to_owned() });
            }
            same_length(source.len, self.len())?;
            self.whole().region().copy_from(&source.region())
        }

        /// As [`copy_from`](Self::copy_from), from any device. If that is another, this waits for it
        /// as a read does, and fails with the fault that poisons `source`.
        pub fn transfer_from(&mut self, source: &(impl AsSlice<T> + ?Sized)) -> Result<(), Error> {
            let source = source.as_slice();
            if source.device() == self.device() {
                return self.copy_from(&source);
            }
            same_length(source.len, self.len())?;
            transfer((source.device(), source.part()), (self.device(), self.whole().part()))
        }
    };
}

impl<T: Element> Buffer<T> {
    reading_methods!('_);
    writing_methods!();
}

impl<'a, T: Element> Slice<'a, T> {
    reading_methods!('a);
}

impl<T: Element> SliceMut<'_, T> {
    reading_methods!('_);
    writing_methods!();
}

impl<T> Clone for Slice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<'_, T> {}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, device) = (std::any::type_name::<T>(), self.storage.device().name());
        write!(f, "Buffer([{element}; {}] on {device})", self.len)
    }
}

impl<T> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, device) = (std::any::type_name::<T>(), self.storage.device().name());
        let (start, end) = (self.start, self.start + self.len);
        let all = self.storage.size().checked_div(size_of::<T>()).unwrap_or(end);
        write!(f, "Buffer([{element}; {all}] on {device})[{start}..{end}]")
    }
}

impl<T> fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.slice.fmt(f)
    }
}

#[track_caller]
fn resolve(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    // Indexing a real slice, which takes no memory, gives Rust's own checks and messages.
    let units = &[(); usize::MAX][..len];
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(start) => start.checked_add(1).expect("the range starts past `usize::MAX`"),
        Bound::Unbounded => 0,
    };
    let count = match range.end_bound() {
        Bound::Included(&end) => units[start..=end].len(),
        Bound::Excluded(&end) => units[start..end].len(),
        Bound::Unbounded => units[start..].len(),
    };
    start..start + count
}

pub(crate) fn same_length(from: usize, to: usize) -> Result<(), Error> {
    if from == to { Ok(()) } else { Err(Error::LengthMismatch { from, to }) }
}

/// An empty vector with room for `len` elements.
pub(crate) fn host_vec<T>(len: usize) -> Result<Vec<T>, Error> {
    let mut values = Vec::new();
    let bytes = len as u128 * size_of::<T>() as u128;
    match values.try_reserve_exact(len) {
        Ok(()) => Ok(values),
        Err(_) => Err(Error::out_of_memory(bytes, "the host's allocator refused")),
    }
}
