pub const MIN: usize = 0;
pub const MAX: usize = 0xffff_ffff_ffff_ffff;
