//! Compiles kernels with a real driver on a stub of its GPU, which runs nothing. So no probe can tell what the driver does.

use std::sync::atomic::{AtomicBool, Ordering};

use ash::vk;

use super::adapter::{Adapter, Offer};
use super::instance::Instance;
use super::logical::Logicals;
use super::opening::{Opening, refused};
use super::spirv::{Arithmetic, Form, Format, Operation};
use super::{Call, Vulkan, pipelines};
use crate::base::Error;
use crate::driver::{Driver, Job, Opened};

static IS_UNDER_WAY: AtomicBool = AtomicBool::new(false);

/// What to take for true of a driver.
#[derive(Clone, Copy, Default)]
pub struct Assumed {
    /// That it has no fused multiply-add, even if it offers one.
    pub splits: bool,
    /// That it is MoltenVK.
    pub is_metal: bool,
}

/// Whether pipelines capture their statistics.
pub(super) fn is_under_way() -> bool {
    IS_UNDER_WAY.load(Ordering::Relaxed)
}

pub(super) fn flags() -> vk::PipelineCreateFlags {
    match is_under_way() {
        true => vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR,
        false => vk::PipelineCreateFlags::empty(),
    }
}

/// Opens the first device. It is taken to flush subnormals unless it offers to keep them.
pub(crate) fn open(assumed: Assumed) -> Result<Opened, Error> {
    IS_UNDER_WAY.store(true, Ordering::Relaxed);
    let Instance { handle: instance, adapters, library } = Instance::get()?;
    let physical = adapters.first().ok_or_else(|| refused("it has no device"))?.handle;
    let adapter = Adapter::new(instance, physical).with_targets(library, instance);
    let mut opening = Opening::new(instance, adapter, None)?;
    let offer = &mut opening.offer;
    offer.is_metal = assumed.is_metal;
    offer.features.fma = offer.features.fma.map(|offered| offered && !assumed.splits);
    offer.arithmetic = Format::ALL.map(|format| arithmetic(offer, format, assumed).into());
    offer.adds_floats_exactly = offer.features.float_add.map(Into::into);
    offer.has_known_lane_order.get_or_init(|| true);
    let (logical, queue) = Logicals::default().take_queue(instance, physical, offer)?;
    opening.finish(logical.device.clone(), queue, Some(logical), None)
}

fn arithmetic(offer: &Offer, format: Format, assumed: Assumed) -> Arithmetic {
    let keeps = offer.float_modes.preserve_subnormal.contains(&format.bits());
    let form = |operation| match operation {
        Operation::Fma if assumed.splits => Form::Integer,
        _ if keeps => Form::Native,
        Operation::Multiply if assumed.splits => Form::Integer,
        _ => Form::Guarded,
    };
    Arithmetic {
        forms: Operation::on(format).map(|it| (it, form(it))).into(),
        folds_factors: false,
        folds_zeros: false,
    }
}

impl Vulkan {
    /// The SPIR-V that the driver is given for a job.
    pub fn fitted_spirv(&mut self, job: &Job) -> Result<Vec<u32>, Error> {
        let (code, control) = (self.admit(job)?, kernel_ir::spirv::FunctionControl::NONE);
        Ok(pipelines::fit(&self.context.offer, job, &code, control)?.0)
    }

    /// Compiles a job's code, and gives the whole numbers that the driver tells of it, by their names.
    pub fn statistics(&mut self, job: &Job) -> Result<Vec<(String, u64)>, Error> {
        let code = self.compilation(job)?(job)?;
        let pipeline: &pipelines::Pipeline = code.downcast_ref().expect("it is this driver's");
        let instance = &Instance::get()?.handle;
        let functions =
            ash::khr::pipeline_executable_properties::Device::new(instance, &self.context.device);
        let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline.handle);
        // SAFETY: the extension is enabled, and the pipeline has captured the statistics of its one executable.
        let all = unsafe { functions.get_pipeline_executable_statistics(&info) };
        let all = all.during("vkGetPipelineExecutableStatisticsKHR")?.into_iter();
        let whole = all.filter(|it| it.format == vk::PipelineExecutableStatisticFormatKHR::UINT64);
        let entry = |it: vk::PipelineExecutableStatisticKHR| {
            // SAFETY: the format says which field it is.
            (it.name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(), unsafe {
                it.value.u64
            })
        };
        Ok(whole.map(entry).collect())
    }
}
