//! Ahead-of-time modules.

mod damage;
mod fixtures;
mod foreign_host;
mod sample;

use kernel_runtime::module::{Module, Requirement};
use kernel_runtime::prelude::*;
use kernel_runtime::{Argument, Error, Graph, bf16, f16};

use self::sample::Cell;
use crate::devices::{each_device, each_fresh_device};

fn reload(module: &Module) -> Module {
    // SAFETY: the bytes have just been made.
    unsafe { Module::from_bytes(&module.to_bytes().unwrap()) }.unwrap()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, expected: &str) {
    let message = result.err().unwrap_or_else(|| panic!("no error like `{expected}`")).to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_module_runs_the_same_before_and_after_it_is_saved() {
    let module = sample::build().unwrap();
    for module in [reload(&module), module] {
        each_fresh_device(|device| sample::exercise(&module, device).unwrap());
    }
}

#[test]
fn safe_code_cannot_launch_an_unsafe_kernel_by_name() {
    #[kernel]
    unsafe fn trusting() {}

    let (mut module, device) = (Module::new(), Device::new(Backend::Cpu).unwrap());
    module.add_kernel(trusting::KERNEL).unwrap();
    assert_refused(module.call("trusting").unwrap().launch(&device, 1), "it is `unsafe`");
    reload(&module).call("trusting").unwrap().launch(&device, 1).unwrap();
}

#[test]
fn the_bytes_are_reproducible() {
    let bytes = sample::build().unwrap().to_bytes().unwrap();
    assert!(bytes == sample::build().unwrap().to_bytes().unwrap());
    assert!(bytes == reload(&sample::build().unwrap()).to_bytes().unwrap());
}

#[test]
fn saving_replaces_a_file_whole_or_not_at_all() {
    let directory = tempfile::tempdir().unwrap();
    let (path, occupied) = (directory.path().join("a.kmod"), directory.path().join("occupied"));
    std::fs::write(&path, "old").unwrap();
    std::fs::create_dir(&occupied).unwrap();
    let mut too_deep = Module::new();
    type Five<T> = [[[[[T; 1]; 1]; 1]; 1]; 1];
    too_deep.add_field::<Five<Five<Five<Five<Five<u8>>>>>>("deep", &[1]).unwrap();
    assert_refused(too_deep.save(&path), "nests more than 24 deep");
    assert_eq!(std::fs::read(&path).unwrap(), b"old");

    let module = sample::build().unwrap();
    assert_refused(module.save(&occupied), "cannot write");
    module.save(&path).unwrap();
    assert_eq!(std::fs::read_dir(&directory).unwrap().count(), 2);
    // SAFETY: the first has just been saved, and the second does not exist.
    let [saved, absent] = [path, occupied.join("b")].map(|path| unsafe { Module::load(path) });
    assert_eq!(saved.unwrap().kernels().len(), 6);
    assert_refused(absent, "cannot read");
}

#[kernel(instances(T = [bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f16, bf16, f32, f64]))]
fn echo<T>(value: T) -> T {
    value
}

#[test]
fn each_primitive_comes_back_through_a_module() {
    macro_rules! check {
        ($($ty:ty = $value:expr,)*) => {
            let mut module = Module::new();
            $(module.add_kernel_as(stringify!($ty), echo::<$ty>::KERNEL).unwrap();)*
            let module = reload(&module);
            each_device(|device| {$(
                let value: $ty = $value;
                let call = module.call(stringify!($ty)).unwrap().arg(value).returning::<$ty>();
                assert_eq!(call.launch(device, 3).unwrap(), value);
            )*});
        };
    }
    check! {
        bool = true, u8 = 0xfe, u16 = 0xfedc, u32 = 0xfedc_ba98, u64 = u64::MAX - 9,
        usize = usize::MAX / 3, i8 = -127, i16 = -32_000, i32 = i32::MIN, i64 = i64::MIN + 5,
        isize = -7, f16 = f16::from_f32(-1.5), bf16 = bf16::from_f32(3e30), f32 = -0.1, f64 = 1e300,
    }
}

#[test]
fn a_float_sum_through_a_module_has_the_bits_of_the_documented_tree() {
    let values: Vec<f32> = (0..9001).map(|i| (i as f32).sin() * (1 << (i % 20)) as f32).collect();
    let mut level = values.clone();
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| pair.iter().sum()).collect();
    }
    let module = reload(&sample::build().unwrap());
    each_device(|device| {
        let x = device.upload(&values).unwrap();
        let call = module.call("total").unwrap().arg(&x).returning::<(f32, u32)>();
        assert_eq!(call.launch(device, x.len()).unwrap().0.to_bits(), level[0].to_bits());
    });
}

#[test]
fn a_module_lists_what_it_holds() {
    let module = reload(&sample::build().unwrap());
    let names: Vec<_> = module.kernels().map(|kernel| kernel.name()).collect();
    assert_eq!(names, ["axpy<f32>", "axpy<u32>", "locate", "rotate", "say hello", "total"]);
    let (locate, rotate) = (module.kernel("locate").unwrap(), module.kernel("rotate").unwrap());
    assert_eq!(locate.signature(), sample::locate::KERNEL.signature());
    assert_eq!(locate.spirv(), sample::locate::KERNEL.spirv());
    assert!(locate.requirements().any(|it| it == Requirement::F64));
    assert_eq!(Vec::from_iter(rotate.requirements()), [Requirement::Atomics64]);
    assert_eq!((locate.group_size(), rotate.group_size()), (None, Some([8, 1, 1])));

    let step = module.graphs().next().unwrap();
    let mut inputs: Vec<_> = step.inputs().map(|input| (input.name, input.len)).collect();
    inputs.sort();
    let expected = [("a", None), ("n", None), ("scale", None), ("sum", Some(1)), ("x", Some(30))];
    assert_eq!(inputs, expected);

    let (cells, heat) = (module.field("cells").unwrap(), module.field("heat").unwrap());
    assert_eq!((heat.parent(), heat.stride()), (Some("cells"), size_of::<Cell>()));
    assert_eq!(heat.mem_offset_in_parent(), std::mem::offset_of!(Cell, heat));
    assert_eq!(heat.offset_of(&[1, 2, 1]), Some(cells.mem_offset_in_parent() + 26 * 24 + 8));
    assert_eq!([heat.offset_of(&[5, 0, 0]), heat.offset_of(&[0])], [None; 2]);
}

#[test]
fn a_program_without_the_types_passes_bytes() {
    let module = reload(&sample::build().unwrap());
    let [base, cells] = module.kernel("locate").unwrap().signature().passed() else { panic!() };
    each_device(|device| {
        let mut words = device.zeros::<f64>(7).unwrap();
        let value = Argument::from_bytes(&base.layout, &1.5f64.to_le_bytes()).unwrap();
        let slice = Argument::from(words.slice_mut(1..)).cast(&cells.layout).unwrap();
        module.call("locate").unwrap().arg(value).arg(slice).launch(device, [2, 1, 1]).unwrap();
        assert_eq!(words.to_vec().unwrap(), [0.0, 0.0, 1.5, 0.0, 0.0, 1.5, f64::from_bits(1)]);

        assert_refused(Argument::from_bytes(&base.layout, &[0; 4]), "4 bytes are not an element");
        let bytes = device.zeros::<u8>(48).unwrap();
        for part in [bytes.slice(..25), bytes.slice(4..28)] {
            assert_refused(Argument::from(part).cast(&cells.layout), "whole, aligned `Cell`");
        }
    });
}

/// [`Cell`], but for the order of its members.
#[device]
#[repr(C)]
struct Shuffled {
    position: [u16; 3],
    heat: f64,
    flag: u8,
}

#[test]
fn a_wrong_name_count_or_type_is_an_error() {
    let module = reload(&sample::build().unwrap());
    let device = &Device::new(Backend::Cpu).unwrap();
    let (x, mut y) = (device.zeros::<u32>(8).unwrap(), device.zeros::<u32>(8).unwrap());
    let mut shuffled = device.zeros::<Shuffled>(1).unwrap();
    let call = |name| module.call(name).unwrap();
    let axpy = || call("axpy<u32>").arg(1u32);

    assert_refused(module.call("axpy"), "no kernel named `axpy`; the names are `axpy<f32>`, ");
    let calls = [
        (axpy().arg(&x), "takes 3 arguments, but was given 2"),
        (axpy().arg(&x).arg(&mut y).arg(1u8), "takes 3 arguments, but was given 4"),
        (call("axpy<u32>").arg(1i32).arg(&x).arg(&mut y), "`a` is `u32`, but was given `i32`"),
        (call("axpy<f32>").arg(1f32).arg(&x).arg(&mut y), "is `&[f32]`, but was given `&[u32]`"),
        (axpy().arg(&x).arg(&y), "`y` is `&mut [u32]`, but was given `&[u32]`"),
        (axpy().arg(1u32).arg(&mut y), "is `&[u32]`, but was given `u32`"),
        (axpy().arg(y.slice(..2)).arg(y.slice_mut(1..)), "writes `y`, which overlaps `x`"),
        (axpy().arg(&x).arg(&mut y).with("a", 1u32), "no specialization constant `a`"),
        (call("locate").arg(0f64).arg(&mut shuffled), "Shuffled { position: [u16; 3] at 0"),
        (call("rotate"), "it is a group kernel"),
        (call("total"), "returns `(f32, u32)`, but the call expects `()`"),
    ];
    calls
        .into_iter()
        .for_each(|(call, expected)| assert_refused(call.launch(device, [1; 3]), expected));
    assert_refused(axpy().launch_groups(device, 1), "it is a plain kernel");
    assert_refused(call("total").returning::<f32>().launch(device, 1), "the call expects `f32`");

    let fields = module.instantiate(device).unwrap();
    assert_refused(fields.graph("stop"), "no graph named `stop`");
    assert_refused(fields.graph("step").unwrap().replay(), "graph input `x` has not been set");
    assert_refused(fields.read::<u8>("mass"), "no field named `mass`");
    assert_refused(fields.read::<f32>("heat"), "field `heat` holds `f64`, not `f32`");
    assert_refused(fields.write("flag", &[1u8]), "cannot copy 1 elements");
    assert_refused(fields.argument("heat"), "pass its container `cells`");
    let [level, mut again] = [(); 2].map(|()| fields.buffer::<f32>("level").unwrap());
    assert_refused(sample::axpy(1.0, &level, &mut again).launch(device, 1), "overlaps");
    assert_refused(again.copy_from(&level), "overlap");
    again.slice_mut(..2).copy_from(&level.slice(2..4)).unwrap();
}

#[kernel(group = 64)]
fn greedy(y: &mut [u8], #[spec(default = 2 << 20)] len: usize) {
    let memory = group::shared_slice::<u8>(len);
    memory[group::thread() << 15] = 1;
    group::barrier();
    y[grid::index()] = memory[usize::from(y[0]) << 15];
}

#[test]
fn a_missing_capability_is_an_error() {
    let mut module = Module::new();
    module.add_kernel(greedy::KERNEL).unwrap();
    let module = reload(&module);
    each_device(|device| {
        let expected = "kernel `greedy` needs 2097152 bytes of group memory";
        assert_refused(module.check(device), expected);
        let call = module.call("greedy").unwrap().arg(&mut device.zeros::<u8>(64).unwrap());
        assert_refused(call.launch_groups(device, 1), expected);
    });
}

#[test]
fn what_a_module_cannot_hold_is_refused_and_changes_nothing() {
    let mut module = sample::build().unwrap();
    module.add_field::<u8>("wide", &[3, 2]).unwrap();
    module.add_field::<u8>("tall", &[2, 3]).unwrap();
    let before = module.to_bytes().unwrap();
    assert_refused(
        module.interleave("both", &["wide", "tall"]),
        "`tall` is not dense: it has shape",
    );
    assert_refused(module.interleave("both", &["wide", "wide"]), "two fields are named `wide`");
    assert_refused(module.interleave("both", &["heat"]), "interleaved already");
    assert_refused(module.interleave("both", &["level"]), "graph `step` uses field `level`");
    assert_refused(module.interleave("both", &[]), "is empty");
    assert_refused(module.add_field::<u8>("heat", &[1]), "two fields are named `heat`");
    assert_refused(module.add_field::<u8>("f", &[1; 4]), "has 4 dimensions");
    assert_refused(module.add_field::<u8>("f", &[]), "has 0 dimensions");
    assert_refused(module.add_field::<u8>("f", &[2, 0]), "has no bytes");
    assert_refused(module.add_field::<u8>("f", &[usize::MAX, 2]), "is too large");
    assert_refused(module.add_kernel_as("total", greedy::KERNEL), "two kernels are named `total`");

    let device = Device::new(Backend::Cpu).unwrap();
    let mut graph = Graph::new(&device);
    assert_refused(module.add_graph("step", &graph), "two graphs are named `step`");
    graph.fill(&mut device.zeros(4).unwrap(), 1u32).unwrap();
    assert_refused(module.add_graph("other", &graph), "neither a field nor an input");
    assert!(module.to_bytes().unwrap() == before);
}

#[test]
fn a_fault_poisons_only_the_fields_that_were_written() {
    each_fresh_device(|device| {
        let fields = sample::build().unwrap().instantiate(device).unwrap();
        let cells = fields.module().call("locate").unwrap().arg(0f64);
        cells.arg(fields.argument("cells").unwrap()).launch(device, [31, 1, 1]).unwrap();
        assert_refused(fields.read::<f64>("heat"), "the index is 30");
        assert_eq!(fields.read::<u32>("count").unwrap(), [0, 0]);
        fields.clear_fault("heat").unwrap();
        assert_eq!(fields.read::<[u16; 3]>("position").unwrap()[29], [29, 0, 0]);
    });
}

#[test]
fn a_module_may_be_dropped_while_its_kernels_run() {
    let mut module = Module::new();
    module.add_kernel(sample::axpy::<u32>::KERNEL).unwrap();
    each_device(|device| {
        let (x, mut y) = (device.upload(&[1u32; 999]).unwrap(), device.zeros::<u32>(999).unwrap());
        let mut graph = Graph::new(device);
        for round in 1..=4 {
            let call = reload(&module).call("axpy<u32>").unwrap().arg(1u32).arg(&x).arg(&mut y);
            call.launch(device, 999).unwrap();
            if round % 2 == 0 {
                call.to_launch().unwrap().record(&mut graph, 999).unwrap();
            }
            drop(call);
            assert_eq!(y.to_vec().unwrap(), [round; 999]);
        }
        graph.replay().unwrap();
        drop(graph);
        assert_eq!(y.to_vec().unwrap(), [6; 999]);
    });
}
