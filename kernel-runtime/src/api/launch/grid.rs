//! Checks the size that a user gives a launch.

use kernel_ir::{Artifact, GridUse};

use super::Arguments;
use crate::base::Error;

impl Arguments {
    /// The threads in a launch whose size was given with so many axes. That counts threads, or the groups of a group kernel.
    #[inline]
    pub(crate) fn threads(&self, axes: usize, count: [usize; 3]) -> Result<[usize; 3], Error> {
        let Artifact { grid: GridUse { needs, ignores }, group, .. } =
            self.kernel.decoded()?.artifact;
        let is_wrong = |&axis: &usize| {
            if axis < axes { ignores[axis - 1] && count[axis] > 1 } else { needs[axis - 1] }
        };
        if let Some(axis) = (1..3).rfind(is_wrong) {
            return Err(self.wrong_axes(axis, &count[..axes]));
        }
        let size = group.filter(|group| group.lanes.is_none()).map_or([1; 3], |group| group.size);
        // A product that saturates is far too many groups, and is refused as such.
        Ok([0, 1, 2].map(|i| count[i].saturating_mul(size[i] as usize)))
    }

    #[cold]
    fn wrong_axes(&self, axis: usize, given: &[usize]) -> Error {
        let name = ["x", "y", "z"][axis];
        let reason = match given.get(axis) {
            Some(count) => format!(
                "never asks for {name}, so the size {given:?} would do the same work {count} times"
            ),
            None => {
                let padded = [given, &[1, 1][..axis + 1 - given.len()]].concat();
                format!("depends on {name}, which its size lacks; give each axis, as in {padded:?}")
            }
        };
        Error::invalid_argument(format!("kernel `{}` {reason}", self.kernel.name()))
    }
}
