pub const MIN: u16 = 0;
pub const MAX: u16 = 0xffff;
