//! Graphs in the manifest. Reading one checks all that recording it would have.

use std::collections::BTreeSet;

use kernel_ir::{Id, Layout, Param, ParamId, ParamKind};
use serde::{Deserialize, Serialize};

use super::types::TypeRecord;
use crate::api::graph::{Blueprint, Extent, Node, Operand, Origin, Place, Slot};
use crate::api::module::stored_graph::Start;
use crate::api::module::{Module, StoredGraph, invalid};
use crate::base::{Error, Wire};
use crate::driver::surface::{Area, Direction};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GraphRecord {
    pub name: String,
    slots: Vec<SlotRecord>,
    nodes: Vec<NodeRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SlotRecord {
    name: Option<String>,
    r#type: TypeRecord,
    holds: ContentsRecord,
    /// From version 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fixed: Option<FixedRecord>,
}

/// What a slot of captured work keeps.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FixedRecord {
    Len,
    Extent([u32; 3]),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum ContentsRecord {
    Value(#[serde(with = "hex")] Vec<u8>),
    Field { name: String, len: usize },
    Buffer { len: usize },
    Image,
    // From version 2.
    Scratch { len: usize },
    Data(#[serde(with = "hex")] Vec<u8>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum NodeRecord {
    Launch {
        kernel: String,
        /// Those that a call passes, and then the specialization constants.
        arguments: Vec<OperandRecord>,
        size: OperandRecord,
        results: Vec<PlaceRecord>,
    },
    Copy {
        r#type: TypeRecord,
        from: PlaceRecord,
        to: PlaceRecord,
    },
    Fill {
        r#type: TypeRecord,
        to: PlaceRecord,
        value: OperandRecord,
    },
    // From version 2, as is a launch whose size is a buffer.
    CopyToImage(ImageCopyRecord),
    CopyFromImage(ImageCopyRecord),
    ClearFault {
        slot: usize,
    },
    Loop,
    While {
        flag: PlaceRecord,
        limit: usize,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ImageCopyRecord {
    image: usize,
    origin: [u32; 3],
    extent: [u32; 3],
    buffer: PlaceRecord,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OperandRecord {
    Constant(#[serde(with = "hex")] Vec<u8>),
    Input(usize),
    Buffer(PlaceRecord),
    Table(Vec<PlaceRecord>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PlaceRecord {
    slot: usize,
    part: Option<PartRecord>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PartRecord {
    offset: usize,
    len: usize,
}

/// The error says what is wrong with a node.
type Checked<T> = Result<T, String>;

impl GraphRecord {
    pub fn new(graph: &StoredGraph, module: &Module) -> Result<GraphRecord, Error> {
        let slots = graph.plan.slots.iter().zip(&graph.starts).map(|(slot, start)| {
            let holds = match start.clone() {
                Start::Value(bytes) => ContentsRecord::Value(bytes),
                Start::Field(name) => ContentsRecord::Field { name, len: slot.len },
                Start::Nothing if slot.kind.is_image() => ContentsRecord::Image,
                Start::Nothing => ContentsRecord::Buffer { len: slot.len },
                Start::Scratch => ContentsRecord::Scratch { len: slot.len },
                Start::Data(bytes) => ContentsRecord::Data(bytes),
            };
            Ok(SlotRecord {
                name: slot.name.clone(),
                r#type: TypeRecord::new(&slot.layout)?,
                holds,
                fixed: slot.is_fixed.then_some(match slot.kind.is_image() {
                    true => FixedRecord::Extent(slot.extent),
                    false => FixedRecord::Len,
                }),
            })
        });
        let nodes = graph.plan.nodes.iter().map(|node| NodeRecord::new(node, module));
        Ok(GraphRecord {
            name: graph.name().to_owned(),
            slots: slots.collect::<Result<_, Error>>()?,
            nodes: nodes.collect::<Result<_, _>>()?,
        })
    }

    pub fn read(&self, module: &Module) -> Result<StoredGraph, Error> {
        let (mut plan, mut starts, mut names) = (Blueprint::default(), Vec::new(), BTreeSet::new());
        for SlotRecord { name, r#type, holds, fixed } in &self.slots {
            if let Some(name) = name.as_ref().filter(|&name| !names.insert(name)) {
                return Err(invalid(format!("graph `{}` has two inputs `{name}`", self.name)));
            }
            let (kind, len, start) = match *holds {
                ContentsRecord::Value(ref bytes) => {
                    (ParamKind::Value, 0, Start::Value(bytes.clone()))
                }
                ContentsRecord::Field { ref name, len } => {
                    (ParamKind::Slice, len, Start::Field(name.clone()))
                }
                ContentsRecord::Buffer { len } => (ParamKind::Slice, len, Start::Nothing),
                ContentsRecord::Image => (ParamKind::Image, 0, Start::Nothing),
                ContentsRecord::Scratch { len } => (ParamKind::Slice, len, Start::Scratch),
                ContentsRecord::Data(ref bytes) => {
                    (ParamKind::Slice, bytes.len(), Start::Data(bytes.clone()))
                }
            };
            let layout = match (kind, r#type) {
                (ParamKind::Image, TypeRecord::Image { .. })
                | (ParamKind::Value, TypeRecord::Sampler) => r#type.read_any()?,
                (ParamKind::Image, _) => {
                    return Err(invalid(format!(
                        "graph `{}` has an image of another type",
                        self.name
                    )));
                }
                _ => r#type.read()?,
            };
            let origin = match start {
                Start::Scratch => Origin::Scratch,
                Start::Data(_) => Origin::Constant,
                _ => Origin::User,
            };
            let extent =
                if let Some(FixedRecord::Extent(extent)) = *fixed { extent } else { [0; 3] };
            plan.slots.push(Slot {
                origin,
                extent,
                is_fixed: fixed.is_some(),
                ..Slot::new(name.clone(), kind, layout, len)
            });
            starts.push(start);
        }
        let (mut depth, unbalanced) =
            (0usize, || invalid(format!("graph `{}` has half a loop", self.name)));
        for (number, node) in self.nodes.iter().enumerate() {
            match node {
                NodeRecord::Loop => depth += 1,
                NodeRecord::While { .. } => depth = depth.checked_sub(1).ok_or_else(unbalanced)?,
                _ => {}
            }
            let node = node.read(&plan.slots, module).map_err(|reason| {
                invalid(format!("node {number} of graph `{}` {reason}", self.name))
            })?;
            plan.push(node);
        }
        if depth > 0 {
            return Err(unbalanced());
        }
        StoredGraph::from_parts(&self.name, plan, starts, &module.root)
    }
}

impl NodeRecord {
    fn new(node: &Node, module: &Module) -> Result<NodeRecord, Error> {
        Ok(match node {
            Node::Launch { kernel, arguments, size, results } => {
                let export = module.kernels().find(|export| export.is(kernel));
                NodeRecord::Launch {
                    kernel: export.expect("a graph's kernels are added with it").name().to_owned(),
                    arguments: arguments.iter().map(|(_, operand)| operand.into()).collect(),
                    size: size.into(),
                    results: results.iter().map(PlaceRecord::from).collect(),
                }
            }
            Node::Copy { from, to } => NodeRecord::Copy {
                r#type: TypeRecord::new(&to.layout)?,
                from: from.into(),
                to: to.into(),
            },
            Node::Fill { to, value } => NodeRecord::Fill {
                r#type: TypeRecord::new(&to.layout)?,
                to: to.into(),
                value: value.into(),
            },
            &Node::CopyImage { image, area: Area { origin, extent }, ref buffer, direction } => {
                let record = ImageCopyRecord { image, origin, extent, buffer: buffer.into() };
                match direction {
                    Direction::ToImage => NodeRecord::CopyToImage(record),
                    Direction::FromImage => NodeRecord::CopyFromImage(record),
                }
            }
            &Node::Clear { slot } => NodeRecord::ClearFault { slot },
            Node::Begin => NodeRecord::Loop,
            Node::Repeat { flag, limit } => NodeRecord::While { flag: flag.into(), limit: *limit },
        })
    }

    fn read(&self, slots: &[Slot], module: &Module) -> Checked<Node> {
        let read_type = |record: &TypeRecord| record.read().map_err(|_| "has an impossible type");
        Ok(match self {
            NodeRecord::Launch { kernel, arguments, size, results } => {
                let export = module.kernels.get(kernel);
                let export =
                    export.ok_or_else(|| format!("launches an unknown kernel `{kernel}`"))?;
                let signature = export.signature();
                let params = signature.params().iter().enumerate();
                let params = params.filter(|(_, param)| !param.is_hidden());
                if params.clone().count() != arguments.len()
                    || signature.results().count() != results.len()
                {
                    return Err(format!("gives `{kernel}` too many or too few arguments"));
                }
                let arguments = params.zip(arguments).map(|((position, param), operand)| {
                    Ok((
                        position,
                        operand.argument(
                            param,
                            signature.held_by(ParamId::new(position)),
                            slots,
                        )?,
                    ))
                });
                let results = signature.results().zip(results);
                let results = results.map(|((_, param), place)| place.of(&param.layout, slots));
                let sizes = [usize::layout(), <[usize; 2]>::layout(), <[usize; 3]>::layout()];
                let size = match size {
                    OperandRecord::Buffer(count) if signature.results().count() == 0 => {
                        Some(Operand::Buffer(count.of(&u32::layout(), slots)?))
                    }
                    _ => sizes.iter().find_map(|layout| size.value(layout, slots).ok()),
                };
                Node::Launch {
                    kernel: export.kernel.clone(),
                    arguments: arguments.collect::<Checked<_>>()?,
                    size: size.ok_or("has a size that is not 1 to 3 `usize`")?,
                    results: results.collect::<Checked<_>>()?,
                }
            }
            NodeRecord::Copy { r#type, from, to } => {
                let layout = &read_type(r#type)?;
                Node::Copy { from: from.of(layout, slots)?, to: to.of(layout, slots)? }
            }
            NodeRecord::Fill { r#type, to, value } => {
                let layout = &read_type(r#type)?;
                Node::Fill { to: to.of(layout, slots)?, value: value.value(layout, slots)? }
            }
            NodeRecord::CopyToImage(copy) => copy.read(Direction::ToImage, slots)?,
            NodeRecord::CopyFromImage(copy) => copy.read(Direction::FromImage, slots)?,
            &NodeRecord::ClearFault { slot } => match slots.get(slot) {
                Some(held) if held.kind != ParamKind::Value => Node::Clear { slot },
                _ => return Err(format!("uses slot {slot}, which holds no buffer or image")),
            },
            NodeRecord::Loop => Node::Begin,
            NodeRecord::While { limit: 0, .. } => return Err("has a limit of 0".to_owned()),
            NodeRecord::While { flag, limit } => {
                Node::Repeat { flag: flag.of(&u32::layout(), slots)?, limit: *limit }
            }
        })
    }
}

impl ImageCopyRecord {
    /// The image's size is known only at a replay, which checks the rest.
    fn read(&self, direction: Direction, slots: &[Slot]) -> Checked<Node> {
        let ImageCopyRecord { image, origin, extent, ref buffer } = *self;
        if !slots.get(image).is_some_and(|slot| slot.kind.is_image()) {
            return Err(format!("uses slot {image}, which holds no image"));
        }
        Ok(Node::CopyImage {
            image,
            area: Area { origin, extent },
            buffer: buffer.of(&u8::layout(), slots)?,
            direction,
        })
    }
}

impl OperandRecord {
    /// `held` is the type of the elements of its buffers.
    fn argument(&self, param: &Param, held: &Layout, slots: &[Slot]) -> Checked<Operand> {
        match self {
            OperandRecord::Table(places)
                if param.layout == Layout::Entry
                    || (param.kind.is_slice() && places.is_empty()) =>
            {
                places
                    .iter()
                    .map(|place| place.of(held, slots))
                    .collect::<Checked<_>>()
                    .map(Operand::Table)
            }
            OperandRecord::Buffer(place)
                if param.kind.is_slice() && param.layout != Layout::Entry =>
            {
                place.of(&param.layout, slots).map(Operand::Buffer)
            }
            &OperandRecord::Input(slot)
                if param.kind.is_image()
                    && slots.get(slot).is_some_and(|it| it.layout == param.layout) =>
            {
                Ok(Operand::Input(slot))
            }
            _ if matches!(param.kind, ParamKind::Value | ParamKind::Spec | ParamKind::Sampler) => {
                self.value(&param.layout, slots)
            }
            _ => Err(format!("passes the wrong kind of argument for `{}`", param.name)),
        }
    }

    fn value(&self, layout: &Layout, slots: &[Slot]) -> Checked<Operand> {
        let suits = |slot: &Slot| slot.kind == ParamKind::Value && slot.layout.agrees_with(layout);
        match *self {
            OperandRecord::Constant(ref bytes) if bytes.len() == layout.size() as usize => {
                Ok(Operand::Constant(bytes.clone()))
            }
            OperandRecord::Input(slot) if slots.get(slot).is_some_and(suits) => {
                Ok(Operand::Input(slot))
            }
            _ => Err(format!("has something else where it needs a `{layout}`")),
        }
    }
}

impl PlaceRecord {
    fn of(&self, layout: &Layout, slots: &[Slot]) -> Checked<Place> {
        let slot = slots.get(self.slot).filter(|slot| slot.kind.is_slice());
        let slot = slot.ok_or_else(|| format!("uses slot {}, which holds no buffer", self.slot))?;
        let extent = self.part.map(|PartRecord { offset, len }| Extent { offset, len });
        let place = Place { slot: self.slot, layout: layout.clone(), extent };
        match place.within(slot.len.saturating_mul(slot.layout.size() as usize)) {
            Some(_) => Ok(place),
            None => Err(format!("uses elements that slot {} does not have", self.slot)),
        }
    }
}

impl From<&Operand> for OperandRecord {
    fn from(operand: &Operand) -> OperandRecord {
        match operand {
            Operand::Constant(bytes) => OperandRecord::Constant(bytes.clone()),
            Operand::Input(slot) => OperandRecord::Input(*slot),
            Operand::Buffer(place) => OperandRecord::Buffer(place.into()),
            Operand::Table(places) => {
                OperandRecord::Table(places.iter().map(PlaceRecord::from).collect())
            }
            Operand::Derived(..) => unreachable!("a stored graph has none"),
        }
    }
}

impl From<&Place> for PlaceRecord {
    fn from(place: &Place) -> PlaceRecord {
        let part = place.extent.map(|Extent { offset, len }| PartRecord { offset, len });
        PlaceRecord { slot: place.slot, part }
    }
}
