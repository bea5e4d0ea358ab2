//! What a block reads of a factor, and how its threads share that out.

use kernel_runtime::prelude::*;

pub use self::code::{Panel, Reader, THREADS};

#[device]
mod code {
    use kernel_runtime::matrix::Chunk;

    pub const THREADS: usize = 256;

    /// The part of a factor that a block needs: some terms, for some of the product's rows or columns.
    ///
    /// Past the matrix's edge it holds anything, which reaches only sums that are never stored. Past the
    /// last term it holds zeros.
    #[derive(Clone, Copy)]
    pub struct Panel<'a> {
        pub chunks: &'a [Chunk],
        /// The chunk of the factor's first row or column that has the panel's first term.
        pub start: usize,
        pub stride: usize,
        pub is_by_terms: bool,
        /// The first of its rows or columns.
        pub first: usize,
        pub terms: usize,
    }

    /// What one thread reads of a panel, in each step along its terms. A factor has too few units and terms
    /// to overflow these, so only indices past its edge can wrap.
    #[derive(Clone, Copy)]
    pub struct Reader {
        origin: u32,
        per_step: u32,
        per_pass: u32,
        /// From its first unit on.
        terms: u32,
        terms_per_step: u32,
        terms_per_pass: u32,
    }

    impl Panel<'_> {
        /// Deals out steps of `depth` terms for `extent` rows or columns, in units of `unit` entries of
        /// which a chunk has `per_chunk`. The threads cover a step in one or more passes.
        pub fn reader(
            self,
            thread: usize,
            [extent, depth]: [usize; 2],
            unit: usize,
            per_chunk: usize,
        ) -> Reader {
            let stride = self.stride * per_chunk;
            let deal = |across: usize| (thread / across, thread % across, THREADS / across);
            let [origin, per_step, per_pass, term, terms_per_pass] = if self.is_by_terms {
                let (line, along, lines) = deal(extent / unit);
                let origin = line * stride + self.first / unit + along;
                [origin, depth * stride, lines * stride, line, lines]
            } else {
                let (line, along, lines) = deal(depth / unit);
                let origin = (self.first + line) * stride + along;
                [origin, depth / unit, lines * stride, along * unit, 0]
            };
            Reader {
                origin: (self.start * per_chunk + origin) as u32,
                per_step: per_step as u32,
                per_pass: per_pass as u32,
                terms: (self.terms as u32).saturating_sub(term as u32),
                terms_per_step: depth as u32,
                terms_per_pass: terms_per_pass as u32,
            }
        }
    }

    impl Reader {
        /// All the units if the thread's is among the panel's terms, and otherwise none.
        pub fn unless_past<U>(self, units: &[U], step: u32, pass: usize) -> &[U] {
            let term = step * self.terms_per_step + pass as u32 * self.terms_per_pass;
            &units[..if term < self.terms { units.len() } else { 0 }]
        }

        pub fn index(self, step: u32, pass: usize) -> usize {
            let first = self.origin.wrapping_add(step.wrapping_mul(self.per_step));
            first.wrapping_add(self.per_pass.wrapping_mul(pass as u32)) as usize
        }
    }
}
