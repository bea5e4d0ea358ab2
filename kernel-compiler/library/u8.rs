pub const MIN: u8 = 0;
pub const MAX: u8 = 0xff;
