pub const MIN: i16 = -0x8000;
pub const MAX: i16 = 0x7fff;
