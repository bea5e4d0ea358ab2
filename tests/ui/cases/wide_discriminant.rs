use kernel_runtime::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
enum Flag {
    Low,
    High = 0x8000_0000,
}

fn main() {
    Device::best().unwrap().upload(&[Flag::Low, Flag::High]).unwrap();
}
