// What depends on a vector's having four lanes.

#[repeat(
    ["Vec4", "vec4", "f32", "repr(C, align(16))", "PartialEq"],
    ["DVec4", "dvec4", "f64", "repr(C)", "PartialEq"],
    ["IVec4", "ivec4", "i32", "repr(C)", "PartialEq, Hash"],
    ["UVec4", "uvec4", "u32", "repr(C)", "PartialEq, Hash"],
    ["BVec4", "bvec4", "bool", "repr(C)", "PartialEq, Hash"],
    ["BVec4A", "bvec4a", "bool", "repr(C, align(16))", "PartialEq"],
)]
const _: () = {
    #[derive(Clone, Copy, Default, PartialEq)]
    #[repr(C, align(16))]
    pub struct Vec4 {
        pub x: f32,
        pub y: f32,
        pub z: f32,
        pub w: f32,
    }

    pub const fn vec4(x: f32, y: f32, z: f32, w: f32) -> Vec4 {
        Vec4 { x, y, z, w }
    }

    impl Vec4 {
        pub const fn new(x: f32, y: f32, z: f32, w: f32) -> Self {
            Self { x, y, z, w }
        }

        pub const fn splat(lane: f32) -> Self {
            Self { x: lane, y: lane, z: lane, w: lane }
        }

        pub const fn from_array([x, y, z, w]: [f32; 4]) -> Self {
            Self { x, y, z, w }
        }

        fn __zip<F: Fn(f32, f32) -> f32>(self, rhs: Self, f: F) -> Self {
            Self::new(f(self.x, rhs.x), f(self.y, rhs.y), f(self.z, rhs.z), f(self.w, rhs.w))
        }

        fn __fold<F: Fn(f32, f32) -> f32>(self, f: F) -> f32 {
            f(f(self.x, self.y), f(self.z, self.w))
        }

        fn __lane(&self, index: usize) -> &f32 {
            match index {
                0 => &self.x,
                1 => &self.y,
                2 => &self.z,
                3 => &self.w,
                _ => panic!("index out of bounds"),
            }
        }
    }

    impl From<[f32; 4]> for Vec4 {
        fn from([x, y, z, w]: [f32; 4]) -> Self {
            Self { x, y, z, w }
        }
    }

    impl From<Vec4> for [f32; 4] {
        fn from(v: Vec4) -> Self {
            [v.x, v.y, v.z, v.w]
        }
    }
};

#[repeat(
    ["Vec4", "f32", "BVec4A", "Vec2", "Vec3"],
    ["DVec4", "f64", "BVec4", "DVec2", "DVec3"],
    ["IVec4", "i32", "BVec4", "IVec2", "IVec3"],
    ["UVec4", "u32", "BVec4", "UVec2", "UVec3"],
)]
const _: () = {
    impl Vec4 {
        pub const X: Self = Self::new(1 as f32, 0 as f32, 0 as f32, 0 as f32);
        pub const Y: Self = Self::new(0 as f32, 1 as f32, 0 as f32, 0 as f32);
        pub const Z: Self = Self::new(0 as f32, 0 as f32, 1 as f32, 0 as f32);
        pub const W: Self = Self::new(0 as f32, 0 as f32, 0 as f32, 1 as f32);
        pub const AXES: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::W];

        pub const fn to_array(&self) -> [f32; 4] {
            [self.x, self.y, self.z, self.w]
        }

        pub fn map<F: FnMut(f32) -> f32>(self, mut f: F) -> Self {
            Self { x: f(self.x), y: f(self.y), z: f(self.z), w: f(self.w) }
        }

        pub fn from_slice(slice: &[f32]) -> Self {
            assert!(slice.len() >= 4);
            Self::new(slice[0], slice[1], slice[2], slice[3])
        }

        pub fn with_z(self, z: f32) -> Self {
            Self { z, ..self }
        }

        pub fn with_w(self, w: f32) -> Self {
            Self { w, ..self }
        }

        pub fn truncate(self) -> Vec3 {
            Vec3::new(self.x, self.y, self.z)
        }

        pub fn select(mask: BVec4A, a: Self, b: Self) -> Self {
            let (x, y) = (pick(mask.x, a.x, b.x), pick(mask.y, a.y, b.y));
            Self::new(x, y, pick(mask.z, a.z, b.z), pick(mask.w, a.w, b.w))
        }

        fn __test<F: Fn(f32, f32) -> bool>(self, rhs: Self, f: F) -> BVec4A {
            BVec4A::new(f(self.x, rhs.x), f(self.y, rhs.y), f(self.z, rhs.z), f(self.w, rhs.w))
        }
    }

    impl From<Vec4> for (f32, f32, f32, f32) {
        fn from(v: Vec4) -> Self {
            (v.x, v.y, v.z, v.w)
        }
    }

    impl From<(f32, f32, f32, f32)> for Vec4 {
        fn from((x, y, z, w): (f32, f32, f32, f32)) -> Self {
            Self { x, y, z, w }
        }
    }

    impl From<(Vec3, f32)> for Vec4 {
        fn from((v, w): (Vec3, f32)) -> Self {
            v.extend(w)
        }
    }

    impl From<(f32, Vec3)> for Vec4 {
        fn from((x, v): (f32, Vec3)) -> Self {
            Self::new(x, v.x, v.y, v.z)
        }
    }

    impl From<(Vec2, f32, f32)> for Vec4 {
        fn from((v, z, w): (Vec2, f32, f32)) -> Self {
            Self::new(v.x, v.y, z, w)
        }
    }

    impl From<(Vec2, Vec2)> for Vec4 {
        fn from((low, high): (Vec2, Vec2)) -> Self {
            Self::new(low.x, low.y, high.x, high.y)
        }
    }
};

impl From<(Vec3A, f32)> for Vec4 {
    fn from((v, w): (Vec3A, f32)) -> Self {
        v.extend(w)
    }
}

impl From<(f32, Vec3A)> for Vec4 {
    fn from((x, v): (f32, Vec3A)) -> Self {
        Self::new(x, v.x, v.y, v.z)
    }
}

#[repeat(["Vec4", "Vec3"], ["DVec4", "DVec3"])]
impl Vec4 {
    pub fn project(self) -> Vec3 {
        Vec3::from_homogeneous(self)
    }
}

#[repeat(["DVec4"], ["IVec4"], ["UVec4"])]
impl DVec4 {
    pub fn as_vec4(self) -> Vec4 {
        Vec4::new(self.x as f32, self.y as f32, self.z as f32, self.w as f32)
    }
}

#[repeat(["Vec4"], ["IVec4"], ["UVec4"])]
impl Vec4 {
    pub fn as_dvec4(self) -> DVec4 {
        DVec4::new(self.x as f64, self.y as f64, self.z as f64, self.w as f64)
    }
}

#[repeat(["Vec4"], ["DVec4"], ["UVec4"])]
impl Vec4 {
    pub fn as_ivec4(self) -> IVec4 {
        IVec4::new(self.x as i32, self.y as i32, self.z as i32, self.w as i32)
    }
}

#[repeat(["Vec4"], ["DVec4"], ["IVec4"])]
impl Vec4 {
    pub fn as_uvec4(self) -> UVec4 {
        UVec4::new(self.x as u32, self.y as u32, self.z as u32, self.w as u32)
    }
}

#[repeat(["Vec4", "f32"], ["DVec4", "f64"], ["IVec4", "i32"])]
impl Vec4 {
    pub const NEG_X: Self = Self::new(-1 as f32, 0 as f32, 0 as f32, 0 as f32);
    pub const NEG_Y: Self = Self::new(0 as f32, -1 as f32, 0 as f32, 0 as f32);
    pub const NEG_Z: Self = Self::new(0 as f32, 0 as f32, -1 as f32, 0 as f32);
    pub const NEG_W: Self = Self::new(0 as f32, 0 as f32, 0 as f32, -1 as f32);
}

#[repeat(["DVec4", "f64"], ["IVec4", "i32"], ["UVec4", "u32"])]
impl DVec4 {
    pub fn write_to_slice(self, slice: &mut [f64]) {
        slice[..4].copy_from_slice(&self.to_array());
    }
}

impl Vec4 {
    pub fn write_to_slice(self, slice: &mut [f32]) {
        assert!(slice.len() >= 4);
        slice[..4].copy_from_slice(&self.to_array());
    }
}
