//! Has rustc assert what the library says of the crates that it stands for.
//!
//! No body claims these things. Yet an impl or an inherent member that only the library has would be taken in place of
//! a user's, and an alias would make one type of two.

use std::collections::BTreeSet;
use std::process::Command;
use std::{env, fs};

use kernel_ir::Source;
use quote::quote;

use super::naming::Naming;
use crate::front::items::{DefId, ParamKind, Program, Syntax};
use crate::front::library::{Entry, EntryId, Kind, Lang, library, names};
use crate::front::solve::Solver;
use crate::front::ty::{Head, Mutability, Parts, Predicate, Ty};

/// The most examples of one impl.
const EXAMPLES: usize = 600;

/// What the paths that [`Naming`] writes lead to.
const PREAMBLE: &str = "#![allow(warnings)]
extern crate self as kernel_runtime;
pub use {glam, num_complex};
pub mod __private { pub use half; }
";

/// A statement that must fail.
const CONTROL: &str = "ExactSizeIterator::<::core::ops::Range<u64>>();";

/// Parts of the errors that come of how the statements are written.
const EXCUSED: &[&str] = &[
    "aborting due to",
    // A generic function is named without its arguments.
    "type annotations needed",
    // A function pointer is written without lifetimes.
    "missing lifetime specifier",
    "one type is more general",
    // The library leaves out the bounds of structs, so some examples are no types at all.
    "ZeroablePrimitive",
    "closure, found",
    "Pattern`",
];

struct Survey<'p> {
    program: &'p Program<'p>,
    naming: Naming<'p>,
    /// What is tried for each type parameter.
    types: Vec<Ty>,
    /// One for each trait, which asks for it.
    functions: BTreeSet<String>,
    statements: BTreeSet<String>,
}

/// The path of a public item of `core`, `half` or an optional crate.
fn real_path(module: &str, name: &str) -> Option<String> {
    let is_stable = !matches!(name, "Try" | "FromResidual");
    names::public_path(module, name).filter(|path| is_stable && !needs_runtime(path))
}

/// Whether some code names an item of `kernel-runtime`'s own, which is built after this crate.
fn needs_runtime(code: &str) -> bool {
    ["image", "matrix", "packed", "prelude"].iter().any(|it| code.contains(&format!("::{it}::")))
}

impl<'p> Survey<'p> {
    fn new(program: &'p Program<'p>) -> Self {
        let primitives = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char";
        let mut types = Vec::from_iter(primitives.split(' ').filter_map(Head::named).map(Ty::leaf));
        let adt = |module, name, args: &[&Ty]| {
            let id = program.library_item(module, name).unwrap();
            Ty::new(Head::Adt(id), args.iter().copied().cloned().collect())
        };
        let (byte, long) = (&Ty::U8, &types[3].clone());
        let (exact, inexact) = (adt("ops", "Range", &[byte]), adt("ops", "Range", &[long]));
        let forward = adt("iter", "Cycle", &[&exact]);
        let unfused =
            adt("iter", "FromFn", &[&pointer(&Ty::UNIT, &adt("option", "Option", &[byte]))]);
        let unique = Ty::reference(Mutability::Mutable, byte.clone());
        let nested = adt("iter", "Once", &[&inexact]);
        let (borrowing, slice) = (adt("slice", "Iter", &[byte]), Ty::slice(byte.clone()));
        types.splice(..0, [exact, inexact, forward, unfused, unique, nested, borrowing]);
        types.push(Ty::reference(Mutability::Shared, slice));
        let naming = Naming::new(program, program.lang(Lang::Option).unwrap());
        Survey { program, naming, types, functions: BTreeSet::new(), statements: BTreeSet::new() }
    }

    fn write(&self, ty: &Ty) -> Option<String> {
        let text = self.naming.exact(ty)?.to_string().replace(" ::", "::").replace(":: ", "::");
        let text = text.replace("::core::primitive::", " ");
        (!needs_runtime(&text)).then_some(text)
    }

    /// Arguments for which an item's bounds hold.
    fn examples(&self, id: DefId) -> Vec<Vec<Ty>> {
        let mut solver = Solver::concrete(self.program);
        let args = solver.vars(self.program.generics(id).unwrap().params.len());
        let bounds = self.program.predicates(id).unwrap();
        let bounds = Vec::from_iter(bounds.iter().map(|bound| bound.subst(&args)));
        let mut found = Vec::new();
        self.search(&mut solver, id, &args, &bounds, 0, &mut found);
        found
    }

    fn search(
        &self,
        solver: &mut Solver,
        id: DefId,
        args: &[Ty],
        bounds: &[Predicate],
        at: usize,
        found: &mut Vec<Vec<Ty>>,
    ) {
        if found.len() == EXAMPLES || !solver.may_apply(&Ty::UNIT, &Ty::UNIT, bounds).unwrap() {
            return;
        }
        let Some(arg) = args.get(at) else {
            return found.push(args.iter().map(|arg| solver.resolve(arg)).collect());
        };
        let function = bounds.iter().find_map(|bound| match bound {
            Predicate::Equals(call, output) if let [own, inputs] = call.args() => {
                (own == arg && inputs.head == Head::Tuple).then(|| pointer(inputs, output))
            }
            _ => None,
        });
        let candidates = match (&self.program.generics(id).unwrap().params[at].kind, function) {
            (ParamKind::Const { .. }, _) => [1, 33].map(|it| Ty::leaf(Head::Const(it))).into(),
            (_, Some(function)) => vec![function],
            _ => self.types.clone(),
        };
        for candidate in candidates {
            solver.probe(|solver| {
                if solver.unify(arg, &candidate) {
                    self.search(solver, id, args, bounds, at + 1, found);
                }
            });
        }
    }

    fn concrete(&self, ty: &Ty, args: &[Ty]) -> Option<String> {
        let ty =
            Solver::concrete(self.program).normal(&ty.subst(args), proc_macro2::Span::call_site());
        self.write(&ty.ok().filter(|ty| !ty.has(Parts::VAR))?)
    }

    fn holds(&mut self, bound: &Ty, args: &[Ty]) -> Option<()> {
        let def = self.program.def(bound.def()?);
        let path = real_path(def.names.library_module()?, &def.name)?;
        let written = bound.args().iter().map(|ty| self.concrete(ty, args));
        let written = written.collect::<Option<Vec<_>>>()?.join(", ");
        let Syntax::Trait { generics, .. } = &def.syntax else { return None };
        let names = Vec::from_iter(generics.type_params().map(|it| &it.ident));
        let sizes = generics
            .type_params()
            .map(|it| (!it.bounds.is_empty()).then(|| quote!(?::core::marker::Sized)));
        let (name, params, args) = (&def.name, quote!(#(#names: #sizes),*), quote!(#(#names),*));
        self.functions.insert(format!(
            "fn {name}<S: ?::core::marker::Sized + {path}<{args}>, {params}>() {{}}\n"
        ));
        self.statements.insert(format!("{name}::<{written}>();"));
        Some(())
    }

    fn entry(&mut self, id: EntryId, entry: &Entry) {
        let Ok(id) = self.program.library_def(id) else {
            panic!("`{}` does not parse", entry.name)
        };
        match entry.kind {
            Kind::Impl if entry.name.is_empty() => {
                let ty = self.program.type_of(id).unwrap();
                let examples = self.examples(id);
                let written =
                    Vec::from_iter(examples.iter().filter_map(|it| self.concrete(&ty, it)));
                for ty in written.iter().take(self.types.len()) {
                    let public = entry.members.iter().filter(|member| member.public);
                    self.statements.extend(public.map(|it| format!("<{ty}>::{};", it.name)));
                }
            }
            Kind::Impl => {
                let bound = self.program.implemented(id).unwrap().unwrap();
                self.examples(id).iter().for_each(|args| _ = self.holds(&bound, args));
            }
            Kind::Type if let Some(path) = real_path(entry.module, entry.name) => {
                let identity = self.program.generics(id).unwrap().identity();
                let Some(args) = self.examples(id).into_iter().next() else { return };
                if self.program.adt(id).is_ok() {
                    return self.derived(&Ty::new(Head::Adt(id), identity), id);
                }
                let meant = self.concrete(&self.program.type_of(id).unwrap(), &args);
                let args = Vec::from_iter(args.iter().filter_map(|arg| self.write(arg))).join(", ");
                self.statements
                    .extend(meant.map(|it| format!("|it: {path}<{args}>| -> {it} {{ it }};")));
            }
            _ => {}
        }
    }

    /// Asserts the traits that the compiler derives for a type.
    fn derived(&mut self, ty: &Ty, generic: DefId) {
        for args in self.examples(generic).iter().step_by(3).take(40) {
            self.standard_traits(&ty.subst(args));
        }
    }

    fn standard_traits(&mut self, ty: &Ty) {
        use Lang::{Clone, Copy, Default, Eq, Hash, Ord, PartialEq, PartialOrd};
        for item in [Clone, Copy, Default, Eq, Hash, Ord, PartialEq, PartialOrd] {
            let id = self.program.lang(item).unwrap();
            let arity = self.program.generics(id).unwrap().params.len();
            let bound = Ty::new(Head::Item(id), vec![ty.clone(); arity]);
            if Solver::concrete(self.program).holds(Predicate::Holds(bound.clone())).unwrap() {
                self.holds(&bound, &[]);
            }
        }
    }
}

fn pointer(inputs: &Ty, output: &Ty) -> Ty {
    Ty::new(Head::FnPointer, vec![inputs.clone(), output.clone()])
}

/// rustc's errors for a library's source, each with the line that it is about.
fn errors(source: &str) -> Vec<String> {
    let deps = env::current_exe().unwrap().parent().unwrap().to_owned();
    let directory = env::temp_dir().join(format!("kernel-library-{}", std::process::id()));
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join("survey.rs"), source).unwrap();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=short"]);
    for name in ["glam", "half", "num_complex"] {
        let files = fs::read_dir(&deps).unwrap().map(|file| file.unwrap());
        let own = files.filter(|file| {
            let file = file.file_name().to_string_lossy().into_owned();
            file.starts_with(&format!("lib{name}-")) && file.ends_with(".rlib")
        });
        let newest = own.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap();
        rustc.arg(format!("--extern={name}={}", newest.path().display()));
    }
    let output =
        rustc.arg("-L").arg(&deps).arg("survey.rs").current_dir(&directory).output().unwrap();
    fs::remove_dir_all(&directory).unwrap();
    let lines = Vec::from_iter(source.lines());
    let errors = String::from_utf8_lossy(&output.stderr);
    let errors = errors.lines().filter(|it| it.starts_with("error") || it.contains(": error"));
    let explained = errors.filter_map(|error| {
        let number = error.split(':').nth(1).and_then(|it| it.parse::<usize>().ok());
        let line = number.map_or("", |number| lines[number - 1]);
        // A member's own bounds do not decide whether it is found.
        let is_own_bound = line.contains("{ <") && error.contains("E0277");
        let is_excused = is_own_bound || EXCUSED.iter().any(|it| error.contains(it));
        (!is_excused).then(|| format!("{error}\n    {line}"))
    });
    explained.collect()
}

#[test]
fn the_real_crates_have_each_impl_and_inherent_member() {
    let program = Program::new(
        &|_| Source { file: String::new(), line: 1, column: 1 },
        crate::front::lower::evaluate,
    );
    let mut survey = Survey::new(&program);
    library().entries().for_each(|(id, entry)| survey.entry(id, entry));
    for len in [0, 1, 12, 13] {
        survey.standard_traits(&Ty::new(Head::Tuple, vec![Ty::U8; len]));
    }
    assert!(survey.statements.len() > 10_000, "only {} statements", survey.statements.len());
    survey.statements.insert(CONTROL.into());
    let statements = survey.statements.iter().enumerate();
    let each = statements.map(|(at, statement)| format!("fn f{at}() {{ {statement} }}\n"));
    let functions = String::from_iter(survey.functions.iter().cloned().chain(each));
    // With no trait in scope, a path can lead only to an inherent member.
    let errors = errors(&format!("{PREAMBLE}#[no_implicit_prelude] mod survey {{\n{functions}}}"));
    let (control, errors): (Vec<_>, Vec<_>) =
        errors.into_iter().partition(|it| it.contains(CONTROL));
    assert!(errors.is_empty(), "{}", errors.join("\n"));
    assert_eq!(control.len(), 1, "rustc stopped before it had checked the types");
}
