// The angles between vectors, and turning them.

#[repeat(["Vec2", "f32"], ["DVec2", "f64"])]
impl Vec2 {
    pub fn from_angle(angle: f32) -> Self {
        let (y, x) = angle.sin_cos();
        Self { x, y }
    }

    pub fn to_angle(self) -> f32 {
        self.y.atan2(self.x)
    }

    pub fn angle_to(self, rhs: Self) -> f32 {
        angle_of(self.dot(rhs) / (self.length() * rhs.length())) * self.perp_dot(rhs).signum()
    }

    pub fn rotate_angle(self, angle: f32) -> Self {
        self.rotate(Self::from_angle(angle))
    }

    pub fn rotate_towards(self, goal: Self, step: f32) -> Self {
        let whole = self.angle_to(goal);
        self.rotate_angle(step.clamp(whole.abs() - f32::consts::PI, whole.abs()) * whole.signum())
    }
}

#[repeat(["Vec3", "f32", "Quat"], ["Vec3A", "f32", "Quat"], ["DVec3", "f64", "DQuat"])]
const _: () = {
    #[repeat(["rotate_x", "y", "z"], ["rotate_y", "z", "x"], ["rotate_z", "x", "y"])]
    impl Vec3 {
        pub fn rotate_x(self, angle: f32) -> Self {
            let (sine, cosine) = angle.sin_cos();
            Self { y: self.y * cosine - self.z * sine, z: self.y * sine + self.z * cosine, ..self }
        }
    }

    impl Vec3 {
        pub fn angle_between(self, rhs: Self) -> f32 {
            angle_of(self.__cosine(rhs))
        }

        pub fn angle_to(self, rhs: Self, axis: Self) -> f32 {
            self.cross(rhs).dot(axis).atan2(self.dot(rhs))
        }

        pub fn rotate_axis(self, axis: Self, angle: f32) -> Self {
            Quat::from_axis_angle(axis.into(), angle) * self
        }

        pub fn rotate_towards(self, goal: Self, step: f32) -> Self {
            let whole = self.angle_between(goal);
            let angle = step.clamp(whole - f32::consts::PI, whole);
            let axis = self.cross(goal).normalize_or(self.any_orthogonal_vector().normalize());
            self.rotate_axis(axis, angle)
        }

        pub fn slerp(self, end: Self, t: f32) -> Self {
            let (cosine, length) =
                (self.__cosine(end), self.length().lerp_monotonic(end.length(), t));
            if cosine.abs() < 1.0 - 3e-7 {
                let angle = angle_of(cosine);
                let share = |v: Self, t: f32| v * (length / v.length()) * Self::__sine(angle * t);
                (share(self, 1.0 - t) + share(end, t)) * Self::__sine(angle).recip()
            } else if cosine < 0.0 {
                let axis = self.any_orthogonal_vector().normalize();
                self.rotate_axis(axis, f32::consts::PI * t) * (length / self.length())
            } else {
                self.lerp(end, t)
            }
        }

        pub fn any_orthogonal_vector(self) -> Self {
            let Self { x, y, z } = self;
            pick(x.abs() > y.abs(), Self::new(-z, 0.0, x), Self::new(0.0, z, -y))
        }

        pub fn any_orthonormal_vector(self) -> Self {
            self.any_orthonormal_pair().1
        }

        /// The basis of Duff and others, 2017.
        pub fn any_orthonormal_pair(self) -> (Self, Self) {
            let (Self { x, y, z }, side) = (self, self.z.signum());
            let scale = -(side + z).recip();
            let mixed = x * y * scale;
            let first = Self::new(1.0 + side * x * x * scale, side * mixed, -side * x);
            (first, Self::new(mixed, side + y * y * scale, -y))
        }

        fn __cosine(self, rhs: Self) -> f32 {
            self.dot(rhs) / (self.length() * rhs.length())
        }
    }
};
