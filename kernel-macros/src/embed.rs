//! Puts a compiled kernel into the user's crate as static data.

use kernel_compiler::Compiled;
use kernel_ir::Artifact;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use crate::instance;

/// Defines `KERNEL` for the kernel, or the instance of one, at a path.
pub fn kernel(path: &syn::Path, compiled: &Compiled, link_checks: &TokenStream) -> TokenStream {
    let Compiled { main, combiner, native, type_arguments, is_unsafe, guards } = compiled;
    let main = artifact(main, &native[0]);
    let unsafety = is_unsafe.then(|| quote!(.marked_unsafe()));
    let combiner = combiner.as_ref().map(|it| artifact(it, &native[1])).map(|combiner| {
        quote!(.with_combiner({
            static COMBINER: ::kernel_runtime::Kernel = #combiner;
            &COMBINER
        }))
    });
    let (header, visibility) = match instance::implemented(path, type_arguments) {
        Some(implemented) => (quote!(#implemented for #path), None),
        None => (quote!(#path), Some(quote!(pub))),
    };
    quote! {
        #guards
        #[allow(dead_code, non_local_definitions, unreachable_pub)]
        impl #header {
            /// The compiled kernel.
            #visibility const KERNEL: &'static ::kernel_runtime::Kernel = {
                use ::kernel_runtime::__private as p;
                static KERNEL: ::kernel_runtime::Kernel = #main #combiner #unsafety.with_link_checks(#link_checks);
                &KERNEL
            };
        }
    }
}

/// What stands in for a kernel that has an error, so that no others follow from it.
pub fn stub(path: &syn::Path) -> TokenStream {
    kernel(path, &Compiled::default(), &quote!(&[]))
}

fn artifact(artifact: &Artifact, native: &Option<String>) -> TokenStream {
    let (name, bytes) = (&artifact.name, Literal::byte_string(&artifact.encode()));
    let native = native.iter();
    quote!(p::kernel(#name, #bytes) #(.with_native(p::native!(#native)))*)
}

/// A kernel's native code, from the compiler's text. As the output of a macro of its own, it is out of reach of the
/// user's lints, `forbid(unsafe_code)` among them.
pub fn native(code: &syn::LitStr) -> syn::Result<TokenStream> {
    // proc-macro2 would lex it too, unoptimised.
    let tokens = code.value().parse::<proc_macro::TokenStream>();
    let code = TokenStream::from(tokens.map_err(|error| syn::Error::new(code.span(), error))?);
    Ok(quote!({
        #[allow(unreachable_code)]
        mod native {
            use ::kernel_runtime::__private::native::*;
            #code
        }
        unsafe { ::kernel_runtime::__private::native::Compiled::new(native::run, native::MAY_BLOCK) }
    }))
}
