//! A kernel's panic against the same panic on the host, and the buffers that it poisons.

use std::cell::RefCell;
use std::fmt::Debug;
use std::panic::{self, UnwindSafe};
use std::sync::Once;

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Fault, Launch};

use crate::devices::each_fresh_device;
use crate::launches::is_fused;
use crate::tools::validate;

/// A panic's message, file and line.
type Panic = (String, String, u32);

/// The panic that rustc's code for `work` raises, if any.
fn on_host<T>(work: impl FnOnce() -> T + UnwindSafe) -> Result<T, Panic> {
    thread_local! {
        /// Is `Some` while this thread expects a panic.
        static CAUGHT: RefCell<Option<Option<Panic>>> = const { RefCell::new(None) };
    }
    static HOOK: Once = Once::new();

    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            CAUGHT.with_borrow_mut(|caught| match (caught, info.location()) {
                (Some(caught), Some(at)) => {
                    let message = info.payload_as_str().unwrap_or_default().to_owned();
                    *caught = Some((message, at.file().to_owned(), at.line()));
                }
                _ => usual(info),
            })
        }));
    });
    CAUGHT.set(Some(None));
    let (result, caught) = (panic::catch_unwind(work), CAUGHT.take());
    result.map_err(|_| caught.flatten().expect("the hook saw the panic"))
}

#[track_caller]
fn fault_of<T: Debug>(result: Result<T, Error>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, not {other:?}"),
    }
}

fn panic_of(fault: &Fault) -> Panic {
    (fault.message.clone(), fault.file.clone(), fault.line)
}

#[device]
mod mistakes {
    pub fn index(x: i32) -> i32 {
        [10, 20, 30][x as usize]
    }

    pub fn divide(x: i32) -> i32 {
        i32::MIN / x
    }

    pub fn assert(x: i32) -> i32 {
        assert!(x > 0, "{x} is not positive");
        x
    }

    /// Each message has the line of the call, and the variables that hygiene gives it.
    pub fn assert_in_a_macro(x: i32) -> i32 {
        macro_rules! check {
            ($value:expr, $message:literal) => {
                let x = $value * 2;
                assert!($value * 2 != -8 || [x].contains(&-1));
                assert!(x != 0, "{x} from {}", stringify!($value));
                assert!(x > 0, $message);
            };
        }
        check!(x + 1, "{x} is too small");
        x
    }

    pub fn unwrap(x: i32) -> i32 {
        x.checked_add(7).unwrap()
    }

    trait Digit {
        #[track_caller]
        fn digit(self) -> i32;
    }

    impl Digit for i32 {
        fn digit(self) -> i32 {
            [0, 1, 2][self as usize]
        }
    }

    #[track_caller]
    fn tracked(x: i32) -> i32 {
        let in_closure = || assert!(x != 3);
        in_closure();
        assert!(x != 4);
        unwrap(x) + x.checked_sub(1).unwrap() + x.digit()
    }

    /// `x` chooses a panic that is reported here, or one in a closure or a function that does not pass it on.
    pub fn track_caller(x: i32) -> i32 {
        tracked(x) + 1
    }

    struct Table([i32; 2]);

    impl core::ops::Index<i32> for Table {
        type Output = i32;

        fn index(&self, at: i32) -> &i32 {
            &self.0[at as usize]
        }
    }

    /// `Index` tracks its caller without being told to, and a pointer has none to pass on.
    pub fn track_implicitly(x: i32) -> i32 {
        let pointer: fn(i32) -> i32 = tracked;
        if x == 4 { pointer(x) } else { Table([5, 6])[x] }
    }

    /// `x` chooses a condition that rustc prints otherwise than it is written.
    #[rustfmt::skip]
    pub fn quote_conditions(x: i32) -> i32 {
        #[derive(PartialEq)]
        struct Pair { first: i32, second: i32 }
        let (a_rather_long_name, first) = (x, 0);
        match x {
            2 => assert!(![x,5].contains(&2)&&size_of::<u32>()==4),
            3 => assert!(a_rather_long_name + a_rather_long_name + a_rather_long_name > 1000 && a_rather_long_name < 7),
            4 => assert!([x].iter().all(|&it| { let sum=it+a_rather_long_name+a_rather_long_name; sum>a_rather_long_name*9 })),
            5 => assert!(match x { 1 => true, 2 if first<x => {first==x} _ => matches!(x, 7..=9) }),
            6 => assert!(if let Some(it)=x.checked_sub(a_rather_long_name) { it>a_rather_long_name } else { x<first }),
            7 => assert!(Pair{first,second:a_rather_long_name+a_rather_long_name+a_rather_long_name+1}==Pair{first,second:x}),
            _ => {}
        }
        x
    }

    /// `x` holds the two ends, and whether the range includes the second. From 200 on it has been run through.
    pub fn slice_text(x: i32) -> i32 {
        let (text, start, end) = ("aé€b", (x / 10 % 10) as usize, (x % 10) as usize);
        let mut inclusive = start..=end;
        if x >= 200 {
            inclusive.by_ref().for_each(drop);
        }
        (if x < 100 { &text[start..end] } else { &text[inclusive] }).len() as i32
    }

    fn clone_fewer<T: Clone>(item: T) -> i32 {
        [item.clone(), item.clone()].clone_from_slice(&[item]);
        0
    }

    /// `x` chooses a type, by which std chooses the message.
    pub fn specialised(x: i32) -> i32 {
        let positive = |x: i32| core::num::NonZero::new(x).unwrap();
        match x {
            2 => clone_fewer(x),
            3 => clone_fewer((Some(Day::Mon), [positive(x)], move || x)),
            4 => clone_fewer(core::num::Wrapping(x)),
            5 => clone_fewer((x, (0..x).map(|it| it + 1))),
            6 => 'a'.clamp('z', x as u8 as char) as i32,
            7 => positive(1).clamp(positive(x), positive(2)).get(),
            8 => true.clamp(x > 0, false) as i32,
            _ => 'a'.clamp('b', 'c') as i32,
        }
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Day {
        Mon,
        Tue,
        Wed,
        Thu,
        Fri,
        Sat,
        Sun,
    }

    /// `x` chooses a message whose values are not plain numbers.
    pub fn describe(x: i32) -> i32 {
        let (odd, text) = (x as usize % 2, ["", "-é\n"][x as usize % 2]);
        let days = [Day::Mon, Day::Tue, Day::Wed, Day::Thu, Day::Fri, Day::Sat, Day::Sun];
        match x / 2 {
            1 => assert_eq!((x as u128) << 100, 1, "{:x}", -(x as i128)),
            2 => _ = text.parse::<u8>().expect(text),
            3 => panic!("{} {text:>5}", u8::try_from(-x).unwrap_err()),
            4 => _ = x.checked_div(0).ok_or(text).unwrap(),
            5 => assert_eq!(&[1.5f32, 2.0, -3.0][odd..], &[x as f32, 0.0][..odd]),
            6 => assert_eq!([x as u8; 32], [0; 32]),
            7 => assert_eq!((days[odd], odd..3), (days[odd + 5], 0..odd)),
            8 => _ = &text[2..],
            _ => {}
        }
        x
    }

    /// `x` chooses the width, the operator and the divisor.
    pub fn divide_at_each_width(x: i32) -> i32 {
        let by = x / 16 - 2;
        match x % 16 {
            0 => (i8::MIN / by as i8) as i32,
            1 => (i8::MIN % by as i8) as i32,
            2 => (i16::MIN / by as i16) as i32,
            3 => (i16::MIN % by as i16) as i32,
            4 => i32::MIN / by,
            5 => i32::MIN % by,
            6 => (i64::MIN / by as i64) as i32,
            7 => (i64::MIN % by as i64) as i32,
            8 => (u8::MAX / by as u8) as i32,
            9 => (u8::MAX % by as u8) as i32,
            10 => (u16::MAX / by as u16) as i32,
            11 => (u16::MAX % by as u16) as i32,
            12 => (u32::MAX / by as u32) as i32,
            13 => (u32::MAX % by as u32) as i32,
            14 => (u64::MAX / by as u64) as i32,
            _ => (u64::MAX % by as u64) as i32,
        }
    }
}

/// Gives one thread each of `suspects` in turn, and the others a 1.
fn check_threads(
    suspects: &[i32],
    kernel: impl Fn(&Buffer<i32>, &mut Buffer<i32>) -> Launch,
    function: fn(i32) -> i32,
) {
    const LEN: usize = 1103;
    assert!(suspects.iter().any(|&x| on_host(|| function(x)).is_err()));
    each_fresh_device(|device| {
        for (&suspect, thread) in suspects.iter().zip([1030, LEN - 1, 0].into_iter().cycle()) {
            let mut x = device.upload(&[1; LEN]).unwrap();
            x.slice_mut(thread..=thread).fill(suspect).unwrap();
            let mut y = device.zeros(LEN).unwrap();
            kernel(&x, &mut y).launch(device, LEN).unwrap();
            match on_host(|| function(suspect)) {
                Ok(expected) => assert_eq!(y.to_vec().unwrap()[thread], expected),
                Err(expected) => {
                    let fault = fault_of(device.sync());
                    assert_eq!((panic_of(&fault), fault.thread), (expected, [thread, 0, 0]));
                }
            }

            x.fill(1).unwrap();
            y.fill(0).unwrap();
            kernel(&x, &mut y).launch(device, LEN).unwrap();
            assert_eq!(y.to_vec().unwrap(), [function(1); LEN]);
            device.sync().unwrap();
        }
    });
}

macro_rules! mistakes {
    ($($test:ident: $function:ident, $suspects:expr;)*) => {$(
        #[test]
        fn $test() {
            #[kernel]
            fn fused(x: &[i32], y: &mut [i32]) {
                let i = grid::index();
                y[i] = mistakes::$function(x[i]);
            }
            #[kernel]
            fn unfused(mask: usize, x: &[i32], y: &mut [i32]) {
                let i = grid::index() & mask;
                y[i] = mistakes::$function(x[i]);
            }
            [fused::KERNEL, unfused::KERNEL].into_iter().for_each(validate);
            assert!(is_fused(fused::KERNEL) && !is_fused(unfused::KERNEL));
            check_threads(&$suspects, |x, y| fused(x, y), mistakes::$function);
            check_threads(&$suspects, |x, y| unfused(!0, x, y), mistakes::$function);
        }
    )*};
}

mistakes! {
    an_index_out_of_bounds_faults: index, [3, -1, i32::MAX, 2];
    a_division_faults: divide, [0, -1, 0, -2];
    an_assertion_faults: assert, [0, -5, i32::MIN, 9];
    an_assertion_in_a_macro_faults: assert_in_a_macro, [-5, -1, -9, 9];
    an_unwrap_faults: unwrap, [i32::MAX, i32::MAX - 6, i32::MAX, i32::MAX - 7];
}

#[test]
fn division_faults_at_each_width() {
    #[kernel]
    fn divide(x: &[i32], y: &mut [i32]) {
        let i = grid::index();
        y[i] = mistakes::divide_at_each_width(x[i]);
    }
    validate(divide::KERNEL);
    let suspects: Vec<_> = (16..48).collect();
    check_threads(&suspects, divide, mistakes::divide_at_each_width);
}

#[test]
fn a_tracked_panic_has_its_callers_line() {
    #[kernel]
    fn call(x: &[i32], y: &mut [i32]) {
        let i = grid::index();
        y[i] = mistakes::track_caller(x[i]);
    }
    check_threads(&[3, 4, 5, i32::MIN, i32::MAX], call, mistakes::track_caller);
}

#[test]
fn an_index_is_tracked_and_a_pointer_is_not() {
    #[kernel]
    fn call(x: &[i32], y: &mut [i32]) {
        let i = grid::index();
        y[i] = mistakes::track_implicitly(x[i]);
    }
    check_threads(&[0, 2, 4], call, mistakes::track_implicitly);
}

#[test]
fn an_assertion_quotes_its_condition_as_rustc_does() {
    #[kernel]
    fn call(x: &[i32], y: &mut [i32]) {
        let i = grid::index();
        y[i] = mistakes::quote_conditions(x[i]);
    }
    check_threads(&[2, 3, 4, 5, 6, 7], call, mistakes::quote_conditions);
}

#[test]
fn slicing_text_faults() {
    #[kernel]
    fn slice(x: &[i32], y: &mut [i32]) {
        let i = grid::index();
        y[i] = mistakes::slice_text(x[i]);
    }
    validate(slice::KERNEL);
    let suspects = [99, 9, 31, 23, 14, 15, 42, 36, 107, 199, 103, 106, 131, 127, 202, 201];
    check_threads(&suspects, slice, mistakes::slice_text);
}

#[test]
fn a_message_depends_on_the_type_where_stds_does() {
    #[kernel]
    fn call(x: i32) {
        mistakes::specialised(x);
    }
    validate(call::KERNEL);
    each_fresh_device(|device| {
        for x in 2..=8 {
            // The host gives some of these a line of std's.
            let (expected, ..) = on_host(|| mistakes::specialised(x)).unwrap_err();
            call(x).launch(device, 1).unwrap();
            assert_eq!(fault_of(device.sync()).message, expected);
        }
    });
}

#[test]
fn messages_show_wide_integers_errors_text_and_slices() {
    #[kernel]
    fn describe(x: &[i32], y: &mut [i32]) {
        let i = grid::index();
        y[i] = mistakes::describe(x[i]);
    }
    validate(describe::KERNEL);
    check_threads(&(2..18).collect::<Vec<_>>(), describe, mistakes::describe);
}

#[device]
fn double_one(i: usize, x: &[u32], y: &mut [u32]) {
    let value = x[i];
    y[i] = 2 * value;
}

#[kernel]
fn double(x: &[u32], y: &mut [u32]) {
    double_one(grid::index(), x, y);
}

#[test]
fn threads_past_the_end_of_a_part_fault_and_touch_nothing() {
    validate(double::KERNEL);
    assert!(is_fused(double::KERNEL));
    each_fresh_device(|device| {
        let x = device.upload(&[1; 3000]).unwrap();
        let cases = [(0, 0, 1), (3, 9, 4), (9, 3, 4), (1026, 1026, 1027), (2000, 1025, 2000)];
        for (x_len, y_len, threads) in cases {
            let mut y = device.upload(&[7; 3000]).unwrap();
            double(&x.slice(..x_len), &mut y.slice_mut(..y_len)).launch(device, threads).unwrap();
            let fault = fault_of(device.sync());
            let [thread, 0, 0] = fault.thread else { panic!("{fault}") };
            let expected = on_host(|| double_one(thread, &vec![1; x_len], &mut vec![7; y_len]));
            assert_eq!(Err(panic_of(&fault)), expected);
            assert!(thread < threads && fault.kernel == "double", "{fault}");

            y.clear_fault();
            let untouched = y.slice(x_len.min(y_len)..).to_vec().unwrap();
            assert!(untouched.iter().all(|&value| value == 7));
        }
    });
}

#[test]
fn a_fault_names_its_thread_on_each_axis() {
    #[kernel]
    fn object_at(place: [usize; 3]) {
        assert!(grid::xyz() != place);
    }
    validate(object_at::KERNEL);
    each_fresh_device(|device| {
        let line = line!() - 4;
        object_at([40, 6, 2]).launch(device, [41, 9, 4]).unwrap();
        let expected = format!(
            "kernel `object_at` panicked at {}:{line}:9 in thread [40, 6, 2]: \
             assertion failed: grid::xyz() != place",
            file!()
        );
        assert_eq!(device.sync().unwrap_err().to_string(), expected);
    });
}

/// A buffer of `len` elements that a launch of one thread too many has poisoned.
fn poisoned(device: &Device, len: usize) -> Buffer<u32> {
    let (x, mut y) = (device.upload(&vec![1; len]).unwrap(), device.zeros(len).unwrap());
    double(&x, &mut y).launch(device, len + 1).unwrap();
    assert_eq!(x.to_vec().unwrap(), vec![1; len]);
    y
}

#[test]
fn sync_reports_each_fault_once_and_reads_report_it_always() {
    each_fresh_device(|device| {
        let buffers = [poisoned(device, 2), poisoned(device, 5)];
        let faults = buffers.each_ref().map(|buffer| fault_of(buffer.to_vec()));
        assert_eq!(faults.each_ref().map(|fault| fault.thread[0]), [2, 5]);
        assert_eq!([fault_of(device.sync()), fault_of(device.sync())], faults);
        device.sync().unwrap();
        assert_eq!(fault_of(buffers[0].slice(..1).to_vec()), faults[0]);
        assert_eq!(fault_of(buffers[1].read_into(&mut [0; 5])), faults[1]);
    });
}

#[test]
fn poison_follows_the_data() {
    each_fresh_device(|device| {
        let source = poisoned(device, 4);
        let [mut fed, mut copied, mut bystander] = [(); 3].map(|()| device.zeros(4).unwrap());
        double(&source, &mut fed).launch(device, 4).unwrap();
        copied.copy_from(&fed).unwrap();
        double(&device.upload(&[3; 4]).unwrap(), &mut bystander).launch(device, 4).unwrap();

        let fault = fault_of(device.sync());
        device.sync().unwrap();
        assert_eq!([fault_of(fed.to_vec()), fault_of(copied.to_vec())], [fault.clone(), fault]);
        assert_eq!(bystander.to_vec().unwrap(), [6; 4]);
    });
}

#[test]
fn poison_lasts_until_the_whole_buffer_is_overwritten_or_cleared() {
    each_fresh_device(|device| {
        let [mut written, mut filled, mut copied, cleared] = [(); 4].map(|()| poisoned(device, 2));
        written.slice_mut(1..).write(&[5]).unwrap();
        filled.slice_mut(..1).fill(5).unwrap();
        assert!(written.to_vec().is_err() && filled.to_vec().is_err());

        written.write(&[5, 6]).unwrap();
        filled.fill(7).unwrap();
        copied.copy_from(&written).unwrap();
        cleared.clear_fault();
        let contents = [written, filled, copied, cleared].map(|buffer| buffer.to_vec().unwrap());
        assert_eq!(contents, [[5, 6], [7, 7], [5, 6], [2, 2]]);
        assert_eq!((0..5).filter(|_| device.sync().is_err()).count(), 4);
    });
}
