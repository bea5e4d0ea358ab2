//! Backtracking over a board that is indexed by pairs, with bit sets and an explicit stack.

use kernel_runtime::prelude::*;

#[device]
pub mod sudoku {
    use core::ops::{ControlFlow, Deref, DerefMut, Index, IndexMut, SubAssign};

    const BOX: usize = 2;
    const SIDE: usize = BOX.pow(2);
    const CELLS: usize = SIDE * SIDE;
    static PEERS: [u16; CELLS] = {
        let mut peers = [0; _];
        let mut pair = 0;
        while pair < CELLS * CELLS {
            let ((r, c), (s, d)) = (place(pair / CELLS), place(pair % CELLS));
            if (r, c).0 == s || c == d || (r / BOX == s / BOX && c / BOX == d / BOX) {
                peers[pair / CELLS] |= 1 << (pair % CELLS);
            }
            pair += 1;
        }
        peers
    };

    const fn place(cell: usize) -> (usize, usize) {
        (cell / SIDE, cell % SIDE)
    }

    #[derive(Clone, Copy, Default)]
    struct Set(u16);

    impl Iterator for Set {
        type Item = usize;

        fn next(&mut self) -> Option<usize> {
            let lowest = core::num::NonZero::new(self.0)?.trailing_zeros();
            self.0 &= self.0 - 1;
            Some(lowest as _)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            let len = self.0.count_ones() as usize;
            (len, len.into())
        }
    }

    impl ExactSizeIterator for Set {}

    impl FromIterator<usize> for Set {
        fn from_iter<I: IntoIterator<Item = usize>>(members: I) -> Self {
            let mut set = Self::default();
            set.extend(members);
            set
        }
    }

    impl Extend<usize> for Set {
        fn extend<I: IntoIterator<Item = usize>>(&mut self, members: I) {
            members.into_iter().for_each(|member| self.0 |= 1 << member)
        }
    }

    impl SubAssign for Set {
        fn sub_assign(&mut self, other: Set) {
            self.0 &= !other.0
        }
    }

    #[derive(Clone, Default, PartialEq)]
    struct Board([[Option<u8>; SIDE]; SIDE]);

    impl Index<(usize, usize)> for Board {
        type Output = Option<u8>;

        fn index(&self, (row, column): (usize, usize)) -> &Self::Output {
            &self.0[row][column]
        }
    }

    impl IndexMut<(usize, usize)> for Board {
        fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Self::Output {
            &mut self.0[row][column]
        }
    }

    impl Board {
        fn candidates(&self, cell: usize) -> Set {
            let mut free: Set = (0..SIDE).collect();
            free -= Set(PEERS[cell]).filter_map(|peer| self[place(peer)]).map(Into::into).collect();
            free
        }

        fn hardest(&self) -> Option<(usize, Set)> {
            let cells = self.0.as_flattened().iter().enumerate();
            let (empty, _): (Set, Set) =
                cells.map(|(at, _)| at).partition(|&at| self[place(at)].is_none());
            empty.map(|cell| (cell, self.candidates(cell))).min_by_key(|(_, set)| set.len())
        }
    }

    struct Stack<T, const N: usize> {
        items: [T; N],
        len: usize,
    }

    impl<T, const N: usize> Deref for Stack<T, N> {
        type Target = [T];

        fn deref(&self) -> &[T] {
            &self.items[..self.len]
        }
    }

    impl<T, const N: usize> DerefMut for Stack<T, N> {
        fn deref_mut(&mut self) -> &mut [T] {
            &mut self.items[..self.len]
        }
    }

    fn solve<B>(
        board: &mut Board,
        mut found: impl FnMut(&Board) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut stack =
            Stack::<_, { CELLS + 1 }> { items: [Default::default(); CELLS + 1], len: 0 };
        'descend: loop {
            match board.hardest() {
                Some(choice) => (stack.items[stack.len], stack.len) = (choice, stack.len + 1),
                None => found(board)?,
            }
            while let [.., (cell, untried)] = &mut stack[..] {
                board[place(*cell)] = untried.next().map(|digit| digit as u8);
                if board[place(*cell)].is_some() {
                    continue 'descend;
                }
                stack.len -= 1;
            }
            break ControlFlow::Continue(());
        }
    }

    pub fn run(a: u64, b: u64) -> u64 {
        let mut board = Board::default();
        for (cell, shift) in Set(a as u16 | 0x8421).zip((0..).step_by(2)) {
            let options = board.candidates(cell);
            board[place(cell)] = options
                .cycle()
                .nth((b >> shift & 3) as usize)
                .and_then(|digit| digit.try_into().ok());
        }
        let (start, mut count) = (board.clone(), 0u64);
        let second = solve(&mut board, |Board(rows)| {
            count += 1;
            let digits = rows.iter().flatten().flatten();
            if count < 2 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(digits.fold(0, |all, &digit| all << 2 | digit as u64))
            }
        });
        second.break_value().unwrap_or(count + u64::from(board == start) * 10)
    }
}
