use kernel_runtime::prelude::*;

/// Generic vectors, a convex hull and polygon measures.
#[device]
pub mod geometry {
    use std::ops::{Add, Mul, Sub};
    pub trait Scalar:
        Copy + Default + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
    {
    }
    impl<T> Scalar for T where
        T: Copy + Default + PartialOrd + Add<Output = T> + Sub<Output = T> + Mul<Output = T>
    {
    }
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Point<T = i64> {
        x: T,
        y: T,
    }
    impl<T: Sub> Sub for Point<T> {
        type Output = Point<T::Output>;
        fn sub(self, o: Self) -> Self::Output {
            Point { x: self.x - o.x, y: self.y - o.y }
        }
    }
    impl Mul<Point<f32>> for f32 {
        type Output = Point<f32>;
        fn mul(self, p: Point<f32>) -> Point<f32> {
            p.map(|c| c * self)
        }
    }
    impl<T> From<(T, T)> for Point<T> {
        fn from((x, y): (T, T)) -> Self {
            Self { x, y }
        }
    }
    impl<T: Scalar> Point<T> {
        fn cross(self, o: Self) -> T {
            self.x * o.y - self.y * o.x
        }
        fn map<U>(self, f: impl Fn(T) -> U) -> Point<U> {
            (f(self.x), f(self.y)).into()
        }
    }
    impl Point<f32> {
        fn length(self) -> f32 {
            (self.x.powi(2) + self.y * self.y).sqrt()
        }
    }
    impl Point<i64> {
        fn length(self) -> i64 {
            self.x.abs() + self.y.abs()
        }
    }
    fn half_hull<'a, T: Scalar + 'a>(
        points: impl Iterator<Item = &'a Point<T>>,
        out: &mut [Point<T>],
    ) -> usize {
        let mut n = 0;
        for &p in points {
            while let [.., a, b] = out[..n]
                && (b - a).cross(p - a) <= T::default()
            {
                n -= 1;
            }
            out[n] = p;
            n += 1;
        }
        n.saturating_sub(1)
    }
    fn edges<T: Copy>(ring: &[T]) -> impl Iterator<Item = (T, T)> + '_ {
        ring.iter().copied().zip(ring.iter().cycle().skip(1).copied())
    }
    pub fn run(a: u64, b: u64) -> u64 {
        let mut points = [Point::default(); 8];
        for (p, (x, y)) in points.iter_mut().zip(a.to_le_bytes().into_iter().zip(b.to_be_bytes())) {
            *p = Point::from((x as i8, y as i8)).map(i64::from);
        }
        points.sort_unstable();
        let mut hull = [Point { x: 0, ..Default::default() }; 17];
        let lower = half_hull(points.iter(), &mut hull);
        let upper = half_hull(points.iter().rev(), &mut hull[lower..]);
        let hull = &hull[..lower + upper];
        let area: i64 = edges(hull).map(|(p, q)| p.cross(q)).sum();
        let perimeter =
            edges(hull).map(|(p, q)| (0.5 * (q - p).map(|c| c as f32)).length()).sum::<f32>();
        let far = hull.iter().max_by_key(|p| p.length()).map(|&Point { x, .. }| x).unwrap_or(-1);
        (area << 40 ^ far << 32) as u64 ^ (perimeter + 1.0).to_bits() as u64
    }
}
