use kernel_runtime::prelude::*;

/// Kruskal's algorithm with a union-find and a bit set.
#[device]
pub mod spanning_tree {
    use core::cell::Cell;
    use core::ops::{BitAnd, BitOrAssign, Not};
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
    struct Id(u8);
    struct Sets<const N: usize> {
        parent: [Cell<Id>; N],
        size: [u8; N],
    }
    impl<const N: usize> Sets<N> {
        fn new() -> Self {
            Sets {
                parent: core::array::from_fn(|i| Cell::new(Id(i.try_into().expect("few nodes")))),
                size: [1; N],
            }
        }
        fn up(&self, Id(i): Id) -> &Cell<Id> {
            &self.parent[usize::from(i)]
        }
        fn find(&self, mut x: Id) -> Id {
            while self.up(x).get() != x {
                let grand = self.up(self.up(x).get()).get();
                self.up(x).set(grand);
                x = grand;
            }
            x
        }
        fn union(&mut self, x: Id, y: Id) -> bool {
            let (big, small) = match (self.find(x), self.find(y)) {
                (x, y) if x == y => return false,
                (x, y) | (y, x) if self.size[x.0 as usize] > self.size[y.0 as usize] => (x, y),
                tie => tie,
            };
            self.up(small).set(big);
            self.size[big.0 as usize] += core::mem::take(&mut self.size[small.0 as usize]);
            true
        }
    }
    #[derive(Clone, Copy, Default)]
    struct Bits(u32);
    impl BitOrAssign<Id> for Bits {
        fn bitor_assign(&mut self, id: Id) {
            self.0 |= 1 << id.0
        }
    }
    impl BitAnd for Bits {
        type Output = Bits;
        fn bitand(self, o: Bits) -> Bits {
            Bits(self.0 & o.0)
        }
    }
    impl Not for Bits {
        type Output = Bits;
        fn not(self) -> Bits {
            Bits(!self.0)
        }
    }
    struct Ones(u32);
    impl Iterator for Ones {
        type Item = Id;
        fn next(&mut self) -> Option<Id> {
            (self.0 != 0).then(|| {
                let i = self.0.trailing_zeros();
                self.0 &= self.0 - 1;
                Id(i as u8)
            })
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            let n = self.0.count_ones() as usize;
            (n, Some(n))
        }
    }
    impl ExactSizeIterator for Ones {}
    impl IntoIterator for Bits {
        type Item = Id;
        type IntoIter = Ones;
        fn into_iter(self) -> Ones {
            Ones(self.0)
        }
    }
    struct Edge {
        ends: [Id; 2],
        weight: u8,
    }
    pub fn run(a: u64, b: u64) -> u32 {
        let mut edges: [_; 8] = core::array::from_fn(|i| {
            let e = a.to_le_bytes()[i];
            Edge { ends: [e & 7, e >> 5].map(Id), weight: (b >> (8 * i)) as u8 }
        });
        edges.sort_by_key(|e| e.weight);
        let (mut sets, mut touched) = (Sets::<8>::new(), Bits::default());
        let total: u32 = edges
            .iter()
            .filter(|&&Edge { ends: [x, y], .. }| sets.union(x, y))
            .inspect(|e| e.ends.iter().for_each(|&id| touched |= id))
            .map(|e| e.weight as u32)
            .sum();
        let mut roots = 0;
        for id in touched {
            roots = roots * 3 + sets.find(id).0 as u32
        }
        total ^ roots << 12 ^ ((!touched & Bits(255)).into_iter().len() as u32) << 28
    }
}
