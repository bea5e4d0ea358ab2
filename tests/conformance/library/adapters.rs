use kernel_runtime::prelude::*;

#[device]
pub mod adapters {
    use core::iter;

    pub fn run(a: u64, b: u64) -> u64 {
        let mut hash = 0u64;
        let mut mix =
            |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let data = a.to_le_bytes();
        let s = &data[..b as usize % 9];
        let n = (b >> 8) as usize % 4 + 1;
        let it = || s.iter().copied();
        for v in it().rev() {
            mix(v as u64);
        }
        for v in it().skip(n) {
            mix(v as u64);
        }
        for v in it().take(n).rev() {
            mix(v as u64);
        }
        for v in it().step_by(n) {
            mix(v as u64);
        }
        for v in it().step_by(n).rev() {
            mix(v as u64);
        }
        for v in it().skip(n).rev() {
            mix(v as u64);
        }
        for v in it().map(|v| v / 3).step_by(n) {
            mix(v as u64);
        }
        for v in it().map(|v| v / 3).skip(n) {
            mix(v as u64);
        }
        for v in it().filter(|v| *v > 99) {
            mix(v as u64);
        }
        for v in it().filter_map(|v| v.checked_add(99)) {
            mix(v as u64);
        }
        for v in it().take_while(|v| *v > 40) {
            mix(v as u64);
        }
        for v in it().skip_while(|v| *v > 40) {
            mix(v as u64);
        }
        for v in it().map_while(|v| v.checked_sub(40)) {
            mix(v as u64);
        }
        for v in it().chain(1..4).rev() {
            mix(v as u64);
        }
        for v in it().zip(1..6).rev().map(|(x, y)| x ^ y) {
            mix(v as u64);
        }
        for v in it().enumerate().skip(1).rev().map(|(i, _)| i) {
            mix(v as u64);
        }
        for v in it().cycle().take(11) {
            mix(v as u64);
        }
        for v in it().fuse() {
            mix(v as u64);
        }
        for v in it().peekable() {
            mix(v as u64);
        }
        for v in it().flat_map(|v| v % 3..3) {
            mix(v as u64);
        }
        for v in it().map(|v| [v, 1]).flatten().rev() {
            mix(v as u64);
        }
        for v in it().scan(0, |t, v| {
            *t ^= v;
            Some(*t)
        }) {
            mix(v as u64);
        }
        for v in (250..=255u8).step_by(n) {
            mix(v as u64);
        }
        for v in (-128..127i8).step_by(n * 50).rev() {
            mix(v as u64);
        }
        for v in (n..).skip(2).take(3) {
            mix(v as u64);
        }
        for v in ('a'..='f').rev().skip(n) {
            mix(v as u64);
        }
        for v in iter::once(a as u8).chain(iter::repeat_n(3, n)) {
            mix(v as u64);
        }
        for v in iter::successors(Some(n), |v| v.checked_sub(2)) {
            mix(v as u64);
        }
        hash
    }
}
