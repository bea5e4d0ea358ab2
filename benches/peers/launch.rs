//! What it costs to queue a kernel that has almost nothing to do.

use crate::contest::{Clock, Contest};
use crate::cuda::argument;
use crate::data::{check, random_floats};
use crate::elementwise::{SOURCE, saxpy};
use crate::{Card, Result};

const LEN: usize = 256;
const A: f32 = 0.25;
/// Many times what the driver's queue or ours can hold, so that neither hides any of the cost.
const LAUNCHES: u32 = 10_000;

pub fn suite(Card { cuda, devices }: &Card) -> Result {
    let (x, y) = (random_floats(1, LEN), random_floats(2, LEN));
    let after_all = |(x, &y): (&f32, &f32)| (0..LAUNCHES).fold(y, |y, _| y + A * x);
    let expected: Vec<f32> = x.iter().zip(&y).map(after_all).collect();

    let function = cuda.compile(SOURCE)?.function("saxpy_plain")?;
    let (peer_x, peer_y) = (cuda.upload(&x)?, cuda.upload(&y)?);
    let run = || {
        let (x, y, n) = (peer_x.pointer(0), peer_y.pointer(0), LEN as u32);
        let arguments = &mut [argument(&A), argument(&x), argument(&y), argument(&n)];
        // SAFETY: these are the kernel's parameters, and both buffers have `n` elements.
        unsafe { function.launch([1, 1], [LEN, 1], arguments) }
    };
    (0..LAUNCHES).try_for_each(|_| run())?;
    let mut actual = [0.0; LEN];
    peer_y.read_into(&mut actual)?;
    check("cuLaunchKernel", &actual, &expected, |a, b| a == b)?;
    let mut contest = Contest::new("a queued launch of saxpy on 256 f32", Clock::Host(LAUNCHES));
    contest.baseline(cuda, "cuLaunchKernel", String::new(), run);

    for device in devices {
        let (x, mut y) = (device.upload(&x)?, device.upload(&y)?);
        (0..LAUNCHES).try_for_each(|_| saxpy(A, &x, &mut y).launch(device, LEN))?;
        check(&device.to_string(), &y.to_vec()?, &expected, |a, b| a == b)?;
        contest.ours(device, move || saxpy(A, &x, &mut y).launch(device, LEN));
    }
    contest.run()
}
