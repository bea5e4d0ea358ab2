//! Matrices, affine transforms, rotations and cameras, in both precisions.

#![allow(clippy::op_ref, reason = "the operators on references are under test")]

use kernel_runtime::glam::*;
use kernel_runtime::prelude::*;

use super::cases::{angles, case, floats, four};
use crate::devices::each_fresh_device;
use crate::oracle::compare;

#[device]
const ORDERS: [EulerRot; 24] = {
    use EulerRot::*;
    [
        ZYX, ZXY, YXZ, YZX, XYZ, XZY, ZYZ, ZXZ, YXY, YZY, XYX, XZX, ZYXEx, ZXYEx, YXZEx, YZXEx,
        XYZEx, XZYEx, ZYZEx, ZXZEx, YXYEx, YZYEx, XYXEx, XZXEx,
    ]
};

macro_rules! precisions {
    ($($module:ident: $T:ident $V2:ident $V3:ident $V4:ident $M2:ident $M3:ident $M4:ident $Q:ident $A2:ident $A3:ident $camera:ident,)*) => {$(
        mod $module {
            use kernel_runtime::glam::*;
            use kernel_runtime::prelude::*;

            use super::{ORDERS, angles, case, floats};

            fn any(random: &mut crate::oracle::Random) -> $V4 {
                $V4::from_array(floats(random).map(|x| x as $T))
            }

            fn plain(random: &mut crate::oracle::Random) -> $V4 {
                $V4::from_array(angles(random).map(|x| x as $T))
            }

            case!(matrices: $V4 => [$M4; 10], any, |[a, b, c]| {
                let (large, k) = ($M4::from_rows(a, b, c, a * b - c * c), usize::from(a.x < 0.0));
                let mut small = $M3::from_mat4_minor(large, 1 + k, 3 - k);
                small.set_row(k, c.xyz());
                let mut least = $M2::from_rows_slice(&large.to_rows_array()[k..]);
                least *= &$M2::from_mat3_minor(small, 2 * k, 1);
                least /= &a.w;
                [
                    large.inverse(), &large.determinant() * large, $M4::from_mat3(small.inverse()),
                    $M4::from_mat3($M3::from_mat2(least.inverse_or_zero() - $M2::from_mat3(small).transpose())),
                    $M4::from_translation((least * a.xy()).extend(least.determinant())), large * large,
                    $M4::from_cols_slice(large.transpose().as_ref()), $M4::from_diagonal(large.project_point3(c.xyz()).extend(1.0)),
                    $M4::from_rows_array(&large.to_cols_array()), $M4::from_scale(small.transpose_mul_vec3(b.xyz())),
                ]
            });

            case!(affine_transforms: $V4 => [$A3; 10], any, |[a, b, c]| {
                let mut first = $A3::from_scale_rotation_translation(a.xyz(), $Q::from_vec4(b), c.xyz());
                first.y_axis.z = first.w_axis.x;
                let second = $A3::from_cols_array_2d(&[a.xyz(), b.xyz(), c.xyz(), a.wzy()].map(|it| it.to_array()));
                let mut flat = $A2::from_cols_slice(&second.to_cols_array()[1..]);
                flat *= $A2::from_cols(c.xy(), c.zw(), flat.z_axis).inverse();
                let (scale, rotation, offset) = $M4::from(second).to_scale_rotation_translation();
                let mut entries = [0.5; 14];
                flat.write_cols_to_slice(&mut entries[3..]);
                [
                    first, first * &second, second.inverse(), [first, second, first].iter().product(),
                    $A3::from_mat4(first * $M4::from_cols(a, b, c, a) * second), $A3::from_cols_slice(&entries),
                    $A3::from_mat3_translation($M3::from_cols_slice(&entries) * flat, second.transform_point3(c.xyz())),
                    $A3::from_scale(first.transform_vector3(a.xyz()) + flat.transform_point2(b.xy()).extend(0.0)),
                    $A3::from_cols(scale.into(), rotation.xyz().into(), offset.into(), a.xyz().with_x(rotation.w).into()),
                    if first.is_finite() && !flat.is_nan() { $A3::default() } else { $A3::ZERO },
                ]
            });

            case!(quaternions: $V4 => [$Q; 13], any, |[a, b, c]| {
                let (p, q) = ($Q::from_vec4(a), $Q::from_slice(b.as_ref()).normalize());
                let (u, v) = (a.xyz().normalize(), b.xyz().normalize());
                let mut mixed = &p * &c.x - &q;
                mixed *= &q;
                // `lerp` goes by the sign of this product, which Rust leaves open for a NaN.
                let blended = if p.dot(q).is_nan() { p } else { p.lerp(q, c.x) };
                let (first, second) = u.any_orthonormal_pair();
                [
                    p * q, mixed, blended, [p, q].iter().product(), [p, -&q].into_iter().sum(),
                    $Q::from_mat3(&$M3::from_quat(q)), $Q::from_rotation_axes(a.xyz(), b.xyz(), c.xyz()),
                    $Q::from_rotation_arc_colinear(u, v), $Q::from_rotation_arc_2d(u.xy(), v.xy() * 1.5),
                    $Q::from_vec4((&q * &c.xyz()).extend(p.length_recip())), $Q::from_vec4(first.extend(second.x)),
                    $Q::from_vec4(second.extend(u8::from(q.is_near_identity()).into())),
                    $Q::from_vec4(u.any_orthogonal_vector().extend(0.0)),
                ]
            });

            case!(turns: $V4 => [$M4; 8], plain, |[a, b, c]| {
                let (order, v) = (ORDERS[(c.x.abs() * 1e3) as usize % 24], b.xyz());
                let turned = [v.rotate_x(a.x), v.rotate_y(a.y), v.rotate_z(a.z), v.rotate_axis(c.xyz(), a.w)];
                [
                    $M4::from_euler(order, a.x, a.y, a.z), $M4::from_quat($Q::from_euler(order, a.x, a.y, a.z)),
                    $M4::from_euler(EulerRot::YXZ, a.x, a.y, a.z), $M4::from_cols_array_2d(&turned.map(|it| it.extend(0.0).into())),
                    $M4::from_mat3($M3::from_scale_angle_translation(b.xy(), a.x, b.xy().rotate_angle(a.y))),
                    $M4::from_mat3($A2::from_scale_angle_translation(b.xy(), a.x, c.xy()).into()),
                    $A3::from_axis_angle(v, a.x).into(), ($A3::from_rotation_y(a.y) * $A3::from_rotation_z(a.z)).into(),
                ]
            });

            case!(cameras: $V4 => [$M4; 18], plain, |[a, b, c]| {
                use kernel_runtime::glam::$camera::{lh, model, rh};
                let (eye, goal, up) = (a.xyz(), b.xyz(), c.xyz());
                [
                    rh::view::look_at_mat4(eye, goal, up), lh::view::look_to_affine3(eye, goal, up).into(),
                    $M4::from_quat(lh::view::look_at_quat(eye, goal, up)), model::look_at_mat4(eye, goal, up, a.wzy(), b.wxy()),
                    rh::proj::opengl::perspective(a.x, a.y, a.z, a.w), lh::proj::vulkan::perspective(a.x, a.y, a.z, a.w),
                    rh::proj::directx::perspective(a.x, a.y, a.z, a.w), rh::proj::vulkan::perspective_infinite(a.x, a.y, a.z),
                    lh::proj::directx::perspective_infinite(a.x, a.y, a.z), rh::proj::vulkan::perspective_infinite_reverse(a.x, a.y, a.z),
                    rh::proj::opengl::frustum(b.x, b.y, b.z, b.w, c.x, c.y), lh::proj::vulkan::frustum(b.x, b.y, b.z, b.w, c.x, c.y),
                    rh::proj::vulkan::frustum(b.x, b.y, b.z, b.w, c.x, c.y), lh::proj::directx::frustum(b.x, b.y, b.z, b.w, c.x, c.y),
                    rh::proj::opengl::orthographic(b.x, b.y, b.z, b.w, c.x, c.y), lh::proj::opengl::orthographic(b.x, b.y, b.z, b.w, c.x, c.y),
                    rh::proj::vulkan::orthographic(b.x, b.y, b.z, b.w, c.x, c.y), lh::proj::directx::orthographic(b.x, b.y, b.z, b.w, c.x, c.y),
                ]
            });

            case!(near measured_angles: $V4 => [$V4; 11], plain, |[a, b, c]| {
                let (p, q) = ($Q::from_vec4(a).normalize(), $Q::from_vec4(b).normalize());
                let (u, v, order) = (a.xyz(), b.xyz(), ORDERS[(c.x.abs() * 1e3) as usize % 24]);
                // The second is in gimbal lock for some orders.
                let m = if c.y < 0.0 { $M3::from_quat(p) } else { $M3::from_cols($V3::Z, $V3::Y, $V3::NEG_X) };
                let (scale, angle, _) = $A2::from_mat2($M2::from_cols(a.xy(), a.zw())).to_scale_angle_translation();
                [
                    p.slerp(q, c.x).into(), p.slerp_long(q, c.y).into(), p.rotate_towards(q, c.z).into(),
                    $V3::from(m.to_euler(order)).extend(p.angle_between(q)), p.to_scaled_axis().extend(u.angle_to(v, c.xyz())),
                    u.slerp(v, c.x).extend(angle), u.slerp(if c.y < 0.0 { u } else { -u } * 2.0, c.x).extend(scale.x),
                    u.rotate_towards(v, c.z).extend(u.angle_between(v)), (u.xy().rotate_towards(v.xy(), c.z), c.xy().sin_cos().1).into(),
                    $Q::from_rotation_arc($V3::Y, $V3::Y * c.x.signum()).into(), $V4::splat($V2::angle_to(u.xy(), v.xy())),
                ]
            });
        }
    )*};
}

precisions! {
    single: f32 Vec2 Vec3 Vec4 Mat2 Mat3 Mat4 Quat Affine2 Affine3A camera,
    double: f64 DVec2 DVec3 DVec4 DMat2 DMat3 DMat4 DQuat DAffine2 DAffine3 dcamera,
}

// glam has polynomials of its own for these, so they are exact.
case!(aligned_types: Vec4 => [Mat3A; 7], four, |[a, b, c]| {
    let m = Mat3A::from_mat4_minor(Mat4::from_cols(a, b, c, a * c), 3, 0);
    let (p, q, v) = (Quat::from_vec4(a).normalize(), Quat::from_vec4(b).normalize(), Vec3A::from_vec4(c));
    let (plain, far) = (Affine3::from_mat3_translation(m.into(), c.xyz()), Vec3A::from_vec4(a).with_x(5.0));
    [
        m.inverse() * m.mul_diagonal_scale(a.xyz()), m * Affine2::from_mat3a(m), Affine3A::from(plain.inverse()).matrix3,
        Mat3A::from_cols(m * v, (m * c.xyz()).into(), m.transpose_mul_vec3a(v)),
        Mat3A::from_rows(q * v, Mat4::from_mat3a(m).project_point3a(v), Vec3A::Y.slerp(far, b.x)),
        Mat3A::from_quat(p.slerp_long(q, c.x) + p.rotate_towards(q, c.y) + Quat::from_mat3a(&m)),
        plain.as_daffine3().inverse().as_affine3a().matrix3,
    ]
});

#[test]
fn each_type_is_an_element() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct All {
        flag: bool,
        single: Affine2,
        double: DAffine2,
        packed: Affine3,
        turn: DQuat,
        large: DMat4,
    }

    #[device]
    fn inverted(All { flag, single, double, packed, turn, large }: All) -> All {
        let (single, double, packed) = (single.inverse(), double.inverse(), packed.inverse());
        All { flag: !flag, single, double, packed, turn: turn.inverse(), large: large.inverse() }
    }

    #[kernel]
    fn run(inputs: &[All], outputs: &mut [All]) {
        outputs[grid::index()] = inverted(inputs[grid::index()]);
    }

    let inputs = [0.5, 2.0].map(|x| {
        let single = Affine2::from_angle_translation(x, vec2(1.0, x));
        let packed = Affine3::from_rotation_translation(Quat::from_rotation_x(x), Vec3::ONE);
        let (turn, large) = (DQuat::from_rotation_y(x.into()), packed.as_daffine3().into());
        All { flag: x < 1.0, single, double: single.as_daffine2(), packed, turn, large }
    });
    compare(&inputs, run, |&it| inverted(it));
}

#[test]
fn a_minor_and_a_slice_are_checked() {
    #[kernel]
    fn read(column: usize, entries: &[f32], out: &mut [Mat2]) {
        out[0] = Mat2::from_mat3_minor(Affine2::from_cols_slice(entries).into(), column, 0);
    }

    for (column, len, message) in [
        (3, 6, "index out of bounds"),
        (0, 5, "range end index 6 out of range for slice of length 5"),
    ] {
        each_fresh_device(|device| {
            read(column, &device.zeros(len).unwrap(), &mut device.zeros(1).unwrap())
                .launch(device, 1)
                .unwrap();
            assert!(device.sync().unwrap_err().to_string().ends_with(message));
        });
    }
}
