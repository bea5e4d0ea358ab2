//! The process's Vulkan instance, and the devices that it lists.

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ash::vk;

use super::Call;
use super::adapter::Adapter;
use crate::base::{Backend, Error};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

static PLAIN: OnceLock<Result<Instance, Error>> = OnceLock::new();
static VALIDATED: OnceLock<Result<Instance, Error>> = OnceLock::new();
static ON_MESSAGE: OnceLock<fn(&str)> = OnceLock::new();

/// It is never destroyed: some drivers do not survive being unloaded and loaded many times.
pub(super) struct Instance {
    pub handle: ash::Instance,
    /// The best first.
    pub adapters: Vec<Adapter>,
    #[cfg_attr(
        not(feature = "audit"),
        expect(dead_code, reason = "it keeps the functions loaded")
    )]
    pub library: ash::Entry,
}

/// Puts the Vulkan devices that are opened from now on under the validation layer, which passes its
/// warnings and errors to `on_message`. Only the first call's handler is used.
pub fn validate_vulkan(on_message: fn(&str)) -> Result<(), Error> {
    ON_MESSAGE.get_or_init(|| on_message);
    VALIDATED.get_or_init(|| Instance::new(true)).as_ref().map(drop).map_err(Error::clone)
}

impl Instance {
    pub fn get() -> Result<&'static Instance, Error> {
        match VALIDATED.get() {
            Some(Ok(instance)) => Ok(instance),
            _ => PLAIN.get_or_init(|| Instance::new(false)).as_ref().map_err(Error::clone),
        }
    }

    fn new(validate: bool) -> Result<Instance, Error> {
        let unavailable = |reason: &str| Error::unavailable(Backend::Vulkan, reason);
        let library =
            load().map_err(|error| unavailable(&format!("its loader was not found: {error}")))?;
        // SAFETY: the call takes nothing.
        let version = unsafe { library.try_enumerate_instance_version() };
        if version.ok().flatten().is_none_or(|version| version < vk::API_VERSION_1_2) {
            return Err(unavailable("its loader is older than Vulkan 1.2"));
        }

        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if validate {
            info = info.enabled_layer_names(&layers);
        }
        // SAFETY: the call takes nothing.
        let offered = unsafe { library.enumerate_instance_extension_properties(None) };
        let offered = offered.unwrap_or_default();
        let has = |name| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let mut extensions = Vec::new();
        // It also carries the kernels' names to debuggers.
        if validate || has(ash::ext::debug_utils::NAME) {
            extensions.push(ash::ext::debug_utils::NAME.as_ptr());
        }
        // A loader lists MoltenVK only if it is asked to.
        if has(ash::khr::portability_enumeration::NAME) {
            extensions.push(ash::khr::portability_enumeration::NAME.as_ptr());
            info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        let info = info.enabled_extension_names(&extensions);
        // SAFETY: `info` borrows all that it points to.
        let handle = match unsafe { library.create_instance(&info, None) } {
            Ok(handle) => handle,
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => {
                return Err(unavailable("no driver is installed"));
            }
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) if validate => {
                return Err(unavailable("its validation layer could not be loaded"));
            }
            Err(error) => return Err(unavailable(&format!("vkCreateInstance failed: {error:?}"))),
        };
        if validate {
            listen(&library, &handle)?;
        }

        // SAFETY: the instance is live.
        let devices = unsafe { handle.enumerate_physical_devices() }
            .map_err(|error| unavailable(&format!("no driver lists a device ({error:?})")))?;
        let adapter = |&id| Adapter::new(&handle, id).with_targets(&library, &handle);
        let mut adapters = Vec::new();
        for adapter in devices.iter().map(adapter) {
            adapters.insert(
                adapters.partition_point(|it: &Adapter| it.rank() <= adapter.rank()),
                adapter,
            );
        }
        Ok(Instance { handle, adapters, library })
    }
}

/// macOS has no loader of its own, and does not search where one is installed. MoltenVK also works without one.
fn load() -> Result<ash::Entry, ash::LoadingError> {
    // SAFETY: loading a Vulkan library runs only its own initialisers.
    let usual = unsafe { ash::Entry::load() };
    if usual.is_ok() || !cfg!(target_vendor = "apple") {
        return usual;
    }
    let kit = std::env::var_os("VULKAN_SDK").map(|root| Path::new(&root).join("lib"));
    let others = [
        "",
        "@executable_path/../Frameworks",
        "/usr/local/lib",
        "/opt/homebrew/lib",
        "/opt/local/lib",
    ];
    let folders = kit.iter().map(PathBuf::as_path).chain(others.map(Path::new));
    let names = ["libvulkan.1.dylib", "libMoltenVK.dylib"].into_iter();
    let mut paths = names.flat_map(|name| folders.clone().map(move |folder| folder.join(name)));
    // SAFETY: as above.
    paths.find_map(|path| unsafe { ash::Entry::load_from(path) }.ok()).map_or(usual, Ok)
}

fn listen(library: &ash::Entry, instance: &ash::Instance) -> Result<(), Error> {
    use vk::{
        DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
    };

    unsafe extern "system" fn forward(
        _: Severity,
        _: Kind,
        data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
        _: *mut c_void,
    ) -> vk::Bool32 {
        // SAFETY: the layer passes data that is valid during the call.
        let message = unsafe { (*data).message_as_c_str() }.unwrap_or_default();
        if let Some(on_message) = ON_MESSAGE.get() {
            on_message(&message.to_string_lossy());
        }
        vk::FALSE
    }

    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
        .pfn_user_callback(Some(forward));
    let functions = ash::ext::debug_utils::Instance::new(library, instance);
    // SAFETY: the instance has the extension, and the messenger lives as long as it does.
    unsafe { functions.create_debug_utils_messenger(&info, None) }
        .map(drop)
        .during("vkCreateDebugUtilsMessengerEXT")
}
