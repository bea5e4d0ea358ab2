//! Images in the queue. To the log, one is a buffer like any other.

use std::time::Duration;

use kernel_ir::ImageLayout;

use super::poison::Operation;
use super::{BufferId, Part, Queue};
use crate::base::{Deadline, Error, GRACE};
use crate::driver::surface::{Area, Direction, Surface};

impl Queue {
    /// See [`ImageDriver::create_image`](crate::driver::surface::ImageDriver::create_image).
    pub fn create_image(
        &mut self,
        layout: ImageLayout,
        extent: [u32; 3],
    ) -> Result<Surface, Error> {
        self.driver.create_image(layout, extent)
    }

    /// Frees an image after a short wait for the operations so far, or else once the queue is idle.
    ///
    /// # Safety
    ///
    /// `image` is as [`Queue::create_image`] gave it, and is not used again.
    pub unsafe fn free_image(&mut self, image: &Surface) {
        self.driver.abandon_image(image);
        let patience = if self.timeouts.is_overdue() { Duration::ZERO } else { GRACE };
        let waited = self.driver.fence().and_then(|fence| fence.wait(Deadline::after(patience)));
        self.dropped_images.push(*image);
        // The wait fails only if the device is lost, and then nothing runs on it.
        if waited.unwrap_or(true) {
            self.free_dropped_images();
        }
    }

    /// The operations that were queued before the last was dropped have finished.
    pub(super) fn free_dropped_images(&mut self) {
        for image in self.dropped_images.drain(..) {
            // SAFETY: `free_image` was given it, and no operation uses it any more.
            unsafe { self.driver.free_image(&image) };
        }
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
