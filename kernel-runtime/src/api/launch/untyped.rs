//! Packs arguments whose types are known only when the program runs.

use std::sync::Arc;

use kernel_ir::{Id, Layout, Param, ParamId, ParamKind, abi};

use super::{Arguments, Binding};
use crate::api::image::argument::{SharedImage, note_served};
use crate::api::{Argument, Datum, Region};
use crate::base::{Decoded, Error, KernelRef, Wire};

/// The size that the bytes of a `usize`, `[usize; 2]` or `[usize; 3]` spell.
pub(crate) fn grid_of(bytes: &[u8]) -> [usize; 3] {
    [0, 8, 16].map(|at| bytes.get(at..at + 8).map_or(1, usize::decode))
}

impl Arguments {
    /// Passes the next argument. A mistake is reported by the launch.
    pub(crate) fn pass(&mut self, argument: &Argument) {
        match &argument.datum {
            Datum::Parts(Ok(parts)) => return parts.iter().for_each(|part| self.pass(part)),
            Datum::Parts(Err(reason)) => {
                self.given += 2;
                return self.refuse(reason.clone());
            }
            _ => {}
        }
        let Ok(decoded) = self.kernel.decoded() else { return };
        self.given += 1;
        let Some(place) = decoded.params.get(self.given - 1) else { return };
        let param = &decoded.artifact.signature.params()[place.index];
        if let Some(mismatch) = argument.mismatch(param.kind, &param.layout) {
            return self.refuse(format!("parameter `{}` {mismatch}", param.name));
        }
        let (index, kind, offset) = (place.index, place.kind, place.offset);
        match &argument.datum {
            Datum::Value(bytes) => self.block.at(offset)[..bytes.len()].copy_from_slice(bytes),
            Datum::Slice { region, .. } => {
                let (storage, address) = (Arc::clone(&region.storage), region.part().span.address);
                self.put_slice(index, kind, offset, storage, address, region.len);
                self.may_alias = true;
            }
            Datum::Image { image, .. } => {
                image.encode(self.block.at(offset));
                let (storage, writes) = (Arc::clone(&image.0), kind.is_writable());
                self.bindings.push(Binding { storage, param: index, writes, overwrites: false });
                self.may_alias = true;
            }
            Datum::Table(buffers) if !buffers.is_empty() => {
                if let Err(error) = self.put_table(index, buffers) {
                    self.refusal.get_or_insert(Box::new(error));
                }
                self.may_alias = true;
            }
            Datum::Table(_) | Datum::Parts(_) => {}
        }
        if (kind == ParamKind::Sampler || kind.is_image())
            && let Ok(decoded) = self.kernel.decoded()
        {
            note_served(decoded, self.block.at(0));
        }
    }

    pub(crate) fn kernel(&self) -> &KernelRef {
        &self.kernel
    }

    /// What was passed and the constants, with positions in the signature. The arguments have been found right.
    pub(crate) fn unpack(&self) -> Result<Vec<(usize, Argument)>, Error> {
        let decoded = self.kernel.decoded()?;
        let signature = &decoded.artifact.signature;
        let unpack = |index: usize| {
            let param = &signature.params()[index];
            let bound = self.bindings.iter().find(|bound| bound.param == index);
            let datum = match bound {
                _ if param.layout == Layout::Entry
                    || (bound.is_none() && param.kind.is_slice()) =>
                {
                    Datum::Table(
                        self.tables
                            .iter()
                            .filter(|it| it.0 == index)
                            .map(|it| it.1.clone())
                            .collect(),
                    )
                }
                Some(bound) if param.kind.is_image() => {
                    let image = SharedImage(Arc::clone(&bound.storage));
                    Datum::Image { image, writable: bound.writes }
                }
                Some(bound) => {
                    Datum::Slice { region: self.region(bound, param), writable: bound.writes }
                }
                None => {
                    let bytes = &self.block.bytes()[param.offset as usize..];
                    Datum::Value(bytes[..param.layout.size() as usize].to_vec())
                }
            };
            (index, Argument { layout: signature.held_by(ParamId::new(index)).clone(), datum })
        };
        let params = decoded.artifact.signature.params().iter().enumerate();
        Ok(params.filter(|(_, param)| !param.is_hidden()).map(|(index, _)| unpack(index)).collect())
    }

    /// Refuses what Rust's borrowing would. A kernel may assume that what it reads through a `&[T]`
    /// does not change, even between a bounds check and the access.
    #[cold]
    pub(super) fn check_overlap(&self, decoded: &Decoded) -> Result<(), Error> {
        let params = decoded.artifact.signature.params();
        let span = |bound: &Binding| self.region(bound, &params[bound.param]).part().span;
        for written in self.bindings.iter().filter(|bound| bound.writes) {
            let clashes = |other: &&Binding| {
                other.param != written.param
                    && Arc::ptr_eq(&other.storage, &written.storage)
                    && (params[written.param].kind.is_image()
                        || span(other).overlaps(span(written)))
            };
            let in_table = |(_, buffer): &&(usize, Region)| {
                Arc::ptr_eq(&buffer.storage, &written.storage)
                    && buffer.part().span.overlaps(span(written))
            };
            let other = self.bindings.iter().find(clashes).map(|other| other.param);
            if let Some(other) = other.or_else(|| Some(self.tables.iter().find(in_table)?.0)) {
                let (written, other) = (&params[written.param].name, &params[other].name);
                let reason = format!("it writes `{written}`, which overlaps `{other}`");
                return Err(self.kernel.invalid(reason));
            }
        }
        Ok(())
    }

    fn region(&self, bound: &Binding, param: &Param) -> Region {
        let slice = &self.block.bytes()[param.offset as usize..];
        let offset = u64::decode(slice) - bound.storage.part(0, 0).span.address;
        Region {
            storage: Arc::clone(&bound.storage),
            offset: offset as usize,
            stride: param.layout.size() as usize,
            len: usize::decode(&slice[abi::SLICE_LEN as usize..]),
        }
    }
}
