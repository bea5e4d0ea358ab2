//! Errors that `tests/ui` cannot record, since they show an id that differs between builds or need another edition, and their kin.

use std::env;

use crate::rustc::Workspace;

const HIDDEN: &str = "__HiddenByAnItemThatIsNotDevice";

const PORTABLE: &str = "#[device] pub mod portable {
    pub fn size<T>(_: T) -> u32 { 1 }
    pub fn line<T>(_: T) -> u32 { 1 }
}";

/// Builds some libraries, each of which may use the earlier ones, and expects an error of the last.
fn check(name: &str, edition: &str, crates: &[&str], expected: &str) {
    check_mixed(name, &Vec::from_iter(crates.iter().map(|&text| (edition, text))), expected);
}

/// The same, with an edition for each.
fn check_mixed(name: &str, crates: &[(&str, &str)], expected: &str) {
    let directory = env::current_exe().unwrap().with_file_name("refusals");
    let workspace = Workspace::new(&directory, name, true).unwrap();
    let mut shared = vec!["--crate-type=lib".to_owned(), "-L.".into()];
    let mut errors = Vec::new();
    for (position, (edition, text)) in crates.iter().enumerate() {
        assert!(errors.is_empty(), "{errors:?}");
        let own = [format!("--edition={edition}"), format!("--crate-name=c{position}")];
        let root = format!("c{position}.rs");
        workspace.write(&root, &format!("use kernel_runtime::prelude::*; {text}")).unwrap();
        let built =
            workspace.build(&root, &Vec::from_iter(own.iter().chain(&shared).map(String::as_str)));
        errors = built.unwrap().err().unwrap_or_default();
        shared.push(format!("--extern=c{position}=libc{position}.rlib"));
    }
    assert!(errors.iter().any(|error| error.message.contains(expected)), "{errors:?}");
}

#[test]
fn a_plain_generic_function_hides_a_globs_under_a_cfg() {
    let user = "#[cfg(all())] mod backend { pub use crate::portable::*; pub fn size<T>(_: T) -> u32 { 2 } }
        use backend::size;
        #[kernel] fn run(x: u32) -> u32 { size(x) }";
    check("cfg", "2024", &[&format!("{PORTABLE} {user}")], HIDDEN);
}

#[test]
fn one_in_another_crate_comes_through_a_glob_and_an_import() {
    let middle = "pub use c0::portable::*; pub fn size<T>(_: T) -> u32 { 2 }";
    let user =
        "mod all { pub use c1::*; } use all::size; #[kernel] fn run(x: u32) -> u32 { size(x) }";
    check("middle", "2024", &[PORTABLE, middle, user], HIDDEN);
}

#[test]
fn an_import_under_a_cfg_hides_a_globs_reserved_name() {
    let user = "#[device] mod refined { pub fn line<T>(_: T) -> u32 { 2 } }
        use c0::portable::*;
        #[cfg(all())] use refined::line;
        #[kernel] fn run(x: u32) -> u32 { line(x) }";
    check("reserved", "2024", &[PORTABLE, user], HIDDEN);
}

#[test]
fn an_old_edition_iterates_over_an_array_by_reference() {
    let user = "#[device] pub fn count(x: u32) -> usize { [x, 2].into_iter().count() }";
    check("edition", "2018", &[user], "gives references");
    let linked = "#[device] fn two() -> u32 { 2 } #[kernel] fn count(x: u32) -> u32 { [x, two()].into_iter().count() as u32 }";
    check("edition", "2018", &[linked], "gives references");
    check("edition", "2018", &[&user.replace("into_iter", "r#into_iter")], "gives references");
}

#[test]
fn a_macro_of_another_edition_writes_what_has_changed_since() {
    for (edition, body) in [
        ("2021", "macro_rules! m { ($e:expr) => { 1 }; ($a:tt $b:tt) => { 2 } } m!(const { 1 })"),
        ("2018", "macro_rules! m { ($p:pat) => { 1 }; ($a:tt | $b:tt) => { 2 } } m!(1 | 2)"),
        ("2018", r#"panic!("{{a}}")"#),
        ("2018", "size_of_val(&[1u8].into_iter().next().unwrap())"),
        ("2018", "let pair = (1, 2); (move || pair.0)()"),
    ] {
        let old = format!(
            "#[macro_export] macro_rules! define {{ () => {{ #[device] fn run() -> usize {{ {body} }} }} }}"
        );
        check_mixed("mixed", &[(edition, &old), ("2024", "c0::define!();")], "another edition");
    }
}

#[test]
fn another_crates_generic_kernel_is_called() {
    let library =
        "#[kernel(instances(T = [u32]))] pub fn clear<T: kernel_runtime::Element>(_value: T) {}";
    let user = "#[kernel] fn run(x: u32) { let _ = c0::clear(x); }";
    check("kernel", "2024", &[library, user], "only the host can launch");
}

#[test]
fn another_crates_function_has_a_built_in_reducers_name() {
    let library = "#[device] pub fn min(a: u32, _: u32) -> u32 { a }";
    for import in ["use c0::min;", "use c0::*;"] {
        let user = format!("{import} #[kernel(reduce = min)] fn run() -> u32 {{ 1 }}");
        check("reducer", "2024", &[library, &user], "write `self::min`");
    }
}

#[test]
fn a_blanket_impl_takes_no_self_that_may_be_unsized() {
    let user = "#[device] trait Bytes { fn bytes(&self) -> usize; }
        #[device] impl<T> Bytes for T { fn bytes(&self) -> usize { size_of::<T>() } }
        #[device] trait Record { fn stride(&self) -> usize { self.bytes() } }";
    check("unsized", "2024", &[user], "`Self: Bytes` is not satisfied");
}

#[test]
fn a_plain_method_takes_a_reference_to_a_reference() {
    let user = "#[device] pub struct S;
        #[device] pub trait Get { fn get(&self) -> u32; }
        #[device] impl Get for &S { fn get(&self) -> u32 { 1 } }
        impl S { pub fn get(self: &&Self) -> u32 { 2 } }
        #[device] pub fn run() -> u32 { (&S).get() }";
    check("references", "2024", &[user], "which is not device code");
}

#[test]
fn an_unsafe_pointer_is_not_taken_for_a_safe_one() {
    let user = "#[device] fn nothing() {} #[kernel] fn run() { let _: unsafe fn() = nothing; }";
    check("pointer", "2024", &[user], "pointers to `unsafe` or `extern` functions");
}
