//! The intrinsics behind tiles and asynchronous copies.

use kernel_ir::{
    AtomicOp, CopyStep, Exit, Inst, MatrixOp, MatrixType, Op, Ordering, Region, SyncOp, Target,
    Type, Value,
};

use super::Lowerer;
use super::memory::Place;
use crate::front::error::Result;
use crate::front::ty::Ty;

/// The entries in a tile.
const ENTRIES: u32 = 256;

impl Lowerer<'_> {
    /// Lowers an intrinsic, if it is one of this file's.
    pub(super) fn for_matrices(&mut self, name: &str, args: &[Place]) -> Result<Option<Place>> {
        let scalar = |index: usize| args[index].values()[0];
        let (ty, bits) = match name {
            "is_target" => {
                let asked = Target::from_name(&self.text(&args[0])?);
                let has =
                    asked.zip(self.module.target).is_some_and(|(asked, own)| own.includes(asked));
                (Type::Bool, has.into())
            }
            "has_matrix_target" => {
                let has = self.module.target.is_some_and(|target| {
                    self.suits_lanes(target.lanes()) && self.least_lanes() == target.lanes()
                });
                (Type::Bool, has.into())
            }
            "suits_lanes" => {
                let lanes = self.ir.function.as_constant(scalar(0)).unwrap_or(1) as u32;
                (Type::Bool, (self.module.target.is_none() && self.suits_lanes(lanes)).into())
            }
            "least_lanes" => (Type::I32, self.least_lanes().into()),
            "locate" => return Ok(Some(self.locate(&args[0]))),
            "matrix_load" | "matrix_product" => return self.cooperative(name, args).map(Some),
            "tell_checker" => {
                let step = CopyStep::from_name(&self.text(&args[0])?);
                self.tell_checker(step.ok_or_else(|| self.ill_typed("no such step"))?, scalar(1));
                return Ok(Some(Place::UNIT));
            }
            _ => return Ok(None),
        };
        Ok(Some(Place::scalar(self.ir.constant(ty, bits))))
    }

    /// The words that the library's `Share<T, W>` stands for.
    pub(super) fn share(&mut self, share: &Ty) -> Result<Ty> {
        let (entry, word) = (&share.args()[0], &share.args()[1]);
        let bytes = self.layout(entry)?.size * ENTRIES / self.least_lanes();
        Ok(Ty::array(word.clone(), (bytes / self.layout(word)?.size) as usize))
    }

    /// Gives the group the one size that the target's subgroups have, so that tiles fit in registers.
    pub(super) fn fix_lanes(&mut self) {
        let lanes = self.module.target.map(Target::lanes).filter(|&lanes| self.suits_lanes(lanes));
        if let Some(group) = &mut self.module.group {
            group.subgroup = group.subgroup.or(lanes);
        }
        self.layouts.clear();
    }

    fn least_lanes(&self) -> u32 {
        self.module.group.and_then(|group| group.subgroup).unwrap_or(1)
    }

    /// Whether the kernel can run in whole subgroups of this size.
    fn suits_lanes(&self, lanes: u32) -> bool {
        self.module.group.is_some_and(|group| {
            group.threads().is_multiple_of(lanes) && group.subgroup.is_none_or(|size| size == lanes)
        })
    }

    fn locate(&mut self, place: &Place) -> Place {
        let results =
            Vec::from([Type::I32, Type::Bool, Type::I32].map(|ty| self.ir.function.bound(ty)));
        let inst = Inst::Atomic {
            op: AtomicOp::Locate,
            ordering: Ordering::Relaxed,
            results: results.clone(),
            at: self.referent(place).address,
            args: Vec::new(),
            source: self.source(),
        };
        self.ir.insts.push(inst);
        Place::Scalars(results)
    }

    fn cooperative(&mut self, name: &str, args: &[Place]) -> Result<Place> {
        let ty = MatrixType::from_name(&self.text(&args[0])?);
        let ty = ty.ok_or_else(|| self.ill_typed("no such type of matrix"))?;
        let is_set =
            |index: usize| self.ir.function.as_constant(args[index].values()[0]) == Some(1);
        let (op, operands, gives, count) = if name == "matrix_product" {
            (MatrixOp::Product, &args[1..], ty.sum(), args[1].values().len())
        } else {
            let op = match (is_set(1), is_set(2)) {
                (false, false) => MatrixOp::LoadLeft,
                (false, true) => MatrixOp::LoadLeftTransposed,
                (true, false) => MatrixOp::LoadRight,
                (true, true) => MatrixOp::LoadRightTransposed,
            };
            (op, &args[3..], Type::I32, 4)
        };
        let results: Vec<Value> = (0..count).map(|_| self.ir.function.bound(gives)).collect();
        let args = operands.iter().flat_map(Place::values).copied().collect();
        let (op, source) = (SyncOp::Matrix(op, ty), self.source());
        self.ir.insts.push(Inst::Sync { op, results: results.clone(), args, source });
        Ok(Place::Scalars(results))
    }

    fn tell_checker(&mut self, step: CopyStep, operand: Value) {
        if self.module.target.is_some() {
            return;
        }
        let (condition, label) = (self.ir.op(Type::Bool, Op::Checking), self.ir.function.label());
        let (op, source) = (SyncOp::Copy(step), self.source());
        let otherwise = Region::exit(Exit::Break(label, Vec::new()));
        let insts = vec![Inst::Sync { op, results: Vec::new(), args: vec![operand], source }];
        let then = Region { insts, exit: otherwise.exit.clone() };
        self.ir.insts.push(Inst::If { label, results: Vec::new(), condition, then, otherwise });
    }
}
