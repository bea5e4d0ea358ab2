//! Atomics inside arrays and structs.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use kernel_runtime::prelude::*;

use crate::devices::each_device;
use crate::tools::validate;

#[device]
#[repr(C)]
struct Queue {
    len: AtomicU32,
    total: AtomicU64,
    weight: AtomicF32,
    mean: f64,
    items: [u16; 32],
}

#[device]
impl Queue {
    fn push(&mut self, item: u16) {
        self.items[self.len.fetch_add(1, Relaxed) as usize] = item;
        self.total.fetch_add(u64::from(item) << 32, Relaxed);
        self.weight.fetch_add(0.5, Relaxed);
    }
}

#[test]
fn arrays_of_atomics_take_arrays_of_numbers() {
    #[kernel]
    fn splat(nodes: &[[[AtomicF32; 2]; 2]]) {
        for (slot, value) in
            nodes[grid::index() % 2].as_flattened().iter().zip([1.0, 2.0, 3.0, 4.0])
        {
            slot.fetch_add(value, Relaxed);
        }
    }
    each_device(|device| {
        let mut nodes = device.zeros::<[[f32; 2]; 2]>(2).unwrap();
        splat(&mut nodes).launch(device, 5).unwrap();
        assert_eq!(nodes.to_vec().unwrap(), [[[3.0, 6.0], [9.0, 12.0]], [[2.0, 4.0], [6.0, 8.0]]]);
    });
}

#[test]
fn a_buffer_holds_structs_with_atomics() {
    #[kernel]
    fn fill(queues: &mut [Queue]) {
        queues[grid::index() % 2].push(grid::index() as u16);
    }
    #[kernel]
    fn double(queues: &[Queue]) {
        let queue = &queues[grid::index() % 2];
        queue.total.fetch_add(u64::from(queue.items[grid::index() / 2]) << 32, Relaxed);
    }
    validate(fill::KERNEL);
    each_device(|device| {
        let mut queues = device.zeros::<Queue>(2).unwrap();
        fill(&mut queues).launch(device, 64).unwrap();
        double(&queues).launch(device, 64).unwrap();
        for (mut queue, first) in queues.to_vec().unwrap().into_iter().zip(0..) {
            queue.items.sort_unstable();
            assert!(queue.items.into_iter().eq((first..64).step_by(2)));
            let total = (2 * (992 + 32 * u64::from(first))) << 32;
            assert_eq!(
                (queue.len.into_inner(), queue.total.into_inner(), queue.weight.load(Relaxed)),
                (32, total, 16.0)
            );
        }
    });
}

#[test]
fn group_memory_holds_them_too() {
    #[kernel(group = 32)]
    fn gather() -> (u32, u64, f32, f64) {
        let queue = group::shared::<Queue>();
        if group::thread() == 0 {
            queue.len.store(0, Relaxed);
            queue.total.store(0, Relaxed);
            queue.weight.store(0.0, Relaxed);
            queue.mean = 2.5;
        }
        group::barrier();
        queue.push(group::thread() as u16);
        group::barrier();
        (
            queue.items.iter().map(|&it| u32::from(it)).sum(),
            queue.total.load(Relaxed),
            queue.weight.load(Relaxed),
            queue.mean,
        )
    }
    validate(gather::KERNEL);
    each_device(|device| {
        assert_eq!(gather().launch_groups(device, 1).unwrap(), (496, 496 << 32, 16.0, 2.5))
    });
}

mod own {
    use super::{AtomicU32, Relaxed, device, each_device, kernel};

    #[device]
    #[repr(transparent)]
    struct AtomicF32(AtomicU32);

    #[test]
    fn a_type_with_an_atomics_name_is_an_element_like_any_other() {
        #[kernel]
        fn exchange(cells: &[AtomicF32]) -> f32 {
            cells[0].0.store(1.5f32.to_bits(), Relaxed);
            f32::from_bits(cells[0].0.swap(0, Relaxed))
        }
        each_device(|device| {
            assert_eq!(exchange(&device.zeros(1).unwrap()).launch(device, 1).unwrap(), 1.5);
        });
    }
}
