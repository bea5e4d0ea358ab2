//! `println!` and its kin, against `format!`.

use std::sync::{Arc, Mutex};

use glam::{BVec3, IVec2, Mat3, Quat, Vec3};
use half::{bf16, f16};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, OutputStream};

use crate::devices::{each_backend, each_fresh_device, open};

/// Gives a function that takes what the device has printed so far: standard output, then errors.
fn capture(device: &Device) -> impl Fn() -> [String; 2] + use<> {
    let texts = Arc::new(Mutex::new([String::new(), String::new()]));
    let sink = Arc::clone(&texts);
    device.redirect_output(move |stream, text| {
        sink.lock().unwrap()[usize::from(stream == OutputStream::Stderr)].push_str(text)
    });
    move || std::mem::take(&mut texts.lock().unwrap())
}

#[device]
#[derive(Debug)]
struct Point {
    x: f32,
    near: Option<i8>,
}

#[kernel]
fn show(x: &[f32], wide: u64) {
    let i = grid::index();
    let point = Point { x: x[i], near: (i > 0).then_some(-(i as i8)) };
    print!("{i}: {} {:?} {:.3} ", x[i], x[i], x[i] as f64);
    println!("{wide:#x} {point:?} {:?} {{}}", (i == 1, 'é', "text"));
    println!("{:?} {:.1?} {:?}", &x[..i], [x[i]; 20], [Some(i), None]);
    println!();
    eprintln!("from {i}");
}

#[test]
fn values_print_as_format_prints_them() {
    let (x, wide) = ([1.0f32, -0.1, 1e20, f32::INFINITY], u64::MAX - 5);
    let mut expected = [String::new(), String::new()];
    for i in 0..x.len() {
        let point = Point { x: x[i], near: (i > 0).then_some(-(i as i8)) };
        expected[0] += &format!("{i}: {} {:?} {:.3} ", point.x, point.x, f64::from(point.x));
        expected[0] += &format!("{wide:#x} {point:?} {:?} {{}}\n", (i == 1, 'é', "text"));
        expected[0] += &format!("{:?} {:.1?} {:?}\n\n", &x[..i], [x[i]; 20], [Some(i), None]);
        expected[1] += &format!("from {i}\n");
        assert_eq!(point.near.is_some(), i > 0);
    }
    crate::tools::validate(show::KERNEL);
    each_fresh_device(|device| {
        let printed = capture(device);
        show(&device.upload(&x).unwrap(), wide).launch(device, x.len()).unwrap();
        device.sync().unwrap();
        assert_eq!(printed(), expected);
    });
}

#[kernel]
fn table(x: &[f32], n: &[i16]) {
    let (x, n) = (x[grid::index()], n[grid::index()]);
    let (letter, sign) = (if n < 0 { '\n' } else { 'ß' }, if n < 0 { "négatif" } else { "" });
    println!("{x:9.2} {x:<+9} {x:*^10?} {x:08.1} {x:e} {x:12.2e} {:5?}", [x, x]);
    println!(
        "{n:-4} {n:}>4} {n:-<4} {n:<4} {n:+05} {n:#06x} {n:>#20b} {n:e} {:^7} {:3}",
        n < 0,
        "a"
    );
    println!("{letter:3} {letter:?} {sign} {sign:?} {:.2}", "abc");
}

#[test]
fn widths_flags_and_strings_print_as_format_prints_them() {
    let (x, n) = ([0.25f32, -1234.5, f32::NAN, f32::NEG_INFINITY], [0i16, -7, 1200, i16::MIN]);
    let rows = x.into_iter().zip(n).map(|(x, n)| {
        let (letter, sign) = (if n < 0 { '\n' } else { 'ß' }, if n < 0 { "négatif" } else { "" });
        format!("{x:9.2} {x:<+9} {x:*^10?} {x:08.1} {x:e} {x:12.2e} {:5?}\n", [x, x])
            + &format!(
                "{n:-4} {n:}>4} {n:-<4} {n:<4} {n:+05} {n:#06x} {n:>#20b} {n:e} {:^7} {:3}\n",
                n < 0,
                "a"
            )
            + &format!("{letter:3} {letter:?} {sign} {sign:?} {:.2}\n", "abc")
    });
    let expected = [rows.collect(), String::new()];
    each_fresh_device(|device| {
        let printed = capture(device);
        table(&device.upload(&x).unwrap(), &device.upload(&n).unwrap()).launch(device, 4).unwrap();
        device.sync().unwrap();
        assert_eq!(printed(), expected);
    });
}

/// Declares tests that a kernel prints what `format!` gives for the same arguments.
macro_rules! same_text {
    ($($name:ident($x:ident): $($args:expr),+;)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn print(inputs: &[u64]) {
                let $x = inputs[grid::index()];
                println!($($args),+);
            }
            let inputs = [0, 1, 2, 3, 0x180, 1 << 63, u64::MAX];
            let expected = [inputs.map(|$x| format!($($args),+) + "\n").concat(), String::new()];
            crate::tools::validate(print::KERNEL);
            each_fresh_device(|device| {
                let printed = capture(device);
                print(&device.upload(&inputs).unwrap()).launch(device, inputs.len()).unwrap();
                device.sync().unwrap();
                assert_eq!(printed(), expected);
            });
        }
    )*};
}

same_text! {
    wide_integers(x):
        "{0} {0:#X} {0:b} {0:.2e} {0:*^45?} {1} {1:x} {1:+044} {1:e} {2:?}",
        x as u128 * x as u128, -(x as i128) << 63, [Some(x as i128), None];
    errors(x):
        "{0} {0:?} {1:>45} {1:?} {2} {2:?} {3:.9} {3:?} {4} {4:?} {5} {5:?}",
        u8::try_from(x | 256).unwrap_err(),
        ["", "x", "999", "-999"][x as usize % 4].parse::<i8>().unwrap_err(),
        str::from_utf8(&[b'a', 0xf0, 0x9f, x as u8][..2 + x as usize % 2]).unwrap_err(),
        "x".parse::<bool>().unwrap_err(),
        char::try_from(x as u32 | 1 << 30).unwrap_err(),
        <[u8; 2]>::try_from(&[x as u8][..]).unwrap_err();
    wrappers(x):
        "{:#x} {:4?} {:?} {:?} {:?} {:?} {:4?}",
        std::num::Wrapping(x), std::num::Saturating(x as i8), std::num::NonZero::new(x),
        std::cmp::Reverse(x.cmp(&2)), std::cell::Cell::new(x), std::marker::PhantomData::<[u8; 2]>,
        ();
    ranges(x):
        "{:?} {:3?}",
        (x..7, x.., ..x, ..=x, ..), { let mut range = 0..=2; range.nth(x as usize); range };
    text(x):
        "{:?} {}",
        ["a\n\"'é", "\u{301}\\", ""][x as usize % 3], ['a', 'ß', 'ﬃ'][x as usize % 3].to_uppercase();
    halves(x):
        "{0:8.2} {0:?} {0:#06x} {0:12e} {1:+} {1:b}",
        f16::from_bits(x as u16), bf16::from_f32(x as f32);
    vectors(x):
        "{0} {0:9.1} {0:5.1?} {1} {1:?} {2:.1} {2:?} {3} {3:?} {4:.1} {4:?}",
        Vec3::splat(x as f32), IVec2::new(x as i32, -1), BVec3::new(x > 1, true, false),
        Quat::IDENTITY, Mat3::IDENTITY * x as f32;
    transforms(x):
        "{0:.1} {0:?} {1:?}", glam::Affine2::from_scale(glam::Vec2::splat(x as f32)), glam::EulerRot::ZXZEx;
    complex_numbers(x):
        "{0} {0:.2} {0:?} {1} {2}",
        num_complex::c32(-0.5, 1.0 - x as f32), num_complex::Complex::new(3, x as i8 / -2), num_complex::c64(1.0, -0.0);
}

#[kernel]
fn count(launch: usize) {
    let [x, y] = grid::xy();
    println!("{launch} {x} {y}");
}

#[test]
fn output_is_in_the_order_of_launches_and_then_of_threads() {
    each_backend(|backend| {
        let device = open(backend);
        let printed = capture(&device);
        (0..40).for_each(|launch| count(launch).launch(&device, [70, 9]).unwrap());
        // Closing the device waits for it.
        drop(device);
        let expected = (0..40 * 630).map(|n| format!("{} {} {}\n", n / 630, n % 70, n % 630 / 70));
        assert!(printed() == [expected.collect(), String::new()]);
    });
}

#[test]
fn a_full_buffer_says_so_and_the_next_launch_prints_again() {
    each_fresh_device(|device| {
        let printed = capture(device);
        count(0).launch(device, [1000, 150]).unwrap();
        count(1).launch(device, [1, 1]).unwrap();
        device.sync().unwrap();
        let [output, errors] = printed();
        // A message of three values takes 40 bytes.
        assert_eq!(output.lines().count(), (4usize << 20).div_ceil(40) + 1);
        assert!(output.ends_with("\n1 0 0\n"));
        assert!(errors.starts_with("kernel `count` overflowed its 4 MiB print buffer"), "{errors}");
    });
}

#[kernel(group = 4)]
fn prints_then_panics(y: &mut [u32]) {
    let t = group::thread();
    print!("{t}");
    group::barrier();
    y[t] = 1;
}

#[test]
fn what_was_printed_before_a_panic_is_kept() {
    each_fresh_device(|device| {
        let (printed, mut y) = (capture(device), device.zeros(3).unwrap());
        prints_then_panics(&mut y).launch_groups(device, 1).unwrap();
        assert!(matches!(y.to_vec(), Err(Error::Fault(_))));
        assert_eq!(printed(), ["0123", ""]);
    });
}
