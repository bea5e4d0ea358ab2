//! [`Even`] bins of integers and of halves.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, GroupLaunch, Slice, SliceMut, bf16, f16};

use self::code::Span;
use crate::bits::view;
use crate::even::Even;
use crate::histogram::{Histogram, count_bins, count_evenly};

#[device]
mod code {
    use kernel_runtime::{bf16, f16};

    use crate::even::Even;
    use crate::histogram::Bins;

    /// A range of integers, of any type. Its start is in two's complement.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Span {
        pub start: u64,
        pub len: u64,
    }

    /// `$product` holds the length of a range times a `u32`.
    macro_rules! integers {
        ($product:ident: $($integer:ident)*) => {$(
            impl Bins<$integer> for Span {
                fn bin(self, value: $integer, count: usize) -> Option<usize> {
                    let offset = (value as u64).wrapping_sub(self.start);
                    let scaled = (offset as $product).wrapping_mul(count as $product);
                    let bin = scaled / self.len.max(1) as $product;
                    (offset < self.len).then_some(bin as usize)
                }
            }
        )*};
    }

    integers!(u64: u8 i8 u16 i16 u32 i32);
    integers!(u128: u64);

    macro_rules! halves {
        ($($half:ident)*) => {$(
            impl Bins<$half> for Even<f32> {
                fn bin(self, value: $half, count: usize) -> Option<usize> {
                    <Self as Bins<f32>>::bin(self, value.to_f32(), count)
                }
            }
        )*};
    }

    halves!(f16 bf16);
}

/// Each line has the elements, what a kernel sees them as, and the types that their range may have.
macro_rules! integers {
    ($($integer:ident as $seen_as:ident in $($end:ident)*;)*) => {$($(
        impl Histogram<$integer> for Even<$end> {
            fn kernel(self, values: Slice<'_, $integer>, mut counts: SliceMut<'_, u32>) -> GroupLaunch {
                let span = Span { start: self.0 as u64, len: self.1.abs_diff(self.0) as u64 };
                count_bins::<$seen_as, _>(span, &view(values), &mut counts)
            }

            fn run(self, values: Slice<'_, $integer>, counts: SliceMut<'_, u32>) -> Result<(), Error> {
                count_evenly(self, self.0 < self.1, values, counts)
            }
        }
    )*)*};
}

integers! {
    u8 as u8 in u8 u32 i32;
    i8 as i8 in i8 i32;
    u16 as u16 in u16 u32 i32;
    i16 as i16 in i16 i32;
    u32 as u32 in u32;
    i32 as i32 in i32;
    u64 as u64 in u64;
    i64 as u64 in i64;
    usize as u64 in usize;
    isize as u64 in isize;
}

macro_rules! halves {
    ($($half:ident in $($end:ident)*;)*) => {$($(
        impl Histogram<$half> for Even<$end> {
            fn kernel(self, values: Slice<'_, $half>, mut counts: SliceMut<'_, u32>) -> GroupLaunch {
                count_bins::<$half, _>(Even(self.0.to_f32(), self.1.to_f32()), &values, &mut counts)
            }

            fn run(self, values: Slice<'_, $half>, counts: SliceMut<'_, u32>) -> Result<(), Error> {
                count_evenly(self, self.is_sound(), values, counts)
            }
        }
    )*)*};
}

halves! {
    f16 in f16 f32;
    bf16 in bf16 f32;
}

kernel_runtime::instantiate!(
    count_bins<u8, Span>,
    count_bins<i8, Span>,
    count_bins<u16, Span>,
    count_bins<i16, Span>,
    count_bins<u32, Span>,
    count_bins<i32, Span>,
    count_bins<u64, Span>,
    count_bins<f16, Even<f32>>,
    count_bins<bf16, Even<f32>>,
);
