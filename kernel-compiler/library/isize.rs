pub const MIN: isize = -0x8000_0000_0000_0000;
pub const MAX: isize = 0x7fff_ffff_ffff_ffff;
