//! Several parts of one buffer at once.

use kernel_runtime::Graph;
use kernel_runtime::prelude::*;

use crate::devices::each_device;

#[kernel]
fn halve(fine: &[u32], coarse: &mut [u32]) {
    let i = grid::index();
    coarse[i] = fine[2 * i] + fine[2 * i + 1];
}

#[test]
fn one_launch_takes_both_halves() {
    each_device(|device| {
        let mut levels = device.upload(&[1, 2, 3, 4, 0, 0, 0]).unwrap();
        let (fine, mut rest) = levels.split_at_mut(4);
        let (mut coarse, mut top) = rest.split_at_mut(2);
        halve(&fine, &mut coarse).launch(device, 2).unwrap();
        let mut graph = Graph::new(device);
        halve(&coarse, &mut top).record(&mut graph, 1).unwrap();
        graph.replay().unwrap();
        assert_eq!(levels.to_vec().unwrap(), [1, 2, 3, 4, 3, 7, 10]);
    });
}

#[test]
fn chunks_are_a_slices() {
    each_device(|device| {
        let mut buffer = device.upload(&[1u32, 2, 3, 4, 5, 6, 7]).unwrap();
        let mut chunks = Vec::from_iter(buffer.chunks_mut(3));
        let [first, second, last] = &mut chunks[..] else { panic!("there are three") };
        second.copy_from(first).unwrap();
        halve(second, last).launch(device, 1).unwrap();
        let read = buffer.chunks(4).rev().map(|chunk| chunk.to_vec().unwrap());
        assert_eq!(Vec::from_iter(read), [vec![2, 3, 3], vec![1, 2, 3, 1]]);
        assert_eq!((buffer.chunks(usize::MAX).len(), buffer.slice(..0).chunks(1).len()), (1, 0));
    });
}
