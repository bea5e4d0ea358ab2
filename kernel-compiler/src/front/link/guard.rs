//! Code that compiles only if rustc reads names as we do.

use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use rustc_hash::FxHashSet;
use syn::Ident;

use super::{Request, Surroundings, UnitId};
use crate::front::library::names::{self, Builtin, Meaning};
use crate::front::library::{EntryId, Kind, library};
use crate::front::syntax::scope::{Path, Segment};
use crate::front::syntax::{is_capitalised, name};
use crate::front::ty::Head;

/// Some items in a scope of their own, of which no lint speaks.
pub fn quietly(items: TokenStream) -> TokenStream {
    quote! {
        #[allow(warnings, unused, nonstandard_style, rust_2018_idioms, deprecated, non_local_definitions)]
        #[allow(overflowing_literals, unreachable_pub, unnameable_types, unfulfilled_lint_expectations)]
        #[allow(single_use_lifetimes, unused_lifetimes, unused_qualifications, unused_results, refining_impl_trait)]
        #[allow(missing_debug_implementations, missing_copy_implementations)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        const _: () = { #items };
    }
}

/// Implements one of the runtime's traits for its registry, under an id.
pub fn register(registry_trait: TokenStream, id: UnitId, members: TokenStream) -> TokenStream {
    let id = id.0;
    quietly(quote! {
        pub enum __Tag {}
        impl ::kernel_runtime::__private::#registry_trait<#id, __Tag> for ::kernel_runtime::__private::Registry { #members }
    })
}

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
        && names::optional_crate(library().entry(entry).module) == Some(path.name(0))
    {
        return Some(optional(path, entry));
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

/// The same, for a value alone.
pub fn value_comes_from(module: impl ToTokens, name: &Ident) -> TokenStream {
    let mut name = name.clone();
    name.set_span(Span::call_site().located_at(name.span()));
    quietly(quote!(use #module::*; { use ::core::option::Option as #name; { use #name as _; } }))
}

/// Confirms that the derive at a path is the standard one of a name.
pub fn standard_derive(path: &Path, name: &Ident) -> TokenStream {
    as_imported(path, name, comes_from(quote!(::core::prelude::v1), name))
}

/// Confirms that an attribute is a derive's helper, since no attribute macro has its name.
pub fn helper_attribute(path: &Path, name: &Ident) -> TokenStream {
    let guard = quietly(quote! {
        mod put_it_above_device { pub use ::kernel_runtime::__private::discard as #name; }
        use put_it_above_device::*;
        #[#name]
        const _: () = ();
    });
    as_imported(path, name, guard)
}

/// A guard for a name that a block may import from a path.
fn as_imported(path: &Path, name: &Ident, guard: TokenStream) -> TokenStream {
    if path.text() == self::name(name) {
        return guard;
    }
    let import = import(path, name);
    quietly(quote!(#import #guard))
}

/// `use path as name;`
pub fn import(path: &Path, name: &Ident) -> TokenStream {
    quote!(use #path as #name;)
}

/// Confirms that a path means the item at another, which starts with a crate or ends in a variant.
pub fn same_item(meant: &Path, written: &Path) -> TokenStream {
    let name = &written.last().ident;
    if !meant.global && meant.name(0) != "crate" {
        let is_same = meant.last().name == written.last().name;
        return TokenStream::from_iter(
            is_same.then(|| comes_from(meant.prefix(meant.item_len()), name)),
        );
    }
    let name = another_item(written);
    let ([meant, written], guard) =
        ([meant, written].map(|path| import(path, &name)), comes_from(quote!(__meant), &name));
    quietly(quote!(mod __meant { pub(super) #meant } #written #guard))
}

/// Confirms that a path means the device item at another. Where its macro `hides_glob` neither can be imported, but by
/// way of a glob in a module of its own. Gives nothing if that module could not write one.
pub fn same_unit(meant: &Path, written: &Path, hides_glob: bool) -> Option<TokenStream> {
    let name = another_item(written);
    let import = |path: &Path| {
        if !hides_glob {
            return Some(import(path, &name));
        }
        let (module, item) =
            (from_child(&path.prefix(path.segments.len() - 1))?, &path.last().ident);
        Some(quote!(use __mirror::#item as #name; mod __mirror { pub use #module::*; }))
    };
    let guard = match is_capitalised(&written.last().name) {
        true => comes_from(quote!(__meant), &name),
        false => value_comes_from(quote!(__meant), &name),
    };
    let (meant, written) = (import(&from_child(meant)?)?, import(written)?);
    Some(quietly(quote!(mod __meant { pub(super) #meant } #written #guard)))
}

/// Confirms that a request's path means the item at `home` in another crate.
pub fn is_at_home(root: &TokenStream, home: &str, request: &Request) -> TokenStream {
    let Request { prefix, ident, globs, .. } = request;
    let home = Path::parse(home, Span::call_site().located_at(ident.span()));
    let (modules, item) = (&home.segments[..home.segments.len() - 1], &home.last().ident);
    let (modules, name) = (modules.iter().map(|it| &it.ident), another_item(&home));
    let guard = match is_capitalised(&home.last().name) {
        true => comes_from(quote!(__meant), &name),
        false => value_comes_from(quote!(__meant), &name),
    };
    let meant = quote!(mod __meant { pub(super) use #root #(::#modules)*::#item as #name; });
    quietly(quote!(#(use #globs::*;)* { #meant use #prefix #ident as #name; #guard }))
}

/// The name under which two items are compared, which rustc shows if they differ.
fn another_item(written: &Path) -> Ident {
    Ident::new("__another_item_has_this_name", Span::call_site().located_at(written.span()))
}

/// A path as a module inside this one writes it, unless it starts with a bare name.
fn from_child(path: &Path) -> Option<Path> {
    match path.name(0) {
        "crate" | "$crate" => Some(path.clone()),
        "self" => Some(Path::bare("super").join(&path.segments[1..])),
        "super" => Some(Path::bare("super").join(&path.segments)),
        _ => None,
    }
}

/// Confirms that two `$crate`s, which look alike, are one crate.
pub fn same_crate(first: &Ident, path: &Path) -> TokenStream {
    let (name, other) = (another_item(path), &path.segments[0].ident);
    let guard = comes_from(quote!(__meant), &name);
    quietly(quote!(mod __meant { pub(super) use #first as #name; } use #other as #name; #guard))
}

/// Confirms that a module or an enum has no value, or no type, of a name.
pub fn lacks(module: &Path, name: &Ident, is_value: bool) -> TokenStream {
    let mut name = name.clone();
    name.set_span(Span::call_site().located_at(name.span()));
    let other = match (is_capitalised(&self::name(&name)), is_value) {
        (true, _) => quote!(struct #name;),
        (false, true) => quote!(fn #name() {}),
        (false, false) => quote!(struct #name {}),
    };
    quietly(quote!(use #module as __module; { #other { use __module::*; use #name as _; } }))
}

/// Confirms that a name in a pattern binds: under some globs, and if it is imported from any of some paths.
pub fn binds(globs: &[Path], imports: &[Path], name: &Ident) -> TokenStream {
    let (binding, imports) =
        (quote!(let #name @ _ = ();), imports.iter().map(|it| import(it, name)));
    quietly(quote!(#(use #globs::*;)* #({ #imports #binding })* #binding))
}

/// Confirms that some globs do not give a name another meaning than each other, or than it has around them.
pub fn is_unambiguous(globs: &[impl ToTokens], name: impl ToTokens) -> TokenStream {
    quietly(under(globs, quote!(use #name as _;)))
}

/// A guard for a name that some globs may have. Each has a block of its own, since a clash between two in one block is only
/// a lint if their items are another crate's.
pub fn under(globs: &[impl ToTokens], guard: TokenStream) -> TokenStream {
    globs.iter().fold(guard, |guard, glob| {
        quote!(#[allow(unused_imports, clippy::wildcard_imports)] const _: () = { use #glob::*; #guard };)
    })
}

/// Confirms that nothing of the user's hides a built-in type or one of the library's crates. A module may have a
/// type's name and one of its constants, and leave the type in sight.
pub fn built_in(ident: &Ident, constant: Option<&Ident>) -> TokenStream {
    match name(ident).as_str() {
        "core" | "std" | "kernel_runtime" => {
            let written = Path { global: false, segments: vec![Segment::new(ident)] };
            same_item(&Path { global: true, ..written.clone() }, &written)
        }
        name if Head::named(name).is_some() => {
            let constant = constant.map(|constant| {
                let message = format!("a module `{name}` that is not device code has another `{constant}`");
                quote_spanned! {ident.span()=>
                    #[allow(deprecated, clippy::all, clippy::pedantic, clippy::restriction)]
                    const _: () = {
                        let (written, meant) = (#ident::#constant, <#ident>::#constant);
                        ::core::assert!(written == meant || written != written && meant != meant, #message);
                    };
                }
            });
            quote_spanned! {ident.span()=>
                const _: ::core::marker::PhantomData<::core::primitive::#ident> = ::core::marker::PhantomData::<#ident>;
                #constant
            }
        }
        _ => TokenStream::new(),
    }
}

/// Confirms that a path such as `f32::consts::PI`, which starts with whatever module has that name, is the standard constant.
pub fn float_constant(path: &Path) -> TokenStream {
    let ty = &path.segments[0].ident;
    let message = format!("`{}` is not the standard constant here", path.text());
    quietly(quote_spanned! {ty.span()=>
        let written: ::core::primitive::#ty = #path;
        ::core::assert!(written == ::core::#path, #message);
    })
}

/// Confirms that the name of a standard macro means that one, if a block imports it from a path.
pub fn standard_macro(
    path: &Path,
    ident: &Ident,
    surroundings: &dyn Surroundings,
) -> Option<TokenStream> {
    let (own, at) = (name(ident), Span::call_site().located_at(ident.span()));
    let library = match &*own {
        "print" | "println" | "eprint" | "eprintln" => quote!(::std),
        "assert" | "assert_eq" | "assert_ne" | "debug_assert" | "debug_assert_eq"
        | "debug_assert_ne" | "matches" | "todo" | "unimplemented" | "unreachable" | "column"
        | "concat" | "env" | "file" | "line" | "option_env" | "stringify" | "panic" | "cfg" => {
            quote!(::core)
        }
        "offset_of" => {
            return Some(as_imported(path, ident, comes_from(quote!(::core::mem), ident)));
        }
        _ => return None,
    };
    if surroundings.hides_macro(&own) {
        let message = format!(
            "this `{ident}!` is not the standard macro; mark it `#[device]`, or write `std::{ident}!`"
        );
        return Some(syn::Error::new(at, message).into_compile_error());
    }
    let mut name = ident.clone();
    name.set_span(at);
    let guard = match &*own {
        // `core` and `std` have one each, and the module may import either. Another module sees only the preludes.
        "panic"
            if matches!(
                path.text().trim_start_matches(':'),
                "panic" | "core::panic" | "std::panic"
            ) =>
        {
            return Some(quietly(
                quote!(mod __prelude { use #library::*; fn never() { #name!() } }),
            ));
        }
        // Neither can be imported, the second since it is also an attribute.
        "panic" => quietly(quote!(use #library::*; fn __never() { #name!() })),
        "cfg" => quietly(quote!(use #library::*; #name!(all());)),
        // The first import hides a variable or an item of the name, which the last must not find.
        _ => quote! {
            #[allow(unused_imports, clippy::wildcard_imports)]
            const _: () = { use ::core::ops::RangeFull as #name; { use #library::*; use #name as _; } };
        },
    };
    Some(as_imported(path, ident, guard))
}

/// Confirms that a path starts with an item of the release of an optional crate that the library follows.
pub fn optional(path: &Path, entry: EntryId) -> TokenStream {
    let (item, entry) = (path.prefix(path.item_len()), library().entry(entry));
    let name = &item.last().ident;
    let module: TokenStream = names::path_for_rustc(entry.module).parse().unwrap_or_default();
    if entry.kind == Kind::Trait {
        return as_imported(&item, name, comes_from(module, name));
    }
    let args = entry.is_generic().then(|| quote!(::<::core::primitive::f32>));
    let [written, ours] =
        [quote!(#item #args), quote!(#module::#name #args)].map(|path| match entry.kind {
            Kind::Value => quote!(&#path),
            _ => quote_spanned!(name.span()=> &::core::marker::PhantomData::<#path>),
        });
    let krate = names::optional_crate(entry.module).unwrap_or_default();
    let confirm = Ident::new(&format!("must_be_device_or_of_our_{krate}"), name.span());
    quote_spanned! {name.span()=>
        const _: () = ::kernel_runtime::__private::#confirm(#ours, #written);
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
