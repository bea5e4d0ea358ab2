//! Times the algorithms, some group kernels and the fixed costs of the CPU device beside plain Rust. It needs no GPU.
//!
//! `cargo bench --bench peers -- ordinary --rayon` does the same for users' kernels.

mod groups;
mod measure;

use std::hint::black_box;

use kernel_algorithms::matmul::{Matrix, MatrixMut, matmul};
use kernel_algorithms::{Sum, inclusive_scan, sort};
use kernel_runtime::Error;
use kernel_runtime::prelude::*;
use rayon::prelude::*;

use self::measure::{random, report, time};

fn sorting(device: &Device, len: usize) -> Result<(), Error> {
    let keys = random(len);
    let (mut host, mut buffer) = (keys.clone(), device.upload(&keys)?);
    let refill = |host: &mut Vec<u32>| {
        host.copy_from_slice(&keys);
        Ok(())
    };
    let peer = time(&mut host, refill, |host| {
        host.par_sort_unstable();
        Ok(())
    })?;
    let ours = time(
        &mut buffer,
        |it| it.write(&keys).and(device.sync()),
        |it| sort(it).and(device.sync()),
    )?;
    assert_eq!(buffer.to_vec()?, host);
    report(&format!("sort 2^{} u32, par_sort_unstable", len.ilog2()), peer, ours);
    Ok(())
}

macro_rules! scanning {
    ($device:expr, $numbers:expr, $add:expr) => {{
        let (device, numbers) = ($device, $numbers);
        let (mut host, input, mut output) =
            (numbers.clone(), device.upload(&numbers)?, device.upload(&numbers)?);
        let peer = time(
            &mut host,
            |_| Ok(()),
            |host| {
                let mut total = Default::default();
                for (sum, &number) in host.iter_mut().zip(black_box(&numbers)) {
                    total = $add(total, number);
                    *sum = total;
                }
                Ok(())
            },
        )?;
        let ours =
            time(&mut output, |_| Ok(()), |it| inclusive_scan(&input, it, Sum).and(device.sync()))?;
        assert!(output.to_vec()? == host);
        report(
            &format!(
                "scan 2^{} {}, a loop",
                host.len().ilog2(),
                std::any::type_name_of_val(&host[0])
            ),
            peer,
            ours,
        );
    }};
}

fn multiplying(device: &Device, n: usize) -> Result<(), Error> {
    // Small whole numbers, whose sums are exact in any order.
    let numbers = Vec::from_iter(random(2 * n * n).iter().map(|bits| (bits % 8) as f32));
    let ((a, b), mut host) = (numbers.split_at(n * n), vec![0.0f32; n * n]);
    let peer = time(
        &mut host,
        |_| Ok(()),
        |host| {
            let (part, stride) = (n * n.div_ceil(rayon::current_num_threads()), n as isize);
            host.par_chunks_mut(part).zip(a.par_chunks(part)).for_each(|(c, a)| {
                let (rows, a, b, c) = (c.len() / n, a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
                // SAFETY: all three are rows of `n`, and have as many as are said.
                unsafe {
                    matrixmultiply::sgemm(
                        rows, n, n, 1.0, a, stride, 1, b, stride, 1, 0.0, c, stride, 1,
                    )
                }
            });
            Ok(())
        },
    )?;
    let (a, b, mut c) = (device.upload(a)?, device.upload(b)?, device.zeros::<f32>(n * n)?);
    let ours = time(
        &mut c,
        |_| Ok(()),
        |c| {
            matmul(Matrix::new(&a, n, n), Matrix::new(&b, n, n), MatrixMut::new(c, n, n))
                .and(device.sync())
        },
    )?;
    assert!(c.to_vec()? == host);
    report(&format!("product {n}^3 f32, matrixmultiply under rayon"), peer, ours);
    Ok(())
}

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = grid::index();
    y[i] += a * x[i];
}

fn launching(device: &Device, len: usize) -> Result<(), Error> {
    let (numbers, mut host) = (vec![1.0f32; len], vec![0.0f32; len]);
    let peer = time(
        &mut host,
        |_| Ok(()),
        |y| {
            y.par_iter_mut().zip(&numbers).with_min_len(1 << 12).for_each(|(y, x)| *y += 2.0 * x);
            Ok(())
        },
    )?;
    let (x, mut y) = (device.upload(&numbers)?, device.zeros(len)?);
    let ours =
        time(&mut y, |_| Ok(()), |y| saxpy(2.0, &x, y).launch(device, len).and(device.sync()))?;
    report(&format!("saxpy 2^{}, par_iter_mut", len.ilog2()), peer, ours);
    Ok(())
}

#[kernel(reduce = sum)]
fn dot(x: &[f32], y: &[f32]) -> f32 {
    x[grid::index()] * y[grid::index()]
}

fn reducing(device: &Device, len: usize) -> Result<(), Error> {
    let [x, y] = [2, 3].map(|period| Vec::from_iter((0..len).map(|i| f32::from(i % period == 0))));
    let mut sums = [0.0; 2];
    let peer = time(
        &mut sums[0],
        |_| Ok(()),
        |sum| {
            *sum = x.par_iter().zip(&y).with_min_len(1 << 12).map(|(x, y)| x * y).sum();
            Ok(())
        },
    )?;
    let (x, y) = (device.upload(&x)?, device.upload(&y)?);
    let ours =
        time(&mut sums[1], |_| Ok(()), |sum| dot(&x, &y).launch(device, len).map(|it| *sum = it))?;
    assert_eq!(sums[0], sums[1]);
    report(&format!("dot product 2^{}, par_iter", len.ilog2()), peer, ours);
    Ok(())
}

fn main() -> Result<(), Error> {
    let device = &Device::new(Backend::Cpu)?;
    println!("{:<52}{:>12}{:>12}{:>8}", device.name(), "peer, us", "ours, us", "ratio");
    for len in [1 << 16, 1 << 24] {
        reducing(device, len)?;
        sorting(device, len)?;
        scanning!(device, random(len), u32::wrapping_add);
        scanning!(
            device,
            Vec::from_iter(random(len).iter().map(|bits| (bits % 2) as f32)),
            |a: f32, b| a + b
        );
    }
    groups::run(device)?;
    [256, 1500].into_iter().try_for_each(|n| multiplying(device, n))?;
    [1 << 8, 1 << 16, 1 << 20, 1 << 24].into_iter().try_for_each(|len| launching(device, len))?;

    let peer = time(
        &mut (),
        |_| Ok(()),
        |_| {
            black_box(vec![1u8; 64 << 20]);
            Ok(())
        },
    )?;
    let ours =
        time(&mut (), |_| Ok(()), |_| device.zeros::<u8>(64 << 20).map(drop).and(device.sync()))?;
    report("allocate, fill and drop 64 MiB, vec!", peer, ours);
    Ok(())
}
