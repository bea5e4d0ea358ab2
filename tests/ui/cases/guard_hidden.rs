use kernel_runtime::prelude::*;

#[device]
mod exported {
    pub fn shift(x: u32) -> u32 {
        x + 1
    }

    pub const LIMIT: u32 = 1;
}

mod written {
    pub use super::exported::*;

    pub fn shift(x: u32) -> u32 {
        x + 2
    }
}

mod passed_on {
    pub use super::written::shift;
}

#[kernel]
fn by_a_written_item(x: u32) -> u32 {
    passed_on::shift(x)
}

fn main() {
    use exported::*;
    {
        const LIMIT: u32 = 2;

        #[kernel]
        fn in_a_block() -> u32 {
            LIMIT
        }
    }
}
