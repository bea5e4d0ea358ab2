//! Waits with a time limit, on kernels that run too long or never end.
//!
//! A GPU cannot be stopped, and what runs on it holds up other tests. So each case has its own process.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use kernel_runtime::Error;
use kernel_runtime::image::{Addressing, Filter, Image2d, Rgba8, Sampler};
use kernel_runtime::prelude::*;

use crate::child;
use crate::devices::{each_backend, each_device, open};

const SHORT: Duration = Duration::from_millis(20);
const LONG: Duration = Duration::from_secs(100);

#[device]
fn stir(rounds: u32) -> u32 {
    (0..rounds).fold(1u32, |x, i| (x ^ x >> 7).wrapping_mul(747_796_405).wrapping_add(i))
}

#[kernel]
fn grind(rounds: u32, y: &[AtomicU32]) {
    y[0].fetch_add(stir(rounds + grid::index() as u32 % 2), Relaxed);
}

const ROUNDS: u32 = 20_000;

/// Threads that keep a device busy for much longer than [`SHORT`].
fn threads(device: &Device) -> usize {
    let cores = std::thread::available_parallelism().unwrap().get();
    if device.capabilities().gpu { 1 << 30 } else { cores << 17 }
}

#[kernel(reduce = max)]
fn echo(y: &[u32]) -> u32 {
    y[0]
}

fn is_timeout<T>(result: Result<T, Error>) -> bool {
    matches!(result, Err(Error::Timeout { .. }))
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(value) => return value,
            Poll::Pending => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}

#[test]
fn each_wait_gives_up_and_the_device_stays_usable() {
    let Some((_, device)) = child::case() else {
        return each_backend(|backend| assert!(!child::run(backend, "waits").contains("faults")));
    };
    let stops = matches!(device.backend(), Backend::Cpu | Backend::Checker);
    let (mut y, other) = (device.zeros::<u32>(1).unwrap(), device.upload(&[5u32]).unwrap());
    let waits: [&dyn Fn() -> bool; 7] = [
        &|| is_timeout(device.sync()),
        &|| is_timeout(other.to_vec()),
        &|| is_timeout(echo(&other).launch(&device, 1)),
        &|| is_timeout(device.time(|| Ok(()))),
        &|| is_timeout(block_on(device.sync_async())),
        &|| is_timeout(device.upload(&vec![0u8; 20 << 20])),
        &|| is_timeout((0..5000).try_for_each(|_| device.zeros::<u32>(1).map(drop))),
    ];
    echo(&other).launch(&device, 1).unwrap();
    let slow = grind(ROUNDS, &mut y);
    slow.launch(&device, threads(&device)).unwrap();
    assert!(is_timeout(device.sync_timeout(SHORT)));
    device.set_timeout(Some(SHORT));
    for (index, wait) in waits.iter().enumerate() {
        if stops {
            device.sync_timeout(LONG).unwrap();
            slow.launch(&device, threads(&device)).unwrap();
        }
        assert!(wait(), "wait {index} did not time out");
    }
    device.set_timeout(None);
    device.sync().unwrap();
    if stops {
        let text = y.to_vec().unwrap_err().to_string();
        assert_eq!(text, "timed out after 20ms: kernel `grind` was stopped unfinished");
    } else {
        let pair = stir(ROUNDS).wrapping_add(stir(ROUNDS + 1));
        assert_eq!(y.to_vec().unwrap(), [pair.wrapping_mul(threads(&device) as u32 / 2)]);
    }
    assert_eq!(echo(&other).launch(&device, 1).unwrap(), 5);
}

#[kernel]
fn validate(is_good: bool) {
    assert!(is_good, "bad input");
}

#[test]
fn nothing_waits_for_ever_after_a_timeout() {
    let Some((case, device)) = child::case() else {
        return each_backend(|backend| {
            for case in ["drop", "exit"] {
                let is_told = case != "exit" || child::EXIT_RUNS_HOOKS;
                assert_eq!(
                    child::run(backend, case).matches("bad input").count(),
                    usize::from(is_told)
                );
            }
        });
    };
    let (neighbour, mut y) = (open(device.backend()), device.zeros::<u32>(1).unwrap());
    let image = Image2d::<Rgba8>::zeros(&device, [4, 4]).unwrap();
    let buffers: Vec<_> = (0..5000).map(|_| device.allocate::<u32>(1).unwrap()).collect();
    let endless = grind(u32::MAX - 1, &mut y);
    endless.prepare(&device).unwrap();
    validate(false).launch(&device, 1).unwrap();
    // This wait leaves the fault unreported.
    y.to_vec().unwrap();
    endless.launch(&device, 1 << 30).unwrap();
    let future = device.sync_async();
    assert!(is_timeout(device.sync_timeout(SHORT)));
    endless.launch(&device, 1 << 30).unwrap();
    if case == "exit" {
        std::process::exit(0);
    }
    drop((future, buffers, image, endless, y, device, neighbour));
}

/// As that of NVIDIA's Vulkan driver does.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_later_exit_hook_cannot_wait_for_ever_for_a_leaked_device() {
    unsafe extern "C" {
        safe fn atexit(hook: extern "C" fn()) -> std::ffi::c_int;
    }
    extern "C" fn hook() {
        while IS_CHILD.load(Relaxed) == 1 {
            std::thread::park();
        }
    }
    static IS_CHILD: AtomicU32 = AtomicU32::new(0);
    // Hooks run last to first, so this one must be there before a device opens.
    atexit(hook);
    let Some((_, device)) = child::case() else {
        return each_backend(|backend| {
            if matches!(backend, Backend::Cuda | Backend::Vulkan) {
                assert!(child::run(backend, "hook").contains("unfinished launches"));
            }
        });
    };
    IS_CHILD.store(1, Relaxed);
    grind(u32::MAX - 1, &mut device.zeros(1).unwrap()).launch(&device, 1 << 30).unwrap();
    assert!(is_timeout(device.sync_timeout(SHORT)));
}

#[kernel]
fn triple(y: &mut [f32]) {
    y[0] *= 3.0;
}

#[kernel]
fn pick(image: &Image2d<Rgba8>, sampler: Sampler, y: &mut [f32]) {
    y[0] = image.sample(sampler, [0.5, 0.5])[0];
}

/// CUDA's driver may wait without limit while it loads a kernel.
#[test]
fn nothing_new_waits_for_ever_behind_an_endless_kernel() {
    let Some((_, device)) = child::case() else {
        return each_backend(|backend| {
            if backend == Backend::Vulkan {
                child::run(backend, "new");
            }
        });
    };
    let image = Image2d::<Rgba8>::zeros(&device, [4, 4]).unwrap();
    let (mut y, mut floats) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
    let sample = pick(&image, Sampler::new(Filter::Linear, Addressing::Repeat), &mut floats);
    sample.prepare(&device).unwrap();
    idle(0, 1, &mut y).launch(&device, 1).unwrap();
    device.set_timeout(Some(5 * SHORT));
    assert!(is_timeout(device.sync()));
    // A driver that has no need to wait does not.
    let results = [
        validate(true).launch(&device, 1),
        triple(&mut floats).prepare(&device),
        Image2d::<Rgba8>::zeros(&device, [4, 4]).map(drop),
        sample.launch(&device, 1),
    ];
    assert!(results.into_iter().all(|result| result.is_ok() || is_timeout(result)));
}

#[device]
#[inline(never)]
fn count_down(mut n: u32) -> u32 {
    while n != 0 {
        n = n.wrapping_sub(2);
    }
    n
}

#[device]
#[inline(never)]
fn count_down_to_nothing(n: u32) {
    count_down(n);
}

#[kernel(group = 300)]
fn never_ends(case: u32, odd: u32, flag: &[AtomicU32]) {
    match case {
        0 => loop {
            core::hint::spin_loop();
        },
        1 => _ = count_down(odd),
        2 => count_down_to_nothing(odd),
        3 => while flag[0].load(Relaxed) == 0 {},
        4 => loop {
            group::barrier();
        },
        _ => {
            assert!(group::thread() != 9, "bad thread");
            count_down(odd);
        }
    }
}

#[test]
fn the_cpu_stops_a_loop_of_any_kind() {
    for device in [Backend::Cpu, Backend::Checker].map(open) {
        let mut flag = device.zeros::<u32>(1).unwrap();
        for (case, groups) in (0..5).flat_map(|case| [(case, 1), (case, 100_000)]) {
            (0..2).for_each(|_| {
                never_ends(case, 1, &mut flag).launch_groups(&device, groups).unwrap()
            });
            assert!(is_timeout(device.sync_timeout(SHORT)), "case {case} on {device}");
            assert!(is_timeout(flag.to_vec()), "case {case} on {device}");
            flag.fill(0).and_then(|()| device.sync()).unwrap();
        }
        never_ends(5, 1, &mut flag).launch_groups(&device, 1).unwrap();
        assert!(is_timeout(device.sync_timeout(SHORT)));
        assert!(device.sync().unwrap_err().to_string().ends_with("bad thread"));
    }
}

#[test]
fn a_stopped_kernel_prints_before_the_wait_gives_up() {
    #[kernel]
    fn talk(odd: u32, y: &mut [u32]) {
        println!("from {}", odd);
        y[0] = count_down(odd);
    }
    for device in [Backend::Cpu, Backend::Checker].map(open) {
        let (sender, printed) = std::sync::mpsc::channel();
        device.redirect_output(move |_, text| sender.send(text.to_owned()).unwrap());
        talk(1, &mut device.zeros(1).unwrap()).launch(&device, 1).unwrap();
        assert!(is_timeout(device.sync_timeout(25 * SHORT)));
        assert_eq!(printed.try_iter().collect::<String>(), "from 1\n");
    }
}

#[test]
fn a_future_with_a_limit_gives_up_behind_one_without() {
    let Some((_, device)) = child::case() else { return drop(child::run(Backend::Cpu, "future")) };
    never_ends(0, 1, &mut device.zeros(1).unwrap()).launch_groups(&device, 1).unwrap();
    let unlimited = device.sync_async();
    device.set_timeout(Some(SHORT));
    assert!(is_timeout(block_on(device.sync_async())));
    block_on(unlimited).unwrap();
}

#[test]
fn a_wait_in_time_is_as_any_other() {
    each_device(|device| {
        let mut y = device.zeros::<u32>(1).unwrap();
        for limit in [LONG, Duration::MAX] {
            grind(ROUNDS, &mut y).launch(device, 1).unwrap();
            device.sync_timeout(limit).unwrap();
        }
        assert_eq!(y.to_vec().unwrap(), [stir(ROUNDS).wrapping_mul(2)]);
    });
}

#[kernel]
fn idle(case: u32, odd: u32, y: &mut [u32]) {
    let (mut n, mut local) = (odd, [odd; 40]);
    match case {
        0 => loop {
            core::hint::spin_loop();
        },
        1 => _ = count_down(odd),
        2 => y[0] = count_down(odd),
        3 => count_down_to_nothing(odd),
        4 => {
            while n != 0 && n != 6 {
                n = n.wrapping_sub(2);
            }
        }
        5 => loop {
            if n == 0 {
                y[0] = 2;
                return;
            }
            n = n.wrapping_sub(2);
        },
        6 => loop {
            assert!(n != 0, "it ended");
            n = n.wrapping_sub(2);
        },
        _ => {
            while local[n as usize % 40] != 0 {
                local[n as usize % 40] = local[n as usize % 40].wrapping_sub(2);
                n = n.wrapping_mul(3);
            }
        }
    }
    y[0] = 1;
}

#[test]
fn no_driver_removes_a_loop_that_never_ends() {
    let Some((case, device)) = child::case() else {
        return each_backend(|backend| {
            (0..8).for_each(|case| drop(child::run(backend, &case.to_string())));
        });
    };
    let mut y = device.zeros(1).unwrap();
    // The driver compiles the kernel during this one, which ends.
    idle(4, 20, &mut y).launch(&device, 1).unwrap();
    assert_eq!(y.to_vec().unwrap(), [1]);
    idle(case.parse().unwrap(), 1, &mut y).launch(&device, 1).unwrap();
    assert!(is_timeout(device.sync_timeout(5 * SHORT)));
    // Closing then waits no longer than it must.
    device.set_timeout(Some(Duration::ZERO));
}

#[test]
fn only_idle_loops_are_given_an_effect() {
    #[kernel]
    fn ordinary(n: u32, x: &[u32], y: &mut [u32]) {
        let _ = x.iter().position(|&x| x == n);
        let _ = (0..n).rev().fold(0, |sum, i| sum ^ i);
        let (mut a, mut b) = (n, x[0]);
        while b != 0 {
            (a, b) = (b, a % b);
        }
        while x[a as usize] != 0 {
            a = x[a as usize];
        }
        y[0] = 1;
    }
    assert!(idle::KERNEL.ptx().contains("pmevent"));
    assert!(!ordinary::KERNEL.ptx().contains("pmevent"));
}
