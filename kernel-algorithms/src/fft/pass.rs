//! The kernel that reads lines of a buffer, transforms them inside a group, and writes them.

use kernel_runtime::prelude::*;

use super::butterfly::{butterflies, gather};
use super::complex::{Complex, Scaling, untangle};
use super::divisor::Divisor;
use super::roots::Roots;
use super::stage::{Seat, Stage, multiply_by_powers};
use super::window::{NOWHERE, Window, exchange};

#[device]
pub const MAX_STAGES: usize = 4;

/// What a pass does beside its transforms.
#[device]
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Role {
    Plain,
    /// Multiplies its results by the twiddles that the next pass along this axis needs.
    Twiddled,
    /// Multiplies its results by the conjugates of [`Pass::factors`], and transforms them back. With a
    /// chirp for its weights, that is Bluestein's algorithm.
    Convolution,
    /// Takes pairs of reals, and gives half of their spectrum, doubled.
    FromReal,
    /// Takes half of a spectrum, and gives pairs of reals.
    ToReal,
}

/// The lines in a buffer. Each run of it holds `stride` lines, which are interleaved.
#[device]
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Lines {
    /// The elements of a run.
    pub run: u32,
    pub stride: Divisor,
    /// Whether runs end before their lines do. What is missing is read as zero, and not written.
    pub is_cut: bool,
}

#[device]
impl Lines {
    /// From a line's point at `position` to the one that is `last` positions on.
    fn window(self, line: u32, position: u32, last: u32) -> Window {
        let (run, column) = self.stride.divide(line);
        let (first, last) = (position * self.stride.value + column, last * self.stride.value);
        let start = run * self.run + first;
        if self.is_cut {
            let left = (self.run - 1).saturating_sub(first);
            Window { start, last: last.min(left), is_open: first < self.run }
        } else {
            Window::new(start, last)
        }
    }
}

/// A factor in the table for each position along an axis.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Weights {
    pub is_used: bool,
    pub start: u32,
    /// The elements between neighbours on the axis.
    pub unit: Divisor,
    /// The positions on the axis between neighbours in a line.
    pub step: u32,
}

#[device]
impl Weights {
    const NONE: Weights = Weights { is_used: false, start: 0, unit: Divisor::new(1), step: 0 };

    /// Those of the points that a thread holds in `stage`.
    fn of<T: Float, const P: usize>(
        self,
        table: &[Complex<T>],
        lines: Lines,
        stage: Stage,
        seat: Seat,
    ) -> [Complex<T>; P] {
        let first = self.unit.divide(lines.stride.divide(seat.line).1).0 + seat.rank * self.step;
        let step = stage.threads * self.step;
        let window = Window::new(self.start + first, stage.last_point() * step);
        window.points(table, |slot| stage.point(slot, step))
    }
}

/// All that the driver compiles [`transform_lines`] for.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pass {
    pub role: Role,
    /// Whether it reads from its output.
    pub is_in_place: bool,
    pub source: Lines,
    pub target: Lines,
    /// The lines of each group.
    pub lines: u32,
    /// The floats in group memory.
    pub tile: u32,
    /// The first is the head, which needs no twiddles and may do several butterflies in a thread.
    pub stages: [Stage; MAX_STAGES],
    /// A copy of the last stage that is not left out.
    pub last: Stage,
    /// For [`Role::Twiddled`].
    pub roots: Roots,
    /// A convolution's filter, or the roots that untangle reals.
    pub factors: Weights,
    /// What it multiplies points by as they enter, and as they leave.
    pub weights: [Weights; 2],
}

#[device]
impl Pass {
    /// It does nothing.
    pub const EMPTY: Pass = Pass {
        role: Role::Plain,
        is_in_place: false,
        source: Lines { run: 0, stride: Divisor::new(1), is_cut: false },
        target: Lines { run: 0, stride: Divisor::new(1), is_cut: false },
        lines: 0,
        tile: 1,
        stages: [Stage::LEFT_OUT; MAX_STAGES],
        last: Stage::LEFT_OUT,
        roots: Roots { start: 0, bits: 0 },
        factors: Weights::NONE,
        weights: [Weights::NONE; 2],
    };
}

/// Transforms `count` lines. Each thread holds up to `P` points.
#[kernel(group = THREADS, fast_math)]
pub fn transform_lines<T: Float, const THREADS: usize, const P: usize>(
    count: u32,
    scaling: Scaling<T>,
    table: &[Complex<T>],
    input: &[Complex<T>],
    output: &mut [Complex<T>],
    #[spec(default = Pass::EMPTY)] pass: Pass,
) {
    let tile = group::shared_slice::<T>(pass.tile as usize);
    let ([head, second, third, fourth], thread) = (pass.stages, group::thread() as u32);
    let in_buffer = |seat: Seat| {
        let line = group::index() as u32 * pass.lines + seat.line;
        Seat { line, rank: seat.rank, is_active: seat.is_active & (line < count) }
    };

    let seat = in_buffer(head.seat(thread, pass.lines));
    let mut points = [Complex::zero(); P];
    if seat.is_active {
        points = load(&pass, seat, scaling, table, input, output);
    }

    let mut is_filtered = pass.role != Role::Convolution;
    loop {
        butterflies::<T, P, true>(&mut points, head.radix);
        if second.radix > 0 {
            second.run::<T, P, true>(head, pass.lines, table, tile, &mut points);
        }
        if third.radix > 0 {
            third.run::<T, P, false>(second, pass.lines, table, tile, &mut points);
        }
        if P == 16 && fourth.radix > 0 {
            fourth.run::<T, P, false>(third, pass.lines, table, tile, &mut points);
        }
        if is_filtered {
            break;
        }
        // A convolution's last stage leaves each point where its head takes it.
        let filter: [_; P] = pass.factors.of(table, pass.source, pass.last, seat);
        points = gather(|slot| points[slot].conj() * filter[slot]);
        is_filtered = true;
    }

    let seat = pass.last.seat(thread, pass.lines);
    if pass.role == Role::FromReal {
        let highest = untangle_lines(&pass, seat, table, tile, &mut points);
        let Seat { line, rank, is_active } = in_buffer(seat);
        let end = Window {
            is_open: is_active && rank == 0,
            ..pass.target.window(line, pass.source.run, 0)
        };
        end.write::<_, 1>(output, |_| 0, |_| scaling.leave(highest));
    }
    if in_buffer(seat).is_active {
        store(&pass, in_buffer(seat), scaling, table, points, output);
    }
}

/// The points of a thread of the head.
#[device]
fn load<T: Float, const P: usize>(
    pass: &Pass,
    seat: Seat,
    scaling: Scaling<T>,
    table: &[Complex<T>],
    input: &[Complex<T>],
    output: &[Complex<T>],
) -> [Complex<T>; P] {
    let (head, lines) = (pass.stages[0], pass.source);
    let (last, step) = (head.last_point() * head.threads, head.threads * lines.stride.value);
    let window = lines.window(seat.line, seat.rank, last);
    // Loads from a slice that is itself chosen at run time would not be wide.
    let read = |source| window.points::<T, P>(source, |slot| head.point(slot, step));
    let raw = if pass.is_in_place { read(output) } else { read(input) };
    let mut points = gather(|slot| scaling.enter(raw[slot]));
    if pass.weights[0].is_used {
        let weights: [_; P] = pass.weights[0].of(table, lines, head, seat);
        points = gather(|slot| points[slot] * weights[slot]);
    }
    if pass.role == Role::ToReal {
        let roots: [_; P] = pass.factors.of(table, lines, head, seat);
        let mirrored = |slot| last.checked_sub(head.point(slot, step)).unwrap_or(NOWHERE);
        let mirrors: [_; P] =
            lines.window(seat.line, head.threads - seat.rank, last).points(input, mirrored);
        points = gather(|slot| {
            let (mut point, mut mirror) = (points[slot], scaling.enter(mirrors[slot]));
            if slot == 0 && seat.rank == 0 {
                (point.im, mirror.im) = (T::ZERO, T::ZERO);
            }
            untangle(point, mirror, roots[slot])
        });
    }
    points
}

/// Writes the points of a thread of the last stage.
#[device]
fn store<T: Float, const P: usize>(
    pass: &Pass,
    seat: Seat,
    scaling: Scaling<T>,
    table: &[Complex<T>],
    mut points: [Complex<T>; P],
    output: &mut [Complex<T>],
) {
    let (last, lines) = (pass.last, pass.target);
    if pass.role == Role::Twiddled {
        let column = lines.stride.divide(pass.source.stride.divide(seat.line).1).0;
        let power = |position: u32| pass.roots.power(table, column.wrapping_mul(position));
        multiply_by_powers(&mut points, Some(power(seat.rank)), |slot| {
            power(slot as u32 * last.threads)
        });
    }
    if pass.role == Role::Convolution {
        points = gather(|slot| points[slot].conj());
    }
    if pass.weights[1].is_used {
        let weights: [_; P] = pass.weights[1].of(table, lines, last, seat);
        points = gather(|slot| points[slot] * weights[slot]);
    }
    let window = lines.window(seat.line, seat.rank, last.last_point() * last.threads);
    let offset = |slot| last.point(slot, last.threads * lines.stride.value);
    window.write::<_, P>(output, offset, |slot| scaling.leave(points[slot]));
}

/// Turns transforms of pairs of reals into those of the reals. These have one more point, which it gives
/// to each line's first thread.
#[device]
fn untangle_lines<T: Float, const P: usize>(
    pass: &Pass,
    seat @ Seat { line, rank, is_active }: Seat,
    table: &[Complex<T>],
    tile: &mut [T],
    points: &mut [Complex<T>; P],
) -> Complex<T> {
    let Stage { radix, threads, .. } = pass.last;
    let (start, last) = (line * pass.target.run, (radix - 1) * threads);
    let from = Window { start: start + rank, last, is_open: is_active };
    let to = Window { start: (start + threads).wrapping_sub(rank), ..from };
    // Point 0 is its own mirror, and keeps its value.
    let mirrored =
        |slot| if slot == 0 && rank == 0 { NOWHERE } else { last.wrapping_sub(slot * threads) };
    let (mut mirrors, first) = (*points, points[0]);
    exchange(tile, &mut mirrors, (from, |slot| slot * threads), (to, mirrored));
    let roots: [_; P] = pass.factors.of(table, pass.source, pass.last, seat);
    *points = gather(|slot| untangle(points[slot], mirrors[slot], roots[slot]));
    Complex { re: (first.re - first.im) + (first.re - first.im), im: T::ZERO }
}
