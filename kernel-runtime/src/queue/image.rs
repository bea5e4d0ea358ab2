//! Images in the queue. To the log, one is a buffer like any other.

use kernel_ir::ImageLayout;

use super::poison::Operation;
use super::{BufferId, Queue};
use crate::Error;
use crate::image::surface::{Area, Direction, Surface};
use crate::storage::Part;

impl Queue {
    /// See [`ImageDriver::create_image`](crate::image::surface::ImageDriver::create_image).
    pub fn create_image(
        &mut self,
        layout: ImageLayout,
        extent: [u32; 3],
    ) -> Result<Surface, Error> {
        self.driver.create_image(layout, extent)
    }

    /// Waits for the operations so far, and frees an image.
    ///
    /// # Safety
    ///
    /// `image` is as [`Queue::create_image`] gave it, and is not used again.
    pub unsafe fn free_image(&mut self, image: &Surface) {
        // SAFETY: the caller's promise.
        unsafe { self.driver.free_image(image) };
    }

    /// Queues a copy between an area of an image and as many whole texels of a buffer.
    ///
    /// # Safety
    ///
    /// `image` is live and this queue's, and holds `area`.
    pub unsafe fn copy_image(
        &mut self,
        (id, image): (BufferId, &Surface),
        area: Area,
        part: Part<'_>,
        direction: Direction,
    ) -> Result<(), Error> {
        self.check_live([part.buffer])?;
        self.make_room()?;
        if part.span.len > 0 {
            // SAFETY: the caller's promise, and a part's memory is live and starts its texels aligned.
            unsafe { self.driver.copy_image(image, area, part.span, direction)? };
        }
        self.log.push(match direction {
            Direction::ToImage => {
                Operation::Copy { from: part.buffer, to: id, whole: area.extent == image.extent }
            }
            Direction::FromImage => {
                Operation::Copy { from: id, to: part.buffer, whole: part.whole }
            }
        });
        Ok(())
    }
}
