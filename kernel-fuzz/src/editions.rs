//! Runs code of older editions on the host and in a kernel. What they refuse is in [`refusals`](crate::refusals).

use std::env;

use crate::rustc::Workspace;

const MAIN: &str = r#"
#[kernel]
fn on_device(gen: u32) -> u32 { match &Some(gen) { Some(ref it) => run(*it).min(!0), None => 0 } }

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let device = Device::new(Backend::Cpu).unwrap();
    for a in 0..5 {
        let host = std::panic::catch_unwind(|| run(a)).map_err(|payload| match payload.downcast::<String>() {
            Ok(text) => *text,
            Err(payload) => payload.downcast_ref::<&str>().unwrap().to_string(),
        });
        let kernel = on_device(a).launch(&device, 1).map_err(|error| match error {
            kernel_runtime::Error::Fault(fault) => fault.message.to_string(),
            other => other.to_string(),
        });
        println!("{:?}\n{:?}", host, kernel);
    }
}"#;

/// Compares a program's `run` in each of some editions. It may use a `library` of edition 2024.
fn check(name: &str, editions: &[&str], library: &str, program: &str) {
    let directory = env::current_exe().unwrap().with_file_name("editions");
    let workspace = Workspace::new(&directory, name, true).unwrap();
    let prelude = "use kernel_runtime::prelude::*;";
    workspace.write("library.rs", &format!("{prelude} {library}")).unwrap();
    workspace.build("library.rs", &["--crate-type=lib"]).unwrap().unwrap();
    workspace.write("main.rs", &format!("{prelude} {program} {MAIN}")).unwrap();
    for edition in editions {
        let options = [&format!("--edition={edition}"), "--extern=library=liblibrary.rlib"];
        workspace.build("main.rs", &options).unwrap().unwrap();
        let output = workspace.run("main").unwrap();
        let lines = Vec::from_iter(output.lines());
        assert!(
            lines.len() == 10 && lines.chunks(2).all(|it| it[0] == it[1]),
            "{edition}: {output}"
        );
    }
}

#[test]
fn linked_code_keeps_its_patterns_and_names() {
    let program = r#"
        #[device] enum Shape { Circle { radius: u32 }, Point }
        #[device] impl Shape {
            fn grow(&mut self) {
                match self { Shape::Circle { ref mut radius } => *radius = gen(*radius).min(7), Shape::Point => {} }
            }
        }
        #[device] struct Rng { gen: u32 }
        #[device] trait Source { fn gen(&self) -> u32; }
        #[device] impl Source for Rng { fn gen(&self) -> u32 { self.gen + 1 } }
        #[device] mod whole {
            pub struct Unit;
            pub trait Source { fn gen(&self) -> u32 { 3 } }
            impl Source for Unit {}
            pub fn three() -> u32 { let gen = Unit.gen(); assert_eq!(gen.min(3), 3, "{gen}"); gen }
        }
        #[device] fn gen(a: u32) -> u32 { a + whole::three() }

        // Its walk takes enough rounds for some to be called ahead of time.
        #[device] struct A(B); #[device] struct B(C); #[device] struct C(D); #[device] struct D(E); #[device] struct E(u32);
        #[device] fn deep(a: &Option<A>) -> u32 { match a { Some(ref a) => a.0.0.0.0.0.min(2), None => 0 } }

        #[device] fn run(a: u32) -> u32 {
            macro_rules! shifted { ($value:expr) => {{ let gen = 100; gen * $value }} }
            let mut shape = Shape::Circle { radius: a };
            shape.grow();
            let Shape::Circle { radius: gen } = shape else { return 0 };
            let above = [a, 2].iter().enumerate().filter(|(i, &x)| x > *i as u32).count() as u32;
            shifted!(gen) + 10 * above + Rng { gen }.gen() + deep(&Some(A(B(C(D(E(a)))))))
        }"#;
    check("linked", &["2018", "2021"], "", program);
}

#[test]
fn closures_capture_whole_variables_before_2021() {
    let program = "
        #[device] struct Step(u32);
        #[device] impl Clone for Step { fn clone(&self) -> Step { Step(self.0 + 10) } }
        #[device] struct Rng { state: u32, step: Step }
        #[device] impl Clone for Rng {
            fn clone(&self) -> Rng { Rng { state: self.state + 1000, step: Step(self.step.0 + 100) } }
        }
        #[device] fn run(a: u32) -> u32 {
            let new = || Rng { state: a, step: Step(1) };
            let (first, second, third, mut fourth) = (new(), new(), new(), new());
            let moving = move || first.state;
            let taking = || { let Rng { step, .. } = second; step.0 };
            let nested = move || (|| third.state)();
            let mut changing = || fourth.state += 1;
            changing();
            moving.clone()() + 3 * taking.clone()() + 7 * nested.clone()() + fourth.state
        }";
    check("closures", &["2018", "2021"], "", program);
}

#[test]
fn a_lone_message_is_no_format_before_2021() {
    let program = r#"
        #[device] const MESSAGE: &str = "{constant}";
        #[device] fn run(a: u32) -> u32 {
            macro_rules! text { () => { "{{macro}}" } }
            assert!(a != 0, concat!("not in ", "{{0, 1}}"));
            match a { 1 => panic!(MESSAGE), 2 => panic!(text!(),), 3 => unreachable!(a + 1), _ => panic!("{a}") }
        }"#;
    check("messages", &["2018"], "", program);
}

#[test]
fn a_newer_crates_macros_serve_where_the_editions_agree() {
    let library = r#"
        #[macro_export] macro_rules! define { ($name:ident, $inner:ident) => {
            #[device] fn $name(a: u32) -> u32 {
                macro_rules! twice { ($value:expr) => { $value * 2 } }
                let pair = (twice!([1].map(|_| a)[0]), 1);
                if let Some(less) = a.checked_sub(1) && less > 2 { panic!("{less}") }
                (move || $inner(pair.0).min(5))()
            }
        } }"#;
    let program = "
        #[device] fn inner(a: u32) -> u32 { a * 2 }
        library::define!(run, inner);";
    check("newer", &["2021"], library, program);
}
