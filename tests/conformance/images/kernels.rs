//! Images and samplers as values in kernels, and as resources of a queue.

use kernel_runtime::image::*;
use kernel_runtime::module::Module;
use kernel_runtime::prelude::*;
use kernel_runtime::{Argument, Error, Graph};

use crate::devices::{each_device, each_fresh_device, open};
use crate::tools::validate;

#[device]
type Row = Image1d<R<f32>>;

#[device]
const MIRROR: Sampler = Sampler::new(Filter::Nearest, Addressing::Mirror);

const EDGE: Sampler = Sampler::new(Filter::Nearest, Addressing::ClampToEdge);
const BORDER: Sampler = Sampler::new(Filter::Nearest, Addressing::Border);
const REPEAT: Sampler = Sampler::new(Filter::Nearest, Addressing::Repeat);

fn row(device: &Device, first: f32) -> Row {
    Image::from_texels(device, [3], &[first, first + 1.0, first + 2.0]).unwrap()
}

#[device]
mod layers {
    use kernel_runtime::image::{Filterable, Image1d, Sampler};

    pub struct Layer<'a, F> {
        pub image: &'a Image1d<F>,
        pub sampler: Sampler,
    }

    impl<F: Filterable> Layer<'_, F> {
        pub fn at(&self, x: f32) -> F::Value {
            self.image.sample(self.sampler, [x])
        }
    }
}

#[kernel]
fn pairs(a: &Row, s: Sampler, b: &Row, t: Sampler, found: &mut [f32]) {
    let x = 4.5;
    found.copy_from_slice(&[
        a.sample(s, [x]),
        a.sample(t, [x]),
        b.sample(s, [x]),
        b.sample(t, [x]),
    ]);
}

#[test]
fn each_image_meets_each_sampler_as_chosen_at_launch() {
    each_device(|device| {
        let (a, b, mut found) = (row(device, 10.0), row(device, 20.0), device.zeros(4).unwrap());
        let cases = [
            (&a, EDGE, &b, BORDER, [12.0, 0.0, 22.0, 0.0]),
            (&b, REPEAT, &a, EDGE, [21.0, 22.0, 11.0, 12.0]),
            (&a, BORDER.exact(true), &a, EDGE, [0.0, 12.0, 0.0, 12.0]),
        ];
        for (a, s, b, t, expected) in cases {
            pairs(a, s, b, t, &mut found).launch(device, 1).unwrap();
            assert_eq!(found.to_vec().unwrap(), expected);
        }
    });
}

#[device]
fn pick(images: [&Row; 2], samplers: [Sampler; 3], i: usize) -> f32 {
    let layer = layers::Layer { image: images[i % 2], sampler: samplers[i / 2] };
    layer.at(5.5) + 100.0 * layer.image.read([0])
}

#[kernel]
fn chosen(a: &Row, b: &Row, s: Sampler, t: Sampler, even: &mut Row, odd: &mut Row) {
    let i = grid::index();
    let to = if i.is_multiple_of(2) { even } else { odd };
    to.write([i / 2], pick([a, b], [s, t, MIRROR], i));
}

#[test]
fn a_kernel_can_choose_among_its_images_and_samplers() {
    validate(chosen::KERNEL);
    each_device(|device| {
        let [a, b, mut even, mut odd] = [1.0, 5.0, 0.0, 0.0].map(|first| row(device, first));
        chosen(&a, &b, EDGE, BORDER, &mut even, &mut odd).launch(device, 6).unwrap();
        assert_eq!(even.to_vec().unwrap(), [103.0, 100.0, 101.0]);
        assert_eq!(odd.to_vec().unwrap(), [507.0, 500.0, 505.0]);
        assert_eq!(pick([&a, &b], [EDGE, BORDER, MIRROR], 5), 505.0);
    });
}

#[kernel]
fn own_writes(image: &mut Image2d<R<f32>>, sampler: Sampler) {
    let [x, y] = grid::xy();
    for _ in 0..3 {
        image.write([x, y], image.read([x, y]) + 1.0);
    }
    let doubled = image.read([x, y]) + image.sample(sampler, [x as f32 + 0.5, y as f32 + 0.5]);
    image.write([x, y], doubled);
}

#[test]
fn a_thread_reads_and_samples_what_it_has_written() {
    let texels: Vec<f32> = (0..67 * 35).map(|i| i as f32).collect();
    each_device(|device| {
        let mut image = Image::from_texels(device, [67, 35], &texels).unwrap();
        own_writes(&mut image, EDGE).launch(device, image.size()).unwrap();
        assert!(
            image.to_vec().unwrap().iter().zip(&texels).all(|(&new, old)| new == 2.0 * (old + 3.0))
        );
    });
}

#[kernel(group = 64)]
fn rotate_rows(image: &mut Image2d<R<u32>>, steps: &Image1d<R<u8>>) {
    let (x, y) = (group::thread(), group::index());
    // A texel of a read-only image is the same for the whole group, so a barrier may depend on it.
    for _ in 0..steps.read([y]) {
        let next = image.read([(x + 1) % 64, y]);
        group::barrier();
        image.write([x, y], next);
        group::barrier();
    }
}

#[test]
fn a_barrier_orders_a_group_s_texels() {
    validate(rotate_rows::KERNEL);
    let steps = [0, 1, 9, 70];
    each_device(|device| {
        let texels: Vec<u32> = (0..256).collect();
        let mut image = Image::from_texels(device, [64, 4], &texels).unwrap();
        let counts = Image::from_texels(device, [4], &steps).unwrap();
        rotate_rows(&mut image, &counts).launch_groups(device, 4).unwrap();
        let expected = (0..256).map(|i| i / 64 * 64 + (i + u32::from(steps[i as usize / 64])) % 64);
        assert_eq!(image.to_vec().unwrap(), expected.collect::<Vec<_>>());
    });
}

#[kernel]
fn shift(from: &Image2d<R<i32>>, to: &mut Image2d<R<i32>>, read_by: usize, write_by: usize) {
    let [x, y] = grid::xy();
    to.write([x, y + write_by], from.read([x + read_by, y]));
}

#[test]
fn a_texel_out_of_range_is_a_fault_that_poisons() {
    each_fresh_device(|device| {
        let from = Image::from_texels(device, [2, 3], &[1, 2, 3, 4, 5, 6]).unwrap();
        let [mut to, mut later] = [(); 2].map(|()| Image::zeros(device, [2, 3]).unwrap());
        for (read_by, write_by, at) in
            [(2, 0, "[2, 0]"), (1 << 32, 0, "[4294967296, 0]"), (0, 3, "[0, 3]")]
        {
            shift(&from, &mut to, read_by, write_by).launch(device, [1, 1]).unwrap();
            let Err(Error::Fault(fault)) = device.sync() else { panic!("no fault") };
            assert_eq!(
                fault.message,
                format!("texel out of bounds: the size is [2, 3] but the coordinates are {at}")
            );
            assert_eq!(fault.file, file!());
        }
        let mut buffer = device.zeros(6).unwrap();
        shift(&to, &mut later, 0, 0).launch(device, [2, 3]).unwrap();
        later.copy_to(&mut buffer).unwrap();
        to.region_mut([0, 0], [1, 1]).unwrap().upload(&[7]).unwrap();
        for poisoned in [to.to_vec(), later.to_vec(), buffer.to_vec()] {
            assert!(matches!(poisoned, Err(Error::Fault(_))));
        }
        assert!(from.to_vec().is_ok());
        to.clear_fault();
        assert_eq!(to.to_vec().unwrap(), [7, 0, 0, 0, 0, 0]);
        later.upload(&[1; 6]).unwrap();
        assert_eq!(later.to_vec().unwrap(), [1; 6]);
    });
}

#[kernel]
fn nearest(image: &Image1d<R<u8>>, sampler: Sampler, found: &mut [u8]) {
    found[0] = image.sample_nearest(sampler, [0.0]);
}

#[test]
fn a_linear_sampler_is_never_taken_for_a_nearest_one() {
    each_fresh_device(|device| {
        let (image, mut found) = (Image::zeros(device, [1]).unwrap(), device.zeros(1).unwrap());
        nearest(&image, Sampler::new(Filter::Linear, Addressing::Repeat), &mut found)
            .launch(device, 1)
            .unwrap();
        assert!(device.sync().unwrap_err().to_string().contains("`Filter::Linear`"));
    });
}

#[kernel]
fn collide(image: &mut Image3d<R<u8>>) {
    image.write([1, 2, grid::index() / 2 + 3], 1);
}

#[test]
fn the_checker_names_the_texel_of_a_race() {
    let device = open(Backend::Checker);
    let mut image = Image::zeros(&device, [2, 4, 5]).unwrap();
    collide(&mut image).launch(&device, 2).unwrap();
    let message = device.sync().unwrap_err().to_string();
    assert!(
        message.starts_with("kernel `collide` has a race on texel [1, 2, 3] of `image`"),
        "{message}"
    );
}

#[kernel]
fn step(from: &Row, sampler: Sampler, to: &mut Row) {
    let x = grid::index();
    to.write([x], from.sample(sampler, [x as f32 + 1.5]) + 1.0);
}

#[test]
fn images_may_be_dropped_while_their_work_is_in_flight() {
    each_device(|device| {
        let mut image = row(device, 0.0);
        for _ in 0..30 {
            let mut next = row(device, -1.0);
            step(&image, EDGE, &mut next).launch(device, 3).unwrap();
            image = next;
        }
        assert_eq!(image.to_vec().unwrap(), [32.0; 3]);
        let foreign = row(&open(Backend::Cpu), 0.0);
        assert!(matches!(
            step(&foreign, EDGE, &mut image).launch(device, 3),
            Err(Error::WrongDevice { .. })
        ));
    });
}

#[test]
fn a_graph_replays_with_other_images_and_samplers() {
    each_device(|device| {
        let [first, mut middle, mut last] = [10.0, 0.0, 0.0].map(|first| row(device, first));
        let mut graph = Graph::new(device);
        step(&first, EDGE, &mut middle)
            .record(&mut graph, 3)
            .unwrap()
            .name("sampler", "sampler")
            .unwrap();
        step(&middle, EDGE, &mut last).record(&mut graph, 3).unwrap();
        graph.name_image("source", &first).unwrap();
        graph.name_image("result", &last).unwrap();
        drop(first);
        graph.replay().unwrap();
        assert_eq!(last.to_vec().unwrap(), [14.0; 3]);
        for (sampler, expected) in
            [(BORDER, [24.0, 2.0, 2.0]), (REPEAT, [24.0, 22.0, 22.0]), (EDGE, [24.0; 3])]
        {
            graph
                .set("source", &row(device, 20.0))
                .unwrap()
                .set("sampler", sampler)
                .unwrap()
                .replay()
                .unwrap();
            assert_eq!(last.to_vec().unwrap(), expected);
        }

        let refusal = |result: Result<&mut Graph, Error>| result.unwrap_err().to_string();
        let other = Image1d::<Rgba8>::zeros(device, [3]).unwrap();
        let wrong_type = "is `&Image1d<R<f32>>`, but was given `&Image1d<Rgba<Unorm8>>`";
        assert!(refusal(graph.set("source", &other)).contains(wrong_type));
        assert!(refusal(graph.set("result", &last)).contains("is `&mut Image1d<R<f32>>`"));
        assert!(refusal(graph.set("sampler", 0u32)).contains("is `Sampler`, but was given `u32`"));
        let overlap = graph.set("result", &mut middle).unwrap().replay().unwrap_err();
        assert!(overlap.to_string().contains("it writes `to`, which overlaps `from`"));
    });
}

#[test]
fn a_module_holds_kernels_and_graphs_that_take_images() {
    let host = open(Backend::Cpu);
    let (from, mut to, mut graph) = (row(&host, 0.0), row(&host, 0.0), Graph::new(&host));
    step(&from, EDGE, &mut to).record(&mut graph, 3).unwrap().name("sampler", "sampler").unwrap();
    graph.name_image("from", &from).unwrap();
    let mut module = Module::new();
    let unnamed = module.add_graph("once", &graph).map(drop).unwrap_err();
    assert!(unnamed.to_string().contains("name it with `name_image`"), "{unnamed}");
    graph.name_image("to", &to).unwrap();
    module.add_graph("once", &graph).unwrap();
    // SAFETY: the bytes have just been made.
    let module = unsafe { Module::from_bytes(&module.to_bytes().unwrap()) }.unwrap();

    each_device(|device| {
        let (from, mut to) = (row(device, 10.0), row(device, 0.0));
        let call = |sampler| module.call("step").unwrap().arg(&from).arg(sampler);
        call(Argument::from(BORDER)).arg(&mut to).launch(device, 3).unwrap();
        assert_eq!(to.to_vec().unwrap(), [12.0, 13.0, 1.0]);
        assert!(call(Argument::from(1u32)).arg(&mut to).launch(device, 3).is_err());

        let mut graph = module.instantiate(device).unwrap().graph("once").unwrap();
        assert!(graph.set("to", &to).is_err());
        graph.set("from", &from).unwrap().set("to", &mut to).unwrap().replay().unwrap();
        assert_eq!(to.to_vec().unwrap(), [12.0, 13.0, 13.0]);
        graph.set("sampler", REPEAT).unwrap().replay().unwrap();
        assert_eq!(to.to_vec().unwrap(), [12.0, 13.0, 11.0]);
    });
}

#[kernel(reduce = sum)]
fn total(image: &Image2d<R<f32>>, #[spec(default = 0.5)] offset: f32, sampler: Sampler) -> f32 {
    image.sample(sampler, grid::xy().map(|at| at as f32 + offset))
}

#[test]
fn sampling_goes_with_constants_and_reductions() {
    let texels: Vec<f32> = (0..40 * 30).map(|i| i as f32).collect();
    let inner: f32 = (0..40 * 30).filter(|i| i % 40 > 0 && i / 40 > 0).map(|i| i as f32).sum();
    each_device(|device| {
        let image = Image::from_texels(device, [40, 30], &texels).unwrap();
        for sampler in [BORDER, BORDER.exact(true)] {
            assert_eq!(
                total(&image, sampler).launch(device, [40, 30]).unwrap(),
                texels.iter().sum::<f32>()
            );
            assert_eq!(
                total(&image, sampler).with_offset(1.5).launch(device, [40, 30]).unwrap(),
                inner
            );
        }
    });
}

/// A program's own items may have the names of ours.
mod own_names {
    use kernel_runtime::prelude::*;

    #[device]
    #[repr(C)]
    pub struct Sampler(pub u32);

    #[device]
    struct Image(u32);

    #[kernel]
    pub fn both(
        own: Sampler,
        to: &mut kernel_runtime::image::Image1d<kernel_runtime::image::R<u32>>,
    ) {
        to.write([0], Image(own.0).0);
    }
}

#[test]
fn the_names_of_images_are_not_reserved() {
    each_device(|device| {
        let mut image = Image::zeros(device, [1]).unwrap();
        own_names::both(own_names::Sampler(7), &mut image).launch(device, 1).unwrap();
        assert_eq!(image.to_vec().unwrap(), [7]);
    });
}
