// The polynomials that glam has in place of `acos` and `sin`.

/// The angle with a cosine that rounding may have put past 1. Only `f32` has the polynomial.
fn angle_of<T: Ieee + Argument>(cosine: T) -> T {
    if T::__BITS == 32 { rough_acos(cosine as f32) as T } else { cosine.clamp(-1.0, 1.0).acos() }
}

fn rough_acos(cosine: f32) -> f32 {
    let x = pick(cosine.abs() > 1.0, 1.0, cosine.abs());
    let high = ((-0.0012624911 * x + 0.00667009) * x - 0.017088126) * x + 0.03089188;
    let whole = (((high * x - 0.050174303) * x + 0.08897899) * x - 0.2145988) * x + 1.5707963;
    let angle = whole * (1.0 - x).sqrt();
    pick(cosine >= 0.0, angle, f32::consts::PI - angle)
}

fn rough_sin(angle: f32) -> f32 {
    let turns = (angle * 0.15915494).round_ties_even() + 0.0;
    let x = angle - f32::consts::TAU * turns;
    let x = pick(x.abs() <= f32::consts::FRAC_PI_2, x, f32::consts::PI.copysign(x) - x);
    let square = x * x;
    let high = (-2.3889859e-8 * square + 2.7525562e-6) * square - 0.00019840874;
    (((high * square + 0.008333331) * square - 0.16666667) * square + 1.0) * x
}
