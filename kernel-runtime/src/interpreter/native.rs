//! Runs a plain kernel's cohorts through its native code, a row at a time.

use std::ops::Range;
use std::sync::Arc;

use crate::base::native::{Call, Halt, Native, Outcome};
use crate::machine::{Fault, Grid, Tag};

/// A launch's native code, with what it needs.
pub struct Rows<'a> {
    pub native: Native,
    pub arguments: &'a [u8],
    pub tables: &'a [Arc<[u64]>],
    pub halt: Halt<'a>,
    pub grid: &'a Grid,
}

impl Rows<'_> {
    /// Runs some cohorts. It fails with a fault, or with none if it was told to stop.
    ///
    /// # Safety
    ///
    /// As for [`Native`].
    pub unsafe fn run(self, cohorts: Range<u64>) -> Result<(), Option<Fault>> {
        let Rows { native, arguments, tables, halt, grid } = self;
        let (mut thread, (last, count)) =
            (grid.threads_of(cohorts.start).0, grid.threads_of(cohorts.end - 1));
        let [width, height, _] = grid.size();
        let mut call = Call {
            arguments,
            tables,
            halt,
            first: grid.position(thread),
            end: 0,
            values: Vec::new(),
        };
        while thread < last + count as u64 {
            let [x, y, z] = call.first;
            call.end = x + (width - x).min(last + count as u64 - thread);
            // SAFETY: the caller's promise.
            match unsafe { native(&mut call) } {
                Outcome::Done => thread += call.end - x,
                Outcome::Halted => return Err(None),
                Outcome::Fault(site) => {
                    return Err(Some(Fault {
                        thread: thread + call.first[0] - x,
                        tag: Tag(site),
                        values: call.values,
                    }));
                }
            }
            call.first = if y + 1 < height { [0, y + 1, z] } else { [0, 0, z + 1] };
        }
        Ok(())
    }
}
