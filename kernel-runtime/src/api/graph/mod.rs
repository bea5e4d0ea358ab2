//! Launches, transfers and loops that are recorded once and replayed.
//!
//! A [`Blueprint`] is what the user recorded, with its inputs still symbolic. With values for those, each
//! of its nodes expands to [`Step`]s, and a [`Sequence`] hands runs of steps to the driver.

mod capture;
mod plan;
mod record;
mod sequence;
mod step;

use std::fmt;

use kernel_ir::{Layout, ParamKind};

pub(crate) use self::plan::{Blueprint, Extent, Node, Operand, Origin, Place, Slot};
pub use self::record::Recorded;
use self::sequence::{Revision, Sequence};
use self::step::Step;
use crate::api::{Argument, Datum, Device};
use crate::base::Error;

/// A sequence of launches, transfers and [loops](Graph::repeat_while) that is recorded once and replayed cheaply.
///
/// A replay does what the same calls would do one by one, faults and printing included. Values and
/// buffers that are given names are the graph's inputs, and can be changed between replays. A graph
/// keeps its buffers alive and borrows nothing.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_runtime::Graph;
///
/// #[kernel]
/// fn scale(factor: f32, y: &mut [f32]) {
///     y[grid::index()] *= factor;
/// }
///
/// # fn main() -> Result<(), kernel_runtime::Error> {
/// let device = Device::best()?;
/// let x = device.upload(&[1.0f32, 2.0])?;
/// let mut y = device.zeros::<f32>(2)?;
///
/// let mut graph = Graph::new(&device);
/// graph.copy(&x, &mut y)?;
/// scale(2.0, &mut y).record(&mut graph, 2)?.name("factor", "gain")?;
/// graph.name_buffer("source", &x)?;
///
/// graph.replay()?;
/// assert_eq!(y.to_vec()?, [2.0, 4.0]);
///
/// let other = device.upload(&[5.0f32, 6.0])?;
/// graph.set("gain", 10.0f32)?.set("source", &other)?.replay()?;
/// assert_eq!(y.to_vec()?, [50.0, 60.0]);
/// # Ok(())
/// # }
/// ```
pub struct Graph {
    plan: Blueprint,
    /// What each of the plan's slots holds. The inputs of a module's graph start with nothing.
    contents: Vec<Option<Datum>>,
    /// `None` until the first replay, and when nodes have been added since.
    sequence: Option<Sequence>,
    /// The slots whose contents have changed since they went into the sequence, in order.
    changed: Vec<usize>,
    /// While it captures, the bytes of each [`Operand::Derived`] so far.
    derived: Vec<(Vec<u8>, Operand)>,
    /// Last, because it may be all that keeps the recordings' context alive.
    device: Device,
}

/// A named value or buffer of a graph.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GraphInput<'a> {
    /// What [`Graph::set`] calls it.
    pub name: &'a str,
    /// A value, a slice, or a mutable slice if the graph writes it.
    pub kind: ParamKind,
    /// The type of the value, or of the buffer's elements.
    pub layout: &'a Layout,
    /// The length of a buffer.
    pub len: Option<usize>,
}

impl Graph {
    /// Starts an empty graph, for buffers of `device`.
    pub fn new(device: &Device) -> Graph {
        Graph::from_plan(device, Blueprint::default(), Vec::new())
    }

    pub(crate) fn from_plan(
        device: &Device,
        plan: Blueprint,
        contents: Vec<Option<Datum>>,
    ) -> Graph {
        Graph {
            device: device.clone(),
            plan,
            contents,
            sequence: None,
            changed: Vec::new(),
            derived: Vec::new(),
        }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The values and buffers that have names.
    pub fn inputs(&self) -> impl Iterator<Item = GraphInput<'_>> {
        self.plan.inputs()
    }

    /// Gives an input a new value or buffer for the replays that follow. Those already queued keep
    /// theirs.
    ///
    /// The type must be the recorded one, and a buffer that the graph writes is passed as `&mut`. A
    /// buffer's length may change only if no view or captured work uses it, and the size of each launch that takes all of
    /// it is [an input too](Recorded::name_size) or [in a buffer](crate::Launch::record_indirect).
    pub fn set(&mut self, name: &str, argument: impl Into<Argument>) -> Result<&mut Graph, Error> {
        self.assign(name, argument.into())?;
        Ok(self)
    }

    /// Queues the graph, and does not wait for it, unless it has a [loop](Graph::repeat_while) that the host must drive.
    /// In a [capture](Graph::capture), it is recorded with its inputs as they now are.
    ///
    /// As with a launch, a panic is reported by [`Device::sync`] and by reading a buffer that it
    /// poisons. If the inputs do not suit each other, nothing is queued.
    pub fn replay(&mut self) -> Result<(), Error> {
        if self.device.is_capturing() {
            self.refresh()?;
            return self.device.capture(|graph| graph.append(self));
        }
        self.refresh()?.run()
    }

    /// Checks the inputs, and has the driver compile and record, so that the next replay need not.
    pub fn prepare(&mut self) -> Result<(), Error> {
        self.refresh()?.record()
    }

    /// The sequence, with the inputs as they now are.
    fn refresh(&mut self) -> Result<&mut Sequence, Error> {
        let expand = |node| Step::expand(&self.plan, node, &self.contents, &self.device);
        if self.sequence.is_none() {
            let nodes = (0..self.plan.nodes.len()).map(expand).collect::<Result<_, _>>()?;
            self.sequence = Some(Sequence::new(&self.device, nodes)?);
        } else if !self.changed.is_empty() {
            let (stale, revisions) = sort_changes(&self.plan, &self.contents, &self.changed);
            let changes = stale.into_iter().map(|node| Ok((node, expand(node)?)));
            let changes = changes.collect::<Result<_, Error>>()?;
            self.sequence =
                self.sequence.take().map(|old| old.update(changes, &revisions)).transpose()?;
        }
        self.changed.clear();
        Ok(self.sequence.as_mut().expect("it has been made by now"))
    }

    #[cfg(feature = "modules")]
    pub(crate) fn parts(&self) -> (&Blueprint, &[Option<Datum>]) {
        (&self.plan, &self.contents)
    }

    fn assign(&mut self, name: &str, argument: Argument) -> Result<(), Error> {
        let Some(index) = self.plan.find(name) else {
            return Err(Error::not_found("graph input", name, self.inputs().map(|it| it.name)));
        };
        let slot = &self.plan.slots[index];
        let refuse = |reason| Error::invalid_argument(format!("graph input `{name}` {reason}"));
        if let Some(mismatch) = argument.mismatch(slot.kind, &slot.layout) {
            return Err(refuse(mismatch));
        }
        if let Datum::Image { image, .. } = &argument.datum {
            let extent = image.0.surface().extent;
            if *image.0.device() != self.device {
                return Err(Error::WrongDevice { buffer: format!("graph input `{name}`") });
            } else if slot.is_fixed && extent != slot.extent {
                return Err(refuse(format!(
                    "was given an image of another size; {}",
                    plan::CAPTURED
                )));
            }
            self.plan.slots[index].extent = extent;
        }
        if let Datum::Slice { region, .. } = &argument.datum {
            if *region.storage.device() != self.device {
                return Err(Error::WrongDevice { buffer: format!("graph input `{name}`") });
            }
            if region.len != self.plan.slots[index].len {
                self.plan.resize(index, region.len).map_err(refuse)?;
            }
        }
        if self.contents[index].as_ref() != Some(&argument.datum) {
            self.contents[index] = Some(argument.datum);
            if let Err(place) = self.changed.binary_search(&index) {
                self.changed.insert(place, index);
            }
        }
        Ok(())
    }
}

/// The nodes that must be expanded again after some slots have `changed`, and the values that can just be replaced.
fn sort_changes<'a>(
    plan: &'a Blueprint,
    contents: &'a [Option<Datum>],
    changed: &[usize],
) -> (Vec<usize>, Vec<Revision<'a>>) {
    let (mut stale, mut revisions) = (Vec::new(), Vec::new());
    for &slot in changed {
        let is_it = |operand: &Operand| matches!(*operand, Operand::Input(it) if it == slot);
        for &node in &plan.slots[slot].users {
            match (&contents[slot], &plan.nodes[node]) {
                (Some(Datum::Value(bytes)), Node::Launch { kernel, arguments, size, .. })
                    if !is_it(size) =>
                {
                    for &(param, _) in arguments.iter().filter(|(_, operand)| is_it(operand)) {
                        match kernel.signature().params()[param].kind {
                            ParamKind::Value => {
                                revisions.push(Revision { node, kernel, param, bytes })
                            }
                            _ => stale.push(node),
                        }
                    }
                }
                _ => stale.push(node),
            }
        }
    }
    stale.sort_unstable();
    stale.dedup();
    (stale, revisions)
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inputs: Vec<_> = self.inputs().map(|input| input.name).collect();
        let nodes = self.plan.nodes.len();
        f.debug_struct("Graph").field("nodes", &nodes).field("inputs", &inputs).finish()
    }
}
