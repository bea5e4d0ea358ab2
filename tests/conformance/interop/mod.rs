//! Sharing work with other devices, executors, loggers and an application's own GPU code.

#[path = "../../../examples/with_ash/app.rs"]
mod app;
mod ash;
mod cuda;

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use crate::devices::{each_backend, each_device, each_fresh_device, open};

#[kernel]
fn add_index(factor: u32, y: &mut [u32]) {
    y[grid::index()] += factor * grid::index() as u32;
}

fn multiples(factor: u32, len: u32) -> Vec<u32> {
    (0..len).map(|i| factor * i).collect()
}

fn message<T>(result: Result<T, Error>) -> String {
    result.map(drop).unwrap_err().to_string()
}

/// An executor that polls only when it has been woken.
fn block_on<F: Future>(future: F) -> F::Output {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn futures_wait_in_any_order_and_report_each_fault_once() {
    each_fresh_device(|device| {
        let mut y = device.zeros::<u32>(1000).unwrap();
        let futures = Vec::from_iter((0..20).map(|_| {
            add_index(1, &mut y).launch(device, 1000).unwrap();
            device.sync_async()
        }));
        futures.into_iter().rev().try_for_each(block_on).unwrap();
        assert_eq!(y.to_vec().unwrap(), multiples(20, 1000));

        add_index(1, &mut y).launch(device, 1001).unwrap();
        drop(device.sync_async());
        let future = device.sync_async();
        let fault = thread::spawn(|| block_on(future)).join().unwrap();
        assert!(message(fault).contains("the len is 1000 but the index is 1000"));
        block_on(device.sync_async()).unwrap();
    });
}

#[test]
fn a_future_may_be_the_last_to_hold_its_device() {
    each_backend(|backend| {
        let start = || {
            let device = open(backend);
            add_index(1, &mut device.zeros(1000).unwrap()).launch(&device, 1000).unwrap();
            device.sync_async()
        };
        block_on(start()).unwrap();
        drop(start());
    });
}

#[test]
fn buffers_move_between_any_two_devices() {
    each_fresh_device(|source| {
        let mut x = source.zeros::<u32>(5000).unwrap();
        add_index(3, &mut x).launch(source, 5000).unwrap();
        let mut poisoned = source.zeros::<u32>(5000).unwrap();
        add_index(1, &mut poisoned).launch(source, 5001).unwrap();

        each_backend(|backend| {
            let target = open(backend);
            let mut y = x.to_device(&target).unwrap();
            add_index(1, &mut y).launch(&target, 5000).unwrap();
            y.slice_mut(1..4).transfer_from(&x.slice(100..103)).unwrap();
            let mut expected = multiples(4, 5000);
            expected[1..4].copy_from_slice(&[300, 303, 306]);
            assert!(message(y.transfer_from(&poisoned)).contains("out of bounds"));
            assert!(matches!(y.transfer_from(&x.slice(1..)), Err(Error::LengthMismatch { .. })));
            assert_eq!(y.to_vec().unwrap(), expected);

            add_index(1, &mut y).launch(&target, 5001).unwrap();
            y.slice_mut(1..).transfer_from(&x.slice(1..)).unwrap();
            assert!(matches!(y.to_vec(), Err(Error::Fault(_))));
            y.transfer_from(&x).unwrap();
            assert_eq!(y.to_vec().unwrap(), multiples(3, 5000));
            assert!(x.slice(..0).to_device(&target).unwrap().is_empty());
        });
        assert_eq!(x.to_device(source).unwrap().to_vec().unwrap(), multiples(3, 5000));
    });
}

#[test]
fn the_log_has_each_opening_and_each_compile() {
    #[kernel]
    fn logged(y: &mut [u32]) {
        y[0] = 1;
    }

    struct Lines(Mutex<Vec<String>>);

    impl log::Log for Lines {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }

        fn log(&self, record: &log::Record) {
            self.0.lock().unwrap().push(record.args().to_string());
        }

        fn flush(&self) {}
    }

    static LINES: Lines = Lines(Mutex::new(Vec::new()));
    log::set_logger(&LINES).unwrap();
    log::set_max_level(log::LevelFilter::Info);
    let count = |text: &str| LINES.0.lock().unwrap().iter().filter(|it| it.contains(text)).count();
    each_fresh_device(|device| {
        assert!(count(&format!("opened {device}")) > 0);
        let before = count("compiled kernel `logged`");
        let launch = logged(&mut device.zeros(1).unwrap());
        (0..3).try_for_each(|_| launch.launch(device, 1)).unwrap();
        assert_eq!(count("compiled kernel `logged`"), before + 1);
    });
}

#[test]
fn calls_for_another_kind_of_device_say_what_they_need() {
    each_device(|device| {
        let mut y = device.zeros::<u32>(1).unwrap();
        assert!(message(y.as_ash()).contains("`Device::from_ash`"));
        assert!(message(y.as_cudarc()).contains("`Device::from_cudarc`"));
        assert_eq!(device.cuda_stream().is_some(), device.backend() == Backend::Cuda);
        if device.backend() != Backend::Cuda {
            assert!(message(add_index(1, &mut y).to_ptx(device, 1)).contains("needs CUDA"));
        }
    });
}
