//! What generated code needs to confirm that a kernel was linked to the items that its source names.
//!
//! Linking goes by macros, and an item without `#[device]` can hide one that a glob imported while its macro stays
//! visible. That does not compile, even where a macro writes the item that hides.
//!
//! But no macro can see the private modules of a crate that only passes on another's items, and no constant expression
//! can compare two functions. So each device item also registers its [`Identity`] here, and a kernel's first launch
//! compares it with what the user of the name sees.

use std::any::{Any, TypeId};
use std::fmt::Debug;

use crate::base::Kernel;

/// The type that all the registering impls are for. Their `Tag` is a local type, for the orphan rule.
pub enum Registry {}

/// Registers the device item with this id.
pub trait Defines<const ID: u64, Tag> {
    /// The item, as its own module sees it.
    fn identity() -> Identity;
}

/// Registers the check of one module's paths.
pub trait Names<const ID: u64, Tag> {
    /// A path that does not name the device item that it was linked to.
    fn mislinked() -> Option<&'static str>;
}

/// Tells a function, type or constant from others.
#[derive(PartialEq)]
pub struct Identity(TypeId, String);

impl Identity {
    /// Of a type.
    pub fn of_type<T: Any + ?Sized>() -> Identity {
        Identity(TypeId::of::<T>(), String::new())
    }

    /// Of a function.
    pub fn of_function<F: Any>(_: &F) -> Identity {
        Identity::of_type::<F>()
    }
}

/// A constant. `(&Constant(&C)).identity()` takes in its value if that can be printed.
pub struct Constant<'a, T>(pub &'a T);

/// See [`Constant`].
pub trait Identify {
    /// Of the constant.
    fn identity(self) -> Identity;
}

impl<T: Any + Debug> Identify for &Constant<'_, T> {
    fn identity(self) -> Identity {
        Identity(TypeId::of::<T>(), format!("{:?}", self.0))
    }
}

impl<T: Any> Identify for &&Constant<'_, T> {
    fn identity(self) -> Identity {
        Identity::of_type::<T>()
    }
}

/// A generic kernel that has been compiled for these type arguments. They are repeated here so that another
/// crate may implement this for its own types.
#[diagnostic::on_unimplemented(
    message = "the kernel `{Self}` has not been compiled",
    label = "no such instance",
    note = "list its arguments in `#[kernel(instances(..))]`, or write `kernel_runtime::instantiate!({Self});`"
)]
pub trait Instance<A = (), B = (), C = (), D = (), E = (), F = (), G = (), H = ()> {
    /// The compiled code.
    const KERNEL: &'static Kernel;
}

/// Stands in a chain of macros for a name that is not `#[device]`, and answers with nothing.
#[doc(hidden)]
#[macro_export]
macro_rules! __absent {
    ($key:tt [($($next:tt)*) $($rest:tt)*] $($collected:tt)*) => {
        $($next)*! { $key [$($rest)*] $($collected)* [] }
    };
}

/// Stands in one for a `cfg` that holds.
#[doc(hidden)]
#[macro_export]
macro_rules! __present {
    ($key:tt [($($next:tt)*) $($rest:tt)*] $($collected:tt)*) => {
        $($next)*! { $key [$($rest)*] $($collected)* 1 }
    };
}
