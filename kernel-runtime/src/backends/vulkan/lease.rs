//! Buffers and images that another library may go on using after their owner has freed them, or has closed.

use std::sync::Arc;

use ash::vk;

use super::blocks::Allocation;

/// Owns a buffer or an image in the place of the driver, which reuses its memory only when it holds the last of these.
pub(super) struct Lease {
    object: Object,
    memory: Arc<Allocation>,
}

pub(super) enum Object {
    Buffer(vk::Buffer),
    Image(vk::Image),
}

/// Who destroys a buffer or an image.
#[derive(Default)]
pub(super) enum Owner {
    #[default]
    Driver,
    Lease(Arc<Lease>),
    Application,
}

impl Owner {
    /// Hands an object of the driver's to a lease, unless that is done, and gives that.
    pub fn lend(&mut self, object: Object, memory: &Arc<Allocation>) -> Arc<Lease> {
        if let Owner::Driver = self {
            *self = Owner::Lease(Arc::new(Lease { object, memory: Arc::clone(memory) }));
        }
        let Owner::Lease(lease) = self else {
            unreachable!("the application's has no memory of ours")
        };
        Arc::clone(lease)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let device = &self.memory.context.device;
        // SAFETY: each holder keeps it until its own commands have finished.
        unsafe {
            match self.object {
                Object::Buffer(buffer) => device.destroy_buffer(buffer, None),
                Object::Image(image) => device.destroy_image(image, None),
            }
        }
    }
}
