//! Puts a compiled kernel into the user's crate as static data.

use kernel_compiler::Compiled;
use kernel_ir::Artifact;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use crate::{instance, source};

/// Defines `KERNEL` for the kernel, or the instance of one, at a path.
pub fn kernel(path: &syn::Path, compiled: &Compiled, link_checks: &TokenStream) -> TokenStream {
    let Compiled { main, combiner, type_arguments, is_unsafe, guards } = compiled;
    // The interpreter checks an `unsafe` kernel's accesses too.
    let native = (source::is_optimised() && !is_unsafe).then(|| kernel_compiler::native_code(main));
    let main = native.flatten().into_iter().fold(artifact(main), with_native);
    let unsafety = is_unsafe.then(|| quote!(.marked_unsafe()));
    let combiner = combiner.as_ref().map(artifact).map(|combiner| {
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

fn artifact(artifact: &Artifact) -> TokenStream {
    let (name, bytes) = (&artifact.name, Literal::byte_string(&artifact.encode()));
    quote!(p::kernel(#name, #bytes))
}

fn with_native(kernel: TokenStream, code: String) -> TokenStream {
    let code: TokenStream = code.parse().expect("the compiler writes valid tokens");
    quote!({
        #[allow(unreachable_code, unused_labels, unused_mut, unused_parens, unused_unsafe, unused_variables)]
        #[allow(dead_code, clippy::all, clippy::pedantic, clippy::restriction)]
        mod native {
            use ::kernel_runtime::__private::native::*;
            #code
        }
        unsafe { #kernel.with_native(native::run) }
    })
}
