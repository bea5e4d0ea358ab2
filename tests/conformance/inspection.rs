//! What `inspect` says of the code that a launch runs, and of why it is no better.

use kernel_runtime::prelude::*;
use kernel_runtime::{Inspection, Upkeep, WhyChecked, WhyUnfused};

use crate::devices::each_device;

fn reasons(inspection: &Inspection) -> Vec<Option<WhyChecked>> {
    inspection.checks.iter().map(|check| check.why).collect()
}

#[kernel]
fn product(n: usize, a: &[f32], out: &mut [f32]) {
    let [j, i] = grid::xy();
    out[i * n + j] = (0..n).map(|k| a[i * n + k] * a[k * n + j]).sum();
}

#[test]
fn a_launch_is_described_as_it_would_run() {
    each_device(|device| {
        let [a, mut out] = [(); 2].map(|()| device.zeros::<f32>(1 << 20).unwrap());
        let large = product(1024, &a, &mut out).inspect(device, [1024; 2]).unwrap();
        assert!(large.fused > 1 && large.why_unfused.is_none());
        assert!(large.checks.iter().all(|check| check.upkeep == Upkeep::Host));
        assert_eq!(reasons(&large), [None; 3]);
        assert_eq!(large.ptx, device.inspect(product::KERNEL).unwrap().ptx);
        assert!(large.ptx != product::KERNEL.ptx() && large.spirv != product::KERNEL.spirv());

        let small = product(8, &a, &mut out).inspect(device, [8; 2]).unwrap();
        assert_eq!((small.fused, small.why_unfused), (1, Some(WhyUnfused::ThisLaunch)));
        let doomed = product(2000, &a, &mut out).inspect(device, [2000; 2]).unwrap();
        assert_eq!(reasons(&doomed), [Some(WhyChecked::ThisLaunch); 3]);
        assert!(product(8, &a, &mut out).inspect(device, [0, 8]).is_err());
        device.sync().unwrap();
    });
}

#[kernel]
fn follow(links: &[u32], out: &mut [u32]) {
    let mut at = grid::index();
    while links[at] != 0 {
        at = links[at] as usize;
    }
    out[grid::index()] = at as u32;
}

#[kernel]
fn collatz(steps: &[u32], out: &mut [u32]) {
    let mut n = grid::index() + 1;
    while !n.is_multiple_of(3) {
        n = if n.is_multiple_of(2) { n / 2 + 7 } else { 3 * n + 1 };
    }
    out[grid::index()] = steps[n];
}

#[kernel]
fn scatter(stride: usize, out: &mut [u32]) {
    out[grid::index() * stride] = 1;
}

#[kernel(group = 32)]
fn first(x: &[u32]) -> u32 {
    x[group::index()]
}

#[kernel(reduce = sum)]
fn prefixes(counts: &[u32], x: &[u32]) -> u32 {
    (0..counts[grid::index()] as usize).map(|k| x[k]).sum()
}

#[test]
fn each_obstacle_is_named() {
    each_device(|device| {
        let follow = device.inspect(follow::KERNEL).unwrap();
        assert_eq!(follow.why_unfused, Some(WhyUnfused::Loop));
        assert_eq!(reasons(&follow), [Some(WhyChecked::Data), None]);
        assert!(follow.to_string().contains("tested in a loop, since it depends on loaded data"));
        let collatz = device.inspect(collatz::KERNEL).unwrap();
        assert_eq!(reasons(&collatz), [None, Some(WhyChecked::Range)]);
        assert_eq!(
            device.inspect(scatter::KERNEL).unwrap().why_unfused,
            Some(WhyUnfused::Scattered)
        );
        let prefixes = device.inspect(prefixes::KERNEL).unwrap();
        assert_eq!(prefixes.why_unfused, Some(WhyUnfused::Reduction));
        assert_eq!(reasons(&prefixes), [Some(WhyChecked::Kernel), Some(WhyChecked::Data)]);
        let first = first(&device.zeros(2).unwrap()).inspect_groups(device, 2).unwrap();
        assert_eq!(first.why_unfused, Some(WhyUnfused::Group));
    });
}
