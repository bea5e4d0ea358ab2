//! Products of sparse matrices and vectors.

use kernel_algorithms::sparse::{Csr, spmv};

use super::cuts::Cut;
use super::{Framed, assert_same, each_quick_device, random};
use crate::devices::each_device;

/// The numbers are small and whole, so that the sums are exact.
macro_rules! products {
    ($name:ident: $float:ident, $each:ident) => {
        #[test]
        fn $name() {
            $each(|device| {
                // No entry is in the first column, so its NaN must not show.
                let mut x = random(777, |bits| (bits % 5) as $float - 2.0);
                x[0] = $float::NAN;
                for cut in Cut::irregular(device) {
                    let columns = random(cut.len(), |bits| 1 + (bits % 776) as u32);
                    let values = random(cut.len(), |bits| (bits >> 62) as $float - 1.0);
                    let product = |at: usize| values[at] * x[columns[at] as usize];
                    let expected =
                        Vec::from_iter(cut.ranges.iter().map(|row| row.clone().map(product).sum()));

                    let (columns, values) =
                        (Framed::new(device, &columns, 0), Framed::new(device, &values, 9.0));
                    let (columns, zeros) =
                        (columns.part(), device.zeros::<$float>(cut.len()).unwrap());
                    let matrix =
                        Csr::new(cut.offsets.as_ref().unwrap(), &columns, &zeros, 777).unwrap();
                    let (x, mut y) =
                        (device.upload(&x).unwrap(), Framed::blank(device, matrix.height(), 9.0));
                    spmv(&matrix.with_values(&values.part()).unwrap(), &x, &mut y.part_mut())
                        .unwrap();
                    assert_same(device, &y.values(), &expected);
                }
            });
        }
    };
}

products!(rows_of_any_length: f32, each_device);
products!(doubles: f64, each_quick_device);
