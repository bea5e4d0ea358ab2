//! CUDA's handles and `cudarc`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaStream, DevicePtr, result, sys};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

use super::{add_index, message, multiples};
use crate::devices::{each_backend, open};

/// Large enough that work which is out of order would show.
const LEN: u32 = 1 << 22;

fn with_stream(test: impl Fn(Arc<CudaStream>)) {
    each_backend(|backend| {
        if backend == Backend::Cuda {
            test(CudaContext::new(0).unwrap().new_stream().unwrap());
        }
    });
}

#[test]
fn a_scope_borrows_memory_of_any_stream() {
    with_stream(|stream| {
        let default = stream.context().default_stream();
        let adopted = [&stream, &default].map(|it| Device::from_cudarc(Arc::clone(it)).unwrap());
        for device in adopted.into_iter().chain([open(Backend::Cuda)]) {
            let x = stream.clone_htod(&multiples(2, LEN)).unwrap();
            let mut y = stream.alloc_zeros::<u32>(LEN as usize + 1).unwrap();
            let mut view = y.slice_mut(1..);
            let work = device.scope(|scope| {
                let mut y = scope.slice_mut(&mut view)?;
                y.copy_from(&scope.slice(&x)?)?;
                add_index(3, &mut y).launch(&device, y.len())
            });
            work.unwrap();
            assert!(stream.clone_dtoh(&y).unwrap()[1..] == multiples(5, LEN));
        }
    });
}

#[test]
fn nothing_reaches_borrowed_memory_after_its_scope() {
    with_stream(|stream| {
        let device = Device::from_cudarc(Arc::clone(&stream)).unwrap();
        let mut y = stream.alloc_zeros::<u32>(100).unwrap();
        let (mut launches, mut fills) = (Graph::new(&device), Graph::new(&device));
        let escaped = device.scope(|scope| {
            let mut y = scope.slice_mut(&mut y)?;
            fills.fill(&mut y.slice_mut(1..), 0)?;
            fills.replay()?;
            add_index(1, &mut y).record(&mut launches, 100)?;
            launches.replay()?;
            Ok(add_index(1, &mut y))
        });
        let mut unwound = None;
        let panic = catch_unwind(AssertUnwindSafe(|| {
            device.scope::<()>(|scope| {
                let launch = unwound.insert(add_index(1, &mut scope.slice_mut(&mut y)?));
                launch.launch(&device, 100)?;
                panic!("on purpose");
            })
        }));
        assert!(panic.is_err());
        let [escaped, unwound] = [escaped.unwrap(), unwound.unwrap()];
        let tries = [
            escaped.launch(&device, 100),
            escaped.to_ptx(&device, 100).map(drop),
            unwound.launch(&device, 100),
            launches.replay(),
            fills.replay(),
        ];
        tries.into_iter().for_each(|tried| assert!(message(tried).contains("which has ended")));
        assert_eq!(stream.clone_dtoh(&y).unwrap(), multiples(2, 100));

        let past = device.scope(|it| add_index(1, &mut it.slice_mut(&mut y)?).launch(&device, 101));
        assert!(matches!(past, Err(Error::Fault(_))));
        let mut flags = stream.alloc_zeros::<bool>(1).unwrap();
        let refusal = message(device.scope(|it| it.slice_mut(&mut flags).map(drop)));
        assert!(refusal.contains("use an integer in place of a `bool`"), "{refusal}");
    });
}

#[test]
fn cudarc_uses_our_buffers_from_any_stream() {
    with_stream(|stream| {
        let device = Device::from_cudarc(Arc::clone(&stream)).unwrap();
        for stream in [stream.fork().unwrap(), stream] {
            let mut y = device.zeros::<u32>(LEN as usize).unwrap();
            stream.memcpy_htod(&multiples(2, LEN), &mut y.as_cudarc_mut().unwrap()).unwrap();
            (0..50).try_for_each(|_| add_index(1, &mut y).launch(&device, LEN as usize)).unwrap();
            let tail = stream.clone_dtoh(&y.slice(5..).as_cudarc().unwrap()).unwrap();
            stream.synchronize().unwrap();
            assert!(tail == multiples(52, LEN)[5..]);
        }
    });
}

#[test]
fn raw_handles_are_adopted_and_left_alive() {
    with_stream(|stream| {
        let owner = open(Backend::Cuda);
        let (context, handle) = (owner.cuda_context().unwrap(), owner.cuda_stream().unwrap());
        assert_eq!(context, stream.context().cu_ctx().cast());
        let mut y = owner.upload(&multiples(1, 100)).unwrap();
        // SAFETY: `owner` and `y` outlive the work, which is all on one stream.
        unsafe {
            let device = Device::from_cuda(context, handle).unwrap();
            let mut same = Buffer::from_cuda(&device, y.device_address(), 100).unwrap();
            add_index(1, &mut same).launch(&device, 100).unwrap();
            let odd = Buffer::<u32>::from_cuda(&device, y.device_address() + 1, 1);
            assert!(message(odd).contains("not a multiple of 4"));
        }
        add_index(1, &mut y).launch(&owner, 100).unwrap();
        assert_eq!(y.to_vec().unwrap(), multiples(3, 100));
        let per_thread = Device::from_cudarc(stream.context().per_thread_stream());
        assert!(message(per_thread).contains("per-thread"));
    });
}

/// Another context on the same card. `cudarc` can make one only for some versions of CUDA.
fn second_context(first: &CudaContext) -> Arc<CudaContext> {
    type Create = unsafe extern "system" fn(&mut sys::CUcontext, u32, sys::CUdevice) -> u32;
    let mut context = std::ptr::null_mut();
    // SAFETY: the function has this type, and the new context gets one owner.
    unsafe {
        let create = sys::culib().get::<Create>("cuCtxCreate_v2").unwrap();
        assert_eq!(create(&mut context, 0, first.cu_device()), 0);
        CudaContext::from_raw_context(first.ordinal(), first.cu_device(), context).unwrap()
    }
}

#[test]
fn a_device_keeps_a_context_of_the_application_alive() {
    with_stream(|primary| {
        let stream = second_context(primary.context()).new_stream().unwrap();
        let device = Device::from_cudarc(stream).unwrap();
        let theirs = primary.clone_htod(&[1u32]).unwrap();
        assert!(
            message(device.scope(|it| it.slice(&theirs).map(drop))).contains("another context")
        );
        // SAFETY: both handles are live during the call, which is refused.
        let mixed = unsafe {
            Device::from_cuda(device.cuda_context().unwrap(), primary.cu_stream().cast())
        };
        assert!(message(mixed).contains("another context"));

        let other = open(Backend::Cuda);
        let mut y = other.upload(&multiples(1, LEN)).unwrap().to_device(&device).unwrap();
        let mut graph = Graph::new(&device);
        add_index(1, &mut y).record(&mut graph, LEN as usize).unwrap();
        graph.replay().unwrap();
        assert!(y.to_device(&other).unwrap().to_vec().unwrap() == multiples(2, LEN));
        drop((y, device));
        graph.replay().unwrap();
    });
}

#[test]
fn the_application_launches_our_ptx() {
    with_stream(|stream| {
        let device = Device::from_cudarc(Arc::clone(&stream)).unwrap();
        let mut y = device.zeros::<u32>(1001).unwrap();
        let mut run = |threads: usize| {
            let mut packed = add_index(2, &mut y.slice_mut(1..)).to_ptx(&device, threads).unwrap();
            assert_eq!(packed.ptx, add_index::KERNEL.ptx());
            let [ptx, entry] =
                [&packed.ptx, &packed.entry].map(|it| std::ffi::CString::new(&**it).unwrap());
            let (grid, block) = (packed.groups.into(), packed.group_size.into());
            let parameters = &mut [packed.parameter.as_mut_ptr().cast()];
            // SAFETY: the launch is as `packed` says, and has finished before that is returned.
            unsafe {
                let module = result::module::load_data(ptx.as_ptr().cast()).unwrap();
                let function = result::module::get_function(module, entry).unwrap();
                let (shared, on) = (packed.group_memory, stream.cu_stream());
                result::launch_kernel(function, grid, block, shared, on, parameters).unwrap();
            }
            stream.synchronize().unwrap();
            packed
        };
        run(1000).check().unwrap();
        assert!(message(run(1001).check()).contains("the index is 1000"));
        device.sync().unwrap();
        drop(run(1001));
        assert!(message(device.sync()).contains("the index is 1000"));
        assert_eq!(y.slice(1..).to_vec().unwrap(), multiples(6, 1000));
        assert_eq!(y.as_cudarc().unwrap().device_ptr(&stream).0, y.device_address());
    });
}
