pub const MIN: u32 = 0;
pub const MAX: u32 = 0xffff_ffff;
