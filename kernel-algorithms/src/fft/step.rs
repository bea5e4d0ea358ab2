//! A transform as a list of launches, and the buffers that its data goes through.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Slice, SliceMut};

use super::complex::{Complex, Scaling};
use super::pass::Pass;
use super::precision::Precision;
use super::roots::Roots;
use super::tiling::Group;

/// A kernel, and the arguments that a plan decides.
pub enum Kernel {
    Pass { group: Group, count: u32, pass: Box<Pass> },
    Untangle { lens: [u32; 2], roots: Roots },
    Convert { lens: [u32; 2], parts: [usize; 2] },
}

/// One launch.
pub struct Step<T> {
    pub kernel: Kernel,
    pub table: Buffer<Complex<T>>,
    /// The floats that it writes.
    pub len: usize,
    /// Whether it runs in the other direction than the whole transform.
    pub is_reversed: bool,
}

impl<T> Step<T> {
    fn works_in_place(&self) -> bool {
        matches!(&self.kernel, Kernel::Pass { pass, .. } if pass.source == pass.target)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Input,
    Output,
    Scratch(usize),
}

/// Where each step writes. Data goes to the output as soon as it can stay there.
fn route<T>(steps: &[Step<T>], start: Place) -> impl Iterator<Item = Place> {
    let last_move = steps.iter().rposition(|step| !step.works_in_place()).unwrap_or(0);
    steps.iter().enumerate().scan(start, move |place, (index, step)| {
        *place = match *place {
            Place::Output | Place::Scratch(_) if step.works_in_place() && index < last_move => {
                *place
            }
            Place::Output if !step.works_in_place() => Place::Scratch(0),
            _ if index >= last_move => Place::Output,
            Place::Scratch(0) => Place::Scratch(1),
            _ => Place::Scratch(0),
        };
        Some(*place)
    })
}

/// The two buffers that hold data between steps. Each grows when a call first needs it to.
pub struct Scratch<T>([Buffer<T>; 2]);

impl<T: Precision> Scratch<T> {
    pub fn new(device: &Device) -> Result<Self, Error> {
        Ok(Scratch([device.allocate(0)?, device.allocate(0)?]))
    }

    pub fn device(&self) -> &Device {
        self.0[0].device()
    }

    /// Queues `steps`, which read `output` if there is no `input`.
    pub fn run(
        &mut self,
        steps: &[Step<T>],
        Scaling { sign, factor }: Scaling<T>,
        input: Option<Slice<'_, T>>,
        mut output: SliceMut<'_, T>,
    ) -> Result<(), Error> {
        let (mut source, mut len) = match input {
            Some(input) => (Place::Input, input.len()),
            None => (Place::Output, output.len()),
        };
        // A replay may come between the steps of another call, so a graph has buffers of its own.
        let mut own =
            self.device().is_capturing().then(|| Scratch::new(self.device())).transpose()?;
        let scratch = own.as_mut().unwrap_or(self);
        scratch.prepare(steps, source)?;
        for (index, (step, target)) in steps.iter().zip(route(steps, source)).enumerate() {
            let [first, second] = &mut scratch.0;
            let places = [
                (Place::Output, output.slice_mut(..)),
                (Place::Scratch(0), first.slice_mut(..)),
                (Place::Scratch(1), second.slice_mut(..)),
            ];
            let (mut from, mut to) = (None, None);
            for (place, slice) in places {
                if place == target {
                    to = Some(slice);
                } else if place == source {
                    from = Some(slice);
                }
            }
            let from = from.as_ref().map(|from| from.slice(..len));
            let from = if source == Place::Input { input } else { from };
            let mut to = to.expect("no step writes the input");
            let scaling = Scaling {
                sign: if step.is_reversed { -sign } else { sign },
                factor: if index + 1 == steps.len() { factor } else { T::ONE },
            };
            T::launch(&step.kernel, scaling, &step.table, from, to.slice_mut(..step.len))?;
            (source, len) = (target, step.len);
        }
        Ok(())
    }

    fn prepare(&mut self, steps: &[Step<T>], start: Place) -> Result<(), Error> {
        for (index, buffer) in self.0.iter_mut().enumerate() {
            let users = steps.iter().zip(route(steps, start));
            let users = users.filter(|(_, place)| *place == Place::Scratch(index));
            match users.map(|(step, _)| step.len).max() {
                Some(len) if len > buffer.len() => *buffer = buffer.device().allocate(len)?,
                // An earlier call's input may have been poisoned.
                Some(_) => buffer.clear_fault(),
                None => {}
            }
        }
        Ok(())
    }
}
