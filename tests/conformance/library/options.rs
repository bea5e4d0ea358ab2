use kernel_runtime::prelude::*;

#[device]
pub mod options {
    use core::cmp::{Ordering, Reverse};
    use core::num::{Saturating, Wrapping};

    pub fn run(a: u64, b: u64) -> u64 {
        let mut hash = 0u64;
        let mut mix =
            |v: u64| hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let x = (a & 1 == 0).then_some(a as u8);
        let mut y = (b & 1 == 0).then(|| b as u8 / 2);
        let r = x.ok_or(b as i8);
        mix(x.or(y).map_or(7, |v| v as u64));
        mix(x.xor(y).map_or(7, |v| v as u64));
        mix(x.and(y).map_or(7, |v| v as u64));
        mix(x.or_else(|| y).map_or(7, |v| v as u64));
        mix(x.and_then(|v| v.checked_add(99)).map_or(7, |v| v as u64));
        mix(x.filter(|v| *v > 9).map_or(7, |v| v as u64));
        mix(x.max(y).map_or(7, |v| v as u64));
        mix(x.as_ref().copied().map_or(7, |v| v as u64));
        mix(x.zip(y).unzip().1.map_or(7, |v| v as u64));
        mix(x.map(Some).flatten().map_or(7, |v| v as u64));
        mix(x.is_some() as u64);
        mix(x.is_none_or(|v| v > 9) as u64);
        mix(x.is_some_and(|v| v > 9) as u64);
        mix(x.unwrap_or(3) as u64);
        mix(x.unwrap_or_default() as u64);
        mix(x.map_or_else(|| 1, |v| v / 2) as u64);
        mix(x.as_slice().len() as u64);
        mix(x.iter().count() as u64);
        mix(x.cmp(&y) as u64);
        mix(y.take_if(|v| *v > 50).map_or(7, |v| v as u64));
        mix(y.replace(4).map_or(7, |v| v as u64));
        mix(y.take().map_or(7, |v| v as u64));
        mix(*y.get_or_insert(5) as u64);
        mix(r.ok().map_or(7, |v| v as u64));
        mix(r.err().map_or(7, |v| v as u64));
        mix(r.map(|v| v / 3).ok().map_or(7, |v| v as u64));
        mix(r.map_err(|e| e / 3).err().map_or(7, |v| v as u64));
        mix(r.map(Some).transpose().and_then(Result::ok).map_or(7, |v| v as u64));
        mix(r.is_ok() as u64);
        mix(r.is_err_and(|e| e < 0) as u64);
        mix(r.unwrap_or(2) as u64);
        mix(r.unwrap_or_else(i8::unsigned_abs) as u64);
        mix([x, y]
            .into_iter()
            .map(|v| v.map(u32::from))
            .sum::<Option<u32>>()
            .map_or(7, |v| v as u64));
        mix(Reverse(a).cmp(&Reverse(b)).then(Ordering::Less).reverse() as u64);
        mix((Wrapping(a) * Wrapping(b) - Wrapping(3)).0 as u64);
        let wrapped = [Wrapping(a), Wrapping(b), Wrapping(3)];
        mix(wrapped.iter().sum::<Wrapping<_>>().0 as u64);
        mix(wrapped.iter().product::<Wrapping<_>>().0 as u64);
        mix(wrapped.into_iter().product::<Wrapping<_>>().0 as u64);
        let saturated = [Saturating(a as u8), Saturating(b as u8 % 16), Saturating(3)];
        mix(saturated.iter().sum::<Saturating<u8>>().0 as u64);
        mix(saturated.into_iter().product::<Saturating<u8>>().0 as u64);
        mix((Saturating(a as i8) + Saturating(b as i8)).0 as u64);
        hash
    }
}
