use kernel_ir::Module;

use crate::passes::{Absence, divergence};

/// `%varies` differs within a subgroup, `%by_subgroup` only between them, and `%same` not at all.
fn absence(body: &str) -> Option<Absence> {
    let text = format!(
        "kernel k rooted threads(64, 1, 1) subgroup 32
        param n: value u32  param x: slice u32  param y: slice_mut u32
        site !stop
        entry {{
            slot $s size 8 align 4
            %t = group_thread x  %n: i32 = argument 44  %w = ushr %t, 5_i32
            %varies = ult %t, %n  %by_subgroup = ult %w, %n  %same = ult %n, 9_i32
            {body}
            return
        }}"
    );
    let module: Module = text.parse().unwrap();
    kernel_ir::verify(&module).unwrap();
    divergence(&module).map(|found| found.absence)
}

/// Runs a barrier if `%v` is zero.
const DECIDE: &str = "%z = eq %v, 0_i32 if 'z %z { barrier break 'z } else { break 'z }";

#[test]
fn control_decides_who_is_absent() {
    use Absence::*;
    for (body, expected) in [
        ("if 'a %same { barrier break 'a } else { return } barrier", None),
        ("if 'a %varies { break 'a } else { break 'a } barrier", None),
        ("if 'a %varies { break 'a } else { fault !stop } barrier", None),
        ("if 'a %varies { break 'a } else { return } barrier", Some(Return)),
        ("if 'a %by_subgroup { %b: i64 = ballot(true) break 'a } else { return }", None),
        // All that enter the arm return, one way or the other.
        (
            "if 'a %same { if 'b %varies { return } else { break 'b } return } else { break 'a } barrier",
            None,
        ),
        (
            "if 'a %same { if 'b %varies { return } else { break 'b } break 'a } else { break 'a } barrier",
            Some(Return),
        ),
        (
            "if 'a %varies { if 'b %same { return } else { break 'b } return } else { break 'a } barrier",
            Some(Return),
        ),
        ("if 'a %by_subgroup { barrier break 'a } else { break 'a }", Some(Branch)),
        ("if 'a %varies { %b: i64 = ballot(true) break 'a } else { break 'a }", Some(Branch)),
        ("block 'b { if 'a %varies { break 'b } else { break 'a } break 'b } barrier", None),
        ("block 'b { if 'a %varies { break 'b } else { break 'a } barrier break 'b }", Some(Jump)),
        ("loop 'l { barrier if 'a %varies { continue 'l } else { break 'a } continue 'l }", None),
        (
            "loop 'l { barrier if 'a %varies { break 'l } else { break 'a } continue 'l }",
            Some(Jump),
        ),
        (
            // The break is uniform, but only some threads are there to take it.
            "loop 'l { barrier if 'a %varies { continue 'l } else { break 'a }
                if 'b %same { break 'l } else { break 'b } continue 'l }",
            Some(Jump),
        ),
    ] {
        assert_eq!(absence(body), expected, "{body}");
    }
}

#[test]
fn values_inherit_what_they_depend_on() {
    for (definition, is_uniform) in [
        ("%v: i32 = load @x[%n * 4]", true),
        ("%v: i32 = load @x[%t * 4]", false),
        ("%v: i32 = load @y[0]", false),
        ("%u: i32 = load @y[0] %v: i32 = uniform group(%u)", true),
        ("%u: i32 = load @y[0] %v: i32 = uniform subgroup(%u)", false),
        ("%v: i32 = if 'a %same { break 'a 0_i32 } else { break 'a %n }", true),
        ("%v: i32 = if 'a %varies { break 'a 0_i32 } else { break 'a %n }", false),
        ("store $s[%n * 4] = %n %v: i32 = load $s[0]", true),
        (
            "if 'a %varies { store $s[0] = %n break 'a } else { break 'a } %v: i32 = load $s[0]",
            false,
        ),
        (
            // Every thread leaves by the same exit, but in a pass of its own.
            "%v: i32 = loop 'l (%i = 0_i32) { %more = ult %i, %t %next = add %i, 1_i32
                if 'a %more { continue 'l %next } else { break 'l %i } unreachable }",
            false,
        ),
        (
            "%v: i32 = loop 'l (%i = 0_i32) { %more = ult %i, %n %next = add %i, 1_i32
                if 'a %more { break 'a } else { break 'l %i }
                if 'b %same { continue 'l %i } else { break 'b }
                if 'c %varies { continue 'l %next } else { break 'c } continue 'l %next }",
            true,
        ),
    ] {
        assert_eq!(
            absence(&format!("{definition} {DECIDE}")).is_none(),
            is_uniform,
            "{definition}"
        );
    }
}
