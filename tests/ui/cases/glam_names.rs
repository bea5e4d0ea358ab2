use kernel_runtime::prelude::*;

mod unseen_import {
    use glam::Vec3;

    #[super::device]
    fn length(v: Vec3) -> f32 {
        v.length()
    }
}

struct Vec2(f32);

#[kernel]
fn own_type_without_device(out: &mut [f32]) {
    let v: Option<Vec2> = None;
    out[0] = v.map_or(0.0, |_| 1.0);
}

fn main() {}
