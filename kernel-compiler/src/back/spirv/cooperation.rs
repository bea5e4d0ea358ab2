//! Collectives, fences and atomics.
//!
//! A module that orders memory declares Vulkan's memory model, without which nothing would make one
//! thread's writes to a buffer visible to another.

use kernel_ir::spirv::FLOAT_ADD;
use kernel_ir::spirv::{BuiltIn, Capability, GlslStd450Op, MemorySemantics, Op, Scope, Word};
use kernel_ir::{
    Address, AtomicOp, Def, IdMap, ImageOp, Inst, Module, Op as IrOp, Ordering, ParamKind, Query,
    Region, Root, SharedId, SyncOp, Type, Value, abi,
};

use super::function::FunctionWriter;
use super::writer::{Global, ModuleWriter, Shape};
use crate::back::root_of;

/// The kinds of cooperation that change how the rest of a module is written.
#[derive(Default)]
pub(super) struct Uses {
    /// The group memory that is an array of 16-byte vectors, so that matrices in it are aligned.
    pub quads: IdMap<SharedId, ()>,
    pub memory_model: bool,
    pub subgroups: bool,
    /// Whether barriers and orderings must cover images too.
    pub image_stores: bool,
}

impl Uses {
    pub fn of(module: &Module) -> Self {
        let mut uses = Uses { quads: module.entry.matrix_sources(), ..Uses::default() };
        module.entry.body.walk(&mut |inst| match inst {
            Inst::Sync { op: SyncOp::Matrix(..) | SyncOp::SubgroupBarrier, .. } => {
                (uses.memory_model, uses.subgroups) = (true, true)
            }
            Inst::Sync { op, .. } if op.orders_memory() => uses.memory_model = true,
            Inst::Sync { .. } => uses.subgroups = true,
            Inst::Atomic { ordering, .. } => uses.memory_model |= *ordering != Ordering::Relaxed,
            Inst::Image { op: ImageOp::Store, .. } => uses.image_stores = true,
            Inst::Let(value) => {
                use Query::{SubgroupIndex, SubgroupLane, SubgroupSize};
                uses.subgroups |= matches!(
                    module.entry.def(*value),
                    Def::Op(IrOp::Query(SubgroupSize | SubgroupIndex | SubgroupLane, _))
                );
            }
            _ => {}
        });
        uses
    }
}

impl ModuleWriter {
    /// The scope that holds all of a launch's threads.
    pub(super) fn launch_scope(&self) -> Scope {
        if self.uses.memory_model { Scope::QueueFamily } else { Scope::Device }
    }

    /// The memory that threads can share.
    fn all_memory(&self) -> MemorySemantics {
        use MemorySemantics as S;
        let images = if self.uses.image_stores { S::IMAGE_MEMORY } else { S::empty() };
        S::UNIFORM_MEMORY | S::WORKGROUP_MEMORY | images
    }

    fn semantics(&mut self, acquires: bool, releases: bool) -> Word {
        self.semantics_for(self.all_memory(), acquires, releases)
    }

    fn semantics_for(&mut self, memory: MemorySemantics, acquires: bool, releases: bool) -> Word {
        use MemorySemantics as S;
        let order = match (acquires, releases) {
            (false, false) => return self.word(S::RELAXED.bits()),
            (true, false) => S::ACQUIRE | S::MAKE_VISIBLE,
            (false, true) => S::RELEASE | S::MAKE_AVAILABLE,
            (true, true) => S::ACQUIRE_RELEASE | S::MAKE_VISIBLE | S::MAKE_AVAILABLE,
        };
        self.word((order | memory).bits())
    }
}

impl FunctionWriter<'_> {
    pub(super) fn subgroup_built_in(&mut self, name: BuiltIn) -> Word {
        let module = &mut *self.code.module;
        module.require(Capability::GroupNonUniform);
        let variable = module.global(Global::BuiltIn(name), |m| (m.register(Type::I32), None));
        self.code.op(Op::Load, Type::I32, &[variable])
    }

    /// The thread's number in its group. Vulkan does not say which invocations share a subgroup, so
    /// where that matters the number follows from the subgroup's.
    pub(super) fn thread_by_subgroup(&mut self) -> Word {
        let [index, size, lane] =
            [BuiltIn::SubgroupId, BuiltIn::SubgroupSize, BuiltIn::SubgroupLocalInvocationId]
                .map(|name| self.subgroup_built_in(name));
        let first = self.code.op(Op::IMul, Type::I32, &[index, size]);
        let thread = self.code.op(Op::IAdd, Type::I32, &[first, lane]);
        // Bounds checks were dropped on the strength of this range.
        let last = self.code.module.word(crate::back::schedule_of(&self.legal.module).group[0] - 1);
        self.code.glsl(GlslStd450Op::UMin, Type::I32, &[thread, last])
    }

    /// Notes whether an instruction, or a loop that is about to start, may access an image or a writable buffer.
    ///
    /// Until one has, a barrier has only group memory to order. That spares NVIDIA's driver a fence, which
    /// would wait for every load that is on its way.
    pub(super) fn watch_device_memory(&mut self, inst: &Inst) {
        if self.has_shared_device_memory || !self.code.module.uses.memory_model {
            return;
        }
        let signature = &self.legal.module.signature;
        let mut watch = |inst: &Inst| {
            self.has_shared_device_memory |= match inst {
                Inst::Load { from: at, .. }
                | Inst::Store { to: at, .. }
                | Inst::Atomic { at, .. } => {
                    matches!(root_of(at), Root::Buffer(param) if signature.param(param).kind != ParamKind::Slice)
                }
                _ => matches!(inst, Inst::Image { .. }),
            }
        };
        match inst {
            Inst::Loop { body, .. } => body.walk(&mut watch),
            _ => watch(inst),
        }
    }

    fn fence(&mut self, scope: Scope, acquires: bool, releases: bool) {
        let module = &mut *self.code.module;
        let operands = [module.word(scope as u32), module.semantics(acquires, releases)];
        self.code.statement(Op::MemoryBarrier, &operands);
    }

    pub(super) fn sync(&mut self, op: SyncOp, results: &[Value], args: &[Value]) {
        let mut operands = self.value_list(args);
        let module = &mut *self.code.module;
        let word = match op {
            SyncOp::Barrier | SyncOp::SubgroupBarrier => {
                let mut scope = Scope::Workgroup;
                if op == SyncOp::SubgroupBarrier {
                    module.require(Capability::GroupNonUniform);
                    scope = Scope::Subgroup;
                }
                let scope = module.word(scope as u32);
                let is_local = !self.has_shared_device_memory;
                let memory =
                    if is_local { MemorySemantics::WORKGROUP_MEMORY } else { module.all_memory() };
                let semantics = module.semantics_for(memory, true, true);
                return self.code.statement(Op::ControlBarrier, &[scope, scope, semantics]);
            }
            SyncOp::Fence(ordering) => {
                return self.fence(Scope::QueueFamily, ordering.acquires(), ordering.releases());
            }
            SyncOp::Shuffle => {
                module.require(Capability::GroupNonUniformShuffle);
                operands.insert(0, module.word(Scope::Subgroup as u32));
                self.code.op(Op::GroupNonUniformShuffle, Type::I32, &operands)
            }
            SyncOp::Ballot => {
                module.require(Capability::GroupNonUniformBallot);
                operands.insert(0, module.word(Scope::Subgroup as u32));
                let lane = module.register(Type::I32);
                let [pair, quad] = [2, 4].map(|len| module.ty(Shape::Vector(lane, len)));
                let bits = self.code.instruction(Op::GroupNonUniformBallot, quad, &operands);
                let halves = [0, 1].map(|half| self.code.extract(Type::I32, bits, half));
                let low = self.code.instruction(Op::CompositeConstruct, pair, &halves);
                self.code.op(Op::Bitcast, Type::I64, &[low])
            }
            SyncOp::Matrix(op, ty) => return self.matrix(op, ty, results, args),
            SyncOp::Vote
            | SyncOp::Match
            | SyncOp::Uniform(_)
            | SyncOp::Ptx(_)
            | SyncOp::Copy(_) => {
                unreachable!("legalisation leaves no {op:?}")
            }
        };
        self.unpack(results, word);
    }

    /// An `If`'s condition, made true if its second arm is a float addition that the device lacks.
    pub(super) fn avoid_missing_add(&mut self, condition: Word, otherwise: &Region) -> Word {
        let Some(Inst::Atomic { op: AtomicOp::FAdd, args, .. }) = otherwise.insts.last() else {
            return condition;
        };
        let id = abi::NATIVE_FLOAT_ADD[usize::from(self.function.ty(args[0]) == Type::F64)];
        let flag = self.code.module.spec_constant(id, 0);
        let zero = self.code.module.word(0);
        let is_missing = self.code.op(Op::IEqual, Type::Bool, &[flag, zero]);
        self.code.op(Op::LogicalOr, Type::Bool, &[condition, is_missing])
    }

    pub(super) fn atomic(
        &mut self,
        (op, ordering): (AtomicOp, Ordering),
        results: &[Value],
        at: &Address,
        args: &[Value],
    ) {
        let own = self.function.ty(*results.first().unwrap_or_else(|| &args[0]));
        let ty = if own.size() == 8 { Type::I64 } else { Type::I32 };
        if ty == Type::I64 {
            self.code.module.require(Capability::Int64Atomics);
        }
        let (pointer, scope) = match root_of(at) {
            Root::Shared(shared) => (self.shared_element(shared, at, ty), Scope::Workgroup),
            Root::Buffer(param) => {
                let place = self.buffer_place(param, at, (ty, 1));
                (place.pointer, self.code.module.launch_scope())
            }
            Root::Slot(_) | Root::Table(_) => unreachable!("the module is verified"),
        };
        // Vulkan has no sequential consistency. A full fence first is the nearest thing.
        if ordering == Ordering::SeqCst {
            self.fence(scope, true, true);
        }
        let acquires = ordering.acquires() && op != AtomicOp::Store;
        let releases = ordering.releases() && op != AtomicOp::Load;
        let module = &mut *self.code.module;
        let mut operands =
            vec![pointer, module.word(scope as u32), module.semantics(acquires, releases)];
        if op == AtomicOp::CompareExchange {
            operands.push(module.semantics(acquires, false));
        }
        // SPIR-V takes the new value before the expected one.
        operands.extend(self.value_list(args).into_iter().rev());
        let instruction = match op {
            AtomicOp::Load => Op::AtomicLoad,
            AtomicOp::Store => return self.code.statement(Op::AtomicStore, &operands),
            AtomicOp::Swap => Op::AtomicExchange,
            AtomicOp::CompareExchange => Op::AtomicCompareExchange,
            AtomicOp::Add => Op::AtomicIAdd,
            AtomicOp::And => Op::AtomicAnd,
            AtomicOp::Or => Op::AtomicOr,
            AtomicOp::Xor => Op::AtomicXor,
            AtomicOp::UMin => Op::AtomicUMin,
            AtomicOp::UMax => Op::AtomicUMax,
            AtomicOp::SMin => Op::AtomicSMin,
            AtomicOp::SMax => Op::AtomicSMax,
            AtomicOp::FAdd => {
                operands[3] = self.code.op(Op::Bitcast, ty, &operands[3..]);
                let bits = self.code.op(Op::AtomicIAdd, ty, &operands);
                self.code.module.name(bits, FLOAT_ADD);
                let old = self.code.op(Op::Bitcast, own, &[bits]);
                return self.unpack(results, old);
            }
            AtomicOp::FMin
            | AtomicOp::FMax
            | AtomicOp::F16Add
            | AtomicOp::Bf16Add
            | AtomicOp::Address
            | AtomicOp::Locate => {
                unreachable!("legalisation leaves no {op:?}")
            }
        };
        let word = self.code.op(instruction, ty, &operands);
        self.unpack(results, word);
    }
}
