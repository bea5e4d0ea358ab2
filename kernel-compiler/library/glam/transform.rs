// Matrices that move, scale and turn.

impl Mat3 {
    pub fn from_mat4(m: Mat4) -> Self {
        Self::from_cols(m.x_axis.xyz(), m.y_axis.xyz(), m.z_axis.xyz())
    }

    pub fn from_quat(Quat { x, y, z, w }: Quat) -> Self {
        let twice = Vec3::new(x + x, y + y, z + z);
        let (xs, ys, zz, ws) = (twice * x, twice * y, twice.z * z, twice * w);
        Self::from_cols(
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
        Self::from_cols(
            Vec3::new(diagonal.x, plus.z, minus.y),
            Vec3::new(minus.z, diagonal.y, plus.x),
            Vec3::new(plus.y, minus.x, diagonal.z),
        )
    }

    pub fn from_rotation_x(angle: f32) -> Self {
        let (sine, cosine) = angle.sin_cos();
        Self::from_cols(Vec3::X, Vec3::new(0.0, cosine, sine), Vec3::new(0.0, -sine, cosine))
    }

    pub fn from_rotation_y(angle: f32) -> Self {
        let (sine, cosine) = angle.sin_cos();
        Self::from_cols(Vec3::new(cosine, 0.0, -sine), Vec3::Y, Vec3::new(sine, 0.0, cosine))
    }

    pub fn from_rotation_z(angle: f32) -> Self {
        let (sine, cosine) = angle.sin_cos();
        Self::from_cols(Vec3::new(cosine, sine, 0.0), Vec3::new(-sine, cosine, 0.0), Vec3::Z)
    }

    pub fn from_angle(angle: f32) -> Self {
        Self::from_rotation_z(angle)
    }

    pub fn from_translation(offset: Vec2) -> Self {
        Self { z_axis: offset.extend(1.0), ..Self::IDENTITY }
    }

    pub fn from_scale(scale: Vec2) -> Self {
        Self::from_diagonal(scale.extend(1.0))
    }

    pub fn transform_vector2(&self, v: Vec2) -> Vec2 {
        self.x_axis.xy() * v.x + self.y_axis.xy() * v.y
    }

    pub fn transform_point2(&self, point: Vec2) -> Vec2 {
        self.transform_vector2(point) + self.z_axis.xy()
    }
}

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
}

#[repeat(["from_rotation_x"], ["from_rotation_y"], ["from_rotation_z"])]
impl Mat4 {
    pub fn from_rotation_x(angle: f32) -> Self {
        Self::from_mat3(Mat3::from_rotation_x(angle))
    }
}
