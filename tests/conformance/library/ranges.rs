use kernel_runtime::prelude::*;

#[device]
pub mod ranges {
    use core::cell::Cell;
    use core::ops::{Bound, ControlFlow, RangeBounds};
    use core::{cmp, mem};

    pub fn run(a: u64, b: u64) -> u64 {
        let mut hash = 0u64;
        let mut mix =
            |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (x, y) = (a as i8, b as i8);
        let cell = Cell::new(x);
        let mut slot = Some(y);
        mix((x..y).contains(&3) as u64);
        mix((x..=y).contains(&3) as u64);
        mix((x..).contains(&3) as u64);
        mix((..y).contains(&3) as u64);
        mix((..=y).contains(&3) as u64);
        mix((x..y).is_empty() as u64);
        mix((x..=y).len() as u64);
        mix((Bound::Excluded(x), Bound::Included(y)).contains(&3) as u64);
        mix((x..y).nth(a as usize % 300).map_or(7, |v| v as u64));
        mix((x..=y).nth_back(b as usize % 300).map_or(7, |v| v as u64));
        mix((x..=y)
            .try_for_each(|v| {
                if v % 7 == 0 { ControlFlow::Break(v) } else { ControlFlow::Continue(()) }
            })
            .break_value()
            .map_or(7, |v| v as u64));
        mix(cmp::min_by_key(x, y, |v| v / 64) as u64);
        mix(cmp::max_by_key(x, y, |v| v / 64) as u64);
        mix(cmp::max_by(x, y, |p, q| (p / 64).cmp(&(q / 64))) as u64);
        mix(mem::discriminant(&slot).eq(&mem::discriminant(&x.checked_add(y))) as u64);
        mix(mem::size_of::<[u16; 3]>() as u64);
        mix(mem::take(&mut slot).map_or(7, |v| v as u64));
        mix(slot.replace(x).map_or(7, |v| v as u64));
        cell.update(|v| v / 2);
        mix(cell.replace(y) as u64);
        mix(cell.take() as u64);
        mix(cell.get() as u64);
        hash
    }
}
