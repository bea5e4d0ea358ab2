//! Function pointers. One is an index into the program's list of the functions that have been made
//! pointers, and a call chooses among those of its type.
//!
//! A loop can carry a pointer to a call that was lowered before the pointer was, so a kernel is lowered
//! again for as long as that list grows.

use kernel_ir::{CompareOp, Exit, Type};

use super::memory::Place;
use super::{Flow, Lowerer};
use crate::front::ty::{Head, Ty};

impl Lowerer<'_> {
    pub(super) fn function_pointer(&mut self, function: &Ty, pointer: &Ty) -> Place {
        let (mut pointees, entry) =
            (self.program.pointees.borrow_mut(), (pointer.clone(), function.clone()));
        let index = pointees.iter().position(|known| *known == entry).unwrap_or_else(|| {
            pointees.push(entry);
            pointees.len() - 1
        });
        Place::scalar(self.ir.constant(Type::I32, index as u64))
    }

    /// Whether two references lead to pointers to one function.
    pub(super) fn compare_pointers(&mut self, ty: &Ty, references: [&Place; 2]) -> Flow<Place> {
        let layout = self.layout(ty)?;
        let [a, b] = references.map(|it| self.read(Place::Memory(self.referent(it)), &layout));
        Ok(Place::scalar(self.ir.compare(CompareOp::Eq, a?.values()[0], b?.values()[0])))
    }

    pub(super) fn call_pointer(&mut self, ty: &Ty, pointer: Place, args: &[Place]) -> Flow<Place> {
        let (layout, output) = (self.layout(ty)?, self.layout(&ty.args()[1])?);
        let (chosen, pointees) =
            (self.read(pointer, &layout)?.values()[0], self.program.pointees.borrow().clone());
        self.join(&output, &mut |this, done| {
            for (index, (_, function)) in
                pointees.iter().enumerate().filter(|(_, entry)| entry.0 == *ty)
            {
                let is_chosen = this.ir.compare_with(CompareOp::Eq, chosen, index as u64);
                this.when(is_chosen, &mut |this| {
                    let result = this.call_pointee(function, args.to_vec())?;
                    Err(this.leave(done, result)?.into())
                })?;
            }
            Err(Exit::Unreachable.into())
        })
    }

    /// A pointer passes on no caller, so a `#[track_caller]` function's own definition stands for one.
    fn call_pointee(&mut self, function: &Ty, args: Vec<Place>) -> Flow<Place> {
        let caller = self.frame.caller;
        if let Head::Item(_) = function.head {
            let def = self.program.def(self.types().instance(function)?.1);
            self.frame.caller = if def.is_library() { caller } else { Some(def.span) };
        }
        let result = self.invoke(function, Place::UNIT, args);
        self.frame.caller = caller;
        result
    }
}
