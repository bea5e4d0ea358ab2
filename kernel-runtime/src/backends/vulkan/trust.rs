//! The drivers that are refused, because they give wrong answers in ways that no probe would show.

use ash::vk::DriverId;

/// `release` reads like `Mesa 22.3.6 (LLVM 15.0.6)` or `1.4.1`. The numeric version is 1 in an old lavapipe.
pub(super) fn check_release(driver: DriverId, release: &str) -> Result<(), String> {
    let ((major, minor), fault) = match driver {
        DriverId::MESA_LLVMPIPE => ((25, 0), "may end a loop after 65,535 iterations"),
        DriverId::MOLTENVK if darwin().is_some_and(|version| version < (24, 0)) => {
            return Err("is refused: before macOS 15 and iOS 18, Metal has no fences".to_owned());
        }
        DriverId::MOLTENVK => ((1, 4), "may compile with Metal's fast math"),
        _ => return Ok(()),
    };
    if version(release).is_some_and(|version| version >= (major, minor)) {
        return Ok(());
    }
    Err(format!("is refused: it is from {release}, and releases before {major}.{minor} {fault}"))
}

fn version(release: &str) -> Option<(u32, u32)> {
    let mut numbers = release.trim_start_matches("Mesa ").split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// The version of Apple's kernel.
#[cfg(target_vendor = "apple")]
fn darwin() -> Option<(u32, u32)> {
    use std::ffi::{c_char, c_int, c_void};
    unsafe extern "C" {
        fn sysctlbyname(
            name: *const c_char,
            value: *mut c_void,
            len: *mut usize,
            new: *mut c_void,
            new_len: usize,
        ) -> c_int;
    }
    let mut text = [0u8; 64];
    let (name, mut len) = (c"kern.osrelease".as_ptr(), text.len());
    // SAFETY: the system writes at most `len` bytes, and is given no new value.
    unsafe { sysctlbyname(name, text.as_mut_ptr().cast(), &mut len, std::ptr::null_mut(), 0) };
    version(&String::from_utf8_lossy(&text))
}

#[cfg(not(target_vendor = "apple"))]
fn darwin() -> Option<(u32, u32)> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_releases_known_to_be_right_are_accepted() {
        for good in ["Mesa 25.0.7-2 (LLVM 15.0.6)", "Mesa 26.10.0-devel", "Mesa 27.0.1"] {
            assert_eq!(check_release(DriverId::MESA_LLVMPIPE, good), Ok(()));
        }
        for bad in ["Mesa 22.3.6 (LLVM 15.0.6)", "Mesa 24.3.4", "Mesa", ""] {
            assert!(check_release(DriverId::MESA_LLVMPIPE, bad).unwrap_err().contains("65,535"));
        }
        assert!(check_release(DriverId::MOLTENVK, "1.3.0").is_err());
        assert_eq!(check_release(DriverId::MESA_RADV, "Mesa 22.3.6"), Ok(()));
    }
}
