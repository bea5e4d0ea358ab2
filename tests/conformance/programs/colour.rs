use kernel_runtime::prelude::*;

/// Conversions between colour spaces, blending and a nearest palette entry.
#[device]
pub mod colour {
    trait Channel: Copy {
        const MAX: Self;
        fn to_unit(self) -> f32;
        fn from_unit(x: f32) -> Self;
    }
    impl Channel for u8 {
        const MAX: u8 = 255;
        fn to_unit(self) -> f32 {
            self as f32 / <Self as Channel>::MAX as f32
        }
        fn from_unit(x: f32) -> u8 {
            (x * 255.).round() as u8
        }
    }
    impl Channel for f32 {
        const MAX: f32 = 1.;
        fn to_unit(self) -> f32 {
            self
        }
        fn from_unit(x: f32) -> f32 {
            x.min(Channel::MAX)
        }
    }
    #[derive(Clone, Copy, PartialEq, Debug)]
    struct Rgb<C>(C, C, C);
    #[derive(Clone, Copy)]
    struct Hsv {
        hue: f32,
        saturation: f32,
        value: f32,
    }
    impl<C: Channel> Rgb<C> {
        const WHITE: Self = Self(C::MAX, C::MAX, C::MAX);
        fn convert<D: Channel>(self) -> Rgb<D> {
            let [r, g, b] = <[C; 3]>::from(self).map(C::to_unit).map(Channel::from_unit);
            Rgb(r, g, b)
        }
    }
    impl<C> From<Rgb<C>> for [C; 3] {
        fn from(Rgb(r, g, b): Rgb<C>) -> Self {
            (r, g, b).into()
        }
    }
    impl<C: Channel> From<Rgb<C>> for Hsv {
        fn from(colour: Rgb<C>) -> Hsv {
            let Rgb::<f32>(r, g, b) = colour.convert();
            let value = r.max(g).max(b);
            let chroma = value - r.min(g.min(b));
            let sector = match chroma {
                0.0 => 0.0,
                c if value == r => ((g - b) / c).rem_euclid(6.0),
                c if value == g => (b - r) / c + 2.0,
                c => (r - g) / c + 4.0,
            };
            Hsv {
                hue: 60.0 * sector,
                saturation: if value > 0.0 { chroma / value } else { 0.0 },
                value,
            }
        }
    }
    impl From<Hsv> for Rgb<f32> {
        fn from(Hsv { hue, saturation: s, value: v }: Hsv) -> Self {
            let f = |n| {
                let k: f32 = (n + hue / 60.0) % 6.0;
                v - v * s * k.min(4.0 - k).clamp(0.0, 1.0)
            };
            Rgb(f(5.0), f(3.0), f(1.0))
        }
    }
    fn multiply(x: f32, y: f32) -> f32 {
        x * y
    }
    fn inverted(blend: impl Fn(f32, f32) -> f32 + Copy) -> impl Fn(f32, f32) -> f32 + Copy {
        move |x, y| 1. - blend(1. - x, 1. - y)
    }
    fn warmth(hue: f32) -> u32 {
        match hue {
            ..60.0 | 300.0.. => 2,
            60.0..=180.0 => 1,
            _ => 0,
        }
    }
    const PALETTE: [(char, Rgb<u8>); 4] =
        [('k', Rgb(0, 0, 0)), ('r', Rgb(200, 30, 30)), ('é', Rgb(20, 90, 220)), ('w', Rgb::WHITE)];
    pub fn run(a: u32, b: u16) -> u64 {
        let [_, r, g, blue] = a.to_be_bytes();
        let hsv: Hsv = Rgb(r, g, blue).into();
        let turned = Hsv { hue: (hsv.hue + f32::from(b)) % 360.0, ..hsv };
        let Rgb(x, y, z) = turned.into();
        let screen = inverted(multiply);
        let out = Rgb(screen(x, y), screen(y, 0.25), z.fract()).convert::<u8>();
        let (name, _) = PALETTE
            .into_iter()
            .min_by_key(|(_, p)| {
                p.0.abs_diff(out.0) as u32 + p.1.abs_diff(out.1) as u32 + p.2.abs_diff(out.2) as u32
            })
            .unwrap();
        (name.to_ascii_uppercase() as u64) << 32
            | u32::from_be_bytes([warmth(turned.hue) as u8, out.0, out.1, out.2]) as u64
    }
}
