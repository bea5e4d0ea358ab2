//! A graph captures the algorithms on segments, and each replay works on the data and offsets that it then finds.

use kernel_algorithms::neighbours::NeighbourGrid;
use kernel_algorithms::sparse::{Csr, spmv};
use kernel_algorithms::*;
use kernel_runtime::{Buffer, Graph};

use super::neighbours::{by_pairs, points, survey};
use super::{assert_same, random};
use crate::devices::each_device;

#[test]
fn a_replay_gives_what_the_calls_give() {
    const LEN: usize = 9000;
    each_device(|device| {
        let (mut keys, mut offsets) =
            (device.zeros::<u32>(LEN).unwrap(), device.zeros::<u32>(4).unwrap());
        let ones = device.upload(&[1.0f32; LEN]).unwrap();
        let outputs = || {
            [LEN, LEN, LEN, LEN, LEN, 12, 12, 3, 3, 3, 3, 1, 1]
                .map(|len| device.zeros(len).unwrap())
        };
        let work = |keys: &Buffer<u32>, offsets: &Buffer<u32>, outputs: &mut [Buffer<u32>; 13]| {
            let [sorted, sums, parts, runs, lens, top, places, most, at, totals, y, kept, count] =
                outputs;
            sorted.copy_from(keys)?;
            segmented_sort(sorted, offsets)?;
            segmented_inclusive_scan(keys, sums, offsets, Sum)?;
            partition_into(keys, parts, kept, Between(0, 99))?;
            run_length_encode_into(sorted, runs, lens, count)?;
            segmented_top_k(keys, top, places, offsets, 4)?;
            segmented_arg_max(keys, most, at, offsets)?;
            reduce_axis(sums.view([3, LEN / 3])?, 1, totals, Max)?;
            spmv(&Csr::new(offsets, keys, &ones, LEN)?, &ones, &mut y.cast_mut().unwrap())
        };
        let (mut graph, mut replayed) = (Graph::new(device), outputs());
        graph.capture(|| work(&keys, &offsets, &mut replayed)).unwrap();
        for (bound, cuts) in [(300, [0, 10, 4000, 9000]), (5000, [0, 8999, 8999, 9000])] {
            keys.write(&random(LEN, |bits| (bits % bound) as u32)).unwrap();
            offsets.write(&cuts).unwrap();
            graph.replay().unwrap();
            let mut called = outputs();
            work(&keys, &offsets, &mut called).unwrap();
            for (replayed, called) in replayed.iter().zip(&called) {
                assert_same(device, &replayed.to_vec().unwrap(), &called.to_vec().unwrap());
            }
        }
    });
}

#[test]
fn a_replay_rebuilds_a_neighbour_grid() {
    each_device(|device| {
        let (mut positions, mut found) = (device.zeros(99).unwrap(), device.zeros(99).unwrap());
        let (mut graph, mut cells) =
            (Graph::new(device), NeighbourGrid::new(device, 99, 1.0, [4; 3]).unwrap());
        let step = || {
            cells.build(&positions)?;
            survey(cells.neighbours(), 1.5, &positions, &mut found).launch(device, 99)
        };
        graph.capture(step).unwrap();
        for points in points(198).chunks(99) {
            positions.write(points).unwrap();
            graph.replay().unwrap();
            assert_same(device, &found.to_vec().unwrap(), &by_pairs(points, 1.5));
        }
    });
}
