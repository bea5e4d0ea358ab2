//! Runs IR of any stage on the host, one thread at a time.
//!
//! The front end evaluates constants with it, and the passes are tested against it.

mod constant;
#[cfg(any(test, feature = "launch"))]
pub mod launch;
mod memory;

use kernel_ir::{
    Address, Base, Def, Exit, Fault, Function, Id, Inst, Label, Module, Op, Query, Region, Root,
    SiteId, Type, Value, abi, eval,
};

pub use self::constant::slot_after;
use self::memory::Memory;

/// Why a thread did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// It panicked.
    Fault {
        /// Where.
        site: SiteId,
        /// The bits for the holes in the site's message.
        values: Vec<u64>,
    },
    /// It ran more instructions than it was allowed.
    OutOfFuel,
    /// It accessed bytes outside a root, or wrote to a read-only one.
    OutOfBounds,
    /// It accessed bytes that were not aligned to their size.
    Misaligned,
    /// It reached an [`Exit::Unreachable`].
    Unreachable,
    /// It needed the grid, an argument or other threads, and there are none.
    NoLaunch,
}

/// The answers to each [`Query`], by axis.
#[derive(Clone, Copy, Default)]
struct Position {
    grid_index: [u64; 3],
    grid_size: [u64; 3],
    dispatch_group: [u64; 3],
    group_thread: [u64; 3],
}

struct Thread<'m> {
    module: &'m Module,
    memory: Memory,
    fuel: u64,
    /// The argument block, in a launch.
    arguments: &'m [u8],
    position: Option<Position>,
    /// The operands of the exit that is being taken.
    carried: Vec<u64>,
    /// The grid position that the last fault named.
    blamed: Option<[u64; 3]>,
}

/// One call of a function.
struct Frame<'f> {
    function: &'f Function,
    bits: Vec<u64>,
    /// The area of [`Memory`] that holds slot 0.
    first_slot: usize,
}

impl Frame<'_> {
    #[inline(always)]
    fn get(&self, value: Value) -> u64 {
        self.bits.as_slice()[value.index()]
    }

    #[inline(always)]
    fn set(&mut self, value: Value, bits: u64) {
        self.bits.as_mut_slice()[value.index()] = bits;
    }

    fn bind(&mut self, values: &[Value], bits: &[u64]) {
        let mut at = 0;
        while at < values.len() {
            self.set(values[at], bits[at]);
            at += 1;
        }
    }
}

/// The exit that a region took.
enum Flow {
    Break(Label),
    Continue(Label),
    Return,
}

impl<'m> Thread<'m> {
    fn new(module: &'m Module, memory: Memory, fuel: u64) -> Self {
        let carried = Vec::new();
        Thread { module, memory, fuel, arguments: &[], position: None, carried, blamed: None }
    }

    fn frame<'f>(&mut self, function: &'f Function) -> Frame<'f> {
        let unspecified = self.memory.unspecified();
        let bits = function.values.values().map(|value| match value.def {
            Def::Const(bits) => bits,
            _ => unspecified & value.ty.mask(),
        });
        Frame { function, bits: bits.collect(), first_slot: self.memory.push_slots(function) }
    }

    fn region(&mut self, frame: &mut Frame, region: &Region) -> Result<Flow, Stop> {
        let cost = region.insts.len() as u64 + 1;
        if self.fuel < cost {
            return Err(Stop::OutOfFuel);
        }
        self.fuel -= cost;
        let mut rest = region.insts.as_slice();
        while let [inst, after @ ..] = rest {
            rest = after;
            let (label, results, flow) = match inst {
                Inst::Let(value) => {
                    let Some(bits) = self.compute(frame, *value) else {
                        return Err(Stop::NoLaunch);
                    };
                    frame.set(*value, bits);
                    continue;
                }
                Inst::Load { results, from, .. } => {
                    self.load(frame, results, from)?;
                    continue;
                }
                Inst::Store { values, to, .. } => {
                    self.store(frame, values, to)?;
                    continue;
                }
                Inst::Check { condition, fault } => match frame.get(*condition) {
                    0 => return Err(self.fault(frame, fault)),
                    _ => continue,
                },
                Inst::Atomic { .. } | Inst::Sync { .. } | Inst::Image { .. } | Inst::Report(_) => {
                    return Err(Stop::NoLaunch);
                }
                Inst::Call { results, function, args } => {
                    self.carry(frame, args);
                    self.call(&self.module.functions[*function])?;
                    frame.bind(results, &self.carried);
                    continue;
                }
                Inst::Block { label, results, body } => (label, results, self.region(frame, body)?),
                Inst::If { label, results, condition, then, otherwise } => {
                    let taken = if frame.get(*condition) != 0 { then } else { otherwise };
                    (label, results, self.region(frame, taken)?)
                }
                Inst::Loop { label, results, params, init, body } => {
                    self.carry(frame, init);
                    loop {
                        frame.bind(params, &self.carried);
                        match self.region(frame, body)? {
                            Flow::Continue(target) if target == *label => {}
                            flow => break (label, results, flow),
                        }
                    }
                }
            };
            match flow {
                Flow::Break(target) if target == *label => frame.bind(results, &self.carried),
                flow => return Ok(flow),
            }
        }
        let (flow, values) = match &region.exit {
            Exit::Break(label, values) => (Flow::Break(*label), values),
            Exit::Continue(label, values) => (Flow::Continue(*label), values),
            Exit::Return(values) => (Flow::Return, values),
            Exit::Fault(fault) => return Err(self.fault(frame, fault)),
            Exit::Unreachable => return Err(Stop::Unreachable),
        };
        self.carry(frame, values);
        Ok(flow)
    }

    /// Runs a function on the carried values, and leaves its results in their place.
    fn call(&mut self, function: &Function) -> Result<(), Stop> {
        let mut frame = self.frame(function);
        frame.bind(&function.params, &self.carried);
        let flow = self.region(&mut frame, &function.body);
        self.memory.pop_slots(frame.first_slot);
        flow.map(drop)
    }

    fn carry(&mut self, frame: &Frame, mut values: &[Value]) {
        self.carried.clear();
        while let [value, rest @ ..] = values {
            self.carried.push(frame.get(*value));
            values = rest;
        }
    }

    fn fault(&mut self, frame: &Frame, fault: &Fault) -> Stop {
        self.blamed = fault.thread.map(|thread| thread.map(|value| frame.get(value)));
        let values = fault.values.iter().map(|&value| frame.get(value)).collect();
        Stop::Fault { site: fault.site, values }
    }

    /// A `Let`'s bits, unless it needs a launch and there is none.
    fn compute(&self, frame: &Frame, value: Value) -> Option<u64> {
        let function = frame.function;
        let data = &function.values[value];
        let Def::Op(op) = data.def else { return Some(frame.get(value)) };
        let ty = data.ty;
        Some(match op {
            Op::Unary(op, a) => eval::unary(op, ty, frame.get(a)),
            Op::Binary(op, a, b) => eval::binary(op, ty, frame.get(a), frame.get(b)),
            Op::Compare(op, a, b) => {
                eval::compare(op, function.ty(a), frame.get(a), frame.get(b)) as u64
            }
            Op::Cast(op, a) => eval::cast(op, function.ty(a), ty, frame.get(a)),
            Op::Select(condition, a, b) => frame.get(if frame.get(condition) != 0 { a } else { b }),
            Op::Fma(a, b, c) | Op::FlushingFma(a, b, c) | Op::MulAdd(a, b, c) => {
                eval::fma(ty, frame.get(a), frame.get(b), frame.get(c))
            }
            Op::Checking => 0,
            Op::Fits(..) => 1,
            Op::AddressOf(Root::Shared(_)) => return None,
            Op::AddressOf(root) => self.pointer_to(frame, root),
            Op::Offset(pointer, bytes) => frame.get(pointer).wrapping_add(frame.get(bytes)),
            Op::Query(query, axis) => {
                let position = self.position.as_ref()?;
                let answers = match query {
                    Query::GridIndex => position.grid_index,
                    Query::GridSize => position.grid_size,
                    Query::DispatchGroup => position.dispatch_group,
                    Query::GroupThread => position.group_thread,
                    _ => return None,
                };
                answers[axis as usize]
            }
            Op::Argument(offset) => self.argument(ty, offset)?,
            Op::Len(param) => {
                let offset = self.module.signature.params().get(param.index())?.offset;
                self.argument(Type::I64, offset + abi::SLICE_LEN)?
            }
        })
    }

    fn argument(&self, ty: Type, offset: u32) -> Option<u64> {
        let bytes = self.arguments.get(offset as usize..(offset + ty.size()) as usize)?;
        Some(memory::decode(ty, bytes))
    }

    fn pointer_to(&self, frame: &Frame, root: Root) -> u64 {
        memory::pointer_to(match root {
            Root::Buffer(param) => param.index(),
            Root::Table(table) => self.module.signature.params().len() + table.index(),
            Root::Shared(_) => unreachable!("only a launch of groups has group memory"),
            Root::Slot(slot) => frame.first_slot + slot.index(),
        })
    }

    fn pointer(&self, frame: &Frame, address: &Address) -> u64 {
        let base = match address.base {
            Base::Root(root) => self.pointer_to(frame, root),
            Base::Pointer(pointer) => frame.get(pointer),
        };
        let index = if let Some(index) = address.index { frame.get(index) } else { 0 };
        let bytes = index.wrapping_mul(address.scale as u64).wrapping_add(address.offset as u64);
        base.wrapping_add(bytes)
    }

    fn load(&mut self, frame: &mut Frame, results: &[Value], from: &Address) -> Result<(), Stop> {
        let ty = frame.function.ty(results[0]);
        let size = ty.size() as usize;
        let at = self.pointer(frame, from);
        if matches!(ty, Type::Ptr) {
            frame.set(results[0], self.memory.read_pointer(at)?);
            return Ok(());
        }
        let mut bytes = self.memory.read(at, size * results.len())?;
        for &result in results {
            frame.set(result, memory::decode(ty, bytes));
            bytes = &bytes[size..];
        }
        Ok(())
    }

    fn store(&mut self, frame: &Frame, values: &[Value], to: &Address) -> Result<(), Stop> {
        let (ty, at) = (frame.function.ty(values[0]), self.pointer(frame, to));
        if matches!(ty, Type::Ptr) {
            return self.memory.write_pointer(at, frame.get(values[0]));
        }
        let size = ty.size() as usize;
        let mut bytes = self.memory.write(at, size * values.len())?;
        for &value in values {
            memory::encode(frame.get(value), size, bytes);
            bytes = &mut bytes[size..];
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
