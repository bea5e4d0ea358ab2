// What all matrices share.

/// Writes as many as fit before it panics.
fn write_entries<T, const N: usize>(entries: [T; N], slice: &mut [T]) {
    for k in 0..N {
        slice[k] = entries[k];
    }
}

#[repeat(
    ["Mat3A", "Vec3A", "Vec3", "f32", "3", "9", "add_mat3", "sub_mat3", "mul_mat3",
     "mul_vec3a", "transpose_mul_vec3a", "mul_transpose_vec3a"],
    ["Mat2", "Vec2", "Vec2", "f32", "2", "4", "add_mat2", "sub_mat2", "mul_mat2",
     "mul_vec2", "transpose_mul_vec2", "mul_transpose_vec2"],
    ["Mat3", "Vec3", "Vec3", "f32", "3", "9", "add_mat3", "sub_mat3", "mul_mat3",
     "mul_vec3", "transpose_mul_vec3", "mul_transpose_vec3"],
    ["Mat4", "Vec4", "Vec4", "f32", "4", "16", "add_mat4", "sub_mat4", "mul_mat4",
     "mul_vec4", "transpose_mul_vec4", "mul_transpose_vec4"],
    ["DMat2", "DVec2", "DVec2", "f64", "2", "4", "add_mat2", "sub_mat2", "mul_mat2",
     "mul_vec2", "transpose_mul_vec2", "mul_transpose_vec2"],
    ["DMat3", "DVec3", "DVec3", "f64", "3", "9", "add_mat3", "sub_mat3", "mul_mat3",
     "mul_vec3", "transpose_mul_vec3", "mul_transpose_vec3"],
    ["DMat4", "DVec4", "DVec4", "f64", "4", "16", "add_mat4", "sub_mat4", "mul_mat4",
     "mul_vec4", "transpose_mul_vec4", "mul_transpose_vec4"],
)]
const _: () = {
    impl Mat3A {
        pub const ZERO: Self = Self::__from_fn(|_| Vec3A::ZERO);
        pub const IDENTITY: Self = Self::__from_fn(|k| Vec3A::AXES[k]);
        pub const NAN: Self = Self::__from_fn(|_| Vec3A::NAN);

        pub fn from_cols_array(entries: &[f32; 9]) -> Self {
            Self::from_cols_slice(entries)
        }

        pub fn from_cols_array_2d(columns: &[[f32; 3]; 3]) -> Self {
            Self::__from_fn(|k| Vec3A::from_array(columns[k]))
        }

        pub fn from_cols_slice(slice: &[f32]) -> Self {
            Self::__from_fn(|k| Vec3A::from_array(array::from_fn(|lane| slice[k * 3 + lane])))
        }

        pub fn from_rows_array(entries: &[f32; 9]) -> Self {
            Self::from_rows_slice(entries)
        }

        pub fn from_rows_slice(slice: &[f32]) -> Self {
            Self::__from_fn(|k| Vec3A::from_array(array::from_fn(|lane| slice[lane * 3 + k])))
        }

        pub fn to_rows_array(&self) -> [f32; 9] {
            self.transpose().to_cols_array()
        }

        pub fn to_cols_array_2d(&self) -> [[f32; 3]; 3] {
            array::from_fn(|k| self.col(k).to_array())
        }

        pub fn to_cols_array(&self) -> [f32; 9] {
            let columns = self.to_cols_array_2d();
            array::from_fn(|k| columns[k / 3][k % 3])
        }

        pub fn write_cols_to_slice(&self, slice: &mut [f32]) {
            write_entries(self.to_cols_array(), slice)
        }

        pub fn from_diagonal(diagonal: Vec3) -> Self {
            Self::__from_fn(|k| {
                let mut column = Vec3A::ZERO;
                column[k] = diagonal[k];
                column
            })
        }

        pub fn diagonal(&self) -> Vec3A {
            Vec3A::from_array(array::from_fn(|k| self.__col(k)[k]))
        }

        pub fn col(&self, index: usize) -> Vec3A {
            *self.__col(index)
        }

        pub fn col_mut(&mut self, index: usize) -> &mut Vec3A {
            intrinsics::transmute(self.__col(index))
        }

        pub fn set_row(&mut self, index: usize, row: Vec3A) {
            *self = Self::__from_fn(|k| {
                let mut column = self.col(k);
                column[index] = row[k];
                column
            });
        }

        pub fn transpose(&self) -> Self {
            Self::__from_fn(|k| self.row(k))
        }

        pub fn transpose_mul_vec3a(&self, v: Vec3A) -> Vec3A {
            Vec3A::from_array(array::from_fn(|k| self.__col(k).dot(v)))
        }

        pub fn mul_transpose_vec3a(&self, v: Vec3A) -> Vec3A {
            self.transpose_mul_vec3a(v)
        }

        pub fn mul_diagonal_scale(&self, scale: Vec3) -> Self {
            Self::__from_fn(|k| self.col(k) * scale[k])
        }

        pub fn mul_mat3(&self, rhs: &Self) -> Self {
            rhs.__map(|column| self.mul_vec3a(column))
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
            self.__map(Vec3A::abs)
        }

        pub fn recip(&self) -> Self {
            self.__map(Vec3A::recip)
        }

        pub fn is_finite(&self) -> bool {
            self.__all(Vec3A::is_finite)
        }

        pub fn is_nan(&self) -> bool {
            !self.__all(|column| !column.is_nan())
        }

        pub fn abs_diff_eq(&self, rhs: Self, tolerance: f32) -> bool {
            self.sub_mat3(&rhs).__all(|column| column.abs().cmple(Vec3A::splat(tolerance)).all())
        }

        pub fn try_inverse(&self) -> Option<Self> {
            Some(self.inverse()).filter(Self::is_finite)
        }

        pub fn inverse_or_zero(&self) -> Self {
            self.try_inverse().unwrap_or(Self::ZERO)
        }

        fn __map<F: Fn(Vec3A) -> Vec3A>(&self, f: F) -> Self {
            Self::__from_fn(|k| f(self.col(k)))
        }
    }

    impl Default for Mat3A {
        fn default() -> Self {
            Self::IDENTITY
        }
    }

    #[repeat(["for Mat3A"], ["for &Mat3A"])]
    impl Neg for Mat3A {
        type Output = Mat3A;

        fn neg(self) -> Mat3A {
            self.__map(|column| -column)
        }
    }

    #[repeat(
        ["Add", "add", "add_mat3", "AddAssign", "add_assign"],
        ["Sub", "sub", "sub_mat3", "SubAssign", "sub_assign"],
        ["Mul", "mul", "mul_mat3", "MulAssign", "mul_assign"],
    )]
    #[repeat(["<Mat3A", ": Mat3A"], ["<&Mat3A", ": &Mat3A"])]
    const _: () = {
        #[repeat(["for Mat3A"], ["for &Mat3A"])]
        impl Add<Mat3A> for Mat3A {
            type Output = Mat3A;

            fn add(self, rhs: Mat3A) -> Mat3A {
                self.add_mat3(&rhs)
            }
        }

        impl AddAssign<Mat3A> for Mat3A {
            fn add_assign(&mut self, rhs: Mat3A) {
                *self = self.add_mat3(&rhs);
            }
        }
    };

    #[repeat(
        ["Mul", "mul", "column * rhs", "self * column", "MulAssign", "mul_assign"],
        ["Div", "div", "column / rhs", "self / column", "DivAssign", "div_assign"],
    )]
    const _: () = {
        #[repeat(["for Mat3A"], ["for &Mat3A"])]
        #[repeat(["<f32", ": f32"], ["<&f32", ": &f32"])]
        impl Mul<f32> for Mat3A {
            type Output = Mat3A;

            fn mul(self, rhs: f32) -> Mat3A {
                self.__map(|column| column * rhs)
            }
        }

        #[repeat(["for f32"], ["for &f32"])]
        #[repeat(["<Mat3A", ": Mat3A"], ["<&Mat3A", ": &Mat3A"])]
        impl Mul<Mat3A> for f32 {
            type Output = Mat3A;

            fn mul(self, rhs: Mat3A) -> Mat3A {
                rhs.__map(|column| self * column)
            }
        }

        #[repeat(["<f32", ": f32"], ["<&f32", ": &f32"])]
        impl MulAssign<f32> for Mat3A {
            fn mul_assign(&mut self, rhs: f32) {
                *self = self.__map(|column| column * rhs);
            }
        }
    };

    #[repeat(["for Mat3A"], ["for &Mat3A"])]
    #[repeat(["<Vec3A", ": Vec3A", "(v)"], ["<&Vec3A", ": &Vec3A", "(*v)"])]
    impl Mul<Vec3A> for Mat3A {
        type Output = Vec3A;

        fn mul(self, v: Vec3A) -> Vec3A {
            self.mul_vec3a(v)
        }
    }

    #[repeat(["Sum", "sum", "ZERO", "+"], ["Product", "product", "IDENTITY", "*"])]
    #[repeat(["<Mat3A", "= Mat3A"], ["<&Mat3A", "= &Mat3A"])]
    impl Sum<Mat3A> for Mat3A {
        fn sum<I: Iterator<Item = Mat3A>>(iter: I) -> Self {
            iter.fold(Self::ZERO, |total, next| total + next)
        }
    }
};
