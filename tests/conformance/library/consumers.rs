use kernel_runtime::prelude::*;

#[device]
pub mod consumers {

    pub fn run(a: u64, b: u64) -> u64 {
        let mut hash = 0u64;
        let mut mix =
            |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let data = a.to_le_bytes();
        let s = &data[..b as usize % 9];
        let n = (b >> 8) as usize % 4 + 1;
        let it = || s.iter().map(|&v| u32::from(v));
        mix(it().last().map_or(7, |v| v as u64));
        mix(it().nth(n).map_or(7, |v| v as u64));
        mix(it().nth_back(n).map_or(7, |v| v as u64));
        mix(it().min().map_or(7, |v| v as u64));
        mix(it().max().map_or(7, |v| v as u64));
        mix(it().max_by_key(|v| v % 3).map_or(7, |v| v as u64));
        mix(it().min_by_key(|v| v % 3).map_or(7, |v| v as u64));
        mix(it().max_by(|x, y| y.cmp(x)).map_or(7, |v| v as u64));
        mix(it().reduce(|x, y| x ^ y).map_or(7, |v| v as u64));
        mix(it().find(|v| *v > 99).map_or(7, |v| v as u64));
        mix(it().rfind(|v| *v > 99).map_or(7, |v| v as u64));
        mix(it().find_map(|v| v.checked_sub(99)).map_or(7, |v| v as u64));
        mix(it().position(|v| v > 99).map_or(7, |v| v as u64));
        mix(it().rposition(|v| v > 99).map_or(7, |v| v as u64));
        mix(it().try_fold(1, u32::checked_mul).map_or(7, |v| v as u64));
        mix(it().peekable().next_if(|v| *v > 99).map_or(7, |v| v as u64));
        mix(it().count() as u64);
        mix(it().len() as u64);
        mix(it().sum::<u32>() as u64);
        mix(it().take(3).product::<u32>() as u64);
        mix(it().rfold(0, |h, v| h * 3 + v) as u64);
        mix(it().all(|v| v > 9) as u64);
        mix(it().any(|v| v > 200) as u64);
        mix(it().is_sorted() as u64);
        mix(it().eq(it().rev()) as u64);
        mix(it().lt(it().rev()) as u64);
        mix(it().cmp(it().skip(1)) as u64);
        hash
    }
}
