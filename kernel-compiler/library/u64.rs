pub const MIN: u64 = 0;
pub const MAX: u64 = 0xffff_ffff_ffff_ffff;
