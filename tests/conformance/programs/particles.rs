use kernel_runtime::prelude::*;

/// Bodies on a line, in modules whose types, traits and functions all use each other.
#[device]
pub mod particles {
    use core::num::Wrapping as Wrap;

    use self::body::Body;
    use self::forces::*;
    use self::walls::*;

    const FRACTION: u32 = 8;

    trait Energy {
        fn energy(&self) -> u32;
    }

    /// Has the name of a standard function, and is another.
    fn min(a: i32, b: i32) -> i32 {
        a.min(b) >> FRACTION
    }

    mod body {
        use super::forces::Force;

        #[derive(Clone, Copy)]
        pub struct Body {
            pub at: i32,
            pub speed: i32,
        }

        impl Body {
            pub fn drag(self) -> Force {
                Force(-(self.speed >> super::FRACTION))
            }
        }
    }

    mod forces {
        use super::*;

        pub struct Force(pub i32);

        impl Force {
            pub fn towards(body: Body, other: Body) -> Force {
                Force(min((Wrap(other.at) - Wrap(body.at)).0, limit()))
            }
        }

        /// Private, so a glob of this module does not bring it.
        fn limit() -> i32 {
            1 << 20
        }

        /// Impls for types and traits that other modules define.
        mod impls {
            use super::super::{Body, Energy, Wrap};

            impl core::ops::AddAssign<super::Force> for Body {
                fn add_assign(&mut self, force: super::Force) {
                    self.speed = (Wrap(self.speed) + Wrap(force.0)).0;
                }
            }

            impl Energy for [Body] {
                fn energy(&self) -> u32 {
                    self.iter().map(|body| Wrap(body.speed.unsigned_abs())).sum::<Wrap<u32>>().0
                }
            }
        }
    }

    #[cfg(any(unix, not(unix)))]
    mod walls {
        pub(super) fn limit() -> i32 {
            1 << 24
        }
    }

    #[cfg(all(unix, not(unix)))]
    mod walls {
        pub(super) fn limit() -> i32 {
            1
        }
    }

    pub fn run(a: i32, b: i32) -> u32 {
        let mut bodies = [Body { at: a, speed: b }, Body { at: b, speed: a >> 4 }];
        for turn in 0..6 {
            let (other, body) = (bodies[1 - turn % 2], &mut bodies[turn % 2]);
            *body += Force::towards(*body, other);
            *body += body.drag();
            body.at = body.at.wrapping_add(body.speed) % limit();
        }
        bodies.energy()
    }
}
