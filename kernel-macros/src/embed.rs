//! Puts a compiled kernel into the user's crate as static data.

use kernel_compiler::{Code, Compiled, Variant};
use kernel_ir::Schedule;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use crate::instance;

/// Defines `KERNEL` for the kernel, or the instance of one, at a path.
pub fn kernel(path: &syn::Path, compiled: &Compiled, link_checks: &TokenStream) -> TokenStream {
    let Compiled { name, main, combiner, type_arguments, is_unsafe, guards } = compiled;
    let main = code(name, main);
    let unsafety = is_unsafe.then(|| quote!(.marked_unsafe()));
    let combiner = combiner.as_ref().map(|combiner| {
        let combiner = code(name, combiner);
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
    let schedule = Schedule { group: [1; 3], tile: [1; 3], narrow: false };
    let variants = vec![Variant { schedule, ptx: String::new(), spirv: Vec::new() }];
    kernel(
        path,
        &Compiled { main: Code { variants, ..Code::default() }, ..Compiled::default() },
        &quote!(&[]),
    )
}

fn code(name: &str, Code { ir, unoptimised, variants }: &Code) -> TokenStream {
    let variants = variants.iter().map(variant);
    quote! {
        p::kernel(#name, #ir, {
            const VARIANTS: &[p::Variant] = &[#(#variants),*];
            VARIANTS
        })
        .with_unoptimised(#unoptimised)
    }
}

fn variant(variant: &Variant) -> TokenStream {
    let Variant { schedule: Schedule { group, tile, narrow }, ptx, spirv } = variant;
    // One literal costs rustc far less than a token for each word.
    let bytes: Vec<[u8; 4]> = spirv.iter().map(|word| word.to_le_bytes()).collect();
    let spirv = Literal::byte_string(bytes.as_flattened());
    quote! {
        p::Variant {
            schedule: p::Schedule { group: [#(#group),*], tile: [#(#tile),*], narrow: #narrow },
            ptx: #ptx,
            spirv: &p::Words(*#spirv),
        }
    }
}
