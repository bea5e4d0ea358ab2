//! The front end: Rust in, IR out.
//!
//! - [`link`] finds the paths that leave an item, so that the macros can fetch what they name.
//! - `items` holds the fetched items and the `library`'s, and reads their signatures on demand.
//! - `check` gives each body a typed `tree`, with `solve` for inference and traits.
//! - `lower` inlines and monomorphises those trees into one function of IR.

mod check;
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
use proc_macro2::Span;

pub use self::error::{Error, ErrorKind};
use self::items::Program;
use self::link::Unit;
pub use self::lower::Lowered;
pub use self::syntax::attributes::Repr;
pub use self::syntax::item_ident;

/// What the arguments of `#[kernel(..)]` ask for.
#[derive(Clone, Default)]
pub struct Options {
    /// Take the hardware's quickest float forms.
    pub fast_math: bool,
}

/// Lowers the first unit as a kernel. The others are all that it reaches. `locate` tells where in the
/// user's files a token stands.
pub fn lower_kernel(
    units: &[Unit],
    options: &Options,
    locate: &dyn Fn(Span) -> Source,
) -> Result<Lowered, Error> {
    let program = Program::new(locate);
    let defs = program.declare_units(units)?;
    lower::kernel(&program, defs[0], Vec::new(), options)
}
