//! Swizzles, masks, conversions and the integers' arithmetic.

#![allow(clippy::op_ref, reason = "the operators on references are under test")]

use std::hash::{Hash, Hasher};

use kernel_runtime::glam::*;
use kernel_runtime::prelude::*;

use super::cases::{case, floats, four};
use crate::oracle::Random;

macro_rules! float_cases {
    ($($name:ident: $V:ident $T:ident,)*) => {$(
        case!($name: $V => [$V; 15], |random| $V::from_array(floats(random).map(|x| x as $T)), |[a, b, c]| {
            let (s, mut d, mut mask) = (c.x, a, a.is_nan_mask() | &b.is_finite_mask());
            d.as_mut()[usize::from(s < 0.0)] = b.as_ref()[1];
            mask.set(usize::from(s < 1.0), b.x < 0.0);
            let (unit, length) = a.normalize_and_length();
            [
                a.step(b), a.smoothstep(b, c), a.lerp_monotonic(b, s), a.reject_from_normalized(b), unit, d, &s - a,
                $V::from(!&mask), a.is_negative_mask().into(), b.with_x(length).with_y(a.is_negative_bitmask() as $T),
                b.with_x(a.min_position() as $T).with_y(a.max_position() as $T),
                b.with_x(s.lerp(a.x, a.y)).with_y(s.remap(a.x, a.y, b.x, b.y)),
                b.with_x(s.smoothstep(a.x, a.y)).with_y(s.move_towards(a.x, a.y)),
                b.with_x(s.step(a.x) + s.fract_gl()).with_y(s.lerp_monotonic(a.x, a.y)), b.with_x(s.saturate()),
            ]
        });
    )*};
}

float_cases! {
    two_floats: Vec2 f32,
    three_simd_floats: Vec3A f32,
    four_doubles: DVec4 f64,
}

case!(swizzles_and_conversions: Vec4 => [Vec4; 12], four, |[a, b, c]| {
    let (u, (x, y, z)) = (Vec3A::from_vec4(a), <(f32, f32, f32)>::from(b.wzx()));
    [
        a.wwxz(), u.zxyy(), a.yw().yxxy(), a.with_wyx(b.zyy()), b.with_zx(c.ww()), (x, u.with_zy(b.xy().xx())).into(),
        (a.zy(), y, z).into(), (u.yz(), c.xy().yyx().xz()).into(), Vec3A::from_homogeneous(c).to_homogeneous(),
        (u.xyz().zzx(), a.project().y).into(), DVec4::from(a.as_ivec4().wzyx()).as_vec4(),
        UVec4::from(<[u32; 4]>::from(a.cmplt(b))).as_vec4(),
    ]
});

/// Tells the widths of its writes apart.
#[device]
struct Digest(u64);

#[device]
impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3) ^ bytes.len() as u64;
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Small numbers and extreme ones.
fn integers(random: &mut Random) -> IVec3 {
    IVec3::ZERO.map(|_| random.bits() as i32 >> [0, 0, 22, 30][random.bits() as usize % 4])
}

case!(integers_near_their_limits: IVec3 => [IVec3; 20], integers, |[a, b, c]| {
    let (u, counts, none) = (b.as_uvec3(), c & 31, IVec3::splat(-7));
    let mut digest = Digest(1);
    (a, u.xy(), a.cmplt(b), a.as_vec3a().cmplt(Vec3A::ZERO), EulerRot::default()).hash(&mut digest);
    let distances = uvec3((a >> 3u8).manhattan_distance(b >> 3), a.chebyshev_distance(b), u.chebyshev_distance(a.as_uvec3()));
    [
        a.checked_add(b).unwrap_or(none), a.checked_mul(b).unwrap_or(none), a.checked_div(b).unwrap_or(none),
        a.wrapping_div(b | 1), a.saturating_div(b | 1), a.checked_sub_unsigned(u).unwrap_or(none),
        a.saturating_add_unsigned(u), a.wrapping_sub_unsigned(u), u.saturating_add_signed(a).as_ivec3(),
        u.checked_add_signed(a).map_or(none, |it| it.as_ivec3()), IVec3::try_from(u).unwrap_or(none),
        UVec3::try_from(a).map_or(none, |it| it.as_ivec3()), a << counts, &a >> &counts.as_uvec3(),
        (u >> counts).as_ivec3(), !&a ^ (&b << &3u8), distances.as_ivec3(), IVec3::from(a.is_negative_mask()),
        ivec3(a.min_position() as i32, b.xy().max_position() as i32, a.checked_manhattan_distance(b).unwrap_or(9) as i32),
        IVec3::splat(digest.finish() as i32),
    ]
});
