//! Moves the bytes of part of an image. The host's go through a buffer, a slab at a time.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

use crate::api::{Region, Storage};
use crate::base::Error;
use crate::driver::surface::{self, Area, Direction, Surface};

/// The most bytes of device memory that a transfer takes besides the image. It holds the longest row.
const SLAB: usize = 16 << 20;

/// An area of an image, without its type.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub storage: &'a Arc<Storage>,
    surface: &'a Surface,
    pub area: Area,
}

impl<'a> View<'a> {
    pub fn whole(storage: &'a Arc<Storage>) -> Self {
        let surface = storage.surface();
        View { storage, surface, area: Area { origin: [0; 3], extent: surface.extent } }
    }

    /// Part of the whole image.
    pub fn region(self, origin: &[usize], size: &[usize]) -> Result<Self, Error> {
        let image = self.surface.extent.map(|side| side as usize);
        let fits =
            |axis: usize| size[axis] <= image[axis] && origin[axis] <= image[axis] - size[axis];
        if !(0..size.len()).all(fits) {
            let (origin, size, image) =
                (origin.to_vec(), size.to_vec(), image[..size.len()].to_vec());
            return Err(Error::ImageRegion { origin, size, image });
        }
        let pad =
            |sides: &[usize], rest| [0, 1, 2].map(|i| sides.get(i).map_or(rest, |&n| n as u32));
        Ok(View { area: Area { origin: pad(origin, 0), extent: pad(size, 1) }, ..self })
    }

    /// The texel at coordinates that are inside the whole image.
    pub fn texel(self, origin: [u32; 3]) -> Self {
        View { area: Area { origin, extent: [1; 3] }, ..self }
    }

    pub fn texels(self) -> usize {
        self.area.extent.iter().map(|&side| side as usize).product()
    }

    pub fn bytes(self) -> usize {
        surface::bytes(self.surface.layout, self.area.extent) as usize
    }

    pub fn zero(self) -> Result<(), Error> {
        let buffer = self.buffer()?;
        buffer.fill(&[0])?;
        self.each_slab(&buffer, &mut |slab, part, _| slab.copy(part, Direction::ToImage))
    }

    /// `bytes` has the area's size.
    pub fn upload(self, bytes: &[u8]) -> Result<(), Error> {
        self.each_slab(&self.buffer()?, &mut |slab, part, range| {
            part.write(&bytes[range])?;
            slab.copy(part, Direction::ToImage)
        })?;
        // No one slab need have covered the image.
        if self.area.extent == self.surface.extent {
            self.storage.clear_fault();
        }
        Ok(())
    }

    /// Fills `bytes`, which has the area's size, unless the image is poisoned.
    pub fn download(self, bytes: &mut [MaybeUninit<u8>]) -> Result<(), Error> {
        self.storage.device().may_wait("a read")?;
        self.each_slab(&self.buffer()?, &mut |slab, part, range| {
            slab.copy(part, Direction::FromImage)?;
            self.storage.device().read(part.part(), &mut bytes[range])
        })
    }

    /// Copies to or from whole texels of a buffer on the same device.
    pub fn copy(self, part: &Region, direction: Direction) -> Result<(), Error> {
        assert_eq!(part.size(), self.bytes());
        let (device, id) = (self.storage.device(), self.storage.id());
        if device.is_capturing() {
            device.capture(|graph| {
                graph.capture_image_copy(self.storage, self.area, part, direction)
            });
            return Ok(());
        }
        // SAFETY: the storage keeps the surface alive, and a view is inside its image.
        unsafe { device.queue().copy_image((id, self.surface), self.area, part.part(), direction) }
    }

    fn buffer(self) -> Result<Region, Error> {
        let storage =
            Storage::for_call(self.storage.device(), Layout::new::<u8>(), self.bytes().min(SLAB))?;
        Ok(Region::whole(&storage))
    }

    /// Visits each slab, with its room in `buffer` and its bytes among the area's.
    fn each_slab(self, buffer: &Region, visit: &mut SlabVisitor<'_>) -> Result<(), Error> {
        let mut start = 0;
        for area in slabs(self.area, SLAB / self.surface.layout.texel_size() as usize) {
            let slab = View { area, ..self };
            let end = start + slab.bytes();
            visit(slab, &buffer.bytes(0, end - start), start..end)?;
            start = end;
        }
        Ok(())
    }
}

type SlabVisitor<'a> = dyn FnMut(View<'_>, &Region, Range<usize>) -> Result<(), Error> + 'a;

/// Cuts an area into runs of whole layers or else of whole rows, of at most `limit` texels, in order.
fn slabs(area: Area, limit: usize) -> Vec<Area> {
    let Area { origin: [x, y, z], extent: [width, height, depth] } = area;
    if area.extent.contains(&0) {
        return vec![area];
    }
    let rows = limit / width as usize;
    let layers = (rows / height as usize).max(1);
    let mut slabs = Vec::new();
    for layer in (0..depth).step_by(layers) {
        for row in (0..height).step_by(rows) {
            let extent =
                [width, (height - row).min(rows as u32), (depth - layer).min(layers as u32)];
            slabs.push(Area { origin: [x, y + row, z + layer], extent });
        }
    }
    slabs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texels(Area { origin, extent }: Area) -> Vec<[u32; 3]> {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| origin[axis]..origin[axis] + extent[axis]);
        let rows = zs.flat_map(|z| ys.clone().map(move |y| (y, z)));
        rows.flat_map(|(y, z)| xs.clone().map(move |x| [x, y, z])).collect()
    }

    #[test]
    fn slabs_hold_the_texels_in_order() {
        let area = Area { origin: [1, 2, 3], extent: [4, 5, 7] };
        for limit in 4..150 {
            let slabs: Vec<_> = slabs(area, limit).into_iter().map(texels).collect();
            assert!(slabs.iter().all(|slab| slab.len() <= limit));
            assert_eq!(slabs.concat(), texels(area));
        }
    }
}
