// Where the bits depend on the type: glam computes `Vec3A` and `Vec4` with SSE2, and the others a lane
// at a time.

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
        self.xyz().element_sum() + self.w
    }

    pub fn element_product(self) -> f64 {
        self.xyz().element_product() * self.w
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
        (products.xy() + products.zw()).element_sum()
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
