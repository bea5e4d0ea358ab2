use kernel_runtime::prelude::*;

#[device]
pub mod slice_borrows {

    pub fn run(a: u64, b: u64) -> u64 {
        let mut hash = 0u64;
        let mut mix =
            |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut data = a.to_le_bytes();
        let mut other = b.to_le_bytes();
        let n = b as usize % 4 + 1;
        *data.first_mut().unwrap() ^= 1;
        *data.last_mut().unwrap() ^= 2;
        *data.get_mut(n).unwrap() ^= 4;
        mix(u64::from_le_bytes(data) as u64);
        data.split_first_mut().unwrap().1.reverse();
        data.split_last_mut().unwrap().1.reverse();
        mix(u64::from_le_bytes(data) as u64);
        data.first_chunk_mut::<3>().unwrap().reverse();
        data.split_last_chunk_mut::<3>().unwrap().0.reverse();
        mix(u64::from_le_bytes(data) as u64);
        data.split_at_mut(n).1.reverse();
        data.as_chunks_mut::<2>().0.reverse();
        data.as_rchunks_mut::<3>().1.as_flattened_mut().reverse();
        mix(u64::from_le_bytes(data) as u64);
        data.chunks_exact_mut(n).for_each(|part| part.reverse());
        mix(u64::from_le_bytes(data) as u64);
        data.rchunks_mut(n).for_each(|part| part.reverse());
        mix(u64::from_le_bytes(data) as u64);
        data.rchunks_exact_mut(n).for_each(|part| part.reverse());
        mix(u64::from_le_bytes(data) as u64);
        data.split_mut(|v| *v > 200).for_each(|part| part.reverse());
        mix(u64::from_le_bytes(data) as u64);
        data.rsplit_mut(|v| *v > 150).for_each(|part| part.reverse());
        mix(u64::from_le_bytes(data) as u64);
        data.splitn_mut(n, |v| *v > 99).for_each(|part| part.reverse());
        mix(u64::from_le_bytes(data) as u64);
        data.split_inclusive_mut(|v| *v > 200).for_each(|part| part.reverse());
        mix(u64::from_le_bytes(data) as u64);
        data.chunk_by_mut(|x, y| x < y).for_each(|part| part.reverse());
        mix(u64::from_le_bytes(data) as u64);
        data.swap_with_slice(&mut other);
        data.make_ascii_uppercase();
        mix(u64::from_le_bytes(data) as u64);
        if let Ok([x, y]) = data.get_disjoint_mut([n, a as usize % 9]) {
            core::mem::swap(x, y);
        }
        mix(u64::from_le_bytes(data) as u64);
        data[..4].clone_from_slice(&other[4..]);
        *data.each_mut()[n] ^= 8;
        mix(u64::from_le_bytes(data) as u64);
        mix(*data.select_nth_unstable(n).1 as u64);
        mix(<[u8; 2]>::try_from(&other[..n]).map_or(0, u16::from_le_bytes) as u64);
        hash
    }
}
