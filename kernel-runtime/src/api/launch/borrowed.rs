//! Packs the arguments that are several parameters of a signature: views, tables of buffers, and `Option`s that borrow.

use kernel_core::view::{Axes, View};
use kernel_ir::{Layout, ParamKind, abi};

use super::{Arguments, HostType};
use crate::api::{Argument, AsSlice, Region, Slice};
use crate::base::{Element, Error, ViewPlacement, Wire, encode_all};

impl Arguments {
    #[inline]
    pub(crate) fn view<T: Element, const D: usize>(
        mut self,
        view: View<'_, T, D>,
        is_exclusive: bool,
    ) -> Arguments {
        let (slice, axes) = match Slice::under(view) {
            Ok(parts) => parts,
            Err(error) => {
                self.given += 2;
                self.refusal.get_or_insert(Box::new(error));
                return self;
            }
        };
        self.bind(slice, is_exclusive);
        let host =
            HostType { layout: || Layout::Axes(D as u32), ..HostType::of::<[[usize; D]; 2]>() };
        if let Some((_, offset)) = self.place(ParamKind::Value, host) {
            [axes.shape, axes.strides].encode(self.block.at(offset));
        }
        self
    }

    /// The kernel checks indices against the shape alone, so that must fit the slice. A module's caller may give any, and a
    /// graph's buffers change.
    pub(super) fn check_view(&self, view: &ViewPlacement) -> Result<(), Error> {
        let (count, word) =
            (view.axes as usize, |offset| abi::read(self.block.bytes(), offset, 8) as usize);
        let words = |first: u32| {
            [0, 1, 2, 3]
                .map(|at| if at < view.axes { word(view.shape + 8 * (first + at)) } else { 1 })
        };
        let (axes, len) =
            (Axes::new(words(0), words(view.axes)), word(view.slice + abi::SLICE_LEN));
        if axes.span().is_some_and(|span| span <= len) {
            return Ok(());
        }
        let (name, shape, strides) = (&view.name, &axes.shape[..count], &axes.strides[..count]);
        Err(self.kernel.invalid(format!("the view `{name}` of shape {shape:?} with strides {strides:?} does not fit {len} elements")))
    }

    /// One that is absent counts too.
    pub(super) fn has_unit_stride(&self, view: &ViewPlacement) -> bool {
        let word = |offset| abi::read(self.block.bytes(), offset, 8);
        word(view.shape + 8 * view.axes) == 1 || word(view.slice) == 0
    }

    /// Passes an `Option` that borrows.
    #[inline]
    pub fn optional<T>(
        self,
        option: Option<T>,
        pass: impl FnOnce(Arguments, T) -> Arguments,
    ) -> Arguments {
        let mut arguments = self.value(option.is_some());
        if let Some(some) = option {
            return pass(arguments, some);
        }
        if let Ok(decoded) = arguments.kernel.decoded()
            && let Some([flag, rest @ ..]) =
                decoded.artifact.signature.passed().get(arguments.given.wrapping_sub(1)..)
        {
            let is_part = |name: &str| {
                name.strip_prefix(&flag.name).is_some_and(|rest| rest.starts_with('.'))
            };
            arguments.given += rest.iter().take_while(|param| is_part(&param.name)).count();
        }
        arguments
    }

    /// Passes a `&[&[T]]`.
    pub fn table<T: Element>(mut self, buffers: &[impl AsSlice<T>]) -> Arguments {
        self.pass(&Argument::table(buffers));
        self
    }

    /// Fills in a table's entries, which are the parameter at a position, and its elements, which are the next.
    pub(super) fn put_table(&mut self, position: usize, buffers: &[Region]) -> Result<(), Error> {
        let kernel = self.kernel.clone();
        let [table, elements, ..] = &kernel.decoded()?.artifact.signature.params()[position..]
        else {
            unreachable!("the signature is verified")
        };
        let (name, device, stride) =
            (&table.name, buffers[0].storage.device(), elements.layout.size());
        if buffers.iter().any(|buffer| buffer.storage.device() != device) {
            return Err(Error::WrongDevice {
                buffer: format!("a buffer in argument `{name}` of kernel `{}`", kernel.name()),
            });
        } else if buffers.iter().any(|buffer| buffer.stride != stride as usize) {
            return Err(
                kernel.invalid(format!("the buffers of `{name}` must hold `{}`", elements.layout))
            );
        }
        let spans = || buffers.iter().map(|buffer| buffer.part().span).filter(|span| span.len > 0);
        let start =
            spans().map(|span| span.address).min().unwrap_or(buffers[0].part().span.address);
        let size = spans().map(|span| span.address - start + span.len).max().unwrap_or(0);
        if size > abi::MAX_TABLE_SPAN {
            return Err(kernel.unsupported(format!(
                "room to address the buffers of `{name}`, which lie {size} bytes apart"
            )));
        }
        let entries = Vec::from_iter(buffers.iter().map(|buffer| {
            let span = buffer.part().span;
            [if span.len > 0 { span.address - start } else { 0 }, buffer.len as u64]
        }));
        let mut bytes = vec![0; size_of_val(&entries[..])];
        encode_all(&entries, &mut bytes);
        let storage = Region::holding(device, &bytes)?.storage;

        let (address, len) =
            (storage.part(0, 0).span.address, size.div_ceil(u64::from(stride.max(1))));
        self.put_slice(
            position,
            ParamKind::Slice,
            table.offset as usize,
            storage,
            address,
            entries.len(),
        );
        [start, len].encode(self.block.at(elements.offset as usize));
        let longest = buffers.iter().map(|buffer| buffer.len).fold(len as usize, usize::max);
        self.longest_slice = self.longest_slice.max(longest);
        self.tables.extend(buffers.iter().map(|buffer| (position, buffer.clone())));
        Ok(())
    }
}
