//! How the queue's operations name buffers and their bytes.

use std::marker::PhantomData;

use crate::base::Error;
use crate::driver::Span;

/// Names a buffer. A device never reuses one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BufferId(pub(super) u64);

/// Bytes of a buffer, for its own device's queue. It borrows from the buffer, so they are live.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub buffer: BufferId,
    pub span: Span,
    /// Whether it is all of the buffer.
    pub whole: bool,
    elements: PhantomData<&'a Span>,
}

impl<'a> Part<'a> {
    /// The `len` bytes from `offset` on, among all of a buffer's `elements`.
    #[inline]
    pub fn new(buffer: BufferId, elements: &'a Span, offset: u64, len: u64) -> Self {
        let span = elements.part(offset, len);
        Part { buffer, span, whole: len == elements.len, elements: PhantomData }
    }

    /// The `len` bytes from `offset` on, as one step of an operation that the caller will log whole.
    pub fn within(self, offset: u64, len: u64) -> Self {
        Part { span: self.span.part(offset, len), whole: false, ..self }
    }

    /// Refuses a copy to bytes that it also reads.
    pub fn check_copy_to(self, to: Part<'_>) -> Result<(), Error> {
        if self.span.overlaps(to.span) {
            let reason = "the source and the destination of a copy overlap";
            return Err(Error::invalid_argument(reason.to_owned()));
        }
        Ok(())
    }
}
