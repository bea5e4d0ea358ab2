// Quaternions as rotations.

#[repeat(
    ["Quat", "Vec2", "Vec3", "Vec4", "Mat3", "Mat4", "Affine3", "f32"],
    ["DQuat", "DVec2", "DVec3", "DVec4", "DMat3", "DMat4", "DAffine3", "f64"],
)]
const _: () = {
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

    impl Quat {
        /// Past this cosine, two directions count as parallel.
        const __PARALLEL: f32 = 1.0 - 2.0 * f32::EPSILON;

        pub fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
            let (sine, cosine) = (angle * 0.5).sin_cos();
            Self::from_vec4((axis * sine).extend(cosine))
        }

        pub fn from_scaled_axis(v: Vec3) -> Self {
            let length = v.length();
            if length == 0.0 { Self::IDENTITY } else { Self::from_axis_angle(v / length, length) }
        }

        /// Day's method: the signs on the diagonal choose a lane that is far from zero.
        pub fn from_rotation_axes(x: Vec3, y: Vec3, z: Vec3) -> Self {
            let sums = Vec3::new(y.z + z.y, z.x + x.z, x.y + y.x);
            let gaps = Vec3::new(y.z - z.y, z.x - x.z, x.y - y.x);
            let is_low = z.z <= 0.0;
            let other = pick(is_low, y.y - x.x, y.y + x.x);
            let square = 1.0 + z.z.abs() + other.abs();
            let scaled = match (is_low, other <= 0.0) {
                (true, true) => Vec4::new(square, sums.z, sums.y, gaps.x),
                (true, false) => Vec4::new(sums.z, square, sums.x, gaps.y),
                (false, true) => Vec4::new(sums.y, sums.x, square, gaps.z),
                (false, false) => gaps.extend(square),
            };
            Self::from_vec4(scaled * (0.5 / square.sqrt()))
        }

        pub fn from_mat3(m: &Mat3) -> Self {
            Self::from_rotation_axes(m.x_axis, m.y_axis, m.z_axis)
        }

        pub fn from_mat4(m: &Mat4) -> Self {
            Self::from_mat3(&Mat3::from_mat4(*m))
        }

        pub fn from_affine3(transform: &Affine3) -> Self {
            Self::from_mat3(&transform.matrix3)
        }

        pub fn from_rotation_arc(from: Vec3, to: Vec3) -> Self {
            match from.dot(to) {
                cosine if cosine > Self::__PARALLEL => Self::IDENTITY,
                cosine if -cosine > Self::__PARALLEL => {
                    Self::from_axis_angle(from.any_orthonormal_vector(), f32::consts::PI)
                }
                cosine => Self::from_vec4(from.cross(to).extend(1.0 + cosine).normalize()),
            }
        }

        pub fn from_rotation_arc_colinear(from: Vec3, to: Vec3) -> Self {
            Self::from_rotation_arc(from, pick(from.dot(to) < 0.0, -to, to))
        }

        pub fn from_rotation_arc_2d(from: Vec2, to: Vec2) -> Self {
            let half = match from.dot(to) {
                cosine if cosine > Self::__PARALLEL => Vec2::X,
                cosine if -cosine > Self::__PARALLEL => Vec2::Y,
                cosine => Vec2::new(1.0 + cosine, from.perp_dot(to)).normalize(),
            };
            Self::from_xyzw(0.0, 0.0, half.y, half.x)
        }

        pub fn to_axis_angle(self) -> (Vec3, f32) {
            let sine = self.xyz().length();
            if sine >= 1e-8 {
                (self.xyz() / sine, 2.0 * sine.atan2(self.w))
            } else {
                (Vec3::X, 0.0)
            }
        }

        pub fn to_scaled_axis(self) -> Vec3 {
            let (axis, angle) = self.to_axis_angle();
            axis * angle
        }

        pub fn is_near_identity(self) -> bool {
            self.w.abs() > Self::__NEARLY_ONE
        }

        pub fn angle_between(self, rhs: Self) -> f32 {
            2.0 * angle_of(self.dot(rhs).abs())
        }

        pub fn rotate_towards(self, goal: Self, step: f32) -> Self {
            if self.angle_between(goal) <= 1e-4 {
                return goal;
            }
            // A negative step heads for the rotation that is furthest from the goal.
            let away = (self - goal * self.dot(goal)).normalize();
            let (goal, step) = pick(step < 0.0, (away, -step), (goal, step));
            let whole = self.angle_between(goal);
            if whole <= 1e-4 { goal } else { self.slerp(goal, (step / whole).saturate()) }
        }

        pub fn lerp(self, end: Self, t: f32) -> Self {
            self.__blend(pick(self.__opposes(end), -end, end), t)
        }

        pub fn slerp(self, end: Self, t: f32) -> Self {
            let cosine = self.dot(end);
            self.__spherical(pick(cosine < 0.0, -end, end), cosine.abs(), t)
        }

        pub fn slerp_long(self, end: Self, t: f32) -> Self {
            self.__spherical(end, self.dot(end), t)
        }

        fn __spherical(self, end: Self, cosine: f32, t: f32) -> Self {
            if cosine.abs() > 1.0 - f32::EPSILON {
                return self.__blend(end, t);
            }
            self.__along_arc(end, angle_of(cosine), t)
        }

        fn __blend(self, end: Self, t: f32) -> Self {
            (self * (1.0 - t) + end * t).normalize()
        }
    }
};

impl Quat {
    pub fn from_mat3a(m: &Mat3A) -> Self {
        Self::from_mat3(&Mat3::from(*m))
    }

    pub fn from_affine3a(transform: &Affine3A) -> Self {
        Self::from_mat3a(&transform.matrix3)
    }
}
