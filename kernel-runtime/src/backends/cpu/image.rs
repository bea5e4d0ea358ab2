//! Images on the CPU: texels in rows, in ordinary memory. Every sample is computed by the kernel.

use kernel_ir::ImageLayout;

use super::{Cpu, copy};
use crate::base::Error;
use crate::driver::surface::{self, Area, Direction, ImageDriver, Surface};
use crate::driver::{Driver, Span};

fn memory_of(image: &Surface) -> Span {
    Span { allocation: 0, address: image.handle, len: surface::bytes(image.layout, image.extent) }
}

impl ImageDriver for Cpu {
    fn create_image(&mut self, layout: ImageLayout, extent: [u32; 3]) -> Result<Surface, Error> {
        let handle = self.allocate(surface::bytes(layout, extent))?.address;
        Ok(Surface { handle, modes: 0, layout, extent })
    }

    unsafe fn free_image(&mut self, image: &Surface) {
        // SAFETY: this is the span that was allocated, and the caller gives it up.
        unsafe { self.free(memory_of(image)) };
    }

    unsafe fn copy_image(
        &mut self,
        image: &Surface,
        area: Area,
        memory: Span,
        direction: Direction,
    ) -> Result<(), Error> {
        let image = *image;
        // SAFETY: the caller vouches for the image and the memory, which only a later command can free.
        self.stream.run(move || unsafe { copy_rows(&image, area, memory, direction) });
        Ok(())
    }
}

/// # Safety
///
/// As for [`ImageDriver::copy_image`], and nothing else is using the image or the memory.
unsafe fn copy_rows(image: &Surface, area: Area, memory: Span, direction: Direction) {
    let [[x, y, z], [columns, rows, layers], [width, height, _]] =
        [area.origin, area.extent, image.extent].map(|sides| sides.map(u64::from));
    let texel = u64::from(image.layout.texel_size());
    let len = columns * texel;
    for row in 0..rows * layers {
        let first = ((z + row / rows) * height + y + row % rows) * width + x;
        let (inside, packed) =
            (memory_of(image).part(first * texel, len), memory.part(row * len, len));
        let (from, to) = match direction {
            Direction::ToImage => (packed, inside),
            Direction::FromImage => (inside, packed),
        };
        // SAFETY: both rows are live, and they are in two allocations.
        unsafe { copy(from, to) };
    }
}
