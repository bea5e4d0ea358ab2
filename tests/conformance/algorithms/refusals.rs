//! Arguments that do not suit each other.

use kernel_algorithms::*;
use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use crate::devices::open;

#[test]
fn bad_arguments_are_named_and_nothing_is_written() {
    let [device, other] = [Backend::Cpu; 2].map(open);
    let (six, mut four) =
        (device.upload(&[1.0f32; 6]).unwrap(), device.upload(&[9.0f32; 4]).unwrap());
    let (mut counts, flags) = (device.upload(&[9u32; 3]).unwrap(), device.zeros(3).unwrap());
    let mut foreign = other.zeros::<f32>(6).unwrap();
    let (part, flags) = (six.slice(..4), Flagged(flags.slice(..)));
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
    ];
    for (result, expected) in cases {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::InvalidArgument { .. }), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert_eq!((four.to_vec().unwrap(), counts.to_vec().unwrap()), (vec![9.0; 4], vec![9; 3]));
}
