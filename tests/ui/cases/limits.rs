use kernel_runtime::prelude::*;

#[kernel]
#[allow(unused_parens)]
fn brackets() {
    let _x = (((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((
        (((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((0u8
        )))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))
        )))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))));
}

#[kernel]
fn long_expression(n: u32) {
    let _sum = n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n +
        n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n + n;
}

#[kernel]
fn inlined_size(x: &mut [u32]) {
    fn f0(x: u32) -> u32 { x ^ 1 }
    fn f1(x: u32) -> u32 { f0(f0(x)) }
    fn f2(x: u32) -> u32 { f1(f1(x)) }
    fn f3(x: u32) -> u32 { f2(f2(x)) }
    fn f4(x: u32) -> u32 { f3(f3(x)) }
    fn f5(x: u32) -> u32 { f4(f4(x)) }
    fn f6(x: u32) -> u32 { f5(f5(x)) }
    fn f7(x: u32) -> u32 { f6(f6(x)) }
    fn f8(x: u32) -> u32 { f7(f7(x)) }
    fn f9(x: u32) -> u32 { f8(f8(x)) }
    fn f10(x: u32) -> u32 { f9(f9(x)) }
    fn f11(x: u32) -> u32 { f10(f10(x)) }
    fn f12(x: u32) -> u32 { f11(f11(x)) }
    fn f13(x: u32) -> u32 { f12(f12(x)) }
    fn f14(x: u32) -> u32 { f13(f13(x)) }
    fn f15(x: u32) -> u32 { f14(f14(x)) }
    fn f16(x: u32) -> u32 { f15(f15(x)) }
    fn f17(x: u32) -> u32 { f16(f16(x)) }
    fn f18(x: u32) -> u32 { f17(f17(x)) }
    fn f19(x: u32) -> u32 { f18(f18(x)) }
    fn f20(x: u32) -> u32 { f19(f19(x)) }
    fn f21(x: u32) -> u32 { f20(f20(x)) }
    fn f22(x: u32) -> u32 { f21(f21(x)) }
    fn f23(x: u32) -> u32 { f22(f22(x)) }
    fn f24(x: u32) -> u32 { f23(f23(x)) }
    x[0] = f24(x[0]);
}

#[kernel]
fn slow_constant(x: &mut [u32]) {
    #[allow(long_running_const_eval)]
    const SLOW: u32 = {
        let (mut table, mut round) = ([0; 50_000], 0);
        while round < 1000 {
            let copy = table;
            table = copy;
            round += 1;
        }
        table[0]
    };
    x[0] = SLOW;
}

#[kernel]
fn large_local(x: &mut [u32]) {
    let table = [x[0]; 100_000];
    x[1] = table[1];
}

#[kernel]
fn large_value(x: &[u32]) {
    let _table = [x[0]; 1 << 24];
}

#[kernel]
fn alternatives(x: u8) {
    match [(x, x); 9] {
        [
            (a, 0) | (0, a), (b, 0) | (0, b), (c, 0) | (0, c), (d, 0) | (0, d), (e, 0) | (0, e),
            (f, 0) | (0, f), (g, 0) | (0, g), (h, 0) | (0, h), (i, 0) | (0, i),
        ] if a + b + c + d + e + f + g + h > i => {}
        _ => {}
    }
}

#[kernel]
fn large_type(x: u8) {
    let x = ((x, x, x, x), ());
    let x = (x, x, x, x);
    let x = (x, x, x, x);
    let x = (x, x, x, x);
    let x = (x, x, x, x);
    let x = (x, x, x, x);
    let x = (x, x, x, x);
    let x = (x, x, x, x);
    let x = (x, x, x, x);
    let x = (x, x, x, x);
    let _copy = x.clone();
}

#[kernel]
fn no_room_to_print(bytes: [u8; 4050]) {
    println!("{}", bytes[0]);
}

fn main() {}
