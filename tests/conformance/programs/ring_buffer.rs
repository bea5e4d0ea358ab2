use kernel_runtime::prelude::*;

/// A ring buffer, an open-addressed map and running statistics.
#[device]
pub mod ring_buffer {
    #[derive(Clone)]
    pub struct Ring<T, const N: usize> {
        slots: [T; N],
        head: usize,
        len: usize,
    }
    impl<T: Default, const N: usize> Ring<T, N> {
        const MASK: usize = {
            assert!(N.is_power_of_two());
            N - 1
        };
        fn new() -> Self {
            Ring { slots: std::array::from_fn(|_| T::default()), head: 0, len: 0 }
        }
        fn push(&mut self, value: T) -> Option<T> {
            let old =
                std::mem::replace(&mut self.slots[(self.head + self.len) & Self::MASK], value);
            if self.len < N {
                self.len += 1;
                return None;
            }
            self.head = (self.head + 1) & Self::MASK;
            Some(old)
        }
    }
    impl<T: Default, const N: usize> Extend<T> for Ring<T, N> {
        fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
            values.into_iter().for_each(|v| {
                self.push(v);
            })
        }
    }
    impl<'a, T, const N: usize> IntoIterator for &'a Ring<T, N> {
        type Item = &'a T;
        type IntoIter =
            std::iter::Take<std::iter::Chain<std::slice::Iter<'a, T>, std::slice::Iter<'a, T>>>;
        fn into_iter(self) -> Self::IntoIter {
            let (back, front) = self.slots.split_at(self.head);
            front.iter().chain(back).take(self.len)
        }
    }
    #[derive(Clone, Copy, Default)]
    enum Slot<K, V> {
        #[default]
        Empty,
        Full(K, V),
    }
    struct Map<K, V>([Slot<K, V>; 16]);
    impl<K: Copy + Eq + Into<usize>, V: Default> Map<K, V> {
        fn entry(&mut self, key: K) -> &mut V {
            let mut i = key.into() * 7 % 16;
            while matches!(self.0[i], Slot::Full(k, _) if k != key) {
                i = (i + 1) % 16;
            }
            let slot = &mut self.0[i];
            if let Slot::Empty = slot {
                *slot = Slot::Full(key, V::default());
            }
            match slot {
                Slot::Full(_, value) => value,
                Slot::Empty => unreachable!(),
            }
        }
    }
    #[derive(Default)]
    struct Moments {
        n: u32,
        mean: f64,
        m2: f64,
    }
    impl Moments {
        fn with(mut self, x: impl Into<f64>) -> Self {
            let x = x.into();
            self.n += 1;
            let delta = x - self.mean;
            self.mean += delta / self.n as f64;
            self.m2 += delta * (x - self.mean);
            self
        }
    }
    pub fn run(a: u64, b: u64) -> u64 {
        let mut ring: Ring<u8, 8> = Ring::new();
        ring.extend(a.to_le_bytes().into_iter().take_while(|&x| x > 8));
        let before = ring.clone();
        ring.extend(b.to_le_bytes().iter().map_while(|x| x.checked_sub(40)));
        let mut counts = Map::<u8, (u32, bool)>([Slot::default(); 16]);
        for x in &ring {
            counts.entry(x % 11).0 += 1;
        }
        for &x in &before {
            counts.entry(x % 11).1 ^= true;
        }
        let Moments { m2, .. } = ring.into_iter().copied().fold(Moments::default(), Moments::with);
        counts.0.iter().fold(m2.round() as u64, |h, slot| {
            if let &Slot::Full(k, (n, odd)) = slot {
                h.wrapping_mul(131) ^ (k as u64 + n as u64 * 16 + odd as u64)
            } else {
                h
            }
        })
    }
}
