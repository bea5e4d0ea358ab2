use kernel_runtime::prelude::*;

/// Noughts and crosses, a slide of 2048 and a step of Life.
#[device]
pub mod board_games {
    mod board {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Player {
            X,
            O,
        }
        impl core::ops::Not for Player {
            type Output = Self;
            fn not(self) -> Self {
                if self == Self::X { Self::O } else { Self::X }
            }
        }
        #[derive(Clone, Default, PartialEq)]
        pub struct Board {
            pub(super) cells: [Option<Player>; 9],
        }
        impl Board {
            const LINES: [[usize; 3]; 8] = [
                [0, 1, 2],
                [3, 4, 5],
                [6, 7, 8],
                [0, 3, 6],
                [1, 4, 7],
                [2, 5, 8],
                [0, 4, 8],
                [2, 4, 6],
            ];
            pub fn winner(&self) -> Option<Player> {
                Self::LINES.iter().find_map(|line| match line.map(|i| self.cells[i]) {
                    [first @ Some(_), rest @ ..] if rest == [first; 2] => first,
                    _ => None,
                })
            }
            pub fn free(&self) -> impl DoubleEndedIterator<Item = usize> + Clone + use<'_> {
                (0..9).filter(|&i| self.cells[i].is_none())
            }
            #[must_use]
            pub fn with(&self, at: usize, player: Player) -> Self {
                let mut next = self.clone();
                assert!(next.cells[at].replace(player).is_none());
                next
            }
        }
    }
    use board::*;
    fn play(mut dice: u64) -> (Option<Player>, u32) {
        let (mut board, mut player, mut turns) = (Board::default(), Player::X, 0);
        let winner = loop {
            let free = board.free();
            let n @ 1.. = free.clone().count() else { break None };
            let choice = free
                .clone()
                .rev()
                .find(|&i| board.with(i, player).winner().is_some())
                .or_else(|| free.clone().nth(dice as usize % n))
                .unwrap();
            drop(free);
            dice /= n as u64;
            board = board.with(choice, player);
            turns += 1;
            if let won @ Some(_) = board.winner() {
                break won;
            }
            player = !player;
        };
        (winner, turns)
    }
    fn slide(row: &mut [u8; 4]) {
        let mut tiles = core::mem::take(row).into_iter().filter(|&t| t != 0).peekable();
        row.fill_with(|| {
            tiles.next().map_or(0, |t| t + tiles.next_if(|&u| u == t).is_some() as u8)
        });
    }
    fn life(world: u16) -> u16 {
        let alive = |x: i32, y: i32| world >> ((y & 3) * 4 + (x & 3)) & 1 == 1;
        (0..4).flat_map(|y| (0..4).map(move |x| (x, y))).fold(0, |next, (x, y)| {
            let around = (-1..=1)
                .flat_map(|dy| (-1..=1).map(move |dx| (dx, dy)))
                .filter(|&d| d != (0, 0) && alive(x + d.0, y + d.1))
                .count();
            next >> 1 | (matches!((alive(x, y), around), (true, 2) | (_, 3)) as u16) << 15
        })
    }
    pub fn run(a: u64, b: u32) -> u64 {
        let (winner, turns) = play(a);
        let mut row = b.to_le_bytes().map(|t| t & 3);
        if a & 1 == 0 {
            row.reverse()
        }
        slide(&mut row);
        (u32::from_le_bytes(row) as u64) << 32
            | (life(b as u16) as u64) << 16
            | (turns << 2) as u64
            | winner.map_or(0, |p| p as u64 + 1)
    }
}
