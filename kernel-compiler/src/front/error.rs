//! Why a kernel does not compile.

use proc_macro2::Span;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A reason to refuse a kernel, on the tokens that cause it.
#[derive(Clone, Debug)]
pub struct Error {
    /// The tokens.
    pub span: Span,
    /// What is wrong, and what to write instead.
    pub message: String,
    /// Who should say so.
    pub kind: ErrorKind,
    /// The kernel's other errors.
    others: Vec<Error>,
}

/// Whether rustc objects too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Good Rust that a kernel cannot hold.
    Unsupported,
    /// Seemingly bad Rust, which rustc will explain better. Ours matters only if rustc is content.
    IllTyped,
}

impl Error {
    /// See [`ErrorKind::Unsupported`].
    pub fn unsupported(span: Span, message: impl Into<String>) -> Self {
        Error { span, message: message.into(), kind: ErrorKind::Unsupported, others: Vec::new() }
    }

    /// A fault of the compiler or its library. Bad Rust can lead to one, so rustc still speaks first.
    pub(crate) fn internal(span: Span, message: impl std::fmt::Display) -> Self {
        Error::ill_typed(span, format!("internal error in the kernel compiler: {message}"))
    }

    pub(crate) fn ill_typed(span: Span, message: impl Into<String>) -> Self {
        Error { span, message: message.into(), kind: ErrorKind::IllTyped, others: Vec::new() }
    }

    /// The first of some errors, with the others.
    pub(crate) fn join(errors: impl IntoIterator<Item = Error>) -> Option<Error> {
        let mut all = errors.into_iter().flat_map(Error::into_all);
        all.next().map(|first| Error { others: all.collect(), ..first })
    }

    /// This error, and then the kernel's others. One may be there twice.
    pub fn into_all(mut self) -> impl Iterator<Item = Error> {
        let others = std::mem::take(&mut self.others);
        [self].into_iter().chain(others)
    }
}

impl From<syn::Error> for Error {
    fn from(error: syn::Error) -> Self {
        Error::ill_typed(error.span(), error.to_string())
    }
}
