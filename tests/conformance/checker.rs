//! The checker reports each kind of mistake, and nothing else. Every other test in the suite runs on
//! it too, and must draw no report.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, fence};

use kernel_runtime::prelude::*;
use kernel_runtime::{Access, AccessKind, Error, Race};

use crate::devices::each_fresh_device;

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

#[kernel(group = 512)]
fn rotate_twice(barriers: [bool; 2], y: &mut [u32]) {
    let tile = group::shared::<[u32; 512]>();
    let t = group::thread();
    tile[t] = 0;
    group::barrier();
    tile[t] = t as u32;
    if barriers[0] {
        group::barrier();
    }
    let next = tile[(t + 300) % 512];
    if barriers[1] {
        group::barrier();
    }
    tile[t] = next;
    y[grid::index()] = next;
}

#[test]
fn each_missing_barrier_is_a_race() {
    let run = |barriers| verdict(|device, y| rotate_twice(barriers, y).launch_groups(device, 3));
    run([true, true]).unwrap();
    for (barriers, write) in
        [([false, true], "tile[t] = t as u32;"), ([true, false], "tile[t] = next;")]
    {
        let race = race(run(barriers));
        let mut sides = [summary(&race.first), summary(&race.second)];
        sides.sort_by_key(|side| side.0 == AccessKind::Write);
        let [(_, reader, read), (_, writer, written)] = sides;
        assert_eq!((read, written), ("let next = tile[(t + 300) % 512];", write));
        assert_eq!((reader + 300) % 512, writer);
        assert!(
            race.location
                .to_string()
                .starts_with(&format!("byte {} of the group memory", 4 * writer))
        );
    }
}

#[kernel(group = [8, 4])]
fn read_neighbour(distance: usize, y: &mut [u32]) {
    let ([x, row], [width, _]) = (grid::xy(), grid::size_xy());
    y[row * width + x] = 1;
    group::barrier();
    let _neighbour = y[row * width + (x ^ distance)];
}

#[test]
fn a_barrier_orders_buffers_within_a_group_but_not_between_groups() {
    let run =
        |distance| verdict(|device, y| read_neighbour(distance, y).launch_groups(device, [2, 3]));
    run(7).unwrap();
    let race = race(run(8));
    assert_eq!([race.first.thread, race.second.thread], [[0, 0, 0], [8, 0, 0]]);
    assert_eq!([race.first.group, race.second.group], [Some([0, 0, 0]), Some([1, 0, 0])]);
}

#[kernel(group = 32)]
fn skips_a_write(skipped: usize, y: &mut [u32]) {
    let tile = group::shared::<[u32; 32]>();
    if grid::index() != skipped {
        tile[group::thread()] = 1;
    }
    group::barrier();
    y[grid::index()] = tile[31 - group::thread()];
}

#[test]
fn group_memory_starts_unwritten_in_every_group() {
    let run = |skipped| verdict(|device, y| skips_a_write(skipped, y).launch_groups(device, 3));
    run(usize::MAX).unwrap();
    let Err(Error::UnwrittenRead(read)) = run(66) else { panic!("no report") };
    assert_eq!(
        summary(&read.access),
        (AccessKind::Read, 93, "y[grid::index()] = tile[31 - group::thread()];")
    );
}

#[kernel(group = 64)]
fn count_in_group(clears: bool, y: &mut [u32]) {
    let counter = group::shared::<AtomicU32>();
    if clears && group::thread() == 0 {
        counter.store(0, Relaxed);
    }
    group::barrier();
    y[grid::index()] = counter.fetch_add(1, Relaxed);
}

#[test]
fn an_atomic_in_group_memory_needs_a_first_value() {
    let run = |clears| verdict(|device, y| count_in_group(clears, y).launch_groups(device, 2));
    run(true).unwrap();
    assert!(matches!(run(false), Err(Error::UnwrittenRead(_))));
}

/// The last group to finish adds up what all the groups wrote. Each side orders its accesses with
/// nothing (0), the atomic itself (1) or a fence (2).
#[kernel(group = 32)]
fn last_group_sums(release: u32, acquire: u32, done: &[AtomicU32], y: &mut [u32]) {
    y[grid::index() + 1] = grid::index() as u32;
    group::barrier();
    if group::thread() == 0 {
        if release == 2 {
            fence(Release);
        }
        let before = match (release, acquire) {
            (1, 1) => done[0].fetch_add(1, AcqRel),
            (1, _) => done[0].fetch_add(1, Release),
            (_, 1) => done[0].fetch_add(1, Acquire),
            _ => done[0].fetch_add(1, Relaxed),
        };
        if acquire == 2 {
            fence(Acquire);
        }
        if before as usize == group::count() - 1 {
            y[0] = y[1..=grid::size()].iter().sum();
        }
    }
}

#[test]
fn release_and_acquire_order_accesses_only_together() {
    for (release, acquire) in (0..9).map(|both| (both / 3, both % 3)) {
        let verdict = verdict(|device, y| {
            last_group_sums(release, acquire, &mut device.zeros(1)?, y).launch_groups(device, 20)
        });
        match release != 0 && acquire != 0 {
            true => verdict.unwrap(),
            false => assert_eq!(race(verdict).second.thread[0], 19 * 32),
        }
    }
    each_fresh_device(|device| {
        for how in [1, 2] {
            let (mut done, mut y) = (device.zeros(1).unwrap(), device.zeros(6401).unwrap());
            last_group_sums(how, how, &mut done, &mut y).launch_groups(device, 200).unwrap();
            assert_eq!(y.to_vec().unwrap()[0], (0..6400).sum::<u32>());
        }
    });
}

#[kernel]
fn locked_increment(releases: bool, victim: usize, lock: &[AtomicU32], y: &mut [u32]) {
    let i = grid::index();
    while lock[0].compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
    assert!(i != victim, "the lock is still held");
    y[0] += i as u32;
    if releases { lock[0].store(0, Release) } else { lock[0].store(0, Relaxed) }
}

/// Not on GPUs, which need not let the lock's holder run while its subgroup spins.
#[test]
fn a_spin_lock_works_on_the_cpu_and_a_panic_under_it_does_not_hang() {
    race(verdict(|device, y| {
        locked_increment(false, usize::MAX, &mut device.zeros(1)?, y).launch(device, 10)
    }));
    for device in [Backend::Cpu, Backend::Checker].map(|backend| Device::new(backend).unwrap()) {
        let (mut lock, mut y) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
        locked_increment(true, usize::MAX, &mut lock, &mut y).launch(&device, 600).unwrap();
        assert_eq!(y.to_vec().unwrap(), [(0..600).sum::<u32>()]);
        locked_increment(true, 70, &mut lock, &mut y).launch(&device, 600).unwrap();
        let Err(Error::Fault(fault)) = device.sync() else { panic!("no fault") };
        assert_eq!(fault.thread, [70, 0, 0]);
    }
}

/// The first subgroup waits for the last thread, while the others go ahead to the collectives.
#[kernel(group = 320)]
fn wait_for_last(y: &mut [u32]) {
    let (flag, t) = (group::shared::<AtomicU32>(), group::thread());
    if t == 0 {
        flag.store(0, Relaxed);
    }
    group::barrier();
    let mut value = 3 * t as u32;
    if t == 1 {
        while flag.load(Acquire) == 0 {}
        value += y[320];
    }
    value = subgroup::shuffle_xor(value, 1);
    if t == 319 {
        y[320] = 1000;
        flag.store(1, Release);
    }
    y[t] = value;
    group::barrier();
    y[321 + t] = y[319 - t];
}

#[test]
fn a_collective_waits_for_a_thread_that_spins() {
    let values = (0..320).map(|t| 3 * (t ^ 1) + if t == 0 { 1000 } else { 0 });
    let expected: Vec<u32> = values.clone().chain([1000]).chain(values.rev()).collect();
    for (backend, size) in [Backend::Cpu, Backend::Checker]
        .into_iter()
        .flat_map(|backend| [2, 8, 64].map(|size| (backend, size)))
    {
        let device = Device::with_subgroup_size(backend, size).unwrap();
        let mut y = device.zeros(641).unwrap();
        wait_for_last(&mut y).launch_groups(&device, 1).unwrap();
        assert_eq!(y.to_vec().unwrap(), expected);
    }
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
