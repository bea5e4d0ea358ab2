//! What the [intrinsics](crate::intrinsics) do on the host.

#[track_caller]
pub fn outside_grid() -> ! {
    panic!("the `grid` functions can only be called by a kernel that was launched on a device")
}

#[track_caller]
pub fn outside_group() -> ! {
    panic!(
        "the `group` functions can only be called by a group kernel that was launched on a device"
    )
}

#[track_caller]
pub fn outside_subgroup() -> ! {
    panic!(
        "the `subgroup` functions can only be called by a group kernel that was launched on a device"
    )
}

#[track_caller]
pub fn outside_cuda() -> ! {
    panic!("only a kernel's code for a CUDA target can call this")
}

pub trait Ieee: Copy {
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn trunc(self) -> Self;
    fn round_even(self) -> Self;
    fn reciprocal(self) -> Self;
    fn fma(self, b: Self, c: Self) -> Self;
}

pub trait Number {
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
}

pub trait Int {
    fn mul_high(self, other: Self) -> Self;
}

/// Defines methods of one expression each.
macro_rules! inline {
    ($(fn $name:ident($($params:tt)*) -> $result:ty = $body:expr;)*) => {
        $(#[inline] fn $name($($params)*) -> $result { $body })*
    };
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Ieee for $float {
            inline! {
                fn abs(self) -> Self = self.abs();
                fn sqrt(self) -> Self = self.sqrt();
                fn trunc(self) -> Self = self.trunc();
                fn round_even(self) -> Self = self.round_ties_even();
                fn reciprocal(self) -> Self = self.recip();
                fn fma(self, b: Self, c: Self) -> Self = self.mul_add(b, c);
            }
        }

        impl Number for $float {
            inline! {
                fn min(self, other: Self) -> Self = self.min(other);
                fn max(self, other: Self) -> Self = self.max(other);
            }
        }
    )*};
}

macro_rules! integers {
    ($($int:ty => $wide:ty),*) => {$(
        impl Int for $int {
            #[inline]
            fn mul_high(self, other: Self) -> Self {
                ((self as $wide * other as $wide) >> Self::BITS) as Self
            }
        }

        impl Number for $int {
            inline! {
                fn min(self, other: Self) -> Self = Ord::min(self, other);
                fn max(self, other: Self) -> Self = Ord::max(self, other);
            }
        }
    )*};
}

floats!(f32, f64);
integers!(i32 => i64, u32 => u64, i64 => i128, u64 => u128, usize => u128);
