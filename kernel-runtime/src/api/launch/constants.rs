//! Sets specialization constants, and compiles for them ahead of a launch.

use std::sync::atomic::Ordering::Relaxed;

use super::{Arguments, Purpose};
use crate::api::{Argument, Datum, Device};
use crate::base::{Element, Error, Wire};

impl Arguments {
    /// Sets a specialization constant.
    pub fn specialize<T: Element>(&mut self, name: &str, value: T) {
        let Ok(decoded) = self.kernel.decoded() else { return };
        // To build and compare the layout of a struct takes longer than a launch, so it is done once.
        let layout = T::layout as fn() -> _ as usize;
        let signature = &decoded.artifact.signature;
        let found = signature.constants().zip(&decoded.constant_layouts).find(|(param, known)| {
            param.name == name
                && (known.load(Relaxed) == layout || T::layout().agrees_with(&param.layout))
        });
        let Some((param, known)) = found else { return self.set_constant(name, &value.into()) };
        known.store(layout, Relaxed);
        // The bytes are a key to the compiled code, so padding must not keep those of another value.
        let bytes = &mut self.block.at(param.offset as usize)[..T::__FOOTPRINT.size];
        bytes.fill(0);
        value.encode(bytes);
        self.group_memory = decoded.artifact.lengths.place(self.block.at(0));
    }

    /// Sets a specialization constant. A mistake is reported by the launch.
    pub(crate) fn set_constant(&mut self, name: &str, value: &Argument) {
        let Ok(decoded) = self.kernel.decoded() else { return };
        let Some(param) = decoded.artifact.signature.constants().find(|param| param.name == name)
        else {
            return self.refuse(format!("it has no specialization constant `{name}`"));
        };
        if let Some(mismatch) = value.mismatch(param.kind, &param.layout) {
            return self.refuse(format!("specialization constant `{name}` {mismatch}"));
        }
        if let Datum::Value(bytes) = &value.datum {
            self.block.at(param.offset as usize)[..bytes.len()].copy_from_slice(bytes);
            self.group_memory = decoded.artifact.lengths.place(self.block.at(0));
        }
    }

    /// Gives a [`ParamKind::Value`](kernel_ir::ParamKind::Value) that has been passed other bytes of its type.
    pub(crate) fn replace_value(&mut self, param: usize, bytes: &[u8]) {
        let offset = self.kernel.signature().params()[param].offset;
        self.block.at(offset as usize)[..bytes.len()].copy_from_slice(bytes);
    }

    /// Compiles all the code that a launch with these constants may run.
    pub(crate) fn prepare(&self, device: &Device) -> Result<(), Error> {
        let (kernel, decoded) = (&self.kernel, self.kernel.decoded()?);
        self.check(device, decoded)?;
        let (arguments, (variants, group_memory)) =
            (self.block.bytes(), self.variants(device, decoded));
        for variant in variants {
            if !device.specializations().admit(
                decoded,
                &decoded.artifact.variants[variant],
                arguments,
                Purpose::Prepare,
            ) {
                continue;
            }
            let job = self.any_job(variant, group_memory)?;
            device.queue_for(&job)?.prepare(&job)?;
        }
        kernel.combiner().map_or(Ok(()), |combiner| Arguments::of(combiner).prepare(device))
    }
}
