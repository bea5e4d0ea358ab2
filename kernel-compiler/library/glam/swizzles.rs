// These are traits in glam, so a user's trait may have methods of the same names.

pub trait Vec2Swizzles: Sized + Copy {
    type Vec3;
    type Vec4;

    fn yx(self) -> Self;
}

#[repeat(
    ["Vec2", "Vec3", "Vec4", "type Vec3", "type Vec4"],
    ["DVec2", "DVec3", "DVec4", "type Vec3", "type Vec4"],
    ["IVec2", "IVec3", "IVec4", "type Vec3", "type Vec4"],
    ["UVec2", "UVec3", "UVec4", "type Vec3", "type Vec4"],
)]
impl Vec2Swizzles for Vec2 {
    type Vec3 = Vec3;
    type Vec4 = Vec4;

    fn yx(self) -> Self {
        Self::new(self.y, self.x)
    }
}

pub trait Vec3Swizzles: Sized + Copy {
    type Vec2;
    type Vec4;

    fn xy(self) -> Self::Vec2;
    fn xz(self) -> Self::Vec2;
    fn yz(self) -> Self::Vec2;
    fn yzx(self) -> Self;
    fn zxy(self) -> Self;
    fn zyx(self) -> Self;
}

#[repeat(
    ["Vec3", "Vec2", "Vec4", "type Vec2", "type Vec4"],
    ["Vec3A", "Vec2", "Vec4", "type Vec2", "type Vec4"],
    ["DVec3", "DVec2", "DVec4", "type Vec2", "type Vec4"],
    ["IVec3", "IVec2", "IVec4", "type Vec2", "type Vec4"],
    ["UVec3", "UVec2", "UVec4", "type Vec2", "type Vec4"],
)]
impl Vec3Swizzles for Vec3 {
    type Vec2 = Vec2;
    type Vec4 = Vec4;

    fn xy(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }

    fn xz(self) -> Vec2 {
        Vec2::new(self.x, self.z)
    }

    fn yz(self) -> Vec2 {
        Vec2::new(self.y, self.z)
    }

    fn yzx(self) -> Self {
        Self::new(self.y, self.z, self.x)
    }

    fn zxy(self) -> Self {
        Self::new(self.z, self.x, self.y)
    }

    fn zyx(self) -> Self {
        Self::new(self.z, self.y, self.x)
    }
}

pub trait Vec4Swizzles: Sized + Copy {
    type Vec2;
    type Vec3;

    fn xy(self) -> Self::Vec2;
    fn zw(self) -> Self::Vec2;
    fn xyz(self) -> Self::Vec3;
}

#[repeat(
    ["Vec4", "Vec2", "Vec3", "type Vec2", "type Vec3"],
    ["DVec4", "DVec2", "DVec3", "type Vec2", "type Vec3"],
    ["IVec4", "IVec2", "IVec3", "type Vec2", "type Vec3"],
    ["UVec4", "UVec2", "UVec3", "type Vec2", "type Vec3"],
)]
impl Vec4Swizzles for Vec4 {
    type Vec2 = Vec2;
    type Vec3 = Vec3;

    fn xy(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }

    fn zw(self) -> Vec2 {
        Vec2::new(self.z, self.w)
    }

    fn xyz(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }
}
