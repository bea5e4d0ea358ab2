//! cuFFT, loaded at run time.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use libloading::Library;

use super::{Case, Kind};
use crate::Result;
use crate::cuda::Cuda;

const NAMES: [&str; 3] = ["libcufft.so", "libcufft.so.12", "libcufft.so.11"];
const FORWARD: c_int = -1;
const INVERSE: c_int = 1;

type Status = c_int;
type Handle = c_int;
/// The dimensions, stride and distance of one side. Null dimensions make it contiguous.
type PlanMany = unsafe extern "C" fn(
    *mut Handle,
    c_int,
    *const c_int,
    *mut c_int,
    c_int,
    c_int,
    *mut c_int,
    c_int,
    c_int,
    c_int,
    c_int,
) -> Status;
type SetStream = unsafe extern "C" fn(Handle, *mut c_void) -> Status;
type Execute = unsafe extern "C" fn(Handle, u64, u64, c_int) -> Status;
type Destroy = unsafe extern "C" fn(Handle) -> Status;

pub struct Cufft<'a> {
    library: Library,
    cuda: &'a Cuda,
}

pub struct Plan<'a> {
    owner: &'a Cufft<'a>,
    handle: Handle,
    execute: Execute,
}

impl<'a> Cufft<'a> {
    pub fn open(cuda: &'a Cuda) -> Result<Self> {
        // SAFETY: the library's initialisers are NVIDIA's own.
        let library = NAMES.iter().find_map(|name| unsafe { Library::new(name) }.ok());
        Ok(Cufft { library: library.ok_or("cuFFT was not found")?, cuda })
    }

    /// Plans `case` in floats of `size` bytes.
    pub fn plan(&self, case: Case, size: usize) -> Result<Plan<'_>> {
        let single = match case.kind {
            Kind::Complex => 0x29,
            Kind::FromReal => 0x2a,
            Kind::ToReal => 0x2c,
        };
        let ty = if size == 8 { single | 0x40 } else { single };
        let shape: Vec<_> = case.shape.iter().map(|&len| len as c_int).collect();
        let (mut handle, rank, batch) = (0, shape.len() as c_int, case.batch as c_int);
        // SAFETY: these are the functions' types, and `shape` has `rank` lengths.
        unsafe {
            let plan_many = self.library.get::<PlanMany>(b"cufftPlanMany")?;
            let (lens, dense) = (shape.as_ptr(), null_mut());
            check(plan_many(&mut handle, rank, lens, dense, 1, 0, dense, 1, 0, ty, batch))?;
            let set_stream = self.library.get::<SetStream>(b"cufftSetStream")?;
            check(set_stream(handle, self.cuda.stream().cast()))?;
            Ok(Plan { owner: self, handle, execute: *self.library.get(b"cufftXtExec")? })
        }
    }
}

impl Plan<'_> {
    /// Queues the transforms. Those to reals may overwrite their input.
    ///
    /// # Safety
    ///
    /// Both addresses are of live memory that is large enough.
    pub unsafe fn run(&self, input: u64, output: u64, is_inverse: bool) -> Result {
        let direction = if is_inverse { INVERSE } else { FORWARD };
        // SAFETY: the caller's promise.
        check(unsafe { (self.execute)(self.handle, input, output, direction) })
    }
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        let _ = self.owner.cuda.sync();
        // SAFETY: this is the function's type, and the plan's work has finished.
        let _ =
            unsafe { self.owner.library.get::<Destroy>(b"cufftDestroy").map(|f| f(self.handle)) };
    }
}

fn check(status: Status) -> Result {
    if status == 0 { Ok(()) } else { Err(format!("cuFFT failed with status {status}").into()) }
}
