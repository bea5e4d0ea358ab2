//! What every layer speaks of: errors, elements, time limits and the compiled kernel.

mod backend;
mod element;
mod error;
mod kernel;
mod lock;
pub mod native;
mod race;
mod span;
mod timeout;
mod value;

pub use self::{backend::*, element::*, error::*, kernel::*, race::*, value::*};
pub(crate) use self::{lock::lock, timeout::*};
