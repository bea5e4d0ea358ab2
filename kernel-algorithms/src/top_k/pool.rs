//! The entries that may be among a group's best `k`, in group memory.
//!
//! An entry joins unless it is below a floor. When the pool would overflow, a radix selection raises the
//! floor until little more than `k` are left, and after that few pass.

use kernel_runtime::prelude::*;

pub use self::code::{Pool, THREADS};

#[device]
mod code {
    use core::sync::atomic::AtomicU32;
    use core::sync::atomic::Ordering::Relaxed;

    use kernel_runtime::prelude::*;

    use crate::bits::Bits;
    use crate::operator::Operator;
    use crate::top_k::entry::{Best, Entry};

    /// One for each value of a digit.
    pub const THREADS: usize = 256;
    /// To count an entry in one of these, which nothing reads, is quicker than to branch around it.
    const SPARE_COUNTS: usize = 32;

    /// All the methods but `get` are collectives.
    pub struct Pool<K: 'static> {
        entries: &'static mut [Entry<K>],
        /// The next free entry.
        next: &'static AtomicU32,
        len: u32,
        floor: Entry<K>,
    }

    impl<K: Bits> Pool<K> {
        pub fn new(room: usize) -> Self {
            let next = group::shared::<AtomicU32>();
            if group::thread() == 0 {
                next.store(0, Relaxed);
            }
            let floor = Entry { rank: K::narrow(0), earliness: 1 };
            Pool { entries: group::shared_slice(room), next, len: 0, floor }
        }

        pub fn get(&self, at: u32) -> Entry<K> {
            let entry = self.entries.get(at as usize).filter(|_| at < self.len);
            entry.copied().unwrap_or(Entry::none())
        }

        fn set(&mut self, at: u32, entry: Entry<K>) {
            if let Some(place) = self.entries.get_mut(at as usize) {
                *place = entry;
            }
        }

        /// Adds those of each thread's entries that reach the floor. If the pool would then hold more than
        /// `limit`, it is first raised to leave from `k` to `kept`.
        pub fn offer<const N: usize>(
            &mut self,
            own: &[Entry<K>; N],
            limit: u32,
            [k, kept]: [u32; 2],
        ) {
            let mut passing = self.passing(own);
            let mut len = self.len + group::reduce(passing.count_ones(), |a: u32, b: u32| a + b);
            if len > limit {
                len = self.raise_floor(own, passing, [k, kept]);
                self.drop_below_floor();
                passing = self.passing(own);
            }
            if passing != 0 {
                let mut at = self.next.fetch_add(passing.count_ones(), Relaxed);
                for (index, &entry) in own.iter().enumerate() {
                    loops::unroll();
                    if passing & 1 << index != 0 {
                        self.set(at, entry);
                        at += 1;
                    }
                }
            }
            self.len = len;
        }

        /// A bit for each entry that reaches the floor.
        fn passing<const N: usize>(&self, own: &[Entry<K>; N]) -> u32 {
            let mut passing = 0;
            for (index, &entry) in own.iter().enumerate() {
                loops::unroll();
                passing |= (!self.floor.beats(entry) as u32) << index;
            }
            passing
        }

        /// Sets the floor to the leading digits of the `k`th best entry, as many as leave at most `kept`.
        /// Gives how many they leave.
        fn raise_floor<const N: usize>(
            &mut self,
            own: &[Entry<K>; N],
            passing: u32,
            [k, kept]: [u32; 2],
        ) -> u32 {
            let counts = group::shared::<[AtomicU32; THREADS + SPARE_COUNTS]>();
            let found = group::shared::<[u32; 3]>();
            let (thread, zero) = (group::thread(), Entry::<K>::none());
            let (mut floor, mut known, mut above, mut shift) = (zero, zero, 0, K::WIDTH + 32);
            loop {
                shift -= 8;
                counts[thread].store(0, Relaxed);
                counts[THREADS + thread % SPARE_COUNTS].store(0, Relaxed);
                group::barrier();
                let count = |entry: Entry<K>, is_passing: bool| {
                    let is_open = is_passing
                        & (entry.rank & known.rank == floor.rank)
                        & (entry.earliness & known.earliness == floor.earliness);
                    let (digit, spare) = (digit(entry, shift), THREADS + thread % SPARE_COUNTS);
                    counts[if is_open { digit } else { spare }].fetch_add(1, Relaxed);
                };
                for (index, &entry) in own.iter().enumerate() {
                    loops::unroll();
                    count(entry, passing & 1 << index != 0);
                }
                for at in (thread as u32..self.len).step_by(THREADS) {
                    count(self.get(at), true);
                }
                group::barrier();
                let digit = THREADS - 1 - thread;
                let count = counts[digit].load(Relaxed);
                let through = above + group::inclusive_scan(count, |a: u32, b: u32| a + b);
                if (through - count < k) & (k <= through) {
                    *found = [digit as u32, through - count, through];
                }
                group::barrier();
                let [digit, better, left] = group::broadcast(*found, 0);
                (floor, known) = (with_digit(floor, shift, digit), with_digit(known, shift, 0xff));
                above = better;
                if (left <= kept) | (shift == 0) {
                    self.floor = Best.combine(self.floor, floor);
                    return left;
                }
            }
        }

        /// An entry never moves past the round that read it.
        fn drop_below_floor(&mut self) {
            if group::thread() == 0 {
                self.next.store(0, Relaxed);
            }
            for round in (0..self.len).step_by(THREADS) {
                let at = round + group::thread() as u32;
                let entry = self.get(at);
                group::barrier();
                if (at < self.len) & !self.floor.beats(entry) {
                    self.set(self.next.fetch_add(1, Relaxed), entry);
                }
            }
            group::barrier();
        }

        /// Puts the best first.
        pub fn sort(&mut self) {
            if self.len as usize <= THREADS {
                self.sort_by_counting()
            } else {
                self.sort_by_network()
            }
        }

        fn sort_by_counting(&mut self) {
            let (thread, mut place) = (group::thread() as u32, 0);
            let (own, is_held) = (self.get(thread), thread < self.len);
            if is_held {
                for other in self.entries.iter().take(self.len as usize) {
                    place += other.beats(own) as u32;
                }
            }
            group::barrier();
            if is_held {
                self.set(place, own);
            }
            group::barrier();
        }

        /// It is bitonic, and its comparisons all go one way. So what is past the end stays there.
        fn sort_by_network(&mut self) {
            let (size, mut run) = (self.len.next_power_of_two(), 1);
            while run < size {
                let mut step = run;
                while step > 0 {
                    for pair in (group::thread() as u32..size / 2).step_by(THREADS) {
                        let first = pair + (pair & !(step - 1));
                        let second = first ^ if step == run { 2 * step - 1 } else { step };
                        let (a, b) = (self.get(first), self.get(second));
                        if b.beats(a) {
                            self.set(first, b);
                            self.set(second, a);
                        }
                    }
                    group::barrier();
                    step /= 2;
                }
                run *= 2;
            }
        }
    }

    /// The byte at `shift` of an entry, seen as one number with the rank above the earliness.
    fn digit<K: Bits>(entry: Entry<K>, shift: u32) -> usize {
        let word = if shift >= 32 { entry.rank } else { K::narrow(entry.earliness as u64) };
        word.digit(if shift >= 32 { shift - 32 } else { shift })
    }

    /// Sets that byte, which was zero.
    fn with_digit<K: Bits>(mut entry: Entry<K>, shift: u32, digit: u32) -> Entry<K> {
        if shift >= 32 {
            entry.rank = entry.rank ^ K::narrow(digit as u64) << (shift - 32);
        } else {
            entry.earliness |= digit << shift;
        }
        entry
    }
}
