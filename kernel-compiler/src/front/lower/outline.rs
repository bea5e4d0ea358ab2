//! `#[inline(never)]` functions and those of `math`, which stay functions where the IR allows it.
//!
//! An IR function takes and gives scalars and has no effect. One that needs more, such as a reference
//! or a panic, is inlined like any other.

use kernel_ir::{Base, Def, Exit, Function, FunctionId, Inst, Op, Region, Root, Type, Value};

use super::Lowerer;
use super::memory::Place;
use crate::front::items::{DefId, Origin};
use crate::front::ty::Ty;

impl Lowerer<'_> {
    /// Whether a call is one that a later pass [expands](Function::is_math). `fast_math` fuses operations
    /// as it lowers them, and so must see them all.
    pub(super) fn is_math(&self, id: DefId) -> bool {
        let def = self.program.def(id);
        matches!(def.names.origin, Origin::Library("math"))
            && def.parent.is_none()
            && !(self.ir.function.is_math || self.options.fast_math)
    }

    /// Calls a function without inlining it, if that can be done.
    pub(super) fn call_outlined(
        &mut self,
        callee: &Ty,
        id: DefId,
        args: &[Place],
    ) -> Option<Place> {
        let values: Vec<Value> = args.iter().flat_map(Place::values).copied().collect();
        let caller = &*self.ir.function;
        // Inlined, a call with constant arguments folds away.
        if self.is_constant
            || args.iter().any(|arg| matches!(arg, Place::Memory(_)))
            || values.iter().any(|&value| caller.ty(value) == Type::Ptr)
            || values.iter().all(|&value| caller.as_constant(value).is_some())
        {
            return None;
        }
        if !self.variant.outlined.contains_key(callee) {
            let function = self.outline(callee, id, args);
            self.variant.outlined.insert(callee.clone(), function);
        }
        let function = self.variant.outlined[callee]?;
        let types = &self.module.functions[function].results;
        let results: Vec<Value> = types.iter().map(|&ty| self.ir.function.bound(ty)).collect();
        self.ir.insts.push(Inst::Call { results: results.clone(), function, args: values });
        Some(Place::Scalars(results))
    }

    /// Lowers the callee for arguments of these shapes. Inlining will meet any error again.
    fn outline(&mut self, callee: &Ty, id: DefId, args: &[Place]) -> Option<FunctionId> {
        let mut function = Function::new(&self.program.def(id).name);
        function.is_math = self.is_math(id);
        let mut parameter = |&value: &Value| function.bound(self.ir.function.ty(value));
        let args: Vec<Place> = args
            .iter()
            .map(|arg| Place::Scalars(arg.values().iter().map(&mut parameter).collect()))
            .collect();
        function.params = args.iter().flat_map(Place::values).copied().collect();

        let (caller, shared) =
            (std::mem::replace(self.ir.function, function), self.module.shared.clone());
        let mut results = None;
        let body = self.region(|this| {
            let frame = this.frame_for(id, callee.args())?;
            let result = this.inline(callee, frame, 0, args)?;
            if let Place::Scalars(values) = &result {
                results = Some(values.iter().map(|&value| this.ir.function.ty(value)).collect());
            }
            Ok(Exit::Return(result.values().to_vec()))
        });
        let mut function = std::mem::replace(self.ir.function, caller);
        self.module.shared = shared;

        (function.body, function.results) = (body.ok()?, results?);
        // A call without results would be pruned, and with it any endless loop.
        let is_plain = !function.results.is_empty()
            && !function.results.contains(&Type::Ptr)
            && is_pure(&function, &function.body);
        is_plain.then(|| self.module.functions.push(function))
    }
}

/// Whether code keeps to its own values, its slots and the tables.
fn is_pure(function: &Function, region: &Region) -> bool {
    let is_own = |root| matches!(root, Root::Slot(_) | Root::Table(_));
    let is_allowed = |inst: &Inst| match inst {
        Inst::Let(value) => match function.def(*value) {
            Def::Op(Op::AddressOf(root)) => is_own(root),
            Def::Op(op) => matches!(
                op,
                Op::Unary(..)
                    | Op::Binary(..)
                    | Op::Compare(..)
                    | Op::Cast(..)
                    | Op::Select(..)
                    | Op::Fma(..)
                    | Op::FlushingFma(..)
                    | Op::MulAdd(..)
                    | Op::Offset(..)
            ),
            _ => false,
        },
        Inst::Load { from: address, .. } | Inst::Store { to: address, .. } => match address.base {
            Base::Root(root) => is_own(root),
            Base::Pointer(_) => true,
        },
        Inst::Call { .. } => true,
        Inst::Block { body, .. } | Inst::Loop { body, .. } => is_pure(function, body),
        Inst::If { then, otherwise, .. } => is_pure(function, then) && is_pure(function, otherwise),
        _ => false,
    };
    !matches!(region.exit, Exit::Fault(_)) && region.insts.iter().all(is_allowed)
}
