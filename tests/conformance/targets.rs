//! Variants for named targets, and inline PTX.

use kernel_runtime::module::Module;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Target};

use crate::devices::{each_device, each_fresh_device};

#[device]
fn dot4(a: u32, b: u32, sum: u32) -> u32 {
    if target::sm_80() {
        // SAFETY: it touches only registers.
        return unsafe { target::ptx("dp4a.u32.u32 $s, $0, $1, $s;", sum, (a, b)) };
    }
    let bytes = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    bytes.fold(sum, |sum, (a, b)| sum + u32::from(a) * u32::from(b))
}

#[kernel(reduce = sum)]
fn dot(x: &[u32], #[spec(default = 1)] weights: u32) -> u32 {
    dot4(x[grid::index()], weights, 0)
}

#[test]
fn every_variant_gives_the_baselines_answer() {
    let values: Vec<u32> = (0..5000u32).map(|i| i.wrapping_mul(0x0123_4567)).collect();
    let expected = values.iter().fold(0, |sum, &x| dot4(x, 0x0403_0201, sum));
    each_device(|device| {
        let launch = dot(&device.upload(&values).unwrap()).with_weights(0x0403_0201);
        assert_eq!(launch.launch(device, 5000).unwrap(), expected);
    });
    assert!(!dot::KERNEL.ptx().contains("dp4a"));
    assert!(dot::KERNEL.variants().iter().any(|variant| variant.ptx.contains("dp4a")));
}

#[kernel(group = 32)]
fn which(x: &[u32]) -> u32 {
    if target::sm_80() {
        let large = group::shared::<[u32; 20_000]>();
        large[group::thread()] = if target::sm_90a() { 3 } else { 2 };
        group::barrier();
        assert!(x[0] == 0, "tuned");
        return large[x.len()];
    }
    assert!(x[0] == 0, "portable");
    1
}

#[test]
fn a_launch_takes_the_best_target_and_reports_its_panics() {
    each_fresh_device(|device| {
        let has = |target| u32::from(device.capabilities().targets.contains(&target));
        let expected = 1 + has(Target::Sm80) + has(Target::Sm90a);
        assert_eq!(
            which(&device.upload(&[0]).unwrap()).launch_groups(device, 1).unwrap(),
            expected
        );
        let error = which(&device.upload(&[1]).unwrap()).launch_groups(device, 1).unwrap_err();
        assert!(error.to_string().ends_with(if expected > 1 { "tuned" } else { "portable" }));
        assert!(device.sync().is_err());
    });
}

#[device]
#[repr(C, align(64))]
#[derive(Clone, Copy)]
struct Aligned([u64; 2]);

#[kernel(group = 32, target = sm_80)]
fn operands(x: &[u32], whole: Aligned, y: &mut [u32], finished: &mut [bool]) {
    let (thread, stash) = (group::thread(), group::shared::<[u32; 32]>());
    // SAFETY: the addresses are those of elements, and the directive only limits registers.
    let (state, parameter) = unsafe {
        target::ptx_directive(".maxnreg ${0}", 64);
        let (from, to) = (target::address(&x[thread]), target::address(&stash[thread]) as u32);
        let text =
            ".reg .b32 t; ld.global.b32 t, [$0]; st.shared.b32 [$1], t; add.u32 $s39, $s0, ${2};";
        let state = target::ptx(text, [7u32; 40], (from, to, 100));
        (state, target::ptx("ld.param.b64 $s, [$&0+8];", 0u64, whole.0[0]))
    };
    group::barrier();
    finished[thread] =
        target::contain(|| y[thread] = stash[31 - thread] + state[39] + parameter as u32);
}

#[test]
fn a_kernel_for_one_target_runs_only_there() {
    each_fresh_device(|device| {
        let x = device.upload(&Vec::from_iter(0..32)).unwrap();
        let (mut y, mut finished) = (device.zeros(31).unwrap(), device.zeros(32).unwrap());
        let launched =
            operands(&x, Aligned([0, 1000]), &mut y, &mut finished).launch_groups(device, 1);
        if !device.capabilities().targets.contains(&Target::Sm80) {
            return assert!(matches!(launched, Err(Error::Unsupported { .. })), "{launched:?}");
        }
        assert!(device.sync().unwrap_err().to_string().ends_with("the index is 31"));
        y.clear_fault();
        finished.clear_fault();
        assert_eq!(y.to_vec().unwrap(), Vec::from_iter((0..31).map(|i| 31 - i + 1107)));
        assert_eq!(finished.to_vec().unwrap(), Vec::from_iter((0..32).map(|i| i < 31)));
    });
}

#[test]
fn a_module_keeps_each_targets_code() {
    let mut module = Module::new();
    [which::KERNEL, operands::KERNEL].into_iter().for_each(|it| module.add_kernel(it).unwrap());
    // SAFETY: the bytes have just been made.
    let module = unsafe { Module::from_bytes(&module.to_bytes().unwrap()) }.unwrap();
    each_device(|device| {
        let x = device.upload(&[0u32]).unwrap();
        let loaded = module.call("which").unwrap().arg(&x).returning::<u32>();
        assert_eq!(
            loaded.launch_groups(device, 1).unwrap(),
            which(&x).launch_groups(device, 1).unwrap()
        );
        let has_target = device.capabilities().targets.contains(&Target::Sm80);
        assert_eq!(module.check(device).is_ok(), has_target);
    });
}

#[test]
fn the_code_is_valid() {
    [dot::KERNEL, which::KERNEL, operands::KERNEL].into_iter().for_each(crate::tools::validate);
}
