use kernel_runtime::prelude::*;

/// The ChaCha stream cipher over wrapping words, as an iterator of key bytes.
#[device]
pub mod chacha {
    use core::num::Wrapping;
    use core::ops::{Index, IndexMut};
    type Word = Wrapping<u32>;
    #[derive(Clone, Debug)]
    struct Block([Word; 16]);
    impl Index<(usize, usize)> for Block {
        type Output = Word;
        fn index(&self, (row, column): (usize, usize)) -> &Word {
            &self.0[row * 4 + column % 4]
        }
    }
    impl IndexMut<(usize, usize)> for Block {
        fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Self::Output {
            &mut self.0[row * 4 + column % 4]
        }
    }
    impl Block {
        fn quarter(&mut self, column: usize, skew: usize) {
            let [a, b, c, d] = core::array::from_fn(|row| (row, column + row * skew));
            for (x, y, z, n) in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)] {
                self[x] = self[x] + self[y];
                let sum = self[x];
                self[z] ^= sum;
                self[z].0 = self[z].0.rotate_left(n);
            }
        }
    }
    struct Stream<const ROUNDS: usize = 8> {
        input: Block,
        output: [u8; 64],
        used: usize,
    }
    impl<const ROUNDS: usize> Stream<ROUNDS> {
        fn new(key: &[u32; 8], nonce: u64) -> Self {
            const { assert!(ROUNDS.is_multiple_of(2), "rounds come in pairs") };
            let (sigma, _) = b"expand 32-byte k".as_chunks::<4>();
            let mut words = sigma
                .iter()
                .map(|&w| u32::from_le_bytes(w))
                .chain(key.iter().copied())
                .chain([0, 0, nonce as _, (nonce >> 32) as _])
                .map(Wrapping);
            Stream {
                input: Block(core::array::from_fn(|_| words.next().unwrap_or_default())),
                output: [0; 64],
                used: 64,
            }
        }
        fn refill(&mut self) {
            let Self { input, output, used } = self;
            let mut x = input.clone();
            (0..ROUNDS).for_each(|round| (0..4).for_each(|column| x.quarter(column, round & 1)));
            for (i, (Wrapping(mixed), first)) in x.0.into_iter().zip(input.0.iter()).enumerate() {
                output[4 * i..4 * (i + 1)]
                    .copy_from_slice(&mixed.wrapping_add(first.0).to_le_bytes());
            }
            input[(3, 0)] += 1;
            *used = 0;
        }
    }
    impl<const R: usize> Iterator for Stream<R> {
        type Item = u8;
        fn next(&mut self) -> Option<u8> {
            if self.used == self.output.len() {
                self.refill()
            }
            self.used += 1;
            self.output.get(self.used - 1).copied()
        }
    }
    fn apply<'a>(text: impl IntoIterator<Item = &'a mut u8>, key: &mut impl Iterator<Item = u8>) {
        for (t, k) in text.into_iter().zip(key) {
            *t ^= k;
        }
    }
    pub fn run(a: u32, b: u64) -> u64 {
        let mut stream: Stream = Stream::new(&[a; 8], b);
        let mut text = *b"attack at dawn!!";
        stream.by_ref().take(a as usize % 64).for_each(drop);
        apply(&mut text, &mut stream);
        let wide = u128::from_ne_bytes(text);
        (wide >> 64) as u64 ^ wide as u64
    }
}
