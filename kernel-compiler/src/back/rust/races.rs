//! Which loads must not be repeated.
//!
//! LLVM may assume that no threads race, and read twice what the code reads once. That does no harm unless a bounds check
//! sees one value and the access another.

use kernel_ir::{Address, Base, Def, Exit, Function, IdMap, Inst, Label, Op, Root, Type, Value};

use super::suitability::{address_of, each_exit};

/// The `Bool`s that are loaded, and the values that may flow into an index or into a comparison of integers.
pub fn deciding_values(function: &Function) -> IdMap<Value, ()> {
    let (mut pending, mut sources) = (Vec::new(), IdMap::<Value, Vec<Value>>::default());
    let (mut breaks, mut continues) =
        (IdMap::<Label, &[Value]>::default(), IdMap::<Label, &[Value]>::default());
    let mut flow = |to: &[Value], from: &[Value]| {
        to.iter()
            .zip(from)
            .for_each(|(&to, &from)| sources.entry(to).get_or_insert_default().push(from));
    };
    function.body.walk(&mut |inst| {
        pending.extend(address_of(inst).and_then(|address| address.index));
        inst.label().into_iter().for_each(|label| _ = breaks.insert(label, inst.results()));
        match inst {
            &Inst::Let(value) => match function.def(value) {
                Def::Op(Op::Compare(_, a, b)) if function.ty(a).is_int() => pending.extend([a, b]),
                Def::Op(op) => op.operands(|operand| flow(&[value], &[operand])),
                _ => {}
            },
            Inst::Loop { label, params, init, .. } => {
                continues.insert(*label, params);
                flow(params, init);
            }
            Inst::Load { results, .. } if function.ty(results[0]) == Type::Bool => {
                pending.extend(results)
            }
            // These go where the walk does not follow.
            Inst::Call { args, .. } => pending.extend(args),
            Inst::Store { values, to: Address { base: Base::Root(Root::Slot(_)), .. }, .. } => {
                pending.extend(values)
            }
            _ => {}
        }
    });
    each_exit(&function.body, &mut |exit| match exit {
        Exit::Break(label, values) => flow(breaks[*label], values),
        Exit::Continue(label, values) => flow(continues[*label], values),
        _ => {}
    });
    let mut deciding = IdMap::default();
    while let Some(value) = pending.pop() {
        if deciding.insert(value, ()).is_none() {
            pending.extend(sources.get(value).into_iter().flatten());
        }
    }
    deciding
}
