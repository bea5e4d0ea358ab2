//! The types that can cross between the host and a device.

use half::{bf16, f16};

/// A type that a kernel can take by value or in a slice.
///
/// The elements are `bool`, the 8- to 64-bit integers, `usize`, `isize`, `f16`, `bf16`, `f32` and
/// `f64`, arrays of elements, and `#[device] #[repr(C)]` structs of elements.
///
/// # Safety
///
/// `#[device]` implements this trait, and nothing else should. A type that claims to be plain must
/// have no padding and be valid for every bit pattern.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    label = "not an element type",
    note = "a kernel takes `bool`, 8- to 64-bit integers, `usize`, `isize`, floats, arrays of these, \
            `#[device] #[repr(C)]` structs of these, and slices of any of them"
)]
pub unsafe trait Element: Sized + Send + Sync + 'static {
    /// Whether memory can be copied as it is, in both directions.
    #[doc(hidden)]
    const PLAIN: bool;

    /// Writes the value at the start of `bytes`, and leaves its padding as it is.
    #[doc(hidden)]
    fn encode(&self, bytes: &mut [u8]);

    /// Reads a value from the start of `bytes`, whatever they hold.
    #[doc(hidden)]
    fn decode(bytes: &[u8]) -> Self;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        // SAFETY: a number has no padding, and every bit pattern is one.
        unsafe impl Element for $number {
            const PLAIN: bool = true;

            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                let mut own = [0; size_of::<Self>()];
                own.copy_from_slice(&bytes[..size_of::<Self>()]);
                Self::from_le_bytes(own)
            }
        }
    )*};
}

numbers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f16 bf16 f32 f64);

// SAFETY: it does not claim to be plain.
unsafe impl Element for bool {
    const PLAIN: bool = false;

    #[inline]
    fn encode(&self, bytes: &mut [u8]) {
        bytes[0] = u8::from(*self);
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }
}

// SAFETY: an array adds neither padding nor invalid values to those of its elements.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const PLAIN: bool = T::PLAIN;

    fn encode(&self, bytes: &mut [u8]) {
        encode_all(self, bytes);
    }

    fn decode(bytes: &[u8]) -> Self {
        std::array::from_fn(|i| T::decode(&bytes[i * size_of::<T>()..]))
    }
}

/// Writes `values` one after another at the start of `bytes`.
pub(crate) fn encode_all<T: Element>(values: &[T], bytes: &mut [u8]) {
    for (i, value) in values.iter().enumerate() {
        value.encode(&mut bytes[i * size_of::<T>()..]);
    }
}
