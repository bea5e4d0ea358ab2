//! Fast Fourier transforms of any length, in 1 to 3 dimensions and in batches.
//!
//! ```
//! use kernel_algorithms::fft::Fft;
//! use kernel_runtime::prelude::*;
//!
//! let device = Device::best()?;
//! let mut plan = Fft::<f32>::new(&device, &[4], 1)?;
//! let mut points = device.upload(&[[0.0, 0.0], [1.0, 0.0], [0.0, 0.0], [0.0, 0.0]])?;
//! plan.forward_in_place(&mut points)?;
//! assert_eq!(points.to_vec()?, [[1.0, 0.0], [0.0, -1.0], [-1.0, 0.0], [0.0, 1.0]]);
//! # Ok::<(), kernel_runtime::Error>(())
//! ```
//!
//! A shape lists the slowest axis first, as in numpy and cuFFT, and the transforms of a batch follow one
//! another. A forward transform has the exponent `-2 pi i j k / n`. Nothing is scaled unless the plan has
//! a [`Normalization`].

// `plan` is the API. `planner` makes the `step`s of a plan, from the choices of `tiling`, and `draft`
// and `banks` fill in each pass. The kernels are in `pass` and `pointwise`, and `precision` launches them.
mod banks;
mod butterfly;
mod complex;
mod divisor;
mod draft;
mod pass;
mod plan;
mod planner;
mod pointwise;
mod precision;
mod roots;
mod stage;
mod step;
mod tiling;
mod window;

pub use self::plan::{Fft, Normalization, RealFft};
pub use self::precision::{Point, Precision};
