//! The function that the host calls in a kernel's place.

use kernel_compiler::front::Options;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, ItemFn, Pat, Signature, Type, parse_quote};

use crate::instance;
use crate::options;
use crate::spec::{self, Constant};

/// Each atomic that a kernel can take a slice of, and the number that the host's buffer holds.
const ATOMICS: [(&str, &str); 10] = [
    ("AtomicU32", "u32"),
    ("AtomicI32", "i32"),
    ("AtomicU64", "u64"),
    ("AtomicI64", "i64"),
    ("AtomicUsize", "usize"),
    ("AtomicIsize", "isize"),
    ("AtomicF16", "f16"),
    ("AtomicBf16", "bf16"),
    ("AtomicF32", "f32"),
    ("AtomicF64", "f64"),
];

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
            required.push(&*input.ty);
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
        let ident =
            syn::parse2(quote!(#ident)).unwrap_or_else(|_| format_ident!("argument_{index}"));
        let (ty, step) = parameter(&ident, &input.ty);
        required.extend((!may_be_for_images(&input.ty)).then(|| element_of(&input.ty)));
        let conditions: Vec<_> =
            input.attrs.iter().filter(|attr| attr.path().is_ident("cfg")).collect();
        params.push(quote!(#(#conditions)* #ident: #ty));
        steps.push(quote!(#(#conditions)* let __arguments = #step;));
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
        let open = required.into_iter().filter(|ty| mentions(ty.to_token_stream(), &args));
        bounds.extend(
            open.map(|ty| -> syn::WherePredicate { parse_quote!(#ty: ::kernel_runtime::Element) }),
        );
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

fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => bare(&inner.elem),
        Type::Paren(inner) => bare(&inner.elem),
        _ => ty,
    }
}

fn atomic_number(ty: &Type) -> Option<Type> {
    let Type::Path(path) = bare(ty) else { return None };
    let name = &path.path.segments.last()?.ident;
    let (_, number) = ATOMICS.iter().find(|(atomic, _)| name == atomic)?;
    let home = if number.ends_with("f16") { "kernel_runtime" } else { "core::primitive" };
    syn::parse_str(&format!("::{home}::{number}")).ok()
}

/// Whether a type might be an image or a sampler. rustc tells the rest.
fn may_be_for_images(ty: &Type) -> bool {
    match bare(ty) {
        Type::Reference(reference) => !matches!(bare(&reference.elem), Type::Slice(_)),
        Type::Path(path) => path
            .path
            .segments
            .last()
            .is_some_and(|last| last.ident == "Sampler" && last.arguments.is_none()),
        _ => false,
    }
}

fn mentions(tokens: TokenStream, names: &[&Ident]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => names.contains(&&ident),
        TokenTree::Group(group) => mentions(group.stream(), names),
        _ => false,
    })
}

/// A slice parameter's element, or any other's own type.
fn element_of(ty: &Type) -> &Type {
    match bare(ty) {
        Type::Reference(reference) if let Type::Slice(slice) = bare(&reference.elem) => &slice.elem,
        _ => ty,
    }
}

/// The type that the host passes for a parameter, and the call that adds it to the arguments. A type that is
/// not an element fails that call's bound, on the user's tokens.
fn parameter(ident: &Ident, ty: &Type) -> (TokenStream, TokenStream) {
    let call = |method: TokenStream, element: &Type| {
        let arguments = quote!(__arguments);
        quote_spanned!(element.span()=> #arguments.#method::<#element>(#ident))
    };
    if let Type::Reference(reference) = bare(ty)
        && let Type::Slice(syn::TypeSlice { elem, .. }) = bare(&reference.elem)
    {
        if let Some(number) = atomic_number(elem) {
            let host = quote!(&mut (impl ::kernel_runtime::AsSliceMut<#number> + ?Sized));
            return (host, call(quote!(atomics), &number));
        }
        return match reference.mutability {
            Some(_) => (
                quote!(&mut (impl ::kernel_runtime::AsSliceMut<#elem> + ?Sized)),
                call(quote!(slice_mut), elem),
            ),
            None => (
                quote!(&(impl ::kernel_runtime::AsSlice<#elem> + ?Sized)),
                call(quote!(slice), elem),
            ),
        };
    }
    (quote!(#ty), call(if may_be_for_images(ty) { quote!(other) } else { quote!(value) }, ty))
}
