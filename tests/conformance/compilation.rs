//! What other threads can do while a driver compiles.

use std::sync::{Barrier, Mutex};

use kernel_runtime::prelude::*;

use crate::child;
use crate::devices::each_device;

#[kernel]
fn slow_to_compile(x: &mut [u32]) {
    x[grid::index()] += 1;
}

#[kernel]
fn bystander(x: &mut [u32]) {
    x[grid::index()] += 2;
}

/// A compile's last step is to log its time. This holds that of one kernel up, from one meeting until the next.
struct Hindrance {
    meeting: Barrier,
    count: Mutex<u32>,
}

static HINDRANCE: Hindrance = Hindrance { meeting: Barrier::new(2), count: Mutex::new(0) };

impl log::Log for Hindrance {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if record.args().to_string().contains("compiled kernel `slow_to_compile`") {
            *self.count.lock().unwrap() += 1;
            self.meeting.wait();
            self.meeting.wait();
        }
    }

    fn flush(&self) {}
}

#[test]
fn a_compile_holds_up_only_those_who_need_its_code() {
    let Some((_, device)) = child::case() else {
        return each_device(|device| {
            if matches!(device.backend(), Backend::Vulkan | Backend::Cuda) {
                child::run(device.backend(), "compile");
            }
        });
    };
    log::set_logger(&HINDRANCE).unwrap();
    log::set_max_level(log::LevelFilter::Info);
    let increment = || {
        let mut x = device.zeros(4).unwrap();
        slow_to_compile(&mut x).launch(&device, 4).unwrap();
        assert_eq!(x.to_vec().unwrap(), [1; 4]);
    };
    std::thread::scope(|scope| {
        scope.spawn(increment);
        HINDRANCE.meeting.wait();
        scope.spawn(increment);
        let mut x = device.upload(&[5]).unwrap();
        bystander(&mut x).launch(&device, 1).unwrap();
        assert_eq!(x.to_vec().unwrap(), [7]);
        HINDRANCE.meeting.wait();
    });
    assert_eq!(*HINDRANCE.count.lock().unwrap(), 1);
}
