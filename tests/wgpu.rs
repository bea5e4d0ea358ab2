//! Sharing a device with wgpu, under the validation layer where that is installed.

use std::sync::{Arc, Mutex, Once, mpsc};
use std::time::Duration;

use kernel_runtime::image::{Image, Image2d, R, Rgba8};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};
use wgpu::{BufferUsages as B, TextureUsages as T};

const LEN: usize = 1000;

#[kernel]
fn add_index(x: &mut [u32]) {
    x[grid::index()] += grid::index() as u32;
}

#[kernel]
fn add_place(image: &mut Image2d<R<u32>>) {
    let [x, y] = grid::xy();
    image.write([x, y], image.read([x, y]) + (10 * y + x) as u32);
}

struct Errors(Mutex<Vec<String>>);

static ERRORS: Errors = Errors(Mutex::new(Vec::new()));

impl log::Log for Errors {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

struct Both {
    device: Device,
    gpu: wgpu::Device,
    queue: wgpu::Queue,
}

fn adapter(backends: wgpu::Backends) -> Option<wgpu::Adapter> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    (descriptor.backends, descriptor.flags) = (backends, wgpu::InstanceFlags::debugging());
    descriptor.backend_options.noop.enable = true;
    pollster::block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default())).ok()
}

fn open() -> Option<Both> {
    let (device, gpu, queue) =
        Device::with_wgpu(&adapter(wgpu::Backends::VULKAN)?, &Default::default()).unwrap();
    Some(Both { device, gpu, queue })
}

fn with_both(test: impl FnOnce(Both)) {
    static LOGGER: Once = Once::new();
    LOGGER.call_once(|| {
        log::set_logger(&ERRORS).map(|()| log::set_max_level(log::LevelFilter::Error)).unwrap()
    });
    let Some(both) = open() else {
        assert!(!std::env::var("KERNEL_TEST_REQUIRE").unwrap_or_default().contains("vulkan"));
        return eprintln!("SKIPPED vulkan: wgpu has no adapter");
    };
    test(both);
    assert_eq!(*ERRORS.0.lock().unwrap(), [""; 0]);
}

fn buffer(gpu: &wgpu::Device, len: usize, usage: B) -> wgpu::Buffer {
    gpu.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4 * len as u64,
        usage,
        mapped_at_creation: false,
    })
}

fn texture(gpu: &wgpu::Device, usage: T) -> wgpu::Texture {
    gpu.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 64, height: 2, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::R32Uint,
        usage,
        view_formats: &[wgpu::TextureFormat::R32Uint],
        texture_binding_view_dimension: None,
    })
}

/// What `copy` puts in a buffer of `len` words.
fn read(
    gpu: &wgpu::Device,
    queue: &wgpu::Queue,
    len: usize,
    copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
) -> Vec<u32> {
    let (target, mut encoder) = (
        buffer(gpu, len, B::MAP_READ | B::COPY_DST),
        gpu.create_command_encoder(&Default::default()),
    );
    copy(&mut encoder, &target);
    queue.submit([encoder.finish()]);
    target.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    gpu.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    bytemuck::cast_slice(&target.get_mapped_range(..).unwrap()).to_vec()
}

fn read_buffer(gpu: &wgpu::Device, queue: &wgpu::Queue, source: &wgpu::Buffer) -> Vec<u32> {
    read(gpu, queue, source.size() as usize / 4, |encoder, to| {
        encoder.copy_buffer_to_buffer(source, 0, to, 0, None)
    })
}

const ROWS: wgpu::TexelCopyBufferLayout =
    wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(256), rows_per_image: None };

fn read_texture(gpu: &wgpu::Device, queue: &wgpu::Queue, source: &wgpu::Texture) -> Vec<u32> {
    read(gpu, queue, 128, |encoder, buffer| {
        encoder.copy_texture_to_buffer(
            source.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout: ROWS },
            source.size(),
        )
    })
}

/// Gives what submits a shader that triples each word.
fn tripler<'a>(
    Both { gpu, queue, .. }: &'a Both,
    words: &wgpu::Buffer,
) -> impl Fn() + Sync + use<'a> {
    let source = "@group(0) @binding(0) var<storage, read_write> x: array<u32>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) i: vec3u) { x[i.x] *= 3; }";
    let module = &gpu.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    let pipeline = gpu.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: words.as_entire_binding() }];
    let group = gpu.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries,
    });
    move || {
        let mut encoder = gpu.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(LEN as u32, 1, 1);
        drop(pass);
        queue.submit([encoder.finish()]);
    }
}

fn multiples(factor: u32) -> Vec<u32> {
    (0..LEN as u32).map(|index| index.wrapping_mul(factor)).collect()
}

fn places(start: u32, times: u32) -> Vec<u32> {
    (0..128).map(|at| start + times * (at / 64 * 10 + at % 64)).collect()
}

fn message<V: std::fmt::Debug>(result: Result<V, Error>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn work_on_either_sides_buffer_runs_in_the_order_of_the_calls() {
    with_both(|both| {
        let Both { device, gpu, queue } = &both;
        let made = buffer(gpu, LEN, B::STORAGE | B::COPY_SRC | B::COPY_DST);
        for mut ours in [device.zeros(LEN).unwrap(), Buffer::from_wgpu(device, &made).unwrap()] {
            let theirs = ours.as_wgpu().unwrap();
            let triple = tripler(&both, &theirs);
            // wgpu has not yet written it, and must not clear it now.
            add_index(&mut ours).launch(device, LEN).unwrap();
            assert_eq!(read_buffer(gpu, queue, &theirs), multiples(1));
            queue.write_buffer(&theirs, 0, bytemuck::cast_slice(&multiples(2)));
            let mut graph = Graph::new(device);
            graph
                .capture(|| (0..40).try_for_each(|_| add_index(&mut ours).launch(device, LEN)))
                .unwrap();
            for _ in 0..3 {
                graph.replay().unwrap();
                triple();
            }
            assert_eq!(
                ours.to_vec().unwrap(),
                multiples((0..3).fold(2, |factor, _| 3 * (factor + 40)))
            );
            assert_eq!(ours.as_wgpu().unwrap(), theirs);
        }
    });
}

#[test]
fn textures_change_layout_between_the_sides() {
    with_both(|Both { device, gpu, queue }| {
        let made = texture(&gpu, T::STORAGE_BINDING | T::COPY_SRC | T::COPY_DST);
        for mut ours in
            [Image::zeros(&device, [64, 2]).unwrap(), Image::from_wgpu(&device, &made).unwrap()]
        {
            let theirs = ours.as_wgpu().unwrap();
            add_place(&mut ours).launch(&device, [64, 2]).unwrap();
            assert_eq!(read_texture(&gpu, &queue, &theirs), places(0, 1));
            queue.write_texture(
                theirs.as_image_copy(),
                bytemuck::cast_slice(&places(7, 2)),
                ROWS,
                theirs.size(),
            );
            add_place(&mut ours).launch(&device, [64, 2]).unwrap();
            assert_eq!(read_texture(&gpu, &queue, &theirs), places(7, 3));
            assert_eq!(ours.to_vec().unwrap(), places(7, 3));
        }
    });
}

#[test]
fn either_side_may_go_first() {
    with_both(|Both { device, gpu, queue }| {
        let words = device.upload(&multiples(5)).unwrap().as_wgpu().unwrap();
        let texels = Image2d::<R<u32>>::from_texels(&device, [64, 2], &places(1, 1))
            .unwrap()
            .as_wgpu()
            .unwrap();
        // These would take their memory.
        drop((
            device.zeros::<u32>(LEN).unwrap(),
            Image2d::<R<u32>>::zeros(&device, [64, 2]).unwrap(),
        ));
        drop(device);
        assert_eq!(read_buffer(&gpu, &queue, &words), multiples(5));
        assert_eq!(read_texture(&gpu, &queue, &texels), places(1, 1));
    });
    with_both(|Both { device, gpu, queue }| {
        let mut ours =
            Buffer::from_wgpu(&device, &buffer(&gpu, LEN, B::STORAGE | B::COPY_SRC)).unwrap();
        drop((gpu, queue));
        add_index(&mut ours).launch(&device, LEN).unwrap();
        assert_eq!(ours.to_vec().unwrap(), multiples(1));
    });
}

#[test]
fn both_sides_submit_from_their_own_threads() {
    with_both(|both| {
        let (mut ours, tripled) =
            (both.device.zeros(LEN).unwrap(), both.device.upload(&multiples(1)).unwrap());
        let triple = tripler(&both, &tripled.as_wgpu().unwrap());
        std::thread::scope(|scope| {
            scope.spawn(|| (0..100).for_each(|_| triple()));
            (0..100).for_each(|_| add_index(&mut ours).launch(&both.device, LEN).unwrap());
        });
        assert_eq!(ours.to_vec().unwrap(), multiples(100));
        assert_eq!(tripled.to_vec().unwrap(), multiples(3u32.wrapping_pow(100)));
    });
}

#[test]
fn what_cannot_be_shared_is_refused() {
    let other = Device::with_wgpu(&adapter(wgpu::Backends::NOOP).unwrap(), &Default::default());
    assert!(message(other).contains("is on Noop, and only one on Vulkan"));
    let on_the_cpu = Device::new(Backend::Cpu).unwrap().zeros::<u32>(1).unwrap();
    assert!(message(on_the_cpu.as_wgpu()).contains("`Device::with_wgpu`"));
    with_both(|Both { device, gpu, .. }| {
        let (usage, borrow) =
            (B::STORAGE | B::COPY_SRC, |it: &wgpu::Buffer| Buffer::<u32>::from_wgpu(&device, it));
        assert!(message(borrow(&buffer(&gpu, 3, B::STORAGE))).contains("`COPY_SRC`"));
        assert!(
            message(Buffer::<u64>::from_wgpu(&device, &buffer(&gpu, 3, usage)))
                .contains("12 bytes")
        );
        assert!(message(borrow(&buffer(&open().unwrap().gpu, 3, usage))).contains("cannot share"));
        let mapped =
            wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: true };
        assert!(message(borrow(&gpu.create_buffer(&mapped))).contains("mapped"));
        assert!(
            message(Image2d::<Rgba8>::from_wgpu(&device, &texture(&gpu, T::STORAGE_BINDING)))
                .contains("R32Uint")
        );
        assert!(
            message(Image2d::<R<u32>>::from_wgpu(&device, &texture(&gpu, T::COPY_SRC)))
                .contains("`STORAGE_BINDING`")
        );

        let theirs = buffer(&gpu, LEN, usage);
        let mut ours = borrow(&theirs).unwrap();
        assert!(message(borrow(&theirs)).contains("already shares"));
        theirs.destroy();
        assert!(message(add_index(&mut ours).launch(&device, LEN)).contains("destroyed"));
        drop(ours);
        let theirs = texture(&gpu, T::STORAGE_BINDING | T::COPY_SRC);
        let ours = Image2d::<R<u32>>::from_wgpu(&device, &theirs).unwrap();
        let other = Image2d::<R<u32>>::zeros(&device, [1, 1]).unwrap();
        theirs.destroy();
        assert!(message(other.to_vec()).contains("destroyed"));
        drop((other, ours));
        assert_eq!(device.upload(&[4]).unwrap().to_vec().unwrap(), [4]);
    });
}

#[test]
fn a_destroyed_device_is_a_lost_one() {
    with_both(|Both { device, gpu, .. }| {
        let mut ours = device.zeros(LEN).unwrap();
        gpu.destroy();
        assert!(matches!(add_index(&mut ours).launch(&device, LEN), Err(Error::Driver { .. })));
        assert!(message(ours.to_vec()).contains("lost"));
    });
}

/// Has a callback of each kind be due at wgpu's next submission, or the one after, and gives what they return.
fn when_due<R: Send + 'static>(
    both: &Both,
    callback: impl FnOnce() -> R + Clone + Send + 'static,
) -> (mpsc::Receiver<R>, wgpu::Buffer) {
    let ((sender, results), mapped) = (mpsc::channel(), buffer(&both.gpu, 1, B::MAP_READ));
    let call = move || drop(sender.send(callback()));
    both.queue.on_submitted_work_done(call.clone());
    mapped.map_async(wgpu::MapMode::Read, .., |_| call());
    (results, mapped)
}

/// Makes `call` until both callbacks have run. It is the only thing that runs them.
fn until_called<R>(results: &mpsc::Receiver<R>, mut call: impl FnMut()) -> Vec<R> {
    let mut seen = Vec::new();
    for _ in 0..200 {
        call();
        seen.extend(results.recv_timeout(Duration::from_millis(100)));
        if seen.len() == 2 {
            return seen;
        }
    }
    panic!("the callbacks did not return");
}

/// The same, but it fails where that would hang.
fn with_both_in_time(test: impl FnOnce(Both) + Send + 'static) {
    let (sender, done) = mpsc::channel();
    std::thread::spawn(move || {
        with_both(test);
        sender.send(())
    });
    done.recv_timeout(Duration::from_secs(120)).unwrap();
}

#[test]
fn a_callback_can_use_the_device_whichever_call_runs_it() {
    with_both_in_time(|both| {
        let (device, usage) = (&both.device, B::STORAGE | B::COPY_SRC);
        let mut x = device.zeros::<u32>(LEN).unwrap();
        let calls: [&mut dyn FnMut(); 5] = [
            &mut || add_index(&mut x).launch(device, LEN).unwrap(),
            &mut || drop(Buffer::<u32>::from_wgpu(device, &buffer(&both.gpu, 4, usage)).unwrap()),
            &mut || {
                let theirs = texture(&both.gpu, T::STORAGE_BINDING | T::COPY_SRC);
                drop(Image2d::<R<u32>>::from_wgpu(device, &theirs).unwrap())
            },
            &mut || _ = both.queue.submit([]),
            &mut || _ = both.gpu.poll(wgpu::PollType::Poll),
        ];
        for call in calls {
            let (device, held) = (device.clone(), Arc::new(device.upload(&[7u32; 3]).unwrap()));
            // The later one drops `held`.
            let (results, _mapped) = when_due(&both, move || {
                let mut y = device.upload(&held.to_vec().unwrap()).unwrap();
                add_index(&mut y).launch(&device, 3).unwrap();
                y.to_vec().unwrap()
            });
            assert_eq!(until_called(&results, call), [[7, 8, 9]; 2]);
        }
    });
}

#[test]
fn a_callback_can_wait_for_a_lock_that_the_caller_holds() {
    with_both_in_time(|both| {
        let shared = Arc::new(Mutex::new(both.device.zeros::<u32>(2).unwrap()));
        let theirs = Arc::clone(&shared);
        let (results, _mapped) = when_due(&both, move || theirs.lock().unwrap().to_vec().unwrap());
        let seen = until_called(&results, || shared.lock().unwrap().fill(5).unwrap());
        assert_eq!(seen, [[5, 5]; 2]);
    });
}

#[test]
fn other_callbacks_have_run_when_a_call_returns_and_may_panic() {
    with_both_in_time(|both| {
        let mut x = both.device.zeros::<u32>(2).unwrap();
        for _ in 0..50 {
            let (results, mapped) = when_due(&both, || ());
            x.fill(1).unwrap();
            both.gpu.poll(wgpu::PollType::wait_indefinitely()).unwrap();
            assert_eq!(results.try_iter().count(), 2);
            mapped.get_mapped_range(..).unwrap();
        }
        both.queue.on_submitted_work_done(|| panic!("in a callback"));
        add_index(&mut x).launch(&both.device, 2).unwrap();
        assert_eq!(x.to_vec().unwrap(), [1, 2]);
    });
}
