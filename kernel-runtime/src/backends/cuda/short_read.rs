//! Copies a few words to the host with a kernel.
//!
//! Right after a launch, the driver's own copy to pinned memory is sometimes as quick, and sometimes several microseconds
//! slower, for seconds at a time. A second launch is steady.

use std::ptr;

use super::api::call;
use super::context::Context;
use super::module::Module;
use super::{Cuda, MAPPED};
use crate::base::Error;
use crate::driver::Span;

/// One group has a thread for each word.
const MAX_LEN: u64 = 4 << 10;

const PTX: &str = "
.version 4.0
.target sm_50
.address_size 64

.visible .entry copy_words(.param .align 8 .b8 arguments[16])
{
    .reg .b64 %from, %to;
    .reg .b32 %thread, %word;
    ld.param.b64 %from, [arguments];
    ld.param.b64 %to, [arguments+8];
    mov.u32 %thread, %tid.x;
    mad.wide.u32 %from, %thread, 4, %from;
    mad.wide.u32 %to, %thread, 4, %to;
    ld.global.b32 %word, [%from];
    st.global.b32 [%to], %word;
    ret;
}
";

/// The driver may wait for running kernels as it loads this, so a read with a time limit must not be what asks.
pub(super) fn load(context: Context) -> Result<Module, Error> {
    Module::own(context, PTX, "copy_words")
}

impl Cuda {
    /// Queues a copy, if it is such a read.
    ///
    /// # Safety
    ///
    /// As for [`Driver::copy`](crate::driver::Driver::copy), and the context is current.
    pub(super) unsafe fn short_read(&self, from: Span, to: Span) -> Option<Result<(), Error>> {
        let suits = to.allocation == MAPPED
            && to.len <= MAX_LEN
            && (from.address | to.address | to.len).is_multiple_of(4);
        // At other times the kernel might have to wait for another stream's to leave it room.
        let entry =
            self.word_copier.as_ref().filter(|_| suits && self.has_just_launched.get())?.entry;
        let (mut arguments, words) = ([from.address, to.address], to.len as u32 / 4);
        let (mut block, extra) = (arguments.as_mut_ptr().cast(), ptr::null_mut());
        // SAFETY: the driver copies the block, and the caller vouches for its words.
        Some(unsafe {
            call!(
                self.context.api,
                cuLaunchKernel(entry, 1, 1, 1, words, 1, 1, 0, self.stream, &mut block, extra)
            )
        })
    }
}
