//! A module with some of everything, and what it must compute. The fixture is a saved copy of it.

use std::sync::atomic::{AtomicU64, Ordering};

use kernel_runtime::module::Module;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

pub const SHAPE: [usize; 3] = [5, 3, 2];
const CELLS: usize = 30;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Cell {
    pub flag: u8,
    pub heat: f64,
    pub position: [u16; 3],
}

#[kernel]
pub fn locate(base: f64, cells: &mut [Cell]) {
    let ([x, y, z], [width, height, _]) = (grid::xyz(), grid::size_xyz());
    let cell = &mut cells[(z * height + y) * width + x];
    cell.heat += base + f64::from(cell.flag);
    cell.position = [x as u16, y as u16, z as u16];
}

#[kernel(instances(T = [f32, u32]))]
pub fn axpy<T>(a: T, x: &[T], y: &mut [T])
where
    T: Copy + core::ops::Add<Output = T> + core::ops::Mul<Output = T>,
{
    y[grid::index()] = a * x[grid::index()] + y[grid::index()];
}

#[kernel(reduce = sum)]
pub fn total(x: &[f32], #[spec(default = 1.0)] scale: f32) -> (f32, u32) {
    (scale * x[grid::index()], 1)
}

#[kernel(group = 8)]
fn rotate(y: &mut [u32], #[spec(default = 8)] span: usize, visits: &[AtomicU64]) {
    let (ring, thread) = (group::shared_slice::<u32>(span), group::thread());
    if thread < span {
        ring[thread] = y[grid::index()];
    }
    group::barrier();
    y[grid::index()] = ring[(thread + 1) % span];
    visits[0].fetch_add(1, Ordering::Relaxed);
}

/// Large enough to be in device memory on Vulkan.
#[device]
static SQUARES: [i32; 100] = {
    let (mut squares, mut n) = ([0; 100], 0);
    while n < 100 {
        squares[n as usize] = n * n;
        n += 1;
    }
    squares
};

#[kernel]
fn greet(n: i32) {
    println!("hello {:+}", SQUARES[n as usize]);
}

pub fn build() -> Result<Module, Error> {
    let mut module = Module::new();
    module.add_kernel(axpy::<u32>::KERNEL)?;
    module.add_kernel(rotate::KERNEL)?;
    module.add_kernel_as("say hello", greet::KERNEL)?;
    module.add_field::<f32>("level", &[6, 5])?;
    module.add_field::<u8>("flag", &SHAPE)?;
    module.add_field::<f64>("heat", &SHAPE)?;
    module.add_field::<[u16; 3]>("position", &SHAPE)?;
    module.add_field::<u32>("count", &[2])?;
    module.interleave("cells", &["flag", "heat", "position"])?;

    let device = Device::new(Backend::Cpu)?;
    let fields = module.instantiate(&device)?;
    let (mut level, mut count) = (fields.buffer::<f32>("level")?, fields.buffer::<u32>("count")?);
    let (x, mut sum) = (device.zeros::<f32>(CELLS)?, device.zeros::<f32>(1)?);
    let mut graph = Graph::new(&device);
    locate(0.5, &mut fields.buffer("cells")?).record(&mut graph, SHAPE)?;
    graph.fill(&mut level.slice_mut(..2), 100.0)?;
    graph.copy(&x.slice(4..6), &mut level.slice_mut(28..))?;
    axpy(2.0, &x, &mut level).record(&mut graph, CELLS)?.name("a", "a")?;
    let results = (&mut sum, &mut count.slice_mut(1..));
    total(&level)
        .record_into(&mut graph, CELLS, results)?
        .name("scale", "scale")?
        .name_size("n")?;
    graph.name_buffer("x", &x)?;
    graph.name_buffer("sum", &sum)?;
    module.add_graph("step", &graph)?;
    Ok(module)
}

/// Runs all that [`build`] put in a module, by names alone. It causes a fault.
pub fn exercise(module: &Module, device: &Device) -> Result<(), Error> {
    module.check(device)?;
    let (x, mut y) = (device.upload(&[1u32; 16])?, device.upload(&Vec::from_iter(0..16u32))?);
    module
        .call("axpy<u32>")?
        .arg(10u32)
        .arg(x.slice(..8))
        .arg(y.slice_mut(8..))
        .launch(device, 8)?;
    let mut visits = device.zeros::<u64>(1)?;
    let rotate = module.call("rotate")?.arg(&mut y).arg(&mut visits);
    rotate.launch_groups(device, 2)?;
    rotate.with("span", 2usize).launch_groups(device, 1)?;
    assert_eq!(y.to_vec()?, [2, 1, 2, 1, 2, 1, 2, 1, 19, 20, 21, 22, 23, 24, 25, 18]);
    assert_eq!(visits.to_vec()?, [24]);

    let (sender, printed) = std::sync::mpsc::channel();
    device.redirect_output(move |_, text| sender.send(text.to_owned()).unwrap());
    module.call("say hello")?.arg(7i32).launch(device, 1)?;
    device.sync()?;
    assert_eq!(printed.try_recv().unwrap(), "hello +49\n");

    let many = device.upload(&vec![0.5f32; 70_000])?;
    let total = module.call("total")?.returning::<(f32, u32)>().arg(&many);
    assert_eq!(total.launch(device, many.len())?, (35_000.0, 70_000));

    exercise_graph(module, device)?;

    module.call("axpy<u32>")?.arg(1u32).arg(&x).arg(&mut y).launch(device, 17)?;
    let Err(Error::Fault(fault)) = device.sync() else { panic!("no fault") };
    assert_eq!((&*fault.kernel, fault.thread), ("axpy<u32>", [16, 0, 0]));
    assert_eq!(fault.message, "index out of bounds: the len is 16 but the index is 16");
    assert!(fault.file.ends_with("sample.rs"), "{fault}");
    Ok(())
}

fn exercise_graph(module: &Module, device: &Device) -> Result<(), Error> {
    let fields = module.instantiate(device)?;
    let flags = Vec::from_iter(0..CELLS as u8);
    fields.write("flag", &flags)?;
    let values: Vec<f32> = (0..CELLS).map(|i| i as f32).collect();
    let (x, mut sum) = (device.upload(&values)?, device.zeros::<f32>(1)?);
    let mut step = fields.graph("step")?;
    step.set("x", &x)?.set("sum", &mut sum)?;

    let mut level = vec![0.0; CELLS];
    for (a, scale, n) in [(2.0f32, 1.0f32, CELLS), (3.0, 0.5, 7)] {
        // The first round runs on the values that were recorded.
        if n != CELLS {
            step.set("a", a)?.set("scale", scale)?.set("n", n)?;
        }
        step.replay()?;
        level[..2].fill(100.0);
        level[28..].copy_from_slice(&values[4..6]);
        level.iter_mut().zip(&values).for_each(|(y, x)| *y += a * x);
        assert_eq!(fields.read::<f32>("level")?, level);
        assert_eq!(sum.to_vec()?, [scale * level[..n].iter().sum::<f32>()]);
        assert_eq!(fields.read::<u32>("count")?, [0, n as u32]);
    }
    let cell = |flag: u8| {
        let position = [flag % 5, flag / 5 % 3, flag / 15].map(u16::from);
        Cell { flag, heat: 1.0 + 2.0 * f64::from(flag), position }
    };
    let cells: Vec<_> = flags.into_iter().map(cell).collect();
    assert_eq!(fields.read::<Cell>("cells")?, cells);
    assert_eq!(fields.read::<f64>("heat")?, Vec::from_iter(cells.iter().map(|cell| cell.heat)));
    Ok(())
}
