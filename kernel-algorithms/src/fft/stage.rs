//! One round of butterflies in a group, and the exchange of points that comes before it.
//!
//! The stages are those of Stockham's algorithm, which leaves its results in order. Every field here is
//! a specialization constant.

use kernel_runtime::prelude::*;

use super::butterfly::butterflies;
use super::complex::Complex;
use super::divisor::SmallDivisor;
use super::window::{NOWHERE, Window, exchange};

/// The powers of a twiddle that are in a table: those below this, and its multiples. The others are
/// products of two.
#[device]
pub const LOW_POWERS: usize = 4;
/// The powers in the table of the greatest radix.
#[device]
const MAX_ROWS: usize = twiddle_row(31) + 1;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stage {
    /// 0 if the stage is left out.
    pub radix: u32,
    /// The product of the radices before it.
    pub done: SmallDivisor,
    /// The threads that share a line.
    pub threads: u32,
    /// The butterflies of each thread, which is 1 after the first stage.
    pub count: u32,
    /// The butterflies for which a thread has registers, and so how far apart the points of one are.
    pub spread: SmallDivisor,
    /// Whether neighbouring threads take neighbouring lines, and not neighbouring points of one.
    pub is_across: bool,
    /// The threads that are neighbours in that way.
    pub width: SmallDivisor,
    /// Where its twiddles start in the table: a row of `done` for each power.
    pub twiddles: u32,
    /// Where its input is in group memory.
    pub layout: Layout,
}

/// The strides of a line, and of the quotient and remainder of a position by the stage's `done`.
#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Layout {
    pub line: u32,
    pub quotient: u32,
    pub remainder: u32,
}

/// A thread's work in a stage: a line of its group's, and a rank among the threads of that line.
#[device]
#[derive(Clone, Copy)]
pub struct Seat {
    pub line: u32,
    pub rank: u32,
    pub is_active: bool,
}

#[device]
impl Stage {
    pub const LEFT_OUT: Stage = Stage {
        radix: 0,
        done: SmallDivisor::new(1),
        threads: 0,
        count: 0,
        spread: SmallDivisor::new(1),
        is_across: false,
        width: SmallDivisor::new(1),
        twiddles: 0,
        layout: Layout { line: 0, quotient: 0, remainder: 0 },
    };

    pub fn seat(self, thread: u32, lines: u32) -> Seat {
        let (slow, fast) = self.width.divide(thread);
        let (line, rank) = if self.is_across { (fast, slow) } else { (slow, fast) };
        Seat { line, rank, is_active: (line < lines) & (rank < self.threads) }
    }

    /// The sum of two strides, times the butterfly that `slot` belongs to and its place in that.
    fn offset(self, slot: u32, butterfly: u32, leg: u32) -> u32 {
        let (place, which) = self.spread.divide(slot);
        let is_used = (which < self.count) & (place < self.radix);
        if is_used { which * butterfly + place * leg } else { NOWHERE }
    }

    /// The number of a thread's last point, if they are counted along the line.
    pub fn last_point(self) -> u32 {
        self.count * self.radix - 1
    }

    /// That number for the point in `slot`, times `step`.
    pub fn point(self, slot: u32, step: u32) -> u32 {
        self.offset(slot, step, self.count * step)
    }

    /// Where a thread's first point is, in its own `layout` or in the next stage's.
    pub fn start(self, Seat { line, rank, .. }: Seat, layout: Layout) -> u32 {
        let (quotient, remainder) = self.done.divide(rank);
        line * layout.line + quotient * layout.quotient + remainder * layout.remainder
    }

    /// Takes the points that `previous` left, and does a butterfly.
    pub fn run<T: Float, const P: usize, const AFTER_HEAD: bool>(
        self,
        previous: Stage,
        lines: u32,
        table: &[Complex<T>],
        tile: &mut [T],
        points: &mut [Complex<T>; P],
    ) {
        let (thread, layout) = (group::thread() as u32, self.layout);
        let (writer, reader) = (previous.seat(thread, lines), self.seat(thread, lines));
        if self.done.value > 1 {
            let (butterfly, leg) =
                (previous.threads * layout.quotient, previous.done.value * layout.remainder);
            let from = Window {
                start: previous.start(writer, layout),
                last: (previous.count - 1) * butterfly + (previous.radix - 1) * leg,
                is_open: writer.is_active,
            };
            let step = self.done.divide(self.threads).0 * layout.quotient;
            let (start, last) = (self.start(reader, layout), (self.radix - 1) * step);
            let to = Window { start, last, is_open: reader.is_active };
            let written =
                |slot| if AFTER_HEAD { previous.offset(slot, butterfly, leg) } else { slot * leg };
            exchange(tile, points, (from, written), (to, |slot| slot * step));
        }
        if reader.is_active {
            if self.done.value > 1 {
                self.twiddle(self.done.divide(reader.rank).1, table, points);
            }
            butterflies::<T, P, false>(points, self.radix);
        }
    }

    fn twiddle<T: Float, const P: usize>(
        self,
        column: u32,
        table: &[Complex<T>],
        points: &mut [Complex<T>; P],
    ) {
        let last = twiddle_row(self.radix as usize - 1) as u32 * self.done.value;
        let rows = Window::new(self.twiddles + column, last);
        let rows: [_; MAX_ROWS] = rows.points(table, |row| row * self.done.value);
        multiply_by_powers(points, None, |power| rows[twiddle_row(power)]);
    }
}

/// The row that has the greatest tabulated power up to `power`.
#[device]
const fn twiddle_row(power: usize) -> usize {
    if power < LOW_POWERS { power - 1 } else { LOW_POWERS - 2 + power / LOW_POWERS }
}

/// Multiplies point `k` by `power(k)`, and by `factor`.
#[device]
pub fn multiply_by_powers<T: Float, const P: usize>(
    points: &mut [Complex<T>; P],
    factor: Option<Complex<T>>,
    power: impl Fn(usize) -> Complex<T>,
) {
    let low = [power(1), power(2), power(3)];
    for block in 0..P / LOW_POWERS {
        loops::unroll();
        let first = block * LOW_POWERS;
        let high = match factor {
            _ if block == 0 => factor,
            Some(factor) => Some(factor * power(first)),
            None => Some(power(first)),
        };
        if let Some(high) = high {
            points[first] = points[first] * high;
        }
        for k in 1..LOW_POWERS {
            loops::unroll();
            let twiddle = if let Some(high) = high { high * low[k - 1] } else { low[k - 1] };
            points[first + k] = points[first + k] * twiddle;
        }
    }
}
