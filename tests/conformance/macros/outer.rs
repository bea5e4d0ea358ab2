use kernel_runtime::prelude::*;

/// Fragments and names that rustc hands to the attribute, from a macro around it.
macro_rules! module {
    ($name:ident, $label:lifetime, $value:expr, $pattern:pat, $ty:ty, $jump:block, $($statement:stmt);*) => {
        #[device]
        #[allow(clippy::never_loop)]
        static FIRST: u32 = $label: loop {
            'again: loop {
                if u32::BITS > 0 {
                    break $label 1;
                }
                break 'again;
            }
            break 2;
        };

        #[device]
        pub mod outer {
            macro_rules! twice {
                ($inner:expr) => { $inner * 2 };
            }
            macro_rules! count {
                ($one:tt) => { 1 };
                ($first:tt $second:tt $third:tt) => { 3 };
            }

            pub fn run(a: u8, b: u8) -> u32 {
                let mut $name = u32::from(a);
                let t = u32::from(b);
                $($statement)*
                $label: for _ in 0..3 {
                    'again: for _ in 0..2 {
                        $name += t;
                        if t == 1 {
                            break 'again;
                        }
                        if t < 200 $jump
                    }
                }
                assert!($value * 2 == twice!($value));
                let matched = match t {
                    whole @ $pattern => whole,
                    _ => 7,
                };
                $value * t + super::FIRST + matched + u32::from(t as $ty < 9) + count!($value) + count!(1 + 2) + stringify!($value).len() as u32
            }
        }
    };
}

module!(t, 'again, t + 1, 1 | 2, i8, { if t % 2 == 0 { continue 'again; } }, let u: u32 = t / 2; t += u; t += 1);
