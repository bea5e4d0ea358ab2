//! The neighbour grid. The oracle tries every pair.

use kernel_algorithms::neighbours::{NeighbourGrid, Neighbours};
use kernel_runtime::prelude::*;

use super::{assert_same, random};
use crate::devices::each_device;

#[device]
fn mix(index: usize, offset: [f32; 3], distance_squared: f32) -> u32 {
    (index as u32).wrapping_mul(0x9e37_79b9) ^ offset[1].to_bits() ^ distance_squared.to_bits()
}

/// The number of neighbours, and a sum of what they are.
#[kernel]
pub fn survey(near: Neighbours<'_>, radius: f32, centres: &[[f32; 3]], found: &mut [[u32; 2]]) {
    let (mut count, mut sum) = (0, 0u32);
    near.for_each_within(centres[grid::index()], radius, |it| {
        (count, sum) = (count + 1, sum.wrapping_add(mix(it.index, it.offset, it.distance_squared)));
    });
    found[grid::index()] = [count, sum];
}

pub fn by_pairs(points: &[[f32; 3]], radius: f32) -> Vec<[u32; 2]> {
    let around = |centre: &[f32; 3]| {
        points.iter().enumerate().fold([0, 0u32], |[count, sum], (index, point)| {
            let offset = [0, 1, 2].map(|axis| point[axis] - centre[axis]);
            let square: f32 = offset.iter().map(|part| part * part).sum();
            let with = [count + 1, sum.wrapping_add(mix(index, offset, square))];
            if radius >= 0.0 && square <= radius * radius { with } else { [count, sum] }
        })
    };
    points.iter().map(around).collect()
}

/// They are on a lattice, so many are on the edge of a cell, or exactly a radius apart.
pub fn points(len: usize) -> Vec<[f32; 3]> {
    random(len, |bits| [0, 16, 32].map(|shift| ((bits >> shift) % 24) as f32 / 4.0 - 3.0))
}

#[test]
fn any_grid_finds_each_neighbour_once() {
    let odd =
        [[f32::NAN, 0.0, 0.0], [f32::INFINITY, 1.0, 1.0], [-1e30, 0.0, 0.0], [-1e30, 0.5, 0.0]];
    let points = [points(300), odd.to_vec()].concat();
    each_device(|device| {
        let (positions, len) = (device.upload(&points).unwrap(), points.len());
        for (cell_size, shape) in
            [(1.0, [8, 8, 8]), (0.3, [5, 7, 2]), (2.5, [3, 3, 1]), (1.0, [1, 1, 1])]
        {
            let mut cells = NeighbourGrid::new(device, len, cell_size, shape).unwrap();
            let mut found = device.zeros(len).unwrap();
            survey(cells.neighbours(), 9.0, &positions, &mut found).launch(device, len).unwrap();
            assert_same(device, &found.to_vec().unwrap(), &vec![[0; 2]; len]);
            cells.build(&positions).unwrap();
            for radius in [-1.0, 0.0, 1.0, 2.6] {
                survey(cells.neighbours(), radius, &positions, &mut found)
                    .launch(device, len)
                    .unwrap();
                assert_same(device, &found.to_vec().unwrap(), &by_pairs(&points, radius));
            }
        }
        let mut empty = NeighbourGrid::new(device, 0, 1.0, [2, 2, 2]).unwrap();
        empty.build(&positions.slice(..0)).unwrap();
    });
}
