//! Compiles CUDA C++ with `nvcc` and runs it through the driver, with none of our runtime between.

use std::ffi::{CString, c_void};
use std::marker::PhantomData;
use std::process::Command;
use std::time::Duration;

use cudarc::driver::result::{self as driver, stream::StreamKind};
use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::{
    self, CUdeviceptr, CUevent, CUevent_flags, CUfunction, CUmodule, CUstream,
};
use kernel_runtime::Element;

use crate::Result;

/// A stream on the first card. It lasts, with its modules, until the process ends.
pub struct Cuda {
    pub stream: CUstream,
    stamps: [CUevent; 2],
    architecture: String,
}

/// A compiled source file.
pub struct Module {
    handle: CUmodule,
    stream: CUstream,
}

/// An `extern "C" __global__` function.
#[derive(Clone, Copy)]
pub struct Function {
    handle: CUfunction,
    stream: CUstream,
    /// Bytes of dynamic shared memory.
    shared: u32,
}

/// An instantiated CUDA graph. It lasts until the process ends.
pub struct Graph {
    handle: sys::CUgraphExec,
    stream: CUstream,
}

/// Elements in memory from `cuMemAlloc`.
pub struct Memory<T> {
    address: CUdeviceptr,
    len: usize,
    stream: CUstream,
    element: PhantomData<T>,
}

impl Cuda {
    pub fn open() -> Result<Cuda> {
        driver::init()?;
        let device = driver::device::get(0)?;
        // SAFETY: the driver gave the device, and its context is never released.
        let (major, minor) = unsafe {
            driver::ctx::set_current(driver::primary_ctx::retain(device)?)?;
            let attribute = |name| driver::device::get_attribute(device, name);
            (
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            )
        };
        let stamp = || driver::event::create(CUevent_flags::CU_EVENT_DEFAULT);
        Ok(Cuda {
            stream: driver::stream::create(StreamKind::NonBlocking)?,
            stamps: [stamp()?, stamp()?],
            architecture: format!("sm_{major}{minor}"),
        })
    }

    /// As in `sm_90`.
    pub fn architecture(&self) -> &str {
        &self.architecture
    }

    pub fn stream(&self) -> CUstream {
        self.stream
    }

    /// Compiles `source` to machine code for this card, and loads it.
    pub fn compile(&self, source: &str) -> Result<Module> {
        self.compile_with(source, &[])
    }

    /// The same, with more flags for `nvcc`.
    pub fn compile_with(&self, source: &str, flags: &[&str]) -> Result<Module> {
        self.load_cubin(&cubin(source, self.architecture(), flags)?)
    }

    pub fn load_cubin(&self, image: &[u8]) -> Result<Module> {
        // SAFETY: the image is a whole cubin.
        let handle = unsafe { driver::module::load_data(image.as_ptr().cast())? };
        Ok(Module { handle, stream: self.stream })
    }

    pub fn load_ptx(&self, ptx: &str) -> Result<Module> {
        let text = CString::new(ptx)?;
        // SAFETY: the text ends in a NUL.
        let handle = unsafe { driver::module::load_data(text.as_ptr().cast())? };
        Ok(Module { handle, stream: self.stream })
    }

    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Memory<T>> {
        assert!(T::__PLAIN, "any bytes that a baseline writes must be an element");
        // SAFETY: the memory is written before it is read.
        let address = unsafe { driver::malloc_sync(size_of_val(values))? };
        let (len, stream) = (values.len(), self.stream);
        let mut memory = Memory { address, len, stream, element: PhantomData };
        memory.write(values)?;
        Ok(memory)
    }

    /// Makes a graph of the launches that `work` would queue.
    pub fn capture(&self, work: impl FnOnce() -> Result) -> Result<Graph> {
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        // SAFETY: the stream is live.
        unsafe { driver::stream::begin_capture(self.stream, mode)? };
        work()?;
        let mut handle = std::ptr::null_mut();
        // SAFETY: the stream is capturing, and the pointer is to a local.
        unsafe {
            let graph = driver::stream::end_capture(self.stream)?;
            sys::cuGraphInstantiateWithFlags(&mut handle, graph, 0).result()?;
        }
        Ok(Graph { handle, stream: self.stream })
    }

    pub fn sync(&self) -> Result {
        // SAFETY: the stream is live.
        Ok(unsafe { driver::stream::synchronize(self.stream) }?)
    }

    /// Measures the work that `work` queues between two events, as `Device::time` does.
    pub fn time(&self, work: impl FnOnce() -> Result) -> Result<Duration> {
        let [start, end] = self.stamps;
        // SAFETY: the events and the stream are live.
        let record = |event| unsafe { driver::event::record(event, self.stream) };
        record(start)?;
        work()?;
        record(end)?;
        self.sync()?;
        // SAFETY: both events have passed.
        let milliseconds = unsafe { driver::event::elapsed(start, end)? };
        Ok(Duration::from_secs_f64(f64::from(milliseconds) / 1e3))
    }
}

impl Module {
    pub fn function(&self, name: &str) -> Result<Function> {
        // SAFETY: modules are never unloaded.
        let handle = unsafe { driver::module::get_function(self.handle, CString::new(name)?)? };
        Ok(Function { handle, stream: self.stream, shared: 0 })
    }
}

impl Function {
    pub fn with_shared_memory(self, shared: u32) -> Function {
        Function { shared, ..self }
    }

    /// Queues a launch. Each of `arguments` comes from [`argument`].
    ///
    /// # Safety
    ///
    /// The arguments are live and have the parameters' types, and the kernel stays inside them.
    pub unsafe fn launch<const AXES: usize>(
        &self,
        blocks: [usize; AXES],
        threads: [usize; AXES],
        arguments: &mut [*mut c_void],
    ) -> Result {
        let [grid, block] = [blocks, threads].map(|size| {
            let [x, y, z] = [0, 1, 2].map(|axis| size.get(axis).map_or(1, |&len| len as u32));
            (x, y, z)
        });
        let Function { handle, stream, shared } = *self;
        // SAFETY: the caller's promise.
        Ok(unsafe { driver::launch_kernel(handle, grid, block, shared, stream, arguments) }?)
    }
}

impl Graph {
    /// Queues a replay.
    ///
    /// # Safety
    ///
    /// The memory that its launches were given is still live.
    pub unsafe fn launch(&self) -> Result {
        // SAFETY: the caller's promise.
        Ok(unsafe { sys::cuGraphLaunch(self.handle, self.stream).result() }?)
    }
}

/// Points to a value for [`Function::launch`].
pub fn argument<T: Copy>(value: &T) -> *mut c_void {
    std::ptr::from_ref(value).cast_mut().cast()
}

impl<T: Element> Memory<T> {
    /// The device pointer to an element.
    pub fn pointer(&self, index: usize) -> CUdeviceptr {
        self.address + (index * size_of::<T>()) as u64
    }

    pub fn write(&mut self, values: &[T]) -> Result {
        assert_eq!(values.len(), self.len);
        // SAFETY: the lengths agree, and `values` outlives the wait.
        unsafe {
            driver::memcpy_htod_async(self.address, values, self.stream)?;
            Ok(driver::stream::synchronize(self.stream)?)
        }
    }

    /// Reads its first elements.
    pub fn read_into(&self, values: &mut [T]) -> Result {
        assert!(values.len() <= self.len);
        // SAFETY: it has that many, the element is plain, and `values` outlives the wait.
        unsafe {
            driver::memcpy_dtoh_async(values, self.address, self.stream)?;
            Ok(driver::stream::synchronize(self.stream)?)
        }
    }
}

impl<T> Drop for Memory<T> {
    fn drop(&mut self) {
        // SAFETY: this owns the memory, and the stream is idle before it is freed.
        let _ = unsafe {
            driver::stream::synchronize(self.stream).and_then(|()| driver::free_sync(self.address))
        };
    }
}

/// Compiles `source` to machine code. Any thread may call it.
pub fn cubin(source: &str, architecture: &str, flags: &[&str]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let [input, output] = ["peer.cu", "peer.cubin"].map(|name| folder.path().join(name));
    std::fs::write(&input, source)?;
    let mut command = Command::new("nvcc");
    command.args(flags).args(["-O3", "-cubin", &format!("-arch={architecture}"), "-o"]);
    run_tool(command.args([&output, &input]))?;
    Ok(std::fs::read(&output)?)
}

/// `nvcc` and its release.
pub fn nvcc_version() -> Result<String> {
    let text = run_tool(Command::new("nvcc").arg("--version"))?;
    let release = text.lines().find_map(|line| line.split_once("release "));
    Ok(format!("nvcc {}", release.map_or("of an unknown release", |(_, release)| release)))
}

/// Runs a compiler, and gives what it printed.
pub fn run_tool(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot start {name}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{name} failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
