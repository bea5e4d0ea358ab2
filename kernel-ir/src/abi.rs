//! What a launch hands to the GPU, and what a fault hands back. All offsets are in bytes, and all
//! numbers are little-endian.
//!
//! # The argument block
//!
//! A header, then each parameter at its [`Param::offset`](crate::Param). A value has its
//! [`Layout`](crate::Layout). A slice is the `u64` device address of its first element, then its `u64` length.
//!
//! A view is a slice and then its [axes](crate::Layout::Axes), which must not reach past the slice. A table of buffers is a
//! slice of [entries](crate::Layout::Entry), and then one that starts at the lowest buffer and spans them all. An `Option` that
//! borrows is a `bool` and then its contents, whose slices are null and empty if there are none.
//!
//! On CUDA the block is the entry's one parameter. On Vulkan a block of up to [`PUSH_SIZE`] bytes is
//! the push constants. Of a larger one, the first [`SPILL_ADDRESS`] bytes are pushed, followed by the
//! device address of a copy of the whole block. Only images need descriptors.
//!
//! A variant may have [`Precomputed`](crate::Precomputed) values in the place of lengths and values that it does not read.
//!
//! # Images
//!
//! An image is a `u64` handle, its [`IMAGE_EXTENT`] and its [`IMAGE_MODES`]. A sampler is a `u32`. The
//! block ends with a `u64` for each pair of a read-only image and a sampler.
//!
//! On CUDA the handle is a surface object and the pair's `u64` a texture object. On Vulkan the kernel
//! reads neither: set 0 has a storage image for each image, and a combined image sampler for each pair.
//!
//! # Specialization constants
//!
//! Each has a place in the block, padded to 32-bit words, but GPU code does not read it there. The word
//! at offset `4 * n` is SPIR-V's `u32` specialization constant `n`. In PTX it is the eight hexadecimal
//! digits after [`ptx_constant`]`(n)`, which the host replaces. Both hold the defaults, and leave out
//! the words that they do not use.
//!
//! # Return values
//!
//! Each returned element has a hidden mutable slice whose name starts with [`RESULT_PARAM`]. Thread 0
//! writes the first element. In a kernel that [reduces](crate::Reduce), each group instead writes its
//! threads' combined value at the group's number, counted with x fastest.
//!
//! # Faults
//!
//! Each launch has a *claim* in device memory and a *record* that the host can read. A thread that
//! faults swaps 1 into the claim's flag, and fills in the record if the flag was 0. A launch in which
//! every thread faults therefore writes to the host once.
//!
//! # Printing
//!
//! A kernel that prints has a parameter named [`OUTPUT_PARAM`], an atomic slice of
//! [`OUTPUT_LEN`] zeroed `u64`, which the runtime supplies. The first word's low half counts the
//! words after it that threads have taken. A message is a site's index, the thread's number in grid
//! order, and a word for each of the site's holes. One that would start at or past
//! [`OUTPUT_CAPACITY`] is dropped, and sets the count to `OUTPUT_LEN` so that it cannot wrap.

/// Header: the `u64` device address of the launch's fault claim.
pub const FAULT_CLAIM: u32 = 0;
/// Header: the grid's size, as three `u64`.
pub const GRID_SIZE: u32 = 8;
/// Header: the position of this dispatch's first group, as three `u32`. A launch past the driver's
/// limits is several dispatches. A launch has at most `u32::MAX` groups on an axis.
pub const FIRST_GROUP: u32 = 32;
/// The header's size.
pub const HEADER_SIZE: u32 = 44;

/// A slice's size in the block.
pub const SLICE_SIZE: u32 = 16;
/// Where a slice's length stands, after its address.
pub const SLICE_LEN: u32 = 8;

/// The most bytes that the buffers of a table may span, which leaves room for a tag above an offset.
pub const MAX_TABLE_SPAN: u64 = 1 << 47;

/// An image's size in the block.
pub const IMAGE_SIZE: u32 = 24;
/// Where an image has its texels on each axis, as three `u32`. An axis that it lacks has 1.
pub const IMAGE_EXTENT: u32 = 8;
/// Where an image has a `u32` in which bit `n`, below 16, says that the texture unit serves the sampler `n`.
pub const IMAGE_MODES: u32 = 20;
/// Set among those if it does so however far outside the image a coordinate is.
pub const SERVES_FAR: u32 = 1 << 16;
/// The size of a pair's handle.
pub const TEXTURE_SIZE: u32 = 8;

/// The name of a `u32` specialization constant that is 1 if the texture unit serves every pair that a
/// launch samples, at any coordinate, so that the driver can drop the kernel's own filter.
pub const ALL_SERVED_PARAM: &str = "<all served>";

/// The most that a value in the block is aligned to, which is what a tensor map needs.
pub const WIDE_ALIGN: u32 = 64;

/// The largest argument block: CUDA's limit before version 12.1.
pub const MAX_BLOCK_SIZE: u32 = 4096;
/// The push constants that every Vulkan device has.
pub const PUSH_SIZE: u32 = 128;
/// Where the push constants hold the address of a spilled block.
pub const SPILL_ADDRESS: u32 = PUSH_SIZE - 8;

/// The id of a `u32` specialization constant that is 1 for lavapipe and otherwise left at 0. That driver
/// makes a load in a branch that no thread takes if it sees that all threads agree on the address. With
/// this set, it cannot see that.
pub const SCATTER_LOADS: u32 = 0;

/// The id of a `u32` specialization constant that is 1 for a driver whose `NMin` and `NMax` are known to pass
/// over a NaN, as NVIDIA's do. Vulkan does not promise that, so at 0 each is a few comparisons instead.
pub const NATIVE_MIN_MAX: u32 = 1;

/// How each `OpString` starts that holds a part of a module's large constant tables. Eight hexadecimal digits
/// follow for each `u32`. The host puts the words of all those strings, in order, in device memory.
pub const TABLE_TEXT: &str = "tables:";

/// The ids of the `u32` specialization constants for the low and high halves of those words' device address,
/// which is a multiple of 8.
pub const TABLE_ADDRESS: [u32; 2] = [2, 3];

/// The ids of the `u32` specialization constants, for `f32` and for `f64`, that are 1 if the host has replaced each
/// [`FLOAT_ADD`](crate::spirv::FLOAT_ADD) of that width. At 0 none of those runs, and a loop does its work.
pub const NATIVE_FLOAT_ADD: [u32; 2] = [4, 5];

/// Claim: a `u32` that is 0 until a thread faults.
pub const CLAIM_FLAG: u32 = 0;
/// Claim: the `u64` device address of the record.
pub const CLAIM_RECORD: u32 = 8;
/// A claim's size.
pub const CLAIM_SIZE: u32 = 16;

/// Record: a `u32` that is 0 until a thread faults, then the site's index plus 1.
pub const RECORD_SITE: u32 = 0;
/// Record: the thread's grid position, as three `u64`.
pub const RECORD_THREAD: u32 = 8;
/// Record: the message's values, each zero-extended to a `u64`.
pub const RECORD_VALUES: u32 = 32;
/// The most values in a message.
pub const FAULT_VALUES: u32 = 12;
/// A record's size.
pub const RECORD_SIZE: u32 = RECORD_VALUES + 8 * FAULT_VALUES;

/// The most group memory that PTX can declare. A kernel with more, or with a piece that has a
/// [`Sizing`](crate::Sizing), declares none. Its launch asks for the size that
/// [`Lengths::place`](crate::Lengths::place) gives.
pub const MAX_STATIC_SHARED: u64 = 48 << 10;

/// How the names of the parameters that take return values start.
pub const RESULT_PARAM: &str = "<result";

/// The name of the parameter that takes what a kernel prints. No Rust parameter can have it.
pub const OUTPUT_PARAM: &str = "<output>";
/// The words in which a message may start.
pub const OUTPUT_CAPACITY: u32 = 1 << 19;
/// The parameter's length: the count, the capacity, and room for the last message to end.
pub const OUTPUT_LEN: u32 = 1 + OUTPUT_CAPACITY + 2 + FAULT_VALUES;
/// Set beside the site's index in a message for standard error.
pub const OUTPUT_STDERR: u64 = 1 << 32;

/// The largest grid size and slice length that [narrow](crate::Schedule::narrow) code accepts.
pub const NARROW_LIMIT: u64 = 1 << 31;

/// The most arguments that a variant is [specialized](crate::Variant::specialized) for.
pub const MAX_SPECIALIZED: usize = 4;
/// The greatest value of such an argument.
pub const SPECIALIZED_LIMIT: u8 = 15;

/// The name of the entry point in PTX and SPIR-V, for a kernel's name in the source.
pub fn entry_name(kernel: &str) -> String {
    // PTX identifiers are ASCII, and the prefix keeps them clear of its reserved words.
    let ascii = kernel.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    "kernel_".chars().chain(ascii).collect()
}

/// The PTX that stands before the value of a word of the specialization constants.
pub fn ptx_constant(word: u32) -> String {
    format!("mov.b32 %spec{word}, 0x")
}

/// The number of `size` bytes, up to 8, at an offset.
pub fn read(bytes: &[u8], offset: u32, size: u32) -> u64 {
    let mut number = [0; 8];
    number[..size as usize].copy_from_slice(&bytes[offset as usize..][..size as usize]);
    u64::from_le_bytes(number)
}
