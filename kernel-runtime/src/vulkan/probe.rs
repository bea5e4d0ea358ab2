//! Runs a few instructions by themselves, to learn what Vulkan leaves to the driver.

use std::ffi::CString;

use ash::vk;

use super::Vulkan;
use crate::{Element, Error};

pub(super) const ENTRY: &str = "main";

impl Vulkan {
    /// Runs one group, of one subgroup if `lanes` are given, on a copy of `memory`, and copies that back.
    /// The push constants are its address and then the `arguments`.
    pub(super) fn probe(
        &mut self,
        words: &[u32],
        lanes: Option<u32>,
        memory: &mut [u8],
        arguments: &[u8],
    ) -> Result<(), Error> {
        let (mapped, len) = (self.memory.allocate_mapped(memory.len() as u64)?, memory.len());
        let mut pushed = [&[0; 8], arguments].concat();
        mapped.span.address.encode(&mut pushed);
        let entry = CString::new(ENTRY).expect("it has no zero");
        let (pipeline, layout) =
            (self.pipelines.create(words, &entry, lanes)?, self.pipelines.layout);
        // SAFETY: the mapping is new and has this length. The buffer is recording, and a probe keeps to its memory.
        unsafe {
            mapped.host.as_ptr().copy_from_nonoverlapping(memory.as_ptr(), len);
            self.stream.run(|device, buffer| {
                device.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, pipeline);
                device.cmd_push_constants(
                    buffer,
                    layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    &pushed,
                );
                device.cmd_dispatch(buffer, 1, 1, 1);
            })?;
        }
        self.stream.wait_idle()?;
        // SAFETY: the pipeline's one dispatch has finished.
        unsafe {
            self.context.device.destroy_pipeline(pipeline, None);
            mapped.host.as_ptr().copy_to_nonoverlapping(memory.as_mut_ptr(), len);
        }
        self.memory.free(&self.stream, mapped.span);
        Ok(())
    }
}
