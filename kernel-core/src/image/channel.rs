//! The ways in which one channel of a texel is stored.

use super::*;

/// How one channel is stored: [`Unorm8`], [`Snorm8`], [`Unorm16`], [`Snorm16`], an integer of 8, 16 or
/// 32 bits, `f16` or `f32`.
pub trait Channel: Listed + 'static {
    /// What memory holds, and so what the host uploads.
    type Stored: Copy + Send + Sync + 'static;
    /// What a kernel reads and writes: an integer as it is, and anything else as `f32`.
    type Value: Copy;

    /// The name in the IR.
    #[doc(hidden)]
    const __NAME: &'static str;
    #[doc(hidden)]
    const __BITS: u32;

    /// Ignores the bits above its own.
    #[doc(hidden)]
    fn __decode(bits: u32) -> Self::Value;

    /// Leaves the bits above its own clear.
    #[doc(hidden)]
    fn __encode(value: Self::Value) -> u32;
}

/// `n / max` rounded to nearest, for a `max` of up to 16 bits, at a fraction of a division's cost.
fn ratio(n: f32, max: f32) -> f32 {
    let high = 1.0 / max;
    let low = high.mul_add(-max, 1.0) / max;
    n.mul_add(high, n * low)
}

/// The nearest integer to a small `x` that is not negative, with ties to even. GPUs convert slowly.
fn rounded(x: f32) -> u32 {
    const INTEGERS: f32 = 8_388_608.0;
    (x + INTEGERS).to_bits() - INTEGERS.to_bits()
}

/// The integer for a fraction from 0 to 1. NaN gives 0.
fn unsigned(x: f32, one: f32) -> u32 {
    // With the constants first, Vulkan needs no test for NaN.
    rounded(1f32.min(0f32.max(x)) * one)
}

/// The two's complement integer for a fraction from -1 to 1. NaN gives 0.
fn signed(x: f32, one: f32) -> u32 {
    let size = unsigned(x.abs(), one);
    if x < 0.0 { size.wrapping_neg() } else { size }
}

/// A `u8` that kernels see as an `f32` from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub enum Unorm8 {}

impl Listed for Unorm8 {}

impl Channel for Unorm8 {
    type Stored = u8;
    type Value = f32;
    const __NAME: &'static str = "unorm8";
    const __BITS: u32 = 8;

    fn __decode(bits: u32) -> f32 {
        ratio((bits & 0xff) as f32, 255.0)
    }

    fn __encode(value: f32) -> u32 {
        unsigned(value, 255.0)
    }
}

/// An `i8` that kernels see as an `f32` from -1 to 1. Both -128 and -127 are -1.
#[derive(Clone, Copy, Debug)]
pub enum Snorm8 {}

impl Listed for Snorm8 {}

impl Channel for Snorm8 {
    type Stored = i8;
    type Value = f32;
    const __NAME: &'static str = "snorm8";
    const __BITS: u32 = 8;

    fn __decode(bits: u32) -> f32 {
        ratio((bits as i8 as i32).max(-127) as f32, 127.0)
    }

    fn __encode(value: f32) -> u32 {
        signed(value, 127.0) & 0xff
    }
}

/// A `u16` that kernels see as an `f32` from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub enum Unorm16 {}

impl Listed for Unorm16 {}

impl Channel for Unorm16 {
    type Stored = u16;
    type Value = f32;
    const __NAME: &'static str = "unorm16";
    const __BITS: u32 = 16;

    fn __decode(bits: u32) -> f32 {
        ratio((bits & 0xffff) as f32, 65535.0)
    }

    fn __encode(value: f32) -> u32 {
        unsigned(value, 65535.0)
    }
}

/// An `i16` that kernels see as an `f32` from -1 to 1. Both -32768 and -32767 are -1.
#[derive(Clone, Copy, Debug)]
pub enum Snorm16 {}

impl Listed for Snorm16 {}

impl Channel for Snorm16 {
    type Stored = i16;
    type Value = f32;
    const __NAME: &'static str = "snorm16";
    const __BITS: u32 = 16;

    fn __decode(bits: u32) -> f32 {
        ratio((bits as i16 as i32).max(-32767) as f32, 32767.0)
    }

    fn __encode(value: f32) -> u32 {
        signed(value, 32767.0) & 0xffff
    }
}

impl Listed for u8 {}

impl Channel for u8 {
    type Stored = u8;
    type Value = u8;
    const __NAME: &'static str = "u8";
    const __BITS: u32 = 8;

    fn __decode(bits: u32) -> u8 {
        bits as u8
    }

    fn __encode(value: u8) -> u32 {
        value as u32
    }
}

impl Listed for i8 {}

impl Channel for i8 {
    type Stored = i8;
    type Value = i8;
    const __NAME: &'static str = "i8";
    const __BITS: u32 = 8;

    fn __decode(bits: u32) -> i8 {
        bits as i8
    }

    fn __encode(value: i8) -> u32 {
        value as u8 as u32
    }
}

impl Listed for u16 {}

impl Channel for u16 {
    type Stored = u16;
    type Value = u16;
    const __NAME: &'static str = "u16";
    const __BITS: u32 = 16;

    fn __decode(bits: u32) -> u16 {
        bits as u16
    }

    fn __encode(value: u16) -> u32 {
        value as u32
    }
}

impl Listed for i16 {}

impl Channel for i16 {
    type Stored = i16;
    type Value = i16;
    const __NAME: &'static str = "i16";
    const __BITS: u32 = 16;

    fn __decode(bits: u32) -> i16 {
        bits as i16
    }

    fn __encode(value: i16) -> u32 {
        value as u16 as u32
    }
}

impl Listed for u32 {}

impl Channel for u32 {
    type Stored = u32;
    type Value = u32;
    const __NAME: &'static str = "u32";
    const __BITS: u32 = 32;

    fn __decode(bits: u32) -> u32 {
        bits
    }

    fn __encode(value: u32) -> u32 {
        value
    }
}

impl Listed for i32 {}

impl Channel for i32 {
    type Stored = i32;
    type Value = i32;
    const __NAME: &'static str = "i32";
    const __BITS: u32 = 32;

    fn __decode(bits: u32) -> i32 {
        bits as i32
    }

    fn __encode(value: i32) -> u32 {
        value as u32
    }
}

impl Listed for f32 {}

impl Channel for f32 {
    type Stored = f32;
    type Value = f32;
    const __NAME: &'static str = "f32";
    const __BITS: u32 = 32;

    fn __decode(bits: u32) -> f32 {
        f32::from_bits(bits)
    }

    fn __encode(value: f32) -> u32 {
        value.to_bits()
    }
}
