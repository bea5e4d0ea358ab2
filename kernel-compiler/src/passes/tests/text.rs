//! Text in, text out. Each case is also run, before and after.

use kernel_ir::{Inst, Module, Type};

use super::{Argument, Rng, assert_agree, stages};

const DECLARATIONS: &str = r#"kernel test lowered
param x: slice u32
param y: slice_mut u32
site !0 {usize}
table #0 align 4 "0a000000140000001e00000028000000"
"#;

fn lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

/// Compares the optimised entry with `expected`. One thread runs, and `y` has 8 elements.
#[track_caller]
fn check(input: &str, expected: &str) {
    let text = format!("{DECLARATIONS}entry {{\n{input}\n}}");
    let stages = stages(text.parse().unwrap_or_else(|error| panic!("{error}")));
    let rng = &mut Rng(0);
    for len in 0..8 {
        let arguments =
            [len, 8].map(|len| Argument::Slice { address: 0, bytes: rng.bytes(4 * len) });
        assert_agree(&stages, [1; 3], &arguments, "a written case");
    }
    let actual = stages[1].to_string();
    let actual = actual.split_once("entry {").unwrap().1.trim_end().trim_end_matches('}');
    assert!(lines(actual) == lines(expected), "the entry is <<{actual}>>");
}

/// `let mut sum = 0; for i in 0..x.len() { sum += x[i] } y[0] = sum`, as the front end lowers it.
const FOR_LOOP: &str = "
    slot $range size 16 align 8
    slot $sum size 4 align 4
    %len = len @x
    store $sum[0] = 0_i32
    store $range[0] = 0_i64
    store $range[8] = %len
    loop 'for () {
      %self = address_of $range
      %tag: i8, %i: i64 = block 'next {
        %start: i64 = load %self[0]
        %end: i64 = load %self[8]
        %more = ult %start, %end
        %t: i8, %item: i64 = if 'more %more {
          %after = add %start, 1_i64
          store %self[0] = %after
          break 'more 1_i8, %start
        } else {
          break 'more 0_i8, undef_i64
        }
        break 'next %t, %item
      }
      %none = eq %tag, 0_i8
      if 'match %none {
        break 'for
      } else {
        %inside = ult %i, %len
        check %inside else !0(%i)
        %base = address_of @x
        %bytes = mul %i, 4_i64
        %pointer = offset %base, %bytes
        %element: i32 = load %pointer[0]
        %old: i32 = load $sum[0]
        %new = add %old, %element
        store $sum[0] = %new
        break 'match
      }
      continue 'for
    }
    %sum: i32 = load $sum[0]
    store @y[0] = %sum
    return";

#[test]
fn a_for_loop_becomes_a_while_loop_with_no_check() {
    check(
        FOR_LOOP,
        "%0: i64 = len @x
        %1: i32 = loop '0 (%2: i32 = 0_i32, %3: i64 = 0_i64) {
          %4: bool = ult %3, %0
          if '1 %4 {
            break '1
          } else {
            break '0 %2
          }
          %5: i64 = add %3, 1_i64
          %6: i32 = load @x[%3 * 4]
          %7: i32 = add %6, %2
          continue '0 %7, %5
        }
        store @y[0] = %1
        return",
    );
}

#[test]
fn a_narrow_loop_counts_in_32_bits() {
    let stages = stages(format!("{DECLARATIONS}entry {{{FOR_LOOP}}}").parse().unwrap());
    let counts_wide = |module: &Module| {
        let mut found = false;
        module.entry.body.walk(&mut |inst| {
            found |= matches!(inst, Inst::Loop { params, .. }
                if params.iter().any(|&param| module.entry.ty(param) == Type::I64));
        });
        found
    };
    assert_eq!([counts_wide(&stages[2]), counts_wide(&stages[3])], [true, false], "{}", stages[3]);
}

#[test]
fn counters_in_step_become_one() {
    check(
        "%len = len @x
        %sum: i32 = loop 'zip (%a = 0_i64, %b = 0_i64, %count = 1_i64, %total = 0_i32) {
          %more_a = ult %a, %len
          if 'a %more_a { break 'a } else { break 'zip %total }
          %more_b = ult %b, %len
          if 'b %more_b { break 'b } else { break 'zip %total }
          %element: i32 = load @x[%b * 4]
          %weight: i32 = truncate %count
          %term = mul %element, %weight
          %next = add %total, %term
          %a1 = add %a, 1_i64
          %b1 = add %b, 1_i64
          %count1 = add %count, 1_i64
          continue 'zip %a1, %b1, %count1, %next
        }
        store @y[0] = %sum
        return",
        "%0: i64 = len @x
        %1: i32 = loop '0 (%2: i64 = 0_i64, %3: i32 = 0_i32) {
          %4: i64 = add %2, 1_i64
          %5: bool = ult %2, %0
          if '1 %5 {
            break '1
          } else {
            break '0 %3
          }
          %6: i32 = load @x[%2 * 4]
          %7: i32 = truncate %4
          %8: i32 = mul %6, %7
          %9: i32 = add %3, %8
          continue '0 %4, %9
        }
        store @y[0] = %1
        return",
    );
}

#[test]
fn parameters_that_are_always_equal_become_one() {
    check(
        "%len = len @x
        %sum: i32 = loop 'sum (%i = 0_i64, %total = 0_i32, %copy = 0_i32, %other = 1_i32) {
          %more = ult %i, %len
          if 'more %more {
            break 'more
          } else {
            %product = mul %copy, %other
            break 'sum %product
          }
          %element: i32 = load @x[%i * 4]
          %next = add %total, %element
          %i1 = add %i, 1_i64
          continue 'sum %i1, %next, %next, %next
        }
        store @y[0] = %sum
        return",
        "%0: i64 = len @x
        %1: i32 = loop '0 (%2: i64 = 0_i64, %3: i32 = 0_i32, %4: i32 = 1_i32) {
          %5: bool = ult %2, %0
          if '1 %5 {
            break '1
          } else {
            %6: i32 = mul %3, %4
            break '0 %6
          }
          %7: i32 = load @x[%2 * 4]
          %8: i32 = add %3, %7
          %9: i64 = add %2, 1_i64
          continue '0 %9, %8, %8
        }
        store @y[0] = %1
        return",
    );
}

#[test]
fn trends_prove_reversed_and_shifted_indices() {
    check(
        "%len = len @x
        loop 'down (%end = %len) {
          %more = ult 0_i64, %end
          if 'more %more { break 'more } else { break 'down }
          %i = sub %end, 1_i64
          %inside = ult %i, %len
          check %inside else !0(%i)
          %a: i32 = load @x[%i * 4]
          store @y[0] = %a
          continue 'down %i
        }
        loop 'up (%j = 1_i64) {
          %left = ult %j, %len
          if 'left %left { break 'left } else { break 'up }
          %before = sub %j, 1_i64
          %fits = ult %before, %len
          check %fits else !0(%before)
          %b: i32 = load @x[%before * 4]
          store @y[4] = %b
          %next = add %j, 1_i64
          continue 'up %next
        }
        return",
        "%0: i64 = len @x
        loop '0 (%1: i64 = %0) {
          %2: bool = ult 0_i64, %1
          if '1 %2 {
            break '1
          } else {
            break '0
          }
          %3: i64 = add %1, -1_i64
          %4: i32 = load @x[%3 * 4]
          store @y[0] = %4
          continue '0 %3
        }
        loop '2 (%5: i64 = 1_i64) {
          %6: bool = ult %5, %0
          if '3 %6 {
            break '3
          } else {
            break '2
          }
          %7: i64 = add %5, -1_i64
          %8: i32 = load @x[%7 * 4]
          store @y[4] = %8
          %9: i64 = add %5, 1_i64
          continue '2 %9
        }
        return",
    );
}

#[test]
fn ranges_prove_a_remainder_and_tables_fold() {
    check(
        "%len = len @x
        %i = urem %len, 3_i64
        %inside = ult %i, 4_i64
        check %inside else !0(%i)
        %a: i32 = load #0[%i * 4]
        %b: i32 = load #0[8]
        %sum = add %a, %b
        store @y[0] = %sum
        return",
        "%0: i64 = len @x
        %1: i64 = urem %0, 3_i64
        %2: i32 = load #0[%1 * 4]
        %3: i32 = add %2, 30_i32
        store @y[0] = %3
        return",
    );
}

#[test]
fn float_arithmetic_is_left_alone() {
    check(
        "%a: f32 = load @y[0]
        %b = fadd %a, 0.0_f32
        %c = fmul %b, 0.0_f32
        %same = feq %c, %c
        store @y[0] = %same
        return",
        "%0: f32 = load @y[0]
        %1: f32 = fadd %0, 0.0_f32
        %2: f32 = fmul %1, 0.0_f32
        %3: bool = feq %2, %2
        store @y[0] = %3
        return",
    );
}

#[test]
fn an_array_iterator_unrolls_into_registers() {
    check(
        "slot $iter size 24 align 8
        %a: i32 = load @y[0]
        %b: i32 = load @y[4]
        store $iter[0] = %a
        store $iter[4] = %b
        store $iter[8] = 0_i64
        store $iter[16] = 2_i64
        %product: i32 = loop 'for (%so_far = 1_i32) {
          %start: i64 = load $iter[8]
          %end: i64 = load $iter[16]
          %more = ult %start, %end
          if 'more %more { break 'more } else { break 'for %so_far }
          %next = add %start, 1_i64
          store $iter[8] = %next
          %item: i32 = load $iter[%start * 4]
          %times = mul %so_far, %item
          continue 'for %times
        }
        store @y[0] = %product
        return",
        "%0: i32 = load @y[0]
        %1: i32 = load @y[4]
        %2: i32 = mul %0, %1
        store @y[0] = %2
        return",
    );
}

#[test]
fn a_choice_of_two_locals_becomes_a_choice_of_values() {
    check(
        "slot $a size 4 align 4
        slot $b size 4 align 4
        store $a[0] = 1_i32
        store $b[0] = 2_i32
        %len = len @x
        %short = ult %len, 3_i64
        %to_a = address_of $a
        %to_b = address_of $b
        %chosen = select %short, %to_a, %to_b
        store %chosen[0] = 7_i32
        %a: i32 = load $a[0]
        %b: i32 = load $b[0]
        store @y[0] = %a
        store @y[4] = %b
        return",
        "%0: i64 = len @x
        %1: bool = ule 3_i64, %0
        %2: i32 = select %1, 7_i32, 2_i32
        %3: i32 = select %1, 1_i32, 7_i32
        store @y[0] = %3
        store @y[4] = %2
        return",
    );
}

#[test]
fn a_store_never_goes_to_a_read_only_root() {
    check(
        "slot $pair size 16 align 8
        %x = address_of @x
        %y = address_of @y
        store $pair[0] = %x
        store $pair[8] = %y
        %len = len @x
        %odd = or %len, 1_i64
        %one = and %odd, 1_i64
        %target: ptr = load $pair[%one * 8]
        store %target[4] = 7_i32
        return",
        "slot $0 size 16 align 8
        store $0[0] = 0_i64
        store $0[8] = 281474976710656_i64
        %0: i64 = len @x
        %1: i64 = or %0, 1_i64
        %2: i64 = and %1, 1_i64
        %3: i64 = load $0[%2 * 8]
        %4: i64 = add %3, 18446462598732840960_i64
        store @y[%4 + 4] = 7_i32
        return",
    );
}

#[test]
fn short_circuits_and_panics_become_logic_and_checks() {
    check(
        "%len = len @x
        %low = ult 1_i64, %len
        %both: bool = if 'and %low {
          %high = ult %len, 6_i64
          break 'and %high
        } else {
          break 'and false
        }
        %fails = not %both
        if 'assert %fails { fault !0(%len) } else { break 'assert }
        %has_first = ult 0_i64, %len
        check %has_first else !0(0_i64)
        %first: i32 = load @x[0]
        store @y[0] = %first
        return",
        "%0: i64 = len @x
        %1: bool = ult 1_i64, %0
        %2: bool = ult %0, 6_i64
        %3: bool = and %1, %2
        check %3 else !0(%0)
        %4: i32 = load @x[0]
        store @y[0] = %4
        return",
    );
}
