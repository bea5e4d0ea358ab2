//! Which entries of a cooperative matrix a kernel takes each lane to hold.

use kernel_ir::spirv::CooperativeMatrixUse as Role;

/// A lane's part of a matrix.
#[derive(Clone, Copy)]
pub struct Fragment {
    pub role: Role,
    pub rows: u32,
    pub columns: u32,
    /// In an entry.
    pub bytes: u32,
    pub lanes: u32,
}

impl Fragment {
    pub fn entries(self) -> u32 {
        self.rows * self.columns / self.lanes
    }

    /// The entries in a word.
    pub fn per_word(self) -> u32 {
        4 / self.bytes
    }

    /// The row and column of a lane's entry, as the compiler's `library/matrix/places.rs` takes them to be.
    pub fn position(self, lane: u32, index: u32) -> (u32, u32) {
        let is_right = self.role == Role::MatrixBKHR;
        let (line, along) = if self.lanes == 32 {
            let run = self.per_word().max(2);
            let quarter = index / run;
            (quarter / 2 * 8 + lane / 4, (quarter % 2 * 4 + lane % 4) * run + index % run)
        } else {
            let lines = if is_right { self.columns } else { self.rows };
            (index % lines, index / lines * self.lanes + lane)
        };
        if is_right { (along, line) } else { (line, along) }
    }

    /// Whether a lane's first entries are neighbours in a row, and not in a column.
    pub fn is_by_rows(self) -> bool {
        self.position(0, 1).0 == 0
    }
}
