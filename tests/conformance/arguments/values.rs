//! Tuples, `Option`s, and structs and enums without a `repr`, by value; and 128-bit integers.

use std::marker::PhantomData;

use kernel_runtime::f16;
use kernel_runtime::prelude::*;

use crate::devices::each_device;
use crate::oracle::compare;
use crate::tools::validate;

#[device]
#[derive(Clone, Copy, Debug)]
pub enum Shape<T> {
    Point,
    Circle { radius: T },
    Boxed(u8, [Option<T>; 2], bool),
    Huge([u16; 50], Option<Option<i128>>),
}

#[device]
#[derive(Clone, Copy)]
#[repr(i16)]
enum Sparse {
    Low = -300,
    High(Option<u64>) = 9,
}

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Settings {
    flag: bool,
    shapes: [Shape<f64>; 2],
    sparse: Sparse,
    pair: (u8, (), f16),
    marker: PhantomData<str>,
}

#[device]
pub fn area(shape: &Shape<f64>, n: usize) -> f64 {
    match *shape {
        Shape::Point => -1.0,
        Shape::Circle { radius } => radius * radius,
        Shape::Boxed(count, sides, is_open) => {
            f64::from(count) * sides[n % 2].unwrap_or(0.25) + f64::from(is_open)
        }
        Shape::Huge(table, offset) => {
            f64::from(table[n]) + offset.map_or(0.5, |it| (it.unwrap_or(7 << 70) >> 70) as f64)
        }
    }
}

#[device]
fn weigh(settings: Settings, limit: Option<(u32, u32)>, n: usize) -> f64 {
    let sparse = match settings.sparse {
        Sparse::Low => 3,
        Sparse::High(it) => it.unwrap_or(5),
    };
    let rest = settings.pair.2.to_f64()
        + f64::from(settings.pair.0)
        + limit.map_or(0.0, |it| f64::from(it.0 - it.1));
    area(&settings.shapes[usize::from(settings.flag)], n) + sparse as f64 + rest
}

#[test]
fn any_value_made_of_primitives_is_a_parameter() {
    #[kernel]
    fn run(settings: Settings, limit: Option<(u32, u32)>, numbers: &[usize], out: &mut [f64]) {
        out[grid::index()] = weigh(settings, limit, numbers[grid::index()]);
    }
    validate(run::KERNEL);
    let table = std::array::from_fn(|i| 3 * i as u16);
    let shapes = [
        Shape::Point,
        Shape::Circle { radius: 1.5 },
        Shape::Boxed(7, [None, Some(2.5)], true),
        Shape::Huge(table, None),
        Shape::Huge(table, Some(None)),
        Shape::Huge(table, Some(Some(-9 << 70))),
    ];
    for (n, &shape) in shapes.iter().enumerate() {
        let (flag, sparse) =
            (n % 2 == 1, [Sparse::Low, Sparse::High(None), Sparse::High(Some(1 << 40))][n % 3]);
        let shapes = if flag { [Shape::Point, shape] } else { [shape, Shape::Point] };
        let settings =
            Settings { flag, shapes, sparse, pair: (n as u8, (), f16::ONE), marker: PhantomData };
        let limit = flag.then_some((9, 4));
        compare(
            &[0, 1, 49],
            |numbers, out| run(settings, limit, numbers, out),
            |&n| weigh(settings, limit, n),
        );
    }
}

#[test]
fn wide_integers_are_elements() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Account {
        id: u8,
        balance: i128,
    }
    #[kernel(reduce = sum)]
    fn pay(rate: i128, accounts: &mut [Account], #[spec(default = 1 << 100)] bonus: u128) -> u128 {
        let account = &mut accounts[grid::index()];
        account.balance = account.balance * rate + i128::from(account.id);
        account.balance.unsigned_abs() + bonus
    }
    let host = Vec::from_iter((0..300).map(|i| Account { id: i as u8, balance: (i - 150) << 60 }));
    let paid = Vec::from_iter(
        host.iter()
            .map(|it| Account { balance: it.balance * (-3 << 30) + i128::from(it.id), ..*it }),
    );
    each_device(|device| {
        let mut accounts = device.upload(&host).unwrap();
        let total = pay(-3 << 30, &mut accounts).launch(device, 300).unwrap();
        assert_eq!(accounts.to_vec().unwrap(), paid);
        assert_eq!(total, paid.iter().map(|it| it.balance.unsigned_abs() + (1 << 100)).sum());
    });
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Vertex {
    position: [f32; 3],
    colour: u32,
}

#[kernel]
fn translate(by: Vertex, vertices: &mut [Vertex]) {
    let vertex = &mut vertices[grid::index()];
    vertex.position[1] += by.position[1];
    vertex.colour |= by.colour;
}

#[test]
fn an_element_may_derive_bytemucks_traits() {
    each_device(|device| {
        let words = [1f32.to_bits(), 2f32.to_bits(), 3f32.to_bits(), 4];
        let mut vertices = device.upload::<Vertex>(bytemuck::cast_slice(&words)).unwrap();
        translate(Vertex { position: [0.5; 3], colour: 1 }, &mut vertices)
            .launch(device, 1)
            .unwrap();
        assert_eq!(vertices.to_vec().unwrap(), [Vertex { position: [1.0, 2.5, 3.0], colour: 5 }]);
    });
}
