//! An application's Vulkan device.

use std::ffi::{CStr, c_char};
use std::sync::{Mutex, OnceLock};

use ash::vk;
use kernel_runtime::__private::validate_vulkan;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

use super::app::App;
use super::{add_index, message, multiples};
use crate::devices::each_backend;

fn with_app(test: impl Fn(&mut App)) {
    each_backend(|backend| {
        if backend == Backend::Vulkan {
            let mut app = App::new(validate_vulkan(|_| ()).is_ok()).unwrap();
            test(&mut app);
            app.close().unwrap();
        }
    });
}

fn adopt_as(
    app: &App,
    instance: &ash::Instance,
    info: &vk::DeviceCreateInfo,
) -> Result<Device, Error> {
    // SAFETY: `info` claims no more than the device has, and each test drops the result in time.
    unsafe {
        Device::from_ash(instance, app.physical, &app.device, info, app.family, app.queue.clone())
    }
}

fn adopt(app: &App) -> Device {
    app.with_create_info(|info| adopt_as(app, &app.instance, info)).unwrap()
}

#[test]
fn only_enabled_features_are_used() {
    #[kernel]
    fn halve(y: &mut [f64]) {
        y[0] *= 0.5;
    }

    with_app(|app| {
        let features = vk::PhysicalDeviceFeatures::default().shader_int64(true);
        let mut all = vk::PhysicalDeviceFeatures2::default().features(features);
        let mut addresses =
            vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
        let mut timelines =
            vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
        let info = vk::DeviceCreateInfo::default().push_next(&mut all).push_next(&mut addresses);
        assert!(message(adopt_as(app, &app.instance, &info)).contains("timelineSemaphore"));

        let device = adopt_as(app, &app.instance, &info.push_next(&mut timelines)).unwrap();
        assert!(!device.capabilities().f64);
        let launch = halve(&mut device.zeros(1).unwrap());
        assert!(message(launch.launch(&device, 1)).contains("shaderFloat64"));
    });
}

#[test]
fn floats_add_without_the_extension() {
    #[kernel]
    fn total(sum: &[AtomicF32]) {
        sum[0].fetch_add(grid::index() as f32, core::sync::atomic::Ordering::Relaxed);
    }

    with_app(|app| {
        let device = adopt(app);
        let mut sum = device.zeros::<f32>(1).unwrap();
        total(&mut sum).launch(&device, 1000).unwrap();
        assert_eq!(sum.to_vec().unwrap(), [499_500.0]);
    });
}

#[test]
fn both_sides_share_buffers_and_a_queue_from_two_threads() {
    with_app(|app| {
        let theirs = app.create_buffer(4096).unwrap();
        let device = adopt(app);
        let mut ours = device.upload(&multiples(1, 1000)).unwrap();
        let mut busy = device.zeros::<u32>(100).unwrap();
        std::thread::scope(|threads| {
            let launch = add_index(1, &mut busy);
            let device = &device;
            threads.spawn(move || (0..200).try_for_each(|_| launch.launch(device, 100)).unwrap());
            for _ in 0..50 {
                add_index(1, &mut ours).launch(device, 1000).unwrap();
                let from = ours.slice(10..).as_ash().unwrap();
                let region =
                    vk::BufferCopy { src_offset: from.offset, dst_offset: 56, size: from.range };
                let commands = app.begin().unwrap();
                // SAFETY: the command buffer is recording, and both ranges are inside their buffers.
                unsafe { app.device.cmd_copy_buffer(commands, from.buffer, theirs, &[region]) };
                app.end(commands).and_then(|()| app.submit(commands)).unwrap();
            }
        });
        assert_eq!(busy.to_vec().unwrap(), multiples(200, 100));

        // SAFETY: the ranges are inside the buffer, which outlives the device.
        let borrow = |offset, len| unsafe { Buffer::<u32>::from_ash(&device, theirs, offset, len) };
        assert!(message(borrow(4, 1)).contains("not a multiple of 16"));
        let mut part = borrow(16, 1000).unwrap();
        let mut graph = Graph::new(&device);
        graph.fill(&mut part.slice_mut(..10), 0).unwrap();
        add_index(1, &mut part).record(&mut graph, 1000).unwrap();
        graph.replay().unwrap();
        let expected = [&multiples(1, 10), &multiples(52, 1000)[10..]].concat();
        assert_eq!(part.to_vec().unwrap(), expected);

        // A borrowed buffer must not be taken for a new one of its size.
        drop((graph, part));
        device.zeros::<u32>(1000).and_then(|_| device.sync()).unwrap();
        assert_eq!(app.read(theirs)[4..1004], expected);
    });
}

#[test]
fn recorded_launches_keep_their_buffers_and_their_faults() {
    #[kernel(group = 8)]
    fn look_up(table: [u32; 64], keys: &[u32], y: &mut [u32]) {
        y[grid::index()] += table[keys[grid::index()] as usize];
    }

    with_app(|app| {
        let device = adopt(app);
        let table: [u32; 64] = multiples(3, 64).try_into().unwrap();
        let (mut y, mut keys) =
            (device.zeros(64).unwrap(), device.upload(&multiples(1, 64)).unwrap());
        let commands = app.begin().unwrap();
        // SAFETY: the command buffer is recording, and has finished at each check and drop.
        let record = |keys: &Buffer<u32>, y: &mut Buffer<u32>| unsafe {
            look_up(table, keys, y).record_ash_groups(&device, commands, 8).unwrap()
        };
        let mut first = record(&keys.to_device(&device).unwrap(), &mut y);
        let mut second = record(&keys, &mut y);
        app.end(commands).unwrap();
        let run = || app.submit(commands).and_then(|()| app.wait_idle()).unwrap();

        run();
        first.check().and_then(|()| second.check()).unwrap();
        assert_eq!(y.to_vec().unwrap(), multiples(6, 64));
        for key in [64, 99] {
            keys.slice_mut(5..6).fill(key).unwrap();
            run();
            assert!(message(second.check()).contains(&format!("the index is {key}")));
            first.check().and_then(|()| second.check()).and_then(|()| device.sync()).unwrap();
        }
        run();
        drop(second);
        assert!(message(device.sync()).contains("the index is 99"));
    });
}

/// Listens, as a debugger's layer does, to the calls that give names.
#[test]
fn debuggers_are_told_the_name_of_each_kernel() {
    static REAL: OnceLock<vk::PFN_vkGetDeviceProcAddr> = OnceLock::new();
    static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());

    fn hear(what: &str, name: Option<&CStr>) {
        HEARD.lock().unwrap().push(format!("{what} {}", name.unwrap().to_str().unwrap()));
    }
    extern "system" fn name(_: vk::Device, info: &vk::DebugUtilsObjectNameInfoEXT) -> vk::Result {
        if info.object_type == vk::ObjectType::PIPELINE {
            // SAFETY: the name is valid during the call.
            hear("pipeline", unsafe { info.object_name_as_c_str() });
        }
        vk::Result::SUCCESS
    }
    extern "system" fn begin(_: vk::CommandBuffer, label: &vk::DebugUtilsLabelEXT) {
        // SAFETY: the name is valid during the call.
        hear("label", unsafe { label.label_name_as_c_str() });
    }
    extern "system" fn end(_: vk::CommandBuffer) {}
    unsafe extern "system" fn find(device: vk::Device, function: *const c_char) -> *const () {
        // SAFETY: the arguments are those of `vkGetDeviceProcAddr`.
        let (real, function) = unsafe { (REAL.wait()(device, function), CStr::from_ptr(function)) };
        real.map_or(std::ptr::null(), |real| match function.to_bytes() {
            b"vkSetDebugUtilsObjectNameEXT" => name as _,
            b"vkCmdBeginDebugUtilsLabelEXT" => begin as _,
            b"vkCmdEndDebugUtilsLabelEXT" => end as _,
            _ => real as _,
        })
    }

    with_app(|app| {
        REAL.set(app.instance.fp_v1_0().get_device_proc_addr).unwrap();
        let handle = app.instance.handle();
        // SAFETY: each function is the instance's own, or one that takes the same arguments.
        let instance = unsafe {
            let real = |name: &CStr| app.entry.get_instance_proc_addr(handle, name.as_ptr());
            let load = |name: &CStr| match name.to_bytes() {
                b"vkGetDeviceProcAddr" => find as _,
                _ => real(name).map_or(std::ptr::null(), |real| real as _),
            };
            ash::Instance::load_with(load, handle)
        };
        let device = app.with_create_info(|info| adopt_as(app, &instance, info)).unwrap();
        let launch = add_index(1, &mut device.zeros(1).unwrap());
        (0..2).try_for_each(|_| launch.launch(&device, 1)).unwrap();
        assert_eq!(
            *HEARD.lock().unwrap(),
            ["pipeline add_index", "label add_index", "label add_index"]
        );
    });
}
