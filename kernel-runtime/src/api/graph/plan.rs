//! What a graph does, apart from any device or buffer. A module stores this.

use std::panic::RefUnwindSafe;
use std::sync::Arc;

use kernel_ir::{Layout, ParamKind};

use super::GraphInput;
use crate::api::Region;
use crate::base::{Error, KernelRef};
use crate::driver::surface::{Area, Direction};

/// Why a [fixed](Slot::is_fixed) slot is so.
pub(super) const CAPTURED: &str =
    "captured work was made for the old size, so capture a graph for each";

#[derive(Clone, Default)]
pub(crate) struct Blueprint {
    pub slots: Vec<Slot>,
    pub nodes: Vec<Node>,
}

/// A buffer or an image that the graph uses, or a named value.
#[derive(Clone)]
pub(crate) struct Slot {
    /// It is an input if it has one.
    pub name: Option<String>,
    /// `Value`, `Slice`, or `SliceMut` if a node writes it; or `Image`, or `ImageMut`.
    pub kind: ParamKind,
    pub layout: Layout,
    /// The elements of a buffer.
    pub len: usize,
    /// The texels of an image on each axis.
    pub extent: [u32; 3],
    /// The nodes that refer to it.
    pub users: Vec<usize>,
    pub origin: Origin,
    /// Whether captured work uses it, which may depend on its length or size in any way.
    pub is_fixed: bool,
}

/// Where a slot's buffer came from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    User,
    /// A captured call allocated it, so no replay depends on what it held before.
    Scratch,
    /// It holds the host's data for a captured write.
    Constant,
}

impl Slot {
    pub fn new(name: Option<String>, kind: ParamKind, layout: Layout, len: usize) -> Slot {
        Slot {
            name,
            kind,
            layout,
            len,
            extent: [0; 3],
            users: Vec::new(),
            origin: Origin::User,
            is_fixed: false,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Node {
    Launch {
        kernel: KernelRef,
        /// Those that a call passes and the constants, with their positions in the signature.
        arguments: Vec<(usize, Operand)>,
        /// One to three `usize`, or a buffer of as many `u32`. They count threads, or the groups of a group kernel.
        size: Operand,
        /// Where each field of its value is left.
        results: Vec<Place>,
    },
    Copy {
        from: Place,
        to: Place,
    },
    Fill {
        to: Place,
        value: Operand,
    },
    CopyImage {
        /// A slot.
        image: usize,
        area: Area,
        /// Bytes.
        buffer: Place,
        direction: Direction,
    },
    /// Takes the poison from what a slot holds.
    Clear {
        slot: usize,
    },
    /// Starts a loop's body.
    Begin,
    /// Ends the innermost one.
    Repeat {
        /// Of `u32`.
        flag: Place,
        limit: usize,
    },
}

/// Works out a value that holds an address in a buffer.
pub(crate) type Derive =
    Arc<dyn Fn(&Region) -> Result<Vec<u8>, Error> + Send + Sync + RefUnwindSafe>;

#[derive(Clone)]
pub(crate) enum Operand {
    /// The bytes of a value.
    Constant(Vec<u8>),
    /// The value or the image in a slot.
    Input(usize),
    Buffer(Place),
    /// See [`Datum::Table`](crate::api::Datum::Table).
    Table(Vec<Place>),
    /// A value that follows its buffer, as a tensor map does.
    #[cfg_attr(not(feature = "macros"), allow(dead_code))]
    Derived(Place, Derive),
}

/// The buffer in a slot, or some of it.
#[derive(Clone)]
pub(crate) struct Place {
    pub slot: usize,
    /// The type that it is used as, which a cast makes differ from the slot's.
    pub layout: Layout,
    /// `None` for all of the buffer, whatever its length.
    pub extent: Option<Extent>,
}

#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// Bytes from the start of the buffer.
    pub offset: usize,
    /// Elements of the place's type.
    pub len: usize,
}

impl Place {
    /// Where it lies in a buffer of `size` bytes, if it fits.
    pub fn within(&self, size: usize) -> Option<Extent> {
        let stride = self.layout.size() as usize;
        let Some(extent) = self.extent else {
            return (size.checked_rem(stride)? == 0)
                .then(|| Extent { offset: 0, len: size / stride });
        };
        let end = extent.len.checked_mul(stride)?.checked_add(extent.offset)?;
        (end <= size).then_some(extent)
    }
}

impl Blueprint {
    pub fn inputs(&self) -> impl Iterator<Item = GraphInput<'_>> {
        self.slots.iter().filter_map(|slot| {
            let (name, len) = (slot.name.as_deref()?, slot.kind.is_slice().then_some(slot.len));
            Some(GraphInput { name, kind: slot.kind, layout: &slot.layout, len })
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
        match node {
            Node::Launch { ref kernel, ref arguments, .. } => {
                for (param, operand) in arguments {
                    let kind = kernel.signature().params()[*param].kind;
                    if let (ParamKind::ImageMut, &Operand::Input(slot)) = (kind, operand) {
                        self.slots[slot].kind = kind;
                    }
                }
            }
            Node::CopyImage { image, direction, .. } => {
                self.slots[image].users.push(user);
                if direction == Direction::ToImage {
                    self.slots[image].kind = ParamKind::ImageMut;
                }
            }
            Node::Clear { slot } => self.slots[slot].users.push(user),
            _ => {}
        }
        self.nodes.push(node);
    }

    /// Whether a node is in the body of a loop.
    pub fn is_in_loop(&self, node: usize) -> bool {
        let count = |is_it: fn(&&Node) -> bool| self.nodes[..node].iter().filter(is_it).count();
        count(|it| matches!(it, Node::Begin)) > count(|it| matches!(it, Node::Repeat { .. }))
    }

    /// Changes the length of a slot's buffer, or says why it cannot change.
    pub fn resize(&mut self, slot: usize, len: usize) -> Result<(), String> {
        let (before, size) = (self.slots[slot].len, len * self.slots[slot].layout.size() as usize);
        if self.slots[slot].is_fixed {
            return Err(format!("has {before} elements, but was given {len}; {CAPTURED}"));
        }
        for node in self.slots[slot].users.iter().map(|&user| &self.nodes[user]) {
            for (place, _) in node.places().into_iter().filter(|(place, _)| place.slot == slot) {
                match (place.extent, node) {
                    _ if place.within(size).is_none() => {
                        return Err(format!(
                            "was given {len} elements, which do not hold the part that the graph uses"
                        ));
                    }
                    (None, Node::Launch { kernel, .. }) if node.views(slot) => {
                        return Err(format!(
                            "has {before} elements, but was given {len}; kernel `{}` takes a view of it, whose shape \
                             stays as it was recorded",
                            kernel.name()
                        ));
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
    pub fn operands(&self) -> Vec<&Operand> {
        match self {
            Node::Launch { arguments, size, .. } => {
                arguments.iter().map(|(_, operand)| operand).chain([size]).collect()
            }
            Node::Fill { value, .. } => vec![value],
            _ => Vec::new(),
        }
    }

    /// Whether it passes the buffer in a slot under a view.
    fn views(&self, slot: usize) -> bool {
        let Node::Launch { kernel, arguments, .. } = self else { return false };
        arguments.windows(2).any(|pair| {
            matches!(&pair[0].1, Operand::Buffer(place) if place.slot == slot)
                && matches!(kernel.signature().params()[pair[1].0].layout, Layout::Axes(_))
        })
    }

    /// The buffers that it uses, and whether it may write each.
    fn places(&self) -> Vec<(&Place, bool)> {
        match self {
            Node::Launch { kernel, arguments, size, results } => {
                let params = kernel.signature().params();
                let operands =
                    arguments.iter().map(|(param, it)| (it, params[*param].kind.is_writable()));
                let places = operands.chain([(size, false)]).flat_map(|(operand, writes)| {
                    let places = match operand {
                        Operand::Buffer(place) | Operand::Derived(place, _) => {
                            std::slice::from_ref(place)
                        }
                        Operand::Table(places) => places,
                        _ => &[],
                    };
                    places.iter().map(move |place| (place, writes))
                });
                places.chain(results.iter().map(|place| (place, true))).collect()
            }
            Node::Copy { from, to } => vec![(from, false), (to, true)],
            Node::Fill { to, .. } => vec![(to, true)],
            Node::CopyImage { buffer, direction, .. } => {
                vec![(buffer, *direction == Direction::FromImage)]
            }
            Node::Repeat { flag, .. } => vec![(flag, false)],
            Node::Clear { .. } | Node::Begin => Vec::new(),
        }
    }
}
