//! Instances of generic kernels.
//!
//! A generic kernel exports its source as a device function does. Each instance is a chain of its own, which
//! fetches that and its arguments, and ends in an impl of `Instance`.

use kernel_compiler::front::link::INSTANCE;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{
    GenericArgument, GenericParam, Generics, Ident, PathArguments, Signature, Token, parse_quote,
};

use crate::discover::Place;
use crate::link::{Kind, Subject};

/// The type parameters that `Instance` has room for.
const MAX_TYPES: usize = 8;
/// The most instances that one list may ask for.
const MAX_INSTANCES: usize = 256;

/// `T = [f32, f64], N = [4, 8]`.
pub struct List(Vec<(Ident, Vec<GenericArgument>)>);

impl syn::parse::Parse for List {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let entry = |input: ParseStream| {
            let (name, _): (Ident, Token![=]) = (input.parse()?, input.parse()?);
            let inside;
            syn::bracketed!(inside in input);
            Ok((
                name,
                Punctuated::<GenericArgument, Token![,]>::parse_terminated(&inside)?
                    .into_iter()
                    .collect(),
            ))
        };
        Ok(List(input.parse_terminated(entry, Token![,])?.into_iter().collect()))
    }
}

impl List {
    /// Every combination of the listed arguments, in the order of the kernel's parameters.
    fn combinations(&self, generics: &Generics) -> syn::Result<Vec<Vec<&GenericArgument>>> {
        let params: Vec<&Ident> = generics.params.iter().filter_map(param_name).collect();
        if let Some((stray, _)) = self.0.iter().find(|entry| !params.contains(&&entry.0)) {
            return Err(syn::Error::new(
                stray.span(),
                format!("the kernel has no generic parameter `{stray}`"),
            ));
        }
        let mut all = vec![Vec::new()];
        for param in params {
            let missing =
                || syn::Error::new(param.span(), format!("add `{param} = [..]` to `instances`"));
            let (name, values) =
                self.0.iter().find(|entry| entry.0 == *param).ok_or_else(missing)?;
            if all.len() * values.len() > MAX_INSTANCES {
                let message = format!(
                    "this makes more than {MAX_INSTANCES} instances; name those that you need with `instantiate!`"
                );
                return Err(syn::Error::new(name.span(), message));
            }
            all = all
                .iter()
                .flat_map(|before| {
                    values.iter().map(move |value| [before.as_slice(), &[value]].concat())
                })
                .collect();
        }
        Ok(all)
    }
}

pub fn param_name(param: &GenericParam) -> Option<&Ident> {
    match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    }
}

pub fn is_generic(generics: &Generics) -> bool {
    generics.params.iter().any(|param| param_name(param).is_some())
}

/// Starts a chain for each instance that a kernel's attribute lists.
pub fn listed(
    signature: &Signature,
    list: Option<&List>,
    place: Option<Place>,
) -> syn::Result<TokenStream> {
    if let Some(param) = signature.generics.type_params().nth(MAX_TYPES) {
        let message = format!(
            "a kernel may have {MAX_TYPES} type parameters; gather some in a trait's associated types"
        );
        return Err(syn::Error::new(param.ident.span(), message));
    }
    let (name, combinations) =
        (&signature.ident, list.map(|list| list.combinations(&signature.generics)).transpose()?);
    let instances = combinations.into_iter().flatten().filter(|args| !args.is_empty());
    instances.map(|args| start(parse_quote!(#name<#(#args),*>), place)).collect()
}

/// `instantiate!(path<arguments>, ..)`.
pub fn instantiate(input: TokenStream) -> syn::Result<TokenStream> {
    let paths =
        syn::parse::Parser::parse2(Punctuated::<syn::Path, Token![,]>::parse_terminated, input)?;
    paths.into_iter().map(|path| start(path, None)).collect()
}

/// Starts the chain for one instance.
fn start(mut path: syn::Path, place: Option<Place>) -> syn::Result<TokenStream> {
    let Some(PathArguments::AngleBracketed(args)) =
        path.segments.last_mut().map(|last| &mut last.arguments)
    else {
        return Err(syn::Error::new_spanned(
            path,
            "give the kernel's generic arguments, as in `scale<f32>`",
        ));
    };
    args.colon2_token = Some(Default::default());
    let name = format_ident!("{INSTANCE}");
    let items = vec![parse_quote!(fn #name() { #path; })];
    Ok(Subject::new(Kind::Kernel, path, place).link(items))
}

/// The trait that the instance at a path implements, if it is one. `is_type` tells which of its arguments are
/// types, as far as that is known: a constant's name looks like one.
pub fn implemented(path: &syn::Path, is_type: &[bool]) -> Option<TokenStream> {
    let PathArguments::AngleBracketed(list) = &path.segments.last()?.arguments else { return None };
    let is_type = |&(index, arg): &(usize, _)| {
        is_type.get(index).copied().unwrap_or(matches!(arg, &GenericArgument::Type(_)))
    };
    let types = list.args.iter().enumerate().filter(is_type).map(|(_, arg)| arg);
    Some(quote!(::kernel_runtime::__private::Instance<#(#types),*>))
}

/// A kernel's type and const parameters, with their bounds.
pub fn without_lifetimes(generics: &Generics) -> Generics {
    let params = generics.params.iter().filter(|param| param_name(param).is_some());
    Generics { params: params.cloned().collect(), ..generics.clone() }
}

/// The type of a kernel's name, which holds its `KERNEL`, and what the launcher requires of it. Given a
/// `launch`, the type wraps one of those and is the kernel's builder too.
pub fn holder(
    vis: &syn::Visibility,
    signature: &Signature,
    launch: Option<&TokenStream>,
) -> (TokenStream, Option<TokenStream>) {
    let (name, mut generics) = (&signature.ident, without_lifetimes(&signature.generics));
    let purpose = if launch.is_some() {
        let doc = format!("A launch of [`{name}()`], whose specialization constants can be set.");
        quote!(#[doc = #doc] #[must_use = "a kernel does not run until it is launched"])
    } else {
        generics.where_clause = None;
        generics.type_params_mut().for_each(|param| *param = param.ident.clone().into());
        quote!(#[doc(hidden)])
    };
    let (params, args, bounds) = generics.split_for_impl();
    let types: Vec<&Ident> = generics.type_params().map(|param| &param.ident).collect();
    let launch = launch.map(|launch| quote!(launch: #launch,));
    let holder = quote! {
        #purpose
        #[allow(dead_code, non_camel_case_types, unreachable_pub, missing_debug_implementations, missing_copy_implementations)]
        #vis struct #name #params #bounds { #launch types: ::core::marker::PhantomData<fn(#(#types),*)> }
    };
    if !is_generic(&generics) {
        return (holder, None);
    }
    let (listed, bounds) =
        (types.iter().take(MAX_TYPES), bounds.iter().flat_map(|it| &it.predicates));
    let implemented = quote!(::kernel_runtime::__private::Instance<#(#listed),*>);
    let holder = quote! {
        #holder

        #[allow(dead_code, unreachable_pub)]
        impl #params #name #args where Self: #implemented, #(#bounds),* {
            /// The compiled kernel.
            pub const KERNEL: &'static ::kernel_runtime::Kernel = <Self as #implemented>::KERNEL;
        }
    };
    (holder, Some(quote!(#name #args: #implemented)))
}
