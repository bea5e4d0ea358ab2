// Where the bits depend on the type: glam computes `Vec3A`, `Vec4` and `Quat` with SSE2, and the others a
// lane at a time.

#[repeat(
    ["Vec2", "f32"],
    ["Vec3", "f32"],
    ["DVec2", "f64"],
    ["DVec3", "f64"],
    ["IVec2", "i32"],
    ["IVec3", "i32"],
    ["IVec4", "i32"],
    ["UVec2", "u32"],
    ["UVec3", "u32"],
    ["UVec4", "u32"],
)]
impl Vec2 {
    pub fn element_sum(self) -> f32 {
        self.__fold(|a, b| a + b)
    }

    pub fn element_product(self) -> f32 {
        self.__fold(|a, b| a * b)
    }

    pub fn dot(self, rhs: Self) -> f32 {
        (self * rhs).element_sum()
    }

    fn __remainder(a: f32, b: f32) -> f32 {
        a % b
    }
}

impl DVec4 {
    pub fn element_sum(self) -> f64 {
        self.truncate().element_sum() + self.w
    }

    pub fn element_product(self) -> f64 {
        self.truncate().element_product() * self.w
    }

    pub fn dot(self, rhs: Self) -> f64 {
        (self * rhs).element_sum()
    }

    fn __remainder(a: f64, b: f64) -> f64 {
        a % b
    }
}

#[repeat(["Vec2", "f32"], ["Vec3", "f32"], ["DVec2", "f64"], ["DVec3", "f64"], ["DVec4", "f64"])]
impl Vec2 {
    pub fn normalize(self) -> Self {
        self * self.length_recip()
    }

    fn __whole(lane: f32) -> f32 {
        lane
    }
}

impl Vec3A {
    /// The unused lane takes part, as a zero.
    pub fn element_sum(self) -> f32 {
        self.extend(0.0).element_sum()
    }

    pub fn dot(self, rhs: Self) -> f32 {
        (self * rhs).__fold(|a, b| a + b)
    }
}

impl Vec4 {
    pub fn element_sum(self) -> f32 {
        self.__fold(|a, b| a + b)
    }

    pub fn dot(self, rhs: Self) -> f32 {
        let products = self * rhs;
        (products.x + products.z) + (products.y + products.w)
    }
}

#[repeat(["Vec3A"], ["Vec4"])]
impl Vec3A {
    pub fn element_product(self) -> f32 {
        self.__fold(|a, b| a * b)
    }

    pub fn normalize(self) -> Self {
        self / self.length()
    }

    /// It has the divisor's sign, unlike that of `%`.
    fn __remainder(a: f32, b: f32) -> f32 {
        a - Self::__whole((a / b).floor()) * b
    }

    /// Rounding goes through an integer, which has no negative zero.
    fn __whole(lane: f32) -> f32 {
        lane + 0.0
    }
}

#[repeat(["Vec3", "f32::sin", "f32"], ["Vec3A", "rough_sin", "f32"], ["DVec3", "f64::sin", "f64"])]
impl Vec3 {
    fn __sine(angle: f32) -> f32 {
        f32::sin(angle)
    }
}

impl Quat {
    const __NEARLY_ONE: f32 = 1.0 - 1e-6;

    pub fn from_slice(slice: &[f32]) -> Self {
        Self::from_vec4(Vec4::from_slice(slice))
    }

    pub fn write_to_slice(self, slice: &mut [f32]) {
        Vec4::from(self).write_to_slice(slice)
    }

    pub fn mul_quat(self, Self { x, y, z, w }: Self) -> Self {
        let first = Vec4::new(w, -z, y, -x) * self.x + Vec4::new(x, y, z, w) * self.w;
        let second = Vec4::new(-y, x, w, -z) * self.z + Vec4::new(z, w, -x, -y) * self.y;
        Self::from_vec4(first + second)
    }

    fn __opposes(self, other: Self) -> bool {
        self.dot(other).is_sign_negative()
    }

    fn __along_arc(self, end: Self, angle: f32, t: f32) -> Self {
        (self * rough_sin(angle * (1.0 - t)) + end * rough_sin(angle * t)) / rough_sin(angle)
    }
}

impl DQuat {
    const __NEARLY_ONE: f64 = 1.0 - 1e-14;

    pub fn from_slice(slice: &[f64]) -> Self {
        Self::from_array(array::from_fn(|k| slice[k]))
    }

    pub fn write_to_slice(self, slice: &mut [f64]) {
        write_entries(self.to_array(), slice)
    }

    pub fn mul_quat(self, Self { x, y, z, w }: Self) -> Self {
        let first = DVec4::new(x, y, z, w) * self.w + DVec4::new(w, -z, y, -x) * self.x;
        Self::from_vec4(
            first + DVec4::new(z, w, -x, -y) * self.y + DVec4::new(-y, x, w, -z) * self.z,
        )
    }

    fn __opposes(self, other: Self) -> bool {
        !(self.dot(other) >= 0.0)
    }

    fn __along_arc(self, end: Self, angle: f64, t: f64) -> Self {
        (self * (angle * (1.0 - t)).sin() + end * (angle * t).sin()) * angle.sin().recip()
    }
}
