use glam::Vec3;
use kernel_runtime::prelude::*;

#[device]
fn length(v: Vec3) -> f32 {
    v.length()
}

fn main() {}
