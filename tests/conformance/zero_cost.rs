//! An iterator chain compiles to the same loop as the indexed form.

use kernel_runtime::Kernel;
use kernel_runtime::prelude::*;

use crate::devices::each_device;

/// The names of the operations inside a kernel's loops, in alphabetical order.
fn loop_operations(kernel: &Kernel) -> Vec<&str> {
    let (mut operations, mut loop_indent) = (Vec::new(), None);
    for line in kernel.ir().lines() {
        let indent = line.len() - line.trim_start().len();
        let computed = line.trim_start().strip_prefix('%').and_then(|line| line.split_once("= "));
        let name =
            computed.map_or(line, |parts| parts.1).split_whitespace().next().unwrap_or_default();
        loop_indent =
            loop_indent.filter(|&outer| indent > outer).or((name == "loop").then_some(indent));
        if loop_indent.is_some() && !matches!(name, "}" | "break") {
            operations.push(name);
        }
    }
    operations.sort_unstable();
    operations
}

macro_rules! same_loop {
    ($($name:ident($x:ident, $y:ident): $chain:expr, $indexed:expr;)*) => {$(
        #[test]
        #[allow(clippy::needless_range_loop, clippy::manual_memcpy)]
        fn $name() {
            #[kernel]
            fn chain($x: &[u32], $y: &[u32], out: &mut [u32]) {
                let _ = $y;
                out[0] = $chain;
            }
            #[kernel]
            fn indexed($x: &[u32], $y: &[u32], out: &mut [u32]) {
                let _ = $y;
                out[0] = $indexed;
            }
            assert_eq!(loop_operations(chain::KERNEL), loop_operations(indexed::KERNEL), "{}", chain::KERNEL.ir());
            let ($x, $y) = (&[3, 14, 15, 92, 65, 35, 8][..], &[2, 71, 82, 81, 8][..]);
            each_device(|device| {
                let (x, y, mut out) = (device.upload($x).unwrap(), device.upload($y).unwrap(), device.zeros(1).unwrap());
                chain(&x, &y, &mut out).launch(device, 1).unwrap();
                assert_eq!(out.to_vec().unwrap(), [$indexed]);
            });
        }
    )*};
}

same_loop! {
    sum(x, y): x.iter().copied().sum(), {
        let (mut sum, mut i) = (0, 0);
        while i < x.len() {
            sum += x[i];
            i += 1;
        }
        sum
    };
    zip_and_map(x, y): x.iter().zip(y).map(|(a, b)| a * b).sum(), {
        let mut sum = 0;
        for i in 0..x.len().min(y.len()) {
            sum += x[i] * y[i];
        }
        sum
    };
    enumerate_and_fold(x, y): x.iter().enumerate().fold(0, |sum, (i, a)| sum + i as u32 * a), {
        let mut sum = 0;
        for i in 0..x.len() {
            sum += i as u32 * x[i];
        }
        sum
    };
    filter(x, y): x.iter().filter(|&&a| a > 10).map(|a| a + 1).sum(), {
        let mut sum = 0;
        for i in 0..x.len() {
            if x[i] > 10 {
                sum += x[i] + 1;
            }
        }
        sum
    };
    reverse(x, y): x.iter().rev().fold(0, |sum, a| sum * 3 + a), {
        let mut sum = 0;
        for i in (0..x.len()).rev() {
            sum = sum * 3 + x[i];
        }
        sum
    };
    skip_and_take(x, y): x.iter().skip(1).take(y.len()).sum(), {
        let mut sum = 0;
        for i in 1..x.len().min(y.len() + 1) {
            sum += x[i];
        }
        sum
    };
}
