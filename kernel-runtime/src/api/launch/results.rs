//! Launches a kernel that returns a value.

use std::alloc;
use std::mem::MaybeUninit;
use std::sync::Arc;

use kernel_ir::{Id, Reduce};

use super::Arguments;
use crate::api::returns::FIELD_ALIGN;
use crate::api::{Argument, Datum, Device, Region, Storage};
use crate::base::{Backend, Error};

impl Arguments {
    /// Runs the kernel, waits, and gives the fields of its value, each at a multiple of [`FIELD_ALIGN`].
    pub(crate) fn evaluate(&self, device: &Device, size: [usize; 3]) -> Result<Vec<u8>, Error> {
        let fields = Scratch::new(self, device, 1)?;
        for (arguments, size) in self.stages(device, size, &fields.arguments, true)? {
            arguments.submit(device, size)?;
        }
        let mut bytes = vec![MaybeUninit::new(0); fields.storage.size()];
        device.read(fields.storage.part(0, bytes.len()), &mut bytes)?;
        // SAFETY: the bytes began as zeros, and a read leaves none uninitialised.
        Ok(bytes.into_iter().map(|byte| unsafe { byte.assume_init() }).collect())
    }

    /// Queues the kernel, to leave its value in one buffer for each field.
    pub(crate) fn submit_into(
        &self,
        device: &Device,
        size: [usize; 3],
        into: &[Argument],
    ) -> Result<(), Error> {
        let stages = self.expand(device, size, into)?;
        stages.iter().try_for_each(|(arguments, size)| arguments.submit(device, *size))
    }

    /// The launches that leave the kernel's value in one buffer for each field. A kernel that returns
    /// nothing takes no buffers, and is its own one launch.
    pub(crate) fn expand(
        &self,
        device: &Device,
        size: [usize; 3],
        into: &[Argument],
    ) -> Result<Vec<(Arguments, [usize; 3])>, Error> {
        let signature = &self.kernel.decoded()?.artifact.signature;
        let (fields, given) = (signature.results().count(), into.len());
        if fields != given {
            let reason = format!("it returns {fields} values, but was given buffers for {given}");
            return Err(self.kernel.invalid(reason));
        }
        for ((_, param), buffer) in signature.results().zip(into) {
            if let Some(mismatch) = buffer.mismatch(param.kind, &param.layout) {
                return Err(self
                    .kernel
                    .invalid(format_args!("the place for its value {mismatch}")));
            }
            if let Datum::Slice { region: Region { len: to @ (0 | 2..), .. }, .. } = buffer.datum {
                return Err(Error::LengthMismatch { from: 1, to });
            }
        }
        self.stages(device, size, into, false)
    }

    /// `into` has been found right. `is_scratch` says that nothing else of its buffer is in use.
    fn stages(
        &self,
        device: &Device,
        mut size: [usize; 3],
        into: &[Argument],
        is_scratch: bool,
    ) -> Result<Vec<(Arguments, [usize; 3])>, Error> {
        let whole = self.writing(into, is_scratch);
        let is_empty = whole.job(device, size)?.is_none();
        let reduce = self.kernel.decoded()?.artifact.reduce;
        if is_empty && !into.is_empty() && reduce != Some(Reduce::Sum) {
            return Err(Error::NoValue { kernel: self.kernel.name().to_owned() });
        } else if reduce.is_none() {
            return Ok(vec![(whole, size)]);
        }

        let (mut stages, mut current) = (Vec::new(), self.clone());
        if is_empty {
            let zeros = Scratch::new(self, device, 1)?;
            device.queue().fill(zeros.storage.part(0, zeros.storage.size()), &[0])?;
            (current, size) = (self.combining(&zeros)?, [1; 3]);
        }
        // The axes that are still to be combined, beyond that of the launch's rows.
        let mut later: Option<[usize; 2]> = None;
        loop {
            let groups = current.count_partials(device, size)?;
            let [x, y, z] = match later {
                None => groups,
                Some([y, z]) => [groups[0], y, z],
            };
            if [x, y, z] == [1; 3] {
                stages.push((current.writing(into, is_scratch), size));
                return Ok(stages);
            }
            let partials = Scratch::new(self, device, x * y * z)?;
            stages.push((current.writing(&partials.arguments, true), size));
            let [x, y, z] = match [x, y, z] {
                [1, 1, z] => [z, 1, 1],
                [1, y, z] => [y, z, 1],
                left => left,
            };
            (current, size, later) = (self.combining(&partials)?, [x, y * z, 1], Some([y, z]));
        }
    }

    /// The groups that a launch has on each axis, each of which gives one value.
    fn count_partials(&self, device: &Device, size: [usize; 3]) -> Result<[usize; 3], Error> {
        let decoded = self.kernel.decoded()?;
        let tile = match decoded.artifact.group {
            // The host runs the IR as it was before any threads were fused.
            Some(group) if matches!(device.backend(), Backend::Cpu | Backend::Checker) => {
                group.tile()
            }
            // One target's variants of a group kernel share a tile.
            _ => decoded.artifact.variants[self.variants(device, decoded).0.start].schedule.tile,
        };
        Ok([0, 1, 2].map(|axis| size[axis].div_ceil(tile[axis] as usize)))
    }

    /// These arguments, with somewhere to leave the kernel's value.
    pub(super) fn with_scratch(&self, device: &Device) -> Result<Arguments, Error> {
        Ok(self.writing(&Scratch::new(self, device, 1)?.arguments, true))
    }

    /// These arguments, with slices for the results.
    fn writing(&self, into: &[Argument], is_scratch: bool) -> Arguments {
        let mut arguments = self.clone();
        let Ok(decoded) = self.kernel.decoded() else { return arguments };
        for ((id, param), buffer) in decoded.artifact.signature.results().zip(into) {
            let Datum::Slice { region, .. } = &buffer.datum else { continue };
            let (index, offset, part) = (id.index(), param.offset as usize, region.part());
            let storage = Arc::clone(&region.storage);
            arguments.put_slice(index, param.kind, offset, storage, part.span.address, region.len);
            arguments.bindings.last_mut().overwrites = is_scratch || part.whole;
            arguments.results += 1;
        }
        arguments.may_alias |= !is_scratch;
        arguments
    }

    /// The arguments of this kernel's combiner.
    fn combining(&self, partials: &Scratch) -> Result<Arguments, Error> {
        let combiner =
            self.kernel.combiner().ok_or_else(|| self.kernel.invalid("it has no combiner"))?;
        let mut arguments = Arguments::of(combiner);
        partials.arguments.iter().for_each(|partial| arguments.pass(partial));
        Ok(arguments)
    }
}

/// One allocation that holds a slice for each field of a kernel's value.
struct Scratch {
    storage: Arc<Storage>,
    arguments: Vec<Argument>,
}

impl Scratch {
    fn new(of: &Arguments, device: &Device, len: usize) -> Result<Scratch, Error> {
        let signature = &of.kernel.decoded()?.artifact.signature;
        let layouts = || signature.results().map(|(_, param)| &param.layout);
        let cells = |stride: u32| len.saturating_mul(stride as usize).div_ceil(FIELD_ALIGN);
        let count = layouts().map(|layout| cells(layout.size())).fold(0, usize::saturating_add);
        let storage =
            Arc::new(Storage::new(device, alloc::Layout::new::<[u8; FIELD_ALIGN]>(), count)?);
        // The host's own memory may not be read before it is written.
        if !device.capabilities().gpu {
            device.queue().fill(storage.part(0, storage.size()), &[0])?;
        }
        let (mut arguments, mut offset) = (Vec::new(), 0);
        for layout in layouts() {
            let region = Region {
                storage: Arc::clone(&storage),
                offset,
                stride: layout.size() as usize,
                len,
            };
            arguments.push(Argument {
                layout: layout.clone(),
                datum: Datum::Slice { region, writable: true },
            });
            offset += cells(layout.size()) * FIELD_ALIGN;
        }
        Ok(Scratch { storage, arguments })
    }
}
