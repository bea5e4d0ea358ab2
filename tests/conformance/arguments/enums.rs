//! Enums with a `repr` in memory, where they have rustc's layout and may hold any bits.

use kernel_runtime::prelude::*;

use crate::devices::each_device;
use crate::oracle::{Random, compare};
use crate::tools::validate;

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
#[repr(i8)]
pub enum Kind {
    Sand = 5,
    Water,
    Fire = -2,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
enum Plain {
    A,
    B,
    C,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Cell {
    Empty,
    Count(u8, u32),
    Mass { kind: Kind, mass: f32 },
    Far(bool, f64) = 200,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, u16)]
enum Large {
    One(u8, Cell),
    Many([u8; 40]),
    Pair([Cell; 2]),
}

#[device]
pub fn next(cell: Cell) -> Cell {
    const SEEDS: [Cell; 2] = [Cell::Count(1, 2), Cell::Far(true, 0.5)];
    match cell {
        Cell::Empty => Cell::Mass { kind: Kind::Fire, mass: 1.0 },
        Cell::Count(0, count) => SEEDS[count as usize % 2],
        Cell::Count(age, count) => Cell::Far(age > 3, f64::from(count)),
        Cell::Mass { kind, mass } => Cell::Count(kind as u8, mass as u32),
        Cell::Far(true, _) => Cell::Empty,
        Cell::Far(_, at) => Cell::Mass { kind: Kind::Water, mass: at as f32 },
    }
}

pub const CELLS: [Cell; 7] = [
    Cell::Empty,
    Cell::Count(0, 4),
    Cell::Count(0, 5),
    Cell::Count(9, u32::MAX),
    Cell::Mass { kind: Kind::Fire, mass: 7.5 },
    Cell::Far(true, 1.0),
    Cell::Far(false, -3.25),
];

#[test]
fn variants_that_overlap_are_copied_and_changed_in_place() {
    #[device]
    fn step(large: &mut Large, first: Cell) {
        match large {
            Large::One(count, Cell::Count(_, inner)) => *inner ^= u32::from(*count),
            Large::One(count, Cell::Empty) => *large = Large::Many([*count; 40]),
            Large::One(_, cell) => *large = Large::Pair([next(*cell), first]),
            Large::Many(bytes) => *large = Large::One(bytes[39], next(first)),
            Large::Pair(cells) => cells.swap(0, 1),
        }
    }
    #[kernel]
    fn run(first: Cell, from: &[Large], to: &mut [Large]) {
        let mut local = from[grid::index()];
        step(&mut local, first);
        to[grid::index()] = local;
        step(&mut to[grid::index()], first);
    }
    validate(run::KERNEL);
    let all = CELLS
        .map(|cell| [Large::One(3, cell), Large::Pair([cell, next(cell)]), Large::Many([8; 40])]);
    for first in [CELLS[2], CELLS[4]] {
        compare(
            all.as_flattened(),
            |from, to| run(first, from, to),
            |&(mut large)| {
                (0..2).for_each(|_| step(&mut large, first));
                large
            },
        );
    }
}

#[test]
fn the_layout_is_rustcs() {
    each_device(|device| {
        let cells = device.upload(&[Cell::Count(7, 0x0403_0201), Cell::Far(true, 0.0)]).unwrap();
        let bytes = cells.cast::<[u8; size_of::<Cell>()]>().unwrap().to_vec().unwrap();
        assert_eq!(
            (&bytes[0][..8], &bytes[1][..2]),
            (&[1, 7, 0, 0, 1, 2, 3, 4][..], &[200, 1][..])
        );
        let large = device.upload(&[Large::One(9, Cell::Far(true, 0.0))]).unwrap();
        let bytes = large.cast::<[u8; size_of::<Large>()]>().unwrap().to_vec().unwrap()[0];
        assert_eq!([bytes[0], bytes[8], bytes[16]], [0, 9, 200]);
    });
}

#[test]
fn any_bits_are_a_valid_value_and_the_same_on_both_sides() {
    #[device]
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Row(Kind, Plain, Cell);
    #[device]
    fn summary(Row(kind, plain, cell): Row) -> [i64; 5] {
        let of_cell = match cell {
            Cell::Empty => 0,
            Cell::Count(age, _) => 1 + i64::from(age),
            Cell::Mass { kind, .. } => 300 + kind as i64,
            Cell::Far(flag, _) => 400 + i64::from(flag),
        };
        [
            kind as i64,
            [10, 20, 30][plain as usize],
            of_cell,
            (kind == Kind::Sand).into(),
            (kind < Kind::Water).into(),
        ]
    }
    #[kernel]
    fn run(rows: &[Row], out: &mut [[i64; 5]]) {
        out[grid::index()] = summary(rows[grid::index()]);
    }
    let mut random = Random(3);
    let bytes = Vec::from_iter(
        (0..600 * size_of::<Row>())
            .map(|_| [0, 0, 0, 0, 0, 1, 2, 3, 6, 200, 254, 255][random.bits() as usize % 12]),
    );
    each_device(|device| {
        let (bytes, mut out) = (device.upload::<u8>(&bytes).unwrap(), device.zeros(600).unwrap());
        let rows = bytes.cast::<Row>().unwrap();
        run(&rows, &mut out).launch(device, 600).unwrap();
        assert_eq!(
            out.to_vec().unwrap(),
            Vec::from_iter(rows.to_vec().unwrap().into_iter().map(summary))
        );
        assert_eq!(device.zeros::<Kind>(1).unwrap().to_vec().unwrap(), [Kind::Sand]);
        let tags = device.upload(&[0u32, 1, 2, 3]).unwrap();
        assert_eq!(
            tags.cast::<Plain>().unwrap().to_vec().unwrap(),
            [Plain::A, Plain::B, Plain::C, Plain::A]
        );
    });
}

#[test]
fn enums_in_group_memory_and_as_constants() {
    #[kernel(group = 7)]
    fn rotate(cells: &mut [Cell], #[spec(default = Cell::Count(0, 1))] last: Cell) {
        let (shared, i) = (group::shared::<[Cell; 7]>(), group::thread());
        shared[i] = next(cells[i]);
        group::barrier();
        cells[i] = shared.get(i + 1).copied().unwrap_or(last);
    }
    validate(rotate::KERNEL);
    each_device(|device| {
        for last in [None, Some(CELLS[6])] {
            let mut cells = device.upload(&CELLS).unwrap();
            let launch = rotate(&mut cells);
            last.into_iter()
                .fold(launch, |launch, last| launch.with_last(last))
                .launch_groups(device, 1)
                .unwrap();
            let expected =
                CELLS[1..].iter().map(|&it| next(it)).chain([last.unwrap_or(Cell::Count(0, 1))]);
            assert_eq!(cells.to_vec().unwrap(), Vec::from_iter(expected));
        }
    });
}
