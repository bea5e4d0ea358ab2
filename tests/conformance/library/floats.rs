//! The exact methods of `f32` and `f64`.

macro_rules! program {
    ($name:ident: $float:ident) => {
        pub mod $name {
            #[kernel_runtime::prelude::device]
            pub mod $name {
                pub fn run(a: u64, b: u64) -> u64 {
                    let mut hash = 0u64;
                    let mut mix = |v: u64| {
                        hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15)
                    };
                    let (x, y) = (a as i16 as $float / 8.0, (b as i8 | 1) as $float / 4.0);
                    let raw = $float::from_bits(a as _);
                    mix(x.abs().to_bits() as u64);
                    mix(x.floor().to_bits() as u64);
                    mix(x.ceil().to_bits() as u64);
                    mix(x.trunc().to_bits() as u64);
                    mix(x.round().to_bits() as u64);
                    mix(x.round_ties_even().to_bits() as u64);
                    mix(x.fract().to_bits() as u64);
                    mix(x.signum().to_bits() as u64);
                    mix(x.to_degrees().to_bits() as u64);
                    mix(x.to_radians().to_bits() as u64);
                    mix(x.abs().sqrt().to_bits() as u64);
                    mix(x.mul_add(y, y).to_bits() as u64);
                    mix(x.min(y).to_bits() as u64);
                    mix(x.max(y).to_bits() as u64);
                    mix(x.clamp(-3.0, 9.0).to_bits() as u64);
                    mix(x.copysign(y).to_bits() as u64);
                    mix(x.midpoint(y).to_bits() as u64);
                    mix(x.div_euclid(y).to_bits() as u64);
                    mix(x.rem_euclid(y).to_bits() as u64);
                    mix(y.recip().to_bits() as u64);
                    mix(y.next_up().to_bits() as u64);
                    mix(y.next_down().to_bits() as u64);
                    mix(y.powi(2).to_bits() as u64);
                    mix(y.powi(3).to_bits() as u64);
                    mix((x % y).to_bits() as u64);
                    // These powers are exact. Windows' `powi` rounds only once, and others at each step.
                    mix((y % 2.0).powi((b % 9) as i32).to_bits() as u64);
                    mix((x * core::$float::consts::PI).to_bits() as u64);
                    mix($float::from_be_bytes(y.to_be_bytes()).to_bits() as u64);
                    mix(raw.is_nan() as u64);
                    mix(raw.is_finite() as u64);
                    mix(raw.is_infinite() as u64);
                    mix(raw.is_normal() as u64);
                    mix(raw.is_subnormal() as u64);
                    mix(raw.classify() as u64);
                    mix(x.total_cmp(&y) as u64);
                    mix(x.is_sign_negative() as u64);
                    hash
                }
            }
        }
    };
}

program!(float_f32: f32);
program!(float_f64: f64);

#[test]
fn powi_squares_and_multiplies() {
    use kernel_runtime::prelude::*;

    #[kernel]
    fn powers(cases: &[[i32; 2]], results: &mut [[u64; 2]]) {
        let [base, n] = cases[grid::index()];
        let (single, double) = ((base as f32 / 7.0).powi(n), (base as f64 / 7.0).powi(n));
        results[grid::index()] = [single.to_bits().into(), double.to_bits()];
    }

    macro_rules! power {
        ($base:expr, $n:expr, $float:ident) => {{
            let squares = std::iter::successors(Some($base as $float / 7.0), |x| Some(x * x));
            let used = (0..4).zip(squares).filter(|(bit, _)| $n.abs() >> bit & 1 == 1);
            let power: $float = used.map(|(_, square)| square).product();
            if $n < 0 { 1.0 / power } else { power }.to_bits()
        }};
    }
    let cases = Vec::from_iter((-40..40).flat_map(|base| (-15..=15).map(move |n| [base, n])));
    let expected = |&[base, n]: &[i32; 2]| [power!(base, n, f32).into(), power!(base, n, f64)];
    crate::oracle::compare(&cases, powers, expected);
}
