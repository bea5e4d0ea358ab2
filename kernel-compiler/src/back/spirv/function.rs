//! A function's control flow and calls. Its exits are those that [`structure`](super::structure)
//! leaves.

use kernel_ir::spirv::MAY_FLUSH;
use kernel_ir::spirv::{Op, Word};
use kernel_ir::{Def, Exit, Function, FunctionId, IdMap, Inst, Label, Region, SlotId, Type, Value};
use rustc_hash::FxHashMap;

use super::code::Code;
use super::matrix::Whole;
use super::writer::{ModuleWriter, Shape};
use crate::back::legalize::{Legal, MayFlush};

/// A block that exits lead to, and which is written after all of them.
struct Join {
    block: Word,
    /// Each predecessor so far, with the values that it brings.
    edges: Vec<(Word, Vec<Word>)>,
}

/// Writes one IR function.
pub(super) struct FunctionWriter<'a> {
    pub code: Code<'a>,
    pub legal: &'a Legal,
    pub function: &'a Function,
    may_flush: &'a MayFlush,
    pub values: IdMap<Value, Word>,
    pub slots: IdMap<SlotId, Word>,
    /// Those of them that have been named as detours'.
    pub detours: IdMap<SlotId, ()>,
    /// By their first scalars.
    pub matrices: IdMap<Value, Whole>,
    /// See [`Self::watch_device_memory`].
    pub has_shared_device_memory: bool,
    /// The arguments that were [loaded before](Self::preload) the enclosing loops, by type and offset.
    pub preloaded: Option<FxHashMap<(Type, u32), Word>>,
    /// What [`Self::scattering_zero`] gave at the function's start.
    pub scattering_zero: Word,
    breaks: IdMap<Label, Join>,
    continues: IdMap<Label, Join>,
}

impl<'a> FunctionWriter<'a> {
    /// For one of the module's functions, or else its entry.
    pub fn new(module: &'a mut ModuleWriter, legal: &'a Legal, id: Option<FunctionId>) -> Self {
        FunctionWriter {
            code: Code::new(module),
            legal,
            function: id.map_or(&legal.module.entry, |id| &legal.module.functions[id]),
            may_flush: &legal.may_flush[&id],
            values: IdMap::default(),
            slots: IdMap::default(),
            detours: IdMap::default(),
            matrices: IdMap::default(),
            has_shared_device_memory: false,
            preloaded: None,
            scattering_zero: 0,
            breaks: IdMap::default(),
            continues: IdMap::default(),
        }
    }

    /// Adds the function to the module, and gives its id.
    pub fn write(mut self, name: &str) -> Word {
        for &param in &self.function.params {
            let word = self.code.param(self.function.ty(param));
            self.values.insert(param, word);
        }
        self.scattering_zero = self.scattering_zero();
        self.region(&self.function.body);
        let result = self.result_type(&self.function.results);
        self.code.finish(if self.legal.module.fast_math { MAY_FLUSH } else { name }, result)
    }

    pub fn value(&mut self, value: Value) -> Word {
        if let Some(&word) = self.values.get(value) {
            return word;
        }
        if let Some(offset) = self.spilled_at(value) {
            return self.argument(self.function.ty(value), offset);
        }
        let bits = match self.function.def(value) {
            Def::Const(bits) => bits,
            // `OpUndef` could spread to the defined bits of whatever is computed from it.
            Def::Undef => 0,
            Def::Op(_) | Def::Bound => unreachable!("a value is defined before it is used"),
        };
        let word = self.code.module.constant(self.function.ty(value), bits);
        self.values.insert(value, word);
        word
    }

    pub fn value_list(&mut self, values: &[Value]) -> Vec<Word> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// Gives `results` the scalars of `word`, which is a composite if there are several.
    pub fn unpack(&mut self, results: &[Value], word: Word) {
        for (index, &result) in results.iter().enumerate() {
            let ty = self.function.ty(result);
            let part = if results.len() == 1 { word } else { self.code.extract(ty, word, index) };
            self.values.insert(result, part);
        }
    }

    fn result_type(&mut self, types: &[Type]) -> Word {
        let module = &mut *self.code.module;
        match *types {
            [] => module.ty(Shape::Void),
            [ty] => module.register(ty),
            _ => {
                let members = types.iter().map(|&ty| module.register(ty)).collect();
                module.ty(Shape::Struct(members))
            }
        }
    }

    fn region(&mut self, region: &Region) {
        for inst in &region.insts {
            self.watch_device_memory(inst);
            match inst {
                Inst::Let(value) if self.spilled_at(*value).is_some() => {}
                Inst::Let(value) => {
                    let word = self.compute(*value);
                    if self.may_flush.contains(*value) {
                        self.code.module.name(word, MAY_FLUSH);
                    }
                    self.values.insert(*value, word);
                }
                Inst::Load { results, from, .. } => self.load(results, from),
                Inst::Store { values, to, source } => {
                    self.store(values, to);
                    if self.code.module.detours == Some(*source) {
                        self.name_detour(to);
                    }
                }
                Inst::Atomic { op, ordering, results, at, args, .. } => {
                    self.atomic((*op, *ordering), results, at, args)
                }
                Inst::Sync { op, results, args, .. } => self.sync(*op, results, args),
                Inst::Image { op, image, results, args, .. } => {
                    self.image(*op, *image, results, args)
                }
                Inst::Report(fault) => self.report(fault),
                Inst::Check { condition, fault } => self.check(*condition, fault),
                Inst::Call { results, function, args } => self.call(results, *function, args),
                Inst::Block { label, results, .. }
                | Inst::If { label, results, .. }
                | Inst::Loop { label, results, .. } => {
                    let merge = self.code.module.id();
                    self.breaks.insert(*label, Join { block: merge, edges: Vec::new() });
                    self.construct(inst, merge);
                    let join = self.breaks.remove(*label).expect("it was inserted above");
                    let Some(words) = self.join(join, results) else {
                        return self.code.statement(Op::Unreachable, &[]);
                    };
                    self.bind(results, &words);
                }
            }
        }
        self.exit(&region.exit);
    }

    /// Writes all of a construct but its merge block.
    fn construct(&mut self, inst: &Inst, merge: Word) {
        let first = self.code.module.id();
        match inst {
            Inst::Block { body, .. } => {
                let selector = self.code.module.word(0);
                self.code.selection_merge(merge);
                self.code.statement(Op::Switch, &[selector, first]);
                self.code.begin(first);
                self.region(body);
            }
            Inst::If { condition, then, otherwise, .. } => {
                let condition = self.value(*condition);
                let condition = self.avoid_missing_add(condition, otherwise);
                let second = self.code.module.id();
                self.code.selection_merge(merge);
                self.code.statement(Op::BranchConditional, &[condition, first, second]);
                for (block, region) in [(first, then), (second, otherwise)] {
                    self.code.begin(block);
                    self.region(region);
                }
            }
            Inst::Loop { label, params, init, body, .. } => {
                let has_preloaded = self.preload(body);
                let (header, latch) = (self.code.module.id(), self.code.module.id());
                let edges = vec![(self.code.label(), self.value_list(init))];
                self.code.branch(header);
                let words =
                    self.join(Join { block: header, edges }, params).expect("it has an edge");
                self.bind(params, &words);
                let position = self.code.position();
                let control = self.loop_control(*label, body).bits();
                self.code.statement(Op::LoopMerge, &[merge, latch, control]);
                self.code.branch(first);

                self.continues.insert(*label, Join { block: latch, edges: Vec::new() });
                self.code.begin(first);
                if self.function.is_idle(*label) {
                    self.feign_effect();
                }
                self.region(body);
                self.preloaded.take_if(|_| has_preloaded);

                // A loop needs its back edge even if nothing continues.
                let join = self.continues.remove(*label).expect("it was inserted above");
                let next = self.join(join, params).unwrap_or(words);
                self.code.extend_phis(position, &next, latch);
                self.code.branch(header);
            }
            _ => unreachable!("only constructs have labels"),
        }
    }

    /// Begins a join's block, and gives a phi for each of `receivers` unless nothing leads there.
    fn join(&mut self, join: Join, receivers: &[Value]) -> Option<Vec<Word>> {
        self.code.begin(join.block);
        if join.edges.is_empty() {
            return None;
        }
        let mut phis = Vec::new();
        for (index, &receiver) in receivers.iter().enumerate() {
            let mut operands = Vec::new();
            for (from, values) in &join.edges {
                operands.extend([values[index], *from]);
            }
            phis.push(self.code.phi(self.function.ty(receiver), &operands));
        }
        Some(phis)
    }

    fn bind(&mut self, values: &[Value], words: &[Word]) {
        for (&value, &word) in values.iter().zip(words) {
            self.values.insert(value, word);
        }
    }

    fn exit(&mut self, exit: &Exit) {
        match exit {
            Exit::Break(label, values) | Exit::Continue(label, values) => {
                let edge = (self.code.label(), self.value_list(values));
                let joins = match exit {
                    Exit::Break(..) => &mut self.breaks,
                    _ => &mut self.continues,
                };
                let join = joins.entry(*label).as_mut().expect("an exit is inside its construct");
                join.edges.push(edge);
                self.code.branch(join.block);
            }
            Exit::Return(values) => match self.value_list(values)[..] {
                [] => self.code.statement(Op::Return, &[]),
                [word] => self.code.statement(Op::ReturnValue, &[word]),
                ref words => {
                    let ty = self.result_type(&self.function.results);
                    let word = self.code.instruction(Op::CompositeConstruct, ty, words);
                    self.code.statement(Op::ReturnValue, &[word]);
                }
            },
            Exit::Fault(fault) => self.fault(fault),
            Exit::Unreachable => self.code.statement(Op::Unreachable, &[]),
        }
    }

    fn call(&mut self, results: &[Value], function: FunctionId, args: &[Value]) {
        let ty = self.result_type(&self.legal.module.functions[function].results);
        let mut operands = vec![self.code.module.functions[function]];
        operands.extend(self.value_list(args));
        let word = self.code.instruction(Op::FunctionCall, ty, &operands);
        self.unpack(results, word);
    }
}
