//! What kernels print. Each launch that can print has a buffer of its own, laid out as [`abi`] says.

use std::collections::VecDeque;
use std::mem::MaybeUninit;

use kernel_ir::{Id, Module, Piece, SiteId, abi};

use super::staging::Staging;
use crate::base::{Error, KernelRef};
use crate::driver::{Driver, Span};

/// The most launches in flight that can print, which bounds the memory that their buffers take.
const MAX_PENDING: usize = 16;

/// Where text goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputStream {
    /// That of `print!`.
    Stdout,
    /// That of `eprint!`.
    Stderr,
}

pub(crate) type Sink = Box<dyn FnMut(OutputStream, &str) + Send>;

pub(super) struct Output {
    /// Oldest first.
    pending: VecDeque<Pending>,
    pub sink: Sink,
}

struct Pending {
    /// The launch's number in the queue.
    number: u64,
    kernel: KernelRef,
    buffer: Span,
}

impl Output {
    pub fn new() -> Output {
        // The macros, unlike the streams, are captured in tests.
        let sink = Box::new(|stream, text: &str| match stream {
            OutputStream::Stdout => print!("{text}"),
            OutputStream::Stderr => eprint!("{text}"),
        });
        Output { pending: VecDeque::new(), sink }
    }

    /// Whether a launch before number `end` has output to print.
    pub fn has_any_before(&self, end: u64) -> bool {
        self.pending.front().is_some_and(|launch| launch.number < end)
    }

    pub fn is_full(&self) -> bool {
        self.pending.len() >= MAX_PENDING
    }

    /// An empty buffer for the launch with this number.
    pub fn open(
        &mut self,
        driver: &mut dyn Driver,
        number: u64,
        kernel: &KernelRef,
    ) -> Result<Span, Error> {
        let buffer = driver.allocate(8 * u64::from(abi::OUTPUT_LEN))?;
        self.pending.push_back(Pending { number, kernel: kernel.clone(), buffer });
        // SAFETY: the driver has just allocated it.
        unsafe { driver.fill(buffer, 0)? };
        Ok(buffer)
    }

    /// Prints for the launches before number `end`.
    pub fn flush(
        &mut self,
        driver: &mut dyn Driver,
        staging: &mut Staging,
        end: u64,
    ) -> Result<(), Error> {
        while let Some(Pending { number, kernel, buffer }) =
            self.pending.pop_front_if(|launch| launch.number < end)
        {
            let mut read = |first: u32, count: u32| {
                let mut words = vec![0u64; count as usize];
                // SAFETY: the bytes are the vector's, and stay initialised. The buffer is live.
                unsafe {
                    let bytes = std::slice::from_raw_parts_mut(
                        words.as_mut_ptr().cast::<MaybeUninit<u8>>(),
                        8 * words.len(),
                    );
                    staging.read(
                        driver,
                        buffer.part(8 * u64::from(first), bytes.len() as u64),
                        bytes,
                    )?;
                }
                Ok::<_, Error>(words)
            };
            let contents = read(0, 1).and_then(|header| {
                let taken = header[0] as u32;
                Ok((taken, read(1, taken.min(abi::OUTPUT_LEN - 1))?))
            });
            if let Err(timeout @ Error::Timeout { .. }) = contents {
                self.pending.push_front(Pending { number, kernel, buffer });
                return Err(timeout);
            }
            // SAFETY: `open` allocated it, and it has left the list.
            unsafe { driver.free(buffer) };
            let (taken, words) = contents?;
            self.print(&kernel.parsed()?.module, taken as usize, &words);
        }
        Ok(())
    }

    /// Frees the buffers of launches that can no longer be waited for.
    pub fn abandon(&mut self, driver: &mut dyn Driver) {
        // SAFETY: `open` allocated each, and it has left the list.
        self.pending.drain(..).for_each(|launch| unsafe { driver.free(launch.buffer) });
    }

    fn print(&mut self, module: &Module, taken: usize, words: &[u64]) {
        let (mut messages, mut at) = (Vec::new(), 0);
        while at < taken.min(abi::OUTPUT_CAPACITY as usize)
            && let [tag, thread, ref values @ ..] = words[at..]
            && let Some(site) = module.sites.get(SiteId::new(tag as u32 as usize))
        {
            let stream = if tag & abi::OUTPUT_STDERR == 0 {
                OutputStream::Stdout
            } else {
                OutputStream::Stderr
            };
            messages.push((thread, stream, site.render(values)));
            at += 2 + site.message.iter().flat_map(Piece::types).count();
        }
        // The sort is stable, so each thread's messages keep their order.
        messages.sort_by_key(|message| message.0);
        for run in messages.chunk_by(|a, b| a.1 == b.1) {
            let text: String = run.iter().map(|message| message.2.as_str()).collect();
            (self.sink)(run[0].1, &text);
        }
        if at < taken {
            let (kernel, size) = (&module.name, (8 * abi::OUTPUT_CAPACITY) >> 20);
            let notice = format!(
                "kernel `{kernel}` overflowed its {size} MiB print buffer; the rest of this launch's output is lost\n"
            );
            (self.sink)(OutputStream::Stderr, &notice);
        }
    }
}
