// Quaternions.

#[derive(Clone, Copy, PartialEq)]
#[repr(C, align(16))]
pub struct Quat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

impl Quat {
    pub const IDENTITY: Self = Self::from_xyzw(0.0, 0.0, 0.0, 1.0);

    pub const fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Self {
        Self { x, y, z, w }
    }

    pub const fn from_vec4(Vec4 { x, y, z, w }: Vec4) -> Self {
        Self { x, y, z, w }
    }

    pub fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
        let (sine, cosine) = (angle * 0.5).sin_cos();
        Self::from_vec4((axis * sine).extend(cosine))
    }

    pub const fn from_array([x, y, z, w]: [f32; 4]) -> Self {
        Self { x, y, z, w }
    }

    pub fn from_slice(slice: &[f32]) -> Self {
        Self::from_vec4(Vec4::from_slice(slice))
    }

    pub fn from_scaled_axis(v: Vec3) -> Self {
        let length = v.length();
        if length == 0.0 { Self::IDENTITY } else { Self::from_axis_angle(v / length, length) }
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

    pub fn length(self) -> f32 {
        Vec4::from(self).length()
    }

    pub fn length_squared(self) -> f32 {
        self.dot(self)
    }

    pub fn lerp(self, end: Self, t: f32) -> Self {
        self.__blend(pick(self.dot(end).is_sign_negative(), -end, end), t)
    }

    pub fn slerp(self, end: Self, t: f32) -> Self {
        let cosine = self.dot(end);
        let end = pick(cosine < 0.0, -end, end);
        if cosine.abs() > 1.0 - f32::EPSILON {
            return self.__blend(end, t);
        }
        let angle = rough_acos(cosine.abs());
        (self * rough_sin(angle * (1.0 - t)) + end * rough_sin(angle * t)) / rough_sin(angle)
    }

    fn __blend(self, end: Self, t: f32) -> Self {
        (self * (1.0 - t) + end * t).normalize()
    }

    pub fn normalize(self) -> Self {
        Self::from_vec4(Vec4::from(self).normalize())
    }

    pub fn mul_vec3(self, v: Vec3) -> Vec3 {
        let (axis, w) = (self.xyz(), self.w);
        v * (w * w - axis.dot(axis)) + axis * (v.dot(axis) * 2.0) + axis.cross(v) * (w * 2.0)
    }

    pub fn mul_quat(self, Self { x, y, z, w }: Self) -> Self {
        let first = Vec4::new(w, -z, y, -x) * self.x + Vec4::new(x, y, z, w) * self.w;
        let second = Vec4::new(-y, x, w, -z) * self.z + Vec4::new(z, w, -x, -y) * self.y;
        Self::from_vec4(first + second)
    }
}

impl From<Quat> for Vec4 {
    fn from(Quat { x, y, z, w }: Quat) -> Self {
        Self { x, y, z, w }
    }
}

#[repeat(["Vec3", "mul_vec3"], ["Quat", "mul_quat"])]
impl Mul<Vec3> for Quat {
    type Output = Vec3;

    fn mul(self, rhs: Vec3) -> Vec3 {
        self.mul_vec3(rhs)
    }
}

#[repeat(
    ["x: sine", "from_rotation_x"],
    ["y: sine", "from_rotation_y"],
    ["z: sine", "from_rotation_z"],
)]
impl Quat {
    pub fn from_rotation_x(angle: f32) -> Self {
        let (sine, cosine) = (angle * 0.5).sin_cos();
        Self { x: sine, w: cosine, ..Self::IDENTITY }
    }
}

#[repeat(["is_finite"], ["is_nan"], ["is_normalized"])]
impl Quat {
    pub fn is_finite(self) -> bool {
        Vec4::from(self).is_finite()
    }
}

impl Default for Quat {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Neg for Quat {
    type Output = Quat;

    fn neg(self) -> Quat {
        self * -1.0
    }
}

#[repeat(["Add", "add", "+"], ["Sub", "sub", "-"])]
impl Add for Quat {
    type Output = Quat;

    fn add(self, rhs: Quat) -> Quat {
        Self::from_vec4(Vec4::from(self) + Vec4::from(rhs))
    }
}

#[repeat(["Mul", "mul", "*"], ["Div", "div", "/"])]
impl Mul<f32> for Quat {
    type Output = Quat;

    fn mul(self, rhs: f32) -> Quat {
        Self::from_vec4(Vec4::from(self) * rhs)
    }
}

#[repeat(
    ["AddAssign<Quat", "rhs: Quat", "+", "add_assign"],
    ["SubAssign<Quat", "rhs: Quat", "-", "sub_assign"],
    ["MulAssign<Quat", "rhs: Quat", "*", "mul_assign"],
    ["MulAssign<f32", "rhs: f32", "*", "mul_assign"],
    ["DivAssign<f32", "rhs: f32", "/", "div_assign"],
)]
impl AddAssign<Quat> for Quat {
    fn add_assign(&mut self, rhs: Quat) {
        *self = *self + rhs;
    }
}
