//! Gives the 64-bit numbers in group memory a piece of their own, where one of them is an atomic and others are narrower.
//!
//! On Vulkan a piece is an array of one type. Plain numbers can be made of 32-bit words, but an atomic cannot.

use kernel_ir::{
    AtomicOp, Base, Builder, CastOp, Def, Function, IdMap, Inst, Module, Op, Region, Root,
    SharedId, SourceId, Type,
};

/// Fails at a piece that would need this, but whose length is not a constant.
pub fn separate_wide_atomics(module: &mut Module) -> Result<(), SourceId> {
    let (mut has_atomic, mut is_mixed) = (Vec::new(), IdMap::default());
    module.entry.body.walk(&mut |inst| match access(&module.entry, inst) {
        Some((piece, ty)) if ty.size() == 8 && matches!(inst, Inst::Atomic { .. }) => {
            has_atomic.push(piece)
        }
        Some((piece, ty)) if ty != Type::I64 => _ = is_mixed.insert(piece, ()),
        _ => {}
    });
    let mut twins = IdMap::default();
    for piece in has_atomic.into_iter().filter(|&piece| is_mixed.remove(piece).is_some()) {
        let shared = module.shared[piece];
        if shared.sizing.is_some() {
            return Err(shared.source);
        }
        twins.insert(piece, module.shared.push(shared));
        let mut body = std::mem::take(&mut module.entry.body);
        move_wide(&mut module.entry, &mut body, &twins);
        module.entry.body = body;
    }
    Ok(())
}

/// The piece and the type of an access to group memory.
fn access(f: &Function, inst: &Inst) -> Option<(SharedId, Type)> {
    let (at, value) = match inst {
        Inst::Load { results: values, from: at, .. } | Inst::Store { values, to: at, .. } => {
            (at, values.first())
        }
        Inst::Atomic { op, at, results, args, .. } if *op != AtomicOp::Address => {
            (at, results.first().or(args.first()))
        }
        _ => return None,
    };
    let Base::Root(Root::Shared(piece)) = at.base else { return None };
    Some((piece, f.ty(*value?)))
}

fn move_wide(f: &mut Function, region: &mut Region, twins: &IdMap<SharedId, SharedId>) {
    let mut b = Builder::new(f);
    for mut inst in std::mem::take(&mut region.insts) {
        inst.regions_mut(|inner| move_wide(b.function, inner, twins));
        let mut conversion = None;
        if let Some((piece, ty)) = access(b.function, &inst).filter(|it| it.1.size() == 8)
            && let Some(&twin) = twins.get(piece)
        {
            match &mut inst {
                Inst::Load { results, .. } if ty == Type::F64 => {
                    let float = std::mem::replace(&mut results[0], b.function.bound(Type::I64));
                    b.function.values[float].def = Def::Op(Op::Cast(CastOp::Bitcast, results[0]));
                    conversion = Some(Inst::Let(float));
                }
                Inst::Store { values, .. } if ty == Type::F64 => {
                    values[0] = b.cast(CastOp::Bitcast, values[0], Type::I64)
                }
                _ => {}
            }
            if let Inst::Load { from: at, .. }
            | Inst::Store { to: at, .. }
            | Inst::Atomic { at, .. } = &mut inst
            {
                at.base = Base::Root(Root::Shared(twin));
            }
        }
        b.insts.extend([inst].into_iter().chain(conversion));
    }
    region.insts = b.insts;
}
