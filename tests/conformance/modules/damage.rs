//! Whatever is wrong with a file, loading it gives an error and never panics.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use kernel_runtime::module::{MAX_MANIFEST_SIZE, MAX_SIZE, Module};
use kernel_runtime::{Backend, Device, Error};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{assert_refused, sample};
use crate::oracle::Random;

/// An archive's entries. Packing them again gives any damage a valid CRC.
pub type Entries = BTreeMap<String, Vec<u8>>;

const MANIFEST: &str = "module.json";

pub fn unpack(bytes: &[u8]) -> Entries {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).unwrap();
    let read = |index| {
        let (mut entry, mut contents) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut contents).unwrap();
        (entry.name().unwrap().into_owned(), contents)
    };
    (0..ZipArchive::new(Cursor::new(bytes)).unwrap().len()).map(read).collect()
}

fn pack(entries: &Entries, method: CompressionMethod) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::default());
    for (name, contents) in entries {
        archive.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        archive.write_all(contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn load(bytes: &[u8]) -> Result<Module, Error> {
    // SAFETY: no kernel is launched.
    unsafe { Module::from_bytes(bytes) }
}

fn load_with(entries: &Entries, name: &str, contents: impl Into<Vec<u8>>) -> Result<Module, Error> {
    let mut entries = entries.clone();
    entries.insert(name.to_owned(), contents.into());
    load(&pack(&entries, CompressionMethod::Stored))
}

/// The sample, with its GPU code cut short so that thousands of loads are quick.
fn small_sample() -> (Entries, Value) {
    let mut entries = unpack(&sample::build().unwrap().to_bytes().unwrap());
    let code =
        entries.iter_mut().filter(|(name, _)| name.ends_with(".ptx") || name.ends_with(".spv"));
    code.for_each(|(_, contents)| contents.truncate(128));
    let manifest: Value = serde_json::from_slice(&entries[MANIFEST]).unwrap();
    entries.insert(MANIFEST.to_owned(), manifest.to_string().into());
    (entries, manifest)
}

#[test]
fn an_archive_may_be_packed_again_with_deflate() {
    let bytes = sample::build().unwrap().to_bytes().unwrap();
    let deflated = pack(&unpack(&bytes), CompressionMethod::Deflated);
    assert!(load(&deflated).unwrap().to_bytes().unwrap() == bytes);
}

#[test]
fn a_manifest_that_is_wrong_says_how() {
    let (entries, manifest) = small_sample();
    let deep = (0..25).fold(
        json!({"primitive": 2}),
        |element, _| json!({"array": {"element": element, "len": 1}}),
    );
    let cases = [
        ("/version", json!(3), "format version 3, and this release reads versions 1 to 2"),
        ("/format", json!("other"), "its format is `other`"),
        ("/kernels/0/name", json!("locate"), "two kernels are named `locate`"),
        ("/kernels/0/requires", json!(["rays"]), "unknown variant `rays`"),
        ("/kernels/2/requires", json!([]), "does not require what the manifest says"),
        ("/kernels/0/code/ir", json!("absent"), "`absent` is missing"),
        ("/kernels/0/code/interface/params/0/offset", json!(48), "another in its IR"),
        ("/kernels/0/code/variants", json!([]), "no variant that serves every launch"),
        ("/kernels/0/code/variants/0/tile/0", json!(0), "groups do not suit it"),
        ("/kernels/0/code/variants/0/spirv", json!(MANIFEST), "is not SPIR-V"),
        ("/kernels/5/combiner", json!(null), "the combiner that it needs"),
        ("/root/size", json!(8), "in a root buffer of 8 bytes"),
        ("/root/fields/0/layout", json!("bitmasked"), "not dense: its layout is `bitmasked`"),
        ("/root/fields/0/stride", json!(8), "not dense: its elements have 4 bytes and are 8 apart"),
        ("/root/fields/0/type", json!({"primitive": 99}), "no primitive type has the id 99"),
        ("/root/fields/0/type", deep, "nests more than 24 deep"),
        ("/root/fields/1/mem_offset_in_parent", json!(0), "overlaps"),
        ("/root/fields/2/type/struct/members/1/offset", json!(4), "`repr(C)`"),
        ("/root/fields/3/mem_offset_in_parent", json!(1), "not a member"),
        ("/graphs/0/nodes/0/launch/kernel", json!("k"), "unknown kernel `k`"),
        ("/graphs/0/nodes/0/launch/size", json!({"constant": "00"}), "not 1 to 3 `usize`"),
        ("/graphs/0/nodes/1/fill/to/part/len", json!(31), "elements that slot 1 does not have"),
    ];
    for (pointer, value, expected) in cases {
        let mut manifest = manifest.clone();
        *manifest.pointer_mut(pointer).expect(pointer) = value;
        assert_refused(load_with(&entries, MANIFEST, manifest.to_string()), expected);
    }
    let later = json!({"format": "kernel-module", "version": 7, "anything": "else"});
    assert_refused(load_with(&entries, MANIFEST, later.to_string()), "format version 7");
}

#[test]
fn nesting_is_limited_before_it_can_overflow_the_stack() {
    const DEPTH: usize = 100_000;
    let (entries, manifest) = small_sample();
    let array = r#"{"array":{"len":1,"element":"#.repeat(DEPTH);
    let array = array + r#"{"primitive":2}"# + &"}}".repeat(DEPTH);
    let json = manifest.to_string().replacen(r#"{"primitive":14}"#, &array, 1);
    assert_refused(load_with(&entries, MANIFEST, json), "recursion limit");

    let blocks = |depth: usize| {
        let opened: String = (0..depth).map(|i| format!("block 'b{i} {{ ")).collect();
        format!("kernel k rooted entry {{ {opened} {}", "return } ".repeat(depth + 1))
    };
    let with_ir = |ir: String| load_with(&entries, "kernels/0/code.ir", ir);
    assert_refused(with_ir(blocks(DEPTH)), "nests too deeply");
    // The deepest IR that is allowed gets through the verifier, to the check that follows it.
    assert_refused(with_ir(blocks(kernel_ir::MAX_NESTING)), "another in its IR");
    let param = format!("kernel k rooted param p: value {}", "[".repeat(DEPTH));
    assert_refused(with_ir(param), "nests too deeply");
}

#[test]
fn sizes_past_the_limits_are_refused_before_they_are_unpacked() {
    let (mut entries, _) = small_sample();
    let claiming = |entries: &Entries, name: &str, size: u64| {
        let mut bytes = pack(entries, CompressionMethod::Deflated);
        // The entry's last mention is in the directory, 22 bytes after its unpacked size.
        let at = bytes.windows(name.len()).rposition(|text| text == name.as_bytes()).unwrap();
        bytes[at - 22..][..4].copy_from_slice(&(size as u32).to_le_bytes());
        load(&bytes)
    };
    assert_refused(claiming(&entries, MANIFEST, MAX_MANIFEST_SIZE + 1), "limit of 16 MiB");
    assert_refused(claiming(&entries, "kernels/1/code.ir", MAX_SIZE), "limit of 256 MiB");
    entries.insert("kernels/1/code.ir".to_owned(), vec![b' '; 1 << 16]);
    assert_refused(claiming(&entries, "kernels/1/code.ir", 100), "damaged");

    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_SIZE + 1).unwrap();
    // SAFETY: it holds only zeros.
    assert_refused(unsafe { Module::load(file.path()) }, "limit of 256 MiB");
}

#[test]
fn damaged_bytes_are_refused_unless_they_do_not_matter() {
    let bytes =
        load(&pack(&small_sample().0, CompressionMethod::Stored)).unwrap().to_bytes().unwrap();
    let mut random = Random(1);
    let mut below = |limit: usize| random.bits() as usize % limit;
    for _ in 0..100 {
        assert_refused(load(&bytes[..below(bytes.len())]), "truncated");
    }
    for round in 0..400 {
        let mut damaged = bytes.clone();
        // Half of the rounds aim at the directory, which is at the end.
        let at = bytes.len() - 1 - below(if round % 2 == 0 { 2000 } else { bytes.len() });
        damaged[at] ^= 1 + below(255) as u8;
        if let Ok(module) = load(&damaged) {
            assert!(module.to_bytes().unwrap() == bytes, "byte {at} changed the module");
        }
    }
}

#[test]
fn no_mutation_of_the_manifest_or_the_ir_panics() {
    let rounds = std::env::var("KERNEL_TEST_MUTATIONS").map_or(600, |n| n.parse().unwrap());
    let (entries, manifest) = small_sample();
    let mut pointers = Vec::new();
    list_pointers(&manifest, String::new(), &mut pointers);
    let irs: Vec<_> = entries.iter().filter(|(name, _)| name.ends_with(".ir")).collect();
    let numbers = [0, 1, 2, 3, 7, 64, 4096, 1 << 31, u64::from(u32::MAX), 1 << 63, u64::MAX];
    let device = Device::new(Backend::Cpu).unwrap();
    let mut random = Random(2);
    let mut below = |limit: usize| random.bits() as usize % limit;
    let mut accepted = 0;
    for round in 0..rounds {
        let loaded = if round % 2 == 0 {
            let mut mutant = manifest.clone();
            for _ in 0..=below(2) {
                let other = manifest.pointer(&pointers[below(pointers.len())]).unwrap();
                match mutant.pointer_mut(&pointers[below(pointers.len())]) {
                    Some(Value::Number(n)) => *n = numbers[below(numbers.len())].into(),
                    Some(Value::Array(items)) if !items.is_empty() => {
                        let item = items.remove(below(items.len()));
                        items.extend(std::iter::repeat_n(item, below(3)));
                    }
                    Some(value) => *value = other.clone(),
                    None => {}
                }
            }
            load_with(&entries, MANIFEST, mutant.to_string())
        } else {
            let (name, ir) = irs[below(irs.len())];
            let mut words: Vec<_> =
                str::from_utf8(ir).unwrap().split(' ').map(String::from).collect();
            // The declarations are at the start, and the host does most with them.
            let reach = if round % 4 == 1 { words.len().min(100) } else { words.len() };
            for _ in 0..=below(2) {
                let (at, other) = (below(reach), words[below(words.len())].clone());
                let word = &mut words[at];
                let digits = word.split(|c: char| !c.is_ascii_digit()).find(|run| !run.is_empty());
                *word = match (digits, below(4)) {
                    (_, 0) => String::new(),
                    (None, _) | (_, 1) => other,
                    (Some(old), _) => {
                        word.replacen(old, &numbers[below(numbers.len())].to_string(), 1)
                    }
                };
            }
            load_with(&entries, name, words.join(" "))
        };
        let Ok(module) = loaded else { continue };
        accepted += 1;
        module.to_bytes().unwrap();
        drop(module.check(&device));
        let instance = module.instantiate(&device).unwrap();
        module.graphs().for_each(|graph| drop(instance.graph(graph.name()).unwrap()));
    }
    assert!(0 < accepted && accepted < rounds / 2, "{accepted} of {rounds} were accepted");
}

fn list_pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    let mut descend = |key: &dyn std::fmt::Display, inner| {
        list_pointers(inner, format!("{pointer}/{key}"), all);
    };
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(i, item)| descend(&i, item)),
        Value::Object(members) => members.iter().for_each(|(key, member)| descend(key, member)),
        _ => {}
    }
    all.push(pointer);
}
