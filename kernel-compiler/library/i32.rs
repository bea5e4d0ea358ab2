pub const MIN: i32 = -0x8000_0000;
pub const MAX: i32 = 0x7fff_ffff;
