//! Checks the instructions that use images.

use super::function::Checker;
use super::{Outcome, require};
use crate::{Id, ImageOp, ParamId, ParamKind, SourceId, Type, Value};

impl Checker<'_> {
    pub(super) fn image(
        &self,
        op: ImageOp,
        image: ParamId,
        [args, results]: [&[Value]; 2],
        source: SourceId,
    ) -> Outcome {
        self.require_entry()?;
        require!(self.module.sources.get(source).is_some(), "the source does not exist");
        let signature = &self.module.signature;
        let layout = signature.image(image).ok_or("the parameter is not an image")?;
        let (axes, words) = (layout.dimensions as usize, layout.words());
        let is_writable = signature.param(image).kind.is_writable();
        let (ty, takes, gives) = match op {
            ImageOp::Load => (Type::I32, axes, words),
            ImageOp::Store => {
                require!(is_writable, "the image is read-only");
                (Type::I32, axes + words, 0)
            }
            ImageOp::Sample(sampler) => {
                let kind = signature.params().get(sampler.index()).map(|param| param.kind);
                require!(kind == Some(ParamKind::Sampler), "the parameter is not a sampler");
                require!(!is_writable && !layout.channel.is_integer(), "the image is no texture");
                (Type::F32, axes, 4)
            }
        };
        require!((args.len(), results.len()) == (takes, gives), "takes {takes}, gives {gives}");
        args.iter().try_for_each(|&arg| self.expect(arg, ty))?;
        let is_typed = results.iter().all(|&result| self.function.ty(result) == ty);
        require!(is_typed, "the operation has other results");
        Ok(())
    }
}
