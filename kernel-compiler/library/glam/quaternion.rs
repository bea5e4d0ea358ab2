// Quaternions and their arithmetic.

#[repeat(
    ["Quat", "quat", "Vec3", "Vec4", "f32", "repr(C, align(16))"],
    ["DQuat", "dquat", "DVec3", "DVec4", "f64", "repr(C)"],
)]
const _: () = {
    #[derive(Clone, Copy, PartialEq)]
    #[repr(C, align(16))]
    pub struct Quat {
        pub x: f32,
        pub y: f32,
        pub z: f32,
        pub w: f32,
    }

    pub const fn quat(x: f32, y: f32, z: f32, w: f32) -> Quat {
        Quat { x, y, z, w }
    }

    impl Quat {
        const __ZERO: Self = Self::from_vec4(Vec4::ZERO);
        pub const IDENTITY: Self = Self::from_vec4(Vec4::W);
        pub const NAN: Self = Self::from_vec4(Vec4::NAN);

        pub const fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Self {
            Self { x, y, z, w }
        }

        pub const fn from_vec4(Vec4 { x, y, z, w }: Vec4) -> Self {
            Self { x, y, z, w }
        }

        pub const fn from_array([x, y, z, w]: [f32; 4]) -> Self {
            Self { x, y, z, w }
        }

        pub const fn to_array(&self) -> [f32; 4] {
            [self.x, self.y, self.z, self.w]
        }

        pub fn xyz(self) -> Vec3 {
            Vec3::new(self.x, self.y, self.z)
        }

        pub fn conjugate(self) -> Self {
            Self::from_xyzw(-self.x, -self.y, -self.z, self.w)
        }

        pub fn inverse(self) -> Self {
            self.conjugate()
        }

        pub fn dot(self, rhs: Self) -> f32 {
            Vec4::from(self).dot(Vec4::from(rhs))
        }

        pub fn normalize(self) -> Self {
            Self::from_vec4(Vec4::from(self).normalize())
        }

        pub fn abs_diff_eq(self, rhs: Self, tolerance: f32) -> bool {
            Vec4::from(self).abs_diff_eq(Vec4::from(rhs), tolerance)
        }

        pub fn mul_vec3(self, v: Vec3) -> Vec3 {
            let (axis, w) = (self.xyz(), self.w);
            v * (w * w - axis.dot(axis)) + axis * (v.dot(axis) * 2.0) + axis.cross(v) * (w * 2.0)
        }

        fn __scaled(self, factor: f32) -> Self {
            Self::from_vec4(Vec4::from(self) * factor)
        }

        fn __divided(self, divisor: f32) -> Self {
            Self::from_vec4(Vec4::from(self) / divisor)
        }

        fn __plus(self, rhs: Self) -> Self {
            Self::from_vec4(Vec4::from(self) + Vec4::from(rhs))
        }

        fn __minus(self, rhs: Self) -> Self {
            Self::from_vec4(Vec4::from(self) - Vec4::from(rhs))
        }
    }

    #[repeat(
        ["length", "f32"],
        ["length_squared", "f32"],
        ["length_recip", "f32"],
        ["is_finite", "bool"],
        ["is_nan", "bool"],
        ["is_normalized", "bool"],
    )]
    impl Quat {
        pub fn length(self) -> f32 {
            Vec4::from(self).length()
        }
    }

    impl From<Quat> for Vec4 {
        fn from(Quat { x, y, z, w }: Quat) -> Self {
            Self { x, y, z, w }
        }
    }

    #[repeat(["[f32; 4]"], ["(f32, f32, f32, f32)"])]
    impl From<Quat> for [f32; 4] {
        fn from(q: Quat) -> Self {
            Vec4::from(q).into()
        }
    }

    impl AsRef<[f32; 4]> for Quat {
        fn as_ref(&self) -> &[f32; 4] {
            intrinsics::transmute(self)
        }
    }

    impl Default for Quat {
        fn default() -> Self {
            Self::IDENTITY
        }
    }

    #[repeat(["for Quat"], ["for &Quat"])]
    impl Neg for Quat {
        type Output = Quat;

        fn neg(self) -> Quat {
            self.__scaled(-1.0)
        }
    }

    #[repeat(
        ["f32", "Mul", "mul", "MulAssign", "mul_assign", "__scaled"],
        ["f32", "Div", "div", "DivAssign", "div_assign", "__divided"],
        ["Quat", "Add", "add", "AddAssign", "add_assign", "__plus"],
        ["Quat", "Sub", "sub", "SubAssign", "sub_assign", "__minus"],
        ["Quat", "Mul", "mul", "MulAssign", "mul_assign", "mul_quat"],
    )]
    #[repeat(["f32", "(rhs)"], ["&f32", "(*rhs)"])]
    const _: () = {
        #[repeat(["for Quat"], ["for &Quat"])]
        impl Mul<f32> for Quat {
            type Output = Quat;

            fn mul(self, rhs: f32) -> Quat {
                self.__scaled(rhs)
            }
        }

        impl MulAssign<f32> for Quat {
            fn mul_assign(&mut self, rhs: f32) {
                *self = self.__scaled(rhs);
            }
        }
    };

    #[repeat(["Sum", "sum", "__ZERO", "+"], ["Product", "product", "IDENTITY", "*"])]
    #[repeat(["<Quat", "= Quat"], ["<&Quat", "= &Quat"])]
    impl Sum<Quat> for Quat {
        fn sum<I: Iterator<Item = Quat>>(iter: I) -> Self {
            iter.fold(Self::__ZERO, |total, next| total + next)
        }
    }
};

#[repeat(["Quat", "Vec3", "mul_vec3"], ["Quat", "Vec3A", "mul_vec3a"], ["DQuat", "DVec3", "mul_vec3"])]
#[repeat(["for Quat"], ["for &Quat"])]
#[repeat(["<Vec3", ": Vec3", "(v)"], ["<&Vec3", ": &Vec3", "(*v)"])]
impl Mul<Vec3> for Quat {
    type Output = Vec3;

    fn mul(self, v: Vec3) -> Vec3 {
        self.mul_vec3(v)
    }
}

impl Quat {
    pub fn mul_vec3a(self, v: Vec3A) -> Vec3A {
        self.mul_vec3(v.into()).into()
    }
}

#[repeat(["Quat", "DQuat", "as_dquat", "f64"], ["DQuat", "Quat", "as_quat", "f32"])]
impl Quat {
    pub fn as_dquat(self) -> DQuat {
        DQuat::from_xyzw(self.x as f64, self.y as f64, self.z as f64, self.w as f64)
    }
}
