use kernel_runtime::prelude::*;

macro_rules! kernel_with {
    ($outer:ident, $value:expr) => {
        #[kernel]
        fn run(x: &mut [u32]) {
            let $outer = 1;
            let t = 2;
            x[0] = $value + t;
        }
    };
}

kernel_with!(t, t * 10);

#[allow(non_upper_case_globals)]
const limit: u32 = 5;

#[kernel]
fn lower_case_constant(x: &mut [u32]) {
    x[0] = match x[0] {
        limit => 1,
        _ => 2,
    };
}


#[kernel]
fn hidden_from_its_macro(x: &mut [u32]) {
    let step = 1;
    macro_rules! advance {
        () => {
            x[0] += step
        };
    }
    let step = 2;
    advance!();
    x[1] = step;
}



fn main() {}
