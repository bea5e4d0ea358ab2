//! Kernels written with views, against the same kernels written with slices.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Launch};

use crate::contest::{Clock, Contest};
use crate::data::{check, random_floats};
use crate::{Card, Result};

#[kernel]
fn heat_slices(width: usize, height: usize, old: &[f32], new: &mut [f32]) {
    let [x, y] = grid::xy();
    if x > 0 && y > 0 && x < width - 1 && y < height - 1 {
        let i = y * width + x;
        new[i] = old[i]
            + 0.2 * (old[i - 1] + old[i + 1] + old[i - width] + old[i + width] - 4.0 * old[i]);
    }
}

#[kernel]
fn heat_views(old: View<f32, 2>, mut new: ViewMut<f32, 2>) {
    let ([x, y], [width, height]) = (grid::xy(), old.shape());
    if x > 0 && y > 0 && x < width - 1 && y < height - 1 {
        let around = old[[x - 1, y]] + old[[x + 1, y]] + old[[x, y - 1]] + old[[x, y + 1]];
        new[[x, y]] = old[[x, y]] + 0.2 * (around - 4.0 * old[[x, y]]);
    }
}

#[kernel]
fn laplace_slices(n: usize, from: &[f32], to: &mut [f32]) {
    let [x, y, z] = grid::xyz();
    let at = |x: usize, y: usize, z: usize| {
        if x < n && y < n && z < n { from[(z * n + y) * n + x] } else { 0.0 }
    };
    let before =
        at(x.wrapping_sub(1), y, z) + at(x, y.wrapping_sub(1), z) + at(x, y, z.wrapping_sub(1));
    let after = at(x + 1, y, z) + at(x, y + 1, z) + at(x, y, z + 1);
    to[(z * n + y) * n + x] = before + after - 6.0 * from[(z * n + y) * n + x];
}

#[kernel]
fn laplace_views(from: View<f32, 3>, mut to: ViewMut<f32, 3>) {
    let [x, y, z] = grid::xyz();
    let at = |x, y, z| from.get([x, y, z]).copied().unwrap_or(0.0);
    let before =
        at(x.wrapping_sub(1), y, z) + at(x, y.wrapping_sub(1), z) + at(x, y, z.wrapping_sub(1));
    let after = at(x + 1, y, z) + at(x, y + 1, z) + at(x, y, z + 1);
    to[[x, y, z]] = before + after - 6.0 * from[[x, y, z]];
}

#[kernel]
fn filter_slices(width: usize, side: usize, image: &[f32], taps: &[f32], out: &mut [f32]) {
    let ([x, y], mut sum) = (grid::xy(), 0.0);
    for j in 0..side {
        for i in 0..side {
            sum += image[(y + j) * width + x + i] * taps[j * side + i];
        }
    }
    out[y * grid::size() + x] = sum;
}

#[kernel]
fn filter_views(image: View<f32, 2>, taps: View<f32, 2>, mut out: ViewMut<f32, 2>) {
    let ([x, y], [across, down], mut sum) = (grid::xy(), taps.shape(), 0.0);
    for j in 0..down {
        for i in 0..across {
            sum += image[[x + i, y + j]] * taps[[i, j]];
        }
    }
    out[[x, y]] = sum;
}

#[kernel]
fn layer_slices(side: usize, channels: usize, input: &[f32], weights: &[f32], out: &mut [f32]) {
    let ([x, y, filter], [width, height], mut sum) = (grid::xyz(), grid::size_xy(), 0.0);
    for c in 0..channels {
        for j in 0..3 {
            for i in 0..3 {
                sum += input[(c * side + y + j) * side + x + i]
                    * weights[((filter * channels + c) * 3 + j) * 3 + i];
            }
        }
    }
    out[(filter * height + y) * width + x] = sum;
}

#[kernel]
fn layer_views(input: View<f32, 3>, weights: View<f32, 4>, mut out: ViewMut<f32, 3>) {
    let ([x, y, filter], mut sum) = (grid::xyz(), 0.0);
    for c in 0..input.shape()[2] {
        for j in 0..3 {
            for i in 0..3 {
                sum += input[[x + i, y + j, c]] * weights[[i, j, c, filter]];
            }
        }
    }
    out[[x, y, filter]] = sum;
}

#[kernel]
fn product_slices(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let [x, y] = grid::xy();
    c[y * n + x] = (0..n).map(|k| a[y * n + k] * b[k * n + x]).sum();
}

#[kernel]
fn product_views(a: View<f32, 2>, b: View<f32, 2>, mut c: ViewMut<f32, 2>) {
    let [x, y] = grid::xy();
    c[[x, y]] = a.row(y).iter().zip(b.column(x).iter()).map(|(a, b)| a * b).sum();
}

/// Makes the launch with views, or else the one with slices, from two inputs and an output.
type Form<'a> =
    &'a dyn Fn(bool, &Buffer<f32>, &Buffer<f32>, &mut Buffer<f32>) -> Result<Launch, Error>;

/// The grid has a thread for each element of the output.
fn compare(card: &Card, title: &str, lens: [usize; 2], size: [usize; 3], form: Form) -> Result {
    let inputs = [random_floats(1, lens[0]), random_floats(2, lens[1])];
    let mut contest = Contest::new(title, Clock::Device(10));
    for device in &card.devices {
        let (a, b) = (device.upload(&inputs[0])?, device.upload(&inputs[1])?);
        // Both are timed on one buffer, since where that lies can matter by a few percent.
        let (mut out, mut expected) = (device.zeros(size.iter().product())?, None);
        for (has_views, name) in [(false, ", slices"), (true, ", views")] {
            let launch = form(has_views, &a, &b, &mut out)?;
            out.fill(0.0)?;
            launch.launch(device, size)?;
            let actual = out.to_vec()?;
            check(name, &actual, expected.get_or_insert_with(|| actual.clone()), |a, b| {
                (a - b).abs() < 1e-5
            })?;
            contest.ours_as(device, name, move || launch.launch(device, size));
        }
    }
    contest.run()
}

pub fn suite(card: &Card) -> Result {
    for n in [1024, 8192, 8193] {
        compare(
            card,
            &format!("5-point stencil, {n}^2"),
            [n * n, 0],
            [n, n, 1],
            &|has_views, old, _, new| {
                Ok(if has_views {
                    heat_views(old.view([n, n])?, new.view_mut([n, n])?)
                } else {
                    heat_slices(n, n, old, new)
                })
            },
        )?;
    }
    for n in [256, 381] {
        compare(
            card,
            &format!("7-point stencil, {n}^3"),
            [n * n * n, 0],
            [n; 3],
            &|has_views, from, _, to| {
                Ok(if has_views {
                    laplace_views(from.view([n; 3])?, to.view_mut([n; 3])?)
                } else {
                    laplace_slices(n, from, to)
                })
            },
        )?;
    }
    for (n, side) in [(4096, 5), (4096, 17)] {
        let m = n + 1 - side;
        compare(
            card,
            &format!("{side} x {side} convolution, {n}^2"),
            [n * n, side * side],
            [m, m, 1],
            &|has_views, image, taps, out| {
                Ok(match has_views {
                    true => filter_views(
                        image.view([n, n])?,
                        taps.view([side, side])?,
                        out.view_mut([m, m])?,
                    ),
                    false => filter_slices(n, side, image, taps, out),
                })
            },
        )?;
    }
    let (n, channels, size) = (258, 64, [256, 256, 64]);
    compare(
        card,
        "3 x 3 convolution layer, 64 channels of 258^2",
        [n * n * channels, 9 * channels * 64],
        size,
        &|has_views, input, weights, out| {
            Ok(match has_views {
                true => layer_views(
                    input.view([n, n, channels])?,
                    weights.view([3, 3, channels, 64])?,
                    out.view_mut(size)?,
                ),
                false => layer_slices(n, channels, input, weights, out),
            })
        },
    )?;
    let n = 2048;
    compare(card, "naive product, 2048^3", [n * n; 2], [n, n, 1], &|has_views, a, b, c| {
        Ok(if has_views {
            product_views(a.view([n, n])?, b.view([n, n])?, c.view_mut([n, n])?)
        } else {
            product_slices(n, a, b, c)
        })
    })
}
