//! `#[kernel]`.

use kernel_compiler::front::link::{self, Unit};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{Item, ItemFn};

use crate::chain::{self, Goal};
use crate::device::DropMacroDefinitions;
use crate::options::Options;
use crate::source::{self, Source};
use crate::{configure, embed, launcher, report};

pub fn attribute(args: TokenStream, tokens: TokenStream) -> TokenStream {
    let (mut function, is_conditional) = match Source::parse(tokens.clone()) {
        Ok(Source { item: Item::Fn(function), is_conditional }) => (function, is_conditional),
        Ok(_) => {
            return [
                syn::Error::new(Span::call_site(), "`#[kernel]` goes on a function")
                    .into_compile_error(),
                tokens,
            ]
            .into_iter()
            .collect();
        }
        Err(error) => return [error.into_compile_error(), tokens].into_iter().collect(),
    };
    let (options, understood) = Options::parse(args.clone());
    let launcher = launcher::generate(&function, &options);
    function.block.stmts.splice(..0, options.for_compiler());
    let code = match understood.and_then(|()| validate(&function)) {
        Err(error) => {
            [error.into_compile_error(), embed::stub(&function.sig.ident)].into_iter().collect()
        }
        Ok(()) if is_conditional => configure::defer("Kernel", &args, vec![function.into()]),
        Ok(()) => link(args, vec![function.into()]),
    };
    quote!(#launcher #code)
}

/// Refuses what can be seen to be wrong with the signature. rustc judges the parameters' types.
fn validate(function: &ItemFn) -> syn::Result<()> {
    let signature = &function.sig;
    let refuse =
        |tokens: &dyn quote::ToTokens, message| Err(syn::Error::new_spanned(tokens, message));
    if let Some(receiver) = signature.receiver() {
        return refuse(receiver, "a kernel cannot be a method; make it a free function");
    }
    if let Some(param) = signature
        .generics
        .params
        .iter()
        .find(|param| !matches!(param, syn::GenericParam::Lifetime(_)))
    {
        return refuse(
            param,
            "a kernel cannot be generic; call a generic `#[device]` function from one kernel for each type",
        );
    }
    match &signature.output {
        syn::ReturnType::Type(_, ty) if !matches!(&**ty, syn::Type::Tuple(tuple) if tuple.elems.is_empty()) => {
            refuse(ty, "a kernel cannot return this; write its result to a `&mut [T]` parameter")
        }
        _ => Ok(()),
    }
}

/// Starts the chain that ends in [`compile`]. `items` is the kernel alone.
pub fn link(args: TokenStream, mut items: Vec<Item>) -> TokenStream {
    items.iter_mut().for_each(|item| DropMacroDefinitions.visit_item_mut(item));
    let id = source::fresh_id(&items);
    let plan = link::plan(&items, id);
    let (Some(Item::Fn(function)), Some(export)) = (items.first(), plan.export(0)) else {
        return TokenStream::new();
    };
    let name = &function.sig.ident;
    if !plan.errors.is_empty() {
        return plan.errors.iter().map(report::error).chain([embed::stub(name)]).collect();
    }
    [plan.guards, chain::start(Goal::Compile { args: quote!(#name #args) }, id, export)]
        .into_iter()
        .collect()
}

/// `args` is the kernel's name, then the attribute's arguments.
pub fn compile(args: TokenStream, units: &[Unit]) -> TokenStream {
    let mut args = args.into_iter();
    let (Some(proc_macro2::TokenTree::Ident(name)), (options, Ok(()))) =
        (args.next(), Options::parse(args.collect()))
    else {
        return TokenStream::new();
    };
    match kernel_compiler::compile(units, &options.front, &report::locate) {
        Ok(compiled) => embed::kernel(&name, &compiled),
        Err(error) => [report::error(&error), embed::stub(&name)].into_iter().collect(),
    }
}
