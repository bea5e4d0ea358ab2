//! Runs a module's kernel as a host in another language would: with Vulkan, the manifest, and the
//! numbers in `docs/modules.md`. Nothing of the runtime takes part.

use std::error::Error;
use std::ffi::CString;

use ash::vk;
use serde_json::Value;

use super::damage::{Entries, unpack};
use crate::devices::skip;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const PUSH_SIZE: usize = 128;
const CLAIM_SIZE: usize = 16;
const RECORD_SIZE: usize = 128;
const F64: u64 = 15;

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|item| item["name"] == name).unwrap()
}

fn put(bytes: &mut [u8], offset: usize, value: u64) {
    bytes[offset..][..8].copy_from_slice(&value.to_le_bytes());
}

#[test]
fn ash_alone_runs_a_kernel_and_finds_an_element() -> Result {
    let entries = unpack(include_bytes!("version-1.kmod"));
    let manifest: Value = serde_json::from_slice(&entries["module.json"])?;
    let (fields, code) =
        (&manifest["root"]["fields"], &named(&manifest["kernels"], "locate")["code"]);
    let cells = named(fields, "cells");
    let shape = [0, 1, 2].map(|axis| number(&cells["shape"][axis]));
    let offset_of = |name, [x, y, z]: [usize; 3]| {
        let field = named(fields, name);
        let parent = named(fields, field["parent"].as_str().unwrap());
        number(&parent["mem_offset_in_parent"])
            + number(&field["mem_offset_in_parent"])
            + (x + shape[0] * (y + shape[1] * z)) * number(&field["stride"])
    };

    // One allocation holds the root buffer, then the claim, then the record.
    let claim = number(&manifest["root"]["size"]).next_multiple_of(8);
    let record = claim + CLAIM_SIZE;
    let mut memory = vec![0; record + RECORD_SIZE];
    memory[offset_of("flag", [3, 2, 1])] = 40;

    let arguments = |address: u64, memory: &mut [u8]| {
        put(memory, claim + 8, address + record as u64);
        let mut block = [0; PUSH_SIZE];
        put(&mut block, 0, address + claim as u64);
        (0..3).for_each(|axis| put(&mut block, 8 + 8 * axis, shape[axis] as u64));
        let params = &code["interface"]["params"];
        let (base, slice) = (named(params, "base"), number(&named(params, "cells")["offset"]));
        assert_eq!(base["type"]["primitive"], F64);
        put(&mut block, number(&base["offset"]), 2.5f64.to_bits());
        put(&mut block, slice, address + number(&cells["mem_offset_in_parent"]) as u64);
        put(&mut block, slice + 8, shape.iter().product::<usize>() as u64);
        block
    };
    assert!(number(&code["interface"]["block_size"]) <= PUSH_SIZE);
    let Some(gpu) = Gpu::open() else {
        skip("vulkan", "no Vulkan 1.2 device can be opened");
        return Ok(());
    };
    // SAFETY: the fixture is ours, and the block follows its manifest.
    unsafe { gpu.run(&entries, code, shape, &mut memory, arguments)? };

    assert_eq!(memory[record..][..4], [0; 4], "a thread faulted");
    let heat =
        |index| f64::from_le_bytes(*memory[offset_of("heat", index)..].first_chunk().unwrap());
    assert_eq!([heat([3, 2, 1]), heat([4, 2, 1]), heat([0, 0, 0])], [42.5, 2.5, 2.5]);
    assert_eq!(memory[offset_of("position", [3, 2, 1])..][..6], [3, 0, 2, 0, 1, 0]);
    Ok(())
}

struct Gpu {
    device: ash::Device,
    family: u32,
    memory_types: vk::PhysicalDeviceMemoryProperties,
    instance: ash::Instance,
}

impl Gpu {
    /// The first device, with all the features that it offers.
    fn open() -> Option<Gpu> {
        // SAFETY: each structure outlives its call, and the features are the device's own.
        unsafe {
            // Other tests use the loader at the same time, so it is never unloaded.
            let entry = Box::leak(Box::new(ash::Entry::load().ok()?));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None).ok()?;
            let physical = *instance.enumerate_physical_devices().ok()?.first()?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family =
                families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE))?;

            let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut features =
                vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12);
            instance.get_physical_device_features2(physical, &mut features);
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family as u32)
                .queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .push_next(&mut features);
            let device = instance.create_device(physical, &info, None).ok()?;
            let memory_types = instance.get_physical_device_memory_properties(physical);
            Some(Gpu { device, family: family as u32, memory_types, instance })
        }
    }

    /// Runs a kernel's general variant on a copy of `memory`, and copies that back. `arguments` is
    /// given the copy's address and bytes, and makes the block.
    unsafe fn run(
        self,
        entries: &Entries,
        code: &Value,
        size: [usize; 3],
        memory: &mut [u8],
        arguments: impl FnOnce(u64, &mut [u8]) -> [u8; PUSH_SIZE],
    ) -> Result {
        let (device, variant) = (&self.device, &code["variants"][0]);
        let spirv = &entries[variant["spirv"].as_str().unwrap()];
        let words = ash::util::read_spv(&mut std::io::Cursor::new(spirv))?;
        let entry = CString::new(code["interface"]["entry"].as_str().unwrap())?;
        let [x, y, z] = [0, 1, 2].map(|i| size[i].div_ceil(number(&variant["tile"][i])) as u32);
        let stages = vk::ShaderStageFlags::COMPUTE;
        // SAFETY: the caller vouches for the code, and nothing is destroyed until the queue is idle.
        unsafe {
            let (buffer, allocation, address, mapped) = self.allocate(memory.len())?;
            let mapped = std::slice::from_raw_parts_mut(mapped, memory.len());
            let block = arguments(address, memory);
            mapped.copy_from_slice(memory);

            let ranges =
                [vk::PushConstantRange::default().stage_flags(stages).size(PUSH_SIZE as u32)];
            let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
            let layout = device.create_pipeline_layout(&info, None)?;
            let info = vk::ShaderModuleCreateInfo::default().code(&words);
            let shader = device.create_shader_module(&info, None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(stages);
            let stage = stage.module(shader).name(&entry);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let pipelines =
                device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let pipeline = pipelines.map_err(|(_, error)| error)?[0];

            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
            let pool = device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let commands = device.allocate_command_buffers(&info.command_buffer_count(1))?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            device.cmd_bind_pipeline(commands[0], vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_push_constants(commands[0], layout, stages, 0, &block);
            device.cmd_dispatch(commands[0], x, y, z);
            let written = [vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ)];
            let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
            device.cmd_pipeline_barrier(
                commands[0],
                from,
                to,
                Default::default(),
                &written,
                &[],
                &[],
            );
            device.end_command_buffer(commands[0])?;
            let submission = vk::SubmitInfo::default().command_buffers(&commands);
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit(queue, &[submission], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            memory.copy_from_slice(mapped);

            device.destroy_command_pool(pool, None);
            device.destroy_pipeline(pipeline, None);
            device.destroy_shader_module(shader, None);
            device.destroy_pipeline_layout(layout, None);
            device.destroy_buffer(buffer, None);
            device.free_memory(allocation, None);
            device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
        Ok(())
    }

    /// A buffer that both sides can reach, with its memory, its address and its mapping.
    fn allocate(&self, size: usize) -> Result<(vk::Buffer, vk::DeviceMemory, u64, *mut u8)> {
        let device = &self.device;
        let usage = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let visible =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the memory meets the buffer's requirements, and buffer addresses are enabled.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
            let buffer = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let suits = |&index: &u32| {
                let flags = self.memory_types.memory_types[index as usize].property_flags;
                needs.memory_type_bits >> index & 1 == 1 && flags.contains(visible)
            };
            let mut addressable = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index((0..32).find(suits).ok_or("no memory that the host can see")?)
                .push_next(&mut addressable);
            let memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?;
            Ok((buffer, memory, device.get_buffer_device_address(&info), mapped.cast()))
        }
    }
}
