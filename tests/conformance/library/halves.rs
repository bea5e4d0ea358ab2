//! The methods of `f16` and `bf16`.

macro_rules! program {
    ($name:ident: $half:ident) => {
        pub mod $name {
            #[kernel_runtime::prelude::device]
            pub mod $name {
                use half::$half;

                pub fn run(a: u64, b: u64) -> u64 {
                    let mut hash = 0u64;
                    let mut mix = |v: u64| {
                        hash = (hash.rotate_left(23) ^ v).wrapping_mul(0x9e37_79b9_7f4a_7c15)
                    };
                    let (x, y) =
                        ($half::from_f32(a as i16 as f32 / 64.0), $half::from(b as i8 | 1));
                    let raw = $half::from_bits(a as u16);
                    mix((x + y).to_bits() as u64);
                    mix((x - y).to_bits() as u64);
                    mix((x * y).to_bits() as u64);
                    mix((x / y).to_bits() as u64);
                    mix((x % y).to_bits() as u64);
                    mix(x.to_f32().to_bits() as u64);
                    mix(x.to_f64().to_bits() as u64);
                    mix($half::from_f64_const(b as i32 as f64 / 7e5).to_bits() as u64);
                    mix(([x, y, $half::PI].iter().sum::<$half>()).to_bits() as u64);
                    mix(([x, y, $half::PI].iter().product::<$half>()).to_bits() as u64);
                    mix(([x, y].into_iter().product::<$half>()).to_bits() as u64);
                    mix(x.min(y).to_bits() as u64);
                    mix(x.max(y).to_bits() as u64);
                    mix(x.signum().to_bits() as u64);
                    mix(x.copysign(y).to_bits() as u64);
                    mix(raw.is_nan() as u64);
                    mix(raw.is_finite() as u64);
                    mix(raw.is_infinite() as u64);
                    mix(raw.is_normal() as u64);
                    mix(raw.classify() as u64);
                    mix(raw.total_cmp(&y) as u64);
                    mix((x < y) as u64);
                    mix((x == y) as u64);
                    hash
                }
            }
        }
    };
}

program!(half_f16: f16);
program!(half_bf16: bf16);
