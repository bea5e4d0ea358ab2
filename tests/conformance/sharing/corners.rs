//! Corners of rustc's order of evaluation, its namespaces and its lookup of methods.

use kernel_runtime::prelude::*;

use crate::linking::same;

#[device]
mod places {
    use core::ops::Index;

    struct Reader<'a, T: ?Sized> {
        now: &'a T,
        next: &'a T,
    }

    impl<T: ?Sized> Reader<'_, T> {
        fn flip(&mut self) -> usize {
            self.now = self.next;
            0
        }
    }

    fn generically<T: Index<usize, Output = u32>>(mut reader: Reader<T>) -> u32 {
        reader.now[reader.flip()]
    }

    pub fn flips(x: u32) -> u32 {
        let mut reader = Reader::<[u32]> { now: &[x], next: &[7, 8] };
        reader.now[reader.flip()] * 1000 + generically(Reader { now: &[x], next: &[9] })
    }

    #[allow(clippy::unnecessary_cast)]
    pub fn casts(x: u32) -> u32 {
        let pair = [x, 1];
        (pair as [u32; 2]).reverse();
        pair[0]
    }
}

#[test]
fn a_slice_is_read_after_its_index_and_a_cast_copies() {
    same!(|x| places::flips(x));
    same!(|x| places::casts(x));
}

#[device]
mod bounds {
    pub trait Base {
        fn bits(&self) -> u32 {
            32
        }
    }

    pub trait Source: Base {}

    impl<B: Base> Base for &mut B {}

    impl Base for u32 {
        fn bits(&self) -> u32 {
            24
        }
    }

    impl Source for u32 {}
}

/// `Base` is not in scope, so only the bound gives its method.
#[device]
fn bits_of<S: bounds::Source>(source: &mut S) -> u32 {
    source.bits()
}

#[device]
const T: usize = 4;

#[device]
fn tile<T: Copy>(value: T) -> usize {
    [value; T].len()
}

#[test]
fn a_parameter_has_its_own_bounds_and_hides_no_constant() {
    same!(|x| bits_of(&mut { x }) + tile(x) as u32);
}

#[device]
mod overrides {
    use core::cmp::{Ordering, Reverse};

    struct Total(u32);

    impl Clone for Total {
        fn clone(&self) -> Total {
            Total(self.0)
        }

        fn clone_from(&mut self, source: &Total) {
            self.0 += source.0;
        }
    }

    struct Capped;

    impl Iterator for Capped {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            None
        }

        fn max_by<F: FnMut(&u32, &u32) -> Ordering>(self, _: F) -> Option<u32> {
            Some(77)
        }
    }

    pub fn run(x: u32) -> u32 {
        let mut nested = [Reverse(Some(Ok::<_, Total>(Total(1))))];
        nested.clone_from(&[Reverse(Some(Ok(Total(x))))]);
        let [Reverse(Some(Ok(Total(inner))))] = nested else { return 0 };
        let mut row = [Total(10), Total(200)];
        row.fill(Total(x));
        inner + 3 * row[0].0 + 5 * row[1].0 + Capped.max().unwrap_or(0)
    }
}

#[test]
fn the_library_calls_the_overrides_that_std_does() {
    same!(|x| overrides::run(x));
}

#[device]
mod guards {
    use core::cell::Cell;

    pub fn run(x: u32) -> u32 {
        let next = |cell: &Cell<u32>| cell.replace(cell.get() + 3);
        match (Cell::new(x), 1) {
            (cell, 1) | (cell, _) if next(&cell) > 100 => cell.get(),
            (cell, _) => 10_000 + next(&cell),
        }
    }
}

#[test]
fn a_guard_changes_the_scrutinee_itself() {
    same!(|x| guards::run(x));
}

#[device]
mod expectations {
    use core::cmp::max;
    use core::ops::Deref;

    struct Map<F: Fn(f32) -> f32> {
        f: F,
    }

    struct Once<F: FnOnce() -> u32>(F);

    trait Step: Fn(u32) -> u32 {}

    impl<F: Fn(u32) -> u32> Step for F {}

    fn twice(step: impl Step, x: u32) -> u32 {
        step(step(x))
    }

    pub fn closures(mut x: u32) -> u32 {
        let map = Map { f: |v| v.sqrt() };
        let before = (map.f)(x as f32) as u32 + twice(|v| v.rotate_left(1), x);
        // Each call takes a copy.
        let once = Once(move || {
            x += 1;
            x
        });
        before + (once.0)() * 100 + (once.0)()
    }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct Job(u32, [u32; 2]);

    impl Deref for Job {
        type Target = [u32; 2];

        fn deref(&self) -> &[u32; 2] {
            &self.1
        }
    }

    pub fn coercions(x: u32) -> u32 {
        let (a, b) = (Job(9, [1, 1]), Job(1, [x, x]));
        let labelled = 'pick: {
            if x == 0 {
                break 'pick &[0u32, 0];
            }
            max(&a, &b)
        };
        (max(&a, &b) as &[u32; 2])[0] * 10_000 + labelled[0]
    }
}

#[test]
fn bounds_casts_and_breaks_guide_inference_as_far_as_in_rustc() {
    same!(|x| expectations::closures(x));
    same!(|x| expectations::coercions(x));
}
