// What all vectors of numbers share.

/// What can stand to the right of a vector's operator: a vector, a number, or a reference to either.
trait Operand<V> {
    fn __lanes(self) -> V;
}

fn pick<T>(condition: bool, a: T, b: T) -> T {
    if condition { a } else { b }
}

#[repeat(
    ["Vec2", "f32", "BVec2"],
    ["Vec3", "f32", "BVec3"],
    ["Vec3A", "f32", "BVec3A"],
    ["Vec4", "f32", "BVec4A"],
    ["DVec2", "f64", "BVec2"],
    ["DVec3", "f64", "BVec3"],
    ["DVec4", "f64", "BVec4"],
    ["IVec2", "i32", "BVec2"],
    ["IVec3", "i32", "BVec3"],
    ["IVec4", "i32", "BVec4"],
    ["UVec2", "u32", "BVec2"],
    ["UVec3", "u32", "BVec3"],
    ["UVec4", "u32", "BVec4"],
)]
const _: () = {
    impl Vec2 {
        pub const ZERO: Self = Self::splat(0 as f32);
        pub const ONE: Self = Self::splat(1 as f32);
        pub const MIN: Self = Self::splat(f32::MIN);
        pub const MAX: Self = Self::splat(f32::MAX);

        pub fn with_x(self, x: f32) -> Self {
            Self { x, ..self }
        }

        pub fn with_y(self, y: f32) -> Self {
            Self { y, ..self }
        }

        pub fn min(self, rhs: Self) -> Self {
            self.__zip(rhs, |a, b| pick(a < b, a, b))
        }

        pub fn max(self, rhs: Self) -> Self {
            self.__zip(rhs, |a, b| pick(a > b, a, b))
        }

        pub fn clamp(self, min: Self, max: Self) -> Self {
            self.max(min).min(max)
        }

        pub fn min_element(self) -> f32 {
            self.__fold(|a, b| pick(a < b, a, b))
        }

        pub fn max_element(self) -> f32 {
            self.__fold(|a, b| pick(a > b, a, b))
        }

        pub fn min_position(self) -> usize {
            self.__position(|best, lane| lane < best)
        }

        pub fn max_position(self) -> usize {
            self.__position(|best, lane| lane > best)
        }

        /// Of two lanes, the second also wins if they have no order.
        fn __position<F: Fn(f32, f32) -> bool>(self, wins: F) -> usize {
            let lanes = self.to_array();
            let is_unordered = lanes.len() == 2 && self.cmpne(self).any();
            let (mut best, mut position) = (self.x, 0);
            for k in 1..lanes.len() {
                if wins(best, lanes[k]) | is_unordered {
                    (best, position) = (lanes[k], k);
                }
            }
            position
        }

        pub fn length_squared(self) -> f32 {
            self.dot(self)
        }

        pub fn dot_into_vec(self, rhs: Self) -> Self {
            Self::splat(self.dot(rhs))
        }
    }

    #[repeat(
        ["cmpeq", "=="],
        ["cmpne", "!="],
        ["cmplt", "<"],
        ["cmple", "<="],
        ["cmpgt", ">"],
        ["cmpge", ">="],
    )]
    impl Vec2 {
        pub fn cmpeq(self, rhs: Self) -> BVec2 {
            self.__test(rhs, |a, b| a == b)
        }
    }

    impl Index<usize> for Vec2 {
        type Output = f32;

        fn index(&self, index: usize) -> &f32 {
            self.__lane(index)
        }
    }

    impl IndexMut<usize> for Vec2 {
        fn index_mut(&mut self, index: usize) -> &mut f32 {
            intrinsics::transmute(self.__lane(index))
        }
    }

    #[repeat(["Sum", "sum", "ZERO", "+"], ["Product", "product", "ONE", "*"])]
    #[repeat(["<Vec2", "= Vec2"], ["<&Vec2", "= &Vec2"])]
    impl Sum<Vec2> for Vec2 {
        fn sum<I: Iterator<Item = Vec2>>(iter: I) -> Self {
            iter.fold(Self::ZERO, |total, next| total + next)
        }
    }

    #[repeat(
        ["for Vec2", "{ self }"],
        ["for &Vec2", "{ *self }"],
        ["for f32", "{ Vec2::splat(self) }"],
        ["for &f32", "{ Vec2::splat(*self) }"],
    )]
    impl Operand<Vec2> for Vec2 {
        fn __lanes(self) -> Vec2 {
            self
        }
    }

    #[repeat(
        ["Add", "add", "a + b", "AddAssign", "add_assign"],
        ["Sub", "sub", "a - b", "SubAssign", "sub_assign"],
        ["Mul", "mul", "a * b", "MulAssign", "mul_assign"],
        ["Div", "div", "a / b", "DivAssign", "div_assign"],
        ["Rem", "rem", "Vec2::__remainder(a, b)", "RemAssign", "rem_assign"],
    )]
    const _: () = {
        #[repeat(["for Vec2"], ["for &Vec2"])]
        impl<R: Operand<Vec2>> Add<R> for Vec2 {
            type Output = Vec2;

            fn add(self, rhs: R) -> Vec2 {
                self.__zip(rhs.__lanes(), |a, b| a + b)
            }
        }

        #[repeat(["for f32", "(self)"], ["for &f32", "(*self)"])]
        #[repeat(["<Vec2", ": Vec2"], ["<&Vec2", ": &Vec2"])]
        impl Add<Vec2> for f32 {
            type Output = Vec2;

            fn add(self, rhs: Vec2) -> Vec2 {
                Vec2::splat(self).add(rhs)
            }
        }

        impl<R: Operand<Vec2>> AddAssign<R> for Vec2 {
            fn add_assign(&mut self, rhs: R) {
                *self = (*self).add(rhs);
            }
        }
    };
};

#[repeat(
    ["Vec2", "f32"],
    ["Vec3", "f32"],
    ["Vec3A", "f32"],
    ["Vec4", "f32"],
    ["DVec2", "f64"],
    ["DVec3", "f64"],
    ["DVec4", "f64"],
    ["IVec2", "i32"],
    ["IVec3", "i32"],
    ["IVec4", "i32"],
)]
const _: () = {
    impl Vec2 {
        pub const NEG_ONE: Self = Self::splat(-1 as f32);

        pub fn abs(self) -> Self {
            self.map(f32::abs)
        }

        pub fn signum(self) -> Self {
            self.map(f32::signum)
        }

        pub fn is_negative_bitmask(self) -> u32 {
            self.is_negative_mask().bitmask()
        }

        pub fn div_euclid(self, rhs: Self) -> Self {
            self.__zip(rhs, f32::div_euclid)
        }

        pub fn rem_euclid(self, rhs: Self) -> Self {
            self.__zip(rhs, f32::rem_euclid)
        }

        pub fn distance_squared(self, rhs: Self) -> f32 {
            (self - rhs).length_squared()
        }
    }

    #[repeat(["for Vec2"], ["for &Vec2"])]
    impl Neg for Vec2 {
        type Output = Vec2;

        fn neg(self) -> Vec2 {
            self.map(|lane| -lane)
        }
    }
};
