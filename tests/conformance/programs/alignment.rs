use kernel_runtime::prelude::*;

/// Dynamic programming: edit distance, a knapsack and increasing subsequences.
#[device]
pub mod alignment {
    use std::cmp::{max, min};
    use std::mem;
    #[derive(Clone, Copy, PartialEq, Eq)]
    enum Base {
        A,
        C,
        G,
        T,
    }
    fn bases(bits: u32) -> [Base; 8] {
        std::array::from_fn(|i| match bits >> (2 * i) & 3 {
            0 => Base::A,
            1 => Base::C,
            2 => Base::G,
            3.. => Base::T,
        })
    }
    fn edit_distance<T: PartialEq<U>, U>(left: &[T], right: &[U]) -> usize {
        let (mut first, mut second) = ([0; 9], [0; 9]);
        let (mut previous, mut current) = (&mut first, &mut second);
        for (j, cell) in previous.iter_mut().enumerate() {
            *cell = j;
        }
        for (i, l) in (1..).zip(left) {
            current[0] = i;
            for (j, r) in right.iter().enumerate() {
                current[j + 1] =
                    min(previous[j] + usize::from(l != r), 1 + min(previous[j + 1], current[j]));
            }
            mem::swap(&mut previous, &mut current);
        }
        previous[right.len()]
    }
    impl PartialEq<u8> for Base {
        fn eq(&self, letter: &u8) -> bool {
            b"ACGT"[*self as usize].eq_ignore_ascii_case(letter)
        }
    }
    struct Item {
        weight: usize,
        value: u32,
    }
    fn knapsack<const W: usize>(items: impl IntoIterator<Item = Item>) -> u32 {
        let mut best = [0; W];
        for Item { weight, value } in items {
            for w in (weight..W).rev() {
                best[w] = max(best[w], best[w - weight] + value);
            }
        }
        best.into_iter().max().unwrap_or_default()
    }
    fn increasing<T: Ord + Copy, const N: usize>(values: [T; N]) -> usize {
        let mut tails = values;
        let mut len = 0;
        for v in values {
            let (Ok(at) | Err(at)) = tails[..len].binary_search(&v);
            tails[at] = v;
            len = len.max(at + 1);
        }
        debug_assert!(tails[..len].is_sorted());
        len
    }
    fn best_run(values: &[i8]) -> Option<i32> {
        values
            .iter()
            .scan(0, |run, &v| {
                *run = i32::from(v) + max(*run, 0);
                Some(*run)
            })
            .max()
    }
    pub fn run(a: u64, b: u64) -> u64 {
        let (x, y) = (bases(a as u32), bases(b as u32));
        let longer = if a > b { &x[..] } else { &y[2..] };
        let results = [
            edit_distance(&x, &y[..=(b % 8) as usize]),
            edit_distance(longer, b"GatTaca"),
            knapsack::<12>(
                a.to_le_bytes()
                    .map(|n| Item { weight: (n & 7) as usize + 1, value: (n >> 3).into() }),
            ) as usize,
            increasing(b.to_le_bytes()),
            best_run(&a.to_be_bytes().map(u8::cast_signed)).unwrap().unsigned_abs() as usize,
        ];
        results.iter().fold(0, |h, r| h << 11 ^ r) as u64
    }
}
