//! What every layer speaks of: errors, elements, time limits and the compiled kernel.

mod backend;
mod element;
mod error;
mod kernel;
pub mod native;
mod race;
mod timeout;
mod value;

pub(crate) use self::timeout::*;
pub use self::{backend::*, element::*, error::*, kernel::*, race::*, value::*};
