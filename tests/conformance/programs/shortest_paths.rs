use kernel_runtime::prelude::*;

/// Dijkstra's search over a grid, with a binary heap of fixed capacity.
#[device]
pub mod shortest_paths {
    use core::cmp::Reverse;
    use core::ops::{Deref, DerefMut};
    struct ArrayVec<T, const CAP: usize> {
        items: [T; CAP],
        len: usize,
    }
    impl<T: Default + Copy, const CAP: usize> Default for ArrayVec<T, CAP> {
        fn default() -> Self {
            Self { items: [T::default(); CAP], len: 0 }
        }
    }
    impl<T, const CAP: usize> Deref for ArrayVec<T, CAP> {
        type Target = [T];
        fn deref(&self) -> &[T] {
            &self.items[..self.len]
        }
    }
    impl<T, const CAP: usize> DerefMut for ArrayVec<T, CAP> {
        fn deref_mut(&mut self) -> &mut [T] {
            &mut self.items[..self.len]
        }
    }
    impl<T: Default + Copy, const CAP: usize> FromIterator<T> for ArrayVec<T, CAP> {
        fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
            let mut all = Self::default();
            for item in items {
                all.items[all.len] = item;
                all.len += 1;
            }
            all
        }
    }
    #[derive(Default)]
    struct Heap<T: Default + Copy>(ArrayVec<T, 48>);
    impl<T: Ord + Default + Copy> Heap<T> {
        fn push(&mut self, item: T) {
            let v = &mut self.0;
            let mut i = v.len();
            v.len += 1;
            v[i] = item;
            while i > 0 && v[(i - 1) / 2] < v[i] {
                v.swap(i, (i - 1) / 2);
                i = (i - 1) / 2;
            }
        }
        fn pop(&mut self) -> Option<T> {
            let v = &mut self.0;
            let top = *v.first()?;
            v[0] = *v.last()?;
            v.len -= 1;
            let mut i = 0;
            while let Some(child) =
                (2 * i + 1..v.len().min(2 * i + 3)).max_by_key(|&c| v[c]).filter(|&c| v[c] > v[i])
            {
                v.swap(i, child);
                i = child;
            }
            Some(top)
        }
    }
    trait Graph {
        type Node: Copy + Ord + Default;
        fn id(node: Self::Node) -> usize;
        fn edges(&self, from: Self::Node) -> impl Iterator<Item = (Self::Node, u32)>;
    }
    struct Grid {
        costs: [[u8; 4]; 4],
    }
    impl Graph for Grid {
        type Node = (usize, usize);
        fn id((x, y): Self::Node) -> usize {
            y * 4 + x
        }
        fn edges(&self, (x, y): Self::Node) -> impl Iterator<Item = (Self::Node, u32)> {
            [(0, 1), (1, 0), (0, -1), (-1, 0)].into_iter().filter_map(move |(dx, dy)| {
                let (x, y) = (x.checked_add_signed(dx)?, y.checked_add_signed(dy)?);
                match *self.costs.get(y)?.get(x)? {
                    15 => None,
                    cost => Some(((x, y), 1 + cost as u32)),
                }
            })
        }
    }
    fn dijkstra<G: Graph>(graph: &G, start: G::Node) -> [Option<u32>; 16] {
        let mut distance = [None; 16];
        let mut heap = Heap::default();
        heap.push(Reverse((0, start)));
        while let Some(Reverse((d, node))) = heap.pop() {
            if distance[G::id(node)].is_some_and(|best| best < d) {
                continue;
            }
            distance[G::id(node)].get_or_insert(d);
            for (next, cost) in graph.edges(node) {
                let known = &mut distance[G::id(next)];
                if known.is_none_or(|k| d + cost < k) {
                    *known = Some(d + cost);
                    heap.push(Reverse((d + cost, next)));
                }
            }
        }
        distance
    }
    pub fn run(a: u64, b: usize) -> u32 {
        let mut grid = Grid { costs: Default::default() };
        for (i, cell) in grid.costs.iter_mut().flatten().enumerate() {
            *cell = (a >> (4 * i)) as u8 & 15;
        }
        let reached: ArrayVec<_, 16> =
            dijkstra(&grid, (b % 4, b / 4 % 4)).into_iter().flatten().collect();
        reached.iter().sum::<u32>() << 8 | reached.len() as u32
    }
}
