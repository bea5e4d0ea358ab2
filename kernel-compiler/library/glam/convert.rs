// Conversions that are the same at each length.

#[repeat(
    ["Vec2", "f32", "2"],
    ["Vec3", "f32", "3"],
    ["Vec3A", "f32", "3"],
    ["Vec4", "f32", "4"],
    ["DVec2", "f64", "2"],
    ["DVec3", "f64", "3"],
    ["DVec4", "f64", "4"],
    ["IVec2", "i32", "2"],
    ["IVec3", "i32", "3"],
    ["IVec4", "i32", "4"],
    ["UVec2", "u32", "2"],
    ["UVec3", "u32", "3"],
    ["UVec4", "u32", "4"],
    ["Mat2", "f32", "4"],
    ["Mat3", "f32", "9"],
    ["Mat4", "f32", "16"],
    ["DMat2", "f64", "4"],
    ["DMat3", "f64", "9"],
    ["DMat4", "f64", "16"],
)]
const _: () = {
    impl AsRef<[f32; 2]> for Vec2 {
        fn as_ref(&self) -> &[f32; 2] {
            intrinsics::transmute(self)
        }
    }

    impl AsMut<[f32; 2]> for Vec2 {
        fn as_mut(&mut self) -> &mut [f32; 2] {
            intrinsics::transmute(self)
        }
    }
};

#[repeat(
    ["Vec2", "f32", "2", "BVec2"],
    ["DVec2", "f64", "2", "BVec2"],
    ["IVec2", "i32", "2", "BVec2"],
    ["UVec2", "u32", "2", "BVec2"],
)]
impl From<BVec2> for Vec2 {
    fn from(mask: BVec2) -> Self {
        Self::from_array(<[bool; 2]>::from(mask).map(f32::from))
    }
}

#[repeat(["Vec3", "f32"], ["Vec3A", "f32"], ["DVec3", "f64"], ["IVec3", "i32"], ["UVec3", "u32"])]
#[repeat(["BVec3"], ["BVec3A"])]
impl From<BVec3> for Vec3 {
    fn from(mask: BVec3) -> Self {
        Self::from_array(<[bool; 3]>::from(mask).map(f32::from))
    }
}

#[repeat(["Vec4", "f32"], ["DVec4", "f64"], ["IVec4", "i32"], ["UVec4", "u32"])]
#[repeat(["BVec4"], ["BVec4A"])]
impl From<BVec4> for Vec4 {
    fn from(mask: BVec4) -> Self {
        Self::from_array(<[bool; 4]>::from(mask).map(f32::from))
    }
}

#[repeat(
    ["DVec2", "as_dvec2", "Vec2", "IVec2", "UVec2"],
    ["DVec3", "as_dvec3", "Vec3", "IVec3", "UVec3"],
    ["DVec4", "as_dvec4", "Vec4", "IVec4", "UVec4"],
)]
#[repeat(["Vec2"], ["IVec2"], ["UVec2"])]
impl From<Vec2> for DVec2 {
    fn from(v: Vec2) -> Self {
        v.as_dvec2()
    }
}
