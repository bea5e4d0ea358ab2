use std::sync::LazyLock;

use super::*;
use crate::base::{Backend, Wire};

const IR: &str = "kernel k rooted param a: value u8 param y: slice_mut u32 entry { return }";
static KERNEL: LazyLock<Kernel> = LazyLock::new(|| Kernel::from_ir(IR));

#[test]
fn arguments_that_disagree_with_the_signature_are_an_error() {
    let device = Device::new(Backend::Cpu).unwrap();
    let mut words = device.zeros::<u32>(1).unwrap();
    let mut bytes = device.zeros::<u8>(1).unwrap();
    let mut unaligned = device.zeros::<[u8; 4]>(1).unwrap();
    let first = || Arguments::new(&KERNEL).value(0u8);
    let cases = [
        (Arguments::new(&KERNEL).value([0u8; 999]).slice_mut(&mut words), "parameter `a`"),
        (first().slice_mut(&mut bytes), "passed a slice_mut of `u8`"),
        (first().slice_mut(&mut unaligned), "passed a slice_mut of `[u8; 4]`"),
        (first().slice(&words), "passed a slice of"),
        (first(), "was given 1"),
        (first().slice_mut(&mut words).value(0u8), "was given 3"),
    ];
    for (arguments, expected) in cases {
        let message = arguments.finish::<()>().launch(&device, 1).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_launch_checks_its_device_and_its_size() {
    let [device, other] = [(); 2].map(|()| Device::new(Backend::Cpu).unwrap());
    let mut y = device.zeros::<u32>(1).unwrap();
    let launch = Arguments::new(&KERNEL).value(0u8).slice_mut(&mut y).finish::<()>();
    assert!(matches!(launch.launch(&other, 0), Err(Error::WrongDevice { .. })));
    assert!(launch.launch(&device, [0, usize::MAX]).is_ok());
    for size in [[8 << 32, 1, 1], [1 << 31; 3]] {
        assert!(matches!(launch.launch(&device, size), Err(Error::GridTooLarge { .. })));
    }
}

#[test]
fn a_fault_is_reported_once_and_its_slot_serves_again() {
    const IR: &str = r#"
            kernel count rooted
            param y: slice_mut u32
            source ^here "count.rs" 7 5
            site !bounds "no element " {usize} at ^here
            entry {
              %i = grid_index x
              %len = len @y
              %inside = ult %i, %len
              check %inside else !bounds(%i)
              %old: i32 = load @y[%i * 4]
              %new = add %old, 1_i32
              store @y[%i * 4] = %new
              return
            }"#;
    static COUNT: LazyLock<Kernel> = LazyLock::new(|| Kernel::from_ir(IR));

    let device = Device::new(Backend::Cpu).unwrap();
    let mut y = device.zeros::<u32>(2).unwrap();
    let launch = Arguments::new(&COUNT).slice_mut(&mut y).finish::<()>();
    launch.launch(&device, 3).unwrap();
    y.slice_mut(1..).fill(0).unwrap();
    let expected = "kernel `count` panicked at count.rs:7:5 in thread 2: no element 2";
    assert_eq!(y.to_vec().unwrap_err().to_string(), expected);

    y.fill(0).unwrap();
    (0..5000).for_each(|_| launch.launch(&device, 2).unwrap());
    assert_eq!(y.to_vec().unwrap(), [5000; 2]);
    assert_eq!(device.sync().unwrap_err().to_string(), expected);
    device.sync().unwrap();
}

#[test]
fn the_narrow_variant_serves_only_narrow_launches() {
    assert_eq!(
        [false, true].map(|narrow| KERNEL.decoded().unwrap().best_of(0..2, |_| narrow)),
        [0, 1]
    );
}

#[test]
fn dispatches_cover_each_group_once() {
    let (decoded, groups, limit) = (KERNEL.decoded().unwrap(), [7, 4, 3], [3, 4, 2]);
    let kernel = &KernelRef::Embedded(&KERNEL);
    let job = Job {
        count: None,
        kernel,
        decoded,
        variant: 0,
        size: [56, 4, 3],
        groups,
        arguments: &[],
        group_memory: 0,
    };
    let mut visits = [[[0; 7]; 4]; 3];
    let dispatch = |block: &mut [u8], count: [u32; 3]| {
        assert!((0..3).all(|axis| (1..=limit[axis]).contains(&count[axis])));
        let first = <[u32; 3]>::decode(&block[abi::FIRST_GROUP as usize..]);
        let [x, y, z] = [0, 1, 2].map(|i| first[i] as usize..(first[i] + count[i]) as usize);
        let rows = visits[z].iter_mut().flat_map(|plane| &mut plane[y.clone()]);
        rows.flat_map(|row| &mut row[x.clone()]).for_each(|visits| *visits += 1);
        Ok(())
    };
    job.split(limit, &mut [0; 64], dispatch).unwrap();
    assert_eq!(visits, [[[1; 7]; 4]; 3]);
}
