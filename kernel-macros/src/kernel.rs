//! `#[kernel]`.

use kernel_compiler::front::link::{Unit, UnitId};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Item, ItemFn};

use crate::link::{Kind, Subject, identity};
use crate::options::Arguments;
use crate::spec::{self, Constant};
use crate::{cache, discover, embed, instance, launcher, report, source};

pub fn attribute(args: TokenStream, tokens: TokenStream) -> TokenStream {
    let parsed = source::parse(tokens.clone()).and_then(|item| match item {
        Item::Fn(function) => Ok(function),
        _ => Err(syn::Error::new(Span::call_site(), "`#[kernel]` goes on a function")),
    });
    let mut function = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return [error.into_compile_error(), tokens].into_iter().collect(),
    };
    let place = discover::index().place(&function.sig.ident, &tokens);
    if function.sig.receiver().is_some()
        || place.is_some_and(|place| discover::index().is_member(place))
    {
        let message = "a kernel cannot be in an `impl` or a `trait`; make it a free function, which may call `#[device]` methods";
        let error = syn::Error::new(function.sig.ident.span(), message).into_compile_error();
        _ = Constant::take_all(&mut function.sig);
        return quote!(#error #[allow(dead_code)] #function);
    }
    let (Arguments { options, instances, reduce }, understood) = Arguments::parse(args);
    let (constants, marked) = Constant::take_all(&mut function.sig);
    let written = function.sig.ident.clone();
    // An editor shows every item that is made from a token.
    if source::is_for_editor() {
        function.sig.ident.set_span(Span::call_site());
    }
    let launcher = launcher::generate(&written, &function, &options, &constants);
    let valid = validate(&function, reduce.as_ref());
    let mut prologue = options.statements(&launcher::returns(&function.sig));
    prologue.extend(spec::take_as_lets(&mut function.sig, &constants));
    // The body keeps a block of its own, whose items and imports are not in scope in the signature.
    if !prologue.is_empty() {
        let body =
            syn::ExprBlock { attrs: Vec::new(), label: None, block: (*function.block).clone() };
        prologue.push(syn::Stmt::Expr(body.into(), None));
        function.block.stmts = prologue;
    }
    let (name, is_generic) =
        (function.sig.ident.clone(), instance::is_generic(&function.sig.generics));
    let instances = understood
        .and(marked)
        .and(valid)
        .and_then(|()| instance::listed(&function.sig, instances.as_ref(), place));
    let code = match is_generic {
        _ if instances.is_err() && is_generic => TokenStream::new(),
        _ if instances.is_err() => embed::stub(&name.into()),
        true => Subject::new(Kind::GenericKernel, name, place).start(vec![function.into()]),
        false => Subject::new(Kind::Kernel, name, place).start(vec![function.into()]),
    };
    let instances = instances.unwrap_or_else(syn::Error::into_compile_error);
    quote!(#launcher #code #instances)
}

/// Refuses what can be seen to be wrong with the signature. rustc judges the parameters' types.
fn validate(function: &ItemFn, reduce: Option<&syn::Expr>) -> syn::Result<()> {
    let signature = &function.sig;
    let refuse = |tokens: &dyn ToTokens, message| Err(syn::Error::new_spanned(tokens, message));
    if let syn::ReturnType::Type(_, ty) = &signature.output
        && !launcher::can_name(ty)
    {
        return refuse(
            ty,
            "a kernel returns an element or a tuple of them; write anything else to a `&mut [T]` parameter",
        );
    }
    match (reduce, launcher::returns(signature)) {
        (Some(op), syn::Type::Tuple(tuple)) if tuple.elems.is_empty() => {
            refuse(op, "there is nothing to reduce; give the kernel a return type")
        }
        _ => Ok(()),
    }
}

/// Compiles the first unit, which is the kernel at a path or names an instance there.
pub fn compile(id: UnitId, path: TokenStream, units: &[Unit]) -> TokenStream {
    let Ok(path) = syn::parse2(path) else { return TokenStream::new() };
    match cache::compile(id, units) {
        Ok(compiled) => embed::kernel(&path, &compiled, &identity::checks(units)),
        Err(error) => [report::errors(error), embed::stub(&path)].into_iter().collect(),
    }
}
