//! Makes one wide access of neighbouring ones that a thread makes together, as when it copies a
//! small array or struct.
//!
//! They must lie at a multiple of their total size from the start of their root. If the root's own
//! alignment is not known, as for part of a buffer of `f32`, a test chooses between the two forms.

use kernel_ir::{
    Address, Base, BinaryOp, Builder, CompareOp, Exit, Function, Inst, Module, Op, Region, Root,
    Type, Value,
};

use crate::passes::rewrite::twins;

/// The widest access, and the least alignment of a whole buffer.
const WIDEST: u32 = 16;
/// How many instructions apart the parts of a wide access may be.
const WINDOW: usize = 64;

pub(super) fn run(module: &Module, f: &mut Function) {
    let mut body = std::mem::take(&mut f.body);
    region(module, f, &mut body);
    f.body = body;
}

/// A load or store of one scalar.
#[derive(Clone, Copy)]
struct Access {
    stores: bool,
    at: Address,
    value: Value,
}

impl Access {
    fn of(inst: &Inst) -> Option<Access> {
        match inst {
            Inst::Load { results: values, from: at, .. } | Inst::Store { values, to: at, .. } => {
                let stores = matches!(inst, Inst::Store { .. });
                (values.len() == 1).then(|| Access { stores, at: *at, value: values[0] })
            }
            _ => None,
        }
    }
}

fn region(module: &Module, f: &mut Function, body: &mut Region) {
    let mut insts: Vec<Option<Inst>> = body.insts.drain(..).map(Some).collect();
    let mut b = Builder::new(f);
    // A wide store waits in the place of its last part, where all its values exist.
    let mut waiting: Vec<(usize, Vec<Inst>)> = Vec::new();
    for at in 0..insts.len() {
        if let Some(ready) = waiting.iter().position(|&(place, _)| place == at) {
            b.insts.extend(waiting.swap_remove(ready).1);
        }
        let Some(parts) = neighbours(module, b.function, &insts[at..]) else {
            if let Some(mut inst) = insts[at].take() {
                inst.regions_mut(|inner| region(module, b.function, inner));
                b.insts.push(inst);
            }
            continue;
        };
        let last = at + parts[parts.len() - 1];
        let parts: Vec<Inst> =
            parts.into_iter().filter_map(|part| insts[at + part].take()).collect();
        let stores = matches!(parts[0], Inst::Store { .. });
        let merged = b.region(|b| {
            merge(module, b, parts);
            Exit::Unreachable
        });
        if stores { waiting.push((last, merged.insts)) } else { b.insts.extend(merged.insts) }
    }
    body.insts = b.insts;
}

/// The positions of the accesses that make a wide one with the first, in order of address.
fn neighbours(module: &Module, f: &Function, insts: &[Option<Inst>]) -> Option<Vec<usize>> {
    let first = Access::of(insts[0].as_ref()?)?;
    let ty = f.ty(first.value);
    let fits = |bytes: u32| {
        first.at.offset.is_multiple_of(bytes)
            && (first.at.index.is_none() || first.at.scale.is_multiple_of(bytes))
    };
    let alignment = alignment(module, first.at)?;
    let mut parts = vec![0];
    for (at, inst) in insts.iter().enumerate().take(WINDOW).skip(1) {
        let next = match inst {
            None | Some(Inst::Let(_)) => continue,
            Some(inst) if let Some(next) = Access::of(inst) => next,
            Some(_) => break,
        };
        if next.at.base != first.at.base {
            continue;
        }
        let offset = first.at.offset.checked_add(parts.len() as u32 * ty.size())?;
        let follows = next.at == Address { offset, ..first.at } && f.ty(next.value) == ty;
        if follows && next.stores == first.stores {
            parts.push(at);
        } else if first.stores || next.stores {
            break;
        }
    }
    // Only the widest access is worth a test.
    let bytes = [WIDEST, WIDEST / 2].into_iter().find(|&bytes| {
        fits(bytes)
            && parts.len() as u32 * ty.size() >= bytes
            && (bytes == WIDEST || bytes <= alignment)
    })?;
    parts.truncate((bytes / ty.size()) as usize);
    (ty.size() >= 4 && parts.len() > 1).then_some(parts)
}

/// The alignment that an address's root is sure to have, if it takes wide accesses at all.
fn alignment(module: &Module, at: Address) -> Option<u32> {
    match at.base {
        // A part of a buffer starts at one of its elements.
        Base::Root(Root::Buffer(param)) => {
            Some(1 << (module.signature.param(param).layout.size() | WIDEST).trailing_zeros())
        }
        Base::Root(Root::Shared(id)) => Some(module.shared[id].align).filter(|&it| it >= WIDEST),
        _ => None,
    }
}

fn merge(module: &Module, b: &mut Builder, mut parts: Vec<Inst>) {
    let accesses: Vec<Access> = parts.iter().filter_map(Access::of).collect();
    let (Access { stores, at, value }, count) = (accesses[0], accesses.len() as u32);
    let values: Vec<Value> = accesses.iter().map(|access| access.value).collect();
    let (Inst::Load { source, .. } | Inst::Store { source, .. }) = parts[0] else { return };
    let wide = |values: Vec<Value>| match stores {
        true => Inst::Store { values, to: at, source },
        false => Inst::Load { results: values, from: at, source },
    };
    let is_aligned = alignment(module, at) >= Some(count * b.function.ty(value).size());
    let (Base::Root(Root::Buffer(param)), false) = (at.base, is_aligned) else {
        return b.insts.push(wide(values));
    };

    let start = b.op(Type::I32, Op::Argument(module.signature.param(param).offset));
    let excess = b.binary_with(BinaryOp::And, start, (WIDEST - 1).into());
    let (condition, label) = (b.compare_with(CompareOp::Eq, excess, 0), b.function.label());
    let results = if stores { Vec::new() } else { values.clone() };
    let [together, apart] = [(); 2].map(|()| twins(b.function, &results));
    for (part, &result) in parts.iter_mut().zip(&apart) {
        if let Inst::Load { results, .. } = part {
            results[0] = result;
        }
    }
    let insts = vec![wide(if stores { values } else { together.clone() })];
    let then = Region { insts, exit: Exit::Break(label, together) };
    let otherwise = Region { insts: parts, exit: Exit::Break(label, apart) };
    b.insts.push(Inst::If { label, results, condition, then, otherwise });
}
