//! What each intrinsic means in a kernel. `kernel-core/src/intrinsics.rs` declares them.

use kernel_ir::{
    AtomicOp, BinaryOp, CastOp, CopyStep, Exit, Op, Query, Scope, SyncOp, Target, Type, UnaryOp,
    Value,
};

use super::memory::{Memory, Place};
use super::{Flow, Lowerer};
use crate::front::error::{Error, Result};
use crate::front::library::{Intrinsic, Lang};
use crate::front::ty::{Head, IntTy, Ty};

impl Lowerer<'_> {
    #[allow(clippy::unit_arg, reason = "an arm that gives nothing ends like the others")]
    pub(super) fn intrinsic(&mut self, it: Intrinsic, types: &[Ty], args: &[Place]) -> Flow<Place> {
        use Intrinsic::*;
        use {AtomicOp as A, BinaryOp as B};

        let head = types.first().map_or(Head::Never, |ty| ty.head);
        let scalar = |index: usize| args[index].values()[0];
        let referent = |this: &Self| Place::Memory(this.referent(&args[0]));
        let unary = |this: &mut Self, op| this.unary(op, &args[0]);
        let binary = |this: &mut Self, op| this.binary(op, &args[0], &args[1]);
        self.variant.sees_subgroups |= !self.frame.in_collective
            && matches!(it, SubgroupSize | SubgroupIndex | SubgroupLane | Shuffle);
        Ok(match it {
            Transmute => self.transmute(&args[0], &types[1])?,
            Undefined => self.layout(&types[0]).and_then(|it| self.assemble(&it, 0, Vec::new()))?,
            Unreachable => return Err(Exit::Unreachable.into()),
            SizeOf => self.types().host_layout(&types[0]).map(|host| self.usize(host.size))?.into(),
            AlignOf => {
                self.types().host_layout(&types[0]).map(|host| self.usize(host.align))?.into()
            }
            OffsetOf => self.types().offset_of(&types[0]).map(|offset| self.usize(offset))?.into(),
            Reinterpret => self.reinterpret(&args[0], &types[0], &types[1])?,
            HeldAlike => self.are_held_alike(&types[0], &types[1]).map(|it| self.flag(it))?,
            Discriminant => {
                self.discriminant(&referent(self), &types[0], &Ty::leaf(Head::Int(IntTy::I128)))?
            }
            VariantRank => self.variant_rank(&referent(self), &types[0])?,
            Implements => {
                let id = self.program.library_item(&self.text(&args[0])?, &self.text(&args[1])?)?;
                self.types().implements(id, types).map(|holds| self.flag(holds))?
            }
            UnicodeTable => self.unicode_table(&args[0])?,

            Len => args[0].values()[1].into(),
            Element | Subslice => {
                let element = self.layout(&types[0])?;
                let first = self.element(self.referent(&args[0]), scalar(1), &element);
                self.reference(Memory { len: (it == Subslice).then(|| scalar(2)), ..first })
            }
            SliceAt => Place::Scalars(vec![scalar(0), scalar(1)]),

            UncheckedDiv => binary(self, if head.is_signed() { B::SDiv } else { B::UDiv })?,
            UncheckedRem => binary(self, if head.is_signed() { B::SRem } else { B::URem })?,
            MulHigh => binary(self, if head.is_signed() { B::SMulHigh } else { B::UMulHigh })?,
            Min => binary(self, by_type(head, B::UMin, B::SMin, B::FMin))?,
            Max => binary(self, by_type(head, B::UMax, B::SMax, B::FMax))?,
            CountOnes => unary(self, UnaryOp::CountOnes)?,
            LeadingZeros => unary(self, UnaryOp::LeadingZeros)?,
            TrailingZeros => unary(self, UnaryOp::TrailingZeros)?,
            ReverseBits => unary(self, UnaryOp::ReverseBits)?,

            Abs => unary(self, UnaryOp::FAbs)?,
            Sqrt => self.sqrt(scalar(0)).into(),
            Floor => unary(self, UnaryOp::Floor)?,
            Ceil => unary(self, UnaryOp::Ceil)?,
            Trunc => unary(self, UnaryOp::Trunc)?,
            RoundEven => unary(self, UnaryOp::RoundEven)?,
            Fma | FlushingFma => {
                let op = if it == Fma { Op::Fma } else { Op::FlushingFma };
                let ty = self.ir.function.ty(scalar(0));
                self.ir.op(ty, op(scalar(0), scalar(1), scalar(2))).into()
            }
            LooseFma => self.ir.op(Type::F32, Op::MulAdd(scalar(0), scalar(1), scalar(2))).into(),
            Reciprocal => unary(self, UnaryOp::Reciprocal)?,
            Polynomial => self.polynomial(scalar(0), self.referent(&args[1]), types)?.into(),
            FastMath => self.flag(self.options.fast_math),
            ApproxRecip => unary(self, UnaryOp::ApproxRecip)?,
            ApproxSqrt => unary(self, UnaryOp::ApproxSqrt)?,
            ApproxRsqrt => unary(self, UnaryOp::ApproxRsqrt)?,
            ApproxExp2 => unary(self, UnaryOp::ApproxExp2)?,
            ApproxLog2 => unary(self, UnaryOp::ApproxLog2)?,
            ApproxSin => unary(self, UnaryOp::ApproxSin)?,
            ApproxCos => unary(self, UnaryOp::ApproxCos)?,
            HalfToFloat => self.ir.cast(CastOp::HalfToFloat, scalar(0), Type::F32).into(),
            FloatToHalf => self.ir.cast(CastOp::FloatToHalf, scalar(0), Type::I16).into(),

            DeclareGroup => self.declare_group(args[0].values())?.into(),
            DemandSubgroup => self.demand_subgroup(args[0].values())?.into(),
            Require => self.set_target(Some(self.named(&args[0], Target::from_name)?)).into(),
            Spec => self.spec(&types[0], &args[0], &args[1])?,
            EnableFastMath => {
                self.options.fast_math = true;
                Place::UNIT
            }
            ReduceBy => self.reduce_by(&args[0])?.into(),
            ReduceWith => self.reduce_with(&types[0], &types[1], self.is_set(&args[1]))?.into(),
            Combine => self.combine(&types[0], &args[0], &args[1])?,

            HasTarget => {
                let has = self.has_target(self.named(&args[0], Target::from_name)?);
                self.flag(has)
            }
            IsTarget => {
                let asked = Target::from_name(&self.text(&args[0])?);
                self.flag(asked.is_some_and(|asked| self.is_target(asked)))
            }
            Ptx => {
                // It may read the hardware's own positions.
                self.variant.asked_axes = [true; 3];
                self.inline_ptx(types, args)?
            }
            PtxAddress => {
                self.require_cuda()?;
                self.locate(A::Address, &args[0], &[Type::I64])
            }
            Contain => self.contain(&types[0], args[0].clone())?,

            GridIndex => self.ask_grid(Query::GridIndex, scalar(0))?.into(),
            GridSize => self.ask_grid(Query::GridSize, scalar(0))?.into(),
            ExpectGroup | ExpectSubgroup => Place::UNIT,
            GroupIndex => self.ask(Query::GroupIndex, scalar(0))?.into(),
            GroupThread => self.ask(Query::GroupThread, scalar(0))?.into(),
            GroupSize => self.word(self.group()?.size[self.axis(scalar(0))? as usize]).into(),
            GroupThreads => self.word(self.group()?.threads()).into(),
            MostSubgroups => self.word(self.group()?.threads().div_ceil(self.least_lanes())).into(),
            SubgroupSize => self.ask_subgroup(Query::SubgroupSize)?.into(),
            SubgroupIndex => self.ask_subgroup(Query::SubgroupIndex)?.into(),
            SubgroupLane => self.ask_subgroup(Query::SubgroupLane)?.into(),
            Shared => self.shared(&types[0], scalar(0))?,
            Scratch => self.scratch(&types[0], scalar(0))?,
            Barrier => self.group().map(|_| self.synchronize(SyncOp::Barrier))?.into(),
            Shuffle => {
                self.exchange(&types[0], &args[0], |this, it| this.shuffle(it, scalar(1)))?
            }
            Ballot => self.sync(SyncOp::Ballot, Type::I64, vec![scalar(0)])?.into(),
            SubgroupBarrier => {
                self.group().map(|_| self.synchronize(SyncOp::SubgroupBarrier))?.into()
            }
            IsWord => self.flag(head.primitive().is_some_and(|it| !it.ty().is_float())),
            MatchWord => self.match_word(scalar(0))?.into(),
            GroupUniform => self.uniform(Scope::Group, &types[0], &args[0])?,
            SubgroupUniform => self.uniform(Scope::Subgroup, &types[0], &args[0])?,
            Unroll => self.ask_to_unroll().into(),

            HasMatrixTarget => self.flag(self.has_matrix_target()),
            SuitsLanes => {
                let lanes = self.ir.function.as_constant(scalar(0)).unwrap_or(1) as u32;
                self.flag(self.module.target.is_none() && self.suits_lanes(lanes))
            }
            LeastLanes => self.word(self.least_lanes()).into(),
            Locate => self.locate(A::Locate, &args[0], &[Type::I32, Type::Bool, Type::I32]),
            MatrixLoad => self.matrix_load(args)?,
            MatrixProduct => self.matrix_product(args)?,
            TellChecker => {
                self.tell_checker(self.named(&args[0], CopyStep::from_name)?, scalar(1)).into()
            }

            Fence => self.synchronize(SyncOp::Fence(self.ordering(scalar(0)))).into(),
            AtomicLoad => self.atomic(A::Load, head, args)?,
            AtomicStore => self.atomic(A::Store, head, args)?,
            AtomicSwap => self.atomic(A::Swap, head, args)?,
            AtomicCompareExchange => self.atomic(A::CompareExchange, head, args)?,
            AtomicAdd => self.atomic(by_type(head, A::Add, A::Add, A::FAdd), head, args)?,
            AtomicAddHalf => {
                let is_brain = self.program.lang_of(&types[0]) == Some(Lang::Bf16);
                self.atomic(
                    if is_brain { A::Bf16Add } else { A::F16Add },
                    Head::Int(IntTy::U16),
                    args,
                )?
            }
            AtomicAnd => self.atomic(A::And, head, args)?,
            AtomicOr => self.atomic(A::Or, head, args)?,
            AtomicXor => self.atomic(A::Xor, head, args)?,
            AtomicMin => self.atomic(by_type(head, A::UMin, A::SMin, A::FMin), head, args)?,
            AtomicMax => self.atomic(by_type(head, A::UMax, A::SMax, A::FMax), head, args)?,

            TexelLoad | TexelStore | TextureSample => self.image_intrinsic(it, &types[0], args)?,
            AllServed => self.all_served()?.into(),
        })
    }

    fn flag(&mut self, value: bool) -> Place {
        self.ir.constant(Type::Bool, value.into()).into()
    }

    /// Whether an argument is the constant `true`.
    pub(super) fn is_set(&self, flag: &Place) -> bool {
        self.ir.function.as_constant(flag.values()[0]) == Some(1)
    }

    /// What an argument names, which the library writes as a string literal.
    pub(super) fn named<T>(&self, literal: &Place, parse: fn(&str) -> Option<T>) -> Result<T> {
        let name = self.text(literal)?;
        parse(&name)
            .ok_or_else(|| Error::internal(self.sites.span(), format!("`{name}` names nothing")))
    }

    pub(super) fn ask_grid(&mut self, query: Query, axis: Value) -> Result<Value> {
        let axis = self.axis(axis)?;
        self.variant.asked_axes[axis as usize] |= query != Query::GroupThread;
        Ok(self.ir.op(query.ty(), Op::Query(query, axis)))
    }

    fn transmute(&mut self, value: &Place, to: &Ty) -> Result<Place> {
        let layout = self.layout(to)?;
        let (Place::Scalars(values), Some(scalars)) = (value, &layout.scalars) else {
            return Ok(value.clone());
        };
        let fits = |(&value, scalar): (_, &(Type, u32))| {
            self.ir.function.ty(value).bits() == scalar.0.bits()
        };
        if values.len() != scalars.len() || !values.iter().zip(scalars).all(fits) {
            return Err(self.ill_typed("cannot transmute between types with different scalars"));
        }
        let cast = |(&value, &(ty, _))| {
            if self.ir.function.ty(value) == ty {
                value
            } else {
                self.ir.cast(CastOp::Bitcast, value, ty)
            }
        };
        Ok(Place::Scalars(values.iter().zip(scalars).map(cast).collect()))
    }

    /// The position of an enum's variant when they are sorted by discriminant.
    fn variant_rank(&mut self, place: &Place, ty: &Ty) -> Flow<Place> {
        let values = ty.def().map_or(Ok(Vec::new()), |def| self.program.discriminants(def))?;
        let ranks: Vec<i128> = values
            .iter()
            .map(|value| values.iter().filter(|other| *other < value).count() as i128)
            .collect();
        self.by_variant(place, ty, &ranks, &Ty::leaf(Head::Int(IntTy::U32)))
    }
}

fn by_type<T>(head: Head, unsigned: T, signed: T, float: T) -> T {
    match head {
        Head::Float(_) => float,
        _ if head.is_signed() => signed,
        _ => unsigned,
    }
}
