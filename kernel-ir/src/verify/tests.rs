use crate::{Inst, Module, Type, verify};

const SCHEDULED: &str = "scheduled group(1, 1, 1) tile(1, 1, 1)";

fn module(stage: &str, declarations: &str, body: &str) -> Module {
    let text = format!(
        r#"kernel k {stage}
        param a: value f32  param x: slice f32  param y: slice_mut f32
        site !s {{u32}}  table #t align 4 "00000000"
        fn id(%a: i32) -> i32 {{ return %a }}
        {declarations}
        entry {{ slot $s size 16 align 8 {body} return }}"#
    );
    text.parse().unwrap()
}

#[track_caller]
fn refuses(module: &Module, problem: &str) {
    let error = verify(module).expect_err(problem).to_string();
    assert!(error.contains(problem), "`{error}` does not say `{problem}`");
}

#[test]
fn errors_name_the_function_and_the_instruction() {
    let body = "block 'a { break 'a } if 'b true { break 'b } else { %v = add 1_i32, 1_i8 return }";
    assert_eq!(
        verify(&module("rooted", "", body)).unwrap_err().to_string(),
        "invalid IR in the entry of `k`, at `%0: i32 = add 1_i32, 1_i8`: expected i32, found i8"
    );
    assert_eq!(
        verify(&module("rooted", "fn f -> i8 { return }", "")).unwrap_err().to_string(),
        "invalid IR in function 1 (`f`), at `return`: expected 1 values, found 0"
    );
}

#[test]
fn broken_code_is_refused() {
    for (body, problem) in [
        ("block 'a { %v = not true break 'a } %w = not %v", "outside its region"),
        ("if 'a true { %v = not true return } else { %w = not %v return }", "outside its region"),
        ("loop 'a (%p = true) { break 'a } %w = not %p", "outside its region"),
        ("%r: bool = block 'a { break 'a %r }", "outside its region"),
        ("block 'a { break 'a } block 'b { break 'a }", "not an enclosing construct's"),
        ("block 'a { continue 'a }", "not an enclosing loop's"),
        ("%r: i8 = block 'a { break 'a }", "expected 1 values, found 0"),
        ("loop 'a (%p = 0_i8) { continue 'a true }", "expected i8, found bool"),
        ("loop 'a (%p: i8 = true) { break 'a }", "expected i8, found bool"),
        ("if 'a 1_i8 { return } else { return }", "expected bool, found i8"),
        ("%v = add 1.0_f32, 1.0_f32", "does not exist for these types"),
        ("%v = ult true, false", "does not exist for these types"),
        ("%v = fneg 1_i32", "does not exist for these types"),
        ("%v: i32 = zext 1_i32", "does not exist for these types"),
        ("%v: f64 = bitcast 1_i32", "does not exist for these types"),
        ("%v = select true, 1_i8, 1_i16", "expected i8, found i16"),
        ("%v = group_thread x", "no such query"),
        ("%v: i64 = argument 44", "misaligned"),
        ("%v: i8 = argument 80", "past the block"),
        ("%v = len @a", "not a slice"),
        ("%v = address_of $s", "a pointer is left"),
        ("%v: i8 = load undef_ptr[0]", "a pointer is left"),
        ("%v: i8 = load @a[0]", "not a slice"),
        ("%v: i8 = load @x[1_i8]", "the index is i8"),
        ("%v: f32 = load @x[1_i32 * 4 + 2]", "misaligned"),
        ("%v: f32, %w: f32 = load @x[0]", "once scheduled"),
        ("store @x[0] = 1_i8", "read-only"),
        ("store #t[0] = 1_i8", "read-only"),
        ("check true else !s", "expected 1 values, found 0"),
        ("check true else !s(1_i64)", "expected i32, found i64"),
        ("check true else !s(1_i32) thread(0_i64, 0_i64, 0_i64)", "names its thread"),
        ("%v: i32 = call id(1_i8)", "expected i32, found i8"),
        ("%v: i8 = call id(1_i32)", "other results"),
        ("call 1", "not an earlier function"),
    ] {
        refuses(&module("rooted", "", body), problem);
    }
    refuses(&module("lowered", "", "%v: ptr = load @x[0]"), "only a slot or a table");
}

#[test]
fn broken_scheduled_code_is_refused() {
    for (body, problem) in [
        ("%v = grid_size x", "no such query"),
        ("check true else !s(1_i32)", "names its thread"),
        ("store $s[0] = 1_i32, 1_i32", "are to buffers"),
        ("store @y[0] = 1_i8, 1_i8", "like words"),
        ("store @y[0] = 1_i32, 1.0_f32", "like words"),
        ("store @y[0] = 1_i32, 1_i32, 1_i32", "like words"),
        ("store @y[0] = 1_i64, 1_i64, 1_i64, 1_i64", "like words"),
    ] {
        refuses(&module(SCHEDULED, "", body), problem);
    }
    refuses(&module("scheduled group(2, 1, 1) tile(1, 1, 1)", "", ""), "cannot cover");
}

#[test]
fn broken_cooperation_is_refused() {
    const GROUP: &str = "rooted threads(8, 1, 1)";
    for (stage, body, problem) in [
        ("rooted", "barrier", "only a group kernel"),
        ("rooted", "%v = subgroup_lane x", "no such query"),
        ("rooted", "fence relaxed", "cannot be relaxed"),
        ("rooted", "atomic store relaxed @y[0](1_i32)", "holds no atomics"),
        ("rooted", "atomic store acquire @y[0](1_i32)", "cannot be acquire"),
        ("rooted", "%v: i16 = atomic add relaxed @y[0](1_i16)", "for these types"),
        ("rooted", "%v: i32 = atomic f16_add relaxed @y[0](1_i32)", "for these types"),
        ("rooted", "%v: i16 = atomic bf16_add relaxed @y[0](1_i16)", "only `sm_90`"),
        ("rooted", "%v: i32 = atomic fadd relaxed @y[0](1_i32)", "for these types"),
        (GROUP, "%v: bool = vote(true)", "only scheduled"),
        (GROUP, "report !s(1_i32)", "only a GPU"),
        (GROUP, "%v: f32 = shuffle(1.0_f32, 0_i32)", "expected i32, found f32"),
        ("rooted threads(64, 32, 1)", "", "2048 threads"),
        ("rooted threads(8, 1, 1) subgroup 3", "", "a subgroup of 3"),
    ] {
        refuses(&module(stage, "", body), problem);
    }
}

#[test]
fn broken_declarations_are_refused() {
    let crowded = format!("site !crowded {}", "{u8}".repeat(13));
    for (declaration, problem) in [
        ("fn f { call 1 return }", "not an earlier function"),
        ("fn f(%p: ptr) { return }", "a pointer crosses a call"),
        ("fn f { %v = grid_index x return }", "only the entry"),
        ("fn f { %v: i8 = argument 44 return }", "only the entry"),
        ("fn f { %v: i8 = load @x[0] return }", "only the entry"),
        ("fn f { fault !s(1_i32) }", "only the entry"),
        ("fn f { slot $s size 3 align 3 return }", "alignment 3"),
        ("param large: value [u8; 4096]", "too large"),
        ("site !hex {f32 lower_hex}", "cannot show f32"),
        ("site !half {wide u32}", "cannot join two u32"),
        ("site !long {sequence 12 u8 char}", "13 holes"),
        (&crowded, "13 holes"),
    ] {
        refuses(&module("lowered", declaration, ""), problem);
    }
}

#[test]
fn what_the_text_form_cannot_say_is_refused() {
    let edited = |edit: fn(&mut Module)| {
        let mut module = module("rooted", "", "%a = not true %b = not %a block 'l { break 'l }");
        verify(&module).unwrap();
        edit(&mut module);
        module
    };
    refuses(&edited(|m| m.entry.body.insts.swap(0, 1)), "not defined yet");
    refuses(&edited(|m| m.entry.body.insts.extend_from_within(..1)), "defined twice");
    refuses(&edited(|m| m.entry.body.insts.extend_from_within(2..)), "two constructs");
    refuses(&edited(|m| m.entry.values = Default::default()), "another function");
    refuses(&edited(|m| m.entry.results.push(Type::I8)), "parameters or results");
    let bound_let = |m: &mut Module| m.entry.body.insts[1] = Inst::Let(m.entry.bound(Type::I8));
    refuses(&edited(bound_let), "not an operation's");
}
