use kernel_runtime::prelude::*;

/// Generic heap sort with a comparison closure, then a binary search.
#[device]
pub mod heap_sort {
    use core::cmp::Ordering;

    #[derive(Clone, Copy, PartialEq, Default)]
    struct Job {
        priority: i8,
        deadline: u16,
        id: u8,
    }

    fn sift_down<T>(heap: &mut [T], mut root: usize, compare: &impl Fn(&T, &T) -> Ordering) {
        loop {
            let mut child = 2 * root + 1;
            if child + 1 < heap.len() && compare(&heap[child], &heap[child + 1]).is_lt() {
                child += 1;
            }
            match heap.get(child) {
                Some(larger) if compare(&heap[root], larger) == Ordering::Less => {
                    heap.swap(root, child)
                }
                _ => return,
            }
            root = child;
        }
    }

    fn sort_by<T, F>(items: &mut [T], compare: F)
    where
        F: Fn(&T, &T) -> Ordering,
    {
        for root in (0..items.len() / 2).rev() {
            sift_down(items, root, &compare);
        }
        for end in (1..items.len()).rev() {
            items.swap(0, end);
            sift_down(&mut items[..end], 0, &compare);
        }
    }

    const fn powers<const N: usize>(base: u32) -> [u32; N] {
        let (mut table, mut i) = ([1u32; N], 1);
        while i < N {
            table[i] = table[i - 1].wrapping_mul(base);
            i += 1;
        }
        table
    }
    const WEIGHTS: [u32; 32] = powers(33);

    pub fn run(a: u32, b: u32) -> u32 {
        let mut seed = a ^ 0x9e37_79b9;
        let mut next = || {
            seed = seed.wrapping_mul(747_796_405).wrapping_add(b | 1);
            seed ^ seed >> 15
        };
        let mut jobs = [Job::default(); 32];
        let jobs = &mut jobs[..(b % 33) as usize];
        for (id, job) in jobs.iter_mut().enumerate() {
            *job = Job { priority: next() as i8 >> 5, deadline: next() as u16, id: id as u8 };
        }
        sort_by(jobs, |x, y| y.priority.cmp(&x.priority).then(x.deadline.cmp(&y.deadline)));
        let urgent = jobs.iter().position(|job| job.priority < 0).unwrap_or(jobs.len());
        let late = jobs.windows(2).filter(|pair| pair[0].deadline > pair[1].deadline).count();
        let order = jobs
            .iter()
            .zip(WEIGHTS)
            .fold(next(), |hash, (job, w)| hash ^ w.wrapping_mul(job.id.into()));
        order.wrapping_add((urgent << 8 | late) as u32)
    }
}
