//! Records what a thread would have queued.
//!
//! A capture fills a graph of its own, which is appended to the user's only if the closure succeeds.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use kernel_ir::Layout;

use super::step::Scope;
use super::{Graph, Node, Operand, Origin, Place, Step};
use crate::api::image::argument::SharedImage;
use crate::api::{AsSliceMut, Device, Region, Storage};
use crate::base::{Error, Wire};
use crate::driver::surface::{Area, Direction};

thread_local! {
    /// The innermost last.
    static FRAMES: RefCell<Vec<Frame>> = const { RefCell::new(Vec::new()) };
    /// How many there are. Each launch reads it, and with no destructor that is one load, even as the thread ends.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Where this thread's work on a device goes.
enum Frame {
    Graph(Box<Graph>),
    Queue(Device),
}

impl Frame {
    /// Runs `work` under this frame, and gives the frame back.
    fn during<T>(self, work: impl FnOnce() -> T) -> (T, Frame) {
        struct Unwinding;

        impl Drop for Unwinding {
            fn drop(&mut self) {
                Frame::pop();
            }
        }

        FRAMES.with_borrow_mut(|frames| frames.push(self));
        DEPTH.set(DEPTH.get() + 1);
        let unwinding = Unwinding;
        let value = work();
        std::mem::forget(unwinding);
        (value, Frame::pop())
    }

    fn pop() -> Frame {
        DEPTH.set(DEPTH.get() - 1);
        FRAMES.with_borrow_mut(Vec::pop).expect("it was pushed")
    }

    /// The graph that takes the work on a device.
    fn graph<'a>(frames: &'a mut [Frame], device: &Device) -> Option<&'a mut Graph> {
        frames.iter_mut().rev().find_map(|frame| match frame {
            Frame::Graph(graph) => (graph.device == *device).then_some(Some(&mut **graph)),
            Frame::Queue(own) => (own == device).then_some(None),
        })?
    }
}

impl Device {
    /// Whether this thread is inside a [capture](Graph::capture) on this device, so that its work is recorded and
    /// cannot be waited for.
    #[inline]
    pub fn is_capturing(&self) -> bool {
        DEPTH.get() > 0 && self.has_frame()
    }

    #[cold]
    fn has_frame(&self) -> bool {
        // They are borrowed if this is another device's sink for output, whose work is no part of a capture.
        FRAMES.with(|frames| {
            frames
                .try_borrow_mut()
                .is_ok_and(|mut frames| Frame::graph(&mut frames, self).is_some())
        })
    }

    /// Refuses a call that waits, if this thread is capturing.
    #[inline]
    pub(crate) fn may_wait(&self, call: &'static str) -> Result<(), Error> {
        match self.is_capturing() {
            true => Err(Error::CannotCapture { call, advice: "do it after the replay" }),
            false => Ok(()),
        }
    }

    /// Adds to the graph that [is capturing](Device::is_capturing). `record` uses the queue alone, and no call that
    /// could be captured.
    pub(crate) fn capture<T>(&self, record: impl FnOnce(&mut Graph) -> T) -> T {
        FRAMES.with_borrow_mut(|frames| {
            record(Frame::graph(frames, self).expect("the caller has asked"))
        })
    }

    /// Gives a new buffer or image its contents. In a capture that happens now too, since it can be read before any
    /// replay.
    pub(crate) fn initialize(
        &self,
        work: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.is_capturing() {
            Frame::Queue(self.clone()).during(&mut *work).0?;
        }
        work()
    }
}

impl Graph {
    /// Records, and does not run, what this thread queues on the graph's device in `work`: launches, transfers, replays
    /// of other graphs, and so the calls of libraries. Gives the closure's value.
    ///
    /// A buffer that is made there lives as long as the graph, and each replay sets it up again. A call that would
    /// have to wait, such as a read, is [`Error::CannotCapture`]. If `work` fails or panics, the graph stays as it was.
    ///
    /// ```
    /// # use kernel_runtime::prelude::*;
    /// use kernel_runtime::Graph;
    ///
    /// #[kernel]
    /// fn add(x: &[u32], y: &mut [u32]) {
    ///     y[grid::index()] += x[grid::index()];
    /// }
    ///
    /// let device = Device::best()?;
    /// let (mut graph, mut y) = (Graph::new(&device), device.zeros::<u32>(2)?);
    /// graph.capture(|| add(&device.upload(&[1, 2])?, &mut y).launch(&device, 2))?;
    /// assert_eq!(y.to_vec()?, [0, 0]);
    /// graph.replay()?;
    /// graph.replay()?;
    /// assert_eq!(y.to_vec()?, [2, 4]);
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    pub fn capture<T>(&mut self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let (value, frame) = Frame::Graph(Box::new(Graph::new(&self.device))).during(work);
        let (value, Frame::Graph(captured)) = (value?, frame) else {
            unreachable!("it is the same frame")
        };
        self.append(&captured).map(|()| value)
    }

    /// [Captures](Graph::capture) a loop. A replay runs `body`, and again while the first element of `flag` is not
    /// zero. Only the body changes the flag.
    ///
    /// If the flag is still set after `limit` iterations, the loop ends with [`Error::LoopLimit`], which is reported as
    /// a kernel's panic is. A panic in the body makes that iteration the last. Both poison all that the body writes.
    ///
    /// On CUDA the device runs most loops by itself. Otherwise the replay waits for the loop to end.
    ///
    /// ```
    /// # use kernel_runtime::prelude::*;
    /// use kernel_runtime::Graph;
    ///
    /// #[kernel]
    /// fn halve(x: &mut [u32], more: &mut [u32]) {
    ///     x[0] /= 2;
    ///     more[0] = u32::from(x[0] % 2 == 0);
    /// }
    ///
    /// let device = Device::best()?;
    /// let (mut x, mut more) = (device.upload(&[96])?, device.zeros(1)?);
    /// let mut graph = Graph::new(&device);
    /// graph.repeat_while(&mut more, 32, |more| halve(&mut x, more).launch(&device, 1))?;
    /// graph.replay()?;
    /// assert_eq!(x.to_vec()?, [3]);
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    pub fn repeat_while<F: AsSliceMut<u32> + ?Sized, T>(
        &mut self,
        flag: &mut F,
        limit: usize,
        body: impl FnOnce(&mut F) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (device, region) = (self.device.clone(), flag.as_slice().region());
        self.admit(&region, "the flag of the loop")?;
        Step::repeat(&region, limit)?;
        self.capture(|| {
            device.capture(|graph| _ = graph.push(Node::Begin));
            let value = body(flag)?;
            device.capture(|graph| {
                let flag = graph.place(region, u32::layout());
                graph.push(Node::Repeat { flag, limit });
            });
            Ok(value)
        })
    }

    /// Adds another graph's nodes, with its inputs as they now are. They have been found to expand.
    pub(super) fn append(&mut self, other: &Graph) -> Result<(), Error> {
        let from = Scope { plan: &other.plan, contents: &other.contents };
        for node in &other.plan.nodes {
            let node = match node {
                Node::Launch { kernel, arguments, size, results } => {
                    let arguments =
                        arguments.iter().map(|(param, it)| Ok((*param, self.import(from, it)?)));
                    let arguments = arguments.collect::<Result<_, Error>>()?;
                    let results = results.iter().map(|place| self.import_place(from, place));
                    let results = results.collect::<Result<_, _>>()?;
                    Node::Launch {
                        kernel: kernel.clone(),
                        arguments,
                        size: self.import(from, size)?,
                        results,
                    }
                }
                Node::Copy { from: source, to } => Node::Copy {
                    from: self.import_place(from, source)?,
                    to: self.import_place(from, to)?,
                },
                Node::Fill { to, value } => Node::Fill {
                    to: self.import_place(from, to)?,
                    value: self.import(from, value)?,
                },
                &Node::CopyImage { image, area, ref buffer, direction } => {
                    let image = self.import_slot(from.storage(image)?, from, image);
                    Node::CopyImage {
                        image,
                        area,
                        buffer: self.import_place(from, buffer)?,
                        direction,
                    }
                }
                &Node::Clear { slot } => match from.whole(slot)? {
                    Some(storage) => Node::Clear { slot: self.import_slot(storage, from, slot) },
                    None => continue,
                },
                Node::Begin => Node::Begin,
                Node::Repeat { flag, limit } => {
                    Node::Repeat { flag: self.import_place(from, flag)?, limit: *limit }
                }
            };
            self.push(node);
        }
        Ok(())
    }

    fn import(&mut self, from: Scope, operand: &Operand) -> Result<Operand, Error> {
        Ok(match operand {
            Operand::Buffer(place) => Operand::Buffer(self.import_place(from, place)?),
            Operand::Table(places) => Operand::Table(
                places
                    .iter()
                    .map(|place| self.import_place(from, place))
                    .collect::<Result<_, _>>()?,
            ),
            Operand::Derived(place, derive) => {
                Operand::Derived(self.import_place(from, place)?, Arc::clone(derive))
            }
            &Operand::Input(slot) if from.plan.slots[slot].kind.is_image() => {
                Operand::Input(self.import_slot(from.storage(slot)?, from, slot))
            }
            Operand::Input(_) | Operand::Constant(_) => Operand::Constant(from.bytes(operand)?),
        })
    }

    fn import_place(&mut self, from: Scope, place: &Place) -> Result<Place, Error> {
        let own = self.place(from.region(place)?, place.layout.clone());
        self.inherit(own.slot, from, place.slot);
        Ok(own)
    }

    /// The slot for what another graph has in `slot`.
    fn import_slot(&mut self, storage: &Arc<Storage>, from: Scope, slot: usize) -> usize {
        let own = self.slot_of(storage);
        self.inherit(own, from, slot);
        own
    }

    fn inherit(&mut self, own: usize, from: Scope, slot: usize) {
        let (own, other) = (&mut self.plan.slots[own], &from.plan.slots[slot]);
        own.is_fixed = true;
        // What it held before counts if an earlier node uses it.
        if own.users.is_empty() && other.name.is_none() && other.origin != Origin::User {
            own.origin = other.origin;
        }
    }

    fn slot_of(&mut self, storage: &Arc<Storage>) -> usize {
        match storage.is_image() {
            true => self.image_slot(SharedImage(Arc::clone(storage))),
            false => self.bytes_of(&Region::whole(storage)).slot,
        }
    }

    fn bytes_of(&mut self, region: &Region) -> Place {
        self.place(region.bytes(0, region.size()), u8::layout())
    }
}

/// What a captured call records. It has checked the lengths and the devices.
impl Graph {
    /// A direct call would get new memory, which no earlier fault has poisoned.
    pub(crate) fn capture_allocation(&mut self, storage: &Arc<Storage>) {
        let slot = self.slot_of(storage);
        self.plan.slots[slot].origin = Origin::Scratch;
        self.push(Node::Clear { slot });
    }

    pub(crate) fn capture_clear(&mut self, storage: &Arc<Storage>) {
        let slot = self.slot_of(storage);
        self.push(Node::Clear { slot });
    }

    /// The data goes to the device once, and each replay copies it from there.
    pub(crate) fn capture_write(&mut self, to: &Region, bytes: &[u8]) -> Result<(), Error> {
        let data = Region::holding(&self.device, bytes)?;
        let slot = self.slot_of(&data.storage);
        self.plan.slots[slot].origin = Origin::Constant;
        self.capture_copy(&data, to)
    }

    pub(crate) fn capture_copy(&mut self, from: &Region, to: &Region) -> Result<(), Error> {
        from.part().check_copy_to(to.part())?;
        let (from, to) = (self.bytes_of(from), self.bytes_of(to));
        self.push(Node::Copy { from, to });
        Ok(())
    }

    pub(crate) fn capture_fill(&mut self, to: &Region, pattern: &[u8]) {
        let pattern = if pattern.is_empty() { &[0] } else { pattern };
        let (stride, layout) =
            (pattern.len(), Layout::Array(Box::new(u8::layout()), pattern.len() as u32));
        let to = self.place(Region { stride, len: to.size() / stride, ..to.clone() }, layout);
        self.push(Node::Fill { to, value: Operand::Constant(pattern.to_vec()) });
    }

    pub(crate) fn capture_image_copy(
        &mut self,
        image: &Arc<Storage>,
        area: Area,
        buffer: &Region,
        direction: Direction,
    ) {
        let (image, buffer) = (self.slot_of(image), self.bytes_of(buffer));
        self.push(Node::CopyImage { image, area, buffer, direction });
    }

    /// Has each later argument with these bytes follow the buffer that it describes.
    #[cfg(feature = "macros")]
    pub(crate) fn note_derived(
        &mut self,
        bytes: Vec<u8>,
        buffer: Region,
        layout: Layout,
        derive: super::plan::Derive,
    ) {
        let place = self.place(buffer, layout);
        self.derived.push((bytes, Operand::Derived(place, derive)));
    }
}
