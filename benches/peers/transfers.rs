//! Moving 1 GiB between the host and the card and inside the card, and two devices at once.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use cudarc::driver::result as driver;
use cudarc::driver::sys::{self, CUevent, CUevent_flags};
use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use crate::contest::{Clock, Contest};
use crate::cuda::{Cuda, Memory};
use crate::data::random;
use crate::{Card, Result};

const LEN: usize = 1 << 27;
const BYTES: usize = 8 * LEN;
/// The sizes in MiB of the two buffers of the hand-written copy.
const CHUNKS: [usize; 2] = [4, 16];

/// Host memory that the card can reach. It lasts until the process ends.
fn pinned(len: usize) -> Result<&'static mut [u64]> {
    // SAFETY: the memory is new, aligned, zeroed here, and never freed.
    unsafe {
        let memory = driver::malloc_host(8 * len, 0)?.cast::<u64>();
        memory.write_bytes(0, len);
        Ok(std::slice::from_raw_parts_mut(memory, len))
    }
}

/// The usual hand-written copy: the host fills or empties one pinned buffer while the card does the
/// other.
struct DoubleBuffer {
    buffers: [(&'static mut [u64], CUevent); 2],
}

impl DoubleBuffer {
    fn new(mebibytes: usize) -> Result<DoubleBuffer> {
        let event = || driver::event::create(CUevent_flags::CU_EVENT_DISABLE_TIMING);
        let len = (mebibytes << 20) / 8;
        Ok(DoubleBuffer { buffers: [(pinned(len)?, event()?), (pinned(len)?, event()?)] })
    }

    fn upload(&mut self, cuda: &Cuda, from: &[u64], to: &Memory<u64>) -> Result {
        let len = self.buffers[0].0.len();
        for (i, chunk) in from.chunks_exact(len).enumerate() {
            let (buffer, copied) = &mut self.buffers[i % 2];
            // SAFETY: the event shows that the buffer is free, and `to` is as long as `from`.
            unsafe {
                driver::event::synchronize(*copied)?;
                buffer.copy_from_slice(chunk);
                driver::memcpy_htod_async(to.pointer(i * len), buffer, cuda.stream)?;
                driver::event::record(*copied, cuda.stream)?;
            }
        }
        Ok(())
    }

    fn download(&mut self, cuda: &Cuda, from: &Memory<u64>, to: &mut [u64]) -> Result {
        let len = self.buffers[0].0.len();
        for i in 0..=to.len() / len {
            if i < to.len() / len {
                let (buffer, copied) = &mut self.buffers[i % 2];
                // SAFETY: the buffer has been emptied, and `from` is as long as `to`.
                unsafe {
                    driver::memcpy_dtoh_async(buffer, from.pointer(i * len), cuda.stream)?;
                    driver::event::record(*copied, cuda.stream)?;
                }
            }
            if let Some(last) = i.checked_sub(1) {
                let (buffer, copied) = &self.buffers[last % 2];
                // SAFETY: the event is live.
                unsafe { driver::event::synchronize(*copied)? };
                to[last * len..][..len].copy_from_slice(buffer);
            }
        }
        Ok(())
    }
}

/// Fails unless `read` fills `actual` with `expected`.
fn check(
    entrant: &str,
    actual: &mut [u64],
    expected: &[u64],
    read: impl FnOnce(&mut [u64]) -> Result,
) -> Result {
    actual.fill(0);
    read(actual)?;
    if actual == expected { Ok(()) } else { Err(format!("{entrant} moved other data").into()) }
}

pub fn link_suite(Card { cuda, devices }: &Card) -> Result {
    let (values, host) = (&random(1, LEN, |bits| bits), &RefCell::new(vec![0; LEN]));
    let peer = &RefCell::new(cuda.upload(&host.borrow())?);
    let contest = |title| Contest::new(title, Clock::Host(1)).rate(BYTES as f64 / 1e9, "GB/s");
    let (mut up, mut down) = (contest("upload of 1 GiB"), contest("download of 1 GiB"));

    for mebibytes in CHUNKS {
        let (mut there, mut back) = (DoubleBuffer::new(mebibytes)?, DoubleBuffer::new(mebibytes)?);
        there.upload(cuda, values, &peer.borrow())?;
        let read = |host: &mut [u64]| back.download(cuda, &peer.borrow(), host);
        check("the double buffer", &mut host.borrow_mut(), values, read)?;
        let (name, setting) = ("double-buffered", format!("{mebibytes} MiB"));
        up.baseline(cuda, name, setting.clone(), move || {
            there.upload(cuda, values, &peer.borrow())
        });
        let read = move || back.download(cuda, &peer.borrow(), &mut host.borrow_mut());
        down.baseline(cuda, name, setting, read);
    }
    up.baseline(cuda, "pageable", String::new(), || peer.borrow_mut().write(values));
    down.baseline(cuda, "pageable", String::new(), || {
        peer.borrow().read_into(&mut host.borrow_mut())
    });

    // This is no rival, as a program's data is not pinned. It shows the link's own speed.
    let (there, back) = (pinned(LEN)?, pinned(LEN)?);
    there.copy_from_slice(values);
    up.baseline(cuda, "already pinned", String::new(), || peer.borrow_mut().write(there));
    down.baseline(cuda, "already pinned", String::new(), || peer.borrow().read_into(back));

    for device in devices {
        let (mut there, back) = (device.upload(values)?, device.upload(values)?);
        check(&device.to_string(), &mut host.borrow_mut(), values, |host| {
            Ok(back.read_into(host)?)
        })?;
        up.ours(device, move || there.write(values));
        down.ours(device, move || back.read_into(&mut host.borrow_mut()));
    }
    up.run()?;
    down.run()
}

pub fn copy_suite(Card { cuda, devices }: &Card) -> Result {
    const WORD: u32 = 0x1234_5678;
    let (values, mut host) = (random(2, LEN, |bits| bits), vec![0; LEN]);
    let filled = vec![u64::from(WORD) << 32 | u64::from(WORD); LEN];
    let next = values[1..].iter().chain([&0]);
    let shifted = Vec::from_iter(values.iter().zip(next).map(|(low, high)| low >> 8 | high << 56));
    let (from, to) = (cuda.upload(&values)?, cuda.upload(&host)?);
    let (from, to, stream) = (from.pointer(0), to.pointer(0), cuda.stream);
    let mut copy = Contest::new("copy of 1 GiB inside the card", Clock::Device(3));
    let mut odd = Contest::new("the same from an odd address", Clock::Device(3));
    let mut fill = Contest::new("fill of 1 GiB", Clock::Device(3));
    for (contest, skipped) in [(&mut copy, 0), (&mut odd, 1)] {
        contest.baseline(cuda, "cuMemcpyAsync", String::new(), move || {
            let (from, len) = (from + skipped as u64, BYTES - skipped);
            // SAFETY: both ranges are inside their allocations.
            Ok(unsafe { driver::memcpy_dtod_async(to, from, len, stream) }?)
        });
    }
    fill.baseline(cuda, "cuMemsetD32Async", String::new(), || {
        // SAFETY: the allocation has this size.
        Ok(unsafe { sys::cuMemsetD32Async(to, WORD, BYTES / 4, stream) }.result()?)
    });

    type Work = fn(&Buffer<u64>, &mut Buffer<u64>) -> std::result::Result<(), Error>;
    let skip_a_byte: Work = |from, to| {
        let (from, mut to) = from.cast::<u8>().zip(to.cast_mut::<u8>()).expect("any size is bytes");
        to.slice_mut(..BYTES - 1).copy_from(&from.slice(1..))
    };
    let works: [(_, Work, _); 3] = [
        (copy, |from, to| to.copy_from(from), &values),
        (odd, skip_a_byte, &shifted),
        (fill, |_, to| to.fill(u64::from(WORD) << 32 | u64::from(WORD)), &filled),
    ];
    for (mut contest, work, expected) in works {
        for device in devices {
            let (from, mut to) = (device.upload(&values)?, device.zeros(LEN)?);
            work(&from, &mut to)?;
            check(&device.to_string(), &mut host, expected, |host| Ok(to.read_into(host)?))?;
            contest.ours(device, move || work(&from, &mut to));
        }
        contest.run()?;
    }
    Ok(())
}

#[device]
fn churned(mut x: u32, steps: u32) -> u32 {
    for _ in 0..steps {
        x = (x ^ x >> 15).wrapping_mul(0x2c1b_3c6d).wrapping_add(1);
    }
    x
}

/// Long, and far too narrow to fill the card.
#[kernel]
fn churn(steps: u32, y: &mut [u32]) {
    y[grid::index()] = churned(grid::index() as u32, steps);
}

pub fn overlap_suite(Card { devices, .. }: &Card) -> Result {
    const THREADS: usize = 64;
    const STEPS: u32 = 500_000;
    let expected = Vec::from_iter((0..THREADS as u32).map(|i| churned(i, STEPS)));
    println!("\ntwo launches of {THREADS} threads, by the host's clock");
    for first in devices {
        let mut others = (0..).map_while(|i| Device::with_index(first.backend(), i).ok());
        let second = others.find(|other| other.name() == first.name()).ok_or("the card is gone")?;
        let mut medians = Vec::new();
        for pair in [[first, first], [first, &second]] {
            let mut ys = [pair[0].zeros::<u32>(THREADS)?, pair[1].zeros(THREADS)?];
            let mut round = |_| -> std::result::Result<Duration, Error> {
                let start = Instant::now();
                for (device, y) in pair.iter().zip(&mut ys) {
                    churn(STEPS, y).launch(device, THREADS)?;
                }
                pair.iter().try_for_each(|device| device.sync()).map(|()| start.elapsed())
            };
            let mut times = (0..21).map(&mut round).collect::<std::result::Result<Vec<_>, _>>()?;
            for y in &ys {
                crate::data::check(&first.to_string(), &y.to_vec()?, &expected, |a, b| a == b)?;
            }
            times.sort();
            medians.push(times[times.len() / 2].as_secs_f64() * 1e6);
        }
        let (backend, one, two) = (first.backend(), medians[0], medians[1]);
        println!(
            "  {backend:<8}one device {one:.0} us; two devices {two:.0} us; {:.2}x",
            one / two
        );
    }
    Ok(())
}
