//! Checks groups, collectives and atomics.

use super::function::Checker;
use super::{Outcome, require};
use crate::{
    Address, AtomicOp, Base, Id, InlinePtx, MAX_GROUP_SIZE, MAX_SUBGROUP_SIZE, Module, Ordering,
    ParamKind, Root, SourceId, Stage, SyncOp, Target, Type, Value,
};

pub(super) fn check_group(module: &Module) -> Outcome {
    let Some(group) = module.group else {
        require!(module.shared.is_empty(), "only a group kernel has group memory");
        require!(module.reduce.is_none(), "only a kernel with groups reduces");
        return Ok(());
    };
    let threads = group.threads();
    require!((1..=MAX_GROUP_SIZE).contains(&threads), "a group has {threads} threads");
    if let Some(size) = group.subgroup {
        require!(size.is_power_of_two() && size <= MAX_SUBGROUP_SIZE, "a subgroup of {size}");
    }
    require!(group.lanes.is_none_or(u32::is_power_of_two), "the lanes are not a power of two");
    if let Stage::Scheduled(schedule) = module.stage {
        let row = schedule.group[0];
        let is_coarsened = group.lanes.is_none()
            && row.is_multiple_of(MAX_SUBGROUP_SIZE)
            && threads.is_multiple_of(row);
        let obeys = schedule.tile == group.tile()
            && schedule.group[1..] == [1, 1]
            && (row == threads || is_coarsened);
        require!(obeys, "a group is scheduled as one row of threads, or whole subgroups of it");
    }
    for (id, shared) in module.shared.iter() {
        require!(shared.align.is_power_of_two(), "&{} has alignment {}", id.index(), shared.align);
        require!(module.sources.get(shared.source).is_some(), "the source does not exist");
        if let Some(sizing) = shared.sizing {
            let placement = module.signature.params().get(sizing.placement.index());
            let suits = placement.is_some_and(|it| it.kind == ParamKind::Spec && it.size() == 12);
            require!(suits, "&{} has no placement", id.index());
        }
    }
    Ok(())
}

impl Checker<'_> {
    pub(super) fn require_group(&self) -> Outcome {
        self.require_entry()?;
        require!(self.module.group.is_some(), "only a group kernel may do this");
        Ok(())
    }

    pub(super) fn atomic(
        &self,
        op: AtomicOp,
        ordering: Ordering,
        at: &Address,
        [args, results]: [&[Value]; 2],
        source: SourceId,
    ) -> Outcome {
        self.require_entry()?;
        if op == AtomicOp::Address {
            require!(self.module.target.is_some_and(Target::is_cuda), "only CUDA has addresses");
            require!(args.is_empty() && results.len() == 1, "takes 0, gives 1");
            return at.index.map_or(Ok(()), |index| self.operand(index).map(drop));
        }
        if op == AtomicOp::Locate {
            require!(self.module.stage == Stage::Lowered, "a rooted module knows its places");
            require!(args.is_empty() && results.len() == 3, "takes 0, gives 3");
            return Ok(());
        }
        let (takes, gives, suits) = match op {
            AtomicOp::Load => (0, 1, !matches!(ordering, Ordering::Release | Ordering::AcqRel)),
            AtomicOp::Store => (1, 0, !matches!(ordering, Ordering::Acquire | Ordering::AcqRel)),
            AtomicOp::CompareExchange => (2, 1, true),
            _ => (1, 1, true),
        };
        require!(suits, "an atomic {} cannot be {}", op.name(), ordering.name());
        require!((args.len(), results.len()) == (takes, gives), "takes {takes}, gives {gives}");
        let (value, ty) = match results.first() {
            Some(&result) => (result, self.function.ty(result)),
            None => (args[0], self.operand(args[0])?),
        };
        args.iter().try_for_each(|&arg| self.expect(arg, ty))?;
        let is_typed = match op {
            _ if ty == Type::I16 => op.takes_halves(),
            AtomicOp::F16Add | AtomicOp::Bf16Add => false,
            _ => ty.size() >= 4 && if op.is_float() { ty.is_float() } else { ty.is_int() },
        };
        let is_hopper = self.module.target.is_some_and(|it| it.includes(Target::Sm90));
        require!(op != AtomicOp::Bf16Add || is_hopper, "only `sm_90` adds `bf16`s atomically");
        require!(is_typed, "the operation does not exist for these types");
        self.access(at, &[value], source)?;
        let holds_atomics = match at.base {
            Base::Root(Root::Buffer(id)) => {
                self.module.signature.param(id).kind == ParamKind::Atomic
            }
            Base::Root(Root::Shared(_)) | Base::Pointer(_) => true,
            Base::Root(Root::Slot(_) | Root::Table(_)) => false,
        };
        require!(holds_atomics, "the root holds no atomics");
        Ok(())
    }

    fn inline_ptx(&self, ptx: InlinePtx, args: &[Value], results: &[Value]) -> Outcome {
        self.require_entry()?;
        require!(self.module.target.is_some_and(Target::is_cuda), "only CUDA runs PTX");
        require!(self.module.tables.get(ptx.text).is_some(), "the text does not exist");
        require!(results.len() <= args.len(), "each result needs a first value");
        let (inputs, state) = args.split_at(args.len() - results.len());
        inputs.iter().try_for_each(|&input| self.operand(input).map(drop))?;
        state
            .iter()
            .zip(results)
            .try_for_each(|(&first, &result)| self.expect(first, self.function.ty(result)))
    }

    pub(super) fn sync(
        &self,
        op: SyncOp,
        [args, results]: [&[Value]; 2],
        source: SourceId,
    ) -> Outcome {
        require!(self.module.sources.get(source).is_some(), "the source does not exist");
        match op {
            SyncOp::Ptx(ptx) => return self.inline_ptx(ptx, args, results),
            SyncOp::Fence(_) | SyncOp::Copy(_) => self.require_entry()?,
            _ => self.require_group()?,
        }
        require!(op != SyncOp::Vote || self.is_scheduled(), "only scheduled code votes");
        require!(op != SyncOp::Fence(Ordering::Relaxed), "a fence cannot be relaxed");
        let any = [results.first().map_or(Type::Bool, |&result| self.function.ty(result))];
        require!(any != [Type::Ptr], "the operation does not exist for these types");
        let first = args.first().map(|&arg| self.operand(arg)).transpose()?;
        let integer = [first.filter(|ty| ty.is_int()).unwrap_or(Type::I32)];
        let (takes, gives): (&[Type], &[Type]) = match op {
            SyncOp::Barrier | SyncOp::SubgroupBarrier | SyncOp::Fence(_) | SyncOp::Ptx(_) => {
                (&[], &[])
            }
            SyncOp::Matrix(op, ty) => return self.matrix(op, ty, [args, results]),
            SyncOp::Copy(_) => (&[Type::I32], &[]),
            SyncOp::Vote => (&[Type::Bool], &[Type::Bool]),
            SyncOp::Shuffle => (&[Type::I32, Type::I32], &[Type::I32]),
            SyncOp::Ballot => (&[Type::Bool], &[Type::I64]),
            SyncOp::Match => (&integer, &[Type::I64]),
            SyncOp::Uniform(_) => (&any, &any),
        };
        require!(args.len() == takes.len(), "expected {} values", takes.len());
        args.iter().zip(takes).try_for_each(|(&arg, &ty)| self.expect(arg, ty))?;
        let found = results.iter().map(|&result| self.function.ty(result));
        require!(found.eq(gives.iter().copied()), "the operation has other results");
        Ok(())
    }
}
