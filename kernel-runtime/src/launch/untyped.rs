//! Packs arguments whose types are known only when the program runs.

use std::sync::Arc;

use super::Arguments;
use crate::argument::{Argument, Datum};

impl Arguments {
    /// Passes the next argument. A mistake is reported by the launch.
    pub(crate) fn pass(&mut self, argument: &Argument) {
        let Ok(parsed) = self.kernel.parsed() else { return };
        self.given += 1;
        let Some(place) = parsed.params.get(self.given - 1) else { return };
        let param = &parsed.module.signature.params()[place.index];
        if let Some(mismatch) = argument.mismatch(param.kind, &param.layout) {
            return self.refuse(format!("parameter `{}` {mismatch}", param.name));
        }
        let (index, kind, offset) = (place.index, place.kind, place.offset);
        match &argument.datum {
            Datum::Value(bytes) => self.block.at(offset)[..bytes.len()].copy_from_slice(bytes),
            Datum::Slice { region, .. } => {
                let (storage, address) = (Arc::clone(&region.storage), region.part().span.address);
                self.put_slice(index, kind, offset, storage, address, region.len);
            }
        }
    }
}
