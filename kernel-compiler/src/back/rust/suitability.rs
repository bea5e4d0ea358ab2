//! Which kernels can be a loop over threads, and what the loop must be careful of.

use std::collections::BTreeSet;

use kernel_ir::{
    Address, Base, BinaryOp, CompareOp, Def, Exit, Function, IdMap, Inst, Label, Module, Op,
    Region, Root, SlotId, Stage, SyncOp, Value,
};

/// rustc's time grows more quickly than a function does.
const MAX_INSTRUCTIONS: usize = 10_000;
/// Its parser and its later stages recurse.
const MAX_DEPTH: usize = 64;
/// Bytes of locals, which are on a host thread's stack.
const MAX_FRAME: u64 = 64 << 10;

/// Whether each thread can run to its end before the next starts, and rustc can be asked to compile that.
pub fn suits(module: &Module) -> bool {
    let (mut instructions, mut frame, mut is_plain) = (0, 0, true);
    for function in module.functions.values().chain([&module.entry]) {
        frame += used_slots(function)
            .iter()
            .map(|&slot| u64::from(function.slots[slot].size))
            .sum::<u64>();
        is_plain &= depth(&function.body) <= MAX_DEPTH;
        function.body.walk(&mut |inst| {
            instructions += 1;
            is_plain &= match inst {
                Inst::Sync { op, .. } => matches!(op, SyncOp::Fence(_)),
                Inst::Loop { body, .. } => !has_atomic(body) || bound_of(function, inst).is_some(),
                Inst::Image { .. } => false,
                _ => true,
            };
        });
    }
    let is_portable = module.stage == Stage::Rooted && module.target.is_none();
    is_portable
        && is_plain
        && module.group.is_none()
        && instructions <= MAX_INSTRUCTIONS
        && frame <= MAX_FRAME
}

/// A loop that has one may be waiting for a later thread.
fn has_atomic(body: &Region) -> bool {
    let mut found = false;
    body.walk(&mut |inst| found |= matches!(inst, Inst::Atomic { .. }));
    found
}

fn depth(region: &Region) -> usize {
    let mut deepest = 0;
    region
        .insts
        .iter()
        .for_each(|inst| inst.regions(|inner| deepest = deepest.max(1 + depth(inner))));
    deepest
}

fn address_of(inst: &Inst) -> Option<&Address> {
    match inst {
        Inst::Load { from: at, .. } | Inst::Store { to: at, .. } | Inst::Atomic { at, .. } => {
            Some(at)
        }
        _ => None,
    }
}

pub fn used_slots(function: &Function) -> BTreeSet<SlotId> {
    let mut slots = BTreeSet::new();
    function.body.walk(&mut |inst| {
        if let Some(&Address { base: Base::Root(Root::Slot(slot)), .. }) = address_of(inst) {
            slots.insert(slot);
        }
    });
    slots
}

fn each_exit<'a>(region: &'a Region, visit: &mut impl FnMut(&'a Exit)) {
    region.insts.iter().for_each(|inst| inst.regions(|inner| each_exit(inner, visit)));
    visit(&region.exit);
}

/// For a loop that first tests whether a parameter, which goes up by one, is below a fixed bound: its index, and the bound.
pub fn bound_of(function: &Function, inst: &Inst) -> Option<(usize, Value)> {
    let Inst::Loop { label, params, body, .. } = inst else { return None };
    let Inst::If { label: test, condition, otherwise, .. } =
        body.insts.iter().find(|it| it.label().is_some())?
    else {
        return None;
    };
    let Def::Op(Op::Compare(CompareOp::ULt | CompareOp::SLt, counter, bound)) =
        function.def(*condition)
    else {
        return None;
    };
    let index = params.iter().position(|&param| param == counter)?;
    let stays = |target: &Label| target == test;
    let mut is_counted = !params.contains(&bound)
        && otherwise.insts.is_empty()
        && !matches!(&otherwise.exit, Exit::Break(target, _) if stays(target))
        && !matches!(&otherwise.exit, Exit::Continue(target, _) if target == label);
    body.walk(&mut |inner| is_counted &= !inner.results().contains(&bound));
    each_exit(body, &mut |exit| {
        if let Exit::Continue(target, values) = exit
            && target == label
        {
            is_counted &= matches!(function.def(values[index]), Def::Op(Op::Binary(BinaryOp::Add, old, step))
                if old == counter && function.as_constant(step) == Some(1));
        }
    });
    is_counted.then_some((index, bound))
}

/// The values that may flow into an index or into a comparison of integers.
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
