//! Arguments whose types are checked when the program runs.

use std::fmt;
use std::sync::Arc;

use kernel_core::view::{Axes, View, ViewMut};
use kernel_ir::{Layout, ParamKind};

use super::image::argument::SharedImage;
use super::{AsSlice, Buffer, Slice, SliceMut, Storage};
use crate::base::{Element, Error, Value, Wire};
use crate::driver::Span;
use crate::queue::Part;

/// A value or a buffer, with its type, for a graph or for a kernel that was loaded from a module.
///
/// It is made with `into` from what a kernel takes: a [`Value`], a `&Buffer` or a `&mut Buffer`, a part or a view of one, an
/// `Option` of those, a table of buffers, a reference to an [image](crate::image) or a sampler. It keeps its buffers alive and
/// borrows nothing.
#[derive(Clone, PartialEq)]
pub struct Argument {
    /// The type of the value, or of the buffer's elements.
    pub(crate) layout: Layout,
    pub(crate) datum: Datum,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Datum {
    Value(Vec<u8>),
    Slice {
        region: Region,
        writable: bool,
    },
    Image {
        image: SharedImage,
        writable: bool,
    },
    /// The buffers of a table. With none, it also stands for a slice that is absent, or for a table's elements.
    Table(Vec<Region>),
    /// What several parameters of a signature take, or why it is no argument at all.
    Parts(Result<Vec<Argument>, String>),
}

/// Elements of a buffer, without their type.
#[derive(Clone)]
pub(crate) struct Region {
    pub storage: Arc<Storage>,
    /// Bytes from the start of the buffer.
    pub offset: usize,
    /// Bytes in an element.
    pub stride: usize,
    pub len: usize,
}

impl Region {
    pub fn part(&self) -> Part<'_> {
        self.storage.part(self.offset, self.len * self.stride)
    }
}

impl PartialEq for Region {
    fn eq(&self, other: &Region) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
            && (self.offset, self.stride, self.len) == (other.offset, other.stride, other.len)
    }
}

impl Argument {
    /// A value of a type that the program knows only from a signature.
    pub fn from_bytes(layout: &Layout, bytes: &[u8]) -> Result<Argument, Error> {
        if !(is_element(layout) || matches!(layout, Layout::Axes(1..=4)))
            || bytes.len() != layout.size() as usize
        {
            let reason = format!("{} bytes are not an element of type `{layout}`", bytes.len());
            return Err(Error::invalid_argument(reason));
        }
        Ok(Argument { layout: layout.clone(), datum: Datum::Value(bytes.to_vec()) })
    }

    /// A buffer's bytes as elements of a type that the program knows only from a signature. They must
    /// be a whole number of those, and aligned for them.
    pub fn cast(self, layout: &Layout) -> Result<Argument, Error> {
        let stride = layout.size() as usize;
        if let Datum::Slice { region, writable } = &self.datum
            && let Span { address, len, .. } = region.part().span
            && is_element(layout)
            && len.checked_rem(stride as u64) == Some(0)
            && (len == 0 || address.is_multiple_of(layout.align().into()))
        {
            let region = Region { stride, len: len as usize / stride, ..region.clone() };
            let datum = Datum::Slice { region, writable: *writable };
            return Ok(Argument { layout: layout.clone(), datum });
        }
        let given = spell(self.kind(), &self.layout, false);
        let reason = format!("this `{given}` is not a buffer of whole, aligned `{layout}`");
        Err(Error::invalid_argument(reason))
    }

    pub(crate) fn slice<T: Element>(slice: Slice<'_, T>, writable: bool) -> Argument {
        let datum = Datum::Slice { region: slice.region(), writable: writable || T::__HAS_ATOMICS };
        Argument { layout: T::layout(), datum }
    }

    fn parts<T: Element>(parts: Result<Vec<Argument>, Error>) -> Argument {
        Argument {
            layout: T::layout(),
            datum: Datum::Parts(parts.map_err(|error| error.to_string())),
        }
    }

    fn absent<T: Element>() -> Argument {
        Argument { layout: T::layout(), datum: Datum::Table(Vec::new()) }
    }

    fn axes<const D: usize>(axes: Axes<D>) -> Argument {
        Argument { layout: Layout::Axes(D as u32), ..[axes.shape, axes.strides].into() }
    }

    fn view<T: Element, const D: usize>(view: View<'_, T, D>, writable: bool) -> Argument {
        let parts = Slice::under(view)
            .map(|(slice, axes)| vec![Argument::slice(slice, writable), Argument::axes(axes)]);
        Argument::parts::<T>(parts)
    }

    /// `absent` stands in for the parts of `None`.
    fn optional<T: Element>(some: Option<Argument>, absent: Vec<Argument>) -> Argument {
        let flag = Argument::from(some.is_some());
        Argument::parts::<T>(Ok([vec![flag], some.map_or(absent, |some| vec![some])].concat()))
    }

    /// Why it cannot stand for a parameter of this kind and type, if it cannot.
    pub(crate) fn mismatch(&self, kind: ParamKind, layout: &Layout) -> Option<String> {
        let kind_suits = match self.datum {
            Datum::Value(_) => !kind.is_slice() && !kind.is_image(),
            Datum::Image { writable, .. } => kind.is_image() && (writable || !kind.is_writable()),
            Datum::Slice { writable, .. } => kind.is_slice() && (writable || !kind.is_writable()),
            Datum::Table(ref buffers) if buffers.is_empty() => kind.is_slice(),
            Datum::Table(_) => kind.is_slice() && *layout == Layout::Entry,
            Datum::Parts(_) => {
                return Some(
                    "takes one buffer or value, not a view, a table or an `Option` of one"
                        .to_owned(),
                );
            }
        };
        if kind_suits && self.layout.agrees_with(layout) {
            return None;
        }
        // The names of two structs do not show how they differ.
        let detailed = kind_suits;
        let (wanted, given) =
            (spell(kind, layout, detailed), spell(self.kind(), &self.layout, detailed));
        Some(format!("is `{wanted}`, but was given `{given}`"))
    }

    fn kind(&self) -> ParamKind {
        match self.datum {
            Datum::Value(_) => ParamKind::Value,
            Datum::Slice { writable: false, .. } | Datum::Table(_) | Datum::Parts(_) => {
                ParamKind::Slice
            }
            Datum::Slice { writable: true, .. } => ParamKind::SliceMut,
            Datum::Image { writable: false, .. } => ParamKind::Image,
            Datum::Image { writable: true, .. } => ParamKind::ImageMut,
        }
    }
}

fn is_element(layout: &Layout) -> bool {
    matches!(layout, Layout::Primitive(_) | Layout::Array(..) | Layout::Struct(_) | Layout::Enum(_))
}

/// The type that the host passes for a parameter.
fn spell(kind: ParamKind, layout: &Layout, detailed: bool) -> String {
    let element = if detailed { format!("{layout:#}") } else { layout.to_string() };
    match (kind.is_slice(), kind.is_writable()) {
        (false, false) if kind.is_image() => format!("&{element}"),
        (false, true) => format!("&mut {element}"),
        (false, false) => element,
        (true, false) => format!("&[{element}]"),
        (true, true) => format!("&mut [{element}]"),
    }
}

impl<T: Value> From<T> for Argument {
    fn from(value: T) -> Argument {
        let mut bytes = vec![0; T::__FOOTPRINT.size];
        value.encode(&mut bytes);
        Argument { layout: T::layout(), datum: Datum::Value(bytes) }
    }
}

macro_rules! slices {
    ($($slice:ty => $writable:literal,)*) => {$(
        impl<T: Element> From<$slice> for Argument {
            fn from(slice: $slice) -> Argument {
                Argument::slice(slice.whole(), $writable)
            }
        }

        impl<T: Element> From<Option<$slice>> for Argument {
            fn from(slice: Option<$slice>) -> Argument {
                Argument::optional::<T>(slice.map(Argument::from), vec![Argument::absent::<T>()])
            }
        }
    )*};
}

slices! {
    &Buffer<T> => false,
    &mut Buffer<T> => true,
    Slice<'_, T> => false,
    &Slice<'_, T> => false,
    SliceMut<'_, T> => true,
    &SliceMut<'_, T> => false,
    &mut SliceMut<'_, T> => true,
}

macro_rules! views {
    ($($view:ident: |$name:ident| $shared:expr, $writable:literal;)*) => {$(
        impl<T: Element, const D: usize> From<$view<'_, T, D>> for Argument {
            fn from($name: $view<'_, T, D>) -> Argument {
                Argument::view($shared, $writable)
            }
        }

        impl<T: Element, const D: usize> From<Option<$view<'_, T, D>>> for Argument {
            fn from(view: Option<$view<'_, T, D>>) -> Argument {
                let absent = vec![Argument::absent::<T>(), Argument::axes(Axes::dense([0; D]))];
                Argument::optional::<T>(view.map(Argument::from), absent)
            }
        }
    )*};
}

views! {
    View: |view| view, false;
    ViewMut: |view| view.as_view(), true;
}

impl Argument {
    /// A table of buffers, for a parameter of type `&[&[T]]`.
    pub fn table<T: Element>(buffers: &[impl AsSlice<T>]) -> Argument {
        let datum = Datum::Table(buffers.iter().map(|buffer| buffer.as_slice().region()).collect());
        Argument::parts::<T>(Ok(vec![
            Argument { layout: Layout::Entry, datum },
            Argument::absent::<T>(),
        ]))
    }
}

impl fmt::Debug for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Argument({})", spell(self.kind(), &self.layout, false))
    }
}
