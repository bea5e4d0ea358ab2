//! Checks the size that a user gives a launch.

use kernel_ir::GridUse;

use super::Arguments;
use crate::base::Error;

impl Arguments {
    /// As [`threads`](Self::threads), for a size that a user has given with so many axes.
    #[inline]
    pub(crate) fn checked_threads(
        &self,
        axes: usize,
        count: [usize; 3],
    ) -> Result<[usize; 3], Error> {
        let GridUse { needs, ignores } = self.kernel.decoded()?.artifact.grid;
        let is_wrong = |&axis: &usize| {
            if axis < axes { ignores[axis - 1] && count[axis] > 1 } else { needs[axis - 1] }
        };
        if let Some(axis) = (1..3).rfind(is_wrong) {
            return Err(self.wrong_axes(axis, &count[..axes]));
        }
        Ok(self.threads(count))
    }

    /// The threads in a launch whose size counts threads, or the groups of a group kernel.
    #[inline]
    pub(crate) fn threads(&self, count: [usize; 3]) -> [usize; 3] {
        let group = self.kernel.decoded().ok().and_then(|decoded| decoded.artifact.group);
        let size = group.filter(|group| group.lanes.is_none()).map_or([1; 3], |group| group.size);
        // A product that saturates is far too many groups, and is refused as such.
        [0, 1, 2].map(|i| count[i].saturating_mul(size[i] as usize))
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
