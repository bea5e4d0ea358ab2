//! One operation of the queue, checked and with its buffers in hand.

use std::sync::Arc;

use kernel_ir::{Param, ParamKind};

use super::{Blueprint, Extent, Node, Operand, Place};
use crate::api::launch::grid_of;
use crate::api::{Argument, Arguments, Datum, Device, Region, Storage};
use crate::base::{Error, Kernel};
use crate::driver::Job;
use crate::driver::surface::{self, Area, Direction};
use crate::queue::{self, Action, Queue};

/// The most bytes in a recorded copy or fill. A larger one is queued by itself, which adds nothing
/// to its time and keeps clear of the drivers' limits on a row.
const MAX_RECORDED_TRANSFER: u64 = 256 << 20;

pub(super) enum Step {
    Launch {
        arguments: Box<Arguments>,
        size: Size,
    },
    Copy {
        from: Region,
        to: Region,
    },
    Fill {
        to: Region,
        pattern: Vec<u8>,
    },
    CopyImage {
        image: Arc<Storage>,
        area: Area,
        buffer: Region,
        direction: Direction,
    },
    Clear(Arc<Storage>),
    Begin,
    /// The flag is one word.
    Repeat {
        flag: Region,
        limit: usize,
    },
}

pub(super) enum Size {
    /// At least one.
    Threads([usize; 3]),
    /// The launch does not write it.
    Indirect(Region),
}

/// What a plan's slots hold.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub plan: &'a Blueprint,
    pub contents: &'a [Option<Datum>],
}

impl Step {
    /// What a node does, given the contents of the slots, which are all `device`'s.
    pub fn expand(
        plan: &Blueprint,
        node: usize,
        contents: &[Option<Datum>],
        device: &Device,
    ) -> Result<Vec<Step>, Error> {
        let scope = Scope { plan, contents };
        Ok(match &plan.nodes[node] {
            Node::Launch { kernel, arguments: operands, size, results } => {
                let params = kernel.signature().params();
                let mut arguments = Arguments::of(kernel.clone());
                for (position, operand) in operands {
                    let Param { name, kind, layout, .. } = &params[*position];
                    let argument =
                        Argument { layout: layout.clone(), datum: scope.datum(operand)? };
                    match kind {
                        ParamKind::Spec => arguments.set_constant(name, &argument),
                        _ => arguments.pass(&argument),
                    }
                }
                let results = results.iter().map(|place| scope.argument(place));
                let results = results.collect::<Result<Vec<_>, _>>()?;
                Step::launches(&arguments, &scope.datum(size)?, &results, device)?
            }
            Node::Copy { from, to } => {
                Step::copy(scope.region(from)?, scope.region(to)?)?.unless_empty()
            }
            Node::Fill { to, value } => {
                let (to, pattern) = (scope.region(to)?, scope.bytes(value)?);
                match to.size() > 0 && word_of(&to, &pattern).is_none() && plan.is_in_loop(node) {
                    // One step that is not recordable would leave the whole loop to the host.
                    true => Step::fill_by_copies(&to, &pattern)?,
                    false => Step::Fill { to, pattern }.unless_empty(),
                }
            }
            &Node::CopyImage { image, area, ref buffer, direction } => {
                vec![scope.image_copy(image, area, buffer, direction)?]
            }
            Node::Clear { slot } => Vec::from_iter(scope.whole(*slot)?.cloned().map(Step::Clear)),
            Node::Begin => vec![Step::Begin],
            Node::Repeat { flag, limit } => vec![Step::repeat(&scope.region(flag)?, *limit)?],
        })
    }

    /// A launch of the size that `size` spells, and those that finish its reduction.
    pub fn launches(
        arguments: &Arguments,
        size: &Datum,
        results: &[Argument],
        device: &Device,
    ) -> Result<Vec<Step>, Error> {
        let size = match size {
            Datum::Value(size) => arguments.checked_threads(size.len() / 8, grid_of(size))?,
            Datum::Slice { region, .. } => return Step::indirect(arguments, region, device),
            _ => unreachable!("a size is a value or a buffer"),
        };
        let mut steps = Vec::new();
        for (arguments, size) in arguments.expand(device, size, results)? {
            if arguments.job(device, size)?.is_some() {
                steps.push(Step::Launch {
                    arguments: Box::new(arguments),
                    size: Size::Threads(size),
                });
            }
        }
        Ok(steps)
    }

    fn indirect(
        arguments: &Arguments,
        count: &Region,
        device: &Device,
    ) -> Result<Vec<Step>, Error> {
        arguments.check_count(device, count)?;
        arguments.indirect_job(device, count)?;
        let launch = |count| Step::Launch {
            arguments: Box::new(arguments.clone()),
            size: Size::Indirect(count),
        };
        Ok(match arguments.spare_for(count)? {
            Some(spare) => {
                vec![Step::Copy { from: count.clone(), to: spare.clone() }, launch(spare)]
            }
            None => vec![launch(count.clone())],
        })
    }

    pub fn repeat(flag: &Region, limit: usize) -> Result<Step, Error> {
        let refuse = |reason: &str| Err(Error::invalid_argument(reason.to_owned()));
        match (flag.len, limit) {
            (0, _) => refuse("the flag of a loop needs an element, and has none"),
            (_, 0) => refuse("the limit of a loop must be at least 1, since its body always runs"),
            _ => Ok(Step::Repeat { flag: Region { len: 1, ..flag.clone() }, limit }),
        }
    }

    fn fill_by_copies(to: &Region, pattern: &[u8]) -> Result<Vec<Step>, Error> {
        let seed = Region::holding(to.storage.device(), &queue::seed(pattern, to.size()))?;
        let doublings =
            queue::doublings(seed.len as u64, to.size() as u64).map(|(start, len)| Step::Copy {
                from: to.bytes(0, len as usize),
                to: to.bytes(start as usize, len as usize),
            });
        let first = Step::Copy { to: to.bytes(0, seed.len), from: seed };
        Ok(Step::clearing(to).into_iter().chain([first]).chain(doublings).collect())
    }

    /// A copy or a fill of no bytes, which no driver records, does no more than its [clearing](Step::clearing).
    fn unless_empty(self) -> Vec<Step> {
        match &self {
            Step::Fill { to, .. } if to.size() == 0 => Vec::from_iter(Step::clearing(to)),
            Step::Copy { to, .. } if to.size() == 0 && !to.part().whole => Vec::new(),
            _ => vec![self],
        }
    }

    /// What overwriting a region does to poison.
    fn clearing(to: &Region) -> Option<Step> {
        to.part().whole.then(|| Step::Clear(Arc::clone(&to.storage)))
    }

    pub fn copy(from: Region, to: Region) -> Result<Step, Error> {
        if from.len != to.len {
            return Err(Error::LengthMismatch { from: from.len, to: to.len });
        }
        from.part().check_copy_to(to.part())?;
        Ok(Step::Copy { from, to })
    }

    /// Gives a parameter of a kernel another value, if it launches that kernel.
    pub fn replace_value(&mut self, kernel: &Kernel, param: usize, bytes: &[u8]) -> bool {
        let Step::Launch { arguments, .. } = self else { return false };
        let is_it = std::ptr::eq(&**arguments.kernel(), kernel);
        if is_it {
            arguments.replace_value(param, bytes);
        }
        is_it
    }

    /// What a launch runs, unless that depends on a count that the host has to read.
    fn job(&self, device: &Device) -> Result<Option<Job<'_>>, Error> {
        match self {
            Step::Launch { arguments, size: Size::Threads(size) } => arguments.job(device, *size),
            Step::Launch { arguments, size: Size::Indirect(count) } => {
                arguments.indirect_job(device, count)
            }
            _ => Ok(None),
        }
    }

    /// Compiles its kernel, so that no replay fails halfway for that.
    pub fn compile(&self, device: &Device) -> Result<(), Error> {
        self.job(device)?.map_or(Ok(()), |job| device.queue_for(&job)?.prepare(&job))
    }

    /// The ends of a loop are so only if the driver records loops, and all that is between them.
    pub fn is_recordable(&self, device: &Device) -> bool {
        let is_modest = |to: &Region| (1..=MAX_RECORDED_TRANSFER).contains(&to.part().span.len);
        match self {
            // Each launch that prints needs a buffer of its own.
            Step::Launch { arguments, size } => {
                arguments.kernel().decoded().is_ok_and(|decoded| decoded.output.is_none())
                    && (matches!(size, Size::Threads(_)) || matches!(self.job(device), Ok(Some(_))))
            }
            Step::Copy { to, .. } => is_modest(to),
            Step::Fill { to, pattern } => is_modest(to) && word_of(to, pattern).is_some(),
            Step::CopyImage { .. } => false,
            Step::Clear(_) | Step::Begin | Step::Repeat { .. } => true,
        }
    }

    /// Whether a [simple](crate::driver::Loops::Simple) loop can hold it, if it is recordable.
    pub fn is_simple(&self) -> bool {
        match self {
            Step::Copy { from, to } => {
                let (from, to) = (from.part().span, to.part().span);
                (from.address | to.address | to.len).is_multiple_of(4)
            }
            _ => !matches!(self, Step::Begin | Step::Repeat { .. }),
        }
    }

    /// A [recordable](Step::is_recordable) step, as the queue takes it.
    pub fn action(&self, device: &Device) -> Result<Action<'_>, Error> {
        Ok(match self {
            Step::Launch { arguments, size } => {
                let job = self.job(device)?.expect("it is recordable");
                let count = if let Size::Indirect(count) = size { Some(count) } else { None };
                Action::Launch {
                    block: arguments.block(&job),
                    uses: arguments.uses_with(count).collect(),
                    job,
                }
            }
            Step::Copy { from, to } => Action::Copy { from: from.part(), to: to.part() },
            Step::Fill { to, pattern } => Action::Fill {
                to: to.part(),
                word: word_of(to, pattern).expect("it is recordable"),
            },
            Step::CopyImage { .. } => unreachable!("it is not recordable"),
            Step::Clear(storage) => Action::Clear(storage.id()),
            Step::Begin => Action::Begin,
            Step::Repeat { flag, limit } => Action::Repeat { flag: flag.part(), limit: *limit },
        })
    }

    /// Queues the step by itself, on the queue of the device that it was expanded for. It is no end of a loop.
    pub fn run(&self, device: &Device, queue: &mut Queue) -> Result<(), Error> {
        match self {
            Step::Launch { arguments, size: Size::Indirect(count) } => {
                arguments.queue_indirect(device, queue, count)
            }
            Step::Launch { arguments, .. } => {
                let Some(job) = self.job(device)? else { return Ok(()) };
                // SAFETY: `job` has checked the arguments, which keep their slices alive.
                unsafe { queue.launch(&job, arguments.block(&job), arguments.uses()) }
            }
            Step::Copy { from, to } => queue.copy(from.part(), to.part()),
            Step::Fill { to, pattern } => queue.fill(to.part(), pattern),
            // SAFETY: the storage keeps the image alive, and `image_copy` has checked the area and the buffer.
            Step::CopyImage { image, area, buffer, direction } => unsafe {
                queue.copy_image((image.id(), image.surface()), *area, buffer.part(), *direction)
            },
            Step::Clear(storage) => {
                queue.clear_fault(storage.id());
                Ok(())
            }
            Step::Begin | Step::Repeat { .. } => unreachable!("a sequence runs its loops itself"),
        }
    }
}

/// The word that a fill repeats, if it is of aligned words that are all alike.
fn word_of(to: &Region, pattern: &[u8]) -> Option<u32> {
    let (span, at) = (to.part().span, |i: usize| pattern[i % pattern.len()]);
    let is_word = (span.address | span.len).is_multiple_of(4)
        && (0..pattern.len()).all(|i| at(i) == at(i + 4));
    is_word.then(|| u32::from_le_bytes([0, 1, 2, 3].map(at)))
}

impl<'a> Scope<'a> {
    fn datum(&self, operand: &Operand) -> Result<Datum, Error> {
        Ok(match operand {
            Operand::Constant(bytes) => Datum::Value(bytes.clone()),
            Operand::Input(slot) => self.slot(*slot)?.clone(),
            Operand::Buffer(place) => self.argument(place)?.datum,
            Operand::Table(places) => Datum::Table(
                places.iter().map(|place| self.region(place)).collect::<Result<_, _>>()?,
            ),
            Operand::Derived(place, derive) => Datum::Value(derive(&self.region(place)?)?),
        })
    }

    fn argument(&self, place: &Place) -> Result<Argument, Error> {
        // A slot that a node writes has been given only writable buffers.
        let datum = Datum::Slice { region: self.region(place)?, writable: true };
        Ok(Argument { layout: place.layout.clone(), datum })
    }

    pub fn bytes(&self, operand: &Operand) -> Result<Vec<u8>, Error> {
        match self.datum(operand)? {
            Datum::Value(bytes) => Ok(bytes),
            _ => unreachable!("a plan has a value here"),
        }
    }

    pub fn region(&self, place: &Place) -> Result<Region, Error> {
        let Datum::Slice { region, .. } = self.slot(place.slot)? else {
            unreachable!("a place's slot holds a buffer");
        };
        let Extent { offset, len } = (place.within(region.len * region.stride))
            .expect("a slot is given only buffers that hold its places");
        let (offset, stride) = (region.offset + offset, place.layout.size() as usize);
        let region = Region { storage: Arc::clone(&region.storage), offset, stride, len };
        let span = region.part().span;
        if span.len > 0 && !span.address.is_multiple_of(place.layout.align().into()) {
            return Err(self.refuse(place.slot, &format!("is not aligned for `{}`", place.layout)));
        }
        Ok(region)
    }

    fn image_copy(
        &self,
        slot: usize,
        area: Area,
        buffer: &Place,
        direction: Direction,
    ) -> Result<Step, Error> {
        let (image, region) = (Arc::clone(self.storage(slot)?), self.region(buffer)?);
        let (layout, extent, span) =
            (image.surface().layout, image.surface().extent, region.part().span);
        let fits = |axis: usize| {
            area.origin[axis].checked_add(area.extent[axis]).is_some_and(|end| end <= extent[axis])
        };
        if !(0..3).all(fits) {
            return Err(self.refuse(slot, "does not hold the texels that the graph copies"));
        }
        if span.len != surface::bytes(layout, area.extent)
            || (span.len > 0 && !span.address.is_multiple_of(layout.texel_size().into()))
        {
            return Err(self.refuse(buffer.slot, "is not the aligned texels that the graph copies"));
        }
        Ok(Step::CopyImage { image, area, buffer: region, direction })
    }

    /// The buffer or the image in a slot.
    pub fn storage(&self, slot: usize) -> Result<&'a Arc<Storage>, Error> {
        match self.slot(slot)? {
            Datum::Slice { region, .. } => Ok(&region.storage),
            Datum::Image { image, .. } => Ok(&image.0),
            _ => unreachable!("a plan has a buffer or an image here"),
        }
    }

    /// The same, unless the slot holds only a part of it.
    pub fn whole(&self, slot: usize) -> Result<Option<&'a Arc<Storage>>, Error> {
        match self.slot(slot)? {
            Datum::Slice { region, .. } if !region.part().whole => Ok(None),
            _ => self.storage(slot).map(Some),
        }
    }

    fn slot(&self, slot: usize) -> Result<&'a Datum, Error> {
        self.contents[slot].as_ref().ok_or_else(|| self.refuse(slot, "has not been set"))
    }

    fn refuse(&self, slot: usize, reason: &str) -> Error {
        let name = self.plan.slots[slot].name.as_deref().unwrap_or_default();
        Error::invalid_argument(format!("graph input `{name}` {reason}"))
    }
}
