//! What it costs to replay a chain of kernels that have almost nothing to do, to repeat one, and to launch from a count.

use kernel_runtime::Graph;
use kernel_runtime::prelude::*;

use crate::contest::{Clock, Contest};
use crate::cuda::argument;
use crate::data::{check, random_floats};
use crate::elementwise::{SOURCE, saxpy};
use crate::{Card, Result};

const LEN: usize = 256;
const A: f32 = 0.25;
const KERNELS: usize = 100;
/// Several times what our queue can hold.
const REPLAYS: u32 = 200;
const ITERATIONS: u32 = 100;

pub fn suite(card: &Card) -> Result {
    replays(card, "unchanged", 0)?;
    replays(card, "with a new value for one kernel", 1)?;
    replays(card, "with a new value for all", KERNELS)?;
    iterations(card)?;
    [LEN, 1 << 26].into_iter().try_for_each(|len| indirect(card, len))
}

#[kernel]
fn count_down(left: &mut [u32]) {
    left[0] -= 1;
}

/// A loop in a graph, and the same loop as a program would write it without one.
fn iterations(Card { devices, .. }: &Card) -> Result {
    let title = format!(
        "a loop of {ITERATIONS} iterations, each of saxpy on {LEN} f32 and a launch that counts"
    );
    let mut contest = Contest::new(title, Clock::Host(2));
    for device in devices {
        let (x, mut y, mut left) =
            (device.upload(&[1.0; LEN])?, device.zeros(LEN)?, device.zeros(1)?);
        let (work, count) = (saxpy(A, &x, &mut y), count_down(&mut left));
        let body = move || work.launch(device, LEN).and_then(|()| count.launch(device, 1));
        let mut graph = Graph::new(device);
        graph.fill(&mut left, ITERATIONS)?;
        graph.repeat_while(&mut left, ITERATIONS as usize, |_| body())?;
        graph.replay()?;
        check(&device.to_string(), &y.to_vec()?, &[A * ITERATIONS as f32; LEN], |a, b| a == b)?;
        contest.ours(device, move || graph.replay());
        contest.ours_as(device, ", with reads", move || {
            left.fill(ITERATIONS)?;
            while body().and_then(|()| left.to_vec())?[0] > 0 {}
            Ok(())
        });
    }
    contest.run()
}

fn indirect(Card { devices, .. }: &Card, len: usize) -> Result {
    let mut contest =
        Contest::new(format!("saxpy on {len} f32, direct and indirect"), Clock::Device(20));
    for device in devices {
        let (mut x, mut y, count) =
            (device.zeros(len)?, device.zeros(len)?, device.upload(&[len as u32])?);
        x.fill(1.0)?;
        let (direct, indirect) = (saxpy(A, &x, &mut y), saxpy(A, &x, &mut y));
        indirect.launch_indirect(device, &count)?;
        check(&device.to_string(), &y.to_vec()?, &vec![A; len], |a, b| a == b)?;
        contest.ours(device, move || direct.launch(device, len));
        contest.ours_as(device, ", indirect", move || indirect.launch_indirect(device, &count));
    }
    contest.run()
}

/// The first `changed` of our kernels get a new value before each replay. The baseline's never do.
fn replays(Card { cuda, devices }: &Card, title: &str, changed: usize) -> Result {
    let (x, y) = (random_floats(1, LEN), random_floats(2, LEN));
    let after_one = |(x, &y): (&f32, &f32)| (0..KERNELS).fold(y, |y, _| y + A * x);
    let expected: Vec<f32> = x.iter().zip(&y).map(after_one).collect();

    let (peer_x, peer_y) = (cuda.upload(&x)?, cuda.upload(&y)?);
    let plain = cuda.compile(SOURCE)?.function("saxpy_plain")?;
    let bare = cuda.capture(|| {
        let (x, y, n) = (peer_x.pointer(0), peer_y.pointer(0), LEN as u32);
        let arguments = &mut [argument(&A), argument(&x), argument(&y), argument(&n)];
        // SAFETY: these are the kernel's parameters, and both buffers have `n` elements.
        (0..KERNELS).try_for_each(|_| unsafe { plain.launch([1, 1], [LEN, 1], arguments) })
    })?;
    // SAFETY: the buffers outlive the contest.
    let run_bare = || unsafe { bare.launch() };
    run_bare()?;
    let mut actual = [0.0; LEN];
    peer_y.read_into(&mut actual)?;
    check("the bare graph", &actual, &expected, |a, b| a == b)?;

    let title = format!("a replay of {KERNELS} saxpy on {LEN} f32, {title}");
    let mut contest = Contest::new(title, Clock::Host(REPLAYS));
    contest.baseline(cuda, "plain", "bare cuGraphLaunch".to_owned(), run_bare);
    for device in devices {
        let (x, mut y) = (device.upload(&x)?, device.upload(&y)?);
        let mut graph = Graph::new(device);
        for kernel in 0..KERNELS {
            let node = saxpy(A, &x, &mut y).record(&mut graph, LEN)?;
            if kernel < changed {
                node.name("a", "a")?;
            }
        }
        graph.replay()?;
        check(&device.to_string(), &y.to_vec()?, &expected, |a, b| a == b)?;
        let mut a = A;
        contest.ours(device, move || {
            if changed > 0 {
                a = -a;
                graph.set("a", a)?;
            }
            graph.replay()
        });
    }
    contest.run()
}
