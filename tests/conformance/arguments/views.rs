//! Views, against ndarray and plain indexing.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use kernel_runtime::prelude::*;
use ndarray::{Array, s};

use super::assert_refused;
use crate::devices::{each_device, each_fresh_device};
use crate::tools::validate;

#[kernel(instances(D = [2, 3]))]
fn copy<const D: usize>(from: View<u32, D>, mut to: ViewMut<u32, D>) {
    let at = std::array::from_fn(|axis| grid::xyz()[axis]);
    to[at] = from[at];
}

fn numbered(device: &Device, len: usize) -> Buffer<u32> {
    device.upload(&Vec::from_iter(0..len as u32)).unwrap()
}

#[test]
fn parts_turns_and_broadcasts_are_ndarrays() {
    validate(copy::<2>::KERNEL);
    let array = Array::from_shape_fn((3, 37, 70), |(z, y, x)| ((z * 37 + y) * 70 + x) as u32);
    each_device(|device| {
        let buffer = device.upload_array(&array).unwrap();
        let whole = buffer.view_like(&array).unwrap();
        assert_eq!(
            (whole.shape(), whole.strides(), whole.len()),
            ([70, 37, 3], [1, 70, 2590], 7770)
        );
        let first_row = array.slice(s![0, 0..1, ..]);
        let cases = [
            (whole.at(2, 1), array.slice(s![1, .., ..])),
            (whole.at(0, 69), array.slice(s![.., .., 69])),
            (whole.at(1, 5).transposed(), array.slice(s![.., 5, ..]).reversed_axes()),
            (whole.part([3..68, 1..30, 2..3]).at(2, 0), array.slice(s![2, 1..30, 3..68])),
            (whole.step_by([3, 2, 1]).at(2, 2), array.slice(s![2, ..;2, ..;3])),
            (whole.permuted([1, 2, 0]).at(2, 4), array.slice(s![.., .., 4])),
            (whole.at(2, 0).row(0).broadcast([70, 9]), first_row.broadcast((9, 70)).unwrap()),
            (whole.part([70..70, 0..37, 0..3]).at(2, 2), array.slice(s![2, .., 70..])),
        ];
        for (view, expected) in cases {
            assert_eq!(view.to_array().unwrap(), expected);
            let mut out = device.zeros(view.len()).unwrap();
            copy(view, out.view_mut(view.shape()).unwrap()).launch(device, view.shape()).unwrap();
            assert_eq!(out.to_array(expected.dim()).unwrap(), expected);
        }
        let mut out = device.zeros(array.len()).unwrap();
        copy(whole, out.view_mut([3, 37, 70]).unwrap().transposed())
            .launch(device, whole.shape())
            .unwrap();
        assert_eq!(out.to_array((70, 37, 3)).unwrap(), array.t());
    });
}

#[test]
#[expect(clippy::single_range_in_vec_init, reason = "a part has a range for each axis")]
fn the_host_writes_only_a_views_elements() {
    each_device(|device| {
        let mut buffer = numbered(device, 12);
        let mut matrix = buffer.view_mut([4, 3]).unwrap();
        matrix.reborrow().column(1).write(&[70, 80, 90]).unwrap();
        matrix.reborrow().row(2).part([2..4]).write(&[7, 8]).unwrap();
        let mut corner = matrix.part([2..4, 0..2]).transposed();
        corner.write_array(&ndarray::array![[20, 21], [30, 31]]).unwrap();
        assert_refused(
            corner.write_array(&ndarray::array![[1, 2, 3, 4]]),
            "takes an array of shape [2, 2]",
        );
        assert_refused(corner.write(&[1]), "4");
        assert_eq!(buffer.to_vec().unwrap(), [0, 70, 20, 30, 4, 80, 21, 31, 8, 90, 7, 8]);
    });
}

#[device]
fn digest(cube: View<u32, 4>, n: usize) -> u64 {
    let mut local = [1u32, 2, 3, 4, 5, 6];
    let mut own = ViewMut::new(&mut local, [2, 3]);
    own.reborrow().transposed().row(n % 2).fill(n as u32);
    *own.get_mut([1, n % 3]).unwrap() += 100;
    let plane = cube.at(3, n % 2).permuted([2, 0, 1]).at(n % 3, 1);
    let stretched = plane.column(0).broadcast([plane.shape()[1], 2]);
    let cut = cube.part([n % 5..5, 0..4, 1..3, 0..2]).step_by([2, 3, 1, 1]);
    let pairs = View::strided(&[9u32, 8, 7, 6], [2, 3], [1, 1]);
    let all = own
        .iter()
        .chain(plane.iter())
        .chain(stretched.iter().rev())
        .chain(cut.iter())
        .chain(pairs.iter());
    let edge = cube.get([n, 3, 2, 1]).map_or(0, |&it| it + cube.strides()[3] as u32);
    all.fold(u64::from(edge), |hash, &it| hash.wrapping_mul(31).wrapping_add(it.into()))
}

#[test]
fn a_kernel_cuts_views_as_the_host_does() {
    #[kernel]
    fn run(cube: View<'_, u32, 4>, mut out: kernel_runtime::ViewMut<u64, 1>) {
        out[grid::index()] = digest(cube, grid::index());
    }
    let host = Vec::from_iter(0..120);
    let expected = Vec::from_iter((0..30).map(|n| digest(View::new(&host, [5, 4, 3, 2]), n)));
    each_device(|device| {
        let (cube, mut out) = (numbered(device, 120), device.zeros(30).unwrap());
        run(cube.view([5, 4, 3, 2]).unwrap(), out.view_mut([30]).unwrap())
            .launch(device, 30)
            .unwrap();
        assert_eq!(out.to_vec().unwrap(), expected);
    });
}

#[test]
fn a_stencil_on_large_and_ragged_views() {
    #[kernel]
    fn blur(from: View<f32, 2>, mut to: ViewMut<f32, 2>) {
        let [x, y] = grid::xy();
        let at = |x, y| from.get([x, y]).copied().unwrap_or(0.0);
        to[[x, y]] = from[[x, y]]
            + at(x + 1, y)
            + at(x.wrapping_sub(1), y)
            + at(x, y + 1)
            + at(x, y.wrapping_sub(1));
    }
    validate(blur::KERNEL);
    each_device(|device| {
        for (width, height, margin) in [(256, 64, 0), (131, 9, 0), (200, 20, 3)] {
            let host = Vec::from_iter((0..width * height).map(|i| (i * 7 % 101) as f32));
            let (from, mut to) = (device.upload(&host).unwrap(), device.zeros(host.len()).unwrap());
            let inside = || [margin..width - margin, margin..height - margin];
            let source = from.view([width, height]).unwrap().part(inside());
            blur(source, to.view_mut([width, height]).unwrap().part(inside()))
                .launch(device, source.shape())
                .unwrap();
            let has = |x, y| inside()[0].contains(&x) && inside()[1].contains(&y);
            let at = |x: usize, y: usize| if has(x, y) { host[y * width + x] } else { 0.0 };
            let sum = |x: usize, y: usize| {
                at(x, y)
                    + at(x + 1, y)
                    + at(x.wrapping_sub(1), y)
                    + at(x, y + 1)
                    + at(x, y.wrapping_sub(1))
            };
            let expected = (0..host.len())
                .map(|i| (i % width, i / width))
                .map(|(x, y)| if has(x, y) { sum(x, y) } else { 0.0 });
            assert_eq!(to.to_vec().unwrap(), Vec::from_iter(expected));
        }
    });
}

#[test]
#[expect(clippy::single_range_in_vec_init, reason = "a part has a range for each axis")]
fn a_reduction_is_the_same_for_any_strides() {
    #[kernel(reduce = sum)]
    fn total(x: View<u32, 1>) -> u32 {
        x[grid::index()]
    }
    each_device(|device| {
        let buffer = numbered(device, 9000);
        for (len, step) in [(9000, 1), (9000, 2), (1000, 1), (1000, 3)] {
            let view = buffer.view([9000]).unwrap().part([0..len]).step_by([step]);
            assert_eq!(
                total(view).launch(device, view.len()).unwrap(),
                (0..len as u32).step_by(step).sum::<u32>()
            );
        }
    });
}

#[test]
fn atomics_and_group_memory_as_views() {
    #[kernel(group = [4, 2])]
    fn count(counts: View<AtomicU32, 2>) {
        let mut tile = ViewMut::new(group::shared::<[u32; 8]>(), [4, 2]);
        let [x, y] = group::thread_xy();
        tile[[x, y]] = (10 * y + x) as u32;
        group::barrier();
        counts[[y, x]].fetch_add(tile[[3 - x, y]], Relaxed);
    }
    each_device(|device| {
        let mut counts = device.zeros::<u32>(8).unwrap();
        count(counts.view_mut([2, 4]).unwrap()).launch_groups(device, 2).unwrap();
        assert_eq!(counts.to_vec().unwrap(), [6, 26, 4, 24, 2, 22, 0, 20]);
    });
}

#[test]
fn each_axis_is_checked() {
    each_fresh_device(|device| {
        let (from, mut to) = (numbered(device, 12), numbered(device, 20));
        for (shape, size, expected) in [
            ([5, 4], [5, 1], "the len of axis 0 is 4 but the index is 4"),
            ([5, 4], [1, 4], "the len of axis 1 is 3 but the index is 3"),
        ] {
            copy(from.view([4, 3]).unwrap(), to.view_mut(shape).unwrap())
                .launch(device, size)
                .unwrap();
            assert_refused(device.sync(), expected);
        }
    });
}

#[test]
fn a_shape_must_fit_its_buffer() {
    let device = Device::new(Backend::Cpu).unwrap();
    let mut buffer = numbered(&device, 12);
    assert_refused(buffer.view([5, 3]), "has 15 elements, but the buffer has 12");
    assert_refused(buffer.view_mut([2, 3]), "has 6 elements, but the buffer has 12");
    assert_refused(buffer.view([(1 << 63) + 6, 2]), "as large as");
    assert_refused(buffer.view_strided([3, 3], [1, 5]), "needs 13 elements");
    assert_eq!(
        buffer.slice(1..).view_strided([2, 3], [1, 4]).unwrap().to_vec().unwrap(),
        [1, 2, 5, 6, 9, 10]
    );
    let of_host = View::new(&[0; 12], [4, 3]);
    assert_refused(
        copy(of_host, buffer.view_mut([4, 3]).unwrap()).launch(&device, [4, 3]),
        "of the host's memory",
    );
}

#[test]
fn a_write_can_be_captured_unless_the_view_has_gaps() {
    each_device(|device| {
        let (mut graph, mut x) =
            (kernel_runtime::Graph::new(device), device.zeros::<u32>(6).unwrap());
        graph.capture(|| x.view_mut([3, 2])?.transposed().write(&[1, 2, 3, 4, 5, 6])).unwrap();
        assert_refused(
            graph.capture(|| x.view_mut([3, 2])?.column(0).write(&[7, 8])),
            "a view with gaps",
        );
        graph.replay().unwrap();
        assert_eq!(x.to_vec().unwrap(), [1, 3, 5, 2, 4, 6]);
    });
}
