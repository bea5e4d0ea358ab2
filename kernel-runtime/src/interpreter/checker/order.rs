//! Which accesses happen before which, by Rust's memory model and by barriers.
//!
//! Threads are numbered group by group, and a thread of a plain kernel is a group of its own. Those
//! that run together, a *cohort*, count time together. It advances at each barrier and release.

use super::clock::Clock;

/// When a thread did something. Time 0 is never.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub thread: u64,
    pub time: u32,
}

pub struct Order {
    group_size: u64,
    /// That of the subgroups which have had a barrier.
    subgroup_size: u64,
    /// The number of the cohort's first thread.
    first: u64,
    cohort: Vec<Thread>,
    now: u32,
    /// The time of the group's last barrier.
    barrier: u32,
    /// Whether any thread has had [`Thread::has_news`].
    group_has_news: bool,
}

/// Each clock says before which time a thread's accesses are known to be done, or a whole subgroup's or group's.
#[derive(Clone, Default)]
struct Thread {
    acquired: Clock,
    /// What the thread's relaxed loads have seen, for an acquire fence to take.
    observed: Clock,
    /// What its last release fence gathered, for relaxed stores to publish.
    fenced: Clock,
    /// Whether, since its last release, it has made an access that another thread may need to come
    /// after. Leaving the other threads out keeps the clocks of a histogram with `SeqCst` counters empty.
    has_news: bool,
}

fn thread_key(thread: u64) -> u64 {
    thread << 2
}

impl Order {
    pub fn new(group_size: u64) -> Order {
        Order {
            group_size,
            subgroup_size: 1,
            first: 0,
            cohort: Vec::new(),
            now: 1,
            barrier: 0,
            group_has_news: false,
        }
    }

    /// Starts a cohort: a group, or consecutive threads of a plain kernel.
    pub fn begin(&mut self, first: u64, threads: usize) {
        (self.first, self.now, self.barrier) = (first, 1, 0);
        self.group_has_news = false;
        self.cohort.clear();
        self.cohort.resize(threads, Thread::default());
    }

    /// The present, for the cohort's thread with this index.
    pub fn moment(&self, member: usize) -> Moment {
        Moment { thread: self.first + member as u64, time: self.now }
    }

    /// Whether `earlier` happens before what `member` does now. It does if it never was.
    #[inline]
    pub fn precedes(&self, earlier: Moment, member: usize) -> bool {
        let Moment { thread, time } = earlier;
        let acquired = &self.cohort[member].acquired;
        time == 0
            || thread == self.first + member as u64
            || (thread >= self.first && time < self.barrier)
            || (!acquired.is_empty()
                && [thread_key(thread), self.subgroup_key(thread), self.group_key(thread)]
                    .iter()
                    .any(|&key| time < acquired.get(key)))
    }

    /// Has the thread's later releases publish what it has done.
    pub fn note_news(&mut self, member: usize) {
        (self.cohort[member].has_news, self.group_has_news) = (true, true);
    }

    pub fn barrier(&mut self) {
        self.barrier = self.tick();
        let mut all = Clock::default();
        self.cohort.iter().for_each(|thread| all.join(&thread.acquired));
        if !all.is_empty() {
            self.cohort.iter_mut().for_each(|thread| thread.acquired = all.clone());
        }
    }

    /// The `members` of one subgroup of `size` have met.
    pub fn subgroup_barrier(&mut self, members: &[usize], size: usize) {
        self.subgroup_size = size as u64;
        let mut all = Clock::default();
        members.iter().for_each(|&member| all.join(&self.cohort[member].acquired));
        all.raise(self.subgroup_key(self.first + members[0] as u64), self.tick());
        members.iter().for_each(|&member| self.cohort[member].acquired = all.clone());
    }

    /// An atomic load has read a value that was `published` with this.
    pub fn observe(&mut self, member: usize, published: &Clock, acquires: bool) {
        let thread = &mut self.cohort[member];
        if acquires { &mut thread.acquired } else { &mut thread.observed }.join(published);
    }

    /// What an atomic store publishes.
    pub fn publish(&mut self, member: usize, releases: bool) -> Clock {
        if !releases {
            return self.cohort[member].fenced.clone();
        }
        let (mut clock, thread) =
            (self.cohort[member].acquired.clone(), self.first + member as u64);
        if self.group_has_news {
            clock.raise(self.group_key(thread), self.barrier);
        }
        if std::mem::take(&mut self.cohort[member].has_news) {
            clock.raise(thread_key(thread), self.tick());
            self.cohort[member].acquired = clock.clone();
        }
        clock
    }

    pub fn fence(&mut self, member: usize, acquires: bool, releases: bool) {
        if acquires {
            let observed = std::mem::take(&mut self.cohort[member].observed);
            self.observe(member, &observed, true);
        }
        if releases {
            self.cohort[member].fenced = self.publish(member, true);
        }
    }

    fn group_key(&self, thread: u64) -> u64 {
        (thread / self.group_size) << 2 | 1
    }

    fn subgroup_key(&self, thread: u64) -> u64 {
        (thread - thread % self.group_size % self.subgroup_size) << 2 | 2
    }

    fn tick(&mut self) -> u32 {
        self.now =
            self.now.checked_add(1).expect("the checker counts at most 2^32 barriers in a group");
        self.now
    }
}
