//! A module of each released format version, which every release must run.

use kernel_runtime::image::{Image1d, R};
use kernel_runtime::module::Module;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

use super::sample;
use crate::devices::{each_fresh_device, open};

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
enum Change {
    Keep,
    Add(u32),
}

#[kernel]
fn apply(changes: &[&[Change]], more: Option<&[u32]>, mut x: ViewMut<u32, 2>) {
    let [column, row] = grid::xy();
    if let Change::Add(amount) = changes[row][column] {
        x[[column, row]] += amount + more.map_or(0, |more| more[0]);
    }
}

#[kernel]
fn double(x: &mut [u32]) {
    x[grid::index()] *= 2;
}

#[kernel]
fn count_down(left: &mut [u32]) {
    left[0] -= 1;
}

#[kernel]
fn last(changes: &[Change]) -> Change {
    changes[changes.len() - 1]
}

fn version_2() -> Result<Module, Error> {
    let cpu = open(Backend::Cpu);
    let (mut x, mut graph) = (cpu.zeros::<u32>(4)?, Graph::new(&cpu));
    let mut image = Image1d::<R<u32>>::zeros(&cpu, [4])?;
    let mut left = graph.capture(|| {
        let rows = [[Change::Keep, Change::Add(1)], [Change::Add(2), Change::Add(3)]];
        let (top, bottom) = (cpu.upload(&rows[0])?, cpu.upload(&rows[1])?);
        apply(&[&top, &bottom], None, x.view_mut([2, 2])?.transposed()).launch(&cpu, [2, 2])?;
        cpu.upload(&[3u32])
    })?;
    graph.repeat_while(&mut left, 5, |left| {
        double(&mut x).launch_indirect(&cpu, &*left)?;
        count_down(left).launch(&cpu, 1)
    })?;
    graph.capture(|| image.copy_from(&x))?;
    graph.name_image("image", &image)?;
    graph.name_buffer("x", &x)?;
    let mut module = Module::new();
    module.add_graph("step", &graph)?;
    module.add_kernel(last::KERNEL)?;
    Ok(module)
}

#[test]
fn version_1_runs() {
    // SAFETY: it was made from `sample::build`.
    let module = unsafe { Module::from_bytes(include_bytes!("version-1.kmod")) }.unwrap();
    each_fresh_device(|device| sample::exercise(&module, device).unwrap());
}

#[test]
fn version_2_runs() {
    // SAFETY: it was made from `version_2`.
    let module = unsafe { Module::from_bytes(include_bytes!("version-2.kmod")) }.unwrap();
    each_fresh_device(|device| {
        let mut graph = module.instantiate(device).unwrap().graph("step").unwrap();
        let mut x = device.upload(&[10u32, 20, 30, 40]).unwrap();
        let mut image = Image1d::<R<u32>>::zeros(device, [4]).unwrap();
        graph.set("x", &mut x).unwrap().set("image", &mut image).unwrap().replay().unwrap();
        assert_eq!(image.to_vec().unwrap(), [10 * 8, (20 + 2) * 4, (30 + 1) * 2, 40 + 3]);

        let changes = device.upload(&[Change::Keep, Change::Add(7)]).unwrap();
        let call = module.call("last").unwrap().arg(&changes).returning::<Change>();
        assert_eq!(call.launch(device, 1).unwrap(), Change::Add(7));
    });
}

#[test]
#[ignore = "it writes the newest version's fixture, which must not change once that is released"]
fn write_fixture() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/modules/version-2.kmod");
    version_2().unwrap().save(path).unwrap();
}
