//! Calls, which are inlined unless `outline` takes them.

use std::rc::Rc;

use super::memory::Place;
use super::{Flow, Frame, Lowerer};
use crate::front::error::Result;
use crate::front::items::{DefId, Origin, Syntax};
use crate::front::library::{Lang, Method};
use crate::front::tree::{Body, CaptureMode, Expr, ExprId};
use crate::front::ty::{Head, Mutability, Ty};

impl Lowerer<'_> {
    pub(super) fn call(&mut self, expr: &Expr, callee: ExprId, args: &[ExprId]) -> Flow<Place> {
        let ty = self.ty(callee)?;
        let need = match ty.head {
            Head::Closure(owner, routine)
                if self.program.body(owner)?.routines[routine as usize].is_fn_mut =>
            {
                Mutability::Mutable
            }
            _ => Mutability::Shared,
        };
        let callee = self.place(callee, need)?;
        let mut values = Vec::with_capacity(args.len());
        for &arg in args {
            values.push(self.value(arg)?);
        }
        self.at(expr.span);
        self.invoke(&ty, callee, values)
    }

    /// Calls whatever is in a place.
    pub(super) fn invoke(&mut self, ty: &Ty, callee: Place, args: Vec<Place>) -> Flow<Place> {
        match ty.head {
            Head::Item(_) => self.call_function(ty, args),
            Head::Closure(owner, routine) => {
                self.call_closure(ty, owner, routine as usize, callee, args)
            }
            Head::Constructor(def, variant) => {
                let layout = self.layout(&ty.with_head(Head::Adt(def)))?;
                Ok(self.assemble(
                    &layout,
                    variant as usize,
                    args.into_iter().enumerate().collect(),
                )?)
            }
            Head::FnPointer => self.call_pointer(ty, callee, &args),
            Head::Ref(_) => {
                let callee = self.follow(callee, ty)?;
                self.invoke(ty.inner(), callee, args)
            }
            _ => Err(self.ill_typed("this is not a function").into()),
        }
    }

    /// Calls a method of one of the library's traits.
    pub(super) fn call_trait(
        &mut self,
        method: Method,
        types: Vec<Ty>,
        args: Vec<Place>,
    ) -> Flow<Place> {
        self.call_function(&Ty::new(Head::Item(self.program.method(method)?), types), args)
    }

    /// Calls one of the library's free functions.
    pub(super) fn call_library(
        &mut self,
        function: Lang,
        types: Vec<Ty>,
        args: Vec<Place>,
    ) -> Flow<Place> {
        self.call_function(&Ty::new(Head::Item(self.program.lang(function)?), types), args)
    }

    pub(super) fn call_function(&mut self, function: &Ty, args: Vec<Place>) -> Flow<Place> {
        let (instance, id) = self.types().instance(function)?;
        let def = self.program.def(id);
        if let Some(intrinsic) = def.intrinsic() {
            return self.intrinsic(intrinsic, instance.args(), &args);
        }
        if matches!(def.syntax, Syntax::Fn { body: None, .. }) {
            if id == self.program.method(Method::CLONE)? {
                return self.clone_callable(instance.inner(), &args[0]);
            } else if id == self.program.method(Method::EQ)? {
                return self.compare_pointers(instance.inner(), [&args[0], &args[1]]);
            }
        }
        if (matches!(def.syntax, Syntax::Fn { never_inline: true, .. }) || self.is_math(id))
            && let Some(result) = self.call_outlined(&instance, id, &args)
        {
            return Ok(result);
        }
        let mut frame = self.frame_for(id, instance.args())?;
        // A trait's attribute holds for each impl. No line of device code calls the kernel itself.
        let is_tracked = function.def().into_iter().chain([id]).any(|id| {
            matches!(self.program.def(id).syntax, Syntax::Fn { tracks_caller: true, .. })
        });
        if is_tracked && !self.inlining.is_empty() {
            frame.caller = self.frame.caller.or(Some(self.sites.span()));
        }
        self.inline(&instance, frame, 0, args)
    }

    /// Clones a function, or a closure and what it has moved into itself.
    fn clone_callable(&mut self, ty: &Ty, reference: &Place) -> Flow<Place> {
        let (original, layout) = (Place::Memory(self.referent(reference)), self.layout(ty)?);
        if !matches!(ty.head, Head::Closure(..)) {
            return Ok(self.read(original, &layout)?);
        }
        let mut parts = Vec::new();
        for ((capture, ty, _), field) in
            self.types().captures(ty)?.into_iter().zip(&layout.variants[0])
        {
            let held = original.field(field);
            parts.push(if capture.mode == CaptureMode::Moved {
                let held = self.borrow(held, &ty, Mutability::Shared)?;
                self.call_trait(Method::CLONE, vec![ty], vec![held])?
            } else {
                self.read(held, &field.layout)?
            });
        }
        Ok(self.assemble(&layout, 0, parts.into_iter().enumerate().collect())?)
    }

    pub(super) fn frame_for(&mut self, id: DefId, args: &[Ty]) -> Result<Frame> {
        let def = self.program.def(id);
        let body: Rc<Body> = self.program.body(id).map_err(|mut error| {
            if def.is_library() {
                error = self.unsupported(format!(
                    "internal error in the kernel library's `{}`: {}",
                    def.name, error.message
                ));
            }
            error
        })?;
        let (in_library, checks_overflow) = (def.is_library(), self.checks_overflow_in(id));
        let is_exact = matches!(def.names.origin, Origin::Library("single" | "double" | "image"));
        let in_collective = match def.names.origin {
            Origin::Library("group" | "reduction") => true,
            Origin::Library("subgroup") => self.frame.in_collective,
            _ => false,
        };
        let (args, caller) = (args.to_vec(), self.frame.caller.filter(|_| in_library));
        Ok(Frame {
            body,
            args,
            in_library,
            caller,
            checks_overflow,
            is_exact,
            in_collective,
            ..Frame::default()
        })
    }

    fn call_closure(
        &mut self,
        ty: &Ty,
        owner: DefId,
        routine: usize,
        mut closure: Place,
        args: Vec<Place>,
    ) -> Flow<Place> {
        let (mut frame, layout, captures) =
            (self.frame_for(owner, ty.args())?, self.layout(ty)?, self.types().captures(ty)?);
        // A closure that is called once may change its own captures without being `mut`.
        if captures.iter().any(|(capture, ..)| {
            capture.mode == CaptureMode::Moved && frame.body.locals[capture.local].mutable
        }) {
            closure = Place::Memory(self.own(closure, &layout)?);
        }
        for ((capture, ty, by_ref), field) in captures.into_iter().zip(&layout.variants[0]) {
            let held = closure.field(field);
            frame.locals.insert(
                capture.local,
                if by_ref {
                    self.follow(held, &Ty::reference(Mutability::Mutable, ty))?
                } else {
                    held
                },
            );
        }
        self.inline(ty, frame, routine, args)
    }

    /// Lowers a routine of the frame's body here.
    pub(super) fn inline(
        &mut self,
        callee: &Ty,
        frame: Frame,
        routine: usize,
        args: Vec<Place>,
    ) -> Flow<Place> {
        // The library calls itself only for smaller types, or by way of a user's closure.
        if !frame.in_library && self.inlining.contains(callee) {
            return Err(self.unsupported("kernels cannot recurse; write a loop, with an array for its stack if it needs one").into());
        }
        let _depth =
            (self.program.descend(self.sites.span())?, self.program.descend(self.sites.span())?);
        let (body, position) = (frame.body.clone(), self.sites.position);
        let routine = &body.routines[routine];
        let value = routine.value.ok_or_else(|| self.ill_typed("this function has no body"))?;
        let caller = std::mem::replace(&mut self.frame, frame);
        self.inlining.push(callee.clone());
        let result = self.layout_of(value).map_err(Into::into).and_then(|layout| {
            let mut args = Some(args);
            self.join(&layout, &mut |this, result| {
                this.frame.result = Some(result);
                routine
                    .params
                    .iter()
                    .zip(args.take().into_iter().flatten())
                    .try_for_each(|(&pat, arg)| this.bind_value(pat, arg))?;
                this.value(value)
            })
        });
        self.inlining.pop();
        self.frame = caller;
        self.sites.position = position;
        result
    }
}
