//! Row-major products by cuBLAS and cuBLASLt, which see each matrix as its transpose.

use std::ffi::c_void;
use std::ptr::from_ref;

use cudarc::cublas::{result as blas, sys as blas_sys};
use cudarc::cublaslt::{result as lt, sys as lt_sys};
use kernel_runtime::Element;

use super::{Number, Problem};
use crate::Result;
use crate::cuda::{Cuda, Memory};

/// What NVIDIA advises for Hopper.
const WORKSPACE: usize = 32 << 20;

/// Both libraries on one stream. The handles and plans last until the process ends.
pub struct Cublas {
    plain: blas_sys::cublasHandle_t,
    fused: lt_sys::cublasLtHandle_t,
    stream: *mut c_void,
    workspace: Memory<u8>,
}

/// A problem's matrices.
pub struct Operands<T: Element> {
    pub problem: Problem,
    pub a: Memory<T>,
    pub b: Memory<T>,
    pub bias: Memory<T>,
    pub c: Memory<T>,
}

impl Cublas {
    pub fn open(cuda: &Cuda) -> Result<Cublas> {
        // SAFETY: the libraries' initialisers are NVIDIA's own.
        if !unsafe { blas_sys::is_culib_present() && lt_sys::is_culib_present() } {
            return Err("cuBLAS or cuBLASLt was not found".into());
        }
        let (plain, stream) = (blas::create_handle()?, cuda.stream().cast::<c_void>());
        // SAFETY: the handle and the stream are live.
        unsafe { blas::set_stream(plain, stream.cast())? };
        Ok(Cublas {
            plain,
            fused: lt::create_handle()?,
            stream,
            workspace: cuda.upload(&vec![0; WORKSPACE])?,
        })
    }

    /// Queues `cublasGemmEx` with sums in `f32`. That mode never uses TF32.
    pub fn multiply<T: Number>(&self, operands: &Operands<T>) -> Result {
        use blas_sys::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
        use blas_sys::cudaDataType::{CUDA_R_16BF, CUDA_R_16F, CUDA_R_32F};
        let Problem { size, is_b_transposed, .. } = operands.problem;
        let ([m, n, k], ty) =
            (size.map(|side| side as i32), T::choose([CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF]));
        let (of_b, stride) = if is_b_transposed { (CUBLAS_OP_T, k) } else { (CUBLAS_OP_N, n) };
        let [a, b, c] =
            [&operands.a, &operands.b, &operands.c].map(|it| it.pointer(0) as *mut c_void);
        let (one, zero) = (from_ref(&1.0f32).cast(), from_ref(&0.0f32).cast());
        let (sums, algorithm) = (
            blas_sys::cublasComputeType_t::CUBLAS_COMPUTE_32F,
            blas_sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
        );
        // SAFETY: the matrices have these sizes and this type.
        Ok(unsafe {
            blas::gemm_ex(
                self.plain,
                of_b,
                CUBLAS_OP_N,
                n,
                m,
                k,
                one,
                b,
                ty,
                stride,
                a,
                ty,
                k,
                zero,
                c,
                ty,
                n,
                sums,
                algorithm,
            )
        }?)
    }

    /// Plans the product with cuBLASLt's own bias and GELU, by its heuristic's first choice. `b` is not
    /// transposed. The closure queues it.
    pub fn plan_fused<'a, T: Number>(
        &'a self,
        operands: &'a Operands<T>,
    ) -> Result<impl Fn() -> Result + 'a> {
        use lt_sys::cublasLtMatmulDescAttributes_t::{
            CUBLASLT_MATMUL_DESC_BIAS_POINTER, CUBLASLT_MATMUL_DESC_EPILOGUE,
        };
        use lt_sys::cublasLtMatmulPreferenceAttributes_t::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES;
        use lt_sys::cudaDataType::{CUDA_R_16BF, CUDA_R_16F, CUDA_R_32F};
        let ([m, n, k], ty) =
            (operands.problem.size, T::choose([CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF]));
        let layout = |rows: usize, columns: usize| {
            lt::create_matrix_layout(ty, rows as u64, columns as u64, rows as i64)
        };
        let (of_a, of_b, of_c) = (layout(k, m)?, layout(n, k)?, layout(n, m)?);
        let plan =
            lt::create_matmul_desc(lt_sys::cublasComputeType_t::CUBLAS_COMPUTE_32F, CUDA_R_32F)?;
        let (limits, bias) = (lt::create_matmul_pref()?, operands.bias.pointer(0));
        let epilogue = lt_sys::cublasLtEpilogue_t::CUBLASLT_EPILOGUE_GELU_BIAS;
        // SAFETY: each attribute has the type that it is documented to, and the objects are live.
        let choice = unsafe {
            lt::set_matmul_desc_attribute(
                plan,
                CUBLASLT_MATMUL_DESC_EPILOGUE,
                from_ref(&epilogue).cast(),
                4,
            )?;
            lt::set_matmul_desc_attribute(
                plan,
                CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                from_ref(&bias).cast(),
                8,
            )?;
            lt::set_matmul_pref_attribute(
                limits,
                CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                from_ref(&WORKSPACE).cast(),
                8,
            )?;
            lt::get_matmul_algo_heuristic(self.fused, plan, of_b, of_a, of_c, of_c, limits)?
        };
        Ok(move || {
            let [a, b, c] =
                [&operands.a, &operands.b, &operands.c].map(|it| it.pointer(0) as *mut c_void);
            let (one, zero) = (from_ref(&1.0f32).cast(), from_ref(&0.0f32).cast());
            let (space, stream) = (self.workspace.pointer(0) as *mut c_void, self.stream.cast());
            // SAFETY: the matrices have the plan's sizes and type, and are borrowed for as long as this lives.
            Ok(unsafe {
                lt::matmul(
                    self.fused,
                    plan,
                    one,
                    zero,
                    b,
                    of_b,
                    a,
                    of_a,
                    c,
                    of_c,
                    c,
                    of_c,
                    &choice.algo,
                    space,
                    WORKSPACE,
                    stream,
                )
            }?)
        })
    }
}
