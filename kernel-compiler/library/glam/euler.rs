// Euler angles, by Shoemake's method: the 24 orders share two formulas, with their axes renamed.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum EulerRot {
    ZYX,
    ZXY,
    #[default]
    YXZ,
    YZX,
    XYZ,
    XZY,
    ZYZ,
    ZXZ,
    YXY,
    YZY,
    XYX,
    XZX,
    ZYXEx,
    ZXYEx,
    YXZEx,
    YZXEx,
    XYZEx,
    XZYEx,
    ZYZEx,
    ZXZEx,
    YXYEx,
    YZYEx,
    XYXEx,
    XZXEx,
}

/// An order, as seen from its intrinsic form.
struct EulerFrame {
    /// The axis of the first turn, that of the second, and the one that is left.
    axes: [usize; 3],
    /// Whether those are x, y and z in a cycle.
    is_cyclic: bool,
    /// Whether the third turn is about the first axis again.
    repeats: bool,
    /// Whether the angles are listed last first.
    is_reversed: bool,
}

impl EulerFrame {
    fn __of(order: EulerRot) -> Self {
        // Each six variants begin with the same pairs of axes.
        let (pair, kind) = (order as usize % 6, order as usize / 6);
        let first = 2 - pair / 2;
        let is_forward = pair == 1 || pair == 3 || pair == 4;
        let second = (first + pick(is_forward, 1, 2)) % 3;
        let (repeats, is_reversed) = (kind % 2 == 1, kind >= 2);
        let (other, swaps) = (3 - first - second, is_reversed && !repeats);
        let axes = pick(swaps, [other, second, first], [first, second, other]);
        Self { axes, is_cyclic: is_forward != swaps, repeats, is_reversed }
    }

    /// Angles in the intrinsic order from those in this one, or the reverse.
    fn __arrange<T>(&self, a: T, b: T, c: T) -> (T, T, T) {
        pick(self.is_reversed, (c, b, a), (a, b, c))
    }

    fn __signed<T: Ieee>(&self, value: T) -> T {
        pick(self.is_cyclic, -value, value)
    }

    /// Three values, each moved to its axis.
    fn __place<T>(&self, [first, second, other]: [T; 3]) -> [T; 3] {
        array::from_fn(|k| pick(k == self.axes[0], first, pick(k == self.axes[1], second, other)))
    }
}

#[repeat(
    ["Mat3", "Mat4", "Quat", "f32"],
    ["DMat3", "DMat4", "DQuat", "f64"],
)]
const _: () = {
    impl Mat3 {
        pub fn from_euler(order: EulerRot, a: f32, b: f32, c: f32) -> Self {
            let frame = EulerFrame::__of(order);
            let (a, b, c) = frame.__arrange(a, b, c);
            let [(sin_a, cos_a), (sin_b, cos_b), (sin_c, cos_c)] =
                [a, b, c].map(|angle| frame.__signed(angle).sin_cos());
            let (cc, cs, sc, ss) = (cos_a * cos_c, cos_a * sin_c, sin_a * cos_c, sin_a * sin_c);
            let columns = if frame.repeats {
                [
                    [cos_b, sin_b * sin_a, sin_b * cos_a],
                    [sin_b * sin_c, cc - cos_b * ss, -cos_b * cs - sc],
                    [-sin_b * cos_c, cos_b * sc + cs, cos_b * cc - ss],
                ]
            } else {
                [
                    [cos_b * cos_c, sin_b * sc - cs, sin_b * cc + ss],
                    [cos_b * sin_c, sin_b * ss + cc, sin_b * cs - sc],
                    [-sin_b, cos_b * sin_a, cos_b * cos_a],
                ]
            };
            Self::from_cols_array_2d(&frame.__place(columns.map(|it| frame.__place(it))))
        }

        pub fn to_euler(&self, order: EulerRot) -> (f32, f32, f32) {
            let (frame, columns) = (EulerFrame::__of(order), self.to_cols_array_2d());
            let [p, q, r] = frame.axes.map(|column| frame.axes.map(|row| columns[column][row]));
            // Each angle is a sine and a cosine, but for a common factor.
            let (u, v) = pick(frame.repeats, (p[1], p[2]), (p[0], q[0]));
            let spread = (u * u + v * v).sqrt();
            let [first, second, third] = if frame.repeats {
                [(p[1], p[2]), (spread, p[0]), (q[0], -r[0])]
            } else {
                [(r[1], r[2]), (-r[0], spread), (q[0], p[0])]
            };
            // In gimbal lock, the first angle does the third's work too.
            let is_free = spread > 16.0 * f32::EPSILON;
            let (first, third) = pick(is_free, (first, third), ((-q[2], q[1]), (0.0, 1.0)));
            let [a, b, c] = [first, second, third].map(|(y, x)| frame.__signed(y.atan2(x)));
            frame.__arrange(a, b, c)
        }
    }

    impl Mat4 {
        pub fn from_euler(order: EulerRot, a: f32, b: f32, c: f32) -> Self {
            Self::from_mat3(Mat3::from_euler(order, a, b, c))
        }

        pub fn to_euler(&self, order: EulerRot) -> (f32, f32, f32) {
            Mat3::from_mat4(*self).to_euler(order)
        }
    }

    impl Quat {
        pub fn from_euler(order: EulerRot, a: f32, b: f32, c: f32) -> Self {
            let frame = EulerFrame::__of(order);
            let (a, b, c) = frame.__arrange(a, b, c);
            let [(sin_a, cos_a), (sin_b, cos_b), (sin_c, cos_c)] =
                [a, frame.__signed(b), c].map(|angle| (angle * 0.5).sin_cos());
            let (cc, cs, sc, ss) = (cos_a * cos_c, cos_a * sin_c, sin_a * cos_c, sin_a * sin_c);
            let [first, second, other, w] = if frame.repeats {
                [cos_b * (cs + sc), sin_b * (cc + ss), sin_b * (cs - sc), cos_b * (cc - ss)]
            } else {
                let (first, second) = (cos_b * sc - sin_b * cs, cos_b * ss + sin_b * cc);
                [first, second, cos_b * cs - sin_b * sc, cos_b * cc + sin_b * ss]
            };
            let [x, y, z] = frame.__place([first, frame.__signed(second), other]);
            Self { x, y, z, w }
        }

        pub fn to_euler(self, order: EulerRot) -> (f32, f32, f32) {
            Mat3::from_quat(self).to_euler(order)
        }
    }
};

impl Mat3A {
    pub fn from_euler(order: EulerRot, a: f32, b: f32, c: f32) -> Self {
        Mat3::from_euler(order, a, b, c).into()
    }

    pub fn to_euler(&self, order: EulerRot) -> (f32, f32, f32) {
        Mat3::from(*self).to_euler(order)
    }
}
