// Affine transforms: a matrix, and then a translation.

/// What a transform of the plane dereferences to.
#[repr(C)]
struct ThreeColumns<V> {
    pub x_axis: V,
    pub y_axis: V,
    pub z_axis: V,
}

/// What a transform of space dereferences to.
#[repr(C)]
struct FourColumns<V> {
    pub x_axis: V,
    pub y_axis: V,
    pub z_axis: V,
    pub w_axis: V,
}

#[repeat(
    ["Affine2", "matrix2", "Mat2", "Vec2", "f32", "2", "3", "4", "6", "ThreeColumns"],
    ["DAffine2", "matrix2", "DMat2", "DVec2", "f64", "2", "3", "4", "6", "ThreeColumns"],
    ["Affine3", "matrix3", "Mat3", "Vec3", "f32", "3", "4", "9", "12", "FourColumns"],
    ["Affine3A", "matrix3", "Mat3A", "Vec3A", "f32", "3", "4", "9", "12", "FourColumns"],
    ["DAffine3", "matrix3", "DMat3", "DVec3", "f64", "3", "4", "9", "12", "FourColumns"],
)]
const _: () = {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[repr(C)]
    pub struct Affine2 {
        pub matrix2: Mat2,
        pub translation: Vec2,
    }

    impl Affine2 {
        pub const ZERO: Self = Self { matrix2: Mat2::ZERO, translation: Vec2::ZERO };
        pub const IDENTITY: Self = Self { matrix2: Mat2::IDENTITY, translation: Vec2::ZERO };
        pub const NAN: Self = Self { matrix2: Mat2::NAN, translation: Vec2::NAN };

        pub fn from_cols_array(entries: &[f32; 6]) -> Self {
            Self::from_cols_slice(entries)
        }

        pub fn from_cols_array_2d(columns: &[[f32; 2]; 3]) -> Self {
            let matrix2 = Mat2::__from_fn(|k| Vec2::from_array(columns[k]));
            Self { matrix2, translation: Vec2::from_array(columns[2]) }
        }

        pub fn from_cols_slice(slice: &[f32]) -> Self {
            let matrix2 = Mat2::from_cols_slice(&slice[0..4]);
            Self { matrix2, translation: Vec2::from_slice(&slice[4..6]) }
        }

        pub fn to_cols_array(&self) -> [f32; 6] {
            let columns = self.to_cols_array_2d();
            array::from_fn(|k| columns[k / 2][k % 2])
        }

        pub fn to_cols_array_2d(&self) -> [[f32; 2]; 3] {
            array::from_fn(|k| {
                if k < 2 { self.matrix2.col(k) } else { self.translation }.to_array()
            })
        }

        pub fn write_cols_to_slice(&self, slice: &mut [f32]) {
            self.matrix2.write_cols_to_slice(&mut slice[0..4]);
            self.translation.write_to_slice(&mut slice[4..6]);
        }

        pub fn inverse(&self) -> Self {
            let matrix2 = self.matrix2.inverse();
            Self { matrix2, translation: -(matrix2 * self.translation) }
        }

        pub fn is_finite(&self) -> bool {
            self.matrix2.is_finite() && self.translation.is_finite()
        }

        pub fn is_nan(&self) -> bool {
            self.matrix2.is_nan() || self.translation.is_nan()
        }

        pub fn abs_diff_eq(&self, rhs: Self, tolerance: f32) -> bool {
            self.matrix2.abs_diff_eq(rhs.matrix2, tolerance)
                && self.translation.abs_diff_eq(rhs.translation, tolerance)
        }

        fn __after(&self, first: &Self) -> Self {
            let translation = self.matrix2 * first.translation + self.translation;
            Self { matrix2: self.matrix2 * first.matrix2, translation }
        }

        fn __linear(matrix2: Mat2) -> Self {
            Self { matrix2, translation: Vec2::ZERO }
        }
    }

    impl Deref for Affine2 {
        type Target = ThreeColumns<Vec2>;

        fn deref(&self) -> &ThreeColumns<Vec2> {
            intrinsics::transmute(self)
        }
    }

    impl DerefMut for Affine2 {
        fn deref_mut(&mut self) -> &mut ThreeColumns<Vec2> {
            intrinsics::transmute(self)
        }
    }

    #[repeat(["<Affine2", ": Affine2"], ["<&Affine2", ": &Affine2"])]
    const _: () = {
        #[repeat(["for Affine2"], ["for &Affine2"])]
        impl Mul<Affine2> for Affine2 {
            type Output = Affine2;

            fn mul(self, rhs: Affine2) -> Affine2 {
                self.__after(&rhs)
            }
        }

        impl MulAssign<Affine2> for Affine2 {
            fn mul_assign(&mut self, rhs: Affine2) {
                *self = self.__after(&rhs);
            }
        }
    };

    impl Product<&Affine2> for Affine2 {
        fn product<I: Iterator<Item = &Affine2>>(iter: I) -> Self {
            iter.fold(Self::IDENTITY, |total, next| total.__after(next))
        }
    }
};

#[repeat(["Affine2", "Mat2", "Vec2", "f32"], ["DAffine2", "DMat2", "DVec2", "f64"])]
impl Affine2 {
    pub const fn from_cols(x_axis: Vec2, y_axis: Vec2, translation: Vec2) -> Self {
        Self { matrix2: Mat2::from_cols(x_axis, y_axis), translation }
    }

    pub fn from_mat2(matrix2: Mat2) -> Self {
        Self::__linear(matrix2)
    }

    pub fn from_mat2_translation(matrix2: Mat2, translation: Vec2) -> Self {
        Self { matrix2, translation }
    }

    pub fn from_scale(scale: Vec2) -> Self {
        Self::__linear(Mat2::from_diagonal(scale))
    }

    pub fn from_angle(angle: f32) -> Self {
        Self::__linear(Mat2::from_angle(angle))
    }

    pub fn from_translation(translation: Vec2) -> Self {
        Self { matrix2: Mat2::IDENTITY, translation }
    }

    pub fn from_angle_translation(angle: f32, translation: Vec2) -> Self {
        Self { matrix2: Mat2::from_angle(angle), translation }
    }

    pub fn from_scale_angle_translation(scale: Vec2, angle: f32, translation: Vec2) -> Self {
        Self { matrix2: Mat2::from_scale_angle(scale, angle), translation }
    }

    pub fn to_scale_angle_translation(&self) -> (Vec2, f32, Vec2) {
        let Mat2 { x_axis: x, y_axis: y } = self.matrix2;
        let scale = Vec2::new(x.length() * self.matrix2.determinant().signum(), y.length());
        (scale, (-y.x).atan2(y.y), self.translation)
    }

    pub fn transform_vector2(&self, v: Vec2) -> Vec2 {
        self.matrix2 * v
    }

    pub fn transform_point2(&self, point: Vec2) -> Vec2 {
        self.matrix2 * point + self.translation
    }
}

#[repeat(
    ["Affine3A", "Mat3A", "Vec3A", "Mat3", "Mat4", "Vec3", "Quat", "f32"],
    ["Affine3", "Mat3", "Vec3", "Mat3", "Mat4", "Vec3", "Quat", "f32"],
    ["DAffine3", "DMat3", "DVec3", "DMat3", "DMat4", "DVec3", "DQuat", "f64"],
)]
const _: () = {
    impl Affine3A {
        pub const fn from_cols(x: Vec3A, y: Vec3A, z: Vec3A, translation: Vec3A) -> Self {
            Self { matrix3: Mat3A::from_cols(x, y, z), translation }
        }

        pub fn from_mat3(m: Mat3) -> Self {
            Self::__linear(m.into())
        }

        pub fn from_mat3_translation(m: Mat3, offset: Vec3) -> Self {
            Self { matrix3: m.into(), translation: offset.into() }
        }

        pub fn from_mat4(m: Mat4) -> Self {
            Self::from_mat3_translation(Mat3::from_mat4(m), m.w_axis.truncate())
        }

        pub fn from_scale(scale: Vec3) -> Self {
            Self::__linear(Mat3A::from_diagonal(scale))
        }

        pub fn from_quat(rotation: Quat) -> Self {
            Self::__linear(Mat3A::from_quat(rotation))
        }

        pub fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
            Self::__linear(Mat3A::from_axis_angle(axis, angle))
        }

        pub fn from_translation(offset: Vec3) -> Self {
            Self::from_mat3_translation(Mat3::IDENTITY, offset)
        }

        pub fn from_rotation_translation(rotation: Quat, offset: Vec3) -> Self {
            Self::from_mat3_translation(Mat3::from_quat(rotation), offset)
        }

        pub fn from_scale_rotation_translation(scale: Vec3, rotation: Quat, offset: Vec3) -> Self {
            Self::from_mat3_translation(Mat3::from_quat(rotation).mul_diagonal_scale(scale), offset)
        }

        pub fn to_scale_rotation_translation(&self) -> (Vec3, Quat, Vec3) {
            let m = Mat3::from(self.matrix3);
            let mirrored = m.x_axis.length() * m.determinant().signum();
            let scale = Vec3::new(mirrored, m.y_axis.length(), m.z_axis.length());
            (scale, Quat::from_mat3(&m.mul_diagonal_scale(scale.recip())), self.translation.into())
        }

        pub fn transform_vector3(&self, v: Vec3) -> Vec3 {
            self.matrix3.mul_vec3(v)
        }

        pub fn transform_point3(&self, point: Vec3) -> Vec3 {
            self.matrix3.mul_vec3(point) + Vec3::from(self.translation)
        }
    }

    #[repeat(["from_rotation_x"], ["from_rotation_y"], ["from_rotation_z"])]
    impl Affine3A {
        pub fn from_rotation_x(angle: f32) -> Self {
            Self::__linear(Mat3A::from_rotation_x(angle))
        }
    }

    impl From<Affine3A> for Mat4 {
        fn from(it: Affine3A) -> Self {
            Self::from_mat3_translation(it.matrix3.into(), it.translation.into())
        }
    }
};

#[repeat(
    ["Affine2", "Mat3", "from_mat3"],
    ["Affine2", "Mat3A", "from_mat3a"],
    ["DAffine2", "DMat3", "from_mat3"],
)]
const _: () = {
    impl Affine2 {
        pub fn from_mat3(m: Mat3) -> Self {
            Self::from_cols(m.x_axis.truncate(), m.y_axis.truncate(), m.z_axis.truncate())
        }
    }

    impl From<Affine2> for Mat3 {
        fn from(it: Affine2) -> Self {
            Self::__planar(it.matrix2, it.translation)
        }
    }
};

#[repeat(["Affine3", "Affine3A"], ["Affine3A", "Affine3"])]
impl From<Affine3> for Affine3A {
    fn from(it: Affine3) -> Self {
        Self { matrix3: it.matrix3.into(), translation: it.translation.into() }
    }
}

#[repeat(
    ["Affine2", "DAffine2", "as_daffine2", "from_mat2_translation", "matrix2", "as_dmat2", "as_dvec2"],
    ["DAffine2", "Affine2", "as_affine2", "from_mat2_translation", "matrix2", "as_mat2", "as_vec2"],
    ["Affine3", "DAffine3", "as_daffine3", "from_mat3_translation", "matrix3", "as_dmat3", "as_dvec3"],
    ["Affine3A", "DAffine3", "as_daffine3", "from_mat3_translation", "matrix3", "as_dmat3", "as_dvec3"],
    ["DAffine3", "Affine3", "as_affine3", "from_mat3_translation", "matrix3", "as_mat3", "as_vec3"],
    ["DAffine3", "Affine3A", "as_affine3a", "from_mat3_translation", "matrix3", "as_mat3", "as_vec3"],
)]
impl Affine2 {
    pub fn as_daffine2(&self) -> DAffine2 {
        DAffine2::from_mat2_translation(self.matrix2.as_dmat2(), self.translation.as_dvec2())
    }
}

// A product with the larger matrix that can hold a transform.
#[repeat(
    ["Affine2", "Mat3"],
    ["Affine2", "Mat3A"],
    ["DAffine2", "DMat3"],
    ["Affine3", "Mat4"],
    ["Affine3A", "Mat4"],
    ["DAffine3", "DMat4"],
)]
const _: () = {
    #[repeat(["for Affine2"], ["for &Affine2"])]
    #[repeat(["<Mat3", ": Mat3"], ["<&Mat3", ": &Mat3"])]
    impl Mul<Mat3> for Affine2 {
        type Output = Mat3;

        fn mul(self, rhs: Mat3) -> Mat3 {
            Mat3::from(self.clone()) * rhs
        }
    }

    #[repeat(["<Affine2", ": Affine2"], ["<&Affine2", ": &Affine2"])]
    const _: () = {
        #[repeat(["for Mat3"], ["for &Mat3"])]
        impl Mul<Affine2> for Mat3 {
            type Output = Mat3;

            fn mul(self, rhs: Affine2) -> Mat3 {
                self * Mat3::from(rhs.clone())
            }
        }

        impl MulAssign<Affine2> for Mat3 {
            fn mul_assign(&mut self, rhs: Affine2) {
                *self = *self * rhs;
            }
        }
    };
};
