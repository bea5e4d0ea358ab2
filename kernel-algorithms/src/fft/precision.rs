//! The floats that the kernels are compiled for, and the elements that hold two of them.

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Error, Slice, SliceMut};

use super::complex::{Complex, Scaling};
use super::pass::{Pass, transform_lines};
use super::pointwise::{convert, untangle_points};
use super::step::Kernel;
use super::tiling::Group;

/// A float that the transforms have been compiled for: `f32` or `f64`.
pub trait Precision: Float + Element {
    /// The instances of the kernel for passes.
    #[doc(hidden)]
    const GROUPS: &[Group];

    /// Queues the launch that writes all of `output`. With no `input`, it works in place.
    #[doc(hidden)]
    fn launch(
        kernel: &Kernel,
        scaling: Scaling<Self>,
        table: &Buffer<Complex<Self>>,
        input: Option<Slice<'_, Self>>,
        output: SliceMut<'_, Self>,
    ) -> Result<(), Error>;
}

/// An element that is a complex number, with its real part first: `[T; 2]`, or with the feature
/// `num-complex` that crate's `Complex<T>`.
pub trait Point<T: Precision>: Element + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

impl<T: Precision> sealed::Sealed for [T; 2] {}
impl<T: Precision> Point<T> for [T; 2] {}

#[cfg(feature = "num-complex")]
impl<T: Precision> sealed::Sealed for kernel_runtime::num_complex::Complex<T> {}
#[cfg(feature = "num-complex")]
impl<T: Precision> Point<T> for kernel_runtime::num_complex::Complex<T> {}

const WHOLE: &str = "a plan gives its complex kernels whole points";

macro_rules! precision {
    ($float:ident: $($threads:literal x $points:literal),*) => {
        kernel_runtime::instantiate!($(transform_lines<$float, $threads, $points>),*);

        impl Precision for $float {
            const GROUPS: &[Group] = &[$(Group { threads: $threads, points: $points }),*];

            fn launch(
                kernel: &Kernel,
                scaling: Scaling<Self>,
                table: &Buffer<Complex<Self>>,
                input: Option<Slice<'_, Self>>,
                mut output: SliceMut<'_, Self>,
            ) -> Result<(), Error> {
                let (device, numbers) = (table.device(), output.len());
                let points = || input.map_or(table.slice(..), |input| input.cast().expect(WHOLE));
                match *kernel {
                    $(Kernel::Pass { group: Group { threads: $threads, points: $points }, count, ref pass } => {
                        let pass = Pass { is_in_place: input.is_none(), ..**pass };
                        let kernel = transform_lines::<$float, $threads, $points>;
                        kernel(count, scaling, table, &points(), &mut output.cast_mut().expect(WHOLE))
                            .with_pass(pass)
                            .launch_groups(device, count.div_ceil(pass.lines) as usize)
                    })*
                    Kernel::Pass { .. } => unreachable!("a plan chooses among `GROUPS`"),
                    Kernel::Untangle { lens, roots } => {
                        let output = &mut output.cast_mut().expect(WHOLE);
                        untangle_points::<$float>(lens, roots, scaling, table, &points(), output)
                            .launch(device, numbers / 2)
                    }
                    Kernel::Convert { lens, parts } => {
                        let input = input.expect("only passes work in place");
                        convert::<$float>(lens, parts, scaling.factor, &input, &mut output)
                            .launch(device, numbers / parts[1])
                    }
                }
            }
        }
    };
}

precision!(f32: 128 x 16, 256 x 16, 512 x 16, 1024 x 16, 256 x 32, 512 x 32);
precision!(f64: 128 x 16, 256 x 16, 512 x 16);
