//! Gives each of the benchmark's ordinary kernels a twin: the same body in a loop for rustc to compile.

use proc_macro::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, FnArg, ItemFn, parse_macro_input, parse_quote};

/// `#[kernel]`, and a constant `TWIN` beside its `KERNEL`. A group kernel is no loop, so its twin is `None`.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    let (is_plain, copy) = (options.is_empty(), item.clone());
    let ItemFn { sig, mut block, .. } = parse_macro_input!(copy);
    Places.visit_block_mut(&mut block);
    let (name, params) = (&sig.ident, &sig.inputs);
    let types = Vec::from_iter(params.iter().filter_map(|param| match param {
        FnArg::Typed(param) => Some(&param.ty),
        FnArg::Receiver(_) => None,
    }));
    let names = Vec::from_iter((0..types.len()).map(|index| format_ident!("argument_{index}")));
    let twin = quote! {
        #[inline(always)]
        fn thread(__at: [usize; 3], __size: [usize; 3], #params) #block

        // As parameters, the slices are known not to alias.
        #[inline(never)]
        fn row(row: super::twin::Row, #(#names: #types),*) {
            for x in row.xs {
                thread([x, row.y, row.z], row.size, #(#names),*);
            }
        }

        Some(|part, arguments| {
            let mut arguments = arguments.iter();
            // SAFETY: the caller vouches for the arguments.
            #(let #names = unsafe { super::twin::Parameter::of(arguments.next().unwrap()) };)*
            row(part, #(#names),*)
        })
    };
    let twin = is_plain.then_some(twin).unwrap_or(quote!(None));
    let options = syn::parse::<syn::Meta>(options).into_iter();
    let mut output = TokenStream::from(quote! {
        impl #name {
            const TWIN: Option<super::twin::Twin> = { #twin };
        }

        #[kernel_runtime::kernel(#(#options)*)]
    });
    output.extend(item);
    output
}

/// Replaces the questions about a thread's place with the loop's variables.
struct Places;

impl VisitMut for Places {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        *expr = match &*quote!(#expr).to_string().replace(' ', "") {
            "grid::index()" => parse_quote!(__at[0]),
            "grid::xy()" => parse_quote!([__at[0], __at[1]]),
            "grid::xyz()" => parse_quote!(__at),
            "grid::size()" => parse_quote!(__size[0]),
            _ => return visit_mut::visit_expr_mut(self, expr),
        };
    }
}
