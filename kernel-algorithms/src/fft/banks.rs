//! Lays points out in group memory so that the lanes of a subgroup meet in few banks.

use super::stage::{Layout, Seat, Stage};

/// The bytes in one word of every bank.
const BANKS: usize = 128;
/// The threads whose accesses are tried. The others' mostly repeat the pattern.
const SAMPLE: u32 = 96;

/// The layout in which `writer` leaves the points of `lines` lines for `reader`, and the floats that it
/// takes, of `size` bytes each. That is at most `room`, which must hold the points without padding.
pub fn lay_out(writer: Stage, reader: Stage, lines: u32, size: usize, room: u32) -> (Layout, u32) {
    let done = reader.done.value;
    let lens = [lines, reader.threads * reader.radix / done, done];
    let points: u32 = lens.iter().product();
    let (banks, room) = ((BANKS / size) as u32, room.min(points + points / 8 + 64));
    let seats = |stage: Stage| (0..SAMPLE).map(|thread| stage.seat(thread, lines)).collect();
    let (writers, readers): (Vec<_>, Vec<_>) = (seats(writer), seats(reader));

    let mut best = (u32::MAX, Layout::default(), 0);
    // Padding is tried from the least up, and in each order of the three axes.
    for total in 0..2 * banks - 1 {
        for inner in total.saturating_sub(banks - 1)..=total.min(banks - 1) {
            for [a, b, c] in [[2, 1, 0], [1, 2, 0], [0, 2, 1], [0, 1, 2], [2, 0, 1], [1, 0, 2]] {
                let mut strides = [1; 3];
                strides[b] = lens[a] + inner;
                strides[c] = strides[b] * lens[b] + total - inner;
                let (len, [line, quotient, remainder]) = (strides[c] * lens[c], strides);
                if len > room {
                    continue;
                }
                let layout = Layout { line, quotient, remainder };
                let conflicts = conflicts(writer, &writers, layout, banks)
                    + conflicts(reader, &readers, layout, banks);
                if conflicts == 0 {
                    return (layout, len);
                } else if conflicts < best.0 {
                    best = (conflicts, layout, len);
                }
            }
        }
    }
    (best.1, best.2)
}

/// The extra turns that the threads in `seats` take to reach one point each.
fn conflicts(stage: Stage, seats: &[Seat], layout: Layout, banks: u32) -> u32 {
    let extra_turns = |lanes: &[Seat]| {
        let (mut visits, mut most) = ([0; BANKS / 4], 1);
        for &seat in lanes {
            if seat.is_active {
                let bank = (stage.start(seat, layout) % banks) as usize;
                visits[bank] += 1;
                most = visits[bank].max(most);
            }
        }
        most - 1
    };
    seats.chunks(banks as usize).map(extra_turns).sum()
}
