// What depends on a matrix's size.

#[repeat(
    ["Mat2", "mat2", "Vec2", "f32", "repr(C, align(16))"],
    ["DMat2", "dmat2", "DVec2", "f64", "repr(C)"],
)]
const _: () = {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C, align(16))]
    pub struct Mat2 {
        pub x_axis: Vec2,
        pub y_axis: Vec2,
    }

    pub const fn mat2(x_axis: Vec2, y_axis: Vec2) -> Mat2 {
        Mat2 { x_axis, y_axis }
    }

    impl Mat2 {
        pub const fn from_cols(x_axis: Vec2, y_axis: Vec2) -> Self {
            Self { x_axis, y_axis }
        }

        pub fn from_rows(first: Vec2, second: Vec2) -> Self {
            Self::from_cols(first, second).transpose()
        }

        pub fn row(&self, index: usize) -> Vec2 {
            Vec2::new(self.x_axis[index], self.y_axis[index])
        }

        pub fn determinant(&self) -> f32 {
            self.x_axis.perp_dot(self.y_axis)
        }

        pub fn inverse(&self) -> Self {
            let Self { x_axis: x, y_axis: y } = *self;
            Self::from_cols(Vec2::new(y.y, -x.y), Vec2::new(-y.x, x.x)) * self.determinant().recip()
        }

        pub fn mul_vec2(&self, v: Vec2) -> Vec2 {
            self.x_axis * v.x + self.y_axis * v.y
        }

        fn __from_fn<F: Fn(usize) -> Vec2>(f: F) -> Self {
            Self::from_cols(f(0), f(1))
        }

        fn __col(&self, index: usize) -> &Vec2 {
            match index {
                0 => &self.x_axis,
                1 => &self.y_axis,
                _ => panic!("index out of bounds"),
            }
        }

        fn __all<F: Fn(Vec2) -> bool>(&self, f: F) -> bool {
            f(self.x_axis) && f(self.y_axis)
        }
    }
};

#[repeat(
    ["Mat3", "mat3", "Vec3", "f32", "mul_vec3"],
    ["Mat3A", "mat3a", "Vec3A", "f32", "mul_vec3a"],
    ["DMat3", "dmat3", "DVec3", "f64", "mul_vec3"],
)]
const _: () = {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Mat3 {
        pub x_axis: Vec3,
        pub y_axis: Vec3,
        pub z_axis: Vec3,
    }

    pub const fn mat3(x_axis: Vec3, y_axis: Vec3, z_axis: Vec3) -> Mat3 {
        Mat3 { x_axis, y_axis, z_axis }
    }

    impl Mat3 {
        pub const fn from_cols(x_axis: Vec3, y_axis: Vec3, z_axis: Vec3) -> Self {
            Self { x_axis, y_axis, z_axis }
        }

        pub fn from_rows(first: Vec3, second: Vec3, third: Vec3) -> Self {
            Self::from_cols(first, second, third).transpose()
        }

        pub fn row(&self, index: usize) -> Vec3 {
            Vec3::new(self.x_axis[index], self.y_axis[index], self.z_axis[index])
        }

        pub fn determinant(&self) -> f32 {
            self.x_axis.dot(self.y_axis.cross(self.z_axis))
        }

        pub fn inverse(&self) -> Self {
            let Self { x_axis: x, y_axis: y, z_axis: z } = *self;
            Self::from_rows(y.cross(z), z.cross(x), x.cross(y)) * self.determinant().recip()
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
};

#[repeat(
    ["Mat3", "Mat3A", "Vec3A", "mul_vec3a", "mul_vec3"],
    ["Mat3A", "Mat3", "Vec3", "mul_vec3", "mul_vec3a"],
)]
const _: () = {
    impl Mat3 {
        pub fn mul_vec3a(&self, v: Vec3A) -> Vec3A {
            self.mul_vec3(v.into()).into()
        }
    }

    impl From<Mat3A> for Mat3 {
        fn from(m: Mat3A) -> Self {
            Self::from_cols(m.x_axis.into(), m.y_axis.into(), m.z_axis.into())
        }
    }

    #[repeat(["for Mat3"], ["for &Mat3"])]
    #[repeat(["<Vec3A", ": Vec3A", "(v)"], ["<&Vec3A", ": &Vec3A", "(*v)"])]
    impl Mul<Vec3A> for Mat3 {
        type Output = Vec3A;

        fn mul(self, v: Vec3A) -> Vec3A {
            self.mul_vec3a(v)
        }
    }
};

#[repeat(["transpose_mul_vec3"], ["mul_transpose_vec3"])]
impl Mat3A {
    pub fn transpose_mul_vec3(&self, v: Vec3) -> Vec3 {
        self.transpose_mul_vec3a(v.into()).into()
    }
}

#[repeat(["Mat4", "mat4", "Vec3", "Vec4", "f32"], ["DMat4", "dmat4", "DVec3", "DVec4", "f64"])]
const _: () = {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Mat4 {
        pub x_axis: Vec4,
        pub y_axis: Vec4,
        pub z_axis: Vec4,
        pub w_axis: Vec4,
    }

    pub const fn mat4(x_axis: Vec4, y_axis: Vec4, z_axis: Vec4, w_axis: Vec4) -> Mat4 {
        Mat4 { x_axis, y_axis, z_axis, w_axis }
    }

    impl Mat4 {
        pub const fn from_cols(x_axis: Vec4, y_axis: Vec4, z_axis: Vec4, w_axis: Vec4) -> Self {
            Self { x_axis, y_axis, z_axis, w_axis }
        }

        pub fn from_rows(first: Vec4, second: Vec4, third: Vec4, fourth: Vec4) -> Self {
            Self::from_cols(first, second, third, fourth).transpose()
        }

        pub fn row(&self, index: usize) -> Vec4 {
            Vec4::new(
                self.x_axis[index],
                self.y_axis[index],
                self.z_axis[index],
                self.w_axis[index],
            )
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
            self.__linear(v.truncate()) + self.w_axis * v.w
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
};

#[repeat(
    ["Mat2", "DMat2", "as_dmat2", "as_dvec2"],
    ["Mat3", "DMat3", "as_dmat3", "as_dvec3"],
    ["Mat3A", "DMat3", "as_dmat3", "as_dvec3"],
    ["Mat4", "DMat4", "as_dmat4", "as_dvec4"],
    ["DMat2", "Mat2", "as_mat2", "as_vec2"],
    ["DMat3", "Mat3", "as_mat3", "as_vec3"],
    ["DMat4", "Mat4", "as_mat4", "as_vec4"],
)]
impl Mat2 {
    pub fn as_dmat2(&self) -> DMat2 {
        DMat2::__from_fn(|k| self.col(k).as_dvec2())
    }
}

#[repeat(
    ["Mat2", "Mat3", "Vec2", "from_mat3", "from_mat3_minor", "3"],
    ["Mat2", "Mat3A", "Vec2", "from_mat3a", "from_mat3a_minor", "3"],
    ["DMat2", "DMat3", "DVec2", "from_mat3", "from_mat3_minor", "3"],
    ["Mat3", "Mat4", "Vec3", "from_mat4", "from_mat4_minor", "4"],
    ["Mat3A", "Mat4", "Vec3A", "from_mat4", "from_mat4_minor", "4"],
    ["DMat3", "DMat4", "DVec3", "from_mat4", "from_mat4_minor", "4"],
)]
impl Mat2 {
    pub fn from_mat3(m: Mat3) -> Self {
        Self::__from_fn(|k| m.col(k).truncate().into())
    }

    pub fn from_mat3_minor(m: Mat3, column: usize, row: usize) -> Self {
        assert!(column < 3 && row < 3, "index out of bounds");
        Self::__from_fn(|k| {
            let kept = pick(k < column, m.col(k), m.col(k + 1));
            Vec2::from_array(array::from_fn(|lane| pick(lane < row, kept[lane], kept[lane + 1])))
        })
    }
}
