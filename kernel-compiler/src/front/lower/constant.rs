//! Constants, which are lowered like any other code and then run by the compiler.

use std::rc::Rc;

use kernel_ir::{Address, Base, Exit, Function, Root, Table, Type, abi};
use proc_macro2::Span;

use super::memory::Place;
use super::types::Layout;
use super::{Flow, Frame, Lowerer};
use crate::execute::{self, Stop};
use crate::front::error::{Error, Result};
use crate::front::items::{Program, Syntax};
use crate::front::limits;
use crate::front::tree::ExprId;
use crate::front::ty::{Head, Ty};

/// A constant's bytes, and after them all that it refers to.
pub fn evaluate<'p>(program: &'p Program<'p>, constant: &Ty) -> Result<Rc<Table>> {
    if let Some(table) = program.constants.borrow().get(constant) {
        return Ok(table.clone());
    }
    let Head::Item(id) = constant.head else {
        return Ok(Rc::new(Table { bytes: Vec::new(), align: 1 }));
    };
    let ty = program.type_of(id)?.subst(constant.args());
    let table: Rc<Table> = run(program, ty, program.def(id).span, |this| {
        let frame = this.frame_for(id, constant.args())?;
        this.inline(constant, frame, 0, Vec::new())
    })?
    .into();
    program.constants.borrow_mut().insert(constant.clone(), table.clone());
    Ok(table)
}

/// The same for the value that `build` lowers.
fn run<'p>(
    program: &'p Program<'p>,
    ty: Ty,
    span: Span,
    build: impl FnOnce(&mut Lowerer) -> Flow<Place>,
) -> Result<Table> {
    let _depth = (0..8).map(|_| program.descend(span)).collect::<Result<Vec<_>>>()?;
    let mut function = Function::new("constant");
    let mut lowerer = Lowerer { is_constant: true, ..Lowerer::new(program, &mut function, span) };
    let ty = lowerer.types().normal(ty)?;
    let layout = lowerer.layout(&ty)?;
    let (mut bytes, mut slot) = (vec![0; layout.size as usize], None);
    let body = lowerer.region(|this| {
        let value = build(this)?;
        if !this.ir.insts.is_empty() || !this.constant_bytes(&value, &layout, &mut bytes) {
            let memory = this.slot(&layout)?;
            this.write(&value, memory, &layout)?;
            slot = Some(memory.address);
        }
        Ok(Exit::Return(Vec::new()))
    })?;
    let mut module = lowerer.module;
    lowerer.sites.copy_to(&mut module);
    let finished = matches!(body.exit, Exit::Return(_));
    function.body = body;
    match slot {
        Some(Address { base: Base::Root(Root::Slot(slot)), .. }) => {
            execute::slot_after(&module, &function, slot, limits::CONST_STEPS).map_err(|stop| match stop {
                Stop::OutOfFuel => {
                    let message = format!("this constant takes more than {} steps; compute it on the host and pass it in a buffer", limits::CONST_STEPS);
                    Error::unsupported(span, message)
                }
                _ => Error::ill_typed(span, "this constant panics"),
            })
        }
        _ if finished => Ok(Table { bytes, align: layout.align }),
        _ => Err(Error::ill_typed(span, "this constant panics")),
    }
}

impl Lowerer<'_> {
    pub(super) fn constant(&mut self, expr: ExprId, item: &Ty) -> Flow<Place> {
        let (item, layout) = (self.concrete(item)?, self.layout_of(expr)?);
        if let Head::Const(bits) = item.head {
            return Ok(self.integer(&layout, bits.into()));
        }
        self.at(self.frame.body.exprs[expr].span);
        let (instance, def) = self.types().instance(&item)?;
        if layout.has_cell
            && matches!(self.program.def(def).syntax, Syntax::Const { is_static: true, .. })
        {
            let message =
                "kernels cannot use a `static` that changes; pass a buffer as an argument";
            return Err(self.unsupported(message).into());
        }
        if layout.has_pointer && self.is_constant {
            // The outer constant gathers what both refer to.
            let frame = self.frame_for(def, instance.args())?;
            return self.inline(&instance, frame, 0, Vec::new());
        }
        let table = evaluate(self.program, &instance)?;
        Ok(self.decode(&table, &layout))
    }

    pub(super) fn const_block(&mut self, value: ExprId) -> Flow<Place> {
        let (ty, layout) = (self.ty(value)?, self.layout_of(value)?);
        if self.is_constant {
            return self.value(value);
        }
        let Frame { ref body, ref args, in_library, .. } = self.frame;
        let frame =
            Frame { body: body.clone(), args: args.clone(), in_library, ..Frame::default() };
        let table = run(self.program, ty, self.sites.span(), |this| {
            this.frame = frame;
            this.value(value)
        })?;
        Ok(self.decode(&table, &layout))
    }

    fn decode(&mut self, Table { bytes, align }: &Table, layout: &Layout) -> Place {
        let Some(scalars) = &layout.scalars else {
            return Place::Memory(self.table(bytes.clone(), *align));
        };
        let scalars = scalars.iter().map(|&(ty, offset)| {
            let bits = abi::read(bytes, offset, ty.size());
            if ty != Type::Ptr {
                return self.ir.constant(ty, bits);
            }
            let target = self.table(bytes.clone(), *align).offset(bits as u32);
            self.reference(target).values()[0]
        });
        Place::Scalars(scalars.collect())
    }
}
