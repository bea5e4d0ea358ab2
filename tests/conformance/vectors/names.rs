//! These crates' types are elements however they are named, and a program's own `Vec3` is still its own.

use kernel_runtime::prelude::*;

use crate::devices::{each_device, each_fresh_device};
use crate::oracle::compare;

#[test]
fn a_kernel_takes_an_import_from_glam() {
    use glam::{BVec3, Mat4, Vec3, vec3};

    #[kernel]
    fn blend(transform: Mat4, mask: BVec3, a: &[Vec3], out: &mut [Vec3]) {
        let moved = transform.transform_point3(a[grid::index()]) + vec3(1.0, 0.0, 0.0) * 2.0;
        out[grid::index()] = Vec3::select(mask, moved, Vec3::ZERO);
    }

    let (transform, mask) = (Mat4::from_translation(Vec3::Z), BVec3::new(true, false, true));
    let inputs: Vec<Vec3> = (0..37).map(|i| Vec3::splat(i as f32)).collect();
    compare(&inputs, |a, out| blend(transform, mask, a, out), |v| vec3(v.x + 2.0, 0.0, v.z + 1.0));
}

#[device]
mod bodies {
    use glam::{Quat, Vec3A as Point};

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Body {
        pub id: u8,
        pub position: Point,
        pub cell: glam::IVec2,
        pub attitude: Quat,
    }

    pub const UP: Point = Point::new(0.0, 1.0, 0.0);

    impl Body {
        pub fn raised(mut self) -> Body {
            self.position += UP;
            self.cell.y += i32::from(self.id);
            self
        }
    }
}

#[test]
fn device_structs_hold_them() {
    use bodies::Body;
    use kernel_runtime::glam::{IVec2, Quat, Vec3A, Vec4 as Colour};

    #[device]
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Light {
        is_on: bool,
        colour: Colour,
    }

    #[device]
    fn lit(light: Light, attitude: Quat) -> glam::Quat {
        if light.is_on { Quat::from_vec4(light.colour) } else { attitude }
    }

    #[kernel]
    fn raise(light: Light, bodies: &[Body], out: &mut [Body]) {
        let body = bodies[grid::index()].raised();
        out[grid::index()] = Body { attitude: lit(light, body.attitude), ..body };
    }

    let light = Light { is_on: true, colour: Colour::X };
    let body = |id| Body {
        id,
        position: Vec3A::splat(id.into()),
        cell: IVec2::ONE,
        attitude: Quat::IDENTITY,
    };
    let expected = |body: &Body| Body { attitude: lit(light, body.attitude), ..body.raised() };
    compare(&[1, 2, 3].map(body), |bodies, out| raise(light, bodies, out), expected);
}

#[test]
fn a_programs_own_vec3_is_its_own() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Vec3 {
        z: f32,
        x: f32,
    }

    #[device]
    fn vec3(from: glam::Vec3) -> Vec3 {
        Vec3 { x: from.x, z: from.length() }
    }

    #[kernel]
    fn convert(theirs: &[glam::Vec3], own: &mut [Vec3]) {
        own[grid::index()] = vec3(theirs[grid::index()]);
    }

    compare(&[glam::vec3(3.0, 4.0, 0.0)], convert, |_| Vec3 { z: 5.0, x: 3.0 });
}

#[test]
fn a_lane_is_chosen_at_run_time_and_checked() {
    #[kernel]
    fn mark(lane: usize, vectors: &mut [glam::Vec3A]) {
        vectors[grid::index()][lane] = 7.0;
    }

    each_device(|device| {
        let mut vectors = device.zeros(1).unwrap();
        mark(2, &mut vectors).launch(device, 1).unwrap();
        assert_eq!(vectors.to_vec().unwrap(), [glam::Vec3A::Z * 7.0]);
    });
    each_fresh_device(|device| {
        mark(3, &mut device.zeros(1).unwrap()).launch(device, 1).unwrap();
        assert!(device.sync().unwrap_err().to_string().ends_with("index out of bounds"));
    });
}

#[test]
fn cameras_and_traits_come_by_any_path() {
    use glam::camera::rh::{proj::vulkan, view::look_at_mat4};
    use glam::prelude::{Affine3A, FloatExt, Mat4};

    #[device]
    fn clip(model: &Affine3A) -> Mat4 {
        let view = look_at_mat4(model.w_axis.into(), glam::Vec3::ZERO, glam::f32::Vec3::Y);
        let flat = kernel_runtime::glam::camera::lh::proj::opengl::orthographic(
            0.0, 2.0, 0.0, 4.0, 1.0, 5.0,
        );
        vulkan::frustum(-1.0, 1.0, -1.0, 1.0, 0.5, model.x_axis.x.lerp(9.0, 0.5)) * view * *model
            + flat
    }

    #[kernel]
    fn run(scale: glam::Affine2, models: &[Affine3A], out: &mut [Mat4]) {
        out[grid::index()] = clip(&models[grid::index()]) * scale.z_axis.y;
    }

    let models = [1.0, 2.0].map(|x| Affine3A::from_translation(glam::vec3(x, 2.0, 3.0)));
    let scale = glam::Affine2::from_translation(glam::vec2(1.0, 4.0));
    compare(&models, |models, out| run(scale, models, out), |model| clip(model) * 4.0);
}

#[test]
fn a_programs_own_complex_is_its_own() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Complex(f32, f32);

    #[kernel]
    fn convert(theirs: &[num_complex::Complex<f32>], own: &mut [Complex]) {
        own[grid::index()] = Complex(theirs[grid::index()].im, theirs[grid::index()].re);
    }

    compare(&[num_complex::c32(3.0, 4.0)], convert, |_| Complex(4.0, 3.0));
}

mod by_globs {
    use glam::prelude::*;
    use kernel_runtime::prelude::*;
    use num_complex::*;

    #[device]
    pub fn turned(order: EulerRot, z: Complex64) -> DQuat {
        use glam::EulerRot::*;
        let w = Complex::new(1.0, 2.0).powu(2) * z + c64(1.0, 0.0).re.lerp(3.0, 0.5);
        dquat(w.re, w.im, 0.0, if matches!(order, XYZ | YXZ) { 1.0 } else { 2.0 })
    }
}

#[test]
fn globs_of_both_crates_serve() {
    use glam::{DQuat, EulerRot};
    use num_complex::Complex64;

    #[kernel]
    fn run(inputs: &[Complex64], out: &mut [DQuat]) {
        out[grid::index()] = by_globs::turned(EulerRot::default(), inputs[grid::index()]);
    }

    compare(&[Complex64::I], run, |&z| by_globs::turned(EulerRot::YXZ, z));
}
