//! `f16` as a channel.

use half::f16;

use super::*;

impl Listed for f16 {}

impl Channel for f16 {
    type Stored = f16;
    type Value = f32;
    const __NAME: &'static str = "f16";
    const __BITS: u32 = 16;

    fn __decode(bits: u32) -> f32 {
        f16::from_bits(bits as u16).to_f32()
    }

    fn __encode(value: f32) -> u32 {
        f16::from_f32(value).to_bits() as u32
    }
}
