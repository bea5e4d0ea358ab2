//! The Black-Scholes prices of European options.

use kernel_runtime::prelude::*;

/// The call's price and the put's. It is ordinary Rust, so the host can call it, in either precision.
#[device]
pub fn prices<T: Float>(rate: T, volatility: T, spot: T, strike: T, years: T) -> (T, T) {
    let spread = volatility * years.sqrt();
    let drift = T::from_f64(0.5) * volatility * volatility + rate;
    let d1 = ((spot / strike).ln() + drift * years) / spread;
    let discounted = strike * (-rate * years).exp();
    let call = spot * math::normcdf(d1) - discounted * math::normcdf(d1 - spread);
    (call, call - spot + discounted)
}

#[kernel]
pub fn black_scholes(
    rate: f32,
    volatility: f32,
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    calls: &mut [f32],
    puts: &mut [f32],
) {
    let i = grid::index();
    (calls[i], puts[i]) = prices(rate, volatility, spots[i], strikes[i], years[i]);
}
