use kernel_runtime::prelude::*;

/// A radix-2 FFT and a chain of filters.
#[device]
pub mod signals {
    use std::f32::consts::FRAC_1_SQRT_2 as R;
    use std::ops::*;
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Complex {
        re: f32,
        im: f32,
    }
    const fn c(re: f32, im: f32) -> Complex {
        Complex { re, im }
    }
    impl Add for Complex {
        type Output = Self;
        fn add(self, o: Self) -> Self {
            c(self.re + o.re, self.im + o.im)
        }
    }
    impl Neg for Complex {
        type Output = Self;
        fn neg(self) -> Self {
            c(-self.re, -self.im)
        }
    }
    impl Mul for Complex {
        type Output = Self;
        fn mul(self, o: Self) -> Self {
            c(self.re * o.re - self.im * o.im, self.re * o.im + self.im * o.re)
        }
    }
    impl MulAssign<f32> for Complex {
        fn mul_assign(&mut self, k: f32) {
            *self = *self * k.into();
        }
    }
    impl From<f32> for Complex {
        fn from(re: f32) -> Self {
            Self { re, im: 0.0 }
        }
    }
    const TWIDDLES: &[Complex] = &[c(1., 0.), c(R, -R), c(0., -1.), c(-R, -R)];
    fn fft(data: &mut [Complex]) {
        let n = data.len();
        debug_assert!(n.is_power_of_two(), "length {n}");
        for i in 0..n {
            let j = i.reverse_bits() >> (usize::BITS - n.ilog2());
            if i < j {
                data.swap(i, j)
            }
        }
        for size in (1..=n.trailing_zeros()).map(|s| 1 << s) {
            for block in data.chunks_exact_mut(size) {
                let (low, high) = block.split_at_mut(size / 2);
                for ((l, h), &w) in low.iter_mut().zip(high).zip(TWIDDLES.iter().step_by(8 / size))
                {
                    let t = w * *h;
                    (*l, *h) = (*l + t, *l + -t);
                }
            }
        }
    }
    trait Filter {
        fn tick(&mut self, x: f32) -> f32;
        fn then<F: Filter>(self, next: F) -> Series<Self, F>
        where
            Self: Sized,
        {
            Series(self, next)
        }
    }
    struct Series<A, B>(A, B);
    impl<A: Filter, B: Filter> Filter for Series<A, B> {
        fn tick(&mut self, x: f32) -> f32 {
            self.1.tick(self.0.tick(x))
        }
    }
    impl<F: FnMut(f32) -> f32> Filter for F {
        fn tick(&mut self, x: f32) -> f32 {
            self(x)
        }
    }
    struct Fir<'a, const N: usize> {
        taps: &'a [f32; N],
        history: [f32; N],
    }
    impl<const N: usize> Filter for Fir<'_, N> {
        fn tick(&mut self, x: f32) -> f32 {
            self.history.copy_within(..N - 1, 1);
            self.history[0] = x;
            self.taps.iter().zip(&self.history).map(|(t, h)| t * h).sum()
        }
    }
    fn smooth(alpha: f32) -> impl FnMut(f32) -> f32 {
        let mut y = 0.0;
        move |x| {
            y += alpha * (x - y);
            y
        }
    }
    pub fn run(a: u64, b: u8) -> u64 {
        let mut chain = Fir { taps: &[0.25, 0.5, 0.25], history: Default::default() }
            .then(smooth(0.1 + b as f32 / 300.0))
            .then(|x: f32| x.clamp(-90.0, 90.0));
        let mut data = a.to_le_bytes().map(|s| Complex::from(chain.tick(s as i8 as f32)));
        fft(&mut data);
        data.iter_mut().for_each(|z| *z *= 0.125);
        let (bin, power) = data
            .iter()
            .map(|z| z.re * z.re + z.im * z.im)
            .enumerate()
            .max_by(|(_, p), (_, q)| p.total_cmp(q))
            .unwrap();
        (bin as u64) << 32 | u64::from(power.to_bits())
    }
}
