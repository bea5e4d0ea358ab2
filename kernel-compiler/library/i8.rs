pub const MIN: i8 = -0x80;
pub const MAX: i8 = 0x7f;
