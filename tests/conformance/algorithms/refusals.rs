//! Arguments that do not suit each other.

use kernel_algorithms::neighbours::NeighbourGrid;
use kernel_algorithms::sparse::{Csr, spmv};
use kernel_algorithms::*;
use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use crate::devices::{each_fresh_device, open};

#[test]
fn bad_arguments_are_named_and_nothing_is_written() {
    let [device, other] = [Backend::Cpu; 2].map(open);
    let (six, mut four) =
        (device.upload(&[1.0f32; 6]).unwrap(), device.upload(&[9.0f32; 4]).unwrap());
    let (mut counts, flags) = (device.upload(&[9u32; 3]).unwrap(), device.zeros(3).unwrap());
    let mut foreign = other.zeros::<f32>(6).unwrap();
    let (part, flags) = (six.slice(..4), Flagged(flags.slice(..)));
    let (offsets, columns) = (device.upload(&[0u32, 1, 6]).unwrap(), device.zeros(6).unwrap());
    let (matrix, none) = (Csr::new(&offsets, &columns, &six, 4).unwrap(), offsets.slice(..0));
    let (table, mut cells) =
        (six.view([3, 2]).unwrap(), NeighbourGrid::new(&device, 2, 1.0, [1; 3]).unwrap());
    let cases = [
        (inclusive_scan(&six, &mut four, Sum), "`input` and `output` of one length, not 6 and 4"),
        (
            exclusive_scan(&six, &mut foreign, Max),
            "`exclusive_scan` needs `input` and `output` on one device",
        ),
        (reduce_into(&six, &mut four, Sum), "`result` to have 1 element, not 4"),
        (unique(&six, &mut four).map(drop), "all 6 elements of `input`, but `output` holds 4"),
        (
            select(&part, &mut four, flags).map(drop),
            "`input` and `flags` of one length, not 4 and 3",
        ),
        (select_into(&part, &mut four, &mut counts, Distinct), "`count` to have 1 element, not 3"),
        (histogram(&six, &mut counts, Even(2.0, 1.0)), "cannot cut 2.0..1.0 into 3 bins"),
        (histogram(&six, &mut counts, Even(0.0, f32::INFINITY)), "cannot cut 0.0..inf"),
        (histogram(&foreign, &mut counts, Even(0.0, 1.0)), "on one device"),
        (sort_pairs(&mut four, &mut counts), "`keys` and `values` of one length, not 4 and 3"),
        (transpose(&part, &mut four, 3), "`transpose` cannot make whole rows of 3 from 4 elements"),
        (softmax(&part, &mut four, 0), "whole rows of 0 from 4"),
        (softmax(&six, &mut four, 2), "not 6 and 4"),
        (histogram(&offsets, &mut counts, Even(7, 7)), "cannot cut 7..7 into 3 bins"),
        (segmented_sort(&mut four, Rows(3)), "`segmented_sort` cannot make whole rows of 3 from 4"),
        (segmented_sort(&mut four, &none), "one more offset than segments"),
        (segmented_sort(&mut foreign, &offsets), "`keys` and `offsets` on one device"),
        (segmented_sort_pairs(&mut four, &mut counts, Rows(1)), "of one length, not 4 and 3"),
        (
            segmented_reduce(&six, &mut four, &offsets, Sum),
            "2 elements, one for each segment, not 4",
        ),
        (segmented_inclusive_scan(&six, &mut four, Rows(2), Sum), "of one length, not 6 and 4"),
        (reduce_axis(table, 2, &mut four, Sum), "axis 2 of a view that has 2"),
        (reduce_axis(table, 1, &mut four, Sum), "`totals` to have 3 elements"),
        (top_k(&six, &mut four, &mut counts, 7), "`top_k` cannot choose 7 of 6 elements"),
        (
            bottom_k(&six, &mut four, &mut counts, 4),
            "`indices` to have 4 elements, which is `k`, not 3",
        ),
        (segmented_arg_max(&six, &mut four, &mut counts, Rows(2)), "`values` to have 3 elements"),
        (partition(&six, &mut four, Distinct).map(drop), "of one length, not 6 and 4"),
        (partition(&part, &mut four, flags).map(drop), "`input` and `flags` of one length"),
        (
            run_length_encode(&part, &mut four, &mut counts).map(drop),
            "4 runs, but `lengths` holds 3",
        ),
        (Csr::new(&offsets, &columns, &part, 4).map(drop), "`columns` and `values` of one length"),
        (spmv(&matrix, &six, &mut four), "`x` to have 4 elements, one for each column, not 6"),
        (spmv(&matrix, &part, &mut four), "`y` to have 2 elements, one for each row, not 4"),
        (NeighbourGrid::new(&device, 2, 0.0, [1; 3]).map(drop), "cells of size 0.0"),
        (NeighbourGrid::new(&device, 2, 1.0, [4, 0, 4]).map(drop), "cells, not [4, 0, 4]"),
        (cells.build(&device.zeros(3).unwrap()), "`positions` to have 2 elements"),
    ];
    for (result, expected) in cases {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::InvalidArgument { .. }), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert_eq!((four.to_vec().unwrap(), counts.to_vec().unwrap()), (vec![9.0; 4], vec![9; 3]));
}

#[test]
fn wrong_offsets_and_columns_are_one_fault_that_poisons_the_results() {
    const LEN: usize = 9000;
    let wrong = [
        ([0, 8000, 20, 9000], "the offsets fall from 8000 to 20 after position 1"),
        ([0, u32::MAX, u32::MAX, 9000], "the offsets fall from 4294967295 to 9000"),
        ([5, 5, 5, 9000], "the first offset must be 0, not 5"),
        ([0, 1, 2, 9001], "the last offset must be the length, 9000, not 9001"),
    ];
    each_fresh_device(|device| {
        let expect = |result: &Buffer<u32>, expected: &str| {
            for error in [result.to_vec().unwrap_err(), device.sync().unwrap_err()] {
                assert!(error.to_string().contains(expected), "{error}");
            }
            device.sync().unwrap();
        };
        let (zeros, ones) =
            (|len| device.zeros::<u32>(len).unwrap(), device.upload(&[1.0f32; LEN]).unwrap());
        let (keys, floats) = (zeros(LEN), |y: &mut Buffer<u32>, matrix: &Csr<'_, f32>| {
            spmv(matrix, &ones.slice(..matrix.width()), &mut y.cast_mut().unwrap()).unwrap()
        });
        for (offsets, expected) in wrong {
            let offsets = device.upload(&offsets).unwrap();
            let [mut sorted, mut sums, mut top, mut y] = [LEN, LEN, 6, 3].map(zeros);
            segmented_sort(&mut sorted, &offsets).unwrap();
            expect(&sorted, expected);
            segmented_inclusive_scan(&keys, &mut sums, &offsets, Sum).unwrap();
            expect(&sums, expected);
            segmented_top_k(&keys, &mut top, &mut zeros(6), &offsets, 2).unwrap();
            expect(&top, expected);
            floats(&mut y, &Csr::new(&offsets, &keys, &ones, 1).unwrap());
            expect(&y, expected);
        }
        let [offsets, columns] = [[0, 2], [1, 7]].map(|numbers| device.upload(&numbers).unwrap());
        let mut y = zeros(1);
        floats(&mut y, &Csr::new(&offsets, &columns, &ones.slice(..2), 7).unwrap());
        expect(&y, "entry 1 is in column 7, but there are 7 columns");
    });
}
