//! A matching engine: a hash map with entries, an arena of linked nodes, and errors that convert.

use kernel_runtime::prelude::*;

#[device]
pub mod order_book {
    use std::cmp::{self, Ordering, Reverse};
    use std::hash::{Hash, Hasher};
    use std::num::{NonZeroU8, TryFromIntError};
    use std::{iter, mem};

    #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
    #[repr(i8)]
    enum Side {
        Buy = 1,
        Sell = -1,
    }

    #[derive(Debug)]
    #[non_exhaustive]
    enum Error {
        Full { capacity: usize },
        Empty,
        Range(TryFromIntError),
    }

    impl From<TryFromIntError> for Error {
        fn from(error: TryFromIntError) -> Self {
            Self::Range(error)
        }
    }

    type Result<T = (), E = Error> = std::result::Result<T, E>;

    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    struct Order {
        side: Side,
        price: i8,
        size: NonZeroU8,
    }

    impl TryFrom<u16> for Order {
        type Error = Error;

        fn try_from(bits: u16) -> Result<Self> {
            let [price, rest] = bits.to_be_bytes();
            Ok(Order {
                side: if rest & 1 == 0 { Side::Buy } else { Side::Sell },
                price: (price / 2 + 3).try_into()?,
                size: NonZeroU8::new(rest >> 4).ok_or(Error::Empty)?,
            })
        }
    }

    impl Ord for Order {
        fn cmp(&self, other: &Self) -> Ordering {
            let key = |order: &Self| (order.price * order.side as i8, Reverse(order.size));
            key(self).cmp(&key(other)).then_with(|| (self.side as i8).cmp(&(other.side as i8)))
        }
    }

    impl PartialOrd for Order {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    struct Fnv(u64);

    impl Hasher for Fnv {
        fn finish(&self) -> u64 {
            self.0
        }

        fn write(&mut self, bytes: &[u8]) {
            bytes
                .iter()
                .for_each(|&byte| self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0193));
        }
    }

    struct Map<K, V, const N: usize>([Option<(K, V)>; N]);

    impl<K: Hash + Eq, V, const N: usize> Map<K, V, N> {
        fn new() -> Self {
            Self([const { None }; N])
        }

        fn entry(&mut self, key: K) -> Result<&mut V>
        where
            V: Default,
        {
            let mut hasher = Fnv(0x811c_9dc5);
            key.hash(&mut hasher);
            let home = hasher.finish() as usize % N;
            let slot = (home..N)
                .chain(0..home)
                .find(|&at| self.0[at].as_ref().is_none_or(|(own, _)| *own == key))
                .ok_or(Error::Full { capacity: N })?;
            Ok(&mut self.0[slot].get_or_insert_with(|| (key, V::default())).1)
        }

        fn values(&self) -> impl DoubleEndedIterator<Item = &V> + '_ {
            self.0.iter().flatten().map(|(_, value)| value)
        }
    }

    #[derive(Default)]
    struct Book {
        nodes: [(Option<Order>, Option<u8>); 6],
        head: Option<u8>,
    }

    impl Book {
        fn insert(&mut self, order: Order) -> Result {
            let Some(free) = self.nodes.iter().position(|node| matches!(node, (None, _))) else {
                return Err(Error::Full { capacity: self.nodes.len() });
            };
            let before = self.walk().take_while(|&at| self.nodes[at].0 >= Some(order)).last();
            let link = before.map_or(&mut self.head, |at| &mut self.nodes[at].1);
            let next = link.replace(u8::try_from(free)?);
            self.nodes[free] = (order.into(), next);
            Ok(())
        }

        fn walk(&self) -> impl Iterator<Item = usize> + use<'_> {
            iter::successors(self.head, |&at| self.nodes[usize::from(at)].1).map(usize::from)
        }

        fn pop_if(&mut self, wanted: impl FnOnce(&mut Order) -> bool) -> Option<Order> {
            let (order, next) = &mut self.nodes[self.head? as usize];
            order.take_if(wanted).inspect(|_| self.head = mem::take(next))
        }
    }

    pub fn run(a: u64, b: u64) -> u64 {
        let (mut bids, mut asks) = <(Book, Book)>::default();
        let mut volume = Map::<(Side, i8), u32, 3>::new();
        let mut submit = |bits: u16| -> Result {
            let order @ Order { side, price, size } = bits.try_into()?;
            let (own, other) = match side {
                Side::Buy => (&mut bids, &mut asks),
                Side::Sell => (&mut asks, &mut bids),
            };
            match other.pop_if(|resting| (price - resting.price).signum() != -(side as i8)) {
                Some(resting) => {
                    *volume.entry((side, resting.price))? +=
                        cmp::min(size, resting.size).get() as u32
                }
                None => own.insert(order)?,
            }
            Ok(())
        };
        let words = [a, b]
            .into_iter()
            .flat_map(|word| (0..64).step_by(16).map(move |at| (word >> at) as u16));
        let penalty: usize = words
            .filter_map(|bits| submit(bits).err())
            .map(|error| match error {
                Error::Full { capacity } => capacity,
                Error::Empty => 100,
                Error::Range(..) => 1000,
            })
            .sum();
        let traded = volume.values().rev().fold(0, |sum, &size| sum * 31 + u64::from(size));
        traded << 32
            | (penalty + bids.walk().zip(1..).map(|(at, rank)| at * rank).sum::<usize>()) as u64
    }
}
