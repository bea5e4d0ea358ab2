// What the swizzles are made of. `build/swizzles.rs` writes their traits, which have a method for each choice of lanes.

#[repeat(
    ["Vec2", "Vec3", "Vec4", "type Vec3", "type Vec4"],
    ["DVec2", "DVec3", "DVec4", "type Vec3", "type Vec4"],
    ["IVec2", "IVec3", "IVec4", "type Vec3", "type Vec4"],
    ["UVec2", "UVec3", "UVec4", "type Vec3", "type Vec4"],
)]
impl Vec2Swizzles for Vec2 {
    type Vec3 = Vec3;
    type Vec4 = Vec4;

    fn __take2(self, x: usize, y: usize) -> Self {
        let lanes = self.to_array();
        Self::new(lanes[x], lanes[y])
    }

    fn __take3(self, x: usize, y: usize, z: usize) -> Vec3 {
        let lanes = self.to_array();
        Vec3::new(lanes[x], lanes[y], lanes[z])
    }

    fn __take4(self, x: usize, y: usize, z: usize, w: usize) -> Vec4 {
        let lanes = self.to_array();
        Vec4::new(lanes[x], lanes[y], lanes[z], lanes[w])
    }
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

    fn __take2(self, x: usize, y: usize) -> Vec2 {
        let lanes = self.to_array();
        Vec2::new(lanes[x], lanes[y])
    }

    fn __take3(self, x: usize, y: usize, z: usize) -> Self {
        let lanes = self.to_array();
        Self::new(lanes[x], lanes[y], lanes[z])
    }

    fn __take4(self, x: usize, y: usize, z: usize, w: usize) -> Vec4 {
        let lanes = self.to_array();
        Vec4::new(lanes[x], lanes[y], lanes[z], lanes[w])
    }

    fn __put2(self, x: usize, y: usize, rhs: Vec2) -> Self {
        let mut lanes = self.to_array();
        [lanes[x], lanes[y]] = rhs.to_array();
        Self::from_array(lanes)
    }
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

    fn __take2(self, x: usize, y: usize) -> Vec2 {
        let lanes = self.to_array();
        Vec2::new(lanes[x], lanes[y])
    }

    fn __take3(self, x: usize, y: usize, z: usize) -> Vec3 {
        let lanes = self.to_array();
        Vec3::new(lanes[x], lanes[y], lanes[z])
    }

    fn __take4(self, x: usize, y: usize, z: usize, w: usize) -> Self {
        let lanes = self.to_array();
        Self::new(lanes[x], lanes[y], lanes[z], lanes[w])
    }

    fn __put2(self, x: usize, y: usize, rhs: Vec2) -> Self {
        let mut lanes = self.to_array();
        [lanes[x], lanes[y]] = rhs.to_array();
        Self::from_array(lanes)
    }

    fn __put3(self, x: usize, y: usize, z: usize, rhs: Vec3) -> Self {
        let mut lanes = self.to_array();
        [lanes[x], lanes[y], lanes[z]] = rhs.to_array();
        Self::from_array(lanes)
    }
}
