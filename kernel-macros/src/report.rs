//! Errors and source positions.

use std::collections::BTreeSet;

use kernel_compiler::front::{Error, ErrorKind};
use kernel_ir::Source;
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;

use crate::source;

/// Where a token was written. This stays right when it has travelled from another crate.
pub fn locate(span: Span) -> Source {
    let span = span.unwrap();
    Source { file: span.file(), line: span.line() as u32, column: span.column() as u32 }
}

/// Reports an error and those that come with it, each once.
pub fn errors(error: Error) -> TokenStream {
    let mut seen = BTreeSet::new();
    let is_new = |error: &Error| {
        let Source { file, line, column } = locate(error.span);
        seen.insert((file, line, column, error.message.clone()))
    };
    error.into_all().filter(is_new).map(|it| self::error(&it)).collect()
}

fn error(error: &Error) -> TokenStream {
    let (at, mut message) = (locate(error.span), error.message.clone());
    if at.file != locate(Span::call_site()).file {
        // rustc points at the attribute in place of another crate's tokens.
        message += &format!(" (at {}:{})", at.file, at.line);
    }
    // Linked tokens come out of macros, whose definitions the user need not be shown.
    let span = Span::call_site().located_at(error.span);
    match error.kind {
        ErrorKind::Unsupported => syn::Error::new(span, message).into_compile_error(),
        // This lint runs only if rustc has found no error.
        ErrorKind::IllTyped if source::is_check() => quote_spanned! {span=>
            #[allow(dead_code, path_statements)]
            #[forbid(unused_must_use)]
            const _: () = {
                #[must_use = #message]
                struct KernelError;
                KernelError;
            };
        },
        // A generic constant is evaluated only for code generation, so rustc's own errors come first
        // and this one is then never seen.
        ErrorKind::IllTyped => quote_spanned! {span=>
            const _: () = {
                fn kernel_error<T>() {
                    const { ::core::panic!("{}", #message) }
                }
                #[used]
                static KERNEL_ERROR: fn() = kernel_error::<()>;
            };
        },
    }
}
