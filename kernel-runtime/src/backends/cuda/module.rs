//! Compiles PTX through the driver.

use std::ffi::CString;
use std::ptr;

use super::sys::{CUfunction, CUfunction_attribute, CUjit_option, CUmodule};
use kernel_ir::abi;

use super::api::{Status, call};
use super::context::{Context, text_before_nul};
use super::indirect::make_indirect;
use super::legacy;
use crate::base::Error;
use crate::driver::{Job, Resources};

const LOG_SIZE: usize = 16 << 10;

/// One variant of a kernel, loaded in a context. It must outlive its launches.
pub(super) struct Module {
    context: Context,
    handle: CUmodule,
    pub entry: CUfunction,
    /// Bytes of group memory that each launch must ask for, because the PTX cannot declare them.
    pub shared: u32,
}

// SAFETY: the handles may be used from any thread on which their context is current, and never change.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

impl Module {
    pub fn load(context: Context, job: &Job) -> Result<Module, Error> {
        let mut ptx = ptx_for(context.capability()?, job)?;
        if job.count.is_some() {
            ptx = make_indirect(&ptx, job)
                .ok_or_else(|| job.kernel.invalid("its PTX has no entry"))?;
        }
        let entry = abi::entry_name(&job.decoded.artifact.name);
        Module::compile(context, &ptx, &entry, dynamic_memory(job), &|reason| {
            job.kernel.invalid(reason)
        })
    }

    /// One of the runtime's own kernels.
    pub fn own(context: Context, ptx: &str, entry: &str) -> Result<Module, Error> {
        Module::compile(context, ptx, entry, 0, &|message| Error::Driver {
            call: "cuModuleLoadDataEx",
            message,
        })
    }

    /// `refuse` makes the error for code that the driver does not take.
    fn compile(
        context: Context,
        ptx: &str,
        entry: &str,
        shared: u32,
        refuse: &dyn Fn(String) -> Error,
    ) -> Result<Module, Error> {
        let api = context.api;
        let c_string = |text| CString::new(text).map_err(|error| refuse(error.to_string()));
        let (ptx, name) = (c_string(ptx)?, c_string(entry)?);

        let mut log = vec![0u8; LOG_SIZE];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        // A number is passed in place of a pointer.
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_SIZE)];
        let mut handle = ptr::null_mut();
        let _current = context.enter()?;
        // SAFETY: the PTX ends in a NUL, each option has a value, and the log has the size given.
        let status = unsafe {
            (api.cuModuleLoadDataEx)(
                &mut handle,
                ptx.as_ptr().cast(),
                options.len() as u32,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        if status.is_loss() {
            api.check("cuModuleLoadDataEx", status)?;
        } else if status != Status::SUCCESS {
            let (status, log) = (api.describe(status), text_before_nul(&log));
            let reason = format!("the CUDA driver could not load it: {status}\n{log}");
            return Err(refuse(reason.trim_end().to_owned()));
        }

        let mut module = Module { context, handle, entry: ptr::null_mut(), shared };
        // SAFETY: the module is live, and the name ends in a NUL.
        unsafe { call!(api, cuModuleGetFunction(&mut module.entry, handle, name.as_ptr())) }
            .map_err(|error| refuse(error.to_string()))?;
        if module.shared > 0 {
            let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is live.
            unsafe { call!(api, cuFuncSetAttribute(module.entry, limit, module.shared as i32)) }
                .map_err(|error| refuse(error.to_string()))?;
        }
        Ok(module)
    }

    /// Its context must be current.
    pub fn resources(&self) -> Result<Resources, Error> {
        let ask = |attribute| {
            let mut value = 0;
            // SAFETY: the function is live.
            unsafe {
                call!(self.context.api, cuFuncGetAttribute(&mut value, attribute, self.entry))
            }
            .map(|()| value as u32)
        };
        Ok(Resources {
            registers: Some(ask(CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)?),
            local_memory: Some(
                ask(CUfunction_attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?.into(),
            ),
        })
    }
}

/// Bytes of group memory that a job must ask for as it launches.
pub(crate) fn dynamic_memory(job: &Job) -> u32 {
    let is_dynamic =
        job.group_memory > abi::MAX_STATIC_SHARED || !job.decoded.artifact.lengths.is_empty();
    if is_dynamic { job.group_memory as u32 } else { 0 }
}

/// A job's PTX for a card, with the values of its specialization constants in place of the defaults.
pub(crate) fn ptx_for(capability: u32, job: &Job) -> Result<String, Error> {
    let mut ptx = job.ptx().to_owned();
    for (word, value) in job.spec_words() {
        let before = abi::ptx_constant(word);
        if let Some(start) = ptx.find(&before).map(|at| at + before.len())
            && ptx.get(start..start + 8).is_some()
        {
            ptx.replace_range(start..start + 8, &format!("{value:08x}"));
        }
    }
    legacy::fit(ptx, capability).map_err(|missing| job.kernel.unsupported(missing.to_owned()))
}

impl Drop for Module {
    fn drop(&mut self) {
        let _current = self.context.enter();
        // SAFETY: the module is live, and its owner has waited for its launches.
        let _ = unsafe { (self.context.api.cuModuleUnload)(self.handle) };
    }
}
