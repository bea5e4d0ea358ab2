use kernel_runtime::prelude::*;

/// CRCs from constant tables, Adler-32, FNV and Luhn behind one trait.
#[device]
pub mod checksums {
    use std::marker::PhantomData;
    trait Polynomial {
        const REFLECTED: u32;
        const INIT: u32 = !0;
        const TABLE: [u32; 256] = table(Self::REFLECTED);
    }
    const fn table(poly: u32) -> [u32; 256] {
        let mut table = [0; 256];
        let mut n = 0;
        while n < 256 {
            let mut c = n as u32;
            let mut k = 0;
            while k < u8::BITS {
                c = if c & 1 == 1 { poly ^ (c >> 1) } else { c >> 1 };
                k += 1;
            }
            table[n] = c;
            n += 1;
        }
        table
    }
    enum Ieee {}
    struct Modbus;
    impl Polynomial for Ieee {
        const REFLECTED: u32 = 0x04c1_1db7_u32.reverse_bits();
    }
    impl Polynomial for Modbus {
        const REFLECTED: u32 = 0xa001;
        const INIT: u32 = u16::MAX as u32;
    }
    trait Checksum {
        type Sum: Into<u64>;
        fn new() -> Self;
        fn byte(&mut self, byte: u8);
        fn sum(&self) -> Self::Sum;
    }
    struct Crc<P>(u32, PhantomData<P>);
    impl<P: Polynomial> Checksum for Crc<P> {
        type Sum = u32;
        fn new() -> Self {
            Self(P::INIT, PhantomData)
        }
        fn byte(&mut self, byte: u8) {
            self.0 = P::TABLE[usize::from(self.0 as u8 ^ byte)] ^ self.0 >> 8;
        }
        fn sum(&self) -> u32 {
            !self.0
        }
    }
    struct Adler {
        low: u32,
        high: u32,
    }
    impl Checksum for Adler {
        type Sum = u32;
        fn new() -> Self {
            Adler { low: 1, high: 0 }
        }
        fn byte(&mut self, byte: u8) {
            const MOD: u32 = 65_521;
            self.low = (self.low + byte as u32) % MOD;
            self.high += self.low;
            self.high %= MOD;
        }
        fn sum(&self) -> u32 {
            self.high << 16 | self.low
        }
    }
    impl<A: Checksum, B: Checksum> Checksum for (A, B) {
        type Sum = u64;
        fn new() -> Self {
            (A::new(), B::new())
        }
        fn byte(&mut self, byte: u8) {
            self.0.byte(byte);
            Checksum::byte(&mut self.1, byte)
        }
        fn sum(&self) -> u64 {
            self.0.sum().into().rotate_left(32) ^ self.1.sum().into()
        }
    }
    trait Summed {
        fn checksum<C: Checksum>(self) -> u64;
    }
    impl<I> Summed for I
    where
        I: Iterator<Item = u8>,
    {
        fn checksum<C: Checksum>(self) -> u64 {
            let mut c = C::new();
            for byte in self {
                c.byte(byte)
            }
            c.sum().into()
        }
    }
    const fn fnv(text: &str) -> u64 {
        let mut bytes = text.as_bytes();
        let mut hash = 0xcbf29ce484222325;
        while let [first, rest @ ..] = bytes {
            hash = (hash ^ *first as u64).wrapping_mul(0x100000001b3u64);
            bytes = rest;
        }
        hash
    }
    fn luhn(n: u64) -> bool {
        std::iter::successors(Some(n), |&n| (n >= 10).then_some(n / 10))
            .map(|n| n % 10)
            .zip([1, 2].into_iter().cycle())
            .map(|(d, w)| d * w / 10 + d * w % 10)
            .sum::<u64>()
            % 10
            == 0
    }
    pub fn run(a: u64, b: u64) -> u64 {
        const SALT: u64 = fnv("salt");
        let bytes = || [a, b].into_iter().flat_map(u64::to_le_bytes);
        bytes().checksum::<(Crc<Ieee>, Adler)>()
            ^ bytes().skip_while(|&b| b == 0).chain("123456789".bytes()).checksum::<Crc<Modbus>>()
            ^ SALT
            ^ luhn(a) as u64
    }
}
