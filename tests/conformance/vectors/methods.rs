//! Each method gives the host's bits.

#![allow(clippy::op_ref, reason = "the operators on references are under test")]

use kernel_runtime::glam::*;
use kernel_runtime::prelude::*;

use super::cases::{case, compare, floats, four, same};

macro_rules! float_cases {
    ($($name:ident: $V:ident $T:ident,)*) => {$(
        case!($name: $V => [$V; 44], |random| $V::from_array(floats(random).map(|x| x as $T)), |[a, b, c]| {
            let (s, mut d) = (c.x, a);
            d += b;
            d *= s;
            d[1] -= 2.0;
            let tests = [a == b, a.is_finite(), a.is_nan(), a.normalize().is_normalized(), a.abs_diff_eq(b, 3.0)];
            [
                a + b * 2.0 - &c, -a / b, s / &a, &a * &s, a % b, d, a.mul_add(b, c),
                a.min(b), a.max(b), a.clamp(b, c), a.saturate(), a.abs(), a.signum(), a.copysign(b),
                a.floor(), a.ceil(), a.round(), a.trunc(), a.fract(), a.fract_gl(), a.recip().sqrt(),
                a.normalize(), a.normalize_or_zero(), a.lerp(b, s), a.midpoint(b), a.reflect(b),
                a.refract(b, s), a.reject_from(b), a.clamp_length(2.0, 4.0), a.clamp_length_min(3.0),
                a.div_euclid(b), a.rem_euclid(b), a.dot_into_vec(b), $V::select(a.cmplt(b) ^ !a.cmpge(c), b, c),
                [a, b, c].iter().sum(), [a, b].into_iter().product(), $V::AXES[1] + $V::NEG_X + $V::default(),
                $V::splat(a.distance(b)), $V::splat(a.element_sum()), $V::splat(a.element_product()),
                $V::splat(a.min_element()), $V::splat(a.max_element()),
                a.with_y(a.cmple(b).bitmask() as $T),
                $V::splat(tests.iter().fold(0.0, |bits, &test| 2.0 * bits + $T::from(test))),
            ]
        });
    )*};
}

float_cases! {
    two_floats: Vec2 f32,
    three_floats: Vec3 f32,
    three_simd_floats: Vec3A f32,
    four_simd_floats: Vec4 f32,
    four_doubles: DVec4 f64,
}

macro_rules! integer_cases {
    ($($name:ident: $V:ident $T:ident,)*) => {$(
        case!($name: $V => [$V; 11], |random| $V::from_array(floats(random).map(|x| (x * 20.0) as $T % 99)), |[a, b, c]| {
            let (odd, mut d) = (b | 1, a);
            d <<= 2;
            d ^= c;
            [
                a + b * 3, 100 + a / odd, a % odd, (a & !b) >> 1u8, d, a.clamp(b.min(c), b.max(c)),
                a.wrapping_sub(b), a.saturating_mul($V::MAX), $V::select(a.cmpgt(b), $V::Y, $V::ONE),
                a.with_x(a.dot(b)).with_y(c.element_sum()), a.map(|lane| lane + c.max_element()),
            ]
        });
    )*};
}

integer_cases! {
    two_unsigned: UVec2 u32,
    three_signed: IVec3 i32,
    four_unsigned: UVec4 u32,
}

case!(shapes_and_conversions: Vec4 => [Vec3; 13], four, |[a, b, c]| {
    let (Vec3 { x, y, z }, u, v) = (a.truncate(), b.xyz(), c.xyz());
    let mut fields = c;
    (fields.x, fields.w) = (fields.z, 4.0);
    [
        u.cross(v), Vec3A::from(u).cross(v.into()).to_vec3(), u.as_dvec3().cross(DVec3::Z).normalize().as_vec3(),
        u.as_ivec3().abs().as_vec3(), vec3(z, x, y).zyx(), (u.xz().perp(), a.xy().perp_dot(b.zw())).into(),
        a.xy().rotate(b.xy()).yx().extend(fields.x + fields.w), Vec3::from(<[f32; 3]>::from(v)).yzx(),
        Vec3::from((x, 1.0, z)).with_z(y), Vec4::from((u, x)).as_uvec4().as_dvec4().xyz().as_vec3(),
        a.xy().as_dvec2().normalize().as_vec2().extend(0.0), Vec3::select(BVec3::new(true, false, x < y), u, v),
        (u.as_ivec3().signum().xy().perp() - IVec2::NEG_Y).extend(1).as_vec3(),
    ]
});

case!(matrices_and_quaternions: Vec4 => [Vec4; 14], four, |[a, b, c]| {
    let (small, v) = (Mat3::from_cols(a.xyz(), b.xyz(), c.xyz()), c.xyz());
    let mut large = Mat4::from_cols(a, b, c, a * b) - Mat4::IDENTITY;
    large *= Mat4::from_translation(v) * Mat4::from_scale(a.xyz()) + large.transpose() * 0.5;
    let (p, q) = (Quat::from_vec4(a), Quat::from_vec4(b).normalize());
    [
        (small * v).extend(small.determinant()), (small.inverse() * small).row(1).extend(0.0),
        small.transpose().col(2).extend(0.0), large * c, large.row(3), large.col(1),
        large.transform_point3(v).extend(0.0), large.transform_vector3(v).extend(0.0),
        large.project_point3(v).extend(0.0), (p * q).into(), (q * v).extend(p.dot(q)),
        (q.inverse() * Quat::default()).into(), p.xyz().extend(p.length()), Mat4::default().w_axis,
    ]
});

case!(matrix_members: Vec4 => [Mat4; 16], four, |[a, b, c]| {
    let large = Mat4::from_cols(a, b, c, a * b - c * c);
    let (mut small, v, k) = (Mat3::from_mat4(large), c.xyz(), usize::from(a.x < 0.0));
    small.col_mut(k)[2 - k] = large.to_cols_array_2d()[3][k];
    small += 2.0 * Mat3::from_diagonal(v) - &small / a.y;
    small *= b.x;
    small -= -Mat3::from_cols_array(&small.to_cols_array()).abs();
    let mut entries = [1.0; 20];
    large.write_cols_to_slice(&mut entries[k..]);
    b.write_to_slice(&mut entries[3..]);
    v.write_to_slice(&mut entries[9..]);
    let flat = Mat3::from_translation(a.xy()) * Mat3::from_scale(b.zw());
    let tests = [large.is_finite(), large.is_nan(), large.abs_diff_eq(Mat4::ZERO, 9.0), Mat3::NAN.is_nan()];
    [
        large.inverse(), large.inverse_or_zero(), large.determinant() * Mat4::IDENTITY, a.w / large.recip(),
        Mat4::from_mat3(small), Mat4::from_mat3_translation(small.try_inverse().unwrap_or(flat), small.diagonal()),
        Mat4::from_cols_slice(&entries[2..]), Mat4::from_cols_array_2d(&large.to_cols_array_2d()).mul_diagonal_scale(c),
        Mat4::from_quat(Quat::from_vec4(a)), Mat4::from_scale_rotation_translation(v, Quat::from_vec4(b), a.xyz()),
        [large, large.transpose()].iter().product(), [large, -large.abs()].into_iter().sum(),
        Mat4::from_diagonal(large.transpose_mul_vec4(Vec4::from_slice(&entries[k..]))),
        Mat4::from_translation(small.transform_point2(Vec2::from_slice(&entries)).extend(v.angle_between(a.xyz()))),
        Mat4::from_scale(Vec3::from_slice(&entries[5..]).move_towards(v, b.y)),
        Mat4::from_diagonal(Vec4::from_array(tests.map(f32::from))),
    ]
});

case!(interpolated_quaternions: Vec4 => [Quat; 6], four, |[a, b, c]| {
    let (p, q) = (Quat::from_vec4(a).normalize(), Quat::from_slice(&b.to_array()).normalize());
    let mut sum = -p + q * c.x;
    sum -= p / q.length_squared();
    sum *= q;
    [p.slerp(q, c.x), p.slerp(q, c.y * 9.0), p.slerp(p, 0.5), p.slerp(-q, 0.25), p.lerp(q, c.z), sum]
});

// At these angles the math library's sine and cosine are the platform's.
case!(rotations: Vec4 => [Mat4; 6], four, |[a, b, _]| {
    let angle = if b.x < 0.0 { -0.5 } else { 1.0 };
    let twice = 2.0 * angle;
    let turn = Quat::from_rotation_x(twice) * Quat::from_rotation_y(twice) * Quat::from_rotation_z(twice);
    [
        Mat4::from_axis_angle(a.xyz(), angle), Mat4::from_rotation_x(angle), Mat4::from_rotation_y(angle),
        Mat4::from_rotation_z(angle), Mat4::from_mat3(Mat3::from_angle(angle)),
        Mat4::from_rotation_translation(turn * Quat::from_scaled_axis(Vec3::Y * twice), b.xyz()),
    ]
});

#[test]
fn transcendental_methods_are_the_math_librarys() {
    #[kernel]
    fn run(inputs: &[Vec2], outputs: &mut [[f32; 6]]) {
        let v = inputs[grid::index()];
        let turn = Quat::from_axis_angle(Vec3::Z, v.x);
        outputs[grid::index()] =
            [v.exp2().x, v.sin().y, v.powf(2.5).x, v.to_angle(), Vec2::from_angle(v.y).x, turn.z];
    }

    compare(
        same,
        |random| four(random).xy().clamp_length_max(9.0),
        run,
        |Vec2 { x, y }| {
            [
                math::exp2(x),
                math::sin(y),
                math::powf(x, 2.5),
                math::atan2(y, x),
                math::cos(y),
                math::sin(x * 0.5),
            ]
        },
    );
}
