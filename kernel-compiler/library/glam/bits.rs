// Vectors of `bool`, and the operators on bits that they share with those of integers.

#[repeat(["BVec3A"], ["BVec4A"])]
impl Hash for BVec3A {
    fn hash<H: Hasher>(&self, state: &mut H) {
        H::write_u32(state, self.bitmask());
    }
}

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

        pub fn set(&mut self, index: usize, value: bool) {
            *intrinsics::transmute::<&bool, &mut bool>(self.__lane(index)) = value;
        }

        pub fn bitmask(self) -> u32 {
            <[bool; 2]>::from(self).iter().rfold(0, |mask, &lane| mask << 1 | lane as u32)
        }
    }

    impl From<BVec2> for [u32; 2] {
        fn from(mask: BVec2) -> Self {
            <[bool; 2]>::from(mask).map(|lane| pick(lane, u32::MAX, 0))
        }
    }

    #[repeat(["for BVec2", "{ self }"], ["for &BVec2", "{ *self }"])]
    impl Operand<BVec2> for BVec2 {
        fn __lanes(self) -> BVec2 {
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
        ["BitAnd", "bitand", "a & b", "BitAndAssign", "bitand_assign"],
        ["BitOr", "bitor", "a | b", "BitOrAssign", "bitor_assign"],
        ["BitXor", "bitxor", "a ^ b", "BitXorAssign", "bitxor_assign"],
    )]
    const _: () = {
        #[repeat(["for IVec2"], ["for &IVec2"])]
        impl<R: Operand<IVec2>> BitAnd<R> for IVec2 {
            type Output = IVec2;

            fn bitand(self, rhs: R) -> IVec2 {
                self.__zip(rhs.__lanes(), |a, b| a & b)
            }
        }

        impl<R: Operand<IVec2>> BitAndAssign<R> for IVec2 {
            fn bitand_assign(&mut self, rhs: R) {
                *self = (*self).bitand(rhs);
            }
        }
    };

    impl Eq for IVec2 {}

    #[repeat(["for IVec2"], ["for &IVec2"])]
    impl Not for IVec2 {
        type Output = IVec2;

        fn not(self) -> IVec2 {
            self.__zip(IVec2::default(), |lane, _| !lane)
        }
    }
};
