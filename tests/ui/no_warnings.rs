//! A kernel adds no warning to a strict crate.

#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unused_qualifications, unused_results, trivial_casts, unreachable_pub)]

use kernel_runtime::prelude::*;

#[device]
mod shapes {
    #[repr(C)]
    pub(crate) struct Circle {
        pub(crate) radius: f32,
    }

    impl Circle {
        pub(crate) fn area(&self) -> f32 {
            parts::Pair([core::f32::consts::PI, self.radius]).product() * self.radius
        }
    }

    mod parts {
        #[repr(C)]
        pub(super) struct Pair<T>(pub(super) [T; 2]);

        impl Pair<f32> {
            pub(super) fn product(&self) -> f32 {
                let product = self.0[0];
                let product = product * self.0[1];
                assert!(product >= 0.0);
                product
            }
        }
    }
}

/// Documented, like any public function.
#[kernel]
pub fn areas(circles: &[f32], r#type: &mut [f32], _unused: [u8; 3]) {
    let i = grid::index();
    let i = i.min(circles.len() - 1);
    r#type[i] = shapes::Circle { radius: circles[i] }.area();
}

fn main() {
    assert_eq!(areas::KERNEL.signature().params().len(), 3);
}

/// Counts a constant number of times.
#[kernel(reduce = sum)]
pub fn count(#[spec(default = 1)] each: u32) -> u32 {
    each
}
