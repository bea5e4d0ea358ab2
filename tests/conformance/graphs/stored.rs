//! A module stores captured work, loops and indirect launches.

use kernel_algorithms::{Sum, inclusive_scan_in_place, sort};
use kernel_runtime::image::{Image1d, R};
use kernel_runtime::module::Module;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

use super::indirect::add_size;
use super::loops::count_down;
use super::message;
use crate::devices::{each_device, open};

fn reloaded(graph: &Graph) -> Result<Module, Error> {
    let mut module = Module::new();
    module.add_graph("graph", graph)?;
    // SAFETY: the bytes were made just now, from safe kernels.
    unsafe { Module::from_bytes(&module.to_bytes()?) }
}

#[test]
fn every_kind_of_node_comes_back() {
    let cpu = open(Backend::Cpu);
    let (mut x, mut graph) = (cpu.zeros::<u32>(5).unwrap(), Graph::new(&cpu));
    let mut image = Image1d::<R<u32>>::zeros(&cpu, [5]).unwrap();
    let counters = graph.capture(|| {
        sort(&mut x)?;
        inclusive_scan_in_place(&mut x, Sum)?;
        Ok((cpu.zeros::<u32>(1)?, cpu.upload(&[3u32])?))
    });
    let (mut done, mut left) = counters.unwrap();
    let body = |left: &mut Buffer<u32>| {
        count_down(&mut done, left).launch(&cpu, 1)?;
        add_size(&mut x).launch_indirect(&cpu, &done)
    };
    graph.repeat_while(&mut left, 3, body).unwrap();
    graph.capture(|| image.copy_from(&x)).unwrap();
    graph.name_image("image", &image).unwrap();
    assert!(message(reloaded(&graph)).contains("name it with `name_buffer`"));
    graph.name_buffer("x", &x).unwrap();
    let module = reloaded(&graph).unwrap();

    each_device(|device| {
        let mut graph = module.instantiate(device).unwrap().graph("graph").unwrap();
        let (mut x, mut image) =
            (device.zeros::<u32>(5).unwrap(), Image1d::<R<u32>>::zeros(device, [4]).unwrap());
        let mut longer = device.zeros::<u32>(6).unwrap();
        assert!(message(graph.set("x", &mut longer)).contains("made for the old size"));
        graph.set("x", &mut x).unwrap();
        assert!(message(graph.set("image", &mut image)).contains("made for the old size"));
        let mut image = Image1d::<R<u32>>::zeros(device, [5]).unwrap();
        graph.set("image", &mut image).unwrap();
        for _ in 0..2 {
            x.write(&[50, 10, 40, 20, 30]).unwrap();
            graph.replay().unwrap();
            assert_eq!(image.to_vec().unwrap(), [10 + 1 + 2 + 3, 30 + 2 + 3, 60 + 3, 100, 150]);
        }
    });
}
