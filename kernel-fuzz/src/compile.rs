//! Makes a kernel of a program, as the attributes would. Calling the compiler directly spares rustc
//! the generated code, and lets one program fail alone.

use std::panic;

use kernel_compiler::Code;
use kernel_compiler::front::link::{self, Plan, UnitId, Unseen};
use kernel_ir::{Module, Source};
use kernel_runtime::__private::{Variant, Words, kernel};
use kernel_runtime::Kernel;

use crate::family::Failure;

/// Compiles the first item of `source` as a kernel. Its memory is never freed, since a kernel is
/// static data. Also gives its rooted IR.
pub fn compile(source: &str) -> Result<(&'static Kernel, Module), Failure> {
    panic::catch_unwind(|| try_compile(source))
        .unwrap_or_else(|_| Err("it panicked".into()))
        .map_err(Failure::Compiler)
}

fn try_compile(source: &str) -> Result<(&'static Kernel, Module), String> {
    let items = syn::parse_file(source).map_err(|error| error.to_string())?.items;
    let units =
        link::reached(Plan::new(&items, [UnitId(0); 2], &Unseen).0.units, 1, link::Role::Body);
    let locate = |_| Source { file: "fuzz.rs".into(), line: 1, column: 1 };
    let compiled = kernel_compiler::compile(&units, &locate).map_err(|error| error.message)?;
    // Small launches take the last variant, so a third of the programs keep only the general one.
    let kept = if source.len().is_multiple_of(3) { 1 } else { usize::MAX };
    let rooted = compiled.main.ir.parse::<Module>().map_err(|error| error.to_string())?;
    let mut main = embed(compiled.main, kept);
    if let Some(combiner) = compiled.combiner {
        main = main.with_combiner(Box::leak(Box::new(embed(combiner, kept))));
    }
    Ok((Box::leak(Box::new(main)), rooted))
}

fn embed(code: Code, variants: usize) -> Kernel {
    let variants = code.variants.into_iter().take(variants).map(|variant| Variant {
        schedule: variant.schedule,
        ptx: variant.ptx.leak(),
        spirv: words(variant.spirv.leak()),
    });
    kernel("fuzz", code.ir.leak(), variants.collect::<Vec<_>>().leak())
}

fn words(words: &'static [u32]) -> &'static Words<[u8]> {
    let bytes = std::ptr::slice_from_raw_parts(words.as_ptr().cast::<u8>(), size_of_val(words));
    // SAFETY: `Words` is `repr(C)` around its bytes with the alignment of a `u32`, which these have.
    unsafe { &*(bytes as *const Words<[u8]>) }
}
