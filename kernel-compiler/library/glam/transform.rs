// Matrices that move, scale and turn.

#[repeat(["Mat2", "Vec2", "f32"], ["DMat2", "DVec2", "f64"])]
impl Mat2 {
    pub fn from_angle(angle: f32) -> Self {
        let turned = Vec2::from_angle(angle);
        Self::from_cols(turned, turned.perp())
    }

    pub fn from_scale_angle(scale: Vec2, angle: f32) -> Self {
        Self::from_angle(angle).mul_diagonal_scale(scale)
    }
}

#[repeat(
    ["Mat3", "Mat2", "Vec2", "Vec3", "Quat", "f32"],
    ["Mat3A", "Mat2", "Vec2", "Vec3", "Quat", "f32"],
    ["DMat3", "DMat2", "DVec2", "DVec3", "DQuat", "f64"],
)]
impl Mat3 {
    pub fn from_quat(Quat { x, y, z, w }: Quat) -> Self {
        let twice = Vec3::new(x + x, y + y, z + z);
        let (xs, ys, zz, ws) = (twice * x, twice * y, twice.z * z, twice * w);
        Self::__of(
            Vec3::new(1.0 - (ys.y + zz), xs.y + ws.z, xs.z - ws.y),
            Vec3::new(xs.y - ws.z, 1.0 - (xs.x + zz), ys.z + ws.x),
            Vec3::new(xs.z + ws.y, ys.z - ws.x, 1.0 - (xs.x + ys.y)),
        )
    }

    pub fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
        let (sine, cosine) = angle.sin_cos();
        let (skew, mixed) = (axis * sine, axis.yzx() * axis.zxy() * (1.0 - cosine));
        let diagonal = axis * axis * (1.0 - cosine) + cosine;
        let (plus, minus) = (mixed + skew, mixed - skew);
        Self::__of(
            Vec3::new(diagonal.x, plus.z, minus.y),
            Vec3::new(minus.z, diagonal.y, plus.x),
            Vec3::new(plus.y, minus.x, diagonal.z),
        )
    }

    pub fn from_rotation_x(angle: f32) -> Self {
        let (sine, cosine) = angle.sin_cos();
        Self::__of(Vec3::X, Vec3::new(0.0, cosine, sine), Vec3::new(0.0, -sine, cosine))
    }

    pub fn from_rotation_y(angle: f32) -> Self {
        let (sine, cosine) = angle.sin_cos();
        Self::__of(Vec3::new(cosine, 0.0, -sine), Vec3::Y, Vec3::new(sine, 0.0, cosine))
    }

    pub fn from_rotation_z(angle: f32) -> Self {
        Self::from_angle(angle)
    }

    pub fn from_angle(angle: f32) -> Self {
        Self::from_mat2(Mat2::from_angle(angle))
    }

    pub fn from_mat2(m: Mat2) -> Self {
        Self::__planar(m, Vec2::ZERO)
    }

    pub fn from_translation(offset: Vec2) -> Self {
        Self::__planar(Mat2::IDENTITY, offset)
    }

    pub fn from_scale(scale: Vec2) -> Self {
        Self::from_diagonal(scale.extend(1.0))
    }

    pub fn from_scale_angle_translation(scale: Vec2, angle: f32, offset: Vec2) -> Self {
        Self::__planar(Mat2::from_scale_angle(scale, angle), offset)
    }

    pub fn transform_vector2(&self, v: Vec2) -> Vec2 {
        self.x_axis.truncate() * v.x + self.y_axis.truncate() * v.y
    }

    pub fn transform_point2(&self, point: Vec2) -> Vec2 {
        self.transform_vector2(point) + self.z_axis.truncate()
    }

    fn __planar(m: Mat2, offset: Vec2) -> Self {
        Self::__of(m.x_axis.extend(0.0), m.y_axis.extend(0.0), offset.extend(1.0))
    }

    fn __of(x_axis: Vec3, y_axis: Vec3, z_axis: Vec3) -> Self {
        Self::from_cols(x_axis.into(), y_axis.into(), z_axis.into())
    }
}

#[repeat(
    ["Mat4", "Mat3", "Affine3", "Vec3", "Quat", "f32"],
    ["DMat4", "DMat3", "DAffine3", "DVec3", "DQuat", "f64"],
)]
const _: () = {
    impl Mat4 {
        pub fn from_mat3(m: Mat3) -> Self {
            Self::from_mat3_translation(m, Vec3::ZERO)
        }

        pub fn from_mat3_translation(m: Mat3, offset: Vec3) -> Self {
            let (x, y, z) = (m.x_axis.extend(0.0), m.y_axis.extend(0.0), m.z_axis.extend(0.0));
            Self::from_cols(x, y, z, offset.extend(1.0))
        }

        pub fn from_translation(offset: Vec3) -> Self {
            Self { w_axis: offset.extend(1.0), ..Self::IDENTITY }
        }

        pub fn from_scale(scale: Vec3) -> Self {
            Self::from_diagonal(scale.extend(1.0))
        }

        pub fn from_quat(rotation: Quat) -> Self {
            Self::from_mat3(Mat3::from_quat(rotation))
        }

        pub fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
            Self::from_mat3(Mat3::from_axis_angle(axis, angle))
        }

        pub fn from_rotation_translation(rotation: Quat, offset: Vec3) -> Self {
            Self::from_mat3_translation(Mat3::from_quat(rotation), offset)
        }

        pub fn from_scale_rotation_translation(scale: Vec3, rotation: Quat, offset: Vec3) -> Self {
            Self::from_rotation_translation(rotation, offset).mul_diagonal_scale(scale.extend(1.0))
        }

        pub fn to_scale_rotation_translation(&self) -> (Vec3, Quat, Vec3) {
            Affine3::from_mat4(*self).to_scale_rotation_translation()
        }

        pub fn transform_vector3(&self, v: Vec3) -> Vec3 {
            self.__linear(v).truncate()
        }

        pub fn transform_point3(&self, point: Vec3) -> Vec3 {
            (self.__linear(point) + self.w_axis).truncate()
        }

        pub fn project_point3(&self, point: Vec3) -> Vec3 {
            (self.__linear(point) + self.w_axis).project()
        }
    }

    #[repeat(["from_rotation_x"], ["from_rotation_y"], ["from_rotation_z"])]
    impl Mat4 {
        pub fn from_rotation_x(angle: f32) -> Self {
            Self::from_mat3(Mat3::from_rotation_x(angle))
        }
    }
};

impl Mat4 {
    pub fn from_mat3a(m: Mat3A) -> Self {
        Self::from_mat3(m.into())
    }
}

#[repeat(
    ["Mat4", "transform_vector3a", "transform_vector3"],
    ["Mat4", "transform_point3a", "transform_point3"],
    ["Mat4", "project_point3a", "project_point3"],
    ["Affine3A", "transform_vector3a", "transform_vector3"],
    ["Affine3A", "transform_point3a", "transform_point3"],
)]
impl Mat4 {
    pub fn transform_vector3a(&self, v: Vec3A) -> Vec3A {
        self.transform_vector3(v.into()).into()
    }
}
