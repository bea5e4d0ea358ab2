//! A loop runs its body until the flag is clear, the limit is reached, or the body faults.

use std::sync::{Arc, Mutex};

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

use super::{divide, message, show, step};
use crate::devices::{each_device, each_fresh_device, open};

/// The flag is what is left to do.
#[kernel]
pub fn count_down(done: &mut [u32], left: &mut [u32]) {
    done[0] += 1;
    left[0] = left[0].saturating_sub(1);
}

#[kernel]
fn refuse_three(done: &[u32]) {
    assert!(done[0] != 3, "three");
}

#[kernel]
fn add_and_spoil(total: &mut [f64], values: &mut [f64]) {
    total[grid::index()] += values[grid::index()];
    values[grid::index()] = 1e9;
}

fn counters<const N: usize>(device: &Device) -> [Buffer<u32>; N] {
    [(); N].map(|()| device.zeros(1).unwrap())
}

#[test]
fn the_body_runs_once_and_then_while_the_flag_is_set() {
    each_device(|device| {
        let ([mut done, mut after], mut left) =
            (counters(device), device.upload(&[0u32, 5]).unwrap());
        let mut graph = Graph::new(device);
        graph.fill(&mut done, 0).unwrap();
        graph
            .repeat_while(&mut left, 300, |left| count_down(&mut done, left).launch(device, 1))
            .unwrap();
        graph.copy(&done, &mut after).unwrap();
        for (start, iterations) in [(0, 1), (1, 1), (7, 7), (300, 300), (2, 2)] {
            left.slice_mut(..1).fill(start).unwrap();
            graph.replay().unwrap();
            assert_eq!(after.to_vec().unwrap(), [iterations]);
        }

        graph.name_buffer("left", &left).unwrap();
        let mut other = device.upload(&[9u32, 0]).unwrap();
        graph.set("left", &mut other).unwrap().replay().unwrap();
        assert_eq!(after.to_vec().unwrap(), [9]);
    });
}

#[test]
fn a_named_buffer_of_the_body_may_change() {
    each_device(|device| {
        let ([mut done, mut left], mut graph) = (counters(device), Graph::new(device));
        graph.fill(&mut left, 4).unwrap();
        graph
            .repeat_while(&mut left, 9, |left| count_down(&mut done, left).launch(device, 1))
            .unwrap();
        graph.name_buffer("done", &done).unwrap();
        let mut others: [_; 3] = counters(device);
        for other in &mut others {
            graph.set("done", other).unwrap().replay().unwrap();
        }
        assert_eq!(others.map(|other| other.to_vec().unwrap()), [[4]; 3]);
        assert_eq!(done.to_vec().unwrap(), [0]);
    });
}

#[test]
fn going_past_the_limit_is_reported_as_a_fault_is() {
    each_fresh_device(|device| {
        let ([mut done, mut left, mut later], mut graph) = (counters(device), Graph::new(device));
        graph.fill(&mut done, 0).unwrap();
        graph
            .repeat_while(&mut left, 5, |left| count_down(&mut done, left).launch(device, 1))
            .unwrap();
        graph.fill(&mut later, 1).unwrap();
        for _ in 0..2 {
            left.fill(6).unwrap();
            graph.replay().unwrap();
            assert!(matches!(done.to_vec(), Err(Error::LoopLimit { limit: 5, .. })));
            assert!(message(device.sync()).contains("limit of 5 iterations"));
            device.sync().unwrap();
            done.clear_fault();
            assert_eq!([done.to_vec().unwrap(), later.to_vec().unwrap()], [[5], [1]]);

            left.fill(5).unwrap();
            graph.replay().unwrap();
            assert_eq!(done.to_vec().unwrap(), [5]);
            device.sync().unwrap();
        }
    });
}

#[test]
fn a_fault_ends_every_loop_around_it_and_poisons_their_results() {
    each_fresh_device(|device| {
        let [mut done, mut left, mut rounds, mut rounds_left] = counters(device);
        let [mut inner, mut outer] = [(); 2].map(|()| Graph::new(device));
        let body = |left: &mut Buffer<u32>| {
            count_down(&mut done, left).launch(device, 1)?;
            refuse_three(&done).launch(device, 1)
        };
        inner.fill(&mut left, u32::MAX).unwrap();
        inner.repeat_while(&mut left, usize::MAX, body).unwrap();
        outer.fill(&mut rounds_left, u32::MAX).unwrap();
        let body = |left: &mut Buffer<u32>| {
            inner.replay().and_then(|()| count_down(&mut rounds, left).launch(device, 1))
        };
        outer.repeat_while(&mut rounds_left, usize::MAX, body).unwrap();
        outer.replay().unwrap();
        assert!(message(device.sync()).contains("three"));
        device.sync().unwrap();
        for (buffer, count) in [(&done, 3), (&rounds, 1)] {
            assert!(message(buffer.to_vec()).contains("three"));
            buffer.clear_fault();
            assert_eq!(buffer.to_vec().unwrap(), [count]);
        }
    });
}

#[test]
fn poison_from_before_reaches_all_that_the_body_writes() {
    each_fresh_device(|device| {
        let ([mut x, mut y, mut z, mut left], mut graph) = (counters(device), Graph::new(device));
        let body = |_: &mut Buffer<u32>| {
            step(1, &y, &mut z).launch(device, 1)?;
            step(1, &x, &mut y).launch(device, 1)
        };
        graph.repeat_while(&mut left, 9, body).unwrap();
        divide(0, &mut x).launch(device, 1).unwrap();
        graph.replay().unwrap();
        assert!(message(z.to_vec()).contains("divide by zero"));
        assert!(device.sync().is_err());
        device.sync().unwrap();
    });
}

#[test]
fn loops_nest_and_hold_any_transfer() {
    each_device(|device| {
        const LEN: usize = 5000;
        let [mut done, mut left, mut rounds, mut rounds_left] = counters(device);
        let [mut total, mut values] = [(); 2].map(|()| device.zeros::<f64>(LEN).unwrap());
        let (mut graph, mut inner) = (Graph::new(device), Graph::new(device));
        let body = |left: &mut Buffer<u32>| {
            values.fill(1.5)?;
            add_and_spoil(&mut total, &mut values).launch(device, LEN)?;
            add_and_spoil(&mut total, &mut device.upload(&[0.5; LEN])?).launch(device, LEN)?;
            add_and_spoil(&mut total, &mut device.zeros(LEN)?).launch(device, LEN)?;
            count_down(&mut done, left).launch(device, 1)
        };
        inner.repeat_while(&mut left, 4, body).unwrap();
        graph.fill(&mut rounds_left, 4).unwrap();
        let body = |rounds_left: &mut Buffer<u32>| {
            left.copy_from(rounds_left)?;
            inner.replay()?;
            count_down(&mut rounds, rounds_left).launch(device, 1)
        };
        graph.repeat_while(&mut rounds_left, 4, body).unwrap();
        for replays in 1..3 {
            graph.replay().unwrap();
            assert_eq!(
                [rounds.to_vec().unwrap(), done.to_vec().unwrap()],
                [[4 * replays], [10 * replays]]
            );
            assert!(total.to_vec().unwrap() == [f64::from(20 * replays); LEN]);
        }
    });
}

#[test]
fn a_body_may_print_or_be_long() {
    each_fresh_device(|device| {
        let (text, [mut done, mut left]) = (Arc::new(Mutex::new(String::new())), counters(device));
        let sink = Arc::clone(&text);
        device.redirect_output(move |_, line| *sink.lock().unwrap() += line);
        let (mut graph, one) = (Graph::new(device), device.upload(&[1u32]).unwrap());
        graph.fill(&mut left, 20).unwrap();
        let body = |left: &mut Buffer<u32>| {
            count_down(&mut done, left).launch(device, 1).and(show(left).launch(device, 1))
        };
        graph.repeat_while(&mut left, 20, body).unwrap();
        graph.fill(&mut left, 2).unwrap();
        let body = |left: &mut Buffer<u32>| {
            (0..1100).try_for_each(|_| step(1, &one, &mut done).launch(device, 1))?;
            count_down(&mut done, left).launch(device, 1)
        };
        graph.repeat_while(&mut left, 2, body).unwrap();
        graph.replay().unwrap();
        assert_eq!(done.to_vec().unwrap(), [20 + 2 * 1101]);
        assert_eq!(
            *text.lock().unwrap(),
            String::from_iter((0..20).rev().map(|left| format!("{left}\n")))
        );
    });
}

#[test]
fn a_loop_needs_a_flag_and_a_limit() {
    each_device(|device| {
        let ([mut flag], [mut stray]) = (counters(device), counters(&open(Backend::Cpu)));
        let mut graph = Graph::new(device);
        assert!(message(graph.repeat_while(&mut flag, 0, |_| Ok(()))).contains("at least 1"));
        assert!(
            message(graph.repeat_while(&mut flag.slice_mut(..0), 1, |_| Ok(())))
                .contains("needs an element")
        );
        assert!(matches!(
            graph.repeat_while(&mut stray, 1, |_| Ok(())),
            Err(Error::WrongDevice { .. })
        ));
        graph.repeat_while(&mut flag, 1, |_| Ok(())).unwrap();
        graph.replay().unwrap();
        assert_eq!(flag.to_vec().unwrap(), [0]);
    });
}

#[kernel]
fn spin(rounds: u32, x: &mut [u32]) {
    x[0] = (0..rounds).fold(x[0], |x, _| x.wrapping_mul(x) ^ 0x9e37_79b9);
}

#[test]
fn a_loop_that_the_host_gives_up_on_leaves_no_result_to_read() {
    each_fresh_device(|device| {
        let ([mut x, mut done, mut left], mut graph) = (counters(device), Graph::new(device));
        graph.fill(&mut left, 4).unwrap();
        let body = |left: &mut Buffer<u32>| {
            spin(20_000_000, &mut x).launch(device, 1)?;
            count_down(&mut done, left).launch(device, 1)
        };
        graph.repeat_while(&mut left, 4, body).unwrap();
        graph.prepare().unwrap();
        device.set_timeout(Some(std::time::Duration::from_millis(1)));
        let replayed = graph.replay();
        device.set_timeout(None);
        match replayed {
            Ok(()) => assert_eq!(done.to_vec().unwrap(), [4]),
            Err(_) => assert!(matches!(done.to_vec(), Err(Error::Timeout { .. }))),
        }
        device.sync().unwrap();
        done.fill(1).unwrap();
        assert_eq!(done.to_vec().unwrap(), [1]);
    });
}
