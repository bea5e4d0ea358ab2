//! Puts a compiled kernel into the user's crate as static data.

use kernel_compiler::{Compiled, Variant};
use kernel_ir::Schedule;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

pub fn kernel(name: &Ident, compiled: &Compiled) -> TokenStream {
    let Compiled { ir, unoptimised, variants } = compiled;
    let (text, variants) = (name.unraw().to_string(), variants.iter().map(variant));
    quote! {
        #[allow(dead_code, non_local_definitions)]
        impl #name {
            /// The compiled kernel.
            pub const KERNEL: &'static ::kernel_runtime::Kernel = {
                use ::kernel_runtime::__private as p;
                const VARIANTS: &[p::Variant] = &[#(#variants),*];
                static KERNEL: ::kernel_runtime::Kernel =
                    p::kernel(#text, #ir, VARIANTS).with_unoptimised(#unoptimised);
                &KERNEL
            };
        }
    }
}

/// What stands in for a kernel that has an error, so that no others follow from it.
pub fn stub(name: &Ident) -> TokenStream {
    kernel(name, &Compiled::default())
}

fn variant(variant: &Variant) -> TokenStream {
    let Variant { schedule: Schedule { group, tile, narrow }, ptx, spirv } = variant;
    // One literal costs rustc far less than a token for each word.
    let mut bytes = Vec::with_capacity(spirv.len() * 4);
    spirv.iter().for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
    let spirv = Literal::byte_string(&bytes);
    quote! {
        p::Variant {
            schedule: p::Schedule { group: [#(#group),*], tile: [#(#tile),*], narrow: #narrow },
            ptx: #ptx,
            spirv: &p::Words(*#spirv),
        }
    }
}
