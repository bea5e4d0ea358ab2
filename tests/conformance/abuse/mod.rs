//! The runtime holds under rough use.

mod scenarios;

use crate::devices::{each_backend, each_device, each_fresh_device, open};

#[test]
fn host_threads_share_a_device_and_keep_their_faults() {
    each_fresh_device(|device| scenarios::host_threads(20, || device.clone()));
}

#[test]
fn host_threads_use_devices_of_their_own() {
    each_backend(|backend| scenarios::host_threads(6, || open(backend)));
}

#[test]
fn launches_and_allocations_need_no_wait() {
    each_fresh_device(|device| {
        scenarios::launches(device, 5000, || {});
        scenarios::cycles(device, 1000, 4096, || {});
    });
}

#[test]
fn handles_drop_in_any_order_with_work_in_flight() {
    each_backend(|backend| (0..24).for_each(|order| scenarios::drop_in_order(backend, order)));
}

#[test]
fn a_device_survives_an_allocation_that_fails() {
    each_device(scenarios::impossible_allocations);
}

#[test]
fn awkward_arguments_arrive_intact() {
    each_fresh_device(scenarios::awkward_arguments);
}

#[test]
fn each_axis_takes_more_than_65535_groups() {
    each_device(scenarios::many_groups);
}
