// What depends on a vector's having three lanes.

#[repeat(
    ["Vec3", "vec3", "f32", "repr(C)", "PartialEq"],
    ["Vec3A", "vec3a", "f32", "repr(C, align(16))", "PartialEq"],
    ["DVec3", "dvec3", "f64", "repr(C)", "PartialEq"],
    ["IVec3", "ivec3", "i32", "repr(C)", "PartialEq, Hash"],
    ["UVec3", "uvec3", "u32", "repr(C)", "PartialEq, Hash"],
    ["BVec3", "bvec3", "bool", "repr(C)", "PartialEq, Hash"],
    ["BVec3A", "bvec3a", "bool", "repr(C, align(16))", "PartialEq"],
)]
const _: () = {
    #[derive(Clone, Copy, Default, PartialEq)]
    #[repr(C)]
    pub struct Vec3 {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    pub const fn vec3(x: f32, y: f32, z: f32) -> Vec3 {
        Vec3 { x, y, z }
    }

    impl Vec3 {
        pub const fn new(x: f32, y: f32, z: f32) -> Self {
            Self { x, y, z }
        }

        pub const fn splat(lane: f32) -> Self {
            Self { x: lane, y: lane, z: lane }
        }

        pub const fn from_array([x, y, z]: [f32; 3]) -> Self {
            Self { x, y, z }
        }

        fn __zip<F: Fn(f32, f32) -> f32>(self, rhs: Self, f: F) -> Self {
            Self { x: f(self.x, rhs.x), y: f(self.y, rhs.y), z: f(self.z, rhs.z) }
        }

        fn __fold<F: Fn(f32, f32) -> f32>(self, f: F) -> f32 {
            f(f(self.x, self.y), self.z)
        }

        fn __lane(&self, index: usize) -> &f32 {
            match index {
                0 => &self.x,
                1 => &self.y,
                2 => &self.z,
                _ => panic!("index out of bounds"),
            }
        }
    }

    impl From<[f32; 3]> for Vec3 {
        fn from([x, y, z]: [f32; 3]) -> Self {
            Self { x, y, z }
        }
    }

    impl From<Vec3> for [f32; 3] {
        fn from(v: Vec3) -> Self {
            [v.x, v.y, v.z]
        }
    }
};

#[repeat(
    ["Vec3", "f32", "BVec3", "Vec2", "Vec4"],
    ["Vec3A", "f32", "BVec3A", "Vec2", "Vec4"],
    ["DVec3", "f64", "BVec3", "DVec2", "DVec4"],
    ["IVec3", "i32", "BVec3", "IVec2", "IVec4"],
    ["UVec3", "u32", "BVec3", "UVec2", "UVec4"],
)]
const _: () = {
    impl Vec3 {
        pub const X: Self = Self::new(1 as f32, 0 as f32, 0 as f32);
        pub const Y: Self = Self::new(0 as f32, 1 as f32, 0 as f32);
        pub const Z: Self = Self::new(0 as f32, 0 as f32, 1 as f32);
        pub const AXES: [Self; 3] = [Self::X, Self::Y, Self::Z];

        pub const fn to_array(&self) -> [f32; 3] {
            [self.x, self.y, self.z]
        }

        pub fn map<F: FnMut(f32) -> f32>(self, mut f: F) -> Self {
            Self { x: f(self.x), y: f(self.y), z: f(self.z) }
        }

        pub fn from_slice(slice: &[f32]) -> Self {
            assert!(slice.len() >= 3);
            Self::new(slice[0], slice[1], slice[2])
        }

        pub fn write_to_slice(self, slice: &mut [f32]) {
            slice[..3].copy_from_slice(&self.to_array());
        }

        pub fn with_z(self, z: f32) -> Self {
            Self { z, ..self }
        }

        pub fn truncate(self) -> Vec2 {
            Vec2::new(self.x, self.y)
        }

        pub fn extend(self, w: f32) -> Vec4 {
            Vec4::new(self.x, self.y, self.z, w)
        }

        pub fn cross(self, rhs: Self) -> Self {
            let (Self { x, y, z }, r) = (self, rhs);
            Self::new(y * r.z - z * r.y, z * r.x - x * r.z, x * r.y - y * r.x)
        }

        pub fn select(mask: BVec3, a: Self, b: Self) -> Self {
            Self::new(pick(mask.x, a.x, b.x), pick(mask.y, a.y, b.y), pick(mask.z, a.z, b.z))
        }

        fn __test<F: Fn(f32, f32) -> bool>(self, rhs: Self, f: F) -> BVec3 {
            BVec3::new(f(self.x, rhs.x), f(self.y, rhs.y), f(self.z, rhs.z))
        }
    }

    impl From<Vec3> for (f32, f32, f32) {
        fn from(v: Vec3) -> Self {
            (v.x, v.y, v.z)
        }
    }

    impl From<(f32, f32, f32)> for Vec3 {
        fn from((x, y, z): (f32, f32, f32)) -> Self {
            Self { x, y, z }
        }
    }

    impl From<(Vec2, f32)> for Vec3 {
        fn from((v, z): (Vec2, f32)) -> Self {
            Self::new(v.x, v.y, z)
        }
    }
};

#[repeat(["DVec3"], ["IVec3"], ["UVec3"])]
impl DVec3 {
    pub fn as_vec3(self) -> Vec3 {
        Vec3::new(self.x as f32, self.y as f32, self.z as f32)
    }
}

#[repeat(["DVec3"], ["IVec3"], ["UVec3"])]
impl DVec3 {
    pub fn as_vec3a(self) -> Vec3A {
        Vec3A::new(self.x as f32, self.y as f32, self.z as f32)
    }
}

#[repeat(["Vec3"], ["Vec3A"], ["IVec3"], ["UVec3"])]
impl Vec3 {
    pub fn as_dvec3(self) -> DVec3 {
        DVec3::new(self.x as f64, self.y as f64, self.z as f64)
    }
}

#[repeat(["Vec3"], ["Vec3A"], ["DVec3"], ["UVec3"])]
impl Vec3 {
    pub fn as_ivec3(self) -> IVec3 {
        IVec3::new(self.x as i32, self.y as i32, self.z as i32)
    }
}

#[repeat(["Vec3"], ["Vec3A"], ["DVec3"], ["IVec3"])]
impl Vec3 {
    pub fn as_uvec3(self) -> UVec3 {
        UVec3::new(self.x as u32, self.y as u32, self.z as u32)
    }
}

#[repeat(["Vec3", "f32"], ["Vec3A", "f32"], ["DVec3", "f64"], ["IVec3", "i32"])]
impl Vec3 {
    pub const NEG_X: Self = Self::new(-1 as f32, 0 as f32, 0 as f32);
    pub const NEG_Y: Self = Self::new(0 as f32, -1 as f32, 0 as f32);
    pub const NEG_Z: Self = Self::new(0 as f32, 0 as f32, -1 as f32);
}

#[repeat(["Vec3A", "Vec3", "to_vec3a"], ["Vec3", "Vec3A", "to_vec3"])]
const _: () = {
    impl Vec3 {
        pub fn to_vec3a(self) -> Vec3A {
            Vec3A::new(self.x, self.y, self.z)
        }
    }

    impl From<Vec3> for Vec3A {
        fn from(v: Vec3) -> Self {
            v.to_vec3a()
        }
    }
};

impl Vec3A {
    pub fn from_vec4(v: Vec4) -> Self {
        Self::new(v.x, v.y, v.z)
    }
}

#[repeat(["Vec3", "Vec4"], ["Vec3A", "Vec4"], ["DVec3", "DVec4"])]
impl Vec3 {
    pub fn from_homogeneous(v: Vec4) -> Self {
        Self::new(v.x, v.y, v.z) / v.w
    }

    pub fn to_homogeneous(self) -> Vec4 {
        self.extend(1.0)
    }
}
