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
    let directory = env::current_exe().unwrap().with_file_name("refusals");
    let workspace = Workspace::new(&directory, name, true).unwrap();
    let mut options = vec![format!("--edition={edition}"), "--crate-type=lib".into(), "-L.".into()];
    let mut errors = Vec::new();
    for (position, text) in crates.iter().enumerate() {
        assert!(errors.is_empty(), "{errors:?}");
        let root = format!("c{position}.rs");
        workspace.write(&root, &format!("use kernel_runtime::prelude::*; {text}")).unwrap();
        let built = workspace.build(&root, &Vec::from_iter(options.iter().map(String::as_str)));
        errors = built.unwrap().err().unwrap_or_default();
        options.push(format!("--extern=c{position}=libc{position}.rlib"));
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
