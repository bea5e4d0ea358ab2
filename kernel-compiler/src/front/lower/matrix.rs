//! The intrinsics behind tiles and asynchronous copies.

use kernel_ir::{
    AtomicOp, CopyStep, Exit, Inst, MatrixOp, MatrixType, Op, Ordering, Region, SyncOp, Target,
    Type, Value,
};

use super::Lowerer;
use super::memory::Place;
use crate::front::error::Result;

impl Lowerer<'_> {
    /// Whether this variant is for a target, and all its subgroups are whole ones of that target's.
    pub(super) fn has_matrix_target(&self) -> bool {
        self.module.target.is_some_and(|target| {
            self.suits_lanes(target.lanes()) && self.least_lanes() == target.lanes()
        })
    }

    /// Gives the group the one size that the target's subgroups have, so that tiles fit in registers.
    pub(super) fn fix_lanes(&mut self) {
        let lanes = self.module.target.map(Target::lanes).filter(|&lanes| self.suits_lanes(lanes));
        if let Some(group) = &mut self.module.group {
            group.subgroup = group.subgroup.or(lanes);
        }
        self.types.retarget(self.module.target, self.least_lanes());
    }

    pub(super) fn least_lanes(&self) -> u32 {
        self.module.group.and_then(|group| group.subgroup).unwrap_or(1)
    }

    /// Whether the kernel can run in whole subgroups of this size.
    pub(super) fn suits_lanes(&self, lanes: u32) -> bool {
        self.module.group.is_some_and(|group| {
            group.threads().is_multiple_of(lanes) && group.subgroup.is_none_or(|size| size == lanes)
        })
    }

    /// Asks where a place is, by an operation that gives values of these types.
    pub(super) fn locate(&mut self, op: AtomicOp, place: &Place, types: &[Type]) -> Place {
        let results = Vec::from_iter(types.iter().map(|&ty| self.ir.function.bound(ty)));
        let inst = Inst::Atomic {
            op,
            ordering: Ordering::Relaxed,
            results: results.clone(),
            at: self.referent(place).address,
            args: Vec::new(),
            source: self.sites.source(),
        };
        self.ir.insts.push(inst);
        Place::Scalars(results)
    }

    pub(super) fn matrix_load(&mut self, args: &[Place]) -> Result<Place> {
        let op = match (self.is_set(&args[1]), self.is_set(&args[2])) {
            (false, false) => MatrixOp::LoadLeft,
            (false, true) => MatrixOp::LoadLeftTransposed,
            (true, false) => MatrixOp::LoadRight,
            (true, true) => MatrixOp::LoadRightTransposed,
        };
        let ty = self.named(&args[0], MatrixType::from_name)?;
        Ok(self.cooperative(SyncOp::Matrix(op, ty), &args[3..], Type::I32, 4))
    }

    pub(super) fn matrix_product(&mut self, args: &[Place]) -> Result<Place> {
        let ty = self.named(&args[0], MatrixType::from_name)?;
        let op = SyncOp::Matrix(MatrixOp::Product, ty);
        Ok(self.cooperative(op, &args[1..], ty.sum(), args[1].values().len()))
    }

    fn cooperative(&mut self, op: SyncOp, operands: &[Place], gives: Type, count: usize) -> Place {
        let results: Vec<Value> = (0..count).map(|_| self.ir.function.bound(gives)).collect();
        let args = operands.iter().flat_map(Place::values).copied().collect();
        let source = self.sites.source();
        self.ir.insts.push(Inst::Sync { op, results: results.clone(), args, source });
        Place::Scalars(results)
    }

    pub(super) fn tell_checker(&mut self, step: CopyStep, operand: Value) {
        if self.module.target.is_some() {
            return;
        }
        let (condition, label) = (self.ir.op(Type::Bool, Op::Checking), self.ir.function.label());
        let (op, source) = (SyncOp::Copy(step), self.sites.source());
        let otherwise = Region::exit(Exit::Break(label, Vec::new()));
        let insts = vec![Inst::Sync { op, results: Vec::new(), args: vec![operand], source }];
        let then = Region { insts, exit: otherwise.exit.clone() };
        self.ir.insts.push(Inst::If { label, results: Vec::new(), condition, then, otherwise });
    }
}
