//! The attributes of `kernel-runtime`. Use them through its prelude.
