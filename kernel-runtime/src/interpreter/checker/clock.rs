//! Vector clocks that share their structure.
//!
//! When a million threads take one lock in turn, each learns of all those before it. As persistent
//! binary tries, their clocks differ in one path each, and a join skips whatever they share.

use std::sync::Arc;

/// A time for each key below `2^63`. A key that was never raised has time 0.
#[derive(Clone, Default)]
pub struct Clock(Option<Arc<Node>>);

/// The keys that equal `prefix` in all but their lowest `free` bits.
struct Node {
    prefix: u64,
    free: u32,
    content: Content,
}

enum Content {
    Time(u32),
    /// Split by the highest free bit.
    Halves([Arc<Node>; 2]),
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, key: u64) -> u32 {
        let mut next = self.0.as_deref();
        while let Some(node) = next.filter(|node| node.covers(key)) {
            match &node.content {
                Content::Time(time) => return *time,
                Content::Halves(halves) => next = Some(&halves[node.half_of(key)]),
            }
        }
        0
    }

    /// Makes a key's time at least `time`.
    pub fn raise(&mut self, key: u64, time: u32) {
        if self.get(key) < time {
            self.join(&Clock(Some(Arc::new(Node {
                prefix: key,
                free: 0,
                content: Content::Time(time),
            }))));
        }
    }

    /// Takes the later time for each key.
    pub fn join(&mut self, other: &Clock) {
        self.0 = match (&self.0, &other.0) {
            (Some(own), Some(other)) => Some(join(own, other).0),
            (own, other) => own.as_ref().or(other.as_ref()).cloned(),
        };
    }
}

impl Node {
    fn covers(&self, key: u64) -> bool {
        (self.prefix ^ key) >> self.free == 0
    }

    fn half_of(&self, key: u64) -> usize {
        (key >> (self.free - 1) & 1) as usize
    }
}

/// Gives the join, and whether it equals each operand. It is then that operand itself, so that
/// sharing lasts. Of two equal nodes it is always the same one, so that copies die out.
fn join(a: &Arc<Node>, b: &Arc<Node>) -> (Arc<Node>, [bool; 2]) {
    if Arc::ptr_eq(a, b) {
        return (Arc::clone(a), [true; 2]);
    }
    if a.free < b.free {
        let (node, [is_b, is_a]) = join(b, a);
        return (node, [is_a, is_b]);
    }
    let branch =
        |free, halves| Arc::new(Node { prefix: a.prefix, free, content: Content::Halves(halves) });
    if !a.covers(b.prefix) {
        let halves = if a.prefix < b.prefix { [a, b] } else { [b, a] }.map(Arc::clone);
        return (branch((a.prefix ^ b.prefix).ilog2() + 1, halves), [false; 2]);
    }
    let (halves, equals) = match (&a.content, &b.content) {
        (Content::Halves(of_a), Content::Halves(of_b)) if a.free == b.free => {
            let ((low, low_is), (high, high_is)) =
                (join(&of_a[0], &of_b[0]), join(&of_a[1], &of_b[1]));
            (Some([low, high]), [low_is[0] && high_is[0], low_is[1] && high_is[1]])
        }
        (Content::Halves(of_a), _) => {
            let (mut halves, half) = (of_a.clone(), a.half_of(b.prefix));
            let (joined, [is_a, _]) = join(&of_a[half], b);
            halves[half] = joined;
            (Some(halves), [is_a, false])
        }
        (Content::Time(of_a), Content::Time(of_b)) => (None, [of_a >= of_b, of_b >= of_a]),
        (Content::Time(_), Content::Halves(_)) => {
            unreachable!("`a` has at least as many free bits")
        }
    };
    let node = match (equals, halves) {
        ([true, true], _) => Arc::clone(if Arc::as_ptr(a) < Arc::as_ptr(b) { a } else { b }),
        ([false, false], Some(halves)) => branch(a.free, halves),
        ([is_a, _], _) => Arc::clone(if is_a { a } else { b }),
    };
    (node, equals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_agree_with_arrays() {
        const KEYS: usize = 40;
        let key = |index: usize| (index as u64).pow(11);
        let mut clocks: [(Clock, [u32; KEYS]); 6] =
            std::array::from_fn(|_| (Clock::default(), [0; KEYS]));
        let mut state = 7u64;
        let mut below = |end: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            (state >> 33) as usize % end
        };
        for step in 0..3000 {
            let (other, other_times) = clocks[below(6)].clone();
            let (clock, times) = &mut clocks[below(6)];
            match below(8) {
                0 => (*clock, *times) = (Clock::default(), [0; KEYS]),
                1 | 2 => {
                    clock.join(&other);
                    *times = std::array::from_fn(|i| times[i].max(other_times[i]));
                }
                _ => {
                    let (index, time) = (below(KEYS), below(step + 1) as u32);
                    clock.raise(key(index), time);
                    times[index] = times[index].max(time);
                }
            }
            assert_eq!(std::array::from_fn(|i| clock.get(key(i))), *times);
        }
    }
}
