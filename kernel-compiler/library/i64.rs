pub const MIN: i64 = -0x8000_0000_0000_0000;
pub const MAX: i64 = 0x7fff_ffff_ffff_ffff;
