//! What it costs to queue a kernel that has almost nothing to do, and to read its result.

use kernel_ir::abi;
use kernel_runtime::Value;

use crate::contest::{Clock, Contest};
use crate::cuda::{Memory, argument};
use crate::data::{check, random_floats};
use crate::elementwise::{SOURCE, saxpy};
use crate::{Card, Result};

const LEN: usize = 256;
const A: f32 = 0.25;
/// Many times what the driver's queue or ours can hold, so that neither hides any of the cost.
const LAUNCHES: u32 = 10_000;
/// Enough to outlast the start of a timing, in which the card's clocks rise.
const ROUND_TRIPS: u32 = 500;

pub fn suite(card: &Card) -> Result {
    queued(card)?;
    with_a_read(card)
}

fn queued(Card { cuda, devices }: &Card) -> Result {
    let (x, y) = (random_floats(1, LEN), random_floats(2, LEN));
    let after_all = |(x, &y): (&f32, &f32)| (0..LAUNCHES).fold(y, |y, _| y + A * x);
    let expected: Vec<f32> = x.iter().zip(&y).map(after_all).collect();
    let (peer_x, peer_ys) = (cuda.upload(&x)?, [cuda.upload(&y)?, cuda.upload(&y)?]);

    let plain = cuda.compile(SOURCE)?.function("saxpy_plain")?;
    let run_plain = || {
        let (x, y, n) = (peer_x.pointer(0), peer_ys[0].pointer(0), LEN as u32);
        let arguments = &mut [argument(&A), argument(&x), argument(&y), argument(&n)];
        // SAFETY: these are the kernel's parameters, and both buffers have `n` elements.
        unsafe { plain.launch([1, 1], [LEN, 1], arguments) }
    };

    let variant = saxpy::KERNEL.variants().pop().expect("a kernel has a variant");
    let same = cuda.load_ptx(variant.ptx)?.function(&abi::entry_name(saxpy::KERNEL.name()))?;
    let mut block = argument_block(&peer_x, &peer_ys[1]);
    let block = block.as_mut_ptr().cast();
    let threads = variant.schedule.group[0] as usize;
    // SAFETY: the block is the one parameter. No thread faults, so it needs no claim.
    let run_same = || unsafe { same.launch([1, 1], [threads, 1], &mut [block]) };

    let baselines: [(_, &dyn Fn() -> Result); 2] = [("plain", &run_plain), ("our PTX", &run_same)];
    let mut contest = Contest::new("a queued launch of saxpy on 256 f32", Clock::Host(LAUNCHES));
    for ((name, run), peer_y) in baselines.into_iter().zip(&peer_ys) {
        (0..LAUNCHES).try_for_each(|_| run())?;
        let mut actual = [0.0; LEN];
        peer_y.read_into(&mut actual)?;
        check(name, &actual, &expected, |a, b| a == b)?;
        contest.baseline(cuda, name, "bare cuLaunchKernel".to_owned(), run);
    }
    for device in devices {
        let (x, mut y) = (device.upload(&x)?, device.upload(&y)?);
        (0..LAUNCHES).try_for_each(|_| saxpy(A, &x, &mut y).launch(device, LEN))?;
        check(&device.to_string(), &y.to_vec()?, &expected, |a, b| a == b)?;
        contest.ours(device, move || saxpy(A, &x, &mut y).launch(device, LEN));
    }
    contest.run()
}

fn with_a_read(Card { cuda, devices }: &Card) -> Result {
    let (x, y) = (random_floats(1, LEN), random_floats(2, LEN));
    let (peer_x, peer_y) = (cuda.upload(&x)?, cuda.upload(&y)?);
    let (plain, mut expected) = (cuda.compile(SOURCE)?.function("saxpy_plain")?, y[0]);
    let mut contest =
        Contest::new("that launch and a read of one element", Clock::Host(ROUND_TRIPS));
    contest.baseline(cuda, "plain", "cuMemcpyDtoH".to_owned(), || {
        let (from, to, n, mut first) = (peer_x.pointer(0), peer_y.pointer(0), LEN as u32, [0.0]);
        let arguments = &mut [argument(&A), argument(&from), argument(&to), argument(&n)];
        // SAFETY: these are the kernel's parameters, and both buffers have `n` elements.
        unsafe { plain.launch([1, 1], [LEN, 1], arguments)? };
        peer_y.read_into(&mut first)?;
        expected += A * x[0];
        check("plain", &first, &[expected], |a, b| a == b)
    });
    for device in devices {
        let (step, mut expected) = (A * x[0], y[0]);
        let (x, mut y) = (device.upload(&x)?, device.upload(&y)?);
        contest.ours(device, move || {
            saxpy(A, &x, &mut y).launch(device, LEN)?;
            let mut first = [0.0];
            y.slice(..1).read_into(&mut first)?;
            expected += step;
            assert_eq!(first, [expected]);
            Ok(())
        });
    }
    contest.run()
}

/// What the runtime would hand to our `saxpy`.
fn argument_block(x: &Memory<f32>, y: &Memory<f32>) -> Vec<u8> {
    let signature = saxpy::KERNEL.signature();
    let [at_a, at_x, at_y] = [0, 1, 2].map(|index| signature.params()[index].offset as usize);
    let mut block = vec![0; signature.block_size() as usize];
    [LEN, 1, 1].__encode(&mut block[abi::GRID_SIZE as usize..]);
    A.__encode(&mut block[at_a..]);
    [x.pointer(0), LEN as u64].__encode(&mut block[at_x..]);
    [y.pointer(0), LEN as u64].__encode(&mut block[at_y..]);
    block
}
