//! Grids of every shape, elements of every kind, and parts of buffers.

use std::fmt::Debug;
use std::mem::offset_of;

use half::{bf16, f16};
use kernel_runtime::prelude::*;
use kernel_runtime::signature::{Layout, ParamKind, Primitive};
use kernel_runtime::{Element, Error, Kernel, Launch, Slice, SliceMut};

use crate::devices::{each_device, open};
use crate::oracle::Random;
use crate::tools::validate;

/// Whether a hardware thread of this kernel does the work of several.
pub fn is_fused(kernel: &Kernel) -> bool {
    kernel.variants().iter().all(|variant| variant.schedule.tile != variant.schedule.group)
}

#[kernel]
fn visit(visits: &mut [[usize; 4]]) {
    let ([x, y, z], [width, height, depth]) = (grid::xyz(), grid::size_xyz());
    let visit = &mut visits[(z * height + y) * width + x];
    *visit = [x, y, z, visit[3] + depth];
}

#[kernel]
fn number_pixels(pitch: usize, pixels: &mut [u32]) {
    let ([x, y], [width, _]) = (grid::xy(), grid::size_xy());
    pixels[y * pitch + x] += (y * width + x + 1) as u32;
}

#[kernel]
fn count_down(values: &mut [usize]) {
    values[grid::index()] += grid::size() - grid::index();
}

#[test]
fn each_thread_of_a_grid_runs_once() {
    validate(visit::KERNEL);
    // The long axes have more groups than one dispatch can.
    let sizes = [[1, 1, 1], [257, 1, 1], [33, 9, 1], [37, 5, 3], [1, 270_001, 1], [1, 1, 140_001]];
    each_device(|device| {
        for size @ [width, height, depth] in sizes {
            let len = width * height * depth;
            let mut visits = device.zeros(len + 1).unwrap();
            visit(&mut visits).launch(device, size).unwrap();
            let expected =
                (0..len).map(|i| [i % width, i / width % height, i / width / height, depth]);
            let expected: Vec<_> = expected.chain([[0; 4]]).collect();
            assert!(visits.to_vec().unwrap() == expected, "{size:?}");
        }
    });
}

#[test]
fn a_line_of_threads_stops_at_its_end() {
    validate(count_down::KERNEL);
    each_device(|device| {
        for len in [1, 2, 31, 255, 256, 257, 1023, 1025, 5000] {
            let mut values = device.zeros(len + 9).unwrap();
            count_down(&mut values).launch(device, len).unwrap();
            let expected: Vec<_> = (0..len + 9).map(|i| len.saturating_sub(i)).collect();
            assert_eq!(values.to_vec().unwrap(), expected);
        }
    });
}

#[test]
fn rows_of_any_pitch_leave_their_margins() {
    validate(number_pixels::KERNEL);
    assert!(is_fused(number_pixels::KERNEL));
    each_device(|device| {
        for (width, height, pitch) in [(1, 1, 1), (128, 8, 128), (131, 19, 133), (300, 9, 304)] {
            let mut pixels = device.zeros(pitch * height).unwrap();
            number_pixels(pitch, &mut pixels).launch(device, [width, height]).unwrap();
            let number = |x, y| if x < width { (y * width + x + 1) as u32 } else { 0 };
            let expected: Vec<_> =
                (0..pitch * height).map(|i| number(i % pitch, i / pitch)).collect();
            assert_eq!(pixels.to_vec().unwrap(), expected);
        }
    });
}

#[test]
fn no_threads_and_no_elements_are_no_error() {
    #[kernel]
    fn measure(values: &[u16], len: &mut [usize]) {
        len[0] = values.len() + values.first().map_or(100, |&first| first as usize);
    }
    validate(measure::KERNEL);
    each_device(|device| {
        let mut empty = device.zeros(0).unwrap();
        count_down(&mut empty).launch(device, 0).unwrap();
        assert!(empty.to_vec().unwrap().is_empty());

        let mut visits = device.zeros(1).unwrap();
        for size in [[0, 1, 1], [1, 0, 1], [usize::MAX, usize::MAX, 0]] {
            visit(&mut visits).launch(device, size).unwrap();
        }
        assert_eq!(visits.to_vec().unwrap(), [[0; 4]]);

        let (values, mut lens) = (device.upload(&[7, 8]).unwrap(), device.zeros(3).unwrap());
        let empty = device.zeros(0).unwrap();
        for (i, part) in [empty.slice(..), values.slice(2..), values.slice(1..)].iter().enumerate()
        {
            measure(part, &mut lens.slice_mut(i..)).launch(device, 1).unwrap();
        }
        assert_eq!(lens.to_vec().unwrap(), [100, 100, 9]);
    });
}

#[test]
fn another_devices_buffer_is_refused() {
    each_device(|device| {
        let mut foreign = open(device.backend()).zeros(1).unwrap();
        let error = count_down(&mut foreign).launch(device, 1).unwrap_err();
        assert!(matches!(error, Error::WrongDevice { .. }));
        assert!(
            error.to_string().starts_with("argument `values` of kernel `count_down`"),
            "{error}"
        );
    });
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Padded {
    small: u8,
    large: u64,
    flag: bool,
    medium: i16,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(32))]
struct Aligned {
    position: [f32; 3],
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Nested {
    flags: [bool; 3],
    aligned: Aligned,
    pair: [Padded; 2],
    last: f16,
}

fn padded(bits: u64) -> Padded {
    Padded { small: bits as u8, large: !bits, flag: bits & 256 != 0, medium: (bits >> 9) as i16 }
}

fn aligned(bits: u64) -> Aligned {
    Aligned { position: [0, 16, 32].map(|shift| (bits >> shift) as i16 as f32) }
}

fn nested(bits: u64) -> Nested {
    Nested {
        flags: [1, 2, 4].map(|mask| bits & mask != 0),
        aligned: aligned(bits),
        pair: [padded(bits), padded(bits.swap_bytes())],
        last: f16::from((bits >> 56) as i8),
    }
}

#[device]
fn stir(mut value: Nested, by: &Nested) -> Nested {
    let [first, second] = value.pair;
    value.flags = [!value.flags[2], value.flags[0] ^ by.flags[1], first.flag == by.pair[1].flag];
    value.aligned.position[first.small as usize % 3] += by.aligned.position[2];
    value.pair[0].large ^= by.pair[second.flag as usize].large;
    value.pair[1] = Padded { small: by.pair[0].small, medium: !first.medium, ..second };
    value.last += by.last;
    value
}

/// A kernel that sets `y[i]` from a value, `x[i]` and `y[i]`.
type Map<X, Y> = fn(X, &Slice<X>, &mut SliceMut<Y>) -> Launch;

/// Runs `kernel` on parts that start at each pair of `offsets`, with each of `lens`. The parts lie
/// apart in one buffer, all of which is compared.
fn check_parts<X: Element + Copy, Y: Element + Copy + Debug + PartialEq>(
    offsets: &[usize],
    lens: &[usize],
    (make_x, make_y): (impl Fn(u64) -> X, impl Fn(u64) -> Y),
    kernel: Map<X, Y>,
    on_host: impl Fn(X, X, Y) -> Y,
) {
    let (mut parts, mut end) = (Vec::new(), 0usize);
    for &len in lens {
        for &offset in offsets {
            for (from, to) in [(offset, offset), (0, offset), (offset, 0)] {
                let to = (end + 1).next_multiple_of(16) + to;
                parts.push((from..from + len, to..to + len));
                end = to + len;
            }
        }
    }
    let mut random = Random(11);
    let value = make_x(random.bits());
    let x_len = parts.iter().map(|(from, _)| from.end).max().unwrap();
    let xs: Vec<X> = (0..x_len).map(|_| make_x(random.bits())).collect();
    let ys: Vec<Y> = (0..end + 16).map(|_| make_y(random.bits())).collect();
    let mut expected = ys.clone();
    for (from, to) in parts.iter().cloned() {
        from.zip(to).for_each(|(i, j)| expected[j] = on_host(value, xs[i], ys[j]));
    }
    each_device(|device| {
        let (x, mut y) = (device.upload(&xs).unwrap(), device.upload(&ys).unwrap());
        for (from, to) in parts.iter().cloned() {
            let len = to.len();
            kernel(value, &x.slice(from), &mut y.slice_mut(to)).launch(device, len).unwrap();
        }
        for (j, (actual, expected)) in y.to_vec().unwrap().iter().zip(&expected).enumerate() {
            let part = || parts.iter().rfind(|(_, to)| to.start <= j);
            assert_eq!(actual, expected, "at {j}, in or after {:?}", part());
        }
    });
}

macro_rules! elements {
    ($($test:ident: $element:ty = $make:expr;)*) => {$(
        /// The element passes as a value, out of a slice and into one.
        #[test]
        fn $test() {
            #[kernel]
            fn place(value: $element, x: &[$element], y: &mut [$element]) {
                let i = grid::index();
                let old = x[i];
                y[i] = if i + 1 == grid::size() { value } else { old };
            }
            validate(place::KERNEL);
            let (make, mut random): (fn(u64) -> $element, _) = ($make, Random(13));
            let values: Vec<_> = (0..70).map(|_| make(random.bits())).collect();
            each_device(|device| {
                for start in [0, 1] {
                    let x = device.upload(&values).unwrap();
                    let mut y = device.upload(&[values[3]; 70]).unwrap();
                    let launch = place(values[0], &x.slice(start..), &mut y.slice_mut(start..));
                    launch.launch(device, 67 - start).unwrap();
                    let expected =
                        [&[values[3]][..start], &values[start..66], &values[..1], &[values[3]; 3]];
                    assert_eq!(y.to_vec().unwrap(), expected.concat());
                }
            });
        }
    )*};
}

elements! {
    passes_bool: bool = |bits| bits % 2 == 1;
    passes_u8: u8 = |bits| bits as _;
    passes_u16: u16 = |bits| bits as _;
    passes_u32: u32 = |bits| bits as _;
    passes_u64: u64 = |bits| bits;
    passes_usize: usize = |bits| bits as _;
    passes_i8: i8 = |bits| bits as _;
    passes_i16: i16 = |bits| bits as _;
    passes_i32: i32 = |bits| bits as _;
    passes_i64: i64 = |bits| bits as _;
    passes_isize: isize = |bits| bits as _;
    passes_f16: f16 = |bits| f16::from_bits(bits as u16 & !0x4000);
    passes_bf16: bf16 = |bits| bf16::from_bits(bits as u16 & !0x4000);
    passes_f32: f32 = |bits| bits as i64 as _;
    passes_f64: f64 = |bits| bits as i64 as _;
    passes_an_array_of_odd_size: [u8; 3] = pixel;
    passes_an_array_past_the_push_constants: [[u16; 9]; 8] = |bits| {
        std::array::from_fn(|i| std::array::from_fn(|j| bits.rotate_left((i * 9 + j) as u32) as u16))
    };
    passes_a_padded_struct: Padded = padded;
    passes_an_over_aligned_struct: Aligned = aligned;
    passes_a_nested_struct: Nested = nested;
}

#[test]
fn fields_are_where_rustc_puts_them() {
    #[kernel]
    fn stir_each(by: Nested, x: &[Nested], y: &mut [Nested]) {
        let i = grid::index();
        y[i] = stir(stir(y[i], &by), &x[i]);
    }
    validate(stir_each::KERNEL);
    let on_host = |by, x, y| stir(stir(y, &by), &x);
    check_parts(&[1], &[50], (nested, nested), |by, x, y| stir_each(by, x, y), on_host);
}

macro_rules! fused {
    ($($test:ident: |$a:ident, $x:ident: $from:ty, $y:ident: $to:ty| $result:expr, $makers:expr;)*) => {$(
        #[test]
        fn $test() {
            #[kernel]
            fn map($a: $from, xs: &[$from], ys: &mut [$to]) {
                let i = grid::index();
                let ($x, $y) = (xs[i], ys[i]);
                ys[i] = $result;
            }
            validate(map::KERNEL);
            assert!(is_fused(map::KERNEL));
            let tile = map::KERNEL.variants()[0].schedule.tile[0] as usize;
            let kernel: Map<$from, $to> = |a, x, y| map(a, x, y);
            let on_host = |$a: $from, $x: $from, $y: $to| $result;
            let offsets: Vec<_> = (0..=16).collect();
            check_parts(&offsets, &[1, 2, 3, 5, 15, 16, 17, 33, 67], $makers, kernel, on_host);
            check_parts(&[0, 1, 3], &[tile - 1, tile, 2 * tile + 1], $makers, kernel, on_host);
        }
    )*};
}

fused! {
    parts_of_bytes_are_fused: |a, x: u8, y: u8| x.saturating_add(a) ^ y,
        (|bits| bits as u8, |bits| bits as u8);
    parts_of_floats_are_fused: |a, x: f32, y: f32| y + a * x,
        (|bits| bits as i32 as f32, |bits| bits as i64 as f32);
    parts_of_two_widths_are_fused: |a, x: i16, y: i64| y ^ (a as i64 * x as i64),
        (|bits| bits as i16, |bits| bits as i64);
    parts_of_bools_are_fused: |a, x: u32, y: bool| y != (x < a),
        (|bits| bits as u32, |bits| bits % 2 == 1);
    parts_of_pixels_are_fused: |a, x: [u8; 3], y: [u8; 3]| [x[2], y[0] ^ a[1], x[0] & y[2]],
        (pixel, pixel);
}

fn pixel(bits: u64) -> [u8; 3] {
    [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]
}

#[kernel]
fn stamp(marker: &[[u8; 0]], values: &mut [u32]) {
    let i = grid::index();
    values[i] += (i + marker.len() % 1000) as u32;
}

#[test]
fn the_narrow_and_the_general_variant_agree() {
    validate(stamp::KERNEL);
    let narrow: Vec<_> = stamp::KERNEL.variants().iter().map(|it| it.schedule.narrow).collect();
    assert_eq!(narrow[..2], [false, true]);
    each_device(|device| {
        // A slice past 2^31 elements takes the general variant, even if they have no size.
        for len in [5, 1 << 31, (1 << 31) + 1, (1 << 40) + 3] {
            let (marker, mut values) = (device.zeros(len).unwrap(), device.zeros(3001).unwrap());
            stamp(&marker, &mut values).launch(device, 3001).unwrap();
            let expected: Vec<_> = (0..3001).map(|i| (i + len % 1000) as u32).collect();
            assert_eq!(values.to_vec().unwrap(), expected);
        }
    });
}

#[test]
fn positions_and_offsets_pass_32_bits_on_a_gpu() {
    #[kernel]
    fn hash_positions(bytes: &mut [u8]) {
        let i = grid::index();
        bytes[i] = (i ^ i >> 13 ^ i >> 28) as u8;
    }
    validate(hash_positions::KERNEL);
    each_device(|device| {
        let capabilities = device.capabilities();
        // Elsewhere, billions of threads would take minutes.
        let len = if capabilities.gpu { (1 << 32) + 5001 } else { 20_001 };
        let len = len.min(capabilities.max_buffer_size).min(capabilities.memory / 4) as usize;
        let mut bytes = device.zeros(len).unwrap();
        hash_positions(&mut bytes).launch(device, len).unwrap();
        for start in [0, (1 << 31) - 5000, len - 10_000].map(|start| start.min(len - 10_000)) {
            let window = start..start + 10_000;
            let expected: Vec<_> = window.clone().map(|i| (i ^ i >> 13 ^ i >> 28) as u8).collect();
            assert!(bytes.slice(window).to_vec().unwrap() == expected, "from {start}");
        }
    });
}

#[test]
fn the_signature_gives_names_kinds_and_rustcs_layouts() {
    #[kernel]
    fn describe(scale: u8, from: &[Padded], to: &mut [[u64; 2]]) {
        to[0][1] = from[0].large * scale as u64;
    }
    validate(describe::KERNEL);
    assert_eq!(describe::KERNEL.name(), "describe");
    let [scale, from, to] = describe::KERNEL.signature().params() else { panic!("not three") };
    assert_eq!(
        [scale, from, to].map(|param| (param.name.as_str(), param.kind)),
        [("scale", ParamKind::Value), ("from", ParamKind::Slice), ("to", ParamKind::SliceMut)]
    );
    assert_eq!(scale.layout, Layout::Primitive(Primitive::U8));
    assert_eq!(to.layout, Layout::Array(Box::new(Layout::Primitive(Primitive::U64)), 2));

    let Layout::Struct(layout) = &from.layout else { panic!("{:?}", from.layout) };
    assert_eq!(layout.size as usize, size_of::<Padded>());
    assert_eq!(layout.align as usize, align_of::<Padded>());
    let fields = layout.fields.iter().map(|field| (field.name.as_str(), field.offset as usize));
    let expected = [
        ("small", offset_of!(Padded, small)),
        ("large", offset_of!(Padded, large)),
        ("flag", offset_of!(Padded, flag)),
        ("medium", offset_of!(Padded, medium)),
    ];
    assert_eq!(fields.collect::<Vec<_>>(), expected);
}
