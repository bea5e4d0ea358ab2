//! Makes inputs, takes times and prints them.

use std::time::{Duration, Instant};

use kernel_runtime::Error;

/// The least time that `run` takes, each time after `prepare`.
pub fn time<T>(
    state: &mut T,
    prepare: impl Fn(&mut T) -> Result<(), Error>,
    run: impl Fn(&mut T) -> Result<(), Error>,
) -> Result<Duration, Error> {
    let (begun, mut least, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < 3 || begun.elapsed() < Duration::from_millis(300) {
        prepare(state)?;
        let start = Instant::now();
        run(state)?;
        (least, runs) = (least.min(start.elapsed()), runs + 1);
    }
    Ok(least)
}

pub fn report(work: &str, peer: Duration, ours: Duration) {
    let [peer_us, ours_us] = [peer, ours].map(|time| time.as_secs_f64() * 1e6);
    println!("{work:<52}{peer_us:>12.1}{ours_us:>12.1}{:>8.2}", peer.div_duration_f64(ours));
}

pub fn random(len: usize) -> Vec<u32> {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (1..=len as u64).map(|index| (mix(mix(index)) >> 32) as u32).collect()
}
