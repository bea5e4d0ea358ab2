//! Any element as a result, and in a reduction.

use kernel_runtime::glam::{Vec3, Vec4};
use kernel_runtime::prelude::*;

use super::enums::{CELLS, Cell, next};
use crate::devices::each_device;
use crate::tools::validate;

fn points() -> Vec<Vec3> {
    Vec::from_iter(
        (0..5000).map(|i| Vec3::new((i % 17) as f32, (i % 5) as f32 - 9.0, (i / 7) as f32)),
    )
}

#[test]
fn sums_and_extremes_go_number_by_number() {
    #[kernel(reduce = sum)]
    fn total(points: &[Vec3]) -> (Vec3, u8, [Vec4; 2]) {
        let point = points[grid::index()];
        (point, 1, [point.extend(1.0), Vec4::ONE])
    }
    #[kernel(reduce = max)]
    fn corner(points: &[Vec3]) -> Vec3 {
        points[grid::index()]
    }
    validate(total::KERNEL);
    let (host, sum) = (points(), points().iter().sum::<Vec3>());
    each_device(|device| {
        let (points, mut out) = (device.upload(&host).unwrap(), device.zeros::<Vec3>(3).unwrap());
        assert_eq!(
            total(&points).launch(device, 5000).unwrap(),
            (sum, 136, [sum.extend(5000.0), Vec4::splat(5000.0)])
        );
        assert_eq!(total(&points).launch(device, 0).unwrap(), Default::default());
        corner(&points).launch_into(device, 5000, &mut out.slice_mut(1..2)).unwrap();
        assert_eq!(out.to_vec().unwrap(), [Vec3::ZERO, Vec3::new(16.0, -5.0, 714.0), Vec3::ZERO]);
    });
}

#[test]
fn a_function_reduces_structs_and_enums() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(u8)]
    enum Best {
        None,
        At { is_first: bool, index: usize, point: Vec3 },
        Tie(f32),
    }
    #[device]
    fn better(a: Best, b: Best) -> Best {
        let score = |it| match it {
            Best::None => f32::MIN,
            Best::At { point, .. } => point.element_sum(),
            Best::Tie(score) => score,
        };
        if score(a) == score(b) && a != Best::None {
            Best::Tie(score(a))
        } else if score(a) < score(b) {
            b
        } else {
            a
        }
    }
    #[device]
    fn candidate(points: &[Vec3], index: usize) -> Best {
        if index % 3 == 1 {
            Best::None
        } else {
            Best::At { is_first: index == 0, index, point: points[index] }
        }
    }
    #[kernel(reduce = better)]
    fn best(points: &[Vec3]) -> Best {
        candidate(points, grid::index())
    }
    let host = [points(), vec![Vec3::splat(1e6); 3]].concat();
    each_device(|device| {
        let points = device.upload(&host).unwrap();
        for len in [1, 700, 5000, 5003] {
            assert_eq!(
                best(&points).launch(device, len).unwrap(),
                (0..len).map(|i| candidate(&host, i)).reduce(better).unwrap()
            );
        }
    });
}

#[test]
fn thread_0_returns_an_enum() {
    #[kernel]
    fn run(cell: Cell) -> (bool, Cell) {
        (true, next(cell))
    }
    each_device(|device| {
        CELLS
            .into_iter()
            .for_each(|cell| assert_eq!(run(cell).launch(device, 3).unwrap(), (true, next(cell))))
    });
}
