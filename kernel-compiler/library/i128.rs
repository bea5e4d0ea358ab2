pub const MIN: i128 = -0x8000_0000_0000_0000_0000_0000_0000_0000;
pub const MAX: i128 = 0x7fff_ffff_ffff_ffff_ffff_ffff_ffff_ffff;
