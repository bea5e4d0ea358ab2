//! Asynchronous copies, which `group` offers. Where there are none, a copy is made at once.

use crate::intrinsics::{self, element};

pub(crate) fn start<T: Copy>(to: &mut T, from: &T) {
    let size = intrinsics::size_of::<T>();
    let piece = if size % 16 == 0 {
        16
    } else if size % 8 == 0 {
        8
    } else {
        4
    };
    if (size % 4 == 0) & (size != 0) & intrinsics::has_target("sm_80") {
        let ((shared, _, low), (_, is_read_only, high)) =
            (intrinsics::locate(&*to), intrinsics::locate(from));
        let is_aligned =
            (intrinsics::align_of::<T>() >= piece) | ((low | high) as usize & (piece - 1) == 0);
        if (shared != 0) & is_read_only & is_aligned {
            let (to, from) = (intrinsics::ptx_address(&*to), intrinsics::ptx_address(from));
            // Only a piece of 16 bytes can pass the first cache by.
            let text = if piece == 16 {
                "cp.async.cg.shared.global [$0], [$1], ${2};"
            } else {
                "cp.async.ca.shared.global [$0], [$1], ${2};"
            };
            let mut done = 0u64;
            while done < size as u64 {
                intrinsics::ptx(text, (), (to + done, from + done, piece), "memory");
                done += piece as u64;
            }
            return;
        }
    }
    write(to, *from);
}

/// Of 16 aligned bytes. The instruction reads nothing if it is to write zeros, and needs no branch.
#[expect(dead_code, reason = "the compiler's `matrix` calls it")]
#[expect(clippy::collapsible_if, reason = "the first test is a constant")]
fn start_or_zero<T: Copy + Default>(to: &mut T, from: &[T], index: usize) {
    if intrinsics::has_target("sm_80") {
        if (intrinsics::locate(&*to).0 != 0) & intrinsics::locate(from).1 {
            let len: u32 = if index < from.len() { 16 } else { 0 };
            let (to, from) =
                (intrinsics::ptx_address(&*to), intrinsics::ptx_address(element(from, index)));
            let text = "cp.async.cg.shared.global [$0], [$1], 16, $2;";
            return intrinsics::ptx(text, (), (to, from, len), "memory");
        }
    }
    write(to, if index < from.len() { *element(from, index) } else { T::default() });
}

fn write<T>(to: &mut T, value: T) {
    intrinsics::tell_checker("begin", 0);
    *to = value;
    intrinsics::tell_checker("end", 0);
}

pub(crate) fn commit() {
    intrinsics::tell_checker("commit", 0);
    if intrinsics::has_target("sm_80") {
        intrinsics::ptx("cp.async.commit_group;", (), (), "memory");
    }
}

pub(crate) fn wait(spared: usize) {
    intrinsics::tell_checker("wait", intrinsics::min(spared, 1 << 16) as u32);
    if intrinsics::has_target("sm_80") {
        // The instruction takes a constant, and to wait for more is always right.
        let mut count = 0usize;
        while count < 8 {
            intrinsics::unroll();
            if count == intrinsics::min(spared, 7) {
                intrinsics::ptx("cp.async.wait_group ${0};", (), count, "memory");
            }
            count += 1;
        }
    }
}
