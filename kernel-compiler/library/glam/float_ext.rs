// What glam adds to the floats themselves.

pub trait FloatExt {
    fn lerp(self, rhs: Self, t: Self) -> Self;
    fn lerp_monotonic(self, rhs: Self, t: Self) -> Self;
    fn inverse_lerp(start: Self, end: Self, value: Self) -> Self;
    fn remap(self, from_start: Self, from_end: Self, to_start: Self, to_end: Self) -> Self;
    fn smoothstep(self, low: Self, high: Self) -> Self;
    fn step(self, value: Self) -> Self;
    fn saturate(self) -> Self;
    fn fract_gl(self) -> Self;
    fn move_towards(self, goal: Self, step: Self) -> Self;
}

impl<T: Ieee> FloatExt for T {
    fn lerp(self, rhs: T, t: T) -> T {
        self * (1.0 - t) + rhs * t
    }

    fn lerp_monotonic(self, rhs: T, t: T) -> T {
        self + (rhs - self) * t
    }

    fn inverse_lerp(start: T, end: T, value: T) -> T {
        (value - start) / (end - start)
    }

    fn remap(self, from_start: T, from_end: T, to_start: T, to_end: T) -> T {
        to_start.lerp(to_end, T::inverse_lerp(from_start, from_end, self))
    }

    fn smoothstep(self, low: T, high: T) -> T {
        ease(T::inverse_lerp(low, high, self).saturate())
    }

    fn step(self, value: T) -> T {
        if value < self { 0.0 } else { 1.0 }
    }

    fn saturate(self) -> T {
        self.clamp(0.0, 1.0)
    }

    fn fract_gl(self) -> T {
        self - self.floor()
    }

    fn move_towards(self, goal: T, step: T) -> T {
        pick((goal - self).abs() <= step, goal, self + (goal - self).signum() * step)
    }
}

/// Hermite's cubic from 0 to 1.
fn ease<T: Ieee>(t: T) -> T {
    t * t * (3.0 - 2.0 * t)
}
