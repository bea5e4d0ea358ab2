//! A fault that no call returned is printed in the end, and one that a call returned is not.

use std::sync::{Mutex, mpsc};
use std::{mem, process, thread};

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

use crate::child;
use crate::devices::{each_backend, each_fresh_device};

#[kernel]
fn validate(id: u32) {
    assert!(id == 0, "bad input {}", id);
}

#[kernel]
fn spoil(id: u32, y: &mut [u32]) {
    assert!(id == 0, "bad input {}", id);
    y[0] = 1;
}

#[kernel(reduce = sum)]
fn total(id: u32) -> u32 {
    assert!(id == 0, "bad input {}", id);
    1
}

#[kernel]
fn race(y: &mut [u32]) {
    y[0] = grid::index() as u32;
}

/// Each leaves fault 7 untold, and no other.
const LOSSES: [&str; 11] = [
    "dropped",
    "leaked",
    "held",
    "exit",
    "locked",
    "overwritten",
    "cleared",
    "second",
    "again",
    "graph",
    "past the limit",
];

fn lose(case: &str, device: Device) -> Result<(), Error> {
    let mut y = device.zeros::<u32>(1)?;
    match case {
        "dropped" => spoil(7, &mut y).launch(&device, 1)?,
        "leaked" => {
            validate(7).launch(&device, 1)?;
            mem::forget(y);
        }
        "held" => {
            let (sender, launched) = mpsc::channel();
            thread::spawn(move || {
                sender.send(validate(7).launch(&device, 1)).unwrap();
                loop {
                    y.fill(1).and_then(|()| y.to_vec()).unwrap();
                }
            });
            launched.recv().unwrap()?;
        }
        "exit" | "locked" => {
            let _lock = (case == "locked").then(|| std::io::stderr().lock());
            spoil(0, &mut y).launch(&device, 1).and_then(|()| device.sync())?;
            validate(7).launch(&device, 1)?;
            process::exit(0);
        }
        "overwritten" | "cleared" => {
            spoil(7, &mut y).launch(&device, 1)?;
            if case == "cleared" {
                y.clear_fault()
            } else {
                y.fill(0)?
            }
            y.to_vec()?;
        }
        "second" => {
            [1, 7].iter().try_for_each(|&id| spoil(id, &mut y).launch(&device, 1))?;
            y.to_vec().unwrap_err();
        }
        "again" => {
            spoil(7, &mut y).launch(&device, 1)?;
            y.to_vec().unwrap_err();
            spoil(7, &mut y).launch(&device, 1)?;
        }
        "graph" => {
            let mut graph = Graph::new(&device);
            validate(7).record(&mut graph, 1)?;
            graph.replay()?;
            mem::forget(graph);
        }
        _ => {
            (0..1030).for_each(|_| drop(total(1).launch(&device, 1).unwrap_err()));
            validate(7).launch(&device, 1)?;
        }
    }
    Ok(())
}

#[test]
fn a_fault_that_no_call_returns_is_printed() {
    if let Some((case, device)) = child::case() {
        return lose(&case, device).unwrap();
    }
    each_backend(|backend| {
        for case in LOSSES {
            let text = child::run(backend, case);
            let counts = ["bad input", "bad input 7"].map(|part| text.matches(part).count());
            let is_told = !matches!(case, "exit" | "locked") || child::EXIT_RUNS_HOOKS;
            assert_eq!(counts, [usize::from(is_told); 2], "{case}: {text}");
        }
    });
}

#[test]
fn a_fault_that_a_call_returned_is_not_printed() {
    if let Some((case, device)) = child::case() {
        (0..1030).for_each(|_| validate(1).launch(&device, 1).unwrap());
        while device.sync().is_err() {}
        total(2).launch(&device, 1).unwrap_err();
        let [mut y, mut copy] = [(); 2].map(|()| device.zeros::<u32>(1).unwrap());
        (0..2).for_each(|_| spoil(3, &mut y).launch(&device, 1).unwrap());
        copy.copy_from(&y).unwrap();
        copy.to_vec().unwrap_err();
        return if case == "leaked" { mem::forget(device) } else { drop(device) };
    }
    each_backend(|backend| {
        for case in ["dropped", "leaked"] {
            let text = child::run(backend, case);
            assert!(!text.contains("bad input") && !text.contains("faults"), "{case}: {text}");
        }
    });
}

#[test]
fn timing_returns_a_fault_once() {
    each_fresh_device(|device| {
        let timed = device.time(|| validate(7).launch(device, 1));
        assert!(timed.unwrap_err().to_string().ends_with("bad input 7"));
        device.sync().unwrap();
    });
}

#[test]
fn faults_past_the_limit_are_counted_once() {
    if let Some((_, device)) = child::case() {
        return (0..3000).for_each(|_| validate(1).launch(&device, 1).unwrap());
    }
    each_backend(|backend| {
        let text = child::run(backend, "many");
        assert_eq!(text.matches("bad input").count(), 1, "{text}");
        assert!(text.contains("(1024 times)") && text.contains(" 1976 more launches"), "{text}");
    });
}

#[test]
fn a_race_that_no_call_returns_is_printed() {
    if let Some((_, device)) = child::case() {
        return race(&mut device.zeros(1).unwrap()).launch(&device, 2).unwrap();
    }
    assert!(child::run(Backend::Checker, "race").contains("kernel `race` has a race on `y[0]`"));
}

/// As the destructor of a static object in C++ does.
#[test]
fn a_later_exit_hook_can_drop_a_buffer() {
    static HELD: Mutex<Option<Buffer<u32>>> = Mutex::new(None);
    unsafe extern "C" {
        safe fn atexit(hook: extern "C" fn()) -> std::ffi::c_int;
    }
    extern "C" fn hook() {
        drop(HELD.lock().unwrap().take());
    }
    // Hooks run last to first, so this one must be there before a device opens.
    atexit(hook);
    if let Some((_, device)) = child::case() {
        *HELD.lock().unwrap() = Some(device.zeros(1).unwrap());
        return validate(7).launch(&device, 1).unwrap();
    }
    assert_eq!(child::run(Backend::Cpu, "hook").matches("bad input 7").count(), 1);
}
