//! One operation of the queue, checked and with its buffers in hand.

use std::sync::Arc;

use kernel_ir::{Param, ParamKind};

use super::{Blueprint, Extent, Node, Operand, Place};
use crate::api::launch::grid_of;
use crate::api::{Argument, Arguments, Datum, Device, Region};
use crate::base::Error;
use crate::queue::{Action, Queue};

/// The most bytes in a recorded copy or fill. A larger one is queued by itself, which adds nothing
/// to its time and keeps clear of the drivers' limits on a row.
const MAX_RECORDED_TRANSFER: u64 = 256 << 20;

pub(super) enum Step {
    /// With at least one thread.
    Launch {
        arguments: Box<Arguments>,
        size: [usize; 3],
    },
    Copy {
        from: Region,
        to: Region,
    },
    Fill {
        to: Region,
        pattern: Vec<u8>,
    },
}

/// What a plan's slots hold.
struct Scope<'a> {
    plan: &'a Blueprint,
    contents: &'a [Option<Datum>],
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
                Step::launches(&arguments, &scope.bytes(size)?, &results, device)?
            }
            Node::Copy { from, to } => vec![Step::copy(scope.region(from)?, scope.region(to)?)?],
            Node::Fill { to, value } => {
                vec![Step::Fill { to: scope.region(to)?, pattern: scope.bytes(value)? }]
            }
        })
    }

    /// A launch of the size that `size` spells, and those that finish its reduction.
    pub fn launches(
        arguments: &Arguments,
        size: &[u8],
        results: &[Argument],
        device: &Device,
    ) -> Result<Vec<Step>, Error> {
        let stages =
            arguments.expand(device, arguments.threads(size.len() / 8, grid_of(size))?, results)?;
        let mut steps = Vec::new();
        for (arguments, size) in stages {
            if arguments.job(device, size)?.is_some() {
                steps.push(Step::Launch { arguments: Box::new(arguments), size });
            }
        }
        Ok(steps)
    }

    pub fn copy(from: Region, to: Region) -> Result<Step, Error> {
        if from.len != to.len {
            return Err(Error::LengthMismatch { from: from.len, to: to.len });
        }
        from.part().check_copy_to(to.part())?;
        Ok(Step::Copy { from, to })
    }

    /// Compiles its kernel, so that no replay fails halfway for that.
    pub fn compile(&self, device: &Device) -> Result<(), Error> {
        let Step::Launch { arguments, size } = self else { return Ok(()) };
        arguments.job(device, *size)?.map_or(Ok(()), |job| device.queue().prepare(&job))
    }

    pub fn is_recordable(&self) -> bool {
        let is_modest = |to: &Region| (1..=MAX_RECORDED_TRANSFER).contains(&to.part().span.len);
        match self {
            // Each launch that prints needs a buffer of its own.
            Step::Launch { arguments, .. } => {
                arguments.kernel().decoded().is_ok_and(|decoded| decoded.output.is_none())
            }
            Step::Copy { to, .. } => is_modest(to),
            Step::Fill { to, pattern } => {
                let span = to.part().span;
                is_modest(to)
                    && (span.address | span.len).is_multiple_of(4)
                    && (0..pattern.len()).all(|i| pattern[i] == pattern[(i + 4) % pattern.len()])
            }
        }
    }

    /// A [recordable](Step::is_recordable) step, as the queue takes it.
    pub fn action(&self, device: &Device) -> Result<Action<'_>, Error> {
        Ok(match self {
            Step::Launch { arguments, size } => {
                let job = arguments.job(device, *size)?.expect("a step has threads");
                Action::Launch {
                    block: arguments.block(&job),
                    uses: arguments.uses().collect(),
                    job,
                }
            }
            Step::Copy { from, to } => Action::Copy { from: from.part(), to: to.part() },
            Step::Fill { to, pattern } => {
                let word = [0, 1, 2, 3].map(|i| pattern[i % pattern.len()]);
                Action::Fill { to: to.part(), word: u32::from_le_bytes(word) }
            }
        })
    }

    /// Queues the step by itself, on the queue of the device that it was expanded for.
    pub fn run(&self, device: &Device, queue: &mut Queue) -> Result<(), Error> {
        match self {
            Step::Launch { arguments, size } => {
                let Some(job) = arguments.job(device, *size)? else { return Ok(()) };
                // SAFETY: `job` has checked the arguments, which keep their slices alive.
                unsafe { queue.launch(&job, arguments.block(&job), arguments.uses()) }
            }
            Step::Copy { from, to } => queue.copy(from.part(), to.part()),
            Step::Fill { to, pattern } => queue.fill(to.part(), pattern),
        }
    }
}

impl Scope<'_> {
    fn datum(&self, operand: &Operand) -> Result<Datum, Error> {
        Ok(match operand {
            Operand::Constant(bytes) => Datum::Value(bytes.clone()),
            Operand::Input(slot) => self.slot(*slot)?.clone(),
            Operand::Buffer(place) => self.argument(place)?.datum,
            Operand::Table(places) => Datum::Table(
                places.iter().map(|place| self.region(place)).collect::<Result<_, _>>()?,
            ),
        })
    }

    fn argument(&self, place: &Place) -> Result<Argument, Error> {
        // A slot that a node writes has been given only writable buffers.
        let datum = Datum::Slice { region: self.region(place)?, writable: true };
        Ok(Argument { layout: place.layout.clone(), datum })
    }

    fn bytes(&self, operand: &Operand) -> Result<Vec<u8>, Error> {
        match self.datum(operand)? {
            Datum::Value(bytes) => Ok(bytes),
            _ => unreachable!("a plan has a value here"),
        }
    }

    fn region(&self, place: &Place) -> Result<Region, Error> {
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

    fn slot(&self, slot: usize) -> Result<&Datum, Error> {
        self.contents[slot].as_ref().ok_or_else(|| self.refuse(slot, "has not been set"))
    }

    fn refuse(&self, slot: usize, reason: &str) -> Error {
        let name = self.plan.slots[slot].name.as_deref().unwrap_or_default();
        Error::invalid_argument(format!("graph input `{name}` {reason}"))
    }
}
