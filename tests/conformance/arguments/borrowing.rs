//! Structs of slices, optional slices, references and tables of buffers.

use std::ops::Mul;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use kernel_runtime::image::{Image2d, R};
use kernel_runtime::prelude::*;

use super::assert_refused;
use crate::devices::{each_device, each_fresh_device};
use crate::tools::validate;

#[device]
pub struct Table<'a> {
    pub weights: &'a [f32],
    pub mask: Option<&'a [u8]>,
    pub scale: f32,
}

#[kernel]
pub fn blur(table: Table<'_>, from: View<f32, 2>, mut to: ViewMut<f32, 2>) {
    let [x, y] = grid::xy();
    let right = from.get([x + 1, y]).copied().unwrap_or(0.0);
    let kept = table.mask.map_or(1, |mask| mask[x]);
    to[[x, y]] = (from[[x, y]] + right) * table.weights[y] * table.scale * f32::from(kept);
}

#[test]
fn a_struct_of_slices_is_one_parameter() {
    validate(blur::KERNEL);
    each_device(|device| {
        let (weights, mask) =
            (device.upload(&[2.0, 4.0]).unwrap(), device.upload(&[1, 0]).unwrap());
        let (from, mut to) =
            (device.upload(&[1.0, 2.0, 3.0, 4.0]).unwrap(), device.zeros(4).unwrap());
        let table = TableArgs { weights: &weights, mask: Some(&mask), scale: 0.5 };
        for (table, expected) in [
            (table, [3.0, 0.0, 14.0, 0.0]),
            (TableArgs { mask: None, ..table }, [3.0, 2.0, 14.0, 8.0]),
        ] {
            blur(table, from.view([2, 2]).unwrap(), to.view_mut([2, 2]).unwrap())
                .launch(device, [2, 2])
                .unwrap();
            assert_eq!(to.to_vec().unwrap(), expected);
        }
    });
}

#[device]
mod nested {
    use super::*;

    pub struct Field<'a, T, const D: usize>(pub View<'a, T, D>, pub T);

    pub struct Scene<'a, 'b, T: Copy> {
        pub field: Option<Field<'a, T, 1>>,
        pub outputs: [&'b mut [T]; 2],
        pub pair: (&'a [T], usize),
        pub calls: &'b [AtomicU32],
    }

    /// A kernel cannot take these, but can use them.
    pub struct Words<'a>(pub std::slice::Iter<'a, u32>, pub &'a str);
    pub struct Own<'a>(pub &'a [u32]);
    pub struct OwnArgs;
}

#[test]
fn structs_nest_and_are_generic() {
    use nested::*;

    #[kernel(instances(T = [u32, f64]))]
    fn run<T: Copy + Mul<Output = T>>(scene: Scene<T>) {
        let (i, Scene { field, outputs, pair: (factors, at), calls }) = (grid::index(), scene);
        outputs[i % 2][i / 2] = field.map_or(factors[at], |field| field.0[i] * field.1);
        let (mut words, own) = (Words([1].iter(), "ab"), Own(&[2]));
        calls[0].fetch_add(words.0.next().unwrap() + words.1.len() as u32 + own.0[0], Relaxed);
    }
    #[kernel(instances(T = [u32]))]
    fn first<T: Copy + Mul<Output = T>>(scene: Scene<'_, '_, T>, other: Field<'_, T, 1>) -> T {
        scene.pair.0[0] * other.1
    }
    let OwnArgs = OwnArgs;
    each_device(|device| {
        let (x, mut calls) = (device.upload(&[1u32, 2, 3, 4]).unwrap(), device.zeros(1).unwrap());
        let [mut even, mut odd] = [(); 2].map(|()| device.zeros(2).unwrap());
        for (field, expected) in
            [(Some(FieldArgs(x.view([4]).unwrap(), 10)), [[10, 30], [20, 40]]), (None, [[3; 2]; 2])]
        {
            let scene = SceneArgs {
                field,
                outputs: [&mut even, &mut odd],
                pair: (&x, 2),
                calls: &mut calls,
            };
            run::<u32>(scene).launch(device, 4).unwrap();
            assert_eq!([even.to_vec().unwrap(), odd.to_vec().unwrap()], expected);
        }
        assert_eq!(calls.to_vec().unwrap(), [40]);
        let scene = SceneArgs {
            field: None,
            outputs: [&mut even, &mut odd],
            pair: (&x, 0),
            calls: &mut calls,
        };
        assert_eq!(
            first::<u32>(scene, FieldArgs(x.view([4]).unwrap(), 7)).launch(device, 1).unwrap(),
            7
        );
    });
}

#[test]
fn references_and_options_as_parameters() {
    #[device]
    struct Picture<'a> {
        image: &'a Image2d<R<f32>>,
        gain: &'a f32,
    }
    #[kernel]
    fn run(
        limits: &[f32; 40],
        bias: Option<&[f32]>,
        picture: &Picture<'_>,
        copy: Option<&mut [f32]>,
        last: &u8,
    ) -> f32 {
        let value = limits[usize::from(*last)]
            + bias.map_or(0.0, |bias| bias[1])
            + picture.image.read([0, 0]) * picture.gain;
        copy.into_iter().for_each(|copy| copy[0] = value);
        value
    }
    each_device(|device| {
        let (bias, mut copy) = (device.upload(&[0.0, 0.5]).unwrap(), device.zeros(1).unwrap());
        let (limits, image) = (
            std::array::from_fn(|i| i as f32),
            Image2d::from_texels(device, [1, 1], &[100.0]).unwrap(),
        );
        let picture = PictureArgs { image: &image, gain: &2.0 };
        assert_eq!(
            run(&limits, None, &picture, Some(&mut copy), &39).launch(device, 1).unwrap(),
            239.0
        );
        assert_eq!(run(&limits, Some(&bias), &picture, None, &3).launch(device, 1).unwrap(), 203.5);
        assert_eq!(copy.to_vec().unwrap(), [239.0]);
    });
}

#[kernel]
pub fn gather(table: &[&[[u16; 3]]], out: &mut [u32]) {
    let i = grid::index();
    out[i] =
        table.iter().filter_map(|rows| rows.get(i)).flatten().map(|&it| u32::from(it)).sum::<u32>()
            + 1000 * table.len() as u32;
}

#[test]
fn a_table_of_buffers() {
    validate(gather::KERNEL);
    let host = [0, 5, 1 << 20, 1, 7]
        .map(|len: usize| Vec::from_iter((0..len).map(|i| [i as u16, len as u16, 1])));
    each_device(|device| {
        let mut out = device.zeros(8).unwrap();
        let buffers = host.each_ref().map(|rows| device.upload(rows).unwrap());
        for count in [0, 1, 2, 5] {
            gather(&buffers[..count], &mut out).launch(device, 8).unwrap();
            let sum = |i| {
                host[..count]
                    .iter()
                    .filter_map(|rows| rows.get(i))
                    .flatten()
                    .map(|&it| u32::from(it))
                    .sum::<u32>()
            };
            assert_eq!(
                out.to_vec().unwrap(),
                Vec::from_iter((0..8).map(|i| sum(i) + 1000 * count as u32))
            );
        }
        gather(&[buffers[4].slice(5..), buffers[1].slice(1..2)], &mut out)
            .launch(device, 8)
            .unwrap();
        assert_eq!(out.slice(..3).to_vec().unwrap(), [2020, 2014, 2000]);
    });
}

#[test]
fn a_tables_buffers_are_checked_and_pass_on_faults() {
    #[kernel]
    fn pick(table: &[&[u32]], own: &[u32], [row, column]: [usize; 2], out: &mut [u32]) {
        out[0] = table.get(row).unwrap_or(&own)[column];
    }
    each_fresh_device(|device| {
        let [a, b, mut out] = [[1, 2], [3, 4], [0, 0]].map(|it| device.upload(&it).unwrap());
        for (at, expected) in [([0, 1], 2), ([1, 0], 3), ([2, 1], 4)] {
            pick(&[&a, &b], &b, at, &mut out).launch(device, 1).unwrap();
            assert_eq!(out.to_vec().unwrap()[0], expected);
        }
        pick(&[&a, &b], &b, [0, 2], &mut out).launch(device, 1).unwrap();
        assert_refused(device.sync(), "the len is 2 but the index is 2");
        let mut next = device.zeros(1).unwrap();
        pick(&[&out], &b, [0, 0], &mut next).launch(device, 1).unwrap();
        assert_refused(next.to_vec(), "the len is 2 but the index is 2");

        let stray = Device::new(Backend::Cpu).unwrap().zeros(1).unwrap();
        assert_refused(
            pick(&[&a, &stray], &b, [0, 0], &mut next).launch(device, 1),
            "argument `table`",
        );
        assert_refused(
            pick(&[&stray], &b, [0, 0], &mut next).launch(device, 1),
            "argument `table`",
        );
    });
}
