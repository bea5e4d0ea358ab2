//! Ahead-of-time modules: kernels, graphs and fields in one file.
//!
//! A program with the kernels' source fills a [`Module`] and saves it. Another, with neither the
//! source nor the macros, loads it and launches by name. `docs/modules.md` specifies the file.
//!
//! ```
//! use kernel_runtime::module::Module;
//! use kernel_runtime::prelude::*;
//!
//! #[kernel]
//! fn scale(factor: f32, y: &mut [f32]) {
//!     y[grid::index()] *= factor;
//! }
//!
//! # fn main() -> Result<(), kernel_runtime::Error> {
//! let mut module = Module::new();
//! module.add_kernel(scale::KERNEL)?;
//! let bytes = module.to_bytes()?;
//!
//! // SAFETY: this program has just made the bytes.
//! let module = unsafe { Module::from_bytes(&bytes)? };
//! let device = Device::best()?;
//! let mut y = device.upload(&[1.0f32, 2.0])?;
//! module.call("scale")?.arg(3.0f32).arg(&mut y).launch(&device, 2)?;
//! assert_eq!(y.to_vec()?, [3.0, 6.0]);
//! # Ok(())
//! # }
//! ```

mod call;
mod export;
mod field;
mod format;
mod instance;
mod stored_graph;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

pub use self::call::Call;
pub use self::export::{Export, Requirement};
pub use self::field::Field;
use self::field::Root;
pub use self::format::{FORMAT_VERSION, MAX_MANIFEST_SIZE, MAX_SIZE, MAX_TYPE_NESTING};
pub use self::instance::Instance;
pub use self::stored_graph::StoredGraph;
use crate::api::{Device, Graph};
use crate::base::{Element, Error, Kernel, KernelRef, Wire};

/// Named kernels with their code for every back end, graphs of them, and fields.
///
/// It belongs to no device. Its launches and graphs keep their kernels alive, so it may be dropped
/// at any time.
#[derive(Clone, Default)]
pub struct Module {
    kernels: BTreeMap<String, Export>,
    graphs: BTreeMap<String, StoredGraph>,
    root: Root,
}

impl Module {
    /// An empty module.
    pub fn new() -> Module {
        Module::default()
    }

    /// Adds a kernel, or an instance of a generic one, under [its own name](Kernel::name).
    pub fn add_kernel(&mut self, kernel: &'static Kernel) -> Result<(), Error> {
        self.add_kernel_as(kernel.name(), kernel)
    }

    /// Adds a kernel under any name.
    pub fn add_kernel_as(&mut self, name: &str, kernel: &'static Kernel) -> Result<(), Error> {
        let kernel = KernelRef::Embedded(kernel);
        if !self.kernels.get(name).is_some_and(|export| export.is(&kernel)) {
            insert(&mut self.kernels, "kernels", name, Export::new(name, kernel)?)?;
        }
        Ok(())
    }

    /// Adds a field of 1 to 3 dimensions, x first, which starts as zeros.
    pub fn add_field<T: Element>(&mut self, name: &str, shape: &[usize]) -> Result<(), Error> {
        self.root.add(name, T::layout(), shape)
    }

    /// Moves fields of one shape into a new container. That is itself a field, of a `#[repr(C)]`
    /// struct with those members in that order, and is what kernels take.
    pub fn interleave(&mut self, container: &str, members: &[&str]) -> Result<(), Error> {
        for graph in self.graphs.values() {
            if let Some(member) = members.iter().find(|member| graph.uses_field(member)) {
                let graph = graph.name();
                return Err(invalid(format!("graph `{graph}` uses field `{member}` by itself")));
            }
        }
        self.root.interleave(container, members)
    }

    /// Adds a graph, and those of its kernels that the module lacks.
    ///
    /// Each buffer that it uses must be one of its [inputs](Graph::name_buffer), or a
    /// [field](Instance::buffer) of this module, unless it was made in a [capture](Graph::capture). The values of its inputs become their defaults.
    pub fn add_graph(&mut self, name: &str, graph: &Graph) -> Result<(), Error> {
        let graph = StoredGraph::new(name, graph, &self.root)?;
        let mut kernels = self.kernels.clone();
        for kernel in graph.kernels() {
            if !kernels.values().any(|export| export.is(kernel)) {
                let export = Export::new(kernel.name(), kernel.clone())?;
                insert(&mut kernels, "kernels", kernel.name(), export)?;
            }
        }
        insert(&mut self.graphs, "graphs", name, graph)?;
        self.kernels = kernels;
        Ok(())
    }

    /// The contents of the module's file, which are the same whenever the module is.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let bytes = format::encode(self)?;
        // What cannot be loaded, such as a module past the limits, is refused here and not later.
        format::decode(&bytes)?;
        Ok(bytes)
    }

    /// Writes the module's file. If that fails, a file that was already there is as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        format::write_file(path.as_ref(), &self.to_bytes()?)
    }

    /// Reads a module's file. One that is damaged, inconsistent or of a later version is an error.
    ///
    /// # Safety
    ///
    /// Nothing can check that the file's code keeps to its arguments, so launching it is like calling
    /// into a shared library. The file must have been saved by a program that you trust, and each
    /// launch must meet the conditions of any kernel in it that was an `unsafe fn`. Any file may be
    /// loaded if none of its kernels is launched, recorded or prepared.
    pub unsafe fn load(path: impl AsRef<Path>) -> Result<Module, Error> {
        format::decode(&format::read_file(path.as_ref())?)
    }

    /// As [`load`](Module::load), from a file's contents.
    ///
    /// # Safety
    ///
    /// As for [`load`](Module::load).
    pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Module, Error> {
        format::decode(bytes)
    }

    /// The kernels, in order of name.
    pub fn kernels(&self) -> impl ExactSizeIterator<Item = &Export> {
        self.kernels.values()
    }

    /// The graphs, in order of name.
    pub fn graphs(&self) -> impl ExactSizeIterator<Item = &StoredGraph> {
        self.graphs.values()
    }

    /// The fields, with each container's members after it.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &Field> {
        self.root.fields.iter()
    }

    /// Bytes in the root buffer, which holds all the fields.
    pub fn root_size(&self) -> usize {
        self.root.size
    }

    /// The kernel with exactly this name.
    pub fn kernel(&self, name: &str) -> Result<&Export, Error> {
        find(&self.kernels, "kernel", name)
    }

    /// The field with exactly this name.
    pub fn field(&self, name: &str) -> Result<&Field, Error> {
        self.root.find(name)
    }

    /// Starts the arguments of the kernel with exactly this name.
    pub fn call(&self, name: &str) -> Result<Call, Error> {
        self.kernel(name).map(Export::call)
    }

    /// Fails if `device` lacks something that one of the kernels needs.
    pub fn check(&self, device: &Device) -> Result<(), Error> {
        self.kernels().try_for_each(|kernel| kernel.check(device))
    }

    /// Allocates the fields on a device, as zeros. Each instance has fields of its own.
    pub fn instantiate(&self, device: &Device) -> Result<Instance, Error> {
        Instance::new(self, device)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("kernels", &self.kernels.keys())
            .field("graphs", &self.graphs.keys())
            .field("fields", &self.fields().map(Field::name).collect::<Vec<_>>())
            .finish()
    }
}

fn invalid(reason: impl fmt::Display) -> Error {
    Error::InvalidModule { reason: reason.to_string() }
}

fn find<'a, T>(items: &'a BTreeMap<String, T>, what: &str, name: &str) -> Result<&'a T, Error> {
    items.get(name).ok_or_else(|| Error::not_found(what, name, items.keys().map(String::as_str)))
}

fn insert<T>(
    items: &mut BTreeMap<String, T>,
    what: &str,
    name: &str,
    item: T,
) -> Result<(), Error> {
    if items.contains_key(name) {
        return Err(invalid(format!("two {what} are named `{name}`")));
    }
    items.insert(name.to_owned(), item);
    Ok(())
}
