//! One Vulkan device under both a wgpu device and ours.
//!
//! Each of our batches is the end of a submission of wgpu's, which names every resource that the two share. So wgpu takes its own
//! lock, first does its pending writes, puts the textures in the layout that kernels use, and frees nothing that is in use.

mod courier;
mod formats;
mod hooks;
mod resources;

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Waker};

use ash::vk;
use wgpu::hal::api::Vulkan as Api;

use self::courier::Courier;
pub(crate) use self::courier::release_caller;
use self::hooks::Passenger;
use super::adapter::Adapter;
use super::context::Context;
use super::logical::Logical;
use super::opening::{Opening, refused};
use super::request::Request;
use super::stream::Partner;
use crate::base::{Error, lock};
use crate::driver::Opened;

/// wgpu draws with the first family.
const FAMILY: u32 = 0;

/// The other side.
pub(super) struct Wgpu {
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    courier: Courier,
    /// By our handles, for as long as we have them.
    buffers: Mutex<Vec<SharedBuffer>>,
    textures: Mutex<Vec<(vk::Image, wgpu::Texture)>>,
}

struct SharedBuffer {
    handle: vk::Buffer,
    theirs: wgpu::Buffer,
    /// Whether its memory is wgpu's.
    is_borrowed: bool,
}

pub(crate) fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor<'_>,
) -> Result<(Opened, wgpu::Device, wgpu::Queue), Error> {
    // SAFETY: nothing of the adapter's is destroyed.
    let (Some(hal), Some(core)) = (unsafe { adapter.as_hal::<Api>() }, adapter.as_core()) else {
        let wgpu::AdapterInfo { name, backend, .. } = adapter.get_info();
        return Err(refused(format_args!(
            "wgpu's adapter `{name}` is on {backend:?}, and only one on Vulkan can be shared; make wgpu's instance with `Backends::VULKAN`"
        )));
    };
    let mut checked = descriptor.map_label(|label| label.map(Into::into));
    core.validate_device_descriptor(&mut checked).map_err(refused)?;
    let (features, limits) = (checked.required_features, &checked.required_limits);

    let (shared, physical) = (hal.shared_instance(), hal.raw_physical_device());
    let (entry, instance) = (shared.entry(), shared.raw_instance());
    if shared.instance_api_version() < vk::API_VERSION_1_2 {
        return Err(refused("its loader is older than Vulkan 1.2"));
    }
    let ours = Adapter::new(instance, physical).with_targets(entry, instance);
    let opening = Opening::new(instance, ours, Some(FAMILY))?;

    let extensions = hal.required_device_extensions(features);
    let mut theirs = hal.physical_device_features(&extensions, features);
    let (core_features, info) =
        (theirs.get_core(), theirs.add_to_device_create(Default::default()));
    // SAFETY: wgpu has a structure for each extension, and they are borrowed for writing.
    let mut request = unsafe { Request::after(extensions, core_features, info) };
    request.add(&opening.offer);
    // wgpu's allocator goes by the extension, though that has become part of Vulkan.
    request.extend(ash::khr::buffer_device_address::NAME);
    let device = request.create(instance, physical, FAMILY, 1)?;
    let logical = Arc::new(Logical::of(device.clone(), FAMILY, 1, Box::new(adapter.clone())));

    let kept = Arc::clone(&logical);
    // SAFETY: the device is this adapter's, has all that wgpu asks for, and lasts until the callback.
    let (wgpu_device, queue) = unsafe {
        let hooked = hooks::install(entry, instance, device.handle());
        let (release, hints) = (Box::new(|| drop(kept)), &descriptor.memory_hints);
        let opened = hal
            .device_from_raw(
                hooked,
                Some(release),
                &request.extensions,
                features,
                limits,
                hints,
                FAMILY,
                0,
            )
            .map_err(refused)?;
        adapter.create_device_from_hal(opened, descriptor).map_err(refused)?
    };
    let (courier, buffers, textures) = Default::default();
    let partner = Wgpu {
        adapter: adapter.clone(),
        device: wgpu_device.clone(),
        queue: queue.clone(),
        courier,
        buffers,
        textures,
    };
    let ours =
        opening.finish(device, logical.first_queue(), Some(logical), Some(Arc::new(partner)));
    Ok((ours?, wgpu_device, queue))
}

impl Partner for Wgpu {
    fn check(&self) -> Result<(), Error> {
        // SAFETY: the handles are only looked for.
        let is_whole = unsafe {
            lock(&self.buffers)
                .iter()
                .all(|it| !it.is_borrowed || it.theirs.as_hal::<Api>().is_some())
                && lock(&self.textures).iter().all(|(_, it)| it.as_hal::<Api>().is_some())
        };
        let reason = "wgpu has destroyed a buffer or a texture that this device shares; \
                      drop the `Buffer` or `Image`, and each graph that holds it, before calling `destroy`";
        if is_whole { Ok(()) } else { Err(Error::invalid_argument(reason.to_owned())) }
    }

    fn submit(
        &self,
        context: &Context,
        commands: vk::CommandBuffer,
        number: u64,
    ) -> Result<(), Error> {
        let ((carriers, marker), error) = catching(&self.device, || {
            let [mut transitions, mut empty] = [(); 2].map(|()| self.encoder());
            let (buffers, textures) = (lock(&self.buffers), lock(&self.textures));
            let borrowed = buffers.iter().filter(|it| it.is_borrowed);
            transitions.transition_resources(
                borrowed.map(|it| wgpu::BufferTransition {
                    buffer: &it.theirs,
                    state: wgpu::BufferUses::STORAGE_READ_WRITE,
                }),
                textures.iter().map(|(_, texture)| {
                    // SAFETY: it has been cleared or written. wgpu would otherwise clear what a pass has since discarded.
                    unsafe { texture.mark_externally_initialized() };
                    wgpu::TextureTransition {
                        texture,
                        selector: None,
                        state: wgpu::TextureUses::STORAGE_READ_WRITE,
                    }
                }),
            );
            drop((buffers, textures));
            // SAFETY: nothing is recorded.
            let marker =
                unsafe { empty.as_hal_mut::<Api, _, _>(|raw| raw.map(|it| it.raw_handle())) };
            (vec![transitions.finish(), empty.finish()], marker)
        });
        let outcome = match marker.filter(|_| error.is_none()) {
            Some(marker) => {
                let passenger = Passenger { marker, commands, timeline: context.timeline, number };
                self.courier.submit((&self.device, &self.queue), carriers, Some(passenger))?
            }
            None => Err(error),
        };
        let call = "wgpu's `Queue::submit`";
        match outcome {
            Ok(result) => context.check("vkQueueSubmit", result.result()),
            Err(Some(error)) => Err(Error::Driver { call, message: error.to_string() }),
            Err(None) => context.check(call, Err(vk::Result::ERROR_DEVICE_LOST)),
        }
    }

    fn forget_buffer(&self, handle: vk::Buffer) {
        lock(&self.buffers).retain(|it| it.handle != handle);
    }

    fn forget_image(&self, handle: vk::Image) {
        lock(&self.textures).retain(|(it, _)| *it != handle);
    }
}

impl Wgpu {
    fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor {
            label: Some("kernel-runtime"),
        })
    }
}

/// Calls wgpu, and gives the first error that it would otherwise panic with.
fn catching<R>(device: &wgpu::Device, work: impl FnOnce() -> R) -> (R, Option<wgpu::Error>) {
    use wgpu::ErrorFilter::{OutOfMemory, Validation};
    let [outer, inner] = [OutOfMemory, Validation].map(|it| device.push_error_scope(it));
    let (result, mut error) = (work(), None);
    for scope in [inner, outer] {
        // Outside a browser, it is ready at once.
        if let Poll::Ready(found) =
            pin!(scope.pop()).poll(&mut task::Context::from_waker(Waker::noop()))
        {
            error = error.or(found);
        }
    }
    (result, error)
}
