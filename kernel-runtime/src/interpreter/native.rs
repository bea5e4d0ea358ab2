//! Runs cohorts through a kernel's native code, a row at a time.

use std::ops::Range;

use kernel_ir::abi;

use super::launch::Launch;
use crate::base::Wire;
use crate::base::native::{Call, Native, Outcome};
use crate::machine::{Fault, Tag};

/// It fails with a fault, or with none if it was told to stop.
///
/// # Safety
///
/// As for [`Native`].
pub unsafe fn run(
    native: Native,
    launch: &Launch,
    cohorts: Range<u64>,
) -> Result<(), Option<Fault>> {
    let Launch { program, block, grid, .. } = launch;
    let (mut thread, (last, count)) =
        (grid.threads_of(cohorts.start).0, grid.threads_of(cohorts.end - 1));
    let [mut width, mut height, _]: [u64; 3] = Wire::decode(&block[abi::GRID_SIZE as usize..]);
    let mut numbered = width;
    if let Some(group) = program.module.group {
        let groups = width.div_ceil(group.size[0].into());
        numbered = groups.saturating_mul(group.threads().into());
        height = height.div_ceil(group.size[1].into());
        // In a plain kernel that reduces, a row's last group is numbered as if it were whole.
        width = if group.lanes.is_some() { width } else { numbered };
    }
    let (halt, row) = (launch.halt(cohorts.start), thread / numbered);
    let first = [thread % numbered, row % height, row / height];
    let mut call =
        Call { arguments: block, tables: &program.tables, halt, first, end: 0, values: Vec::new() };
    while thread < last + count as u64 {
        let [x, y, z] = call.first;
        call.end = x + (width - x).min(last + count as u64 - thread);
        // SAFETY: the caller's promise.
        match unsafe { native(&mut call) } {
            Outcome::Done => thread = thread.saturating_add(numbered - x),
            Outcome::Halted => return Err(None),
            Outcome::Fault(site) => {
                return Err(Some(Fault {
                    thread: thread + (call.first[0] - x),
                    tag: Tag(site),
                    values: call.values,
                }));
            }
        }
        call.first = if y + 1 < height { [0, y + 1, z] } else { [0, 0, z + 1] };
    }
    Ok(())
}
