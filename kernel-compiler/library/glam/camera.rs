// Views and projections.

/// The conventions of a projection.
#[derive(Clone, Copy)]
struct ClipSpace {
    /// Whether the camera looks along negative z.
    is_right_handed: bool,
    /// Whether depth starts at 0, and not at -1.
    starts_at_zero: bool,
    flips_y: bool,
}

impl ClipSpace {
    fn __opengl(is_right_handed: bool) -> Self {
        Self { is_right_handed, starts_at_zero: false, flips_y: false }
    }

    fn __directx(is_right_handed: bool) -> Self {
        Self { is_right_handed, starts_at_zero: true, flips_y: false }
    }

    fn __vulkan(is_right_handed: bool) -> Self {
        Self { is_right_handed, starts_at_zero: true, flips_y: true }
    }

    fn __ahead<T: Ieee>(self, z: T) -> T {
        pick(self.is_right_handed, -z, z)
    }

    fn __up<T: Ieee>(self, y: T) -> T {
        pick(self.flips_y, -y, y)
    }

    /// What a perspective multiplies z by, and what it adds.
    fn __depth<T: Ieee>(self, near: T, far: T) -> (T, T) {
        let (scale, shift) =
            pick(self.starts_at_zero, (far, far * near), (far + near, 2.0 * far * near));
        let unit = (far - near).recip();
        (self.__ahead(scale) * unit, -shift * unit)
    }
}

#[repeat(
    ["camera", "Vec2", "Vec3", "Vec4", "Mat3", "Mat4", "Quat", "Affine3", "f32"],
    ["dcamera", "DVec2", "DVec3", "DVec4", "DMat3", "DMat4", "DQuat", "DAffine3", "f64"],
)]
const _: () = {
    impl Mat4 {
        fn __projection(clip: ClipSpace, scale: Vec2, skew: Vec2, depth: (f32, f32)) -> Self {
            let (x, y) = (Vec4::ZERO.with_x(scale.x), Vec4::ZERO.with_y(clip.__up(scale.y)));
            let z = Vec4::new(skew.x, skew.y, depth.0, clip.__ahead(1.0));
            Self::from_cols(x, y, z, Vec4::ZERO.with_z(depth.1))
        }

        fn __perspective(clip: ClipSpace, angle: f32, aspect: f32, depth: (f32, f32)) -> Self {
            let (sine, cosine) = (0.5 * angle).sin_cos();
            let zoom = cosine / sine;
            Self::__projection(clip, Vec2::new(zoom / aspect, zoom), Vec2::ZERO, depth)
        }

        fn __frustum(clip: ClipSpace, low: Vec3, high: Vec3) -> Self {
            let unit = (high - low).truncate().recip();
            let middle = (high + low).truncate() * unit;
            let skew = Vec2::new(middle.x, clip.__up(middle.y)).map(|it| -clip.__ahead(it));
            Self::__projection(clip, 2.0 * low.z * unit, skew, clip.__depth(low.z, high.z))
        }

        fn __orthographic(clip: ClipSpace, low: Vec3, high: Vec3) -> Self {
            let (unit, sums) = ((high - low).recip(), high + low);
            let (span, start) = pick(clip.starts_at_zero, (1.0, low.z), (2.0, sums.z));
            let scale = Vec3::new(2.0, clip.__up(2.0), clip.__ahead(span)) * unit;
            let offset = -Vec3::new(sums.x, clip.__up(sums.y), start) * unit;
            Self::from_mat3_translation(Mat3::from_diagonal(scale), offset)
        }
    }

    impl Affine3 {
        /// From the world to a camera that has `ahead` along its negative z.
        fn __view(eye: Vec3, ahead: Vec3, up: Vec3) -> Self {
            let right = ahead.cross(up).normalize();
            let up = right.cross(ahead);
            let translation = Vec3::new(-eye.dot(right), -eye.dot(up), eye.dot(ahead));
            Self { matrix3: Mat3::from_rows(right, up, -ahead), translation }
        }

        /// From a model with these two axes of its own to the world.
        fn __pose(eye: Vec3, ahead: Vec3, up: Vec3, own_ahead: Vec3, own_up: Vec3) -> Self {
            let up = up.reject_from_normalized(ahead).normalize();
            let own = Mat3::from_rows(own_ahead, own_up, own_ahead.cross(own_up));
            Self { matrix3: Mat3::from_cols(ahead, up, ahead.cross(up)) * own, translation: eye }
        }
    }

    pub mod camera {
        #[repeat(["rh", "true"], ["lh", "false"])]
        pub mod rh {
            pub mod proj {
                #[repeat(["opengl", "__opengl"], ["directx", "__directx"], ["vulkan", "__vulkan"])]
                pub mod opengl {
                    pub fn perspective(angle: f32, aspect: f32, near: f32, far: f32) -> Mat4 {
                        let clip = ClipSpace::__opengl(true);
                        Mat4::__perspective(clip, angle, aspect, clip.__depth(near, far))
                    }

                    #[repeat(["frustum", "__frustum"], ["orthographic", "__orthographic"])]
                    pub fn frustum(x0: f32, x1: f32, y0: f32, y1: f32, z0: f32, z1: f32) -> Mat4 {
                        let (low, high) = (Vec3::new(x0, y0, z0), Vec3::new(x1, y1, z1));
                        Mat4::__frustum(ClipSpace::__opengl(true), low, high)
                    }
                }

                #[repeat(["directx", "__directx"], ["vulkan", "__vulkan"])]
                pub mod directx {
                    pub fn perspective_infinite(angle: f32, aspect: f32, near: f32) -> Mat4 {
                        let clip = ClipSpace::__directx(true);
                        Mat4::__perspective(clip, angle, aspect, (clip.__ahead(1.0), -near))
                    }

                    pub fn perspective_infinite_reverse(
                        angle: f32,
                        aspect: f32,
                        near: f32,
                    ) -> Mat4 {
                        Mat4::__perspective(ClipSpace::__directx(true), angle, aspect, (0.0, near))
                    }
                }
            }

            pub mod view {
                pub fn look_to_affine3(eye: Vec3, ahead: Vec3, up: Vec3) -> Affine3 {
                    Affine3::__view(eye, glam::pick(true, ahead, -ahead), up)
                }

                pub fn look_to_mat4(eye: Vec3, ahead: Vec3, up: Vec3) -> Mat4 {
                    look_to_affine3(eye, ahead, up).into()
                }

                pub fn look_to_mat3(ahead: Vec3, up: Vec3) -> Mat3 {
                    look_to_affine3(Vec3::ZERO, ahead, up).matrix3
                }

                pub fn look_to_quat(ahead: Vec3, up: Vec3) -> Quat {
                    Quat::from_mat3(&look_to_mat3(ahead, up))
                }

                #[repeat(
                    ["look_at_affine3", "Affine3", "look_to_affine3(eye, ahead, up)"],
                    ["look_at_mat4", "Mat4", "look_to_mat4(eye, ahead, up)"],
                    ["look_at_mat3", "Mat3", "look_to_mat3(ahead, up)"],
                    ["look_at_quat", "Quat", "look_to_quat(ahead, up)"],
                )]
                pub fn look_at_affine3(eye: Vec3, goal: Vec3, up: Vec3) -> Affine3 {
                    let ahead = (goal - eye).normalize();
                    look_to_affine3(eye, ahead, up)
                }
            }
        }

        // A model's `x` and `y` are its own axes that should point ahead and up.
        pub mod model {
            pub fn look_to_affine3(eye: Vec3, ahead: Vec3, up: Vec3, x: Vec3, y: Vec3) -> Affine3 {
                Affine3::__pose(eye, ahead, up, x, y)
            }

            pub fn look_to_mat4(eye: Vec3, ahead: Vec3, up: Vec3, x: Vec3, y: Vec3) -> Mat4 {
                look_to_affine3(eye, ahead, up, x, y).into()
            }

            pub fn look_to_mat3(ahead: Vec3, up: Vec3, x: Vec3, y: Vec3) -> Mat3 {
                look_to_affine3(Vec3::ZERO, ahead, up, x, y).matrix3
            }

            pub fn look_to_quat(ahead: Vec3, up: Vec3, x: Vec3, y: Vec3) -> Quat {
                Quat::from_mat3(&look_to_mat3(ahead, up, x, y))
            }

            #[repeat(
                ["look_at_affine3", "Affine3", "look_to_affine3(eye, ahead, up, x, y)"],
                ["look_at_mat4", "Mat4", "look_to_mat4(eye, ahead, up, x, y)"],
                ["look_at_mat3", "Mat3", "look_to_mat3(ahead, up, x, y)"],
                ["look_at_quat", "Quat", "look_to_quat(ahead, up, x, y)"],
            )]
            pub fn look_at_affine3(eye: Vec3, goal: Vec3, up: Vec3, x: Vec3, y: Vec3) -> Affine3 {
                let ahead = (goal - eye).normalize();
                look_to_affine3(eye, ahead, up, x, y)
            }
        }
    }
};

// The aligned types, which only `f32` has.
pub mod camera {
    #[repeat(["rh"], ["lh"])]
    pub mod rh {
        pub mod view {
            #[repeat(
                ["look_at_affine3a", "look_at_affine3", "Affine3A"],
                ["look_to_affine3a", "look_to_affine3", "Affine3A"],
                ["look_at_mat3a", "look_at_mat3", "Mat3A"],
            )]
            pub fn look_at_affine3a(eye: Vec3, aim: Vec3, up: Vec3) -> Affine3A {
                look_at_affine3(eye, aim, up).into()
            }

            pub fn look_to_mat3a(ahead: Vec3, up: Vec3) -> Mat3A {
                look_to_mat3(ahead, up).into()
            }
        }
    }

    pub mod model {
        #[repeat(
            ["look_at_affine3a", "look_at_affine3", "Affine3A"],
            ["look_to_affine3a", "look_to_affine3", "Affine3A"],
            ["look_at_mat3a", "look_at_mat3", "Mat3A"],
        )]
        pub fn look_at_affine3a(eye: Vec3, aim: Vec3, up: Vec3, x: Vec3, y: Vec3) -> Affine3A {
            look_at_affine3(eye, aim, up, x, y).into()
        }

        pub fn look_to_mat3a(ahead: Vec3, up: Vec3, x: Vec3, y: Vec3) -> Mat3A {
            look_to_mat3(ahead, up, x, y).into()
        }
    }
}
