use kernel_runtime::prelude::*;

/// A call in each place that one can stand.
#[device]
pub mod positions {
    macro_rules! pair {
        ($ty:ty) => {
            ($ty, $ty)
        };
    }
    macro_rules! small {
        () => {
            0 | 2 | 31
        };
    }
    macro_rules! sides {
        ($count:expr) => {
            fn sides(&self) -> u32 {
                $count
            }
        };
    }
    macro_rules! shapes {
        ($($(#[$attribute:meta])* $visibility:vis $name:ident = $count:expr;)*) => {$(
            $(#[$attribute])*
            $visibility struct $name;

            impl Shape for $name {
                sides!($count);
            }
        )*};
    }
    macro_rules! items {
        ($($item:item)*) => { $($item)* };
    }
    macro_rules! folder {
        ($dollar:tt $name:ident $operator:tt) => {
            macro_rules! $name {
                ($dollar first:expr $dollar(, $dollar rest:expr)*) => { $dollar first $dollar($operator $dollar rest)* };
            }
        };
    }
    macro_rules! bump {
        ($place:expr) => {
            $place += 1;
            $place
        };
    }
    macro_rules! nothing {
        () => {};
    }
    macro_rules! from_the_root {
        ($value:expr) => {
            $crate::macros::positions::halve($value)
        };
    }

    trait Shape {
        sides!(0);
    }

    shapes! {
        /// It is used twice.
        #[derive(Clone, Copy)]
        pub(crate) Square = 2 + 2;
        Triangle = 3;
    }

    items! {
        struct Circle;
        impl Shape for Circle {}
    }

    folder!($ sum +);

    pub fn run(a: u8, b: u8) -> u32 {
        let (mut x, y): pair!(u32) = (a.into(), b.into());
        let kind = match y {
            whole @ small!() => whole,
            _ => 9,
        };
        x += {
            bump! { x }
        };
        let bumped = {
            bump! { x }
        };
        let still_the_value = {
            bump! { x }
            nothing! {}
        };
        x = size_of_val(&still_the_value) as u32;
        sum!(x, kind, bumped * Square.sides(), Triangle.sides(), Circle.sides(), from_the_root!(y))
    }

    /// No kernel reaches what cannot be expanded here.
    #[allow(dead_code)]
    fn name() -> &'static str {
        module_path!()
    }
}

#[device]
pub fn halve(x: u32) -> u32 {
    x / 2
}
