//! The function that the host calls in a kernel's place.

use kernel_compiler::front::Options;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{FnArg, Generics, ItemFn, Lifetime, Pat, Signature, Type, WherePredicate, parse_quote};

use crate::args::mentions;
use crate::instance;
use crate::options;
use crate::parameter::{self, Passing, Position, bare};
use crate::spec::{self, Constant};

/// Generates the launcher, and the type of the same name that holds `KERNEL`. The original function stays
/// inside the launcher, so that rustc checks it and editors understand it. `written` is its name as the user's token.
pub fn generate(
    written: &Ident,
    function: &ItemFn,
    options: &Options,
    constants: &[Constant],
) -> TokenStream {
    let ItemFn { attrs, vis, sig, block } = function;
    let (name, unsafety) = (&sig.ident, sig.unsafety);
    let returns = returns(sig);
    let (launch, finish) = match options.group {
        Some(_) => (quote!(::kernel_runtime::GroupLaunch<#returns>), "finish_groups"),
        None => (quote!(::kernel_runtime::Launch<#returns>), "finish"),
    };
    let (finish, arguments) = (Ident::new(finish, returns.span()), quote!(__arguments));
    let finish = quote_spanned!(returns.span()=> #arguments.#finish::<#returns>());
    let is_builder = !constants.is_empty();
    let (holder, is_compiled) = instance::holder(vis, sig, is_builder.then_some(&launch));
    let (mut params, mut steps, mut required) = (Vec::new(), Vec::new(), Vec::new());
    for (index, input) in sig.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else { continue };
        if let Some(constant) = constants.iter().find(|constant| constant.position == index) {
            let ty = &input.ty;
            required.push((quote!(#ty), quote!(::kernel_runtime::Element)));
            steps.push(constant.for_rustc());
            continue;
        }
        let ident = match &*input.pat {
            // The original function, inside the launcher, would hide a parameter of its own name.
            Pat::Ident(pat) if pat.ident != *name => {
                format_ident!("{}", pat.ident, span = Span::call_site())
            }
            _ => format_ident!("argument_{index}"),
        };
        // A name that is a keyword has lost its `r#`.
        let ident = syn::parse2(quote!(#ident)).ok().filter(|ident: &Ident| ident != "gen");
        let ident = ident.unwrap_or_else(|| format_ident!("argument_{index}"));
        let Passing { host, pack, bounds } =
            Passing::of(&input.ty, &quote!(#ident), Position::Whole);
        required.extend(bounds);
        let conditions: Vec<_> =
            input.attrs.iter().filter(|attr| attr.path().is_ident("cfg")).collect();
        params.push(quote!(#(#conditions)* #ident: #host));
        steps.push(quote!(#(#conditions)* let __arguments = #pack;));
    }
    let checks = options::for_rustc(options, &returns);
    let (outer, inner): (Vec<_>, Vec<_>) =
        attrs.iter().cloned().partition(|attr| matches!(attr.style, syn::AttrStyle::Outer));
    let original = ItemFn {
        attrs: inner,
        vis: syn::Visibility::Inherited,
        sig: sig.clone(),
        block: block.clone(),
    };
    let mut generics = sig.generics.clone();
    let args: Vec<_> = sig.generics.params.iter().filter_map(instance::param_name).collect();
    if let Some(is_compiled) = is_compiled {
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(#is_compiled));
        bounds.push(parse_quote!(for<'any> #returns: ::kernel_runtime::Returns));
        let open = required.into_iter().filter(|(ty, _)| mentions(ty.clone(), &args));
        bounds.extend(open.flat_map(|(ty, bound)| clauses(ty, &bound, &sig.generics)));
    }
    let bounds = &generics.where_clause;
    let (result, finish, setters) = match is_builder {
        false => (launch, finish, None),
        true => (
            quote!(#name<#(#args),*>),
            quote!(#name { launch: #finish, types: ::core::marker::PhantomData }),
            Some(spec::builder(sig, &launch, constants)),
        ),
    };
    quote! {
        #(#outer)*
        #[allow(dead_code, clippy::too_many_arguments, clippy::multiple_bound_locations)]
        #vis #unsafety fn #written #generics(#(#params),*) -> #result #bounds {
            #original
            #checks
            let _ = #name::<#(#args),*>;
            let __arguments = ::kernel_runtime::__private::Arguments::new(#name::<#(#args),*>::KERNEL);
            #(#steps)*
            #finish
        }

        #holder
        #setters
    }
}

/// What a kernel returns. A type that is refused counts as `()`, so that no other errors follow.
pub fn returns(signature: &Signature) -> Type {
    match &signature.output {
        syn::ReturnType::Type(_, ty) if can_name(ty) => bare(ty).clone(),
        _ => parse_quote!(()),
    }
}

/// Whether a return type can be a type argument, so that rustc can judge it.
pub fn can_name(ty: &Type) -> bool {
    match bare(ty) {
        Type::Tuple(tuple) => tuple.elems.iter().all(can_name),
        other => !matches!(other, Type::Never(_) | Type::ImplTrait(_) | Type::Reference(_)),
    }
}

/// A bound as a `where` clause can have it, for all lifetimes. Where those are hidden, it is one on the kernel's type parameters.
fn clauses(ty: TokenStream, bound: &TokenStream, generics: &Generics) -> Vec<WherePredicate> {
    let Ok(mut ty) = syn::parse2::<Type>(ty) else { return Vec::new() };
    let mut lifetimes = FreshLifetimes(Vec::new());
    lifetimes.visit_type_mut(&mut ty);
    let lifetimes = lifetimes.0;
    if lifetimes.is_empty() && parameter::borrows(&ty) {
        let inside =
            generics.type_params().map(|it| &it.ident).filter(|it| mentions(quote!(#ty), &[it]));
        return inside.map(|param| parse_quote!(#param: ::kernel_runtime::Element)).collect();
    }
    vec![parse_quote!(for<#(#lifetimes),*> #ty: #bound)]
}

/// Gives each lifetime in a type a name of its own, and lists those.
struct FreshLifetimes(Vec<Lifetime>);

impl VisitMut for FreshLifetimes {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        syn::visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new(&format!("'any{}", self.0.len()), Span::call_site());
        self.0.push(lifetime.clone());
    }
}
