// Matrices and their arithmetic.

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Mat3 {
    pub x_axis: Vec3,
    pub y_axis: Vec3,
    pub z_axis: Vec3,
}

impl Mat3 {
    pub const ZERO: Self = Self::from_cols(Vec3::ZERO, Vec3::ZERO, Vec3::ZERO);
    pub const IDENTITY: Self = Self::from_cols(Vec3::X, Vec3::Y, Vec3::Z);

    pub const fn from_cols(x_axis: Vec3, y_axis: Vec3, z_axis: Vec3) -> Self {
        Self { x_axis, y_axis, z_axis }
    }

    pub fn to_cols_array_2d(&self) -> [[f32; 3]; 3] {
        [self.x_axis.to_array(), self.y_axis.to_array(), self.z_axis.to_array()]
    }

    pub fn row(&self, index: usize) -> Vec3 {
        Vec3::new(self.x_axis[index], self.y_axis[index], self.z_axis[index])
    }

    pub fn determinant(&self) -> f32 {
        self.x_axis.dot(self.y_axis.cross(self.z_axis))
    }

    pub fn inverse(&self) -> Self {
        let Self { x_axis: x, y_axis: y, z_axis: z } = *self;
        Self::from_cols(y.cross(z), z.cross(x), x.cross(y)).transpose() * self.determinant().recip()
    }

    pub fn mul_vec3(&self, v: Vec3) -> Vec3 {
        self.x_axis * v.x + self.y_axis * v.y + self.z_axis * v.z
    }

    fn __from_fn<F: Fn(usize) -> Vec3>(f: F) -> Self {
        Self::from_cols(f(0), f(1), f(2))
    }

    fn __col(&self, index: usize) -> &Vec3 {
        match index {
            0 => &self.x_axis,
            1 => &self.y_axis,
            2 => &self.z_axis,
            _ => panic!("index out of bounds"),
        }
    }

    fn __all<F: Fn(Vec3) -> bool>(&self, f: F) -> bool {
        f(self.x_axis) && f(self.y_axis) && f(self.z_axis)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Mat4 {
    pub x_axis: Vec4,
    pub y_axis: Vec4,
    pub z_axis: Vec4,
    pub w_axis: Vec4,
}

impl Mat4 {
    pub const ZERO: Self = Self::from_cols(Vec4::ZERO, Vec4::ZERO, Vec4::ZERO, Vec4::ZERO);
    pub const IDENTITY: Self = Self::from_cols(Vec4::X, Vec4::Y, Vec4::Z, Vec4::W);

    pub const fn from_cols(x_axis: Vec4, y_axis: Vec4, z_axis: Vec4, w_axis: Vec4) -> Self {
        Self { x_axis, y_axis, z_axis, w_axis }
    }

    pub fn to_cols_array_2d(&self) -> [[f32; 4]; 4] {
        [
            self.x_axis.to_array(),
            self.y_axis.to_array(),
            self.z_axis.to_array(),
            self.w_axis.to_array(),
        ]
    }

    pub fn row(&self, index: usize) -> Vec4 {
        Vec4::new(self.x_axis[index], self.y_axis[index], self.z_axis[index], self.w_axis[index])
    }

    pub fn determinant(&self) -> f32 {
        let Self { y_axis: y, z_axis: z, w_axis: w, .. } = *self;
        let minor = |i: usize, j: usize| z[i] * w[j] - z[j] * w[i];
        let cofactor = |i: usize, j: usize, k: usize| {
            y[i] * minor(j, k) - y[j] * minor(i, k) + y[k] * minor(i, j)
        };
        self.x_axis.dot(Vec4::new(
            cofactor(1, 2, 3),
            -cofactor(0, 2, 3),
            cofactor(0, 1, 3),
            -cofactor(0, 1, 2),
        ))
    }

    pub fn inverse(&self) -> Self {
        let Self { x_axis: x, y_axis: y, z_axis: z, w_axis: w } = *self;
        // Without one of the columns, a row has three entries. Each lane leaves out another column.
        let first = |i: usize| Vec4::new(y[i], x[i], x[i], x[i]);
        let second = |i: usize| Vec4::new(z[i], z[i], y[i], y[i]);
        let third = |i: usize| Vec4::new(w[i], w[i], w[i], z[i]);
        let minor = |i: usize, j: usize| second(i) * third(j) - third(i) * second(j);
        let cofactors = |i: usize, j: usize, k: usize| {
            (first(i) * minor(j, k) - first(j) * minor(i, k) + first(k) * minor(i, j))
                * Vec4::new(1.0, -1.0, 1.0, -1.0)
        };
        let adjugate = Self::from_cols(
            cofactors(1, 2, 3),
            -cofactors(0, 2, 3),
            cofactors(0, 1, 3),
            -cofactors(0, 1, 2),
        );
        adjugate * x.dot(adjugate.row(0)).recip()
    }

    pub fn mul_vec4(&self, v: Vec4) -> Vec4 {
        self.__linear(v.xyz()) + self.w_axis * v.w
    }

    pub fn transform_vector3(&self, v: Vec3) -> Vec3 {
        self.__linear(v).xyz()
    }

    pub fn transform_point3(&self, point: Vec3) -> Vec3 {
        (self.__linear(point) + self.w_axis).xyz()
    }

    pub fn project_point3(&self, point: Vec3) -> Vec3 {
        let image = self.__linear(point) + self.w_axis;
        image.xyz() / image.w
    }

    fn __linear(&self, v: Vec3) -> Vec4 {
        self.x_axis * v.x + self.y_axis * v.y + self.z_axis * v.z
    }

    fn __from_fn<F: Fn(usize) -> Vec4>(f: F) -> Self {
        Self::from_cols(f(0), f(1), f(2), f(3))
    }

    fn __col(&self, index: usize) -> &Vec4 {
        match index {
            0 => &self.x_axis,
            1 => &self.y_axis,
            2 => &self.z_axis,
            3 => &self.w_axis,
            _ => panic!("index out of bounds"),
        }
    }

    fn __all<F: Fn(Vec4) -> bool>(&self, f: F) -> bool {
        f(self.x_axis) && f(self.y_axis) && f(self.z_axis) && f(self.w_axis)
    }
}

#[repeat(
    ["Mat3", "Vec3", "; 3", "* 3", "/ 3", "% 3", "; 9", "..9", "transpose_mul_vec3", "mul_mat3",
     "mul_vec3", "add_mat3", "sub_mat3"],
    ["Mat4", "Vec4", "; 4", "* 4", "/ 4", "% 4", "; 16", "..16", "transpose_mul_vec4", "mul_mat4",
     "mul_vec4", "add_mat4", "sub_mat4"],
)]
const _: () = {
    impl Mat3 {
        pub const NAN: Self = Self::ZERO * f32::NAN;

        pub fn from_cols_array(entries: &[f32; 9]) -> Self {
            Self::from_cols_slice(entries)
        }

        pub fn from_cols_array_2d(columns: &[[f32; 3]; 3]) -> Self {
            Self::__from_fn(|k| Vec3::from_array(columns[k]))
        }

        pub fn from_cols_slice(slice: &[f32]) -> Self {
            Self::__from_fn(|k| Vec3::from_array(array::from_fn(|lane| slice[k * 3 + lane])))
        }

        pub fn to_cols_array(&self) -> [f32; 9] {
            let columns = self.to_cols_array_2d();
            array::from_fn(|k| columns[k / 3][k % 3])
        }

        pub fn write_cols_to_slice(&self, slice: &mut [f32]) {
            let entries = self.to_cols_array();
            for k in 0..9 {
                slice[k] = entries[k];
            }
        }

        pub fn from_diagonal(diagonal: Vec3) -> Self {
            Self::__from_fn(|k| {
                let mut column = Vec3::ZERO;
                column[k] = diagonal[k];
                column
            })
        }

        pub fn diagonal(&self) -> Vec3 {
            Vec3::from_array(array::from_fn(|k| self.__col(k)[k]))
        }

        pub fn col(&self, index: usize) -> Vec3 {
            *self.__col(index)
        }

        pub fn col_mut(&mut self, index: usize) -> &mut Vec3 {
            intrinsics::transmute(self.__col(index))
        }

        pub fn transpose(&self) -> Self {
            Self::__from_fn(|k| self.row(k))
        }

        pub fn transpose_mul_vec3(&self, v: Vec3) -> Vec3 {
            Vec3::from_array(array::from_fn(|k| self.__col(k).dot(v)))
        }

        pub fn mul_diagonal_scale(&self, scale: Vec3) -> Self {
            Self::__from_fn(|k| self.col(k) * scale[k])
        }

        pub fn mul_mat3(&self, rhs: &Self) -> Self {
            rhs.__map(|column| self.mul_vec3(column))
        }

        pub fn add_mat3(&self, rhs: &Self) -> Self {
            Self::__from_fn(|k| self.col(k) + rhs.col(k))
        }

        pub fn sub_mat3(&self, rhs: &Self) -> Self {
            Self::__from_fn(|k| self.col(k) - rhs.col(k))
        }

        pub fn mul_scalar(&self, rhs: f32) -> Self {
            self.__map(|column| column * rhs)
        }

        pub fn div_scalar(&self, rhs: f32) -> Self {
            self.__map(|column| column / rhs)
        }

        pub fn abs(&self) -> Self {
            self.__map(Vec3::abs)
        }

        pub fn recip(&self) -> Self {
            self.__map(Vec3::recip)
        }

        pub fn is_finite(&self) -> bool {
            self.__all(Vec3::is_finite)
        }

        pub fn is_nan(&self) -> bool {
            !self.__all(|column| !column.is_nan())
        }

        pub fn abs_diff_eq(&self, rhs: Self, tolerance: f32) -> bool {
            self.sub_mat3(&rhs).__all(|column| column.abs().cmple(Vec3::splat(tolerance)).all())
        }

        pub fn try_inverse(&self) -> Option<Self> {
            Some(self.inverse()).filter(Self::is_finite)
        }

        pub fn inverse_or_zero(&self) -> Self {
            self.try_inverse().unwrap_or(Self::ZERO)
        }

        fn __map<F: Fn(Vec3) -> Vec3>(&self, f: F) -> Self {
            Self::__from_fn(|k| f(self.col(k)))
        }
    }

    impl Default for Mat3 {
        fn default() -> Self {
            Self::IDENTITY
        }
    }

    #[repeat(["for Mat3"], ["for &Mat3"])]
    impl Neg for Mat3 {
        type Output = Mat3;

        fn neg(self) -> Mat3 {
            self.__map(|column| -column)
        }
    }

    #[repeat(
        ["Add", "add", "add_mat3", "AddAssign", "add_assign"],
        ["Sub", "sub", "sub_mat3", "SubAssign", "sub_assign"],
        ["Mul", "mul", "mul_mat3", "MulAssign", "mul_assign"],
    )]
    #[repeat(["<Mat3", ": Mat3"], ["<&Mat3", ": &Mat3"])]
    const _: () = {
        #[repeat(["for Mat3"], ["for &Mat3"])]
        impl Add<Mat3> for Mat3 {
            type Output = Mat3;

            fn add(self, rhs: Mat3) -> Mat3 {
                self.add_mat3(&rhs)
            }
        }

        impl AddAssign<Mat3> for Mat3 {
            fn add_assign(&mut self, rhs: Mat3) {
                *self = self.add_mat3(&rhs);
            }
        }
    };

    #[repeat(
        ["Mul", "mul", "column * rhs", "self * column", "MulAssign", "mul_assign", "mul_scalar"],
        ["Div", "div", "column / rhs", "self / column", "DivAssign", "div_assign", "div_scalar"],
    )]
    const _: () = {
        #[repeat(["for Mat3"], ["for &Mat3"])]
        #[repeat(["<f32", ": f32"], ["<&f32", ": &f32"])]
        impl Mul<f32> for Mat3 {
            type Output = Mat3;

            fn mul(self, rhs: f32) -> Mat3 {
                self.__map(|column| column * rhs)
            }
        }

        #[repeat(["<Mat3", ": Mat3"], ["<&Mat3", ": &Mat3"])]
        impl Mul<Mat3> for f32 {
            type Output = Mat3;

            fn mul(self, rhs: Mat3) -> Mat3 {
                rhs.__map(|column| self * column)
            }
        }

        impl MulAssign<f32> for Mat3 {
            fn mul_assign(&mut self, rhs: f32) {
                *self = self.mul_scalar(rhs);
            }
        }
    };

    #[repeat(["for Mat3"], ["for &Mat3"])]
    #[repeat(["<Vec3", ": Vec3", "(v)"], ["<&Vec3", ": &Vec3", "(*v)"])]
    impl Mul<Vec3> for Mat3 {
        type Output = Vec3;

        fn mul(self, v: Vec3) -> Vec3 {
            self.mul_vec3(v)
        }
    }

    #[repeat(["Sum", "sum", "ZERO", "+"], ["Product", "product", "IDENTITY", "*"])]
    #[repeat(["<Mat3", "= Mat3"], ["<&Mat3", "= &Mat3"])]
    impl Sum<Mat3> for Mat3 {
        fn sum<I: Iterator<Item = Mat3>>(iter: I) -> Self {
            iter.fold(Self::ZERO, |total, next| total + next)
        }
    }
};
