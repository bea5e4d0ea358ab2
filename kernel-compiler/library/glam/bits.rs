// Vectors of integers and of `bool`.

trait ShiftCount: Int {}

#[repeat(["u8"], ["u16"], ["u32"], ["u64"], ["i8"], ["i16"], ["i32"], ["i64"])]
impl ShiftCount for u8 {}

#[repeat(
    ["IVec2", "i32"],
    ["IVec3", "i32"],
    ["IVec4", "i32"],
    ["UVec2", "u32"],
    ["UVec3", "u32"],
    ["UVec4", "u32"],
)]
const _: () = {
    #[repeat(
        ["wrapping_add"],
        ["wrapping_sub"],
        ["wrapping_mul"],
        ["saturating_add"],
        ["saturating_sub"],
        ["saturating_mul"],
    )]
    impl IVec2 {
        pub fn wrapping_add(self, rhs: Self) -> Self {
            self.__zip(rhs, i32::wrapping_add)
        }
    }

    #[repeat(
        ["Shl", "shl", "<<", "ShlAssign", "shl_assign"],
        ["Shr", "shr", ">>", "ShrAssign", "shr_assign"],
    )]
    const _: () = {
        impl<T: ShiftCount> Shl<T> for IVec2 {
            type Output = Self;

            fn shl(self, count: T) -> Self {
                self.map(|lane| lane << count)
            }
        }

        impl<T: ShiftCount> ShlAssign<T> for IVec2 {
            fn shl_assign(&mut self, count: T) {
                *self = *self << count;
            }
        }
    };
};

#[repeat(["BVec2", "2"], ["BVec3", "3"], ["BVec3A", "3"], ["BVec4", "4"], ["BVec4A", "4"])]
const _: () = {
    impl BVec2 {
        pub const FALSE: Self = Self::splat(false);
        pub const TRUE: Self = Self::splat(true);

        pub fn all(self) -> bool {
            self.__fold(|a, b| a & b)
        }

        pub fn any(self) -> bool {
            self.__fold(|a, b| a | b)
        }

        pub fn test(self, index: usize) -> bool {
            *self.__lane(index)
        }

        pub fn bitmask(self) -> u32 {
            <[bool; 2]>::from(self).iter().rfold(0, |mask, &lane| mask << 1 | lane as u32)
        }
    }

    impl Operand<BVec2> for BVec2 {
        fn __lanes(self) -> Self {
            self
        }
    }
};

#[repeat(
    ["IVec2"],
    ["IVec3"],
    ["IVec4"],
    ["UVec2"],
    ["UVec3"],
    ["UVec4"],
    ["BVec2"],
    ["BVec3"],
    ["BVec3A"],
    ["BVec4"],
    ["BVec4A"],
)]
const _: () = {
    #[repeat(
        ["BitAnd", "bitand", "a & b", "self & rhs", "BitAndAssign", "bitand_assign"],
        ["BitOr", "bitor", "a | b", "self | rhs", "BitOrAssign", "bitor_assign"],
        ["BitXor", "bitxor", "a ^ b", "self ^ rhs", "BitXorAssign", "bitxor_assign"],
    )]
    const _: () = {
        impl<R: Operand<IVec2>> BitAnd<R> for IVec2 {
            type Output = Self;

            fn bitand(self, rhs: R) -> Self {
                self.__zip(rhs.__lanes(), |a, b| a & b)
            }
        }

        impl<R: Operand<IVec2>> BitAndAssign<R> for IVec2 {
            fn bitand_assign(&mut self, rhs: R) {
                *self = *self & rhs;
            }
        }
    };

    impl Eq for IVec2 {}

    impl Not for IVec2 {
        type Output = Self;

        fn not(self) -> Self {
            self.__zip(self, |lane, _| !lane)
        }
    }
};
