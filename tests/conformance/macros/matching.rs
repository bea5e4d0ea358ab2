use kernel_runtime::prelude::*;

/// Calls for which a looser matcher would pick another rule.
#[device]
#[allow(unused_macro_rules)]
pub mod matching {
    macro_rules! bytes {
        (u8) => {
            1
        };
        ($other:ty) => {
            4
        };
    }
    macro_rules! shape {
        ($name:ident) => {
            1
        };
        ($number:literal) => {
            2
        };
        ($one:tt) => {
            3
        };
        ($($several:tt)*) => {
            4
        };
    }
    macro_rules! forward {
        (ty $ty:ty) => {
            bytes!($ty)
        };
        (ident $name:ident) => {
            bytes!($name)
        };
        (expr $value:expr) => {
            shape!($value)
        };
    }
    macro_rules! range {
        ($end:expr $(, $step:expr)?) => { (0..$end)$(.step_by($step))? };
        ($start:expr, $end:expr, $step:expr) => { ($start..$end).step_by($step) };
    }
    macro_rules! apply {
        (double, $value:expr) => {
            $value * 2
        };
        ($other:ident, $value:expr) => {
            $value
        };
    }
    macro_rules! twice {
        ($value:expr) => {
            apply!(double, $value)
        };
    }
    macro_rules! squared {
        (@times $a:expr, $b:expr) => { $a * $b };
        ($value:expr) => { squared!(@times $value, $value) };
    }
    macro_rules! count {
        () => { 0 };
        ($first:tt $($rest:tt)*) => { 1 + count!($($rest)*) };
    }
    macro_rules! table {
        ($($scale:literal => [$($entry:expr),* $(,)?]);+) => { 0 $($(+ $scale * $entry)*)+ };
    }
    macro_rules! step {
        ($value:expr) => {
            $value
        };
        ($from:ident -> $to:ident) => {
            $to - $from
        };
    }
    macro_rules! is_empty {
        (<$ty:ty>) => {
            i64::from(<$ty>::default().is_none())
        };
    }
    macro_rules! kind {
        ($path:path) => {
            1
        };
        ($ty:ty) => {
            2
        };
        ($($other:tt)*) => {
            3
        };
    }
    macro_rules! called {
        ($ty:ty) => {
            kind!($ty(a))
        };
    }
    macro_rules! statements {
        ($($statement:stmt)*) => { [$(stringify!($statement)),*].len() as i64 };
    }
    macro_rules! then_minus_one {
        ($value:expr) => {
            statements!($value - 1)
        };
    }

    pub fn run(a: u8, b: u8) -> i64 {
        let (a, b) = (i64::from(a), i64::from(b));
        let answers = [
            forward!(ty u8),
            forward!(ident u8),
            forward!(expr a),
            forward!(expr - 1),
            forward!(expr a + b),
            range!(a % 8, 20, 3).sum(),
            range!(b % 8, 2).sum(),
            twice!(a),
            squared!(a + 1),
            count!(<<= 'a ..= :: && & & => -1),
            table!(-2 => [a, b + 1,]; 3 => []; 5 => [a]),
            step!(a -> b),
            is_empty!(<Option<u16>>),
            kind!(f(a)) + 4 * kind!(size_of::<u32>()) + 16 * kind!(f(a) + b) + 64 * called!(u8),
            (kind! { f::(a) })
                + 4 * kind!(f(a)::g)
                + 16 * kind!(&f::(a)::g(b) -> h(c))
                + 64 * kind!(f(a).g),
            statements!(m! { a } - 1)
                + 4 * statements!(m! { a }.b)
                + 16 * then_minus_one!(if a { 1 } else { 2 }),
        ];
        answers.iter().fold(0, |all, answer| all * 7 + answer)
    }
}
