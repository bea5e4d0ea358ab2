//! Hand-written IR, for what Rust's borrows or the uniformity analysis would refuse.

use crate::api::{Arguments, Device};
use crate::base::{Backend, Error, Kernel};

fn compile(header: &str, body: &str) -> &'static Kernel {
    let ir = format!("kernel k lowered {header} entry {{ %i = grid_index x {body} return }}");
    Box::leak(Box::new(Kernel::from_ir(&ir)))
}

#[test]
fn arguments_that_view_one_buffer_race() {
    let copy = compile(
        "param x: slice u32 param y: slice_mut u32",
        "%x: i32 = load @x[%i * 4] store @y[%i * 4] = %x",
    );
    let device = Device::checker().unwrap();
    let mut buffer = device.zeros::<u32>(20).unwrap();
    let mut run = |start: usize| {
        let arguments = Arguments::new(copy).slice(&buffer.slice(start..));
        arguments.slice_mut(&mut buffer).finish::<()>().launch(&device, 10).unwrap();
        device.sync()
    };
    run(0).unwrap();
    run(10).unwrap();
    let Err(Error::Race(race)) = run(3) else { panic!("no race") };
    assert_eq!(race.location.to_string(), "`y[3]`");
    assert_eq!([race.first.thread[0], race.second.thread[0]], [0, 3]);
}

#[test]
fn accesses_of_different_widths_race_only_where_they_overlap() {
    let device = Device::checker().unwrap();
    let mut y = device.zeros::<u64>(8).unwrap();
    for (offset, races) in [(7, false), (8, true)] {
        let body = format!("store @y[%i * 8] = %i %b: i8 = load @y[%i * 8 + {offset}]");
        let launch = Arguments::new(compile("param y: slice_mut u64", &body)).slice_mut(&mut y);
        launch.finish::<()>().launch(&device, 7).unwrap();
        assert_eq!(matches!(device.sync(), Err(Error::Race(_))), races);
    }
}

#[test]
fn a_missed_barrier_is_reported_and_never_hangs() {
    let body = "%low = ult %i, 300_i64 if 'l %low { barrier break 'l } else { break 'l }";
    let launch = Arguments::new(compile("threads(600, 1, 1)", body)).finish::<()>();
    let [cpu, checker] = [Backend::Cpu, Backend::Checker].map(|backend| {
        let device = Device::new(backend).unwrap();
        launch.launch(&device, 600).unwrap();
        device.sync()
    });
    cpu.unwrap();
    let Err(Error::Fault(fault)) = checker else { panic!("no fault") };
    assert_eq!(fault.message, "only 300 of the group's 600 threads reached this barrier");
}

#[test]
fn an_atomic_races_with_a_plain_access_unless_both_read() {
    let (load, add) =
        ("%a: i32 = atomic load relaxed @y[0]()", "%a: i32 = atomic add seq_cst @y[0](1_i32)");
    let (read, write) = ("%b: i32 = load @y[0]", "store @y[0] = 1_i32");
    let device = Device::checker().unwrap();
    let mut y = device.zeros::<u32>(1).unwrap();
    for (atomic, plain, races) in [
        (load, read, false),
        (load, write, true),
        (add, read, true),
        (add, write, true),
        (add, "", false),
    ] {
        for (first, second) in [(atomic, plain), (plain, atomic)] {
            let body = format!(
                "%is_first = eq %i, 0_i64 if 'l %is_first {{ {first} break 'l }} else {{ {second} break 'l }}"
            );
            let launch = Arguments::new(compile("param y: atomic u32", &body)).slice_mut(&mut y);
            launch.finish::<()>().launch(&device, 2).unwrap();
            assert_eq!(matches!(device.sync(), Err(Error::Race(_))), races, "{body}");
        }
    }
}
