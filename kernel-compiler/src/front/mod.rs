//! The front end: Rust in, IR out.
//!
//! - [`link`] finds the paths that leave an item, so that the macros can fetch what they name.
//! - `items` holds the fetched items and the `library`'s, and reads their signatures on demand.
//! - `check` gives each body a typed `tree`, with `solve` for inference and traits.
//! - `confirm` has rustc assert the `claims` that checking has made about what it cannot see.
//! - `lower` inlines and monomorphises those trees into one function of IR.

mod check;
mod claims;
mod confirm;
mod error;
mod items;
mod library;
pub mod limits;
pub mod link;
mod lower;
mod solve;
mod syntax;
mod tree;
mod ty;

use kernel_ir::Source;
use proc_macro2::{Span, TokenStream};

pub use self::error::{Error, ErrorKind};
use self::items::Program;
pub use self::library::names::{is_prelude_name, library_glob_provides};
use self::link::{Unit, UnitId};
pub use self::lower::{Entry, Lowered};
pub use self::syntax::attributes::{Repr, UNSEEN_MACRO, has_macro, is_inert_attribute};
pub use self::syntax::macros::standard_name;
pub use self::syntax::options::{Options, Reducer};
pub use self::syntax::{is_capitalised, is_path_pattern, item_ident, item_visibility, renamed};
use self::tree::ExprKind;
use self::ty::{Head, Ty};

/// Lowers the first unit as a kernel, or else the instance that it names if it is called
/// [`INSTANCE`](link::INSTANCE). The others are all that it reaches. `locate` tells where in the user's files a
/// token stands.
pub fn lower_kernel(units: &[Unit], locate: &dyn Fn(Span) -> Source) -> Result<Lowered, Error> {
    let program = Program::new(locate, lower::evaluate);
    program.spare_errors.set(limits::ERRORS);
    let first = program.declare_units(units)?[0];
    let mut kernel = Ty::leaf(Head::Item(first));
    if program.def(first).name == link::INSTANCE {
        let body = program.body(first)?;
        let named = body.exprs.values().find(|expr| matches!(expr.kind, ExprKind::Function));
        kernel = named
            .ok_or_else(|| Error::unsupported(Span::call_site(), "expected a generic kernel"))?
            .ty
            .clone();
    }
    let mut lowered = lower::kernel(&program, &kernel).map_err(|first| {
        Error::join([first.clone()].into_iter().chain(program.further_errors())).unwrap_or(first)
    })?;
    lowered.guards = confirm::kernel(&program, first);
    Ok(lowered)
}

/// Code that compiles only if rustc finds the methods and impls that we do in the first `count` units, which are the
/// package `id`. The others are what they reach.
pub fn guards(
    id: UnitId,
    units: &[Unit],
    count: usize,
    locate: &dyn Fn(Span) -> Source,
) -> TokenStream {
    let program = Program::new(locate, lower::evaluate);
    let defs = program.declare_units(units).unwrap_or_default();
    confirm::package(&program, id, &defs[..count.min(defs.len())])
}
