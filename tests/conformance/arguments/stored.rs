//! The same arguments in graphs and modules.

use kernel_runtime::module::Module;
use kernel_runtime::prelude::*;
use kernel_runtime::signature::Layout;
use kernel_runtime::{Argument, Graph};

use super::assert_refused;
use super::borrowing::{TableArgs, blur, gather};
use super::enums::{CELLS, Cell, next};
use super::values::{Shape, area};
use crate::devices::each_device;

#[kernel]
fn measure(shape: Shape<f64>, cells: &[Cell]) -> (f64, Cell) {
    (area(&shape, 1), next(cells[0]))
}

fn reload(module: &Module) -> Module {
    // SAFETY: the bytes have just been made.
    unsafe { Module::from_bytes(&module.to_bytes().unwrap()) }.unwrap()
}

#[test]
fn a_graph_changes_fields_enums_and_the_buffers_under_views_and_tables() {
    each_device(|device| {
        let [weights, from, other] =
            [[2.0, 4.0], [1.0, 2.0], [5.0, 6.0]].map(|it| device.upload(&it).unwrap());
        let [first, second] = [1, 2].map(|it| device.upload(&[[it; 3]]).unwrap());
        let (mut to, mut sum) = (device.zeros(2).unwrap(), device.zeros(1).unwrap());
        let (mut size, mut cell) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
        let (mut graph, cells) = (Graph::new(device), device.upload(&CELLS).unwrap());
        let table = TableArgs { weights: &weights, mask: None, scale: 1.0 };
        let launch = blur(table, from.view([1, 2]).unwrap(), to.view_mut([1, 2]).unwrap());
        launch
            .record(&mut graph, [1, 2])
            .unwrap()
            .name("table.scale", "scale")
            .unwrap()
            .name_size("size")
            .unwrap();
        gather(&[&first, &first], &mut sum).record(&mut graph, 1).unwrap();
        let recorded =
            measure(Shape::Point, &cells).record_into(&mut graph, 1, (&mut size, &mut cell));
        recorded.unwrap().name("shape", "shape").unwrap();
        graph.name_buffer("from", &from).unwrap();
        graph.name_buffer("rows", &first).unwrap();

        graph.replay().unwrap();
        assert_eq!((to.to_vec().unwrap(), sum.to_vec().unwrap()), (vec![2.0, 8.0], vec![2006]));
        graph
            .set("scale", 0.5f32)
            .unwrap()
            .set("from", &other)
            .unwrap()
            .set("rows", &second)
            .unwrap();
        graph.set("shape", Shape::Circle { radius: 3.0 }).unwrap().replay().unwrap();
        assert_eq!((to.to_vec().unwrap(), sum.to_vec().unwrap()), (vec![5.0, 12.0], vec![2012]));
        assert_eq!(
            (size.to_vec().unwrap(), cell.to_vec().unwrap()),
            (vec![9.0], vec![next(CELLS[0])])
        );
        for len in [1, 3] {
            let other = device.zeros::<f32>(len).unwrap();
            assert_refused(graph.set("from", &other), "takes a view of it");
        }
        let recorded = launch.record(&mut graph, [1, 2]).unwrap();
        assert_refused(recorded.name("from.axes", "axes"), "the axes of a view");
        let recorded = launch.record(&mut graph, [1, 2]).unwrap();
        assert_refused(recorded.name("table.mask", "mask"), "whether a buffer is present");
    });
}

#[test]
fn a_module_takes_them_by_their_parts() {
    let mut module = Module::new();
    [blur::KERNEL, gather::KERNEL, measure::KERNEL]
        .into_iter()
        .for_each(|kernel| module.add_kernel(kernel).unwrap());
    let module = reload(&module);
    each_device(|device| {
        let (weights, mask) =
            (device.upload(&[2.0f32, 4.0]).unwrap(), device.upload(&[1u8, 0]).unwrap());
        let (from, mut to) =
            (device.upload(&[1.0f32, 2.0, 3.0, 4.0]).unwrap(), device.zeros::<f32>(4).unwrap());
        let (view, start) = (from.view([2, 2]).unwrap(), |mask| {
            module.call("blur").unwrap().arg(&weights).arg(mask).arg(0.5f32)
        });
        for (mask, view, expected) in [
            (Some(&mask), view, [3.0, 0.0, 14.0, 0.0]),
            (None, view.transposed(), [4.0, 3.0, 12.0, 8.0]),
        ] {
            let call = start(mask).arg(view).arg(to.view_mut([2, 2]).unwrap());
            call.launch(device, [2, 2]).unwrap();
            assert_eq!(to.to_vec().unwrap(), expected);
            assert_refused(call.launch(device, 4), "depends on y");
        }
        assert_refused(
            start(None).arg(&from).arg(&mut to).launch(device, [2, 2]),
            "`from`, `from.axes`, `to`",
        );
        let axes = Argument::from_bytes(
            &Layout::Axes(2),
            [3usize, 2, 1, 2].map(usize::to_le_bytes).as_flattened(),
        );
        assert_refused(
            start(None)
                .arg(&from)
                .arg(axes.unwrap())
                .arg(to.view_mut([2, 2]).unwrap())
                .launch(device, [2, 2]),
            "does not fit",
        );

        let (rows, mut sum) =
            (device.upload(&[[1u16; 3]]).unwrap(), device.zeros::<u32>(1).unwrap());
        module
            .call("gather")
            .unwrap()
            .arg(Argument::table(&[&rows, &rows]))
            .arg(&mut sum)
            .launch(device, 1)
            .unwrap();
        assert_eq!(sum.to_vec().unwrap(), [2006]);
        assert_refused(
            module
                .call("gather")
                .unwrap()
                .arg(Argument::table(&[&from]))
                .arg(&mut sum)
                .launch(device, 1),
            "`table`",
        );

        let cells = device.upload(&CELLS[4..]).unwrap();
        let call = module.call("measure").unwrap().arg(Shape::Circle { radius: 2.0 }).arg(&cells);
        assert_eq!(
            call.returning::<(f64, Cell)>().launch(device, 1).unwrap(),
            (4.0, next(CELLS[4]))
        );
    });
}

#[test]
fn a_stored_graph_keeps_its_views_and_tables() {
    let device = Device::new(Backend::Cpu).unwrap();
    let (x, mut y) = (device.zeros::<f32>(2).unwrap(), device.zeros::<f32>(2).unwrap());
    let (rows, mut sum, mut graph) = (
        device.zeros::<[u16; 3]>(2).unwrap(),
        device.zeros::<u32>(1).unwrap(),
        Graph::new(&device),
    );
    let table = TableArgs { weights: &x, mask: None, scale: 2.0 };
    blur(table, x.view([1, 2]).unwrap(), y.view_mut([1, 2]).unwrap())
        .record(&mut graph, [1, 2])
        .unwrap();
    gather(&[rows.slice(1..), rows.slice(..)], &mut sum).record(&mut graph, 1).unwrap();
    graph.name_buffer("x", &x).and(graph.name_buffer("y", &y)).unwrap();
    graph.name_buffer("rows", &rows).and(graph.name_buffer("sum", &sum)).unwrap();
    let mut module = Module::new();
    module.add_graph("step", &graph).unwrap();
    let module = reload(&module);
    each_device(|device| {
        let (x, mut y) = (device.upload(&[3.0f32, 5.0]).unwrap(), device.zeros::<f32>(2).unwrap());
        let (rows, mut sum) =
            (device.upload(&[[1u16; 3], [10; 3]]).unwrap(), device.zeros::<u32>(1).unwrap());
        let mut graph = module.instantiate(device).unwrap().graph("step").unwrap();
        graph.set("x", &x).unwrap().set("y", &mut y).unwrap().set("rows", &rows).unwrap();
        graph.set("sum", &mut sum).unwrap().replay().unwrap();
        assert_eq!((y.to_vec().unwrap(), sum.to_vec().unwrap()), (vec![18.0, 50.0], vec![2033]));
    });
}
