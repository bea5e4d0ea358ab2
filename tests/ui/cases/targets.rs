use kernel_runtime::prelude::*;

#[kernel(target = sm_75)]
fn unknown() {}

#[kernel]
fn in_the_baseline() {
    unsafe { target::ptx("pmevent 1;", (), ()) }
}

#[kernel(target = sm_80)]
fn chosen_text(first: bool) {
    unsafe { target::ptx(if first { "pmevent 1;" } else { "pmevent 2;" }, (), ()) }
}

#[kernel(target = sm_80)]
fn reference(x: &[u32]) {
    unsafe { target::ptx("prefetch.global.L2 [$0];", (), &x[0]) }
}

#[kernel(target = sm_80)]
fn local(x: u32) -> u64 {
    let mut copy = [x; 2];
    copy[1] += 1;
    target::address(&copy)
}

#[kernel(target = sm_80)]
fn too_few() -> u32 {
    unsafe { target::ptx("add.u32 $s, $0, $1;", 0, 1) }
}

#[kernel(target = sm_80)]
fn stray_dollar() {
    unsafe { target::ptx("$again: bra $again;", (), ()) }
}

#[kernel(target = sm_80)]
fn not_constant(event: u32) {
    unsafe { target::ptx("pmevent ${0};", (), event) }
}

#[kernel(target = sm_80)]
fn not_an_argument() -> u64 {
    unsafe { target::ptx("mov.u64 $s, $&0;", 0, grid::index()) }
}

#[kernel(group = 32)]
fn sized_for_one(#[spec(default = 4)] len: usize) {
    if target::sm_80() {
        group::shared_slice::<u32>(len)[0] = 1;
    }
}

#[kernel]
fn image_for_one(from: &kernel_runtime::image::Image1d<kernel_runtime::image::Rgba8>) -> f32 {
    if target::sm_80() { from.read([0])[0] } else { 0.0 }
}

fn main() {}
