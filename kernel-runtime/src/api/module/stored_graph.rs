//! A graph without its device and its buffers.

use std::sync::Arc;
use std::{alloc, fmt};

use kernel_ir::ParamKind;

use super::field::Root;
use super::{Instance, invalid};
use crate::api::graph::{Blueprint, Node, Operand, Origin, Slot};
use crate::api::{Buffer, Datum, Graph, GraphInput, Region, Storage};
use crate::base::{Error, KernelRef};

/// A graph of a [`Module`](super::Module). [`Instance::graph`] makes one that can be replayed.
#[derive(Clone)]
pub struct StoredGraph {
    name: String,
    pub(super) plan: Blueprint,
    /// One for each of the plan's slots.
    pub(super) starts: Vec<Start>,
}

/// What a slot holds until it is set.
#[derive(Clone)]
pub(super) enum Start {
    Value(Vec<u8>),
    Field(String),
    Nothing,
    /// Bytes of the graph's own, which captured calls allocated.
    Scratch,
    /// The bytes of a captured write.
    Data(Vec<u8>),
}

/// No element is aligned to more.
const SCRATCH_ALIGN: usize = 256;

impl StoredGraph {
    pub(super) fn new(name: &str, graph: &Graph, root: &Root) -> Result<StoredGraph, Error> {
        let (plan, contents) = graph.parts();
        let operands = || plan.nodes.iter().flat_map(Node::operands);
        if operands().any(|operand| matches!(operand, Operand::Derived(..))) {
            return Err(invalid(format!(
                "graph `{name}` passes a tensor map, which holds an address; record it on the CPU device"
            )));
        }
        let starts = plan.slots.iter().zip(contents).map(|(slot, datum)| {
            let origin = if slot.name.is_some() { Origin::User } else { slot.origin };
            Ok(match (datum, origin) {
                (Some(Datum::Value(bytes)), _) => Start::Value(bytes.clone()),
                (Some(Datum::Slice { .. }), Origin::Scratch) => Start::Scratch,
                (Some(Datum::Slice { region, .. }), Origin::Constant) => Start::Data(
                    Buffer::from_storage(Arc::clone(&region.storage), region.len).to_vec()?,
                ),
                (Some(Datum::Slice { region, .. }), _)
                    if let Some(field) = region.storage.field_name()
                        && region.part().whole =>
                {
                    Start::Field(field.to_owned())
                }
                _ => Start::Nothing,
            })
        });
        let (mut plan, starts) = (plan.clone(), starts.collect::<Result<Vec<_>, Error>>()?);
        let mut buffers = std::collections::BTreeMap::new();
        for (start, datum) in starts.iter().zip(contents) {
            if let (Start::Field(field), Some(Datum::Slice { region, .. })) = (start, datum)
                && *buffers.entry(field).or_insert(region.storage.id()) != region.storage.id()
            {
                return Err(invalid(format!(
                    "graph `{name}` uses field `{field}` of two instances"
                )));
            }
        }
        // A buffer without a name is only bytes to its graph.
        for (slot, start) in plan.slots.iter_mut().zip(&starts) {
            if let (None, Start::Field(field)) = (&slot.name, start)
                && let Ok(field) = root.find(field)
                && field.size() == slot.len.checked_mul(slot.layout.size() as usize)
            {
                (slot.layout, slot.len) = (field.layout.clone(), field.element_count());
            }
        }
        StoredGraph::from_parts(name, plan, starts, root)
    }

    /// Checks that each slot can be given its contents.
    pub(super) fn from_parts(
        name: &str,
        plan: Blueprint,
        starts: Vec<Start>,
        root: &Root,
    ) -> Result<StoredGraph, Error> {
        for (slot, start) in plan.slots.iter().zip(&starts) {
            check(slot, start, root)
                .map_err(|reason| invalid(format!("graph `{name}` {reason}")))?;
        }
        Ok(StoredGraph { name: name.to_owned(), plan, starts })
    }

    /// The name that finds it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values and buffers that have names.
    pub fn inputs(&self) -> impl Iterator<Item = GraphInput<'_>> {
        self.plan.inputs()
    }

    /// The number of launches, transfers and other nodes.
    pub fn node_count(&self) -> usize {
        self.plan.nodes.len()
    }

    /// The names of the fields that it uses.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.starts.iter().filter_map(|start| match start {
            Start::Field(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub(super) fn uses_field(&self, name: &str) -> bool {
        self.fields().any(|field| field == name)
    }

    pub(super) fn kernels(&self) -> impl Iterator<Item = &KernelRef> {
        self.plan.nodes.iter().filter_map(|node| match node {
            Node::Launch { kernel, .. } => Some(kernel),
            _ => None,
        })
    }

    pub(super) fn instantiate(&self, instance: &Instance) -> Result<Graph, Error> {
        let device = instance.device();
        let own = |region| Some(Datum::Slice { region, writable: true });
        let contents = self.starts.iter().zip(&self.plan.slots).map(|(start, slot)| match start {
            Start::Data(bytes) => Region::holding(device, bytes).map(own),
            Start::Scratch => {
                let byte =
                    alloc::Layout::from_size_align(1, SCRATCH_ALIGN).expect("it is a power of two");
                let region = Region::whole(&Arc::new(Storage::new(device, byte, slot.len)?));
                // The host's own memory may not be read before it is written.
                device.queue().fill(region.part(), &[0])?;
                Ok(own(region))
            }
            Start::Value(bytes) => Ok(Some(Datum::Value(bytes.clone()))),
            Start::Field(name) => instance.argument(name).map(|argument| Some(argument.datum)),
            Start::Nothing => Ok(None),
        });
        let contents = contents.collect::<Result<_, _>>()?;
        Ok(Graph::from_plan(device, self.plan.clone(), contents))
    }
}

fn check(slot: &Slot, start: &Start, root: &Root) -> Result<(), String> {
    let Slot { layout, len, .. } = slot;
    let size = len.checked_mul(layout.size() as usize).ok_or("has a buffer that is too large")?;
    match (start, slot.kind == ParamKind::Value) {
        (Start::Value(bytes), true) if bytes.len() == layout.size() as usize => Ok(()),
        (Start::Nothing, false) if slot.name.is_some() => Ok(()),
        (Start::Scratch | Start::Data(_), false) if slot.name.is_none() && size == *len => Ok(()),
        (Start::Nothing, false) if slot.kind.is_image() => Err(format!(
            "uses an `{layout}` that is not an input, and a module cannot hold its contents; name it \
             with `name_image`"
        )),
        (Start::Nothing, false) => Err(format!(
            "uses a buffer of {size} bytes that is neither a field nor an input, and a module \
             cannot hold its contents; make it a field, or name it with `name_buffer`"
        )),
        (Start::Field(name), false) => match root.find(name) {
            Ok(field)
                if field.parent.is_none()
                    && field.layout.agrees_with(layout)
                    && field.element_count() == *len =>
            {
                Ok(())
            }
            _ => Err(format!(
                "uses a field `{name}` of {size} bytes, and the module has none like it"
            )),
        },
        _ => Err(format!("has an input of type `{layout}` that holds something else")),
    }
}

impl fmt::Debug for StoredGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoredGraph").field("name", &self.name).finish_non_exhaustive()
    }
}
