//! Implements `Value` for structs and enums, and `Element` for those with a `repr`.
//!
//! Each impl holds only if the fields have its trait, so a type that lacks it can still be device code.

use kernel_compiler::front::Repr;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Fields, Generics, Item, ItemEnum, Member, Type, parse_quote};

use crate::source;

pub fn implement(item: &Item) -> Option<TokenStream> {
    let (name, generics, attrs) = match item {
        Item::Struct(item) => (&item.ident, &item.generics, &item.attrs),
        Item::Enum(item) if !item.variants.is_empty() => (&item.ident, &item.generics, &item.attrs),
        _ => return None,
    };
    let repr = Repr::of(attrs);
    if repr.packed != 0 || generics.lifetimes().next().is_some() {
        return None;
    }
    let (code, is_element) = match item {
        Item::Enum(item) => (of_enum(item, repr), repr.tag().is_some()),
        Item::Struct(item) => (of_struct(name, &item.fields, repr), repr.suits_element()),
        _ => return None,
    };
    let Code { types, value, decode, may_be_plain } = code;
    let header = |name_of_trait: TokenStream, own: TokenStream| {
        header(name, generics, &types, &name_of_trait, &own)
    };
    let (element, attrs) = (quote!(::kernel_runtime::Element), attributes());
    let of_value = header(quote!(::kernel_runtime::Value), quote!(::core::marker::Sized));
    let of_element = header(
        element.clone(),
        quote!(::core::marker::Sized + ::core::marker::Send + ::core::marker::Sync + 'static),
    );
    let of_element = is_element.then(|| {
        quote! {
            #attrs
            unsafe #of_element {
                const __PLAIN: bool = #may_be_plain #(&& <#types as #element>::__PLAIN)*
                    && ::core::mem::size_of::<Self>() == 0 #(+ ::core::mem::size_of::<#types>())*;
                const __HAS_ATOMICS: bool = false #(|| <#types as #element>::__HAS_ATOMICS)*;

                #[inline]
                fn __decode(__bytes: &[::core::primitive::u8]) -> Self {
                    let mut __cursor = ::kernel_runtime::__private::Cursor::of::<Self>();
                    #decode
                }
            }
        }
    });
    Some(quote!(#attrs #of_value { #value } #of_element))
}

/// Those of a generated impl.
pub fn attributes() -> TokenStream {
    // rustc's errors would list the runtime's own structs, some by their twin names.
    let unlisted = (source::crate_name() == Some("kernel_runtime"))
        .then(|| quote!(#[diagnostic::do_not_recommend]));
    quote!(#[automatically_derived] #unlisted #[allow(unused, deprecated, clippy::all, clippy::undocumented_unsafe_blocks)])
}

/// `impl Trait for Name where ..`, given what the type itself must be.
fn header(
    name: &Ident,
    generics: &Generics,
    fields: &[&Type],
    name_of_trait: &TokenStream,
    own: &TokenStream,
) -> TokenStream {
    let (params, args, bounds) = generics.split_for_impl();
    let bounds = bounds.iter().flat_map(|it| &it.predicates);
    // With `for<..>`, a bound that is false makes the impl not apply, instead of being an error.
    quote!(impl #params #name_of_trait for #name #args where #(#bounds,)* #(for<'any> #fields: #name_of_trait,)* for<'any> Self: #own)
}

/// What differs between a struct and an enum.
struct Code<'a> {
    /// Of all fields.
    types: Vec<&'a Type>,
    /// The members of `Value`.
    value: TokenStream,
    decode: TokenStream,
    may_be_plain: bool,
}

/// The code for the fields of a struct or a variant.
struct Record {
    footprints: TokenStream,
    layouts: TokenStream,
    pattern: TokenStream,
    encode: TokenStream,
    decode: TokenStream,
}

impl Record {
    fn of(path: TokenStream, fields: &Fields) -> Record {
        let (members, value) = (Vec::from_iter(fields.members()), quote!(::kernel_runtime::Value));
        let types = Vec::from_iter(fields.iter().map(|field| &field.ty));
        let bindings = Vec::from_iter((0..members.len()).map(|at| format_ident!("__field_{at}")));
        let names = members.iter().map(|member| match member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(position) => position.index.to_string(),
        });
        Record {
            footprints: quote!(&[#(<#types as #value>::__FOOTPRINT),*]),
            layouts: quote!(&[#((#names, <#types as #value>::__layout())),*]),
            pattern: quote!(#path { #(#members: #bindings),* }),
            encode: quote!(#(__cursor.put::<#types>(#bindings, __bytes);)*),
            decode: quote!(#path { #(#members: __cursor.take::<#types>(__bytes)),* }),
        }
    }
}

fn members_of_value(footprint: TokenStream, layout: TokenStream, arms: TokenStream) -> TokenStream {
    quote! {
        const __FOOTPRINT: ::kernel_runtime::__private::Footprint = ::kernel_runtime::__private::Footprint::#footprint;

        #[inline]
        fn __layout() -> ::kernel_runtime::signature::Layout {
            ::kernel_runtime::__private::#layout
        }

        #[inline]
        fn __encode(&self, __bytes: &mut [::core::primitive::u8]) {
            let mut __cursor = ::kernel_runtime::__private::Cursor::of::<Self>();
            match self { #arms }
        }
    }
}

fn of_struct<'a>(name: &Ident, fields: &'a Fields, repr: Repr) -> Code<'a> {
    let Record { footprints, layouts, pattern, encode, decode } = Record::of(quote!(Self), fields);
    let (name, align) = (name.unraw().to_string(), repr.align as usize);
    let value = members_of_value(
        quote!(of_struct(#align, #footprints)),
        quote!(struct_layout::<Self>(#name, #layouts)),
        quote!(#pattern => { #encode }),
    );
    Code {
        types: fields.iter().map(|field| &field.ty).collect(),
        value,
        decode,
        may_be_plain: true,
    }
}

fn of_enum(item: &ItemEnum, repr: Repr) -> Code<'_> {
    let tag = Ident::new(repr.tag().unwrap_or("u32"), Span::call_site());
    let (tag, value): (Type, _) =
        (parse_quote!(::core::primitive::#tag), quote!(::kernel_runtime::Value));
    let written = if repr.names_tag() { quote!(#tag) } else { quote!(::core::primitive::isize) };
    let (mut last, mut steps) = (quote!(0), 0_i128);
    let [mut discriminants, mut footprints, mut layouts, mut encode, mut decode]: [TokenStream; 5] =
        Default::default();
    for (number, variant) in item.variants.iter().enumerate() {
        if let Some((_, expr)) = variant.discriminant.as_ref().filter(|_| repr.tag().is_some()) {
            (last, steps) = (
                quote!(::core::convert::identity::<#written>(#expr) as ::core::primitive::i128),
                0,
            );
        }
        discriminants.extend(quote!(#last + #steps,));
        steps += 1;
        let (ident, name) = (&variant.ident, variant.ident.unraw().to_string());
        let Record { footprints: sizes, layouts: fields, pattern, encode: put, decode: take } =
            Record::of(quote!(Self::#ident), &variant.fields);
        footprints.extend(quote!(#sizes,));
        layouts.extend(quote!((#name, #fields),));
        encode.extend(quote!(#pattern => { #value::__encode(&(<Self as #value>::__DISCRIMINANTS[#number] as #tag), __bytes); #put }));
        decode.extend(if number + 1 < item.variants.len() {
            quote!(#number => #take,)
        } else {
            quote!(_ => #take)
        });
    }
    let (name, align, is_c) =
        (item.ident.unraw().to_string(), repr.align as usize, repr.ordered && repr.tag().is_some());
    let members = members_of_value(
        quote!(of_enum(::core::mem::size_of::<#tag>(), #is_c, #align, &[#footprints])),
        quote!(enum_layout::<Self, #tag>(#name, #is_c, &[#layouts])),
        encode,
    );
    let discriminants = match is_c && !repr.names_tag() {
        true => quote!(::kernel_runtime::__private::of_c_enum(&[#discriminants])),
        false => quote!(&[#discriminants]),
    };
    Code {
        types: item
            .variants
            .iter()
            .flat_map(|variant| &variant.fields)
            .map(|field| &field.ty)
            .collect(),
        value: quote!(const __DISCRIMINANTS: &'static [::core::primitive::i128] = #discriminants; #members),
        decode: quote! {
            match ::kernel_runtime::__private::variant_of::<Self>(<#tag as ::kernel_runtime::Element>::__decode(__bytes) as _) { #decode }
        },
        may_be_plain: false,
    }
}
