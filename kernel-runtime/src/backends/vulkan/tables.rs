//! Keeps kernels' large constant tables in device memory. See [`abi::TABLE_TEXT`].

use std::collections::HashMap;
use std::sync::Arc;

use kernel_ir::abi;

use super::memory::Memory;
use super::spirv;
use super::stream::Stream;
use crate::base::Error;
use crate::driver::{Job, Span};

/// The most bytes that `vkCmdUpdateBuffer` takes.
const MAX_UPDATE: usize = 1 << 16;

/// By their contents, so that a kernel's variants and specializations share one copy.
#[derive(Default)]
pub(super) struct Tables(HashMap<Vec<u8>, Arc<Span>>);

impl Tables {
    /// Where the stream's later commands find the tables of a job's code, if it has any.
    pub fn upload(
        &mut self,
        job: &Job,
        memory: &mut Memory,
        stream: &Stream,
    ) -> Result<Option<Arc<Span>>, Error> {
        let bytes = decode(job.code().spirv);
        let bytes = bytes.ok_or_else(|| job.kernel.invalid("its tables are malformed"))?;
        if bytes.is_empty() {
            return Ok(None);
        }
        if let Some(span) = self.0.get(&bytes) {
            return Ok(Some(Arc::clone(span)));
        }
        let span = memory.allocate(stream, bytes.len() as u64)?;
        let (target, start) = memory.locate(span);
        let recorded = stream.defer(|device, buffer| {
            for (piece, at) in bytes.chunks(MAX_UPDATE).zip((start..).step_by(MAX_UPDATE)) {
                // SAFETY: the buffer is recording, and a piece is whole words inside the span.
                unsafe { device.cmd_update_buffer(buffer, target, at, piece) };
            }
        });
        recorded.inspect_err(|_| memory.free(stream, span))?;
        Ok(Some(Arc::clone(self.0.entry(bytes).or_insert(Arc::new(span)))))
    }

    /// Frees those that no pipeline holds.
    pub fn reclaim(&mut self, memory: &mut Memory, stream: &Stream) {
        for (_, span) in self.0.extract_if(|_, span| Arc::strong_count(span) == 1) {
            memory.free(stream, *span);
        }
    }
}

fn decode(module: &[u32]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for text in spirv::strings(module) {
        let digits = text.strip_prefix(abi::TABLE_TEXT.as_bytes()).unwrap_or_default();
        for word in digits.chunks(8) {
            bytes.extend(u32::from_str_radix(str::from_utf8(word).ok()?, 16).ok()?.to_le_bytes());
        }
    }
    Some(bytes)
}
