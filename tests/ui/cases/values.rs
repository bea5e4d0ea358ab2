use kernel_runtime::prelude::*;

#[kernel]
fn never() -> ! {
    loop {}
}

#[kernel]
fn nested() -> (u32, (u32, u32)) {
    (0, (0, 0))
}

#[kernel(reduce = sum)]
fn nothing() {}

#[kernel(reduce = |a, b| a + b)]
fn closure() -> u32 {
    0
}

#[kernel(reduce = sum)]
fn flags() -> bool {
    true
}

#[device]
fn add(a: u32, b: u32) -> u32 {
    a + b
}

#[kernel(reduce = add)]
fn other_type() -> (u32, f32) {
    (0, 0.0)
}

#[kernel]
fn no_default(#[spec] radius: u32, x: &mut [u32]) {
    x[0] = radius;
}

#[kernel]
fn pattern(#[spec(default = [1, 2])] [a, b]: [u32; 2]) -> u32 {
    a + b
}

#[kernel]
fn slice(#[spec(default = &[1])] taps: &[u32]) -> u32 {
    taps[0]
}

#[kernel]
fn wrong_default(#[spec(default = 1.5)] radius: u32) -> u32 {
    radius
}

#[kernel]
fn not_an_element(#[spec(default = 'a')] letter: char) -> u32 {
    letter as u32
}

#[kernel]
fn one() -> u32 {
    1
}

#[device]
fn max(a: i32, b: i32) -> i32 {
    if a.abs() > b.abs() { a } else { b }
}

#[kernel(reduce = max)]
fn which_max() -> i32 {
    0
}

#[kernel(reduce = self::max)]
fn own_max() -> i32 {
    0
}

fn main() {
    let device = Device::best().unwrap();
    let mut floats = device.zeros::<f32>(1).unwrap();
    one().launch_into(&device, 1, &mut floats).unwrap();
}
