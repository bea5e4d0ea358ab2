// Vectors of integers.

trait ShiftCount {
    fn __count(self) -> u32;
}

#[repeat(["u8"], ["u16"], ["u64"], ["i8"], ["i16"], ["i32"], ["i64"], ["u32"])]
#[repeat(["for u8", "self as"], ["for &u8", "*self as"])]
impl ShiftCount for u8 {
    fn __count(self) -> u32 {
        self as u32
    }
}

#[repeat(
    ["IVec2", "i32", "BVec2", "UVec2", "u32"],
    ["IVec3", "i32", "BVec3", "UVec3", "u32"],
    ["IVec4", "i32", "BVec4", "UVec4", "u32"],
)]
const _: () = {
    impl IVec2 {
        pub fn is_negative_mask(self) -> BVec2 {
            self.cmplt(Self::ZERO)
        }
    }

    #[repeat(
        ["wrapping_add_unsigned"],
        ["wrapping_sub_unsigned"],
        ["saturating_add_unsigned"],
        ["saturating_sub_unsigned"],
    )]
    impl IVec2 {
        pub fn wrapping_add_unsigned(self, rhs: UVec2) -> Self {
            self.__zip(rhs.__signed(), |a, b| a.wrapping_add_unsigned(b as u32))
        }
    }

    #[repeat(["checked_add_unsigned"], ["checked_sub_unsigned"])]
    impl IVec2 {
        pub fn checked_add_unsigned(self, rhs: UVec2) -> Option<Self> {
            self.__try_zip(rhs.__signed(), |a, b| a.checked_add_unsigned(b as u32))
        }
    }

    #[repeat(["wrapping_add_signed"], ["saturating_add_signed"])]
    impl UVec2 {
        pub fn wrapping_add_signed(self, rhs: IVec2) -> Self {
            self.__zip(rhs.__unsigned(), |a, b| a.wrapping_add_signed(b as i32))
        }
    }

    impl UVec2 {
        pub fn checked_add_signed(self, rhs: IVec2) -> Option<Self> {
            self.__try_zip(rhs.__unsigned(), |a, b| a.checked_add_signed(b as i32))
        }
    }

    #[repeat(["impl IVec2"], ["impl UVec2"])]
    impl IVec2 {
        fn __signed(self) -> IVec2 {
            intrinsics::transmute(self)
        }

        fn __unsigned(self) -> UVec2 {
            intrinsics::transmute(self)
        }

        fn __gaps(self, rhs: Self) -> UVec2 {
            self.max(rhs).wrapping_sub(self.min(rhs)).__unsigned()
        }
    }

    #[repeat(["IVec2", "UVec2"], ["UVec2", "IVec2"])]
    impl TryFrom<UVec2> for IVec2 {
        type Error = TryFromIntError;

        fn try_from(v: UVec2) -> Result<Self, TryFromIntError> {
            let fits = v.__signed().min_element() >= 0;
            if fits { Ok(intrinsics::transmute(v)) } else { Err(TryFromIntError(())) }
        }
    }

    #[repeat(["Shl", "shl", "<<"], ["Shr", "shr", ">>"])]
    #[repeat(
        ["for IVec2", "= IVec2", "-> IVec2", "__signed"],
        ["for &IVec2", "= IVec2", "-> IVec2", "__signed"],
        ["for UVec2", "= UVec2", "-> UVec2", "__unsigned"],
        ["for &UVec2", "= UVec2", "-> UVec2", "__unsigned"],
    )]
    #[repeat(
        ["<IVec2", ": IVec2"],
        ["<&IVec2", ": &IVec2"],
        ["<UVec2", ": UVec2"],
        ["<&UVec2", ": &UVec2"],
    )]
    impl Shl<IVec2> for IVec2 {
        type Output = IVec2;

        fn shl(self, counts: IVec2) -> IVec2 {
            self.__zip(counts.__signed(), |lane, count| lane << count)
        }
    }
};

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
        ["wrapping_div"],
        ["saturating_add"],
        ["saturating_sub"],
        ["saturating_mul"],
        ["saturating_div"],
    )]
    impl IVec2 {
        pub fn wrapping_add(self, rhs: Self) -> Self {
            self.__zip(rhs, i32::wrapping_add)
        }
    }

    #[repeat(["checked_add"], ["checked_sub"], ["checked_mul"], ["checked_div"])]
    impl IVec2 {
        pub fn checked_add(self, rhs: Self) -> Option<Self> {
            self.__try_zip(rhs, i32::checked_add)
        }
    }

    impl IVec2 {
        fn __try_zip<F: Fn(i32, i32) -> Option<i32>>(self, rhs: Self, f: F) -> Option<Self> {
            let exists = self.__test(rhs, |a, b| f(a, b).is_some()).all();
            exists.then_some(self.__zip(rhs, |a, b| f(a, b).unwrap_or(0)))
        }

        pub fn manhattan_distance(self, rhs: Self) -> u32 {
            self.__gaps(rhs).element_sum()
        }

        pub fn checked_manhattan_distance(self, rhs: Self) -> Option<u32> {
            self.__gaps(rhs).to_array().into_iter().try_fold(0, u32::checked_add)
        }

        pub fn chebyshev_distance(self, rhs: Self) -> u32 {
            self.__gaps(rhs).max_element()
        }
    }

    #[repeat(
        ["Shl", "shl", "<<", "ShlAssign", "shl_assign"],
        ["Shr", "shr", ">>", "ShrAssign", "shr_assign"],
    )]
    const _: () = {
        #[repeat(["for IVec2"], ["for &IVec2"])]
        impl<T: ShiftCount> Shl<T> for IVec2 {
            type Output = IVec2;

            fn shl(self, count: T) -> IVec2 {
                let count = count.__count();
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
