//! `#[spec]` parameters.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, Expr, FnArg, Pat, PatIdent, PatType, Signature, Stmt, Type, parse_quote_spanned,
};

use crate::instance;

/// A specialization constant.
pub struct Constant {
    /// Among the kernel's parameters.
    pub position: usize,
    binding: PatIdent,
    ty: Type,
    default: Expr,
    conditions: Vec<Attribute>,
}

impl Constant {
    /// Removes the attributes, which rustc does not know. Gives what could be understood, and the first
    /// mistake.
    pub fn take_all(signature: &mut Signature) -> (Vec<Constant>, syn::Result<()>) {
        let (mut constants, mut outcome) = (Vec::new(), Ok(()));
        for (position, input) in signature.inputs.iter_mut().enumerate() {
            let FnArg::Typed(input) = input else { continue };
            let marks: Vec<_> =
                input.attrs.extract_if(.., |attr| attr.path().is_ident("spec")).collect();
            match marks.last().map(|mark| Constant::parse(position, mark, input)).transpose() {
                Ok(constant) => constants.extend(constant),
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        (constants, outcome)
    }

    fn parse(position: usize, mark: &Attribute, input: &PatType) -> syn::Result<Constant> {
        let default = match mark.parse_args::<syn::MetaNameValue>() {
            Ok(argument) if argument.path.is_ident("default") => argument.value,
            _ => {
                let message =
                    "a specialization constant needs a default, as in `#[spec(default = 3)]`";
                return Err(syn::Error::new_spanned(mark, message));
            }
        };
        let Pat::Ident(binding) = &*input.pat else {
            let message = "a specialization constant is set by name; give it one, and take it apart in the body";
            return Err(syn::Error::new_spanned(&input.pat, message));
        };
        if let Type::Reference(_) = &*input.ty {
            let message = "a specialization constant is a value; use an array, or pass the slice without `#[spec]`";
            return Err(syn::Error::new_spanned(&input.ty, message));
        }
        let conditions =
            input.attrs.iter().filter(|attr| attr.path().is_ident("cfg")).cloned().collect();
        Ok(Constant {
            position,
            binding: binding.clone(),
            ty: (*input.ty).clone(),
            default,
            conditions,
        })
    }

    fn name(&self) -> String {
        self.binding.ident.unraw().to_string()
    }

    /// A statement that has rustc check the default.
    pub fn for_rustc(&self) -> TokenStream {
        let Constant { ty, default, conditions, .. } = self;
        quote!(#(#conditions)* let _: #ty = const { #default };)
    }
}

/// Removes the parameters, and gives the `let`s by which our compiler knows them. No default sees a parameter.
pub fn take_as_lets(signature: &mut Signature, constants: &[Constant]) -> Vec<Stmt> {
    let inputs = std::mem::take(&mut signature.inputs).into_iter().enumerate();
    let passed = inputs.filter(|(position, _)| constants.iter().all(|it| it.position != *position));
    signature.inputs = passed.map(|(_, input)| input).collect();
    let (mut values, mut bindings) = (Vec::new(), Vec::new());
    for constant @ Constant { position, binding, ty, default, conditions } in constants {
        let (name, value) = (constant.name(), format_ident!("__spec_{position}", span = ty.span()));
        values.push(parse_quote_spanned! {ty.span()=>
            #(#conditions)* let #value = ::core::hint::__spec::<#ty>(#name, const { #default });
        });
        bindings.push(parse_quote_spanned!(ty.span()=> #(#conditions)* let #binding = #value;));
    }
    values.into_iter().chain(bindings).collect()
}

/// Gives the [holder](instance::holder) of a `launch` a setter for each constant, and the launch's methods.
pub fn builder(signature: &Signature, launch: &TokenStream, constants: &[Constant]) -> TokenStream {
    let (kernel, generics) = (&signature.ident, instance::without_lifetimes(&signature.generics));
    let (params, args, bounds) = generics.split_for_impl();
    let setters = constants.iter().map(|constant| {
        let (Constant { binding, ty, conditions, .. }, name) = (constant, constant.name());
        let setter = format_ident!("with_{}", name.trim_start_matches('_'), span = binding.span());
        let doc =
            format!("Sets `{name}`. The first launch with each value compiles the kernel for it.");
        let is_open = instance::is_generic(&generics).then(|| quote!(for<'any>));
        let is_element = quote_spanned!(ty.span()=> #is_open #ty: ::kernel_runtime::Element);
        quote! {
            #(#conditions)*
            #[doc = #doc]
            pub fn #setter(mut self, value: #ty) -> Self where #is_element {
                self.launch.__arguments().specialize(#name, value);
                self
            }
        }
    });
    quote! {
        #[allow(dead_code, unreachable_pub, non_snake_case)]
        impl #params #kernel #args #bounds {
            #(#setters)*
        }

        #[allow(non_local_definitions)]
        impl #params ::core::ops::Deref for #kernel #args #bounds {
            type Target = #launch;

            fn deref(&self) -> &Self::Target {
                &self.launch
            }
        }

        #[allow(non_local_definitions)]
        impl #params ::core::fmt::Debug for #kernel #args #bounds {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Debug::fmt(&self.launch, f)
            }
        }
    }
}
