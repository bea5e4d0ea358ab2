// What depends on a vector's having two lanes.

#[repeat(
    ["Vec2", "vec2", "f32", "PartialEq"],
    ["DVec2", "dvec2", "f64", "PartialEq"],
    ["IVec2", "ivec2", "i32", "PartialEq, Hash"],
    ["UVec2", "uvec2", "u32", "PartialEq, Hash"],
    ["BVec2", "bvec2", "bool", "PartialEq, Hash"],
)]
const _: () = {
    #[derive(Clone, Copy, Default, PartialEq)]
    #[repr(C)]
    pub struct Vec2 {
        pub x: f32,
        pub y: f32,
    }

    pub const fn vec2(x: f32, y: f32) -> Vec2 {
        Vec2 { x, y }
    }

    impl Vec2 {
        pub const fn new(x: f32, y: f32) -> Self {
            Self { x, y }
        }

        pub const fn splat(lane: f32) -> Self {
            Self { x: lane, y: lane }
        }

        pub const fn from_array([x, y]: [f32; 2]) -> Self {
            Self { x, y }
        }

        fn __zip<F: Fn(f32, f32) -> f32>(self, rhs: Self, f: F) -> Self {
            Self { x: f(self.x, rhs.x), y: f(self.y, rhs.y) }
        }

        fn __fold<F: Fn(f32, f32) -> f32>(self, f: F) -> f32 {
            f(self.x, self.y)
        }

        fn __lane(&self, index: usize) -> &f32 {
            match index {
                0 => &self.x,
                1 => &self.y,
                _ => panic!("index out of bounds"),
            }
        }
    }

    impl From<[f32; 2]> for Vec2 {
        fn from([x, y]: [f32; 2]) -> Self {
            Self { x, y }
        }
    }

    impl From<Vec2> for [f32; 2] {
        fn from(v: Vec2) -> Self {
            [v.x, v.y]
        }
    }
};

#[repeat(
    ["Vec2", "f32", "Vec3"],
    ["DVec2", "f64", "DVec3"],
    ["IVec2", "i32", "IVec3"],
    ["UVec2", "u32", "UVec3"],
)]
const _: () = {
    impl Vec2 {
        pub const X: Self = Self::new(1 as f32, 0 as f32);
        pub const Y: Self = Self::new(0 as f32, 1 as f32);
        pub const AXES: [Self; 2] = [Self::X, Self::Y];

        pub const fn to_array(&self) -> [f32; 2] {
            [self.x, self.y]
        }

        pub fn map<F: FnMut(f32) -> f32>(self, mut f: F) -> Self {
            Self { x: f(self.x), y: f(self.y) }
        }

        pub fn from_slice(slice: &[f32]) -> Self {
            assert!(slice.len() >= 2);
            Self::new(slice[0], slice[1])
        }

        pub fn write_to_slice(self, slice: &mut [f32]) {
            slice[..2].copy_from_slice(&self.to_array());
        }

        pub fn extend(self, z: f32) -> Vec3 {
            Vec3::new(self.x, self.y, z)
        }

        pub fn select(mask: BVec2, a: Self, b: Self) -> Self {
            Self::new(pick(mask.x, a.x, b.x), pick(mask.y, a.y, b.y))
        }

        fn __test<F: Fn(f32, f32) -> bool>(self, rhs: Self, f: F) -> BVec2 {
            BVec2::new(f(self.x, rhs.x), f(self.y, rhs.y))
        }
    }

    impl From<Vec2> for (f32, f32) {
        fn from(v: Vec2) -> Self {
            (v.x, v.y)
        }
    }

    impl From<(f32, f32)> for Vec2 {
        fn from((x, y): (f32, f32)) -> Self {
            Self { x, y }
        }
    }
};

#[repeat(["DVec2"], ["IVec2"], ["UVec2"])]
impl DVec2 {
    pub fn as_vec2(self) -> Vec2 {
        Vec2::new(self.x as f32, self.y as f32)
    }
}

#[repeat(["Vec2"], ["IVec2"], ["UVec2"])]
impl Vec2 {
    pub fn as_dvec2(self) -> DVec2 {
        DVec2::new(self.x as f64, self.y as f64)
    }
}

#[repeat(["Vec2"], ["DVec2"], ["UVec2"])]
impl Vec2 {
    pub fn as_ivec2(self) -> IVec2 {
        IVec2::new(self.x as i32, self.y as i32)
    }
}

#[repeat(["Vec2"], ["DVec2"], ["IVec2"])]
impl Vec2 {
    pub fn as_uvec2(self) -> UVec2 {
        UVec2::new(self.x as u32, self.y as u32)
    }
}

#[repeat(["Vec2", "f32"], ["DVec2", "f64"], ["IVec2", "i32"])]
impl Vec2 {
    pub const NEG_X: Self = Self::new(-1 as f32, 0 as f32);
    pub const NEG_Y: Self = Self::new(0 as f32, -1 as f32);

    pub fn perp(self) -> Self {
        Self::new(-self.y, self.x)
    }

    pub fn perp_dot(self, rhs: Self) -> f32 {
        self.x * rhs.y - self.y * rhs.x
    }

    pub fn rotate(self, rhs: Self) -> Self {
        Self::new(self.x * rhs.x - self.y * rhs.y, self.y * rhs.x + self.x * rhs.y)
    }
}
