//! Compiles SPIR-V through the driver.

use std::ffi::CString;
use std::sync::Arc;

use ash::vk;
use kernel_ir::abi;

use super::context::Context;
use super::{Call, spirv};
use crate::Error;
use crate::driver::{Job, Programs};

pub(super) struct Pipelines {
    context: Arc<Context>,
    /// Every kernel's: push constants and nothing else.
    pub layout: vk::PipelineLayout,
    compiled: Programs<vk::Pipeline>,
}

impl Pipelines {
    pub fn new(context: Arc<Context>) -> Result<Pipelines, Error> {
        let ranges = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(abi::PUSH_SIZE)];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
        // SAFETY: every device has this many push constants.
        let layout = unsafe { context.device.create_pipeline_layout(&info, None) }
            .during("vkCreatePipelineLayout")?;
        Ok(Pipelines { context, layout, compiled: Programs::new() })
    }

    pub fn get(&mut self, job: &Job) -> Result<vk::Pipeline, Error> {
        let compile = || compile(&self.context, self.layout, job);
        self.compiled.get_or_compile(job.parsed, job.variant, compile).copied()
    }
}

impl Drop for Pipelines {
    fn drop(&mut self) {
        // SAFETY: the stream is dropped first, so no command uses them.
        unsafe {
            for &pipeline in self.compiled.iter() {
                self.context.device.destroy_pipeline(pipeline, None);
            }
            self.context.device.destroy_pipeline_layout(self.layout, None);
        }
    }
}

fn compile(
    context: &Context,
    layout: vk::PipelineLayout,
    job: &Job,
) -> Result<vk::Pipeline, Error> {
    let (kernel, words) = (job.kernel, job.code().spirv.words());
    let mut missing = spirv::missing_features(words, &context.offer.features);
    let (group, limits) = (job.code().schedule.group, &context.offer.limits);
    if group.iter().product::<u32>() > limits.max_compute_work_group_invocations
        || group.iter().zip(limits.max_compute_work_group_size).any(|(&size, max)| size > max)
    {
        missing.push(format!("groups of {group:?} threads"));
    }
    if !missing.is_empty() {
        let needed_by = format!("kernel `{}`", kernel.name());
        return Err(Error::Unsupported { needed_by, missing: missing.join(" and ") });
    }
    let words = spirv::with_float_modes(words, &context.offer.float_modes)
        .ok_or_else(|| kernel.invalid("its SPIR-V has no entry point"))?;
    let name = CString::new(abi::entry_name(&job.parsed.module.name))
        .map_err(|error| kernel.invalid(error))?;

    let device = &context.device;
    let info = vk::ShaderModuleCreateInfo::default().code(&words);
    // SAFETY: the compiler emits valid SPIR-V, and the device has all that it declares.
    let module = unsafe { device.create_shader_module(&info, None) }
        .during("vkCreateShaderModule")
        .map_err(|error| kernel.invalid(error))?;
    let stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(vk::ShaderStageFlags::COMPUTE)
        .module(module)
        .name(&name);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    // SAFETY: the module has this entry and fits the layout, and a pipeline does not keep it.
    let pipelines = unsafe {
        let pipelines = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
        device.destroy_shader_module(module, None);
        pipelines
    };
    let pipeline = pipelines.map(|pipelines| pipelines[0]).map_err(|(_, error)| error);
    pipeline.during("vkCreateComputePipelines").map_err(|error| kernel.invalid(error))
}
