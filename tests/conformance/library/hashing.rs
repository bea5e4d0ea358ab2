use kernel_runtime::prelude::*;

#[device]
pub mod hashing {
    use core::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};

    /// Its result depends on how the bytes are divided among calls.
    #[derive(Default)]
    struct Mixer(u64);

    impl Hasher for Mixer {
        fn finish(&self) -> u64 {
            self.0
        }

        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0.rotate_left(7), |hash, &byte| {
                (hash ^ byte as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            });
        }
    }

    #[derive(Hash)]
    enum Shape {
        Dot,
        Line { from: i16, to: Option<u64> },
    }

    #[derive(Hash)]
    #[repr(i8)]
    enum Sign {
        Minus = -1,
        Plus = 1,
    }

    #[derive(Hash)]
    enum Only {
        One(bool),
    }

    struct Parity(u64);

    impl Hash for Parity {
        fn hash<H: Hasher>(&self, state: &mut H) {
            (self.0 as u8 & 1).hash(state);
        }
    }

    /// A namesake of `Hash::hash`, in a module that does not import that.
    mod namesake {
        #[derive(Clone, Copy, Hash)]
        pub struct Seed(pub u64);

        impl Seed {
            fn hash(self) -> u64 {
                self.0 ^ 5
            }

            pub fn next(&self) -> u64 {
                self.hash()
            }
        }
    }

    pub fn run(a: u64, b: u64) -> u64 {
        let mut state = Mixer(namesake::Seed(a).next());
        let line = Shape::Line { from: a as i16, to: b.checked_sub(2) };
        let sign = if a < b { Sign::Minus } else { Sign::Plus };
        ([Shape::Dot, line], sign, Only::One(a == b), Parity(b), ()).hash(&mut state);
        ([a as u32, b as u32], &[a as i16, 3, b as i16][b as usize % 3..], [a, b]).hash(&mut state);
        ([(a as u128) << 9], "text", 'é', a.cmp(&b), a..=b, Ok::<i8, u8>(a as i8)).hash(&mut state);
        state.finish() ^ BuildHasherDefault::<Mixer>::default().hash_one((a, b as u8))
    }
}
