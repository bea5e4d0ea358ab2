//! Compiles SPIR-V through the driver.

use std::ffi::{CStr, CString};
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use kernel_ir::spirv::FunctionControl;
use kernel_ir::{Target, abi};

use super::Call;
use super::adapter::Offer;
use super::cache::Entry;
use super::context::Context;
use super::descriptors::ImageBindings;
use super::pace::Pace;
use super::spirv::{self, Editor, Floats};
use crate::base::Error;
use crate::driver::{Job, Programs, Span};

/// KiB of locals from which they are the likely cause of a refusal.
const SUSPECT_LOCALS: u64 = 16;

pub(super) struct Pipelines {
    context: Arc<Context>,
    /// That of each kernel without images: push constants and nothing else.
    pub layout: vk::PipelineLayout,
    pub compiled: Programs<Pipeline>,
}

/// The code of a job that the device has been found to suit.
pub(super) struct Admitted {
    pub editor: Editor,
    pub floats: Floats,
}

/// One variant of a kernel, compiled. It must outlive its launches.
pub(super) struct Pipeline {
    context: Arc<Context>,
    pub handle: vk::Pipeline,
    /// The kernel's, for debuggers.
    pub name: CString,
    /// Its own layout, if it uses images.
    pub bindings: Option<ImageBindings>,
    pub pace: Arc<Pace>,
    /// Its code holds their address.
    _tables: Option<Arc<Span>>,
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

    /// A pipeline for the caller to destroy. If it uses subgroups, they are full and have so many `lanes`.
    pub fn create(
        &self,
        words: &[u32],
        entry: &CStr,
        lanes: Option<u32>,
    ) -> Result<vk::Pipeline, Error> {
        let lanes = lanes.map(|size| Lanes { size, are_full: true });
        create(&self.context, self.layout, words, entry, lanes, &[])
    }
}

impl Pipeline {
    /// Compiles a kernel. `layout` serves it unless it has images.
    pub fn new(
        context: Arc<Context>,
        layout: vk::PipelineLayout,
        job: &Job,
        code: &Admitted,
        tables: Option<Arc<Span>>,
    ) -> Result<Pipeline, Error> {
        let bindings = ImageBindings::of(&context, job)?;
        let layout = bindings.as_ref().map_or(layout, |bindings| bindings.layout);
        let name = CString::new(job.kernel.name()).map_err(|error| job.kernel.invalid(error))?;
        let attempt = |control| compile(&context, layout, job, code, tables.as_deref(), control);
        let handle = match attempt(FunctionControl::NONE) {
            // NVIDIA's compiler fails on some long kernels once it has put them inside a loop.
            Err(_) if job.count.is_some() => attempt(FunctionControl::DONT_INLINE)?,
            handle => handle?,
        };
        // SAFETY: the pipeline is new.
        unsafe { context.names.give(handle, &name) };
        Ok(Pipeline { context, handle, name, bindings, pace: Arc::default(), _tables: tables })
    }
}

impl Drop for Pipelines {
    fn drop(&mut self) {
        // SAFETY: the stream is dropped first, so no command uses it.
        unsafe { self.context.device.destroy_pipeline_layout(self.layout, None) };
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: its owners keep it until their commands have finished.
        unsafe { self.context.device.destroy_pipeline(self.handle, None) };
    }
}

impl Job<'_> {
    /// The subgroup size that its variant was compiled for, if only one. A target fixes that wherever it can.
    pub(super) fn demanded_lanes(&self) -> Option<u32> {
        let artifact = &self.decoded.artifact;
        let own = artifact.alternatives.iter().find(|it| it.variants.contains(&self.variant));
        let (group, lanes) =
            (artifact.group?, own.map(|it| it.target).or(artifact.target).map(Target::lanes));
        group.subgroup.or(lanes.filter(|&lanes| group.threads().is_multiple_of(lanes)))
    }
}

/// A job's SPIR-V as a driver gets it, and its subgroups. `control` says whether an indirect launch's loop may inline the kernel.
pub(super) fn fit(
    offer: &Offer,
    job: &Job,
    code: &Admitted,
    control: FunctionControl,
) -> Result<(Vec<u32>, Option<Lanes>), Error> {
    let (kernel, words) = (job.kernel, job.spirv());
    let mut lanes = None;
    if let Some(group) = job.decoded.artifact.group.filter(|_| spirv::uses_subgroups(words)) {
        let size = offer.subgroups.choose(job.demanded_lanes(), group.threads());
        let size = size.map_err(|missing| kernel.unsupported(missing))?;
        lanes = Some(Lanes { size, are_full: group.threads().is_multiple_of(size) });
    }
    let reconverge = lanes.is_some() && offer.subgroups.reconverge;
    let mut editor = code.editor.clone();
    if job.count.is_some() {
        let has_groups = job.decoded.artifact.group.is_some();
        spirv::make_indirect(&mut editor, job.unit(), job.schedule().tile, has_groups, control);
    }
    spirv::rewrite_floats(&mut editor, &code.floats, |format| {
        offer.arithmetic[format as usize].get().expect("the kernel has been admitted")
    });
    spirv::replace_float_adds(&mut editor, native_adds(offer));
    // NVIDIA's driver has not been timed with this.
    if !offer.is_nvidia {
        spirv::clear_detours(&mut editor);
    }
    if offer.is_lavapipe {
        spirv::forbid_unrolling(&mut editor);
        spirv::weaken_subgroup_barriers(&mut editor);
        // After the floats, whose guards test integers too.
        spirv::hide_tested_integers(&mut editor);
    }
    Ok((spirv::finish(editor, offer, reconverge), lanes))
}

fn native_adds(offer: &Offer) -> [bool; 2] {
    offer.adds_floats_exactly.each_ref().map(|known| known.get() == Some(&true))
}

fn compile(
    context: &Context,
    layout: vk::PipelineLayout,
    job: &Job,
    code: &Admitted,
    tables: Option<&Span>,
    control: FunctionControl,
) -> Result<vk::Pipeline, Error> {
    let (kernel, adds) = (job.kernel, native_adds(&context.offer));
    let (words, lanes) = fit(&context.offer, job, code, control)?;
    let name = CString::new(abi::entry_name(&job.decoded.artifact.name))
        .map_err(|error| kernel.invalid(error))?;
    let mut constants: Vec<_> = job.spec_words().collect();
    constants.extend(abi::NATIVE_FLOAT_ADD.into_iter().zip(adds.map(u32::from)));
    if let Some(&Span { address, .. }) = tables {
        constants
            .extend(abi::TABLE_ADDRESS.into_iter().zip([address as u32, (address >> 32) as u32]));
    }
    create(context, layout, &words, &name, lanes, &constants).map_err(|error| refusal(job, &error))
}

/// A driver does not say why it refuses code, nor how much memory it allows a thread.
fn refusal(job: &Job, error: &Error) -> Error {
    match job.decoded.artifact.locals.div_ceil(1 << 10) {
        ..SUSPECT_LOCALS => job.kernel.invalid(error),
        locals => job.kernel.invalid(format_args!(
            "its locals take {locals} KiB for each thread, which is likely more than the driver allows; \
             keep large arrays in a buffer ({error})"
        )),
    }
}

/// The subgroups that a pipeline is to have.
#[derive(Clone, Copy, Hash)]
pub(super) struct Lanes {
    size: u32,
    are_full: bool,
}

fn create(
    context: &Context,
    layout: vk::PipelineLayout,
    words: &[u32],
    entry: &CStr,
    lanes: Option<Lanes>,
    constants: &[(u32, u32)],
) -> Result<vk::Pipeline, Error> {
    let (device, subgroups) = (&context.device, &context.offer.subgroups);
    let info = vk::ShaderModuleCreateInfo::default().code(words);
    // SAFETY: the SPIR-V is valid, and the device has all that it declares.
    let module =
        unsafe { device.create_shader_module(&info, None) }.during("vkCreateShaderModule")?;
    let mut stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(vk::ShaderStageFlags::COMPUTE)
        .module(module)
        .name(entry);
    let (mut entries, mut values) = (Vec::new(), Vec::new());
    let own = [
        (abi::SCATTER_LOADS, u32::from(context.offer.is_lavapipe)),
        (abi::NATIVE_MIN_MAX, u32::from(context.offer.is_nvidia)),
    ];
    for &(constant_id, value) in constants.iter().chain(&own) {
        entries.push(vk::SpecializationMapEntry {
            constant_id,
            offset: values.len() as u32,
            size: 4,
        });
        values.extend(value.to_ne_bytes());
    }
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&values);
    stage = stage.specialization_info(&constants);
    // Unless it is asked for a size, a driver may use smaller subgroups than it reports.
    let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
    if let Some(lanes) = lanes.filter(|_| subgroups.controllable) {
        required.required_subgroup_size = lanes.size;
        stage = stage.push_next(&mut required);
    }
    if lanes.is_some_and(|lanes| lanes.are_full) && subgroups.fillable {
        stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
    }
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    #[cfg(feature = "audit")]
    let info = info.flags(super::audit::flags());
    let entry = Entry::new((context.offer.cache_id, words, &values, lanes));
    // SAFETY: the module has this entry and fits the layout, and a pipeline does not keep it.
    unsafe {
        let pipeline = create_cached(device, info, entry);
        device.destroy_shader_module(module, None);
        pipeline.during("vkCreateComputePipelines")
    }
}

/// Makes a pipeline from what its entry holds, and brings that up to date.
///
/// # Safety
///
/// `info` is valid.
unsafe fn create_cached(
    device: &ash::Device,
    info: vk::ComputePipelineCreateInfo<'_>,
    entry: Option<Entry>,
) -> VkResult<vk::Pipeline> {
    let old = entry.as_ref().and_then(Entry::read).unwrap_or_default();
    let contents = vk::PipelineCacheCreateInfo::default().initial_data(&old);
    // SAFETY: the data is whole and a driver's, and one ignores another's. The cache may be null where it is used.
    unsafe {
        let cache = device.create_pipeline_cache(&contents, None).unwrap_or_default();
        let made = device.create_compute_pipelines(cache, &[info], None);
        if let Some(entry) = entry.filter(|_| made.is_ok() && cache != vk::PipelineCache::null())
            && let Ok(new) = device.get_pipeline_cache_data(cache)
            && new.len() != old.len()
            && new.len() > size_of::<vk::PipelineCacheHeaderVersionOne>()
        {
            entry.write(&new);
        }
        device.destroy_pipeline_cache(cache, None);
        made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error)
    }
}
