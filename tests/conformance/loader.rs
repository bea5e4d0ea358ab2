//! What Vulkan's loader lists when it is asked directly. Wine's hides some extensions, and ignores a child's environment.

use std::ffi::CStr;

use ash::vk;

/// The names of the devices that have some extensions.
pub fn devices_with(extensions: &[&CStr]) -> Vec<String> {
    // SAFETY: the instance outlives each use of its devices, and the loader stays loaded.
    unsafe {
        let Ok(entry) = ash::Entry::load().map(std::mem::ManuallyDrop::new) else { return vec![] };
        let info = vk::InstanceCreateInfo::default();
        let Ok(instance) = entry.create_instance(&info, None) else { return vec![] };
        let mut names = Vec::new();
        for device in instance.enumerate_physical_devices().unwrap_or_default() {
            let offered = instance.enumerate_device_extension_properties(device).unwrap();
            let has = |name| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
            if extensions.iter().copied().all(has) {
                let properties = instance.get_physical_device_properties(device);
                names.push(properties.device_name_as_c_str().unwrap().to_string_lossy().into());
            }
        }
        instance.destroy_instance(None);
        names
    }
}
