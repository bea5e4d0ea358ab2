//! Buffers, slots, tables, arguments and faults.

use kernel_ir::Module;
use rspirv::dr::{Operand, load_words};
use rspirv::spirv::{Capability, MemoryAccess};

use super::operations::TYPES;
use super::{Random, assert_accepted, assert_same_effect, buffer, emit_ptx, emit_spirv, kernel};
use crate::execute::launch::Argument;

const BUFFERS: &str = "param input: slice u64\nparam output: slice_mut u64\n";

fn random_bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut random = Random(seed);
    (0..len).map(|_| random.next() as u8 & random.pick(&[0, 0x7e, 0xfe, 0xfe])).collect()
}

fn buffers(output_words: usize) -> Vec<Argument> {
    vec![Argument::Slice { address: 0, bytes: random_bytes(1, 256) }, buffer(vec![0; output_words])]
}

fn check(module: &Module, threads: u64, arguments: &[Argument]) {
    assert_same_effect(module, threads, arguments);
    assert_accepted(module);
}

#[test]
fn slots_hold_one_type_or_many() {
    let mut slots = "slot $mixed size 64 align 8\n".to_owned();
    let mut body = "%other = xor %i, 1_i32\n".to_owned();
    for word in 0..8 {
        body += &format!("store $mixed[{}] = 0x0123456789abcdef_i64\n", 8 * word);
    }
    for (k, ty) in TYPES.into_iter().enumerate() {
        let (name, size) = (ty.name(), ty.size());
        slots += &format!("slot $own{k} size {} align {size}\n", 4 * size);
        body += &format!(
            "%v{k}: {name} = load @input[%i * 64 + {at}]
             store $own{k}[%wide * {size}] = %v{k}
             %w{k}: {name} = load $own{k}[%i * {size}]
             store $mixed[%i * {size} + {size}] = %w{k}
             store $mixed[%other * 8 + {last}] = %w{k}
             %x{k}: {name} = load $mixed[%wide * {size}]
             %y{k}: {name} = load $mixed[{last}]
             store @output[%i * 128 + {at}] = %x{k}
             store @output[%i * 128 + {far}] = %y{k}\n",
            at = 8 * k,
            far = 64 + 8 * k,
            last = 16 - size,
        );
    }
    check(&kernel(BUFFERS, &slots, &(body + "return")), 4, &buffers(64));
}

#[test]
fn tables_are_read_as_any_type() {
    let hex =
        |len| random_bytes(2, len).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let tables =
        format!("table #short align 8 \"{}\"\ntable #long align 1 \"{}\"", hex(67), hex(70_001));
    let mut body = "%bytes = mul %i, 8_i32\n".to_owned();
    for (k, ty) in TYPES.into_iter().enumerate() {
        body += &format!("%v{k}: {} = load #short[%bytes * 1 + 8]\n", ty.name());
        body += &format!("store @output[%i * 64 + {}] = %v{k}\n", 8 * k);
    }
    body +=
        "%far: i8 = load #long[%wide * 23000 + 1000]\nstore @output[%i * 64 + 56] = %far\nreturn";
    check(&kernel(&format!("{BUFFERS}{tables}"), "", &body), 4, &buffers(32));
}

#[test]
fn accesses_that_never_run_may_be_out_of_bounds() {
    let body = "
        %never = eq %i, 9_i32
        if 'l %never {
          %a: i64 = load #empty[8]
          %b: i32 = load $pair[400]
          store $none[%i * 8] = %a
          store @output[2147483648] = %b
          return
        } else { break 'l }
        return";
    let declarations = format!("{BUFFERS}table #empty align 8 \"\"");
    let slots = "slot $pair size 8 align 4\nslot $none size 0 align 8";
    check(&kernel(&declarations, slots, body), 1, &buffers(1));
}

#[test]
fn arguments_are_read_from_short_and_spilled_blocks() {
    for len in [6, 7, 40] {
        let params = format!("{BUFFERS}param blob: value [u64; {len}]\nparam last: slice u64");
        let mut body = "%n = len @last\n%v: i64 = load @last[8]\n%sum = add %n, %v\n".to_owned();
        body += "store @output[120] = %sum\n";
        for (k, ty) in TYPES.into_iter().enumerate() {
            for (side, end) in [88, 80 + 8 * len].into_iter().enumerate() {
                body += &format!("%a{k}_{side}: {} = argument {}\n", ty.name(), end - ty.size());
                body += &format!("store @output[{}] = %a{k}_{side}\n", 16 * k + 8 * side);
            }
        }
        let mut arguments = buffers(16);
        arguments.extend([Argument::Value(random_bytes(3, 8 * len as usize)), buffer([5, 6, 7])]);
        check(&kernel(&params, "", &(body + "return")), 1, &arguments);
    }
}

#[test]
fn wide_accesses_move_two_or_four_values() {
    let body = "
        %a: f32, %b: f32, %c: f32, %d: f32 = load @input[%i * 16]
        %e: i64, %f: i64 = load @input[%wide * 16 + 64]
        %g: i32, %h: i32 = load @output[%i * 48]
        store @output[%i * 48] = %d, %c, 1.0_f32, %a
        store @output[%i * 48 + 16] = %f, %e
        store @output[%i * 48 + 32] = %h, 3_i32
        return";
    check(&kernel(BUFFERS, "", body), 4, &buffers(24));
}

#[test]
fn faults_carry_every_type() {
    let sites = r#"
        source ^here "test.rs" 1 1
        site !bare "bare" at ^here
        site !full {bool} {u8} {i16} {u32} {u64} {f32} {f64} {f32} at ^here"#;
    let mut body = String::new();
    for (k, ty) in TYPES.into_iter().enumerate() {
        body += &format!("%v{k}: {} = load @input[%i * 8]\n", ty.name());
    }
    body += "
        %valid = ne %i, 2_i32
        check %valid else !full(%v0, %v1, %v2, %v3, %v4, %v5, %v6, 1.5_f32) thread(%wide, 0_i64, 0_i64)
        check true else !bare() thread(%v4, %wide, 1_i64)
        store @output[%i * 8] = %v4
        return";
    check(&kernel(&format!("{BUFFERS}{sites}"), "", &body), 4, &buffers(4));
}

/// Whether each target pins the load of `%v` from a writable buffer, given what follows it.
fn pins(uses: &str) -> bool {
    let declarations = format!(
        "{BUFFERS}
         table #t align 4 \"00000000\"
         fn pure(%x: i32) -> i32 {{ return %x }}
         fn indexes(%x: i32) -> i32 {{ %y: i32 = load #t[%x * 4]\nreturn %y }}"
    );
    let body = format!("%v: i32 = load @output[%i * 4]\n{uses}\nreturn");
    let module = kernel(&declarations, "slot $s size 4 align 4", &body);
    assert_accepted(&module);
    let volatile = Operand::MemoryAccess(MemoryAccess::ALIGNED | MemoryAccess::VOLATILE);
    let spirv = load_words(emit_spirv(&module)).unwrap();
    let in_spirv = spirv.all_inst_iter().any(|inst| inst.operands.contains(&volatile));
    assert_eq!(emit_ptx(&module).contains("ld.relaxed"), in_spirv);
    in_spirv
}

#[test]
fn loads_are_pinned_only_if_they_reach_an_address_or_a_branch() {
    let index = "\nstore @output[%w * 4] = 0_i32";
    assert!(pins(&format!("%w = and %v, 3_i32{index}")));
    assert!(pins(&format!("store $s[0] = %v\n%w: i32 = load $s[0]{index}")));
    assert!(pins(&format!("%w: i32 = loop 'l (%p = %v) {{ break 'l %p }}{index}")));
    assert!(pins(&format!("%w: i32 = call pure(%v){index}")));
    assert!(pins("%w: i32 = call indexes(%v)"));
    assert!(pins("%c = eq %v, 0_i32\nif 'l %c { return } else { break 'l }"));

    assert!(!pins("%w: i32 = call pure(%v)\nstore @output[%i * 4] = %w"));
    assert!(!pins("%f: f32 = bitcast %v\n%w = sqrt %f\nstore @output[%i * 4] = %w"));
}

#[test]
fn only_buffer_accesses_need_optional_capabilities() {
    let optional = |body: &str| {
        let spirv = load_words(emit_spirv(&kernel(BUFFERS, "", body))).unwrap();
        let all = spirv.capabilities.iter().map(|inst| inst.operands[0].unwrap_capability());
        let basic =
            [Capability::Shader, Capability::PhysicalStorageBufferAddresses, Capability::Int64];
        all.filter(|capability| !basic.contains(capability)).collect::<Vec<_>>()
    };
    let arithmetic = "
        %b: i8 = argument 33
        %c = mul %b, %b
        %h: i16 = sext %c
        %f: f32 = half_to_float %h
        %g: f32 = u_to_float %wide
        %q = fdiv %f, %g
        %r = sqrt %q
        store @output[0] = %r
        return";
    assert_eq!(optional(arithmetic), []);
    assert_eq!(optional("store @output[0] = true\nreturn"), [Capability::StorageBuffer8BitAccess]);
}
