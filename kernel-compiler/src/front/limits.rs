//! Bounds on the compiler's work, so that a macro never hangs or exhausts rustc's stack.

/// Nested brackets in an item's source.
pub const BRACKETS: usize = 128;
/// Nested expressions, types and inlined calls, taken together.
pub const DEPTH: u32 = 1000;
/// Nested trait bounds behind one bound.
pub const TRAIT_DEPTH: u32 = 128;
/// Parts of one type.
pub const TYPE_SIZE: u32 = 1 << 16;
/// Expressions in a kernel once its calls are inlined.
pub const INLINED_SIZE: u32 = 500_000;
/// Instructions run to evaluate one constant.
pub const CONST_STEPS: u64 = 20_000_000;
/// Bytes in one value.
pub const VALUE_SIZE: u32 = 1 << 24;
/// Bytes in one of a thread's locals. CUDA gives a thread 512 KiB in all.
pub const LOCAL_SIZE: u32 = 1 << 18;
/// Ways to choose among the alternatives of one pattern that binds variables.
pub const ALTERNATIVES: usize = 256;

/// Bytes in one allocation of group memory.
pub const GROUP_MEMORY: u32 = 1 << 20;
/// The bytes of a value that `transmute` takes apart or puts together, a scalar at a time.
pub const TRANSMUTED_SIZE: u64 = 16 << 10;

/// How many errors are passed over in search of more.
pub const ERRORS: u32 = 500;
