use kernel_runtime::prelude::*;

/// Bodies under gravity and springs, with typed units and interchangeable integrators.
#[device]
pub mod physics {
    use core::marker::PhantomData;
    use core::ops::{AddAssign, Div, SubAssign};
    #[derive(Clone, Copy, Default, Debug)]
    struct Metres;
    #[derive(Clone, Copy, Default, Debug)]
    struct Seconds;
    #[derive(Clone, Copy)]
    struct Per<A, B>(PhantomData<(A, B)>);
    #[derive(Clone, Copy)]
    struct Quantity<U> {
        value: f64,
        unit: PhantomData<U>,
    }
    impl<U> Quantity<U> {
        const fn new(value: f64) -> Self {
            Self { value, unit: PhantomData }
        }
    }
    impl<A, B> Div<Quantity<B>> for Quantity<A> {
        type Output = Quantity<Per<A, B>>;
        fn div(self, rhs: Quantity<B>) -> Self::Output {
            Quantity::new(self.value / rhs.value)
        }
    }
    #[derive(Clone, Copy, Default)]
    struct Pair(f64, f64);
    impl AddAssign for Pair {
        fn add_assign(&mut self, o: Pair) {
            self.0 += o.0;
            self.1 += o.1
        }
    }
    impl SubAssign for Pair {
        fn sub_assign(&mut self, o: Pair) {
            *self += o.scaled(-1.0)
        }
    }
    impl Pair {
        fn scaled(self, k: f64) -> Pair {
            Pair(self.0 * k, self.1 * k)
        }
    }
    #[derive(Clone, Default)]
    struct Body {
        at: Pair,
        speed: Pair,
        mass: f64,
    }
    fn kick(bodies: &mut [Body], dt: f64) {
        let mut rest = bodies;
        while let Some((first, others)) = rest.split_first_mut() {
            for other in others.iter_mut() {
                let mut d = other.at;
                d -= first.at;
                let r2 = d.0 * d.0 + d.1 * d.1 + 0.01;
                let k = dt / (r2 * r2.sqrt());
                first.speed += d.scaled(k * other.mass);
                other.speed -= d.scaled(k * first.mass);
            }
            rest = others;
        }
    }
    fn rk4<const N: usize, F>(f: F, h: f64) -> impl Fn([f64; N]) -> [f64; N]
    where
        F: Fn(&[f64; N]) -> [f64; N],
    {
        move |y| {
            let step = |k: &[f64; N], s: f64| core::array::from_fn(|i| y[i] + s * h * k[i]);
            let k1 = f(&y);
            let k2 = f(&step(&k1, 0.5));
            let k3 = f(&step(&k2, 0.5));
            let k4 = f(&step(&k3, 1.0));
            step(&core::array::from_fn(|i| k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]), 1.0 / 6.0)
        }
    }
    pub fn run(a: u16, b: u16) -> u64 {
        const DT: Quantity<Seconds> = Quantity::new(1e-2);
        let speed = Quantity::<Metres>::new(f64::from(a) * 1e-6) / DT;
        let mut bodies = [
            Body { mass: 10., ..Body::default() },
            Body { at: Pair(1., 0.), speed: Pair(0., speed.value), mass: 1. },
            Body {
                at: Pair(-2., b as f64 / 1e4),
                mass: core::f64::consts::PI,
                ..Default::default()
            },
        ];
        for _ in 0..5 {
            kick(&mut bodies, DT.value);
            for Body { at, speed, .. } in &mut bodies {
                *at += speed.scaled(DT.value);
            }
        }
        let spring = rk4(|&[x, v]| [v, -4.0 * x - 0.1 * v], 0.05);
        let [x, _] = (0..4).fold([bodies[1].at.0, 1.0], |y, _| spring(y));
        let fastest = bodies.iter().map(|b| b.speed.1.abs()).fold(f64::NEG_INFINITY, f64::max);
        x.to_bits() ^ fastest.to_bits().swap_bytes()
    }
}
