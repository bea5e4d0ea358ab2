//! Gives each value of a function a register, by linear scan.
//!
//! A step may overwrite its result in lanes that are waiting elsewhere. Those lanes wait at later
//! blocks, so a value keeps its register over the whole stretch of text from its first write to its
//! last use, and to the end of any loop that uses it from outside.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use kernel_ir::{Address, Base, Def, Exit, Function, IdMap, Inst, Op, Query, Region, Value};

use super::registers::{FileSizes, Register, Width};

/// The registers of the values that `function` defines or uses.
pub fn allocate(function: &Function, files: &mut FileSizes) -> IdMap<Value, Register> {
    let mut scan = Scan {
        function,
        files,
        registers: IdMap::default(),
        spans: IdMap::default(),
        order: Vec::new(),
        loops: Vec::new(),
        now: 0,
    };
    scan.define(&function.params);
    scan.region(&function.body);
    scan.assign()
}

/// The stretch of text over which a value needs its register. Both ends are included.
#[derive(Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
    /// How many loops enclose the definition.
    depth: usize,
}

struct Scan<'a> {
    function: &'a Function,
    files: &'a mut FileSizes,
    /// During the walk, only the registers that are never shared.
    registers: IdMap<Value, Register>,
    spans: IdMap<Value, Span>,
    /// The values that have spans, by start.
    order: Vec<Value>,
    /// For each enclosing loop, the values that must last until its end.
    loops: Vec<Vec<Value>>,
    now: usize,
}

impl Scan<'_> {
    fn define(&mut self, values: &[Value]) {
        for &value in values {
            self.spans
                .insert(value, Span { start: self.now, end: self.now, depth: self.loops.len() });
            self.order.push(value);
        }
    }

    fn touch<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) {
        for &value in values {
            if let Some(span) = self.spans.entry(value) {
                span.end = self.now;
                if let Some(lasting) = self.loops.get_mut(span.depth) {
                    lasting.push(value);
                }
            } else if self.registers.get(value).is_none() {
                // A constant or `undef`, met for the first time.
                self.pin(value, FileSizes::uniform);
            }
        }
    }

    fn touch_address(&mut self, address: &Address) {
        if let Base::Pointer(pointer) = &address.base {
            self.touch([pointer]);
        }
        self.touch(&address.index);
    }

    fn pin(&mut self, value: Value, reserve: fn(&mut FileSizes, Width) -> Register) {
        self.registers.insert(value, reserve(self.files, Width::of(self.function.ty(value))));
    }

    fn region(&mut self, region: &Region) {
        for inst in &region.insts {
            self.now += 1;
            self.inst(inst);
        }
        self.now += 1;
        match &region.exit {
            Exit::Break(_, values) | Exit::Continue(_, values) | Exit::Return(values) => {
                self.touch(values)
            }
            Exit::Fault(fault) => self.touch(&fault.values),
            Exit::Unreachable => {}
        }
    }

    fn inst(&mut self, inst: &Inst) {
        match inst {
            Inst::Let(value) => return self.computed(*value),
            Inst::Load { from, .. } => self.touch_address(from),
            Inst::Store { values, to, .. } | Inst::Atomic { args: values, at: to, .. } => {
                self.touch(values);
                self.touch_address(to);
            }
            Inst::Sync { args, .. } => self.touch(args),
            Inst::Image { .. } => unreachable!("images have been laid out as memory"),
            Inst::Report(_) => unreachable!("the module is not scheduled"),
            Inst::Check { condition, fault } => self.touch(fault.values.iter().chain([condition])),
            Inst::Call { args: values, .. } | Inst::Loop { init: values, .. } => self.touch(values),
            Inst::If { condition, .. } => self.touch([condition]),
            Inst::Block { .. } => {}
        }
        // A construct's results are written from inside it, so they span all of it.
        self.define(inst.results());
        if let Inst::Loop { params, body, .. } = inst {
            self.define(params);
            self.loops.push(params.clone());
            self.region(body);
            let lasting = self.loops.pop();
            self.touch(lasting.iter().flatten());
        } else {
            inst.regions(|region| self.region(region));
        }
        self.touch(inst.results());
    }

    fn computed(&mut self, value: Value) {
        let Def::Op(op) = self.function.def(value) else { unreachable!("the module is verified") };
        if matches!(op, Op::Query(query, _) if query != Query::GridSize) {
            return self.pin(value, FileSizes::varying);
        }
        let mut is_uniform = true;
        op.operands(|operand| {
            self.touch([&operand]);
            is_uniform &= self.registers.get(operand).is_some_and(|register| register.is_uniform());
        });
        if is_uniform {
            self.pin(value, FileSizes::uniform);
        } else {
            // Each chunk is read before it is written, so the result may replace an operand.
            self.now += 1;
            self.define(&[value]);
        }
    }

    fn assign(mut self) -> IdMap<Value, Register> {
        let mut free = [Vec::new(), Vec::new()];
        let mut live = BinaryHeap::new();
        for value in self.order {
            let span = self.spans[value];
            while let Some(&Reverse((end, dead))) = live.peek()
                && end < span.start
            {
                live.pop();
                let register: Register = self.registers[dead];
                free[register.width as usize].push(register);
            }
            let width = Width::of(self.function.ty(value));
            let register = free[width as usize].pop().unwrap_or_else(|| self.files.varying(width));
            self.registers.insert(value, register);
            live.push(Reverse((span.end, value)));
        }
        self.registers
    }
}
