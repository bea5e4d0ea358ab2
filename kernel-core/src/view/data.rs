//! What a view refers to on the host: a slice, or a device's buffer. In a kernel it is always a slice, and the compiler's
//! `library/view.rs` stands for this file.

use std::any::Any;

use super::{Axes, View, ViewMut};

/// The runtime's handle to a buffer.
pub type Owner<'a> = &'a (dyn Any + Send + Sync);

pub(super) struct ViewData<'a, T>(Result<&'a [T], Owner<'a>>);

pub(super) struct ViewDataMut<'a, T>(Result<&'a mut [T], Owner<'a>>);

#[track_caller]
fn on_device() -> ! {
    panic!(
        "the host cannot index a view of a buffer; pass it to a kernel, or copy it with `to_vec` or `write`"
    )
}

impl<T> Clone for ViewData<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ViewData<'_, T> {}

impl<'a, T> ViewData<'a, T> {
    pub fn of(elements: &'a [T]) -> Self {
        ViewData(Ok(elements))
    }

    #[track_caller]
    pub fn element(self, index: usize) -> &'a T {
        let Ok(elements) = self.0 else { on_device() };
        &elements[index]
    }
}

impl<'a, T> ViewDataMut<'a, T> {
    pub fn of(elements: &'a mut [T]) -> Self {
        ViewDataMut(Ok(elements))
    }

    pub fn shared(&self) -> ViewData<'_, T> {
        ViewData(self.0.as_deref().map_err(|owner| *owner))
    }

    pub fn reborrow(&mut self) -> ViewDataMut<'_, T> {
        ViewDataMut(self.0.as_deref_mut().map_err(|owner| *owner))
    }

    #[track_caller]
    pub fn element(&mut self, index: usize) -> &mut T {
        let Ok(elements) = &mut self.0 else { on_device() };
        &mut elements[index]
    }
}

impl<'a, T, const D: usize> View<'a, T, D> {
    #[doc(hidden)]
    pub fn __of_buffer(owner: Owner<'a>, axes: Axes<D>) -> Self {
        View { data: ViewData(Err(owner)), axes }
    }

    /// The buffer, unless it is a view of the host's memory.
    #[doc(hidden)]
    pub fn __parts(&self) -> (Option<Owner<'a>>, Axes<D>) {
        (self.data.0.err(), self.axes)
    }
}

impl<'a, T, const D: usize> ViewMut<'a, T, D> {
    #[doc(hidden)]
    pub fn __of_buffer(owner: Owner<'a>, axes: Axes<D>) -> Self {
        ViewMut { data: ViewDataMut(Err(owner)), axes }
    }
}
