//! Checks that each parameter's type suits its kind and its neighbours.

use super::{Outcome, require};
use crate::{Layout, Param, ParamKind, Signature};

pub(super) fn check(signature: &Signature) -> Outcome {
    let (params, passed) = (signature.params(), signature.passed());
    let elements =
        |at: usize| passed.get(at).filter(|it| it.layout != Layout::Entry).map(|it| it.kind);
    for (at, Param { name, kind, layout, .. }) in params.iter().enumerate() {
        let suits = match layout {
            Layout::Image(layout) => kind.is_image() && (1..=3).contains(&layout.dimensions),
            Layout::Sampler => *kind == ParamKind::Sampler,
            Layout::Axes(_) => {
                elements(at) == Some(ParamKind::Value)
                    && elements(at.wrapping_sub(1)).is_some_and(ParamKind::is_slice)
            }
            Layout::Entry => {
                *kind == ParamKind::Slice && elements(at + 1) == Some(ParamKind::Slice)
            }
            _ => !kind.is_image() && *kind != ParamKind::Sampler,
        };
        require!(suits, "the type of `{name}` does not suit its kind");
    }
    Ok(())
}
