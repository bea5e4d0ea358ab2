//! A launch's size must have the axes of its kernel.

use kernel_runtime::Graph;
use kernel_runtime::prelude::*;

use super::assert_refused;
use crate::devices::each_device;

#[kernel(reduce = sum)]
fn line() -> usize {
    grid::index()
}

#[kernel(reduce = sum)]
fn plane() -> usize {
    let [x, y, _] = grid::xyz();
    x + 10 * y
}

#[kernel(group = [2, 2])]
fn tiles(out: &mut [usize]) {
    out[group::index() * 4 + group::rank()] = group::thread_xy()[1];
}

#[kernel]
fn depth(out: &mut [usize]) {
    out[grid::xyz()[2]] = 1;
}

#[test]
fn a_missing_or_unused_axis_is_an_error() {
    each_device(|device| {
        let mut out = device.zeros(8).unwrap();
        assert_refused(line().launch(device, [3, 2]), "never asks for y, so the size [3, 2] would");
        assert_refused(line().launch(device, [3, 1, 4]), "never asks for z");
        assert_refused(
            plane().launch(device, 6),
            "depends on y, which its size lacks; give each axis, as in [6, 1]",
        );
        assert_refused(depth(&mut out).launch(device, [1, 1]), "depends on z");
        assert_refused(tiles(&mut out).launch_groups(device, [1, 2]), "never asks for y");
        assert_refused(depth(&mut out).record(&mut Graph::new(device), 1), "as in [1, 1, 1]");

        assert_eq!(line().launch(device, [3, 1]).unwrap(), 3);
        assert_eq!(plane().launch(device, [3, 1]).unwrap(), 3);
        assert_eq!(plane().launch(device, [3, 2, 2]).unwrap(), 72);
        tiles(&mut out).launch_groups(device, 2).unwrap();
        assert_eq!(out.to_vec().unwrap(), [0, 0, 1, 1, 0, 0, 1, 1]);
    });
}

#[test]
fn a_graphs_size_is_checked_when_it_changes() {
    let device = Device::new(Backend::Cpu).unwrap();
    let (mut graph, mut out) = (Graph::new(&device), device.zeros(1).unwrap());
    line().record_into(&mut graph, [3, 1], &mut out).unwrap().name_size("size").unwrap();
    assert_refused(graph.set("size", [3usize, 2]).unwrap().replay(), "never asks for y");
}
