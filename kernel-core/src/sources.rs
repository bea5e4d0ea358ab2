//! The text of the files that kernels are compiled against, by module.
//!
//! They are held to the rules of the compiler's `library/README.md` as well as to rustc's.

macro_rules! sources {
    ($($module:literal: [$($file:literal),*],)*) => {
        &[$($(($module, include_str!(concat!($file, ".rs"))),)*)*]
    };
}

/// A constant, so that only the compiler holds the text.
pub const SOURCES: &[(&str, &str)] = sources! {
    "copies": ["copies"],
    "fast": ["fast"],
    "grid": ["grid"],
    "group": ["group"],
    "intrinsics": ["intrinsics"],
    "loops": ["loops"],
    "subgroup": ["subgroup"],
    "target": ["target"],
    "view": ["view/axes", "view/exclusive", "view/shared"],
    "image": [
        "image/channel", "image/filter", "image/format", "image/halves", "image/sampler",
        "image/sealed"
    ],
    "math": [
        "math/argument", "math/elementary", "math/float", "math/halves", "math/integer",
        "math/rounding", "math/sealed", "math/special"
    ],
    "single": [
        "single/coefficients", "single/format", "single/tuned", "real/bessel", "real/bits",
        "real/directed", "real/erf", "real/exact", "real/exp", "real/gamma", "real/log",
        "real/roots", "real/trig", "real/wide"
    ],
    "double": [
        "double/coefficients", "double/format", "double/tuned", "real/bessel", "real/bits",
        "real/directed", "real/erf", "real/exact", "real/exp", "real/gamma", "real/log",
        "real/roots", "real/trig", "real/wide"
    ],
};
