use kernel_runtime::prelude::*;

#[device]
pub mod slice_parts {

    pub fn run(a: u64, b: u64) -> u64 {
        let mut hash = 0u64;
        let mut mix =
            |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let data = a.to_le_bytes();
        let s = &data[..b as usize % 9];
        let n = (b >> 8) as usize % 4 + 1;
        for part in s.chunks(n) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.chunks(n).rev() {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.chunks_exact(n) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.rchunks(n) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.rchunks_exact(n) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.windows(n) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.array_windows::<2>() {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.as_chunks::<3>().0 {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.as_rchunks::<3>().1 {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.split(|v| *v > 170) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.rsplit(|v| *v > 170) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.splitn(n, |v| *v > 170) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.rsplitn(n, |v| *v > 170) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.split_inclusive(|v| *v > 170) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for part in s.chunk_by(|x, y| x < y) {
            mix(part.iter().fold(1, |h, &v| h << 5 ^ v as u64));
        }
        for (front, back) in s.chunks_exact(n).zip(s.rchunks(2)).take(3) {
            mix((front[0] ^ back[0]) as u64);
        }
        let mut copy = data;
        copy.chunks_mut(n).take(2).for_each(|part| part[0] ^= 1);
        copy.rchunks_mut(n).rev().skip(1).for_each(|part| part[0] ^= 2);
        copy.chunks_exact_mut(n).into_remainder().fill(3);
        copy.rchunks_exact_mut(n).zip(4..6).for_each(|(part, v)| part[0] ^= v);
        copy.rchunks_exact_mut(n).into_remainder().reverse();
        mix(u64::from_le_bytes(copy));
        mix(s.first().copied().map_or(7, |v| v as u64));
        mix(s.last().copied().map_or(7, |v| v as u64));
        mix(s.get(n).copied().map_or(7, |v| v as u64));
        mix(s.get(n..).map(|part| part.len()).map_or(7, |v| v as u64));
        mix(s.get(1..=n).map(|part| part.len()).map_or(7, |v| v as u64));
        mix(s.get(..n).map(|part| part.len()).map_or(7, |v| v as u64));
        mix(s.first_chunk::<3>().map(|part| part.len()).map_or(7, |v| v as u64));
        mix(s.strip_prefix(&data[..n]).map(|part| part.len()).map_or(7, |v| v as u64));
        mix(s.contains(&0) as u64);
        mix(s.starts_with(&data[..n]) as u64);
        mix(s.ends_with(&[0]) as u64);
        mix(s.is_sorted() as u64);
        mix(s.cmp(&data[n..]) as u64);
        mix(s.chunks_exact(n).remainder().len() as u64);
        mix(s.trim_ascii().len() as u64);
        hash
    }
}
