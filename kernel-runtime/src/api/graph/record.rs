//! Adds nodes to a graph, and names its inputs.

use std::fmt;
use std::sync::Arc;

use kernel_ir::{Layout, ParamKind};

use super::{Extent, Graph, Node, Operand, Place, Slot, Step};
use crate::api::image::argument::SharedImage;
use crate::api::image::{Format, Image};
use crate::api::{
    Argument, Arguments, AsSlice, AsSliceMut, Buffer, Datum, Destination, GridSize, GroupLaunch,
    Launch, Region, Returns,
};
use crate::base::{Element, Error, Wire};

/// A launch or a fill that has just been recorded, for naming its values.
pub struct Recorded<'a> {
    graph: &'a mut Graph,
}

impl Launch {
    /// Adds a launch of exactly `size` threads to `graph`. Nothing runs until it is replayed.
    pub fn record<'a>(
        &self,
        graph: &'a mut Graph,
        size: impl GridSize,
    ) -> Result<Recorded<'a>, Error> {
        graph.launch(&self.arguments, size.into(), Vec::new())
    }

    /// Adds what [`launch_indirect`](Launch::launch_indirect) does to `graph`.
    pub fn record_indirect<'a>(
        &self,
        graph: &'a mut Graph,
        count: &(impl AsSlice<u32> + ?Sized),
    ) -> Result<Recorded<'a>, Error> {
        graph.launch(&self.arguments, count.as_slice().into(), Vec::new())
    }
}

impl GroupLaunch {
    /// Adds a launch of `count` whole groups to `graph`. Nothing runs until it is replayed.
    pub fn record_groups<'a>(
        &self,
        graph: &'a mut Graph,
        count: impl GridSize,
    ) -> Result<Recorded<'a>, Error> {
        graph.launch(&self.0.arguments, count.into(), Vec::new())
    }

    /// Adds what [`launch_groups_indirect`](GroupLaunch::launch_groups_indirect) does to `graph`.
    pub fn record_groups_indirect<'a>(
        &self,
        graph: &'a mut Graph,
        count: &(impl AsSlice<u32> + ?Sized),
    ) -> Result<Recorded<'a>, Error> {
        self.0.record_indirect(graph, count)
    }
}

impl<R: Returns> Launch<R> {
    /// Like [`record`](Launch::record), for a kernel whose value each replay leaves in `into`.
    pub fn record_into<'a>(
        &self,
        graph: &'a mut Graph,
        size: impl GridSize,
        into: impl Destination<R>,
    ) -> Result<Recorded<'a>, Error> {
        let mut results = Vec::new();
        into.append_to(&mut results);
        graph.launch(&self.arguments, size.into(), results)
    }
}

impl<R: Returns> GroupLaunch<R> {
    /// Like [`record_groups`](GroupLaunch::record_groups), for a kernel whose value each replay
    /// leaves in `into`.
    pub fn record_groups_into<'a>(
        &self,
        graph: &'a mut Graph,
        count: impl GridSize,
        into: impl Destination<R>,
    ) -> Result<Recorded<'a>, Error> {
        // A node's size counts groups if its kernel has them.
        self.0.record_into(graph, count, into)
    }
}

impl Graph {
    /// Records a copy between two buffers, or parts of them, of one length.
    pub fn copy<T: Element>(
        &mut self,
        from: &(impl AsSlice<T> + ?Sized),
        to: &mut (impl AsSliceMut<T> + ?Sized),
    ) -> Result<(), Error> {
        let (from, to) = (from.as_slice().region(), to.as_slice().region());
        self.admit(&from, "the source of the copy")?;
        self.admit(&to, "the destination of the copy")?;
        Step::copy(from.clone(), to.clone())?;
        let (from, to) = (self.place(from, T::layout()), self.place(to, T::layout()));
        self.push(Node::Copy { from, to });
        Ok(())
    }

    /// Records setting every element of `to` to `value`, which [`Recorded::name`] calls `"value"`.
    pub fn fill<T: Element>(
        &mut self,
        to: &mut (impl AsSliceMut<T> + ?Sized),
        value: T,
    ) -> Result<Recorded<'_>, Error> {
        let to = to.as_slice().region();
        self.admit(&to, "the buffer to fill")?;
        let (to, value) = (self.place(to, T::layout()), self.operand(value.into()));
        Ok(self.push(Node::Fill { to, value }))
    }

    /// Makes a buffer the input `name`, wherever the graph uses it or a part of it, before or after
    /// this call.
    pub fn name_buffer<T: Element>(&mut self, name: &str, buffer: &Buffer<T>) -> Result<(), Error> {
        let region = buffer.whole().region();
        self.admit(&region, &format!("graph input `{name}`"))?;
        let slot = self.place(region.clone(), T::layout()).slot;
        let named = self.name_slot(slot, "buffer", name)?;
        (named.layout, named.len) = (T::layout(), region.len);
        self.contents[slot] = Some(Datum::Slice { region, writable: true });
        Ok(())
    }

    /// Makes an image the input `name`, wherever the graph uses it, before or after this call. Any
    /// image of the same type may then take its place.
    pub fn name_image<F: Format, const D: usize>(
        &mut self,
        name: &str,
        image: &Image<F, D>,
    ) -> Result<(), Error> {
        if *image.device() != self.device {
            return Err(Error::WrongDevice { buffer: format!("graph input `{name}`") });
        }
        let slot = self.image_slot(image.shared());
        self.name_slot(slot, "image", name).map(drop)
    }

    fn name_slot(&mut self, slot: usize, what: &str, name: &str) -> Result<&mut Slot, Error> {
        let reason = match (&self.plan.slots[slot].name, self.plan.find(name)) {
            (Some(old), _) if old != name => {
                format!("the {what} cannot be graph input `{name}`, because it is `{old}` already")
            }
            (None, Some(_)) => format!("the graph has an input `{name}` already"),
            _ => {
                let named = &mut self.plan.slots[slot];
                named.name = Some(name.to_owned());
                return Ok(named);
            }
        };
        Err(Error::invalid_argument(reason))
    }

    /// `size` is a [`GridSize`], or a buffer of `u32`.
    pub(crate) fn launch(
        &mut self,
        arguments: &Arguments,
        size: Argument,
        results: Vec<Argument>,
    ) -> Result<Recorded<'_>, Error> {
        Step::launches(arguments, &size.datum, &results, &self.device)?;
        let operands = arguments.unpack()?.into_iter();
        let operands = operands.map(|(param, argument)| (param, self.operand(argument))).collect();
        let results = results.into_iter().filter_map(|buffer| match self.operand(buffer) {
            Operand::Buffer(place) => Some(place),
            _ => None,
        });
        let results = results.collect();
        let (kernel, size) = (arguments.kernel().clone(), self.operand(size));
        Ok(self.push(Node::Launch { kernel, arguments: operands, size, results }))
    }

    pub(super) fn admit(&self, region: &Region, role: &str) -> Result<(), Error> {
        match *region.storage.device() == self.device {
            true => Ok(()),
            false => Err(Error::WrongDevice { buffer: role.to_owned() }),
        }
    }

    pub(super) fn push(&mut self, node: Node) -> Recorded<'_> {
        self.plan.push(node);
        self.sequence = None;
        Recorded { graph: self }
    }

    pub(super) fn operand(&mut self, argument: Argument) -> Operand {
        match argument.datum {
            Datum::Value(bytes) => match self.derived.iter().find(|(known, _)| *known == bytes) {
                Some((_, operand)) => operand.clone(),
                None => Operand::Constant(bytes),
            },
            Datum::Slice { region, .. } => Operand::Buffer(self.place(region, argument.layout)),
            Datum::Image { image, .. } => Operand::Input(self.image_slot(image)),
            Datum::Table(buffers) => Operand::Table(
                buffers.into_iter().map(|it| self.place(it, argument.layout.clone())).collect(),
            ),
            Datum::Parts(_) => unreachable!("each argument is for one parameter"),
        }
    }

    /// Finds the slot that holds an image, or adds one.
    pub(super) fn image_slot(&mut self, image: SharedImage) -> usize {
        let holds_it = |held: &Option<Datum>| matches!(held, Some(Datum::Image { image: it, .. }) if *it == image);
        self.contents.iter().rposition(holds_it).unwrap_or_else(|| {
            let (layout, extent) =
                (Layout::Image(image.0.surface().layout), image.0.surface().extent);
            let slot = self.add_slot(
                None,
                ParamKind::Image,
                layout,
                0,
                Datum::Image { image, writable: true },
            );
            self.plan.slots[slot].extent = extent;
            slot
        })
    }

    /// Finds the slot that holds a region's buffer, or adds one.
    pub(super) fn place(&mut self, region: Region, layout: Layout) -> Place {
        let is_whole = region.stride > 0 && region.part().whole;
        let extent = (!is_whole).then_some(Extent { offset: region.offset, len: region.len });
        let holds_it = |held: &Option<Datum>| match held {
            Some(Datum::Slice { region: held, .. }) => {
                Arc::ptr_eq(&held.storage, &region.storage) && held.part().whole
            }
            _ => false,
        };
        // Its own type is known, and matters, only once it has a name.
        let slot = self.contents.iter().rposition(holds_it).unwrap_or_else(|| {
            let len = region.storage.size();
            let datum = Datum::Slice { region: Region::whole(&region.storage), writable: true };
            self.add_slot(None, ParamKind::Slice, u8::layout(), len, datum)
        });
        Place { slot, layout, extent }
    }

    fn add_slot(
        &mut self,
        name: Option<String>,
        kind: ParamKind,
        layout: Layout,
        len: usize,
        datum: Datum,
    ) -> usize {
        self.plan.slots.push(Slot::new(name, kind, layout, len));
        self.contents.push(Some(datum));
        self.contents.len() - 1
    }
}

impl Recorded<'_> {
    /// Makes the value of the kernel's parameter or constant `param` the graph's input `name`. Several nodes may
    /// share an input, if they were recorded with the same value.
    pub fn name(self, param: &str, name: &str) -> Result<Self, Error> {
        let plan = &self.graph.plan;
        let (position, layout) = match plan.nodes.last() {
            Some(Node::Launch { kernel, arguments, .. }) => {
                let params = kernel.signature().params();
                let names = || arguments.iter().map(|(param, _)| params[*param].name.as_str());
                let what = format!("parameter of kernel `{}`", kernel.name());
                let position = names().position(|listed| listed == param);
                let position = position.ok_or_else(|| Error::not_found(what, param, names()))?;
                let is_its_part = |other: &str| {
                    other.strip_prefix(param).is_some_and(|rest| rest.starts_with('.'))
                };
                let layout = &params[arguments[position].0].layout;
                // A launch's code, and the scratch memory of its reduction, follow from these.
                if matches!(layout, Layout::Axes(_))
                    || (*layout == bool::layout() && names().any(is_its_part))
                {
                    return Err(Error::invalid_argument(format!(
                        "graph input `{name}` would be the axes of a view or whether a buffer is present, which stay as they \
                         were recorded; name the buffer with `name_buffer`"
                    )));
                }
                (position, layout.clone())
            }
            Some(Node::Fill { to, .. }) if param == "value" => (0, to.layout.clone()),
            _ => return Err(Error::not_found("parameter of a fill", param, ["value"])),
        };
        self.expose(Some(position), layout, name)
    }

    /// Makes the launch's size, or its count of groups, the graph's input `name`. Its type is the
    /// recorded one: `usize`, `[usize; 2]` or `[usize; 3]`.
    pub fn name_size(self, name: &str) -> Result<Self, Error> {
        let layout = match self.graph.plan.nodes.last() {
            Some(Node::Launch { size: Operand::Constant(bytes), .. }) => match bytes.len() / 8 {
                1 => usize::layout(),
                2 => <[usize; 2]>::layout(),
                _ => <[usize; 3]>::layout(),
            },
            _ => {
                let reason = format!("there is no unnamed size to make graph input `{name}`");
                return Err(Error::invalid_argument(reason));
            }
        };
        self.expose(None, layout, name)
    }

    /// Turns a constant into an input: the argument at a position, or else the size.
    fn expose(self, position: Option<usize>, layout: Layout, name: &str) -> Result<Self, Error> {
        let graph = &mut *self.graph;
        let refuse =
            |reason| Err(Error::invalid_argument(format!("graph input `{name}` {reason}")));
        let user = graph.plan.nodes.len() - 1;
        let value = match operand_of(&mut graph.plan.nodes[user], position) {
            Operand::Constant(bytes) => Argument { layout, datum: Datum::Value(bytes.clone()) },
            Operand::Input(_) if matches!(layout, Layout::Image(_)) => {
                return refuse("would be an image; name it with `name_image`");
            }
            Operand::Input(_) => return refuse("would be a value that has a name already"),
            Operand::Buffer(_) | Operand::Table(_) | Operand::Derived(..) => {
                return refuse("would be a buffer; name it with `name_buffer`");
            }
        };
        let slot = match graph.plan.find(name) {
            None => graph.add_slot(
                Some(name.to_owned()),
                ParamKind::Value,
                value.layout,
                0,
                value.datum,
            ),
            Some(slot) => {
                let Slot { kind, layout, .. } = &graph.plan.slots[slot];
                if let Some(mismatch) = value.mismatch(*kind, layout) {
                    return refuse(&mismatch);
                }
                if graph.contents[slot].as_ref() != Some(&value.datum) {
                    return refuse("holds another value than the one just recorded");
                }
                slot
            }
        };
        *operand_of(&mut graph.plan.nodes[user], position) = Operand::Input(slot);
        graph.plan.slots[slot].users.push(user);
        Ok(self)
    }
}

fn operand_of(node: &mut Node, position: Option<usize>) -> &mut Operand {
    match (node, position) {
        (Node::Launch { arguments, .. }, Some(position)) => &mut arguments[position].1,
        (Node::Launch { size, .. }, None) => size,
        (Node::Fill { value, .. }, _) => value,
        _ => unreachable!("only a launch or a fill gives a `Recorded`"),
    }
}

impl fmt::Debug for Recorded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Recorded").field(&self.graph).finish()
    }
}
