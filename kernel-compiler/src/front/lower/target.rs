//! Code for named targets, and inline PTX.

use kernel_ir::{
    Base, Exit, InlinePtx, Inst, Label, PtxKind, Region, Root, SyncOp, Target, Type, Value,
};

use super::Lowerer;
use super::memory::{Memory, Place};
use super::types::Layout;
use crate::front::error::Result;
use crate::front::ty::Ty;

/// The most scalars in the operands of inline PTX: as many as a thread has registers.
const MAX_OPERANDS: usize = 255;

impl Lowerer<'_> {
    pub(super) fn set_target(&mut self, target: Option<Target>) {
        self.module.target = target;
        self.fix_lanes();
    }

    /// Whether this variant is for a target, or one that includes it.
    pub(super) fn is_target(&self, asked: Target) -> bool {
        self.module.target.is_some_and(|own| own.includes(asked))
    }

    /// The same, and asks for a variant for that target.
    pub(super) fn has_target(&mut self, asked: Target) -> bool {
        if !self.asked.contains(&asked) {
            self.asked.push(asked);
        }
        self.is_target(asked)
    }

    pub(super) fn require_cuda(&self) -> Result<()> {
        if self.module.target.is_some_and(Target::is_cuda) {
            return Ok(());
        }
        Err(self.unsupported(
            "this is only for CUDA; put it under `if target::sm_80()` or a later target, or write `#[kernel(target = sm_80)]`",
        ))
    }

    /// `args` are the text, the state, the inputs and the kind's name.
    pub(super) fn inline_ptx(&mut self, types: &[Ty], args: &[Place]) -> Result<Place> {
        self.require_cuda()?;
        let text = self.text(&args[0]).map_err(|_| {
            self.unsupported("the text of inline PTX must be a literal or a constant")
        })?;
        let Base::Root(Root::Table(text)) = self.table(text.into_bytes(), 1).address.base else {
            unreachable!("a table is its own root")
        };
        let kind = self.named(&args[3], PtxKind::from_name)?;

        let (state, inputs) = (self.layout(&types[0])?, self.layout(&types[1])?);
        let mut operands = self.registers(&args[2], &inputs)?;
        let before = self.registers(&args[1], &state)?;
        let results: Vec<Value> = before
            .iter()
            .map(|&value| self.ir.function.bound(self.ir.function.ty(value)))
            .collect();
        operands.extend(before);
        let (op, source) = (SyncOp::Ptx(InlinePtx { text, kind }), self.sites.source());
        self.ir.insts.push(Inst::Sync { op, results: results.clone(), args: operands, source });
        if state.scalars.is_some() {
            return Ok(Place::Scalars(results));
        }
        let after = self.slot(&state)?;
        for ((_, offset), value) in self.flatten(&state)?.into_iter().zip(results) {
            self.store(value, after.offset(offset));
        }
        Ok(Place::Memory(after))
    }

    /// A value's scalars, however many it has.
    fn registers(&mut self, value: &Place, layout: &Layout) -> Result<Vec<Value>> {
        let scalars = self.flatten(layout)?;
        let load = |this: &mut Self, memory: Memory| {
            scalars.iter().map(|&(ty, offset)| this.load(ty, memory.offset(offset))).collect()
        };
        Ok(match *value {
            Place::Scalars(ref values) => values.clone(),
            Place::Memory(memory) => load(self, memory),
        })
    }

    /// Each scalar's type and offset.
    fn flatten(&self, layout: &Layout) -> Result<Vec<(Type, u32)>> {
        fn visit(layout: &Layout, at: u32, out: &mut Vec<(Type, u32)>) {
            match (&layout.scalars, &layout.element) {
                _ if out.len() > MAX_OPERANDS || layout.size == 0 => {}
                (Some(scalars), _) => {
                    out.extend(scalars.iter().map(|&(ty, offset)| (ty, at + offset)))
                }
                (_, Some(element)) => {
                    (0..layout.len).for_each(|i| visit(element, at + i * element.size, out))
                }
                _ => layout
                    .variants
                    .iter()
                    .flatten()
                    .for_each(|it| visit(&it.layout, at + it.offset, out)),
            }
        }
        let mut scalars = Vec::new();
        visit(layout, 0, &mut scalars);
        if layout.has_pointer || layout.has_tag() || scalars.len() > MAX_OPERANDS {
            return Err(self.unsupported(format!(
                "inline PTX takes up to {MAX_OPERANDS} numbers, in tuples, arrays and structs; for a reference, pass its `target::address`"
            )));
        }
        Ok(scalars)
    }

    /// Calls a closure, and gives whether it finished. A panic in it is reported, and the thread goes on.
    pub(super) fn contain(&mut self, ty: &Ty, closure: Place) -> Result<Place> {
        self.require_cuda()?;
        let (label, finished) = (self.ir.function.label(), self.ir.function.bound(Type::Bool));
        let mut body = self.region(|this| {
            this.invoke(ty, closure, Vec::new())?;
            Ok(Exit::Break(label, vec![this.ir.constant(Type::Bool, 1)]))
        })?;
        self.report_faults(&mut body, label);
        self.ir.insts.push(Inst::Block { label, results: vec![finished], body });
        Ok(Place::scalar(finished))
    }

    fn report_faults(&mut self, region: &mut Region, block: Label) {
        for inst in &mut region.insts {
            if let Inst::Check { condition, fault } = inst {
                let label = self.ir.function.label();
                let then = Region::exit(Exit::Break(label, Vec::new()));
                let otherwise = Region::exit(Exit::Fault(fault.clone()));
                *inst =
                    Inst::If { label, results: Vec::new(), condition: *condition, then, otherwise };
            }
            inst.regions_mut(|inner| self.report_faults(inner, block));
        }
        if let Exit::Fault(fault) = &region.exit {
            region.insts.push(Inst::Report(fault.clone()));
            region.exit = Exit::Break(block, vec![self.ir.constant(Type::Bool, 0)]);
        }
    }
}
