//! Code that compiles only if rustc reads names as we do.

use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use rustc_hash::FxHashSet;
use syn::Ident;

use super::UnitId;
use crate::front::library::names::{Builtin, GLAM, Meaning};
use crate::front::library::{EntryId, Kind, library};
use crate::front::syntax::name;
use crate::front::syntax::scope::{Path, Segment};
use crate::front::ty::Head;

/// Confirms that a familiar name is the library's.
pub fn familiar(path: &Path, builtin: &Builtin) -> Option<TokenStream> {
    let first = &path.segments[0].ident;
    if let Meaning::FloatConstant = builtin.meaning {
        let (idents, name) =
            (path.segments.iter().map(|segment| &segment.ident), &path.last().ident);
        let message = format!(
            "in device code a bare `{name}` is the standard constant; write `self::{name}` to mean another"
        );
        return Some(quote_spanned! {first.span()=>
            #[allow(warnings, clippy::all, clippy::pedantic, clippy::nursery)]
            const _: () = {
                let value = #(#idents)::*;
                let standard = match ::core::mem::size_of_val(&value) {
                    4 => ::core::f32::consts::#name as f64,
                    _ => ::core::f64::consts::#name,
                };
                ::core::assert!(value as f64 == standard, #message);
            };
        });
    }
    if let Meaning::Item(entry, _) = builtin.meaning
        && first == GLAM
    {
        return Some(glam(path, entry));
    }
    let module: TokenStream = builtin.assumed.as_ref()?.parse().ok()?;
    if first == "f16" {
        // rustc has an unstable type of this name, with which any glob's would be ambiguous.
        return Some(quote! {
            const _: ::core::marker::PhantomData<#module::f16> = ::core::marker::PhantomData::<#first>;
        });
    }
    Some(comes_from(module, first))
}

/// Confirms that a name means a module's item. An import is ambiguous if a glob and an outer scope give its name
/// to different items.
pub fn comes_from(module: impl ToTokens, name: &Ident) -> TokenStream {
    quote! {
        #[allow(unused_imports, clippy::wildcard_imports, clippy::enum_glob_use)]
        const _: () = { use #module::*; use #name as _; };
    }
}

/// Confirms that a name means a unit. Its macro takes no other id.
pub fn is_unit(name: &Ident, unit: UnitId) -> TokenStream {
    let id = unit.0;
    quote!(#name! { #id })
}

/// Confirms that a derive that decides a value is the standard one.
pub fn standard_derive(ident: &Ident) -> Option<TokenStream> {
    matches!(name(ident).as_str(), "Clone" | "Default" | "PartialEq" | "PartialOrd" | "Ord")
        .then(|| comes_from(quote!(::core::prelude::v1), ident))
}

/// `use path as name;`
pub fn import(path: &Path, name: &Ident) -> TokenStream {
    quote!(use #path as #name;)
}

/// Confirms that a name means the item at a path that starts with a crate.
pub fn same_item(path: &Path, name: &Ident) -> TokenStream {
    let import = import(&Path { global: true, ..path.clone() }, name);
    let guard = comes_from(quote!(__meant), name);
    quote! {
        #[allow(unused_imports, deprecated, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = { mod __meant { pub(crate) #import } #guard };
    }
}

/// Confirms that nothing of the user's hides a built-in type or one of the library's crates.
pub fn built_in(ident: &Ident) -> TokenStream {
    match name(ident).as_str() {
        "core" | "std" | "kernel_runtime" => {
            same_item(&Path { global: true, segments: vec![Segment::new(ident)] }, ident)
        }
        name if Head::named(name).is_some() => quote_spanned! {ident.span()=>
            const _: ::core::marker::PhantomData<::core::primitive::#ident> = ::core::marker::PhantomData::<#ident>;
        },
        _ => TokenStream::new(),
    }
}

/// Confirms that no `macro_rules!` hides the standard macro of a name. `panic!` cannot be asked, since
/// `core` and `std` have one each.
pub fn standard_macro(ident: &Ident) -> Option<TokenStream> {
    let library = match name(ident).as_str() {
        "print" | "println" | "eprint" | "eprintln" => quote!(::std),
        "assert" | "assert_eq" | "assert_ne" | "debug_assert" | "debug_assert_eq"
        | "debug_assert_ne" | "matches" | "todo" | "unimplemented" | "unreachable" | "column"
        | "concat" | "env" | "file" | "line" | "option_env" | "stringify" => {
            quote!(::core)
        }
        "offset_of" => return Some(comes_from(quote!(::core::mem), ident)),
        _ => return None,
    };
    // A `macro_rules!` reaches into the module, and a variable of its name, which no import may find, does not.
    Some(quote! {
        #[allow(unused_imports, clippy::wildcard_imports)]
        const _: () = { mod __guard { const _: () = { use #library::*; use #ident as _; }; } };
    })
}

/// Confirms that a path starts with an item of the release of glam that the library follows.
pub fn glam(path: &Path, entry: EntryId) -> TokenStream {
    let item = path.prefix(path.item_len());
    let name = &item.last().ident;
    let (written, ours) = (quote!(#item), quote!(::kernel_runtime::glam::#name));
    let [written, ours] = [written, ours].map(|path| match library().entry(entry).kind {
        Kind::Value => quote!(&#path),
        _ => quote_spanned!(name.span()=> &::core::marker::PhantomData::<#path>),
    });
    quote_spanned! {name.span()=>
        const _: () = ::kernel_runtime::__private::must_be_device_or_of_our_glam(#ours, #written);
    }
}

/// The scopes, bindings and uses of a function's variables, in order.
#[derive(Default)]
pub struct Variables {
    events: Vec<Event>,
    /// Names that we might resolve otherwise than rustc.
    doubtful: FxHashSet<String>,
}

enum Event {
    Open,
    Close,
    Bind(Ident),
    /// With the position of the binding that we take it to mean.
    Use(Ident, usize),
}

impl Variables {
    pub fn open(&mut self) {
        self.events.push(Event::Open);
    }

    pub fn close(&mut self) {
        self.events.push(Event::Close);
    }

    pub fn bind(&mut self, ident: &Ident) -> usize {
        self.events.push(Event::Bind(ident.clone()));
        self.events.len() - 1
    }

    pub fn mention(&mut self, ident: &Ident, binding: usize) {
        self.events.push(Event::Use(ident.clone(), binding));
    }

    pub fn doubt(&mut self, ident: &Ident) {
        self.doubtful.insert(name(ident));
    }

    /// Binds each doubtful variable to a type of its own, and asserts that type at each use. A macro's
    /// variable and its caller's look the same to us, as do a binding and a lower-case constant.
    pub fn guard(&self) -> TokenStream {
        if self.doubtful.is_empty() {
            return TokenStream::new();
        }
        let mut blocks = vec![TokenStream::new()];
        for (index, event) in self.events.iter().enumerate() {
            let code = match event {
                Event::Open => {
                    blocks.push(TokenStream::new());
                    continue;
                }
                Event::Close => match blocks.pop() {
                    Some(block) if !block.is_empty() => {
                        proc_macro2::TokenTree::from(Group::new(Delimiter::Brace, block)).into()
                    }
                    _ => continue,
                },
                Event::Bind(ident) if self.doubtful.contains(&name(ident)) => {
                    quote!(let #ident = RenameThisForTheKernelCompiler::<#index>;)
                }
                Event::Use(ident, binding) if self.doubtful.contains(&name(ident)) => {
                    quote!(let _: RenameThisForTheKernelCompiler<#binding> = #ident;)
                }
                _ => continue,
            };
            blocks.iter_mut().next_back().into_iter().for_each(|block| block.extend(code.clone()));
        }
        quote! {
            #[allow(warnings, unused, nonstandard_style, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            const _: () = {
                struct RenameThisForTheKernelCompiler<const BINDING: usize>;
                #(#blocks)*
            };
        }
    }
}
