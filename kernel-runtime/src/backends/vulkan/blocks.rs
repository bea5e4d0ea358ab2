//! Cuts pieces from large blocks of device memory, since a driver allows only so many allocations.
//!
//! `gpu-allocator` would do, but it adds three crates and `ash`'s debug formatting to a user's cold build.

use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk::{self, MemoryPropertyFlags as Flags};

use super::context::Context;

/// Each block of a type is twice the one before, between these sizes. A larger piece has its own.
const FIRST_BLOCK: u64 = 16 << 20;
const LARGEST_BLOCK: u64 = 256 << 20;

#[derive(Clone, Copy)]
pub(super) enum Location {
    Device,
    /// Coherent, and cached where it can be, which reads need.
    Host,
}

pub(super) struct Blocks {
    types: Vec<Flags>,
    /// The number and size of each type's heap.
    heaps: Vec<(u32, u64)>,
    /// The types that each [`Location`] can have, best first.
    choices: [Vec<usize>; 2],
    blocks: Vec<Block>,
    context: Arc<Context>,
}

/// The driver's memory, which lasts as long as any piece of it.
pub(super) struct Allocation {
    pub handle: vk::DeviceMemory,
    pub context: Arc<Context>,
}

struct Block {
    memory: Arc<Allocation>,
    memory_type: usize,
    size: u64,
    host: Option<NonNull<u8>>,
    gaps: Gaps,
}

pub(super) struct Piece {
    pub memory: Arc<Allocation>,
    pub offset: u64,
    size: u64,
    /// Where the host sees it, if it can.
    pub host: Option<NonNull<u8>>,
}

// SAFETY: a mapping may be used from any thread.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Send for Piece {}

/// The start and end of each free range. No two touch.
struct Gaps(BTreeMap<u64, u64>);

impl Gaps {
    fn take(&mut self, size: u64, align: u64) -> Option<u64> {
        let (&start, &end) =
            self.0.iter().find(|&(start, &end)| start.next_multiple_of(align) + size <= end)?;
        let offset = start.next_multiple_of(align);
        self.0.remove(&start);
        self.0.extend(
            [(start, offset), (offset + size, end)].into_iter().filter(|(start, end)| start < end),
        );
        Some(offset)
    }

    /// Gives the size of the gap that the range is now part of.
    fn give(&mut self, offset: u64, size: u64) -> u64 {
        let end = self.0.remove(&(offset + size)).unwrap_or(offset + size);
        let before = self.0.range(..offset).next_back().filter(|&(_, &end)| end == offset);
        let start = before.map_or(offset, |(&start, _)| start);
        self.0.insert(start, end);
        end - start
    }
}

/// Whether a heap is as quick as any on a kind of device. An integrated GPU's own may be a small part of the host's memory.
pub(super) fn is_for_buffers(device: vk::PhysicalDeviceType, heap: vk::MemoryHeapFlags) -> bool {
    device == vk::PhysicalDeviceType::INTEGRATED_GPU
        || heap.contains(vk::MemoryHeapFlags::DEVICE_LOCAL)
}

/// See [`Blocks::choices`].
fn choices(
    device: vk::PhysicalDeviceType,
    properties: &vk::PhysicalDeviceMemoryProperties,
) -> [Vec<usize>; 2] {
    let types = properties.memory_types_as_slice();
    let coherent = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    // Any other flag needs a feature, or is for attachments.
    let usual = coherent | Flags::HOST_CACHED | Flags::DEVICE_LOCAL;
    let by = |needed: Flags, liked: Flags, admits: &dyn Fn(vk::MemoryHeapFlags) -> bool| {
        let suited = (0..types.len()).filter(|&index| {
            let vk::MemoryType { property_flags: flags, heap_index } = types[index];
            usual.contains(flags)
                && flags.contains(needed)
                && admits(properties.memory_heaps[heap_index as usize].flags)
        });
        let (best, rest): (Vec<_>, Vec<_>) =
            suited.partition(|&index| types[index].property_flags.contains(liked));
        [best, rest].concat()
    };
    [
        by(Flags::empty(), Flags::DEVICE_LOCAL, &|heap| is_for_buffers(device, heap)),
        by(coherent, Flags::HOST_CACHED, &|_| true),
    ]
}

impl Blocks {
    pub fn new(
        device: vk::PhysicalDeviceType,
        properties: &vk::PhysicalDeviceMemoryProperties,
        context: Arc<Context>,
    ) -> Blocks {
        let types = properties.memory_types_as_slice().iter().map(|ty| ty.property_flags).collect();
        let heap = |ty: &vk::MemoryType| {
            (ty.heap_index, properties.memory_heaps[ty.heap_index as usize].size)
        };
        let heaps = properties.memory_types_as_slice().iter().map(heap).collect();
        Blocks { types, heaps, choices: choices(device, properties), blocks: Vec::new(), context }
    }

    /// Takes the first type that has room.
    pub fn allocate(
        &mut self,
        needs: vk::MemoryRequirements,
        location: Location,
    ) -> VkResult<Piece> {
        let mut outcome = Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        for choice in 0..self.choices[location as usize].len() {
            let memory_type = self.choices[location as usize][choice];
            if outcome.is_err() && needs.memory_type_bits >> memory_type & 1 == 1 {
                outcome = self.allocate_as(memory_type, needs);
            }
        }
        outcome
    }

    fn allocate_as(
        &mut self,
        memory_type: usize,
        needs: vk::MemoryRequirements,
    ) -> VkResult<Piece> {
        let size = needs.size.next_multiple_of(needs.alignment);
        let cut = |block: &mut Block| {
            let offset = block.gaps.take(size, needs.alignment)?;
            // SAFETY: the piece is inside the block, all of which is mapped.
            let host = block.host.map(|host| unsafe { host.add(offset as usize) });
            Some(Piece { memory: Arc::clone(&block.memory), offset, size, host })
        };
        if let Some(piece) = self.of_type(memory_type).find_map(cut) {
            return Ok(piece);
        }
        let usual = (FIRST_BLOCK << self.of_type(memory_type).take(4).count()).min(LARGEST_BLOCK);
        let mut block = match self.create(memory_type, usual.max(size)) {
            Err(_) if usual > size => self.create(memory_type, size),
            block => block,
        }?;
        let piece = cut(&mut block).expect("a new block holds its piece");
        self.blocks.push(block);
        Ok(piece)
    }

    fn of_type(&mut self, memory_type: usize) -> impl Iterator<Item = &mut Block> {
        self.blocks.iter_mut().filter(move |block| block.memory_type == memory_type)
    }

    fn create(&self, memory_type: usize, size: u64) -> VkResult<Block> {
        let (device, heap) = (&self.context.device, self.heaps[memory_type]);
        // A driver may grant more than a heap has, and then move memory at each submission.
        let neighbours = self.blocks.iter().filter(|it| self.heaps[it.memory_type].0 == heap.0);
        if neighbours.map(|block| block.size).sum::<u64>() + size > heap.1 {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(size)
            .memory_type_index(memory_type as u32)
            .push_next(&mut flags);
        // SAFETY: the type is the device's, and buffer addresses are enabled.
        let handle = unsafe { device.allocate_memory(&info, None) }?;
        let memory = Arc::new(Allocation { handle, context: Arc::clone(&self.context) });
        // SAFETY: the memory is new and visible to the host.
        let map =
            || unsafe { device.map_memory(handle, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()) };
        let host = self.types[memory_type].contains(Flags::HOST_VISIBLE).then(map).transpose()?;
        let host = host.and_then(|host| NonNull::new(host.cast()));
        let mut gaps = BTreeMap::new();
        gaps.insert(0, size);
        Ok(Block { memory, memory_type, size, host, gaps: Gaps(gaps) })
    }

    /// Takes back a piece that nothing uses. One empty block of a type is kept, the largest, or a
    /// loop that allocates and frees would go to the driver each time.
    pub fn free(&mut self, piece: Piece) {
        let Some(index) =
            self.blocks.iter().position(|block| Arc::ptr_eq(&block.memory, &piece.memory))
        else {
            return;
        };
        let block = &mut self.blocks[index];
        if block.gaps.give(piece.offset, piece.size) < block.size {
            return;
        }
        let (memory_type, is_oversized) = (block.memory_type, block.size > LARGEST_BLOCK);
        let is_empty = |block: &Block| {
            block.memory_type == memory_type && block.gaps.0.get(&0) == Some(&block.size)
        };
        let empty: Vec<usize> =
            (0..self.blocks.len()).filter(|&index| is_empty(&self.blocks[index])).collect();
        let surplus = match empty[..] {
            _ if is_oversized => index,
            [a, b] if self.blocks[a].size < self.blocks[b].size => a,
            [_, b] => b,
            _ => return,
        };
        self.blocks.remove(surplus);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: whatever was bound to it has been destroyed, by the holder of its piece.
        unsafe { self.context.device.free_memory(self.handle, None) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_integrated_gpu_puts_buffers_in_the_hosts_heap() {
        let (local, host) = (Flags::DEVICE_LOCAL, Flags::HOST_VISIBLE | Flags::HOST_COHERENT);
        let types = [
            (host, 0),
            (local, 1),
            (local | host, 2),
            (host | Flags::HOST_CACHED, 0),
            (local | Flags::DEVICE_COHERENT_AMD, 1),
        ];
        let types =
            types.map(|(property_flags, heap_index)| vk::MemoryType { property_flags, heap_index });
        let heaps = [0, 1, 1]
            .map(|bits| vk::MemoryHeap { size: 1, flags: vk::MemoryHeapFlags::from_raw(bits) });
        let memory =
            vk::PhysicalDeviceMemoryProperties::default().memory_types(&types).memory_heaps(&heaps);
        assert_eq!(
            choices(vk::PhysicalDeviceType::DISCRETE_GPU, &memory),
            [vec![1, 2], vec![3, 0, 2]]
        );
        assert_eq!(choices(vk::PhysicalDeviceType::INTEGRATED_GPU, &memory)[0], [1, 2, 0, 3]);
    }

    #[test]
    fn pieces_never_overlap_and_all_the_space_comes_back() {
        let (mut gaps, mut used) = (Gaps(BTreeMap::from([(0, 4096)])), [false; 4096]);
        let (mut live, mut seed) = (Vec::new(), 1u64);
        for _ in 0..5000 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (size, align) = (1 + (seed >> 58), 1 << (seed >> 40 & 3));
            match gaps.take(size, align) {
                Some(offset) => {
                    let bytes = &mut used[offset as usize..][..size as usize];
                    assert!(offset % align == 0 && !bytes.contains(&true));
                    bytes.fill(true);
                    live.push((offset, size));
                }
                None => {
                    let (offset, size) = live.swap_remove((seed >> 20) as usize % live.len());
                    used[offset as usize..][..size as usize].fill(false);
                    gaps.give(offset, size);
                }
            }
        }
        assert_eq!(
            live.into_iter().map(|(offset, size)| gaps.give(offset, size)).max(),
            Some(4096)
        );
    }
}
