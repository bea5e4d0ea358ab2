//! A small neural network whose layers compose as tuples, and statistics of its output.

use kernel_runtime::prelude::*;

#[device]
pub mod network {
    use std::array;
    use std::borrow::Borrow;
    use std::f32::consts::{FRAC_1_SQRT_2, TAU};
    use std::iter::zip;

    type Vector<const N: usize> = [f32; N];

    trait Layer<Input> {
        type Output;

        fn forward(&self, input: Input) -> Self::Output;

        fn then<Next>(self, next: Next) -> (Self, Next)
        where
            Self: Sized,
            Next: Layer<Self::Output>,
        {
            (self, next)
        }
    }

    impl<X, A: Layer<X>, B: Layer<A::Output>> Layer<X> for (A, B) {
        type Output = <B as Layer<<A as Layer<X>>::Output>>::Output;

        fn forward(&self, input: X) -> Self::Output {
            let (first, second) = self;
            second.forward(first.forward(input))
        }
    }

    impl<X, L: Layer<X> + ?Sized> Layer<X> for &L {
        type Output = L::Output;

        fn forward(&self, input: X) -> L::Output {
            (**self).forward(input)
        }
    }

    struct Dense<const I: usize, const O: usize> {
        weights: [Vector<I>; O],
        bias: Option<Vector<O>>,
    }

    impl<const I: usize, const O: usize> Dense<I, O> {
        fn random(noise: &mut impl Iterator<Item = f32>) -> Self {
            let mut next = || noise.next().expect("the noise is endless") / (I as f32).sqrt();
            Self {
                weights: [(); O].map(|()| array::from_fn(|_| next())),
                bias: (next() > 0.).then(|| [next(); O]),
            }
        }
    }

    fn dot<T: Borrow<f32>>(a: impl IntoIterator<Item = T>, b: impl AsRef<[f32]>) -> f32 {
        zip(a, b.as_ref()).fold(0., |sum, (a, b)| a.borrow().mul_add(*b, sum))
    }

    impl<const I: usize, const O: usize> Layer<Vector<I>> for Dense<I, O> {
        type Output = Vector<O>;

        fn forward(&self, input: Vector<I>) -> Vector<O> {
            let mut output = self.weights.each_ref().map(|row| dot(row, input));
            output.iter_mut().zip(self.bias.iter().flatten()).for_each(|(out, bias)| *out += bias);
            output
        }
    }

    struct Each<F>(F);

    impl<F, const N: usize> Layer<Vector<N>> for Each<F>
    where
        F: for<'a> Fn(&'a f32) -> f32,
    {
        type Output = Vector<N>;

        fn forward(&self, input: Vector<N>) -> Vector<N> {
            input.each_ref().map(&self.0)
        }
    }

    fn leaky(slope: f32) -> Each<impl Fn(&f32) -> f32 + Copy> {
        Each(move |&x: &f32| match x {
            ..0.0 => x * slope,
            0.0..=6.0 => x,
            _ => 6.,
        })
    }

    trait Statistics: Iterator<Item: Into<f64>> + Sized {
        fn moments(self) -> Option<(f64, f64)> {
            let (count, mean, squares) =
                self.map(Into::into).fold((0u32, 0., 0.), |(n, mean, squares), x: f64| {
                    let next = mean + (x - mean) / f64::from(n + 1);
                    (n + 1, next, squares + (x - mean) * (x - next))
                });
            count.checked_sub(1).filter(|&n| n > 0).map(|n| (mean, squares / n as f64))
        }
    }

    impl<I: Iterator<Item: Into<f64>>> Statistics for I {}

    type Squash = fn(f32) -> f32;

    const SQUASHES: [(&str, Squash); 3] =
        [("abs", f32::abs), ("soft", |x| x / (1. + x.abs())), ("same", std::convert::identity)];

    pub fn run(a: u64, b: u64) -> u64 {
        let mut state = std::num::Wrapping(a);
        let mut noise = std::iter::repeat_with(|| {
            state = state * std::num::Wrapping(6_364_136_223_846_793_005) + std::num::Wrapping(1);
            (state >> 48).0 as i16 as f32 / -(i16::MIN as f32) * TAU * FRAC_1_SQRT_2
        });
        let hidden = Dense::<4, 4>::random(noise.by_ref());
        let &(name, squash) = SQUASHES.get(b as usize % 4).unwrap_or(&SQUASHES[1]);
        let model = Dense::<8, 4>::random(&mut noise)
            .then(leaky(1e-1))
            .then(&hidden)
            .then(Each(|x: &f32| squash(*x)));
        let mut output = hidden.forward(model.forward(b.to_ne_bytes().map(f32::from)));
        let (best, _) =
            output.iter().enumerate().max_by(|(_, x), (_, y)| x.partial_cmp(y).unwrap()).unwrap();
        output.sort_unstable_by(f32::total_cmp);
        let [_, middle @ .., top] = output;
        let (mean, variance) = middle.into_iter().chain(Some(top)).moments().unwrap_or_default();
        (mean + variance.sqrt()).to_bits()
            ^ best as u64
            ^ (matches!(name, "abs" | "same") as u64) << 8
    }
}
