#[kernel_runtime::prelude::device]
impl super::Foot {
    pub(super) fn yards(self) -> u32 {
        self.0 / 3
    }
}
