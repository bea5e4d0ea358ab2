//! Keeps in a register an element that every iteration accesses.

use kernel_ir::{Address, Base, Builder, Inst, Module, Root, SourceId, Type, Value};

use super::Counted;
use crate::passes::queries::{accessed_type, buffer_address, visit_all};
use crate::passes::rewrite::{Renaming, twins};

/// An element, and what it holds at the present point of an iteration.
struct Held {
    at: Address,
    ty: Type,
    param: Value,
    first: Value,
    current: Value,
    /// Of its last store.
    source: Option<SourceId>,
}

/// A store that is due after the loop.
pub(super) struct Due {
    /// The position of the parameter that it stores.
    pub param: usize,
    pub to: Address,
    pub source: SourceId,
}

/// Appends a load of each such element, and makes it a parameter of the loop, which must be sure to run.
pub(super) fn keep(module: &Module, b: &mut Builder, counted: &mut Counted) -> Vec<Due> {
    let (mut accesses, mut has_atomics) = (Vec::new(), false);
    for inst in &counted.body.insts {
        visit_all(inst, |inner| {
            has_atomics |= matches!(inner, Inst::Atomic { .. });
            let is_nested = inst.label().is_some();
            accesses.extend(
                buffer_address(inner).map(|at| (at, accessed_type(b.function, inner), is_nested)),
            );
        });
    }
    let is_kept = |at: Address, ty: Type| {
        let Base::Root(Root::Buffer(param)) = at.base else { return false };
        let is_alone = accesses.iter().all(|&it| it.0.base != at.base || it == (at, ty, false));
        at.index.is_none_or(|index| counted.inside.get(index).is_none())
            && (!module.signature.param(param).kind.is_writable() || (is_alone && !has_atomics))
    };
    let (mut held, mut names, mut stored) = (Vec::<Held>::new(), Renaming::default(), Vec::new());
    counted.body.insts.retain(|inst| match *inst {
        Inst::Load { ref results, from: at, .. }
            if is_kept(at, b.function.ty(results[0])) && !stored.contains(&at) =>
        {
            let ty = b.function.ty(results[0]);
            if !held.iter().any(|it| (it.at, it.ty) == (at, ty)) {
                let (load, param) =
                    (Renaming::default().copy(b.function, inst), twins(b.function, results)[0]);
                held.push(Held {
                    at,
                    ty,
                    param,
                    first: load.results()[0],
                    current: param,
                    source: None,
                });
                b.insts.push(load);
            }
            held.iter()
                .filter(|it| (it.at, it.ty) == (at, ty))
                .for_each(|it| names.set(results[0], it.current));
            false
        }
        Inst::Store { ref values, to, source } => match held.iter_mut().find(|it| it.at == to) {
            Some(element) => {
                (element.current, element.source) = (names.get(values[0]), Some(source));
                false
            }
            None => {
                stored.push(to);
                true
            }
        },
        _ => true,
    });
    names.apply(b.function, &mut counted.body);
    let due = held.into_iter().filter_map(|Held { at, param, first, current, source, .. }| {
        let param = counted.add_param(param, first, current);
        Some(Due { param, to: at, source: source? })
    });
    due.collect()
}
