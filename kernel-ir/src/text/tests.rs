use crate::{Def, Exit, MAX_NESTING, Module, Type, verify};

/// Between them these use every form, and are written as the printer writes.
const PRINTED: [&str; 3] = [
    r#"kernel "größe" lowered
param a: value struct Pair size 16 align 8 { tag: [[u8; 2]; 3] at 0, "1": f64 at 8 }
param _: slice bf16
param _: slice_mut struct Unit size 0 align 1 { }
source ^0 "src\\a \"b\".rs" 7 5
source ^1 "src/c.rs" 1 2
site !0 "é\n\u{7f}{" {usize} {f32 debug precision 2} {u8 binary} at ^0
site !1
site !2 {wide i64 lower_hex} {choice "a" ""} {sequence 2 u8 escaped}
table #0 align 4 "00ff803f"
table #1 align 1 ""

fn "Self::pick<T>"(%0: bool, %1: f32) -> f32, i8 {
  %2: f32 = select %0, %1, -0.0_f32
  return %2, 255_i8
}

fn nothing {
  unreachable
}

entry main {
  slot $0 size 16 align 8
  %0: i64 = grid_index y
  %1: i64 = len @1
  %2: bool = ult %0, %1
  check %2 else !0(%1, 0x7fc00001_f32, undef_i8)
  %3: ptr = address_of #0
  %4: ptr = offset %3, -4_i64
  store $0[8] = %4 at ^1
  %5: f32 = load %4[%0 * 4 + 4]
  %6: f32, %7: i8 = call 0(true, %5)
  call nothing
  %8: f64 = loop '0 (%9: i32 = 0_i32, %10: f64 = 1e-300_f64) {
    block '1 {
      if '2 %2 {
        break '0 %10
      } else {
        break '1
      }
      fault !1
    }
    %11: i16 = load @1[%9]
    %12: f64 = s_to_float %11
    %13: f64 = fma %10, %12, inf_f64
    %14: i32 = not %9
    continue '0 %14, %13
  }
  return
}
"#,
    r#"kernel k scheduled group(256, 1, 1) tile(1024, 2, 1) narrow
param y: slice_mut f32
site !0 "stop"

entry {
  %0: i32 = group_thread x
  %1: i64 = argument 8
  %2: f32, %3: f32 = load @y[%0 * 8]
  store @y[%0 * 8] = %3, %2
  fault !0 thread(%1, 0_i64, 0_i64)
}
"#,
    r#"kernel k scheduled group(64, 1, 1) tile(8, 8, 1) threads(8, 8, 1) subgroup 32
param y: atomic u32
source ^0 "a.rs" 1 2
site !0 "stop"
shared &0 size 256 align 4 at ^0

entry {
  %0: i32 = subgroup_lane x
  %1: f32 = atomic fadd relaxed &0[%0 * 4](1.0_f32) at ^0
  barrier at ^0
  %2: i32 = atomic load acquire @y[0]
  %3: i32 = shuffle(%2, %0)
  %4: i64 = ballot(true)
  %5: bool = vote(false)
  %6: i32 = uniform group(%3)
  %7: i64 = match(%6)
  %8: i16 = atomic f16_add relaxed &0[2](1_i16)
  subgroup_barrier
  fence seq_cst
  atomic store release @y[4](%6)
  report !0 thread(%4, 0_i64, 0_i64)
  return
}
"#,
];

#[test]
fn printing_undoes_parsing() {
    for text in PRINTED {
        let module: Module = text.parse().unwrap();
        verify(&module).unwrap();
        assert_eq!(module.to_string(), text);
    }
}

#[test]
fn output_is_renumbered_and_leaves_out_what_is_unused() {
    let text = r#"kernel k rooted  source ^unused "a.rs" 1 1
        entry { slot $unused size 1 align 1  slot $used size 4 align 4
            %sum = add 0xff_i32, -1_i32 // a comment
            block 'done { store $used[0] = %sum  break 'done }
            return }"#;
    let mut module: Module = text.parse().unwrap();
    module.entry.bound(Type::F32);
    let expected = "kernel k rooted

entry {
  slot $0 size 4 align 4
  %0: i32 = add 255_i32, -1_i32
  block '0 {
    store $0[0] = %0
    break '0
  }
  return
}
";
    assert_eq!(module.to_string(), expected);
}

#[test]
fn constants_keep_their_bits() {
    use Type::*;
    let mut random = 1u64;
    for round in 0..300 {
        random = random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        for ty in [Bool, I8, I16, I32, I64, F32, F64] {
            // Small magnitudes give subnormals, and their complements NaNs and negative numbers.
            let small = random >> (round % 64);
            let bits = if round % 3 == 0 { !small } else { small } & ty.mask();
            let mut module = Module::default();
            module.entry.body.exit = Exit::Return(vec![module.entry.constant(ty, bits)]);
            let entry = module.to_string().parse::<Module>().unwrap().entry;
            let read: Vec<_> = entry.values.values().map(|data| (data.ty, data.def)).collect();
            assert_eq!(read, [(ty, Def::Const(bits))]);
        }
    }
}

#[test]
fn errors_give_the_line_and_the_cause() {
    for (body, expected) in [
        ("%a = add %a, 1_i32", "`%a` is not declared"),
        ("%a = not true %a = not true", "`%a` is declared twice"),
        ("%a = not 256_i8", "expected a value, found `256_i8`"),
        ("%a = not -129_i8", "expected a value, found `-129_i8`"),
        ("%a = zext true", "this operation's result needs a type"),
        ("%a = plus 1_i8", "`plus` is not an operation"),
        ("%a = len @x", "expected a parameter, found `@x`"),
        ("}", "expected an instruction or an exit, found `}`"),
    ] {
        let error = format!("kernel k rooted\nentry {{\n{body}\nreturn }}").parse::<Module>();
        assert_eq!(error.unwrap_err().to_string(), format!("line 3: {expected}"));
    }
}

#[test]
fn damaged_text_is_refused_or_round_trips() {
    for text in PRINTED {
        for (at, removed) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + removed.len_utf8()..]);
            assert!(before.parse::<Module>().is_err() || after.is_empty());
            let filler = ["", "é", "\"", "9999999999", "\\"][at % 5];
            if let Ok(module) = format!("{before}{filler}{after}").parse::<Module>()
                && verify(&module).is_ok()
            {
                let printed = module.to_string();
                assert_eq!(printed.parse::<Module>().unwrap().to_string(), printed);
            }
        }
    }
}

#[test]
fn nesting_and_sizes_are_bounded() {
    let nested = |depth| {
        let open: String = (0..depth).map(|label| format!("block '{label} {{ ")).collect();
        format!("kernel k rooted entry {{ {open} {}", "return } ".repeat(depth + 1))
    };
    let deepest: Module = nested(MAX_NESTING).parse().unwrap();
    verify(&deepest).unwrap();
    assert_eq!(deepest.to_string().matches("block").count(), MAX_NESTING);
    assert!(nested(MAX_NESTING + 1).parse::<Module>().is_err());

    let huge = ["[u64; 4000000000]", "[u8; 4294967295]", "struct S size 0 align 0 { }"];
    for layout in huge.into_iter().chain([&*"[".repeat(100_000)]) {
        let text = format!("kernel k rooted param a: value {layout} entry {{ return }}");
        assert!(text.parse::<Module>().is_err());
    }
}
