//! Constants, which are lowered like any other code and then run by the compiler.

use std::rc::Rc;

use kernel_ir::{Address, Base, Exit, Function, Root};

use super::memory::Place;
use super::{Flow, Lowerer};
use crate::execute::{self, Stop};
use crate::front::error::{Error, Result};
use crate::front::items::Program;
use crate::front::limits;
use crate::front::tree::ExprId;
use crate::front::ty::{Head, Ty};

/// The bytes of a constant that holds no references.
pub fn evaluate<'p>(program: &'p Program<'p>, constant: &Ty) -> Result<Rc<[u8]>> {
    if let Some(bytes) = program.constants.borrow().get(constant) {
        return Ok(bytes.clone());
    }
    let Head::Item(id) = constant.head else { return Ok(Rc::new([])) };
    let span = program.def(id).span;
    let _depth = (0..8).map(|_| program.descend(span)).collect::<Result<Vec<_>>>()?;
    let mut function = Function::new("constant");
    let mut lowerer = Lowerer { is_constant: true, ..Lowerer::new(program, &mut function, span) };
    let ty = lowerer.normal(program.type_of(id)?.subst(constant.args()))?;
    let layout = lowerer.layout(&ty)?;
    let (mut bytes, mut slot) = (vec![0; layout.size as usize], None);
    let body = lowerer.region(|this| {
        let frame = this.frame_for(id, constant.args())?;
        let value = this.inline(constant, frame, 0, Vec::new())?;
        if !this.ir.insts.is_empty() || !this.constant_bytes(&value, &layout, &mut bytes) {
            let memory = this.slot(&layout)?;
            this.write(&value, memory, &layout)?;
            slot = Some(memory.address);
        }
        Ok(Exit::Return(Vec::new()))
    })?;
    let module = lowerer.module;
    let finished = matches!(body.exit, Exit::Return(_));
    function.body = body;
    match slot {
        Some(Address { base: Base::Root(Root::Slot(slot)), .. }) => {
            bytes = execute::slot_after(&module, &function, slot, limits::CONST_STEPS).map_err(|stop| match stop {
                Stop::OutOfFuel => {
                    let message = format!("this constant takes more than {} steps; compute it on the host and pass it in a buffer", limits::CONST_STEPS);
                    Error::unsupported(span, message)
                }
                _ => Error::ill_typed(span, "this constant panics"),
            })?;
        }
        _ if finished => {}
        _ => return Err(Error::ill_typed(span, "this constant panics")),
    }
    let bytes: Rc<[u8]> = bytes.into();
    program.constants.borrow_mut().insert(constant.clone(), bytes.clone());
    Ok(bytes)
}

impl Lowerer<'_> {
    pub(super) fn constant(&mut self, expr: ExprId, item: &Ty) -> Flow<Place> {
        let (item, layout) = (self.concrete(item)?, self.layout_of(expr)?);
        if let Head::Const(bits) = item.head {
            return Ok(self.integer(&layout, bits.into()));
        }
        self.at(self.frame.body.exprs[expr].span);
        let (instance, def) = self.instance(&item)?;
        if layout.has_pointer {
            // What it refers to ends up in tables.
            let frame = self.frame_for(def, instance.args())?;
            return self.inline(&instance, frame, 0, Vec::new());
        }
        let bytes = evaluate(self.program, &instance)?;
        let Some(scalars) = &layout.scalars else {
            return Ok(Place::Memory(self.table(bytes.to_vec(), layout.align)));
        };
        let scalars = scalars.iter().map(|&(ty, offset)| {
            let bytes = bytes[offset as usize..][..ty.size() as usize].iter();
            self.ir.constant(ty, bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        });
        Ok(Place::Scalars(scalars.collect()))
    }
}
