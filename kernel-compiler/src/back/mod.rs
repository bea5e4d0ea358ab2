//! The emitters: scheduled IR in, target code out.
//!
//! Whatever a target lacks is first rewritten as other IR, in `legalize`, where the reference
//! executor can test it. What is left for an [`Emitter`] is close to a table.

mod legalize;
mod pinned;
mod ptx;
pub mod rust;
mod spirv;
#[cfg(test)]
mod tests;

use kernel_ir::{
    Address, Base, BinaryOp, CastOp, Code, Def, Function, Language, Module, Op, Root, Schedule,
    SourceId, Stage, Type, Value, Verified,
};

/// Every GPU's emitter.
pub const EMITTERS: [&dyn Emitter; 2] = [&ptx::Ptx, &spirv::SpirV];

/// Writes code for one kind of driver.
pub trait Emitter {
    /// What it writes.
    fn language(&self) -> Language;

    /// Finds what is wrong in code that the user wrote for one of this language's targets.
    fn check(&self, _module: &Module) -> Result<(), Mistake> {
        Ok(())
    }

    /// Writes a scheduled module, with one entry that is named by [`kernel_ir::abi::entry_name`].
    fn emit(&self, module: Verified<'_>) -> Code;
}

/// What is wrong with the user's code, and where.
pub struct Mistake(pub SourceId, pub String);

/// The schedule of a module that is ready for an emitter.
fn schedule_of(module: &Module) -> Schedule {
    match module.stage {
        Stage::Scheduled(schedule) => schedule,
        stage => panic!("an emitter needs a scheduled module, and this one is {stage:?}"),
    }
}

/// The root of an address in a scheduled module.
fn root_of(address: &Address) -> Root {
    match address.base {
        Base::Root(root) => root,
        Base::Pointer(_) => unreachable!("a scheduled module has no pointers"),
    }
}

/// An address's index as a sum. One of two `I32`s is kept apart: each is then a single multiply-add,
/// and neighbouring accesses can share the first.
fn index_terms(function: &Function, address: &Address) -> impl Iterator<Item = Value> + use<> {
    let narrow = |value| match function.def(value) {
        Def::Op(Op::Cast(CastOp::ZeroExtend, low)) if function.ty(low) == Type::I32 => Some(low),
        _ => None,
    };
    let terms = match address.index.map(|index| (function.def(index), function.ty(index))) {
        Some((Def::Op(Op::Binary(BinaryOp::Add, a, b)), Type::I64))
            if narrow(a).and(narrow(b)).is_some() =>
        {
            [narrow(a), narrow(b)]
        }
        _ => [address.index, None],
    };
    terms.into_iter().flatten()
}
