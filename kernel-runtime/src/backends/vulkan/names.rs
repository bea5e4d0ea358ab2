//! Tells debuggers and profilers, such as RenderDoc and Nsight, which kernel they are looking at.

use std::ffi::CStr;

use ash::ext::debug_utils;
use ash::vk;

/// It does nothing unless the instance has `VK_EXT_debug_utils`.
pub(super) struct Names(Option<debug_utils::Device>);

impl Names {
    pub fn new(instance: &ash::Instance, device: &ash::Device) -> Names {
        let function = c"vkSetDebugUtilsObjectNameEXT".as_ptr();
        // SAFETY: the device is live. The function is null unless its extension is enabled.
        let function = unsafe { instance.get_device_proc_addr(device.handle(), function) };
        Names(function.map(|_| debug_utils::Device::new(instance, device)))
    }

    /// # Safety
    ///
    /// The object is live, and no other thread uses it.
    pub unsafe fn give(&self, object: impl vk::Handle, name: &CStr) {
        let Some(functions) = &self.0 else { return };
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object);
        // SAFETY: the caller's promise. The object works as well without a name.
        let _ = unsafe { functions.set_debug_utils_object_name(&info.object_name(name)) };
    }

    /// Puts what `commands` records under a heading in the list of events.
    ///
    /// # Safety
    ///
    /// `buffer` is recording.
    pub unsafe fn label(&self, buffer: vk::CommandBuffer, name: &CStr, commands: impl FnOnce()) {
        let Some(functions) = &self.0 else { return commands() };
        let label = vk::DebugUtilsLabelEXT::default().label_name(name);
        // SAFETY: the caller's promise.
        unsafe { functions.cmd_begin_debug_utils_label(buffer, &label) };
        commands();
        // SAFETY: the label is open.
        unsafe { functions.cmd_end_debug_utils_label(buffer) };
    }
}
