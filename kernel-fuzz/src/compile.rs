//! Makes a kernel of a program, as the attributes would. Calling the compiler directly spares rustc
//! the generated code, and lets one program fail alone.

use std::io::ErrorKind;
use std::{env, panic};

use kernel_compiler::front::link::{self, Plan, UnitId, Unseen};
use kernel_compiler::{Compiled, Goal};
use kernel_ir::{Artifact, Language, Module, Proof, Source};
use kernel_runtime::__private::kernel;
use kernel_runtime::Kernel;

use crate::family::Failure;
use crate::native;

/// Compiles the first item of `source` as a kernel. Its memory is never freed, since a kernel is
/// static data. Also gives its rooted IR.
pub fn compile(source: &str) -> Result<(&'static Kernel, Module), Failure> {
    // rustc takes longer than all the rest, so only some programs get native code, unless all are asked for.
    let is_native = source.len().is_multiple_of(5) || env::var_os("KERNEL_FUZZ_NATIVE").is_some();
    compile_for(source, if is_native { Goal::BuildNative } else { Goal::Build })
}

/// Likewise, for the CPU device's machine alone.
pub fn compile_without_native_code(source: &str) -> Result<&'static Kernel, Failure> {
    Ok(compile_for(source, Goal::Build)?.0)
}

fn compile_for(source: &str, goal: Goal) -> Result<(&'static Kernel, Module), Failure> {
    panic::catch_unwind(|| try_compile(source, goal))
        .unwrap_or_else(|_| Err("it panicked".into()))
        .map_err(Failure::Compiler)
}

fn try_compile(source: &str, goal: Goal) -> Result<(&'static Kernel, Module), String> {
    let items = syn::parse_file(source).map_err(|error| error.to_string())?.items;
    let units =
        link::reached(Plan::new(&items, [UnitId(0); 2], &Unseen).0.units, 1, link::Role::Body);
    let locate = |_| Source { file: "fuzz.rs".into(), line: 1, column: 1 };
    let Compiled { mut main, combiner, native: [native, combiners], .. } =
        kernel_compiler::compile(&units, &locate, goal).map_err(|error| error.message)?;
    // Small launches take the last variant, so a third of the programs keep only the general one.
    let kept = if source.len().is_multiple_of(3) { 1 } else { usize::MAX };
    // Another third runs on the devices what is meant for large launches.
    for variant in main.variants.iter_mut().filter(|_| source.len() % 3 == 1) {
        variant.proof = variant.proof.as_ref().map(Proof::without_wishes);
    }
    let rooted = main.ir(Language::RootedIr).ok_or("it has no IR")?.map_err(|it| it.to_string())?;
    let mut main = embed(main, kept, native)?;
    if let Some(combiner) = combiner {
        main = main.with_combiner(Box::leak(Box::new(embed(combiner, kept, combiners)?)));
    }
    Ok((Box::leak(Box::new(main)), rooted))
}

fn embed(mut artifact: Artifact, variants: usize, code: Option<String>) -> Result<Kernel, String> {
    artifact.variants.truncate(variants);
    let kernel = kernel("fuzz", artifact.encode().leak());
    match code.as_deref().map(native::load) {
        None => Ok(kernel),
        Some(Ok(native)) => Ok(kernel.with_native(native)),
        Some(Err(error)) if error.kind() == ErrorKind::NotFound => {
            eprintln!("SKIPPED native code: {error}");
            Ok(kernel)
        }
        Some(Err(error)) => Err(format!("its native code: {error}")),
    }
}
