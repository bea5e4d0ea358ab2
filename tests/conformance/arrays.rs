//! Copies between buffers and `ndarray` arrays.

use ndarray::{Array, Array3, ArrayD, ArrayView3, ShapeBuilder, arr0, s};

use crate::devices::each_device;

fn numbered(shape: impl ShapeBuilder<Dim = ndarray::Ix3>) -> Array3<u32> {
    Array::from_shape_fn(shape, |(i, j, k)| (100 * i + 10 * j + k) as u32)
}

/// The elements by their indices, with the last axis fastest.
fn in_order(view: &ArrayView3<u32>) -> Vec<u32> {
    let (a, b, c) = view.dim();
    (0..a * b * c).map(|n| view[[n / (b * c), n / c % b, n % c]]).collect()
}

#[test]
fn any_order_and_strides_go_both_ways() {
    let (rows, columns, one) = (numbered((3, 4, 5)), numbered((3, 4, 5).f()), numbered((1, 1, 5)));
    let views = [
        rows.view(),
        columns.view(),
        rows.view().permuted_axes([1, 2, 0]),
        rows.slice(s![..;-1, 1..;2, ..;-2]),
        rows.slice(s![.., 2..2, ..]),
        one.broadcast((2, 3, 5)).unwrap(),
    ];
    each_device(|device| {
        for view in &views {
            let buffer = device.upload_array(view).unwrap();
            assert_eq!(buffer.to_vec().unwrap(), in_order(view));
            assert_eq!(buffer.to_array(view.dim()).unwrap(), view);
            for is_column_major in [false, true] {
                let mut copy = Array3::zeros(view.dim().set_f(is_column_major));
                buffer.read_into_array(&mut copy).unwrap();
                assert_eq!(copy, view);
            }
        }
        let scalar = device.upload_array(&arr0(true)).unwrap();
        assert_eq!(scalar.to_array(vec![]).unwrap(), ArrayD::from_elem(vec![], true));
    });
}

#[test]
fn parts_leave_their_surroundings_alone() {
    each_device(|device| {
        let mut buffer = device.upload(&[9u32; 6]).unwrap();
        buffer.slice_mut(1..5).write_array(&numbered((1, 2, 2)).t()).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [9, 0, 10, 1, 11, 9]);

        let mut row = Array::from_elem(5, 7);
        buffer.slice(2..5).read_into_array(&mut row.slice_mut(s![..;-2])).unwrap();
        assert_eq!(row.to_vec(), [11, 7, 1, 7, 10]);
    });
}

#[test]
fn a_wrong_shape_is_named_and_changes_nothing() {
    each_device(|device| {
        let (mut buffer, mut array) = (device.upload(&[1u32; 5]).unwrap(), numbered((1, 2, 3)));
        let message = "an array of shape [1, 2, 3] has 6 elements, but the buffer has 5";
        assert_eq!(buffer.to_array((1, 2, 3)).unwrap_err().to_string(), message);
        assert_eq!(buffer.write_array(&array).unwrap_err().to_string(), message);
        assert_eq!(buffer.read_into_array(&mut array).unwrap_err().to_string(), message);
        assert_eq!((buffer.to_vec().unwrap(), array), (vec![1; 5], numbered((1, 2, 3))));

        for shape in [[usize::MAX, 2], [0, usize::MAX]] {
            let error = buffer.slice(..0).to_array(shape).unwrap_err().to_string();
            assert!(error.starts_with("no array can have a shape as large"), "{error}");
        }
        let vast = device.upload_array(&arr0(1u32).broadcast(1 << 60).unwrap());
        assert!(matches!(vast, Err(kernel_runtime::Error::OutOfMemory { .. })));
    });
}
