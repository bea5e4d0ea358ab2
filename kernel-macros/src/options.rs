//! The arguments of `#[kernel(..)]`.

use kernel_compiler::front::Options;
use proc_macro2::TokenStream;
use syn::parse::Parser;

pub fn parse(args: TokenStream) -> syn::Result<Options> {
    let mut options = Options::default();
    let parser = syn::meta::parser(|meta| {
        if meta.path.is_ident("fast_math") {
            options.fast_math = true;
            return Ok(());
        }
        Err(meta.error("`#[kernel]` has no such argument; it takes `fast_math`"))
    });
    parser.parse2(args)?;
    Ok(options)
}
