//! Makes a kernel of a program, as the attributes would. Calling the compiler directly spares rustc
//! the generated code, and lets one program fail alone.

use kernel_compiler::front::link::{self, UnitId};
use kernel_ir::Source;
use kernel_runtime::__private::{Variant, Words, kernel};
use kernel_runtime::Kernel;

use crate::generate;

const KERNEL: &str = "
fn fuzz(inputs: &[[u64; 2]], data: &[u32], outs: &mut [[u32; 4]], results: &mut [[u64; 2]]) {
    let (i, mut h) = (grid::index(), 0);
    let value = run(inputs[i][0], inputs[i][1], data, &mut outs[i], &mut h);
    results[i] = [value, h];
}
";

/// Compiles a program. Its memory is never freed, since a kernel is static data.
pub fn compile(program: &str) -> Result<&'static Kernel, String> {
    let source = format!("{KERNEL}{}{program}", generate::support());
    let items = syn::parse_file(&source).map_err(|error| error.to_string())?.items;
    let plan = link::plan(&items, UnitId(0), UnitId(0));
    if let Some(error) = plan.errors.first() {
        return Err(error.message.clone());
    }
    let units = plan.export(0).ok_or("the kernel is not device code")?.units;
    let locate = |_| Source { file: "fuzz.rs".into(), line: 1, column: 1 };
    let compiled = kernel_compiler::compile(&units, &locate).map_err(|error| error.message)?.main;
    // Small launches take the last variant, so a third of the programs keep only the general one.
    let kept = if program.len().is_multiple_of(3) { 1 } else { usize::MAX };
    let variants = compiled.variants.into_iter().take(kept).map(|variant| Variant {
        schedule: variant.schedule,
        ptx: variant.ptx.leak(),
        spirv: words(variant.spirv.leak()),
    });
    Ok(Box::leak(Box::new(kernel("fuzz", compiled.ir.leak(), variants.collect::<Vec<_>>().leak()))))
}

fn words(words: &'static [u32]) -> &'static Words<[u8]> {
    let bytes = std::ptr::slice_from_raw_parts(words.as_ptr().cast::<u8>(), size_of_val(words));
    // SAFETY: `Words` is `repr(C)` around its bytes with the alignment of a `u32`, which these have.
    unsafe { &*(bytes as *const Words<[u8]>) }
}
