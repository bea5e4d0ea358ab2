//! Other macros under these names stand for another crate's.
#![allow(warnings)]

mod printed {
    use core::prelude::v1::Default as Debug;

    use kernel_runtime::prelude::*;

    #[device]
    #[derive(Debug)]
    struct Count(u32);

    impl core::fmt::Debug for Count {
        fn fmt(&self, formatter: &mut core::fmt::Formatter) -> core::fmt::Result {
            formatter.write_str("a count")
        }
    }

    #[kernel]
    fn print(x: u32) {
        println!("{:?}", Count(x));
    }
}

mod with_host_parts {
    use core::fmt::Debug as Clone;

    use kernel_runtime::prelude::*;

    struct Host;

    #[device]
    #[derive(Clone)]
    struct Wrapper<T = Host>(T);
}

mod below_a_derive {
    use core::prelude::v1::derive as renumber;

    use kernel_runtime::prelude::*;

    #[device]
    #[derive(Clone)]
    #[renumber(Copy)]
    enum Kind {
        First,
    }
}

fn main() {}

mod copies {
    use kernel_runtime::prelude::*;

    #[device]
    #[derive(Copy)]
    pub struct Counted(u32);

    #[device]
    impl Clone for Counted {
        fn clone(&self) -> Counted {
            Counted(self.0 + 1)
        }
    }

    mod under_another_name {
        use core::marker::Copy as Bitwise;

        #[kernel_runtime::device]
        #[derive(Clone, Bitwise)]
        struct Wrapper([super::Counted; 2]);
    }

    mod in_name_only {
        use core::fmt::Debug as Copy;

        #[kernel_runtime::device]
        #[derive(Clone, Copy)]
        struct Wrapper(u32);
    }
}
