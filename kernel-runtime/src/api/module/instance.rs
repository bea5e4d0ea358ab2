//! A module's fields in a device's memory.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::{Field, Module, find};
use crate::api::buffer::host_vec;
use crate::api::{Argument, Buffer, Datum, Device, Graph, Region, Storage};
use crate::base::{Element, Error, Wire};
use crate::queue::Queue;

/// A [`Module`] on one device: the memory of its fields, which keep their contents between
/// launches, and the source of its graphs.
///
/// Each field or container is [poisoned](Instance::clear_fault) by itself, as a buffer is.
pub struct Instance {
    module: Module,
    device: Device,
    /// The parts of the root buffer: each field that has no parent.
    views: BTreeMap<String, Arc<Storage>>,
}

impl Instance {
    pub(super) fn new(module: &Module, device: &Device) -> Result<Instance, Error> {
        let byte = std::alloc::Layout::from_size_align(1, module.root.align());
        let byte = byte.expect("a layout's alignment is a power of two");
        let root = Arc::new(Storage::new(device, byte, module.root.size)?);
        device.queue().fill(root.part(0, root.size()), &[0])?;
        let views = module.fields().filter(|field| field.parent.is_none()).map(|field| {
            let (offset, size) = (field.mem_offset_in_parent, field.element_count() * field.stride);
            let view = Storage::field(&root, &field.name, offset, size)?;
            Ok((field.name.clone(), Arc::new(view)))
        });
        let views = views.collect::<Result<_, Error>>()?;
        Ok(Instance { module: module.clone(), device: device.clone(), views })
    }

    /// The module, as it was when this was made.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The device that holds the fields.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A graph of the module, on these fields. Its other buffers must be [set](Graph::set) before it
    /// is replayed.
    pub fn graph(&self, name: &str) -> Result<Graph, Error> {
        find(&self.module.graphs, "graph", name)?.instantiate(self)
    }

    /// A field or a container as a buffer, which shares its memory. An interleaved field has none.
    ///
    /// A launch or a copy is refused if it is given the same elements twice and writes them.
    pub fn buffer<T: Element>(&self, name: &str) -> Result<Buffer<T>, Error> {
        let Region { storage, len, .. } = self.region(self.typed::<T>(name)?)?;
        Ok(Buffer::from_storage(storage, len))
    }

    /// A field or a container as a writable argument, for a caller that lacks its Rust type.
    pub fn argument(&self, name: &str) -> Result<Argument, Error> {
        let field = self.module.field(name)?;
        let datum = Datum::Slice { region: self.region(field)?, writable: true };
        Ok(Argument { layout: field.layout.clone(), datum })
    }

    /// Waits for the device and returns a field's elements, with x fastest.
    pub fn read<T: Element>(&self, name: &str) -> Result<Vec<T>, Error> {
        let field = self.typed::<T>(name)?;
        let Some(container) = field.parent() else { return self.buffer(name)?.to_vec() };
        self.device.may_wait("a read")?;
        let cells = read_all(&mut self.device.queue(), &self.views[container])?;
        let cells = cells.chunks_exact(field.stride);
        Ok(cells.map(|cell| T::decode(&cell[field.mem_offset_in_parent..])).collect())
    }

    /// Overwrites all of a field's elements. For an interleaved field, this reads its container first.
    pub fn write<T: Element>(&self, name: &str, values: &[T]) -> Result<(), Error> {
        let field = self.typed::<T>(name)?;
        let Some(container) = field.parent() else { return self.buffer(name)?.write(values) };
        if values.len() != field.element_count() {
            return Err(Error::LengthMismatch { from: values.len(), to: field.element_count() });
        }
        self.device.may_wait("a write to an interleaved field")?;
        // Under one lock, so that no other thread's write to the other members is undone.
        let (container, mut queue) = (&self.views[container], self.device.queue());
        let mut cells = read_all(&mut queue, container)?;
        for (cell, value) in cells.chunks_exact_mut(field.stride).zip(values) {
            value.encode(&mut cell[field.mem_offset_in_parent..]);
        }
        queue.write(container.part(0, cells.len()), &cells)
    }

    /// Lets a field and the rest of its container be read again after a fault, as
    /// [`Buffer::clear_fault`] does.
    pub fn clear_fault(&self, name: &str) -> Result<(), Error> {
        let container = self.module.field(name)?.parent().unwrap_or(name);
        self.views[container].clear_fault();
        Ok(())
    }

    fn typed<T: Element>(&self, name: &str) -> Result<&Field, Error> {
        let (field, asked) = (self.module.field(name)?, T::layout());
        if !field.layout.agrees_with(&asked) {
            let reason = format!("field `{name}` holds `{:#}`, not `{asked:#}`", field.layout);
            return Err(Error::invalid_argument(reason));
        }
        Ok(field)
    }

    fn region(&self, field: &Field) -> Result<Region, Error> {
        if let Some(container) = field.parent() {
            return Err(Error::invalid_argument(format!(
                "field `{}` is interleaved with others, so it is not a slice; pass its container \
                 `{container}`",
                field.name
            )));
        }
        let storage = Arc::clone(&self.views[&field.name]);
        Ok(Region { storage, offset: 0, stride: field.stride, len: field.element_count() })
    }
}

fn read_all(queue: &mut Queue, storage: &Storage) -> Result<Vec<u8>, Error> {
    let (mut bytes, len) = (host_vec(storage.size())?, storage.size());
    queue.read(storage.part(0, len), &mut bytes.spare_capacity_mut()[..len])?;
    // SAFETY: the read has written them.
    unsafe { bytes.set_len(len) };
    Ok(bytes)
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instance({:?} on {})", self.module, self.device)
    }
}
