//! What a graph does, apart from any device or buffer. A module stores this.

use std::ops::Range;

use kernel_ir::{Layout, ParamKind};

use super::Input;
use crate::kernel::KernelRef;

#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub slots: Vec<Slot>,
    pub nodes: Vec<Node>,
}

/// A buffer that the graph uses, or a named value.
#[derive(Clone)]
pub(crate) struct Slot {
    /// It is an input if it has one.
    pub name: Option<String>,
    /// `Value`, `Slice`, or `SliceMut` if a node writes it.
    pub kind: ParamKind,
    pub layout: Layout,
    /// The elements of a buffer.
    pub len: usize,
    /// The nodes that refer to it.
    pub users: Vec<usize>,
}

#[derive(Clone)]
pub(crate) enum Node {
    Launch {
        kernel: KernelRef,
        /// With their positions in the signature, in order.
        arguments: Vec<(usize, Operand)>,
        /// One to three `usize`, which count threads, or the groups of a group kernel.
        size: Operand,
    },
    Copy {
        from: Place,
        to: Place,
    },
    Fill {
        to: Place,
        value: Operand,
    },
}

#[derive(Clone)]
pub(crate) enum Operand {
    /// The bytes of a value.
    Constant(Vec<u8>),
    /// The value in a slot.
    Input(usize),
    Buffer(Place),
}

/// The buffer in a slot, or some of its elements.
#[derive(Clone)]
pub(crate) struct Place {
    pub slot: usize,
    pub range: Option<Range<usize>>,
}

impl Plan {
    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        self.slots.iter().filter_map(|slot| {
            Some(Input { name: slot.name.as_deref()?, kind: slot.kind, layout: &slot.layout })
        })
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.slots.iter().position(|slot| slot.name.as_deref() == Some(name))
    }

    /// Adds a node, and notes it in the slots that it refers to.
    pub fn push(&mut self, node: Node) {
        let user = self.nodes.len();
        for (place, writes) in node.places() {
            let slot = &mut self.slots[place.slot];
            slot.users.push(user);
            if writes {
                slot.kind = ParamKind::SliceMut;
            }
        }
        for operand in node.operands() {
            if let Operand::Input(slot) = *operand {
                self.slots[slot].users.push(user);
            }
        }
        self.nodes.push(node);
    }

    /// Changes the length of a slot's buffer, or says why it cannot change.
    pub fn resize(&mut self, slot: usize, len: usize) -> Result<(), String> {
        let before = self.slots[slot].len;
        for node in self.slots[slot].users.iter().map(|&user| &self.nodes[user]) {
            for (place, _) in node.places().into_iter().filter(|(place, _)| place.slot == slot) {
                match (&place.range, node) {
                    (Some(range), _) if range.end > len => {
                        return Err(format!("is used at {range:?}, but was given {len} elements"));
                    }
                    // The size was most likely worked out from the length.
                    (None, Node::Launch { kernel, size: Operand::Constant(_), .. }) => {
                        return Err(format!(
                            "has {before} elements, but was given {len}; to let its length change, \
                             record kernel `{}` with `name_size`",
                            kernel.name()
                        ));
                    }
                    _ => {}
                }
            }
        }
        self.slots[slot].len = len;
        Ok(())
    }
}

impl Node {
    fn operands(&self) -> Vec<&Operand> {
        match self {
            Node::Launch { arguments, size, .. } => {
                arguments.iter().map(|(_, operand)| operand).chain([size]).collect()
            }
            Node::Copy { .. } => Vec::new(),
            Node::Fill { value, .. } => vec![value],
        }
    }

    /// The buffers that it uses, and whether it may write each.
    fn places(&self) -> Vec<(&Place, bool)> {
        match self {
            Node::Launch { kernel, arguments, .. } => {
                let params = kernel.signature().params();
                let places = arguments.iter().filter_map(|(param, operand)| match operand {
                    Operand::Buffer(place) => Some((place, params[*param].kind.is_writable())),
                    _ => None,
                });
                places.collect()
            }
            Node::Copy { from, to } => vec![(from, false), (to, true)],
            Node::Fill { to, .. } => vec![(to, true)],
        }
    }
}
