//! Takes each view's stride along x for 1, as it is unless the host has turned or thinned the view.
//!
//! Neighbouring threads then use neighbouring elements, as they would of a slice, and all that is built on that applies.

use kernel_ir::{Def, Module, Op, Type};

use super::rewrite::Renaming;

/// The module for launches in which those strides are 1, if it reads any. It is yet to be optimised again.
pub fn with_unit_strides(module: &Module) -> Option<Module> {
    let strides = module
        .signature
        .views()
        .map(|(_, axes, count)| Def::Op(Op::Argument(axes.offset + 8 * count)));
    let (strides, mut reads) = (Vec::from_iter(strides), Vec::new());
    module.entry.body.walk(&mut |inst| {
        reads.extend(inst.results().iter().filter(|&&it| strides.contains(&module.entry.def(it))))
    });
    if reads.is_empty() {
        return None;
    }
    let (mut module, mut renaming) = (module.clone(), Renaming::default());
    let (mut body, one) =
        (std::mem::take(&mut module.entry.body), module.entry.constant(Type::I64, 1));
    reads.into_iter().for_each(|stride| renaming.set(stride, one));
    renaming.apply(&mut module.entry, &mut body);
    module.entry.body = body;
    Some(module)
}
