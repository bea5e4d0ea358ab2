//! Builds and calls the baselines: CUB as a shared library, and Triton's machine code.
//!
//! CUB takes a minute to compile, so what is built is kept beside the executable.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::Command;

use kernel_runtime::Device;

use crate::Result;
use crate::cuda::{Cuda, Function};

/// The settings that Triton's kernel is tried at.
const WARPS: [usize; 3] = [4, 8, 16];

/// As in `call.cuh`.
#[repr(C)]
struct Call {
    scratch: u64,
    scratch_size: usize,
    stream: *mut c_void,
    buffers: [u64; 5],
    len: i32,
    segments: i32,
}

/// The library that `cub.cu` or another such file makes.
pub struct Cub<'a> {
    library: libloading::Library,
    cuda: &'a Cuda,
    /// Our device on the same context, which allocates the buffers.
    device: &'a Device,
}

impl<'a> Cub<'a> {
    pub fn load(cuda: &'a Cuda, device: &'a Device) -> Result<Self> {
        Cub::load_file(cuda, device, "cub.cu", include_str!("cub.cu"))
    }

    pub fn load_file(cuda: &'a Cuda, device: &'a Device, name: &str, text: &str) -> Result<Self> {
        let source = build(cuda, name, &[include_str!("call.cuh"), text].concat(), |source| {
            let mut nvcc = Command::new("nvcc");
            nvcc.args([
                "-O3",
                "-shared",
                "-Xcompiler=-fPIC",
                &format!("-arch={}", cuda.architecture()),
            ]);
            nvcc.arg("-o").args([&source.with_extension("so"), source]);
            nvcc
        })?;
        // SAFETY: the library is ours, and loading it only registers its kernels.
        let library = unsafe { libloading::Library::new(source.with_extension("so"))? };
        Ok(Cub { library, cuda, device })
    }

    /// Allocates an entry's scratch memory, and gives a function that queues it.
    ///
    /// # Safety
    ///
    /// The buffers are what the entry takes for `len`, and outlive the function and its work.
    pub unsafe fn entry(
        &self,
        name: &str,
        buffers: &[u64],
        len: usize,
    ) -> Result<impl FnMut() -> Result + '_> {
        // SAFETY: the caller's promise.
        unsafe { self.segmented_entry(name, buffers, len, 0) }
    }

    /// The same, for an entry that takes so many `segments`.
    ///
    /// # Safety
    ///
    /// As for [`entry`](Self::entry).
    pub unsafe fn segmented_entry<'s>(
        &'s self,
        name: &str,
        buffers: &[u64],
        len: usize,
        segments: usize,
    ) -> Result<impl FnMut() -> Result + use<'s, 'a>> {
        // SAFETY: every entry has this signature.
        let entry =
            unsafe { self.library.get::<unsafe extern "C" fn(&mut Call) -> i32>(name.as_bytes())? };
        let (stream, len) = (self.cuda.stream().cast(), len.try_into()?);
        let buffers = std::array::from_fn(|index| buffers.get(index).copied().unwrap_or(0));
        let name = name.to_owned();
        // SAFETY: the caller's promise, and the scratch memory is as large as the entry asked for.
        let invoke = move |call: &mut Call| match unsafe { entry(call) } {
            0 => Ok(()),
            status => Err(format!("`{name}` failed with CUDA error {status}").into()),
        };
        let segments = segments.try_into()?;
        let mut call = Call { scratch: 0, scratch_size: 0, stream, buffers, len, segments };
        invoke(&mut call)?;
        let scratch = self.device.allocate::<u8>(call.scratch_size.max(1))?;
        self.device.sync()?;
        Ok(move || {
            call.scratch = scratch.device_address();
            invoke(&mut call)
        })
    }
}

/// Triton's softmax for rows of `width`, with the threads of a block for each setting.
pub fn triton_softmax(cuda: &Cuda, width: usize) -> Result<Vec<(Function, usize)>> {
    let source =
        build(cuda, &format!("softmax-{width}.py"), include_str!("softmax.py"), |source| {
            let mut python = Command::new("python3");
            python.arg(source).args([cuda.architecture(), &width.to_string()]);
            python.arg(source.with_extension("")).args(WARPS.map(|warps| warps.to_string()));
            python
        })?;
    let load = |warps: usize| {
        let stem = source.with_file_name(format!("softmax-{width}-{warps}"));
        let module = cuda.load_cubin(&std::fs::read(stem.with_extension("cubin"))?)?;
        let shared = std::fs::read_to_string(stem.with_extension("shared"))?.parse()?;
        Ok((module.function("softmax")?.with_shared_memory(shared), 32 * warps))
    };
    WARPS.into_iter().map(load).collect()
}

/// Writes a source file and runs the command that builds it, unless this text was built before.
fn build(
    cuda: &Cuda,
    name: &str,
    text: &str,
    command: impl Fn(&Path) -> Command,
) -> Result<PathBuf> {
    let folder = std::env::current_exe()?.with_file_name(".baselines").join(cuda.architecture());
    let (source, built) = (folder.join(name), folder.join(format!("{name}.built")));
    if !std::fs::read_to_string(&built).is_ok_and(|built| built == text) {
        std::fs::create_dir_all(&folder)?;
        std::fs::write(&source, text)?;
        crate::cuda::run_tool(&mut command(&source))?;
        std::fs::write(&built, text)?;
    }
    Ok(source)
}
