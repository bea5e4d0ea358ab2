//! Edits a crate between builds, to see that the macros' cache changes no outcome.

use std::path::PathBuf;
use std::time::SystemTime;
use std::{env, fs};

use crate::rustc::Workspace;

const PROGRAM: &str = r#"use kernel_runtime::prelude::*;
#[device]
fn scaled(x: &[u32], i: usize) -> u32 { x[i].wrapping_mul(3) }
#[kernel(reduce = sum)]
fn total(x: &[u32]) -> u32 { scaled(x, grid::index()) + x.len().min(1) as u32 }
fn main() {
    let device = Device::new(Backend::Cpu).unwrap();
    let x = device.upload(&[1u32, 2]).unwrap();
    let Err(kernel_runtime::Error::Fault(fault)) = total(&x).launch(&device, 3) else { panic!() };
    print!("{} {}:{}", total(&x).launch(&device, 2).unwrap(), fault.line, fault.column);
}
"#;

struct Crate(Workspace);

impl Crate {
    fn run(&self, source: &str) -> String {
        self.0.write("main.rs", source).unwrap();
        self.0.build_as_member("main.rs").unwrap().unwrap();
        self.0.run("out/main").unwrap()
    }

    fn entries(&self) -> Vec<(PathBuf, SystemTime)> {
        let files = fs::read_dir(self.0.path("out/kernel-cache")).unwrap().flatten();
        let mut entries =
            Vec::from_iter(files.map(|it| (it.path(), it.metadata().unwrap().modified().unwrap())));
        entries.sort();
        entries
    }
}

#[test]
fn a_rebuild_gives_what_a_first_build_would() {
    let parent = env::current_exe().unwrap().with_file_name("");
    let this = Crate(Workspace::new(&parent, "rebuilds", true).unwrap());
    assert_eq!(this.run(PROGRAM), "11 3:41");
    let entries = this.entries();
    assert_eq!(entries.len(), 2);

    // Code that has only moved is not compiled again, and yet its panics have moved too.
    let moved = format!("fn unrelated() {{}}\n\n{}", PROGRAM.replace("{ x[i]", "{   x[i]"));
    assert_eq!(this.run(&moved), "11 5:43");
    assert_eq!(this.entries(), entries);

    assert_eq!(this.run(&PROGRAM.replace("mul(3)", "mul(5)")), "17 3:41");
    assert_eq!(this.run(&PROGRAM.replace("= sum", "= max")), "7 3:41");

    for condition in ["2>x.len()", "2 > x.len()"] {
        let source = format!(
            "use kernel_runtime::prelude::*;
            #[kernel] fn short(x: &[u32]) {{ assert!({condition}, stringify!({condition})) }}
            fn main() {{ print!(\"{{}}\", short::KERNEL.ir()) }}"
        );
        assert!(this.run(&source).contains(condition));
    }

    assert_eq!(this.run(PROGRAM), "11 3:41");
    for (path, _) in entries {
        let mut bytes = fs::read(&path).unwrap();
        bytes.iter_mut().rev().skip(10).take(20).for_each(|byte| *byte ^= 1);
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(this.run(PROGRAM), "11 3:41");

    // What rustc confirms is asked again, though the kernel's own code is the same.
    let rival = "trait Rival { fn wrapping_mul(self, _: u32) -> u32; }
        impl Rival for &u32 { fn wrapping_mul(self, _: u32) -> u32 { 0 } }";
    let borrowed = PROGRAM.replace("x[i].", "(&x[i]).");
    assert_eq!(this.run(&borrowed), "11 3:43");
    this.0.write("main.rs", &format!("{borrowed}{rival}")).unwrap();
    assert!(this.0.build_as_member("main.rs").unwrap().is_err());
}
