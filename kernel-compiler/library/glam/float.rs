// Vectors of floats.

#[repeat(
    ["Vec2", "f32", "BVec2"],
    ["Vec3", "f32", "BVec3"],
    ["Vec3A", "f32", "BVec3A"],
    ["Vec4", "f32", "BVec4A"],
    ["DVec2", "f64", "BVec2"],
    ["DVec3", "f64", "BVec3"],
    ["DVec4", "f64", "BVec4"],
)]
const _: () = {
    #[repeat(["floor"], ["ceil"], ["round"], ["trunc"])]
    impl Vec2 {
        pub fn floor(self) -> Self {
            self.map(|lane| Self::__whole(lane.floor()))
        }
    }

    #[repeat(["sqrt"], ["recip"], ["exp"], ["exp2"], ["ln"], ["log2"], ["sin"], ["cos"])]
    impl Vec2 {
        pub fn sqrt(self) -> Self {
            self.map(f32::sqrt)
        }
    }

    impl Vec2 {
        pub const NAN: Self = Self::splat(f32::NAN);
        pub const INFINITY: Self = Self::splat(f32::INFINITY);
        pub const NEG_INFINITY: Self = Self::splat(f32::NEG_INFINITY);

        pub fn powf(self, n: f32) -> Self {
            self.map(|lane| lane.powf(n))
        }

        pub fn copysign(self, rhs: Self) -> Self {
            self.__zip(rhs, f32::copysign)
        }

        pub fn mul_add(self, a: Self, b: Self) -> Self {
            let (lanes, a, b) = (self.to_array(), a.to_array(), b.to_array());
            Self::from_array(array::from_fn(|k| lanes[k].mul_add(a[k], b[k])))
        }

        pub fn fract(self) -> Self {
            self - self.trunc()
        }

        pub fn fract_gl(self) -> Self {
            self - self.floor()
        }

        pub fn saturate(self) -> Self {
            self.clamp(Self::ZERO, Self::ONE)
        }

        pub fn step(self, rhs: Self) -> Self {
            self.__zip(rhs, |edge, lane| pick(lane < edge, 0.0, 1.0))
        }

        pub fn smoothstep(self, low: Self, high: Self) -> Self {
            ((self - low) / (high - low)).saturate().map(ease)
        }

        pub fn sin_cos(self) -> (Self, Self) {
            let pairs = self.to_array().map(f32::sin_cos);
            (Self::from_array(pairs.map(|it| it.0)), Self::from_array(pairs.map(|it| it.1)))
        }

        pub fn is_negative_mask(self) -> BVec2 {
            self.__test(self, |lane, _| lane.is_sign_negative())
        }

        pub fn is_finite_mask(self) -> BVec2 {
            self.abs().cmplt(Self::INFINITY)
        }

        pub fn is_nan_mask(self) -> BVec2 {
            self.cmpne(self)
        }

        pub fn is_finite(self) -> bool {
            self.is_finite_mask().all()
        }

        pub fn is_nan(self) -> bool {
            self.is_nan_mask().any()
        }

        pub fn abs_diff_eq(self, rhs: Self, tolerance: f32) -> bool {
            (self - rhs).abs().cmple(Self::splat(tolerance)).all()
        }

        pub fn length(self) -> f32 {
            self.length_squared().sqrt()
        }

        pub fn length_recip(self) -> f32 {
            self.length().recip()
        }

        pub fn distance(self, rhs: Self) -> f32 {
            (self - rhs).length()
        }

        pub fn try_normalize(self) -> Option<Self> {
            let scale = self.length_recip();
            if 0.0 < scale && scale < f32::INFINITY { Some(self * scale) } else { None }
        }

        pub fn normalize_or(self, fallback: Self) -> Self {
            self.try_normalize().unwrap_or(fallback)
        }

        pub fn normalize_or_zero(self) -> Self {
            self.normalize_or(Self::ZERO)
        }

        pub fn normalize_and_length(self) -> (Self, f32) {
            match self.try_normalize() {
                Some(direction) => (direction, self.length()),
                None => (Self::X, 0.0),
            }
        }

        pub fn is_normalized(self) -> bool {
            (self.length_squared() - 1.0).abs() <= 2e-4
        }

        pub fn clamp_length(self, min: f32, max: f32) -> Self {
            let is_short = self.length_squared() < min * min;
            if is_short { self.__resize(min) } else { self.clamp_length_max(max) }
        }

        pub fn clamp_length_min(self, min: f32) -> Self {
            if self.length_squared() < min * min { self.__resize(min) } else { self }
        }

        pub fn clamp_length_max(self, max: f32) -> Self {
            if self.length_squared() > max * max { self.__resize(max) } else { self }
        }

        fn __resize(self, length: f32) -> Self {
            self / self.length() * length
        }

        pub fn lerp(self, rhs: Self, t: f32) -> Self {
            self * (1.0 - t) + rhs * t
        }

        pub fn lerp_monotonic(self, rhs: Self, t: f32) -> Self {
            self + (rhs - self) * t
        }

        pub fn move_towards(self, goal: Self, step: f32) -> Self {
            let distance = goal.distance(self);
            pick(distance <= step || distance <= 1e-4, goal, self + (goal - self) / distance * step)
        }

        pub fn midpoint(self, rhs: Self) -> Self {
            (self + rhs) * 0.5
        }

        pub fn project_onto(self, rhs: Self) -> Self {
            rhs * (self.dot(rhs) / rhs.length_squared())
        }

        pub fn reject_from(self, rhs: Self) -> Self {
            self - self.project_onto(rhs)
        }

        pub fn project_onto_normalized(self, rhs: Self) -> Self {
            rhs * self.dot(rhs)
        }

        pub fn reject_from_normalized(self, rhs: Self) -> Self {
            self - self.project_onto_normalized(rhs)
        }

        pub fn reflect(self, normal: Self) -> Self {
            self - normal * (2.0 * self.dot(normal))
        }

        pub fn refract(self, normal: Self, ratio: f32) -> Self {
            let cosine = normal.dot(self);
            let square = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
            let bent = self * ratio - normal * (ratio * cosine + square.sqrt());
            pick(square >= 0.0, bent, Self::ZERO)
        }
    }
};
