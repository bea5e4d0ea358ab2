use kernel_runtime::prelude::*;

#[device]
pub mod slice_changes {

    pub fn run(a: u64, b: u64) -> u64 {
        let mut hash = 0u64;
        let mut mix =
            |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut data: [u8; 40] = core::array::from_fn(|i| (a >> i ^ b >> (i / 2)) as u8);
        let n = b as usize % 9;
        data.swap(n, 20);
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data[n..].reverse();
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data.rotate_left(n);
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data.rotate_right(11);
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data.copy_within(2..12, n);
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data[..n].fill(7);
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data[n..n + 8].copy_from_slice(&b.to_be_bytes());
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data.chunks_mut(n + 1).for_each(|part| part[0] ^= 5);
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data.iter_mut().step_by(3).for_each(|v| *v /= 2);
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data.sort_by_key(|v| v % 5);
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data[n..].sort_by(|x, y| y.cmp(x));
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        data.sort_unstable();
        mix(data.iter().fold(0u32, |h, &v| h.rotate_left(3) ^ v as u32) as u64);
        mix(data.binary_search(&(a as u8)).ok().map_or(7, |v| v as u64));
        mix(data.partition_point(|&v| v < b as u8) as u64);
        mix(data.map(|v| v / 2)[n] as u64);
        hash
    }
}
