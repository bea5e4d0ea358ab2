//! The attributes of `kernel-runtime`. Use them through its prelude.
//!
//! An attribute leaves its item for rustc to check. Beside it, macros `link` the item to what it names, and at their
//! end a kernel is compiled.

#![forbid(unsafe_code)]

mod args;
mod by_example;
mod cache;
mod configure;
mod device;
mod discover;
mod element;
mod embed;
mod instance;
mod kernel;
mod launcher;
mod link;
mod mend;
mod nested;
mod options;
mod parameter;
mod report;
mod source;
mod spec;

use proc_macro::TokenStream;

/// Compiles a function for CUDA, Vulkan and the CPU, and replaces it with one that builds a launch.
///
/// For `&[T]` and `&mut [T]` the caller passes `&Buffer<T>` and `&mut Buffer<T>`, or parts of buffers, and for a struct `Name` that
/// holds slices a `NameArgs`. Values, views, images and samplers are passed as they are. `name::KERNEL` holds the compiled code.
///
/// A generic kernel is compiled for each combination in `#[kernel(instances(T = [f32, f64], N = [4, 8]))]`,
/// and `name::<f32, 4>::KERNEL` holds one.
///
/// | Argument | Meaning |
/// |---|---|
/// | `group = 256`, `group = [16, 16]` | Its threads work together in groups of this size |
/// | `subgroup = 32` | It needs subgroups of this size |
/// | `reduce = sum`, `min`, `max` or a `#[device]` function | The launch gives all threads' return values combined, not just thread 0's |
/// | `target = sm_90a` | It has no portable code, and runs only on devices that have this target |
/// | `fast_math` | Floats take the hardware's quickest forms |
///
/// A parameter marked `#[spec(default = 3)] radius: u32` is a specialization constant. The caller leaves it
/// out, and may set it with `.with_radius(5)`.
#[proc_macro_attribute]
pub fn kernel(args: TokenStream, item: TokenStream) -> TokenStream {
    kernel::attribute(args.into(), item.into()).into()
}

/// Makes a `fn`, `const`, `static`, `struct`, `enum`, `trait`, `type`, `impl` or `macro_rules!` usable in kernels, or
/// everything in an inline `mod`. The item stays ordinary Rust that the host can use too.
///
/// Put it above any `#[derive]`, which it cannot see otherwise.
#[proc_macro_attribute]
pub fn device(args: TokenStream, item: TokenStream) -> TokenStream {
    device::attribute(args.into(), item.into()).into()
}

/// Compiles a generic kernel of another crate, or of this one, for more arguments:
/// `instantiate!(library::scale<MyType>);`. In another crate one of them must be a type of its own.
#[proc_macro]
pub fn instantiate(input: TokenStream) -> TokenStream {
    instance::instantiate(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The end of a chain.
#[doc(hidden)]
#[proc_macro]
pub fn link(input: TokenStream) -> TokenStream {
    link::chain::finish(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Expands a kernel's native code.
#[doc(hidden)]
#[proc_macro]
pub fn native(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(|code| embed::native(&code))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Declares the runtime's `machine`, which its build script has compiled.
#[doc(hidden)]
#[proc_macro]
pub fn machine(_: TokenStream) -> TokenStream {
    // Cargo does not tell rustdoc where that crate is, so what is only checked must not depend on it.
    match source::is_check() || source::is_for_editor() {
        true => quote::quote!(
            mod machine;
        )
        .into(),
        false => quote::quote!(
            extern crate kernel_machine as machine;
        )
        .into(),
    }
}

/// Lets kernels name items of the compiler's library by any path that rustc accepts.
#[doc(hidden)]
#[proc_macro]
pub fn export_library(input: TokenStream) -> TokenStream {
    link::export_library(input.into()).into()
}

/// Takes up an item again once rustc has said which of its `#[cfg]` hold.
#[doc(hidden)]
#[proc_macro_derive(Configured)]
pub fn configured(input: TokenStream) -> TokenStream {
    configure::resume(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Removes an item.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn discard(_: TokenStream, _: TokenStream) -> TokenStream {
    TokenStream::new()
}
