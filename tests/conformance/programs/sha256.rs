use kernel_runtime::prelude::*;

/// SHA-256 of a short message, through a streaming digest trait.
#[device]
pub mod sha256 {
    pub trait Digest: Default {
        type Output: AsRef<[u8]>;
        const BLOCK: usize;
        fn update(&mut self, data: &[u8]);
        fn finish(self) -> Self::Output;
        fn chain(mut self, data: impl AsRef<[u8]>) -> Self {
            self.update(data.as_ref());
            self
        }
    }
    const fn primes<const N: usize>() -> [u128; N] {
        let mut found = [0; N];
        let (mut count, mut n) = (0, 2);
        'next: while count < N {
            let mut k = 0;
            n += 1;
            while k < count {
                if (n - 1) % found[k] == 0 {
                    continue 'next;
                }
                k += 1;
            }
            found[count] = n - 1;
            count += 1;
        }
        found
    }
    const fn root(x: u128, degree: u32) -> u32 {
        let (mut r, mut bit) = (0u128, 1 << 36);
        while bit != 0 {
            if (r | bit).pow(degree) <= x {
                r |= bit;
            }
            bit >>= 1;
        }
        r as u32
    }
    static K: [u32; 64] = {
        let (p, mut k, mut i) = (primes::<64>(), [0; 64], 0);
        while i < k.len() {
            k[i] = root(p[i] << 96, 3);
            i += 1;
        }
        k
    };
    struct Sha256 {
        state: [u32; 8],
        buffer: [u8; Self::SIZE],
        length: u64,
    }
    impl Default for Sha256 {
        fn default() -> Self {
            const P: [u128; 8] = primes();
            Self {
                state: const {
                    let mut s = [0; 8];
                    let mut i = 0;
                    while i < 8 {
                        s[i] = root(P[i] << 64, 2);
                        i += 1;
                    }
                    s
                },
                buffer: [0; _],
                length: 0,
            }
        }
    }
    impl Sha256 {
        const SIZE: usize = 64;
        fn compress(&mut self) {
            let mut w = [0u32; 64];
            for (word, bytes) in w.iter_mut().zip(self.buffer.chunks_exact(4)) {
                *word = u32::from_be_bytes(bytes.try_into().unwrap());
            }
            for t in 16..64 {
                let s0 = w[t - 15].rotate_right(7) ^ w[t - 15].rotate_right(18) ^ (w[t - 15] >> 3);
                let s1 = w[t - 2].rotate_right(17) ^ w[t - 2].rotate_right(19) ^ (w[t - 2] >> 10);
                w[t] = [w[t - 16], s0, w[t - 7], s1].into_iter().fold(0, u32::wrapping_add);
            }
            let mut v = self.state;
            for (k, w) in K.iter().zip(&w) {
                let [a, b, c, _, e, f, g, h] = v;
                let sigma = |x: u32, r: [u32; 3]| r.iter().fold(0, |s, &n| s ^ x.rotate_right(n));
                let t1 = h
                    .wrapping_add(sigma(e, [6, 11, 25]))
                    .wrapping_add(e & f ^ !e & g)
                    .wrapping_add(*k)
                    .wrapping_add(*w);
                let t2 = sigma(a, [2, 13, 22]).wrapping_add(a & b ^ a & c ^ b & c);
                v.rotate_right(1);
                v[4] = v[4].wrapping_add(t1);
                v[0] = t1.wrapping_add(t2);
            }
            self.state.iter_mut().zip(v).for_each(|(s, v)| *s = s.wrapping_add(v));
        }
    }
    impl Digest for Sha256 {
        type Output = [u8; 32];
        const BLOCK: usize = Self::SIZE;
        fn update(&mut self, mut data: &[u8]) {
            while !data.is_empty() {
                let at = self.length as usize % Self::BLOCK;
                let (head, tail) = data.split_at(data.len().min(Self::BLOCK - at));
                self.buffer[at..][..head.len()].copy_from_slice(head);
                self.length += head.len() as u64;
                if at + head.len() == Self::BLOCK {
                    self.compress();
                }
                data = tail;
            }
        }
        fn finish(mut self) -> Self::Output {
            let bits = self.length * 8;
            let mut pad = [0; 72];
            pad[0] = 0x80;
            let n = 64 - (self.length as usize + 8) % 64;
            pad[n..n + 8].copy_from_slice(&bits.to_be_bytes());
            self.update(&pad[..n + 8]);
            let mut out = [0; 32];
            for (chunk, word) in out.chunks_mut(4).zip(self.state) {
                chunk.copy_from_slice(&word.to_be_bytes());
            }
            out
        }
    }
    pub fn run(a: u64, b: u64) -> u64 {
        let digest =
            Sha256::default().chain(&a.to_le_bytes()[..(b % 9) as usize]).chain(b"abc").finish();
        u64::from_be_bytes(*digest.first_chunk().unwrap())
    }
}
