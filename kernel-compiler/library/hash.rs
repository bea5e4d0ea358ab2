pub trait Hash {}
