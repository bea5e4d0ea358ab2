//! Products of a sparse matrix and a vector, against cuSPARSE. Neither side's preparation of the matrix is timed.

use std::ffi::c_void;
use std::ptr::{from_ref, null_mut};

use cudarc::cusparse::sys::{self, cusparseSpMVAlg_t as Algorithm};
use kernel_algorithms::sparse::{Csr, spmv};
use kernel_runtime::prelude::*;

use super::checks::within;
use super::random;
use super::segments::Lengths;
use crate::contest::{Clock, Contest};
use crate::{Card, Result};

const ROWS: usize = 1 << 22;

/// A square matrix and a vector.
struct Problem {
    offsets: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<f32>,
    x: Buffer<f32>,
}

impl Problem {
    /// Without a `band`, the columns are random.
    fn new(device: &Device, lengths: &Lengths, band: Option<usize>) -> Result<Problem> {
        let (len, rows) = (lengths.total(), lengths.count());
        let mut columns = random(device, len, 1)?;
        place_columns(band, rows, &mut columns).launch(device, len)?;
        let (values, x) = (random(device, len, 2)?, random(device, rows, 3)?);
        Ok(Problem { offsets: device.upload(&lengths.offsets)?, columns, values, x })
    }

    fn check(&self, entrant: impl std::fmt::Display, y: &Buffer<f32>) -> Result {
        let errors = row_error(&self.offsets, &self.columns, &self.values, &self.x, y);
        within(entrant, errors.launch(y.device(), y.len())?, 1e-4)
    }
}

#[kernel]
fn place_columns(band: Option<usize>, width: usize, columns: &mut [u32]) {
    let at = grid::index();
    let column = band.map_or(columns[at] as usize, |band| at / band + at % band + width - band / 2);
    columns[at] = (column % width) as u32;
}

#[kernel(reduce = max)]
fn row_error(offsets: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &[f32]) -> f64 {
    let entries = offsets[grid::index()] as usize..offsets[grid::index() + 1] as usize;
    let exact = entries.map(|at| values[at] as f64 * x[columns[at] as usize] as f64).sum();
    super::checks::error(y[grid::index()], exact)
}

pub fn spmv_suite(card: &Card) -> Result {
    // SAFETY: the library's initialisers are NVIDIA's own.
    if !unsafe { sys::is_culib_present() } {
        return Err("cuSPARSE was not found".into());
    }
    let banded = |rows, band| (Lengths::rows(rows, band), Some(band));
    let shapes = [
        (Lengths::power_law(ROWS), None),
        banded(4 * ROWS, 5),
        banded(ROWS, 17),
        banded(ROWS / 8, 129),
    ];
    for (lengths, band) in &shapes {
        let problems = card.devices.iter().map(|device| Problem::new(device, lengths, *band));
        let problems = problems.collect::<Result<Vec<_>>>()?;
        let (len, rows, mut y) =
            (lengths.total(), lengths.count(), card.devices[0].zeros(lengths.count())?);
        let mut contest = Contest::new(
            format!("SpMV of f32, {}, {len} entries", lengths.name),
            Clock::Device(10),
        )
        .rate((8 * len + 12 * rows) as f64 / 1e9, "GB/s");
        for algorithm in [Algorithm::CUSPARSE_SPMV_CSR_ALG1, Algorithm::CUSPARSE_SPMV_CSR_ALG2] {
            y.fill(0.0)?;
            // SAFETY: the problem and `y` outlive the contest.
            let mut run = unsafe { cusparse(card, &problems[0], &y, algorithm)? };
            card.finish(&mut run)?;
            problems[0].check("cuSPARSE", &y)?;
            contest.peer(&card.cuda, "cuSPARSE", format!("{algorithm:?}"), run);
        }
        for (device, problem) in card.devices.iter().zip(&problems) {
            let matrix = Csr::new(&problem.offsets, &problem.columns, &problem.values, rows)?;
            let mut y = device.zeros(rows)?;
            spmv(&matrix, &problem.x, &mut y)?;
            problem.check(device, &y)?;
            contest.ours(device, move || spmv(&matrix, &problem.x, &mut y));
        }
        contest.run()?;
    }
    Ok(())
}

/// Prepares a product, and gives a function that queues it. Its handles last until the process ends.
///
/// # Safety
///
/// The buffers outlive the function and its work.
unsafe fn cusparse(
    card: &Card,
    Problem { offsets, columns, values, x }: &Problem,
    y: &Buffer<f32>,
    algorithm: Algorithm,
) -> Result<impl FnMut() -> Result + use<>> {
    use sys::cudaDataType::CUDA_R_32F as FLOAT;
    use sys::cusparseIndexBase_t::CUSPARSE_INDEX_BASE_ZERO as BASE;
    use sys::cusparseIndexType_t::CUSPARSE_INDEX_32I as INDEX;
    use sys::cusparseOperation_t::CUSPARSE_OPERATION_NON_TRANSPOSE as PLAIN;

    let (rows, len, device) = (y.len() as i64, values.len() as i64, y.device());
    let [offsets, columns] = [offsets, columns].map(|it| it.device_address() as *mut c_void);
    let [values, x, y] = [values, x, y].map(|it| it.device_address() as *mut c_void);
    let (one, zero) = (from_ref(&1.0f32).cast(), from_ref(&0.0f32).cast());
    let (mut handle, mut a, mut from, mut to, mut size) =
        (null_mut(), null_mut(), null_mut(), null_mut(), 0);
    // SAFETY: the buffers have these lengths and types, and the scratch memory is as large as was asked for.
    unsafe {
        succeeded(sys::cusparseCreate(&mut handle))?;
        succeeded(sys::cusparseSetStream(handle, card.cuda.stream().cast()))?;
        succeeded(sys::cusparseCreateCsr(
            &mut a, rows, rows, len, offsets, columns, values, INDEX, INDEX, BASE, FLOAT,
        ))?;
        succeeded(sys::cusparseCreateDnVec(&mut from, rows, x, FLOAT))?;
        succeeded(sys::cusparseCreateDnVec(&mut to, rows, y, FLOAT))?;
        succeeded(sys::cusparseSpMV_bufferSize(
            handle, PLAIN, one, a, from, zero, to, FLOAT, algorithm, &mut size,
        ))?;
        let scratch = device.allocate::<u8>(size.max(1))?;
        let memory = move || scratch.device_address() as *mut c_void;
        device.sync()?;
        succeeded(sys::cusparseSpMV_preprocess(
            handle,
            PLAIN,
            one,
            a,
            from,
            zero,
            to,
            FLOAT,
            algorithm,
            memory(),
        ))?;
        Ok(move || {
            succeeded(sys::cusparseSpMV(
                handle,
                PLAIN,
                one,
                a,
                from,
                zero,
                to,
                FLOAT,
                algorithm,
                memory(),
            ))
        })
    }
}

fn succeeded(status: sys::cusparseStatus_t) -> Result {
    Ok(status.result().map_err(|error| format!("cuSPARSE failed with {:?}", error.0))?)
}
