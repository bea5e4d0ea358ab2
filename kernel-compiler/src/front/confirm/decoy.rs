//! Traits that offer a member in competition with whatever else has its name.
//!
//! If rustc takes a decoy, then nothing comes before it, and nothing else applies in the same way.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use rustc_hash::FxHashMap;

use super::at;
use crate::front::ty::Mutability;

/// Those that some code uses.
#[derive(Default)]
pub struct Decoys {
    modules: FxHashMap<(String, usize, Vec<Mutability>, bool), Ident>,
    definitions: TokenStream,
}

impl Decoys {
    /// The module of the decoy for a method that takes `self` as any type that starts with these references. To
    /// take a trap is an error.
    fn module(
        &mut self,
        name: &Ident,
        arity: usize,
        references: &[Mutability],
        is_trap: bool,
    ) -> Ident {
        let (count, definitions) = (self.modules.len(), &mut self.definitions);
        let define = || {
            let module = format_ident!("__decoy_{count}");
            let references = references.iter().copied().map(reference);
            let inputs = std::iter::repeat_n(quote!(()), arity);
            let bound = (references.len() > 0).then(|| quote!(?::core::marker::Sized));
            let unmet = is_trap.then(|| quote!(+ DeviceCode<()>));
            let verdict = verdict(
                &format!("rustc calls another `{name}` here than a kernel would"),
                "its trait or its impl needs `#[device]`, and another crate's trait an import by name; to mean this one, \
                 write `Type::method(..)`",
            );
            definitions.extend(quote! {
                mod #module {
                    pub trait TheOtherCandidateIsNotDeviceCode {
                        fn #name(self #(, _: #inputs)*) -> Taken<()> where Self: ::core::marker::Sized #unmet { loop {} }
                    }
                    impl<T: #bound> TheOtherCandidateIsNotDeviceCode for #(#references)* T {}
                    #verdict
                }
            });
            module
        };
        self.modules
            .entry((name.to_string(), arity, references.to_vec(), is_trap))
            .or_insert_with(define)
            .clone()
    }

    /// A statement that compiles only if no method of a place takes `self` sooner than with these references, nor so.
    pub fn probe(
        &mut self,
        place: TokenStream,
        call: &syn::ExprMethodCall,
        references: &[Mutability],
    ) -> TokenStream {
        let (name, arity) = (&call.method, call.args.len());
        let module = self.module(name, arity, references, false);
        let import = import(&module);
        let args = std::iter::repeat_n(quote!(loop {}), arity);
        let span = at(name.span());
        let mut name = name.clone();
        name.set_span(span);
        let place = match references {
            [] => quote!(::kernel_runtime::__private::Referent(&#place).value()),
            _ => place,
        };
        quote_spanned!(span=> { #import #module::confirm::<()>((#place).#name(#(#args),*)); })
    }

    /// Brings a decoy into scope. Only an inherent member, or an earlier one, can be used beside it.
    pub fn trap(&mut self, name: &Ident, arity: usize, references: &[Mutability]) -> TokenStream {
        import(&self.module(name, arity, references, true))
    }

    pub fn definitions(self) -> TokenStream {
        self.definitions
    }
}

fn import(module: &Ident) -> TokenStream {
    quote!(use #module::TheOtherCandidateIsNotDeviceCode as _;)
}

pub fn reference(mutability: Mutability) -> TokenStream {
    match mutability {
        Mutability::Shared => quote!(&),
        Mutability::Mutable => quote!(&mut),
    }
}

/// Defines `Taken<T>`, which a decoy gives, and `confirm`, which refuses anything else in these words.
pub fn verdict(message: &str, note: &str) -> TokenStream {
    let [message, note] = [message, note].map(|text| text.replace('{', "{{").replace('}', "}}"));
    quote! {
        pub struct Taken<T: ?::core::marker::Sized>(::core::marker::PhantomData<T>);
        #[diagnostic::on_unimplemented(message = #message, label = "not device code", note = #note)]
        pub trait DeviceCode<T: ?::core::marker::Sized> {}
        #[diagnostic::do_not_recommend]
        impl<T: ?::core::marker::Sized> DeviceCode<T> for Taken<T> {}
        pub fn confirm<T: ?::core::marker::Sized>(_: impl DeviceCode<T>) {}
    }
}
