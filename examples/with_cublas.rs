//! A layer of a neural network: our kernels and a cuBLAS matrix product, on one buffer and one stream.
//!
//! cuBLAS is reached through `cudarc`, which loads it at run time. In a program of your own, turn on
//! the `cudarc` feature of `kernel-runtime`.

use std::error::Error;

use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::CudaContext;
use kernel_runtime::prelude::*;

/// The side of the matrices, which are stored by columns.
const N: usize = 256;

#[kernel]
fn spread_bias(bias: &[f32], output: &mut [f32]) {
    output[grid::index()] = bias[grid::index() % bias.len()];
}

#[kernel]
fn relu(output: &mut [f32]) {
    output[grid::index()] = output[grid::index()].max(0.0);
}

/// Small integers, whose sums are exact in any order.
fn numbers(seed: usize, len: usize) -> Vec<f32> {
    (0..len).map(|i| ((i + seed) * (i + 7919) % 1009 % 9) as f32 - 4.0).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    // `cudarc` panics at a library that is missing, so ask first.
    // SAFETY: these only try to load NVIDIA's libraries.
    let (driver, cublas) = unsafe {
        (cudarc::driver::sys::is_culib_present(), cudarc::cublas::sys::is_culib_present())
    };
    if !driver {
        return Err("this example needs an NVIDIA GPU, and the driver was not found".into());
    }
    if !cublas {
        return Err("cuBLAS was not found: install it, or add its folder to LD_LIBRARY_PATH".into());
    }

    let stream = CudaContext::new(0)?.new_stream()?;
    let blas = CudaBlas::new(stream.clone())?;
    let device = Device::from_cudarc(stream.clone())?;

    let (weights, input, bias) = (numbers(1, N * N), numbers(2, N * N), numbers(3, N));
    // Either side may own a buffer.
    let their_weights = stream.clone_htod(&weights)?;
    let (our_input, our_bias) = (device.upload(&input)?, device.upload(&bias)?);
    let mut output = device.zeros::<f32>(N * N)?;

    // The stream keeps these three in order, so nothing waits between them.
    spread_bias(&our_bias, &mut output).launch(&device, N * N)?;
    let n = N as i32;
    let product = GemmConfig {
        transa: CUBLAS_OP_N,
        transb: CUBLAS_OP_N,
        m: n,
        n,
        k: n,
        alpha: 1.0f32,
        lda: n,
        ldb: n,
        beta: 1.0,
        ldc: n,
    };
    // SAFETY: each matrix has the size that `product` gives.
    unsafe {
        blas.gemm(product, &their_weights, &our_input.as_cudarc()?, &mut output.as_cudarc_mut()?)?;
    }
    relu(&mut output).launch(&device, N * N)?;

    let expected = (0..N * N).map(|i| {
        let (row, column) = (i % N, i / N);
        let sum: f32 = (0..N).map(|k| weights[k * N + row] * input[column * N + k]).sum();
        (sum + bias[row]).max(0.0)
    });
    assert!(output.to_vec()?.into_iter().eq(expected));
    println!("relu(W x + b) of {N} by {N} matrices agrees with the host on {device}");
    Ok(())
}
