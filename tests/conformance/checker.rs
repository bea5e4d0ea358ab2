//! The checker reports each kind of mistake, and nothing else. Every other test in the suite runs on
//! it too, and must draw no report.

use kernel_runtime::prelude::*;
use kernel_runtime::{Access, AccessKind, Error, Race};

/// Runs `launch` with a zeroed buffer of 2048 elements, and gives the checker's verdict.
fn verdict(
    launch: impl FnOnce(&Device, &mut Buffer<u32>) -> Result<(), Error>,
) -> Result<(), Error> {
    let device = Device::checker().unwrap();
    let mut y = device.zeros(2048).unwrap();
    launch(&device, &mut y).unwrap();
    let verdict = device.sync();
    assert_eq!(y.to_vec().is_ok(), verdict.is_ok(), "a report poisons the outputs");
    verdict
}

#[track_caller]
fn race(verdict: Result<(), Error>) -> Race {
    match verdict {
        Err(Error::Race(race)) => *race,
        other => panic!("expected a race, but got {other:?}"),
    }
}

/// A line of this file.
fn line(number: u32) -> &'static str {
    include_str!("checker.rs").lines().nth(number as usize - 1).unwrap().trim()
}

fn summary(access: &Access) -> (AccessKind, usize, &'static str) {
    assert_eq!(access.file, file!());
    (access.kind, access.thread[0], line(access.line))
}

#[kernel]
fn pair(writer: usize, other: usize, other_writes: bool, y: &mut [u32]) {
    if grid::index() == writer {
        y[7] = 1;
    }
    if grid::index() == other {
        if other_writes {
            y[7] = 2;
        } else {
            let _unused = y[7];
        }
    }
}

#[test]
fn a_race_names_both_lines_and_both_threads() {
    for (writer, other) in [(0, 1), (5, 3), (2, 900), (900, 2)] {
        for other_writes in [false, true] {
            let race = race(verdict(|device, y| {
                pair(writer, other, other_writes, y).launch(device, 1000)
            }));
            let mut sides = [summary(&race.first), summary(&race.second)];
            sides.sort_by_key(|side| side.1 != writer);
            let expected = match other_writes {
                true => (AccessKind::Write, other, "y[7] = 2;"),
                false => (AccessKind::Read, other, "let _unused = y[7];"),
            };
            assert_eq!(sides, [(AccessKind::Write, writer, "y[7] = 1;"), expected]);
            assert!(race.to_string().starts_with("kernel `pair` has a race on `y[7]`\n"), "{race}");
        }
    }
    verdict(|device, y| pair(4, 4, true, y).launch(device, 1000)).unwrap();
}

#[kernel]
fn all_read_then_one_writes(writer: usize, y: &mut [u32]) {
    let first = y[0];
    if grid::index() == writer {
        y[0] = first + 1;
    }
}

#[test]
fn a_write_races_with_any_other_threads_read() {
    for writer in [0, 1, 2, 599] {
        let race =
            race(verdict(|device, y| all_read_then_one_writes(writer, y).launch(device, 600)));
        assert_eq!((race.first.kind, race.second.thread[0]), (AccessKind::Read, writer));
    }
    verdict(|device, y| all_read_then_one_writes(usize::MAX, y).launch(device, 600)).unwrap();
}

#[device]
fn twice<T: core::ops::Add<Output = T> + Copy>(x: T) -> T {
    x + x
}

/// Overflows in the way that `case` picks, unless `a` and `b` are small.
#[device]
fn arithmetic(case: u32, a: i8, b: u64) -> i128 {
    let mut c = b;
    match case {
        0 => (a + a) as i128,
        1 => (a - 1) as i128,
        2 => (a * 2) as i128,
        3 => -a as i128,
        4 => (b + 2) as i128,
        5 => (3 - b as u16) as i128,
        6 => (b * 3) as i128,
        7 => (a << b) as i128,
        8 => (b >> a) as i128,
        9 => {
            c += b;
            c as i128
        }
        10 => a.abs() as i128,
        11 => b.pow(5) as i128,
        12 => [a, a].iter().sum::<i8>() as i128,
        13 => [b, b].into_iter().product::<u64>() as i128,
        14 => twice(a) as i128,
        15 => b.next_power_of_two() as i128,
        16 => b as i128 * b as i128,
        17 => (1 - (b as u128).min(3)) as i128,
        18 => (a as i128) << (b as u128),
        19 => b.next_multiple_of(4) as i128,
        20 => {
            debug_assert!(a > 0, "{a} is negative");
            0
        }
        // None of these is a mistake.
        _ => {
            let wrapped = a.wrapping_add(-128).wrapping_abs().wrapping_neg().wrapping_pow(7);
            let squared = (core::num::Wrapping(b) * core::num::Wrapping(b)).0;
            wrapped as i128
                + squared as i128
                + 2u8.pow(7 - (b % 2) as u32) as i128
                + a.saturating_abs() as i128
        }
    }
}

#[kernel]
fn overflows(case: u32, a: i8, b: u64, y: &mut [u32]) {
    y[0] = arithmetic(case, a, b) as u32;
}

#[test]
fn overflow_is_reported_as_a_debug_build_reports_it() {
    let checker = Device::checker().unwrap();
    let mut y = checker.zeros(1).unwrap();
    for (case, (a, b)) in (0..22).flat_map(|case| [(case, (1, 1)), (case, (i8::MIN, u64::MAX))]) {
        y.clear_fault();
        overflows(case, a, b, &mut y).launch(&checker, 1).unwrap();
        let checked = checker.sync().and_then(|()| y.to_vec()).map_err(|error| match error {
            Error::Fault(fault) => fault.message,
            other => panic!("{other}"),
        });
        assert_eq!(checked.is_err(), case < 21 && b != 1, "case {case}: {checked:?}");
        if cfg!(debug_assertions) {
            let host = std::panic::catch_unwind(|| vec![arithmetic(case, a, b) as u32]).map_err(
                |payload| {
                    let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
                    text.unwrap_or_else(|| *payload.downcast().unwrap())
                },
            );
            assert_eq!(checked, host, "case {case}");
        }
    }
}

#[test]
fn other_devices_wrap() {
    let device = Device::new(Backend::Cpu).unwrap();
    let mut y = device.zeros(1).unwrap();
    for (case, expected) in [(1, 127), (4, 1), (20, 0)] {
        overflows(case, i8::MIN, u64::MAX, &mut y).launch(&device, 1).unwrap();
        assert_eq!(y.to_vec().unwrap(), [expected]);
    }
}

#[kernel]
fn unchecked(case: u32, index: usize, y: &mut [u32]) {
    let (local, part) = ([1, 2, 3, 4], &mut y[..4]);
    // SAFETY: none if `index` is 4 or more, but only the checker runs this.
    part[0] = unsafe {
        match case {
            0 => *part.get_unchecked(index),
            1 => *local.get_unchecked(index),
            2 => part.get_unchecked_mut(1..=index)[0],
            3 => part.split_at_unchecked(index + 1).0[0],
            _ => *part.get(index).unwrap_unchecked(),
        }
    };
}

#[test]
fn a_broken_promise_is_a_fault_even_inside_the_buffer() {
    for case in 0..5 {
        verdict(|device, y| unchecked(case, 3, y).launch(device, 1)).unwrap();
        let Err(Error::Fault(fault)) = verdict(|device, y| unchecked(case, 4, y).launch(device, 1))
        else {
            panic!("no fault in case {case}")
        };
        assert!(fault.message.starts_with("unsafe precondition(s) violated: "), "{fault}");
        assert!(line(fault.line).contains("_unchecked"), "{fault}");
    }
}
