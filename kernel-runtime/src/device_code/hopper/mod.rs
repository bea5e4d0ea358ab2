//! What Hopper GPUs add: bulk tensor copies, asynchronous barriers, clusters, matrix products by
//! four subgroups at once, and register reallocation.
//!
//! Only code for the target [`sm_90a`](crate::prelude::target::sm_90a) can call these. Each stands for
//! the PTX instruction that its comment names, and the PTX ISA has the full rules. The compiler cannot
//! see their waits, so code between them must not panic outside
//! [`target::contain`](crate::prelude::target::contain).

mod code;

pub use self::code::intrinsics::*;
