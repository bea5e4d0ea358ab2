//! `matmul` against plain loops in `f64`.

use kernel_algorithms::matmul::{
    Compiled, Input, Matmul, Matrix, MatrixMut, Output, Position, Unchanged, matmul,
};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Target, bf16, f16};

use super::numbers;
use crate::devices::{each_device, each_fresh_device};

#[device]
mod epilogues {
    use kernel_algorithms::matmul::{Epilogue, Position};

    /// Tells the places apart, and runs the tensor cores' kernel on every device.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Marked(pub f32);

    impl Epilogue for Marked {
        type Data = f32;
        const __ALWAYS_IN_TILES: bool = true;

        fn apply(self, value: f32, at: Position, bias: &[f32]) -> f32 {
            value + bias[at.column] + self.0 * (at.row % 5 + 7 * at.batch) as f32
        }
    }
}

kernel_algorithms::epilogue!(epilogues::Marked for f16);

#[derive(Clone, Copy, Debug)]
struct Case {
    size: [usize; 3],
    /// Of `a`, `b` and `c`.
    transposed: [bool; 3],
    /// The elements before each buffer's first entry, and between its rows and matrices.
    gap: usize,
    batch: usize,
    alpha: f32,
    beta: f32,
    is_portable: bool,
}

const PLAIN: Case = Case {
    size: [0; 3],
    transposed: [false; 3],
    gap: 0,
    batch: 1,
    alpha: 1.0,
    beta: 0.0,
    is_portable: false,
};

/// A batch in memory, with NaNs in all the gaps.
struct Stored<T> {
    values: Vec<T>,
    size: [usize; 2],
    gap: usize,
    count: usize,
    is_transposed: bool,
}

impl<T: Input> Stored<T> {
    fn new(case: Case, which: usize, [rows, columns]: [usize; 2], count: usize) -> Self {
        let (is_transposed, gap) = (case.transposed[which], case.gap);
        let size = if is_transposed { [columns, rows] } else { [rows, columns] };
        let mut stored = Stored { values: Vec::new(), size, gap, count, is_transposed };
        stored.values = vec![T::narrow(f32::NAN); gap + count * stored.step()];
        for (at, value) in numbers(which as u64, count * rows * columns).enumerate() {
            let place = stored.place(at / columns / rows, at / columns % rows, at % columns);
            stored.values[place] = T::narrow(value);
        }
        stored
    }

    fn step(&self) -> usize {
        self.size[0] * (self.size[1] + self.gap) + self.gap
    }

    fn place(&self, batch: usize, row: usize, column: usize) -> usize {
        let (line, along) = if self.is_transposed { (column, row) } else { (row, column) };
        self.gap + batch % self.count * self.step() + line * (self.size[1] + self.gap) + along
    }

    fn get(&self, batch: usize, row: usize, column: usize) -> f64 {
        self.values[self.place(batch, row, column)].widen().into()
    }
}

macro_rules! view {
    ($matrix:ident, $elements:expr, $stored:ident) => {{
        let [rows, columns] = $stored.size;
        let matrix = $matrix::new($elements, rows, columns)
            .stride(columns + $stored.gap)
            .batch($stored.count, $stored.step());
        if $stored.is_transposed { matrix.transposed() } else { matrix }
    }};
}

fn check<T: Input, O: Output<T>, E: Compiled<T, Data = f32>>(
    device: &Device,
    case: Case,
    epilogue: E,
) {
    let Case { size: [m, n, k], gap, batch, alpha, beta, .. } = case;
    // In a batch of three, one `b` serves all.
    let (a, b) = (
        Stored::<T>::new(case, 0, [m, k], batch),
        Stored::<T>::new(case, 1, [k, n], if batch == 3 { 1 } else { batch }),
    );
    let (mut c, bias) = (Stored::<O>::new(case, 2, [m, n], batch), Vec::from_iter(numbers(9, n)));
    if beta == 0.0 {
        c.values.fill(O::narrow(f32::NAN));
    }
    let (x, y, mut z) = (
        device.upload(&a.values).unwrap(),
        device.upload(&b.values).unwrap(),
        device.upload(&c.values).unwrap(),
    );
    let (x, y, mut part, data) =
        (x.slice(gap..), y.slice(gap..), z.slice_mut(gap..), device.upload(&bias).unwrap());
    let product = Matmul::new(view!(Matrix, &x, a), view!(Matrix, &y, b))
        .alpha(alpha)
        .beta(beta)
        .portable(case.is_portable);
    product.epilogue(epilogue, &data).run(view!(MatrixMut, &mut part, c)).unwrap();

    let found = Stored { values: z.to_vec().unwrap(), ..c };
    let written = found.values.iter().filter(|value| !value.widen().is_nan()).count();
    assert_eq!(written, batch * m * n, "for {case:?}");
    // Half a unit in the last place: the least that changes 1.
    let rounding = (1..)
        .map(|bits| 0.5f32.powi(bits))
        .find(|unit| O::narrow(1.0 + unit).widen() == 1.0)
        .unwrap();
    for at in (0..batch * m * n).rev().step_by(1 + 2 * (batch * m * n * k / 1_000_000)) {
        let at = Position { batch: at / n / m, row: at / n % m, column: at % n };
        let Position { batch, row, column } = at;
        let sum: f64 =
            (0..k).map(|term| a.get(batch, row, term) * b.get(batch, term, column)).sum();
        let old = if beta == 0.0 { 0.0 } else { f64::from(beta) * c.get(batch, row, column) };
        let expected = f64::from(epilogue.apply((f64::from(alpha) * sum + old) as f32, at, &bias));
        let (found, allowed) = (
            found.get(batch, row, column),
            expected.abs() * f64::from(rounding) + 3e-7 * (k + 10) as f64,
        );
        assert!(
            (found - expected).abs() <= allowed,
            "{found} for {expected} at {at:?} of {case:?}"
        );
    }
}

/// lavapipe takes seconds for each of the kernels and each way to transpose.
fn compiles_slowly(device: &Device) -> bool {
    device.backend() == Backend::Vulkan && !device.capabilities().gpu
}

/// The sizes that the device has time for.
fn sizes(device: &Device) -> Vec<[usize; 3]> {
    let mut sizes = vec![[1, 1, 1], [17, 17, 17], [3, 5, 0], [0, 4, 4], [70, 65, 40]];
    if device.backend() != Backend::Checker {
        sizes.extend([[1, 17, 4097], [4097, 1, 17], [17, 1000, 1], [40, 72, 8]]);
    }
    if device.capabilities().gpu {
        sizes.extend([[1000, 1000, 1000], [4097, 1000, 17], [1000, 130, 4097], [1280, 1280, 104]]);
    }
    sizes
}

/// Each way to transpose, with and without a copy to align the factors.
fn layouts(size: [usize; 3]) -> impl Iterator<Item = Case> {
    (0..8usize).map(move |bits| Case {
        size,
        transposed: [1, 2, 4].map(|bit| bits & bit != 0),
        gap: [8, 3][bits / 4],
        batch: 1 + bits % 3,
        alpha: -0.5,
        beta: [0.0, 2.0][bits.count_ones() as usize % 2],
        is_portable: false,
    })
}

#[test]
fn awkward_sizes_are_right() {
    each_device(|device| {
        for size in sizes(device) {
            let case = Case { size, ..PLAIN };
            check::<f32, f32, _>(device, case, Unchanged);
            if compiles_slowly(device) {
                continue;
            }
            check::<f16, f16, _>(device, case, Unchanged);
            check::<bf16, bf16, _>(device, Case { is_portable: true, ..case }, Unchanged);
            check::<bf16, f32, _>(device, Case { beta: 1.0, ..case }, Unchanged);
        }
    });
}

#[test]
fn transposes_strides_and_batches_are_right_in_each_size_of_block() {
    each_device(|device| {
        let (small, medium, large) = ([24, 40, 72], [120, 120, 24], [120, 248, 24]);
        let cases: &[_] = match device.backend() {
            _ if device.capabilities().gpu => {
                &[(small, 8), ([1272, 1280, 72], 4), ([1400, 1528, 136], 5)]
            }
            Backend::Cpu => &[(small, 8), (medium, 4), (large, 4)],
            _ if compiles_slowly(device) => &[],
            _ => &[(small, 2)],
        };
        for case in cases.iter().flat_map(|&(size, count)| layouts(size).take(count)) {
            check::<f32, f32, _>(device, case, Unchanged);
            check::<bf16, bf16, _>(device, Case { is_portable: true, ..case }, Unchanged);
            if device.capabilities().targets.contains(&Target::Sm90a) {
                check::<bf16, bf16, _>(device, case, Unchanged);
            }
        }
        if device.capabilities().gpu {
            check::<f16, f16, _>(
                device,
                Case { size: [1400, 1528, 136], gap: 8, batch: 2, ..PLAIN },
                Unchanged,
            );
        }
    });
}

/// So few blocks leave room for the terms to be split between groups.
#[test]
fn long_sums_are_right_in_each_layout_and_with_an_epilogue() {
    each_device(|device| {
        let (size, count) = match device.backend() {
            _ if device.capabilities().gpu => ([100, 72, 9000], 8),
            Backend::Cpu => ([9, 8, 3000], 8),
            _ => ([3, 8, 2600], 1),
        };
        for case in layouts(size).take(count) {
            let batch = if device.capabilities().gpu { case.batch } else { 1 };
            check::<f32, f32, _>(device, Case { batch, ..case }, Unchanged);
            if !compiles_slowly(device) {
                check::<f16, f16, _>(device, Case { batch, ..case }, epilogues::Marked(0.25));
            }
        }
    });
}

/// These have a kernel without the code for edges, unless `beta` or a transposed result needs that code.
#[test]
fn products_of_whole_blocks_are_right() {
    each_device(|device| {
        let (sizes, count): (&[_], _) = match device.backend() {
            _ if device.capabilities().gpu => {
                (&[[64, 192, 40], [1280, 1280, 72], [2048, 2048, 72]], 3)
            }
            Backend::Cpu => (&[[64, 64, 8]], 3),
            _ => (&[[64, 64, 8]], 1),
        };
        let plain = Case { is_portable: true, ..PLAIN };
        let cases = [
            plain,
            Case { beta: 2.0, ..plain },
            Case { transposed: [false, false, true], ..plain },
        ];
        for &size in sizes {
            for &case in &cases[..count] {
                check::<f16, f16, _>(device, Case { size, ..case }, epilogues::Marked(0.25));
            }
            if count > 1 {
                check::<f16, f32, _>(
                    device,
                    Case { size, batch: 2, ..plain },
                    epilogues::Marked(0.25),
                );
            }
        }
    });
}

#[test]
fn the_kernel_for_tensor_cores_is_right_with_an_epilogue() {
    each_device(|device| {
        let large = if device.capabilities().gpu { [1400, 1528, 136] } else { [120, 248, 8] };
        let (small, large) = (layouts([24, 40, 136]), layouts(large).step_by(3));
        let (few, fewer) = match device.backend() {
            _ if device.capabilities().gpu => (8, 3),
            Backend::Cpu => (4, 1),
            _ => (1, 0),
        };
        for case in
            small.take(few).chain(large.take(fewer)).chain([Case { size: [3, 5, 0], ..PLAIN }])
        {
            check::<f16, f32, _>(
                device,
                Case { is_portable: true, ..case },
                epilogues::Marked(0.25),
            );
            if device.capabilities().targets.contains(&Target::Sm90a) {
                check::<f16, f16, _>(device, case, epilogues::Marked(0.25));
            }
        }
    });
}

#[test]
fn a_zero_alpha_reads_no_factor_and_an_epilogue_may_panic() {
    each_fresh_device(|device| {
        let (a, mut c) =
            (device.upload(&[f16::NAN; 9]).unwrap(), device.upload(&[2.0f32; 9]).unwrap());
        let product = Matmul::new(Matrix::new(&a, 3, 3), Matrix::new(&a, 3, 3));
        product.alpha(0.0).beta(3.0).run(MatrixMut::new(&mut c, 3, 3)).unwrap();
        assert_eq!(c.to_vec().unwrap(), [6.0; 9]);

        let side = if device.capabilities().gpu { 2048 } else { 3 };
        let (a, short) = (device.zeros::<f16>(side * 64).unwrap(), device.zeros(side - 1).unwrap());
        for is_portable in [false, true] {
            let mut c = device.zeros::<f16>(side * side).unwrap();
            let product = Matmul::new(Matrix::new(&a, side, 64), Matrix::new(&a, 64, side))
                .portable(is_portable);
            product
                .epilogue(epilogues::Marked(0.0), &short)
                .run(MatrixMut::new(&mut c, side, side))
                .unwrap();
            let message = device.sync().unwrap_err().to_string();
            assert!(message.ends_with(&format!("the index is {}", side - 1)), "{message}");
        }
    });
}

#[test]
fn bad_arguments_are_refused_and_change_nothing() {
    let (device, other) = (Device::new(Backend::Cpu).unwrap(), Device::new(Backend::Cpu).unwrap());
    let (x, elsewhere) = (device.zeros::<f32>(12).unwrap(), other.zeros(12).unwrap());
    let (square, mut c) = (Matrix::new(&x, 2, 2), device.upload(&[7.0f32; 12]).unwrap());
    let cases = [
        (Matrix::new(&x, 2, 3), [2, 1, 0], "cannot multiply 2 by 3 and 2 by 2 to get 2 by 2"),
        (Matrix::new(&elsewhere, 2, 2), [2, 1, 0], "on one device"),
        (square.stride(1), [2, 1, 0], "a stride of at least 2 for `a`"),
        (square.stride(11), [2, 1, 0], "needs 13 elements for `a`, which has 12"),
        (square.stride(usize::MAX), [2, 1, 0], "more elements for `a` than a buffer can have"),
        (square.batch(3, 4), [2, 2, 4], "a batch of 2 like `c`, not of 3"),
        (square, [2, 4, 4], "needs 16 elements for `c`"),
        (square, [2, 2, 3], "they are 3 elements apart"),
        (square, [3, 2, 2], "they are 2 elements apart"),
    ];
    for (a, [stride, count, step], complaint) in cases {
        let error =
            matmul(a, square, MatrixMut::new(&mut c, 2, 2).stride(stride).batch(count, step))
                .unwrap_err();
        assert!(
            matches!(error, Error::InvalidArgument { .. }) && error.to_string().contains(complaint),
            "{error}"
        );
    }
    assert_eq!(c.to_vec().unwrap(), [7.0; 12]);
    matmul(square, square, MatrixMut::new(&mut c, 2, 2).stride(5).batch(2, 2)).unwrap();
    assert_eq!(c.to_vec().unwrap(), [0, 0, 0, 0, 7, 0, 0, 0, 0, 7, 7, 7].map(|it| it as f32));
}

#[test]
fn the_code_is_valid() {
    use kernel_algorithms::matmul::__private::{multiply, multiply_on_hopper};
    crate::tools::validate(multiply_on_hopper::<bf16, Unchanged>::KERNEL);
    crate::tools::validate(multiply::<f32, Unchanged, 1, 1>::KERNEL);
    crate::tools::validate(multiply::<f16, Unchanged, 1, 1>::KERNEL);
    crate::tools::validate(multiply::<bf16, Unchanged, 2, 4>::KERNEL);
}
