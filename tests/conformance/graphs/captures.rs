//! A capture records what its thread queues, and nothing else.

use std::panic::{AssertUnwindSafe, catch_unwind};

use kernel_runtime::image::{Image2d, R};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

use super::{divide, message, reverse_fours, step, stepped, sum_of_powers};
use crate::devices::{each_device, each_fresh_device, open};

#[test]
fn nothing_runs_until_a_replay_and_each_does_it_all() {
    each_device(|device| {
        let (mut x, mut y) = (device.zeros::<u32>(8).unwrap(), device.zeros::<u32>(8).unwrap());
        let (mut total, mut odd) =
            (device.zeros::<u64>(1).unwrap(), device.zeros::<[u8; 3]>(5).unwrap());
        let mut graph = Graph::new(device);
        let value = graph.capture(|| {
            x.write(&[1, 2, 3, 4, 5, 6, 7, 8])?;
            x.slice_mut(6..).fill(9)?;
            step(3, &x, &mut y).launch(device, 8)?;
            reverse_fours(&mut y).launch_groups(device, 2)?;
            x.slice_mut(..2).copy_from(&y.slice(2..4))?;
            odd.slice_mut(1..4).fill([1, 2, 3])?;
            device.zeros::<[u8; 0]>(3)?.fill([])?;
            sum_of_powers(&x).launch_into(device, 8, &mut total)?;
            Ok(42)
        });
        assert_eq!(value.unwrap(), 42);
        assert_eq!([x.to_vec().unwrap(), y.to_vec().unwrap()], [[0; 8]; 2]);

        let mut host_y = [0; 8];
        for _ in 0..3 {
            graph.replay().unwrap();
            let mut host_x = [1, 2, 3, 4, 5, 6, 9, 9];
            stepped(3, &host_x, &mut host_y);
            host_y.chunks_mut(4).for_each(<[_]>::reverse);
            host_x[..2].copy_from_slice(&host_y[2..4]);
            assert_eq!([x.to_vec().unwrap(), y.to_vec().unwrap()], [host_x, host_y]);
            assert_eq!(total.to_vec().unwrap(), [host_x.map(u64::from).iter().sum::<u64>()]);
        }
        assert_eq!(odd.to_vec().unwrap(), [[0; 3], [1, 2, 3], [1, 2, 3], [1, 2, 3], [0; 3]]);
    });
}

#[test]
fn buffers_that_are_made_inside_start_afresh_in_each_replay() {
    each_device(|device| {
        let (mut graph, x) = (Graph::new(device), device.upload(&[1u32, 2]).unwrap());
        let made = graph.capture(|| {
            let (mut zeros, mut uploaded) = (device.zeros::<u32>(2)?, device.upload(&[10u32, 20])?);
            step(1, &x, &mut zeros).launch(device, 2)?;
            step(2, &zeros, &mut uploaded).launch(device, 2)?;
            Ok(uploaded)
        });
        let uploaded = made.unwrap();
        assert_eq!(uploaded.to_vec().unwrap(), [10, 20]);
        for _ in 0..3 {
            graph.replay().unwrap();
            assert_eq!(uploaded.to_vec().unwrap(), [21, 42]);
        }
    });
}

#[test]
fn a_fault_does_not_stay_in_scratch_memory() {
    each_fresh_device(|device| {
        let (mut x, mut y) = (device.upload(&[6u32, 8]).unwrap(), device.zeros::<u32>(2).unwrap());
        let mut graph = Graph::new(device);
        let work = || {
            let mut scratch = device.allocate::<u32>(2)?;
            step(0, &x, &mut scratch).launch(device, 2)?;
            y.copy_from(&scratch)
        };
        graph.capture(work).unwrap();
        divide(0, &mut x).launch(device, 2).unwrap();
        graph.replay().unwrap();
        assert!(message(y.to_vec()).contains("divide by zero"));
        assert!(device.sync().is_err());
        x.write(&[3, 4]).unwrap();
        graph.replay().unwrap();
        assert_eq!(y.to_vec().unwrap(), [3, 4]);
    });
}

#[test]
fn images_are_captured() {
    each_device(|device| {
        let mut image = Image2d::<R<u32>>::zeros(device, [3, 2]).unwrap();
        let (mut x, mut y) = (device.upload(&[7u32, 8]).unwrap(), device.zeros::<u32>(6).unwrap());
        let mut graph = Graph::new(device);
        let work = || {
            image.upload(&[1, 2, 3, 4, 5, 6])?;
            image.region_mut([1, 1], [2, 1])?.copy_from(&x)?;
            image.copy_to(&mut y)?;
            Image2d::<R<u32>>::from_texels(device, [2, 1], &[20, 21])?.copy_to(&mut x)
        };
        graph.capture(work).unwrap();
        graph.name_image("image", &image).unwrap();
        assert_eq!(image.to_vec().unwrap(), [0; 6]);
        graph.replay().unwrap();
        assert_eq!(y.to_vec().unwrap(), [1, 2, 3, 4, 7, 8]);

        let mut small = Image2d::<R<u32>>::zeros(device, [2, 2]).unwrap();
        assert!(message(graph.set("image", &mut small)).contains("another size"));
        let mut other = Image2d::<R<u32>>::zeros(device, [3, 2]).unwrap();
        graph.set("image", &mut other).unwrap().replay().unwrap();
        assert_eq!(other.to_vec().unwrap(), [1, 2, 3, 4, 20, 21]);
    });
}

#[test]
fn a_call_that_waits_is_refused_and_records_nothing() {
    each_device(|device| {
        let (x, image) =
            (device.upload(&[1u32]).unwrap(), Image2d::<R<u32>>::zeros(device, [1, 1]).unwrap());
        let (mut graph, cpu) = (Graph::new(device), open(Backend::Cpu));
        let elsewhere = cpu.upload(&[1u32]).unwrap();
        let mut theirs = device.zeros::<u32>(1).unwrap();
        let work = || {
            Ok([
                x.to_vec().map(drop),
                image.to_vec().map(drop),
                device.sync(),
                device.sync_timeout(std::time::Duration::MAX),
                device.time(|| Ok(())).map(drop),
                device.scope(|_| Ok(())),
                sum_of_powers(&x).launch(device, 1).map(drop),
                sum_of_powers(&x).launch_indirect(device, &x).map(drop),
                x.to_device(&cpu).map(drop),
                theirs.transfer_from(&elsewhere),
            ])
        };
        for outcome in graph.capture(work).unwrap() {
            assert!(matches!(outcome, Err(Error::CannotCapture { .. })), "{outcome:?}");
        }
        assert!(format!("{graph:?}").contains("nodes: 0"), "{graph:?}");
        assert_eq!(x.to_vec().unwrap(), [1]);
    });
}

#[test]
fn a_closure_that_fails_or_panics_leaves_the_graph_as_it_was() {
    each_device(|device| {
        let (x, mut y) = (device.upload(&[1u32]).unwrap(), device.zeros::<u32>(1).unwrap());
        let (mut graph, mut flag) = (Graph::new(device), device.zeros::<u32>(1).unwrap());
        graph.capture(|| step(1, &x, &mut y).launch(device, 1)).unwrap();
        assert!(graph.capture(|| y.fill(7).and_then(|()| y.write(&[1, 2]))).is_err());
        assert!(
            graph
                .repeat_while(&mut flag, 5, |flag| flag.fill(1).and_then(|()| y.to_vec()))
                .is_err()
        );
        let panics = || graph.capture::<()>(|| y.fill(8).map(|()| panic!("in a capture")));
        assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
        assert!(!device.is_capturing());
        graph.replay().unwrap();
        assert_eq!(y.to_vec().unwrap(), [1]);
    });
}

#[test]
fn other_threads_and_devices_go_on() {
    each_device(|device| {
        let (mut graph, other) = (Graph::new(device), open(Backend::Cpu));
        let (mut ours, mut theirs) =
            (device.zeros::<u32>(1).unwrap(), device.zeros::<u32>(1).unwrap());
        let work = || {
            ours.fill(1)?;
            assert_eq!(other.upload(&[5u32])?.to_vec()?, [5]);
            let beside = || theirs.fill(2).and_then(|()| theirs.to_vec());
            std::thread::scope(|scope| scope.spawn(beside).join().unwrap())
        };
        assert_eq!(graph.capture(work).unwrap(), [2]);
        assert_eq!(ours.to_vec().unwrap(), [0]);
        theirs.fill(3).unwrap();
        graph.replay().unwrap();
        assert_eq!([ours.to_vec().unwrap(), theirs.to_vec().unwrap()], [[1], [3]]);
    });
}

#[test]
fn an_inner_capture_is_its_own_and_a_replay_is_recorded_with_its_inputs() {
    each_device(|device| {
        let (x, mut y) = (device.upload(&[1u32]).unwrap(), device.upload(&[1u32]).unwrap());
        let [mut outer, mut inner, mut scaling] = [(); 3].map(|()| Graph::new(device));
        step(2, &x, &mut y).record(&mut scaling, 1).unwrap().name("factor", "factor").unwrap();
        let work = || {
            inner.capture(|| y.fill(100))?;
            scaling.replay()?;
            scaling.set("factor", 10u32)?.replay()
        };
        outer.capture(work).unwrap();
        scaling.set("factor", 0u32).unwrap();
        drop(scaling);
        assert_eq!(y.to_vec().unwrap(), [1]);
        outer.replay().unwrap();
        assert_eq!(y.to_vec().unwrap(), [31]);
        inner.replay().unwrap();
        assert_eq!(y.to_vec().unwrap(), [100]);
    });
}

#[test]
fn a_named_buffer_may_change_but_not_its_length() {
    each_device(|device| {
        let (x, mut y) = (device.upload(&[1u32, 2]).unwrap(), device.zeros::<u32>(3).unwrap());
        let mut graph = Graph::new(device);
        let work = || {
            y.slice_mut(..2).write(&[5, 6])?;
            step(2, &x, &mut y.slice_mut(..2)).launch(device, 2)
        };
        graph.capture(work).unwrap();
        graph.name_buffer("y", &y).unwrap();
        assert!(
            message(graph.set("y", &mut device.zeros::<u32>(4).unwrap())).contains("captured work")
        );
        let mut other = device.zeros::<u32>(5).unwrap();
        graph.set("y", other.slice_mut(2..)).unwrap().replay().unwrap();
        assert_eq!(
            (y.to_vec().unwrap(), other.to_vec().unwrap()),
            (vec![0; 3], vec![0, 0, 11, 14, 0])
        );
    });
}
