//! What a back end tells of a device that it has opened.

use std::ops::RangeInclusive;

use kernel_ir::{Group, MAX_GROUP_SIZE, MAX_SUBGROUP_SIZE, Target};

/// What a device can do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// Whether it is a GPU, as opposed to the CPU or a Vulkan driver that runs on the CPU.
    pub gpu: bool,
    /// The name and release of its driver, for a report.
    pub driver: String,
    /// Bytes of memory, in use or not.
    pub memory: u64,
    /// Bytes in the largest buffer.
    pub max_buffer_size: u64,
    /// Texels along the longest side of an image of 1, 2 and 3 dimensions.
    pub max_image_size: [usize; 3],
    /// Whether kernels may use `f64`.
    pub f64: bool,
    /// Whether kernels may use 8-bit integers, and hold them and `bool` in buffers.
    pub int8: bool,
    /// Whether kernels may use 16-bit integers and floats, and hold them in buffers.
    pub int16: bool,
    /// Whether `f32` arithmetic keeps subnormal numbers, which it does on every device.
    pub f32_subnormals: bool,
    /// The same for `f64`.
    pub f64_subnormals: bool,
    /// Whether arithmetic is sure to keep NaNs, infinities and the sign of zero. If not, only kernels
    /// with `fast_math` may do float arithmetic.
    pub special_floats: bool,
    /// Whether kernels may use 64-bit atomics, `AtomicF64` among them.
    pub atomics64: bool,
    /// Whether they may use those in buffers, as some devices allow that have none in group memory.
    pub buffer_atomics64: bool,
    /// Threads in the largest group.
    pub max_group_size: u32,
    /// Bytes of group memory that a kernel may use.
    pub group_memory: u64,
    /// Threads in a subgroup, unless a kernel demands a size. A group that would have too many of them, as on Intel
    /// one of over 512 threads may, gets wider ones.
    pub subgroup_size: u32,
    /// The sizes that a kernel may demand: the powers of two in this range.
    pub subgroup_sizes: RangeInclusive<u32>,
    /// The multiprocessors that groups are dealt out to, if the driver says.
    pub multiprocessors: Option<u32>,
    /// The targets whose code it can run, beside the portable baseline.
    pub targets: Vec<Target>,
    /// Whether its cooperative matrices have another shape than its targets', so that tiles reach them through group memory.
    pub stages_tiles: bool,
}

impl Capabilities {
    /// Those of a device that does all that Rust does.
    pub(crate) fn complete(
        gpu: bool,
        memory: u64,
        group_memory: u64,
        subgroup_size: u32,
    ) -> Capabilities {
        Capabilities {
            gpu,
            driver: concat!("kernel-runtime ", env!("CARGO_PKG_VERSION")).to_owned(),
            memory,
            max_buffer_size: memory,
            max_image_size: [1 << 16, 1 << 16, 1 << 14],
            f64: true,
            int8: true,
            int16: true,
            f32_subnormals: true,
            f64_subnormals: true,
            special_floats: true,
            atomics64: true,
            buffer_atomics64: true,
            max_group_size: MAX_GROUP_SIZE,
            group_memory,
            subgroup_size,
            subgroup_sizes: if gpu { subgroup_size..=subgroup_size } else { 1..=MAX_SUBGROUP_SIZE },
            multiprocessors: None,
            targets: Vec::new(),
            stages_tiles: false,
        }
    }

    /// What the device lacks to run groups that use `memory` bytes, if anything.
    #[inline]
    pub(crate) fn lack_for(&self, group: Group, memory: u64) -> Option<String> {
        let mut missing = Vec::new();
        if group.threads() > self.max_group_size {
            let (threads, limit) = (group.threads(), self.max_group_size);
            missing.push(format!("groups of {threads} threads (the limit is {limit})"));
        }
        if memory > self.group_memory {
            let limit = self.group_memory;
            missing.push(format!("{memory} bytes of group memory (the limit is {limit})"));
        }
        if let Some(size) = group.subgroup.filter(|size| !self.subgroup_sizes.contains(size)) {
            let usual = self.subgroup_size;
            missing.push(format!("subgroups of {size} threads (they have {usual})"));
        }
        (!missing.is_empty()).then(|| missing.join(" and "))
    }
}
